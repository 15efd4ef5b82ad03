//! The one source that the validator reads from, which counts its work.
//!
//! It hides the type of the caller's source, so the validator is compiled once. It lends
//! nothing, so a slice and a device cost the same and get the same verdict.

use core::cell::Cell;

use h5wire::internal::checked;
pub(crate) use h5wire_file::internal::{Halt, bytes, zeros};
use h5wire_reader::internal::Prefetch;
use h5wire_reader::{Error, Source};

use crate::WorkLimit;
use crate::limits::WORK_PER_STEP;
use crate::validator::MakeCodec;

/// A [`WorkCounter`], as the reader sees it.
#[cfg(not(all(feature = "one-reader", target_family = "wasm")))]
pub(crate) type Meter<'a> = WorkCounter<'a>;
/// The device of `h5wire-file` too, so that the reader is compiled once for both.
#[cfg(all(feature = "one-reader", target_family = "wasm"))]
pub(crate) type Meter<'a> = dyn Source<Error = Halt> + 'a;

pub(crate) type File<'a> = h5wire_reader::File<'a, Meter<'a>>;
pub(crate) type Object<'a> = h5wire_reader::Object<'a, Meter<'a>>;
pub(crate) type Span<'a> = h5wire_reader::Span<'a, Meter<'a>>;

/// A step that a fault of the file ends, or a [`Halt`].
pub(crate) type Step<T = ()> = Result<T, Error<Halt>>;

type Read<'a> = &'a dyn Fn(u64, &mut [u8]) -> Result<(), Halt>;

pub(crate) struct WorkCounter<'a> {
    pub(crate) read: Read<'a>,
    size: u64,
    #[cfg(feature = "codecs")]
    pub(crate) overlays: h5wire_file::internal::Overlays,
    /// The pipelines that heap blocks went through, since they were last judged.
    #[cfg(feature = "codecs")]
    pub(crate) heap_pipelines: Cell<alloc::vec::Vec<h5wire_reader::internal::Extent>>,
    /// For filtered heaps.
    pub(crate) make_codec: Option<&'a MakeCodec>,
    pub(crate) work_left: Cell<u64>,
    prefetch: Option<&'a dyn Prefetch>,
}

impl<'a> WorkCounter<'a> {
    pub(crate) fn new(read: Read<'a>, size: u64, work: u64) -> Self {
        Self {
            read,
            size,
            #[cfg(feature = "codecs")]
            overlays: h5wire_file::internal::Overlays::new(size, u64::MAX),
            #[cfg(feature = "codecs")]
            heap_pipelines: Cell::default(),
            make_codec: None,
            work_left: Cell::new(work),
            prefetch: None,
        }
    }

    pub(crate) fn source(&self) -> &Meter<'a> {
        self
    }

    pub(crate) fn charge(&self, work: u64) -> Step {
        self.spend(work).map_err(Error::Device)
    }

    pub(crate) fn spend(&self, work: u64) -> Result<(), Halt> {
        let left = (checked(self.work_left.get()) - work - WORK_PER_STEP).get();
        self.work_left.set(left.unwrap_or(0));
        left.map(drop).ok_or(Halt::Work)
    }
}

impl Source for WorkCounter<'_> {
    type Error = Halt;

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Halt> {
        self.spend(buf.len() as u64)?;
        #[cfg(feature = "codecs")]
        if !self.overlays.is_clear(offset) {
            return self.overlays.read_at(self.read, offset, buf);
        }
        (self.read)(offset, buf)
    }

    fn prefetch(&self) -> Option<&dyn Prefetch> {
        self.prefetch
    }

    #[cfg(feature = "codecs")]
    fn overlay(&self) -> Option<&dyn h5wire_reader::internal::Overlay<Halt>> {
        Some(self)
    }
}

/// Runs `job`, which is told the work that it may do. A failure of `source` replaces its outcome.
pub(crate) fn metered<S: Source + ?Sized, T>(
    source: &S,
    max_work: WorkLimit,
    make_codec: Option<&MakeCodec>,
    job: impl FnOnce(&WorkCounter<'_>, u64) -> T,
) -> Result<T, S::Error> {
    let failure = Cell::new(None);
    let read = |offset, buf: &mut [u8]| {
        source.read_at(offset, buf).map_err(|error| {
            failure.set(Some(error));
            Halt::Device
        })
    };
    let work = max_work.allowance(source.size());
    let meter = WorkCounter {
        prefetch: source.prefetch(),
        make_codec,
        ..WorkCounter::new(&read, source.size(), work)
    };
    let outcome = job(&meter, work);
    failure.into_inner().map_or(Ok(outcome), Err)
}
