//! The validator on the fixtures, whole and damaged.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    clippy::unwrap_used
)]

mod codes;
mod cost;
mod dataset;
mod deep;
mod image;
mod inventory;
mod libhdf5;
mod report;
