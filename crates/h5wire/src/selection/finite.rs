//! Regular hyperslabs once nothing in them is unlimited. "All" and clipped selections are such too.
//!
//! Start 1, stride 4, count 3 and block 2, clipped to a size of 10, select five coordinates. An
//! *index* counts the selected coordinates only:
//!
//! ```text
//! coordinate  0 1 2 3 4 5 6 7 8 9
//! selected    . x x . . x x . . x      three blocks, of which the last is cut
//! index         0 1     2 3     4
//! ```
//!
//! [`FiniteAxis::coordinate`] leads from an index to its coordinate, and
//! [`FiniteAxis::count_below`] back. Every count, box, run and read plan is built on those two.
//!
//! A selection is refused when it is made unless its last coordinate fits 64 bits. That bounds all
//! the arithmetic here.

use core::num::NonZeroU64;

use super::{Axes, Run};
use crate::Coords;
use crate::internal::Bounded;

/// The coordinates selected in one dimension: evenly spaced blocks, of which the last may be cut.
/// Blocks that would touch are joined into one.
#[derive(Clone, Copy, Debug)]
pub struct FiniteAxis {
    /// The first coordinate.
    pub start: Bounded,
    /// How many coordinates are selected.
    pub len: Bounded,
    /// Both are the largest number if there is one block, so that no formula divides for it.
    stride: NonZeroU64,
    block: NonZeroU64,
}

impl FiniteAxis {
    pub(super) const EMPTY: Self = Self::contiguous(Bounded(0), Bounded(0));

    /// Stands for a dimension that does not exist, as for a scalar.
    pub(super) const UNIT: Self = Self::contiguous(Bounded(0), Bounded(1));

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn new(start: Bounded, stride: u64, block: u64, len: Bounded) -> Self {
        match (NonZeroU64::new(stride), NonZeroU64::new(block)) {
            (Some(stride), Some(block)) if stride > block && len > block.get() => {
                Self { start, len, stride, block }
            }
            _ => Self::contiguous(start, len),
        }
    }

    /// One block.
    #[inline]
    pub const fn contiguous(start: Bounded, len: Bounded) -> Self {
        Self { start, len, stride: NonZeroU64::MAX, block: NonZeroU64::MAX }
    }

    /// One block, from a list that gives its first and its last coordinate.
    #[inline]
    pub fn between(first: u64, last: u64) -> Self {
        Self::contiguous(Bounded(first), Bounded(last) - first + 1)
    }

    /// Whether there are no gaps.
    #[inline]
    pub fn is_contiguous(self) -> bool {
        self.len <= self.block.get()
    }

    /// The size of a whole block, if the axis has gaps, and else the largest number.
    #[inline]
    pub fn block(self) -> NonZeroU64 {
        self.block
    }

    /// The distance between the starts of two blocks, if the axis has gaps.
    #[inline]
    pub fn stride(self) -> Bounded {
        Bounded(self.stride.get())
    }

    /// The coordinate that has `index`.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn coordinate(&self, index: Bounded) -> Bounded {
        if index < self.block.get() {
            return self.start + index;
        }
        self.start + index / self.block * self.stride() + index % self.block
    }

    /// How many selected coordinates are below `limit`, which is the index of the first that is not.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn count_below(&self, limit: Bounded) -> Bounded {
        let (reach, block) = (limit.excess_over(self.start), Bounded(self.block.get()));
        if reach <= block {
            return reach.min(self.len);
        }
        (reach / self.stride * block + (reach % self.stride).min(block)).min(self.len)
    }

    /// The last coordinate, of an axis that is not empty.
    #[inline]
    pub(super) fn last(self) -> Bounded {
        self.coordinate(self.len - 1)
    }

    #[inline]
    pub(super) fn block_count(self) -> u64 {
        self.len.0.div_ceil(self.block.get())
    }

    /// The block of this `number`, which is below the count.
    pub(super) fn nth_block(self, number: u64) -> Run {
        let index = Bounded(number) * self.block.get();
        Run { start: self.coordinate(index).0, len: (self.len - index).0.min(self.block.get()) }
    }

    /// Removes the first block.
    #[inline]
    pub(super) fn pop_block(&mut self) -> Option<Run> {
        let len = NonZeroU64::new(self.len.0)?.min(self.block).get();
        let block = Run { start: self.start.0, len };
        // Behind the last block this may wrap, and the axis is then empty.
        self.start.0 = self.start.0.wrapping_add(self.stride.get());
        self.len -= len;
        Some(block)
    }

    /// Removes the first block, unless it is the last.
    #[inline(always)]
    pub(super) fn pop_inner_block(&mut self) -> Option<Run> {
        let block = Run { start: self.start.0, len: self.block.get() };
        self.len.0 = self.len.0.checked_sub(block.len).filter(|&len| len > 0)?;
        self.start += self.stride();
        Some(block)
    }

    /// The same axis where each coordinate stands for `pitch` elements of an extent that holds it.
    pub(super) fn scaled(self, pitch: Bounded) -> Self {
        let (start, len) = (self.start * pitch, self.len * pitch);
        if self.is_contiguous() {
            return Self::contiguous(start, len);
        }
        Self::new(start, (pitch * self.stride()).0, (pitch * self.block.get()).0, len)
    }
}

