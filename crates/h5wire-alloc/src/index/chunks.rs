//! The four indexes of data chunks that are structures of their own.

use alloc::vec::Vec;

use h5wire::internal::{Checked, checked, width_for};
use h5wire::message::{BTreeK, ChunkIndex};

use super::arrays::Entries;
use super::btree1::{BTree1, TreeKind};
use super::{BTree2, RecordKind, sort_distinct};
use crate::message::{Dataspace, Layout, Storage};
use crate::writer::{Writer, fit};
use crate::{FormatError, FormatResult, Segment};

/// A data chunk that is in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredChunk {
    /// The coordinates of its first element.
    pub start: Vec<u64>,
    /// Where it is.
    pub address: u64,
    /// Its bytes in the file.
    pub size: u64,
    /// Bit `n` is set if filter `n` was skipped.
    pub filter_mask: u32,
}

/// What the index of a dataset's data chunks depends on.
///
/// ```
/// use h5wire::message::ChunkIndex;
/// use h5wire_alloc::Segment;
/// use h5wire_alloc::index::{ChunkGrid, StoredChunk};
/// use h5wire_alloc::message::{Dataspace, Layout, Storage};
///
/// let mut segment = Segment::new(2048, &Default::default())?;
/// let address = segment.append(&[7; 10]);
/// let chunks = [StoredChunk { start: vec![30], address, size: 10, filter_mask: 0 }];
///
/// let index = ChunkIndex::FixedArray { page_bits: 10 };
/// let (shape, has_unfiltered_edges) = (vec![10], false);
/// let storage = Storage::Chunked { shape, element_size: 1, index, address: None, has_unfiltered_edges };
/// let (layout, dataspace) = (&Layout::new(storage)?, &Dataspace::simple(&[100])?);
/// let grid = ChunkGrid { layout, dataspace, is_filtered: false, btree_k: Default::default() };
/// let layout = grid.encode(&chunks, &mut segment)?;
/// assert!(matches!(layout.storage, Storage::Chunked { address: Some(2058), .. }));
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ChunkGrid<'a> {
    /// The chunked layout, which names the index. Its address is ignored.
    pub layout: &'a Layout,
    /// The dataset's shape. The arrays number data chunks by its maximum.
    pub dataspace: &'a Dataspace,
    /// Whether the dataset has filters.
    pub is_filtered: bool,
    /// The file's sizes of version 1 B-trees.
    pub btree_k: BTreeK,
}

/// A data chunk, and its place on the grid.
type Placed<'a> = (Vec<u64>, &'a StoredChunk);

impl ChunkGrid<'_> {
    /// Appends a B-tree of either version, a fixed array or an extensible array of `chunks`, and
    /// gives the layout with its address. With no data chunks, there is no index.
    ///
    /// Fails for the single and the implicit index, which are only an address, and if the
    /// dataspace does not suit the index or a data chunk.
    pub fn encode(&self, chunks: &[StoredChunk], segment: &mut Segment) -> FormatResult<Layout> {
        let mut layout = self.layout.clone();
        let Storage::Chunked { ref shape, element_size, index, ref mut address, .. } =
            layout.storage
        else {
            return Err(FormatError::invalid("only a chunked layout has an index"));
        };
        let counts = self.counts(shape)?;
        let mut placed = chunks
            .iter()
            .map(|chunk| place(chunk, shape, &counts))
            .collect::<FormatResult<Vec<_>>>()?;
        sort_distinct(&mut placed, |(_, chunk)| &chunk.start, "coordinates")?;

        // A filter may make a data chunk larger, so version 4 has a byte to spare.
        let chunk_size = fit(shape.iter().fold(checked(element_size), |size, &side| size * side))?;
        let size_width = match self.layout.version {
            ..5 => width_for(chunk_size).saturating_add(1).min(8),
            _ => segment.widths().sizeof_size,
        };
        let format = EntryFormat {
            size_width: self.is_filtered.then_some(size_width),
            blank: segment.writer(),
        };
        let unlimited: Vec<_> =
            (0..).zip(&counts).filter(|(_, count)| count.is_none()).map(|(dim, _)| dim).collect();
        *address = match (index, unlimited.as_slice()) {
            _ if placed.is_empty() => None,
            (ChunkIndex::BTree1, _) => Some(self.btree1(&placed, element_size, segment)?),
            (ChunkIndex::BTree2 { node_size, split_percent, merge_percent }, _) => {
                Some(format.btree2(
                    BTree2 { node_size, split_percent, merge_percent },
                    &placed,
                    segment,
                )?)
            }
            (ChunkIndex::FixedArray { page_bits }, []) => {
                let count =
                    fit(counts.iter().flatten().fold(checked(1), |all, &count| all * count))?;
                Some(format.entries(&placed, &counts, None)?.fixed(count, page_bits, segment)?)
            }
            (ChunkIndex::ExtensibleArray(parameters), &[dim]) => {
                Some(format.entries(&placed, &counts, Some(dim))?.extensible(parameters, segment)?)
            }
            _ => {
                let why = format_args!(
                    "no {index:?} index is encoded for {} unlimited dimensions",
                    unlimited.len()
                );
                return Err(FormatError::invalid(why));
            }
        };
        Ok(layout)
    }

    /// The most data chunks in each dimension; `None` where it is unlimited.
    fn counts(&self, shape: &[u64]) -> FormatResult<Vec<Option<u64>>> {
        let Dataspace { dims, max_dims, .. } = self.dataspace;
        let limits = max_dims.clone().unwrap_or_else(|| dims.iter().copied().map(Some).collect());
        if limits.len() != shape.len() {
            return Err(FormatError::invalid("the layout and the dataspace differ in rank"));
        }
        let count = |(limit, &side): (Option<u64>, _)| {
            limit.map(|size| fit(checked(size).div_ceil(side))).transpose()
        };
        limits.into_iter().zip(shape).map(count).collect()
    }

    fn btree1(
        &self,
        placed: &[Placed<'_>],
        element_size: u64,
        segment: &mut Segment,
    ) -> FormatResult<u64> {
        let key = |chunk: &StoredChunk, in_element: u64| {
            let mut out = segment.writer();
            out.uint(chunk.size, 4, "the size of a data chunk")?;
            out.put(&chunk.filter_mask.to_le_bytes());
            chunk.start.iter().chain([&in_element]).for_each(|at| out.put(&at.to_le_bytes()));
            FormatResult::Ok(out.bytes)
        };
        let entries = placed
            .iter()
            .map(|(_, chunk)| Ok((key(chunk, 0)?, chunk.address)))
            .collect::<FormatResult<_>>()?;
        // As in libhdf5, the last key lies one element past the start of the last data chunk.
        let last = placed.last().map(|&(_, chunk)| StoredChunk {
            size: 0,
            filter_mask: 0,
            ..chunk.clone()
        });
        let last_key = &last.map(|last| key(&last, element_size)).transpose()?.unwrap_or_default();
        BTree1 { kind: TreeKind::DataChunks, k: self.btree_k.chunk, last_key }
            .encode(entries, segment)
    }
}

