//! One type for every source, so that handles have no type parameter.

#[cfg(all(feature = "one-reader", target_family = "wasm"))]
mod one_reader;
#[cfg(not(all(feature = "one-reader", target_family = "wasm")))]
mod usual;

use alloc::boxed::Box;

use h5wire_reader::Source;

#[cfg(all(feature = "one-reader", target_family = "wasm"))]
use self::one_reader as chosen;
#[cfg(not(all(feature = "one-reader", target_family = "wasm")))]
use self::usual as chosen;

#[cfg(feature = "codecs")]
pub(crate) use chosen::Shareable;
pub(crate) use chosen::{DeviceError, READS_VIRTUAL, boxed};

/// The source of any open [`File`](crate::File).
pub type Device = chosen::Device;

pub(crate) type BoxedError = Box<dyn core::error::Error + Send + Sync>;

/// Why the validator's source ends a whole check early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The caller's source failed.
    Device,
    /// The work that was allowed is spent.
    Work,
    /// There are more objects than were allowed.
    Objects,
}

pub(crate) type Span<'a> = h5wire_reader::Span<'a, Device>;

pub(crate) struct BoxingErrors<S>(pub(crate) S);

impl<S: Source<Error: Into<DeviceError>>> Source for BoxingErrors<S> {
    type Error = DeviceError;

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), DeviceError> {
        self.0.read_at(offset, buf).map_err(Into::into)
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.0.lend(offset, len)
    }

    fn prefetch(&self) -> Option<&dyn h5wire_reader::internal::Prefetch> {
        self.0.prefetch()
    }
}

pub(crate) struct InMemory<B>(pub(crate) B);

impl<B: AsRef<[u8]>> Source for InMemory<B> {
    type Error = h5wire_reader::OutOfRange;

    fn size(&self) -> u64 {
        self.0.as_ref().size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error> {
        self.0.as_ref().read_at(offset, buf)
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.0.as_ref().lend(offset, len)
    }
}
