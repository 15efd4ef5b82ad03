//! The algebra, held against boolean masks.

use h5wire::selection::{Axis, SelectionRef};
use h5wire_alloc::{BlockList, ElementSet, PointSelection, RegularHyperslab, Selection, UNLIMITED};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::properties::{Point, elements, holds};

/// A selection, and its elements in the order in which they are paired.
type Case = (Selection, Vec<Point>);

type Operation = fn(&Selection, &Selection, &[u64]) -> h5wire_alloc::FormatResult<Selection>;
type Rule = fn(bool, bool) -> bool;

pub(crate) const OPERATIONS: [(Operation, Rule); 4] = [
    (Selection::union, |a, b| a | b),
    (Selection::intersection, |a, b| a & b),
    (Selection::difference, |a, b| a & !b),
    (Selection::symmetric_difference, |a, b| a ^ b),
];

/// Long in few dimensions, so that patterns repeat many times.
fn extent() -> impl Strategy<Value = Vec<u64>> {
    prop_oneof![vec(1..200u64, 1), vec(1..30u64, 2), vec(1..10u64, 3), vec(1..5u64, 4)]
}

fn axis(size: u64) -> impl Strategy<Value = Axis> {
    let block = prop_oneof![1..3u64, 1..12u64];
    (0..size.min(6), block.clone(), block, 0..3u64).prop_map(move |(start, block, gap, fewer)| {
        let (block, gap) = (block.min(size - start), gap - 1);
        let count = (size - start - block) / (block + gap) + 1;
        Axis::new(start, block + gap, count.saturating_sub(fewer).max(1), block)
    })
}

fn case(dims: Vec<u64>) -> impl Strategy<Value = Case> {
    let (rank, all) = (dims.len(), elements(&dims, |_| true));
    let point: Vec<_> = dims.iter().map(|&size| 0..size).collect();
    let axes: Vec<_> = dims.iter().map(|&size| axis(size)).collect();
    let those = move |keep: &dyn Fn(&[u64]) -> bool| elements(&dims, keep);
    let also = those.clone();
    let regular = (axes, 0..rank * 4).prop_map(move |(mut axes, unlimited)| {
        if let Some(axis) = axes.get_mut(unlimited) {
            *axis = Axis::new(axis.start(), axis.stride(), UNLIMITED, axis.block().unwrap());
        }
        let inside = those(&|point| axes.iter().zip(point).all(|(&axis, &at)| holds(axis, at)));
        (RegularHyperslab::from_axes(axes).unwrap().into(), inside)
    });
    let blocks = vec((point.clone(), point.clone()), 0..6).prop_map(move |pairs| {
        let corner = |(a, b): &(Point, Point), pick: fn(u64, u64) -> u64| -> Point {
            a.iter().zip(b).map(|(&a, &b)| pick(a, b)).collect()
        };
        let blocks: Vec<_> =
            pairs.iter().map(|pair| [corner(pair, u64::min), corner(pair, u64::max)]).collect();
        let inside = also(&|at| {
            blocks.iter().any(|[a, b]| (0..rank).all(|d| a[d] <= at[d] && at[d] <= b[d]))
        });
        (BlockList::new(rank, blocks.concat().concat()).unwrap().into(), inside)
    });
    let points = vec(point, 0..40).prop_map(move |points| {
        (PointSelection::new(rank, points.concat()).unwrap().into(), points)
    });
    prop_oneof![12 => regular, 4 => blocks, 3 => points, 1 => Just((Selection::All, all))]
}

fn cases() -> impl Strategy<Value = (Vec<u64>, Case, Case)> {
    extent().prop_flat_map(|dims| (Just(dims.clone()), case(dims.clone()), case(dims)))
}

fn mask(points: &[Point], dims: &[u64]) -> impl Fn(&[u64]) -> bool + use<> {
    let mut mask = vec![false; dims.iter().product::<u64>() as usize];
    let dims = dims.to_vec();
    let index = move |at: &[u64]| at.iter().zip(&dims).fold(0, |sum, (at, size)| sum * size + at);
    points.iter().for_each(|point| mask[index(point) as usize] = true);
    move |at| mask[index(at) as usize]
}

/// The canonical selection of these elements, found without the algebra.
fn canonical(points: &[Point], rank: usize) -> Selection {
    let singles = points.iter().flat_map(|point| point.repeat(2)).collect();
    Selection::from(BlockList::new(rank, singles).unwrap()).canonical().unwrap().into_owned()
}

/// A regular hyperslab of `count` elements, with its extent. `choices` splits the count.
fn slab_of(mut count: u64, choices: &[(usize, usize, u64)]) -> (Vec<Axis>, Vec<u64>) {
    let divisor = |of: u64, choice: usize| {
        let all: Vec<_> = (1..=of).filter(|&n| of.is_multiple_of(n)).collect();
        all[choice % all.len()]
    };
    let sides = choices.iter().enumerate().map(|(dim, &(length, block, gap))| {
        let length = if dim + 1 == choices.len() { count } else { divisor(count, length) };
        count /= length;
        let block = divisor(length, block);
        (Axis::new(gap, block + gap, length / block, block), length / block * (block + gap))
    });
    sides.unzip()
}

