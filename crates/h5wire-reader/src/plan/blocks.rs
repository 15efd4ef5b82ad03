//! Any selection as a list of blocks, beside the grid that it is read from.
//!
//! A block has a *side* in each dimension. A regular hyperslab is one block whose sides have gaps,
//! and a point is a block of one element. Sorted blocks form a tree: the *group* of a block in a
//! dimension is the blocks around it that have the same sides up to and in that dimension.

use h5wire::internal::checked;
use h5wire::selection::{Comb, SelectionRef, Shape};
use h5wire::{Coords, Reason};

use crate::error::Checks;
use crate::{Dataset, Source};

/// Sorting blocks by chunk takes a pass over a slab's blocks for each chunk. A slab with more
/// blocks than this is read a row at a time instead.
const SHORT_LIST: u64 = 64;

/// The same where each row decodes the chunks again, besides the passes that would cost as much.
const LONG_LIST: u64 = 1024;

/// A pass over one point, or over one block, costs about as much as decoding this many bytes.
const BYTES_PER_POINT: u64 = 16;
const BYTES_PER_BLOCK: u64 = 128;

#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a> {
    shape: Shape<'a>,
    /// A lattice's sides in the last two dimensions, which each cell asks for several times.
    last_sides: Option<[Comb; 2]>,
    /// The size of a cell in each dimension.
    cell_shape: &'a [u64],
    pub(super) count: usize,
    /// A scalar is read as one element in one dimension.
    pub(super) rank: usize,
    pub(crate) element_count: u64,
    /// For points, how many are sorted by chunk at a time.
    pub(super) point_batch: Option<u64>,
    /// The most blocks in a slab, and how many more it may have for each row of a cell.
    crowd: (u64, u64),
}

impl<'a> Blocks<'a> {
    pub(crate) fn new<S: Source + ?Sized>(
        dataset: &'a Dataset<'a, S>,
        selection: SelectionRef<'a>,
    ) -> Checks<Self> {
        let (dims, grid) = (dataset.shape(), &dataset.grid);
        selection.check_extent(dims)?;
        let (shape, element_count) = match dataset.element_count() {
            Some(0) => (Shape::Empty, Some(0)),
            _ => (selection.shape(Coords::from(dims))?, selection.element_count(dims).ok()),
        };
        let element_count = element_count
            .filter(|&count| (checked(count) * dataset.datatype().size()).get().is_some())
            .ok_or(dataset.layout.error(Reason::TooLarge))?;
        let batch = if grid.is_filtered { grid.chunk_size / BYTES_PER_POINT } else { 0 };
        let (count, point_batch) = match shape {
            Shape::Empty => (0, None),
            Shape::Lattice(_) => (1, None),
            Shape::Points(points) => (points.len(), Some(batch.max(1))),
            Shape::Sorted(blocks) => (blocks.len(), None),
        };
        let chunk_shape = dataset.chunk_shape();
        let rank = dims.len().max(1);
        let last_sides = match shape {
            Shape::Lattice(lattice) => {
                Some([lattice.comb(rank.saturating_sub(1)), lattice.comb(rank.saturating_sub(2))])
            }
            _ => None,
        };
        Ok(Self {
            shape,
            last_sides,
            cell_shape: chunk_shape.unwrap_or(dims),
            count,
            rank,
            element_count,
            point_batch,
            crowd: match chunk_shape {
                None => (u64::MAX, 0),
                Some(_) if grid.is_filtered => (LONG_LIST, grid.chunk_size / BYTES_PER_BLOCK),
                Some(_) => (SHORT_LIST, 0),
            },
        })
    }

    /// Whether a slab along `dim` with `count` blocks is better read a row at a time.
    pub(super) fn is_crowd(&self, count: usize, dim: usize) -> bool {
        let (most, per_row) = self.crowd;
        dim < self.last_dim()
            && count as u64 > per_row.saturating_mul(self.cell_size(dim)).saturating_add(most)
    }

    #[inline]
    pub(super) fn last_dim(&self) -> usize {
        self.rank.wrapping_sub(1)
    }

