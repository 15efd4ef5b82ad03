//! The algebra on selections that are far too large to enumerate. One that tried would meet the limit.

use h5wire::selection::{Axis, SelectionRef};
use h5wire_alloc::{ElementSet, FormatError, PointSelection, RegularHyperslab, Selection};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::algebra::OPERATIONS;

const BILLION: u64 = 1_000_000_000;
const LINE: &[u64] = &[u64::MAX];

fn slab(axes: &[[u64; 4]]) -> Selection {
    let axes =
        axes.iter().map(|&[start, stride, count, block]| Axis::new(start, stride, count, block));
    RegularHyperslab::from_axes(axes.collect()).unwrap().into()
}

fn every(start: u64, stride: u64, count: u64) -> Selection {
    slab(&[[start, stride, count, 1]])
}

fn is_over_limit<T>(result: Result<T, FormatError>) -> bool {
    matches!(result, Err(FormatError::UnsupportedFeature(why)) if why.contains("steps"))
}

#[test]
fn interleaved_blocks_merge_and_part() {
    let (even, odd) = (every(0, 2, BILLION), every(1, 2, BILLION));
    let whole = slab(&[[0, 1, 1, 2 * BILLION]]);
    assert_eq!(even.union(&odd, LINE), Ok(whole.clone()));
    assert_eq!(even.intersection(&odd, LINE), Ok(Selection::None));
    assert_eq!(whole.difference(&even, LINE), Ok(odd));
    assert_eq!(every(0, 4, BILLION / 2).union(&every(2, 4, BILLION / 2), LINE), Ok(even.clone()));
    let pairs = slab(&[[0, 4, BILLION / 2, 2]]);
    assert_eq!(even.symmetric_difference(&pairs, LINE), Ok(slab(&[[1, 4, BILLION / 2, 2]])));
}

#[test]
fn large_strides_meet_without_a_search() {
    let (p, q) = (BILLION + 7, BILLION + 9);
    assert_eq!(every(0, p, 5 * q).intersection(&every(0, q, 5 * p), LINE), Ok(every(0, p * q, 5)));

    // These drift by 2 in a block, so they neither meet nor repeat.
    let (a, b) = (every(0, p, BILLION / 10), every(1, q, BILLION / 10));
    assert_eq!(a.difference(&b, LINE), Ok(a));
    let wide = slab(&[[0, p, BILLION / 10, BILLION / 2]]);
    assert_eq!(wide.intersection(&b, LINE), Ok(b.clone()));
    assert_eq!(wide.union(&b, LINE), Ok(wide));
}

#[test]
fn the_highest_rank_takes_linear_time() {
    let (a, b, dims) = (slab(&[[0, 2, 2, 1]; 32]), slab(&[[0, 1, 1, 3]; 32]), [3; 32]);
    assert_eq!(a.intersection(&b, &dims), Ok(a.clone()));
    assert_eq!(a.union(&b, &dims), Ok(b.clone()));
    assert_eq!(b.project_intersection(&a, &dims, &Selection::All, &dims), Ok(a.clone()));
    assert!(is_over_limit(b.difference(&a, &dims)));
}

#[test]
fn projections_change_the_rank() {
    let (grid, line) = ([BILLION, 6], [6 * BILLION]);
    let (columns, thirds) = (slab(&[[0, 1, 1, BILLION], [1, 3, 2, 1]]), every(1, 3, 2 * BILLION));
    let all = Selection::All;
    assert_eq!(all.project_intersection(&columns, &grid, &all, &line), Ok(thirds.clone()));
    assert_eq!(all.project_intersection(&thirds, &line, &all, &grid), Ok(columns));

    // The indexes are not evenly spaced, though the elements are.
    let (triples, even) = (slab(&[[0, 4, BILLION, 3]]), every(0, 2, 2 * BILLION));
    assert_eq!(triples.project_intersection(&even, LINE, &triples, LINE), Ok(even.clone()));
    // And the other way round.
    let quads = slab(&[[0, 6, BILLION / 2, 4]]);
    assert_eq!(
        quads.project_intersection(&even, LINE, &all, &[2 * BILLION]),
        Ok(every(0, 2, BILLION))
    );
}

