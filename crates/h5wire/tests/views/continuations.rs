//! The walk over a header's continuation chunks.

use std::collections::VecDeque;

use h5wire::header::ObjectHeaderRef;
use h5wire::message::MessageKind;
use h5wire::{Context, Reason, Result};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::build::{checksummed, fault, header_v1, header_v2, message_v1, message_v2, patched};

/// For each header chunk, the numbers of those that it points to.
type Tree = Vec<Vec<usize>>;

fn header_chunk(version: u8, is_first: bool, pointers: &[[u64; 2]]) -> Vec<u8> {
    let message = if version == 1 { message_v1 } else { message_v2 };
    let pointers = pointers.iter().map(|to| message(MessageKind::CONTINUATION, 0, &bytes![to]));
    let area = bytes![message(MessageKind::NIL, 0, &[]), pointers.collect::<Vec<_>>()];
    match (version, is_first) {
        (1, true) => header_v1(u16::MAX, &area),
        (1, false) => area,
        (_, true) => header_v2(&area),
        (_, false) => checksummed(bytes![b"OCHK", area]),
    }
}

/// The header chunks in a row, and the address of each.
fn lay_out(version: u8, tree: &Tree) -> (Vec<u8>, Vec<u64>) {
    let encode = |places: &[[u64; 2]]| -> Vec<_> {
        let pointers =
            |number: usize| tree[number].iter().map(|&to| places[to]).collect::<Vec<_>>();
        (0..tree.len())
            .map(|number| header_chunk(version, number == 0, &pointers(number)))
            .collect()
    };
    let sizes = encode(&vec![[0; 2]; tree.len()]).into_iter().map(|chunk| chunk.len() as u64);
    let place = |end: &mut u64, size| Some([std::mem::replace(end, *end + size), size]);
    let places: Vec<_> = sizes.scan(0, place).collect();
    (encode(&places).concat(), places.iter().map(|place| place[0]).collect())
}

fn walk_with(file: &[u8], file_size: u64, context: Context) -> Result<Vec<u64>> {
    let header = ObjectHeaderRef::parse(file, context)?;
    let chunks = header.chunks(file_size, |next| file.get(next.address as usize..));
    chunks.map(|chunk| Ok(chunk?.offset())).collect()
}

fn walk(file: &[u8]) -> Result<Vec<u64>> {
    walk_with(file, file.len() as u64, Context::default())
}

fn assert_breadth_first(tree: &Tree) {
    let (mut waiting, mut order) = (VecDeque::from([0]), Vec::new());
    while let Some(number) = waiting.pop_front() {
        order.push(number);
        waiting.extend(&tree[number]);
    }
    for version in [1, 2] {
        let (file, addresses) = lay_out(version, tree);
        let expected: Vec<_> = order.iter().map(|&number| addresses[number]).collect();
        assert_eq!(walk(&file).unwrap(), expected);
    }
}

/// `width` chains of `length` header chunks, below the first.
fn chains(width: usize, length: usize) -> Tree {
    let last = width * length;
    let next = |number| Vec::from_iter(Some(number + width).filter(|&next| next <= last));
    [(1..=width).collect()].into_iter().chain((1..=last).map(next)).collect()
}

#[test]
fn header_chunks_come_level_by_level_in_the_order_of_their_messages() {
    let (file, at) = lay_out(2, &vec![vec![3, 1], vec![4], vec![], vec![2], vec![]]);
    assert_eq!(walk(&file).unwrap(), [at[0], at[3], at[1], at[2], at[4]]);
}

#[test]
fn no_width_and_no_length_is_too_much() {
    assert_breadth_first(&chains(1000, 2));
    assert_breadth_first(&chains(2, 1000));
}

#[test]
fn a_tree_that_stays_wide_is_followed_to_the_limit() {
    let levels = 256;
    assert_eq!(walk(&lay_out(1, &chains(9, levels)).0).unwrap().len(), 1 + 9 * levels);
    assert_eq!(fault(walk(&lay_out(1, &chains(9, levels + 1)).0)), (Reason::HeaderTooTangled, 0));
}

#[test]
fn a_cycle_ends_however_large_the_file_is() {
    for version in [1, 2] {
        for tree in [
            vec![vec![1], vec![1]],
            vec![vec![1], vec![1, 1]],
            vec![vec![1], vec![2], vec![3], vec![4], vec![2]],
        ] {
            let found = walk_with(&lay_out(version, &tree).0, u64::MAX, Context::default());
            assert_eq!(fault(found), (Reason::Cycle, 0));
        }
    }
}

#[test]
fn shared_subtrees_end_within_the_size_of_the_file() {
    let level = |depth: usize| vec![vec![2 * depth + 1, 2 * depth + 2]; depth.min(1) + 1];
    let tree = (0..60).flat_map(level).chain([vec![], vec![]]).collect();
    assert_eq!(fault(walk(&lay_out(2, &tree).0)), (Reason::Cycle, 0));
}

/// A version 2 header whose one continuation chunk is `chunk`, at byte 36.
fn continued_by(chunk: &[u8], length: u64) -> Vec<u8> {
    bytes![header_chunk(2, true, &[[36, length]]), chunk]
}

#[test]
fn a_continuation_chunk_may_be_empty() {
    assert_eq!(walk(&continued_by(&checksummed(bytes![b"OCHK"]), 8)).unwrap(), [0, 36]);
}

#[test]
fn each_fault_of_a_continuation_is_located() {
    let sound = header_chunk(2, false, &[]);
    for (chunk, length, reason, offset) in [
        (sound.clone(), 0, Reason::HeaderChunkSize, 24),
        (sound.clone(), 7, Reason::HeaderChunkSize, 36),
        (sound.clone(), 13, Reason::OutOfBounds, 36),
        (patched(&sound, 0, b"OHDR"), 12, Reason::Signature, 36),
        (patched(&sound, 4, 0x0d), 12, Reason::Checksum, 44),
        (checksummed(bytes![b"OCHK", 0, 1u16, 0]), 12, Reason::MessageSize, 40),
        (checksummed(bytes![b"OCHK", [0; 5]]), 13, Reason::Gap, 44),
    ] {
        assert_eq!(fault(walk(&continued_by(&chunk, length))), (reason, offset));
    }
}

#[test]
fn the_checksum_switch_reaches_continuation_chunks() {
    let file = continued_by(&bytes![b"OCHK", 0u32], 8);
    assert_eq!(fault(walk(&file)), (Reason::Checksum, 40));
    assert_eq!(walk_with(&file, 44, Context::default().with_checksums(false)).unwrap(), [0, 36]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_tree_is_walked_breadth_first(parents in prop::collection::vec(any::<Index>(), 0..200)) {
        let mut tree = vec![vec![]; parents.len() + 1];
        for (number, parent) in (1..).zip(parents) {
            tree[parent.index(number)].push(number);
        }
        assert_breadth_first(&tree);
    }
}
