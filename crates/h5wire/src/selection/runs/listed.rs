//! The runs of a list of points or of sorted blocks.
//!
//! Points come as they are listed. Blocks do not, since those that lie side by side take turns:
//!
//! ```text
//! a a . b      libhdf5 lists a, b, c. The runs come from a, b, a, b, c.
//! a a . b
//! . c c .
//! ```
//!
//! Sorted blocks form a tree. The *group* of a block in a dimension is the neighbours that have
//! its sides up to and in that dimension: in dimension 0, `a` and `b` are one group. Each
//! coordinate of the shared side goes through the whole group once.
//!
//! Every function takes the `rank` as a value of its own, which `with_rank` makes a constant.

use super::{BATCH, Extent};
use crate::coords::{Coordinate, with_slice};
use crate::internal::{Bounded, after};
use crate::limits::MAX_RANK;
use crate::selection::list::{ListedBlock, with_rank};
use crate::selection::{Geometry, Run};

/// A place in a list. Positions count its integers.
#[derive(Clone, Debug)]
pub(super) struct ListPlace {
    /// The position of the current point or block.
    position: usize,
    /// For each dimension, the position of the first block of the current group.
    group_starts: [usize; MAX_RANK],
    /// The coordinates of the current row, and the offset of its element 0.
    row: [u64; MAX_RANK],
    row_offset: Bounded,
}

impl ListPlace {
    pub(super) const START: Self = Self {
        position: 0,
        group_starts: [0; MAX_RANK],
        row: [0; MAX_RANK],
        row_offset: Bounded::ZERO,
    };

    /// Puts the next runs in `batch`, and gives their number.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        geometry: &Geometry<'_>,
        extent: &Extent,
        batch: &mut [Run; BATCH],
    ) -> usize {
        match geometry {
            Geometry::Points(points) => with_slice!(points.coordinates(), |list| {
                with_rank!(extent.rank, |rank| self.fill_from_points(list, extent, rank, batch))
            }),
            Geometry::Blocks(blocks) => with_slice!(blocks.corners(), |list| {
                with_rank!(extent.rank, |rank| self.fill_from_blocks(list, extent, rank, batch))
            }),
            Geometry::Empty | Geometry::Regular(_) => 0,
        }
    }

    #[inline(always)]
    fn fill_from_points<T: Coordinate>(
        &mut self,
        list: &[T],
        extent: &Extent,
        rank: usize,
        batch: &mut [Run; BATCH],
    ) -> usize {
        let mut rest = list.get(self.position..).unwrap_or_default();
        let (mut count, mut end) = (0usize, Bounded::ZERO);
        while let Some((point, later)) = rest.split_at_checked(rank) {
            let offset = extent.offset(point.iter().map(|at| at.value()));
            // With no run yet, the index wraps and finds none.
            if offset == end
                && let Some(run) = batch.get_mut(count.wrapping_sub(1))
            {
                run.lengthen(Bounded(1));
            } else {
                let Some(slot) = batch.get_mut(count) else { break };
                (*slot, count) = (Run { start: offset.0, len: 1 }, after(count));
            }
            (end, rest) = (offset + 1, later);
        }
        self.position = (Bounded(list.len()) - rest.len()).0;
        count
    }

    #[inline(always)]
    fn fill_from_blocks<T: Coordinate>(
        &mut self,
        list: &[T],
        extent: &Extent,
        rank: usize,
        batch: &mut [Run; BATCH],
    ) -> usize {
        let Some(mut run) = self.part_of_row(list, rank) else { return 0 };
        for (count, slot) in batch.iter_mut().enumerate() {
            loop {
                self.advance(list, extent, rank, &mut run);
                match self.part_of_row(list, rank) {
                    Some(more) if run.end() == more.start => run.lengthen(Bounded(more.len)),
                    Some(next) => break *slot = core::mem::replace(&mut run, next),
                    None => {
                        *slot = run;
                        return after(count);
                    }
                }
            }
        }
        BATCH
    }

    /// The current block's part of the current row.
    #[inline(always)]
    fn part_of_row<T: Coordinate>(&self, list: &[T], rank: usize) -> Option<Run> {
        let (block, _) = ListedBlock::split(list.get(self.position..)?, rank)?;
        let (first, last) = block.side(rank.checked_sub(1)?)?;
        Some(Run { start: (self.row_offset + first).0, len: (Bounded(last) - first + 1).0 })
    }

    /// Moves on to the next block in this row, or else to the next row. `run` ends with the
    /// current block's part, and takes in any rows that this passes over.
    #[inline(always)]
    fn advance<T: Coordinate>(
        &mut self,
        list: &[T],
        extent: &Extent,
        rank: usize,
        run: &mut Run,
    ) -> Option<()> {
        let (block, rest) = ListedBlock::split(list.get(self.position..)?, rank)?;
        self.position = (Bounded(list.len()) - rest.len()).0;
        let next = ListedBlock::split(rest, rank);
        let differs = next.and_then(|(next, _)| block.first_difference(next)).unwrap_or(0);
        let last = rank.checked_sub(1)?;
        if differs == last {
            return Some(());
        }
        // The block ends its group in each dimension from `differs` on. From the fastest of them
        // outwards, a group is repeated if its side has more coordinates.
        let (mut section, mut pitch) = (self.row_offset, Bounded(*extent.sizes.get(last)?));
        for dim in (differs..last).rev() {
            let at = self.row.get_mut(dim)?;
            let left = Bounded(block.side(dim)?.1) - *at;
            if section >= run.start && run.end() == section + pitch {
                // The run covers this cross-section whole, and so the others along the side too.
                run.lengthen(left * pitch);
            } else if left > 0 {
                *at = after(*at);
                self.position = *self.group_starts.get(dim)?;
                return self.enter(list, extent, rank, after(dim));
            }
            section -= pitch * *at;
            pitch *= *extent.sizes.get(dim)?;
        }
        self.enter(list, extent, rank, differs)
    }

    /// Starts at the current block's first row in dimension `from` and the faster ones.
    #[inline(always)]
    pub(super) fn enter<T: Coordinate>(
        &mut self,
        list: &[T],
        extent: &Extent,
        rank: usize,
        from: usize,
    ) -> Option<()> {
        let (block, _) = ListedBlock::split(list.get(self.position..)?, rank)?;
        let last = rank.checked_sub(1)?;
        // The loop's bounds are constants, so that it unrolls.
        for dim in 0..last {
            if dim >= from {
                *self.row.get_mut(dim)? = block.side(dim)?.0;
                *self.group_starts.get_mut(dim)? = self.position;
            }
        }
        let rows_before = extent.offset(self.row.get(..last)?.iter().copied());
        self.row_offset = rows_before * *extent.sizes.get(last)?;
        Some(())
    }
}
