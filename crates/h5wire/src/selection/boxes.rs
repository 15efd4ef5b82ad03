//! A selection as boxes.
//!
//! A list has one box for each entry. A regular hyperslab has one for each choice of a block from
//! every axis. Those that agree in all but the last two dimensions are a *plane*, whose number
//! spells the choices in the slower dimensions as digits: with 2 x 3 x 4 x 5 blocks, plane 5 has
//! block 1 of dimension 0 and block 2 of dimension 1, and 20 boxes.

use core::ops::Range;

use super::{FiniteAxis, Geometry, Run, SelectionRef};
use crate::internal::Bounded;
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
        self.check_rank(dims)?;
        let geometry = self.geometry(dims)?;
        let rank = dims.len();
        let planes = match geometry {
            Geometry::Regular(axes) => {
                axes.product(rank.saturating_sub(2), FiniteAxis::block_count)
            }
            _ => Some(self.box_count(dims)?),
        };
        let planes = 0..planes.ok_or(self.error(Reason::Overflow))?;
        let (run, empty) = (Run::default(), FiniteAxis::EMPTY);
        let current = BoxRef { geometry, rank, number: 0, row: run, column: run };
        Ok(Boxes { current, planes, rows: empty, columns: empty, all_columns: empty })
    }
}

/// The boxes of a selection.
#[derive(Clone, Debug)]
pub struct Boxes<'a> {
    current: BoxRef<'a>,
    /// An entry of a list counts as a plane with one box.
    planes: Range<u64>,
    rows: FiniteAxis,
    columns: FiniteAxis,
    all_columns: FiniteAxis,
}

impl<'a> Iterator for Boxes<'a> {
    type Item = BoxRef<'a>;

    #[inline]
    fn next(&mut self) -> Option<BoxRef<'a>> {
        if self.columns.len == 0 {
            if self.rows.len == 0 {
                self.current.number = self.planes.next()?;
                [self.rows, self.all_columns] =
                    plane(self.current.geometry, self.current.number, self.current.rank);
            }
            self.current.row = self.rows.pop_block()?;
            self.columns = self.all_columns;
        }
        Some(BoxRef { column: self.columns.pop_block()?, ..self.current })
    }
}

/// One box of a selection.
//
// It carries its last two sides. The others follow from the number of its plane, so that neither
// the box nor the iterator needs an array.
#[derive(Clone, Copy, Debug)]
pub struct BoxRef<'a> {
    geometry: Geometry<'a>,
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
            _ => {
                let BoxRef { geometry, number, rank, .. } = self.of;
                side(&geometry, number, (Bounded(rank) - left).0, rank)
            }
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

/// The side in `dim` of a list's entry, or of a regular hyperslab's plane.
fn side(geometry: &Geometry<'_>, number: u64, dim: usize, rank: usize) -> Option<Run> {
    let (first, last) = match geometry {
        Geometry::Empty => return None,
        Geometry::Regular(axes) => {
            let mut faster = (dim..rank.checked_sub(2)?).skip(1);
            let digits = faster
                .try_fold(number, |digits, dim| digits.checked_div(axes.axis(dim).block_count()))?;
            let axis = axes.axis(dim);
            return Some(axis.nth_block(digits.checked_rem(axis.block_count())?));
        }
        Geometry::Points(points) => points.get(number.try_into().ok()?).map(|at| (at, at))?,
        Geometry::Blocks(blocks) => blocks.get(number.try_into().ok()?)?,
    };
    let start = first.get(dim)?;
    Some(Run { start, len: last.get(dim)?.checked_sub(start)?.checked_add(1)? })
}

/// The last two sides of the boxes in a list's entry, or in a regular hyperslab's plane.
fn plane(geometry: Geometry<'_>, number: u64, rank: usize) -> [FiniteAxis; 2] {
    [2, 1].map(|back| match (rank.checked_sub(back), geometry) {
        (None, _) => FiniteAxis::UNIT,
        (Some(dim), Geometry::Regular(axes)) => axes.axis(dim),
        (Some(dim), _) => side(&geometry, number, dim, rank).map_or(FiniteAxis::UNIT, |side| {
            FiniteAxis::contiguous(Bounded(side.start), Bounded(side.len))
        }),
    })
}
