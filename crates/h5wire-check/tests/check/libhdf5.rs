//! Files at the edge of what libhdf5 2.0.0 reads, each with its verdict.

use h5wire::Structure::*;
use h5wire::message::MessageKind as Kind;
use h5wire_check::Report;

use crate::dataset::*;
use crate::image::{Image, message, options};

const UNDEFINED: u64 = u64::MAX;

fn of(fixture: &str) -> Image {
    Image::of(fixture)
}

#[track_caller]
fn assert_refused(cases: impl IntoIterator<Item = (&'static str, Image)>) {
    for (nth, (code, image)) in cases.into_iter().enumerate() {
        let Report { valid, findings, .. } = image.check(&options(|_| ()));
        let first = findings.first().map(|finding| finding.code);
        assert_eq!((valid, first), (false, Some(code)), "case {nth}: {findings:#?}");
    }
}

#[track_caller]
fn assert_accepted(cases: impl IntoIterator<Item = Image>) {
    for (nth, image) in cases.into_iter().enumerate() {
        let Report { valid, findings, .. } = image.check(&options(|options| options.deep = true));
        assert!(valid, "case {nth}: {findings:#?}");
    }
}

fn unwritten(datatype: &[u32]) -> Image {
    dataset(datatype, &[2], &[], |_| contiguous(UNDEFINED, 2 * u64::from(datatype[1])))
}

/// A dataset of bytes with an attribute of one value.
fn with_attribute(datatype: &[u32], value: &[u8]) -> Image {
    let head = [2, 2, 4 * datatype.len() as u16, 4].map(u16::to_le_bytes).concat();
    let body = [&head, &b"a\0"[..], &words(datatype), &[2, 0, 0, 0], value].concat();
    dataset(&BYTE, &[1], &[], |_| {
        [contiguous(UNDEFINED, 1), message(Kind::ATTRIBUTE, &body)].concat()
    })
}

#[test]
fn indexes_and_heaps() {
    let free_size = |image: &Image| {
        let (start, mut at) = (image.start_of(GlobalHeap, 0) as usize, 16);
        while image.bytes[start + at] != 0 {
            at += 16 + usize::from(image.bytes[start + at + 8]).next_multiple_of(8);
        }
        ((start + at + 8) as u64, 4096 - at as u64)
    };
    let free_space_short_by = |missing: u64| {
        let image = of("attributes_v1");
        let (offset, size) = free_size(&image);
        image.set(offset, (size - missing).to_le_bytes())
    };
    let with_layout_v5 = |path| of("chunks_layout_v4").message(path, Kind::LAYOUT, 0, 5);
    assert_refused([
        ("undefined-address", of("superblock_v2").message("/", Kind::LINK_INFO, 12, 0)),
        ("bad-index-count", of("virtual_v0").field(ExtensibleArray, 0, 47, 0x80)),
        ("bad-index-count", of("groups_tiny_objects").field(FractalHeap, 1, 46, 0)),
        ("bad-heap-id", of("attributes_dense").field(FractalHeap, 0, 47, 0)),
        ("bad-heap-id", of("attributes_dense").field(FractalHeap, 1, 11, 0)),
        ("bad-heap-object", free_space_short_by(8)),
        ("bad-heap-object", free_space_short_by(3)),
        ("bad-field-width", with_layout_v5("fixed_array_filtered")),
        ("bad-field-width", with_layout_v5("extensible_array_filtered")),
        // libhdf5 gives wrong values for this one, and no error.
        ("bad-field-width", with_layout_v5("btree_v2_filtered")),
    ]);
    assert_accepted([with_layout_v5("fixed_array"), with_layout_v5("single_filtered")]);
}

#[test]
fn datatypes() {
    let member = |name: u8, offset| [[name.into(), 0, offset], BYTE].concat();
    let pair = |second| [vec![0x226, 2], member(b'a', 0), member(second, 1)].concat();
    let names = [b'a'.into(), 0, b'b'.into(), 0, 0x100];
    let two_names = |base: u32| [&[0x218, 1, base, 1, 8 << 16], &names[..]].concat();
    let object_reference = |size| [OBJECT_REFERENCE[0], size];
    let in_chunk = |size: u32| {
        dataset(&object_reference(size), &[1], &[], |_| {
            single_chunk(UNDEFINED, &[1, size.into()], 1, None)
        })
    };
    assert_refused([
        ("bad-type-member", unwritten(&pair(b'a'))),
        ("bad-version", unwritten(&two_names(0x30))),
        ("bad-flags", of("datatypes_v5").message("complex", Kind::DATATYPE, 2, 1)),
        // A reference takes 8 bytes, whatever its type states.
        ("bad-data-chunk-shape", in_chunk(4)),
        ("bad-data-chunk-shape", in_chunk(16)),
    ]);
    assert_accepted([
        unwritten(&pair(b'b')),
        unwritten(&two_names(0x20)),
        in_chunk(8),
        with_attribute(&object_reference(16), &[0; 16]),
        unwritten(&[[0x19, 16], object_reference(16)].concat()),
    ]);
}

#[test]
fn a_committed_datatype_is_judged_by_its_own_header() {
    let mostly_unused = message(Kind::DATATYPE, &words(&[0x10, 8, 8 << 16]));
    let body = &mostly_unused[8..];
    let mut header = [b"OHDR\x02\x00\x14\x03\x10\x00\x00", body].concat();
    header.extend(h5wire::lookup3(&header).to_le_bytes());
    let with_pointer = dataset(&[0; 4], &[1], &header, |_| contiguous(UNDEFINED, 8));
    let address = with_pointer.find(&header);
    let first_message = address + header.len() as u64 + 16;
    let pointer = [vec![2, 2], longs(&[address])].concat();
    assert_accepted([with_pointer.set(first_message + 4, [2]).set(first_message + 8, pointer)]);
    assert_refused([("bad-type-bits", unwritten(&[0x10, 8, 8 << 16]))]);
}

#[test]
fn layouts() {
    let chunk =
        |width| dataset(&BYTE, &[2], &[], |_| single_chunk(UNDEFINED, &[2, 1], width, None));
    let mappings_at = |address| {
        let body = [vec![4, 3], longs(&[address]), words(&[0])].concat();
        dataset(&BYTE, &[2], &[], |_| message(Kind::LAYOUT, &body))
    };
    let never_written = |size: u32| {
        let fill = [vec![3, 0x26], words(&[size]), vec![0; size as usize]].concat();
        dataset(&SEQUENCE, &[1], &[], |_| {
            [message(Kind::FILL_VALUE, &fill), contiguous(UNDEFINED, 16)].concat()
        })
    };
    assert_refused([
        ("bad-storage-size", of("example").message("run/time", Kind::DATASPACE, 8, 0)),
        ("overflow", of("virtual_v0").message("whole", Kind::DATASPACE, 11, 0xca)),
        ("overflow", dataset(&BYTE, &[1 << 63], &[], |_| contiguous(UNDEFINED, 1 << 63))),
        ("bad-field-width", chunk(2)),
        ("bad-heap-id", mappings_at(0)),
        ("bad-fill-size", never_written(4)),
        (
            "bad-fill-size",
            of("chunks_layout_v5").message("fixed_array_filtered", Kind::FILL_VALUE, 2, 0),
        ),
        ("missing-message", of("virtual_v0").field(ObjectHeader, 1, 8, 0)),
        ("bad-data-chunk-shape", growing_with_narrow_lengths()),
    ]);
    assert_accepted([chunk(1), mappings_at(UNDEFINED), never_written(16)]);
}

/// An extensible array in a file whose lengths have 4 bytes.
fn growing_with_narrow_lengths() -> Image {
    let layout = [vec![4, 2, 0, 2, 1, 1, 1, 4, 32, 4, 4, 16, 10], longs(&[UNDEFINED])].concat();
    let one_and_unlimited = 0xffff_ffff_0000_0001;
    let image = dataset(&BYTE, &[one_and_unlimited], &[], |_| message(Kind::LAYOUT, &layout));
    let root = image.file().root().unwrap().address();
    // The root's entry in the superblock starts with a length, so the rest of it moves.
    image.message("d", Kind::DATASPACE, 2, 1).set(14, [4]).set(60, longs(&[root, 0]))
}

#[test]
fn external_files() {
    let external = |datatype: &[u32], shape: &[u64], sizes: [u64; 2], layout: Vec<u8>| {
        let heap = |address| [b"HEAP\0\0\0\0".to_vec(), longs(&[16, 1, address + 32, 0, 0x61])];
        let image = dataset(datatype, shape, &heap(0).concat(), |address| {
            let slots = longs(&[address, 8, 0, sizes[0], 8, 0, sizes[1]]);
            [message(Kind::EXTERNAL_FILES, &[words(&[1, 0x2_0002]), slots].concat()), layout]
                .concat()
        });
        let address = image.find(&heap(0).concat());
        image.set(address, heap(address).concat())
    };
    let plain = || contiguous(UNDEFINED, 2);
    assert_refused([
        ("overflow", external(&BYTE, &[2], [UNDEFINED, 2], plain())),
        ("overflow", external(&BYTE, &[1 << 62, 2], [2, UNDEFINED], plain())),
        ("overflow", external(&OBJECT_REFERENCE, &[1 << 61], [2, UNDEFINED], plain())),
        // libhdf5 takes the values from the files, and other readers from the chunk.
        ("misplaced-message", external(&BYTE, &[2], [1, 1], single_chunk(0x60, &[2, 1], 1, None))),
    ]);
    assert_accepted([
        external(&BYTE, &[2], [0, 2], plain()),
        external(&BYTE, &[1 << 62], [2, UNDEFINED], plain()),
    ]);
}

#[test]
fn filter_parameters_count_where_a_chunk_went_through_the_filter() {
    let wrong: [(u16, &[u32]); 7] =
        [(1, &[]), (1, &[10]), (1, &[1, 1]), (2, &[1, 1]), (4, &[1]), (5, &[3, 1]), (6, &[0; 19])];
    assert_refused(wrong.map(|filter| ("bad-parameter", filtered(&BYTE, &[filter], 0))));
    assert_refused([&[][..], &[0]].map(|size| ("bad-parameter", filtered(&BYTE, &[(2, size)], 0))));
    assert_accepted(wrong.map(|filter| filtered(&BYTE, &[(2, &[1]), filter], 2)));
    assert_accepted([dataset(&BYTE, &[1], &[], |_| {
        [pipeline(&wrong), single_chunk(UNDEFINED, &[1, 1], 1, Some((0, 0)))].concat()
    })]);
}

#[test]
fn parameters_that_crash_libhdf5_are_refused() {
    let wrong: [(u16, &[u32]); 15] = [
        (4, &[169, 0, 8, 2]),
        (4, &[169, 2, 0, 2]),
        (4, &[169, 2, 8, 0]),
        // An array of numbers of no size, a member outside its compound, bits outside their number.
        (5, &[10, 0, 1, 2, 1, 1, 0, 0, 1, 0]),
        (5, &[9, 0, 1, 3, 1, 1, 1, 4, 1]),
        (5, &[8, 0, 1, 1, 1, 0, 4, 5]),
        (5, &[5, 0, 1, 1, 1]),
        (32008, &[0, 4, 0]),
        (32001, &[2, 2, 1, 1, 5, 1, 6]),
        (32001, &[]),
        // Too few, a rank of 1, a missing side, a size that is not the shape's, and one of 2 GiB.
        (32026, &[1, 0, 1]),
        (32026, &[1, 0, 1, 1, 5, 1, 0, 1, 1]),
        (32026, &[1, 0, 1, 1, 5, 1, 0, 2, 1]),
        (32026, &[1, 0, 1, 1, 5, 1, 0, 2, 1, 2]),
        (32026, &[1, 0, 1, 1 << 31, 5, 1, 0, 2, 1, 1]),
    ];
    assert_refused(wrong.map(|filter| ("bad-parameter", filtered(&BYTE, &[filter], 0))));
}

#[test]
fn packing_filters_must_unpack_to_one_chunk() {
    let packed = |id, count, size| {
        let mut values = [0; 20];
        let (nbit, scale_offset) = ([20, 0, count, 4, size], [2, 8, count, 0, size]);
        values[..5].copy_from_slice(if id == 5 { &nbit } else { &scale_offset });
        filtered(&BYTE, &[(id, &values)], 0)
    };
    for id in [5, 6] {
        let wrong = [(0, 1), (1 << 30, 1), (1, 8)];
        assert_refused(wrong.map(|(count, size)| ("bad-parameter", packed(id, count, size))));
        assert_accepted([packed(id, 1, 1)]);
    }
}

#[test]
fn only_address_zero_makes_a_sequence_null() {
    let sequence = |len, address, index| {
        with_attribute(&SEQUENCE, &[words(&[len]), longs(&[address]), words(&[index])].concat())
    };
    assert_refused([
        ("undefined-address", sequence(0, UNDEFINED, 0)),
        ("undefined-address", sequence(5, UNDEFINED, 1)),
        ("bad-signature", sequence(0, 8, 1)),
    ]);
    assert_accepted([sequence(0, 0, 0), sequence(5, 0, 1)]);
}

#[test]
fn old_region_references_can_be_stale() {
    let stale = [longs(&[8]), words(&[1])].concat();
    let compound = [&[0x126, 12, b'r'.into(), 0, 0], &REGION_REFERENCE[..]].concat();
    let copied = with_attribute(&compound, &stale);
    assert_eq!(copied.check(&options(|_| ())).findings[0].code, "dangling-reference");
    let never_written = dataset(&REGION_REFERENCE, &[2], &[0x55; 24], |at| contiguous(at, 24));
    assert_accepted([copied, never_written]);
}

#[test]
fn what_libhdf5_stumbles_over_only_as_it_reads() {
    let never_written = |heap| {
        let fill = [vec![3, 0x26], words(&[16, 1]), longs(&[heap]), words(&[1])].concat();
        dataset(&SEQUENCE, &[1], &[], |_| {
            [message(Kind::FILL_VALUE, &fill), contiguous(UNDEFINED, 16)].concat()
        })
    };
    let modified = |time: &[u8]| {
        dataset(&BYTE, &[1], &[], |_| {
            [contiguous(UNDEFINED, 1), message(Kind::OLD_MODIFICATION_TIME, time)].concat()
        })
    };
    let stored_in = |stored: usize, filters: &[(u16, &[u32])], mask| {
        dataset(&BYTE, &[2000], &vec![0; stored], |address| {
            let layout = single_chunk(address, &[2000, 1], 2, Some((stored as u64, mask)));
            [pipeline(filters), layout].concat()
        })
    };
    let (shuffle, fletcher32, deflate) = ((2, &[1][..]), (3, &[][..]), (1, &[1][..]));
    assert_refused([
        ("bad-signature", never_written(8)),
        ("bad-parameter", modified(b"19691231235959")),
        ("bad-parameter", filtered(&BYTE, &[(0, &[])], 0)),
        ("bad-data-chunk-size", stored_in(1999, &[shuffle], 0)),
        ("bad-data-chunk-size", stored_in(2001, &[shuffle], 0)),
        ("bad-data-chunk-size", stored_in(2000, &[shuffle, fletcher32], 0)),
        ("bad-data-chunk-size", stored_in(1999, &[deflate], 1)),
        ("bad-data-chunk-size", stored_in(1, &[deflate], 0)),
    ]);
    assert_accepted([
        never_written(0),
        modified(b"19691231235958"),
        stored_in(2004, &[shuffle, fletcher32], 0),
    ]);
}
