//! Visits the cells that a request touches: band by band, and in row-major order within each.
//!
//! No list of cells is kept. To move on, each hyperslab of the band names the first cell behind
//! the current one that it touches, and the least of those is next. So a cell that several
//! hyperslabs touch is visited once, and the cells in a gap not at all.

use h5wire::internal::{Bounded, after};

use super::Request;
use super::bands::{Band, BandStart, PerDim};
use crate::Source;

pub(crate) struct CellWalk<'a, S: ?Sized> {
    pub(crate) request: Request<'a, S>,
    pub(crate) start: BandStart,
    /// The band at `start`. It is empty while the walk is in no cell.
    pub(super) band: Band,
    pub(super) cell: PerDim,
}

/// A cell that equals the current one before `dim`, is `cell` in it, and is the first that
/// `hyperslab` touches in the faster dimensions.
#[derive(Clone, Copy)]
struct Candidate {
    hyperslab: usize,
    dim: usize,
    cell: Bounded,
}

impl<'a, S: Source + ?Sized> CellWalk<'a, S> {
    #[inline]
    pub(crate) fn new(request: Request<'a, S>) -> Self {
        Self { request, start: BandStart::FIRST, band: Band::default(), cell: PerDim::ZEROS }
    }

    #[inline]
    pub(crate) fn cell(&self) -> &[u64] {
        self.cell.0.get(..self.request.rank).unwrap_or_default()
    }

    /// Moves to the next cell, if there is one whose band ends by position `limit` of the output.
    #[inline]
    pub(crate) fn next(&mut self, limit: u64) -> bool {
        let is_first = self.band.len == 0;
        if !is_first {
            if let Some(next) = self.least(|hyperslab| self.successor(hyperslab)) {
                self.enter(next);
                return true;
            }
            self.start.pass(&self.request, &self.band);
        }
        self.enter_band(Bounded(limit), is_first)
    }

    /// Goes back to where an earlier band started.
    pub(crate) fn rewind(&mut self, start: &BandStart) {
        self.start.clone_from(start);
        self.band = Band::default();
    }

    /// A band that is cut shares its chunks with the next one, so only a window's first may be.
    #[inline(never)]
    fn enter_band(&mut self, limit: Bounded, may_be_cut: bool) -> bool {
        self.band = self.start.band(&self.request, limit.excess_over(self.start.position));
        if self.band.len == 0 || (self.band.is_cut && !may_be_cut) {
            self.band.len = Bounded::ZERO;
            return false;
        }
        let dim = self.first_free_dim();
        for fixed in 0..dim {
            let axis = self.request.axis(self.start.hyperslab, fixed);
            let coordinate = axis.coordinate(self.start.index.get(fixed));
            self.cell.set(fixed, self.request.cell_of(fixed, coordinate));
        }
        if dim < self.request.rank {
            let first = |hyperslab| {
                Some(Candidate { hyperslab, dim, cell: self.first_cell(hyperslab, dim) })
            };
            self.least(first).inspect(|&first| self.enter(first));
        }
        true
    }

    /// The first dimension in which the band can span more than one cell.
    #[inline]
    pub(super) fn first_free_dim(&self) -> usize {
        if self.request.is_points() { 0 } else { after(self.band.dim) }
    }

    #[inline]
    fn first_cell(&self, hyperslab: usize, dim: usize) -> Bounded {
        self.request.cell_of(dim, self.request.axis(hyperslab, dim).start)
    }

    /// The first cell behind the current one that `hyperslab` touches.
    #[inline]
    fn successor(&self, hyperslab: usize) -> Option<Candidate> {
        let mut found = None;
        for dim in self.first_free_dim()..self.request.rank {
            let (axis, here) = (self.request.axis(hyperslab, dim), self.cell.get(dim));
            let reach = self.request.reach(dim, here);
            let behind = axis.count_below(reach.end);
            if behind < axis.len {
                // A step in a faster dimension is nearer, so this replaces what was found.
                let cell = match axis.coordinate(behind) {
                    adjacent if adjacent == reach.end => here + 1,
                    further => self.request.cell_of(dim, further),
                };
                found = Some(Candidate { hyperslab, dim, cell });
            }
            if axis.count_below(reach.start) == behind {
                // The hyperslab misses the current cell here, so no faster step can lead to it.
                break;
            }
        }
        found
    }

    /// Of the candidates of the band's hyperslabs, the first in row-major order.
    #[inline]
    fn least(&self, mut candidate: impl FnMut(usize) -> Option<Candidate>) -> Option<Candidate> {
        if !self.request.is_list() {
            return candidate(0);
        }
        let mut least = None;
        for hyperslab in self.start.hyperslab..self.band.end {
            if let Some(next) = candidate(hyperslab)
                && least.as_ref().is_none_or(|least| self.is_before(&next, least))
            {
                least = Some(next);
            }
        }
        least
    }

    fn is_before(&self, a: &Candidate, b: &Candidate) -> bool {
        if a.dim != b.dim {
            return a.dim > b.dim;
        }
        let mut cells = (a.cell, b.cell);
        for dim in self.request.faster_than(a.dim) {
            if cells.0 != cells.1 {
                break;
            }
            cells = (self.first_cell(a.hyperslab, dim), self.first_cell(b.hyperslab, dim));
        }
        cells.0 < cells.1
    }

    #[inline]
    fn enter(&mut self, Candidate { hyperslab, dim, cell }: Candidate) {
        self.cell.set(dim, cell);
        for dim in self.request.faster_than(dim) {
            self.cell.set(dim, self.first_cell(hyperslab, dim));
        }
    }
}

#[cfg(test)]
mod tests {
    use h5wire::selection::{Axis, SelectionRef};

    use super::super::request::tests::{CORNERS, EXAMPLE, request};
    use super::*;

    fn assert_cells(request: Request<'_, [u8]>, limit: u64, expected: &[[u64; 2]]) {
        let mut walk = CellWalk::new(request);
        for cell in expected {
            assert!(walk.next(limit));
            assert_eq!(walk.cell(), cell);
        }
        assert!(!walk.next(limit));
    }

    #[test]
    fn cells_come_once_and_in_row_major_order() {
        let expected = [[0, 0], [0, 1], [1, 0], [1, 1]];
        assert_cells(request(SelectionRef::regular(&EXAMPLE), &[3, 4]), 12, &expected);
        assert_cells(request(SelectionRef::blocks(2, &CORNERS), &[3, 2]), 8, &expected[..2]);
        let points = [5, 0, 0, 7, 4, 1, 0, 0];
        assert_cells(request(SelectionRef::points(2, &points), &[3, 4]), 4, &expected[..3]);
    }

    #[test]
    fn cells_in_a_gap_are_passed_over() {
        let axes = [Axis::index(0), Axis::stepped(1..100, 40)];
        let expected = [[0, 0], [0, 10], [0, 20]];
        assert_cells(request(SelectionRef::regular(&axes), &[3, 4]), 3, &expected);
    }

    #[test]
    fn a_window_ends_before_a_band_that_it_would_cut() {
        assert_cells(request(SelectionRef::regular(&EXAMPLE), &[3, 4]), 11, &[[0, 0], [0, 1]]);
    }
}
