//! A selection as runs of consecutive elements.
//!
//! The selection lies inside an extent whose size fits 64 bits, so no index here wraps.

use core::iter;
use core::ops::Range;

use super::list::{Block, unpack, with_rank};
use super::{Comb, Lattice, Run, SelectionRef, Shape};
use crate::coords::{Coordinate, with_slice};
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
        Ok(Runs::new(self.shape_within(dims)?, dims))
    }
}

/// The runs of a selection.
#[derive(Clone, Debug)]
pub struct Runs<'a> {
    batch: [Run; BATCH],
    unread: Range<usize>,
    walk: Walk<'a>,
}

#[derive(Clone, Debug)]
struct Walk<'a> {
    shape: Shape<'a>,
    rank: usize,
    sizes: [u64; MAX_RANK],
    /// The coordinates of the current row.
    position: [u64; MAX_RANK],
    /// For each dimension, where the blocks start that share the current row's sides up to it.
    group: [usize; MAX_RANK],
    /// Where the current point or block starts in its list.
    cursor: usize,
    /// The index of the current row's element 0.
    row: u64,
    /// A lattice's runs in any row, and those left in the current one.
    all_columns: Comb,
    columns: Comb,
    /// A lattice's rows in any plane, those left in the current one, and those left in its tooth.
    all_rows: Comb,
    rows: Comb,
    rows_in_tooth: Range<u64>,
    /// The index of the current plane's element 0.
    plane: u64,
}

impl<'a> Runs<'a> {
    fn new(shape: Shape<'a>, dims: Coords<'a>) -> Self {
        let empty = Comb::solid(0, 0);
        let mut walk = Walk {
            shape,
            rank: dims.len(),
            sizes: unpack(dims),
            position: [0; MAX_RANK],
            group: [0; MAX_RANK],
            cursor: 0,
            row: 0,
            all_columns: empty,
            columns: empty,
            all_rows: empty,
            rows: empty,
            rows_in_tooth: 0..0,
            plane: 0,
        };
        match shape {
            Shape::Lattice(lattice) => _ = walk.start_lattice(&lattice),
            Shape::Sorted(blocks) => {
                with_slice!(blocks.corners(), |list| walk.enter(list, walk.rank, 0));
            }
            Shape::Empty | Shape::Points(_) => {}
        }
        Self { batch: [Run::default(); BATCH], unread: 0..0, walk }
    }
}

impl Iterator for Runs<'_> {
    type Item = Run;

    #[inline]
    fn next(&mut self) -> Option<Run> {
        if self.unread.is_empty() {
            self.unread = 0..self.walk.fill(&mut self.batch);
        }
        self.batch.get(self.unread.next()? % BATCH).copied()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Run) -> B>(mut self, mut result: B, mut step: F) -> B {
        loop {
            let unread = self.batch.get(self.unread.clone()).unwrap_or_default();
            result = unread.iter().copied().fold(result, &mut step);
            if let Shape::Lattice(lattice) = self.walk.shape {
                // A lattice's runs cost less to find than to pass through the batch.
                let mut columns = self.walk.columns;
                return iter::from_fn(|| self.walk.lattice_run(&lattice, &mut columns))
                    .fold(result, step);
            }
            self.unread = 0..self.walk.fill(&mut self.batch);
            if self.unread.is_empty() {
                return result;
            }
        }
    }
}

impl Run {
    #[inline(always)]
    fn end(self) -> u64 {
        self.start.wrapping_add(self.len)
    }
}

#[inline(always)]
fn fill_with(batch: &mut [Run; BATCH], mut next: impl FnMut() -> Option<Run>) -> usize {
    for (filled, slot) in batch.iter_mut().enumerate() {
        let Some(run) = next() else { return filled };
        *slot = run;
    }
    BATCH
}

#[inline(always)]
fn index(coordinates: impl Iterator<Item = u64>, sizes: &[u64; MAX_RANK]) -> u64 {
    coordinates
        .zip(sizes)
        .fold(0, |index: u64, (at, &size)| index.wrapping_mul(size).wrapping_add(at))
}

