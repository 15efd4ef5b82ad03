//! Union, intersection and the differences, in one sweep over two sections.
//!
//! The ends of the spans cut a dimension into zones. Where only one operand has a span, it is
//! copied or dropped. Where both have, each coordinate is in a block of both, of one or of neither,
//! and that picks its inner section from a table of four:
//!
//! ```text
//! a      x . x . x . x . x . x . x . ...     stride 2
//! b      x . . x . . x . . x . . x . ...     stride 3
//! both   x . . . . . x . . . . . x . ...     one period of 6 is swept, and then repeated
//! ```
//!
//! Within a period, the sweep goes straight to the next coordinate at which it matters that there
//! are two operands. So strides of a billion cost no more than these.

use core::ops::Range;

use super::exact::{Exact, ZERO};
use super::pattern::Pattern;
use super::pieces::Piece;
use super::tree::{Budget, Builder, LastResult, Limited, Section, Span};

/// Which elements an operation keeps, by the operands that have them.
#[derive(Clone, Copy)]
pub(super) struct Keep {
    pub(super) only_first: bool,
    pub(super) only_second: bool,
    pub(super) both: bool,
}

/// The result's inner section where the first operand has a gap or a block, and within that,
/// where the second has.
type Table<'a> = [[Option<&'a Section>; 2]; 2];

pub(super) fn combine(
    keep: Keep,
    a: &Section,
    b: &Section,
    budget: &mut Budget,
) -> Limited<Option<Section>> {
    if a.is(b) {
        return Ok(keep.both.then(|| a.clone()));
    }
    let room = |of: &Section, is_kept| if is_kept { of.spans().len() } else { 0 };
    let mut out =
        Builder::with_capacity(room(a, keep.only_first).saturating_add(room(b, keep.only_second)));
    let (mut a, mut b) = (Piece::first(a.spans()), Piece::first(b.spans()));
    let (mut at, mut last) = (ZERO, LastResult::NONE);
    while let (Some(first), Some(second)) = (a, b) {
        budget.spend(1)?;
        let (p, q) = (first.pattern, second.pattern);
        let zone = at.max(p.start).max(q.start)..p.end.min(q.end);
        let (earlier, is_kept) =
            if p.start < q.start { (first, keep.only_first) } else { (second, keep.only_second) };
        if is_kept && at.max(earlier.pattern.start) < zone.start {
            out.push_pattern(earlier.pattern, at..zone.start, &earlier.span.inner, budget)?;
        }
        if zone.is_empty() {
            at = if is_kept { zone.end } else { zone.start };
        } else {
            at = zone.end;
            let inner @ [ours, theirs] = [&first.span.inner, &second.span.inner];
            let both = match p.first_common(q, zone.start) {
                None => None,
                Some(_) if ours.is_element() => keep.both.then_some(Section::ELEMENT),
                Some(_) => last.get_or(inner, || combine(keep, ours, theirs, budget))?,
            };
            let (only_first, only_second) =
                (keep.only_first.then_some(ours), keep.only_second.then_some(theirs));
            let table = [[None, only_second], [only_first, both.as_ref()]];
            overlay([p, q], table, zone, &mut out, budget)?;
        }
        (a, b) = (first.after(at), second.after(at));
    }
    if let Some(Piece { span, rest, .. }) =
        a.filter(|_| keep.only_first).or(b.filter(|_| keep.only_second))
    {
        for Span { pattern, inner, .. } in [span].into_iter().chain(rest) {
            out.push_pattern(*pattern, at..pattern.end, inner, budget)?;
        }
    }
    Ok(out.finish())
}

/// Pushes the result in a zone that lies between the ends of both patterns.
#[inline(always)]
fn overlay(
    [p, q]: [Pattern; 2],
    table: Table<'_>,
    zone: Range<Exact>,
    out: &mut Builder,
    budget: &mut Budget,
) -> Limited<()> {
    let [[_, only_second], [only_first, both]] = table;
    if p.is_single() && q.is_single() {
        return both.map_or(Ok(()), |both| out.push_run(zone, both, budget));
    } else if q.is_single() {
        return alternate(p, [only_second, both], zone, out, budget);
    } else if p.is_single() {
        return alternate(q, [only_first, both], zone, out, budget);
    }
    let Some(period) = p.stride.lcm_below(q.stride, zone.end - zone.start) else {
        return sweep([p, q], table, zone, out, budget);
    };
    let mut sample = Builder::default();
    sweep([p, q], table, zone.start..zone.start + period, &mut sample, budget)?;
    out.push_periodic(sample, period, zone, budget)
}

