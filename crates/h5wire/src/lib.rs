//! HDF5 structures as borrowed views over `&[u8]`, for code that has no heap or cannot trust its
//! input.
//!
//! - **No panic and no hang**, whatever the bytes. Nothing recurses on them, and every bound on
//!   the input is a constant in [`limits`].
//! - **No heap and no `unsafe`.** The crate is `no_std`, and has no features.
//! - **No copies.** A view is `Copy`, and lends names, values and coordinates where they lie.
//! - **Checked once.** `parse` checks a whole structure, and its accessors then cannot fail. What
//!   lies behind a pointer, or in another message, is left alone until it is asked for.
//! - **Errors with a place.** An [`Error`] names the [`Structure`], the [`Reason`] and the byte.
//!
//! This crate never follows an address. To find objects by path and read their data, use
//! `h5wire-reader`. To change and encode structures, use `h5wire-alloc`, and to judge a whole file,
//! `h5wire-check`.
//!
//! # From a file's bytes to a message
//!
//! ```
//! use h5wire::header::ObjectHeaderRef;
//! use h5wire::message::MessageBodyRef;
//! use h5wire::{Context, Superblock};
//!
//! # let file: &[u8] = include_bytes!("../../../fixtures/example.h5");
//! let superblock = Superblock::find(file, Context::default())?;
//! let context = superblock.context();
//! let from = |address| file.get(usize::try_from(context.offset_of(address)?).ok()?..);
//!
//! let root = superblock.root_address();
//! let offset = context.offset_of(root).unwrap();
//! let header = ObjectHeaderRef::parse(from(root).unwrap(), context.at(offset))?;
//!
//! let mut names = Vec::new();
//! for chunk in header.chunks(file.len() as u64, |next| from(next.address)) {
//!     for message in chunk?.messages() {
//!         if let MessageBodyRef::Attribute(attribute) = message.parse()? {
//!             names.push(attribute.name());
//!         }
//!     }
//! }
//! assert!(names.contains(&&b"title"[..]));
//! # Ok::<(), h5wire::Error>(())
//! ```
//!
//! # The layers
//!
//! 1. The [`Superblock`] gives the root group's address and the file's [`Context`]: the widths of
//!    its addresses and lengths, which every other parser takes.
//! 2. [`header`] splits an object header into messages, and walks its continuation chunks.
//! 3. [`message`] has a typed view of each message: dataspace, datatype, layout, link, attribute
//!    and the rest.
//! 4. [`selection`] views a set of array elements, and gives its count, bounds, boxes and runs.
//!    Files hold selections in a virtual dataset's [`mapping`] and in a region
//!    [`reference`](mod@reference).
//!
//! Sizes and coordinates are [`Coords`] in every layer, and the metadata checksum is [`lookup3`].
//!
//! An *address* is as the file stores it, counted from the superblock. An *offset* counts from the
//! file's first byte. Section numbers refer to the HDF5 File Format Specification, version 4.0.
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
pub use error::{Error, ErrorKind, Feature, Reason, Result, Structure};
pub use heap_id::{GlobalHeapId, VariableLength};
pub use superblock::Superblock;
