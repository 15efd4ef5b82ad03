//! Comments, times, counts, pointers, and what has no fields.

use h5wire::message::{Continuation, MessageBodyRef, MessageFlags, MessageKind, SharedMessage};
use h5wire::{Context, Reason};

use super::{assert_faults, parse, view};
use crate::build::{UNDEFINED, fault, sized};

#[test]
fn a_comment_ends_at_its_nul() {
    assert_eq!(view!(COMMENT => Comment, b"note\0"), b"note");
}

#[test]
fn a_modification_time_is_unsigned() {
    let body = bytes![1, [0; 3], 4_000_000_000u32];
    assert_eq!(view!(MODIFICATION_TIME => ModificationTime, &body), 4_000_000_000);
    assert_faults(MessageKind::MODIFICATION_TIME, [(vec![0; 8], Reason::Version, 0)]);
}

#[test]
fn an_old_modification_time_is_utc() {
    for (digits, seconds) in [
        (b"19691231235959", -1),
        (b"19700101000000", 0),
        (b"20000229120000", 951_825_600),
        (b"20010909014640", 1_000_000_000),
        (b"21000301000000", 4_107_542_400),
    ] {
        assert_eq!(view!(OLD_MODIFICATION_TIME => OldModificationTime, digits), seconds);
    }
    let dashed = (bytes![b"2001-09-09 014"], Reason::Parameter, 0);
    assert_faults(MessageKind::OLD_MODIFICATION_TIME, [dashed]);
}

#[test]
fn a_reference_count_follows_its_version() {
    assert_eq!(view!(REFERENCE_COUNT => ReferenceCount, &bytes![0, 70_000u32]), 70_000);
    assert_faults(MessageKind::REFERENCE_COUNT, [(vec![1; 5], Reason::Version, 0)]);
}

#[test]
fn a_continuation_has_an_address_and_a_length() {
    let found = view!(CONTINUATION => Continuation, &bytes![96u16, 40u32], sized(2, 4));
    assert_eq!(found, Continuation { address: 96, length: 40 });
    let nowhere = (bytes![UNDEFINED, 40u64], Reason::UndefinedAddress, 0);
    assert_faults(MessageKind::CONTINUATION, [nowhere]);
}

#[test]
fn nil_and_unknown_messages_hold_anything() {
    let body = |code| parse(MessageKind(code), b"any", Context::default()).unwrap();
    assert!(matches!(body(0), MessageBodyRef::Nil));
    for code in [0x09, 0x19, 0x010d] {
        assert!(matches!(body(code), MessageBodyRef::Unknown(b"any")));
    }
}

#[test]
fn each_encoding_of_a_shared_message_is_a_pointer() {
    let committed = SharedMessage::Header(96);
    for (body, expected) in [
        (bytes![1, 0, [0; 6], [0xee; 4], 96u64], committed),
        (bytes![2, 0, 96u64], committed),
        (bytes![2, 2, 96u64], committed),
        (bytes![3, 2, 96u64], committed),
        (bytes![3, 1, b"heap id."], SharedMessage::Heap(*b"heap id.")),
    ] {
        let shared = |len| {
            MessageBodyRef::parse(
                MessageKind::DATATYPE,
                MessageFlags::SHARED,
                &body[..len],
                sized(8, 4),
            )
        };
        assert!(
            matches!(shared(body.len()), Ok(MessageBodyRef::Shared(found)) if found == expected)
        );
        assert!((0..body.len()).all(|len| fault(shared(len)).0 == Reason::Truncated));
    }
}

#[test]
fn a_shareable_message_is_no_pointer() {
    let (kind, flags) = (MessageKind::DATASPACE, MessageFlags::SHAREABLE);
    let found = MessageBodyRef::parse(kind, flags, &[2, 0, 0, 0], Context::default());
    assert!(matches!(found, Ok(MessageBodyRef::Dataspace(_))));
}

#[test]
fn each_fault_of_a_pointer_is_located() {
    for (body, reason, offset) in [
        (bytes![4, 2, 96u64], Reason::Version, 0),
        (bytes![2, 1, 96u64], Reason::Class, 1),
        (bytes![3, 0, 96u64], Reason::Class, 1),
        (bytes![3, 2, UNDEFINED], Reason::UndefinedAddress, 2),
    ] {
        assert_eq!(fault(SharedMessage::parse(&body, Context::default())), (reason, offset));
    }
}
