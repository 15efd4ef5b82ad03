//! The bytes of the file so far, with its global heap.

use h5wire::GlobalHeapId;
use h5wire_alloc::heap::GlobalHeap;
use h5wire_alloc::{FormatContext, FormatResult, Segment};

pub(super) struct Image {
    pub(super) segment: Segment,
    /// The collection that takes new objects, and the address that is kept for it.
    collection: Option<(GlobalHeap, u64)>,
}

impl Image {
    pub(super) fn new(ctx: &FormatContext) -> FormatResult<Self> {
        Ok(Self { segment: Segment::new(0, ctx)?, collection: None })
    }

    /// The address that the next structure gets.
    pub(super) fn end(&self) -> u64 {
        self.segment.end()
    }

    pub(super) fn append(&mut self, bytes: &[u8]) -> u64 {
        self.segment.append(bytes)
    }

    pub(super) fn into_bytes(mut self) -> FormatResult<Vec<u8>> {
        self.close_collection().map(|()| self.segment.into_bytes())
    }

    pub(super) fn heap_object(&mut self, bytes: &[u8]) -> FormatResult<GlobalHeapId> {
        if let Some((heap, address)) = &mut self.collection
            && heap.has_room(bytes.len())
        {
            return Ok(GlobalHeapId { collection: *address, index: heap.insert(bytes)? });
        }
        self.close_collection()?;
        let mut heap = GlobalHeap::default();
        let index = heap.insert(bytes)?;
        let collection = self.append(&heap.encode(&self.segment.widths())?);
        self.collection = Some((heap, collection));
        Ok(GlobalHeapId { collection, index })
    }

    fn close_collection(&mut self) -> FormatResult<()> {
        let Some((heap, address)) = self.collection.take() else { return Ok(()) };
        self.segment.overwrite(address, &heap.encode(&self.segment.widths())?)
    }
}
