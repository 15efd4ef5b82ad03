//! An open chunk index, of any kind.

use h5wire::internal::checked;
use h5wire::message::ChunkIndex;
use h5wire::{Reason, Structure};

use super::array::{Segment, Visit};
use super::extensible_array::ExtensibleArray;
use super::fixed_array::FixedArray;
use super::records::{Entry, EntryFormat};
use crate::btree::v2::RecordKind;
use crate::btree::{v1, v2};
use crate::error::Checks;
use crate::{Dataset, Feature, File, Result, Source, Span, Storage};

pub(crate) enum Index<'a, S: ?Sized> {
    /// The chunks lie in a row: `count` of them, of which this is the first. A single chunk and
    /// an empty index are rows too.
    Row {
        first: Entry,
        count: u64,
    },
    Array(Array<'a, S>),
    BTree1(v1::Tree),
    BTree2(v2::Tree, EntryFormat),
}

pub(crate) enum Array<'a, S: ?Sized> {
    Fixed(FixedArray<'a, S>),
    Extensible(ExtensibleArray<'a, S>),
}

impl<'a, S: Source + ?Sized> Index<'a, S> {
    pub(crate) fn open(dataset: &Dataset<'a, S>, visit: Visit<'_, 'a, S>) -> Result<Self, S> {
        let Dataset { file, grid, layout, .. } = dataset;
        layout.ensure(matches!(dataset.storage(), Storage::Chunked), Reason::NotChunked, 0u8)?;
        let first =
            Entry { address: grid.address.unwrap_or(0), size: grid.chunk_size, filter_mask: 0 };
        let Some(address) = grid.address else { return Ok(Self::Row { first, count: 0 }) };
        Ok(match grid.index {
            ChunkIndex::BTree1 => {
                layout.needs(Feature::ChunkBTree1)?;
                Self::BTree1(v1::Tree::of_chunks(file, address, grid.rank()))
            }
            ChunkIndex::Single { filtered } => {
                layout.needs(Feature::SingleOrImplicitIndex)?;
                let (size, filter_mask) = filtered.unwrap_or((grid.chunk_size, 0));
                Self::Row { first: Entry { address, size, filter_mask }, count: 1 }
            }
            ChunkIndex::Implicit => {
                layout.needs(Feature::SingleOrImplicitIndex)?;
                let count = grid.slot_count().unwrap_or(u64::MAX);
                file.span(address, checked(count) * grid.chunk_size, Structure::DataChunk)?;
                Self::Row { first, count }
            }
            ChunkIndex::FixedArray { .. } => {
                layout.needs(Feature::FixedArray)?;
                Self::Array(Array::Fixed(FixedArray::open(file, grid, address, visit)?))
            }
            ChunkIndex::ExtensibleArray(_) => {
                layout.needs(Feature::ExtensibleArray)?;
                Self::Array(Array::Extensible(ExtensibleArray::open(file, grid, address, visit)?))
            }
            ChunkIndex::BTree2 { .. } => {
                layout.needs(Feature::ChunkBTree2)?;
                let kind =
                    if grid.is_filtered { RecordKind::FilteredChunk } else { RecordKind::Chunk };
                let cell_size = checked(grid.rank()) * 8;
                let record_size = |entry_size: &u8| (cell_size + *entry_size).to().unwrap_or(0);
                let sizes = EntryFormat::sizes(file, grid);
                let tree = v2::Tree::open(
                    file,
                    address,
                    kind,
                    record_size(sizes.start())..=record_size(sizes.end()),
                )?;
                let entry_size = (checked(tree.record_size) - cell_size).to().unwrap_or(0);
                Self::BTree2(tree, EntryFormat::new(file, grid, entry_size))
            }
            _ => return Err(layout.error(Reason::Class).into()),
        })
    }
}

/// The entry in `slot` of a row of `count` chunks.
pub(crate) fn in_row(first: Entry, count: u64, slot: u64) -> Option<Entry> {
    let address = (checked(slot) * first.size + first.address).get().filter(|_| slot < count)?;
    Some(Entry { address, ..first })
}

impl<'a, S: Source + ?Sized> Array<'a, S> {
    #[inline]
    pub(crate) fn format(&self) -> EntryFormat {
        match self {
            Self::Fixed(array) => array.owner.format,
            Self::Extensible(array) => array.owner.format,
        }
    }

    #[inline(always)]
    pub(crate) fn check_allowed(&self, layout: Span<'a, S>) -> Checks {
        match self {
            Self::Fixed(_) => layout.needs(Feature::FixedArray),
            Self::Extensible(_) => layout.needs(Feature::ExtensibleArray),
        }
    }

    /// The segment that holds `slot`, verified.
    pub(crate) fn segment(
        &mut self,
        file: &File<'a, S>,
        slot: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<Segment<'a, S>, S> {
        match self {
            Self::Fixed(array) => {
                file.needs(Feature::FixedArray, array.owner.address, Structure::FixedArray)?;
                array.segment(file, slot, visit)
            }
            Self::Extensible(array) => {
                file.needs(
                    Feature::ExtensibleArray,
                    array.owner.address,
                    Structure::ExtensibleArray,
                )?;
                array.segment(file, slot, visit)
            }
        }
    }
}
