//! The layout message.

use h5wire::message::{ChunkIndex, ExtensibleArrayParameters, MessageKind, StorageRef};
use h5wire::{GlobalHeapId, Reason};

use super::{assert_faults, view};
use crate::build::{UNDEFINED, sized};

#[track_caller]
fn storage(body: &[u8]) -> StorageRef<'_> {
    let layout = view!(LAYOUT => Layout, body, sized(4, 8));
    assert_eq!(layout.version(), body[0]);
    layout.storage()
}

#[test]
fn compact_data_is_in_the_message() {
    let old = [1, 2].map(|version| bytes![version, 2, 0, [0; 5], [3u32, 1], 3u32, b"abc"]);
    let new = [3, 4, 5].map(|version| bytes![version, 0, 3u16, b"abc"]);
    for body in old.iter().chain(&new) {
        assert!(matches!(storage(body), StorageRef::Compact(b"abc")));
    }
}

#[test]
fn contiguous_data_has_a_size_from_version_3() {
    for (body, expected) in [
        (bytes![1, 2, 1, [0; 5], 96u32, [3u32, 8]], (Some(96), None)),
        (bytes![2, 2, 1, [0; 5], u32::MAX, [3u32, 8]], (None, None)),
        (bytes![3, 1, 96u32, 24u64], (Some(96), Some(24))),
        (bytes![4, 1, u32::MAX, 24u64], (None, Some(24))),
    ] {
        let StorageRef::Contiguous { address, size } = storage(&body) else { panic!("{body:?}") };
        assert_eq!((address, size), expected);
    }
}

#[track_caller]
fn assert_chunked(body: &[u8], index: ChunkIndex, has_unfiltered_edges: bool) {
    let StorageRef::Chunked(chunked) = storage(body) else { panic!("{body:?}") };
    assert_eq!((chunked.dims().collect(), chunked.element_size()), (vec![5, 6], 8));
    assert_eq!((chunked.index(), chunked.address()), (index, Some(96)));
    assert_eq!(chunked.has_unfiltered_edges(), has_unfiltered_edges);
}

#[test]
fn before_version_4_the_index_is_a_btree() {
    for front in [bytes![1, 3, 2, [0; 5]], bytes![2, 3, 2, [0; 5]], bytes![3, 2, 3]] {
        assert_chunked(&bytes![front, 96u32, [5u32, 6, 8]], ChunkIndex::BTree1, false);
    }
}

#[test]
fn each_index_has_its_parameters() {
    let extensible = ExtensibleArrayParameters {
        max_bits: 32,
        index_elements: 4,
        min_pointers: 2,
        min_elements: 16,
        page_bits: 10,
    };
    let btree = ChunkIndex::BTree2 { node_size: 2048, split_percent: 100, merge_percent: 40 };
    for (flags, fields, index) in [
        (0, bytes![1], ChunkIndex::Single { filtered: None }),
        (2, bytes![1, 77u64, 5u32], ChunkIndex::Single { filtered: Some((77, 5)) }),
        (0, bytes![2], ChunkIndex::Implicit),
        (1, bytes![3, 10], ChunkIndex::FixedArray { page_bits: 10 }),
        (0, bytes![4, 32, 4, 2, 16, 10], ChunkIndex::ExtensibleArray(extensible)),
        (0, bytes![5, 2048u32, 100, 40], btree),
    ] {
        for version in [4, 5] {
            let body = bytes![version, 2, flags, 3, 1, [5, 6, 8], fields, 96u32];
            assert_chunked(&body, index, flags == 1);
        }
    }
}

#[test]
fn chunk_dimensions_have_any_width() {
    for width in 1..=8 {
        let dims = [5u64, 6, 8].map(|size| size.to_le_bytes()[..width].to_vec());
        assert_chunked(
            &bytes![4, 2, 0, 3, width as u8, dims, 2, 96u32],
            ChunkIndex::Implicit,
            false,
        );
    }
}

#[test]
fn a_virtual_layout_may_have_no_mappings() {
    let block = GlobalHeapId { collection: 96, index: 7 };
    for (address, expected) in [(96, Some(block)), (u32::MAX, None)] {
        let body = bytes![4, 3, address, 7u32];
        assert!(matches!(storage(&body), StorageRef::Virtual(id) if id == expected));
    }
}

#[test]
fn each_fault_is_located() {
    let indexed = |index| bytes![4, 2, 0, 2, 1, [5, 8], index, UNDEFINED];
    let cases = [
        (bytes![0, 1], Reason::Version, 0),
        (bytes![6, 1], Reason::Version, 0),
        (bytes![1, 0, 1, [0; 5]], Reason::Rank, 1),
        (bytes![2, 1, 3, [0; 5]], Reason::Class, 2),
        (bytes![3, 3, 96u64, 1u32], Reason::Class, 1),
        (bytes![4, 4], Reason::Class, 1),
        (bytes![3, 2, 34, 96u64, [1u32; 34]], Reason::Rank, 2),
        (bytes![3, 2, 1, 96u64, 8u32], Reason::Rank, 11),
        (bytes![3, 2, 2, 96u64, [0u32, 8]], Reason::DataChunkShape, 11),
        (bytes![4, 2, 4], Reason::Flags, 2),
        (bytes![4, 2, 0, 2, 0], Reason::FieldWidth, 4),
        (bytes![4, 2, 0, 2, 9], Reason::FieldWidth, 4),
        (indexed(bytes![0]), Reason::Class, 7),
        (indexed(bytes![6]), Reason::Class, 7),
        (indexed(bytes![3, 0]), Reason::Parameter, 8),
        (indexed(bytes![4, 32, 4, 0, 16, 10]), Reason::Parameter, 8),
        (indexed(bytes![5, 2048u32, 101, 40]), Reason::Parameter, 12),
    ];
    assert_faults(MessageKind::LAYOUT, cases);
}
