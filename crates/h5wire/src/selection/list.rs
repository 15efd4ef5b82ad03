//! Lists of points and of blocks.

use core::num::NonZeroUsize;

use super::{Broken, valid_rank};
use crate::coords::{Coordinate, with_slice};
use crate::internal::checked;
use crate::limits::MAX_RANK;
use crate::{Coords, Reason};

/// Runs `$body` with the common ranks as constants, so that loops over dimensions unroll. Small
/// targets keep to one copy of the code.
macro_rules! with_rank {
    ($value:expr, |$rank:ident| $body:expr) => {
        match $value {
            #[cfg(target_pointer_width = "64")]
            1 => {
                let $rank = 1usize;
                $body
            }
            #[cfg(target_pointer_width = "64")]
            2 => {
                let $rank = 2usize;
                $body
            }
            #[cfg(target_pointer_width = "64")]
            3 => {
                let $rank = 3usize;
                $body
            }
            $rank => $body,
        }
    };
}
pub(super) use with_rank;

/// The points of a selection, in their stored order.
#[derive(Clone, Copy, Debug)]
pub struct Points<'a> {
    rank: usize,
    pub(super) coords: Coords<'a>,
}

impl<'a> Points<'a> {
    pub(super) fn new(rank: usize, coords: Coords<'a>) -> Result<Self, Broken> {
        let whole = coords.len().checked_rem(valid_rank(rank)?) == Some(0);
        if whole {
            Ok(Self { rank, coords })
        } else {
            Err((Reason::RankMismatch, coords.len() as u64))
        }
    }

    pub(super) fn rank(self) -> usize {
        self.rank
    }

    /// The number of points, repeats included.
    pub fn len(self) -> usize {
        self.coords.len().checked_div(self.rank).unwrap_or(0)
    }

    /// Whether there are no points.
    pub fn is_empty(self) -> bool {
        self.coords.is_empty()
    }

    /// The coordinates of one point.
    #[inline]
    pub fn get(self, index: usize) -> Option<Coords<'a>> {
        let (_, rest) = self.coords.split_at(index.checked_mul(self.rank)?)?;
        Some(rest.split_at(self.rank)?.0)
    }

    /// The coordinates of all the points, one point after another.
    pub fn coordinates(self) -> Coords<'a> {
        self.coords
    }

    /// Whether every point is inside the extent, in one pass.
    pub(super) fn is_inside(self, dims: Coords<'_>) -> bool {
        let sizes = unpack(dims);
        with_slice!(self.coords, |list| with_rank!(self.rank, |rank| inside(list, rank, &sizes)))
    }

    /// The least and the greatest coordinate in `dim`.
    pub(super) fn reach(self, dim: usize) -> Option<(u64, u64)> {
        let step = NonZeroUsize::new(self.rank)?.get();
        let (mut low, mut high) = (u64::MAX, 0);
        with_slice!(self.coords, |coords| {
            let mut at = dim;
            while let Some(value) = coords.get(at) {
                (low, high) = (low.min(value.value()), high.max(value.value()));
                at = at.checked_add(step)?;
            }
        });
        (low <= high).then_some((low, high))
    }
}

