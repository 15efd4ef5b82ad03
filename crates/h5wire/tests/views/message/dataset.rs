//! A dataset's dataspace, fill value, filters and external files.

use h5wire::Reason;
use h5wire::message::{AllocationTime, DataspaceKind, FillTime, FilterId, MessageKind};

use super::{assert_faults, view};
use crate::build::{UNDEFINED, sized};

#[test]
fn a_simple_dataspace_has_dimensions_and_their_limits() {
    for (version, front) in [(1, bytes![1, 2, 1, [0; 5]]), (2, bytes![2, 2, 1, 1])] {
        let body = bytes![front, [3u64, 4], [u64::MAX, 9]];
        let space = view!(DATASPACE => Dataspace, &body);
        assert_eq!((space.version(), space.kind()), (version, DataspaceKind::Simple));
        assert_eq!((space.dims(), space.element_count()), ((&[3, 4]).into(), Some(12)));
        assert!(space.has_max_dims() && space.max_dims().eq([None, Some(9)]));
    }
}

#[test]
fn unlimited_is_all_ones_at_the_files_width_and_only_as_a_limit() {
    let body = bytes![2, 1, 1, 1, 7u32, u32::MAX];
    assert!(view!(DATASPACE => Dataspace, &body, sized(8, 4)).max_dims().eq([None]));
    let body = bytes![2, 1, 0, 1, u16::MAX];
    assert!(view!(DATASPACE => Dataspace, &body, sized(8, 2)).max_dims().eq([Some(0xffff)]));
}

#[test]
fn dataspaces_count_their_elements() {
    for (body, kind, count) in [
        (bytes![1, [0; 7]], DataspaceKind::Scalar, Some(1)),
        (bytes![2, 0, 0, 0], DataspaceKind::Scalar, Some(1)),
        (bytes![2, 0, 0, 2], DataspaceKind::Null, Some(0)),
        (bytes![2, 32, 0, 1, [2u64; 32]], DataspaceKind::Simple, Some(1 << 32)),
        (bytes![2, 2, 0, 1, [1u64 << 32; 2]], DataspaceKind::Simple, None),
        (bytes![2, 3, 0, 1, [1u64 << 32; 2], 0u64], DataspaceKind::Simple, Some(0)),
    ] {
        let space = view!(DATASPACE => Dataspace, &body);
        assert_eq!((space.kind(), space.element_count()), (kind, count));
    }
}

#[test]
fn each_fault_of_a_dataspace_is_located() {
    let cases = [
        (bytes![0, 0, 0, 0], Reason::Version, 0),
        (bytes![3, 0, 0, 0], Reason::Version, 0),
        (bytes![2, 33, 0, 1, [1u64; 33]], Reason::Rank, 1),
        (bytes![2, 0, 0, 3], Reason::Class, 3),
        (bytes![2, 1, 0, 0, 1u64], Reason::Class, 3),
        (bytes![2, 1, 0, 2, 1u64], Reason::Class, 3),
        (bytes![2, 1, 1, 1, 5u64, 4u64], Reason::DimensionAboveMaximum, 4),
    ];
    assert_faults(MessageKind::DATASPACE, cases);
}

#[test]
fn a_fill_value_is_given_default_or_undefined() {
    let (given, default) = (Some(&b"ab"[..]), Some(&[][..]));
    for (body, value) in [
        (bytes![1, 3, 2, 1, 2u32, b"ab"], given),
        (bytes![1, 3, 2, 0], None),
        (bytes![2, 3, 2, 1, 2u32, b"ab"], given),
        (bytes![2, 3, 2, 1, 0u32], default),
        (bytes![2, 3, 2, 0], None),
        (bytes![3, 0x2b, 2u32, b"ab"], given),
        (bytes![3, 0x0b], default),
        (bytes![3, 0x1b], None),
    ] {
        let fill = view!(FILL_VALUE => FillValue, &body);
        assert_eq!((fill.version(), fill.value()), (body[0], value));
        let times = (fill.allocation_time(), fill.fill_time());
        assert_eq!(times, (AllocationTime::INCREMENTAL, FillTime::IF_SET));
    }
    assert_eq!(view!(OLD_FILL_VALUE => OldFillValue, &bytes![2u32, b"ab"]), b"ab");
}

#[test]
fn each_fault_of_a_fill_value_is_located() {
    let cases = [
        (bytes![4, 0], Reason::Version, 0),
        (bytes![3, 0x40], Reason::Flags, 1),
        (bytes![3, 0x30, 0u32], Reason::Flags, 1),
        (bytes![3, 0x20, u32::MAX, 0], Reason::Truncated, 6),
    ];
    assert_faults(MessageKind::FILL_VALUE, cases);
}

#[test]
fn a_pipeline_lists_its_filters() {
    let deflate = bytes![1u16, 8u16, 1u16, 1u16, b"deflate\0", 4u32, [0; 4]];
    let v1 = bytes![1, 2, [0; 6], deflate, 256u16, 8u16, 0u16, 2u16, b"own\0\0\0\0\0", [7u32, 8]];
    let v2 = bytes![2, 2, [1u16, 1, 1], 4u32, 256u16, 4u16, 0u16, 2u16, b"own\0", [7u32, 8]];
    for (body, first_name) in [(v1, &b"deflate"[..]), (v2, b"")] {
        let pipeline = view!(FILTER_PIPELINE => FilterPipeline, &body);
        let found = pipeline.filters().map(|f| (f.id(), f.is_optional(), f.name(), f.parameters()));
        let expected = [
            (FilterId::DEFLATE, true, first_name, (&[4]).into()),
            (FilterId(256), false, b"own", (&[7, 8]).into()),
        ];
        assert_eq!((pipeline.version(), found.collect()), (body[0], expected.to_vec()));
    }
}

#[test]
fn each_fault_of_a_pipeline_is_located() {
    let cases = [
        (bytes![3, 0], Reason::Version, 0),
        (bytes![2, 33, [[2u16, 0, 0]; 33]], Reason::Parameter, 1),
        (bytes![1, 1, [0; 6], [1u16, 4, 0, 0], b"own\0"], Reason::Name, 10),
    ];
    assert_faults(MessageKind::FILTER_PIPELINE, cases);
}

#[test]
fn only_the_used_slots_are_external_files() {
    let body = bytes![1, [0; 3], 16u16, 2u16, 96u64, [8u32, 100, 40], [16u32, 0, u32::MAX]];
    let external = view!(EXTERNAL_FILES => ExternalFiles, &body, sized(8, 4));
    let files = external.files().map(|file| (file.name_offset, file.offset, file.size));
    assert_eq!((external.heap(), files.collect()), (96, vec![(8, 100, Some(40)), (16, 0, None)]));
}

#[test]
fn each_fault_of_external_files_is_located() {
    let cases = [
        (bytes![2, [0; 3], 1u16, 0u16, 96u64], Reason::Version, 0),
        (bytes![1, [0; 3], 0u16, 0u16, 96u64], Reason::Parameter, 4),
        (bytes![1, [0; 3], 1u16, 2u16, 96u64], Reason::Parameter, 6),
        (bytes![1, [0; 3], 1u16, 0u16, UNDEFINED], Reason::UndefinedAddress, 8),
    ];
    assert_faults(MessageKind::EXTERNAL_FILES, cases);
}
