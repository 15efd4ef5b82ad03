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
        let collection = Collection::open(&self.file, id.collection)?;
        let resume =
            if self.collection == Some(id.collection) { self.position } else { HEADER_SIZE };
        for (mut position, end) in [(resume, u64::MAX), (HEADER_SIZE, resume)] {
            while position < end
                && let Some(entry) = collection.entry(&self.file, position)?
            {
                self.steps = self.steps.wrapping_add(1);
                if entry.index != FREE_SPACE && u32::from(entry.index) == id.index {
                    (self.collection, self.position) = (Some(id.collection), position);
                    return Ok(entry.data);
                }
                position = entry.next;
            }
        }
        Err(collection.span.error(Reason::HeapId).with(id.index).into())
    }
}
