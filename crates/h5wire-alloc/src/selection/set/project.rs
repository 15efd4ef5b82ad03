//! The projection of an intersection from one set onto another.
//!
//! Two sets of equal size pair their elements in row-major order. The first step marks the
//! *indexes* of the elements of `from` that are in `within`. The second picks the elements of
//! `onto` that have those indexes.
//!
//! ```text
//! from     x x x x      within   x . x .      indexes  x . x . x . x . x . x .
//!          x x x x               x . x .
//!          x x x x               x . x .      onto     x x x x x x     result  x . x . x .
//!                                                      x x x x x x             x . x . x .
//! ```
//!
//! The marks are nested repetitions: here, 3 times (2 times `x .`). Rows of `onto` that fall in a
//! repetition repeat too, so only one period of them is worked out.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use super::exact::{Exact, ONE, ZERO};
use super::pattern::Pattern;
use super::pieces::Piece;
use super::tree::{Budget, LastResult, Limited, Section, Span};

/// Which of the indexes below some length are marked. At least one is.
#[derive(Clone)]
pub(super) enum Marks {
    All,
    Some { length: Exact, stretches: Rc<[Stretch]> },
}

/// Indexes that hold copies of `unit`, of which the last may be cut.
pub(super) struct Stretch {
    pub(super) indexes: Range<Exact>,
    pub(super) unit: Marks,
}

#[derive(Default)]
struct Stretches(Vec<Stretch>);

impl Stretches {
    #[inline]
    fn push(&mut self, indexes: Range<Exact>, unit: Marks) {
        match (self.0.last_mut(), &unit) {
            (Some(Stretch { indexes: last, unit: Marks::All }), Marks::All)
                if last.end == indexes.start =>
            {
                last.end = indexes.end;
            }
            _ => self.0.push(Stretch { indexes, unit }),
        }
    }

    fn finish(self, length: Exact) -> Option<Marks> {
        match self.0.as_slice() {
            [] => None,
            [Stretch { indexes, unit: Marks::All }] if *indexes == (ZERO..length) => {
                Some(Marks::All)
            }
            _ => Some(Marks::Some { length, stretches: self.0.into() }),
        }
    }
}

/// Marks the elements of `from` that are in `within`.
pub(super) fn mark(
    from: &Section,
    within: &Section,
    budget: &mut Budget,
) -> Limited<Option<Marks>> {
    if from.is(within) {
        return Ok(Some(Marks::All));
    }
    let (mut a, mut b) = (Piece::first(from.spans()), Piece::first(within.spans()));
    let (mut out, mut last) = (Stretches::default(), LastResult::NONE);
    while let (Some(first), Some(second)) = (a, b) {
        budget.spend(1)?;
        let (p, q) = (first.pattern, second.pattern);
        let inner @ [ours, theirs] = [&first.span.inner, &second.span.inner];
        let zone = p.start.max(q.start)..p.end.min(q.end);
        let at = zone.start.max(zone.end);
        if !zone.is_empty()
            && let Some(start) = p.first_common(q, zone.start)
            && let Some(unit) = last.get_or(inner, || mark(ours, theirs, budget))?
        {
            let rows = Rows { span: first.span, within: q, unit };
            rows.mark(p, start..zone.end, ZERO, &mut out, budget)?;
        }
        (a, b) = (first.after(at), second.after(at));
    }
    Ok(out.finish(from.elements()))
}

/// A span of `from`, whose rows have the marks `unit` if their coordinate is in `within`.
struct Rows<'a> {
    span: &'a Span,
    within: Pattern,
    unit: Marks,
}

impl Rows<'_> {
    /// The index of the first element at or after the coordinate `at`.
    #[inline]
    fn index(&self, at: Exact) -> Exact {
        self.span.before + self.span.pattern.rank_of(at) * self.span.inner.elements()
    }

    /// Marks the rows in `zone`, counting indexes from `origin`. `own` is the span's pattern, or
    /// one block of it.
    fn mark(
        &self,
        own: Pattern,
        mut zone: Range<Exact>,
        origin: Exact,
        out: &mut Stretches,
        budget: &mut Budget,
    ) -> Limited<()> {
        let indexes =
            |rows: Range<Exact>| self.index(rows.start) - origin..self.index(rows.end) - origin;
        if self.within.is_single() {
            out.push(indexes(zone), self.unit.clone());
            return Ok(());
        }
        if let Some(period) = own.period().lcm_below(self.within.stride, zone.end - zone.start) {
            let (first, mut sample) = (zone.start..zone.start + period, Stretches::default());
            let length = self.index(first.end) - self.index(first.start);
            self.mark(own, first, self.index(zone.start), &mut sample, budget)?;
            sample
                .finish(length)
                .into_iter()
                .for_each(|unit| out.push(indexes(zone.clone()), unit));
            return Ok(());
        }
        while let Some(start) =
            own.first_common(self.within, zone.start).filter(|&at| at < zone.end)
        {
            budget.spend(1)?;
            let end_of = |pattern: Pattern| {
                pattern.run_from(start).map_or(zone.end, |run| run.end.min(zone.end))
            };
            if !own.is_single() && end_of(own) > end_of(self.within) {
                zone.start = end_of(own);
                let block = start..zone.start;
                self.mark(Pattern::single(block.clone()), block, origin, out, budget)?;
                continue;
            }
            // The rows are consecutive up to the next one of ours that is in a gap of theirs.
            let unmarked = own.first_common(self.within.gaps(), start);
            zone.start = unmarked.map_or(zone.end, |at| at.min(zone.end));
            out.push(indexes(start..zone.start), self.unit.clone());
        }
        Ok(())
    }
}

impl Marks {
    /// The marks of a list of `length` points, from the ascending indexes of those that have one.
    pub(super) fn of(indexes: impl Iterator<Item = Exact>, length: Exact) -> Option<Self> {
        let mut out = Stretches::default();
        indexes.for_each(|index| out.push(index..index + ONE, Self::All));
        out.finish(length)
    }
}
