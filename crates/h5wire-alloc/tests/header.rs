//! The owned object header: encoding, decoding and planning.
#![allow(clippy::arithmetic_side_effects, clippy::indexing_slicing, clippy::unwrap_used)]

use h5wire::header::ObjectHeaderRef;
use h5wire::message::MessageKind;
use h5wire_alloc::ObjectFormat::{Legacy, Modern};
use h5wire_alloc::{
    ChunkPlan, CreationOrder, FormatContext, FormatError, MAX_MESSAGE_SIZE, ObjectFormat,
    ObjectHeader, ObjectTimes, Thresholds,
};

const CTX: FormatContext = FormatContext::default_v3();
const NARROW: FormatContext = FormatContext { sizeof_addr: 2, sizeof_size: 4 };
const UNKNOWN_TYPE: u8 = 0x80;

fn header_of(sizes: &[usize]) -> ObjectHeader {
    let mut header = ObjectHeader::new();
    for (fill, &size) in (1..).zip(sizes) {
        header.add_message(UNKNOWN_TYPE + fill, 0, vec![fill; size]);
    }
    header
}

fn full_header() -> ObjectHeader {
    let mut header = header_of(&[5, 0, 40]);
    header.times = Some(ObjectTimes { access: 1, modification: 2, change: 3, birth: 4 });
    header.attribute_thresholds = Some(Thresholds { max_compact: 20, min_dense: 3 });
    header.flags = 0x10;
    header.set_attribute_creation_order(CreationOrder::Indexed);
    header.add_message_indexed(0x0c, 0x01, vec![9; 11], 7);
    header
}

fn is_invalid<T>(result: Result<T, FormatError>) -> bool {
    matches!(result, Err(FormatError::InvalidData(_)))
}

/// Encodes by `plan`, and reads both chunks back through the views.
fn reread(
    header: &ObjectHeader,
    plan: &ChunkPlan,
    format: ObjectFormat,
    ctx: FormatContext,
) -> ObjectHeader {
    let (first, rest) = header.encode_chunked(plan, format, &ctx, 1000, 3).unwrap();
    assert_eq!(first.len(), plan.chunk0_size);
    assert_eq!(rest.as_ref().map(Vec::len), Some(plan.continuation_size).filter(|&n| n != 0));
    let view = ObjectHeaderRef::parse(&first, ctx.try_into().unwrap()).unwrap();
    assert_eq!(view.first_chunk().bytes().len(), first.len());
    let chunks = view.chunks(u64::MAX, |next| rest.as_deref().filter(|_| next.address == 1000));
    let chunks: Vec<_> = chunks.collect();
    if format == Legacy {
        let count: usize = chunks.iter().map(|chunk| chunk.unwrap().messages().count()).sum();
        assert_eq!(view.prefix().message_count().map(usize::from), Some(count));
        assert_eq!(view.prefix().link_count(), Some(3));
    }
    ObjectHeader::from_chunks(view.prefix(), chunks).unwrap()
}

#[test]
fn both_versions_have_the_bytes_of_the_specification() {
    let mut header = ObjectHeader::new();
    header.add_message(0x0d, 0x01, b"hi\0".to_vec());
    let v1 = "01 00 0100 05000000 10000000 00000000  0d00 0800 01 000000 6869000000000000";
    assert_eq!(hex::encode(header.encode_v1(5).unwrap()), v1.replace(' ', ""));
    let v2 = header.encode().unwrap();
    assert_eq!(&v2[..14], b"OHDR\x02\x00\x07\x0d\x03\x00\x01hi\0");
    assert_eq!(v2[14..], h5wire::lookup3(&v2[..14]).to_le_bytes());
}

#[test]
fn every_prefix_field_survives() {
    let header = full_header();
    assert_eq!((header.message_envelope_size(), header.flags), (6, 0x1c));
    let bytes = header.encode().unwrap();
    let padded = [&bytes[..], &[0xff; 9]].concat();
    assert_eq!(ObjectHeader::decode(&padded).unwrap(), (header.clone(), bytes.len()));
    assert_eq!(ObjectHeader::decode_any(&padded).unwrap(), (header, bytes.len()));
}

#[test]
fn derived_flags_are_ignored_and_a_lone_threshold_flag_stores_the_defaults() {
    let header = ObjectHeader { flags: 0x33, ..ObjectHeader::new() };
    let (decoded, _) = ObjectHeader::decode(&header.encode().unwrap()).unwrap();
    assert_eq!((decoded.flags, decoded.times), (0x10, None));
    assert_eq!(decoded.attribute_thresholds, Some(Thresholds { max_compact: 8, min_dense: 6 }));
}

