//! An open file.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use core::fmt;

use h5wire::{Reason, Superblock};
use h5wire_reader::Source;
use h5wire_reader::internal::methods::*;
use once_cell::race::OnceBox;

use crate::device::{Device, DeviceError};
use crate::error::About;
use crate::foreign::{Cut, OtherFormat};
use crate::graph::Graph;
use crate::location::Location;
use crate::memory::Memory;
use crate::recent_datatype::RecentDatatype;
use crate::{Dataset, Error, Group, Object, Options, Result, Text, Walk};

/// Opens the file at `path`, with the default [`Options`].
#[cfg(feature = "std")]
pub fn open(path: impl AsRef<std::path::Path>) -> Result<File> {
    Options::new().open(path)
}

/// An open file. It stays open while any handle into it lives.
#[derive(Clone)]
pub struct File(Arc<Shared>);

struct Shared {
    device: Box<Device>,
    reader: h5wire_reader::File<'static, ()>,
    superblock: Superblock,
    options: Options,
    /// Every object that links reach, once the path of an address was asked for.
    paths: OnceBox<Graph>,
    netcdf_dimensions: OnceBox<BTreeMap<i64, u64>>,
    recent_datatype: RecentDatatype,
    #[cfg(feature = "std")]
    surviving_links: crate::salvage::SurvivingLinks,
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File").field("size", &self.size()).finish_non_exhaustive()
    }
}

impl File {
    pub(crate) fn new(device: Box<Device>, options: Options) -> Result<Self> {
        let opened = match options.on_loss {
            Some(_) => crate::salvage::open(&*device),
            None => h5wire_reader::File::open(&*device).and_then(|it| Ok((it, it.superblock()?))),
        };
        let (opened, superblock) = opened.map_err(|error| {
            let error = Error::from(error);
            let Some(fault) = error.fault() else { return error };
            match (fault.reason(), Cut::of(fault, device.size())) {
                (Reason::NotHdf5, _) => match OtherFormat::of(&*device) {
                    Some(format) => error.saying(format),
                    None => error.saying(format_args!("not an HDF5 file: {fault:#}")),
                },
                (_, Some(cut)) => error.saying(cut),
                _ => error,
            }
        })?;
        let reader = opened.rebind(&());
        Ok(Self(Arc::new(Shared {
            device,
            reader,
            superblock,
            options,
            paths: OnceBox::new(),
            netcdf_dimensions: OnceBox::new(),
            recent_datatype: RecentDatatype::default(),
            #[cfg(feature = "std")]
            surviving_links: Default::default(),
        })))
    }

    /// Opens a file that is in memory. See [`Options::open_bytes`].
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        Options::new().open_bytes(bytes)
    }

    /// Opens the file in any source. See [`Options::open_source`].
    pub fn from_source<S>(source: S) -> Result<Self>
    where
        S: Source<Error: Into<DeviceError>> + Send + Sync + 'static,
    {
        Options::new().open_source(source)
    }

    /// The number of bytes in the file.
    pub fn size(&self) -> u64 {
        #[cfg(feature = "std")]
        if let Some(growing) = &self.options().growing {
            return growing.written_size();
        }
        self.device().size()
    }

    /// The name that it was [given](Options::name), or that its resolver gave.
    pub fn name(&self) -> &Text {
        &self.options().name
    }

    /// The superblock.
    pub fn superblock(&self) -> Superblock {
        self.0.superblock
    }

    /// The root group.
    pub fn root(&self) -> Result<Group> {
        Location::root(self).open()?.into_group()
    }

    /// The object at `path`, with or without its leading slash. See [`Object::object`].
    pub fn object(&self, path: impl AsRef<[u8]>) -> Result<Object> {
        Location::root(self).follow(path.as_ref())?.open()
    }

    /// The group at `path`.
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Group> {
        self.object(path)?.into_group()
    }

    /// The dataset at `path`.
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset> {
        self.object(path)?.into_dataset()
    }

    /// The object whose header is at `address`. Its path is `@` and the address.
    pub fn object_at(&self, address: u64) -> Result<Object> {
        Location::at(self, address)?.open()
    }

    /// The shortest path that leads to the object at `address`, if hard links reach it. The first
    /// call walks the whole file.
    pub fn path_of(&self, address: u64) -> Result<Option<Text>> {
        let graph = self.0.paths.get_or_try_init(|| self.whole_graph().map(Box::new))?;
        Ok(graph.find(address).map(|node| graph.path(node, None, usize::MAX)))
    }

    /// Every link below the root. See [`Group::walk`].
    pub fn walk(&self) -> Walk {
        Location::root(self).walk()
    }

    pub(crate) fn netcdf_dimensions(&self) -> Result<&BTreeMap<i64, u64>> {
        let find = || crate::dimension::netcdf_dimensions(self).map(Box::new);
        self.0.netcdf_dimensions.get_or_try_init(find)
    }

    #[cfg(feature = "std")]
    pub(crate) fn surviving_links(&self) -> &crate::salvage::SurvivingLinks {
        &self.0.surviving_links
    }

    /// A damaged group hides only what lies behind it.
    fn whole_graph(&self) -> Result<Graph> {
        let reader = self.reader();
        let mut graph = Graph::new(reader.data_size());
        let mut next = Some(graph.add_start(self.superblock().root_address(), b""));
        while let Some(node) = next {
            let object = reader.object_at(graph.address(node));
            let listed = object.and_then(|object| graph.list(&object, &mut |_| ()));
            match listed {
                Ok(links) => graph.enter_last(node, links),
                Err(h5wire_reader::Error::Format(_)) => {}
                Err(device) => return Err(device).about(graph.path(node, None, usize::MAX)),
            }
            next = core::iter::from_fn(|| graph.step()).find_map(|step| step.new_node());
        }
        Ok(graph)
    }

    pub(crate) fn recent_datatype(&self) -> &RecentDatatype {
        &self.0.recent_datatype
    }

    pub(crate) fn device(&self) -> &Device {
        &*self.0.device
    }

    pub(crate) fn reader(&self) -> h5wire_reader::File<'_, Device> {
        let reader = self.0.reader.rebind(self.device());
        if self.is_growing() { reader.to_end_of_source() } else { reader }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    /// Whether both handles come from one opening.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether a SWMR writer holds the file.
    pub(crate) fn is_growing(&self) -> bool {
        cfg_select! {
            feature = "std" => self.options().growing.is_some(),
            _ => false,
        }
    }

    /// Runs a step that reads the file, and again if a writer got in its way.
    pub(crate) fn steadily<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        #[cfg(feature = "std")]
        if let Some(growing) = &self.options().growing {
            return growing.retrying(step);
        }
        step()
    }

    pub(crate) fn decoders(&self) -> crate::decoders::Decoders {
        self.0.options.decoders()
    }

    /// The memory that one call may take.
    pub(crate) fn memory(&self) -> Memory {
        Memory::new(self.0.options.memory_limit)
    }
}
