//! The values that elements point to in global heaps.

use std::collections::HashMap;

use anyhow::Result;
use h5wire::{Context, Error, GlobalHeapId, Reason, Structure, VariableLength};
use h5wire_reader::survey::{Sink, Survey};

use super::before_nul;
use crate::input::{File, Span};

/// Past this many remembered objects, all are forgotten.
const MAX_INDEXED: usize = 1 << 18;

/// Finds heap objects by an index of their collections, since a search for each is quadratic.
pub struct Heap<'a> {
    file: File<'a>,
    index: HashMap<(u64, u32), Span<'a>>,
    file_size: u64,
    /// The sequences of one element lie apart, so together they are no larger than the file.
    bytes_left: u64,
}

impl<'a> Heap<'a> {
    pub fn new(file: File<'a>) -> Result<Self> {
        let file_size = file.superblock()?.data_size();
        Ok(Self { file, index: HashMap::new(), file_size, bytes_left: file_size })
    }

    /// Starts an element, which the file holds at or behind `offset`, and gives its context.
    pub fn begin(&mut self, offset: u64) -> Context {
        self.bytes_left = self.file_size;
        self.file.context().at(offset)
    }

    pub fn object(&mut self, id: GlobalHeapId) -> Result<Span<'a>> {
        if let Some(&object) = self.index.get(&(id.collection, id.index)) {
            return Ok(object);
        }
        let object = self.file.heap_object(id)?;
        if self.index.len() > MAX_INDEXED {
            self.index.clear();
        }
        // What lies behind a fault in the collection is not indexed, and fails when it is sought.
        let mut remember = |index: u16, object| {
            self.index.entry((id.collection, index.into())).or_insert(object);
        };
        Survey::new(self.file, &mut Unheeded).collection(id.collection, &mut remember).ok();
        Ok(object)
    }

    /// The bytes of a sequence, and their context.
    pub fn sequence(
        &mut self,
        element: &[u8],
        item_size: usize,
        context: Context,
    ) -> Result<(Vec<u8>, Context)> {
        let Some(items) = self.items(element, item_size, context)? else {
            return Ok((Vec::new(), context));
        };
        // After a cycle, nothing is left for the rest of the element.
        let left = std::mem::take(&mut self.bytes_left).checked_sub(items.len());
        self.bytes_left = left.ok_or(fault(items, Reason::Cycle))?;
        Ok((items.to_vec()?, context.at(items.offset())))
    }

    pub fn string(&mut self, element: &[u8], context: Context) -> Result<Vec<u8>> {
        let mut text = self.items(element, 1, context)?.map_or(Ok(Vec::new()), Span::to_vec)?;
        text.truncate(before_nul(&text).len());
        Ok(text)
    }

    fn items(&mut self, element: &[u8], size: usize, context: Context) -> Result<Option<Span<'a>>> {
        let VariableLength { len, id, .. } = VariableLength::parse(element, context)?;
        let Some(id) = id.filter(|_| len > 0) else { return Ok(None) };
        let items = self.object(id)?;
        if u64::from(len).checked_mul(size as u64) != Some(items.len()) {
            return Err(fault(items, Reason::HeapObject).with(items.len()).into());
        }
        Ok(Some(items))
    }
}

fn fault(items: Span<'_>, reason: Reason) -> Error {
    Error::new(Structure::GlobalHeap, reason, items.offset())
}

struct Unheeded;

impl Sink for Unheeded {
    fn claim(&mut self, _: Structure, _: u64, _: u64) -> bool {
        true
    }

    fn checksum(&mut self, _: u64, _: u64, _: u64) {}

    fn fault(&mut self, _: Error) {}

    fn oddity(&mut self, _: Error) {}
}
