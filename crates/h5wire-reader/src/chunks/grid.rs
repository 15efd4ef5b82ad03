//! How a dataset is cut into data chunks, and how array indexes number them.
//!
//! A *cell* is a chunk's coordinates in the grid, and a *slot* its number in an array index.
//! Slots count cells row-major over the maximum extent, with any unlimited dimension moved first.

use h5wire::Reason;
use h5wire::internal::{after, all_ones, checked};
use h5wire::message::{ChunkIndex, ChunkedRef, DataspaceRef};

use crate::error::Checks;
use crate::{File, Shape, Source, Span};

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub(crate) chunk_shape: Shape,
    /// Bytes in a chunk with no filter applied.
    pub(crate) chunk_size: u64,
    pub(crate) is_filtered: bool,
    pub(crate) has_unfiltered_edges: bool,
    pub(crate) index: ChunkIndex,
    pub(crate) address: Option<u64>,
    /// The cells along each dimension of the maximum extent, unless the index is a version 1 B-tree.
    max_cells: Shape,
    /// The dimension that slots count slowest.
    slowest: usize,
}

impl Default for Grid {
    fn default() -> Self {
        Self {
            chunk_shape: Shape::default(),
            chunk_size: 0,
            is_filtered: false,
            has_unfiltered_edges: false,
            index: ChunkIndex::BTree1,
            address: None,
            max_cells: Shape::default(),
            slowest: 0,
        }
    }
}

impl Grid {
    /// Fills in an empty grid, in place because it is large.
    pub(crate) fn lay_out<S: Source + ?Sized>(
        &mut self,
        file: &File<'_, S>,
        layout: Span<'_, S>,
        chunked: ChunkedRef<'_>,
        space: DataspaceRef<'_>,
        element_size: u32,
        is_filtered: bool,
    ) -> Checks {
        let agrees = |holds, found: u64| layout.ensure(holds, Reason::DataChunkShape, found);
        self.chunk_shape.extend(chunked.dims());
        agrees(self.chunk_shape.len() == space.dims().len(), self.chunk_shape.len() as u64)?;
        let size = self.chunk_shape.iter().fold(checked(element_size), |size, &dim| size * dim);
        self.chunk_size = size.get().ok_or(layout.error(Reason::Overflow))?;
        (self.index, self.address) = (chunked.index(), chunked.address());
        self.is_filtered = is_filtered;
        self.has_unfiltered_edges = is_filtered && chunked.has_unfiltered_edges();
        if self.index == ChunkIndex::BTree1 {
            // It has no slots, and its keys hold a chunk's size in 32 bits.
            return agrees(self.chunk_size <= u32::MAX.into(), self.chunk_size);
        }

        // With narrow lengths, a fixed maximum of all ones cannot be told from an unlimited one.
        let largest = all_ones(file.length_size());
        let cells =
            |(max, &chunk): (Option<u64>, _)| checked(max.unwrap_or(largest)).div_ceil(chunk);
        let max_cells = space.max_dims().zip(&*self.chunk_shape).map(cells);
        self.max_cells.extend(max_cells.map(|cells| cells.get().unwrap_or(0)));
        let unlimited = space.max_dims().filter(Option::is_none).count() as u64;
        match self.index {
            ChunkIndex::ExtensibleArray(_) => {
                self.slowest = space.max_dims().position(|max| max.is_none()).unwrap_or(0);
                agrees(unlimited == 1, unlimited)
            }
            ChunkIndex::Single { filtered } => {
                let covers =
                    space.dims().iter().zip(&*self.chunk_shape).all(|(dim, &chunk)| dim <= chunk);
                agrees(covers && (filtered.is_some() == is_filtered || self.address.is_none()), 1)
            }
            // Without an index, nothing could hold the size of a filtered chunk.
            ChunkIndex::Implicit => agrees(!is_filtered, 0),
            _ => Ok(()),
        }
    }

    pub(crate) fn rank(&self) -> usize {
        self.chunk_shape.len()
    }

    /// The number of slots, for a dataset with no unlimited dimension.
    pub(crate) fn slot_count(&self) -> Option<u64> {
        self.max_cells.iter().try_fold(1u64, |count, &cells| count.checked_mul(cells))
    }

    /// The dimensions other than the slowest, with their cell counts, from slow to fast.
    fn faster(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        self.max_cells.iter().copied().enumerate().filter(|&(dim, _)| dim != self.slowest)
    }

    pub(crate) fn slot_of(&self, cell: &[u64]) -> Option<u64> {
        self.faster().try_fold(*cell.get(self.slowest)?, |slot, (dim, cells)| {
            (checked(slot) * cells + *cell.get(dim)?).get()
        })
    }

    pub(crate) fn cell_of(&self, mut slot: u64, cell: &mut [u64]) -> Option<()> {
        for (dim, cells) in self.faster().rev() {
            *cell.get_mut(dim)? = slot.checked_rem(cells)?;
            slot = slot.checked_div(cells)?;
        }
        *cell.get_mut(self.slowest)? = slot;
        Some(())
    }

    /// Moves to the next slot's cell, which saves the divisions of `cell_of`.
    #[inline]
    pub(crate) fn step(&self, cell: &mut [u64]) -> Option<()> {
        for (dim, cells) in self.faster().rev() {
            let coordinate = cell.get_mut(dim)?;
            *coordinate = after(*coordinate);
            if *coordinate < cells {
                return Some(());
            }
            *coordinate = 0;
        }
        let slowest = cell.get_mut(self.slowest)?;
        *slowest = slowest.checked_add(1)?;
        Some(())
    }

    /// The coordinates of a cell's first element. Those of a cell far outside any extent stop at
    /// the largest number.
    #[inline]
    pub(crate) fn start_of(&self, cell: &[u64]) -> impl Iterator<Item = u64> {
        cell.iter().zip(&*self.chunk_shape).map(|(cell, chunk)| cell.saturating_mul(*chunk))
    }
}
