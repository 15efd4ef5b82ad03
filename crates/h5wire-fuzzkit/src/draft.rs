//! A copy of a mapped file, while it is being changed.

mod header;
mod relocate;

use std::ops::Range;

use h5wire::internal::{all_ones, checked};
use h5wire_alloc::Superblock;
use h5wire_reader::internal::Survey;
pub(crate) use header::Header;
pub(crate) use relocate::pack;

use crate::map::{Claims, Field, Map, WHOLE_FILE, overlap, range, tour};
use crate::repair::{Effort, repair_within};

pub(crate) struct Draft<'m> {
    pub(crate) map: &'m Map,
    pub(crate) image: Vec<u8>,
    /// The bytes that were changed, whose checksums must follow.
    touched: Vec<Range<usize>>,
    /// The structures that were encoded anew, whose old checksums are void.
    replaced: Vec<Range<usize>>,
    superblock: Superblock,
}

impl<'m> Draft<'m> {
    pub(crate) fn new(map: &'m Map) -> Self {
        let (touched, replaced) = Default::default();
        Self { map, image: map.bytes.clone(), touched, replaced, superblock: map.superblock.into() }
    }

    /// Undoes all changes.
    pub(crate) fn reset(&mut self) {
        if !self.touched.is_empty()
            || !self.replaced.is_empty()
            || self.image.len() != self.map.bytes.len()
        {
            *self = Self::new(self.map);
        }
    }

    /// Overwrites bytes, if the image has that many from `at` on.
    pub(crate) fn put(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        let place = range(at, bytes.len())?;
        self.image.get_mut(place.clone())?.copy_from_slice(bytes);
        self.touched.push(place);
        Some(())
    }

    /// Stores a value, if the field can hold it.
    pub(crate) fn set(&mut self, field: Field, value: u64) -> Option<()> {
        let bytes = (value <= all_ones(field.width)).then_some(value.to_le_bytes())?;
        self.put(field.at, bytes.get(..field.width.into())?)
    }

    /// Overwrites a structure with one that has its checksums already.
    pub(crate) fn replace(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        self.replaced.push(range(at, bytes.len())?);
        self.put(at, bytes)
    }

    /// The address that [`append`](Self::append) gives next.
    pub(crate) fn end(&self) -> Option<u64> {
        self.map.address_of(self.image.len())
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Option<u64> {
        let address = self.end()?;
        self.image.extend(bytes);
        self.end_at(self.image.len()).map(|()| address)
    }

    /// Makes the file end at this offset, and the superblock say so.
    pub(crate) fn end_at(&mut self, offset: usize) -> Option<()> {
        self.replaced.push(offset..self.image.len());
        self.image.truncate(offset);
        self.superblock.data_size = self.end()?;
        self.write_superblock()
    }

    fn write_superblock(&mut self) -> Option<()> {
        self.replace(checked(self.map.superblock.offset()).to()?, &self.superblock.encode().ok()?)
    }

    /// Brings the checksums over changed bytes up to date, where the map has them. Those that
    /// were wrong stay wrong, unless they are to be `healed`.
    pub(crate) fn seal(&mut self, healed: bool) {
        self.touched.sort_unstable_by_key(|place| place.start);
        self.replaced.sort_unstable_by_key(|place| place.start);
        let (touched, replaced) = (merged(&self.touched), merged(&self.replaced));
        for sum in &self.map.claims.sums {
            let is_touched = || meets(&touched, &sum.covered) || meets(&touched, &sum.place);
            let is_due = if sum.is_right { is_touched() } else { healed };
            if is_due && !meets(&replaced, &sum.place) {
                sum.write(&mut self.image);
            }
        }
    }

    /// Repairs the checksums that a change of the owner's structures has moved or brought within
    /// reach. It takes the cheapest of three tours that is sure to find them all.
    pub(crate) fn repair(&mut self, owner: usize) {
        let claims = self.tour_of(owner).or_else(|| Some(Map::new(self.image.clone())?.claims));
        match claims {
            Some(claims) if claims.overlaps == 0 => {
                for sum in claims.sums.iter().filter(|sum| !sum.is_right) {
                    sum.write(&mut self.image);
                }
            }
            // Which of two structures gets the bytes that they share is the validator's choice.
            Some(_) => drop(repair_within(&mut self.image, Effort::Brief)),
            None => {}
        }
    }

    /// `None` if the change reaches beyond the owner.
    fn tour_of(&self, owner: usize) -> Option<Claims> {
        let map = self.map;
        let address = map.owners.get(owner)?.address;
        let is_shared = owner == WHOLE_FILE || address == map.superblock.extension_address();
        if is_shared || map.claims.overlaps > 0 {
            return None;
        }
        let (mut claims, mut found) = (Claims::default(), Vec::new());
        let (file, superblock) = Survey::open(&*self.image, &mut Claims::default()).ok()?;
        tour::object(file, &superblock, address?, &mut claims, &mut found);
        let is_own = |bytes| map.claims.part_in(bytes).is_none_or(|other| other.owner == owner);
        let stays_within = claims.parts.iter().all(|part| is_own(&part.range))
            && found.iter().all(|(address, _)| map.addresses.contains(address));
        stays_within.then_some(claims)
    }
}

/// The union of ranges that are sorted by their starts.
fn merged(sorted: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut union = Vec::<Range<usize>>::new();
    for place in sorted.iter().filter(|place| !place.is_empty()) {
        match union.last_mut() {
            Some(last) if place.start <= last.end => last.end = last.end.max(place.end),
            _ => union.push(place.clone()),
        }
    }
    union
}

fn meets(union: &[Range<usize>], bytes: &Range<usize>) -> bool {
    let first = union.get(union.partition_point(|place| place.end <= bytes.start));
    first.is_some_and(|place| overlap(place, bytes))
}
