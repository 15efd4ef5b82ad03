//! A file of the operating system as a source.
//!
//! Each page has one slot in the cache. The first page to ask for a slot stays for good, so it can
//! be lent to any thread with no lock and no copy. Later pages take turns in the slot's spare place.
//! Where pages are asked for in a row, the rest of their shelf is read in one call, and stays too.

use core::{array, fmt};
use std::boxed::Box;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::vec::Vec;
use std::{fs, vec};

use h5wire::internal::checked;

use super::{Source, copy};

#[cfg(unix)]
const PIPE: &str = "HDF5 cannot be read from a pipe; save it to a file";

const PAGE: usize = 4096;
/// Slots are made a shelf at a time, so that opening a file costs next to nothing.
const SLOTS_ON_SHELF: usize = 64;
const SHELVES: usize = 64;
/// This many pages in a row start a read ahead.
const ROW: usize = 4;

/// A file on disk, behind a page cache of at most 48 MiB. Threads can share it.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/example.h5");
/// let source = h5wire_reader::FileSource::open(path)?;
/// let file = h5wire_reader::File::open(&source)?;
/// assert_eq!(file.object("run/temperature")?.shape()?, [40, 30]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct FileSource {
    file: fs::File,
    size: u64,
    shelves: Box<[OnceLock<Box<Shelf>>; SHELVES]>,
}

struct Shelf {
    slots: [Slot; SLOTS_ON_SHELF],
    ahead: OnceLock<Page>,
}

#[derive(Default)]
struct Slot {
    kept: OnceLock<Page>,
    spare: Mutex<Page>,
}

/// The default holds no byte.
#[derive(Default)]
struct Page {
    start: u64,
    bytes: Vec<u8>,
}

impl Page {
    #[inline]
    fn get(&self, offset: u64, len: usize) -> Option<&[u8]> {
        self.bytes.lend(offset.checked_sub(self.start)?, len)
    }
}

impl FileSource {
    /// Opens the file at `path` for reading.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        // Opening a named pipe would wait for its writer.
        #[cfg(unix)]
        if std::os::unix::fs::FileTypeExt::is_fifo(&fs::metadata(&path)?.file_type()) {
            return Err(io::Error::new(io::ErrorKind::NotSeekable, PIPE));
        }
        let mut file = fs::File::open(path)?;
        if file.metadata()?.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // Unlike the metadata, this knows a block device's size and refuses a pipe.
        let size = file.seek(io::SeekFrom::End(0))?;
        Ok(Self { file, size, shelves: Box::new([const { OnceLock::new() }; SHELVES]) })
    }

    /// The shelf of the page that `offset` lies in, and the page's place on it.
    #[inline]
    fn shelf(&self, offset: u64) -> Option<(&Shelf, usize)> {
        let index = (checked(offset) / PAGE % (SHELVES * SLOTS_ON_SHELF)).to::<usize>()?;
        let empty = || Shelf { slots: array::from_fn(|_| Slot::default()), ahead: OnceLock::new() };
        let shelf = self.shelves.get(index / SLOTS_ON_SHELF)?.get_or_init(|| Box::new(empty()));
        Some((shelf, index % SLOTS_ON_SHELF))
    }

    /// Reads `count` pages, from the one that `offset` lies in.
    #[cold]
    fn pages(&self, offset: u64, count: usize) -> io::Result<Page> {
        let start = (checked(offset) / PAGE * PAGE).get().unwrap_or(0);
        let (left, len) = (self.size.saturating_sub(start), PAGE.saturating_mul(count));
        let mut bytes = vec![0; usize::try_from(left).map_or(len, |left| left.min(len))];
        self.read_disk(start, &mut bytes)?;
        Ok(Page { start, bytes })
    }

    /// Reads a page whose slot is empty. A failure is met again, and reported, by `read_at`.
    #[cold]
    fn keep<'a>(&self, shelf: &'a Shelf, place: usize, offset: u64) -> Option<&'a Page> {
        let (before, rest) = shelf.slots.split_at_checked(place)?;
        let is_near = |page: &Page| page.start.abs_diff(offset) < (PAGE * (ROW + 1)) as u64;
        let is_in_row = (before.last_chunk::<ROW>())
            .is_some_and(|row| row.iter().all(|slot| slot.kept.get().is_some_and(is_near)));
        let (home, count) = match is_in_row && shelf.ahead.get().is_none() {
            true => (&shelf.ahead, rest.len()),
            false => (&rest.first()?.kept, 1),
        };
        self.pages(offset, count).ok().map(|page| home.get_or_init(|| page))
    }

    /// Fills a buffer whose bytes lie in one page.
    fn read_cached(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        if let Some(bytes) = self.lend(offset, buf.len()) {
            copy(bytes, buf);
            return Ok(());
        }
        let slot = self.shelf(offset).and_then(|(shelf, place)| shelf.slots.get(place));
        let Some(slot) = slot else { return self.read_disk(offset, buf) };
        let mut spare = slot.spare.lock().unwrap_or_else(PoisonError::into_inner);
        if spare.get(offset, buf.len()).is_none() {
            *spare = self.pages(offset, 1)?;
        }
        copy(spare.get(offset, buf.len()).ok_or(io::ErrorKind::UnexpectedEof)?, buf);
        Ok(())
    }

    #[cfg(unix)]
    fn read_disk(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, buf, offset).map_err(explain_end)
    }

    #[cfg(not(unix))]
    fn read_disk(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        static POSITION: Mutex<()> = Mutex::new(());
        let _alone = POSITION.lock().unwrap_or_else(PoisonError::into_inner);
        (&self.file).seek(io::SeekFrom::Start(offset))?;
        io::Read::read_exact(&mut &self.file, buf).map_err(explain_end)
    }
}

