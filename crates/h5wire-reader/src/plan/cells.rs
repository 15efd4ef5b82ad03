//! Visits the cells that a selection touches: slab by slab, and in row-major order within each.

use super::Blocks;
use super::slabs::{Cursor, PerDim, Slab};

pub(crate) struct Walk<'a> {
    pub(crate) blocks: Blocks<'a>,
    pub(crate) cursor: Cursor,
    /// The slab at the cursor. It is empty while the walk is in no cell.
    pub(super) slab: Slab,
    pub(super) cell: PerDim,
}

/// A cell that equals the current one before `dim`, is `cell` in it, and is the first that `block`
/// touches behind it.
#[derive(Clone, Copy)]
struct Successor {
    block: usize,
    dim: usize,
    cell: u64,
}

impl<'a> Walk<'a> {
    #[inline]
    pub(crate) fn new(blocks: Blocks<'a>) -> Self {
        Self { blocks, cursor: Cursor::START, slab: Slab::default(), cell: PerDim::ZEROS }
    }

    #[inline]
    pub(crate) fn cell(&self) -> &[u64] {
        self.cell.0.get(..self.blocks.rank).unwrap_or_default()
    }

    /// Moves to the next cell, if there is one whose slab ends by position `limit`.
    #[inline]
    pub(crate) fn next(&mut self, limit: u64) -> bool {
        if self.slab.len == 0 {
            return self.enter_slab(limit, true);
        }
        if let Some(next) = self.least(|block| self.successor(block)) {
            self.enter(next);
            return true;
        }
        self.cursor.pass(&self.blocks, &self.slab);
        self.enter_slab(limit, false)
    }

    /// Goes back to where an earlier slab started.
    pub(crate) fn rewind(&mut self, cursor: &Cursor) {
        self.cursor.clone_from(cursor);
        self.slab = Slab::default();
    }

    /// A slab that is cut shares its chunks with the next one, so only a window's first may be.
    fn enter_slab(&mut self, limit: u64, may_cut: bool) -> bool {
        let slab = self.cursor.slab(&self.blocks, limit.saturating_sub(self.cursor.position));
        self.slab = slab.filter(|slab| may_cut || !slab.is_cut).unwrap_or_default();
        if self.slab.len == 0 {
            return false;
        }
        let dim = self.first_free_dim();
        for fixed in 0..dim {
            let side = self.blocks.side(self.cursor.block, fixed);
            let coordinate = side.coordinate(self.cursor.index.get(fixed));
            self.cell.set(fixed, self.blocks.cell_of(fixed, coordinate));
        }
        if dim < self.blocks.rank {
            let first = |block| Some(Successor { block, dim, cell: self.first_cell(block, dim) });
            self.least(first).inspect(|&first| self.enter(first));
        }
        true
    }

    /// The first dimension in which the slab spans more than one cell.
    #[inline]
    pub(super) fn first_free_dim(&self) -> usize {
        if self.blocks.point_batch.is_some() { 0 } else { self.slab.dim.wrapping_add(1) }
    }

    #[inline]
    fn first_cell(&self, block: usize, dim: usize) -> u64 {
        self.blocks.cell_of(dim, self.blocks.side(block, dim).start)
    }

    /// The first cell behind the current one that `block` touches.
    #[inline]
    fn successor(&self, block: usize) -> Option<Successor> {
        let mut found = None;
        for dim in self.first_free_dim()..self.blocks.rank {
            let side = self.blocks.side(block, dim);
            let (start, stop) = self.blocks.reach(dim, self.cell.get(dim));
            let behind = side.below(stop);
            if behind < side.len {
                let cell = match side.coordinate(behind) {
                    adjacent if adjacent == stop => self.cell.get(dim).wrapping_add(1),
                    further => self.blocks.cell_of(dim, further),
                };
                found = Some(Successor { block, dim, cell });
            }
            if side.below(start) == behind {
                break;
            }
        }
        found
    }

    #[inline]
    fn least(&self, mut candidate: impl FnMut(usize) -> Option<Successor>) -> Option<Successor> {
        if self.blocks.count == 1 {
            return candidate(0);
        }
        (self.cursor.block..self.slab.end).filter_map(candidate).min_by(|a, b| {
            let rest = |block| {
                (a.dim.wrapping_add(1)..self.blocks.rank)
                    .map(move |dim| self.first_cell(block, dim))
            };
            (b.dim, a.cell).cmp(&(a.dim, b.cell)).then_with(|| rest(a.block).cmp(rest(b.block)))
        })
    }

    #[inline]
    fn enter(&mut self, Successor { block, dim, cell }: Successor) {
        self.cell.set(dim, cell);
        for dim in dim.wrapping_add(1)..self.blocks.rank {
            self.cell.set(dim, self.first_cell(block, dim));
        }
    }
}
