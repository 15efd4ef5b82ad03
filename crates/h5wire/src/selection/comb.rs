//! The geometry that "all", regular and clipped selections share.
//!
//! A selection is checked when it is made, so that no selected coordinate overflows. The wrapping
//! operations here are exact for every result that is used.

use core::num::NonZeroU64;

use super::{Axes, Run};
use crate::Coords;

/// The coordinates selected in one dimension: evenly spaced teeth, of which the last may be cut.
/// Teeth never touch. An *index* counts selected coordinates only.
#[derive(Clone, Copy, Debug)]
pub struct Comb {
    /// The first coordinate.
    pub start: u64,
    /// How many coordinates are selected.
    pub len: u64,
    stride: NonZeroU64,
    block: NonZeroU64,
}

impl Comb {
    #[inline]
    pub(super) fn new(start: u64, stride: u64, block: u64, len: u64) -> Self {
        match (NonZeroU64::new(stride), NonZeroU64::new(block)) {
            (Some(stride), Some(block)) if stride > block && len > block.get() => {
                Self { start, len, stride, block }
            }
            _ => Self::solid(start, len),
        }
    }

    /// One tooth.
    #[inline]
    pub fn solid(start: u64, len: u64) -> Self {
        Self { start, len, stride: NonZeroU64::MAX, block: NonZeroU64::MAX }
    }

    /// Whether there are no gaps.
    #[inline]
    pub fn is_solid(self) -> bool {
        self.len <= self.block.get()
    }

    /// The coordinate that has `index`.
    #[inline]
    pub fn coordinate(self, index: u64) -> u64 {
        if index < self.block.get() {
            return self.start.wrapping_add(index);
        }
        let tooth = (index / self.block).wrapping_mul(self.stride.get());
        self.start.wrapping_add(tooth).wrapping_add(index % self.block)
    }

    /// How many selected coordinates are below `limit`.
    #[inline]
    pub fn below(self, limit: u64) -> u64 {
        let reach = limit.saturating_sub(self.start);
        if reach <= self.block.get() {
            return reach.min(self.len);
        }
        let whole = (reach / self.stride).wrapping_mul(self.block.get());
        whole.wrapping_add((reach % self.stride).min(self.block.get())).min(self.len)
    }

    /// The last coordinate.
    #[inline]
    pub fn last(self) -> u64 {
        self.coordinate(self.len.wrapping_sub(1))
    }

    /// The width of a whole tooth, and the gap after it.
    #[inline]
    pub fn pattern(self) -> (NonZeroU64, u64) {
        (self.block, self.stride.get().wrapping_sub(self.block.get()))
    }

    #[inline]
    pub(super) fn teeth(self) -> u64 {
        (self.len / self.block).wrapping_add(u64::from(self.len % self.block != 0))
    }

    pub(super) fn tooth(self, number: u64) -> Run {
        let index = number.wrapping_mul(self.block.get());
        Run {
            start: self.coordinate(index),
            len: self.len.wrapping_sub(index).min(self.block.get()),
        }
    }

    /// Removes the first tooth.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<Run> {
        let tooth =
            Run { start: self.start, len: NonZeroU64::new(self.len)?.min(self.block).get() };
        self.start = self.start.wrapping_add(self.stride.get());
        self.len = self.len.wrapping_sub(tooth.len);
        Some(tooth)
    }

    /// Removes the first tooth, unless it is the last.
    #[inline(always)]
    pub(super) fn pop_inner(&mut self) -> Option<Run> {
        let tooth = Run { start: self.start, len: self.block.get() };
        self.len = self.len.checked_sub(tooth.len).filter(|&len| len > 0)?;
        self.start = self.start.wrapping_add(self.stride.get());
        Some(tooth)
    }

    /// The same comb where each coordinate stands for `pitch` elements.
    pub(super) fn scaled(self, pitch: u64) -> Self {
        let scale = |value: u64| value.wrapping_mul(pitch);
        if self.is_solid() {
            return Self::solid(scale(self.start), scale(self.len));
        }
        Self::new(
            scale(self.start),
            scale(self.stride.get()),
            scale(self.block.get()),
            scale(self.len),
        )
    }
}

/// A selection that is the product of one comb for each dimension.
#[derive(Clone, Copy, Debug)]
pub enum Lattice<'a> {
    /// Every element of this extent.
    Whole(Coords<'a>),
    /// The axes, and where an unlimited one is cut.
    Axes(Axes<'a>, u64),
}

impl Lattice<'_> {
    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        match self {
            Self::Whole(dims) => dims.len(),
            Self::Axes(axes, _) => axes.len(),
        }
    }

    /// A dimension that does not exist has the one coordinate 0.
    #[inline]
    pub fn comb(&self, dim: usize) -> Comb {
        let comb = match self {
            Self::Whole(dims) => dims.get(dim).map(|len| Comb::solid(0, len)),
            Self::Axes(axes, clip) => axes.get(dim).map(|axis| axis.comb(*clip)),
        };
        comb.unwrap_or(Comb::solid(0, 1))
    }

    /// The product of `measure` over the first `rank` dimensions, unless it overflows.
    pub(super) fn product(&self, rank: usize, measure: fn(Comb) -> u64) -> Option<u64> {
        (0..rank).try_fold(1, |product: u64, dim| product.checked_mul(measure(self.comb(dim))))
    }
}
