//! Messages that are stored once for many headers.

use h5wire::internal::methods::*;
use h5wire::message::{MessageKind, SharedMessage};
use h5wire::{Reason, Structure};

use crate::fields::{FieldSizes, SIGNATURE_SIZE};
use crate::heap::fractal::FractalHeap;
use crate::{Feature, File, Result, Source, Span};

/// A pointer may lead to a committed datatype that is itself in the heap, and no further.
const MAX_HOPS: usize = 2;
const HEAP_ID_POSITION: u8 = 2;
pub(crate) const HEAP_ID_SIZE: u8 = 8;
/// The version, the form, the message types, the smallest message, two thresholds, the number of
/// messages, and the addresses of the index and the heap.
const INDEX: FieldSizes = FieldSizes::new(1 + 1 + 2 + 4 + 2 + 2 + 2, 2, 0);

/// The body that the shared message `pointer` stands for.
pub(crate) fn resolve<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    kind: MessageKind,
    mut pointer: Span<'a, S>,
) -> Result<Span<'a, S>, S> {
    for _ in 0..MAX_HOPS {
        pointer = pointer.named(Structure::SharedMessage);
        let mut buf = [0; SharedMessage::MAX_SIZE];
        let SharedMessage::Header(address) =
            SharedMessage::parse(pointer.head(&mut buf)?, file.context_of(pointer))?
        else {
            return in_heap(file, kind, pointer.part(HEAP_ID_POSITION, HEAP_ID_SIZE)?);
        };
        pointer.needs(Feature::CommittedDatatypes)?;
        let holder = file.object_at(address)?;
        let message =
            holder.find(kind)?.ok_or(holder.error(Reason::MissingMessage).with(kind.0))?;
        if !message.is_shared() {
            return Ok(message.body);
        }
        pointer = message.body;
    }
    Err(pointer.error(Reason::Cycle).into())
}

/// The message with this ID in the shared-message heap for its type.
pub(crate) fn in_heap<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    kind: MessageKind,
    id: Span<'a, S>,
) -> Result<Span<'a, S>, S> {
    id.needs(Feature::SharedMessageHeap)?;
    // Both fill value messages share one index.
    let kind = if kind == MessageKind::OLD_FILL_VALUE { MessageKind::FILL_VALUE } else { kind };
    let no_heap = id.error(Reason::HeapId);
    let table = SharedIndexes::open(file)?.ok_or(no_heap)?;
    for position in 0..table.count {
        let index = table.get(file, position)?;
        if index.kinds & 1u16.unbounded_shl(kind.0.into()) != 0 {
            return FractalHeap::open(file, index.heap.ok_or(no_heap)?)?.get(file, id);
        }
    }
    Err(no_heap.into())
}

/// The file's table of shared-message indexes.
pub(crate) struct SharedIndexes<'a, S: ?Sized> {
    pub(crate) span: Span<'a, S>,
    pub(crate) count: u8,
}

/// One entry of that table.
pub(crate) struct SharedIndex {
    pub(crate) is_btree: bool,
    /// One bit for each type of message.
    kinds: u16,
    pub(crate) list_capacity: u16,
    pub(crate) message_count: u16,
    pub(crate) index: Option<u64>,
    pub(crate) heap: Option<u64>,
}

impl<'a, S: Source + ?Sized> SharedIndexes<'a, S> {
    pub(crate) fn open(file: &File<'a, S>) -> Result<Option<Self>, S> {
        let Some(table) = file.shared_table else { return Ok(None) };
        file.check_signature(table.address, *b"SMTB", Structure::SharedTable)?;
        let size = INDEX.checked(file) * table.index_count + SIGNATURE_SIZE;
        let span = file.summed(table.address, size, Structure::SharedTable)?;
        Ok(Some(Self { span, count: table.index_count }))
    }

    pub(crate) fn get(&self, file: &File<'a, S>, position: u8) -> Result<SharedIndex, S> {
        let size = INDEX.checked(file);
        let mut buf = [0; INDEX.max()];
        let mut fields =
            file.fields_in(self.span.part(size * position + SIGNATURE_SIZE, size)?, &mut buf)?;
        fields.exactly(0, Reason::Version)?;
        let form = fields.u8();
        fields.ensure(form <= 1, Reason::Class, form)?;
        let (kinds, _smallest_message) = (fields.u16(), fields.u32());
        let (list_capacity, _btree_minimum, message_count) =
            (fields.u16(), fields.u16(), fields.u16());
        let (index, heap) = (fields.address(), fields.address());
        Ok(SharedIndex { is_btree: form == 1, kinds, list_capacity, message_count, index, heap })
    }
}
