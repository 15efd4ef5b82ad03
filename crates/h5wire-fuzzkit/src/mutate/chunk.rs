//! Changes of stored elements, and of data chunks behind their filters.
//!
//! A data chunk's filters are undone from the last one back, for as long as they are known. What
//! is left is changed, and the same filters are applied again. So the pipeline "Blosc, Fletcher-32"
//! gets a changed Blosc frame with a right checksum, and "shuffle, deflate" gets other elements.

use std::ops::Range;

use h5wire::Structure;
use h5wire::internal::checked;
use h5wire::message::{MessageBodyRef, MessageKind};
use h5wire_alloc::message::{Filter, FilterPipeline};
use h5wire_reader::DataChunk;

use super::edit::{Done, Edit, done};
use crate::dice::Dice;
use crate::filters;
use crate::map::{Field, Role, range_of, values};

/// The codecs state their sizes and modes within this many bytes.
const FRAME_HEAD_SIZE: usize = 32;
/// How far into an index a data chunk is looked for.
const MAX_LISTED: usize = 4096;
const MAX_CHANGED_ELEMENTS: usize = 64;

/// Changes attribute values, fill values, unfiltered data, or an object of a global heap.
pub(super) fn values(edit: &mut Edit<'_>) -> Option<Done> {
    let (owner, place, size) = match edit.part_of(Structure::GlobalHeap) {
        Some(heap) if edit.one_in(4) => {
            let objects = values::heap_objects(edit.map, heap.range.start);
            (heap.owner, edit.one_of(&objects)?.clone(), None)
        }
        _ => {
            let owner = edit.any_object()?;
            let all = values::stored(edit.map.object(owner)?);
            let &(datatype, data) = edit.one_of(&all)?;
            (owner, range_of(data)?, Some(datatype.size()))
        }
    };
    let mut bytes = edit.map.bytes.get(place.clone())?.to_vec();
    let what = match size {
        Some(size) => edit.change_elements(&mut bytes, size)?,
        None => edit
            .change_bytes(&mut bytes)
            .map(|(at, what)| format!("byte {} of a global heap object, {what}", at.start))?,
    };
    edit.draft.put(place.start, &bytes)?;
    done(owner, place.start, what)
}

pub(super) fn change(edit: &mut Edit<'_>) -> Option<Done> {
    let owner = edit.part_of(Structure::DataChunk)?.owner;
    let dataset = edit.dataset(owner)?;
    let chunks: Vec<_> = dataset.chunks().ok()?.flatten().take(MAX_LISTED).collect();
    let chunk = *edit.one_of(&chunks)?;
    let (pipeline, entry) = (edit.pipeline(owner), edit.entry(owner, chunk)?);

    let mut kept = filters::applied(&pipeline, chunk.skipped_filters());
    let (mut data, mut undone) = (chunk.span().bytes().to_vec(), Vec::new());
    while let Some(&filter) = kept.last().filter(|_| !edit.one_in(4))
        && let Some(plain) = filters::undo(filter, &data)
    {
        data = plain;
        undone.extend(kept.pop());
    }
    let can_resize = entry.size.is_some();
    let what = match kept.last() {
        _ if can_resize && edit.one_in(5) => edit.resize(&mut data),
        Some(filter) => format!("for filter {}, {}", filter.id.0, edit.change_frame(&mut data)?),
        None => edit.change_elements(&mut data, dataset.datatype().size())?,
    };
    let stored =
        undone.iter().rev().try_fold(data, |data, filter| filters::apply(filter, &data))?;
    let offset = edit.store(&entry, &stored)?;
    done(owner, offset, format!("{what}, behind {} of its filters", undone.len()))
}

/// A data chunk, and the fields of its index that can be changed.
pub(super) struct Entry {
    place: Range<usize>,
    address: Option<Field>,
    pub(super) size: Option<Field>,
    pub(super) mask: Option<Field>,
}