/// A selection that is the product of one [`FiniteAxis`] for each dimension.
#[derive(Clone, Copy, Debug)]
pub enum FiniteAxes<'a> {
    /// These axes, of which an unlimited one is clipped to this size.
    Clipped(Axes<'a>, u64),
    /// These axes in this extent, which gives the size of each that is "all" or is left out.
    Within(&'a [super::Axis], Coords<'a>),
}

impl FiniteAxes<'_> {
    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        match self {
            Self::Clipped(axes, _) => axes.len(),
            Self::Within(_, extent) => extent.len(),
        }
    }

    /// A dimension that does not exist has the one coordinate 0.
    pub fn axis(&self, dim: usize) -> FiniteAxis {
        let (axis, size) = match self {
            Self::Clipped(axes, size) => (axes.get(dim), Some(*size)),
            Self::Within(axes, extent) => {
                (Some(axes.get(dim).copied().unwrap_or(super::Axis::ALL)), extent.get(dim))
            }
        };
        axis.zip(size).map_or(FiniteAxis::UNIT, |(axis, size)| axis.clipped(size))
    }

    /// The number of elements, unless it overflows.
    pub fn element_count(&self) -> Option<u64> {
        self.product(self.rank(), |axis| axis.len.0)
    }

    /// The product of `measure` over the first `rank` dimensions, unless it overflows.
    #[inline]
    pub(super) fn product(&self, rank: usize, measure: fn(FiniteAxis) -> u64) -> Option<u64> {
        (0..rank).try_fold(1, |product: u64, dim| product.checked_mul(measure(self.axis(dim))))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Axis;
    use super::*;

    fn example() -> FiniteAxis {
        Axis::new(1, 4, Axis::UNLIMITED, 2).clipped(10)
    }

    #[test]
    fn indexes_and_coordinates_lead_to_each_other() {
        let axis = example();
        assert_eq!((axis.len.0, axis.last().0), (5, 9));
        assert_eq!([0, 1, 2, 3, 4].map(|index| axis.coordinate(Bounded(index)).0), [1, 2, 5, 6, 9]);
        let below = [0, 1, 2, 3, 5, 6, 9, 10, u64::MAX].map(|at| axis.count_below(Bounded(at)).0);
        assert_eq!(below, [0, 0, 1, 2, 2, 3, 4, 5, 5]);
    }

    #[test]
    fn the_last_block_is_cut() {
        let mut axis = example();
        assert_eq!((axis.block_count(), axis.nth_block(2)), (3, Run { start: 9, len: 1 }));
        let blocks = core::iter::from_fn(|| axis.pop_block());
        assert!(blocks.map(|block| (block.start, block.len)).eq([(1, 2), (5, 2), (9, 1)]));
    }

    #[test]
    fn blocks_that_touch_are_one() {
        let axis = Axis::new(3, 2, 4, 2).clipped(u64::MAX);
        assert_eq!((axis.block_count(), axis.nth_block(0)), (1, Run { start: 3, len: 8 }));
    }
}
