//! An object header's prefix and first header chunk.

use h5wire::header::{CreationOrder, HeaderPrefix, ObjectHeaderRef, ObjectTimes, Thresholds};
use h5wire::message::{MessageBodyRef, MessageKind};
use h5wire::{Context, ErrorKind, Reason, Result, lookup3};

use crate::build::{checksummed, fault, header_v1, header_v2, message_v1, message_v2, patched};

const COMMENT: MessageKind = MessageKind::COMMENT;
const UNKNOWN: MessageKind = MessageKind(0x70);
const TEXT: &[u8] = b"comment\0";

fn parse(bytes: &[u8]) -> Result<ObjectHeaderRef<'_>> {
    ObjectHeaderRef::parse(bytes, Context::default())
}

/// The type, flags, offset and body of each message.
fn messages(header: ObjectHeaderRef<'_>) -> Vec<(u16, u8, u64, &[u8])> {
    let messages = header.first_chunk().messages();
    messages.map(|each| (each.kind().0, each.flags().0, each.offset(), each.body())).collect()
}

#[test]
fn version_1_gives_its_fields() {
    let area = bytes![message_v1(COMMENT, 1, TEXT), message_v1(MessageKind(0x010d), 0, &[])];
    let bytes = bytes![patched(&header_v1(5, &area), 4, 3u32), b"what follows"];
    let header = ObjectHeaderRef::parse(&bytes, Context::default().at(1000)).unwrap();
    let prefix = header.prefix();
    assert_eq!((prefix.version(), prefix.encoded_size(), prefix.first_chunk_size()), (1, 16, 40));
    assert_eq!((prefix.message_count(), prefix.link_count()), (Some(5), Some(3)));
    assert_eq!((prefix.times(), prefix.thresholds()), (None, None));
    assert_eq!(messages(header), [(0x0d, 1, 1024, TEXT), (0x010d, 0, 1040, &[])]);
    assert_eq!((header.first_chunk().offset(), header.first_chunk().bytes()), (1000, &bytes[..40]));
}

#[test]
fn version_2_gives_its_fields() {
    let area = bytes![0x0d, 8u16, 1, 513u16, TEXT];
    let bytes = checksummed(bytes![b"OHDR", 2, 0x3f, [1u32, 2, 3, 4], 20u16, 3u16, 14u64, area]);
    let header = parse(&bytes).unwrap();
    let prefix = header.prefix();
    assert_eq!((prefix.version(), prefix.flags()), (2, 0x3f));
    assert_eq!((prefix.encoded_size(), prefix.first_chunk_size()), (HeaderPrefix::MAX_SIZE, 52));
    assert_eq!(
        prefix.times(),
        Some(ObjectTimes { access: 1, modification: 2, change: 3, birth: 4 })
    );
    assert_eq!(prefix.thresholds(), Some(Thresholds { max_compact: 20, min_dense: 3 }));
    assert_eq!(prefix.creation_order(), CreationOrder::Indexed);
    assert_eq!((prefix.message_count(), prefix.link_count()), (None, None));
    assert_eq!(messages(header), [(0x0d, 1, 40, TEXT)]);
    assert_eq!(header.first_chunk().messages().next().unwrap().creation_index(), Some(513));
}

#[test]
fn the_size_field_may_have_any_width() {
    for (flags, size) in
        [bytes![12], bytes![12u16], bytes![12u32], bytes![12u64]].iter().enumerate()
    {
        let bytes =
            checksummed(bytes![b"OHDR", 2, flags as u8, size, message_v2(COMMENT, 0, TEXT)]);
        assert_eq!(messages(parse(&bytes).unwrap()), [(0x0d, 0, 10 + size.len() as u64, TEXT)]);
    }
}

#[test]
fn an_index_without_tracking_is_untracked() {
    for (flags, order) in [(0x04, CreationOrder::Tracked), (0x08, CreationOrder::Untracked)] {
        let bytes = checksummed(bytes![b"OHDR", 2, flags, 0]);
        assert_eq!(parse(&bytes).unwrap().prefix().creation_order(), order);
    }
}

#[test]
fn a_gap_is_whatever_cannot_hold_an_envelope() {
    for (flags, message, widest) in [(0, bytes![0x0d, 0u16, 0], 3), (4, bytes![0x0d, [0; 5]], 5)] {
        for gap in (0..=widest).map(|size| vec![0xee; size]) {
            let size = (message.len() + gap.len()) as u8;
            let bytes = checksummed(bytes![b"OHDR", 2, flags, size, message, gap]);
            let chunk = parse(&bytes).unwrap().first_chunk();
            assert_eq!((chunk.messages().count(), chunk.gap()), (1, &gap[..]));
        }
    }
}

#[test]
fn reserved_and_nil_bytes_may_hold_anything() {
    let bytes = bytes![1, 0xee, 1u16, 1u32, 16u32, [0xee; 4], 0u16, 8u16, 0, [0xee; 11]];
    assert_eq!(messages(parse(&bytes).unwrap()), [(0, 0, 24, &[0xee; 8][..])]);
}

