//! A dataset's storage.

use h5wire::mapping::{MappingBlockRef, NameSlot};
use h5wire::message::{ChunkIndex, StorageRef};
use h5wire::{GlobalHeapId, Result};
use h5wire_reader::{Dataset, Object, Source, Storage};
use serde_json::{Value, json};

use super::elements::selection;
use super::{Reader, text};

impl<S: Source + ?Sized> Reader<'_, S> {
    pub(super) fn dataset(&self, object: Object<S>) -> Result<Value> {
        let dataset = self.call(|| object.dataset())?;
        let (layout, mut found) = match dataset.storage() {
            Storage::Compact(_) => ("compact", json!({})),
            Storage::Contiguous(_) => ("contiguous", json!({})),
            Storage::External => ("contiguous", json!({"external": self.external(object)?})),
            Storage::Virtual(block) => ("virtual", json!({"mappings": self.mappings(block)?})),
            _ => ("chunked", self.chunking(object, &dataset)?),
        };
        found["layout"] = layout.into();
        let [shape, max_shape] = self.dataspace(self.call(|| object.dataspace())?)?;
        (found["shape"], found["max_shape"]) = (shape, max_shape);
        found["datatype"] = self.datatype(dataset.datatype())?;
        Ok(found)
    }

    fn external(&self, object: Object<S>) -> Result<Value> {
        // The listing keeps its buffer, so each attempt to start it needs a new one.
        let mut buffers = vec![[0; 256]; 64];
        let mut buffers = buffers.iter_mut();
        let mut files = self.call(|| object.external_files(buffers.next().unwrap()))?;
        let parts = self.list(|| files.try_next())?.into_iter();
        parts.map(|part| Ok(json!([self.text(part.name())?, part.offset(), part.size()]))).collect()
    }

    fn mappings(&self, block: Option<GlobalHeapId>) -> Result<Value> {
        let Some(id) = block else { return Ok(json!([])) };
        let bytes = self.bytes(self.call(|| self.file.heap_object(id))?)?;
        let block = MappingBlockRef::parse(&bytes, self.file.context())?;
        let mut names = vec![NameSlot::default(); block.name_slots()];
        let mappings = block.entries(&mut names)?.map(|mapping| {
            Ok(json!({
                "file": text(mapping.file()),
                "dataset": text(mapping.dataset()),
                "source": selection(mapping.source_selection())?,
                "virtual": selection(mapping.virtual_selection())?,
            }))
        });
        mappings.collect()
    }

    fn chunking(&self, object: Object<S>, dataset: &Dataset<S>) -> Result<Value> {
        let index = self.call(|| match object.layout(&mut self.buf.borrow_mut())?.storage() {
            StorageRef::Chunked(chunked) => Ok(chunked.index()),
            other => panic!("{other:?}"),
        })?;
        let mut filters = dataset.filters();
        let filters: Vec<_> = self.list(|| filters.try_next())?.iter().map(|f| f.id().0).collect();

        let (mut chunks, mut stored) = (self.call(|| dataset.chunks())?, Vec::new());
        while let Some(chunk) = self.call(|| chunks.try_next())? {
            let span = chunk.span();
            stored.push((chunks.start().to_vec(), span.offset(), span.len(), chunk.filter_mask()));
        }
        stored.sort();
        Ok(json!({
            "chunk_shape": dataset.chunk_shape(),
            "index": index_name(index),
            "filters": filters,
            "chunks": stored,
        }))
    }
}

fn index_name(index: ChunkIndex) -> &'static str {
    match index {
        ChunkIndex::BTree1 => "btree_v1",
        ChunkIndex::Single { .. } => "single",
        ChunkIndex::Implicit => "implicit",
        ChunkIndex::FixedArray { .. } => "fixed_array",
        ChunkIndex::ExtensibleArray(_) => "extensible_array",
        _ => "btree_v2",
    }
}
