//! Drives a sparse source from bytes in memory, and counts what a server would see.

use std::cell::Cell;

use h5wire_file::{OnMiss, Sparse, SparseError};
use h5wire_reader::Source;
use h5wire_reader::internal::Prefetch;

/// As in the program and the npm package.
const MAX_REQUESTS: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Traffic {
    pub(crate) passes: usize,
    /// Those that follow one another: a round of 17 requests counts as two.
    pub(crate) round_trips: usize,
    pub(crate) bytes: u64,
    pub(crate) bytes_fetched_twice: u64,
    /// How often all the passes read the source.
    pub(crate) reads: u64,
}

pub(crate) struct Counting<S> {
    pub(crate) source: S,
    pub(crate) reads: Cell<u64>,
}

impl<S: Source> Source for Counting<S> {
    type Error = S::Error;

    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), S::Error> {
        self.reads.set(self.reads.get() + 1);
        self.source.read_at(offset, buf)
    }

    fn prefetch(&self) -> Option<&dyn Prefetch> {
        self.source.prefetch()
    }
}

/// Supplies at most `longest` bytes of each range, which makes for more passes.
pub(crate) fn drive<T>(
    file: &[u8],
    (memory, longest): (u64, u64),
    job: impl Fn(&Counting<Sparse>) -> T,
) -> Result<(T, Traffic), SparseError> {
    let counting = Counting { source: Sparse::new(file.size(), memory), reads: Cell::new(0) };
    let (sparse, mut traffic) = (&counting.source, Traffic::default());
    let mut was_fetched = vec![false; file.len().div_ceil(512)];
    sparse.start(OnMiss::Skip);
    loop {
        let (outcome, ranges) = (job(&counting), sparse.end_pass()?);
        traffic.passes += 1;
        traffic.round_trips += ranges.len().div_ceil(MAX_REQUESTS);
        if ranges.is_empty() {
            return Ok((outcome, Traffic { reads: counting.reads.get(), ..traffic }));
        }
        assert!(ranges.iter().map(|range| range.end - range.start).sum::<u64>() <= memory);
        for range in ranges {
            let (start, len) = (range.start as usize, longest.min(range.end - range.start));
            sparse.supply(range.start, &file[start..][..len as usize]);
            traffic.bytes += len;
            for mark in &mut was_fetched[start / 512..][..len.div_ceil(512) as usize] {
                traffic.bytes_fetched_twice += 512 * u64::from(std::mem::replace(mark, true));
            }
        }
    }
}
