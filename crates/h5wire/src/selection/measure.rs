//! Counts, bounds and the check against an extent, all without visiting the elements.

use core::ops::{Range, RangeInclusive};

use super::{Blocks, FiniteAxes, FiniteAxis, Form, Points, SelectionRef, volume};
use crate::internal::Bounded;
use crate::limits::MAX_RANK;
use crate::{Coords, Error, Reason, Result};

/// A bounded selection, by the way its elements are found.
#[derive(Clone, Copy, Debug)]
pub enum Geometry<'a> {
    /// No element.
    Empty,
    /// "All", or a regular hyperslab.
    Regular(FiniteAxes<'a>),
    /// A list of points.
    Points(Points<'a>),
    /// A sorted list of blocks.
    Blocks(Blocks<'a>),
}

impl Geometry<'_> {
    /// The number of elements, unless it overflows.
    pub fn element_count(&self) -> Option<u64> {
        match self {
            Self::Empty => Some(0),
            Self::Regular(axes) => axes.element_count(),
            Self::Points(points) => Some(points.len() as u64),
            Self::Blocks(blocks) => blocks.volume(),
        }
    }
}

impl<'a> SelectionRef<'a> {
    /// The number of selected elements; a repeated point counts each time. `dims` is the extent
    /// that "all" and [`Axis::ALL`](super::Axis::ALL) stand for, and no other form looks at it.
    ///
    /// Fails for an unlimited selection, for blocks that are not [sorted](Blocks::is_sorted), and
    /// past `u64::MAX`.
    pub fn element_count(self, dims: impl Into<Coords<'a>>) -> Result<u64> {
        self.geometry(dims.into())?.element_count().ok_or(self.error(Reason::Overflow))
    }

    /// How many [`boxes`](Self::boxes) there are. It fails as
    /// [`element_count`](Self::element_count) does.
    pub fn box_count(self, dims: impl Into<Coords<'a>>) -> Result<u64> {
        let count = match self.geometry(dims.into())? {
            Geometry::Empty => Some(0),
            Geometry::Regular(axes) => axes.product(axes.rank(), FiniteAxis::block_count),
            Geometry::Points(points) => Some(points.len() as u64),
            Geometry::Blocks(blocks) => Some(blocks.len() as u64),
        };
        count.ok_or(self.error(Reason::Overflow))
    }

    /// The least and greatest selected coordinate in each dimension. A selection that is empty,
    /// unlimited, or "all" in any dimension has no bounds of its own.
    pub fn bounds(self) -> Option<Bounds<'a>> {
        let empty = matches!(self.form, Form::Points(points) if points.is_empty());
        let is_open = matches!(self.form, Form::PartlyAll(_));
        let bounded = !empty && !is_open && self.unlimited_dimension().is_none();
        bounded.then_some(Bounds { form: self.form, dims: 0..self.rank()? })
    }

    /// Checks that the selection is bounded, has the rank of the extent `dims`, and lies inside it.
    pub fn check_extent(self, dims: impl Into<Coords<'a>>) -> Result<()> {
        match self.form {
            Form::All => Ok(()),
            _ => self.check_within(dims.into()),
        }
    }

    pub(super) fn check_rank(&self, dims: Coords<'_>) -> Result<()> {
        match self.rank() {
            Some(rank) if rank != dims.len() => {
                Err(self.error(Reason::RankMismatch).with(rank as u64))
            }
            _ => Ok(()),
        }
    }

    fn check_within(&self, dims: Coords<'a>) -> Result<()> {
        let (Form::Points(list) | Form::Blocks(Blocks { corners: list })) = self.form else {
            return self.axes_within(dims).map(drop);
        };
        self.check_rank(dims)?;
        // One pass settles that a list is inside. Only a fault takes one for each dimension.
        if list.is_inside(dims) {
            return Ok(());
        }
        let is_outside = |(dim, size)| list.reach(dim).is_some_and(|(_, last)| last >= size);
        dims.iter().enumerate().position(is_outside).map_or(Ok(()), |dim| Err(self.outside(dim)))
    }

    /// The axes of a selection that is no list, checked against the extent. `None` if it is empty.
    pub(crate) fn axes_within(&self, dims: Coords<'a>) -> Result<Option<FiniteAxes<'a>>> {
        if let Form::None = self.form {
            return Ok(None);
        }
        self.check_rank(dims)?;
        let (axes, mut is_empty) = (self.finite_axes(dims)?, false);
        for dim in 0..dims.len() {
            let axis = axes.axis(dim);
            if axis.count_below(Bounded(dims.get(dim).unwrap_or(0))) < axis.len {
                return Err(self.outside(dim));
            }
            is_empty |= axis.len == 0;
        }
        Ok((!is_empty).then_some(axes))
    }

    fn outside(&self, dim: usize) -> Error {
        self.error(Reason::OutsideExtent).with(dim as u64)
    }

    /// The axes of a form that is neither empty nor a list.
    fn finite_axes(&self, dims: Coords<'a>) -> Result<FiniteAxes<'a>> {
        Ok(match self.form {
            Form::Regular(_) if self.unlimited_dimension().is_some() => {
                return Err(self.error(Reason::Unbounded));
            }
            Form::Regular(axes) => FiniteAxes::Clipped(axes, u64::MAX),
            Form::Clipped(axes, size) => FiniteAxes::Clipped(axes, size),
            Form::PartlyAll(axes) => {
                self.check_rank(dims)?;
                FiniteAxes::Within(axes, dims)
            }
            _ if dims.len() > MAX_RANK => {
                return Err(self.error(Reason::Rank).with(dims.len() as u64));
            }
            _ => FiniteAxes::Within(&[], dims),
        })
    }

    /// The geometry of a selection inside an extent whose elements all have an offset.
    pub(super) fn geometry_within(&self, dims: Coords<'a>) -> Result<Geometry<'a>> {
        self.check_within(dims)?;
        volume(dims).ok_or(self.error(Reason::Overflow))?;
        self.geometry(dims)
    }

    /// The geometry of a bounded selection. `dims` is the extent that "all" stands for.
    pub(crate) fn geometry(&self, dims: Coords<'a>) -> Result<Geometry<'a>> {
        Ok(match self.form {
            Form::None => Geometry::Empty,
            Form::All | Form::PartlyAll(_) | Form::Regular(_) | Form::Clipped(..) => {
                let axes = self.finite_axes(dims)?;
                // "All" of a dimension of size 0 is nothing.
                let is_empty = (0..axes.rank()).any(|dim| axes.axis(dim).len == 0);
                if is_empty { Geometry::Empty } else { Geometry::Regular(axes) }
            }
            Form::Points(points) => Geometry::Points(points),
            Form::Blocks(blocks) if blocks.is_sorted() => Geometry::Blocks(blocks),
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
        let axis = match self.form {
            Form::None | Form::All | Form::PartlyAll(_) => return None,
            Form::Points(points) | Form::Blocks(Blocks { corners: points }) => {
                return points.reach(dim).map(|(low, high)| low..=high);
            }
            Form::Regular(axes) => axes.get(dim)?.clipped(u64::MAX),
            Form::Clipped(axes, size) => axes.get(dim)?.clipped(size),
        };
        Some(axis.start.0..=axis.last().0)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.dims.size_hint()
    }
}
