//! Datasets.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use h5wire::message::{DataspaceKind, DataspaceRef, FilterId, MessageBodyRef, MessageKind};
use h5wire_reader::internal::methods::*;
use h5wire_reader::{Dataspace, Storage};
use once_cell::race::OnceBox;

use crate::datatype::DatatypeMethods;
use crate::device::{Device, READS_VIRTUAL};
use crate::error::About;
use crate::mapped::{Mappings, Sources};
use crate::memory::{bytes, parameters};
use crate::salvage::{SurvivingChunks, is_cut_data};
use crate::slices::{Side, Slices};
use crate::{Datatype, Elements, Error, FromElements, Object, Result, Selection, Text};

/// An array of elements. It dereferences to its [`Object`], which has the attributes.
#[derive(Clone)]
pub struct Dataset(Arc<Opened>);

struct Opened {
    object: Object,
    datatype: Arc<Datatype>,
    extent: Extent,
    layout: Layout,
    route: Route,
    surviving_chunks: OnceBox<Option<SurvivingChunks>>,
}

/// How a dataset's elements are reached.
pub(crate) enum Route {
    Reader,
    Mapped(Mappings),
    External,
    /// Contiguous data that runs past the end of a file that is being salvaged.
    Cut(h5wire::Error),
}

/// A dataspace.
pub(crate) struct Extent {
    pub(crate) shape: Vec<u64>,
    pub(crate) max_shape: Vec<Option<u64>>,
    pub(crate) is_null: bool,
}

impl Extent {
    pub(crate) fn read(stored: Dataspace<'_, Device>) -> Result<Self> {
        let mut buf = [0; DataspaceRef::MAX_SIZE];
        let space = stored.load(&mut buf)?;
        let (shape, max_shape) = (space.dims().iter().collect(), space.max_dims().collect());
        Ok(Self { shape, max_shape, is_null: space.kind() == DataspaceKind::Null })
    }
}

/// Where a dataset's elements are.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// In the header.
    Compact,
    /// In one range of the file.
    Contiguous,
    /// In data chunks of this shape.
    Chunked(Vec<u64>),
    /// In other datasets.
    Virtual,
    /// In raw files.
    External,
}

/// One filter of a dataset's pipeline. It prints as its name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Its registered number.
    pub id: FilterId,
    /// The name that the file gives it, which can be empty.
    pub name: Text,
    /// Its parameters.
    pub parameters: Vec<u32>,
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id.name() {
            Some(name) => f.write_str(name),
            None if self.name.is_empty() => write!(f, "filter {}", self.id.0),
            None => write!(f, "filter {} ({})", self.id.0, self.name),
        }
    }
}

impl Deref for Dataset {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0.object
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<dataset {:?}: {:?} {}>", self.path(), self.shape(), self.datatype())
    }
}

impl Dataset {
    pub(crate) fn new(object: Object, sources: &mut Sources) -> Result<Self> {
        let datatype = object.file().recent_datatype().of(&object).about(object.path())?;
        let (extent, layout, route) =
            Self::place(&object, &datatype, sources).about(object.path())?;
        let surviving_chunks = OnceBox::new();
        Ok(Self(Arc::new(Opened { object, datatype, extent, layout, route, surviving_chunks })))
    }

    fn place(
        object: &Object,
        datatype: &Datatype,
        sources: &mut Sources,
    ) -> Result<(Extent, Layout, Route)> {
        let mut extent = Extent::read(object.reader().dataspace()?)?;
        let opened = object.reader().with_stride(datatype.stride());
        let stored = match opened {
            // It is large, so it stays where it is.
            Ok(ref stored) => stored,
            Err(h5wire_reader::Error::Format(fault))
                if is_cut_data(fault) && object.file().is_salvaging() =>
            {
                return Ok((extent, Layout::Contiguous, Route::Cut(fault)));
            }
            Err(error) => return Err(error.into()),
        };
        let (layout, route) = match stored.storage() {
            Storage::Compact(_) => (Layout::Compact, Route::Reader),
            Storage::Chunked => {
                (Layout::Chunked(stored.chunk_shape().unwrap_or_default().into()), Route::Reader)
            }
            Storage::Virtual(_) if !READS_VIRTUAL => {
                let context = object.reader().file().context();
                let offset = context.offset_of(object.address()).unwrap_or(0);
                let fault = h5wire::Error::new(
                    h5wire::Structure::ObjectHeader,
                    h5wire::Reason::VirtualData,
                    offset,
                );
                return Err(fault.into());
            }
            Storage::Virtual(block) => (
                Layout::Virtual,
                Route::Mapped(Mappings::read(object, block, &mut extent.shape, sources)?),
            ),
            Storage::External => (Layout::External, Route::External),
            _ => (Layout::Contiguous, Route::Reader),
        };
        Ok((extent, layout, route))
    }

