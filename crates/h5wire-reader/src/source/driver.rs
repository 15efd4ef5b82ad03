//! The error of the sources that stand in front of a driver.

use core::fmt;

/// What an adapter or an [`AsyncCache`](crate::AsyncCache) can fail with. `E` is the driver's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriverError<E> {
    /// The driver failed.
    Driver(E),
    /// The bytes lie past the end of the device, as when a file has shrunk.
    PastEnd,
    /// Another thread, task or interrupt handler is using the driver.
    Busy,
    /// A blocking call on an `AsyncCache` was made outside [`run`](crate::AsyncCache::run).
    NotAwaited,
    /// One step read more than the notes of the `AsyncCache` hold.
    StepTooLarge,
}

impl<E: fmt::Display> fmt::Display for DriverError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Driver(error) => return error.fmt(f),
            Self::PastEnd => "a read past the end of the device",
            Self::Busy => "the device is in use",
            Self::NotAwaited => "a call on an asynchronous device must be inside `run`",
            Self::StepTooLarge => "one step reads more than the cache's notes hold",
        })
    }
}

impl<E: core::error::Error> core::error::Error for DriverError<E> {}

#[cfg(feature = "embedded-io")]
impl<E> From<embedded_io::ReadExactError<E>> for DriverError<E> {
    fn from(error: embedded_io::ReadExactError<E>) -> Self {
        match error {
            embedded_io::ReadExactError::UnexpectedEof => Self::PastEnd,
            embedded_io::ReadExactError::Other(error) => Self::Driver(error),
        }
    }
}

/// Checks that a device of `size` bytes has the `len` from `offset` on, and gives their end.
pub(crate) fn end_of<E>(offset: u64, len: usize, size: u64) -> Result<u64, DriverError<E>> {
    offset.checked_add(len as u64).filter(|&end| end <= size).ok_or(DriverError::PastEnd)
}
