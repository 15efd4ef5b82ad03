//! The one index of the global heap. A search for each object would be quadratic.

mod window;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cell::Cell;

use h5wire::internal::checked;
use h5wire::{Context, Error, GlobalHeapId, Reason, Structure};
use h5wire_reader::internal::methods::*;
use h5wire_reader::internal::{Sink, Survey};
use h5wire_reader::{File, Result, Source, Span};
pub(crate) use window::StringWindow;

use crate::Elements;
use crate::dataset::Route;
use crate::device::{Device, READS_VIRTUAL};
use crate::elements::Origin;

/// What [`allowance`] gives for each byte of a file.
pub const WORK_PER_BYTE: u64 = 256;

/// What it gives on top of that.
pub const WORK_FOR_ANY_FILE: u64 = 256 << 20;

/// How many objects a reader's index holds at first: enough for values that are read in about the
/// order in which they were written.
const FIRST_CAPACITY: usize = 1 << 14;

/// The work, or the bytes of heap objects, that a file of this size may ask for.
pub fn allowance(file_size: u64) -> u64 {
    file_size.saturating_mul(WORK_PER_BYTE).saturating_add(WORK_FOR_ANY_FILE)
}

/// From here on, offsets are those of the decoded blocks of filtered heaps.
pub(crate) const FIRST_DECODED: u64 = 1 << 62;

/// The most bytes that those blocks may have.
pub(crate) fn decoded_allowance(file_size: u64) -> u64 {
    allowance(file_size) / 4
}

/// Gives the visitor the objects that elements point to.
pub trait Heap<'a, S: Source + ?Sized> {
    /// The object that the ID at `holder` names.
    fn object(&mut self, id: GlobalHeapId, holder: Context) -> Result<Span<'a, S>, S>;

    /// Whether a value that this fault hides is to read as null.
    fn gives_up(&mut self, _: Error) -> bool {
        false
    }
}

/// The collections that were surveyed.
pub struct HeapIndex<'a, S: ?Sized> {
    collections: Vec<Collection<'a, S>>,
    by_address: BTreeMap<u64, usize>,
    /// The address and the place of the collection that was asked for last.
    recent: Cell<Option<(u64, usize)>>,
}

struct Collection<'a, S: ?Sized> {
    /// Each with its index. libhdf5 mostly numbers them from 1 as they lie.
    objects: Vec<(u16, Span<'a, S>)>,
    /// Where the others are in that list.
    displaced: BTreeMap<u64, usize>,
    /// What ended its survey, and so is the reason for any object that is missing.
    fault: Option<Error>,
}

impl<'a, S: ?Sized> Collection<'a, S> {
    #[inline]
    fn get(&self, index: u32) -> Option<Span<'a, S>> {
        let place = self.displaced.get(&index.into()).copied();
        let &(found, object) = self.objects.get(place.or((checked(index) - 1).to())?)?;
        (u32::from(found) == index).then_some(object)
    }
}

impl<S: ?Sized> Default for HeapIndex<'_, S> {
    fn default() -> Self {
        Self { collections: Vec::new(), by_address: BTreeMap::new(), recent: Cell::new(None) }
    }
}

impl<'a, S: Source + ?Sized> HeapIndex<'a, S> {
    /// Whether the collection at `address` was surveyed.
    #[inline]
    pub fn has(&self, address: u64) -> bool {
        self.by_address.contains_key(&address)
    }

    /// Indexes the collection at `address`, and gives how many objects it has. If it has any, its
    /// damage goes to the sink, since those may still be sound.
    pub fn survey(
        &mut self,
        file: File<'a, S>,
        address: u64,
        sink: &mut dyn Sink,
    ) -> Result<usize, S> {
        let mut collection =
            Collection { objects: Vec::new(), displaced: BTreeMap::new(), fault: None };
        let mut repeated = None;
        let outcome = Survey::new(file, sink).collection(address, |index, object| {
            let place = collection.objects.len();
            // Of two objects with one index, libhdf5 takes the later.
            let is_repeat = collection.get(index.into()).is_some();
            if is_repeat {
                let fault = Error::new(Structure::GlobalHeap, Reason::HeapId, object.offset());
                repeated = Some(fault.with(index));
            }
            if is_repeat || usize::from(index).checked_sub(1) != Some(place) {
                collection.displaced.insert(index.into(), place);
            }
            collection.objects.push((index, object));
        });
        if let Err(error) = outcome {
            collection.fault = Some(error.format().ok_or(error)?);
        }
        let len = collection.objects.len();
        if let Some(fault) = collection.fault.or(repeated).filter(|_| len > 0) {
            sink.fault(fault);
        }
        self.recent.set(None);
        self.by_address.insert(address, self.collections.len());
        self.collections.push(collection);
        Ok(len)
    }

    /// The object, if it is in the collection that was asked for last.
    #[inline]
    pub fn recent(&self, id: GlobalHeapId) -> Option<Span<'a, S>> {
        let (_, place) = self.recent.get().filter(|recent| recent.0 == id.collection)?;
        self.collections.get(place)?.get(id.index)
    }

    /// The object that the ID at `holder` names, in a collection that was surveyed.
    #[inline]
    pub fn get(&self, id: GlobalHeapId, holder: Context) -> h5wire::Result<Span<'a, S>> {
        self.recent.set(self.by_address.get(&id.collection).map(|&at| (id.collection, at)));
        let collection = self.recent.get().and_then(|(_, place)| self.collections.get(place));
        collection.and_then(|collection| collection.get(id.index)).ok_or_else(|| {
            let missing = Error::new(Structure::GlobalHeap, Reason::HeapId, holder.offset());
            collection.and_then(|collection| collection.fault).unwrap_or(missing.with(id.index))
        })
    }
}

