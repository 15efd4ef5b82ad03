//! Any selection as a list of hyperslabs, beside the grid of data chunks that it is read from.
//!
//! A regular selection is one hyperslab, whose axes may have gaps. A listed block is a hyperslab
//! without gaps, and a point is one of a single element. They are named by their place in the list.
//!
//! libhdf5 lists blocks so that they form a tree. The *group* of a hyperslab in a dimension is the
//! neighbours that have its axes up to and in that dimension:
//!
//! ```text
//! 0 0 . 1      In dimension 0, hyperslabs 0 and 1 are a group: both have rows 0 to 1. Each of
//! 0 0 . 1      those rows puts 3 elements in the output, which is the group's *pitch*.
//! . 2 2 .      In the last dimension, each hyperslab is a group of its own.
//! ```

use core::ops::Range;

use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, FiniteAxis, Geometry, after, checked};
use h5wire::selection::{Form, SelectionRef};
use h5wire::{Coords, Reason};

use crate::error::Checks;
use crate::{Dataset, Feature, Source};

/// Each cell of a band takes a pass over the band's hyperslabs. So a band with more than this many
/// is read a row at a time instead.
const MAX_PLAIN_LIST: u64 = 64;

/// The same where each row decodes the chunks again, besides the passes that would cost as much.
const MAX_FILTERED_LIST: u64 = 1024;

/// A pass over one point, or over one block, costs about as much as decoding this many bytes.
const BYTES_PER_POINT: u64 = 16;
const BYTES_PER_BLOCK: u64 = 128;

/// What it costs to come back to a cell.
#[derive(Clone, Copy)]
pub(super) enum Revisit {
    /// Nothing: storage that is not chunked is a single cell.
    Free,
    /// A look-up in the chunk index.
    LookUp,
    /// That, and decoding this many bytes.
    Decode(u64),
}

pub(crate) struct Request<'a, S: ?Sized> {
    /// Asked only whether lists are left out, so that their code can be.
    source: &'a S,
    geometry: Geometry<'a>,
    /// A regular selection's last axis and the one before it, which each cell asks for often.
    last_axes: Option<[FiniteAxis; 2]>,
    cell_shape: &'a [u64],
    revisit: Revisit,
    count: usize,
    /// A scalar is read as one element in one dimension.
    pub(super) rank: usize,
    pub(crate) element_count: u64,
}

impl<'a, S: Source + ?Sized> Request<'a, S> {
    /// Makes the checks that bound all the arithmetic of a plan.
    pub(crate) fn of<D: Source + ?Sized>(
        source: &'a S,
        dataset: &'a Dataset<'a, D>,
        selection: SelectionRef<'a>,
    ) -> Checks<Self> {
        let (dims, grid) = (dataset.shape(), &dataset.grid);
        let (geometry, element_count) = match selection.form() {
            Form::Points(_) | Form::Blocks(_) => {
                dataset.layout.needs(Feature::ListedSelections)?;
                selection.check_extent(dims)?;
                let geometry = selection.geometry(Coords::from(dims))?;
                (geometry, geometry.element_count())
            }
            _ => match selection.axes_within(Coords::from(dims))? {
                // A null dataspace has the shape of a scalar, and no element.
                Some(axes) if dataset.element_count() != Some(0) => {
                    (Geometry::Regular(axes), axes.element_count())
                }
                _ => (Geometry::Empty, Some(0)),
            },
        };
        let element_count = element_count
            .filter(|&count| (checked(count) * dataset.datatype().size()).get().is_some())
            .ok_or(dataset.layout.error(Reason::TooLarge))?;
        let (cell_shape, revisit) = match dataset.chunk_shape() {
            None => (dims, Revisit::Free),
            Some(shape) if grid.is_filtered => (shape, Revisit::Decode(grid.chunk_size)),
            Some(shape) => (shape, Revisit::LookUp),
        };
        Ok(Self::new(source, geometry, element_count, cell_shape, revisit))
    }

