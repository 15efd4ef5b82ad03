//! Every job, with its input and its targets.

mod algebra;
mod chunks;
mod data;
mod headers;
mod path;
mod program;
mod python;
mod selections;
mod walk;

use anyhow::Result;

use crate::input::{EARLIEST, Input, LATEST};
use crate::race::{Outcome, Track};

type Run = fn(&Track) -> Result<Vec<Outcome>>;

pub struct Job {
    pub title: &'static str,
    pub input: Input,
    pub run: Run,
    /// How many times faster than the fastest Rust peer h5wire means to be.
    pub over_peers: Option<f64>,
    pub over_libhdf5: Option<f64>,
}

fn job(title: &'static str, input: Input, run: Run) -> Job {
    Job { title, input, run, over_peers: None, over_libhdf5: None }
}

impl Job {
    fn peers(self, ratio: f64) -> Self {
        Self { over_peers: Some(ratio), ..self }
    }

    fn libhdf5(self, ratio: f64) -> Self {
        Self { over_libhdf5: Some(ratio), ..self }
    }
}

#[rustfmt::skip]
pub fn all() -> Vec<Job> {
    let (fixed, scaling) = (Input::fixed, Input::scaling);
    let filtered = |kind| fixed(kind, EARLIEST);
    vec![
        job("Header v1: parse", fixed("header", EARLIEST), headers::parse).peers(7.0),
        job("Header v2: parse", fixed("header", LATEST), headers::parse).peers(2.0),
        job("Header v2, 34 attributes: parse", fixed("long_header", LATEST), headers::parse).peers(1.8),
        job("Header v2: encode", fixed("header", LATEST), headers::encode).peers(1.2),
        job("Header v2: plan and encode two chunks", fixed("header", LATEST), headers::split).peers(1.5),
        job("Selection of 10,000 blocks: decode", fixed("blocks", EARLIEST), selections::decode).peers(15.0),
        job("Selection of 10,000 blocks: visit", fixed("blocks", EARLIEST), selections::visit).peers(3.0),
        job("Selection, regular: visit", fixed("regular", LATEST), selections::visit).peers(3.0),
        job("Selection of 10,000 points: visit", fixed("points", EARLIEST), selections::visit).peers(15.0),
        job("Selection grid: boxes", fixed("grid", LATEST), selections::boxes).peers(15.0),
        job("Selection grid: runs", fixed("grid", LATEST), selections::runs).libhdf5(1.0),
        job("Selection grid: encode", fixed("grid", LATEST), selections::encode).peers(10.0),
        job("Two lists of 10,000 blocks: decode and intersect", scaling("block_pair", EARLIEST), algebra::decode_and_intersect).libhdf5(5.0),
        job("Two lists of 10,000 blocks: union", scaling("block_pair", EARLIEST), algebra::union).libhdf5(5.0),
        job("Two lists of 10,000 blocks: intersection", scaling("block_pair", EARLIEST), algebra::intersection).libhdf5(5.0),
        job("Two lists of 10,000 blocks: difference", scaling("block_pair", EARLIEST), algebra::difference).libhdf5(5.0),
        job("Two lists of 10,000 blocks: symmetric difference", scaling("block_pair", EARLIEST), algebra::symmetric_difference).libhdf5(5.0),
        job("Two lists of 10,000 blocks: projection", scaling("block_pair", EARLIEST), algebra::projection).libhdf5(5.0),
        job("In memory: walk, earliest format", scaling("datasets", EARLIEST), walk::walk).peers(3.0).libhdf5(30.0),
        job("In memory: walk, latest format", scaling("datasets", LATEST), walk::walk).peers(4.0).libhdf5(30.0),
        job("In memory: look up, earliest format", scaling("datasets", EARLIEST), walk::look_up).peers(1.0),
        job("In memory: look up, latest format", scaling("datasets", LATEST), walk::look_up).peers(1.0),
        job("In memory: chunk list, B-tree", scaling("small_chunks", EARLIEST), chunks::list).peers(4.0),
        job("In memory: chunk list, fixed array", scaling("small_chunks", LATEST), chunks::list).peers(4.0),
        job("In memory: slab, B-tree", scaling("small_chunks", EARLIEST), data::slab).peers(5.0),
        job("In memory: slab, fixed array", scaling("small_chunks", LATEST), data::slab).peers(5.0),
        job("In memory: data, plain", scaling("plain_field", EARLIEST), data::whole).peers(1.0),
        job("In memory: data, shuffle and gzip", scaling("packed_field", EARLIEST), data::whole).peers(1.3).libhdf5(2.0),
        job("From a path: walk, earliest format", scaling("datasets", EARLIEST), walk::walk_path).peers(1.5),
        job("From a path: walk, latest format", scaling("datasets", LATEST), walk::walk_path).peers(4.0),
        job("From a path: look up, earliest format", scaling("datasets", EARLIEST), walk::look_up_path).peers(1.0),
        job("From a path: look up, latest format", scaling("datasets", LATEST), walk::look_up_path).peers(1.0),
        job("From a path: chunk list, B-tree", scaling("small_chunks", EARLIEST), chunks::list_path),
        job("From a path: chunk list, fixed array", scaling("small_chunks", LATEST), chunks::list_path),
        job("From a path: slab, B-tree", scaling("small_chunks", EARLIEST), path::slab).peers(3.0),
        job("From a path: slab, fixed array", scaling("small_chunks", LATEST), path::slab).peers(3.0),
        job("From a path: slab, plain", fixed("plain_field", EARLIEST), path::slab).peers(1.0),
        job("From a path: slab, shuffle and gzip", fixed("packed_field", EARLIEST), path::slab).peers(1.0),
        job("From a path: data, plain", scaling("plain_field", EARLIEST), path::whole).peers(1.3).libhdf5(1.3),
        job("From a path: data, shuffle and gzip", scaling("packed_field", EARLIEST), path::whole),
        job("From a path: deep check, shuffle and gzip", scaling("packed_field", EARLIEST), path::deep_check).peers(1.0),
        job("From a path: a million strings, each owned", fixed("strings", EARLIEST), path::owned_strings).libhdf5(4.0),
        job("From a path: a million strings, in one buffer", fixed("strings", EARLIEST), path::packed_strings).libhdf5(4.0),
        job("Python: data, plain", fixed("plain_field", EARLIEST), python::whole).peers(1.3).libhdf5(1.3),
        job("Python: data, shuffle and gzip", fixed("packed_field", EARLIEST), python::whole).peers(1.1).libhdf5(4.0),
        job("Python: data, Fletcher-32", filtered("fletcher32_field"), python::filtered),
        job("Python: data, LZF", filtered("lzf_field"), python::filtered).libhdf5(2.0),
        job("Python: data, SZIP", filtered("szip_field"), python::filtered).libhdf5(2.0),
        job("Python: data, Zstandard", filtered("zstd_field"), python::filtered).libhdf5(1.0),
        job("Python: data, bitshuffle with LZ4", filtered("bitshuffle_field"), python::filtered).libhdf5(1.0),
        job("Python: data, LZ4", filtered("lz4_field"), python::filtered),
        job("Python: data, Blosc", filtered("blosc_field"), python::filtered),
        job("Python: data, Blosc2", filtered("blosc2_field"), python::filtered),
        job("Python: data, bzip2", filtered("bzip2_field"), python::filtered),
        job("Python: data, ZFP", filtered("zfp_field"), python::filtered),
        job("Python: data, scale-offset", filtered("scale_offset_field"), python::filtered),
        job("Python: data, N-bit", filtered("nbit_signal"), python::filtered),
        job("Python: data, VBZ", filtered("vbz_signal"), python::filtered),
        job("Python: a million strings", fixed("strings", EARLIEST), python::strings),
        job("Python: walk", fixed("datasets", EARLIEST), python::walk),
        job("Python: manifest", fixed("small_chunks", EARLIEST), python::manifest),
        job("Program: manifest", fixed("small_chunks", EARLIEST), python::manifest_json).peers(20.0),
        job("Program: ls, earliest format", scaling("datasets", EARLIEST), program::list).libhdf5(10.0),
        job("Program: ls, latest format", scaling("datasets", LATEST), program::list).libhdf5(10.0),
    ]
}

/// A digest of output that must be the same byte for byte.
fn crc32(bytes: &[u8]) -> u64 {
    crc32fast::hash(bytes).into()
}
