//! Evenly spaced blocks in one dimension.

use core::ops::Range;

use h5wire::selection::Axis;

use super::exact::{Exact, ONE, ZERO};

/// Whole blocks that do not touch: the first begins at `start`, and the last stops before `end`.
/// A lone block has a stride of its own size, so equal sets of coordinates compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    pub(super) start: Exact,
    pub(super) end: Exact,
    pub(super) stride: Exact,
    pub(super) block: Exact,
}

impl Pattern {
    #[inline]
    pub(super) fn single(Range { start, end }: Range<Exact>) -> Self {
        Self { start, end, stride: end - start, block: end - start }
    }

    /// As many whole blocks as fit `range`. The first must.
    #[inline]
    pub(super) fn filling(range: Range<Exact>, stride: Exact, block: Exact) -> Self {
        let Range { start, end } = range;
        if stride == block {
            return Self::single(range);
        }
        match (end - start - block) / stride * stride {
            ZERO => Self::single(start..start + block),
            last => Self { start, end: start + last + block, stride, block },
        }
    }

    #[inline]
    pub(super) fn is_single(self) -> bool {
        self.stride == self.block
    }

    /// The distance after which the pattern repeats, between its ends.
    pub(super) fn period(self) -> Exact {
        if self.is_single() { ONE } else { self.stride }
    }

    /// The number of blocks.
    #[inline]
    pub(super) fn count(self) -> Exact {
        if self.is_single() {
            return ONE;
        }
        (self.end - self.start - self.block) / self.stride + ONE
    }

    /// The number of coordinates.
    #[inline]
    pub(super) fn len(self) -> Exact {
        self.count() * self.block
    }

    pub(super) fn axis(self) -> Axis {
        let stride = if self.is_single() { ONE } else { self.stride };
        Axis::new(self.start.0, stride.0, self.count().0, self.block.0)
    }

    #[inline]
    pub(super) fn runs(self) -> impl Iterator<Item = Range<Exact>> {
        let next =
            move |&start: &Exact| (start + self.block < self.end).then(|| start + self.stride);
        core::iter::successors(Some(self.start), next).map(move |start| start..start + self.block)
    }

    /// The gaps between the blocks of a pattern that has several.
    pub(super) fn gaps(self) -> Self {
        let between = self.start + self.block..self.end - self.block;
        Self::filling(between, self.stride, self.stride - self.block)
    }

    /// How many of the coordinates are below `at`, which lies between the ends.
    #[inline]
    pub(super) fn rank_of(self, at: Exact) -> Exact {
        let distance = at - self.start;
        if distance <= self.block {
            return distance;
        }
        distance / self.stride * self.block + (distance % self.stride).min(self.block)
    }

    /// The coordinate that has `rank` others below it.
    #[inline]
    pub(super) fn coordinate(self, rank: Exact) -> Exact {
        if rank < self.block {
            return self.start + rank;
        }
        self.start + rank / self.block * self.stride + rank % self.block
    }

    /// The first consecutive coordinates at or after `from`.
    #[inline]
    pub(super) fn run_from(self, from: Exact) -> Option<Range<Exact>> {
        if from < self.start + self.block {
            return Some(from.max(self.start)..self.start + self.block);
        } else if from >= self.end {
            return None;
        }
        let phase = (from - self.start) % self.stride;
        let block = if phase < self.block { from - phase } else { from - phase + self.stride };
        Some(from.max(block)..block + self.block)
    }

    /// The first coordinate at or after `from` that both patterns have, in logarithmic time.
    #[inline(always)]
    pub(super) fn first_common(self, other: Self, from: Exact) -> Option<Exact> {
        if self.is_single() && other.is_single() {
            return Some(from.max(self.start).max(other.start))
                .filter(|&at| at < self.end.min(other.end));
        }
        self.search_common(other, from)
    }

    fn search_common(self, other: Self, from: Exact) -> Option<Exact> {
        let run = self.run_from(from.max(other.start))?;
        let theirs = other.run_from(run.start)?.start;
        if theirs < run.end {
            return Some(theirs);
        }
        // Both have several blocks, or these would have ended. One of ours meets one of theirs
        // if its last coordinate lies at most `slack` past the start of theirs.
        let next = self.run_from(run.end)?;
        let slack = (other.block - ONE).advance(self.block - ONE, other.stride);
        let phase = (next.end - ONE - other.start) % other.stride;
        let skipped = if phase <= slack {
            ZERO
        } else {
            let wrap = other.stride - phase;
            first_multiple_in(self.stride % other.stride, other.stride, wrap, wrap + slack)?
        };
        let start = skipped.0.checked_mul(self.stride.0)?.checked_add(next.start.0)?;
        Some(other.run_from(Exact(start))?.start).filter(|&common| common < self.end)
    }
}

/// The least `k` with `low <= k * step % modulus <= high`, where `0 < low <= high < modulus`.
///
/// If no multiple lands there before the first wrap, the question becomes how many wraps it takes.
/// That is the same question on smaller numbers, as in Euclid's algorithm.
fn first_multiple_in(step: Exact, modulus: Exact, low: Exact, high: Exact) -> Option<Exact> {
    if step == ZERO {
        return None;
    } else if (low - ONE) / step < high / step {
        return Some((low - ONE) / step + ONE);
    }
    let wraps = first_multiple_in(modulus % step, step, step - high % step, step - low % step)?;
    let distance = u128::from(wraps.0).checked_mul(modulus.0.into())?.checked_add(low.0.into())?;
    distance.div_ceil(step.0.into()).try_into().ok().map(Exact)
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::{Exact, Pattern};

    #[test]
    fn the_first_common_coordinate_is_that_of_a_search() {
        let patterns: Vec<_> = (1..14)
            .flat_map(|stride| {
                [1, 2, 7]
                    .into_iter()
                    .filter(move |&block| block <= stride)
                    .map(move |block| (stride, block))
            })
            .flat_map(|(stride, block)| [0, 5].map(|start| (start, stride, block)))
            .map(|(start, stride, block)| {
                Pattern::filling(Exact(start)..Exact(120), Exact(stride), Exact(block))
            })
            .collect();
        let has =
            |p: Pattern, at| (p.start..p.end).contains(&at) && (at - p.start) % p.stride < p.block;
        for (&a, &b) in patterns.iter().flat_map(|a| patterns.iter().map(move |b| (a, b))) {
            for from in [0, 6, 7, 30, 100] {
                let expected = (from..120).map(Exact).find(|&at| has(a, at) && has(b, at));
                assert_eq!(a.first_common(b, Exact(from)), expected, "{a:?} {b:?} {from}");
            }
        }
    }
}
