//! The selected elements of one cell, and their places in the output.
//!
//! A hyperslab's part of a cell is a range of indexes along each axis. An element's place in the
//! cell follows from its coordinates, and its place in the output from its indexes:
//!
//! ```text
//! from = sum of (coordinate - the cell's first coordinate) * the cell's pitch
//! to   = sum of index * the output's pitch, + base
//! ```
//!
//! Elements go in as few [`StridedCopy`]s as is simple. Trailing dimensions that are whole become
//! one run. Then the copy repeats along the blocks of a row or, if a row is one run, along the rows.

use h5wire::internal::{Bounded, FiniteAxis, after};

use super::bands::PerDim;
use super::{CellWalk, Transfer};
use crate::Source;

/// `count` runs of `len` elements that are evenly spaced, both in the cell and in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StridedCopy {
    pub(crate) from: Bounded,
    pub(crate) to: Bounded,
    pub(crate) len: Bounded,
    pub(crate) count: u64,
    /// With a count of 1, the steps mean nothing and may have wrapped.
    from_step: u64,
    to_step: u64,
}

impl StridedCopy {
    /// The first run alone.
    #[inline]
    pub(crate) fn first_run(self) -> Self {
        Self { count: 1, ..self }
    }

    /// The same copy, counted in bytes.
    #[inline]
    pub(crate) fn scaled(self, element_size: u32) -> Self {
        let size = u64::from(element_size);
        Self {
            from: self.from * size,
            to: self.to * size,
            len: self.len * size,
            count: self.count,
            from_step: self.from_step.wrapping_mul(size),
            to_step: self.to_step.wrapping_mul(size),
        }
    }
}

impl Iterator for StridedCopy {
    type Item = Transfer;

    #[inline]
    fn next(&mut self) -> Option<Transfer> {
        self.count = self.count.checked_sub(1)?;
        let run = Transfer { from: self.from.0, to: self.to.0, len: self.len.0 };
        // Behind the last run these may wrap, and are not used.
        self.from.0 = run.from.wrapping_add(self.from_step);
        self.to.0 = run.to.wrapping_add(self.to_step);
        Some(run)
    }
}

/// The copies of a walk's current cell, hyperslab by hyperslab. Those of one hyperslab ascend.
pub(crate) struct Copies<'a, S: ?Sized> {
    walk: &'a CellWalk<'a, S>,
    hyperslab: usize,
    /// The place in the output of the hyperslab's element with index 0 along each axis.
    base: Bounded,
    /// How far the output moves with each step along an axis of the hyperslab.
    pitch: PerDim,
    /// How many steps through the hyperslab's part of the cell were given, in row-major order.
    done: Bounded,
}

/// The part of an axis that is in a cell: `len` indexes from `first` on.
#[derive(Clone, Copy)]
struct AxisPart {
    axis: FiniteAxis,
    first: Bounded,
    len: Bounded,
    /// The cell's first coordinate.
    origin: Bounded,
}

impl AxisPart {
    /// Takes this dimension's digit off a count of steps. Gives the index, and how many are left.
    #[inline]
    fn digit(&self, steps: &mut Bounded) -> Option<(Bounded, Bounded)> {
        let mut digit = core::mem::take(steps);
        if digit >= self.len {
            steps.0 = digit.0.checked_div(self.len.0)?;
            digit -= *steps * self.len;
        }
        Some((self.first + digit, self.len - digit))
    }

    /// The coordinate of `index`, counted from the cell's first.
    #[inline]
    fn place(&self, index: Bounded) -> Bounded {
        self.axis.coordinate(index) - self.origin
    }

    /// How many of the `left` coordinates from `index` on are adjacent.
    #[inline]
    fn adjacent(&self, index: Bounded, left: Bounded) -> Bounded {
        let block = self.axis.block();
        if self.axis.is_contiguous() {
            left
        } else {
            left.min(Bounded(block.get()) - index % block)
        }
    }

    /// The distance in the cell between two blocks, where a coordinate is `pitch` elements.
    #[inline]
    fn step(&self, pitch: Bounded) -> u64 {
        self.axis.stride().0.wrapping_mul(pitch.0)
    }
}

impl<'a, S: Source + ?Sized> Copies<'a, S> {
    #[inline]
    pub(crate) fn new(walk: &'a CellWalk<'a, S>) -> Self {
        let (base, pitch, done) = (Bounded::ZERO, PerDim::ZEROS, Bounded::ZERO);
        let mut copies = Self { walk, hyperslab: 0, base, pitch, done };
        copies.restart();
        copies
    }

    /// Goes back to the cell's first copy.
    #[inline]
    pub(crate) fn restart(&mut self) {
        let CellWalk { start, band, .. } = self.walk;
        (self.hyperslab, self.done) = (start.hyperslab, Bounded::ZERO);
        // The band has one index in each slower dimension, whose pitch can therefore stay 0.
        self.measure_groups(band.dim);
        self.base = start.position - start.index.get(band.dim) * self.pitch.get(band.dim);
    }

    /// Finds the pitch of the groups that the hyperslab is the first of: those from `dim` on.
    #[inline]
    fn measure_groups(&mut self, dim: usize) {
        let request = &self.walk.request;
        if request.is_points() {
            return;
        }
        if !request.is_list() {
            let mut pitch = Bounded(1);
            for dim in (dim..request.rank).rev() {
                self.pitch.set(dim, pitch);
                pitch *= request.axis(0, dim).len;
            }
        } else {
            for dim in dim..request.rank {
                self.pitch.set(dim, request.group(self.hyperslab, dim).0);
            }
        }
    }

