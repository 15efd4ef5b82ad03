//! The breadth-first order of a header's chunks, in fixed memory.
//!
//! Continuation messages form a tree, which libhdf5 reads level by level. A level can be hundreds
//! wide, so only a narrow level is remembered. A wider one is found again, depth-first, from the
//! last narrow level above it. Real trees are wide and shallow, or deep and narrow, and both
//! shapes are cheap.

use heapless::Vec;

use crate::limits::{MAX_RESCANNED_FORKS, MAX_RESCANNED_LEVELS, QUEUED_HEADER_CHUNKS};
use crate::message::Continuation;
use crate::{Error, Reason, Structure};

/// Those messages of a header chunk that are yet to be searched.
#[derive(Clone, Copy, Debug)]
pub struct Rescan {
    /// The chunk.
    pub chunk: Continuation,
    /// How many bytes of its messages were searched before.
    pub skip: u64,
}

/// Decides which continuation chunk comes next. The caller reads the chunks.
#[derive(Clone, Debug)]
pub struct ChunkOrder {
    /// The last level that was narrow enough to remember, and how many of it were started on.
    anchor: Vec<Continuation, QUEUED_HEADER_CHUNKS>,
    started: usize,
    /// How far below `anchor` the current level lies.
    depth: u16,
    forks: Vec<(Rescan, u16), MAX_RESCANNED_FORKS>,
    next_level: Vec<Continuation, QUEUED_HEADER_CHUNKS>,
    next_level_is_wide: bool,
    bytes_left: Option<u64>,
    /// Brent's cycle detection: the chunk met when `visited` was last a power of two.
    landmark: Option<u64>,
    visited: u64,
    header_offset: u64,
}

impl ChunkOrder {
    /// Stands for the first header chunk in a [`Rescan`]. No real continuation is empty.
    pub const FIRST_CHUNK: Continuation = Continuation { address: 0, length: 0 };

    /// The order of the header at `header_offset`, whose first chunk the caller is reading.
    #[inline]
    pub fn new(header_offset: u64, file_size: u64) -> Self {
        Self {
            anchor: Vec::new(),
            started: 1,
            depth: 0,
            forks: Vec::new(),
            next_level: Vec::new(),
            next_level_is_wide: false,
            bytes_left: Some(file_size),
            landmark: None,
            visited: 0,
            header_offset,
        }
    }

    /// Records a continuation message of the chunk that is being read.
    #[inline]
    pub fn found(&mut self, continuation: Continuation) {
        self.next_level_is_wide |= self.next_level.push(continuation).is_err();
    }

    /// The next chunk. `search` gives the first continuation in a [`Rescan`], and what is left
    /// behind it. When it fails, nothing is lost and the call can be repeated.
    pub fn next<E: From<Error>>(
        &mut self,
        mut search: impl FnMut(Rescan) -> Result<Option<(Continuation, Rescan)>, E>,
    ) -> Result<Option<Continuation>, E> {
        if self.anchor.is_empty() {
            self.anchor.push(Self::FIRST_CHUNK).ok();
        }
        loop {
            let (chunk, levels_above) = if let Some(&(rescan, levels_above)) = self.forks.last() {
                let found = search(rescan)?;
                let has_more = found.map(|(_, rest)| search(rest)).transpose()?.flatten().is_some();
                self.forks.pop();
                let Some((child, rest)) = found else { continue };
                if has_more {
                    self.fork(rest, levels_above)?;
                }
                (child, levels_above.wrapping_sub(1))
            } else if let Some(&chunk) = self.anchor.get(self.started) {
                self.started = self.started.wrapping_add(1);
                (chunk, self.depth)
            } else if self.next_level.is_empty() {
                return Ok(None);
            } else {
                self.descend()?;
                continue;
            };
            if levels_above == 0 {
                self.charge(chunk)?;
                return Ok(Some(chunk));
            }
            self.fork(Rescan { chunk, skip: 0 }, levels_above)?;
        }
    }

    fn fork(&mut self, rescan: Rescan, levels_above: u16) -> Result<(), Error> {
        self.forks.push((rescan, levels_above)).map_err(|_| self.error(Reason::HeaderTooTangled))
    }

    fn descend(&mut self) -> Result<(), Error> {
        if !self.next_level_is_wide {
            core::mem::swap(&mut self.anchor, &mut self.next_level);
            self.depth = 0;
        } else if self.depth < MAX_RESCANNED_LEVELS {
            self.depth = self.depth.wrapping_add(1);
        } else {
            return Err(self.error(Reason::HeaderTooTangled));
        }
        self.next_level.clear();
        (self.started, self.next_level_is_wide) = (0, false);
        Ok(())
    }

    /// A valid header's chunks are disjoint: none comes twice, and together they fit the file.
    /// The chunk that overdraws is let through, so that one that is out of bounds is called that.
    fn charge(&mut self, chunk: Continuation) -> Result<(), Error> {
        let bytes_left = self.bytes_left.filter(|_| self.landmark != Some(chunk.address));
        self.bytes_left = bytes_left.ok_or(self.error(Reason::Cycle))?.checked_sub(chunk.length);
        self.visited = self.visited.wrapping_add(1);
        if self.visited.is_power_of_two() {
            self.landmark = Some(chunk.address);
        }
        Ok(())
    }

    fn error(&self, reason: Reason) -> Error {
        Error::new(Structure::ObjectHeader, reason, self.header_offset)
    }
}
