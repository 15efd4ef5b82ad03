//! The selected elements of one cell, and their places in the output.

use h5wire::selection::Comb;

use super::slabs::PerDim;
use super::{Transfer, Walk};

/// `count` runs of `len` elements that are evenly spaced, both in the cell and in the output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Strip {
    pub(crate) from: u64,
    pub(crate) to: u64,
    pub(crate) len: u64,
    pub(crate) count: u64,
    from_step: u64,
    to_step: u64,
}

impl Strip {
    /// The same strip, counted in bytes.
    #[inline]
    pub(crate) fn scaled(self, element_size: u64) -> Self {
        let bytes = |elements: u64| elements.wrapping_mul(element_size);
        Self {
            from: bytes(self.from),
            to: bytes(self.to),
            len: bytes(self.len),
            count: self.count,
            from_step: bytes(self.from_step),
            to_step: bytes(self.to_step),
        }
    }
}

impl Iterator for Strip {
    type Item = Transfer;

    #[inline]
    fn next(&mut self) -> Option<Transfer> {
        self.count = self.count.checked_sub(1)?;
        let Self { from, to, len, .. } = *self;
        (self.from, self.to) = (from.wrapping_add(self.from_step), to.wrapping_add(self.to_step));
        Some(Transfer { from, to, len })
    }
}

/// The strips of a walk's current cell, block by block.
pub(crate) struct Strips<'a> {
    walk: &'a Walk<'a>,
    block: usize,
    /// The place in the output of the block's element with index 0 along each side.
    base: u64,
    /// How far the output moves with each step along a side of the block.
    pitch: PerDim,
    /// How much of the block's part of the cell was given.
    done: u64,
}

/// The `len` indexes from `first` on of a side, which are those in the cell that starts at `origin`.
#[derive(Clone, Copy)]
struct Part {
    side: Comb,
    first: u64,
    len: u64,
    origin: u64,
}

impl Part {
    /// Takes this dimension's digit off a count of steps. Gives the index, and how many are left.
    #[inline]
    fn digit(&self, steps: &mut u64) -> Option<(u64, u64)> {
        let mut digit = *steps;
        *steps = 0;
        if digit >= self.len {
            (*steps, digit) = (digit.checked_div(self.len)?, digit.checked_rem(self.len)?);
        }
        Some((self.first.wrapping_add(digit), self.len.wrapping_sub(digit)))
    }

    #[inline]
    fn place(&self, index: u64) -> u64 {
        self.side.coordinate(index).wrapping_sub(self.origin)
    }

    /// How many of the `left` coordinates from `index` on are adjacent.
    #[inline]
    fn adjacent(&self, index: u64, left: u64) -> u64 {
        let (tooth, _) = self.side.pattern();
        if self.side.is_solid() { left } else { left.min(tooth.get().wrapping_sub(index % tooth)) }
    }

    #[inline]
    fn stride(&self) -> u64 {
        let (tooth, gap) = self.side.pattern();
        tooth.get().wrapping_add(gap)
    }
}

impl<'a> Strips<'a> {
    #[inline]
    pub(crate) fn new(walk: &'a Walk<'a>) -> Self {
        let Walk { cursor, slab, .. } = walk;
        let mut strips = Self { walk, block: cursor.block, base: 0, pitch: PerDim::ZEROS, done: 0 };
        strips.enter_groups(slab.dim);
        let passed = cursor.index.get(slab.dim).wrapping_mul(strips.pitch.get(slab.dim));
        strips.base = cursor.position.wrapping_sub(passed);
        strips
    }

    /// Measures the groups that the block is the first of, which are those from `dim` on.
    #[inline]
    fn enter_groups(&mut self, dim: usize) {
        let Walk { blocks, slab, .. } = self.walk;
        if blocks.count == 1 && blocks.point_batch.is_none() {
            (dim..blocks.rank).rfold(1u64, |pitch, dim| {
                self.pitch.set(dim, pitch);
                pitch.wrapping_mul(blocks.side(0, dim).len)
            });
        } else if self.block < slab.end && blocks.point_batch.is_none() {
            for dim in dim..blocks.rank {
                self.pitch.set(dim, blocks.group(self.block, dim).0);
            }
        }
    }

