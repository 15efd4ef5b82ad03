//! Owned HDF5 selections, object headers and messages, with their encoders.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

#[cfg(feature = "alloc")]
mod selection;
