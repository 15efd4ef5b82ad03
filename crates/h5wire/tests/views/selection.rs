//! Selection views: one test for each kind of fault, and the cases that must take no time.

use h5wire::selection::{Axis, Form, Run, SelectionRef};
use h5wire::{Context, Reason};

const UNLIMITED: u16 = u16::MAX;

/// A version 3 hyperslab with 2-byte integers. Its values start at byte 14.
fn hyperslab(flags: u8, rank: u8, values: &[u16]) -> Vec<u8> {
    let prefix = [2, 0, 0, 0, 3, 0, 0, 0, flags, 2, rank, 0, 0, 0];
    prefix.into_iter().chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
}

fn fault(bytes: &[u8]) -> (Reason, u64) {
    let error = SelectionRef::parse(bytes, Context::default().at(100)).unwrap_err();
    (error.reason(), error.offset())
}

#[test]
fn a_bad_prefix_is_located() {
    let cases = [
        (0, 4, Reason::Class, 100),
        (4, 4, Reason::Version, 104),
        (8, 3, Reason::Flags, 108),
        (9, 3, Reason::FieldWidth, 109),
        (10, 0, Reason::Rank, 110),
        (10, 33, Reason::Rank, 110),
    ];
    for (at, value, reason, offset) in cases {
        let mut bytes = hyperslab(1, 1, &[0, 1, 1, 1]);
        bytes[at] = value;
        assert_eq!(fault(&bytes), (reason, offset));
    }
}

#[test]
fn bad_axes_and_blocks_are_refused() {
    assert_eq!(fault(&hyperslab(1, 1, &[0, 2, 2, 3])), (Reason::Stride, 114));
    assert_eq!(fault(&hyperslab(1, 1, &[0, 2, 2, UNLIMITED])).0, Reason::Unlimited);
    assert_eq!(fault(&hyperslab(1, 1, &[0, 2, UNLIMITED, UNLIMITED])).0, Reason::Unlimited);
    assert_eq!(
        fault(&hyperslab(1, 2, &[0, 2, UNLIMITED, 1, 0, 1, 1, UNLIMITED])).0,
        Reason::Unlimited
    );
    assert_eq!(fault(&hyperslab(0, 1, &[0])), (Reason::EmptyBlockList, 114));
    assert_eq!(fault(&hyperslab(0, 1, &[1, 5, 4])), (Reason::BlockOrder, 116));
    assert_eq!(fault(&hyperslab(0, 1, &[9, 4, 5])), (Reason::Truncated, 116));
}

#[test]
fn coordinates_must_fit() {
    assert!(SelectionRef::regular(&[Axis::new(u64::MAX, 1, 1, 1)]).is_ok());
    for axis in [
        Axis::new(u64::MAX, 1, 1, 2),
        Axis::new(0, 1 << 63, 3, 1),
        Axis::new(0, 1 << 32, 1 << 32, 1 << 32),
    ] {
        assert_eq!(SelectionRef::regular(&[axis]).unwrap_err().reason(), Reason::Overflow);
    }
    assert_eq!(SelectionRef::blocks(1, &[0, u64::MAX]).unwrap_err().reason(), Reason::Overflow);
    let axes = [Axis::range(0..1 << 32); 2];
    let count = SelectionRef::regular(&axes).unwrap().element_count(&[]);
    assert_eq!(count.unwrap_err().reason(), Reason::Overflow);
}

#[test]
fn an_empty_axis_selects_nothing() {
    let bytes = hyperslab(1, 1, &[3, 1, 0, 1]);
    let selection = SelectionRef::parse(&bytes, Context::default()).unwrap();
    assert!(matches!(selection.form(), Form::None));
    assert_eq!(selection.encoded_size(), bytes.len());
}

#[test]
fn the_extent_check_names_the_fault() {
    let points = SelectionRef::points(2, &[0, 0, 1, 5]).unwrap();
    assert_eq!(points.check_extent(&[2, 6]), Ok(()));
    let outside = points.check_extent(&[2, 5]).unwrap_err();
    assert_eq!((outside.reason(), outside.found()), (Reason::OutsideExtent, Some(1)));
    assert_eq!(points.runs(&[9]).unwrap_err().reason(), Reason::RankMismatch);
    let axes = [Axis::new(0, 1, 1, u64::MAX)];
    let unlimited = SelectionRef::regular(&axes).unwrap();
    assert_eq!(unlimited.runs(&[9]).unwrap_err().reason(), Reason::Unbounded);
}

#[test]
fn unsorted_blocks_have_bounds_and_no_runs() {
    let blocks = SelectionRef::blocks(1, &[4, 6, 0, 4]).unwrap();
    assert!(blocks.bounds().unwrap().eq([0..=6]));
    assert_eq!(blocks.runs(&[9]).unwrap_err().reason(), Reason::UnsortedBlocks);
}

#[test]
fn whole_rows_merge_without_being_visited() {
    const ROWS: u64 = 1 << 50;
    let halves = SelectionRef::blocks(2, &[0, 0, ROWS - 1, 3, 0, 4, ROWS - 1, 7]).unwrap();
    for selection in [SelectionRef::ALL, halves] {
        assert!(selection.runs(&[ROWS, 8]).unwrap().eq([Run { start: 0, len: ROWS * 8 }]));
    }
}