fn place<'a>(
    chunk: &'a StoredChunk,
    shape: &[u64],
    counts: &[Option<u64>],
) -> FormatResult<Placed<'a>> {
    let place = chunk.start.iter().zip(shape).zip(counts).map(|((&start, &side), count)| {
        start
            .checked_div(side)
            .filter(|&at| start.is_multiple_of(side) && count.is_none_or(|count| at < count))
    });
    let place = place.collect::<Option<_>>().filter(|_| chunk.start.len() == shape.len());
    let outside =
        || FormatError::invalid(format_args!("no data chunk starts at {:?}", chunk.start));
    Ok((place.ok_or_else(outside)?, chunk))
}

/// How the newer indexes describe a data chunk.
struct EntryFormat {
    /// The width of its size, which only a filtered one has.
    size_width: Option<u8>,
    blank: Writer,
}

impl EntryFormat {
    fn entry(&self, chunk: Option<&StoredChunk>) -> FormatResult<Vec<u8>> {
        let mut out = self.blank.sibling();
        out.address(chunk.map(|chunk| chunk.address))?;
        if let Some(width) = self.size_width {
            out.uint(chunk.map_or(0, |chunk| chunk.size), width, "the size of a data chunk")?;
            out.put(&chunk.map_or(0, |chunk| chunk.filter_mask).to_le_bytes());
        }
        Ok(out.bytes)
    }

    /// Slots are in row-major order, except that the `unlimited` dimension is the slowest.
    fn entries(
        &self,
        placed: &[Placed<'_>],
        counts: &[Option<u64>],
        unlimited: Option<usize>,
    ) -> FormatResult<Entries> {
        let slot = |place: &[u64]| -> Checked {
            let slowest = unlimited.and_then(|dim| place.get(dim).copied()).unwrap_or(0);
            let others = place.iter().zip(counts).filter_map(|(&at, &count)| Some((at, count?)));
            others.fold(checked(slowest), |slot, (at, count)| slot * count + at)
        };
        let stored =
            placed.iter().map(|(place, chunk)| Ok((fit(slot(place))?, self.entry(Some(chunk))?)));
        let stored = stored.collect::<FormatResult<_>>()?;
        Ok(Entries { is_filtered: self.size_width.is_some(), stored, absent: self.entry(None)? })
    }

    fn btree2(
        &self,
        tree: BTree2,
        placed: &[Placed<'_>],
        segment: &mut Segment,
    ) -> FormatResult<u64> {
        let record = |(place, chunk): &Placed<'_>| {
            Ok(self
                .entry(Some(chunk))?
                .into_iter()
                .chain(place.iter().flat_map(|at| at.to_le_bytes()))
                .collect())
        };
        let records = placed.iter().map(record).collect::<FormatResult<Vec<Vec<u8>>>>()?;
        let kind =
            if self.size_width.is_some() { RecordKind::FILTERED_CHUNK } else { RecordKind::CHUNK };
        tree.encode(kind, records.first().map_or(0, Vec::len), &records, segment)
    }
}
