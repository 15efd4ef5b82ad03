//! The second step of a [projection](super::project): from marked indexes to elements.

use core::ops::Range;

use super::exact::{Exact, ONE, ZERO};
use super::project::{Marks, Stretch};
use super::tree::{Budget, Builder, Limited, Section, Span};

/// The spans of a list have up to about this many elements in the last dimension.
const SHORT_SPAN: u64 = 32;

/// What the marks do from some index on.
enum Outlook {
    /// This many indexes are all marked, or all unmarked.
    Constant { is_marked: bool, length: Exact },
    /// The rows of this many indexes repeat after this many rows.
    Periodic { rows: Exact, length: Exact },
}

impl Marks {
    /// The outermost repetition at `index` for which `repeats_after` knows a period in rows, given
    /// its period and its length in indexes. Failing that, how far the marks stay the same. It
    /// looks no further than `length`.
    #[inline]
    fn outlook(
        &self,
        mut index: Exact,
        mut length: Exact,
        repeats_after: impl Fn(Exact, Exact) -> Option<Exact>,
    ) -> Outlook {
        let mut marks = self;
        while let Self::Some { length: period, stretches } = marks {
            if index >= *period {
                index = index % *period;
            }
            if length > *period
                && let Some(rows) = repeats_after(*period, length)
            {
                return Outlook::Periodic { rows, length };
            }
            match stretches.get(stretches.partition_point(|one| one.indexes.end <= index)) {
                Some(Stretch { indexes, unit }) if indexes.start <= index => {
                    length = length.min(indexes.end - index);
                    (index, marks) = (index - indexes.start, unit);
                }
                next => {
                    let end = next.map_or(*period, |next| next.indexes.start);
                    return Outlook::Constant { is_marked: false, length: length.min(end - index) };
                }
            }
        }
        Outlook::Constant { is_marked: true, length }
    }

    pub(super) fn has(&self, index: Exact) -> bool {
        matches!(self.outlook(index, ONE, |_, _| None), Outlook::Constant { is_marked: true, .. })
    }

    /// The marked elements of `onto`, whose first has the index `origin`.
    pub(super) fn pick(
        &self,
        onto: &Section,
        origin: Exact,
        budget: &mut Budget,
    ) -> Limited<Option<Section>> {
        let is_last = onto.spans().first().is_some_and(|span| span.inner.is_element());
        if is_last && onto.elements().0 / SHORT_SPAN <= onto.spans().len() as u64 {
            return self.pick_by_runs(onto, origin, budget);
        }
        let (mut out, mut spans, mut index) = (Builder::default(), onto.spans(), ZERO);
        while index < onto.elements() {
            let left = onto.elements() - index;
            match self.outlook(origin + index, left, |_, _| None) {
                Outlook::Constant { is_marked: true, length } if length == onto.elements() => {
                    return Ok(Some(onto.clone()));
                }
                Outlook::Constant { is_marked: false, length } if length == left => break,
                Outlook::Constant { is_marked: false, length } => index += length,
                _ => {}
            }
            let passed = spans.partition_point(|span| span.before <= index).saturating_sub(1);
            let Some([span, rest @ ..]) = spans.get(passed..) else { break };
            let rows = (index - span.before) / span.inner.elements()..span.pattern.len();
            index = span.before + rows.end * span.inner.elements();
            self.pick_rows(span, origin + span.before, rows, &mut out, budget)?;
            spans = rest;
        }
        Ok(out.finish())
    }

