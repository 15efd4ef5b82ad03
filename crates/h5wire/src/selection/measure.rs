//! Counts, bounds and the check against an extent, all without visiting the elements.

use core::ops::{Range, RangeInclusive};

use super::{Blocks, Comb, Form, Lattice, Points, SelectionRef, volume};
use crate::limits::MAX_RANK;
use crate::{Coords, Reason, Result};

/// A bounded selection, by the way its elements are found.
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    /// No element.
    Empty,
    /// "All", or a regular hyperslab.
    Lattice(Lattice<'a>),
    /// A list of points.
    Points(Points<'a>),
    /// A sorted list of blocks.
    Sorted(Blocks<'a>),
}

impl<'a> SelectionRef<'a> {
    /// The number of selected elements; a repeated point counts each time. `dims` is the extent
    /// that "all" stands for, and no other form looks at it.
    ///
    /// Fails for an unlimited selection, for blocks that are not [sorted](Blocks::is_sorted), and
    /// past `u64::MAX`.
    pub fn element_count(self, dims: impl Into<Coords<'a>>) -> Result<u64> {
        let count = match self.shape(dims.into())? {
            Shape::Empty => Some(0),
            Shape::Lattice(lattice) => lattice.product(lattice.rank(), |comb| comb.len),
            Shape::Points(points) => Some(points.len() as u64),
            Shape::Sorted(blocks) => blocks.volume(),
        };
        count.ok_or(self.error(Reason::Overflow))
    }

    /// How many [`boxes`](Self::boxes) there are. It fails as
    /// [`element_count`](Self::element_count) does.
    pub fn box_count(self, dims: impl Into<Coords<'a>>) -> Result<u64> {
        let count = match self.shape(dims.into())? {
            Shape::Empty => Some(0),
            Shape::Lattice(lattice) => lattice.product(lattice.rank(), Comb::teeth),
            Shape::Points(points) => Some(points.len() as u64),
            Shape::Sorted(blocks) => Some(blocks.len() as u64),
        };
        count.ok_or(self.error(Reason::Overflow))
    }

    /// The least and greatest selected coordinate in each dimension. "All", an empty selection
    /// and an unlimited one have no bounds of their own.
    pub fn bounds(self) -> Option<Bounds<'a>> {
        let empty = matches!(self.form, Form::Points(points) if points.is_empty());
        let bounded = !empty && self.unlimited_dimension().is_none();
        bounded.then_some(Bounds { form: self.form, dims: 0..self.rank()? })
    }

    /// Checks that the selection is bounded, has the rank of the extent `dims`, and lies inside it.
    pub fn check_extent(self, dims: impl Into<Coords<'a>>) -> Result<()> {
        self.check_within(dims.into())
    }

    fn check_within(&self, dims: Coords<'_>) -> Result<()> {
        if let Some(rank) = self.rank().filter(|&rank| rank != dims.len()) {
            return Err(self.error(Reason::RankMismatch).with(rank as u64));
        } else if self.unlimited_dimension().is_some() {
            return Err(self.error(Reason::Unbounded));
        }
        let inside = match self.form {
            Form::Points(points) => points.is_inside(dims),
            Form::Blocks(blocks) => blocks.corners.is_inside(dims),
            _ => false,
        };
        let Some(bounds) = self.bounds().filter(|_| !inside) else { return Ok(()) };
        match bounds.zip(dims).position(|(reach, size)| *reach.end() >= size) {
            Some(dim) => Err(self.error(Reason::OutsideExtent).with(dim as u64)),
            None => Ok(()),
        }
    }

    /// The shape of a selection inside an extent whose elements all have an index.
    pub(super) fn shape_within(&self, dims: Coords<'a>) -> Result<Shape<'a>> {
        self.check_within(dims)?;
        volume(dims).ok_or(self.error(Reason::Overflow))?;
        self.shape(dims)
    }

    /// The shape of a bounded selection. `dims` is the extent that "all" stands for.
    #[doc(hidden)]
    pub fn shape(&self, dims: Coords<'a>) -> Result<Shape<'a>> {
        Ok(match self.form {
            Form::None => Shape::Empty,
            Form::All if dims.len() > MAX_RANK => {
                return Err(self.error(Reason::Rank).with(dims.len() as u64));
            }
            Form::All if volume(dims) == Some(0) => Shape::Empty,
            Form::All => Shape::Lattice(Lattice::Whole(dims)),
            Form::Regular(_) if self.unlimited_dimension().is_some() => {
                return Err(self.error(Reason::Unbounded));
            }
            Form::Regular(axes) => Shape::Lattice(Lattice::Axes(axes, u64::MAX)),
            Form::Clipped(axes, size) => Shape::Lattice(Lattice::Axes(axes, size)),
            Form::Points(points) => Shape::Points(points),
            Form::Blocks(blocks) if blocks.is_sorted() => Shape::Sorted(blocks),
            Form::Blocks(_) => return Err(self.error(Reason::UnsortedBlocks)),
        })
    }
}

/// The coordinates that a selection spans, a dimension at a time.
#[derive(Clone, Debug)]
pub struct Bounds<'a> {
    form: Form<'a>,
    dims: Range<usize>,
}

impl Iterator for Bounds<'_> {
    type Item = RangeInclusive<u64>;

    fn next(&mut self) -> Option<Self::Item> {
        let dim = self.dims.next()?;
        let comb = match self.form {
            Form::None | Form::All => return None,
            Form::Points(points) | Form::Blocks(Blocks { corners: points }) => {
                return points.reach(dim).map(|(low, high)| low..=high);
            }
            Form::Regular(axes) => axes.get(dim)?.comb(u64::MAX),
            Form::Clipped(axes, size) => axes.get(dim)?.comb(size),
        };
        Some(comb.start..=comb.last())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.dims.size_hint()
    }
}
