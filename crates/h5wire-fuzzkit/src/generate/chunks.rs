//! Data chunks, their filters and their indexes.

use h5wire::internal::{checked, width_for};
use h5wire::message::{AllocationTime, ChunkIndex, ExtensibleArrayParameters, FilterId};
use h5wire_alloc::FormatResult;
use h5wire_alloc::message::{Datatype, Filter, FilterPipeline, Layout, Storage};
use h5wire_reader::fletcher32;
use miniz_oxide::deflate::compress_to_vec_zlib;

use super::btree::TreeKind;
use super::dataset::Stored;
use super::{Generator, fit};
use crate::dice::Dice;

const DEFLATE_LEVEL: u8 = 1;

/// libhdf5's parameters. Its page of 1,024 entries holds any array that is generated.
const PAGE_BITS: u8 = 10;
const EXTENSIBLE_ARRAY: ChunkIndex = ChunkIndex::ExtensibleArray(ExtensibleArrayParameters {
    max_bits: 32,
    index_elements: 4,
    min_pointers: 4,
    min_elements: 16,
    page_bits: PAGE_BITS,
});
const BTREE2: ChunkIndex =
    ChunkIndex::BTree2 { node_size: 2048, split_percent: 100, merge_percent: 40 };

/// A place on the chunk grid.
struct Slot {
    /// The coordinates of its first element.
    start: Vec<u64>,
    stored: Option<StoredChunk>,
}

#[derive(Clone, Copy)]
struct StoredChunk {
    address: u64,
    size: u64,
    filter_mask: u32,
}

/// What all data chunks of a dataset have in common.
struct Grid<'d> {
    datatype: &'d Datatype,
    chunk: Vec<u64>,
    filters: Vec<Filter>,
}

impl Generator<'_, '_> {
    pub(super) fn chunked(&mut self, datatype: &Datatype, rank: u8) -> FormatResult<Stored> {
        let mut dataspace = self.simple_dataspace(rank, 1)?;
        let dims = dataspace.dims.clone();
        let chunk = dims.iter().map(|&dim| self.range(1..=dim.min(3))).collect();
        let mut grid = Grid { datatype, chunk, filters: self.filters(datatype) };
        let version = self.pick([3, 4, 1, 2, 3, 4, 5]);
        let unlimited =
            if self.can_be_unlimited() && self.one_in(4) { self.range(1..=rank) } else { 0 };
        if unlimited > 0 {
            let limits = (0..).zip(&dims).map(|(at, &dim)| (at >= unlimited).then_some(dim));
            dataspace.max_dims = Some(limits.collect());
        }

        let (index, address) = match (version, unlimited, self.range(0..=3)) {
            (..=3, ..) => (ChunkIndex::BTree1, self.chunk_btree(&grid, &dims)?),
            // These two indexes are only ever empty here.
            (_, 1, _) => (EXTENSIBLE_ARRAY, None),
            (_, 2.., _) => (BTREE2, None),
            (.., 2) => {
                grid.chunk.clone_from(&dims);
                let StoredChunk { address, size, filter_mask } = self.data_chunk(&grid)?;
                let filtered = (!grid.filters.is_empty()).then_some((size, filter_mask));
                (ChunkIndex::Single { filtered }, Some(address))
            }
            (.., 3) => {
                grid.filters.clear();
                let count = starts(&dims, &grid.chunk).len();
                let elements = checked(grid.chunk.iter().product::<u64>()) * count;
                let data = self.elements(datatype, fit(elements)?)?;
                (ChunkIndex::Implicit, Some(self.image.append(&data)))
            }
            _ => {
                let address = self.fixed_array(&grid, &dims, version)?;
                (ChunkIndex::FixedArray { page_bits: PAGE_BITS }, Some(address))
            }
        };
        let (shape, element_size) = (grid.chunk, datatype.size().into());
        let storage =
            Storage::Chunked { shape, element_size, index, address, has_unfiltered_edges: false };
        let mut layout = Layout::new(storage)?;
        layout.version = version;
        let mut pipeline = FilterPipeline::new(grid.filters)?;
        pipeline.version = self.range(1..=2);
        let allocation_time = match index {
            ChunkIndex::Implicit => AllocationTime::EARLY,
            _ => AllocationTime::INCREMENTAL,
        };
        let pipeline = Some(pipeline).filter(|pipeline| !pipeline.filters.is_empty());
        Ok(Stored { dataspace, layout, pipeline, allocation_time })
    }

    fn filters(&mut self, datatype: &Datatype) -> Vec<Filter> {
        let shuffle = Filter::new(FilterId::SHUFFLE, &[datatype.size()]);
        let deflate = Filter::new(FilterId::DEFLATE, &[DEFLATE_LEVEL.into()]);
        let mut filters: Vec<_> =
            [shuffle, deflate].into_iter().filter(|_| self.one_in(3)).collect();
        // h5py puts the checksum last, and netCDF first.
        if self.one_in(4) {
            filters.insert(self.pick([filters.len(), 0]), Filter::new(FilterId::FLETCHER32, &[]));
        }
        filters
    }

