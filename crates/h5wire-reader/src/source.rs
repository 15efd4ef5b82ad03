//! Where a file's bytes come from.

pub(crate) mod driver;
#[cfg(feature = "std")]
mod file;
#[cfg(feature = "embedded-io")]
mod io;
mod lock;
#[cfg(feature = "embedded-storage")]
mod nor_flash;
mod page_cache;
pub(crate) mod pages;

use core::fmt;

pub use driver::DriverError;
#[cfg(feature = "std")]
pub use file::FileSource;
#[cfg(feature = "embedded-io")]
pub use io::IoSource;
#[cfg(feature = "embedded-storage")]
pub use nor_flash::NorFlashSource;
pub use page_cache::PageCache;

use crate::Feature;
use crate::awaited::{Answer, Question};

/// Bytes that can be read at any offset.
///
/// The reader asks for a few bytes at a time, and never for any past [`size`](Self::size). Put a
/// [`PageCache`] in front of a device for which small reads are slow.
pub trait Source {
    /// What a read can fail with. It reaches the caller as [`Error::Device`](crate::Error::Device).
    type Error;

    /// The number of bytes.
    fn size(&self) -> u64;

    /// Fills `buf` with the bytes from `offset` on.
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error>;

    /// The `len` bytes from `offset` on, if they are in memory and need no copy.
    #[inline]
    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        let _ = (offset, len);
        None
    }

    /// How `h5wire-file` and the validator serve cache images and filtered heaps, which the reader
    /// alone refuses. Other sources leave this as it is.
    #[doc(hidden)]
    #[inline(always)]
    fn overlay(&self) -> Option<&dyn crate::internal::Overlay<Self::Error>> {
        None
    }

    /// How `h5wire-file`'s sparse source learns of reads ahead of time. A source that wraps another
    /// passes this on, and others leave it as it is.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(&self) -> Option<&dyn crate::internal::Prefetch> {
        None
    }

    /// Whether the reader may use a feature on this source. If a type always says no, the feature's
    /// code is left out for it: see [`profile`](crate::profile). A source that wraps another
    /// passes the question on.
    #[inline(always)]
    fn allows(&self, feature: Feature) -> bool {
        let _ = feature;
        true
    }

    /// Only an `AsyncCache` has answers: no other crate can name a question.
    #[doc(hidden)]
    #[inline(always)]
    fn answer(&self, _: Question) -> Option<crate::Result<Answer, Self>> {
        None
    }
}

/// The error of a slice: a read past its end. The reader never makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfRange;

impl fmt::Display for OutOfRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a read past the end of the bytes")
    }
}

impl core::error::Error for OutOfRange {}

impl Source for [u8] {
    type Error = OutOfRange;

    #[inline]
    fn size(&self) -> u64 {
        self.len() as u64
    }

    #[inline]
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), OutOfRange> {
        copy(self.lend(offset, buf.len()).ok_or(OutOfRange)?, buf);
        Ok(())
    }

    #[inline]
    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.get(usize::try_from(offset).ok()?..)?.get(..len)
    }
}

impl<S: Source + ?Sized> Source for &S {
    type Error = S::Error;

    #[inline]
    fn size(&self) -> u64 {
        S::size(self)
    }

    #[inline]
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), S::Error> {
        S::read_at(self, offset, buf)
    }

    #[inline]
    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        S::lend(self, offset, len)
    }

    #[inline(always)]
    fn overlay(&self) -> Option<&dyn crate::internal::Overlay<S::Error>> {
        S::overlay(self)
    }

    #[inline(always)]
    fn prefetch(&self) -> Option<&dyn crate::internal::Prefetch> {
        S::prefetch(self)
    }

    #[inline(always)]
    fn allows(&self, feature: Feature) -> bool {
        S::allows(self, feature)
    }

    #[inline(always)]
    fn answer(&self, question: Question) -> Option<crate::Result<Answer, S>> {
        S::answer(self, question)
    }
}

/// Lets threads share a source that is not `Sync`.
#[cfg(feature = "std")]
impl<S: Source + ?Sized> Source for std::sync::Mutex<S> {
    type Error = S::Error;

    fn size(&self) -> u64 {
        self.lock().unwrap_or_else(std::sync::PoisonError::into_inner).size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), S::Error> {
        self.lock().unwrap_or_else(std::sync::PoisonError::into_inner).read_at(offset, buf)
    }

    fn allows(&self, feature: Feature) -> bool {
        self.lock().unwrap_or_else(std::sync::PoisonError::into_inner).allows(feature)
    }
}

/// Copies as many bytes as both slices have. Unlike `copy_from_slice`, it has no panic path.
#[inline]
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}
