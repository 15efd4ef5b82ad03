//! B-trees of both versions.

pub(crate) mod v1;
pub(crate) mod v2;

use core::cmp::Ordering;
use h5wire::internal::after;

/// The way from a root to its next leaf: which child to take at each level, counted from the
/// leaves. Walking down again for each leaf costs little, and needs no stack of nodes.
pub(crate) struct Path<const LEVELS: usize> {
    children: [u16; LEVELS],
    /// The nodes below this level are not yet visited.
    fresh_below: usize,
    is_done: bool,
}

impl<const LEVELS: usize> Path<LEVELS> {
    const START: Self = Self { children: [0; LEVELS], fresh_below: LEVELS, is_done: false };

    fn child(&self, level: u8) -> u16 {
        self.children.get(usize::from(level)).copied().unwrap_or(0)
    }

    fn is_fresh(&self, level: u8) -> bool {
        usize::from(level) < self.fresh_below
    }

    /// Moves to the next child at `turn`, the lowest level that has one.
    fn advance(&mut self, turn: Option<u8>) {
        self.is_done = turn.is_none();
        self.fresh_below = turn.map_or(0, usize::from);
        if let Some([below @ .., child]) = self.children.get_mut(..=self.fresh_below) {
            below.fill(0);
            *child = after(*child);
        }
    }
}

/// Binary search over `count` entries, which `compare` holds against the target. As with
/// `slice::binary_search`, `Err` is the number of entries below the target.
pub(crate) fn search<E>(
    count: u16,
    mut compare: impl FnMut(u16) -> Result<Ordering, E>,
) -> Result<Result<u16, u16>, E> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = u16::midpoint(low, high);
        match compare(middle)? {
            Ordering::Equal => return Ok(Ok(middle)),
            Ordering::Less => low = after(middle),
            Ordering::Greater => high = middle,
        }
    }
    Ok(Err(low))
}
