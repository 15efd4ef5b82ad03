//! Says of an untrusted HDF5 file whether it is intact, whether it reaches outside itself, and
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
//! [`check`] does the same for a file of any size behind a [`Source`]. With the `serde` feature, a [`Report`] serializes to the program's JSON.
#![no_std]

extern crate alloc;

mod byte_map;
mod checker;
mod dataset;
mod datatype;
mod deep;
mod inventory;
mod ledger;
pub mod limits;
mod mappings;
mod meter;
mod object;
mod opening;
mod options;
mod paths;
mod pointers;
mod report;
mod rule;
#[cfg(feature = "serde")]
mod tree;
mod values;

pub use byte_map::{ByteMap, Checksum, Region};
pub use checker::{check, check_bytes};
pub use h5wire::Structure;
pub use h5wire_reader::Source;
pub use options::{Options, Policy, WorkLimit};
pub use report::{DatasetCost, Finding, Inventory, Plugin, Report, Severity, Target, Verdict};
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use tree::list;
