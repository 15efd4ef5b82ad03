//! The entries of the chunk indexes.

use core::cmp::Ordering;
use core::ops::{ControlFlow, RangeInclusive};

use h5wire::Reason;
use h5wire::internal::{Bounded, MAX_WIDTH, all_ones, checked, le_uint};
use h5wire::limits::MAX_RANK;

use super::grid::Grid;
use crate::{File, Result, Source, Span};

const MASK_SIZE: u8 = 4;
const COORDINATE_SIZE: u8 = 8;
/// How many bytes of a device's coordinates are compared at a time: four whole ones.
const COMPARED_PIECE: usize = 32;
/// A version 1 key's size and filter mask, in front of its coordinates.
const KEY_HEAD: u8 = 8;
/// An address, a size and a filter mask.
const MAX_ENTRY_SIZE: usize = 2 * MAX_WIDTH + MASK_SIZE as usize;
/// A key with the child address behind it, which is longer than any version 2 record.
const MAX_RECORD_SIZE: usize = 8 * (MAX_RANK + 3);

/// What an index says of a chunk.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) filter_mask: u32,
}

/// An address, followed by a size and a filter mask if the dataset has filters. This is all of
/// an array's element, and the front of a version 2 B-tree's record.
#[derive(Clone, Copy)]
pub(crate) struct EntryFormat {
    pub(crate) size: u8,
    address_size: u8,
    chunk_size: u64,
}

impl EntryFormat {
    /// The sizes that an entry can have: a stored size takes from 1 to 8 bytes.
    pub(crate) fn sizes<S: Source + ?Sized>(file: &File<'_, S>, grid: &Grid) -> RangeInclusive<u8> {
        let plain = file.address_size();
        let masked = Bounded(plain) + MASK_SIZE;
        if grid.is_filtered { (masked + 1).0..=(masked + 8).0 } else { plain..=plain }
    }

    pub(crate) fn new<S: Source + ?Sized>(file: &File<'_, S>, grid: &Grid, size: u8) -> Self {
        Self { size, address_size: file.address_size(), chunk_size: grid.chunk_size }
    }

    /// The bytes that hold a filtered chunk's size.
    pub(crate) fn size_width(self) -> u8 {
        (Bounded(self.size) - self.address_size - MASK_SIZE).0
    }

    /// `None` if the chunk is not stored.
    #[inline]
    fn parse(self, bytes: &[u8]) -> Option<Entry> {
        let (address, rest) =
            bytes.get(..self.size.into())?.split_at_checked(self.address_size.into())?;
        let address = Some(le_uint(address)).filter(|&at| at != all_ones(self.address_size))?;
        Some(match rest.split_last_chunk() {
            Some((size, &mask)) => {
                Entry { address, size: le_uint(size), filter_mask: u32::from_le_bytes(mask) }
            }
            None => Entry { address, size: self.chunk_size, filter_mask: 0 },
        })
    }

    /// The entry that `record` starts with, unless the chunk is not stored.
    #[inline]
    pub(crate) fn read<S: Source + ?Sized>(self, record: Span<'_, S>) -> Result<Option<Entry>, S> {
        Ok(self.parse(record.up_to(self.size.into()).load(&mut [0; MAX_ENTRY_SIZE])?))
    }

    /// The entry of a version 2 B-tree's record, whose cell goes to `cell`.
    #[inline]
    pub(crate) fn read_record<S: Source + ?Sized>(
        self,
        record: Span<'_, S>,
        cell: &mut [u64],
    ) -> Result<Entry, S> {
        let mut buf = [0; MAX_RECORD_SIZE];
        let bytes = record.load(&mut buf)?;
        let stored = bytes.get(self.size.into()..).unwrap_or_default().as_chunks().0;
        cell.iter_mut().zip(stored).for_each(|(cell, stored)| *cell = u64::from_le_bytes(*stored));
        Ok(self.parse(bytes).ok_or(record.error(Reason::UndefinedAddress))?)
    }

    /// A version 2 record's coordinates.
    pub(crate) fn coordinates<'a, S: Source + ?Sized>(self, record: Span<'a, S>) -> Span<'a, S> {
        record.skip(self.size.into())
    }
}

/// A version 1 key's coordinates, of which the last counts bytes inside an element.
pub(crate) fn key_coordinates<S: Source + ?Sized>(key: Span<'_, S>) -> Span<'_, S> {
    key.skip(KEY_HEAD.into())
}

/// The entry of a version 1 key with the address behind it. The chunk's start goes to `start`.
#[inline]
pub(crate) fn read_keyed<S: Source + ?Sized>(
    entry: Span<'_, S>,
    grid: &Grid,
    start: &mut [u64],
) -> Result<Entry, S> {
    let mut buf = [0; MAX_RECORD_SIZE];
    let (words, _) = entry.load(&mut buf)?.as_chunks::<8>();
    // A key has the coordinates of the chunk's first element, where a record has its cell.
    let mut coordinates = words.iter().skip(1).map(|word| u64::from_le_bytes(*word));
    for ((start, chunk), coordinate) in
        start.iter_mut().zip(&*grid.chunk_shape).zip(&mut coordinates)
    {
        entry.ensure(
            coordinate.checked_rem(*chunk) == Some(0),
            Reason::DataChunkKey,
            coordinate,
        )?;
        *start = coordinate;
    }
    let inside_element = coordinates.next().unwrap_or(0);
    entry.ensure(inside_element == 0, Reason::DataChunkKey, inside_element)?;
    keyed_entry(entry, grid)
}

/// The entry of a version 1 key with the address behind it.
#[inline]
pub(crate) fn keyed_entry<S: Source + ?Sized>(entry: Span<'_, S>, grid: &Grid) -> Result<Entry, S> {
    let [s0, s1, s2, s3, mask @ ..] = entry.uint(0, KEY_HEAD)?.to_le_bytes();
    let key_size = (checked(grid.rank()) + 1) * COORDINATE_SIZE + KEY_HEAD;
    let address = le_uint(entry.skip(key_size.get().unwrap_or(0)).load(&mut [0; MAX_WIDTH])?);
    let size = u32::from_le_bytes([s0, s1, s2, s3]).into();
    Ok(Entry { address, size, filter_mask: u32::from_le_bytes(mask) })
}

/// The coordinates that are stored in a key or a record.
pub(crate) fn each_coordinate<S: Source + ?Sized>(
    stored: Span<'_, S>,
) -> impl Iterator<Item = Result<u64, S>> {
    let positions = (0..stored.len() >> 3).map(|index| index << 3);
    positions.map(move |at| stored.uint(at, COORDINATE_SIZE))
}

/// How stored coordinates sort against `target`, which goes on with zeros if it is shorter.
#[inline]
pub(crate) fn compare<S: Source + ?Sized>(
    stored: Span<'_, S>,
    mut target: impl Iterator<Item = u64>,
) -> Result<Ordering, S> {
    let difference = stored.pieces::<COMPARED_PIECE, _>(|_, piece| {
        piece.as_chunks().0.iter().try_for_each(|coordinate| {
            match u64::from_le_bytes(*coordinate).cmp(&target.next().unwrap_or(0)) {
                Ordering::Equal => ControlFlow::Continue(()),
                unequal => ControlFlow::Break(unequal),
            }
        })
    })?;
    Ok(difference.unwrap_or(Ordering::Equal))
}
