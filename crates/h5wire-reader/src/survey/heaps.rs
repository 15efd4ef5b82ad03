//! Tours of heaps, and of the shared-message table.

use h5wire::internal::checked;
use h5wire::internal::methods::*;
use h5wire::{Reason, Structure};

use super::Survey;
use crate::btree::v2::{RecordKind, Tree};
use crate::fields::Fields;
use crate::fields::SIGNATURE_SIZE;
use crate::heap::fractal::FractalHeap;
use crate::heap::global::{self, Collection};
use crate::heap::local::LocalHeap;
use crate::object::shared::{HEAP_ID_SIZE, SharedIndex, SharedIndexes};
use crate::read::range;
use crate::{Result, Source, Span};

/// The end of a local heap's free list. No block can start there, since blocks are aligned.
const NO_FREE_BLOCK: u64 = 1;
/// A shared-message record has a location byte, a hash, a use count and a heap ID.
const SHARED_RECORD_SIZE: u16 = 17;
const SHARED_ID_POSITION: u8 = 9;
const IN_HEAP: u64 = 0;
const IN_HEADER: u64 = 1;

/// How many bytes of a global heap collection are read in one go. It is more than a page, so
/// that a large heap does not fill the cache that serves the metadata.
const HEADERS_AHEAD: usize = 8 << 10;

