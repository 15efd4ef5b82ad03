//! What the owned types refuse.

use h5wire_alloc::internal::SelectionMethods;
use h5wire_alloc::limits::MAX_BOXES;
use h5wire_alloc::{
    BlockList, FormatError, Hyperslab, LibverBound, PointSelection, RegularHyperslab, Selection,
    UNLIMITED,
};

fn strided(count: u64) -> Selection {
    RegularHyperslab::new(&[0], &[2], &[count], &[1]).unwrap().into()
}

fn is_unsupported<T>(result: Result<T, FormatError>, words: &str) -> bool {
    matches!(result, Err(FormatError::UnsupportedFeature(text)) if text.contains(words))
}

#[test]
fn a_huge_selection_is_bounded_but_not_expanded() {
    let slab = RegularHyperslab::new(&[0; 2], &[2; 2], &[1_000_000_000; 2], &[1; 2]).unwrap();
    let bytes = Selection::from(slab).encode_at(LibverBound::V112).unwrap();
    let (huge, _) = Selection::decode(&bytes).unwrap();
    assert_eq!(huge.as_view().unwrap().element_count(&[]), Ok(10u64.pow(18)));
    assert_eq!(huge.bounds(), Some((vec![0; 2], vec![1_999_999_998; 2])));
    assert!(is_unsupported(huge.to_boxes(&[0; 2]), "SelectionRef::boxes"));
    assert!(is_unsupported(huge.encode(), "encode_at"));
    assert!(is_unsupported(strided(MAX_BOXES as u64 + 1).encode(), "SelectionRef::boxes"));
    assert!(is_unsupported(strided(UNLIMITED).clip_unlimited(u64::MAX), "SelectionRef::boxes"));
}

#[test]
fn a_clip_or_a_union_never_turns_into_an_unlimited_block() {
    let last = |selection: Selection| selection.bounds().unwrap().1;
    for [count, block] in [[1, UNLIMITED], [UNLIMITED, 1]] {
        let from = |start| RegularHyperslab::new(&[start], &[1], &[count], &[block]).unwrap();
        let clip = |start, size| Selection::from(from(start)).clip_unlimited(size);
        assert!(matches!(clip(0, u64::MAX), Err(FormatError::InvalidData(_))));
        assert_eq!(last(clip(0, u64::MAX - 1).unwrap()), [u64::MAX - 2]);
        assert_eq!(last(clip(1, u64::MAX).unwrap()), [u64::MAX - 1]);
    }
    let halves = |end| Selection::from(BlockList::new(1, vec![0, 9, 10, end]).unwrap());
    assert!(matches!(halves(u64::MAX - 1).canonical(), Err(FormatError::InvalidData(_))));
    assert_eq!(last(halves(u64::MAX - 2).canonical().unwrap().into_owned()), [u64::MAX - 2]);
}

#[test]
fn an_unlimited_selection_has_no_boxes() {
    assert!(matches!(strided(UNLIMITED).to_boxes(&[9]), Err(FormatError::InvalidData(_))));
}

#[test]
fn blocks_that_split_each_other_without_end_are_refused() {
    let slab = |thin: usize| {
        let first = (0..32).map(move |dim| u64::from(dim == thin || dim == thin + 16));
        first.clone().chain(first.map(|at| 2 - at))
    };
    let list = Selection::from(BlockList::new(32, (0..16).flat_map(slab).collect()).unwrap());
    assert!(is_unsupported(list.canonical(), "uniting"));
}

#[test]
fn ranks_must_agree() {
    let form = Hyperslab::Regular(RegularHyperslab::new(&[0], &[1], &[1], &[1]).unwrap());
    assert!(Selection::Hyperslab { rank: 2, form }.encode().is_err());
    assert!(strided(2).to_boxes(&[4, 4]).is_err());
    assert!(Selection::from(PointSelection::new(1, vec![3]).unwrap()).to_boxes(&[4, 4]).is_err());
    assert!(RegularHyperslab::new(&[0, 0], &[1], &[1], &[1]).is_err());
    assert!(PointSelection::new(2, vec![1, 2, 3]).is_err());
    assert!(BlockList::new(1, vec![1, 2, 3]).is_err());
    assert!(BlockList::new(0, vec![]).is_err());
}

#[test]
fn a_form_that_is_too_narrow_is_refused() {
    assert!(strided(65_534).encode_as(3, 2).is_ok());
    assert!(is_unsupported(strided(65_535).encode_as(3, 2), "2-byte"));
    assert!(is_unsupported(strided(UNLIMITED).encode_as(1, 4), "version 1"));
    assert!(is_unsupported(Selection::All.encode_as(2, 8), "version 2"));
}
