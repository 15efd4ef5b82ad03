//! Says of an untrusted HDF5 file whether it is well formed, whether it reaches outside itself, and
//! what it would cost to load. It opens no other file, and its work is bounded by the file's size.
//!
//! ```
//! use h5wire_check::{Options, Policy, Verdict, check_bytes};
//!
//! # let upload = include_bytes!("../../../fixtures/example.h5");
//! let report = check_bytes(upload, &Options::new(Policy::UNTRUSTED));
//! for finding in &report.findings {
//!     println!("{} at byte {}: {}", finding.code, finding.offset, finding.message);
//! }
//! assert_eq!(report.verdict, Verdict::Valid);
//! assert!(report.inventory.declared_bytes >= 40 * 30 * 4);
//! ```
//!
//! [`check`] does the same for a file of any size behind a [`Source`]. A [`Validator`] also takes
//! codecs. With the `serde` feature, a [`Report`] serializes to the program's JSON.
//!
//! The default feature `codecs` adds the filters of `h5wire-codecs`, cache images and filtered heaps.
//! The feature `std` lets a [`Validator`] decode data chunks on all cores.
#![no_std]

extern crate alloc;

#[cfg(feature = "std")]
mod ahead;
mod byte_map;
mod checker;
mod cost;
mod coverage;
mod dataset;
mod datatype;
mod decode;
mod deep;
#[doc(hidden)]
pub mod internal;
mod inventory;
mod ledger;
pub mod limits;
mod mappings;
mod meter;
mod object;
mod opening;
mod options;
mod outside;
#[cfg(feature = "codecs")]
mod overlay;
mod report;
mod reshaping;
mod rule;
mod sources;
mod text;
#[cfg(feature = "serde")]
mod tree;
mod validator;
mod values;

pub use byte_map::{ByteMap, Checksum, Region};
pub use checker::{check, check_bytes};
pub use coverage::{Coverage, DataCheck, Tally};
pub use h5wire::Structure;
pub use h5wire::message::FilterId;
pub use h5wire_file::{Resolved, Resolver};
pub use h5wire_reader::{Codec, Source};
pub use options::{Options, Policy, WorkLimit};
pub use report::{DatasetCost, Finding, Inventory, Plugin, Report, Severity, Target, Verdict};
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use tree::list;
pub use validator::Validator;
