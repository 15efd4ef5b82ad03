//! The one source that the validator reads from, which counts its work.
//!
//! It hides the type of the caller's source, so the validator is compiled once. It lends
//! nothing, so a slice and a device cost the same and get the same verdict.

use alloc::vec::Vec;
use core::cell::Cell;

use h5wire::Reason;
use h5wire::internal::checked;
use h5wire_reader::{Error, Source};

use crate::WorkLimit;
use crate::limits::WORK_PER_STEP;

pub(crate) type File<'a> = h5wire_reader::File<'a, Meter<'a>>;
pub(crate) type Object<'a> = h5wire_reader::Object<'a, Meter<'a>>;
pub(crate) type Span<'a> = h5wire_reader::Span<'a, Meter<'a>>;

/// A step that a fault of the file ends, or a [`Halt`].
pub(crate) type Step<T = ()> = Result<T, Error<Halt>>;

/// Why the whole check ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    Device,
    Work,
    Objects,
}

type Read<'a> = &'a dyn Fn(u64, &mut [u8]) -> Result<(), Halt>;

pub(crate) struct Meter<'a> {
    read: Read<'a>,
    size: u64,
    work_left: Cell<u64>,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(read: Read<'a>, size: u64, work: u64) -> Self {
        Self { read, size, work_left: Cell::new(work) }
    }

    pub(crate) fn charge(&self, work: u64) -> Step {
        self.spend(work).map_err(Error::Device)
    }

    fn spend(&self, work: u64) -> Result<(), Halt> {
        let left = (checked(self.work_left.get()) - work - WORK_PER_STEP).get();
        self.work_left.set(left.unwrap_or(0));
        left.map(drop).ok_or(Halt::Work)
    }
}

impl Source for Meter<'_> {
    type Error = Halt;

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Halt> {
        self.spend(buf.len() as u64)?;
        (self.read)(offset, buf)
    }
}

/// Runs `job`, which is told the work that it may do. A failure of `source` replaces its outcome.
pub(crate) fn metered<S: Source + ?Sized, T>(
    source: &S,
    max_work: WorkLimit,
    job: impl FnOnce(&Meter<'_>, u64) -> T,
) -> Result<T, S::Error> {
    let failure = Cell::new(None);
    let read = |offset, buf: &mut [u8]| {
        source.read_at(offset, buf).map_err(|error| {
            failure.set(Some(error));
            Halt::Device
        })
    };
    let work = max_work.allowance(source.size());
    let outcome = job(&Meter::new(&read, source.size(), work), work);
    failure.into_inner().map_or(Ok(outcome), Err)
}

/// `len` zeros, unless the machine cannot hold them. `offset` is for that error.
pub(crate) fn zeros(len: u64, structure: h5wire::Structure, offset: u64) -> Step<Vec<u8>> {
    let mut bytes = Vec::new();
    let len = checked(len).to().filter(|&len| bytes.try_reserve_exact(len).is_ok());
    bytes.resize(len.ok_or(h5wire::Error::new(structure, Reason::TooLarge, offset))?, 0);
    Ok(bytes)
}

/// A copy of a range of the file.
pub(crate) fn bytes(span: Span<'_>) -> Step<Vec<u8>> {
    let mut bytes = zeros(span.len(), span.structure(), span.offset())?;
    span.read_at(0, &mut bytes)?;
    Ok(bytes)
}
