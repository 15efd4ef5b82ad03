//! Datasets whose messages were checked against each other.

mod external;
pub(crate) mod pipeline;

pub use external::{ExternalFile, ExternalFiles};
use h5wire::internal::methods::*;
use h5wire::internal::{FillHead, MAX_LAYOUT_HEAD, checked};
use h5wire::message::{DatatypeClass, FillTime, LayoutRef, MessageKind, StorageRef};
use h5wire::{GlobalHeapId, Reason, Structure};
pub use pipeline::{Filter, Filters};

use crate::chunks::grid::Grid;
use crate::{
    Attribute, Dataspace, Datatype, File, Object, ObjectKind, Result, Shape, Source, Span,
};

/// Where a dataset's elements are.
#[non_exhaustive]
pub enum Storage<'a, S: ?Sized = [u8]> {
    /// In the header.
    Compact(Span<'a, S>),
    /// In one range of the file; `None` if nothing was written.
    Contiguous(Option<Span<'a, S>>),
    /// In data chunks. See [`Dataset::chunks`].
    Chunked,
    /// In other datasets, as the mapping block with this ID says. See [`File::heap_object`].
    Virtual(Option<GlobalHeapId>),
    /// In other files. See [`Object::external_files`].
    External,
}

impl<S: ?Sized> Copy for Storage<'_, S> {}

impl<S: ?Sized> Clone for Storage<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> core::fmt::Debug for Storage<'_, S> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Compact(data) => write!(f, "Compact({data:?})"),
            Self::Contiguous(data) => write!(f, "Contiguous({data:?})"),
            Self::Chunked => f.write_str("Chunked"),
            Self::Virtual(block) => write!(f, "Virtual({block:?})"),
            Self::External => f.write_str("External"),
        }
    }
}

/// A dataset that is ready to be read: its shape, datatype, layout and fill value agree.
pub struct Dataset<'a, S: ?Sized = [u8]> {
    pub(crate) file: File<'a, S>,
    /// Of the header. An `Object` would take much of a device's stack.
    address: u64,
    /// The layout message, at which errors about the storage point.
    pub(crate) layout: Span<'a, S>,
    datatype: Datatype<'a, S>,
    shape: Shape,
    element_count: Option<u64>,
    storage: Storage<'a, S>,
    fill_value: Option<Span<'a, S>>,
    pub(crate) pipeline: pipeline::StoredPipeline<'a, S>,
    pub(crate) grid: Grid,
}

impl<S: ?Sized> core::fmt::Debug for Dataset<'_, S> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let Self { shape, datatype, storage, .. } = self;
        write!(f, "Dataset({shape:?}, {datatype:?}, {storage:?})")
    }
}

impl<'a, S: Source + ?Sized> File<'a, S> {
    /// The dataset at `path`.
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset<'a, S>, S> {
        self.object(path)?.dataset()
    }
}

impl<'a, S: Source + ?Sized> Object<'a, S> {
    /// This object as a dataset to read from.
    pub fn dataset(&self) -> Result<Dataset<'a, S>, S> {
        self.dataset_with_stride(None)
    }

    /// Only a caller that has the whole datatype knows the `stride` of one with nested pointers.
    #[inline]
    pub(crate) fn dataset_with_stride(&self, stride: Option<u32>) -> Result<Dataset<'a, S>, S> {
        if self.kind() != ObjectKind::Dataset {
            return Err(self.error(Reason::NotADataset).into());
        }
        let mut datatype = self.datatype()?;
        let size = stride.unwrap_or(datatype.head.stored_size(self.file.context()));
        datatype.head.size = size;
        let mut dataset = Dataset {
            file: self.file,
            address: self.address(),
            layout: self.required(MessageKind::LAYOUT)?.named(Structure::Layout),
            datatype,
            shape: Shape::default(),
            element_count: None,
            storage: Storage::Chunked,
            fill_value: self.fill_value(size)?,
            pipeline: pipeline::StoredPipeline::of(self)?,
            grid: Grid::default(),
        };
        // Only a type with parts can have pointers in it that change its size.
        let has_parts =
            matches!(datatype.head.class, DatatypeClass::COMPOUND | DatatypeClass::ARRAY);
        dataset.place(self, self.dataspace()?, stride.is_some() || !has_parts)?;
        Ok(dataset)
    }

    fn fill_value(&self, element_size: u32) -> Result<Option<Span<'a, S>>, S> {
        let mut buf = [0; FillHead::MAX_SIZE];
        // The new message overrides the old, which libhdf5 writes beside it for old readers.
        let value = if let Some(body) = self.body(MessageKind::FILL_VALUE)? {
            let head =
                FillHead::parse(body.head(&mut buf)?, body.size(), self.file.context_of(body))?;
            head.value.filter(|_| head.fill_time != FillTime::NEVER).map(|value| body.slice(value))
        } else if let Some(body) = self.body(MessageKind::OLD_FILL_VALUE)? {
            let context = self.file.context_of(body);
            Some(body.slice(FillHead::parse_old(body.head(&mut buf)?, body.size(), context)?))
        } else {
            None
        };
        let Some(value) = value.filter(|value| !value.is_empty()) else { return Ok(None) };
        let value = value.named(Structure::FillValue);
        value.ensure(value.len() == element_size.into(), Reason::FillSize, value.len())?;
        Ok(Some(value))
    }
}

