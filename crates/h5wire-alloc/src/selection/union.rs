//! The union of any blocks, as libhdf5 lists it.
//!
//! A sorted list is a tree: blocks that share their side in one dimension form a group, whose
//! cross-section is again a sorted list. Two such lists unite in one sweep, and any list in a
//! merge sort of sweeps. The recursion is as deep as the rank plus the logarithm of the length.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use h5wire::internal::checked;

use super::BlockList;
use crate::limits::MAX_UNION_WORK;
use crate::{FormatError, FormatResult};

/// How often the merge sort of blocks that do not overlap can copy each coordinate.
const MERGE_LEVELS: usize = 64;

pub(super) fn unite(list: &BlockList) -> FormatResult<Cow<'_, BlockList>> {
    let budget = (checked(list.corners.len()) * MERGE_LEVELS + MAX_UNION_WORK).to();
    let mut union = Union {
        rank: list.rank,
        width: list.rank.wrapping_mul(2),
        budget: budget.unwrap_or(usize::MAX),
    };
    if union.is_spaced(&list.corners) {
        return Ok(Cow::Borrowed(list));
    }
    let corners = union.of_any(&list.corners).ok_or_else(|| {
        FormatError::unsupported(
            "uniting blocks that split each other into more than the limit allows",
        )
    })?;
    BlockList::new(list.rank, corners.into_owned()).map(Cow::Owned)
}

/// Its methods return `None` when the budget is spent.
struct Union {
    rank: usize,
    /// Coordinates in a block.
    width: usize,
    /// Coordinates that may still be written.
    budget: usize,
}

/// What is left of the leading group of a sorted list, and the groups after it.
#[derive(Clone, Copy)]
struct Group<'a> {
    first: u64,
    last: u64,
    blocks: &'a [u64],
    rest: &'a [u64],
}

impl Union {
    fn side(&self, block: &[u64], dim: usize) -> Option<(u64, u64)> {
        Some((*block.get(dim)?, *block.get(self.rank..)?.get(dim)?))
    }

    /// Whether the list is sorted with a gap between any two groups, and hence canonical.
    fn is_spaced(&self, list: &[u64]) -> bool {
        let blocks = list.chunks_exact(self.width);
        blocks.clone().zip(blocks.skip(1)).all(|(block, next)| {
            let mut sides =
                (0..self.rank).filter_map(|dim| self.side(block, dim).zip(self.side(next, dim)));
            let fork = sides.find(|(side, next)| side != next);
            fork.is_some_and(|((_, end), (start, _))| start.checked_sub(end) > Some(1))
        })
    }

    fn of_any<'a>(&mut self, list: &'a [u64]) -> Option<Cow<'a, [u64]>> {
        if self.is_spaced(list) {
            return Some(Cow::Borrowed(list));
        }
        let (left, right) =
            list.split_at_checked((checked(list.len()) / self.width / 2 * self.width).to()?)?;
        let (left, right) = (self.of_any(left)?, self.of_any(right)?);
        let mut united = Vec::new();
        self.sweep([&left, &right], 0, &mut united)?;
        Some(Cow::Owned(united))
    }

    fn leading_group<'a>(&self, list: &'a [u64], dim: usize) -> Option<Group<'a>> {
        let (first, last) = self.side(list, dim)?;
        let blocks = list.chunks_exact(self.width);
        let members =
            blocks.take_while(|block| self.side(block, dim) == Some((first, last))).count();
        let (blocks, rest) = list.split_at_checked(members.checked_mul(self.width)?)?;
        Some(Group { first, last, blocks, rest })
    }

    /// Appends the union of two sorted lists, setting only the sides from `dim` on.
    fn sweep(&mut self, lists: [&[u64]; 2], dim: usize, out: &mut Vec<u64>) -> Option<()> {
        if dim == self.rank {
            self.budget = self.budget.checked_sub(self.width)?;
            out.resize(out.len().checked_add(self.width)?, 0);
            return Some(());
        }
        let mut groups = lists.map(|list| self.leading_group(list, dim));
        let mut previous = out.len();
        while let Some(first) = groups.iter().flatten().map(|group| group.first).min() {
            // The cross-section stays the same until a group ends or another starts.
            let change = |group: &Group<'_>| {
                if group.first == first { group.last } else { group.first.wrapping_sub(1) }
            };
            let last = groups.iter().flatten().map(change).min()?;
            let mut sections = [[].as_slice(); 2];
            for (section, slot) in sections.iter_mut().zip(&mut groups) {
                let Some(group) = slot.filter(|group| group.first == first) else { continue };
                *section = group.blocks;
                *slot = match last.checked_add(1).filter(|&first| first <= group.last) {
                    Some(first) => Some(Group { first, ..group }),
                    None => self.leading_group(group.rest, dim),
                };
            }
            let current = out.len();
            self.sweep(sections, dim.checked_add(1)?, out)?;
            let (before, added) = (out.get(previous..current)?, out.get(current..)?);
            let joined = self.side(before, dim).filter(|&(_, end)| {
                end.checked_add(1) == Some(first) && self.same_sections(before, added, dim)
            });
            match joined {
                Some(_) => out.truncate(current),
                None => previous = current,
            }
            for block in out.get_mut(previous..)?.chunks_exact_mut(self.width) {
                *block.get_mut(dim)? = joined.map_or(first, |(start, _)| start);
                *block.get_mut(self.rank..)?.get_mut(dim)? = last;
            }
        }
        Some(())
    }

    fn same_sections(&self, a: &[u64], b: &[u64], dim: usize) -> bool {
        let mut pairs = a.chunks_exact(self.width).zip(b.chunks_exact(self.width));
        a.len() == b.len()
            && pairs.all(|(a, b)| {
                (dim..self.rank).skip(1).all(|dim| self.side(a, dim) == self.side(b, dim))
            })
    }
}
