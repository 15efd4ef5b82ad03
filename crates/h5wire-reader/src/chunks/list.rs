//! All the stored data chunks of a dataset, lazily.

use h5wire::Reason;
use h5wire::internal::after;

use super::array::Segment;
use super::index::{Array, Index, in_row};
use super::records::{Entry, EntryFormat, read_keyed};
use crate::btree::{v1, v2};
use crate::listing::{Budget, Progress, listing};
use crate::{DataChunk, Dataset, Result, Shape, Source, Span};

/// The stored data chunks of a dataset. See [`Dataset::chunks`].
pub struct DataChunks<'d, 'a, S: ?Sized = [u8]> {
    walk: EntryWalk<'d, 'a, S>,
    progress: Progress<Entry>,
}

listing!(DataChunks['d] -> DataChunk<'a, S>);

impl<'d, 'a, S: Source + ?Sized> DataChunks<'d, 'a, S> {
    pub(super) fn new(dataset: &'d Dataset<'a, S>) -> Result<Self, S> {
        let walk = EntryWalk::new(dataset, Index::open(dataset, &mut |_| Ok(()))?);
        Ok(Self { walk, progress: Progress::START })
    }

    /// The next chunk. After a device error, the call can be repeated.
    #[inline]
    pub fn try_next(&mut self) -> Result<Option<DataChunk<'a, S>>, S> {
        self.progress
            .step(&mut self.walk, EntryWalk::next_listed, |walk, entry| Ok(walk.chunk(entry)?))
    }

    /// The coordinates of the first element of the chunk that was given last. They are lent
    /// here so that an item stays small, whatever the rank.
    #[inline]
    pub fn start(&self) -> &[u64] {
        &self.walk.start
    }
}

/// Every entry of an index, and all the room of an implicit one.
pub(crate) struct EntryWalk<'d, 'a, S: ?Sized> {
    dataset: &'d Dataset<'a, S>,
    cursor: IndexCursor<'a, S>,
    cell: Shape,
    start: Shape,
    /// The slot to look at next, and whether `cell` is that of the slot before it.
    slot: u64,
    is_cell_behind: bool,
}

enum IndexCursor<'a, S: ?Sized> {
    Row {
        first: Entry,
        count: u64,
    },
    Array(Array<'a, S>, Segment<'a, S>, Budget),
    /// With what is left of the current leaf, and the size of an entry.
    BTree1(v1::Leaves, Option<(Span<'a, S>, u64)>),
    /// With a record that is yet to be read.
    BTree2(v2::Records<'a, S>, EntryFormat, Option<Span<'a, S>>),
}

impl<'d, 'a, S: Source + ?Sized> EntryWalk<'d, 'a, S> {
    pub(crate) fn new(dataset: &'d Dataset<'a, S>, index: Index<'a, S>) -> Self {
        let file = &dataset.file;
        let cursor = match index {
            Index::Row { first, count } => IndexCursor::Row { first, count },
            Index::Array(array) => IndexCursor::Array(array, Segment::NONE, file.budget()),
            Index::BTree1(tree) => IndexCursor::BTree1(v1::Leaves::new(file, tree), None),
            Index::BTree2(tree, format) => {
                IndexCursor::BTree2(v2::Records::new(file, tree), format, None)
            }
        };
        let zeros = || Shape::new(dataset.shape().iter().map(|_| 0));
        Self { dataset, cursor, cell: zeros(), start: zeros(), slot: 0, is_cell_behind: false }
    }

    /// The chunk of the entry that was given last.
    #[inline]
    pub(crate) fn chunk(&self, entry: Entry) -> h5wire::Result<DataChunk<'a, S>> {
        self.dataset.data_chunk(entry, self.start.iter().copied())
    }

    pub(crate) fn start(&self) -> &[u64] {
        &self.start
    }

    /// The implicit index has room for the maximum extent, of which only the current one is chunks.
    #[inline]
    pub(crate) fn is_listed(&self) -> bool {
        !matches!(self.cursor, IndexCursor::Row { .. })
            || self.start.iter().zip(self.dataset.shape()).all(|(start, size)| start < size)
    }

    #[inline]
    fn next_listed(&mut self) -> Result<Option<Entry>, S> {
        loop {
            match self.next()? {
                Some(_) if !self.is_listed() => {}
                entry => return Ok(entry),
            }
        }
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Result<Option<Entry>, S> {
        let Dataset { file, grid, layout, .. } = self.dataset;
        let entry = match &mut self.cursor {
            IndexCursor::BTree1(leaves, leaf) => loop {
                if let Some((rest, size)) = leaf
                    && let Some(keyed) = rest.get(0, *size)
                {
                    let entry = read_keyed(keyed, grid, self.start.as_mut())?;
                    *rest = rest.skip(*size);
                    return Ok(Some(entry));
                }
                let Some(next) = leaves.next(file)? else { return Ok(None) };
                *leaf = Some((next.entries, next.entry_size()));
            },
            IndexCursor::BTree2(records, format, pending) => {
                if pending.is_none() {
                    *pending = records.next(file)?;
                }
                let Some(record) = *pending else { return Ok(None) };
                let entry = format.read_record(record, self.cell.as_mut())?;
                *pending = None;
                return Ok(Some(self.placed(entry)));
            }
            IndexCursor::Row { first, count } => in_row(*first, *count, self.slot),
            IndexCursor::Array(array, segment, budget) => loop {
                if self.slot == u64::MAX {
                    break None;
                } else if !segment.holds(self.slot) {
                    let mut left = *budget;
                    *segment =
                        array.segment(file, self.slot, &mut |block| Ok(left.charge(block)?))?;
                    layout.ensure(segment.holds(self.slot), Reason::Overflow, 0u8)?;
                    *budget = left;
                }
                match segment.entry(self.slot, array.format()) {
                    Some(entry) => match array.format().read(entry)? {
                        None => self.slot = after(self.slot),
                        stored => break stored,
                    },
                    None => self.slot = segment.end,
                }
                self.is_cell_behind = false;
            },
        };
        let Some(entry) = entry else { return Ok(None) };
        let moved = match self.is_cell_behind {
            true => grid.step(self.cell.as_mut()),
            false => grid.cell_of(self.slot, self.cell.as_mut()),
        };
        // Only a maximum extent with no cells has no place for a slot.
        if moved.is_none() {
            return Ok(None);
        }
        (self.slot, self.is_cell_behind) = (after(self.slot), true);
        Ok(Some(self.placed(entry)))
    }

    #[inline]
    fn placed(&mut self, entry: Entry) -> Entry {
        let start = self.dataset.grid.start_of(&self.cell);
        self.start.as_mut().iter_mut().zip(start).for_each(|(slot, start)| *slot = start);
        entry
    }
}
