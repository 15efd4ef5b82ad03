//! The signatures that code written for the selection and object header API relies on.

use h5wire_alloc::{
    ChunkPlan, CreationOrder, FormatContext, FormatResult, Hyperslab, ObjectFormat, ObjectHeader,
    ObjectHeaderMessage, ObjectTimes, PointSelection, Selection,
};

type Corners = (Vec<u64>, Vec<u64>);
type Decode<T> = fn(&[u8]) -> FormatResult<(T, usize)>;
type Bytes = FormatResult<Vec<u8>>;
type Plan = fn(&ObjectHeader, ObjectFormat, usize, &FormatContext) -> FormatResult<ChunkPlan>;
type Chunks = FormatResult<(Vec<u8>, Option<Vec<u8>>)>;

const _: Decode<Selection> = Selection::decode;
const _: fn(&Selection, &[u64]) -> FormatResult<Vec<Corners>> = Selection::to_boxes;
const _: fn(&Selection) -> Bytes = Selection::encode;
const _: fn(&Selection) -> Option<usize> = Selection::unlim_dim;
const _: fn(&Selection, u64) -> FormatResult<Selection> = Selection::clip_unlimited;
const _: fn(&Selection) -> Option<Corners> = Selection::bounds;
const _: fn(PointSelection) -> Selection = Selection::Points;
const _: fn(usize, Hyperslab) -> Selection = |rank, form| Selection::Hyperslab { rank, form };

const _: fn(&ObjectHeader) -> Option<ObjectTimes> = ObjectHeader::recorded_times;
const _: fn(&mut ObjectHeader, u8, u8, Vec<u8>) = ObjectHeader::add_message;
const _: fn(&mut ObjectHeader, u8, u8, Vec<u8>, u16) = ObjectHeader::add_message_indexed;
const _: fn(&mut ObjectHeader, CreationOrder) = ObjectHeader::set_attribute_creation_order;
const _: fn(&ObjectHeader) -> CreationOrder = ObjectHeader::attribute_creation_order;
const _: fn(&ObjectHeader) -> bool = ObjectHeader::has_creation_order;
const _: fn(&ObjectHeader) -> usize = ObjectHeader::message_envelope_size;
const _: fn(&ObjectHeader) -> Bytes = ObjectHeader::encode;
const _: fn(&ObjectHeader, u32) -> Bytes = ObjectHeader::encode_v1;
const _: fn(&ObjectHeader, ObjectFormat, u32) -> Bytes = ObjectHeader::encode_for;
const _: [Plan; 2] = [ObjectHeader::plan_chunks, ObjectHeader::plan_chunks_in];
const _: fn(&ObjectHeader, &ChunkPlan, ObjectFormat, &FormatContext, u64, u32) -> Chunks =
    ObjectHeader::encode_chunked;
const _: [Decode<ObjectHeader>; 3] =
    [ObjectHeader::decode, ObjectHeader::decode_v1, ObjectHeader::decode_any];

#[test]
fn a_new_header_has_empty_public_fields() {
    let ObjectHeader { flags, times, messages, .. } = ObjectHeader::new();
    let fields: (u8, Option<ObjectTimes>, Vec<ObjectHeaderMessage>) = (flags, times, messages);
    assert_eq!(fields, (0, None, Vec::new()));
}
