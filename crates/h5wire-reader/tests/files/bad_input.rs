//! Cycles, shared subtrees, deep nesting and false counts end in an error, after bounded work.

use h5wire::limits::MAX_DATATYPE_DEPTH;
use h5wire::message::{MessageKind, StorageRef};
use h5wire::{Context, ErrorKind, Reason};
use h5wire_reader::{File, Result};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::describe::{Reader, once};
use crate::devices::Device;
use crate::fixture::Fixture;
use crate::image::{Image, message, reason};

const SHARED: u8 = 0x02;
const BYTE_TYPE: [u8; 12] = [0x10, 0, 0, 0, 1, 0, 0, 0, 0, 0, 8, 0];
const SEQUENCE_TYPE: [u8; 8] = [0x19, 0, 0, 0, 16, 0, 0, 0];
/// Fields of a version 1 B-tree node.
const NODE_COUNT: u64 = 6;
const NODE_FIRST_KEY: u64 = 24;
/// The first dimension of a dataspace message, by its version.
const DIMS_V1: u64 = 8;
const DIMS_V2: u64 = 4;

/// Why a listing fails. It must end, and give no more items than the file has bytes.
#[track_caller]
fn listing_fault<T>(image: &Image, listing: Result<impl Iterator<Item = Result<T>>>) -> Reason {
    reason(listing.and_then(|listing| {
        let items: Vec<_> = listing.take(image.0.len()).collect();
        assert!(items.len() < image.0.len(), "the listing goes on and on");
        items.into_iter().try_for_each(|item| item.map(drop))
    }))
}

fn link_fault(image: &Image, path: &str) -> Reason {
    listing_fault(image, image.file().object(path).unwrap().links())
}

fn chunk_fault(image: &Image, path: &str) -> Reason {
    listing_fault(image, image.file().dataset(path).unwrap().chunks())
}

fn chunk_index(image: &Image, path: &str) -> u64 {
    match image.file().object(path).unwrap().layout(&mut []).unwrap().storage() {
        StorageRef::Chunked(chunked) => chunked.address().unwrap(),
        other => panic!("{other:?}"),
    }
}

fn continuation(address: u64, size: u64) -> Vec<u8> {
    [address, size].map(u64::to_le_bytes).concat()
}

#[test]
fn continuations_that_lead_back_end() {
    for branches in [1, 2] {
        let mut image = Image::of("example");
        let to_itself = continuation(image.end(), 24 * branches as u64);
        image.append(&message(MessageKind::CONTINUATION, 0, &to_itself).repeat(branches));
        let header = image.append_header(&[(MessageKind::CONTINUATION, 0, &to_itself)]);

        assert_eq!(reason(image.file().object_at(header)), Reason::Cycle);
    }
}

#[test]
fn a_node_that_is_its_own_child_ends() {
    let mut image = Image::of("groups_symbol_table");
    let root = image.u64_at(image.body("deep", MessageKind::SYMBOL_TABLE));
    image.put(root + NODE_FIRST_KEY + 8, root.to_le_bytes());
    assert_eq!(link_fault(&image, "deep"), Reason::NodeLevel);
    assert_eq!(reason(image.file().object("deep/0")), Reason::NodeLevel);
}

/// Puts eleven levels above a B-tree's root, each with one child sixteen times over.
fn share_subtrees(image: &mut Image, root_field: u64, key_size: usize) {
    let leaf = image.u64_at(root_field);
    let key = image.0[(leaf + NODE_FIRST_KEY) as usize..][..key_size].to_vec();
    let root = (1..=11).fold(leaf, |child, level| image.append_node(leaf, level, &key, child));
    image.put(root_field, root.to_le_bytes());
}

#[test]
fn shared_subtrees_of_a_group_end() {
    let mut image = Image::of("example");
    let root_field = image.body("run", MessageKind::SYMBOL_TABLE);
    share_subtrees(&mut image, root_field, 8);
    assert_eq!(link_fault(&image, "run"), Reason::Cycle);
}

#[test]
fn shared_subtrees_of_a_chunk_index_end() {
    let mut image = Image::of("example");
    let root_field = image.body("run/temperature", MessageKind::LAYOUT) + 3;
    share_subtrees(&mut image, root_field, 32);
    assert_eq!(chunk_fault(&image, "run/temperature"), Reason::Cycle);
}