    #[inline]
    pub(super) fn cell_size(&self, dim: usize) -> u64 {
        self.cell_shape.get(dim).copied().unwrap_or(1)
    }

    /// The cell that holds `coordinate`.
    #[inline]
    pub(super) fn cell_of(&self, dim: usize, coordinate: u64) -> u64 {
        coordinate.checked_div(self.cell_size(dim)).unwrap_or(0)
    }

    /// A cell's first coordinate, and the one behind its last.
    #[inline]
    pub(super) fn reach(&self, dim: usize, cell: u64) -> (u64, u64) {
        let start = cell.wrapping_mul(self.cell_size(dim));
        (start, start.saturating_add(self.cell_size(dim)))
    }

    #[inline]
    pub(super) fn side(&self, block: usize, dim: usize) -> Comb {
        let from_last = self.last_dim().wrapping_sub(dim);
        match self.last_sides.as_ref().and_then(|sides| sides.get(from_last)) {
            Some(&side) => side,
            None => self.other_side(block, dim),
        }
    }

    #[inline(never)]
    fn other_side(&self, block: usize, dim: usize) -> Comb {
        match &self.shape {
            Shape::Lattice(lattice) => lattice.comb(dim),
            _ => {
                let (first, last) = self.listed_side(block, dim).unwrap_or_default();
                Comb::solid(first, last.wrapping_sub(first).wrapping_add(1))
            }
        }
    }

    fn listed_side(&self, block: usize, dim: usize) -> Option<(u64, u64)> {
        let at = |corner: usize| corner.wrapping_mul(self.rank).wrapping_add(dim);
        match self.shape {
            Shape::Points(points) => points.coordinates().get(at(block)).map(|at| (at, at)),
            Shape::Sorted(blocks) => {
                let corners = blocks.corners();
                corners.get(at(block << 1)).zip(corners.get(at(block << 1 | 1)))
            }
            Shape::Empty | Shape::Lattice(_) => None,
        }
    }

    /// The first dimension in which a block differs from the next one, if there is a next.
    #[inline]
    pub(super) fn fork(&self, block: usize) -> Option<usize> {
        let next = Some(block.wrapping_add(1)).filter(|&next| next < self.count)?;
        (0..self.rank).find(|&dim| self.listed_side(block, dim) != self.listed_side(next, dim))
    }

    /// For the group that starts at `block`: the elements at each coordinate of its side in `dim`,
    /// and the block behind the group.
    #[inline]
    pub(super) fn group(&self, mut block: usize, dim: usize) -> (u64, usize) {
        let mut pitch = 0u64;
        loop {
            let sides = (dim.wrapping_add(1)..self.rank).map(|dim| self.side(block, dim).len);
            pitch = pitch.wrapping_add(sides.fold(1, u64::wrapping_mul));
            let is_last = self.fork(block) <= Some(dim);
            block = block.wrapping_add(1);
            if is_last {
                return (pitch, block);
            }
        }
    }

    /// The first block of the group that `block` is in.
    pub(super) fn group_start(&self, block: usize, dim: usize) -> usize {
        let before = (0..block).rfind(|&before| self.fork(before) <= Some(dim));
        before.map_or(0, |before| before.wrapping_add(1))
    }

    /// No slab has more elements. `dims` is the extent.
    pub(crate) fn largest_slab(&self, dims: &[u64]) -> u64 {
        let sides = dims.iter().enumerate().map(|(dim, &size)| match &self.shape {
            Shape::Lattice(lattice) => (lattice.comb(dim).len, self.cell_size(dim)),
            _ => (size, self.cell_size(dim)),
        });
        let mut thick = sides.skip_while(|&(len, cell)| len.min(cell) == 1);
        let rows = thick.next().map_or(1, |(len, cell)| len.min(cell));
        let slab = thick.fold(rows, |slab, (len, _)| slab.saturating_mul(len));
        self.point_batch.unwrap_or(slab).min(self.element_count)
    }
}