    #[inline]
    pub(super) fn new(
        source: &'a S,
        geometry: Geometry<'a>,
        element_count: u64,
        cell_shape: &'a [u64],
        revisit: Revisit,
    ) -> Self {
        let rank = cell_shape.len().max(1);
        let (count, last_axes) = match geometry {
            Geometry::Empty => (0, None),
            Geometry::Regular(axes) => {
                (1, Some([axes.axis(rank.saturating_sub(1)), axes.axis(rank.saturating_sub(2))]))
            }
            _ if !source.allows(Feature::ListedSelections) => (0, None),
            Geometry::Points(points) => (points.len(), None),
            Geometry::Blocks(blocks) => (blocks.len(), None),
        };
        Self { source, geometry, last_axes, cell_shape, revisit, count, rank, element_count }
    }

    /// Whether the hyperslabs are points, which are in no order and form no groups.
    #[inline(always)]
    pub(super) fn is_points(&self) -> bool {
        matches!(self.geometry, Geometry::Points(_))
            && self.source.allows(Feature::ListedSelections)
    }

    /// Whether there are several hyperslabs.
    #[inline(always)]
    pub(crate) fn is_list(&self) -> bool {
        self.count > 1 && self.source.allows(Feature::ListedSelections)
    }

    /// How many points are sorted by cell at a time: as many as cost what one decoding does.
    pub(super) fn point_batch(&self) -> u64 {
        match self.revisit {
            Revisit::Decode(size) => (size / BYTES_PER_POINT).max(1),
            Revisit::Free | Revisit::LookUp => 1,
        }
    }

    /// Whether a band along `dim` with these hyperslabs is better read a row at a time.
    #[inline]
    pub(super) fn is_too_long(&self, hyperslabs: Range<usize>, dim: usize) -> bool {
        let count = hyperslabs.len() as u64;
        self.is_list()
            && count > MAX_PLAIN_LIST
            && dim < self.last_dim()
            && match self.revisit {
                Revisit::Free => false,
                Revisit::LookUp => true,
                Revisit::Decode(size) => {
                    let per_row = checked(size / BYTES_PER_BLOCK);
                    let most = (per_row * self.cell_size(dim) + MAX_FILTERED_LIST).get();
                    most.is_some_and(|most| count > most)
                }
            }
    }

    #[inline]
    pub(super) fn last_dim(&self) -> usize {
        (Bounded(self.rank) - 1).0
    }

    /// The dimensions that count faster than `dim`.
    #[inline]
    pub(super) fn faster_than(&self, dim: usize) -> Range<usize> {
        after(dim)..self.rank
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn cell_size(&self, dim: usize) -> u64 {
        self.cell_shape.get(dim).copied().unwrap_or(1)
    }

    /// The cell that holds `coordinate`.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn cell_of(&self, dim: usize, coordinate: Bounded) -> Bounded {
        Bounded(coordinate.0.checked_div(self.cell_size(dim)).unwrap_or(0))
    }

