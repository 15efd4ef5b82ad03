//! Global heap collections: section III.E of the specification.

use h5wire::internal::checked;
use h5wire::{GlobalHeapId, Reason, Structure};

use crate::span::handle;
use crate::{File, Result, Source, Span};

/// The collection's header and each object's are padded to this, whatever the width of a length.
pub(crate) const HEADER_SIZE: u64 = 16;
const MIN_SIZE: u64 = 4096;
/// The index of the pseudo-object that holds a collection's free space.
pub(crate) const FREE_SPACE: u16 = 0;

pub(crate) struct Collection<'a, S: ?Sized> {
    pub(crate) span: Span<'a, S>,
}

handle!(Collection { span });

pub(crate) struct Entry<'a, S: ?Sized> {
    pub(crate) index: u16,
    pub(crate) data: Span<'a, S>,
    /// Where the next entry is in the collection.
    pub(crate) next: u64,
}

impl<'a, S: Source + ?Sized> Collection<'a, S> {
    pub(crate) fn open(file: &File<'a, S>, address: u64) -> Result<Self, S> {
        let mut buf = [0; 16];
        let mut fields = file.fields(address, Structure::GlobalHeap, &mut buf)?;
        fields.start(*b"GCOL", 1)?;
        let (_reserved, size) = (fields.take(3)?, fields.length()?);
        fields.ensure(size >= MIN_SIZE, Reason::Parameter, size)?;
        Ok(Self { span: file.span(address, size, Structure::GlobalHeap)? })
    }

    /// The entry at `position`, unless too little is left there for one.
    pub(crate) fn entry(
        &self,
        file: &File<'a, S>,
        position: u64,
    ) -> Result<Option<Entry<'a, S>>, S> {
        let Some(header) = self.span.get(position, HEADER_SIZE) else { return Ok(None) };
        let mut buf = [0; 16];
        let mut fields = file.fields_in(header, &mut buf)?;
        let (index, _count_and_reserved, size) = (fields.u16()?, fields.take(6)?, fields.length()?);
        // Only the free space counts its own header.
        let (len, padded_len) = match index {
            FREE_SPACE => (checked(size) - HEADER_SIZE, checked(size) - HEADER_SIZE),
            _ => (checked(size), checked(size).align8()),
        };
        let start = checked(position) + HEADER_SIZE;
        let entry = self.span.get(start, len).zip((start + padded_len).get());
        let (data, next) = entry.ok_or(fields.error(Reason::HeapObject).with(size))?;
        Ok(Some(Entry { index, data, next }))
    }
}

/// Remembers where the last look-up ended. Values are mostly stored in the order that they are
/// read, which makes a run of look-ups linear.
#[derive(Clone, Copy, Default)]
pub(crate) struct HeapCursor {
    collection: Option<u64>,
    position: u64,
}

impl HeapCursor {
    pub(crate) fn find<'a, S: Source + ?Sized>(
        &mut self,
        file: &File<'a, S>,
        id: GlobalHeapId,
    ) -> Result<Span<'a, S>, S> {
        let collection = Collection::open(file, id.collection)?;
        let resume =
            if self.collection == Some(id.collection) { self.position } else { HEADER_SIZE };
        for (mut position, end) in [(resume, u64::MAX), (HEADER_SIZE, resume)] {
            while position < end
                && let Some(entry) = collection.entry(file, position)?
            {
                if entry.index != FREE_SPACE && u32::from(entry.index) == id.index {
                    *self = Self { collection: Some(id.collection), position };
                    return Ok(entry.data);
                }
                position = entry.next;
            }
        }
        Err(collection.span.error(Reason::HeapId).with(id.index).into())
    }
}
