//! The layout message.

use core::ops::Range;

use nom::Parser;
use nom::combinator::cond;

use crate::heap_id::global_heap_id;
use crate::internal::codes::layout::{FILTERED_SINGLE_CHUNK, OLD_DIM_WIDTH, UNFILTERED_EDGES};
use crate::internal::{Allows, Parameter, checked, le_uint};
use crate::limits::MAX_RANK;
use crate::wire::{self, Parsed, byte, ensure, le_u16, le_u32};
use crate::{Context, Feature, GlobalHeapId, Reason, Result, Structure};

const COMPACT: u8 = 0;
const CONTIGUOUS: u8 = 1;
const CHUNKED: u8 = 2;
const VIRTUAL: u8 = 3;

const SINGLE_CHUNK: u8 = 1;
const IMPLICIT: u8 = 2;
const FIXED_ARRAY: u8 = 3;
const EXTENSIBLE_ARRAY: u8 = 4;
const BTREE_2: u8 = 5;

/// A layout message, of version 1 to 5: section IV.A.2.i of the specification.
///
/// ```
/// use h5wire::message::{LayoutRef, StorageRef};
///
/// let body = [4, 2, 0, 3, 1, 16, 32, 4, 3, 10, 0, 8, 0, 0, 0, 0, 0, 0];
/// let StorageRef::Chunked(chunked) = LayoutRef::parse(&body, Default::default())?.storage() else {
///     panic!("not chunked")
/// };
/// assert!(chunked.dims().eq([16, 32]));
/// assert_eq!((chunked.element_size(), chunked.address()), (4, Some(2048)));
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LayoutRef<'a> {
    version: u8,
    storage: StorageRef<'a>,
    stored_dims: &'a [u8],
    dim_width: u8,
}

/// Where a dataset's elements are.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum StorageRef<'a> {
    /// In the message itself.
    Compact(&'a [u8]),
    /// In one range of the file, unless the header lists external files.
    Contiguous {
        /// The address, once storage is allocated.
        address: Option<u64>,
        /// The size, which is stored from version 3 on.
        size: Option<u64>,
    },
    /// In data chunks.
    Chunked(ChunkedRef<'a>),
    /// In other datasets, as this mapping block says. There is none without mappings.
    Virtual(Option<GlobalHeapId>),
}

/// No layout is longer, apart from compact data: 26 bytes of fields around a chunk's sizes.
pub const MAX_LAYOUT_HEAD: usize = 26 + 8 * (MAX_RANK + 1);

impl<'a> LayoutRef<'a> {
    /// Parses a message's body.
    #[inline]
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        Self::parse_head(body, body.len(), context, wire::everything).map(|(layout, _)| layout)
    }

    /// Parses the first bytes of a body of `size` bytes, and says where compact data lies in it.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn parse_head(
        head: &'a [u8],
        size: usize,
        context: Context,
        allows: impl Allows,
    ) -> Result<(Self, Range<usize>)> {
        wire::parse(head, context, Structure::Layout, |input| {
            let (input, version) = wire::version(input, 1, 5)?;
            let (rest, (mut layout, compact_size)) = if version < 3 {
                wire::needs(Feature::OldLayouts, allows, head)?;
                old_layout(input, version, context)?
            } else {
                layout(input, version, context, allows)?
            };
            let data = wire::range(rest, head, size, compact_size)?;
            if let StorageRef::Compact(bytes) = &mut layout.storage {
                *bytes = head.get(data.clone()).unwrap_or_default();
            }
            Ok((rest, (layout, data)))
        })
    }

    /// The version.
    pub fn version(self) -> u8 {
        self.version
    }

    /// Where the elements are.
    #[inline]
    pub fn storage(self) -> StorageRef<'a> {
        self.storage
    }

    /// The sizes as stored, the last being that of an element: a data chunk's or, in versions 1
    /// and 2, the whole dataset's, which readers ignore.
    pub fn stored_dims(self) -> LayoutDims<'a> {
        LayoutDims { bytes: self.stored_dims, width: self.dim_width }
    }

    /// Bytes in each of the stored sizes.
    pub(crate) fn dim_width(self) -> u8 {
        self.dim_width
    }

    fn plain(version: u8, storage: StorageRef<'a>) -> Self {
        Self { version, storage, stored_dims: &[], dim_width: OLD_DIM_WIDTH }
    }

    fn chunked(version: u8, chunked: ChunkedRef<'a>, stored_dims: &'a [u8]) -> Self {
        Self {
            version,
            storage: StorageRef::Chunked(chunked),
            stored_dims,
            dim_width: chunked.width,
        }
    }
}

/// The chunked form of a layout.
#[derive(Clone, Copy, Debug)]
pub struct ChunkedRef<'a> {
    dims: &'a [u8],
    width: u8,
    flags: u8,
    element_size: u64,
    index: ChunkIndex,
    address: Option<u64>,
}

