//! From coordinates to a data chunk, without a scan.

use core::cmp::Ordering;

use h5wire::Reason;
use h5wire::internal::after;

use super::array::Segment;
use super::index::{Index, in_row};
use super::records::{Entry, EntryFormat, compare, key_coordinates, keyed_entry};
use crate::btree::{search, v1, v2};
use crate::{DataChunk, Dataset, Feature, Result, Shape, Source, Span};

/// Finds data chunks. It remembers the part of the index that it was last in, so that
/// neighbouring chunks are found at once. See [`Dataset::chunk_finder`].
pub struct DataChunkFinder<'d, 'a, S: ?Sized = [u8]> {
    dataset: &'d Dataset<'a, S>,
    index: Index<'a, S>,
    pub(crate) recent: Recent<'a, S>,
}

/// A call that fails must leave this as it was: in a tree that is out of order, the repeated call
/// could otherwise end elsewhere.
pub(crate) enum Recent<'a, S: ?Sized> {
    Nothing,
    Segment(Segment<'a, S>),
    /// A leaf, and the entry that was found in it.
    Leaf1(v1::Node<'a, S>, u16),
    Leaf2(v2::Node<'a, S>, u16),
}

impl<S: ?Sized> Copy for Recent<'_, S> {}

impl<S: ?Sized> Clone for Recent<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> core::fmt::Debug for DataChunkFinder<'_, '_, S> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("DataChunkFinder").finish_non_exhaustive()
    }
}

impl<'d, 'a, S: Source + ?Sized> DataChunkFinder<'d, 'a, S> {
    #[inline(never)]
    pub(super) fn new(dataset: &'d Dataset<'a, S>) -> Result<Self, S> {
        Ok(Self { dataset, index: Index::open(dataset, &mut |_| Ok(()))?, recent: Recent::Nothing })
    }

    /// The chunk that holds the element at `coordinates`; `None` if it was never written.
    pub fn find(&mut self, coordinates: &[u64]) -> Result<Option<DataChunk<'a, S>>, S> {
        let (shape, layout) = (self.dataset.shape(), self.dataset.layout);
        layout.ensure(
            coordinates.len() == shape.len(),
            Reason::RankMismatch,
            coordinates.len() as u64,
        )?;
        let outside =
            coordinates.iter().zip(shape).position(|(coordinate, size)| coordinate >= size);
        layout.ensure(outside.is_none(), Reason::OutsideExtent, outside.unwrap_or(0) as u64)?;
        let cell = coordinates.iter().zip(&*self.dataset.grid.chunk_shape);
        self.find_cell(&Shape::new(cell.map(|(at, chunk)| at.checked_div(*chunk).unwrap_or(0))))
    }

    /// The chunk at these coordinates in the grid of chunks, which lie inside the extent.
    #[inline]
    pub(crate) fn find_cell(&mut self, cell: &[u64]) -> Result<Option<DataChunk<'a, S>>, S> {
        let Dataset { file, grid, layout, .. } = self.dataset;
        // `Index::open` has refused what is left out. Asking again lets the compiler drop its code.
        let entry = match &mut self.index {
            Index::Row { count: 0, .. } => None,
            &mut Index::Row { first, count } => {
                layout.needs(Feature::SingleOrImplicitIndex)?;
                grid.slot_of(cell).and_then(|slot| in_row(first, count, slot))
            }
            Index::Array(array) => {
                array.check_allowed(*layout)?;
                let Some(slot) = grid.slot_of(cell) else { return Ok(None) };
                let segment = match self.recent {
                    Recent::Segment(segment) if segment.holds(slot) => segment,
                    _ => {
                        let segment = array.segment(file, slot, &mut |_| Ok(()))?;
                        self.recent = Recent::Segment(segment);
                        segment
                    }
                };
                segment
                    .entry(slot, array.format())
                    .map(|entry| array.format().read(entry))
                    .transpose()?
                    .flatten()
            }
            &mut Index::BTree1(tree) => {
                layout.needs(Feature::ChunkBTree1)?;
                self.in_btree1(tree, cell)?
            }
            &mut Index::BTree2(tree, format) => {
                layout.needs(Feature::ChunkBTree2)?;
                self.in_btree2(&tree, format, cell)?
            }
        };
        let Some(entry) = entry else { return Ok(None) };
        Ok(Some(self.dataset.data_chunk(entry, grid.start_of(cell))?))
    }

    fn in_btree1(&mut self, tree: v1::Tree, cell: &[u64]) -> Result<Option<Entry>, S> {
        let Dataset { file, grid, .. } = self.dataset;
        let place = |node: &v1::Node<'a, S>, index| {
            compare(key_coordinates(node.key(index)?), grid.start_of(cell))
        };
        if let Recent::Leaf1(leaf, last) = &mut self.recent
            && let Some(found) = in_leaf(leaf.count, *last, |index| place(leaf, index))?
        {
            let entry = found.map(|index| keyed_entry(leaf.entry(index)?, grid)).transpose()?;
            *last = found.unwrap_or(0);
            return Ok(entry);
        }
        let mut node = tree.root(file)?;
        let found = loop {
            // A child holds the chunks from its left key up to its right key.
            let found = search(node.count, |index| place(&node, index))?;
            match found.map_or_else(|below| below.checked_sub(1), Some) {
                Some(child) if node.level > 0 => node = tree.child(file, &node, child)?,
                None if node.level > 0 => return Ok(None),
                _ => break found.ok(),
            }
        };
        let entry = found.map(|index| keyed_entry(node.entry(index)?, grid)).transpose()?;
        self.recent = Recent::Leaf1(node, found.unwrap_or(0));
        Ok(entry)
    }

    fn in_btree2(
        &mut self,
        tree: &v2::Tree,
        format: EntryFormat,
        cell: &[u64],
    ) -> Result<Option<Entry>, S> {
        let mut place =
            |record: Span<'a, S>| compare(format.coordinates(record), cell.iter().copied());
        let near = match self.recent {
            Recent::Leaf2(leaf, last) => {
                in_leaf(leaf.count, last, |index| place(leaf.record(index)?))?
                    .map(|found| (leaf, found))
            }
            _ => None,
        };
        let far = || tree.find(&self.dataset.file, &mut place);
        let Some((node, found)) = near.map_or_else(far, |near| Ok(Some(near)))? else {
            return Ok(None);
        };
        let entry = found.map(|index| format.read(node.record(index)?)).transpose()?.flatten();
        if node.level == 0 {
            self.recent = Recent::Leaf2(node, found.unwrap_or(0));
        }
        Ok(entry)
    }
}

/// Looks in a leaf, first behind its entry `last`. Gives `None` unless the leaf settles whether
/// the target is stored.
fn in_leaf<E>(
    count: u16,
    last: u16,
    mut compare: impl FnMut(u16) -> core::result::Result<Ordering, E>,
) -> core::result::Result<Option<Option<u16>>, E> {
    let next = after(last);
    if next < count && compare(next)?.is_eq() {
        return Ok(Some(Some(next)));
    }
    Ok(match search(count, compare)? {
        Err(below) if below == 0 || below == count => None,
        found => Some(found.ok()),
    })
}
