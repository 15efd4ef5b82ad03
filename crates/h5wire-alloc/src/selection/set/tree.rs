//! The tree of spans that stands for a set.
//!
//! A *section* is a set in the dimensions from one on. It lists *spans*: coordinates of that
//! dimension, each with the section of the remaining dimensions that is selected there.
//!
//! ```text
//! x x . x x . x x      rows 0 and 2 -> columns 0..8, 2 of every 3
//! . . . . . . . .      row 3        -> columns 1..4
//! x x . x x . x x
//! . x x x . . . .
//! ```
//!
//! It is libhdf5's span tree, but for one thing: a span is a whole [`Pattern`] of blocks. So a
//! regular hyperslab has one span in each dimension, whatever its counts.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use super::exact::{Exact, ONE, ZERO};
use super::pattern::Pattern;

/// The work has passed its limit.
pub(super) struct OverLimit;

pub(super) type Limited<T> = Result<T, OverLimit>;

/// The steps that an operation may still take. A step stores at most one span.
pub(super) struct Budget(pub(super) u64);

impl Budget {
    #[inline]
    pub(super) fn spend(&mut self, steps: u64) -> Limited<()> {
        self.0 = self.0.checked_sub(steps).ok_or(OverLimit)?;
        Ok(())
    }
}

/// A set that is not empty. Past the last dimension there is only [`ELEMENT`](Self::ELEMENT).
#[derive(Clone, Debug)]
pub(super) struct Section(Option<Rc<Node>>);

#[derive(Debug)]
struct Node {
    spans: Vec<Span>,
    /// Both counts stop at `u64::MAX`.
    elements: u64,
    blocks: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Span {
    pub(super) pattern: Pattern,
    pub(super) inner: Section,
    /// The elements in the section's earlier spans.
    pub(super) before: Exact,
}

impl Section {
    pub(super) const ELEMENT: Self = Self(None);

    #[inline]
    pub(super) fn is_element(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub(super) fn spans(&self) -> &[Span] {
        self.0.as_ref().map_or(&[], |node| &node.spans)
    }

    /// The number of elements, or `u64::MAX` if there are more.
    #[inline]
    pub(super) fn elements(&self) -> Exact {
        Exact(self.0.as_ref().map_or(1, |node| node.elements))
    }

    /// The length of its list of blocks, or `u64::MAX` if it is longer.
    pub(super) fn blocks(&self) -> u64 {
        self.0.as_ref().map_or(1, |node| node.blocks)
    }

    pub(super) fn contains(&self, point: &[u64]) -> bool {
        let inner = point.iter().try_fold(self, |section, &at| {
            let span = seek(section.spans(), Exact(at)).first()?;
            (span.pattern.run_from(Exact(at))?.start == Exact(at)).then_some(&span.inner)
        });
        inner.is_some_and(Self::is_element)
    }

    /// Whether the two are one in memory.
    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    /// Whether the two have the same elements.
    #[inline]
    pub(super) fn equals(&self, other: &Self, budget: &mut Budget) -> Limited<bool> {
        Ok(self.is(other) || self.elements() == other.elements() && self.matches(other, budget)?)
    }

    fn matches(&self, other: &Self, budget: &mut Budget) -> Limited<bool> {
        for (ours, theirs) in self.spans().iter().zip(other.spans()) {
            budget.spend(1)?;
            if ours.pattern != theirs.pattern || !ours.inner.equals(&theirs.inner, budget)? {
                return Ok(false);
            }
        }
        Ok(self.spans().len() == other.spans().len())
    }
}

/// Drops the spans that end at or before `at`.
#[inline]
pub(super) fn seek(spans: &[Span], at: Exact) -> &[Span] {
    match spans {
        [first, ..] if first.pattern.end > at => spans,
        [_, rest @ ..] if rest.first().is_none_or(|next| next.pattern.end > at) => rest,
        _ => spans.get(spans.partition_point(|span| span.pattern.end <= at)..).unwrap_or(&[]),
    }
}

/// Makes a section from its coordinates, in ascending order.
///
/// Touching runs with equal inner sections become one block, and a block joins the span before it
/// if it can. The spans therefore depend only on the elements, not on how they were pushed.
#[derive(Default)]
pub(super) struct Builder {
    spans: Vec<Span>,
}

impl Builder {
    pub(super) fn with_capacity(spans: usize) -> Self {
        Self { spans: Vec::with_capacity(spans) }
    }

    #[inline(always)]
    pub(super) fn push_run(
        &mut self,
        mut run: Range<Exact>,
        inner: &Section,
        budget: &mut Budget,
    ) -> Limited<()> {
        budget.spend(1)?;
        if let Some(Span { pattern: last, inner: theirs, .. }) = self.spans.last_mut()
            && last.end == run.start
            && theirs.equals(inner, budget)?
        {
            // The last block grows, so it leaves its span and is placed anew.
            run.start = last.end - last.block;
            if last.is_single() {
                self.spans.pop();
            } else {
                *last = Pattern::filling(last.start..run.start, last.stride, last.block);
            }
        }
        if let Some(Span { pattern: last, inner: theirs, .. }) = self.spans.last_mut()
            && last.block == run.end - run.start
            && (last.is_single() || run.end - last.end == last.stride)
            && theirs.equals(inner, budget)?
        {
            (last.stride, last.end) = (run.end - last.end, run.end);
        } else {
            let pattern = Pattern::single(run);
            self.spans.push(Span { pattern, inner: inner.clone(), before: ZERO });
        }
        Ok(())
    }

