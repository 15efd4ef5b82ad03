//! Validates untrusted HDF5 files.
#![no_std]

extern crate alloc;

mod tree;

pub use tree::*;
