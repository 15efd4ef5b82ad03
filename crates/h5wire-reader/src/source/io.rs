//! `embedded-io`'s streams as a source.

use core::fmt;

use embedded_io::{Read, Seek, SeekFrom};

use super::Source;
use super::driver::{DriverError, end_of};
use super::lock::Lock;

/// A stream of `embedded-io` as a [`Source`], such as a file that `embedded-sdmmc` has opened on a
/// FAT volume. Put a [`PageCache`](crate::PageCache) in front, since a seek can walk the FAT.
///
/// `examples/fat_volume.rs` is a whole program.
pub struct IoSource<R> {
    size: u64,
    /// With its position, if that is known.
    stream: Lock<(R, Option<u64>)>,
}

impl<R: Read + Seek> IoSource<R> {
    /// Takes a stream that holds an HDF5 file, and seeks to its end to learn its size.
    pub fn new(mut stream: R) -> Result<Self, R::Error> {
        let size = stream.seek(SeekFrom::End(0))?;
        Ok(Self { size, stream: Lock::new((stream, Some(size))) })
    }

    /// Gives the stream back.
    pub fn into_inner(self) -> R {
        self.stream.into_inner().0
    }
}

impl<R> fmt::Debug for IoSource<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IoSource").field("size", &self.size).finish_non_exhaustive()
    }
}

impl<R: Read + Seek> Source for IoSource<R> {
    type Error = DriverError<R::Error>;

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error> {
        let end = end_of(offset, buf.len(), self.size)?;
        let (stream, position) = &mut *self.stream.try_lock().ok_or(DriverError::Busy)?;
        if position.take() != Some(offset) {
            stream.seek(SeekFrom::Start(offset)).map_err(DriverError::Driver)?;
        }
        stream.read_exact(buf)?;
        *position = Some(end);
        Ok(())
    }
}