    #[inline]
    fn leave_hyperslab(&mut self) {
        let (CellWalk { request, band, .. }, left) = (self.walk, self.hyperslab);
        (self.hyperslab, self.done) = (after(left), Bounded::ZERO);
        if self.hyperslab >= band.end || !request.is_list() {
            return;
        }
        // The next one's first element follows the last of this one that shares its slower axes.
        self.base += 1;
        if !request.is_points()
            && let Some(differs) = request.first_difference(left)
        {
            for dim in differs..request.rank {
                self.base += (request.axis(left, dim).len - 1) * self.pitch.get(dim);
            }
            self.measure_groups(differs);
        }
    }

    /// `None` if the hyperslab misses the cell in this dimension.
    #[inline]
    fn part(&self, dim: usize) -> Option<AxisPart> {
        let CellWalk { request, start, band, cell } = self.walk;
        let axis = request.axis(self.hyperslab, dim);
        let reach = request.reach(dim, cell.get(dim));
        let (first, end) = if dim >= self.walk.first_free_dim() {
            (axis.count_below(reach.start), axis.count_below(reach.end))
        } else if dim == band.dim {
            (axis.count_below(band.start), axis.count_below(band.stop))
        } else {
            (start.index.get(dim), start.index.get(dim) + 1)
        };
        (first < end).then_some(AxisPart { axis, first, len: end - first, origin: reach.start })
    }

    /// The hyperslab's next copy, and whether it is the last. `None` if it misses the cell.
    #[inline]
    fn next_of_hyperslab(&mut self) -> Option<(StridedCopy, bool)> {
        let request = &self.walk.request;
        // Trailing dimensions that are whole in the cell and in the output become one unit.
        let (mut dim, mut unit) = (request.last_dim(), Bounded(1));
        let mut part = self.part(dim)?;
        while let Some(slower) = dim.checked_sub(1)
            && part.len == request.cell_size(dim)
            && self.pitch.get(slower) == unit * part.len
        {
            (dim, unit, part) = (slower, unit * part.len, self.part(slower)?);
        }

        // Along a row, a whole block repeats. One that the cell cuts is a copy of its own.
        let mut steps = self.done;
        let (index, left) = part.digit(&mut steps)?;
        let (run, block) = (part.adjacent(index, left), part.axis.block());
        let mut copy = StridedCopy {
            from: part.place(index) * unit,
            to: self.base + index * self.pitch.get(dim),
            len: run * unit,
            count: if run == block.get() { (left / block).0 } else { 1 },
            from_step: part.step(unit),
            to_step: (run * unit).0,
        };

        let (mut is_whole_row, mut total) = (run == part.len, part.len);
        let mut from_pitch = unit * request.cell_size(dim);
        for dim in (0..dim).rev() {
            let (part, to_pitch) = (self.part(dim)?, self.pitch.get(dim));
            let (index, left) = part.digit(&mut steps)?;
            copy.from += part.place(index) * from_pitch;
            copy.to += index * to_pitch;
            if core::mem::take(&mut is_whole_row) {
                // The row is one run, so it repeats for as long as the rows are evenly spaced.
                (copy.count, copy.from_step) = match part.axis.block().get() {
                    1 => (left.0, part.step(from_pitch)),
                    _ => (part.adjacent(index, left).0, from_pitch.0),
                };
                copy.to_step = to_pitch.0;
            }
            total *= part.len;
            from_pitch *= request.cell_size(dim);
        }
        self.done += run * copy.count;
        Some((copy, self.done == total))
    }
}

impl<S: Source + ?Sized> Iterator for Copies<'_, S> {
    type Item = StridedCopy;

    #[inline]
    fn next(&mut self) -> Option<StridedCopy> {
        while self.hyperslab < self.walk.band.end {
            let found = self.next_of_hyperslab();
            if found.is_none_or(|(_, is_last)| is_last) {
                self.leave_hyperslab();
            }
            if let Some((copy, _)) = found {
                return Some(copy);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use h5wire::selection::{Axis, SelectionRef};

    use super::super::Request;
    use super::super::request::tests::{CORNERS, EXAMPLE, request};
    use super::*;

    /// Holds the first cell's copies against lists of runs, each as from, to and length.
    fn assert_copies(request: Request<'_, [u8]>, expected: &[&[[u64; 3]]]) {
        let mut walk = CellWalk::new(request);
        assert!(walk.next(u64::MAX));
        let mut copies = Copies::new(&walk);
        for runs in expected {
            let copy = copies.next().unwrap();
            assert!(
                copy.map(|run| [run.from, run.to, run.len]).eq(runs.iter().copied()),
                "{copy:?}"
            );
        }
        assert_eq!(copies.next(), None);
    }

    #[test]
    fn rows_are_one_copy() {
        assert_copies(
            request(SelectionRef::regular(&EXAMPLE), &[3, 4]),
            &[&[[6, 0, 2], [10, 4, 2]]],
        );
    }

    #[test]
    fn whole_rows_are_one_run() {
        let axes = [Axis::range(1..3), Axis::range(0..4)];
        assert_copies(request(SelectionRef::regular(&axes), &[3, 4]), &[&[[4, 0, 8]]]);
    }

    #[test]
    fn a_block_that_the_cell_cuts_is_a_copy_of_its_own() {
        let axes = [Axis::new(1, 3, 4, 2)];
        let expected: [&[_]; 2] = [&[[1, 0, 2], [4, 2, 2]], &[[7, 4, 1]]];
        assert_copies(request(SelectionRef::regular(&axes), &[8]), &expected);
    }

    #[test]
    fn blocks_side_by_side_share_the_rows_of_the_output() {
        let expected: [&[_]; 3] = [&[[0, 0, 2], [4, 3, 2]], &[[3, 2, 1], [7, 5, 1]], &[[9, 6, 2]]];
        assert_copies(request(SelectionRef::blocks(2, &CORNERS), &[3, 4]), &expected);
    }
}
