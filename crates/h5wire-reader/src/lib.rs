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
//! `std` feature, a `FileSource`. One traversal serves them all, and also a driver that is awaited,
//! behind an [`AsyncCache`].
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
//! the [plan](Dataset::plan) of what to fetch. Filters work in the memory of a [`Decoder`],
//! which can [stream](Decoder::with_streaming) a data chunk of any size through 32 KiB.
//!
//! # Errors in iterators
//!
//! Iterators yield `Result`s. They go on behind a bad item, and end behind a fault in the
//! structure that holds the items. After a device error, `next` ends too, while `try_next` can be
//! called again and skips and repeats nothing.
//!
//! # Features
//!
//! A [`profile`] leaves parts of the format out of a program. Cargo's features only add:
//!
//! - `inflate` (default): the deflate filter, by `miniz_oxide`.
//! - `embedded-io`, `embedded-io-async`, `embedded-storage`: `IoSource`, `AsyncIoSource` and
//!   `NorFlashSource`, which make a source of those crates' drivers.
//! - `std`: `FileSource` and `Span::to_vec`.
#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod attribute;
mod awaited;
mod btree;
mod chunks;
mod dataset;
mod error;
mod fields;
mod file;
mod filters;
mod group;
mod heap;
#[doc(hidden)]
pub mod internal;
mod listing;
mod number;
mod object;
mod overlay;
mod plan;
mod prefetch;
pub mod profile;
mod read;
mod record;
mod source;
mod span;
mod survey;

pub use attribute::{Attribute, Attributes, Numbers, References, Strings};
#[cfg(feature = "embedded-io-async")]
pub use awaited::AsyncIoSource;
pub use awaited::{AsyncCache, AsyncSource};
pub use chunks::{DataChunk, DataChunkFinder, DataChunks};
pub use dataset::{Dataset, ExternalFile, ExternalFiles, Filter, Filters, Storage};
pub use error::{Error, Result};
pub use file::File;
#[cfg(feature = "inflate")]
pub use filters::Inflater;
pub use filters::{Codec, CodecError, Decoder, Pipeline};
pub use group::{Link, LinkTarget, Links};
pub use h5wire::selection::{Axis, SelectionRef};
pub use h5wire::{self, ErrorKind, Feature, Reason};
pub use heap::global::GlobalHeap;
pub use number::Number;
pub use object::{Dataspace, Datatype, HeaderChunks, Message, Messages, Object, ObjectKind, Shape};
pub use plan::{Piece, Plan, Transfer, Transfers};
pub use read::{AsyncReader, Reader};
pub use record::{DatasetStrings, Field};
#[cfg(feature = "std")]
pub use source::FileSource;
#[cfg(feature = "embedded-io")]
pub use source::IoSource;
#[cfg(feature = "embedded-storage")]
pub use source::NorFlashSource;
pub use source::{DriverError, OutOfRange, PageCache, Source};
pub use span::Span;
