//! A fault of the file, or of the device that holds it.

use core::fmt;

use crate::{OutOfRange, Source};

/// The result of reading from a source of type `S`.
pub type Result<T, S = [u8]> = core::result::Result<T, Error<<S as Source>::Error>>;

/// The result of a step that reads nothing.
pub(crate) type Checks<T = ()> = h5wire::Result<T>;

/// What a read can fail with. `E` is the source's own error. New faults are new
/// [`Reason`](h5wire::Reason)s, so these two variants stay the only ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<E = OutOfRange> {
    /// The file is at fault, or does not have what was asked for.
    Format(h5wire::Error),
    /// The source failed. The same call can be tried again.
    Device(E),
}

impl<E> Error<E> {
    /// The error, unless it is the device's.
    pub fn format(&self) -> Option<h5wire::Error> {
        match *self {
            Self::Format(error) => Some(error),
            Self::Device(_) => None,
        }
    }
}

impl<E> From<h5wire::Error> for Error<E> {
    #[inline]
    fn from(error: h5wire::Error) -> Self {
        Self::Format(error)
    }
}

impl<E: fmt::Display> fmt::Display for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Format(error) => error.fmt(f),
            Self::Device(error) => error.fmt(f),
        }
    }
}

impl<E: core::error::Error> core::error::Error for Error<E> {}
