//! The fields of each header message.

use alloc::string::{String, ToString};

use h5wire::header::Thresholds;
use h5wire::message::{
    AttributeRef, FileSpaceInfoRef, FillValueRef, MaybeShared, MessageBodyRef, MessageFlags,
    SharedMessage, StorageInfo,
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::layout::layout;
use super::{charset, datatype, extent, filters, joined, link_target, list, named, text};

const FLAG_NAMES: [(MessageFlags, &str); 8] = [
    (MessageFlags::CONSTANT, "constant"),
    (MessageFlags::SHARED, "shared"),
    (MessageFlags::NEVER_SHARE, "never shared"),
    (MessageFlags::FAIL_IF_UNKNOWN_AND_WRITING, "required for writing"),
    (MessageFlags::MARK_IF_UNKNOWN, "mark if unknown"),
    (MessageFlags::WAS_UNKNOWN, "was unknown"),
    (MessageFlags::SHAREABLE, "shareable"),
    (MessageFlags::FAIL_IF_UNKNOWN, "required"),
];

pub(super) fn message_flags(flags: MessageFlags) -> impl Iterator<Item = &'static str> {
    FLAG_NAMES.into_iter().filter(move |&(flag, _)| flags.contains(flag)).map(|(_, name)| name)
}

pub(super) fn message(body: MessageBodyRef<'_>) -> Value {
    match body {
        MessageBodyRef::Dataspace(space) => {
            joined(json!({ "version": space.version() }), extent(space))
        }
        MessageBodyRef::LinkInfo(info) | MessageBodyRef::AttributeInfo(info) => storage_info(info),
        MessageBodyRef::Datatype(of) => {
            let mut fields = datatype(of);
            // The fields say it all, and an outline would escape the text a second time.
            fields.as_object_mut().into_iter().for_each(|it| it.retain(|key, _| key != "text"));
            fields
        }
        MessageBodyRef::OldFillValue(value) => json!({ "value": hex::encode(value) }),
        MessageBodyRef::FillValue(fill) => fill_value(fill),
        MessageBodyRef::Link(link) => {
            let name = json!({
                "name": text(link.name()),
                "charset": charset(link.charset()),
                "creation_index": link.creation_index(),
            });
            joined(name, link_target(link.target()))
        }
        MessageBodyRef::ExternalFiles(external) => {
            let files = external.files().map(|file| {
                json!({ "name_offset": file.name_offset, "offset": file.offset, "size": file.size })
            });
            json!({ "heap_address": external.heap(), "files": list(files) })
        }
        MessageBodyRef::Layout(stored) => layout(stored),
        MessageBodyRef::GroupInfo(info) => json!({
            "thresholds": info.thresholds.map(thresholds),
            "estimates": info.estimates.map(|(links, len)| json!({ "links": links, "name_length": len })),
        }),
        MessageBodyRef::FilterPipeline(pipeline) => {
            json!({ "version": pipeline.version(), "filters": filters(pipeline) })
        }
        MessageBodyRef::Attribute(stored) => attribute(stored),
        MessageBodyRef::Comment(comment) => json!({ "comment": text(comment) }),
        MessageBodyRef::OldModificationTime(seconds) => json!({ "time": time(seconds) }),
        MessageBodyRef::ModificationTime(seconds) => json!({ "time": time(seconds.into()) }),
        MessageBodyRef::SharedTable(table) => {
            json!({ "address": table.address, "index_count": table.index_count })
        }
        MessageBodyRef::Continuation(next) => {
            json!({ "address": next.address, "size": next.length })
        }
        MessageBodyRef::SymbolTable(table) => {
            json!({ "btree_address": table.btree, "heap_address": table.heap })
        }
        MessageBodyRef::BTreeK(k) => {
            json!({ "chunk": k.chunk, "group_internal": k.group_internal, "group_leaf": k.group_leaf })
        }
        MessageBodyRef::DriverInfo(driver) => {
            json!({ "name": text(&driver.name()), "data": hex::encode(driver.data()) })
        }
        MessageBodyRef::ReferenceCount(count) => json!({ "count": count }),
        MessageBodyRef::FileSpaceInfo(info) => file_space(info),
        MessageBodyRef::CacheImage(image) => {
            json!({ "address": image.address, "size": image.length })
        }
        MessageBodyRef::Shared(pointer) => shared(pointer),
        MessageBodyRef::Unknown(data) => json!({ "data": hex::encode(data) }),
        _ => json!({}),
    }
}

/// A time in RFC 3339's form.
pub(super) fn time(seconds: i64) -> Option<String> {
    Timestamp::from_second(seconds).ok().map(|time| time.to_string())
}

pub(super) fn thresholds(thresholds: Thresholds) -> Value {
    json!({ "max_compact": thresholds.max_compact, "min_dense": thresholds.min_dense })
}

fn storage_info(info: StorageInfo) -> Value {
    let dense = info.dense.map(|dense| {
        json!({
            "heap_address": dense.heap,
            "name_index_address": dense.name_index,
            "order_index_address": dense.order_index,
        })
    });
    json!({
        "max_creation_index": info.max_creation_index,
        "order_indexed": info.is_order_indexed,
        "dense": dense,
    })
}

fn fill_value(fill: FillValueRef<'_>) -> Value {
    let allocation_times = ["default", "early", "late", "incremental"];
    json!({
        "version": fill.version(),
        "allocation_time": named(fill.allocation_time().0, &allocation_times),
        "fill_time": named(fill.fill_time().0, &["on-allocation", "never", "if-set"]),
        "defined": fill.value().is_some(),
        "value": fill.value().filter(|value| !value.is_empty()).map(hex::encode),
    })
}

fn attribute(attribute: AttributeRef<'_>) -> Value {
    json!({
        "version": attribute.version(),
        "name": text(attribute.name()),
        "charset": charset(attribute.charset()),
        "datatype": inline_or_shared(attribute.datatype(), datatype),
        "dataspace": inline_or_shared(attribute.dataspace(), extent),
        "data_size": attribute.data().len(),
    })
}

fn inline_or_shared<T>(part: MaybeShared<T>, describe: fn(T) -> Value) -> Value {
    match part {
        MaybeShared::Inline(part) => describe(part),
        MaybeShared::Shared(pointer) => shared(pointer),
    }
}

fn shared(pointer: SharedMessage) -> Value {
    match pointer {
        SharedMessage::Header(address) => json!({ "shared": { "address": address } }),
        SharedMessage::Heap(id) => json!({ "shared": { "heap_id": hex::encode(id) } }),
        _ => json!({ "shared": {} }),
    }
}

fn file_space(info: FileSpaceInfoRef<'_>) -> Value {
    let managers = (0..info.manager_slots())
        .filter_map(|slot| Some(json!({ "slot": slot, "address": info.manager(slot)? })));
    json!({
        "version": info.version(),
        "strategy": info.strategy(),
        "threshold": info.threshold(),
        "page_size": info.page_size(),
        "persistent": info.manager_slots() > 0,
        "managers": list(managers),
    })
}