#[test]
fn the_size_field_is_the_narrowest() {
    for (sizes, code) in [(&[251][..], 0), (&[252], 1), (&[65531], 1), (&[65532], 2)] {
        assert_eq!(header_of(sizes).encode().unwrap()[5], code, "{sizes:?}");
    }
}

#[test]
fn what_a_version_cannot_hold_is_refused() {
    assert!(header_of(&[MAX_MESSAGE_SIZE]).encode().is_ok());
    assert!(is_invalid(header_of(&[MAX_MESSAGE_SIZE + 1]).encode()));
    assert!(header_of(&[65528]).encode_v1(1).is_ok());
    assert!(is_invalid(header_of(&[65529]).encode_v1(1)));

    type Change = fn(&mut ObjectHeader);
    let cases: [(Change, &[ObjectFormat]); 9] = [
        (|h| h.times = Some(ObjectTimes::default()), &[Legacy]),
        (|h| h.set_attribute_creation_order(CreationOrder::Tracked), &[Legacy]),
        (|h| h.attribute_thresholds = Some(Thresholds { max_compact: 9, min_dense: 1 }), &[Legacy]),
        (|h| h.add_message(0x16, 0, vec![0, 2, 0, 0, 0]), &[Legacy]),
        (|h| h.messages = vec![h.messages[0].clone(); 65536], &[Legacy]),
        (|h| h.messages[0].msg_type = 0x010d, &[Modern]),
        (|h| h.flags = 0x40, &[Legacy, Modern]),
        (|h| h.messages[0].flags = 0x06, &[Legacy, Modern]),
        (
            |h| h.attribute_thresholds = Some(Thresholds { max_compact: 1, min_dense: 2 }),
            &[Legacy, Modern],
        ),
    ];
    for (index, (change, refusing)) in cases.into_iter().enumerate() {
        let mut header = header_of(&[8]);
        change(&mut header);
        for format in [Legacy, Modern] {
            let is_refused = is_invalid(header.encode_for(format, 1));
            assert_eq!(is_refused, refusing.contains(&format), "case {index}, {format:?}");
        }
    }
}

#[test]
fn every_truncation_is_too_short() {
    for bytes in [full_header().encode().unwrap(), header_of(&[3, 16]).encode_v1(1).unwrap()] {
        for len in 0..bytes.len() {
            let error = ObjectHeader::decode_any(&bytes[..len]).unwrap_err();
            let is_right = matches!(error, FormatError::BufferTooShort { needed, available }
                if available == len && needed > len && needed <= bytes.len());
            assert!(is_right, "{len}: {error:?}");
        }
    }
}

#[test]
fn decoding_names_the_fault() {
    let (mut v2, v1) = (full_header().encode().unwrap(), header_of(&[8]).encode_v1(1).unwrap());
    assert_eq!(ObjectHeader::decode(&v1), Err(FormatError::InvalidSignature));
    assert_eq!(ObjectHeader::decode_v1(&v2), Err(FormatError::InvalidVersion(b'O')));
    assert_eq!(ObjectHeader::decode_any(&[7; 32]), Err(FormatError::InvalidVersion(7)));
    v2[8] ^= 1;
    assert!(matches!(ObjectHeader::decode(&v2), Err(FormatError::ChecksumMismatch { .. })));
    v2[4] = 3;
    assert_eq!(ObjectHeader::decode(&v2), Err(FormatError::InvalidVersion(3)));
}

#[test]
fn recorded_times_come_from_the_prefix_then_the_old_message_then_the_new() {
    let mut header = ObjectHeader::new();
    assert_eq!(header.recorded_times(), None);
    header.add_message(0x12, 0, vec![1, 0, 0, 0, 42, 0, 0, 0]);
    assert_eq!(header.recorded_times(), Some(ObjectTimes::created_at(42)));
    header.add_message(0x0e, 0, b"20010909014640\0\0".to_vec());
    assert_eq!(header.recorded_times(), Some(ObjectTimes::created_at(1_000_000_000)));
    header.times = Some(ObjectTimes::created_at(5).touched(6));
    assert_eq!(header.recorded_times(), header.times);
}