#[test]
fn each_bad_field_of_a_prefix_is_located() {
    for (prefix, reason, offset) in [
        (bytes![b"OHDX", 2, 0, 0], Reason::Signature, 0),
        (bytes![2, [0; 15]], Reason::Signature, 0),
        (bytes![b"OHDR", 1, 0, 0], Reason::Version, 4),
        (bytes![b"OHDR", 3, 0, 0], Reason::Version, 4),
        (bytes![b"OHDR", 2, 0x40, 0], Reason::Flags, 5),
        (bytes![b"OHDR", 2, 0x80, 0], Reason::Flags, 5),
        (bytes![b"OHDR", 2, 0x10, 5u16, 6u16, 0], Reason::Thresholds, 6),
        (bytes![b"OHDR", 2, 0, 3, [0; 3]], Reason::HeaderChunkSize, 6),
        (bytes![b"OHDR", 2, 4, 5, [0; 5]], Reason::HeaderChunkSize, 6),
        (bytes![b"OHDR", 2, 3, u64::MAX], Reason::Overflow, 6),
        (bytes![b"OHDR", 2, 3, 1u64 << 60], Reason::Truncated, 0),
        (header_v1(1, &[]), Reason::HeaderChunkSize, 0),
    ] {
        assert_eq!(fault(parse(&checksummed(prefix))), (reason, offset));
    }
}

#[test]
fn a_message_may_not_overrun_its_header_chunk() {
    let v1 = header_v1(1, &message_v1(COMMENT, 0, &[0; 16])[..16]);
    assert_eq!(fault(parse(&bytes![v1, [0; 8]])), (Reason::MessageSize, 16));
    let v2 = header_v2(&message_v2(COMMENT, 0, TEXT)[..11]);
    assert_eq!(fault(parse(&v2)), (Reason::MessageSize, 8));
}

#[test]
fn version_1_has_no_unaligned_size_no_gap_and_no_reference_count() {
    let comment = message_v1(COMMENT, 0, TEXT);
    for (second, reason) in [
        (message_v1(COMMENT, 0, b"odd\0"), Reason::MessageSize),
        (vec![0; 4], Reason::Gap),
        (message_v1(MessageKind::REFERENCE_COUNT, 0, &[0; 8]), Reason::MisplacedMessage),
    ] {
        assert_eq!(fault(parse(&header_v1(2, &bytes![comment, second]))), (reason, 32));
    }
}

#[test]
fn the_message_count_must_cover_the_first_header_chunk() {
    let area = message_v1(MessageKind::NIL, 0, &[]).repeat(2);
    for count in [0, 1] {
        assert_eq!(fault(parse(&header_v1(count, &area))), (Reason::MessageCount, 0));
    }
    assert_eq!(messages(parse(&header_v1(9, &area)).unwrap()).len(), 2);
}

#[test]
fn a_gap_may_not_share_a_header_chunk_with_a_nil() {
    let area = bytes![message_v2(MessageKind::NIL, 0, &[]), message_v2(COMMENT, 0, TEXT), 0];
    assert_eq!(fault(parse(&header_v2(&area))), (Reason::Gap, 24));
}

#[test]
fn every_combination_of_message_flags_gets_libhdf5s_verdict() {
    const BOGUS: MessageKind = MessageKind(0x09);
    for kind in [MessageKind::DATATYPE, COMMENT, UNKNOWN, BOGUS] {
        for flags in 0..=u8::MAX {
            let has = |bits| flags & bits == bits;
            let contradicts = has(0x06) || has(0x28) || flags & 0x30 == 0x20;
            let expected = match kind {
                _ if contradicts => Some(Reason::Flags),
                COMMENT if flags & 0x42 != 0 => Some(Reason::Flags),
                UNKNOWN | BOGUS if has(0x80) => Some(Reason::UnknownRequiredMessage),
                _ => None,
            };
            let v1 = header_v1(1, &message_v1(kind, flags, TEXT));
            for (bytes, offset) in [(v1, 16), (header_v2(&message_v2(kind, flags, TEXT)), 8)] {
                let found = parse(&bytes).err().map(|error| (error.reason(), error.offset()));
                assert_eq!(found, expected.map(|reason| (reason, offset)), "{kind} {flags:#x}");
            }
        }
    }
}

#[test]
fn the_checksum_is_verified_unless_that_is_switched_off() {
    let sound = header_v2(&message_v2(COMMENT, 0, TEXT));
    let damaged = patched(&sound, 12, b'C');
    let error = parse(&damaged).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::Checksum, 20));
    assert_eq!(error.checksums(), Some((lookup3(&sound[..20]), lookup3(&damaged[..20]))));

    let header = ObjectHeaderRef::parse(&damaged, Context::default().with_checksums(false));
    assert_eq!(messages(header.unwrap())[0].3, b"Comment\0");
}

#[test]
fn one_bad_body_hides_no_other() {
    let area = bytes![message_v2(MessageKind::DATASPACE, 0, &[9]), message_v2(COMMENT, 0, TEXT)];
    let bytes = header_v2(&area);
    let mut messages = parse(&bytes).unwrap().first_chunk().messages();
    let error = messages.next().unwrap().parse().unwrap_err();
    assert_eq!(
        error.to_string(),
        "dataspace message at byte 12: expected a version that the format defines here (found 9)"
    );
    assert!(matches!(messages.next().unwrap().parse(), Ok(MessageBodyRef::Comment(b"comment"))));
}