/// The blocks of a hyperslab, as they are listed.
#[derive(Clone, Copy, Debug)]
pub struct Blocks<'a> {
    /// Each block's first element, then its last.
    pub(super) corners: Points<'a>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(rank: usize, coords: Coords<'a>) -> Result<Self, Broken> {
        let corners = Points::new(rank, coords)?;
        if !corners.len().is_multiple_of(2) {
            return Err((Reason::RankMismatch, coords.len() as u64));
        }
        let fault = with_slice!(coords, |list| with_rank!(rank, |rank| first_fault(list, rank)));
        fault.map_or(Ok(Self { corners }), |reason| Err((reason, 0)))
    }

    pub(super) fn rank(self) -> usize {
        self.corners.rank
    }

    /// The number of blocks.
    pub fn len(self) -> usize {
        self.corners.len() / 2
    }

    /// Whether there are no blocks.
    pub fn is_empty(self) -> bool {
        self.corners.is_empty()
    }

    /// The coordinates of a block's first element and of its last.
    #[inline]
    pub fn get(self, index: usize) -> Option<(Coords<'a>, Coords<'a>)> {
        let first = index.checked_mul(2)?;
        self.corners.get(first).zip(self.corners.get(first | 1))
    }

    /// The corners of all the blocks, one block after another.
    pub fn corners(self) -> Coords<'a> {
        self.corners.coords
    }

    /// Whether the blocks are as libhdf5 lists them: in the first dimension where two neighbours
    /// differ, the second starts after the first ends. Such blocks are disjoint.
    pub fn is_sorted(self) -> bool {
        with_slice!(self.corners.coords, |list| with_rank!(self.rank(), |rank| sorted(list, rank)))
    }

    /// The sum of the blocks' sizes, unless it overflows.
    pub(super) fn volume(self) -> Option<u64> {
        let mut total = checked(0);
        for index in 0..self.len() {
            let (first, last) = self.get(index)?;
            let sides = first.iter().zip(last).map(|(first, last)| checked(last) - first + 1);
            total = total + sides.fold(checked(1), |volume, side| volume * side);
        }
        total.get()
    }
}

/// One block of a list whose integers have a known type.
#[derive(Clone, Copy)]
pub(super) struct ListedBlock<'a, T> {
    pub(super) first: &'a [T],
    pub(super) last: &'a [T],
}

impl<'a, T: Coordinate> ListedBlock<'a, T> {
    #[inline(always)]
    pub(super) fn split(list: &'a [T], rank: usize) -> Option<(Self, &'a [T])> {
        let (first, rest) = list.split_at_checked(rank)?;
        let (last, rest) = rest.split_at_checked(rank)?;
        Some((Self { first, last }, rest))
    }

    #[inline(always)]
    pub(super) fn side(self, dim: usize) -> Option<(u64, u64)> {
        Some((self.first.get(dim)?.value(), self.last.get(dim)?.value()))
    }

    /// The first dimension in which the blocks differ.
    #[inline(always)]
    pub(super) fn first_difference(self, other: Self) -> Option<usize> {
        (0..self.first.len()).find(|&dim| self.side(dim) != other.side(dim))
    }
}

/// An extent as native integers, for loops that would otherwise match on its width.
pub(super) fn unpack(dims: Coords<'_>) -> [u64; MAX_RANK] {
    let mut sizes = [0; MAX_RANK];
    sizes.iter_mut().zip(dims).for_each(|(size, dim)| *size = dim);
    sizes
}

#[inline(always)]
fn inside<T: Coordinate>(mut list: &[T], rank: usize, sizes: &[u64; MAX_RANK]) -> bool {
    while let Some((point, rest)) = list.split_at_checked(rank) {
        if point.iter().zip(sizes).any(|(at, &size)| at.value() >= size) {
            return false;
        }
        list = rest;
    }
    true
}

#[inline(always)]
fn first_fault<T: Coordinate>(mut list: &[T], rank: usize) -> Option<Reason> {
    while let Some((block, rest)) = ListedBlock::split(list, rank) {
        for (first, last) in block.first.iter().zip(block.last) {
            match last.value().checked_sub(first.value()) {
                None => return Some(Reason::BlockOrder),
                // A side of all ones would read as "unlimited".
                Some(distance) if distance >= u64::MAX - 1 => return Some(Reason::Overflow),
                Some(_) => {}
            }
        }
        list = rest;
    }
    None
}

#[inline(always)]
fn sorted<T: Coordinate>(list: &[T], rank: usize) -> bool {
    let Some((mut block, mut list)) = ListedBlock::split(list, rank) else { return true };
    while let Some((next, rest)) = ListedBlock::split(list, rank) {
        let sides =
            block.first_difference(next).and_then(|dim| block.side(dim).zip(next.side(dim)));
        if sides.is_none_or(|((_, end), (start, _))| start <= end) {
            return false;
        }
        (block, list) = (next, rest);
    }
    true
}
