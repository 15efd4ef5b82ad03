//! Says of an untrusted HDF5 file whether it is intact, whether it reaches outside itself, and
//! what it would cost to load. It opens no other file, and its work is bounded by the file's size.
//!
//! ```
//! use h5wire_check::{Options, Policy, Verdict, check};
//!
//! # let upload: &[u8] = include_bytes!("../../../fixtures/example.h5");
//! let report = check(upload, &Options::new(Policy::UNTRUSTED))?;
//! for finding in &report.findings {
//!     println!("{} at byte {}: {}", finding.code, finding.offset, finding.message);
//! }
//! assert_eq!(report.verdict, Verdict::Valid);
//! assert!(report.inventory.declared_bytes >= 40 * 30 * 4);
//! # Ok::<(), h5wire_reader::OutOfRange>(())
//! ```
//!
//! With the `serde` feature, a [`Report`] serializes to the program's JSON.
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
mod meter;
mod object;
mod options;
mod paths;
mod pointers;
mod report;
mod rule;
#[cfg(feature = "serde")]
mod tree;
mod values;

pub use byte_map::{ByteMap, Checksum, Region};
pub use checker::check;
pub use options::{Options, Policy};
pub use report::{DatasetCost, Finding, Inventory, Plugin, Report, Severity, Target, Verdict};
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use tree::list;