#[test]
fn an_irregular_billion_is_refused() {
    assert!(is_over_limit(every(0, 2, BILLION).union(&every(0, 3, BILLION), LINE)));
    let rows = slab(&[[0, 2, BILLION, 1], [0, 1, 1, 1]]);
    assert!(is_over_limit(Selection::All.difference(&rows, &[2 * BILLION, 2])));
    let (p, q) = (BILLION + 7, BILLION + 9);
    assert!(is_over_limit(every(0, p, BILLION).union(&every(0, q, BILLION), LINE)));
}

#[test]
fn operands_must_fit_each_other() {
    let (line, all) = (every(0, 2, 3), Selection::All);
    assert!(line.union(&all, &[9, 9]).is_err());
    assert!(line.project_intersection(&all, &[9], &all, &[4]).is_err());
    assert!(line.contains(&[0, 0]).is_err() && line.shifted(&[]).is_err());
    assert!(all.shifted(&[1]).is_err() && line.clip_size_for(1).is_err());
    assert!(all.union(&all, LINE).is_err() && all.union(&all, &[1; 33]).is_err());
    let last = Selection::from(PointSelection::new(1, vec![u64::MAX]).unwrap());
    assert!(last.union(&line, LINE).is_err() && last.contains(&[u64::MAX]) == Ok(true));
}

#[test]
fn a_whole_dimension_takes_its_size_from_the_extent() {
    let row = SelectionRef::regular(const { &[Axis::index(3), Axis::ALL] }).unwrap();
    assert_eq!((row.contains(&[3, BILLION]), row.contains(&[2, 0])), (Ok(true), Ok(false)));
    let set = ElementSet::new(row, &[9, 7]).unwrap();
    assert_eq!(set.to_selection(), Ok(slab(&[[3, 1, 1, 1], [0, 1, 1, 7]])));
}

#[test]
fn a_scalar_has_one_element() {
    let (all, none) = (Selection::All, Selection::None);
    assert_eq!((all.union(&none, &[]), all.difference(&all, &[])), (Ok(all.clone()), Ok(none)));
    let one = slab(&[[5, 1, 1, 1]]);
    assert_eq!(all.project_intersection(&all, &[], &one, &[9]), Ok(one.clone()));
    assert_eq!(one.project_intersection(&all, &[9], &all, &[]), Ok(all));
}

/// Numbers of any magnitude, and those next to the largest.
fn number() -> impl Strategy<Value = u64> {
    prop_oneof![4 => (any::<u64>(), 0..64).prop_map(|(n, bits)| n >> bits), 1 => u64::MAX - 3..]
}

/// One block, or a few hundred that may reach the last coordinate.
fn far_axis() -> impl Strategy<Value = Axis> {
    (number(), number(), number(), 1..300u64)
        .prop_map(|(start, a, b, count)| {
            let (block, stride) = (a.min(b), a.max(b).max(1));
            let room = (u64::MAX - start).saturating_sub(block);
            Axis::new(start, stride, count.min((room / stride).saturating_add(1)), block)
        })
        .prop_filter("a bounded axis", |axis| {
            let view = SelectionRef::regular(std::slice::from_ref(axis));
            view.is_ok_and(|view| view.check_extent(LINE).is_ok())
        })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn far_coordinates_do_not_overflow(a in far_axis(), b in far_axis()) {
        let edges = [a, b].into_iter().flat_map(|axis| {
            let starts = (0..axis.count().unwrap()).map(move |n| axis.start() + n * axis.stride());
            starts.flat_map(move |start| [start, start + axis.block().unwrap()])
        });
        let probes: Vec<_> = edges.flat_map(|at| [[at.saturating_sub(1)], [at]]).collect();
        let [a, b] = [a, b].map(|axis| Selection::from(RegularHyperslab::from_axes(vec![axis]).unwrap()));
        for (operation, rule) in OPERATIONS {
            // Only a result that spans every coordinate has no form.
            let Ok(result) = operation(&a, &b, LINE) else {
                prop_assert!([[0], [u64::MAX - 1]].iter().all(|at| rule(a.contains(at).unwrap(), b.contains(at).unwrap())));
                continue;
            };
            let result = ElementSet::new(result.as_view()?, LINE)?;
            for at in &probes {
                prop_assert_eq!(result.contains(at), rule(a.contains(at)?, b.contains(at)?));
            }
        }
        prop_assert_eq!(a.project_intersection(&b, LINE, &a, LINE), a.intersection(&b, LINE));
    }
}
