//! A selection as runs of consecutive elements.
//!
//! An element's *offset* is its place in the row-major order of the extent. In a 3 x 4 array:
//!
//! ```text
//!  .  1  2  3
//!  4  5  .  .      The runs are (1, 5) and (10, 1): the end of one row
//!  .  . 10  .      and the start of the next are joined.
//! ```
//!
//! The selection lies inside an extent whose size fits 64 bits, which bounds every offset.

mod listed;
mod regular;

use core::iter;
use core::ops::Range;

use listed::ListPlace;
use regular::RegularPlace;

use super::list::unpack;
use super::{Geometry, Run, SelectionRef};
use crate::coords::with_slice;
use crate::internal::Bounded;
use crate::limits::MAX_RANK;
use crate::{Coords, Result};

/// Runs found at a time, so that the choice of form, width and rank is not made for each.
const BATCH: usize = if cfg!(target_pointer_width = "64") { 64 } else { 4 };

impl<'a> SelectionRef<'a> {
    /// The selected elements of an array of shape `dims`, in libhdf5's order: row-major for a
    /// hyperslab, and as listed for points. Runs that touch are merged.
    ///
    /// Fails if [`check_extent`](Self::check_extent) does, or if blocks are not
    /// [sorted](super::Blocks::is_sorted).
    #[inline]
    pub fn runs(self, dims: impl Into<Coords<'a>>) -> Result<Runs<'a>> {
        let dims = dims.into();
        Ok(Runs::new(self.geometry_within(dims)?, dims))
    }
}

/// The runs of a selection.
#[derive(Clone, Debug)]
pub struct Runs<'a> {
    batch: [Run; BATCH],
    unread: Range<usize>,
    geometry: Geometry<'a>,
    extent: Extent,
    /// The geometry says which of these two is in use.
    regular: RegularPlace,
    listed: ListPlace,
}

/// The shape of the array, as native integers.
#[derive(Clone, Debug)]
struct Extent {
    rank: usize,
    sizes: [u64; MAX_RANK],
}

impl Extent {
    /// The row-major offset of an element, or of a row or plane if its last coordinates are left out.
    #[inline(always)]
    fn offset(&self, coordinates: impl Iterator<Item = u64>) -> Bounded {
        coordinates.zip(&self.sizes).fold(Bounded::ZERO, |offset, (at, &size)| offset * size + at)
    }
}

impl<'a> Runs<'a> {
    fn new(geometry: Geometry<'a>, dims: Coords<'a>) -> Self {
        let mut runs = Self {
            batch: [Run::default(); BATCH],
            unread: 0..0,
            geometry,
            extent: Extent { rank: dims.len(), sizes: unpack(dims) },
            regular: RegularPlace::END,
            listed: ListPlace::START,
        };
        let Self { extent, regular, listed, .. } = &mut runs;
        match geometry {
            Geometry::Regular(axes) => _ = regular.start(&axes, extent),
            Geometry::Blocks(blocks) => {
                with_slice!(blocks.corners(), |list| listed.enter(list, extent, extent.rank, 0));
            }
            Geometry::Empty | Geometry::Points(_) => {}
        }
        runs
    }

    /// Finds the next batch, which is empty at the end.
    fn refill(&mut self) {
        let Self { batch, geometry, extent, regular, listed, .. } = self;
        let count = match geometry {
            Geometry::Regular(axes) => regular.fill(axes, extent, batch),
            _ => listed.fill(geometry, extent, batch),
        };
        self.unread = 0..count;
    }
}

impl Iterator for Runs<'_> {
    type Item = Run;

    #[inline]
    fn next(&mut self) -> Option<Run> {
        if self.unread.is_empty() {
            self.refill();
        }
        self.batch.get(self.unread.next()? % BATCH).copied()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Run) -> B>(mut self, mut result: B, mut step: F) -> B {
        loop {
            let unread = self.batch.get(self.unread.clone()).unwrap_or_default();
            result = unread.iter().copied().fold(result, &mut step);
            if let Geometry::Regular(axes) = self.geometry {
                // These runs cost less to find than to pass through the batch.
                let mut row = self.regular.row;
                let next = || self.regular.next_run(&axes, &self.extent, &mut row);
                return iter::from_fn(next).fold(result, step);
            }
            self.refill();
            if self.unread.is_empty() {
                return result;
            }
        }
    }
}

impl Run {
    #[inline(always)]
    fn end(self) -> Bounded {
        Bounded(self.start) + self.len
    }

    #[inline(always)]
    fn lengthen(&mut self, more: Bounded) {
        self.len = (more + self.len).0;
    }
}

#[cfg(test)]
mod tests {
    use super::super::Axis;
    use super::*;

    fn assert_runs(selection: Result<SelectionRef<'_>>, dims: &[u64], expected: &[(u64, u64)]) {
        let runs = selection.unwrap().runs(dims).unwrap();
        assert!(runs.map(|run| (run.start, run.len)).eq(expected.iter().copied()));
    }

    #[test]
    fn runs_are_joined_across_rows_in_every_form() {
        let corners = [0, 1, 0, 3, 1, 0, 1, 1, 2, 2, 2, 2];
        assert_runs(SelectionRef::blocks(2, &corners), &[3, 4], &[(1, 5), (10, 1)]);
        assert_runs(SelectionRef::points(2, &[0, 3, 1, 0, 0, 3]), &[3, 4], &[(3, 2), (3, 1)]);
        let edges = [Axis::range(0..2), Axis::new(0, 3, 2, 1)];
        assert_runs(SelectionRef::regular(&edges), &[3, 4], &[(0, 1), (3, 2), (7, 1)]);
    }

    #[test]
    fn blocks_side_by_side_take_turns() {
        let corners = [0, 0, 1, 0, 0, 2, 1, 2];
        assert_runs(SelectionRef::blocks(2, &corners), &[2, 4], &[(0, 1), (2, 1), (4, 1), (6, 1)]);
    }

    #[test]
    fn whole_dimensions_take_no_steps() {
        let axes = [Axis::stepped(0..3, 2), Axis::ALL, Axis::ALL];
        let expected = [(0, 1 << 60), (2 << 60, 1 << 60)];
        assert_runs(SelectionRef::regular(&axes), &[3, 1 << 30, 1 << 30], &expected);
    }
}
