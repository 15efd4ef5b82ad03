//! The attribute message.

use h5wire::message::{Charset, MaybeShared, MessageBodyRef, MessageKind, SharedMessage};
use h5wire::{Context, Reason};

use super::datatype::integer;
use super::{assert_faults, parse, view};

fn vector(len: u64) -> Vec<u8> {
    bytes![2, 1, 0, 1, len]
}

/// Its name starts at byte 8.
fn version_2(flags: u8, name: &[u8], datatype: &[u8], dataspace: &[u8]) -> Vec<u8> {
    let sizes = [name, datatype, dataspace].map(|part| part.len() as u16);
    bytes![2, flags, sizes, name, datatype, dataspace]
}

#[test]
fn each_version_has_its_parts() {
    let (sizes, datatype, dataspace) = ([3u16, 12, 12], integer(2), vector(2));
    for (front, charset) in [
        (
            bytes![1, 0xee, sizes, b"ab", [0; 6], datatype, [0; 4], dataspace, [0; 4]],
            Charset::ASCII,
        ),
        (bytes![2, 0, sizes, b"ab\0", datatype, dataspace], Charset::ASCII),
        (bytes![3, 0, sizes, 1, b"ab\0", datatype, dataspace], Charset::UTF8),
    ] {
        let body = bytes![front, b"wxyz"];
        let found = view!(ATTRIBUTE => Attribute, &body);
        assert_eq!((found.version(), found.charset()), (body[0], charset));
        assert_eq!((found.name(), found.data()), (&b"ab"[..], &b"wxyz"[..]));
        assert!(matches!(found.datatype(), MaybeShared::Inline(own) if own.bytes() == datatype));
        assert!(matches!(found.dataspace(), MaybeShared::Inline(own) if own.dims() == [2]));
    }
}

#[test]
fn padding_is_not_data() {
    let body = bytes![version_2(0, b"a\0", &integer(1), &vector(2)), b"xy", [0; 6]];
    let found = parse(MessageKind::ATTRIBUTE, &body, Context::default());
    assert!(matches!(found, Ok(MessageBodyRef::Attribute(found)) if found.data() == b"xy"));
}

#[test]
fn the_datatype_and_the_dataspace_may_each_be_a_pointer() {
    let body = version_2(1, b"a\0", &bytes![2, 2, 96u64], &vector(0));
    let found = view!(ATTRIBUTE => Attribute, &body);
    assert!(matches!(found.datatype(), MaybeShared::Shared(SharedMessage::Header(96))));
    assert!(matches!(found.dataspace(), MaybeShared::Inline(_)));

    let body = version_2(2, b"a\0", &integer(1), &bytes![3, 1, [7; 8]]);
    let found = view!(ATTRIBUTE => Attribute, &body);
    assert!(matches!(found.datatype(), MaybeShared::Inline(_)));
    assert!(matches!(found.dataspace(), MaybeShared::Shared(SharedMessage::Heap([7, ..]))));
}

#[test]
fn each_fault_is_located() {
    let named = |name| version_2(0, name, &integer(1), &vector(0));
    let cases = [
        (bytes![4, 0], Reason::Version, 0),
        (bytes![2, 4], Reason::Flags, 1),
        (named(b"\0"), Reason::Name, 2),
        (named(b"a\0b\0"), Reason::Name, 8),
        (version_2(0, b"a\0", &integer(0), &vector(0)), Reason::TypeSize, 14),
        (version_2(0, b"a\0", &integer(1)[..10], &vector(0)), Reason::Truncated, 20),
        (version_2(0, b"a\0", &integer(1), &[9; 4]), Reason::Version, 22),
        (version_2(0, b"a\0", &integer(1), &vector(1 << 40)), Reason::Truncated, 34),
        (version_2(0, b"a\0", &integer(2), &vector(1 << 63)), Reason::Overflow, 34),
    ];
    assert_faults(MessageKind::ATTRIBUTE, cases);
}
