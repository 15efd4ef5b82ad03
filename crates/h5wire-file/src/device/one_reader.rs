//! The device of `h5wire/full`. It is the very type that the validator reads from there, so the
//! module holds one copy of the generic reader and not two. It has no threads, and JavaScript keeps
//! the cause of a failure.

use alloc::string::ToString;
use core::fmt;

use h5wire_reader::{OutOfRange, Source};

use super::{BoxedError, Halt};
use crate::SparseError;

pub(crate) type DeviceError = Halt;
pub(super) type Device = dyn Source<Error = Halt>;

/// The module opens no other file, where nearly all sources are, and the algebra of mappings is large.
pub(crate) const READS_VIRTUAL: bool = false;

pub(crate) fn boxed(error: DeviceError) -> BoxedError {
    error.to_string().into()
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the source failed")
    }
}

macro_rules! causes {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Halt {
            fn from(_: $cause) -> Self {
                Self::Device
            }
        }
    )*};
}
causes!(&str, OutOfRange, SparseError);

/// What a source must be, to become a `Device`.
#[cfg(feature = "codecs")]
pub(crate) trait Shareable {}
#[cfg(feature = "codecs")]
impl<T: ?Sized> Shareable for T {}
