//! Valid HDF5 files from nothing, and mutations that pass the checksums.
//!
//! A fuzzer that flips bytes gets little out of the newer HDF5 format, since nearly every mutant
//! dies at a checksum. This crate has three tools for fuzzing any HDF5 reader:
//!
//! - [`mutate`] and [`mutate_with`] change a field, a pointer or a message of a file, and then
//!   repair its checksums.
//! - [`repair`] does that last step alone, for a mutator of your own.
//! - [`generate`] gives a valid file for a seed. [`ValidFile`], [`ValidHeader`], [`ValidMessage`]
//!   and [`ValidSelection`] implement [`Arbitrary`](arbitrary::Arbitrary).
//!
//! # A libFuzzer target
//!
//! This is a whole file of `fuzz/fuzz_targets`, apart from its first line, `#![no_main]`:
//!
//! ```no_run
//! use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
//!
//! fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
//!     h5wire_fuzzkit::mutate_with(data, size, max_size, seed, fuzzer_mutate)
//! });
//!
//! fuzz_target!(|file: &[u8]| {
//!     // Your reader goes here.
//!     let _ = h5wire_reader::File::open(file).and_then(|file| file.root());
//! });
//! ```
//!
//! It runs with an empty corpus. Real files as seeds add the structures that are not generated,
//! such as fractal heaps. The `harness` example does the same with no fuzzing engine.

mod dice;
mod generate;
mod mutate;
mod repair;

pub use generate::{ValidFile, ValidHeader, ValidMessage, ValidSelection, generate};
pub use mutate::{mutate, mutate_with};
pub use repair::repair;
pub use {arbitrary, h5wire, h5wire_alloc};
