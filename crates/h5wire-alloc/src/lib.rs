//! Owned HDF5 selections, object headers and messages, with their encoders.
//!
//! The [views](h5wire) borrow a file's bytes and need no allocator. This crate adds their owned
//! twins, which can be built, changed and written:
//!
//! - [`Selection`] is a dataspace selection, in every wire form. Selections can be united,
//!   intersected and projected, most cheaply as an [`ElementSet`].
//! - [`ObjectHeader`] is a list of messages. It encodes in either version, and
//!   [plans](ObjectHeader::plan_chunks_in) a rewrite over the block of an existing header.
//! - [`message`] has the messages' bodies, beside [`MappingBlock`], [`Reference`] and [`Superblock`].
//! - [`heap`] and [`index`] encode whole heaps, B-trees and arrays into a [`Segment`].
//!
//! A value that a version or a field cannot hold is a [`FormatError`], never a truncation. No
//! type here allocates file space: the `add_attribute` example shows that side of a rewrite.
//!
//! The crate is `no_std`. Without its default feature `alloc`, only the views are left.
#![no_std]

/// The borrowed views, which need no allocator.
pub use h5wire;
pub use h5wire::header::{CreationOrder, ObjectTimes, Thresholds};

#[cfg(feature = "alloc")]
extern crate alloc;

#[cfg(feature = "alloc")]
mod error;
#[cfg(feature = "alloc")]
mod format;
#[cfg(feature = "alloc")]
mod header;
#[cfg(feature = "alloc")]
pub mod heap;
#[cfg(feature = "alloc")]
pub mod index;
#[cfg(feature = "alloc")]
pub mod limits;
#[cfg(feature = "alloc")]
mod mapping;
#[cfg(feature = "alloc")]
pub mod message;
#[cfg(feature = "alloc")]
mod reference;
#[cfg(feature = "alloc")]
mod segment;
#[cfg(feature = "alloc")]
mod selection;
#[cfg(feature = "alloc")]
mod superblock;
#[cfg(feature = "alloc")]
mod writer;

#[cfg(feature = "alloc")]
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "alloc")]
pub use {
    error::{FormatError, FormatResult},
    format::{FormatContext, ObjectFormat},
    header::{
        ChunkPlan, FileBlock, MAX_MESSAGE_SIZE, ObjectHeader, ObjectHeaderMessage, SpreadPlan,
    },
    mapping::{Mapping, MappingBlock},
    reference::{Reference, ReferencePart, encode_variable_length},
    segment::Segment,
    selection::{
        BlockList, ElementSet, Hyperslab, LibverBound, PointSelection, RegularHyperslab, Selection,
        UNLIMITED,
    },
    superblock::Superblock,
};
