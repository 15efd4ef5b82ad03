//! The layout message.

use alloc::vec::Vec;

use h5wire::GlobalHeapId;
use h5wire::internal::codes::layout::{FILTERED_SINGLE_CHUNK, OLD_DIM_WIDTH, UNFILTERED_EDGES};
use h5wire::internal::methods::*;
use h5wire::internal::width_for;
use h5wire::message::{ChunkIndex, LayoutRef, StorageRef};

use super::{MessageBody, validated};
use crate::writer::{Writer, flag, known_version, needs_version};
use crate::{FormatError, FormatResult};

const OLD_RESERVED: usize = 5;

/// Where a dataset's elements are.
///
/// ```
/// use h5wire_alloc::message::{Layout, MessageBody, Storage};
///
/// let storage = Storage::Contiguous { address: Some(1 << 20), size: Some(4800) };
/// let layout = MessageBody::Layout(Layout::new(storage)?);
/// let mut ctx = h5wire_alloc::FormatContext::default_v3();
/// assert_eq!(layout.encode(&ctx)?.len(), 18);
///
/// ctx.sizeof_addr = 2; // Too narrow for the address.
/// assert!(layout.encode(&ctx).is_err());
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// 1 to 5. The version 1 B-tree index ends with version 3. The other indexes and virtual
    /// storage start with version 4.
    pub version: u8,
    /// The kind of storage, and its place.
    pub storage: Storage,
    /// The dataset's shape and then the size of an element, which versions 1 and 2 store for
    /// compact and contiguous storage. Nothing else uses it.
    pub stored_dims: Vec<u64>,
    /// The width of the view's dimensions in version 4 or 5, which can be wider than they need.
    stored_width: u8,
}

/// The kinds of storage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Storage {
    /// In the message itself.
    Compact(Vec<u8>),
    /// In one range of the file.
    Contiguous {
        /// The address, once storage is allocated.
        address: Option<u64>,
        /// The size, which is needed from version 3 on. Earlier versions leave it to the dataspace
        /// and the datatype.
        size: Option<u64>,
    },
    /// In data chunks.
    Chunked {
        /// The size of a data chunk in each dimension, in elements.
        shape: Vec<u64>,
        /// Bytes in an element.
        element_size: u64,
        /// How they are found.
        index: ChunkIndex,
        /// The address of the index or, where there is none, of the first data chunk.
        address: Option<u64>,
        /// Whether those that reach past the extent are stored without filters.
        has_unfiltered_edges: bool,
    },
    /// In other datasets, as the [`MappingBlock`](crate::MappingBlock) in this heap object says.
    Virtual(Option<GlobalHeapId>),
}

impl Layout {
    /// A layout of version 3, or 4 if it needs that.
    pub fn new(storage: Storage) -> FormatResult<Self> {
        let version = storage.first_version().max(3);
        validated(
            Self { version, storage, stored_dims: Vec::new(), stored_width: 1 },
            MessageBody::Layout,
        )
    }

    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        let version = known_version(self.version, 1, 5)?;
        needs_version(self.storage.first_version(), version, "this kind of storage")?;
        out.put(&[version]);
        if version < 3 {
            return self.write_old(out);
        }
        out.put(&[self.storage.class()]);
        match self.storage {
            Storage::Compact(ref data) => write_compact(out, data, 2),
            Storage::Contiguous { address, size } => {
                let no_size = || FormatError::invalid("contiguous storage needs its size");
                out.address(address)?;
                out.length(size.ok_or_else(no_size)?)
            }
            Storage::Chunked { address, .. } if version == 3 => {
                self.write_dim_count(out)?;
                out.address(address)?;
                self.write_dims(out, OLD_DIM_WIDTH)
            }
            Storage::Chunked { index, address, has_unfiltered_edges, .. } => {
                let is_filtered = matches!(index, ChunkIndex::Single { filtered: Some(_) });
                let edges = flag(has_unfiltered_edges, UNFILTERED_EDGES);
                out.put(&[edges | flag(is_filtered, FILTERED_SINGLE_CHUNK)]);
                self.write_dim_count(out)?;
                let widths = self.dims().map(width_for);
                let width = widths.fold(self.stored_width, u8::max);
                out.put(&[width]);
                self.write_dims(out, width)?;
                write_index(out, index)?;
                out.address(address)
            }
            Storage::Virtual(block) => {
                out.address(block.map(|id| id.collection))?;
                out.uint(block.map_or(0, |id| id.index), 4, "a heap index")
            }
        }
    }

    fn write_old(&self, out: &mut Writer) -> FormatResult<()> {
        if self.dims().next().is_none() {
            return Err(FormatError::invalid("layout versions 1 and 2 need `stored_dims`"));
        }
        self.write_dim_count(out)?;
        out.put(&[self.storage.class()]);
        out.zeros(OLD_RESERVED);
        if let Storage::Contiguous { address, .. } | Storage::Chunked { address, .. } = self.storage
        {
            out.address(address)?;
        }
        self.write_dims(out, OLD_DIM_WIDTH)?;
        match &self.storage {
            Storage::Compact(data) => write_compact(out, data, 4),
            _ => Ok(()),
        }
    }

    /// The dimensions as they are stored, of which the last is the size of an element.
    fn dims(&self) -> impl Iterator<Item = u64> {
        let (front, last) = match &self.storage {
            Storage::Chunked { shape, element_size, .. } => (shape, Some(*element_size)),
            _ => (&self.stored_dims, None),
        };
        front.iter().copied().chain(last)
    }

    fn write_dim_count(&self, out: &mut Writer) -> FormatResult<()> {
        out.uint(self.dims().count(), 1, "the rank")
    }

    fn write_dims(&self, out: &mut Writer, width: u8) -> FormatResult<()> {
        self.dims().try_for_each(|size| out.uint(size, width, "a dimension"))
    }
}

