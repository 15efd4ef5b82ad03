//! How a file is opened.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::fmt;

use h5wire_reader::{Codec, Source};

use crate::decoders::Decoders;
use crate::device::{BoxingErrors, Device, DeviceError, InMemory};
use crate::{Error, File, Resolver, Result, Text};

pub(crate) const DEFAULT_MEMORY_LIMIT: u64 = 64 << 30;

/// Settings for opening a [`File`].
///
/// ```
/// # let upload = include_bytes!("../../../fixtures/example.h5");
/// let file = h5wire_file::Options::new().memory_limit(1 << 20).open_bytes(upload)?;
/// # Ok::<(), h5wire_file::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) memory_limit: u64,
    pub(crate) codec: Option<MakeCodec>,
    pub(crate) name: Text,
    pub(crate) resolver: Option<Arc<dyn Resolver>>,
    pub(crate) on_absent_source: Option<Report>,
    pub(crate) on_loss: Option<Report>,
    /// Whether another file led to this one.
    pub(crate) is_resolved: bool,
    #[cfg(feature = "std")]
    pub(crate) threads: usize,
    /// Whether the source is a disk or memory.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "only threads ask"))]
    pub(crate) is_local: bool,
    /// Set for a file that a SWMR writer holds.
    #[cfg(feature = "std")]
    pub(crate) growing: Option<crate::swmr::Growing>,
}

type MakeCodec = Arc<dyn Fn() -> Box<dyn Codec> + Send + Sync>;
type Report = Arc<dyn Fn(&Error) + Send + Sync>;

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("memory_limit", &self.memory_limit).finish_non_exhaustive()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            memory_limit: DEFAULT_MEMORY_LIMIT,
            name: Text::default(),
            codec: None,
            resolver: None,
            on_absent_source: None,
            on_loss: None,
            is_resolved: false,
            is_local: false,
            #[cfg(feature = "std")]
            threads: 0,
            #[cfg(feature = "std")]
            growing: None,
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most bytes that one read may allocate, for its result and for decoding. A read that
    /// needs more fails before it takes them. The default is 64 GiB.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.memory_limit = bytes;
        self
    }

    /// The most threads that one read fetches and decodes data on. The default, 0, is one for each core.
    #[cfg(feature = "std")]
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = count;
        self
    }

    /// Adds filters of the caller's own. `make` is called for each thread of a read, and its codec
    /// is asked before the built-in ones.
    pub fn codec<C: Codec + 'static>(
        mut self,
        make: impl Fn() -> C + Send + Sync + 'static,
    ) -> Self {
        self.codec = Some(Arc::new(move || Box::new(make())));
        self
    }

    /// The source, with the overlays that this build has.
    #[cfg(feature = "codecs")]
    pub(crate) fn overlaid<S>(&self, source: Box<S>) -> Box<Device>
    where
        S: Source<Error = DeviceError> + crate::device::Shareable + ?Sized + 'static,
    {
        Box::new(crate::overlay::Overlaid::new(source, self.clone()))
    }

    #[cfg(not(feature = "codecs"))]
    pub(crate) fn overlaid(&self, source: Box<Device>) -> Box<Device> {
        source
    }

    pub(crate) fn decoders(&self) -> Decoders {
        Decoders::new(self.codec.as_ref().map(|make| make()))
    }

    /// Lets external links, external storage and virtual datasets reach other files. Without a
    /// resolver, no other file is opened.
    pub fn resolver(mut self, resolver: impl Resolver + 'static) -> Self {
        self.resolver = Some(Arc::new(resolver));
        self
    }

    /// The name that the resolver knows this file by. [`open`](Self::open) sets the real path.
    pub fn name(mut self, name: impl Into<Text>) -> Self {
        self.name = name.into();
        self
    }

    /// Makes an absent source of a virtual dataset read as the fill value, as in libhdf5, and
    /// tells `report` each time that it is missed. Without this, it is an error.
    pub fn on_absent_source(mut self, report: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        self.on_absent_source = Some(Arc::new(report));
        self
    }

    /// Opens a file that is cut short or was not closed, and reads all that survives.
    ///
    /// A data chunk that is lost or damaged reads as the fill value, and a variable-length value
    /// as empty. `report` is told of each. An object whose own header is damaged stays an error.
    pub fn salvage(mut self, report: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        self.on_loss = Some(Arc::new(report));
        self
    }

    /// Opens the file at `path`. While a SWMR writer holds it, a dataset has the elements that
    /// were flushed when the dataset was opened.
    #[cfg(feature = "std")]
    pub fn open(self, path: impl AsRef<std::path::Path>) -> Result<File> {
        use crate::error::About;
        let path = path.as_ref();
        let source = h5wire_reader::FileSource::open(path);
        let source = source.map_err(|error| Error::device(error.into()));
        let real = self.resolver.as_ref().and_then(|_| path.canonicalize().ok());
        let options = Self { is_local: true, ..self };
        let options = options.name(real.as_deref().unwrap_or(path).as_os_str().as_encoded_bytes());
        let name = crate::text::Escaped(path.as_os_str().as_encoded_bytes());
        source.and_then(|source| crate::swmr::open(source, options)).about(name)
    }

    /// Opens a file that is in memory, such as a `Vec<u8>` or an `Arc<[u8]>`.
    pub fn open_bytes(self, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<File> {
        Self { is_local: true, ..self }.open_source(InMemory(bytes))
    }

    /// Opens the file in any source. One that is not `Sync` can be put in a `std::sync::Mutex`.
    pub fn open_source<S>(self, source: S) -> Result<File>
    where
        S: Source<Error: Into<DeviceError>> + Send + Sync + 'static,
    {
        File::new(self.overlaid(Box::new(BoxingErrors(source))), self)
    }
}
