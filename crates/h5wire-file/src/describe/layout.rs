//! The layout message.

use h5wire::message::{ChunkIndex, LayoutRef, StorageRef};
use serde_json::{Value, json};

use super::{joined, list};

pub(super) fn layout_name(storage: StorageRef<'_>) -> &'static str {
    match storage {
        StorageRef::Compact(_) => "compact",
        StorageRef::Contiguous { .. } => "contiguous",
        StorageRef::Chunked(_) => "chunked",
        _ => "virtual",
    }
}

pub(super) fn index_name(index: ChunkIndex) -> &'static str {
    match index {
        ChunkIndex::BTree1 => "btree-v1",
        ChunkIndex::Single { .. } => "single",
        ChunkIndex::Implicit => "implicit",
        ChunkIndex::FixedArray { .. } => "fixed-array",
        ChunkIndex::ExtensibleArray(_) => "extensible-array",
        _ => "btree-v2",
    }
}

pub(super) fn layout(layout: LayoutRef<'_>) -> Value {
    let front = json!({ "version": layout.version(), "layout": layout_name(layout.storage()) });
    let storage = match layout.storage() {
        StorageRef::Compact(data) => json!({ "size": data.len() }),
        StorageRef::Contiguous { address, size } => json!({ "address": address, "size": size }),
        StorageRef::Chunked(chunked) => {
            let chunks = json!({
                "chunk_shape": list(chunked.dims()),
                "element_size": chunked.element_size(),
                "unfiltered_edges": chunked.has_unfiltered_edges(),
                "index": index_name(chunked.index()),
                "address": chunked.address(),
            });
            joined(chunks, index_parameters(chunked.index()))
        }
        StorageRef::Virtual(block) => json!({
            "heap_address": block.map(|id| id.collection),
            "heap_index": block.map(|id| id.index),
        }),
        _ => Value::Null,
    };
    joined(front, storage)
}

fn index_parameters(index: ChunkIndex) -> Value {
    match index {
        ChunkIndex::Single { filtered: Some((size, filter_mask)) } => {
            json!({ "size": size, "filter_mask": filter_mask })
        }
        ChunkIndex::FixedArray { page_bits } => json!({ "page_bits": page_bits }),
        ChunkIndex::ExtensibleArray(array) => json!({
            "max_bits": array.max_bits,
            "index_elements": array.index_elements,
            "min_pointers": array.min_pointers,
            "min_elements": array.min_elements,
            "page_bits": array.page_bits,
        }),
        ChunkIndex::BTree2 { node_size, split_percent, merge_percent } => json!({
            "node_size": node_size,
            "split_percent": split_percent,
            "merge_percent": merge_percent,
        }),
        _ => Value::Null,
    }
}
