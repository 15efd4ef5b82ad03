//! Valid HDF5 files from nothing, and mutations that pass the checksums.
//!
//! A fuzzer that flips bytes gets little out of the newer HDF5 format, since nearly every mutant
//! dies at a checksum. This crate has tools for fuzzing any HDF5 reader:
//!
//! - A [`Mutator`] changes a field, a pointer, a message or the data of a file, or grafts an object
//!   of another, and then repairs the checksums. [`mutate`], [`mutate_with`] and [`cross_over`] are
//!   the same in the shape that libFuzzer calls.
//! - [`repair`] does that last step alone, for a mutator of your own.
//! - [`shrink`] cuts a file down to what makes a reader fail.
//! - [`generate`] gives a valid file for a seed, and [`generate_with`] its values too.
//!   [`ValidFile`], [`ValidHeader`], [`ValidMessage`]
//!   and [`ValidSelection`] implement [`Arbitrary`](arbitrary::Arbitrary).
//!
//! # A libFuzzer target
//!
//! This is a whole file of `fuzz/fuzz_targets`, apart from its first line, `#![no_main]`:
//!
//! ```no_run
//! use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
//!
//! fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
//!     h5wire_fuzzkit::mutate_with(data, size, max_size, seed, fuzzer_mutate)
//! });
//!
//! fuzz_crossover!(|host: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
//!     // libFuzzer asks for a crossover every other time, which is more than pays. 0 declines.
//!     if seed % 16 == 0 { h5wire_fuzzkit::cross_over(host, donor, out, seed) } else { 0 }
//! });
//!
//! fuzz_target!(|file: &[u8]| {
//!     // Your reader goes here.
//!     let _ = h5wire_reader::File::open(file).and_then(|file| file.root());
//! });
//! ```
//!
//! It runs with an empty corpus. Real files as seeds add the structures that are not generated,
//! such as free-space managers. The `harness` example does the same with no fuzzing engine.

mod dice;
mod draft;
mod filters;
mod generate;
mod map;
mod mutate;
mod repair;
mod shrink;

pub use generate::{
    Feature, GenerateOptions, Generated, ValidFile, ValidHeader, ValidMessage, ValidSelection,
    Value, WrittenArray, generate, generate_with,
};
pub use mutate::{Change, DICTIONARY, Mutant, Mutator, cross_over, mutate, mutate_with};
pub use repair::repair;
pub use shrink::shrink;
pub use {arbitrary, h5wire, h5wire_alloc};
