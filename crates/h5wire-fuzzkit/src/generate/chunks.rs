//! Data chunks, their filters and their indexes.
//!
//! A quarter of the indexes have libhdf5's parameters. The others have nodes and pages so small that a
//! few dozen data chunks fill several levels.

use h5wire::internal::checked;
use h5wire::message::{AllocationTime, ChunkIndex, ExtensibleArrayParameters, FilterId};
use h5wire_alloc::index::{ChunkGrid, StoredChunk};
use h5wire_alloc::message::{Dataspace, Datatype, Filter, FilterPipeline, Layout, Storage};
use h5wire_alloc::{FormatResult, LibverBound};

use super::dataset::Stored;
use super::element::{Element, bytes_of};
use super::{Feature, Generator, fit};
use crate::dice::Dice;
use crate::filters;

const DEFLATE_LEVEL: u32 = 1;
/// Data chunks grow until a dataset of a small file has no more than this many.
const MOST_CHUNKS: u64 = 48;

/// What all data chunks of a dataset have in common.
struct Grid<'d> {
    datatype: &'d Datatype,
    dims: &'d [u64],
    chunk: Vec<u64>,
    filters: Vec<Filter>,
    has_unfiltered_edges: bool,
}

impl Generator<'_, '_> {
    /// `kind` is one of the six indexes.
    pub(super) fn chunked(
        &mut self,
        datatype: &Datatype,
        dims: &[u64],
        kind: Feature,
    ) -> FormatResult<Stored> {
        let dataspace = self.growing_dataspace(dims, kind)?;
        let chunk = if kind == Feature::SingleChunk { dims.into() } else { self.chunk_shape(dims) };
        let filters = if kind == Feature::Implicit { Vec::new() } else { self.filters(datatype) };
        let is_filtered = !filters.is_empty();
        let has_unfiltered_edges = is_filtered && kind != Feature::ChunkBTree1 && self.one_in(6);
        let grid = Grid { datatype, dims, chunk, filters, has_unfiltered_edges };

        let (mut elements, mut chunks) =
            (vec![None; fit(checked(dims.iter().product::<u64>()))?], Vec::new());
        // With no index, data chunks lie side by side, so all are made before one is stored.
        let mut contents = Vec::new();
        for start in places(dims, &grid.chunk) {
            if matches!(kind, Feature::Implicit | Feature::SingleChunk) || !self.one_in(6) {
                contents.push((self.chunk_content(&grid, &start, &mut elements)?, start));
            }
        }
        for (data, start) in contents {
            chunks.push(self.store_chunk(&grid, start, data));
        }

        let index = match chunks.first() {
            Some(only) if kind == Feature::SingleChunk => ChunkIndex::Single {
                filtered: is_filtered.then_some((only.size, only.filter_mask)),
            },
            _ => self.chunk_index(kind, dims.len())?,
        };
        let (address, element_size) =
            (chunks.first().map(|first| first.address), datatype.size().into());
        let storage = Storage::Chunked {
            shape: grid.chunk,
            element_size,
            index,
            address,
            has_unfiltered_edges,
        };
        let mut layout = Layout::new(storage)?;
        layout.version = match kind {
            Feature::ChunkBTree1 => self.old_layout_version(),
            _ if self.options.oldest >= LibverBound::V200 => self.range(4..=5),
            _ => 4,
        };
        if !matches!(kind, Feature::Implicit | Feature::SingleChunk) {
            let grid = ChunkGrid {
                layout: &layout,
                dataspace: &dataspace,
                is_filtered,
                btree_k: self.btree_k,
            };
            layout = grid.encode(&chunks, &mut self.image.segment)?;
        }
        let mut pipeline = FilterPipeline::new(grid.filters)?;
        pipeline.version = self.range(1..=2);
        let allocation_time = if kind == Feature::Implicit {
            AllocationTime::EARLY
        } else {
            AllocationTime::INCREMENTAL
        };
        Ok(Stored {
            dataspace,
            layout,
            pipeline: is_filtered.then_some(pipeline),
            allocation_time,
            elements,
        })
    }

    /// A dataspace with the maximum for which libhdf5 would choose this index.
    fn growing_dataspace(&mut self, dims: &[u64], kind: Feature) -> FormatResult<Dataspace> {
        let mut dataspace = self.dataspace_of(dims)?;
        let unlimited = match kind {
            Feature::SingleChunk | Feature::Implicit => return Ok(dataspace),
            Feature::ExtensibleArray => 1,
            Feature::ChunkBTree2 => 2,
            Feature::ChunkBTree1 if self.can_be_unlimited() => self.range(0..=2),
            _ => 0,
        };
        let spare = self.pick([0, 0, 1]);
        let mut limits: Vec<_> = dims.iter().map(|dim| dim.checked_add(spare)).collect();
        for _ in 0..unlimited {
            let finite: Vec<_> = limits.iter_mut().filter(|limit| limit.is_some()).collect();
            let choice = self.range(1..=finite.len().max(1));
            finite.into_iter().take(choice).next_back().map(Option::take);
        }
        dataspace.max_dims = Some(limits);
        Ok(dataspace)
    }