fn check_projection(from: &Case, within: &Case, dims: &[u64], onto: &Case, onto_dims: &[u64]) {
    let is_within = mask(&within.1, dims);
    let pairs = from.1.iter().zip(&onto.1).filter(|(at, _)| is_within(at));
    let partners: Vec<_> = pairs.map(|(_, partner)| partner.clone()).collect();
    let expected = match onto.0 {
        Selection::Points(_) if !partners.is_empty() => {
            PointSelection::new(onto_dims.len(), partners.concat()).unwrap().into()
        }
        _ => canonical(&partners, onto_dims.len()),
    };
    assert_eq!(from.0.project_intersection(&within.0, dims, &onto.0, onto_dims), Ok(expected));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn set_operations((dims, (a, in_a), (b, in_b)) in cases()) {
        let (in_a, in_b) = (mask(&in_a, &dims), mask(&in_b, &dims));
        for (operation, rule) in OPERATIONS {
            let expected = elements(&dims, |at| rule(in_a(at), in_b(at)));
            prop_assert_eq!(operation(&a, &b, &dims)?, canonical(&expected, dims.len()));
        }
    }

    #[test]
    fn a_set_answers_as_its_mask((dims, (a, in_a), (b, in_b)) in cases()) {
        let (in_a, in_b) = (mask(&in_a, &dims), mask(&in_b, &dims));
        let set = ElementSet::new(a.as_view()?, &dims)?.union(&ElementSet::new(b.as_view()?, &dims)?)?;
        let expected = elements(&dims, |at| in_a(at) || in_b(at));
        prop_assert_eq!(set.element_count()?, expected.len() as u64);
        prop_assert_eq!(&elements(&dims, |at| set.contains(at)), &expected);
        let slabs = set.slabs()?;
        let views: Vec<_> = slabs.iter().map(|slab| SelectionRef::regular(slab.axes()).unwrap()).collect();
        let once = |at: &[u64]| views.iter().filter(|view| view.contains(at).unwrap()).count() == 1;
        prop_assert_eq!(&elements(&dims, once), &expected);
        prop_assert_eq!(views.iter().map(|view| view.element_count(&dims).unwrap()).sum::<u64>(), expected.len() as u64);
    }

    #[test]
    fn projections(
        (dims, from, within) in cases(),
        choices in vec((0..9usize, 0..9usize, 0..3u64), 1..4),
        step in (0..200u64).prop_map(|n| n * 10 + 3),
    ) {
        check_projection(&from, &within, &dims, &from, &dims);
        let count = from.1.len();
        let mut points: Vec<_> = (0..count as u64).map(|n| n * step % 2000).map(|spot| vec![spot / 50, spot % 50]).collect();
        let list = PointSelection::new(2, points.concat())?.into();
        check_projection(&from, &within, &dims, &(list, points.clone()), &[40, 50]);
        points.sort();
        check_projection(&from, &within, &dims, &(canonical(&points, 2), points), &[40, 50]);
        if count > 0 {
            let (axes, onto_dims) = slab_of(count as u64, &choices);
            let inside = elements(&onto_dims, |point| axes.iter().zip(point).all(|(&axis, &at)| holds(axis, at)));
            let onto = (RegularHyperslab::from_axes(axes)?.into(), inside);
            check_projection(&from, &within, &dims, &onto, &onto_dims);
        }
    }

    #[test]
    fn contains_and_touches((dims, (selection, inside), _) in cases(), sides in vec((0..200u64, 0..9u64), 4)) {
        let view = selection.as_view()?;
        let clipped = view.unlimited_dimension().map_or(view, |dim| view.clip(dims[dim]));
        let is_inside = mask(&inside, &dims);
        for at in elements(&dims, |_| true) {
            prop_assert_eq!((selection.contains(&at)?, clipped.contains(&at)?), (is_inside(&at), is_inside(&at)));
        }
        let (start, count): (Point, Point) = sides.iter().zip(&dims).map(|((at, count), size)| (at % size, count)).unzip();
        let in_box = |at: &Point| (0..dims.len()).all(|d| (start[d]..start[d] + count[d]).contains(&at[d]));
        prop_assert_eq!(clipped.touches(&start, &count)?, inside.iter().any(in_box));
    }

    #[test]
    fn shifts((dims, (selection, inside), _) in cases(), offset in vec(-1..4i64, 4)) {
        prop_assume!(selection != Selection::All && selection.unlim_dim().is_none());
        let offset = &offset[..dims.len()];
        let shift = |at: &Point| at.iter().zip(offset).map(|(at, &by)| at.checked_add_signed(by)).collect();
        let expected = inside.iter().map(shift).collect::<Option<Vec<Point>>>().map(|moved| match selection {
            Selection::Points(_) if !moved.is_empty() => PointSelection::new(dims.len(), moved.concat()).unwrap().into(),
            _ => canonical(&moved, dims.len()),
        });
        prop_assert_eq!(selection.shifted(offset).ok(), expected);
    }

    #[test]
    fn clip_sizes(start in 0..4u64, block in 1..4u64, gap in 0..3u64, by_block: bool, count in 0..40u64) {
        let (number, size) = if by_block { (1, UNLIMITED) } else { (UNLIMITED, block) };
        let axes = vec![Axis::new(1, 2, 3, 1), Axis::new(start, block + gap, number, size)];
        let selection = Selection::from(RegularHyperslab::from_axes(axes)?);
        let view = selection.as_view()?;
        let expected = (0..99).find(|&size| view.clip(size).element_count(&[]) == Ok(count));
        prop_assert_eq!(selection.clip_size_for(count).ok(), expected);
    }
}
