//! Global heap collections: section III.E of the specification.

use h5wire::internal::methods::*;
use h5wire::internal::{Parameter, after, checked};
use h5wire::{Context, GlobalHeapId, Reason, Structure, VariableLength};

use crate::error::Checks;
use crate::fields::{FieldSizes, Fields};
use crate::span::handle;
use crate::{File, Result, Source, Span};

/// A collection's signature, version, reserved bytes and size. An object's header is as long.
const HEADER: FieldSizes = FieldSizes::new(4 + 1 + 3, 0, 1);
/// The collection's header and each object's are padded to this, whatever the width of a length.
pub(crate) const HEADER_SIZE: u64 = 16;
const MIN_SIZE: u64 = 4096;
/// The index of the pseudo-object that holds a collection's free space.
pub(crate) const FREE_SPACE: u16 = 0;

pub(crate) struct Collection<'a, S: ?Sized> {
    pub(crate) span: Span<'a, S>,
}

handle!(Collection { span });

pub(crate) struct HeapObject<'a, S: ?Sized> {
    pub(crate) index: u16,
    pub(crate) data: Span<'a, S>,
    /// Where the next entry is in the collection.
    pub(crate) next: u64,
}

impl<'a, S: Source + ?Sized> Collection<'a, S> {
    pub(crate) fn open(file: &File<'a, S>, address: u64) -> Result<Self, S> {
        let mut buf = [0; HEADER.max()];
        let mut fields = file.fields(address, HEADER, Structure::GlobalHeap, &mut buf)?;
        fields.start(*b"GCOL", 1)?;
        let (_reserved, size) = (fields.take(3), fields.length());
        fields.ensure(size >= MIN_SIZE, Parameter::CollectionSize, size)?;
        Ok(Self { span: file.span(address, size, Structure::GlobalHeap)? })
    }

    /// The entry at `position`, unless too little is left there for one.
    pub(crate) fn entry(
        &self,
        file: &File<'a, S>,
        position: u64,
    ) -> Result<Option<HeapObject<'a, S>>, S> {
        let Some(header) = self.span.get(position, HEADER_SIZE) else { return Ok(None) };
        Ok(Some(self.entry_in(file.fields_in(header, &mut [0; HEADER.max()])?, position)?))
    }

    /// The entry whose header was read.
    #[inline]
    pub(crate) fn entry_in(
        &self,
        mut fields: Fields<'_>,
        position: u64,
    ) -> Checks<HeapObject<'a, S>> {
        let (index, _count_and_reserved, size) = (fields.u16(), fields.take(6), fields.length());
        // Only the free space counts its own header.
        let (len, padded_len) = match index {
            FREE_SPACE => (checked(size) - HEADER_SIZE, checked(size) - HEADER_SIZE),
            _ => (checked(size), checked(size).align8()),
        };
        let start = checked(position) + HEADER_SIZE;
        let entry = self.span.get(start, len).zip((start + padded_len).get());
        let (data, next) = entry.ok_or(fields.error(Reason::HeapObject).with(size))?;
        Ok(HeapObject { index, data, next })
    }
}

/// Finds objects in a file's global heaps. See [`File::global_heap`].
///
/// It resumes where the last search ended. Values are mostly stored in the order that they are
/// read, which makes a run of searches linear.
///
/// ```
/// use h5wire_reader::{Decoder, File, SelectionRef, h5wire::VariableLength};
///
/// let file = File::from_bytes(include_bytes!("../../../../fixtures/datatypes_v3.h5"))?;
/// let mut elements = [[0; 16]; 2];
/// let dataset = file.dataset("sequence")?;
/// dataset.read(SelectionRef::ALL, &mut Decoder::default(), elements.as_flattened_mut())?;
/// let mut heap = file.global_heap();
/// if let Some(id) = VariableLength::parse(&elements[1], file.context())?.id {
///     assert_eq!(heap.get(id)?.bytes(), 4i16.to_le_bytes());
/// }
/// # Ok::<(), h5wire_reader::Error>(())
/// ```
pub struct GlobalHeap<'a, S: ?Sized = [u8]> {
    file: File<'a, S>,
    collection: Option<u64>,
    position: u64,
    /// How many entries the searches have looked at.
    pub(crate) steps: u64,
}

handle!(GlobalHeap { collection });

impl<'a, S: Source + ?Sized> GlobalHeap<'a, S> {
    pub(crate) fn new(file: File<'a, S>) -> Self {
        Self { file, collection: None, position: 0, steps: 0 }
    }

    /// The object with this ID.
    pub fn get(&mut self, id: GlobalHeapId) -> Result<Span<'a, S>, S> {
        let resume =
            if self.collection == Some(id.collection) { self.position } else { HEADER_SIZE };
        let start = HeapSearch { position: resume, began_at: resume, has_wrapped: false, steps: 0 };
        let mut search = self.file.ask_heap(id, start)?;
        let object = search.find(&self.file, id);
        self.steps = self.steps.saturating_add(search.steps);
        if object.is_ok() {
            (self.collection, self.position) = (Some(id.collection), search.position);
        }
        object
    }

    /// The bytes of the variable-length string that `element` points to; `None` if it has none.
    pub(crate) fn string(
        &mut self,
        element: &[u8],
        context: Context,
    ) -> Result<Option<Span<'a, S>>, S> {
        let value = VariableLength::parse(element, context)?;
        let Some(id) = value.id.filter(|_| value.len > 0) else { return Ok(None) };
        let text = self.get(id)?;
        text.ensure(text.len() == value.len.into(), Reason::HeapObject, text.len())?;
        Ok(Some(text))
    }
}

/// A search to the end of a collection, and then from its start to where the search began.
#[derive(Clone, Copy)]
pub(crate) struct HeapSearch {
    position: u64,
    began_at: u64,
    has_wrapped: bool,
    steps: u64,
}

impl HeapSearch {
    /// Stops at the object. It keeps its place when the device fails.
    #[inline]
    pub(crate) fn find<'a, S: Source + ?Sized>(
        &mut self,
        file: &File<'a, S>,
        id: GlobalHeapId,
    ) -> Result<Span<'a, S>, S> {
        let collection = Collection::open(file, id.collection)?;
        while !self.has_wrapped || self.position < self.began_at {
            match collection.entry(file, self.position)? {
                Some(entry) => {
                    self.steps = after(self.steps);
                    if entry.index != FREE_SPACE && u32::from(entry.index) == id.index {
                        return Ok(entry.data);
                    }
                    self.position = entry.next;
                }
                None if self.has_wrapped => break,
                None => (self.position, self.has_wrapped) = (HEADER_SIZE, true),
            }
        }
        Err(collection.span.error(Reason::HeapId).with(id.index).into())
    }
}