impl<'a, S: Source + ?Sized> Survey<'_, 'a, S> {
    /// Surveys a local heap and its free list.
    pub fn local_heap(&mut self, address: u64) -> Result<(), S> {
        let LocalHeap { header, data, first_free } = LocalHeap::open(&self.file, address)?;
        if !(self.claim(header) && self.claim(data)) {
            return Ok(());
        }
        let width = self.file.length_size();
        let (mut holder, mut next, mut left) = (header, first_free, checked(data.len()));
        while next != NO_FREE_BLOCK {
            let bad = holder.error(Reason::FreeList).with(next);
            holder = data.get(next, checked(width) * 2).ok_or(bad)?;
            let size = holder.uint(width, width)?;
            // The blocks of a list that loops add up to more than the heap.
            left = left - size.max(holder.len());
            let fits = data.get(next, size).is_some() && left.get().is_some();
            holder.ensure(fits, Reason::FreeList, size)?;
            next = holder.uint(0, width)?;
            holder.ensure(next != 0, Reason::FreeList, next)?;
        }
        Ok(())
    }

    /// Surveys a global heap collection, and shows `each` the index and the bytes of its objects.
    pub fn collection(
        &mut self,
        address: u64,
        mut each: impl FnMut(u16, Span<'a, S>),
    ) -> Result<(), S> {
        let collection = Collection::open(&self.file, address)?;
        if !self.claim(collection.span) {
            return Ok(());
        }
        let (mut position, mut has_free_space) = (global::HEADER_SIZE, false);
        // The headers are close together, so they are read several at a time.
        let (mut buf, mut ahead) = ([0; HEADERS_AHEAD], &[][..]);
        while let Some(header) = collection.span.get(position, global::HEADER_SIZE) {
            if (ahead.len() as u64) < global::HEADER_SIZE {
                ahead = collection.span.skip(position).head(&mut buf)?;
            }
            let fields = Fields::new(ahead, self.file.context_of(header), header.structure());
            let entry = collection.entry_in(fields, position)?;
            ahead = ahead.get(range(entry.next.abs_diff(position), 0).start..).unwrap_or_default();
            if entry.index == global::FREE_SPACE {
                has_free_space = true;
            } else {
                each(entry.index, entry.data);
            }
            position = entry.next;
        }
        // A rest too short for a header is the free space, of which there is only one.
        let size = collection.span.len();
        let is_whole = size % 8 == 0 && (position == size || position < size && !has_free_space);
        Ok(collection.span.ensure(is_whole, Reason::HeapObject, position)?)
    }

    /// Returns `false` if the heap was claimed before.
    pub(super) fn fractal_heap(&mut self, address: u64) -> Result<bool, S> {
        let file = self.file;
        let header = FractalHeap::header(&file, address)?;
        if !self.claim_summed(header)? {
            return Ok(false);
        }
        let heap = FractalHeap::open(&file, address)?;
        let (mut mark, mut is_new) = (0, true);
        while mark != u64::MAX && is_new {
            let block = heap.locate(&file, mark, &mut |block, start| {
                if start != mark || !is_new {
                    return Ok(());
                }
                heap.check(&file, block, start)?;
                is_new = self.claim(block.stored());
                if block.structure() == Structure::HeapIndirectBlock {
                    self.checksum(block)?;
                } else if let Some(at) = heap.direct_checksum(&file) {
                    // Behind filters, the checksum has no place in the file.
                    if block.stored().offset() == block.offset() {
                        self.sink.checksum(block.skip(at).offset(), block.offset(), block.len());
                    }
                    self.report(heap.check(&file.verifying(), block, start))?;
                }
                Ok(())
            })?;
            mark = block.end;
        }
        if let Some(index) = heap.huge_objects
            && self.btree2_header(index)?
        {
            let mut previous = None;
            let count = self.btree2(&heap.huge_index(&file, index)?, &mut |survey, record| {
                survey.claim(heap.huge_span(&file, record)?.stored());
                let key = heap.huge_key(&file, record)?;
                Ok(record.ensure(previous.replace(key) < Some(key), Reason::KeyOrder, 0u8)?)
            })?;
            // libhdf5 deletes the index of a heap that counts no huge object, even when reading.
            let agrees = count == heap.huge_count && count > 0;
            self.require(header, agrees, Reason::IndexCount, heap.huge_count);
        }
        if let Some(manager) = heap.free_space {
            let outcome = self.free_space(manager, Some(heap.offset_width));
            self.report(outcome)?;
        }
        Ok(is_new)
    }

    /// Surveys the shared-message table with its indexes and heaps.
    pub fn shared_messages(&mut self) -> Result<(), S> {
        let Some(table) = SharedIndexes::open(&self.file)? else { return Ok(()) };
        if self.claim_summed(table.span)? {
            for position in 0..table.count {
                let index = table.get(&self.file, position);
                let outcome = index.and_then(|index| self.shared_index(&index, table.span));
                self.report(outcome)?;
            }
        }
        Ok(())
    }

    fn shared_index(&mut self, index: &SharedIndex, table: Span<'a, S>) -> Result<(), S> {
        let (file, count) = (self.file, index.message_count);
        let Some((address, heap)) = index.index.zip(index.heap) else {
            return Ok(table.ensure(count == 0, Reason::IndexCount, count)?);
        };
        if !self.fractal_heap(heap)? {
            return Ok(());
        }
        let heap = FractalHeap::open(&file, heap)?;
        let check = |record: Span<'a, S>| match record.uint(0, 1)? {
            IN_HEAP => heap.get(&file, record.part(SHARED_ID_POSITION, HEAP_ID_SIZE)?).map(drop),
            IN_HEADER => Ok(()),
            location => Err(record.error(Reason::Class).with(location).into()),
        };
        if !index.is_btree {
            table.ensure(count <= index.list_capacity, Reason::IndexCount, count)?;
            file.check_signature(address, *b"SMLI", Structure::SharedList)?;
            let list = |count| {
                file.summed(
                    address,
                    checked(SHARED_RECORD_SIZE) * count + SIGNATURE_SIZE,
                    Structure::SharedList,
                )
            };
            if self.claim(list(index.list_capacity)?) {
                let used = list(count)?;
                self.checksum(used)?;
                for position in 0..count {
                    let at = checked(SHARED_RECORD_SIZE) * position + SIGNATURE_SIZE;
                    self.report(check(used.part(at, SHARED_RECORD_SIZE)?))?;
                }
            }
        } else if self.btree2_header(address)? {
            let sizes = SHARED_RECORD_SIZE..=SHARED_RECORD_SIZE;
            let mut previous = 0;
            let present = self.btree2(
                &Tree::open(&file, address, RecordKind::SharedMessage, sizes)?,
                &mut |_, record| {
                    let hash = record.uint(1, 4)?;
                    record.ensure(
                        core::mem::replace(&mut previous, hash) <= hash,
                        Reason::KeyOrder,
                        0u8,
                    )?;
                    check(record)
                },
            )?;
            // The table's count has 16 bits, and wraps in a larger index.
            table.ensure(
                present & u64::from(u16::MAX) == count.into(),
                Reason::IndexCount,
                count,
            )?;
        }
        Ok(())
    }
}