    /// [`pick`](Self::pick) in the last dimension of a list, where no repetition is worth finding.
    fn pick_by_runs(
        &self,
        onto: &Section,
        origin: Exact,
        budget: &mut Budget,
    ) -> Limited<Option<Section>> {
        let (mut out, mut spans) =
            (Builder::with_capacity(onto.spans().len().min(16)), onto.spans());
        self.each_run(origin..origin + onto.elements(), ZERO, &mut |run| {
            let mut run = run.start - origin..run.end - origin;
            while let [Span { pattern, before, inner }, rest @ ..] = spans {
                let end = rest.first().map_or(onto.elements(), |next| next.before);
                if run.start < end {
                    let [first, last] = [run.start, run.end.min(end) - ONE]
                        .map(|index| pattern.coordinate(index - *before));
                    out.push_pattern(*pattern, first..last + ONE, inner, budget)?;
                    run.start = end;
                }
                if run.end <= end {
                    break;
                }
                spans = rest;
            }
            Ok(())
        })?;
        Ok(out.finish())
    }

    /// Visits the marked runs among `indexes` of copies of these marks, moved up by `shift`.
    fn each_run(
        &self,
        mut indexes: Range<Exact>,
        shift: Exact,
        visit: &mut impl FnMut(Range<Exact>) -> Limited<()>,
    ) -> Limited<()> {
        let Self::Some { length, stretches } = self else {
            return visit(shift + indexes.start..shift + indexes.end);
        };
        while !indexes.is_empty() {
            let copy =
                if indexes.start < *length { ZERO } else { indexes.start / *length * *length };
            let (low, high) = (indexes.start - copy, (indexes.end - copy).min(*length));
            let later =
                stretches.iter().skip(stretches.partition_point(|one| one.indexes.end <= low));
            for Stretch { indexes: Range { start, end }, unit } in
                later.take_while(|one| one.indexes.start < high)
            {
                let shared = low.max(*start) - *start..high.min(*end) - *start;
                let shift = shift + copy + *start;
                match unit {
                    Self::All => visit(shift + shared.start..shift + shared.end)?,
                    Self::Some { .. } => unit.each_run(shared, shift, visit)?,
                }
            }
            indexes.start = copy + high;
        }
        Ok(())
    }

    /// Pushes the marked elements in `rows` of a span whose first element has the index `origin`.
    fn pick_rows(
        &self,
        span: &Span,
        origin: Exact,
        mut rows: Range<Exact>,
        out: &mut Builder,
        budget: &mut Budget,
    ) -> Limited<()> {
        let (pattern, size) = (span.pattern, span.inner.elements());
        let coordinates = |rows: Range<Exact>| {
            pattern.coordinate(rows.start)..pattern.coordinate(rows.end - ONE) + ONE
        };
        while !rows.is_empty() {
            budget.spend(1)?;
            let (row, index) = (rows.start, origin + rows.start * size);
            let left_in_block = pattern.block - row % pattern.block;
            // Coordinates repeat with whole blocks, or else within the present one.
            let repeats_after = |period: Exact, length: Exact| {
                let (period, rows) = (period / period.gcd(size), length / size);
                period
                    .lcm_below(pattern.block, rows)
                    .or((period < rows.min(left_in_block)).then_some(period))
            };
            match self.outlook(index, (rows.end - row) * size, repeats_after) {
                Outlook::Periodic { rows: period, length } => {
                    let is_within_block = period % pattern.block != ZERO;
                    rows.start += if is_within_block {
                        left_in_block.min(length / size)
                    } else {
                        length / size
                    };
                    let mut sample = Builder::default();
                    self.pick_rows(span, origin, row..row + period, &mut sample, budget)?;
                    let period = pattern.coordinate(row + period) - pattern.coordinate(row);
                    out.push_periodic(sample, period, coordinates(row..rows.start), budget)?;
                }
                Outlook::Constant { is_marked, length } if length >= size => {
                    rows.start += length / size;
                    if is_marked {
                        out.push_pattern(
                            pattern,
                            coordinates(row..rows.start),
                            &span.inner,
                            budget,
                        )?;
                    }
                }
                Outlook::Constant { .. } => {
                    rows.start += ONE;
                    if let Some(inner) = self.pick(&span.inner, index, budget)? {
                        out.push_run(coordinates(row..rows.start), &inner, budget)?;
                    }
                }
            }
        }
        Ok(())
    }
}
