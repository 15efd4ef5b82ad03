//! Tours of the data chunk indexes.

use h5wire::internal::after;
use h5wire::internal::methods::*;
use h5wire::message::ChunkIndex;
use h5wire::{Reason, Structure};

use super::Survey;
use super::trees::{Stop, misnamed_siblings};
use crate::btree::v1;
use crate::chunks::index::Index;
use crate::chunks::list::EntryWalk;
use crate::chunks::records::{EntryFormat, compare, each_coordinate, key_coordinates, read_keyed};
use crate::{DataChunk, Dataset, Result, Source, Span, Storage};

/// How often a pass over a sparse source goes on behind a block of an array that it lacks, so that
/// the blocks are fetched together.
const MAX_SKIPS: u16 = 4096;

/// The offset of a key, the coordinates in it, and its chunk.
type KeyedChunk<'k, 'a, S> = (u64, &'k [u64], h5wire::Result<DataChunk<'a, S>>);

/// With libhdf5's parameters, the block or the page of this slot has no fewer.
fn least_block_len(slot: u64) -> u64 {
    (2u64 << (slot.checked_ilog2().unwrap_or(0) / 2)).clamp(16, 1024)
}

impl<'a, S: Source + ?Sized> Survey<'_, 'a, S> {
    /// Claims a contiguous dataset's elements, or surveys a chunked one's index and claims its
    /// chunks. `each` is shown those that `Dataset::chunks` lists, with their starts.
    pub fn storage(
        &mut self,
        dataset: &'a Dataset<'a, S>,
        each: &mut dyn FnMut(DataChunk<'a, S>, &[u64]),
    ) -> Result<(), S> {
        match dataset.storage() {
            Storage::Contiguous(Some(data)) => drop(self.claim(data)),
            Storage::Chunked if self.chunk_index(dataset)? => {
                let mut walk = EntryWalk::new(dataset, Index::open(dataset, &mut |_| Ok(()))?);
                while let Some(entry) = walk.next()? {
                    // libhdf5 frees a single chunk when the extent becomes empty, and can leave its
                    // address behind.
                    if matches!(dataset.grid.index, ChunkIndex::Single { .. }) && !walk.is_listed()
                    {
                        break;
                    }
                    let chunk = self.report(walk.chunk(entry).map_err(Into::into))?;
                    if let Some(chunk) = chunk
                        && self.claim(chunk.span())
                        && walk.is_listed()
                    {
                        each(chunk, walk.start());
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// If the index is a version 1 B-tree, shows `each` the entries of all leaves that can be
    /// reached, whatever their keys, with any damage between them. Gives whether it is one.
    pub fn surviving_chunks(
        self,
        dataset: &Dataset<'a, S>,
        each: &mut dyn FnMut(h5wire::Result<KeyedChunk<'_, 'a, S>>),
    ) -> Result<bool, S> {
        let Dataset { file, grid, .. } = dataset;
        let (ChunkIndex::BTree1, Some(root)) = (grid.index, grid.address) else { return Ok(false) };
        let tree = v1::Tree::of_chunks(file, root, grid.rank());
        let (mut leaves, mut start) = (v1::Leaves::new(file, tree), grid.chunk_shape.clone());
        let mut last = None;
        loop {
            let leaf = match leaves.next(file) {
                Ok(Some(leaf)) => leaf,
                Ok(None) => break,
                Err(error) => {
                    let fault = error.format().ok_or(error)?;
                    each(Err(fault));
                    if fault.reason() != Reason::Cycle {
                        continue;
                    }
                    break;
                }
            };
            if let Err(fault) = are_neighbours(last, Some(leaf)) {
                each(Err(fault));
                // A wrong pointer has led back to a leaf that was passed.
                let first_key = |leaf: v1::Node<'a, S>| leaf.key(0).map(key_coordinates);
                if !follows(first_key(leaf)?, last.map(first_key).transpose()?, true)? {
                    continue;
                }
            }
            last = Some(leaf);
            if leaf.count == 0 && leaf.address != root {
                each(Err(leaf.entries.error(Reason::NodeSize)));
            }
            for index in 0..leaf.count {
                let key = leaf.entry(index)?;
                // Only the closing key can show that the last one is too high.
                let is_bounded = after(index) < leaf.count
                    || follows(
                        key_coordinates(leaf.key(leaf.count)?),
                        Some(key_coordinates(leaf.key(index)?)),
                        true,
                    )?;
                each(match read_keyed(key, grid, start.as_mut()) {
                    Ok(_) if !is_bounded => Err(key.error(Reason::KeyOrder)),
                    // Zeros are the usual damage, and no chunk is empty or at the superblock.
                    Ok(entry) if entry.size == 0 => Err(key.error(Reason::DataChunkSize)),
                    Ok(entry) if entry.address == 0 => Err(key.error(Reason::UndefinedAddress)),
                    Ok(entry) => {
                        Ok((key.offset(), &start, dataset.data_chunk(entry, start.iter().copied())))
                    }
                    Err(error) => Err(error.format().ok_or(error)?),
                });
            }
        }
        are_neighbours(last, None).unwrap_or_else(|fault| each(Err(fault)));
        Ok(true)
    }

    /// Returns `false` if the index was claimed before.
    fn chunk_index(&mut self, dataset: &Dataset<'a, S>) -> Result<bool, S> {
        let Dataset { file, grid, .. } = dataset;
        if let (ChunkIndex::BTree2 { .. }, Some(address)) = (grid.index, grid.address)
            && !self.btree2_header(address)?
        {
            return Ok(false);
        }
        let mut visit = |block: Span<'a, S>| match self.claim_summed(block)? {
            true => Ok(()),
            false => Err(block.error(Reason::Cycle).into()),
        };
        match Index::open(dataset, &mut visit)? {
            Index::Row { .. } => {}
            Index::Array(mut array) => {
                let (mut slot, mut gap_at_end, mut skips) = (0, None, 0..MAX_SKIPS);
                while slot != u64::MAX {
                    let segment = match array.segment(file, slot, &mut visit) {
                        Err(crate::Error::Format(_))
                            if dataset.layout.has_missed() && skips.next().is_some() =>
                        {
                            slot = slot.saturating_add(least_block_len(slot));
                            continue;
                        }
                        segment => segment?,
                    };
                    dataset.layout.ensure(segment.holds(slot), Reason::Overflow, 0u8)?;
                    if segment.end != u64::MAX {
                        gap_at_end = segment.entries.is_none().then_some(segment.end);
                    }
                    slot = segment.end;
                }
                self.size_field(dataset, array.format())?;
                // libhdf5 visits every slot up to the highest that the header says was set.
                if let (ChunkIndex::ExtensibleArray(_), Some(address), Some(count)) =
                    (grid.index, grid.address, gap_at_end)
                {
                    let header = file.tail(address, Structure::ExtensibleArray)?;
                    self.sink.fault(header.error(Reason::IndexCount).with(count));
                }
            }
            Index::BTree2(tree, format) => {
                self.size_field(dataset, format)?;
                let mut previous = None;
                self.btree2(&tree, &mut |_, record| {
                    let cell = format.coordinates(record);
                    let rises = follows(cell, previous.replace(cell), true)?;
                    Ok(record.ensure(rises, Reason::KeyOrder, 0u8)?)
                })?;
            }
            // Keys never fall from left to right, and the key behind a chunk rises.
            Index::BTree1(tree) => {
                let (mut previous, mut is_behind_chunk) = (None, false);
                let steps =
                    || grid.chunk_shape.iter().copied().chain([dataset.datatype().size().into()]);
                self.btree1(tree, &mut |_, stop| {
                    let (Stop::Key(key) | Stop::ClosingKey(key)) = stop else {
                        is_behind_chunk = true;
                        return Ok(());
                    };
                    let start = key_coordinates(key);
                    let is_in_order = follows(start, previous, is_behind_chunk)?;
                    if matches!(stop, Stop::Key(_)) {
                        (previous, is_behind_chunk) = (Some(start), false);
                    }
                    for (coordinate, step) in each_coordinate(start).zip(steps()) {
                        let coordinate = coordinate?;
                        key.ensure(
                            coordinate.checked_rem(step) == Some(0),
                            Reason::DataChunkKey,
                            coordinate,
                        )?;
                    }
                    Ok(key.ensure(is_in_order, Reason::KeyOrder, 0u8)?)
                })?;
            }
        }
        Ok(true)
    }

    /// libhdf5 computes the width of a filtered chunk's size, whatever the index says.
    fn size_field(&mut self, dataset: &Dataset<'a, S>, format: EntryFormat) -> Result<(), S> {
        let Dataset { file, grid, layout, .. } = dataset;
        if grid.is_filtered {
            let width = match layout.uint(0, 1)? {
                ..=4 => (grid.chunk_size.checked_ilog2().unwrap_or(0) / 8).saturating_add(2).min(8),
                _ => file.length_size().into(),
            };
            let stored = format.size_width();
            self.require(*layout, u32::from(stored) == width, Reason::FieldWidth, stored);
        }
        Ok(())
    }
}

/// Whether two leaves name no other as their sibling. `None` is an end of the tree.
fn are_neighbours<S: Source + ?Sized>(
    left: Option<v1::Node<'_, S>>,
    right: Option<v1::Node<'_, S>>,
) -> h5wire::Result<()> {
    misnamed_siblings(left, right).try_for_each(|(node, named)| {
        named.map_or(Ok(()), |wrong| Err(node.entries.error(Reason::BackPointer).with(wrong)))
    })
}

fn follows<S: Source + ?Sized>(
    coordinates: Span<'_, S>,
    previous: Option<Span<'_, S>>,
    must_rise: bool,
) -> Result<bool, S> {
    let Some(previous) = previous else { return Ok(true) };
    let mut failure = None;
    let before = each_coordinate(previous)
        .map_while(|read| read.map_err(|error| failure = Some(error)).ok());
    let order = compare(coordinates, before)?;
    failure.map_or(Ok(order.is_gt() || order.is_eq() && !must_rise), Err)
}
