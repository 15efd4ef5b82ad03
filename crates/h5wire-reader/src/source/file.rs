//! A file of the operating system as a source.

use core::cell::RefCell;
use core::fmt;
use core::ops::Range;
use std::io::{self, Seek};
use std::path::Path;
use std::vec::Vec;
use std::{fs, vec};

use h5wire::internal::checked;

use super::Source;
use super::page_cache::{Slot, read_through};

const PAGE: usize = 4096;
const WAYS: usize = 4;
const SETS: usize = 1024;

/// A file on disk, behind a page cache of at most 16 MiB.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/example.h5");
/// let source = h5wire_reader::FileSource::open(path)?;
/// let file = h5wire_reader::File::open(&source)?;
/// assert_eq!(file.object("run/temperature")?.shape()?, [40, 30]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct FileSource {
    disk: Disk,
    cache: RefCell<Cache>,
}

struct Cache {
    slots: Vec<[Slot; WAYS]>,
    bytes: Vec<u8>,
    /// The offset of the page that was read last, and where in `bytes` it is. Most reads stay in it.
    recent: (u64, Range<usize>),
}

impl Cache {
    #[inline]
    fn recent(&self, offset: u64, len: usize) -> Option<&[u8]> {
        let (start, place) = &self.recent;
        let skip = usize::try_from(offset.checked_sub(*start)?).ok()?;
        self.bytes.get(place.clone())?.get(skip..)?.get(..len)
    }

    #[inline(never)]
    fn read(&mut self, disk: &Disk, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let pages = self.bytes.as_chunks_mut().0.as_chunks_mut().0;
        let outcome = read_through::<_, PAGE, WAYS>(disk, &mut self.slots, pages, offset, buf);
        let start = offset & (PAGE as u64).wrapping_neg();
        self.recent = (start, self.place_of(start, disk.size).unwrap_or_default());
        outcome
    }

    fn place_of(&self, start: u64, file_size: u64) -> Option<Range<usize>> {
        let set = (checked(start) / PAGE).to::<usize>()? & self.slots.len().wrapping_sub(1);
        let way = self.slots.get(set)?.iter().position(|slot| slot.holds(start))?;
        let at = (checked(set) * WAYS + way) * PAGE;
        Some(at.to()?..(at + file_size.checked_sub(start)?.min(PAGE as u64)).to()?)
    }
}

impl FileSource {
    /// Opens the file at `path` for reading.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = fs::File::open(path)?;
        if file.metadata()?.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // Unlike the metadata, this knows a block device's size and refuses a pipe.
        let size = file.seek(io::SeekFrom::End(0))?;
        let sets_to_hold_it = usize::try_from(size.div_ceil((PAGE * WAYS) as u64));
        let sets = sets_to_hold_it.map_or(SETS, |sets| sets.min(SETS)).next_power_of_two();
        let cache = Cache {
            slots: vec![[Slot::EMPTY; WAYS]; sets],
            bytes: vec![0; sets.wrapping_mul(PAGE * WAYS)],
            recent: (0, 0..0),
        };
        Ok(Self { disk: Disk { file, size }, cache: RefCell::new(cache) })
    }
}

impl fmt::Debug for FileSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileSource").field("file", &self.disk.file).finish_non_exhaustive()
    }
}

impl Source for FileSource {
    type Error = io::Error;

    #[inline]
    fn size(&self) -> u64 {
        self.disk.size
    }

    #[inline]
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let mut cache = self.cache.borrow_mut();
        match cache.recent(offset, buf.len()) {
            Some(bytes) => buf.copy_from_slice(bytes),
            None => cache.read(&self.disk, offset, buf)?,
        }
        Ok(())
    }
}

struct Disk {
    file: fs::File,
    size: u64,
}

impl Source for Disk {
    type Error = io::Error;

    fn size(&self) -> u64 {
        self.size
    }

    #[cfg(unix)]
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, buf, offset)
    }

    #[cfg(not(unix))]
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        (&self.file).seek(io::SeekFrom::Start(offset))?;
        io::Read::read_exact(&mut &self.file, buf)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