#[test]
fn every_block_size_gives_the_messages_back() {
    let cases = [
        (header_of(&[8, 0, 96, 16, 120]), Legacy),
        (header_of(&[5, 0, 99, 16, 113]), Modern),
        (full_header(), Modern),
    ];
    for (plain, format) in cases {
        let mut with_nil = plain.clone();
        with_nil.add_message(0, 0, vec![0; 8]);
        with_nil.messages.rotate_right(1);
        let exact = plain.encode_for(format, 1).unwrap().len();
        let step = if format == Legacy { 8 } else { 1 };
        for (header, ctx) in [(&plain, CTX), (&with_nil, CTX), (&plain, NARROW)] {
            for block in (56..400).step_by(step) {
                let plan = header.plan_chunks_in(format, block, &ctx).unwrap();
                assert_eq!(
                    (plan.chunk0_size, plan.continuation_size == 0),
                    (block, block >= exact)
                );
                assert_eq!(reread(header, &plan, format, ctx), plain, "{block}");

                let plan = header.plan_chunks(format, block - 30, &ctx).unwrap();
                assert_eq!(reread(header, &plan, format, ctx), plain, "{block}");
            }
        }
    }
}

#[test]
fn a_header_that_fits_its_capacity_takes_no_more_than_it_needs() {
    let header = header_of(&[10, 20]);
    let plan = header.plan_chunks(Modern, 38, &CTX).unwrap();
    assert_eq!(
        header.encode_chunked(&plan, Modern, &CTX, 0, 1),
        Ok((header.encode().unwrap(), None))
    );
    let plan = header.plan_chunks(Modern, 37, &CTX).unwrap();
    assert_eq!((plan.chunk0_size, plan.continuation_size), (48, 32));
}

#[test]
fn padding_past_one_message_leaves_no_gap() {
    for (format, step) in [(Modern, 1), (Legacy, 8)] {
        let header = header_of(&[8]);
        for block in (65536..65600).step_by(step) {
            let plan = header.plan_chunks_in(format, block, &CTX).unwrap();
            assert_eq!(reread(&header, &plan, format, CTX), header);
        }
    }
}

#[test]
fn nil_messages_stay_in_version_2_only() {
    let mut header = header_of(&[8]);
    header.add_message(0, 0, vec![0; 16]);
    let has_nil = |format| {
        let (decoded, _) =
            ObjectHeader::decode_any(&header.encode_for(format, 1).unwrap()).unwrap();
        decoded.messages.iter().any(|message| message.msg_type == MessageKind::NIL.0)
    };
    assert!(has_nil(Modern) && !has_nil(Legacy));
}

#[test]
fn impossible_plans_are_refused() {
    let header = header_of(&[100]);
    for (format, block) in [(Modern, 10), (Modern, 30), (Legacy, 8), (Legacy, 32), (Legacy, 204)] {
        assert!(is_invalid(header.plan_chunks_in(format, block, &CTX)), "{format:?} {block}");
    }
    assert!(is_invalid(ObjectHeader::new().plan_chunks_in(Modern, 13, &CTX)));
    assert!(header.plan_chunks(Modern, 50, &FormatContext { sizeof_addr: 3, ..CTX }).is_err());
    let short_lengths = FormatContext { sizeof_size: 2, ..CTX };
    assert!(is_invalid(header_of(&[65535]).plan_chunks(Modern, 50, &short_lengths)));

    let huge = header.plan_chunks_in(Modern, usize::MAX, &CTX).unwrap();
    assert!(header.encode_chunked(&huge, Modern, &CTX, 0, 1).is_err());
}

#[test]
fn a_plan_fits_only_its_own_header() {
    let header = header_of(&[16, 104]);
    let plan = header.plan_chunks_in(Modern, 64, &NARROW).unwrap();
    let encode = |header: &ObjectHeader, plan, format, address| {
        header.encode_chunked(plan, format, &NARROW, address, 1)
    };
    assert!(encode(&header, &plan, Modern, 0xfffe).is_ok());
    assert!(encode(&header, &plan, Modern, 0xffff).is_err());
    assert!(is_invalid(encode(&header, &plan, Legacy, 0)));
    assert!(is_invalid(encode(&header_of(&[16, 105]), &plan, Modern, 0)));
    assert!(is_invalid(encode(&header_of(&[104, 16]), &plan, Modern, 0)));
    let mut edited = plan;
    edited.chunk0_size += 1;
    assert!(is_invalid(encode(&header, &edited, Modern, 0)));
}
