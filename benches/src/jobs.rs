//! Every job, with its input and its targets.

mod chunks;
mod data;
mod headers;
mod program;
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
        job("Walk, earliest format", scaling("datasets", EARLIEST), walk::walk).peers(2.0).libhdf5(30.0),
        job("Walk, latest format", scaling("datasets", LATEST), walk::walk).peers(4.0).libhdf5(30.0),
        job("Open and look up, earliest format", scaling("datasets", EARLIEST), walk::look_up).peers(1.0),
        job("Open and look up, latest format", scaling("datasets", LATEST), walk::look_up).peers(1.0),
        job("Chunk list, B-tree", scaling("small_chunks", EARLIEST), chunks::list).peers(4.0),
        job("Chunk list, fixed array", scaling("small_chunks", LATEST), chunks::list).peers(4.0),
        job("Slab, B-tree", scaling("small_chunks", EARLIEST), data::slab).peers(5.0),
        job("Slab, fixed array", scaling("small_chunks", LATEST), data::slab).peers(5.0),
        job("Data, plain", scaling("plain_field", EARLIEST), data::whole).peers(1.0),
        job("Data, shuffle and gzip", scaling("packed_field", EARLIEST), data::whole).peers(1.3).libhdf5(2.0),
        job("Program ls, earliest format", scaling("datasets", EARLIEST), program::list).libhdf5(10.0),
        job("Program ls, latest format", scaling("datasets", LATEST), program::list).libhdf5(10.0),
    ]
}

/// A digest of output that must be the same byte for byte.
fn crc32(bytes: &[u8]) -> u64 {
    crc32fast::hash(bytes).into()
}