/// [`overlay`] for patterns of several blocks, a stretch at a time.
fn sweep(
    [p, q]: [Pattern; 2],
    table: Table<'_>,
    mut zone: Range<Exact>,
    out: &mut Builder,
    budget: &mut Budget,
) -> Limited<()> {
    let [[neither, only_second], [only_first, both]] = table;
    let first = Leader::new(p, q, table, budget)?;
    let second = Leader::new(q, p, [[neither, only_first], [only_second, both]], budget)?;
    while !zone.is_empty() {
        budget.spend(1)?;
        let (by_first, by_second) = (first.stretch(&zone), second.stretch(&zone));
        let (pattern, (end, inner)) =
            if by_first.0 >= by_second.0 { (p, by_first) } else { (q, by_second) };
        alternate(pattern, inner, zone.start..end, out, budget)?;
        zone.start = end;
    }
    Ok(())
}

/// An operand whose blocks and gaps alone decide the result for a stretch.
struct Leader<'a> {
    /// Its gaps and its blocks, each only if the other operand matters there.
    contested: [Option<Pattern>; 2],
    /// The other operand's gaps and blocks.
    other: [Pattern; 2],
    table: Table<'a>,
}

impl<'a> Leader<'a> {
    fn new(own: Pattern, other: Pattern, table: Table<'a>, budget: &mut Budget) -> Limited<Self> {
        let [in_gaps, in_blocks] = table;
        let contested = [
            (!same(in_gaps, budget)?).then(|| own.gaps()),
            (!same(in_blocks, budget)?).then_some(own),
        ];
        Ok(Self { contested, other: [other.gaps(), other], table })
    }

    /// Where the stretch from the start of `zone` ends, and the result in its gaps and blocks.
    fn stretch(&self, zone: &Range<Exact>) -> (Exact, [Option<&'a Section>; 2]) {
        let [gaps, blocks] = self.other;
        let in_block = blocks.run_from(zone.start).is_some_and(|run| run.start == zone.start);
        let change = if in_block { gaps } else { blocks };
        let ends =
            self.contested.iter().flatten().filter_map(|own| own.first_common(change, zone.start));
        let inner = self.table.map(|[at_gap, at_block]| if in_block { at_block } else { at_gap });
        (ends.fold(zone.end, Exact::min), inner)
    }
}

fn same(sections: [Option<&Section>; 2], budget: &mut Budget) -> Limited<bool> {
    match sections {
        [Some(a), Some(b)] => a.equals(b, budget),
        [a, b] => Ok(a.is_none() && b.is_none()),
    }
}

/// Pushes one inner section in the gaps of `pattern`, and another in its blocks.
#[inline]
fn alternate(
    pattern: Pattern,
    inner: [Option<&Section>; 2],
    mut range: Range<Exact>,
    out: &mut Builder,
    budget: &mut Budget,
) -> Limited<()> {
    let [in_gaps, in_blocks] = inner;
    match (in_gaps.filter(|_| !pattern.is_single()), in_blocks) {
        (None, None) => Ok(()),
        (None, Some(inner)) => out.push_pattern(pattern, range, inner, budget),
        (Some(inner), None) => out.push_pattern(pattern.gaps(), range, inner, budget),
        (Some(inner), Some(_)) if same([in_gaps, in_blocks], budget)? => {
            out.push_run(range, inner, budget)
        }
        (Some(in_gaps), Some(in_blocks)) => {
            // Paying first refuses a billion blocks before any is stored.
            budget.spend(((range.end - range.start) / pattern.stride).0)?;
            while let Some(run) = pattern.run_from(range.start).filter(|_| !range.is_empty()) {
                let (end, inner) = if run.start > range.start {
                    (run.start, in_gaps)
                } else {
                    (run.end, in_blocks)
                };
                out.push_run(range.start..end.min(range.end), inner, budget)?;
                range.start = end;
            }
            Ok(())
        }
    }
}