    /// A cell's coordinates. The last cell can reach past the extent, and so past 64 bits.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn reach(&self, dim: usize, cell: Bounded) -> Range<Bounded> {
        let size = self.cell_size(dim);
        let start = cell * size;
        start..Bounded(start.0.saturating_add(size))
    }

    #[inline]
    pub(super) fn axis(&self, hyperslab: usize, dim: usize) -> FiniteAxis {
        let from_last = Bounded(self.last_dim()) - dim;
        match self.last_axes.as_ref().and_then(|axes| axes.get(from_last.0)) {
            Some(&axis) => axis,
            None => self.uncached_axis(hyperslab, dim),
        }
    }

    #[inline(never)]
    fn uncached_axis(&self, hyperslab: usize, dim: usize) -> FiniteAxis {
        match &self.geometry {
            Geometry::Regular(axes) => axes.axis(dim),
            _ if !self.source.allows(Feature::ListedSelections) => FiniteAxis::between(0, 0),
            _ => {
                let (first, last) = self.listed_side(hyperslab, dim);
                FiniteAxis::between(first, last)
            }
        }
    }

    /// The first and the last coordinate of a point or a block.
    fn listed_side(&self, hyperslab: usize, dim: usize) -> (u64, u64) {
        let (list, first, last) = match self.geometry {
            Geometry::Points(points) => {
                (points.coordinates(), Bounded(hyperslab), Bounded(hyperslab))
            }
            Geometry::Blocks(blocks) => {
                (blocks.corners(), Bounded(hyperslab) * 2, Bounded(hyperslab) * 2 + 1)
            }
            Geometry::Empty | Geometry::Regular(_) => return (0, 0),
        };
        let at = |corner: Bounded<usize>| list.get((corner * self.rank + dim).0).unwrap_or(0);
        (at(first), at(last))
    }

    /// The first dimension in which a hyperslab differs from the next one, if there is a next.
    #[inline]
    pub(super) fn first_difference(&self, hyperslab: usize) -> Option<usize> {
        let next = Some(after(hyperslab)).filter(|&next| self.is_list() && next < self.count)?;
        (0..self.rank).find(|&dim| self.listed_side(hyperslab, dim) != self.listed_side(next, dim))
    }

    /// Whether a hyperslab is the last of its group in `dim`.
    #[inline]
    fn ends_group(&self, hyperslab: usize, dim: usize) -> bool {
        self.first_difference(hyperslab).is_none_or(|differs| differs <= dim)
    }

    /// The pitch of the group in `dim` that starts at `hyperslab`, and the hyperslab behind it.
    #[inline]
    pub(super) fn group(&self, mut hyperslab: usize, dim: usize) -> (Bounded, usize) {
        let mut pitch = Bounded::ZERO;
        loop {
            let lens = self.faster_than(dim).map(|dim| self.axis(hyperslab, dim).len);
            pitch += lens.fold(Bounded(1), |volume: Bounded, len| volume * len);
            if self.ends_group(hyperslab, dim) {
                return (pitch, after(hyperslab));
            }
            hyperslab = after(hyperslab);
        }
    }

    /// The first hyperslab of the group in `dim` that `hyperslab` is in.
    pub(super) fn group_start(&self, hyperslab: usize, dim: usize) -> usize {
        let mut earlier = if self.is_list() { 0..hyperslab } else { 0..0 };
        earlier.rfind(|&before| self.ends_group(before, dim)).map_or(0, after)
    }

    /// No band has more elements. `dims` is the extent.
    pub(crate) fn largest_band(&self, dims: &[u64]) -> u64 {
        let sides = dims.iter().enumerate().map(|(dim, &size)| match &self.geometry {
            Geometry::Regular(axes) => (axes.axis(dim).len.0, self.cell_size(dim)),
            _ => (size, self.cell_size(dim)),
        });
        // A band is one cell thick in the first dimension where that is more than one element.
        let mut sides = sides.skip_while(|&(len, cell)| len.min(cell) == 1);
        let rows = sides.next().map_or(1, |(len, cell)| len.min(cell));
        let band = sides.fold(rows, |band, (len, _)| band.saturating_mul(len));
        if self.is_points() { self.point_batch() } else { band }.min(self.element_count)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use h5wire::selection::Axis;

    use super::*;

    /// The selection in `plan`'s example.
    pub(in crate::plan) const EXAMPLE: [Axis; 2] = [Axis::range(1..4), Axis::range(2..6)];

    /// The three blocks in this module's example.
    pub(in crate::plan) const CORNERS: [u64; 12] = [0, 0, 1, 1, 0, 3, 1, 3, 2, 1, 2, 2];

    pub(in crate::plan) fn request<'a>(
        selection: h5wire::Result<SelectionRef<'a>>,
        chunk_shape: &'a [u64],
    ) -> Request<'a, [u8]> {
        let geometry = selection.unwrap().geometry(Coords::default()).unwrap();
        let count = geometry.element_count().unwrap();
        Request::new(&[], geometry, count, chunk_shape, Revisit::Decode(1024))
    }

    #[test]
    fn blocks_that_share_their_rows_are_a_group() {
        let request = request(SelectionRef::blocks(2, &CORNERS), &[2, 2]);
        assert_eq!([0, 1, 2].map(|at| request.first_difference(at)), [Some(1), Some(0), None]);
        assert_eq!([request.group(0, 0), request.group(2, 0)], [(Bounded(3), 2), (Bounded(2), 3)]);
        assert_eq!(request.group(0, 1), (Bounded(1), 1));
        assert_eq!([0, 1, 2].map(|at| request.group_start(at, 0)), [0, 0, 2]);
    }

    #[test]
    fn the_largest_band_is_a_row_of_cells() {
        assert_eq!(request(SelectionRef::regular(&EXAMPLE), &[2, 4]).largest_band(&[6, 8]), 8);
        assert_eq!(request(SelectionRef::regular(&EXAMPLE), &[1, 2]).largest_band(&[6, 8]), 2);
    }
}