/// A reader's heap. It forgets collections to bound its memory, and limits the total size of the
/// objects that it gives, since many values can point to one large object.
pub struct LimitedHeap<'a, S: ?Sized> {
    file: File<'a, S>,
    index: HeapIndex<'a, S>,
    /// How many objects and collections are indexed. Past the capacity, all are forgotten.
    len: usize,
    /// It grows by whatever had to be surveyed again, which keeps the total work linear.
    capacity: usize,
    seen: BTreeMap<u64, usize>,
    unclaimed: Room,
    /// What is left of the allowance.
    pub bytes_left: u64,
    /// The elements that losses are reported of, if their file is being salvaged.
    salvaged: Option<Elements>,
    /// For a virtual dataset, the heaps of its sources in other files.
    elsewhere: Option<Box<dyn Heap<'a, S> + 'a>>,
}

impl<'a> LimitedHeap<'a, Device> {
    /// The heap of an open file.
    pub fn of(file: &'a crate::File) -> Self {
        Self::new(file.reader())
    }

    pub(crate) fn of_elements(elements: &'a Elements) -> Self {
        let mut heap = Self::of(elements.owner().file());
        heap.salvage(elements);
        if READS_VIRTUAL
            && let Origin::Slice(dataset, _) | Origin::Selection(dataset, ..) = &elements.origin
            && let Route::Mapped(mappings) = dataset.route()
        {
            heap.elsewhere = Some(Box::new(mappings.heap_files.heap()));
        }
        heap
    }

    /// If the file is being salvaged, reports what is lost from now on as values of `elements`.
    pub fn salvage(&mut self, elements: &Elements) {
        self.salvaged = elements.owner().file().is_salvaging().then(|| elements.clone());
    }
}

impl<'a, S: Source + ?Sized> LimitedHeap<'a, S> {
    /// A heap that gives up to the [`allowance`] of the file.
    fn new(file: File<'a, S>) -> Self {
        let (index, seen) = Default::default();
        let (unclaimed, bytes_left) = (Room::new(file.data_size()), allowance(file.data_size()));
        Self {
            file,
            index,
            len: 0,
            capacity: FIRST_CAPACITY,
            seen,
            unclaimed,
            bytes_left,
            salvaged: None,
            elsewhere: None,
        }
    }

    /// Starts the allowance again. The elements of a dataset can all be one fill value.
    #[inline]
    pub fn renew(&mut self) {
        self.bytes_left = allowance(self.file.data_size());
    }

    #[inline(never)]
    fn search(&mut self, id: GlobalHeapId, holder: Context) -> Result<Span<'a, S>, S> {
        match self.index.get(id, holder) {
            Err(_)
                if READS_VIRTUAL
                    && id.index > u16::MAX.into()
                    && let Some(elsewhere) = &mut self.elsewhere =>
            {
                elsewhere.object(id, holder)
            }
            Err(_) if !self.index.has(id.collection) => {
                self.survey(id.collection)?;
                Ok(self.index.get(id, holder)?)
            }
            found => Ok(found?),
        }
    }

    fn survey(&mut self, address: u64) -> Result<(), S> {
        if self.len > self.capacity {
            (self.index, self.len) = Default::default();
        }
        let was_seen = self.seen.contains_key(&address);
        let room = if was_seen { &mut Room::new(u64::MAX) } else { &mut self.unclaimed };
        let len = self.index.survey(self.file, address, room)?.saturating_add(1);
        self.len = self.len.saturating_add(len);
        if let Some(overlap) = room.overlap.take() {
            self.index.collections.last_mut().into_iter().for_each(|it| it.fault = Some(overlap));
        } else if self.seen.insert(address, len).is_some() {
            self.capacity = self.capacity.saturating_add(len);
        }
        Ok(())
    }
}

impl<'a, S: Source + ?Sized> Heap<'a, S> for LimitedHeap<'a, S> {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn object(&mut self, id: GlobalHeapId, holder: Context) -> Result<Span<'a, S>, S> {
        let object = match self.index.recent(id) {
            Some(object) => object,
            None => self.search(id, holder)?,
        };
        let limit = Error::new(Structure::GlobalHeap, Reason::RepeatedValues, object.offset());
        self.bytes_left = self.bytes_left.checked_sub(object.len()).ok_or(limit)?;
        Ok(object)
    }

    fn gives_up(&mut self, fault: Error) -> bool {
        self.salvaged.as_ref().is_some_and(|elements| {
            let loss = elements.name(crate::Error::from(fault).about("a value is lost"));
            elements.owner().file().report(loss).is_ok()
        })
    }
}

/// Collections that are together larger than the file overlap.
struct Room {
    bytes: u64,
    overlap: Option<Error>,
}

impl Room {
    fn new(bytes: u64) -> Self {
        Self { bytes, overlap: None }
    }
}

impl Sink for Room {
    fn claim(&mut self, structure: Structure, offset: u64, size: u64) -> bool {
        let left = self.bytes.checked_sub(size);
        self.overlap = left.is_none().then(|| Error::new(structure, Reason::Overlap, offset));
        self.bytes = left.unwrap_or(self.bytes);
        left.is_some()
    }

    fn checksum(&mut self, _: u64, _: u64, _: u64) {}

    fn fault(&mut self, _: Error) {}

    fn oddity(&mut self, _: Error) {}
}
