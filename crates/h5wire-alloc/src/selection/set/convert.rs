//! From a selection to a tree of spans, and back.

use alloc::vec;
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::selection::Axis;

use super::exact::Exact;
use super::tree::{Budget, Builder, Limited, OverLimit, Section, Span};

/// The coordinates that an axis selects; if it is unlimited, those below `clip`.
pub(super) fn from_axis(
    axis: Axis,
    clip: u64,
    inner: &Section,
    budget: &mut Budget,
) -> Limited<Option<Section>> {
    let (start, stride) = (axis.start(), axis.stride());
    let end = match axis.count().zip(axis.block()) {
        Some((count, block)) => ((checked(count) - 1) * stride + block + start).get(),
        None => Some(clip),
    };
    let range = Exact(start)..Exact(end.ok_or(OverLimit)?);
    let mut out = Builder::default();
    match axis.block().filter(|_| axis.count() != Some(1)) {
        _ if range.is_empty() => {}
        Some(block) => out.push_every(Exact(stride), Exact(block), range, inner, budget)?,
        None => out.push_run(range, inner, budget)?,
    }
    Ok(out.finish())
}

/// The set of sorted blocks, each given as the coordinates of its first and its last element.
pub(super) fn from_blocks<'a>(
    rank: usize,
    blocks: impl Iterator<Item = (&'a [u64], &'a [u64])>,
    budget: &mut Budget,
) -> Limited<Option<Section>> {
    // One builder for each dimension holds what shares the present block's earlier sides.
    let mut open: Vec<_> = (0..rank).map(|_| Builder::default()).collect();
    let (mut blocks, mut section) = (blocks.peekable(), None);
    while let Some((first, last)) = blocks.next() {
        let shared = blocks
            .peek()
            .map(|(next, _)| first.iter().zip(*next).take_while(|(a, b)| a == b).count());
        section = Some(Section::ELEMENT);
        for (dim, (builder, (&first, &last))) in
            open.iter_mut().zip(first.iter().zip(last)).enumerate().rev()
        {
            let Some(inner) = section.take() else { break };
            let end = last.checked_add(1).ok_or(OverLimit)?;
            builder.push_run(Exact(first)..Exact(end), &inner, budget)?;
            if shared.is_none_or(|shared| shared < dim) {
                section = builder.take();
            }
        }
    }
    Ok(section)
}

/// The axes of a set that is one regular hyperslab.
pub(super) fn to_axes(mut section: &Section) -> Option<Vec<Axis>> {
    let mut axes = Vec::new();
    while let [Span { pattern, inner, .. }] = section.spans() {
        axes.push(pattern.axis());
        section = inner;
    }
    section.is_element().then_some(axes)
}

/// Visits the regular hyperslab of each path through the tree, after the `axes` that lead to it.
pub(super) fn each_slab(
    section: &Section,
    axes: &mut Vec<Axis>,
    visit: &mut impl FnMut(&[Axis]) -> Limited<()>,
) -> Limited<()> {
    for Span { pattern, inner, .. } in section.spans() {
        axes.push(pattern.axis());
        each_slab(inner, axes, visit)?;
        axes.pop();
    }
    if section.is_element() { visit(axes) } else { Ok(()) }
}

/// The corners of the set's blocks, as libhdf5 lists them.
pub(super) fn to_corners(section: &Section, rank: usize, budget: &mut Budget) -> Limited<Vec<u64>> {
    /// A step may store a span, which is larger than this many coordinates.
    const COORDINATES_IN_A_STEP: u8 = 4;

    let length = checked(section.blocks()) * rank * 2;
    budget.spend((length / COORDINATES_IN_A_STEP).get().ok_or(OverLimit)?)?;
    let mut corners = Vec::with_capacity(length.to().ok_or(OverLimit)?);
    list(section, 0, &mut vec![0; rank.saturating_mul(2)], &mut corners);
    Ok(corners)
}

/// Appends the blocks of a section of dimension `dim`. `block` has their earlier sides.
fn list(section: &Section, dim: usize, block: &mut [u64], corners: &mut Vec<u64>) {
    for Span { pattern, inner, .. } in section.spans() {
        for run in pattern.runs() {
            let (first, last) = block.split_at_mut(block.len() / 2);
            if let Some((first, last)) = first.get_mut(dim).zip(last.get_mut(dim)) {
                (*first, *last) = (run.start.0, (run.end - Exact(1)).0);
            }
            if inner.is_element() {
                corners.extend_from_slice(block);
            } else {
                list(inner, dim.saturating_add(1), block, corners);
            }
        }
    }
}
