//! Dense storage of links or attributes: a fractal heap of messages, and a B-tree over the
//! hashes of their names.

use core::cmp::Ordering;

use h5wire::internal::Parameter;
use h5wire::message::{DenseStorage, MessageFlags, MessageKind};

use super::NameOf;
use super::name::Name;
use crate::btree::v2::{RecordKind, Records, Tree};
use crate::heap::fractal::{FractalHeap, HeapListing};
use crate::object::shared;
use crate::{File, Result, Source, Span};

/// Where the fields are in the records of an index.
pub(crate) struct RecordLayout {
    kind: RecordKind,
    size: u16,
    /// The name's hash or the creation index, and its width.
    key: (u8, u8),
    id: (u8, u8),
    /// The flags of an attribute's message.
    flags: Option<u8>,
}

pub(crate) const LINKS: RecordLayout =
    RecordLayout { kind: RecordKind::LinkName, size: 11, key: (0, 4), id: (4, 7), flags: None };
pub(crate) const ORDERED_LINKS: RecordLayout =
    RecordLayout { kind: RecordKind::LinkOrder, size: 15, key: (0, 8), id: (8, 7), flags: None };
pub(crate) const ATTRIBUTES: RecordLayout = RecordLayout {
    kind: RecordKind::AttributeName,
    size: 17,
    key: (13, 4),
    id: (0, 8),
    flags: Some(8),
};
pub(crate) const ORDERED_ATTRIBUTES: RecordLayout = RecordLayout {
    kind: RecordKind::AttributeOrder,
    size: 13,
    key: (9, 4),
    id: (0, 8),
    flags: Some(8),
};

impl RecordLayout {
    pub(crate) fn open<S: Source + ?Sized>(
        &self,
        file: &File<'_, S>,
        address: u64,
    ) -> Result<Tree, S> {
        Tree::open(file, address, self.kind, self.size..=self.size)
    }

    pub(crate) fn is_by_name(&self) -> bool {
        matches!(self.kind, RecordKind::LinkName | RecordKind::AttributeName)
    }

    pub(crate) fn is_of_attributes(&self) -> bool {
        self.flags.is_some()
    }

    pub(crate) fn key<S: Source + ?Sized>(&self, record: Span<'_, S>) -> Result<u64, S> {
        record.uint(self.key.0, self.key.1)
    }

    /// The message that a record points to: in the object's own heap, or in the shared one.
    #[inline]
    pub(crate) fn body<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        record: Span<'a, S>,
        from_own_heap: impl FnOnce(Span<'a, S>) -> Result<Span<'a, S>, S>,
    ) -> Result<Span<'a, S>, S> {
        let id = record.part(self.id.0, self.id.1)?;
        let flags = self.flags.map_or(Ok(0), |at| record.uint(at, 1))?;
        if flags & u64::from(MessageFlags::SHARED.0) == 0 {
            from_own_heap(id)
        } else {
            shared::in_heap(file, MessageKind::ATTRIBUTE, id)
        }
    }
}

/// A record, and the body of the message that it points to.
type Indexed<'a, S> = (Span<'a, S>, Span<'a, S>);

pub(crate) struct Dense {
    pub(crate) heap: FractalHeap,
    pub(crate) names: Tree,
    layout: &'static RecordLayout,
}

impl Dense {
    pub(crate) fn open<S: Source + ?Sized>(
        file: &File<'_, S>,
        storage: DenseStorage,
        layout: &'static RecordLayout,
    ) -> Result<Self, S> {
        let heap = FractalHeap::open(file, storage.heap)?;
        let header = file.tail(storage.heap, h5wire::Structure::FractalHeap)?;
        header.ensure(heap.id_size == layout.id.1.into(), Parameter::HeapIdLength, heap.id_size)?;
        Ok(Self { heap, names: layout.open(file, storage.name_index)?, layout })
    }

    /// The record and the message with this name. Records are sorted by hash, and then by name.
    pub(crate) fn find<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        name: Name<'_, S>,
        name_of: NameOf<'a, S>,
    ) -> Result<Option<Indexed<'a, S>>, S> {
        let (hash, mut last_compared) = (u64::from(name.hash()?), None);
        let record = self.names.find_record(file, &mut |record| match self
            .layout
            .key(record)?
            .cmp(&hash)
        {
            Ordering::Equal => {
                let body = self.layout.body(file, record, |id| self.heap.get(file, id))?;
                last_compared = Some(body);
                name.place_of(name_of(file, body)?)
            }
            unequal => Ok(unequal),
        })?;
        Ok(record.zip(last_compared))
    }
}

pub(crate) struct DenseListing<'a, S: ?Sized> {
    records: Records<'a, S>,
    heap: HeapListing,
    layout: &'static RecordLayout,
    /// A fault in the heap ends the listing, or a bad block would be hashed for every record.
    is_heap_broken: bool,
}

impl<'a, S: Source + ?Sized> DenseListing<'a, S> {
    pub(crate) fn new(file: &File<'a, S>, dense: &Dense) -> Self {
        let (records, heap) = (Records::new(file, dense.names), HeapListing::new(file, dense.heap));
        Self { records, heap, layout: dense.layout, is_heap_broken: false }
    }

    #[inline]
    pub(crate) fn next_record(&mut self, file: &File<'a, S>) -> Result<Option<Span<'a, S>>, S> {
        if self.is_heap_broken { Ok(None) } else { self.records.next(file) }
    }

    #[inline]
    pub(crate) fn body(
        &mut self,
        file: &File<'a, S>,
        record: Span<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        let body = self.layout.body(file, record, |id| self.heap.get(file, id));
        self.is_heap_broken = matches!(body, Err(crate::Error::Format(_)));
        body
    }
}
