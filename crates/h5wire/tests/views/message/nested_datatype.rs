//! The datatypes that contain others.

use h5wire::Reason;
use h5wire::limits::MAX_DATATYPE_DEPTH;
use h5wire::message::{
    Charset, DatatypeEvent, DatatypeKind, DatatypeRef, MessageKind, NumberType, StringPadding,
};

use super::datatype::{float32, front, integer, kind};
use super::{assert_faults, view};

const COMPOUND: u8 = 6;
const ENUM: u8 = 8;
const VARIABLE: u8 = 9;
const ARRAY: u8 = 10;
const COMPLEX: u8 = 11;

/// The name, offset, dimensions and size of each member.
fn members(body: &[u8]) -> Vec<(&[u8], u32, Vec<u64>, u32)> {
    let DatatypeKind::Compound(members) = kind(body) else { panic!() };
    members
        .map(|m| (m.name(), m.offset(), m.dims().iter().collect(), m.datatype().size()))
        .collect()
}

#[test]
fn a_member_of_version_1_can_be_an_array() {
    let member = bytes![b"a\0\0\0\0\0\0\0", 4u32, 2, [0; 11], [2u32, 3, 9, 9], integer(2)];
    assert_eq!(
        members(&bytes![front(1, COMPOUND, 1, 16), member]),
        [(&b"a"[..], 4, vec![2, 3], 2)]
    );
}

#[test]
fn member_names_are_padded_before_version_3() {
    let padded = bytes![b"eight ch", [0; 8], 4u32, integer(2), b"b", [0; 7], 0u32, float32()];
    let packed = bytes![b"eight ch\0", 4, integer(2), b"b\0", 0, float32()];
    for (version, both) in [(2, &padded), (3, &packed), (4, &packed), (5, &packed)] {
        let body = bytes![front(version, COMPOUND, 2, 6), both];
        assert_eq!(members(&body), [(&b"eight ch"[..], 4, vec![], 2), (b"b", 0, vec![], 4)]);
    }
}

#[test]
fn a_packed_offset_is_as_wide_as_the_compounds_size_needs() {
    for (size, width) in [(255u32, 1), (256, 2), (65_535, 2), (65_536, 3), (1 << 24, 4)] {
        let offset = &(size - 1).to_le_bytes()[..width];
        let body = bytes![front(3, COMPOUND, 1, size), b"a\0", offset, integer(1)];
        assert_eq!(members(&body)[0].1, size - 1);
    }
}

#[test]
fn an_enumeration_has_all_its_names_and_then_its_values() {
    for (version, names) in [(1, &b"no\0\0\0\0\0\0yes\0\0\0\0\0"[..]), (3, b"no\0yes\0")] {
        let body = bytes![front(version, ENUM, 2, 2), integer(2), names, [7u16, 9]];
        let DatatypeKind::Enum(found) = kind(&body) else { panic!() };
        assert!(found.members().eq([(&b"no"[..], &[7, 0][..]), (b"yes", &[9, 0])]));
        assert_eq!(found.base().bytes(), integer(2));
        let number = view!(DATATYPE => Datatype, &body).number();
        assert!(matches!(number, Some(NumberType::Integer(integer)) if integer.precision == 16));
    }
}

#[test]
fn a_variable_length_type_is_a_sequence_or_a_string() {
    let body = bytes![front(1, VARIABLE, 0, 16), float32()];
    assert!(matches!(kind(&body), DatatypeKind::Sequence(base) if base.bytes() == float32()));

    let body = bytes![front(1, VARIABLE, 0x0121, 16), integer(1)];
    let DatatypeKind::VariableString(string, base) = kind(&body) else { panic!() };
    assert_eq!((string.padding, string.charset), (StringPadding::SPACE_PADDED, Charset::UTF8));
    assert_eq!(base.size(), 1);
}

#[test]
fn an_array_has_a_permutation_before_version_3() {
    for (version, dims) in [(2, bytes![2, [0; 3], [2u32, 3, 0, 1]]), (3, bytes![2, [2u32, 3]])] {
        let body = bytes![front(version, ARRAY, 0, 24), dims, float32()];
        let DatatypeKind::Array(array) = kind(&body) else { panic!() };
        assert_eq!((array.dims(), array.base().bytes()), ((&[2, 3]).into(), &float32()[..]));
    }
}

