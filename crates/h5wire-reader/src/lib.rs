//! Reads HDF5 files from memory or from a device, with no allocator, no `unsafe` and no panic.
//!
//! ```
//! # let bytes = include_bytes!("../../../fixtures/example.h5");
//! let file = h5wire_reader::File::from_bytes(bytes)?;
//! let temperature = file.object("/run/temperature")?;
//! assert_eq!(temperature.shape()?, [40, 30]);
//! let units = temperature.attribute("units")?.string()?;
//! assert_eq!(units.bytes(), b"kelvin");
//! # Ok::<(), h5wire_reader::Error>(())
//! ```
//!
//! # Sources
//!
//! A [`File`] reads from a [`Source`]: a `[u8]`, a device behind a [`PageCache`], or, with the
//! `std` feature, a `FileSource`. One traversal serves them all.
//!
//! # Handles
//!
//! [`Object`], [`Link`], [`Attribute`] and the rest are small `Copy` handles, and finding them
//! takes no buffer. What has no fixed size, such as a name, is a [`Span`] of the file. In memory,
//! `bytes` and `view` lend it for as long as the file lives. On any source, `load` does the same
//! with the caller's buffer, and says what size is needed if that is too small.
//!
//! # Data
//!
//! A [`Dataset`] reads any selection into the caller's buffer, [raw](Dataset::read) or as
//! [numbers](Dataset::read_numbers), [streams](Dataset::reader) it through a window, or gives only
//! the [plan](Dataset::plan) of what to fetch. Filters work in the memory of a [`Decoder`].
//!
//! # Errors in iterators
//!
//! Iterators yield `Result`s. They go on behind a bad item, and end behind a fault in the
//! structure that holds the items. After a device error, `next` ends too, while `try_next` can be
//! called again and skips and repeats nothing.
//!
//! # Features
//!
//! - `inflate` (default): the deflate filter, by `miniz_oxide`.
//! - `std`: `FileSource` and `Span::to_vec`.
#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod attribute;
mod btree;
mod chunks;
mod dataset;
mod error;
mod fields;
mod file;
mod filters;
mod group;
mod heap;
mod listing;
mod number;
mod object;
mod plan;
mod read;
mod source;
mod span;
#[doc(hidden)]
pub mod survey;

pub use attribute::{Attribute, Attributes, Numbers, References, Strings};
pub use chunks::{DataChunk, DataChunkFinder, DataChunks};
pub use dataset::{Dataset, ExternalFile, ExternalFiles, Filter, Filters, Storage};
pub use error::{Error, Result};
pub use file::File;
#[cfg(feature = "inflate")]
pub use filters::Inflater;
#[doc(hidden)]
pub use filters::fletcher32;
pub use filters::{Codec, CodecError, Decoder};
pub use group::{Link, LinkTarget, Links};
pub use h5wire::selection::{Axis, SelectionRef};
pub use h5wire::{self, ErrorKind, Reason};
pub use heap::global::GlobalHeap;
pub use number::Number;
pub use object::{Dataspace, Datatype, HeaderChunks, Message, Messages, Object, ObjectKind, Shape};
pub use plan::{Piece, Plan, Transfer, Transfers};
pub use read::Reader;
#[cfg(feature = "std")]
pub use source::FileSource;
pub use source::{OutOfRange, PageCache, Source};
pub use span::Span;