    fn data_chunk(&mut self, grid: &Grid<'_>) -> FormatResult<StoredChunk> {
        let mut data = self.elements(grid.datatype, grid.chunk.iter().product())?;
        let (element_size, mut filter_mask) = (fit(checked(grid.datatype.size()))?, 0);
        for (position, filter) in grid.filters.iter().enumerate() {
            if self.one_in(8) {
                filter_mask |= 1 << position;
            } else if filter.id == FilterId::DEFLATE {
                data = compress_to_vec_zlib(&data, DEFLATE_LEVEL);
            } else if filter.id == FilterId::FLETCHER32 {
                data.extend(fletcher32(&data).to_le_bytes());
            } else {
                let whole = fit(checked(data.len()) / element_size * element_size)?;
                let (elements, rest) = data.split_at(whole);
                let plane = |byte| elements.iter().skip(byte).step_by(element_size);
                data = (0..element_size).flat_map(plane).chain(rest).copied().collect();
            }
        }
        Ok(StoredChunk { address: self.image.append(&data), size: data.len() as u64, filter_mask })
    }

    /// Writes most of the data chunks.
    fn slots(&mut self, grid: &Grid<'_>, dims: &[u64]) -> FormatResult<Vec<Slot>> {
        let slot = |start| {
            let stored = (!self.one_in(6)).then(|| self.data_chunk(grid)).transpose()?;
            Ok(Slot { start, stored })
        };
        starts(dims, &grid.chunk).into_iter().map(slot).collect()
    }

    fn chunk_btree(&mut self, grid: &Grid<'_>, dims: &[u64]) -> FormatResult<Option<u64>> {
        let key = |size: u64,
                   filter_mask: u32,
                   start: &[u64],
                   in_element: u32|
         -> FormatResult<Vec<u8>> {
            let front = [fit(checked(size))?, filter_mask].map(u32::to_le_bytes).concat();
            let offsets = start.iter().copied().chain([in_element.into()]);
            Ok(front.into_iter().chain(offsets.flat_map(u64::to_le_bytes)).collect())
        };
        let (mut entries, mut last_key) = (Vec::new(), None);
        for Slot { start, stored } in self.slots(grid, dims)? {
            let Some(StoredChunk { address, size, filter_mask }) = stored else { continue };
            entries.push((key(size, filter_mask, &start, 0)?, address));
            last_key = Some(key(0, 0, &start, grid.datatype.size())?);
        }
        last_key.map(|last_key| self.btree(TreeKind::DataChunks, entries, &last_key)).transpose()
    }

    fn fixed_array(&mut self, grid: &Grid<'_>, dims: &[u64], version: u8) -> FormatResult<u64> {
        let (slots, is_filtered) = (self.slots(grid, dims)?, !grid.filters.is_empty());
        let chunk_size = fit(checked(grid.chunk.iter().product::<u64>()) * grid.datatype.size())?;
        let size_width = match version {
            4 => fit(checked(width_for(chunk_size)) + 1)?,
            _ => self.ctx.sizeof_size,
        };
        let mut entries = self.writer()?;
        for Slot { stored, .. } in &slots {
            entries.address(stored.map(|chunk| chunk.address))?;
            if is_filtered {
                entries.uint(stored.map_or(0, |chunk| chunk.size), size_width, "a size")?;
                entries.uint(stored.map_or(0, |chunk| chunk.filter_mask), 4, "a mask")?;
            }
        }

        let mut header = self.writer()?;
        header.put(b"FAHD\0");
        header.put(&[
            is_filtered.into(),
            fit(checked(entries.bytes.len()) / slots.len())?,
            PAGE_BITS,
        ]);
        header.length(slots.len())?;
        // The block follows this address and the checksum.
        let block_address =
            checked(self.image.end()) + header.bytes.len() + self.ctx.sizeof_addr + 4;
        header.address(fit::<u64>(block_address)?)?;
        header.checksum();
        let address = self.image.append(&header.bytes);

        let mut block = self.writer()?;
        block.put(b"FADB\0");
        block.put(&[is_filtered.into()]);
        block.address(address)?;
        block.put(&entries.bytes);
        block.checksum();
        self.image.append(&block.bytes);
        Ok(address)
    }
}

/// The first element of each data chunk, in row-major order.
fn starts(dims: &[u64], chunk: &[u64]) -> Vec<Vec<u64>> {
    dims.iter().zip(chunk).fold(vec![Vec::new()], |outer, (&dim, &step)| {
        let along = (0..dim).filter(move |at| at.is_multiple_of(step));
        let extend = |start: Vec<u64>| along.clone().map(move |at| [&*start, &[at]].concat());
        outer.into_iter().flat_map(extend).collect()
    })
}
