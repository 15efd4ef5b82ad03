//! Follows the addresses of one object, and notes its structures and checksums.
//!
//! A fault only ends the step that meets it: a mutant is mapped as far as a reader gets.

use std::collections::BTreeMap;
use std::ops::Range;

use h5wire::internal::{CHECKSUM_SIZE, checked};
use h5wire::message::{FilterId, MessageBodyRef, MessageKind, SharedMessage};
use h5wire::{Reason, Structure, Superblock, lookup3};
use h5wire_reader::internal::{Sink, Survey, fletcher32};
use h5wire_reader::{File, LinkTarget, Object, ObjectKind, Storage};

use super::{Part, range, range_of};
use crate::filters;

const GLOBAL_HEAP_SIGNATURE: &[u8] = b"GCOL";

/// The header address of an object, and where the name of the link to it is.
pub(crate) type Found = (u64, Option<Range<usize>>);

#[derive(Default)]
pub(crate) struct Claims {
    /// Disjoint, and in the order that they were found.
    pub(crate) parts: Vec<Part>,
    pub(crate) sums: Vec<Sum>,
    /// How many structures were left out because they overlap a part.
    pub(crate) overlaps: u64,
    /// Who owns what is claimed next.
    pub(crate) owner: usize,
    by_start: BTreeMap<usize, usize>,
}

/// A checksum in the file.
#[derive(Clone)]
pub(crate) struct Sum {
    pub(crate) place: Range<usize>,
    pub(crate) covered: Range<usize>,
    pub(crate) is_right: bool,
    pub(crate) is_fletcher32: bool,
}

impl Sum {
    /// Makes the checksum match.
    pub(crate) fn write(&self, image: &mut [u8]) -> Option<()> {
        // That of a heap's direct block covers itself, as zeros.
        image.get_mut(self.place.clone())?.fill(0);
        let covered = image.get(self.covered.clone())?;
        let value = if self.is_fletcher32 { fletcher32(covered) } else { lookup3(covered) };
        *image.get_mut(self.place.clone())?.first_chunk_mut()? = value.to_le_bytes();
        Some(())
    }
}

impl Claims {
    /// The last part that has any of these bytes.
    pub(crate) fn part_in(&self, bytes: &Range<usize>) -> Option<&Part> {
        let (_, &index) = self.by_start.range(..bytes.end).next_back()?;
        self.parts.get(index).filter(|part| part.range.end > bytes.start)
    }

    pub(crate) fn part_at(&self, offset: usize) -> Option<&Part> {
        self.part_in(&range(offset, 1)?)
    }

    pub(crate) fn in_file_order(&self) -> impl Iterator<Item = &Part> {
        self.by_start.values().filter_map(|&index| self.parts.get(index))
    }

    /// The unclaimed bytes from `offset` on, in a file of this `size`.
    pub(crate) fn gap_from(&self, offset: usize, size: usize) -> Range<usize> {
        offset..self.by_start.range(offset..).next().map_or(size, |(&start, _)| start)
    }

    /// Runs a step of the survey. Gives its result, unless it failed or met an overlap.
    fn survey<'a, T>(
        &mut self,
        file: File<'a>,
        step: impl FnOnce(&mut Survey<'_, 'a, [u8]>) -> h5wire_reader::Result<T>,
    ) -> Option<T> {
        let before = self.overlaps;
        step(&mut Survey::new(file, self)).ok().filter(|_| self.overlaps == before)
    }
}

impl Sink for Claims {
    fn claim(&mut self, structure: Structure, offset: u64, length: u64) -> bool {
        let Some(range) = range(offset, length).filter(|range| self.part_in(range).is_none())
        else {
            self.overlaps = self.overlaps.saturating_add(1);
            return false;
        };
        let (chunks, owner) = (Structure::DataChunk, self.owner);
        match self.parts.last_mut() {
            Some(last)
                if (last.structure, structure, last.owner) == (chunks, chunks, owner)
                    && last.range.end == range.start =>
            {
                last.range.end = range.end;
            }
            _ => {
                self.by_start.insert(range.start, self.parts.len());
                self.parts.push(Part { range, structure, owner });
            }
        }
        true
    }

    fn checksum(&mut self, offset: u64, start: u64, length: u64) {
        if let Some((place, covered)) = range(offset, CHECKSUM_SIZE).zip(range(start, length)) {
            self.sums.push(Sum { place, covered, is_right: true, is_fletcher32: false });
        }
    }

    /// The survey verifies a checksum right after it has reported it.
    fn fault(&mut self, error: h5wire::Error) {
        if let Some(last) = self.sums.last_mut().filter(|_| error.reason() == Reason::Checksum) {
            last.is_right = false;
        }
    }

