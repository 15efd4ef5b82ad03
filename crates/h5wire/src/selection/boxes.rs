//! A selection as boxes.

use core::ops::Range;

use super::{Comb, Run, SelectionRef, Shape};
use crate::{Coords, Reason, Result};

impl<'a> SelectionRef<'a> {
    /// Boxes whose union is the selection. A hyperslab's are disjoint and sorted, with blocks of
    /// a regular one joined where they touch. Points give one box each, repeats included.
    ///
    /// `dims` is the extent that "all" stands for. The other forms only compare their rank with it.
    ///
    /// ```
    /// use h5wire::selection::{Axis, Run, SelectionRef};
    ///
    /// let axes = [Axis::range(2..4), Axis::new(0, 5, 2, 3)];
    /// let second = SelectionRef::regular(&axes)?.boxes(&[9, 9])?.nth(1).unwrap();
    /// assert!(second.sides().eq([Run { start: 2, len: 2 }, Run { start: 5, len: 3 }]));
    /// # Ok::<(), h5wire::Error>(())
    /// ```
    #[inline]
    pub fn boxes(self, dims: impl Into<Coords<'a>>) -> Result<Boxes<'a>> {
        let dims = dims.into();
        if let Some(rank) = self.rank().filter(|&rank| rank != dims.len()) {
            return Err(self.error(Reason::RankMismatch).with(rank as u64));
        }
        let shape = self.shape(dims)?;
        let rank = dims.len();
        let planes = match shape {
            Shape::Lattice(lattice) => lattice.product(rank.saturating_sub(2), Comb::teeth),
            _ => Some(self.box_count(dims)?),
        };
        let planes = 0..planes.ok_or(self.error(Reason::Overflow))?;
        let (run, empty) = (Run::default(), Comb::solid(0, 0));
        let current = BoxRef { shape, rank, number: 0, row: run, column: run };
        Ok(Boxes { current, planes, rows: empty, columns: empty, all_columns: empty })
    }
}

/// The boxes of a selection.
#[derive(Clone, Debug)]
pub struct Boxes<'a> {
    current: BoxRef<'a>,
    /// An entry of a list counts as a plane with one box.
    planes: Range<u64>,
    rows: Comb,
    columns: Comb,
    all_columns: Comb,
}

impl<'a> Iterator for Boxes<'a> {
    type Item = BoxRef<'a>;

    #[inline]
    fn next(&mut self) -> Option<BoxRef<'a>> {
        if self.columns.len == 0 {
            if self.rows.len == 0 {
                self.current.number = self.planes.next()?;
                [self.rows, self.all_columns] =
                    plane(self.current.shape, self.current.number, self.current.rank);
            }
            self.current.row = self.rows.pop()?;
            self.columns = self.all_columns;
        }
        Some(BoxRef { column: self.columns.pop()?, ..self.current })
    }
}

/// One box of a selection.
//
// It carries its last two sides. The others follow from the number of its plane, so that neither
// the box nor the iterator needs an array.
#[derive(Clone, Copy, Debug)]
pub struct BoxRef<'a> {
    shape: Shape<'a>,
    rank: usize,
    number: u64,
    row: Run,
    column: Run,
}

impl<'a> BoxRef<'a> {
    /// The box's start and size in each dimension, slowest first.
    #[inline]
    pub fn sides(self) -> BoxSides<'a> {
        BoxSides { left: self.rank, of: self }
    }
}

/// The sides of a [`BoxRef`].
#[derive(Clone, Debug)]
pub struct BoxSides<'a> {
    of: BoxRef<'a>,
    left: usize,
}

impl Iterator for BoxSides<'_> {
    type Item = Run;

    #[inline]
    fn next(&mut self) -> Option<Run> {
        let left = self.left;
        self.left = left.checked_sub(1)?;
        match left {
            1 => Some(self.of.column),
            2 => Some(self.of.row),
            _ => side(
                &{ self.of.shape },
                self.of.number,
                self.of.rank.wrapping_sub(left),
                self.of.rank,
            ),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

/// The side in `dim` of a list's entry, or of a lattice's plane.
fn side(shape: &Shape<'_>, number: u64, dim: usize, rank: usize) -> Option<Run> {
    let (first, last) = match shape {
        Shape::Empty => return None,
        Shape::Lattice(lattice) => {
            let mut faster = (dim..rank.checked_sub(2)?).skip(1);
            let digits = faster
                .try_fold(number, |digits, dim| digits.checked_div(lattice.comb(dim).teeth()))?;
            let comb = lattice.comb(dim);
            return Some(comb.tooth(digits.checked_rem(comb.teeth())?));
        }
        Shape::Points(points) => points.get(number.try_into().ok()?).map(|at| (at, at))?,
        Shape::Sorted(blocks) => blocks.get(number.try_into().ok()?)?,
    };
    let start = first.get(dim)?;
    Some(Run { start, len: last.get(dim)?.checked_sub(start)?.checked_add(1)? })
}

/// The last two sides of the boxes in a list's entry, or in a lattice's plane.
fn plane(shape: Shape<'_>, number: u64, rank: usize) -> [Comb; 2] {
    [2, 1].map(|back| match shape {
        Shape::Lattice(lattice) => lattice.comb(rank.wrapping_sub(back)),
        _ => side(&shape, number, rank.wrapping_sub(back), rank)
            .map_or(Comb::solid(0, 1), |side| Comb::solid(side.start, side.len)),
    })
}
