//! HDF5 structures as borrowed views over `&[u8]`.
#![no_std]

mod checksum;
mod context;
mod coords;
mod error;
pub mod header;
mod heap_id;
#[doc(hidden)]
pub mod internal;
pub mod limits;
pub mod mapping;
pub mod message;
pub mod reference;
pub mod selection;
mod superblock;
mod wire;

pub use checksum::{Lookup3, lookup3};
pub use context::Context;
pub use coords::{Coords, CoordsIter};
pub use error::{Error, ErrorKind, Reason, Result, Structure};
pub use heap_id::{GlobalHeapId, VariableLength};
pub use superblock::Superblock;
