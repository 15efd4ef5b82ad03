//! Reads HDF5 and netCDF-4 files much as h5py does, with no libhdf5, no `unsafe` and no panic.
//!
//! ```
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/example.h5");
//! let file = h5wire_file::open(path)?;
//! let temperature = file.dataset("run/temperature")?;
//! let corner: Vec<f32> = temperature.slice("-2:, :4")?.read()?;
//! let units: String = temperature.attribute("units")?.read()?;
//! assert_eq!((corner.len(), units.as_str()), (8, "kelvin"));
//! for entry in file.walk() {
//!     println!("{}", entry?.path());
//! }
//! # Ok::<(), h5wire_file::Error>(())
//! ```
//!
//! A [`File`] holds [`Group`]s and [`Dataset`]s, and each of those has [`Attribute`]s. All are
//! handles that keep the file open, are cheap to clone, and are `Send + Sync`.
//!
//! A read starts from [`Elements`]: a dataset, a slice or a selection of one, or an attribute. It
//! gives one [`Element`], a `Vec` or an `ndarray` of them, or records through serde.
//!
//! # Features
//!
//! - `std` (default): [`open`], and "did you mean" in errors. Without it, the crate needs `alloc`.
//! - `codecs` (default): the filters of `h5wire-codecs`, cache images and filtered heaps.
//! - `serde`: `Elements::read_records`.
//! - `manifest`: `Manifest`, which writes references for Zarr and xarray.
//! - `ndarray`: read as `ndarray::Array`.
//! - `half`: read as `half::f16` and `half::bf16`.
#![no_std]
#![cfg_attr(
    all(feature = "one-reader", target_family = "wasm"),
    expect(clippy::arc_with_non_send_sync, reason = "that module has no threads")
)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod attribute;
mod attribute_order;
mod dataset;
mod datatype;
mod decoders;
#[cfg(feature = "describe")]
mod describe;
mod device;
mod dimension;
mod elements;
mod error;
mod external;
mod file;
mod foreign;
mod graph;
mod group;
mod growing_map;
mod heap;
#[doc(hidden)]
pub mod internal;
mod link;
mod location;
#[cfg(feature = "manifest")]
mod manifest;
mod mapped;
mod memory;
mod narrowed;
mod needs;
mod number;
mod numpy;
mod object;
mod options;
#[cfg(feature = "codecs")]
mod overlay;
mod packed;
mod ranges;
mod read;
mod recent_datatype;
#[cfg(feature = "serde")]
mod records;
mod reference;
mod resolver;
mod salvage;
mod slices;
mod sparse;
mod stream;
mod strings;
#[cfg(feature = "std")]
mod swmr;
mod text;
#[cfg(feature = "std")]
mod threads;
mod typed;
mod value;
mod visit;
mod walk;

pub use attribute::Attribute;
pub use dataset::{Dataset, Filter, Layout};
pub use datatype::{Datatype, Kind, Member};
pub use dimension::Dimension;
pub use elements::Elements;
pub use error::{Error, ErrorKind, Result};
pub use file::File;
#[cfg(feature = "std")]
pub use file::open;
pub use group::Group;
pub use h5wire;
pub use h5wire_alloc::{BlockList, PointSelection, RegularHyperslab, Selection};
pub use h5wire_reader::{Codec, CodecError, ObjectKind, Source};
pub use link::{Link, LinkTarget, Order};
#[cfg(feature = "manifest")]
pub use manifest::Manifest;
pub use number::Number;
pub use object::{Attributes, Object};
pub use options::Options;
pub use ranges::StoredRange;
pub use reference::Reference;
#[cfg(feature = "std")]
pub use resolver::FolderResolver;
pub use resolver::{Resolved, Resolver};
pub use sparse::{OnMiss, Sparse, SparseError};
pub use stream::Windows;
pub use strings::PackedStrings;
pub use text::Text;
pub use typed::{Element, FromElements, Numeric};
pub use value::Value;
pub use walk::{Entry, Walk};
