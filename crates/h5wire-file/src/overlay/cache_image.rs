//! A metadata cache image: the entries of libhdf5's cache, saved in one block as a file is closed.
//!
//! Each entry is a structure with its address. What the file holds at that address is stale, or was
//! never written.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, CHECKSUM_SIZE, checked, le_uint};
use h5wire::{Context, Error, Reason, Result, Structure, lookup3};
use h5wire_reader::Source;
use h5wire_reader::internal::Extent;

const SIGNATURE: u32 = u32::from_le_bytes(*b"MDCI");
/// An entry's type, flags, ring and age, and its counts of all and of dirty children.
const ENTRY_FRONT: u8 = 4 + 2 + 2;

pub(super) struct CacheImage {
    offset: u64,
    bytes: Vec<u8>,
    /// By the offset that each covers, its place in `bytes`. No two cover the same byte.
    entries: BTreeMap<u64, Range<usize>>,
    /// A wrong checksum, behind which a validator goes on.
    pub(super) damage: Option<Error>,
}

/// Errors point at the field that was read last.
struct Fields<'a> {
    bytes: &'a [u8],
    last: Range<usize>,
    offset: u64,
}

impl Fields<'_> {
    fn error(&self, reason: Reason, found: u64) -> Error {
        let offset = self.offset.saturating_add(self.last.start as u64);
        Error::new(Structure::CacheImage, reason, offset).with(found)
    }

    fn skip(&mut self, len: u64) -> Result<Range<usize>> {
        let end = (checked(self.last.end) + len).to().filter(|&end| end <= self.bytes.len());
        self.last.start = self.last.end;
        self.last.end = end.ok_or(self.error(Reason::Truncated, len))?;
        Ok(self.last.clone())
    }

    fn uint(&mut self, width: u8) -> Result<u64> {
        Ok(le_uint(self.bytes.get(self.skip(width.into())?).unwrap_or_default()))
    }

    fn exactly(&mut self, width: u8, expected: u64, otherwise: Reason) -> Result<()> {
        let found = self.uint(width)?;
        if found == expected { Ok(()) } else { Err(self.error(otherwise, found)) }
    }
}

impl CacheImage {
    pub(super) fn parse(bytes: Vec<u8>, context: Context) -> Result<Self> {
        let (offset, end) = (context.offset(), bytes.len().saturating_sub(CHECKSUM_SIZE.into()));
        let (covered, stored) = bytes.split_at_checked(end).unwrap_or_default();
        let mut fields = Fields { bytes: covered, last: 0..0, offset };
        fields.exactly(4, SIGNATURE.into(), Reason::Signature)?;
        fields.exactly(1, 0, Reason::Version)?;
        let (stored, computed) = (le_uint(stored).try_into().unwrap_or(0), lookup3(covered));
        let damage = (stored != computed).then(|| {
            let place = offset.saturating_add(end as u64);
            Error::new(Structure::CacheImage, Reason::Checksum, place)
                .with(Error::pair(stored, computed))
        });
        let entries = Self::entries(fields, bytes.len() as u64, context);
        Ok(Self {
            offset,
            entries: entries.map_err(|error| damage.unwrap_or(error))?,
            bytes,
            damage,
        })
    }

    fn entries(
        mut fields: Fields<'_>,
        size: u64,
        context: Context,
    ) -> Result<BTreeMap<u64, Range<usize>>> {
        fields.exactly(1, 0, Reason::Flags)?;
        fields.exactly(context.length_size(), size, Reason::StorageSize)?;

        let mut entries = BTreeMap::<u64, Range<usize>>::new();
        for _ in 0..fields.uint(4)? {
            fields.skip(ENTRY_FRONT.into())?;
            let (parents, _rank_by_use) = (fields.uint(2)?, fields.uint(4)?);
            let start = context.offset_of(fields.uint(context.address_size())?);
            let len = fields.uint(context.length_size())?;
            let covered = start.and_then(|start| Some(start..start.checked_add(len)?));
            let covered = covered.ok_or(fields.error(Reason::Overflow, 0))?;
            if covered.is_empty() {
                return Err(fields.error(Reason::StorageSize, len));
            }
            if let Some((&other, place)) = entries.range(..covered.end).next_back()
                && Bounded(other) + place.len() as u64 > covered.start
            {
                return Err(fields.error(Reason::Overlap, other));
            }
            fields.skip((Bounded(parents) * u64::from(context.address_size())).0)?;
            entries.insert(covered.start, fields.skip(len)?);
        }
        if fields.last.end != fields.bytes.len() {
            return Err(fields.error(Reason::IndexCount, entries.len() as u64));
        }
        Ok(entries)
    }

    pub(super) fn extent(&self) -> Extent {
        Extent { offset: self.offset, len: self.bytes.len() as u64 }
    }

    pub(super) fn covered(&self) -> impl Iterator<Item = Extent> {
        self.entries.iter().map(|(&offset, place)| Extent { offset, len: place.len() as u64 })
    }

    pub(super) fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        let (start, place) = self.entries.range(..=offset).next_back()?;
        self.bytes.get(place.clone())?.lend(offset.abs_diff(*start), len)
    }

    pub(super) fn place_of(&self, offset: u64) -> Option<u64> {
        let (start, place) = self.entries.range(..=offset).next_back()?;
        let inside = Some(offset.abs_diff(*start)).filter(|&inside| inside < place.len() as u64)?;
        (checked(self.offset) + place.start + inside).get()
    }

    /// Puts the entries over `buf`, which was read at `offset`.
    pub(super) fn cover(&self, offset: u64, buf: &mut [u8]) {
        let to_index = |len: u64| usize::try_from(len).unwrap_or(usize::MAX);
        for (&start, place) in self.entries.range(..offset.saturating_add(buf.len() as u64)).rev() {
            let entry = self.bytes.get(place.clone()).unwrap_or_default();
            let Some(entry) = entry.get(to_index(offset.saturating_sub(start))..) else { return };
            let target = buf.get_mut(to_index(start.saturating_sub(offset))..).unwrap_or_default();
            target.iter_mut().zip(entry).for_each(|(to, byte)| *to = *byte);
        }
    }
}