impl<'a, S: Source + ?Sized> Dataset<'a, S> {
    /// Reads the dataspace and the layout. Kept apart, so that its buffers leave the stack early.
    #[inline(never)]
    fn place(
        &mut self,
        object: &Object<'a, S>,
        space: Dataspace<'a, S>,
        knows_stride: bool,
    ) -> Result<(), S> {
        let (file, body) = (self.file, self.layout);
        let mut buf = [0; MAX_LAYOUT_HEAD];
        let (layout, compact_data) = LayoutRef::parse_head(
            body.head(&mut buf)?,
            body.size(),
            file.context_of(body),
            body.features(),
        )?;
        space.with(|space| {
            self.shape.extend(space.dims().iter());
            self.element_count = space.element_count();
            let size = self.element_count.and_then(|n| (checked(n) * self.datatype.size()).get());
            let size = size.ok_or(body.error(Reason::Overflow));
            self.storage = match layout.storage() {
                StorageRef::Compact(_) => {
                    let data = body.slice(compact_data);
                    body.ensure(data.len() == size?, Reason::StorageSize, data.len())?;
                    Storage::Compact(data)
                }
                StorageRef::Contiguous { .. } if object.has(MessageKind::EXTERNAL_FILES) => {
                    Storage::External
                }
                StorageRef::Contiguous { address, size: stored } => {
                    let size = size?;
                    let address = address.filter(|_| size > 0);
                    // Before version 3 no size is stored, and without storage it means nothing. With
                    // a size of 0, libhdf5 goes by the dataspace too.
                    let stored = address.and(stored).unwrap_or(0);
                    body.ensure(stored >= size || stored == 0, Reason::StorageSize, stored)?;
                    let data =
                        address.map(|address| file.span(address, size, Structure::ContiguousData));
                    Storage::Contiguous(data.transpose()?)
                }
                StorageRef::Chunked(chunked) => {
                    let (size, is_filtered) = (self.datatype.size(), self.pipeline.count() > 0);
                    // libhdf5 before 2.0 goes by the datatype, whatever the layout says.
                    let stated = chunked.element_size();
                    body.ensure(
                        knows_stride || stated == size.into(),
                        Reason::DataChunkShape,
                        stated,
                    )?;
                    self.grid.lay_out(&file, body, chunked, space, size, is_filtered)?;
                    Storage::Chunked
                }
                StorageRef::Virtual(block) => Storage::Virtual(block),
                _ => return Err(body.error(Reason::Class).into()),
            };
            Ok(())
        })
    }

    /// The dataset as an object, which has its attributes and messages. This reads its header again.
    pub fn object(&self) -> Result<Object<'a, S>, S> {
        self.file.object_at(self.address)
    }

    /// This dataset, for a data chunk that holds only the rows which are left at the end of the
    /// extent. Its chunks decode to that size.
    pub(crate) fn with_last_rows(&self) -> Result<Self, S> {
        let mut dataset = self.object()?.dataset_with_stride(Some(self.datatype.size()))?;
        dataset.grid.chunk_size = self.last_rows_size().unwrap_or(self.grid.chunk_size);
        Ok(dataset)
    }

    /// The size of those rows, unless the extent ends with a whole data chunk.
    pub(crate) fn last_rows_size(&self) -> Option<u64> {
        let rows = *self.grid.chunk_shape.first()?;
        let left = self.shape.first()?.checked_rem(rows).filter(|&left| left > 0)?;
        (checked(self.grid.chunk_size) / rows * left).get()
    }

    /// The attribute of this name. For several, keep the [`object`](Self::object).
    pub fn attribute(&self, name: impl AsRef<[u8]>) -> Result<Attribute<'a, S>, S> {
        self.object()?.attribute(name)
    }

    /// The current size of each dimension.
    #[inline]
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The number of elements: 1 for a scalar, 0 for a null dataspace, and `None` past 64 bits.
    #[inline]
    pub fn element_count(&self) -> Option<u64> {
        self.element_count
    }

    /// The type of the elements.
    #[inline]
    pub fn datatype(&self) -> Datatype<'a, S> {
        self.datatype
    }

    /// Where the elements are.
    #[inline]
    pub fn storage(&self) -> Storage<'a, S> {
        self.storage
    }

    /// What an unwritten element reads as; `None` for zeros.
    pub fn fill_value(&self) -> Option<Span<'a, S>> {
        self.fill_value
    }

    /// The filters of the data chunks, in the order that a writer applies them.
    pub fn filters(&self) -> Filters<'a, S> {
        self.pipeline.list(self.file.context())
    }

    /// How many filters apply. libhdf5 ignores those of a dataset that is not chunked.
    #[inline]
    pub(crate) fn filter_count(&self) -> u8 {
        if self.grid.is_filtered { self.pipeline.count() } else { 0 }
    }
}