impl crate::internal::methods::FileSourceMethods for FileSource {
    fn file(&self) -> &fs::File {
        &self.file
    }

    fn read_uncached(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        self.read_disk(offset, buf)
    }
}

/// A read past the end says what happened, since no caller asks for more than the size at opening.
fn explain_end(error: io::Error) -> io::Error {
    match error.kind() {
        kind @ io::ErrorKind::UnexpectedEof => {
            io::Error::new(kind, "the file shrank while it was read")
        }
        _ => error,
    }
}

/// The bytes from `offset` to the end of its page.
#[inline]
fn rest_of_page(offset: u64) -> usize {
    (checked(PAGE) - checked(offset) % PAGE).to().unwrap_or(0)
}

impl fmt::Debug for FileSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileSource").field("file", &self.file).finish_non_exhaustive()
    }
}

impl Source for FileSource {
    type Error = io::Error;

    #[inline]
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        if buf.len() > PAGE {
            return self.read_disk(offset, buf);
        }
        let (front, back) = buf.split_at_mut(rest_of_page(offset).min(buf.len()));
        self.read_cached(offset, front)?;
        match back {
            [] => Ok(()),
            _ => self.read_cached(offset.saturating_add(front.len() as u64), back),
        }
    }

    #[inline]
    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        // Longer ranges are data, which is read once.
        let (shelf, place) = self.shelf(offset).filter(|_| len <= PAGE)?;
        if let Some(bytes) = shelf.ahead.get().and_then(|ahead| ahead.get(offset, len)) {
            return Some(bytes);
        }
        match shelf.slots.get(place).filter(|_| len <= rest_of_page(offset))?.kept.get() {
            Some(page) => page.get(offset, len),
            None => self.keep(shelf, place, offset)?.get(offset, len),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_read_pages_that_share_a_slot() {
        let cached = PAGE * SHELVES * SLOTS_ON_SHELF;
        let whole: Vec<u8> = (0..251).collect::<Vec<_>>().repeat(3 * cached / 251);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &whole).unwrap();
        let (source, whole) = (&FileSource::open(&file).unwrap(), &whole);
        std::thread::scope(|scope| {
            for offset in [PAGE - 9, cached + PAGE - 9, 2 * cached + 5] {
                scope.spawn(move || {
                    for len in 0..500 {
                        let mut buf = vec![0; len];
                        source.read_at(offset as u64, &mut buf).unwrap();
                        assert_eq!(buf, whole[offset..offset + len]);
                    }
                });
            }
        });
    }

    #[test]
    fn pages_in_a_row_are_read_ahead_up_to_the_files_end() {
        let whole: Vec<u8> = (0..251).collect::<Vec<_>>().repeat(1500);
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &whole).unwrap();
        let (source, mut buf) = (FileSource::open(&file).unwrap(), [0; 100]);
        for (want, offset) in whole.chunks_exact(100).zip((0..).step_by(100)) {
            source.read_at(offset, &mut buf).unwrap();
            assert_eq!(buf, want);
        }
        let across = |page: usize| source.lend((page * PAGE - 1) as u64, 2).is_some();
        assert_eq!([ROW, ROW + 1, SLOTS_ON_SHELF + ROW + 1].map(across), [false, true, true]);
    }

    #[test]
    fn reads_give_the_files_bytes_and_none_past_its_end() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/example.h5");
        let (source, whole) = (FileSource::open(path).unwrap(), fs::read(path).unwrap());
        for (offset, len) in (0..whole.len() + 99).step_by(7).zip([1, 40, 9000].into_iter().cycle())
        {
            let mut buf = vec![0; len];
            let got = source.read_at(offset as u64, &mut buf).ok().map(|()| &buf[..]);
            assert_eq!(got, whole.get(offset..offset + len));
        }
    }
}
