//! Validates untrusted HDF5 files.
#![no_std]
#![allow(unreachable_pub, unused_imports)]

extern crate alloc;

mod tree;

pub use tree::*;
