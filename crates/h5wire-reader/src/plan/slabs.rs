//! Cuts a selection into slabs.

use h5wire::limits::MAX_RANK;

use super::Blocks;

/// One number for each dimension.
#[derive(Clone)]
pub(super) struct PerDim(pub(super) [u64; MAX_RANK]);

impl PerDim {
    pub(super) const ZEROS: Self = Self([0; MAX_RANK]);

    #[inline]
    pub(super) fn get(&self, dim: usize) -> u64 {
        self.0.get(dim).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn set(&mut self, dim: usize, value: u64) {
        if let Some(slot) = self.0.get_mut(dim) {
            *slot = value;
        }
    }
}

/// The selected elements that have one coordinate in each dimension before `dim`, and lie in
/// `start..stop`, which is inside one cell, in `dim`. A slab of points is any run of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Slab {
    pub(super) dim: usize,
    pub(super) start: u64,
    pub(super) stop: u64,
    /// The block behind the last that it has a part of.
    pub(super) end: usize,
    pub(super) len: u64,
    /// Whether more room would have made it larger.
    pub(super) is_cut: bool,
}

/// The first element of a slab.
#[derive(Clone)]
pub(crate) struct Cursor {
    /// How many elements come before it.
    pub(crate) position: u64,
    pub(super) block: usize,
    /// Its index along each side of the block.
    pub(super) index: PerDim,
    /// The first dimension behind which it is the first element of its group.
    dim: usize,
}

impl Cursor {
    pub(super) const START: Self = Self { position: 0, block: 0, index: PerDim::ZEROS, dim: 0 };

    /// The largest slab from here on that has at most `room` elements.
    pub(super) fn slab(&self, blocks: &Blocks<'_>, room: u64) -> Option<Slab> {
        let left = blocks.element_count.wrapping_sub(self.position);
        if left.min(room) == 0 {
            return None;
        }
        if let Some(batch) = blocks.point_batch {
            let len = batch.min(left).min(room);
            let end = self.block.wrapping_add(usize::try_from(len).ok()?);
            return Some(Slab { end, len, is_cut: len < batch.min(left), ..Slab::default() });
        }
        let mut is_cut = false;
        (self.dim..blocks.rank).find_map(|dim| {
            let slab = self.along(blocks, dim, room);
            is_cut |= slab.is_cut;
            // A flat slab of a list is cut further, so that each cell looks at fewer blocks.
            let is_flat = blocks.count > 1 && slab.stop.wrapping_sub(slab.start) == 1;
            let is_settled = dim == blocks.last_dim() || (slab.len > 0 && !is_flat);
            is_settled.then_some(Slab { is_cut, ..slab })
        })
    }

    /// Takes whole cross-sections along `dim`, up to the end of the cell or of the room. The slab
    /// is empty if none fits, or if they have too many blocks.
    fn along(&self, blocks: &Blocks<'_>, dim: usize, room: u64) -> Slab {
        let (mut block, mut index) = (self.block, self.index.get(dim));
        let start = blocks.side(block, dim).coordinate(index);
        let (_, limit) = blocks.reach(dim, blocks.cell_of(dim, start));
        let mut slab = Slab { dim, start, stop: start, ..Slab::default() };
        loop {
            let side = blocks.side(block, dim);
            let wanted = side.below(limit).wrapping_sub(index);
            if wanted == 0 {
                return slab;
            }
            let (pitch, end) = blocks.group(block, dim);
            if blocks.is_crowd(end.wrapping_sub(self.block), dim) {
                return Slab::default();
            }
            let taken = wanted.min(room.wrapping_sub(slab.len).checked_div(pitch).unwrap_or(0));
            if let Some(more) = taken.checked_sub(1) {
                slab.len = slab.len.wrapping_add(taken.wrapping_mul(pitch));
                slab.stop = side.coordinate(index.wrapping_add(more)).wrapping_add(1);
                slab.end = end;
            }
            slab.is_cut = taken < wanted;
            if slab.is_cut || blocks.fork(end.wrapping_sub(1)) != Some(dim) {
                return slab;
            }
            (block, index) = (end, 0);
        }
    }

    /// Moves behind the slab that starts here.
    pub(super) fn pass(&mut self, blocks: &Blocks<'_>, slab: &Slab) {
        self.position = self.position.wrapping_add(slab.len);
        self.block = slab.end;
        if blocks.point_batch.is_some() {
            return;
        }
        let last = slab.end.wrapping_sub(1);
        for dim in (0..=slab.dim).rev() {
            let side = blocks.side(last, dim);
            let next = match dim == slab.dim {
                true => side.below(slab.stop),
                false => self.index.get(dim).wrapping_add(1),
            };
            self.dim = dim;
            if next < side.len {
                self.index.set(dim, next);
                self.block = blocks.group_start(last, dim);
                return;
            }
            self.index.set(dim, 0);
            if blocks.fork(last) == Some(dim) {
                return;
            }
        }
    }
}