    fn chunk_shape(&mut self, dims: &[u64]) -> Vec<u64> {
        let mut room = MOST_CHUNKS.saturating_mul(self.scale());
        let side = |&dim: &u64| {
            let side = self.pick([1, 1, 2, 3]).max(dim.div_ceil(room)).min(dim);
            room = room.checked_div(dim.div_ceil(side)).unwrap_or(1);
            side
        };
        dims.iter().map(side).collect()
    }

    fn chunk_index(&mut self, kind: Feature, rank: usize) -> FormatResult<ChunkIndex> {
        let is_small = !self.one_in(4);
        Ok(match kind {
            Feature::Implicit => ChunkIndex::Implicit,
            Feature::FixedArray => {
                ChunkIndex::FixedArray { page_bits: if is_small { self.range(1..=3) } else { 10 } }
            }
            Feature::ExtensibleArray => {
                let (index_elements, min_pointers, min_elements, page_bits) = if is_small {
                    self.pick([(1, 2, 1, 1), (2, 2, 1, 2), (3, 2, 2, 2)])
                } else {
                    (4, 4, 16, 10)
                };
                ChunkIndex::ExtensibleArray(ExtensibleArrayParameters {
                    max_bits: 32,
                    index_elements,
                    min_pointers,
                    min_elements,
                    page_bits,
                })
            }
            Feature::ChunkBTree2 => {
                // The longest record has 20 bytes and its coordinates.
                let tree = self.btree2(fit(checked(rank) * 8 + 20)?, is_small)?;
                let (split_percent, merge_percent) = (tree.split_percent, tree.merge_percent);
                ChunkIndex::BTree2 {
                    node_size: if is_small { tree.node_size } else { 2048 },
                    split_percent,
                    merge_percent,
                }
            }
            _ => ChunkIndex::BTree1,
        })
    }

    fn filters(&mut self, datatype: &Datatype) -> Vec<Filter> {
        if !self.allows(Feature::Filters) {
            return Vec::new();
        }
        let shuffle = Filter::new(FilterId::SHUFFLE, &[datatype.size()]);
        let deflate = Filter::new(FilterId::DEFLATE, &[DEFLATE_LEVEL]);
        let mut filters: Vec<_> =
            [shuffle, deflate].into_iter().filter(|_| self.one_in(3)).collect();
        // h5py puts the checksum last, and netCDF first.
        if self.one_in(4) {
            filters.insert(self.pick([filters.len(), 0]), Filter::new(FilterId::FLETCHER32, &[]));
        }
        filters
    }

    /// The bytes of a new data chunk. Its elements within the extent go to their places in `all`.
    fn chunk_content(
        &mut self,
        grid: &Grid<'_>,
        start: &[u64],
        all: &mut [Option<Element>],
    ) -> FormatResult<Vec<u8>> {
        let elements = self.elements(grid.datatype, grid.chunk.iter().product())?;
        let data = bytes_of(&elements);
        for (place, element) in places(&grid.chunk, &vec![1; start.len()]).iter().zip(elements) {
            let index = place.iter().zip(start).zip(grid.dims).try_fold(
                checked(0),
                |index, ((at, start), &dim)| {
                    at.checked_add(*start).filter(|&at| at < dim).map(|at| index * dim + at)
                },
            );
            if let Some(slot) = index.and_then(|index| all.get_mut(index.to::<usize>()?)) {
                *slot = Some(element);
            }
        }
        Ok(data)
    }

    fn store_chunk(&mut self, grid: &Grid<'_>, start: Vec<u64>, mut data: Vec<u8>) -> StoredChunk {
        let mut sides = start.iter().zip(&grid.chunk).zip(grid.dims);
        let is_edge = sides.any(|((start, &side), &dim)| start.saturating_add(side) > dim);
        let mut filter_mask = 0;
        for (position, filter) in
            grid.filters.iter().enumerate().filter(|_| !(is_edge && grid.has_unfiltered_edges))
        {
            match filters::apply(filter, &data).filter(|_| !self.one_in(8)) {
                Some(filtered) => data = filtered,
                None => filter_mask |= 1 << position,
            }
        }
        StoredChunk {
            start,
            address: self.image.append(&data),
            size: data.len() as u64,
            filter_mask,
        }
    }
}

/// The coordinates in `dims` that are multiples of `steps`, in row-major order.
fn places(dims: &[u64], steps: &[u64]) -> Vec<Vec<u64>> {
    dims.iter().zip(steps).fold(vec![Vec::new()], |outer, (&dim, &step)| {
        let along = (0..dim).filter(move |at| at.is_multiple_of(step));
        let extend = |start: Vec<u64>| along.clone().map(move |at| [&*start, &[at]].concat());
        outer.into_iter().flat_map(extend).collect()
    })
}
