//! The validator on the fixtures, whole and damaged.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    clippy::unwrap_used
)]

mod codes;
mod cost;
mod coverage;
mod dataset;
mod deep;
mod driver;
mod image;
mod inventory;
mod libhdf5;
#[cfg(feature = "codecs")]
mod overlays;
mod remote;
mod report;
mod sources;
mod writers;