    /// Pushes the part of `pattern` that lies in `range`, in constant time.
    #[inline(always)]
    pub(super) fn push_pattern(
        &mut self,
        pattern: Pattern,
        range: Range<Exact>,
        inner: &Section,
        budget: &mut Budget,
    ) -> Limited<()> {
        match range.start.max(pattern.start)..range.end.min(pattern.end) {
            range if range.is_empty() => Ok(()),
            range if range.end <= pattern.start + pattern.block => {
                self.push_run(range, inner, budget)
            }
            range if range.start >= pattern.end - pattern.block => {
                self.push_run(range, inner, budget)
            }
            range => self.push_blocks(pattern, range, inner, budget),
        }
    }

    fn push_blocks(
        &mut self,
        pattern: Pattern,
        mut range: Range<Exact>,
        inner: &Section,
        budget: &mut Budget,
    ) -> Limited<()> {
        while let Some(run) = pattern.run_from(range.start).filter(|run| run.start < range.end) {
            self.push_run(run.start..run.end.min(range.end), inner, budget)?;
            range.start = run.end;
            if run.end >= range.end {
                break;
            }
            // Once the last span has fallen in step with the pattern, it takes all whole blocks.
            if let Some(Span { pattern: last, .. }) = self.spans.last_mut()
                && (last.stride, last.block) == (pattern.stride, pattern.block)
            {
                *last = Pattern::filling(last.start..range.end, last.stride, last.block);
                range.start = last.end;
            }
        }
        Ok(())
    }

    /// Fills `range` with copies of `sample`, which holds its first `period` coordinates. It takes
    /// constant time if the copies are evenly spaced blocks.
    pub(super) fn push_periodic(
        &mut self,
        sample: Self,
        period: Exact,
        mut range: Range<Exact>,
        budget: &mut Budget,
    ) -> Limited<()> {
        let Some(Span { pattern, inner, .. }) = sample.spans.first() else { return Ok(()) };
        if pattern.block == period {
            return self.push_run(range, inner, budget);
        }
        // A period may begin inside a block. One that begins after the first block does not.
        let first = pattern.start..pattern.start + pattern.block;
        self.push_run(first.clone(), inner, budget)?;
        range.start = first.end;
        let mut turned = Self::default();
        for span in &sample.spans {
            turned.push_pattern(span.pattern, range.clone(), &span.inner, budget)?;
        }
        let again = first.start.advance(period, range.end)..first.end.advance(period, range.end);
        if !again.is_empty() {
            turned.push_run(again, inner, budget)?;
        }

        let length = range.end - range.start;
        if let [Span { pattern, inner, .. }] = turned.spans.as_slice()
            && period < length
            && (pattern.is_single()
                || pattern.count().0.checked_mul(pattern.stride.0) == Some(period.0))
        {
            let stride = period / pattern.count();
            return self.push_every(stride, pattern.block, pattern.start..range.end, inner, budget);
        }
        let copies = (length - ONE) / period + ONE;
        budget.spend(copies.0)?;
        for shift in (0..copies.0).map(|copy| Exact(copy) * period) {
            for Span { pattern, inner, .. } in &turned.spans {
                let moved =
                    pattern.start.advance(shift, range.end)..pattern.end.advance(shift, range.end);
                self.push_every(pattern.stride, pattern.block, moved, inner, budget)?;
            }
        }
        Ok(())
    }

    /// Pushes a block at every `stride` from the start of `range`, whose end may cut the last.
    pub(super) fn push_every(
        &mut self,
        stride: Exact,
        block: Exact,
        range: Range<Exact>,
        inner: &Section,
        budget: &mut Budget,
    ) -> Limited<()> {
        let mut cut = range.clone();
        if range.end - range.start >= block {
            let whole = Pattern::filling(range.clone(), stride, block);
            self.push_pattern(whole, range.clone(), inner, budget)?;
            cut.start = whole.end.advance(stride - block, range.end);
        }
        if cut.is_empty() { Ok(()) } else { self.push_run(cut, inner, budget) }
    }

    /// [`finish`](Self::finish)es the section, and keeps the room for the next.
    pub(super) fn take(&mut self) -> Option<Section> {
        let mut spans = Vec::with_capacity(self.spans.len());
        spans.append(&mut self.spans);
        Self { spans }.finish()
    }

    /// The section, unless nothing was pushed.
    pub(super) fn finish(self) -> Option<Section> {
        let Self { mut spans } = self;
        let (mut elements, mut blocks) = (0u64, 0u64);
        for Span { pattern, inner, before } in &mut spans {
            *before = Exact(elements);
            let count = pattern.count();
            elements = elements
                .saturating_add((count * pattern.block).0.saturating_mul(inner.elements().0));
            blocks = blocks.saturating_add(count.0.saturating_mul(inner.blocks()));
        }
        (!spans.is_empty()).then(|| Section(Some(Rc::new(Node { spans, elements, blocks }))))
    }
}

/// Remembers the last result for two sections. Spans that were cut from one share their inner
/// section, and working it out for each would take time exponential in the rank.
pub(super) struct LastResult<'a, T>(Option<([&'a Section; 2], T)>);

impl<'a, T: Clone> LastResult<'a, T> {
    pub(super) const NONE: Self = Self(None);

    #[inline]
    pub(super) fn get_or(
        &mut self,
        [a, b]: [&'a Section; 2],
        compute: impl FnOnce() -> Limited<T>,
    ) -> Limited<T> {
        match &self.0 {
            Some(([x, y], result)) if x.is(a) && y.is(b) => Ok(result.clone()),
            _ => Ok(self.0.insert(([a, b], compute()?)).1.clone()),
        }
    }
}
