//! The values that elements point to in global heaps.

use anyhow::Result;
use h5wire::{Context, Error, GlobalHeapId, Reason, Structure, VariableLength};
use h5wire_check::limits::{WORK_FOR_ANY_FILE, WORK_PER_BYTE};

use super::before_nul;
use super::heap_index::HeapIndex;
use crate::input::{File, Span};

/// Follows values into the heaps, up to a limit on their total size.
pub struct Heap<'a> {
    file: File<'a>,
    index: HeapIndex<'a>,
    /// The sequences of one element lie apart, so together they are no larger than the file.
    bytes_left: u64,
    /// Many values can point to one large object, so their total size is limited.
    allowance: u64,
    allowance_left: u64,
    scope: Scope,
}

/// What the limit on the values' total size is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Each of a dataset's elements, which can all be one fill value.
    Element,
    File,
}

impl<'a> Heap<'a> {
    pub fn new(file: File<'a>, scope: Scope) -> Self {
        let file_size = file.data_size();
        let allowance = file_size.saturating_mul(WORK_PER_BYTE).saturating_add(WORK_FOR_ANY_FILE);
        let (bytes_left, allowance_left) = (file_size, allowance);
        Self { file, index: HeapIndex::new(file), bytes_left, allowance, allowance_left, scope }
    }

    /// Starts an element, which the file holds at or behind `offset`, and gives its context.
    pub fn begin(&mut self, offset: u64) -> Context {
        self.bytes_left = self.file.data_size();
        if self.scope == Scope::Element {
            self.allowance_left = self.allowance;
        }
        self.file.context().at(offset)
    }

    pub fn object(&mut self, id: GlobalHeapId) -> Result<Span<'a>> {
        let object = self.index.find(id)?;
        let left = self.allowance_left.checked_sub(object.len());
        self.allowance_left = left.ok_or(fault(object, Reason::RepeatedValues))?;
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