impl Edit<'_> {
    /// The owner's filters, also if the message is shared.
    pub(super) fn pipeline(&self, owner: usize) -> Vec<Filter> {
        let read = || {
            let message = self.map.object(owner)?.message(MessageKind::FILTER_PIPELINE).ok()??;
            match message.resolve().ok()?.view().ok()? {
                MessageBodyRef::FilterPipeline(view) => Some(FilterPipeline::from(view).filters),
                _ => None,
            }
        };
        read().unwrap_or_default()
    }

    pub(super) fn entry(&self, owner: usize, chunk: DataChunk<'_>) -> Option<Entry> {
        let (map, place) = (self.map, range_of(chunk.span())?);
        let address = map.address_of(place.start);
        let found = map.tables(owner).iter().find_map(|table| {
            let first = table.find(0, Role::ChunkAddress)?;
            let leads_there = |&row: &usize| map.value(table.field_in(row, first)?);
            Some((table, (0..table.rows).find(|row| leads_there(row) == address)?))
        });
        let field = |role| found.and_then(|(table, row)| table.find(row, role));
        let [address, size, mask] =
            [Role::ChunkAddress, Role::ChunkSize, Role::FilterMask].map(field);
        Some(Entry { place, address, size, mask })
    }

    /// Stores a data chunk in its old place or, if it has grown, at the end. Gives its offset.
    pub(super) fn store(&mut self, entry: &Entry, stored: &[u8]) -> Option<usize> {
        if stored.len() != entry.place.len() {
            self.draft.set(entry.size?, stored.len() as u64)?;
        }
        if stored.len() <= entry.place.len() {
            return self.draft.replace(entry.place.start, stored).map(|()| entry.place.start);
        }
        let address = self.draft.append(stored)?;
        self.draft.set(entry.address?, address)?;
        self.map.offset_of(address)
    }

    /// Gives some elements a value at a limit of the integers or the floats of their size.
    pub(super) fn change_elements(&mut self, data: &mut [u8], size: u32) -> Option<String> {
        let size = usize::try_from(size).ok()?;
        let count = data.len().checked_div(size).filter(|&count| count > 0)?;
        let first = self.index_below(count);
        let elements = data.get_mut(first.checked_mul(size)?..)?;
        // Variable-length values, references and compounds have fields.
        if size > 8 || self.one_in(4) {
            let (at, what) = self.change_bytes(elements.get_mut(..size)?)?;
            return Some(format!("byte {} of element {first}, {what}", at.start));
        }
        let run = self.pick([1, 4, MAX_CHANGED_ELEMENTS]).min(count.checked_sub(first)?);
        let last = (checked(first) + run - 1).get()?;
        for element in elements.chunks_exact_mut(size).take(run) {
            let any = self.range(0..=u8::MAX);
            element.fill(self.pick([0, 0, u8::MAX, any]));
            // The sign and the exponent of a float.
            let high =
                self.pick([[0, 0], [0x80, 0], [0x7f, 0xff], [0x7f, 0x80], [0xff, 0xf0], [any, 0]]);
            element.iter_mut().zip(high).for_each(|(byte, high)| *byte = high);
            if !self.one_in(4) {
                element.reverse();
            }
        }
        Some(format!("elements {first} to {last}, set to limits"))
    }

    /// Changes what a filter wrote, mostly at the front, where sizes can be big-endian.
    fn change_frame(&mut self, frame: &mut [u8]) -> Option<String> {
        let reach = self.pick([FRAME_HEAD_SIZE, FRAME_HEAD_SIZE, usize::MAX]).min(frame.len());
        if self.one_in(3) {
            let at = self.choices.below(reach) & !3;
            let word = frame.get_mut(at..)?.first_chunk_mut()?;
            let old = u32::from_be_bytes(*word);
            let new = u32::try_from(self.other_value(old.into(), 4)).ok()?;
            *word = new.to_be_bytes();
            return Some(format!("big-endian word at byte {at}, {old} -> {new}"));
        }
        let (at, what) = self.change_bytes(frame.get_mut(..reach)?)?;
        Some(format!("byte {}, {what}", at.start))
    }

    fn resize(&mut self, data: &mut Vec<u8>) -> String {
        let (old, step) = (checked(data.len()), self.pick([1, 1, 2, 4, 8u8]));
        let any = checked(self.choices.below(data.len()));
        let new =
            self.pick([old - step, old + step, any, old + any, checked(step)]).to().unwrap_or(0);
        let description = format!("{} bytes, made {new}", data.len());
        data.resize(new, self.pick([0, u8::MAX]));
        description
    }
}