#[test]
fn datatypes_nest_to_the_limit_and_no_further() {
    let depth_of = |levels: usize| {
        let mut image = Image::of("example");
        let body = [&SEQUENCE_TYPE.repeat(levels)[..], &BYTE_TYPE].concat();
        let header = image.append_header(&[(MessageKind::DATATYPE, 0, &body)]);
        Ok(image.file().object_at(header)?.datatype()?.view()?.walk().count() / 2)
    };
    assert_eq!(depth_of(MAX_DATATYPE_DEPTH), Ok(MAX_DATATYPE_DEPTH + 1));
    assert_eq!(reason(depth_of(MAX_DATATYPE_DEPTH + 1)), Reason::DatatypeDepth);
    assert_eq!(reason(depth_of(8000)), Reason::DatatypeDepth);
}

/// The three encodings of a pointer to a committed datatype.
fn pointers(address: u64) -> [Vec<u8>; 3] {
    let v1 = [&[1][..], &[0; 15]].concat();
    [&v1[..], &[2, 2], &[3, 2]].map(|head| [head, &address.to_le_bytes()].concat())
}

#[test]
fn every_encoding_of_a_shared_message_resolves() {
    let mut image = Image::of("example");
    let committed = image.append_header(&[(MessageKind::DATATYPE, 0, &BYTE_TYPE)]);
    for pointer in pointers(committed) {
        let header = image.append_header(&[(MessageKind::DATATYPE, SHARED, &pointer)]);
        let datatype = image.file().object_at(header).unwrap().datatype().unwrap();
        assert_eq!(datatype.view().unwrap().bytes(), BYTE_TYPE);
    }
}

#[test]
fn a_shared_message_that_points_to_itself_ends() {
    for version in 0..3 {
        let mut image = Image::of("example");
        let pointer = &pointers(image.end())[version];
        let header = image.append_header(&[(MessageKind::DATATYPE, SHARED, pointer)]);
        assert_eq!(reason(image.file().object_at(header).unwrap().datatype()), Reason::Cycle);
    }
}

#[test]
fn nodes_that_claim_too_many_entries_are_refused() {
    let mut image = Image::of("example");
    let group_root = image.u64_at(image.body("instrument", MessageKind::SYMBOL_TABLE));
    let symbols = image.u64_at(group_root + NODE_FIRST_KEY + 8);
    for node in [symbols, group_root] {
        image.put(node + NODE_COUNT, [0xff; 2]);
        assert_eq!(link_fault(&image, "instrument"), Reason::NodeSize);
    }
    image.put(chunk_index(&image, "run/temperature") + NODE_COUNT, [0xff; 2]);
    assert_eq!(chunk_fault(&image, "run/temperature"), Reason::NodeSize);
}

#[test]
fn a_version_2_btree_with_a_false_depth_or_count_is_refused() {
    const DEPTH: u64 = 12;
    const ROOT_COUNT: u64 = 24;
    for (field, fault) in [(DEPTH, Reason::Parameter), (ROOT_COUNT, Reason::OutOfBounds)] {
        let mut image = Image::of("chunks_layout_v4");
        image.put(chunk_index(&image, "btree_v2") + field, [0xff; 2]);
        assert_eq!(chunk_fault(&image, "btree_v2"), fault);
    }
}

#[test]
fn a_header_larger_than_the_file_is_refused() {
    const FIRST_CHUNK_SIZE: u64 = 8;
    let mut image = Image::of("example");
    let header = image.append_header(&[(MessageKind::CONTINUATION, 0, &continuation(96, 1 << 60))]);
    assert_eq!(reason(image.file().object_at(header)), Reason::OutOfBounds);
    image.put(header + FIRST_CHUNK_SIZE, 0xffff_fff8u32.to_le_bytes());
    assert_eq!(reason(image.file().object_at(header)), Reason::OutOfBounds);
}

#[test]
fn an_attribute_with_more_elements_than_bytes_is_refused() {
    for count in [3, 1 << 40] {
        let mut image = Image::of("example");
        let range = |image: &'_ Image| {
            let attribute = image.file().object("run/temperature")?.attribute("valid_range")?;
            attribute.data().map(|data| data.offset())
        };
        // The dataspace, which ends in a dimension and its maximum, lies just before the data.
        let data = range(&image).unwrap();
        image.put(data - 16, u64::to_le_bytes(count));
        image.put(data - 8, u64::to_le_bytes(count));
        assert_eq!(reason(range(&image)), Reason::Truncated);
    }
}

