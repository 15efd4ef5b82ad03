//! The views, on bytes that are built here and on the fixtures.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used
)]

#[macro_use]
mod build;

mod checksum;
mod continuations;
mod fixtures;
mod header;
mod mapping;
mod message;
mod reference;
mod selection;
mod superblock;
