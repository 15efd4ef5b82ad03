//! A file of the operating system as a source.

use core::cell::RefCell;
use core::fmt;
use std::io::{self, Seek};
use std::path::Path;
use std::vec::Vec;
use std::{fs, vec};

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
    cache: RefCell<(Vec<[Slot; WAYS]>, Vec<u8>)>,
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
        let cache = (vec![[Slot::EMPTY; WAYS]; sets], vec![0; sets.wrapping_mul(PAGE * WAYS)]);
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

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let (slots, bytes) = &mut *self.cache.borrow_mut();
        let pages = bytes.as_chunks_mut().0.as_chunks_mut().0;
        read_through::<_, PAGE, WAYS>(&self.disk, slots, pages, offset, buf)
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
