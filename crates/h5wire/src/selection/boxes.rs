//! A selection as boxes.

use core::num::NonZeroU64;
use core::ops::Range;

use super::{Comb, Lattice, Run, SelectionRef, Shape};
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
        let empty = Comb::solid(0, 0);
        let (mut planes, mut all_rows, mut all_columns) = (0, empty, empty);
        if let Shape::Lattice(lattice) = shape {
            let count = lattice.product(rank.saturating_sub(2), Comb::teeth);
            planes = count.ok_or(self.error(Reason::Overflow))?;
            all_rows = lattice.comb(rank.wrapping_sub(2));
            all_columns = lattice.comb(rank.wrapping_sub(1));
        }
        let current = BoxRef { shape, rank, planes, ..BoxRef::NOWHERE };
        Ok(Boxes { current, next: 0, rows: empty, columns: empty, all_rows, all_columns })
    }
}

/// The boxes of a selection.
#[derive(Clone, Debug)]
pub struct Boxes<'a> {
    current: BoxRef<'a>,
    /// The next plane of a lattice, or the next entry of a list.
    next: u64,
    rows: Comb,
    columns: Comb,
    all_rows: Comb,
    all_columns: Comb,
}

impl<'a> Iterator for Boxes<'a> {
    type Item = BoxRef<'a>;

    #[inline]
    fn next(&mut self) -> Option<BoxRef<'a>> {
        if self.columns.len == 0 {
            if self.rows.len == 0 {
                let end = match self.current.shape {
                    Shape::Points(points) => points.len() as u64,
                    Shape::Sorted(blocks) => blocks.len() as u64,
                    Shape::Lattice(_) | Shape::Empty => self.current.planes,
                };
                let mut numbers = self.next..end;
                self.current.number = numbers.next()?;
                (self.next, self.rows) = (numbers.start, self.all_rows);
            }
            self.current.row = self.rows.pop().unwrap_or_default();
            self.columns = self.all_columns;
        }
        Some(BoxRef { column: self.columns.pop().unwrap_or_default(), ..self.current })
    }
}

/// One box of a selection.
//
// A lattice's box carries its last two sides. The others follow from the number of its plane, so
// that neither the box nor the iterator needs an array.
#[derive(Clone, Copy, Debug)]
pub struct BoxRef<'a> {
    shape: Shape<'a>,
    rank: usize,
    number: u64,
    planes: u64,
    row: Run,
    column: Run,
}

impl<'a> BoxRef<'a> {
    const NOWHERE: Self = Self {
        shape: Shape::Empty,
        rank: 0,
        number: 0,
        planes: 0,
        row: Run { start: 0, len: 0 },
        column: Run { start: 0, len: 0 },
    };

    /// The box's start and size in each dimension, slowest first.
    #[inline]
    pub fn sides(self) -> BoxSides<'a> {
        BoxSides { dims: 0..self.rank, of: self }
    }
}

/// The sides of a [`BoxRef`].
#[derive(Clone, Debug)]
pub struct BoxSides<'a> {
    of: BoxRef<'a>,
    dims: Range<usize>,
}

impl Iterator for BoxSides<'_> {
    type Item = Run;

    #[inline]
    fn next(&mut self) -> Option<Run> {
        let dim = self.dims.next()?;
        let of = &mut self.of;
        let (first, last) = match of.shape {
            Shape::Lattice(_) if self.dims.is_empty() => return Some(of.column),
            Shape::Lattice(_) if self.dims.len() == 1 => return Some(of.row),
            Shape::Lattice(lattice) => {
                let side;
                (side, of.number, of.planes) = outer_side(lattice, dim, of.number, of.planes)?;
                return Some(side);
            }
            Shape::Empty => return None,
            Shape::Points(points) => points.get(of.number.try_into().ok()?).map(|at| (at, at))?,
            Shape::Sorted(blocks) => blocks.get(of.number.try_into().ok()?)?,
        };
        let start = first.get(dim)?;
        Some(Run { start, len: last.get(dim)?.checked_sub(start)?.checked_add(1)? })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.dims.size_hint()
    }
}

/// The side in `dim` of plane `number` out of `planes`, and those two numbers within that side.
fn outer_side(
    lattice: Lattice<'_>,
    dim: usize,
    number: u64,
    planes: u64,
) -> Option<(Run, u64, u64)> {
    let comb = lattice.comb(dim);
    let per_tooth = NonZeroU64::new(planes.checked_div(comb.teeth())?)?;
    Some((comb.tooth(number / per_tooth), number % per_tooth, per_tooth.get()))
}
