//! What other writers and older libraries leave in a file, and libhdf5 2.0.0 reads rightly.

use h5wire::Structure::*;
use h5wire::message::MessageKind as Kind;
use h5wire_check::Verdict;

use crate::dataset::*;
use crate::image::{Image, message, options};

const UNDEFINED: u64 = u64::MAX;

#[track_caller]
fn assert_valid(image: &Image, warnings: &[&str]) {
    let report = image.check(&options(|options| options.deep = true));
    let codes: Vec<_> = report.findings.iter().map(|finding| finding.code).collect();
    assert_eq!((report.valid, &codes[..]), (true, warnings), "{:#?}", report.findings);
}

fn read(image: &Image) -> h5wire_file::Result<Vec<f64>> {
    h5wire_file::File::from_bytes(image.bytes.clone())?.dataset("d")?.read()
}

#[test]
fn odd_fields_that_nothing_depends_on() {
    let bytes = |more: Vec<u8>, size| {
        dataset(&BYTE, &[2], &[1, 2], |at| [more, contiguous(at, size)].concat())
    };
    let name_without_nul = [&[1, 1, 0, 0, 0, 0, 0, 0, 2, 0, 8, 0, 0, 0, 0, 0][..], b"shuffles"];
    let wide_float = [0x1f_2011, 4, 64 << 16, 0x1700_0817, 127];
    for image in [
        bytes(Vec::new(), 0),
        bytes(message(Kind::FILL_VALUE, &[2, 2, 2, 1, 0xff, 0xff, 0xff, 0xff]), 2),
        bytes(message(Kind::FILTER_PIPELINE, &name_without_nul.concat()), 2),
        dataset(&wide_float, &[2], &words(&[1f32, 2.].map(f32::to_bits)), |at| contiguous(at, 8)),
    ] {
        assert_valid(&image, &[]);
        assert_eq!(read(&image).unwrap(), [1., 2.]);
    }
}

#[test]
fn what_only_older_libraries_read_is_read_and_stays_corrupt() {
    let image = dataset(&BYTE, &[2], &[1, 2], |at| single_chunk(at, &[2, 4], 1, None));
    assert_eq!(read(&image).unwrap(), [1., 2.]);
    assert_eq!(image.check(&options(|_| ())).findings[0].code, "bad-data-chunk-shape");
}

#[test]
fn a_freed_single_chunk_is_not_looked_for() {
    assert_valid(&dataset(&BYTE, &[0], &[], |_| single_chunk(1 << 20, &[9, 1], 1, None)), &[]);
}

#[test]
fn a_region_without_blocks_is_empty() {
    let image = with_heap(&REGION_REFERENCE, &[1], |heap| {
        let region = [longs(&[heap + HEAP_SIZE + 16]), words(&[2, 1, 0, 8, 1, 0])].concat();
        (vec![(1, region)], longs(&[heap, 1]), contiguous(heap + HEAP_SIZE, 12))
    });
    assert_valid(&image, &[]);
}

/// A leaf or an inner node of rank 1. Each key has a stored size, a start and a child.
fn node(level: u8, keys: &[[u64; 3]], closing: u64) -> Vec<u8> {
    let mut bytes = [&b"TREE\x01"[..], &[level, keys.len() as u8, 0], &[0xff; 16]].concat();
    for &[size, start, child] in keys {
        bytes.extend(longs(&[size, start, 0, child]));
    }
    [bytes, longs(&[0, closing, 0])].concat()
}

/// The room of a node, with K = 32.
const ROOM: u64 = 24 + 64 * 32 + 24;

/// `d` in data chunks of 4 bytes. `build` is given the root node's address, and returns all from there on.
fn in_tree(len: u64, filters: Vec<u8>, build: impl Fn(u64) -> Vec<u8>) -> Image {
    let layout =
        |at| message(Kind::LAYOUT, &[vec![3, 2, 2], longs(&[at]), words(&[4, 1])].concat());
    let mut root = UNDEFINED;
    dataset(&BYTE, &[len], &[], |at| {
        root = at;
        Vec::new()
    });
    let mut bytes = build(root);
    bytes.resize(bytes.len().max(ROOM as usize).next_multiple_of(8), 0);
    dataset(&BYTE, &[len], &bytes, |at| [filters, layout(at)].concat())
}

fn padded(mut node: Vec<u8>) -> Vec<u8> {
    node.resize(ROOM as usize, 0);
    node
}

#[test]
fn a_nodes_spare_room_can_hold_other_things() {
    let chunk_at = |offset| {
        in_tree(4, Vec::new(), |at| [node(0, &[[4, 0, at + offset]], 4), vec![1, 2, 3, 4]].concat())
    };
    let image = chunk_at(80);
    assert_valid(&image, &["overlap"]);
    assert_eq!(read(&image).unwrap(), [1., 2., 3., 4.]);
    let map = image.check(&options(|options| options.byte_map = true)).byte_map.unwrap();
    assert!(map.regions.iter().any(|it| (it.structure, it.size) == (BTree1Node, 80)));
    assert_eq!(chunk_at(79).check(&options(|_| ())).verdict, Verdict::Corrupt);
}

#[test]
fn a_closing_key_must_only_lie_behind_its_chunks() {
    let closed_by = |leaf, root| {
        in_tree(4, Vec::new(), |at| {
            let nodes =
                [node(1, &[[4, 0, at + ROOM]], root), node(0, &[[4, 0, at + 2 * ROOM]], leaf)];
            [nodes.map(padded).concat(), vec![1, 2, 3, 4]].concat()
        })
    };
    assert_valid(&closed_by(8, 4), &[]);
    for (leaf, root) in [(0, 4), (4, 0)] {
        assert_eq!(closed_by(leaf, root).check(&options(|_| ())).findings[0].code, "bad-key-order");
    }
}

#[test]
fn only_the_last_chunk_can_hold_just_its_rows_in_the_extent() {
    let stored_in = |first: u64, last: u64| {
        in_tree(6, pipeline(&[(2, &[1])]), |at| {
            let leaf = node(0, &[[first, 0, at + ROOM], [last, 4, at + ROOM + 4]], 8);
            [padded(leaf), vec![1, 2, 3, 4, 5, 6]].concat()
        })
    };
    assert_valid(&stored_in(4, 2), &["bad-data-chunk-size"]);
    assert_eq!(read(&stored_in(4, 2)).unwrap(), [1., 2., 3., 4., 5., 6.]);
    for image in [stored_in(2, 2), stored_in(4, 1)] {
        assert_eq!(image.check(&options(|_| ())).verdict, Verdict::Corrupt);
        assert!(read(&image).is_err());
    }
}

#[test]
fn renamed_attributes_are_missing_from_the_creation_order_index() {
    const BY_ORDER: u8 = 9;
    let image = Image::of("attributes_dense");
    let mut trees = image.map.regions.iter().filter(|it| it.structure == BTree2Header);
    let tree = trees.find(|it| image.bytes[it.offset as usize + 5] == BY_ORDER).unwrap().offset;
    let emptied = image.set(tree + 12, [0, 0]).set(tree + 16, [&[0xff; 8][..], &[0; 10]].concat());
    assert_valid(&emptied, &["bad-creation-order"]);
}