    pub(crate) fn stored(&self) -> Result<h5wire_reader::Dataset<'_, Device>> {
        // A SWMR writer can move the index, and its nodes lie past the end that the file had.
        let object = match self.file().is_growing() {
            true => self.file().reader().object_at(self.address())?,
            false => self.reader(),
        };
        Ok(object.with_stride(self.datatype().stride())?)
    }

    /// For salvage, where the index cannot be searched with trust.
    pub(crate) fn surviving_chunks(&self) -> Result<Option<&SurvivingChunks>> {
        let find = || SurvivingChunks::of(self).map(Box::new);
        self.0.surviving_chunks.get_or_try_init(find).map(Option::as_ref)
    }

    pub(crate) fn route(&self) -> &Route {
        &self.0.route
    }

    /// Whether [`shape`](Self::shape) is certain. That of an unlimited virtual dataset is not, if it
    /// depends on a file that may not be opened.
    pub fn is_shape_known(&self) -> bool {
        !matches!(self.route(), Route::Mapped(Mappings { unopened: Some(_), .. }))
    }

    /// Fails if the extent depends on a file that may not be opened.
    pub(crate) fn check_extent_is_known(&self) -> Result<()> {
        match self.route() {
            Route::Mapped(Mappings { unopened: Some(name), .. }) => {
                self.file().resolve(name).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// The bytes of an element that was never written, or none for zeros.
    pub(crate) fn stored_fill_value(&self) -> Result<Vec<u8>> {
        if let Route::Reader | Route::External = self.route() {
            return Ok(self.stored()?.fill_value().map(bytes).transpose()?.unwrap_or_default());
        }
        // libhdf5 fills the gaps of a virtual dataset, whatever the fill time.
        let Some(message) = self.reader().message(MessageKind::FILL_VALUE)? else {
            return Ok(Vec::new());
        };
        Ok(match message.load(&mut bytes(message.body())?)? {
            MessageBodyRef::FillValue(fill) => fill
                .value()
                .filter(|value| value.len() == self.datatype().size())
                .unwrap_or_default()
                .into(),
            _ => Vec::new(),
        })
    }

    /// The type of the elements.
    pub fn datatype(&self) -> &Datatype {
        &self.0.datatype
    }

    /// The size of each dimension. A scalar and a null dataspace have none.
    ///
    /// An unlimited virtual dataset takes it from its sources. If one of them is in another file
    /// and there is no resolver, this is the size that was stored, and reads fail.
    pub fn shape(&self) -> &[u64] {
        &self.0.extent.shape
    }

    /// The size that each dimension can grow to; `None` where it is unlimited.
    pub fn max_shape(&self) -> &[Option<u64>] {
        &self.0.extent.max_shape
    }

    /// Whether the dataspace is null, and so holds no element. That is h5py's `Empty`.
    pub fn is_null(&self) -> bool {
        self.0.extent.is_null
    }

    /// Where the elements are.
    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// The shape of a data chunk, if the dataset is stored in chunks.
    pub fn chunk_shape(&self) -> Option<&[u64]> {
        match self.layout() {
            Layout::Chunked(shape) => Some(shape),
            _ => None,
        }
    }

    /// The filters of the data chunks, in the order that a writer applies them.
    pub fn filters(&self) -> Result<Vec<Filter>> {
        let read = |filter: h5wire_reader::Filter<'_, Device>| -> Result<Filter> {
            let parameters = parameters(&filter)?;
            Ok(Filter { id: filter.id(), name: bytes(filter.name()?)?.into(), parameters })
        };
        if self.chunk_shape().is_none() {
            return Ok(Vec::new());
        }
        let all = self.stored().and_then(|it| it.filters().map(|filter| read(filter?)).collect());
        all.about(self.path())
    }

    /// What an unwritten element reads as, if the file says. Otherwise it is zeros.
    pub fn fill_value(&self) -> Result<Option<Elements>> {
        let is_set = !self.stored_fill_value().about(self.path())?.is_empty();
        Ok(is_set.then(|| Elements::of_fill_value(self.clone(), self.0.datatype.clone())))
    }

    /// All the elements, for a read with more choices than [`read`](Self::read) has.
    pub fn elements(&self) -> Elements {
        self.sides(self.shape().iter().map(|&size| Side::whole(size)).collect())
    }

    pub(crate) fn sides(&self, sides: Vec<Side>) -> Elements {
        Elements::of_slice(self.clone(), self.0.datatype.clone(), sides)
    }

    /// The elements that NumPy's notation picks, such as `5`, `-10:`, `::-1` or `0:10:2, ..., 3`.
    ///
    /// An index drops its dimension and must lie inside the extent. A slice is clamped to it.
    /// Dimensions that are left out at the end are whole.
    pub fn slice(&self, slices: impl AsRef<str>) -> Result<Elements> {
        let sides = Slices::parse(slices.as_ref()).and_then(|it| it.resolve(self.shape()));
        let sides = sides.map_err(Error::invalid).about(self.path())?;
        Ok(self.sides(sides))
    }

    /// The elements of any selection, as a flat list in libhdf5's order: row-major for a
    /// hyperslab, and as listed for points.
    pub fn select(&self, selection: &Selection) -> Result<Elements> {
        Elements::of_selection(self.clone(), self.0.datatype.clone(), selection).about(self.path())
    }

    /// Reads all the elements. See [`Elements::read`].
    pub fn read<T: FromElements>(&self) -> Result<T> {
        self.elements().read()
    }
}