#[test]
fn a_complex_number_is_two_floats() {
    let body = bytes![front(5, COMPLEX, 1, 8), float32()];
    assert!(matches!(kind(&body), DatatypeKind::Complex(base) if base.bytes() == float32()));
}

fn outline(datatype: DatatypeRef) -> String {
    let step = |event| match event {
        DatatypeEvent::Enter(datatype) => format!("({}", datatype.class().0),
        DatatypeEvent::Member(member) => format!(" {}:", member.name().escape_ascii()),
        _ => ")".to_owned(),
    };
    datatype.walk().map(step).collect()
}

#[test]
fn a_walk_enters_and_leaves_each_type() {
    let inner = bytes![front(3, COMPOUND, 1, 4), b"x\0", 0, float32()];
    let array = bytes![front(3, ARRAY, 0, 8), 1, 2u32, inner];
    let choice = bytes![front(3, ENUM, 1, 1), integer(1), b"on\0", 1];
    let body = bytes![front(3, COMPOUND, 2, 9), b"a\0", 0, array, b"b\0", 8, choice];
    assert_eq!(outline(view!(DATATYPE => Datatype, &body)), "(6 a:(10(6 x:(1))) b:(8(0)))");
}

#[test]
fn types_nest_to_the_limit_and_no_further() {
    let nested = |levels| bytes![front(1, VARIABLE, 0, 16).repeat(levels), integer(1)];
    let deepest = nested(MAX_DATATYPE_DEPTH);
    let expected = ["(9".repeat(MAX_DATATYPE_DEPTH), ")".repeat(MAX_DATATYPE_DEPTH)].join("(0)");
    assert_eq!(outline(view!(DATATYPE => Datatype, &deepest)), expected);
    let offset = 8 * MAX_DATATYPE_DEPTH as u64;
    let cases = [1, 8000].map(|n| (nested(MAX_DATATYPE_DEPTH + n), Reason::DatatypeDepth, offset));
    assert_faults(MessageKind::DATATYPE, cases);
}

#[test]
fn each_fault_is_located() {
    let one_member = front(3, COMPOUND, 1, 4);
    let five_dims = bytes![front(1, COMPOUND, 1, 4), b"a", [0; 11], 5, [0; 27], integer(1)];
    let cases = [
        (front(3, COMPOUND, 0, 4), Reason::TypeMember, 0),
        (bytes![one_member, b"a\0", 3, integer(2)], Reason::TypeMember, 0),
        (bytes![one_member, b"a\0", 0, integer(0)], Reason::TypeSize, 15),
        (five_dims, Reason::Parameter, 20),
        (bytes![front(3, ENUM, 1, 2), integer(1), b"a\0", 0], Reason::TypeSize, 0),
        (bytes![front(3, ENUM, 1, 1), integer(1), b"\0", 0], Reason::Name, 20),
        (bytes![front(1, VARIABLE, 2, 16), integer(1)], Reason::Flags, 0),
        (bytes![front(3, ARRAY, 0, 1), 0, integer(1)], Reason::Rank, 8),
        (bytes![front(3, ARRAY, 0, 1), 33, [1u32; 33], integer(1)], Reason::Rank, 8),
        (bytes![front(3, ARRAY, 0, 5), 1, 2u32, integer(2)], Reason::TypeSize, 0),
        (bytes![front(3, ARRAY, 0, 1), 2, [u32::MAX; 2], integer(1)], Reason::TypeSize, 0),
        (bytes![front(5, COMPLEX, 0, 8), float32()], Reason::Flags, 0),
        (bytes![front(5, COMPLEX, 3, 8), float32()], Reason::Flags, 0),
        (bytes![front(5, COMPLEX, 1, 8), integer(4)], Reason::Class, 0),
        (bytes![front(5, COMPLEX, 1, 4), float32()], Reason::TypeSize, 0),
    ];
    assert_faults(MessageKind::DATATYPE, cases);
}
