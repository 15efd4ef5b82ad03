//! Every answer, held against a plain set of elements.

use std::collections::BTreeSet;

use h5wire::selection::{Axis, SelectionRef};
use h5wire_alloc::internal::SelectionMethods;
use h5wire_alloc::{BlockList, PointSelection, RegularHyperslab, Selection, UNLIMITED};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) type Point = Vec<u64>;

/// The elements of an extent that `keep` accepts, in row-major order.
pub(crate) fn elements(dims: &[u64], keep: impl Fn(&[u64]) -> bool) -> Vec<Point> {
    let extend = |heads: Vec<Point>, &size: &u64| {
        heads.iter().flat_map(|head| (0..size).map(move |at| [&head[..], &[at]].concat())).collect()
    };
    dims.iter().fold(vec![vec![]], extend).into_iter().filter(|point| keep(point)).collect()
}

pub(crate) fn holds(axis: Axis, at: u64) -> bool {
    let starts = (0..axis.count().unwrap_or(at + 1)).map(|n| axis.start() + n * axis.stride());
    starts.filter(|&start| start <= at).any(|start| at - start < axis.block().unwrap_or(UNLIMITED))
}

fn in_lattice(axes: &[Axis], dims: &[u64]) -> Vec<Point> {
    elements(dims, |point| axes.iter().zip(point).all(|(&axis, &at)| holds(axis, at)))
}

fn check_view(view: SelectionRef<'_>, dims: &[u64], expected: &[Point]) {
    let runs: Vec<_> = view.runs(dims).unwrap().collect();
    // `for_each` has a loop of its own, which must also take over from `next`.
    for taken in [0, 1] {
        let mut rest = view.runs(dims).unwrap();
        let mut folded: Vec<_> = rest.by_ref().take(taken).collect();
        rest.for_each(|run| folded.push(run));
        assert_eq!(folded, runs);
    }
    let index =
        |point: &Point| point.iter().zip(dims).fold(0, |index, (at, size)| index * size + at);
    let visited: Vec<u64> = runs.iter().flat_map(|run| run.start..run.start + run.len).collect();
    assert_eq!(visited, expected.iter().map(index).collect::<Vec<_>>());
    assert!(runs.iter().all(|run| run.len > 0));
    assert!(runs.windows(2).all(|pair| pair[0].start + pair[0].len != pair[1].start));
    assert_eq!(view.element_count(dims), Ok(expected.len() as u64));
    assert_eq!(view.box_count(dims), Ok(view.boxes(dims).unwrap().count() as u64));
}

fn check(selection: &Selection, dims: &[u64], expected: &[Point]) {
    check_view(selection.canonical().unwrap().as_view().unwrap(), dims, expected);

    let mut boxed = Vec::new();
    for (start, count) in selection.to_boxes(dims).unwrap() {
        let shift =
            |point: Point| point.iter().zip(&start).map(|(at, by)| at + by).collect::<Point>();
        boxed.extend(elements(&count, |_| true).into_iter().map(shift));
    }
    boxed.sort();
    assert!(boxed.iter().eq(BTreeSet::from_iter(expected)));

    let column = |dim: usize| expected.iter().map(move |point| point[dim]);
    let bounds = (0..dims.len()).map(|dim| column(dim).min().zip(column(dim).max()));
    assert_eq!(selection.bounds(), bounds.collect());

    for (version, width) in [(1, 4), (2, 2), (2, 4), (2, 8), (3, 2), (3, 4), (3, 8)] {
        let Ok(bytes) = selection.encode_as(version, width) else {
            assert_ne!(version, 1);
            continue;
        };
        let view = SelectionRef::parse(&bytes, Default::default()).unwrap();
        check_view(view, dims, expected);
        assert_eq!(Selection::try_from(view).unwrap().encode_as(version, width), Ok(bytes));
    }
}

/// An axis, and an extent that holds it.
fn axis() -> impl Strategy<Value = (Axis, u64)> {
    (0..2u64, 0..3u64, 1..4u64, 1..3u64, 0..2u64).prop_map(|(start, gap, count, block, spare)| {
        (Axis::new(start, block + gap, count, block), start + count * (block + gap) - gap + spare)
    })
}

fn list(max_points: usize) -> impl Strategy<Value = (Vec<u64>, Vec<Point>)> {
    vec(1..6u64, 1..5).prop_flat_map(move |dims| {
        let point: Vec<_> = dims.iter().map(|&size| 0..size).collect();
        (Just(dims), vec(point, 0..max_points))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn regular(sides in vec(axis(), 1..5)) {
        let (axes, dims): (Vec<_>, Vec<_>) = sides.into_iter().unzip();
        let expected = in_lattice(&axes, &dims);
        check_view(SelectionRef::regular(&axes)?, &dims, &expected);
        check(&RegularHyperslab::from_axes(axes)?.into(), &dims, &expected);
    }

    #[test]
    fn all(dims in vec(0..4u64, 0..5)) {
        check_view(SelectionRef::ALL, &dims, &elements(&dims, |_| true));
    }

    #[test]
    fn points((dims, points) in list(80)) {
        check(&PointSelection::new(dims.len(), points.concat())?.into(), &dims, &points);
    }

    #[test]
    fn blocks((dims, points) in list(20)) {
        let rank = dims.len();
        let corner = |[a, b]: &[Point; 2], pick: fn(u64, u64) -> u64| -> Point {
            a.iter().zip(b).map(|(&a, &b)| pick(a, b)).collect()
        };
        let blocks: Vec<_> =
            points.as_chunks().0.iter().map(|pair| [corner(pair, u64::min), corner(pair, u64::max)]).collect();
        let expected = elements(&dims, |point| {
            blocks.iter().any(|[first, last]| (0..rank).all(|d| (first[d]..=last[d]).contains(&point[d])))
        });
        let list = Selection::from(BlockList::new(rank, blocks.concat().concat())?);
        check(&list, &dims, &expected);

        // One block for each element is sorted too, and has the same canonical form.
        let singles: Vec<u64> = expected.iter().flat_map(|point| point.repeat(2)).collect();
        check_view(SelectionRef::blocks(rank, &singles)?, &dims, &expected);
        prop_assert_eq!(Selection::from(BlockList::new(rank, singles)?).encode(), list.encode());
    }

    #[test]
    fn clips(sides in vec(axis(), 1..4), dim in 0..3usize, by_block: bool, size in 0..12u64) {
        let (mut axes, mut dims): (Vec<_>, Vec<_>) = sides.into_iter().unzip();
        let dim = dim % dims.len();
        let (count, block) = if by_block { (1, UNLIMITED) } else { (UNLIMITED, axes[dim].block().unwrap()) };
        (axes[dim], dims[dim]) = (Axis::new(axes[dim].start(), axes[dim].stride(), count, block), size);
        let expected = in_lattice(&axes, &dims);
        check_view(SelectionRef::regular(&axes)?.clip(size), &dims, &expected);
        check(&Selection::from(RegularHyperslab::from_axes(axes)?).clip_unlimited(size)?, &dims, &expected);
    }
}