    /// In the output, the next block's first element follows this block's last.
    #[inline]
    fn leave_block(&mut self) {
        let (Walk { blocks, slab, .. }, block) = (self.walk, self.block);
        (self.block, self.done) = (block.wrapping_add(1), 0);
        if self.block >= slab.end {
            return;
        }
        self.base = self.base.wrapping_add(1);
        if blocks.point_batch.is_none()
            && let Some(fork) = blocks.fork(block)
        {
            for dim in fork..blocks.rank {
                let steps = blocks.side(block, dim).len.wrapping_sub(1);
                self.base = self.base.wrapping_add(steps.wrapping_mul(self.pitch.get(dim)));
            }
            self.enter_groups(fork);
        }
    }

    #[inline]
    fn part(&self, dim: usize) -> Option<Part> {
        let Walk { blocks, cursor, slab, cell } = self.walk;
        let side = blocks.side(self.block, dim);
        let (origin, stop) = blocks.reach(dim, cell.get(dim));
        let (first, end) = if dim >= self.walk.first_free_dim() {
            (side.below(origin), side.below(stop))
        } else if dim == slab.dim {
            (side.below(slab.start), side.below(slab.stop))
        } else {
            (cursor.index.get(dim), cursor.index.get(dim).wrapping_add(1))
        };
        (first < end).then_some(Part { side, first, len: end.wrapping_sub(first), origin })
    }

    /// The block's next strip, and whether it is the last. `None` if the block misses the cell.
    #[inline]
    fn strip(&mut self) -> Option<(Strip, bool)> {
        let blocks = &self.walk.blocks;
        // Trailing dimensions that are whole in the cell and in the output become one unit.
        let (mut dim, mut unit) = (blocks.last_dim(), 1u64);
        let mut part = self.part(dim)?;
        while let Some(slower) = dim.checked_sub(1)
            && part.len == blocks.cell_size(dim)
            && self.pitch.get(slower) == unit.wrapping_mul(part.len)
        {
            (dim, unit, part) = (slower, unit.wrapping_mul(part.len), self.part(slower)?);
        }

        let mut steps = self.done;
        let (index, left) = part.digit(&mut steps)?;
        let run = part.adjacent(index, left);
        let (tooth, _) = part.side.pattern();
        let mut strip = Strip {
            from: part.place(index).wrapping_mul(unit),
            to: index.wrapping_mul(self.pitch.get(dim)).wrapping_add(self.base),
            len: run.wrapping_mul(unit),
            count: if run == tooth.get() { left / tooth } else { 1 },
            from_step: part.stride().wrapping_mul(unit),
            to_step: run.wrapping_mul(unit),
        };
        let (mut is_whole_row, mut total) = (run == part.len, part.len);
        let mut from_pitch = unit.wrapping_mul(blocks.cell_size(dim));
        for dim in (0..dim).rev() {
            let (part, to_pitch) = (self.part(dim)?, self.pitch.get(dim));
            let (index, left) = part.digit(&mut steps)?;
            strip.from = part.place(index).wrapping_mul(from_pitch).wrapping_add(strip.from);
            strip.to = index.wrapping_mul(to_pitch).wrapping_add(strip.to);
            if core::mem::take(&mut is_whole_row) {
                (strip.count, strip.from_step) = match part.side.pattern().0.get() {
                    1 => (left, part.stride().wrapping_mul(from_pitch)),
                    _ => (part.adjacent(index, left), from_pitch),
                };
                strip.to_step = to_pitch;
            }
            total = total.wrapping_mul(part.len);
            from_pitch = from_pitch.wrapping_mul(blocks.cell_size(dim));
        }
        self.done = run.wrapping_mul(strip.count).wrapping_add(self.done);
        Some((strip, self.done == total))
    }
}

impl Iterator for Strips<'_> {
    type Item = Strip;

    #[inline]
    fn next(&mut self) -> Option<Strip> {
        while self.block < self.walk.slab.end {
            let found = self.strip();
            if found.is_none_or(|(_, is_last)| is_last) {
                self.leave_block();
            }
            if let Some((strip, _)) = found {
                return Some(strip);
            }
        }
        None
    }
}
