//! Owned HDF5 selections, object headers and messages, with their encoders.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

#[cfg(feature = "alloc")]
mod error;
#[cfg(feature = "alloc")]
mod selection;

#[cfg(feature = "alloc")]
pub use error::{FormatError, FormatResult};
/// The borrowed views, which need no allocator.
pub use h5wire as view;
#[cfg(feature = "alloc")]
pub use selection::*;
