//! `embedded-io-async`'s streams as a source.

use embedded_io_async::{Read, Seek, SeekFrom};

use crate::AsyncSource;

/// A stream of `embedded-io-async` as an [`AsyncSource`], to put behind an
/// [`AsyncCache`](crate::AsyncCache).
#[derive(Debug)]
pub struct AsyncIoSource<R> {
    stream: R,
    size: u64,
    /// Unknown after a read that failed or was dropped.
    position: Option<u64>,
}

impl<R: Read + Seek> AsyncIoSource<R> {
    /// Takes a stream that holds an HDF5 file, and seeks to its end to learn its size.
    pub async fn new(mut stream: R) -> Result<Self, R::Error> {
        let size = stream.seek(SeekFrom::End(0)).await?;
        Ok(Self { stream, size, position: Some(size) })
    }

    /// Gives the stream back.
    pub fn into_inner(self) -> R {
        self.stream
    }
}

impl<R: Read + Seek> AsyncSource for AsyncIoSource<R> {
    type Error = embedded_io_async::ReadExactError<R::Error>;

    fn size(&self) -> u64 {
        self.size
    }

    async fn read_at(&mut self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error> {
        if self.position.take() != Some(offset) {
            self.stream.seek(SeekFrom::Start(offset)).await?;
        }
        self.stream.read_exact(buf).await?;
        self.position = offset.checked_add(buf.len() as u64);
        Ok(())
    }
}
