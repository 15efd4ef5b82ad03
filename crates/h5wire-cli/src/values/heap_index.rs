//! Finds heap objects by an index of their collections, since a search for each is quadratic.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use h5wire::{Error, GlobalHeapId, Reason, Structure};
use h5wire_reader::survey::{Sink, Survey};

use crate::input::{File, Span};

/// Enough for values that are read in about the order in which they were written.
const FIRST_CAPACITY: usize = 1 << 18;

pub struct HeapIndex<'a> {
    file: File<'a>,
    collections: HashMap<u64, Collection<'a>>,
    /// How many objects and collections are remembered. Past the capacity, all are forgotten.
    len: usize,
    /// It grows by whatever had to be surveyed again, which keeps the total work linear.
    capacity: usize,
    seen: HashSet<u64>,
    unclaimed: Room,
}

struct Collection<'a> {
    /// Sorted by index.
    objects: Vec<(u32, Span<'a>)>,
    /// The fault that hides its later objects.
    fault: Option<Error>,
}

impl<'a> HeapIndex<'a> {
    pub fn new(file: File<'a>) -> Self {
        let (collections, seen) = Default::default();
        let unclaimed = Room::new(file.data_size());
        Self { file, collections, len: 0, capacity: FIRST_CAPACITY, seen, unclaimed }
    }

    pub fn find(&mut self, id: GlobalHeapId) -> Result<Span<'a>> {
        if !self.collections.contains_key(&id.collection) {
            self.survey(id.collection)?;
        }
        let Collection { objects, fault } = &self.collections[&id.collection];
        match objects.get(objects.partition_point(|&(index, _)| index < id.index)) {
            Some(&(index, object)) if index == id.index => Ok(object),
            _ => {
                let offset = self.file.context().offset_of(id.collection).unwrap_or(u64::MAX);
                let missing = Error::new(Structure::GlobalHeap, Reason::HeapId, offset);
                Err(fault.unwrap_or(missing.with(id.index)).into())
            }
        }
    }

    fn survey(&mut self, address: u64) -> Result<()> {
        if self.len > self.capacity {
            self.collections.clear();
            self.len = 0;
        }
        let is_new = !self.seen.contains(&address);
        let room = if is_new { &mut self.unclaimed } else { &mut Room::new(u64::MAX) };
        let mut objects = Vec::new();
        let mut remember = |index: u16, object| objects.push((index.into(), object));
        let fault = match Survey::new(self.file, room).collection(address, &mut remember) {
            Ok(()) => room.overlap.take(),
            Err(error) => Some(error.format().ok_or(error)?),
        };
        objects.sort_by_key(|&(index, _)| index);
        objects.shrink_to_fit();
        let len = objects.len() + 1;
        self.len += len;
        if !is_new {
            self.capacity += len;
        } else if fault.is_none_or(|fault| fault.reason() != Reason::Overlap) {
            self.seen.insert(address);
        }
        self.collections.insert(address, Collection { objects, fault });
        Ok(())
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