impl Storage {
    fn class(&self) -> u8 {
        match self {
            Self::Compact(_) => 0,
            Self::Contiguous { .. } => 1,
            Self::Chunked { .. } => 2,
            Self::Virtual(_) => 3,
        }
    }

    fn first_version(&self) -> u8 {
        match self {
            Self::Compact(_)
            | Self::Contiguous { .. }
            | Self::Chunked { index: ChunkIndex::BTree1, has_unfiltered_edges: false, .. } => 1,
            Self::Chunked { .. } | Self::Virtual(_) => 4,
        }
    }
}

fn write_compact(out: &mut Writer, data: &[u8], width: u8) -> FormatResult<()> {
    out.uint(data.len(), width, "the size of compact data")?;
    out.put(data);
    Ok(())
}

fn write_index(out: &mut Writer, index: ChunkIndex) -> FormatResult<()> {
    match index {
        ChunkIndex::Single { filtered } => {
            out.put(&[1]);
            if let Some((size, filter_mask)) = filtered {
                out.length(size)?;
                out.put(&filter_mask.to_le_bytes());
            }
        }
        ChunkIndex::Implicit => out.put(&[2]),
        ChunkIndex::FixedArray { page_bits } => out.put(&[3, page_bits]),
        ChunkIndex::ExtensibleArray(array) => {
            out.put(&[4, array.max_bits, array.index_elements]);
            out.put(&[array.min_pointers, array.min_elements, array.page_bits]);
        }
        ChunkIndex::BTree2 { node_size, split_percent, merge_percent } => {
            out.put(&[5]);
            out.put(&node_size.to_le_bytes());
            out.put(&[split_percent, merge_percent]);
        }
        _ => return Err(FormatError::unsupported("this chunk index in layout version 4 or 5")),
    }
    Ok(())
}

/// Fails only for a kind of storage that a later release of the views adds.
impl TryFrom<LayoutRef<'_>> for Layout {
    type Error = FormatError;

    fn try_from(view: LayoutRef<'_>) -> FormatResult<Self> {
        let storage = match view.storage() {
            StorageRef::Compact(data) => Storage::Compact(data.into()),
            StorageRef::Contiguous { address, size } => Storage::Contiguous { address, size },
            StorageRef::Chunked(chunked) => Storage::Chunked {
                shape: chunked.dims().collect(),
                element_size: chunked.element_size(),
                index: chunked.index(),
                address: chunked.address(),
                has_unfiltered_edges: chunked.has_unfiltered_edges(),
            },
            StorageRef::Virtual(block) => Storage::Virtual(block),
            _ => return Err(FormatError::unsupported("this kind of storage")),
        };
        let is_chunked = matches!(storage, Storage::Chunked { .. });
        let stored_dims = view.stored_dims().filter(|_| !is_chunked).collect();
        let is_wider = view.version() > 3
            && view.stored_dims().map(width_for).max().is_some_and(|w| w < view.dim_width());
        let stored_width = if is_wider { view.dim_width() } else { 1 };
        Ok(Self { version: view.version(), storage, stored_dims, stored_width })
    }
}
