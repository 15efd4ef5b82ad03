//! Reading selections: against libhdf5's values, against brute force, and from bad input.
#![allow(clippy::arithmetic_side_effects, clippy::cast_possible_truncation)]
#![allow(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod bad_input;
mod common;
mod expected;
mod numbers;
mod profiles;
mod properties;
mod resources;
mod streaming;
