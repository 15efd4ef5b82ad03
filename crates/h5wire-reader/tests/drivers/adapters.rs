use embedded_io::{ErrorKind, ErrorType, SeekFrom};
use embedded_storage::nor_flash::{self, NorFlashErrorKind, ReadNorFlash, check_read};
use h5wire_reader::{
    AsyncCache, AsyncIoSource, DriverError, File, IoSource, NorFlashSource, Source,
};

use crate::card::block_on;
use crate::fixture;

struct Flash<const WORD: usize>(Vec<u8>);

impl<const WORD: usize> nor_flash::ErrorType for Flash<WORD> {
    type Error = NorFlashErrorKind;
}

impl<const WORD: usize> ReadNorFlash for Flash<WORD> {
    const READ_SIZE: usize = WORD;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        check_read(self, offset, bytes.len())?;
        assert_eq!(bytes.as_ptr().addr() % WORD.min(8), 0);
        bytes.copy_from_slice(&self.0[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

/// Gives a few bytes at a time, and fails once at one place after it has moved.
struct Stream {
    bytes: Vec<u8>,
    position: usize,
    fails_at: Option<usize>,
}

impl ErrorType for Stream {
    type Error = ErrorKind;
}

impl embedded_io::Read for Stream {
    fn read(&mut self, buf: &mut [u8]) -> Result<usize, ErrorKind> {
        let (rest, len) = (&self.bytes[self.position..], buf.len().min(7));
        let len = embedded_io::Read::read(&mut { rest }, &mut buf[..len]).unwrap();
        self.position += len;
        self.fails_at.take_if(|at| *at < self.position).map_or(Ok(len), |_| Err(ErrorKind::Other))
    }
}

impl embedded_io::Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> Result<u64, ErrorKind> {
        self.position = match to {
            SeekFrom::Start(offset) => offset as usize,
            SeekFrom::End(0) => self.bytes.len(),
            _ => return Err(ErrorKind::Unsupported),
        };
        Ok(self.position as u64)
    }
}

impl embedded_io_async::Read for Stream {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, ErrorKind> {
        embedded_io::Read::read(self, buf)
    }
}

impl embedded_io_async::Seek for Stream {
    async fn seek(&mut self, to: SeekFrom) -> Result<u64, ErrorKind> {
        embedded_io::Seek::seek(self, to)
    }
}

fn check<E: std::fmt::Debug>(source: &impl Source<Error = DriverError<E>>, bytes: &[u8]) {
    for (offset, len) in (0..bytes.len() + 40).step_by(5).zip([1, 64, 3, 600].into_iter().cycle()) {
        let mut buf = vec![0; len + 1];
        let buf = &mut buf[offset % 2..][..len];
        match (source.read_at(offset as u64, buf), bytes.get(offset..offset + len)) {
            (Ok(()), Some(expected)) => assert_eq!(buf, expected),
            (Err(DriverError::PastEnd), None) => {}
            (outcome, _) => panic!("{outcome:?} for {len} bytes at {offset}"),
        }
    }
    assert_eq!(File::open(source).unwrap().dataset("run/temperature").unwrap().shape(), [40, 30]);
}

#[test]
fn flash_is_read_in_its_own_words_from_any_range() {
    fn with<const WORD: usize>(bytes: &[u8]) {
        let mut flash = [&[0xff; 13], bytes].concat();
        flash.resize(flash.len().next_multiple_of(WORD), 0xff);
        let too_long = 0..flash.len() as u32 + 1;
        assert!(NorFlashSource::new(Flash::<WORD>(flash.clone()), too_long).is_none());
        let source = NorFlashSource::new(Flash::<WORD>(flash), 13..13 + bytes.len() as u32);
        check(&source.unwrap(), bytes);
    }
    let bytes = fixture("example");
    with::<1>(&bytes);
    with::<4>(&bytes);
    with::<256>(&bytes);
}

#[test]
fn a_stream_is_sought_again_after_it_failed() {
    let bytes = fixture("example");
    let stream = || Stream { bytes: bytes.clone(), position: 0, fails_at: Some(20) };
    let source = IoSource::new(stream()).unwrap();
    assert!(File::open(&source).is_err());
    check(&source, &bytes);

    block_on(async {
        let cache = AsyncCache::<_, 512, 1>::new(AsyncIoSource::new(stream()).await.unwrap());
        assert!(cache.open().await.is_err());
        let dataset = cache.dataset(&cache.open().await.unwrap(), "run/temperature").await;
        assert_eq!(dataset.unwrap().shape(), [40, 30]);
    });
}