impl<'a> ChunkedRef<'a> {
    /// The shape of a data chunk, in elements. No size is 0.
    pub fn dims(self) -> LayoutDims<'a> {
        LayoutDims { bytes: self.dims, width: self.width }
    }

    /// Bytes in an element.
    pub fn element_size(self) -> u64 {
        self.element_size
    }

    /// Whether data chunks that reach past the extent are stored without filters.
    pub fn has_unfiltered_edges(self) -> bool {
        self.flags & UNFILTERED_EDGES != 0
    }

    /// How data chunks are found.
    pub fn index(self) -> ChunkIndex {
        self.index
    }

    /// The address of the index or, where there is none, of the first data chunk. `None` until
    /// something is written.
    pub fn address(self) -> Option<u64> {
        self.address
    }
}

/// The six ways to find a data chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChunkIndex {
    /// A version 1 B-tree, the only index before layout version 4.
    BTree1,
    /// There is one data chunk.
    Single {
        /// Its stored size and filter mask, if it is filtered.
        filtered: Option<(u64, u32)>,
    },
    /// All data chunks are allocated in a row.
    Implicit,
    /// An array, for a dataset with no unlimited dimension.
    FixedArray {
        /// A page holds 2 to this power entries.
        page_bits: u8,
    },
    /// A growing array, for one unlimited dimension.
    ExtensibleArray(ExtensibleArrayParameters),
    /// A version 2 B-tree, for several unlimited dimensions.
    BTree2 {
        /// Bytes in a node.
        node_size: u32,
        /// How full a node is when it splits.
        split_percent: u8,
        /// How empty a node is when it merges.
        merge_percent: u8,
    },
}

/// The creation parameters of an extensible array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExtensibleArrayParameters {
    /// The array holds up to 2 to this power entries.
    pub max_bits: u8,
    /// The entries in the index block itself.
    pub index_elements: u8,
    /// The data blocks in the smallest secondary block.
    pub min_pointers: u8,
    /// The entries in the smallest data block.
    pub min_elements: u8,
    /// A page holds 2 to this power entries.
    pub page_bits: u8,
}

/// The sizes in a layout message, which can have any width from 1 to 8 bytes.
#[derive(Clone, Debug)]
pub struct LayoutDims<'a> {
    bytes: &'a [u8],
    width: u8,
}

impl Iterator for LayoutDims<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        let (size, rest) = self.bytes.split_at_checked(self.width.into())?;
        self.bytes = rest;
        Some(le_uint(size))
    }
}

/// The grammars give the layout, and the size of the compact data that follows.
type Layout<'a> = Parsed<'a, (LayoutRef<'a>, u32)>;

fn old_layout(input: &[u8], version: u8, context: Context) -> Layout<'_> {
    let (at_class, count) = dim_count(input)?;
    let (input, (class, _reserved)) = (byte, wire::array::<5>).parse(at_class)?;
    ensure(class <= CHUNKED, at_class, Reason::Class, class)?;
    // Compact data has no address, and its size follows the dimensions.
    let (input, address) = cond(class != COMPACT, |at| wire::address(at, context)).parse(input)?;
    let address = address.flatten();
    if class == CHUNKED {
        let (rest, (chunked, dims)) = chunk_shape(input, count, OLD_DIM_WIDTH)?;
        return Ok((
            rest,
            (LayoutRef::chunked(version, ChunkedRef { address, ..chunked }, dims), 0),
        ));
    }
    let (input, stored_dims) = wire::take(input, checked(count) * OLD_DIM_WIDTH)?;
    let (rest, compact_size) = cond(class == COMPACT, le_u32).parse(input)?;
    let storage = match compact_size {
        Some(_) => StorageRef::Compact(&[]),
        None => StorageRef::Contiguous { address, size: None },
    };
    let layout = LayoutRef { stored_dims, ..LayoutRef::plain(version, storage) };
    Ok((rest, (layout, compact_size.unwrap_or(0))))
}

#[inline]
fn layout(at_class: &[u8], version: u8, context: Context, allows: impl Allows) -> Layout<'_> {
    let address = |input| wire::address(input, context);
    let plain = |storage, compact_size| (LayoutRef::plain(version, storage), compact_size);
    let (input, class) = byte(at_class)?;
    match class {
        COMPACT => le_u16.map(|size| plain(StorageRef::Compact(&[]), size.into())).parse(input),
        CONTIGUOUS => (address, |input| wire::length(input, context))
            .map(|(address, size)| plain(StorageRef::Contiguous { address, size: Some(size) }, 0))
            .parse(input),
        CHUNKED if version == 3 => {
            // The index is always a version 1 B-tree, and its address comes first.
            let (input, (count, address)) = (dim_count, address).parse(input)?;
            let (rest, (chunked, dims)) = chunk_shape(input, count, OLD_DIM_WIDTH)?;
            Ok((rest, (LayoutRef::chunked(version, ChunkedRef { address, ..chunked }, dims), 0)))
        }
        CHUNKED => {
            // From version 4 on, the sizes are as narrow as they can be, and the index is named.
            let (input, flags) = wire::flags(input, UNFILTERED_EDGES | FILTERED_SINGLE_CHUNK)?;
            let (at_width, count) = dim_count(input)?;
            let (input, width) = byte(at_width)?;
            ensure((1..=8).contains(&width), at_width, Reason::FieldWidth, width)?;
            let (input, (chunked, dims)) = chunk_shape(input, count, width)?;
            let (input, index) = chunk_index(input, flags, context, allows)?;
            let (rest, address) = address(input)?;
            let chunked = ChunkedRef { flags, index, address, ..chunked };
            Ok((rest, (LayoutRef::chunked(version, chunked, dims), 0)))
        }
        VIRTUAL if version > 3 => global_heap_id(input, context)
            .map(|(rest, id)| (rest, plain(StorageRef::Virtual(id), 0))),
        _ => Err(wire::fault(at_class, Reason::Class, class)),
    }
}

