//! A device that threads share, and that keeps its own errors.

use h5wire_reader::Source;

use super::BoxedError;

pub(crate) type DeviceError = BoxedError;
pub(super) type Device = dyn Source<Error = DeviceError> + Send + Sync;

pub(crate) const READS_VIRTUAL: bool = true;

pub(crate) fn boxed(error: DeviceError) -> BoxedError {
    error
}

/// What a source must be, to become a `Device`.
#[cfg(feature = "codecs")]
pub(crate) trait Shareable: Send + Sync {}
#[cfg(feature = "codecs")]
impl<T: Send + Sync + ?Sized> Shareable for T {}
