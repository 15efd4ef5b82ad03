//! The breadth-first order of a header's chunks, in fixed memory.
//!
//! Continuation messages form a tree, which libhdf5 reads level by level. A level can be hundreds
//! wide, so only a narrow level is remembered. A wider one is found again, depth-first, from the
//! last narrow level above it. Real trees are wide and shallow, or deep and narrow, and both
//! shapes are cheap.
//!
//! If only two chunks could be remembered, this header would be read so:
//!
//! ```text
//! first -+- a -+- c        Level a b is remembered, and read from memory.
//!        |     +- d - f    Level c d e is too wide. Rescanning a finds c and d, and b gives e.
//!        +- b --- e        Level f is narrow again, and takes the place of a b.
//! ```

use heapless::Vec;

use crate::internal::{Bounded, after};
use crate::limits::{MAX_RESCANNED_LEVELS, MAX_UNFINISHED_RESCANS, QUEUED_HEADER_CHUNKS};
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
    remembered: Vec<Continuation, QUEUED_HEADER_CHUNKS>,
    started: usize,
    /// How far below `remembered` the current level lies.
    depth: u16,
    /// The chunks on the way down that have more continuations, each with how far it lies above
    /// the current level.
    unfinished: Vec<(Rescan, u16), MAX_UNFINISHED_RESCANS>,
    /// The continuations of the current level, as far as they fit.
    next_level: Vec<Continuation, QUEUED_HEADER_CHUNKS>,
    next_level_is_wide: bool,
    bytes_left: Option<u64>,
    /// Brent's cycle detection: the chunk met when `visited` was last a power of two.
    checkpoint: Option<u64>,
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
            remembered: Vec::new(),
            started: 1,
            depth: 0,
            unfinished: Vec::new(),
            next_level: Vec::new(),
            next_level_is_wide: false,
            bytes_left: Some(file_size),
            checkpoint: None,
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
        if self.remembered.is_empty() {
            self.remembered.push(Self::FIRST_CHUNK).ok();
        }
        loop {
            let (chunk, levels_above) = if let Some(&(rescan, levels_above)) =
                self.unfinished.last()
            {
                // Both searches come before any change, so that a failure loses nothing. Looking
                // ahead keeps a chain of single continuations off the stack.
                let found = search(rescan)?;
                let has_more = found.map(|(_, rest)| search(rest)).transpose()?.flatten().is_some();
                self.unfinished.pop();
                let Some((child, rest)) = found else { continue };
                if has_more {
                    self.suspend(rest, levels_above)?;
                }
                (child, (Bounded(levels_above) - 1).0)
            } else if let Some(&chunk) = self.remembered.get(self.started) {
                self.started = after(self.started);
                (chunk, self.depth)
            } else if self.next_level.is_empty() {
                // The level is read, and had no continuation.
                return Ok(None);
            } else {
                self.descend()?;
                continue;
            };
            if levels_above == 0 {
                self.charge(chunk)?;
                return Ok(Some(chunk));
            }
            self.suspend(Rescan { chunk, skip: 0 }, levels_above)?;
        }
    }

    fn suspend(&mut self, rescan: Rescan, levels_above: u16) -> Result<(), Error> {
        self.unfinished
            .push((rescan, levels_above))
            .map_err(|_| self.error(Reason::HeaderTooTangled))
    }

    fn descend(&mut self) -> Result<(), Error> {
        if !self.next_level_is_wide {
            core::mem::swap(&mut self.remembered, &mut self.next_level);
            self.depth = 0;
        } else if self.depth < MAX_RESCANNED_LEVELS {
            self.depth = after(self.depth);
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
        let bytes_left = self.bytes_left.filter(|_| self.checkpoint != Some(chunk.address));
        self.bytes_left = bytes_left.ok_or(self.error(Reason::Cycle))?.checked_sub(chunk.length);
        self.visited = after(self.visited);
        if self.visited.is_power_of_two() {
            self.checkpoint = Some(chunk.address);
        }
        Ok(())
    }

    fn error(&self, reason: Reason) -> Error {
        Error::new(Structure::ObjectHeader, reason, self.header_offset)
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::*;

    /// The chunks that follow the first. `children` gives those that a chunk continues to.
    fn order(children: impl Fn(u64) -> Vec<u64>) -> Result<Vec<u64>, Error> {
        let chunk = |address| Continuation { address, length: 1 };
        let search = |rescan: Rescan| {
            let rest = Rescan { skip: after(rescan.skip), ..rescan };
            let child =
                children(rescan.chunk.address).get(usize::try_from(rescan.skip).unwrap()).copied();
            Ok(child.map(|child| (chunk(child), rest)))
        };
        let (mut order, mut visited) = (ChunkOrder::new(0, 1000), Vec::new());
        loop {
            let current = visited.last().copied().unwrap_or(0);
            children(current).into_iter().for_each(|child| order.found(chunk(child)));
            let Some(next) = order.next::<Error>(search)? else { return Ok(visited) };
            visited.push(next.address);
        }
    }

    #[test]
    fn levels_come_in_turn_however_wide() {
        // A full tree of three children each, numbered level by level.
        let children = |at| if at < 40 { (at * 3 + 1..=at * 3 + 3).collect() } else { Vec::new() };
        assert_eq!(order(children), Ok((1..=120).collect()));
    }

    #[test]
    fn a_loop_is_a_cycle() {
        let error = order(|at| [at % 3 + 1].into()).unwrap_err();
        assert_eq!(error.reason(), Reason::Cycle);
    }
}