impl Walk<'_> {
    fn fill(&mut self, batch: &mut [Run; BATCH]) -> usize {
        match self.shape {
            Shape::Empty => 0,
            Shape::Lattice(lattice) => self.lattice_runs(&lattice, batch),
            Shape::Points(points) => with_slice!(points.coordinates(), |list| {
                with_rank!(self.rank, |rank| self.point_runs(list, rank, batch))
            }),
            Shape::Sorted(blocks) => with_slice!(blocks.corners(), |list| {
                with_rank!(self.rank, |rank| self.block_runs(list, rank, batch))
            }),
        }
    }

    /// Folds the trailing dimensions that are selected whole into the one before them.
    fn start_lattice(&mut self, lattice: &Lattice<'_>) -> Option<()> {
        let partial = |dim: &usize| self.sizes.get(*dim) != Some(&lattice.comb(*dim).len);
        let last = (0..self.rank).rfind(partial).unwrap_or(0);
        let folded = self.sizes.get(..self.rank)?.iter().skip(last).skip(1);
        let pitch = folded.fold(1, |pitch: u64, &size| pitch.wrapping_mul(size));
        let size = self.sizes.get_mut(last)?;
        *size = size.wrapping_mul(pitch);
        self.rank = last.checked_add(1)?;
        self.all_columns = lattice.comb(last).scaled(pitch);
        self.all_rows = lattice.comb(last.wrapping_sub(1));
        self.enter_plane(lattice)?;
        self.columns = self.next_row(lattice)?;
        Some(())
    }

    #[inline(never)]
    fn lattice_runs(&mut self, lattice: &Lattice<'_>, batch: &mut [Run; BATCH]) -> usize {
        let mut columns = self.columns;
        let filled = fill_with(batch, || self.lattice_run(lattice, &mut columns));
        self.columns = columns;
        filled
    }

    #[inline(always)]
    fn lattice_run(&mut self, lattice: &Lattice<'_>, columns: &mut Comb) -> Option<Run> {
        columns.pop_inner().or_else(|| self.row_end(lattice, columns))
    }

    #[inline(always)]
    fn row_end(&mut self, lattice: &Lattice<'_>, columns: &mut Comb) -> Option<Run> {
        let mut run = columns.pop()?;
        if columns.len == 0
            && let Some(next) = self.next_row(lattice)
        {
            *columns = next;
            // This row has a gap, or it would have been folded. So the merging ends here.
            if columns.start == run.end() {
                run.len = run.len.wrapping_add(columns.pop()?.len);
            }
        }
        Some(run)
    }

    #[inline(always)]
    fn next_row(&mut self, lattice: &Lattice<'_>) -> Option<Comb> {
        if self.rows_in_tooth.is_empty() {
            if self.rows.len == 0 {
                self.next_plane(lattice)?;
            }
            let tooth = self.rows.pop()?;
            self.rows_in_tooth = tooth.start..tooth.end();
        }
        let row = self.plane.wrapping_add(self.rows_in_tooth.next()?);
        let row = row.wrapping_mul(*self.sizes.get(self.rank.checked_sub(1)?)?);
        let mut columns = self.all_columns;
        columns.start = columns.start.wrapping_add(row);
        Some(columns)
    }

    /// In a lattice, `position` holds indexes into the combs of the dimensions above the rows.
    fn next_plane(&mut self, lattice: &Lattice<'_>) -> Option<()> {
        let outer = self.position.get_mut(..self.rank.checked_sub(2)?)?;
        let has_more = |(dim, at): &(usize, &mut u64)| at.wrapping_add(1) < lattice.comb(*dim).len;
        let (dim, _) = outer.iter_mut().enumerate().rfind(has_more)?;
        let (at, faster) = outer.get_mut(dim..)?.split_first_mut()?;
        *at = at.wrapping_add(1);
        faster.fill(0);
        self.enter_plane(lattice)
    }

    fn enter_plane(&mut self, lattice: &Lattice<'_>) -> Option<()> {
        let outer = self.position.get(..self.rank.saturating_sub(2))?.iter().enumerate();
        let coordinates = outer.map(|(dim, &at)| lattice.comb(dim).coordinate(at));
        self.plane = index(coordinates.chain([0]), &self.sizes);
        self.rows = self.all_rows;
        Some(())
    }

    #[inline(always)]
    fn point_runs<T: Coordinate>(
        &mut self,
        list: &[T],
        rank: usize,
        batch: &mut [Run; BATCH],
    ) -> usize {
        let mut rest = list.get(self.cursor..).unwrap_or_default();
        let mut filled = 0usize;
        let mut end = 0;
        while let Some((point, later)) = rest.split_at_checked(rank) {
            let start = index(point.iter().map(|at| at.value()), &self.sizes);
            if start == end
                && let Some(run) = batch.get_mut(filled.wrapping_sub(1))
            {
                run.len = run.len.wrapping_add(1);
            } else {
                let Some(slot) = batch.get_mut(filled) else { break };
                (*slot, filled) = (Run { start, len: 1 }, filled.wrapping_add(1));
            }
            (end, rest) = (start.wrapping_add(1), later);
        }
        self.cursor = list.len().wrapping_sub(rest.len());
        filled
    }

    #[inline(always)]
    fn block_runs<T: Coordinate>(
        &mut self,
        list: &[T],
        rank: usize,
        batch: &mut [Run; BATCH],
    ) -> usize {
        let mut next = self.block_row(list, rank);
        for (filled, slot) in batch.iter_mut().enumerate() {
            let Some(mut run) = next else { return filled };
            loop {
                self.advance(list, rank, &mut run);
                next = self.block_row(list, rank);
                let Some(more) = next.filter(|more| more.start == run.end()) else { break };
                run.len = run.len.wrapping_add(more.len);
            }
            *slot = run;
        }
        BATCH
    }

    /// The current block's part of the current row.
    #[inline(always)]
    fn block_row<T: Coordinate>(&self, list: &[T], rank: usize) -> Option<Run> {
        let (block, _) = Block::split(list.get(self.cursor..)?, rank)?;
        let (first, last) = block.side(rank.checked_sub(1)?)?;
        Some(Run {
            start: self.row.wrapping_add(first),
            len: last.wrapping_sub(first).wrapping_add(1),
        })
    }

    /// Moves on to the next block in this row, or else to the next row. Sorted blocks form a
    /// tree, and each coordinate of a side repeats the group of blocks that share that side.
    #[inline(always)]
    fn advance<T: Coordinate>(&mut self, list: &[T], rank: usize, run: &mut Run) -> Option<()> {
        let (block, rest) = Block::split(list.get(self.cursor..)?, rank)?;
        self.cursor = list.len().wrapping_sub(rest.len());
        let fork = Block::split(rest, rank).and_then(|(next, _)| block.fork(next)).unwrap_or(0);
        let last = rank.checked_sub(1)?;
        if fork == last {
            return Some(());
        }
        let (mut section, mut pitch) = (self.row, *self.sizes.get(last)?);
        for dim in (fork..last).rev() {
            let at = self.position.get_mut(dim)?;
            let left = block.side(dim)?.1.wrapping_sub(*at);
            if run.start <= section && run.end() == section.wrapping_add(pitch) {
                // This cross-section is whole, and so are the others along the side.
                run.len = run.len.wrapping_add(left.wrapping_mul(pitch));
            } else if left > 0 {
                *at = at.wrapping_add(1);
                self.cursor = *self.group.get(dim)?;
                return self.enter(list, rank, dim.wrapping_add(1));
            }
            section = section.wrapping_sub(at.wrapping_mul(pitch));
            pitch = pitch.wrapping_mul(*self.sizes.get(dim)?);
        }
        self.enter(list, rank, fork)
    }

    /// Starts at the current block's first row in dimension `from` and the faster ones.
    #[inline(always)]
    fn enter<T: Coordinate>(&mut self, list: &[T], rank: usize, from: usize) -> Option<()> {
        let (block, _) = Block::split(list.get(self.cursor..)?, rank)?;
        let last = rank.checked_sub(1)?;
        for dim in 0..last {
            if dim >= from {
                *self.position.get_mut(dim)? = block.side(dim)?.0;
                *self.group.get_mut(dim)? = self.cursor;
            }
        }
        let row = index(self.position.get(..last)?.iter().copied(), &self.sizes);
        self.row = row.wrapping_mul(*self.sizes.get(last)?);
        Some(())
    }
}