#[test]
fn a_contiguous_dataset_larger_than_its_storage_is_refused() {
    let mut image = Image::of("example");
    let dims = image.body("run/time", MessageKind::DATASPACE) + DIMS_V1;
    for size in [41, 1 << 40, u64::MAX - 1] {
        image.put(dims, size.to_le_bytes());
        image.put(dims + 8, size.to_le_bytes());
        let kind = image.file().dataset("run/time").unwrap_err().format().unwrap().kind();
        assert!([ErrorKind::Malformed, ErrorKind::Truncated].contains(&kind), "{size}: {kind:?}");
    }
}

#[test]
fn listing_a_vast_sparse_dataset_costs_only_what_is_stored() {
    for path in ["extensible_array", "btree_v2"] {
        let mut image = Image::of("chunks_layout_v4");
        let count = |image: &Image| image.file().dataset(path).unwrap().chunks().unwrap().count();
        let stored = count(&image);
        let dims = image.body(path, MessageKind::DATASPACE) + DIMS_V2;
        image.put(dims, (1u64 << 30).to_le_bytes());
        assert_eq!(count(&image), stored);
    }
}

#[test]
fn strings_that_are_missing_from_a_large_heap_end_the_search() {
    let (objects, strings) = (30_000u16, 4_000u64);
    let mut image = Image::of("superblock_v0");
    let size = 16 * (u64::from(objects) + 1);
    let entries = (1..=objects).flat_map(|index| u128::from(index).to_le_bytes());
    let head = [*b"GCOL\x01\0\0\0", size.to_le_bytes()].concat();
    let heap = image.append(&head.into_iter().chain(entries).collect::<Vec<_>>());

    let missing = [&1u32.to_le_bytes()[..], &heap.to_le_bytes(), &u32::MAX.to_le_bytes()].concat();
    let datatype = [&[0x19, 1, 0, 0, 16, 0, 0, 0][..], &BYTE_TYPE].concat();
    let dataspace = [[1, 1, 0, 0, 0, 0, 0, 0], strings.to_le_bytes()].concat();
    let head = [2, 0, 2, 0, 20, 0, 16, 0, b'a', 0].to_vec();
    let body = [head, datatype, dataspace, missing.repeat(strings as usize)].concat();
    let object = image.append_header(&[(MessageKind::ATTRIBUTE, 0, &body)]);

    let attribute = image.file().object_at(object).unwrap().attribute("a").unwrap();
    let faults: Vec<_> = attribute.strings().unwrap().map(reason).collect();
    assert_eq!(faults, [Reason::HeapId, Reason::HeapId, Reason::HeapSearches]);
}

#[test]
fn every_truncation_is_refused() {
    for fixture in ["header_options_v1", "header_options_v2", "user_block"].map(Fixture::named) {
        for len in 0..fixture.bytes.len() {
            assert!(File::open(&fixture.bytes[..len]).is_err(), "{} at {len}", fixture.name);
        }
    }
}

const SMALL_FIXTURES: [&str; 10] = [
    "superblock_v1",
    "superblock_v3",
    "sizes_2_4",
    "shared_messages_list",
    "links_v2",
    "datatypes_v5",
    "references_revised",
    "virtual_v1",
    "chunks_btree_v1",
    "chunks_layout_v5",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_slice_and_a_device_agree_on_a_damaged_file(
        name in prop::sample::select(&SMALL_FIXTURES[..]),
        damage in prop::collection::vec(any::<(Index, u8)>(), 1..30),
    ) {
        let mut fixture = Fixture::named(name);
        for (place, byte) in damage {
            *place.get_mut(&mut fixture.bytes) = byte;
        }
        let (device, context) = (Device::new(&fixture.bytes), Context::default().with_checksums(false));
        let from_slice = Reader::open_with(&fixture.bytes[..], &once, context);
        let from_device = Reader::open_with(&device, &once, context);
        for object in fixture.objects() {
            let path = object["path"].as_str().unwrap();
            prop_assert_eq!(
                from_slice.as_ref().map(|reader| reader.object(path)),
                from_device.as_ref().map(|reader| reader.object(path))
            );
        }
    }
}
