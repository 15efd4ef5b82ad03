//! A file of which only some ranges are at hand. `docs/remote.md` explains the method.

mod pages;
mod round;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use h5wire_reader::Source;
use h5wire_reader::internal::{Decoded, Extent, Prefetch};
use spin::mutex::SpinMutex;

use self::pages::{PAGE, Pages, pages_of};
use self::round::{Demand, ReadAhead};

/// What a read costs on top of its bytes.
const WORK_PER_READ: u64 = 16;
const LEAST_MEMORY: u64 = 1 << 20;

/// A [`Source`] for a file that is fetched by ranges, as from a URL. It does no I/O itself.
///
/// A *job* is any synchronous code that reads it. Each *pass* of the job notes the bytes that it
/// misses. The caller fetches those, in any way and order, and runs the job again. The first pass
/// that misses nothing has the outcome that the job has on the whole file.
///
/// ```
/// use h5wire_file::{File, OnMiss, Sparse};
///
/// # let remote = include_bytes!("../../../fixtures/example.h5");
/// # let fetch = |range: std::ops::Range<u64>| &remote[range.start as usize..range.end as usize];
/// let sparse = Sparse::new(remote.len() as u64, Sparse::USUAL_MEMORY);
/// let job = || File::from_source(sparse.clone())?.dataset("run/temperature")?.read::<Vec<f32>>();
/// sparse.start(OnMiss::Skip);
/// let values = loop {
///     let outcome = job();
///     let ranges = sparse.end_pass()?;
///     if ranges.is_empty() {
///         break outcome?;
///     }
///     for range in ranges {
///         sparse.supply(range.start, fetch(range));
///     }
/// };
/// assert_eq!(values.len(), 40 * 30);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Clones share the bytes, which serve one job after another. Two jobs must not run at once.
#[derive(Clone)]
pub struct Sparse {
    size: u64,
    state: Arc<SpinMutex<State>>,
}

/// What a [`Sparse`] source does with a read of bytes that it does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnMiss {
    /// The read fails, so a pass finds little more than one range. Handles can outlive a pass.
    Fail,
    /// The read gives zeros. A walk takes them for damage and goes on behind it, so one pass finds
    /// many ranges. Nothing that such a pass made may be kept: the job must open the file itself.
    Skip,
}

/// The errors of a [`Sparse`] source. Neither says that anything is wrong with the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SparseError {
    /// A read needs bytes that were not fetched yet.
    Missing,
    /// The job needs more of the file at once than the memory limit allows.
    Full,
}

struct State {
    pages: Pages,
    on_miss: OnMiss,
    demand: Demand,
    read_ahead: ReadAhead,
    /// The outcomes of the job's data chunks, in the order that every pass comes to them.
    decoded: Vec<Decoded>,
    next_chunk: usize,
    /// Whether a chunk is being decoded, which no later pass will do again.
    is_decoding: bool,
}

impl Sparse {
    /// A memory limit that holds the metadata of a few hundred thousand objects: 256 MiB.
    pub const USUAL_MEMORY: u64 = 256 << 20;

    /// A file of `size` bytes, of which at most `memory` are kept, or 1 MiB if that is more.
    pub fn new(size: u64, memory: u64) -> Self {
        let state = State {
            pages: Pages::new(size, memory.max(LEAST_MEMORY)),
            on_miss: OnMiss::Fail,
            demand: Demand::default(),
            read_ahead: ReadAhead::default(),
            decoded: Vec::new(),
            next_chunk: 0,
            is_decoding: false,
        };
        Self { size, state: Arc::new(SpinMutex::new(state)) }
    }

    /// Starts a job.
    pub fn start(&self, on_miss: OnMiss) {
        let state = &mut *self.state.lock();
        (state.on_miss, state.read_ahead, state.decoded) =
            (on_miss, ReadAhead::default(), [].into());
        (state.demand, state.next_chunk) = Default::default();
        state.pages.release();
    }

    /// Ends a pass, and gives the ranges to [supply](Self::supply) before the next. They are
    /// disjoint, and of at most 2 MiB each. If there are none, the pass's outcome stands.
    pub fn end_pass(&self) -> Result<Vec<Range<u64>>, SparseError> {
        let state = &mut *self.state.lock();
        let ranges =
            core::mem::take(&mut state.demand).round(&mut state.pages, &mut state.read_ahead);
        state.next_chunk = 0;
        state.pages.release();
        ranges.ok_or(SparseError::Full)
    }

    /// Takes all the bytes of a range that [`end_pass`](Self::end_pass) gave.
    pub fn supply(&self, offset: u64, bytes: &[u8]) {
        self.state.lock().pages.insert(offset, bytes);
    }
}

impl Source for Sparse {
    type Error = SparseError;

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), SparseError> {
        let State { pages, demand, on_miss, is_decoding, .. } = &mut *self.state.lock();
        let len = buf.len() as u64;
        if !*is_decoding {
            demand.work = demand.work.saturating_add(len).saturating_add(WORK_PER_READ);
        }
        if pages.copy(offset, buf, !*is_decoding) {
            return Ok(());
        }
        let is_noted = demand.miss(pages, pages_of(Extent { offset, len }, self.size));
        buf.fill(0);
        // Zeros for the superblock would send the search for it through the whole file.
        let skips = *on_miss == OnMiss::Skip && is_noted && demand.has_missed() && offset >= PAGE;
        skips.then_some(()).ok_or(SparseError::Missing)
    }

    fn prefetch(&self) -> Option<&dyn Prefetch> {
        Some(self)
    }
}

impl Prefetch for Sparse {
    fn want(&self, range: Extent) -> bool {
        let State { pages, demand, .. } = &mut *self.state.lock();
        demand.want(pages, pages_of(range, self.size));
        !demand.has_missed()
    }

    fn starts_over(&self) -> bool {
        true
    }

    fn has_missed(&self) -> bool {
        self.state.lock().demand.has_missed()
    }

    fn once(&self, stored: Extent, decode: &mut dyn FnMut() -> Option<Decoded>) -> Option<Decoded> {
        let mut state = self.state.lock();
        let place = state.next_chunk;
        state.next_chunk = place.saturating_add(1);
        // Up to its first miss, a pass does just what the last pass will do.
        if let Some(&known) = state.decoded.get(place) {
            return Some(known);
        }
        let is_held = pages_of(stored, self.size).all(|page| state.pages.holds(page));
        state.is_decoding = is_held && !state.demand.has_missed();
        let is_decoding = state.is_decoding;
        drop(state);
        if !is_decoding {
            self.want(stored);
            return None;
        }
        let outcome = decode();
        let mut state = self.state.lock();
        state.is_decoding = false;
        let outcome = outcome.filter(|_| !state.demand.has_missed())?;
        if place == state.decoded.len() {
            state.decoded.push(outcome);
        }
        Some(outcome)
    }
}

impl fmt::Debug for Sparse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sparse").field("size", &self.size).finish_non_exhaustive()
    }
}

impl fmt::Display for SparseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "the bytes were not fetched yet",
            Self::Full => "more of the file is needed at once than the memory limit allows",
        })
    }
}

impl core::error::Error for SparseError {}