    fn oddity(&mut self, _: h5wire::Error) {}
}

/// Claims what the object at `address` owns, and adds the objects that it leads to to `found`.
pub(crate) fn object(
    file: File<'_>,
    superblock: &Superblock,
    address: u64,
    claims: &mut Claims,
    found: &mut Vec<Found>,
) -> Option<()> {
    let object = claims.survey(file, |survey| survey.header(address))??;
    if superblock.extension_address() == Some(address) {
        return extension(object, claims);
    }
    claims.survey(file, |survey| survey.attributes(&object));
    match object.kind() {
        ObjectKind::Group => links(object, claims, found),
        ObjectKind::Dataset => {
            // A committed datatype need not have a name.
            let datatype = object.message(MessageKind::DATATYPE).ok()??;
            if datatype.flags().contains(h5wire::message::MessageFlags::SHARED)
                && let Ok(MessageBodyRef::Shared(SharedMessage::Header(at))) = datatype.view()
            {
                found.push((at, None));
            }
            dataset(object, claims)
        }
        _ => None,
    }
}

fn extension(object: Object<'_>, claims: &mut Claims) -> Option<()> {
    claims.survey(object.file(), |survey| survey.shared_messages());
    let message = object.message(MessageKind::FILE_SPACE_INFO).ok()??;
    let MessageBodyRef::FileSpaceInfo(info) = message.view().ok()? else { return None };
    for manager in (0..info.manager_slots()).filter_map(|slot| info.manager(slot)) {
        claims.survey(object.file(), |survey| survey.file_free_space(manager));
    }
    Some(())
}

fn links(group: Object<'_>, claims: &mut Claims, found: &mut Vec<Found>) -> Option<()> {
    let before = claims.overlaps;
    claims.survey(group.file(), |survey| survey.links(&group));
    // Many groups could share one long listing.
    for link in group.links().ok().filter(|_| claims.overlaps == before)?.flatten() {
        if let LinkTarget::Hard(address) = link.target() {
            found.push((address, range_of(link.name())));
        }
    }
    Some(())
}

fn dataset(object: Object<'_>, claims: &mut Claims) -> Option<()> {
    let (file, dataset) = (object.file(), object.dataset().ok()?);
    match dataset.storage() {
        Storage::Virtual(id) => {
            let block = file.heap_object(id?).ok()?;
            claims.survey(file, |survey| survey.checksum(block))
        }
        Storage::External => {
            let message = object.message(MessageKind::EXTERNAL_FILES).ok()??;
            let MessageBodyRef::ExternalFiles(files) = message.view().ok()? else { return None };
            claims.survey(file, |survey| survey.local_heap(files.heap()))
        }
        _ => {
            let ids: Vec<_> = dataset.filters().flatten().map(|filter| filter.id()).collect();
            let mut sums = Vec::new();
            claims.survey(file, |survey| {
                survey.storage(&dataset, &mut |chunk, _| {
                    let last = filters::applied(&ids, chunk.skipped_filters()).pop();
                    if last == Some(&FilterId::FLETCHER32) {
                        sums.extend(trailing_sum(chunk.span().offset(), chunk.span().bytes()));
                    }
                })
            });
            claims.sums.append(&mut sums);
            Some(())
        }
    }
}

fn trailing_sum(offset: u64, chunk: &[u8]) -> Option<Sum> {
    let (data, &stored) = chunk.split_last_chunk()?;
    Some(Sum {
        place: range(checked(offset) + data.len(), CHECKSUM_SIZE)?,
        covered: range(offset, data.len())?,
        is_right: filters::is_fletcher32_of(data, stored),
        is_fletcher32: true,
    })
}

/// Only values lead to global heaps. It is quicker to look for them between the other parts.
pub(super) fn global_heaps(file: File<'_>, bytes: &[u8], base: u64, claims: &mut Claims) {
    let ends: Vec<_> = claims.in_file_order().map(|part| part.range.end).collect();
    for end in ends {
        let mut gap = claims.gap_from(end, bytes.len());
        while let Some(distance) = bytes.get(gap.clone()).and_then(find_global_heap) {
            let Some(start) = gap.nth(distance) else { break };
            if let Some(address) = (checked(start) - base).get() {
                claims.survey(file, |survey| survey.collection(address, |_, _| {}));
            }
            gap.start = claims.part_at(start).map_or(gap.start, |heap| heap.range.end);
        }
    }
}

fn find_global_heap(gap: &[u8]) -> Option<usize> {
    memchr::memmem::find(gap, GLOBAL_HEAP_SIGNATURE)
}
