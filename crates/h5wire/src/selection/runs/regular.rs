//! The runs of a regular hyperslab.
//!
//! The last dimension is a *row*, and the last two are a *plane*. Each block in a row is a run.
//! Trailing dimensions that are selected whole are first folded into the one before them, so
//! `[:, 2:4, :]` of a 5 x 6 x 7 array is read as `[:, 14:28]` of a 5 x 42 one.

use core::ops::Range;

use super::{BATCH, Extent};
use crate::internal::{Bounded, after};
use crate::limits::MAX_RANK;
use crate::selection::{FiniteAxes, FiniteAxis, Run};

/// A place in a regular hyperslab.
#[derive(Clone, Debug)]
pub(super) struct RegularPlace {
    /// What is selected of any row, as coordinates, and what is left of this one, as offsets.
    any_row: FiniteAxis,
    pub(super) row: FiniteAxis,
    /// The selected rows of any plane, the blocks of them that are left in this one, and the rows
    /// that are left in the current block.
    any_plane: FiniteAxis,
    row_blocks: FiniteAxis,
    rows: Range<u64>,
    /// The plane's index along each slower axis, and how many rows of the extent come before it.
    plane: [u64; MAX_RANK],
    rows_before: Bounded,
}

impl RegularPlace {
    pub(super) const END: Self = Self {
        any_row: FiniteAxis::EMPTY,
        row: FiniteAxis::EMPTY,
        any_plane: FiniteAxis::EMPTY,
        row_blocks: FiniteAxis::EMPTY,
        rows: 0..0,
        plane: [0; MAX_RANK],
        rows_before: Bounded::ZERO,
    };

    /// Folds the extent, and moves to the first row.
    pub(super) fn start(&mut self, axes: &FiniteAxes<'_>, extent: &mut Extent) -> Option<()> {
        let is_partial = |dim: &usize| extent.sizes.get(*dim) != Some(&axes.axis(*dim).len.0);
        let last = (0..extent.rank).rfind(is_partial).unwrap_or(0);
        let folded = extent.sizes.get(..extent.rank)?.iter().skip(after(last));
        let pitch = folded.fold(Bounded(1), |pitch: Bounded, &size| pitch * size);
        let size = extent.sizes.get_mut(last)?;
        (*size, extent.rank) = ((pitch * *size).0, after(last));
        self.any_row = axes.axis(last).scaled(pitch);
        self.any_plane = last.checked_sub(1).map_or(FiniteAxis::UNIT, |dim| axes.axis(dim));
        self.enter_plane(axes, extent)?;
        self.row = self.next_row(axes, extent)?;
        Some(())
    }

    /// Puts the next runs in `batch`, and gives their number.
    #[inline(never)]
    pub(super) fn fill(
        &mut self,
        axes: &FiniteAxes<'_>,
        extent: &Extent,
        batch: &mut [Run; BATCH],
    ) -> usize {
        let (mut row, mut count) = (self.row, 0);
        for slot in batch {
            let Some(run) = self.next_run(axes, extent, &mut row) else { break };
            (*slot, count) = (run, after(count));
        }
        self.row = row;
        count
    }

    /// `row` is the caller's copy of the field, which can then stay in registers.
    #[inline(always)]
    pub(super) fn next_run(
        &mut self,
        axes: &FiniteAxes<'_>,
        extent: &Extent,
        row: &mut FiniteAxis,
    ) -> Option<Run> {
        if let Some(run) = row.pop_inner_block() {
            return Some(run);
        }
        let mut run = row.pop_block()?;
        if row.len == 0
            && let Some(next) = self.next_row(axes, extent)
        {
            *row = next;
            // A row has a gap, or it would have been folded. So no third row can join.
            if row.start == run.end() {
                run.lengthen(Bounded(row.pop_block()?.len));
            }
        }
        Some(run)
    }

    #[inline(always)]
    fn next_row(&mut self, axes: &FiniteAxes<'_>, extent: &Extent) -> Option<FiniteAxis> {
        if self.rows.is_empty() {
            if self.row_blocks.len == 0 {
                self.next_plane(axes, extent)?;
            }
            let block = self.row_blocks.pop_block()?;
            self.rows = block.start..block.end().0;
        }
        let row_size = *extent.sizes.get(extent.rank.checked_sub(1)?)?;
        let mut row = self.any_row;
        row.start += (self.rows_before + self.rows.next()?) * row_size;
        Some(row)
    }

    /// Counts up as an odometer does: the fastest axis that has more moves on, and those behind it
    /// start again.
    fn next_plane(&mut self, axes: &FiniteAxes<'_>, extent: &Extent) -> Option<()> {
        let indexes = self.plane.get_mut(..extent.rank.checked_sub(2)?)?;
        let has_more = |(dim, index): &(usize, &mut u64)| axes.axis(*dim).len > after(**index);
        let (dim, _) = indexes.iter_mut().enumerate().rfind(has_more)?;
        let (index, faster) = indexes.get_mut(dim..)?.split_first_mut()?;
        *index = after(*index);
        faster.fill(0);
        self.enter_plane(axes, extent)
    }

    fn enter_plane(&mut self, axes: &FiniteAxes<'_>, extent: &Extent) -> Option<()> {
        let indexes = self.plane.get(..extent.rank.saturating_sub(2))?.iter().enumerate();
        let coordinates = indexes.map(|(dim, &index)| axes.axis(dim).coordinate(Bounded(index)).0);
        self.rows_before = extent.offset(coordinates.chain([0]));
        self.row_blocks = self.any_plane;
        Some(())
    }
}
