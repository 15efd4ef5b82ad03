//! The datatypes that contain no other.

use h5wire::Reason;
use h5wire::message::{
    ByteOrder, Charset, DatatypeKind, MessageKind, Normalization, ReferenceType, StringPadding,
};

use super::{assert_faults, view};
use crate::build::patched;

pub(super) fn front(version: u8, class: u8, bits: u32, size: u32) -> Vec<u8> {
    bytes![version << 4 | class, bits.to_le_bytes()[..3], size]
}

pub(super) fn integer(size: u16) -> Vec<u8> {
    bytes![front(1, 0, 0, size.into()), 0u16, size * 8]
}

pub(super) fn float32() -> Vec<u8> {
    bytes![front(1, 1, 0x1f20, 4), 0u16, 32u16, 23, 8, 0, 23, 127u32]
}

#[track_caller]
pub(super) fn kind(body: &[u8]) -> DatatypeKind<'_> {
    let datatype = view!(DATATYPE => Datatype, body);
    assert_eq!((datatype.version() << 4 | datatype.class().0, datatype.bytes()), (body[0], body));
    assert_eq!(datatype.size().to_le_bytes(), body[4..8]);
    datatype.kind()
}

#[test]
fn an_integer_of_any_version_has_its_properties() {
    for version in 1..=5 {
        let body = bytes![front(version, 0, 0x09, 4), 3u16, 20u16];
        let DatatypeKind::Integer(found) = kind(&body) else { panic!() };
        assert_eq!((found.order, found.is_signed), (ByteOrder::Big, true));
        assert_eq!((found.bit_offset, found.precision), (3, 20));
    }
}

#[test]
fn bit_fields_and_times_have_no_sign() {
    let body = bytes![front(1, 4, 0x08, 2), 1u16, 15u16];
    let DatatypeKind::Bitfield(bits) = kind(&body) else { panic!() };
    assert_eq!((bits.order, bits.is_signed), (ByteOrder::Little, false));
    assert_eq!((bits.bit_offset, bits.precision), (1, 15));

    let body = bytes![front(1, 2, 0x09, 4), 32u16];
    let DatatypeKind::Time(time) = kind(&body) else { panic!() };
    assert_eq!((time.order, time.is_signed, time.precision), (ByteOrder::Big, false, 32));
}

#[test]
fn a_float_has_its_fields() {
    let DatatypeKind::Float(found) = kind(&float32()) else { panic!() };
    assert_eq!((found.bit_offset, found.precision, found.sign_position), (0, 32, 31));
    assert_eq!((found.exponent_position, found.exponent_bits, found.exponent_bias), (23, 8, 127));
    assert_eq!((found.mantissa_position, found.mantissa_bits), (0, 23));
    assert_eq!((found.order, found.normalization), (ByteOrder::Little, Normalization::IMPLIED));
}

#[test]
fn vax_order_exists_from_version_3() {
    for (code, order) in [(0x11, ByteOrder::Big), (0x31, ByteOrder::Vax)] {
        let body = patched(&float32(), 0, [code, 0x61]);
        assert!(matches!(kind(&body), DatatypeKind::Float(found) if found.order == order));
    }
}

#[test]
fn a_string_has_its_padding_and_charset() {
    let DatatypeKind::String(found) = kind(&front(1, 3, 0x12, 9)) else { panic!() };
    assert_eq!((found.padding, found.charset), (StringPadding::SPACE_PADDED, Charset::UTF8));
}

#[test]
fn an_opaque_tag_ends_at_a_nul_or_with_its_field() {
    for (field, tag) in
        [(&b""[..], &b""[..]), (b"tag\0\0\0\0\0", b"tag"), (b"all of 8", b"all of 8")]
    {
        let body = bytes![front(1, 5, field.len() as u32, 3), field];
        assert!(matches!(kind(&body), DatatypeKind::Opaque(found) if found == tag));
    }
}

#[test]
fn a_reference_has_one_of_three_forms() {
    for (body, form) in [
        (front(1, 7, 0, 8), ReferenceType::Object),
        (front(1, 7, 1, 12), ReferenceType::Region),
        (front(4, 7, 0x12, 18), ReferenceType::Revised),
    ] {
        assert!(matches!(kind(&body), DatatypeKind::Reference(found) if found == form));
    }
}

#[test]
fn each_fault_is_located() {
    let cases = [
        (front(0, 3, 0, 1), Reason::Version, 0),
        (front(6, 3, 0, 1), Reason::Version, 0),
        (front(5, 12, 0, 1), Reason::Class, 0),
        (front(1, 3, 0, 0), Reason::TypeSize, 4),
        (front(1, 5, 3, 1), Reason::Flags, 0),
        (front(4, 7, 0x15, 18), Reason::Flags, 0),
        (front(4, 7, 0x22, 18), Reason::Flags, 0),
        (patched(&integer(2), 10, 0u16), Reason::TypeBits, 8),
        (patched(&integer(2), 8, 1u16), Reason::TypeBits, 8),
    ];
    assert_faults(MessageKind::DATATYPE, cases);
}

#[test]
fn a_floats_fields_lie_apart_and_inside_it() {
    let cases = [(2, 32), (2, 30), (2, 0), (12, 25), (13, 0), (15, 24), (15, 0)];
    let cases = cases.map(|(at, value)| (patched(&float32(), at, value), Reason::TypeBits, 12));
    assert_faults(MessageKind::DATATYPE, cases);
}

#[test]
fn a_floats_order_and_normalization_must_be_known() {
    let cases = [[0x11, 0x30], [0x31, 0x60]];
    let cases = cases.map(|bits| (patched(&float32(), 0, bits), Reason::Flags, 0));
    assert_faults(MessageKind::DATATYPE, cases);
}
