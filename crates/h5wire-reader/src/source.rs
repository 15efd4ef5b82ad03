//! Where a file's bytes come from.

#[cfg(feature = "std")]
mod file;
mod page_cache;

use core::fmt;

#[cfg(feature = "std")]
pub use file::FileSource;
pub use page_cache::PageCache;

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
}

/// Copies as many bytes as both slices have. Unlike `copy_from_slice`, it has no panic path.
#[inline]
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}
