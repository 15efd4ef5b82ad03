//! Links, and the messages that say where links and attributes are kept.

use h5wire::Reason;
use h5wire::header::Thresholds;
use h5wire::message::{Charset, DenseStorage, LinkTargetRef, MessageKind, SymbolTable};

use super::{assert_faults, view};
use crate::build::{UNDEFINED, sized};

#[test]
fn a_link_has_optional_fields_and_a_name_length_of_any_width() {
    let ordered = bytes![1, 0x1f, 0, 77u64, 1, 2u64];
    for (front, index, charset) in [
        (bytes![1, 0, 2], None, Charset::ASCII),
        (bytes![1, 1, 2u16], None, Charset::ASCII),
        (bytes![1, 0x12, 1, 2u32], None, Charset::UTF8),
        (ordered, Some(77), Charset::UTF8),
    ] {
        let body = bytes![front, b"ab", 96u32];
        let link = view!(LINK => Link, &body, sized(4, 8));
        assert_eq!((link.name(), link.target()), (&b"ab"[..], LinkTargetRef::Hard(96)));
        assert_eq!((link.creation_index(), link.charset()), (index, charset));
    }
}

/// Its value starts at byte 7.
fn link_of(class: u8, value: &[u8]) -> Vec<u8> {
    bytes![1, 0x08, class, 1, b"n", value.len() as u16, value]
}

#[test]
fn each_class_of_link_has_its_target() {
    for (body, target) in [
        (link_of(1, b"/a/b"), LinkTargetRef::Soft(b"/a/b")),
        (link_of(64, b"\0f.h5\0/a\0"), LinkTargetRef::External { file: b"f.h5", path: b"/a" }),
        (link_of(65, b"\0own"), LinkTargetRef::User { class: 65, data: b"\0own" }),
        (link_of(255, b""), LinkTargetRef::User { class: 255, data: b"" }),
    ] {
        assert_eq!(view!(LINK => Link, &body).target(), target);
    }
}

#[test]
fn each_fault_of_a_link_is_located() {
    let cases = [
        (bytes![2, 0], Reason::Version, 0),
        (bytes![1, 0x20], Reason::Flags, 1),
        (link_of(2, b"a"), Reason::Class, 2),
        (link_of(63, b"a"), Reason::Class, 2),
        (bytes![1, 0x10, 2], Reason::Class, 2),
        (bytes![1, 0, 0, 96u64], Reason::Name, 2),
        (bytes![1, 3, u64::MAX, b"n", 96u64], Reason::Truncated, 10),
        (bytes![1, 0, 1, b"n", UNDEFINED], Reason::UndefinedAddress, 4),
        (link_of(1, b""), Reason::Name, 5),
        (link_of(64, b"\x10f\0a\0"), Reason::Version, 7),
        (bytes![link_of(64, b"\0f\0a"), 0], Reason::Name, 10),
    ];
    assert_faults(MessageKind::LINK, cases);
}

#[test]
fn the_highest_creation_index_has_8_bytes_for_links_and_2_for_attributes() {
    let addresses = [100u64, 200, 300];
    let dense = DenseStorage { heap: 100, name_index: 200, order_index: Some(300) };
    for info in [
        view!(LINK_INFO => LinkInfo, &bytes![0, 3, 513u64, addresses]),
        view!(ATTRIBUTE_INFO => AttributeInfo, &bytes![0, 3, 513u16, addresses]),
    ] {
        assert_eq!((info.max_creation_index, info.is_order_indexed), (Some(513), true));
        assert_eq!(info.dense, Some(dense));
    }
}

#[test]
fn compact_storage_has_no_addresses() {
    let info = view!(LINK_INFO => LinkInfo, &bytes![0, 0, [u16::MAX; 2]], sized(2, 8));
    assert_eq!((info.max_creation_index, info.is_order_indexed, info.dense), (None, false, None));
}

#[test]
fn each_fault_of_a_link_info_is_located() {
    let cases = [
        (bytes![1, 0], Reason::Version, 0),
        (bytes![0, 4], Reason::Flags, 1),
        (bytes![0, 1, 1u64 << 63], Reason::Parameter, 2),
        (bytes![0, 0, 100u64, UNDEFINED], Reason::UndefinedAddress, 2),
    ];
    assert_faults(MessageKind::LINK_INFO, cases);
}

#[test]
fn group_info_has_two_optional_pairs() {
    let thresholds = Some(Thresholds { max_compact: 20, min_dense: 3 });
    for (body, expected) in [
        (bytes![0, 0], (None, None)),
        (bytes![0, 1, [20u16, 3]], (thresholds, None)),
        (bytes![0, 2, [5u16, 9]], (None, Some((5, 9)))),
        (bytes![0, 3, [20u16, 3, 5, 9]], (thresholds, Some((5, 9)))),
    ] {
        let info = view!(GROUP_INFO => GroupInfo, &body);
        assert_eq!((info.thresholds, info.estimates), expected);
    }
    let cases = [(bytes![1, 0], Reason::Version, 0), (bytes![0, 4], Reason::Flags, 1)];
    assert_faults(MessageKind::GROUP_INFO, cases);
}

#[test]
fn a_symbol_table_has_a_btree_and_then_a_heap() {
    let table = view!(SYMBOL_TABLE => SymbolTable, &bytes![136u32, 680u32], sized(4, 8));
    assert_eq!(table, SymbolTable { btree: 136, heap: 680 });
    let no_heap = (bytes![136u64, UNDEFINED], Reason::UndefinedAddress, 8);
    assert_faults(MessageKind::SYMBOL_TABLE, [no_heap]);
}