/// The rank, plus one for the element size.
fn dim_count(input: &[u8]) -> Parsed<'_, u8> {
    let (rest, count) = byte(input)?;
    ensure((1..=MAX_RANK + 1).contains(&count.into()), input, Reason::Rank, count)?;
    Ok((rest, count))
}

/// A data chunk's shape, with all its stored sizes.
fn chunk_shape(input: &[u8], count: u8, width: u8) -> Parsed<'_, (ChunkedRef<'_>, &[u8])> {
    // A scalar cannot be chunked, and the last size is an element's.
    ensure(count > 1, input, Reason::Rank, 0u8)?;
    let (at_element_size, dims) = wire::take(input, (checked(count) - 1) * width)?;
    let (rest, element_size) = wire::uint(at_element_size, width)?;
    let bytes = wire::consumed(input, rest);
    ensure(LayoutDims { bytes, width }.all(|size| size != 0), input, Reason::DataChunkShape, 0u8)?;
    let index = ChunkIndex::BTree1;
    Ok((rest, (ChunkedRef { dims, width, flags: 0, element_size, index, address: None }, bytes)))
}

fn chunk_index(
    at_kind: &[u8],
    flags: u8,
    context: Context,
    allows: impl Allows,
) -> Parsed<'_, ChunkIndex> {
    let (input, kind) = byte(at_kind)?;
    let size_and_mask = (|input| wire::length(input, context), le_u32);
    match kind {
        SINGLE_CHUNK => {
            wire::needs(Feature::SingleOrImplicitIndex, allows, at_kind)?;
            cond(flags & FILTERED_SINGLE_CHUNK != 0, size_and_mask)
                .map(|filtered| ChunkIndex::Single { filtered })
                .parse(input)
        }
        IMPLICIT => wire::needs(Feature::SingleOrImplicitIndex, allows, at_kind)
            .map(|()| (input, ChunkIndex::Implicit)),
        FIXED_ARRAY => {
            wire::needs(Feature::FixedArray, allows, at_kind)?;
            parameters(input, [Parameter::PageBits])
                .map(|(rest, [page_bits])| (rest, ChunkIndex::FixedArray { page_bits }))
        }
        EXTENSIBLE_ARRAY => {
            use Parameter::{IndexElements, MaxBits, MinElements, MinPointers, PageBits};
            wire::needs(Feature::ExtensibleArray, allows, at_kind)?;
            let (rest, [max_bits, index_elements, min_pointers, min_elements, page_bits]) =
                parameters(input, [MaxBits, IndexElements, MinPointers, MinElements, PageBits])?;
            let parameters = ExtensibleArrayParameters {
                max_bits,
                index_elements,
                min_pointers,
                min_elements,
                page_bits,
            };
            Ok((rest, ChunkIndex::ExtensibleArray(parameters)))
        }
        BTREE_2 => {
            wire::needs(Feature::ChunkBTree2, allows, at_kind)?;
            let (at_percents, node_size) = le_u32(input)?;
            let [split, merge] = [Parameter::SplitPercent, Parameter::MergePercent];
            let (rest, [split_percent, merge_percent]) = parameters(at_percents, [split, merge])?;
            let larger = split_percent.max(merge_percent);
            let field = if larger == split_percent { split } else { merge };
            ensure(larger <= 100, at_percents, field, larger)?;
            Ok((rest, ChunkIndex::BTree2 { node_size, split_percent, merge_percent }))
        }
        _ => Err(wire::fault(at_kind, Reason::Class, kind)),
    }
}

/// The creation parameters of an index, of which none is 0.
fn parameters<const N: usize>(input: &[u8], fields: [Parameter; N]) -> Parsed<'_, [u8; N]> {
    let (rest, values) = wire::array(input)?;
    match values.iter().zip(&fields).find(|(value, _)| **value == 0) {
        Some((_, &field)) => Err(wire::fault(input, field, 0u8)),
        None => Ok((rest, values)),
    }
}
