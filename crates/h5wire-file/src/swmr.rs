//! A file that a single-writer, multiple-reader writer holds.
//!
//! The writer changes structures in place and appends to the file, in an order that leaves each
//! pointer valid when it is seen. So a reader must cache nothing, must not go by the size that the
//! file had earlier, and must read again what it caught half written, as a checksum shows.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use h5wire_reader::internal::methods::*;
use h5wire_reader::internal::{Survey, has_swmr_writer};
use h5wire_reader::{FileSource, Source};

use crate::read::copies::part_mut;
use crate::salvage::Heedless;
use crate::{ErrorKind, File, Options, Result};

/// How much the writer may append during one step of a read.
const GROWTH: u64 = 64 << 20;
/// A file that was not written for this long has damage, not a race.
const QUIET: Duration = Duration::from_secs(2);
/// Each waits a millisecond longer than the one before.
const RETRIES: u64 = 30;

/// The file's bytes as they are now, with zeros behind them, as libhdf5 sees them.
#[derive(Clone)]
pub(crate) struct Growing(pub(crate) Arc<FileSource>);

/// Opens a file on disk, as one that is growing if its superblock says so.
pub(crate) fn open(source: FileSource, options: Options) -> Result<File> {
    // The writer seldom updates the superblock, and its flag is all that is needed of it.
    let superblock = Survey::open(&source, &mut Heedless).map(|(_, superblock)| superblock);
    if !superblock.is_ok_and(|superblock| has_swmr_writer(&superblock)) {
        return options.open_source(source);
    }
    let growing = Growing(Arc::new(source));
    let options = Options { growing: Some(growing.clone()), ..options };
    growing.retrying(|| options.clone().open_source(growing.clone()))
}

impl Growing {
    pub(crate) fn written_size(&self) -> u64 {
        self.0.file().metadata().map_or(self.0.size(), |now| now.len())
    }

    /// Repeats a step that may have met a structure while it was being written.
    pub(crate) fn retrying<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        let is_being_written = || {
            let modified = self.0.file().metadata().and_then(|now| now.modified());
            modified.is_ok_and(|time| time.elapsed().unwrap_or_default() < QUIET)
        };
        for pause in 0..RETRIES {
            match step() {
                Err(error) if error.kind() == ErrorKind::Corrupt && is_being_written() => {
                    thread::sleep(Duration::from_millis(pause));
                }
                outcome => return outcome,
            }
        }
        step()
    }
}

impl Source for Growing {
    type Error = io::Error;

    fn size(&self) -> u64 {
        self.written_size().saturating_add(GROWTH)
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        if self.0.read_uncached(offset, buf).is_ok() {
            return Ok(());
        }
        buf.fill(0);
        let written = self.written_size().saturating_sub(offset).min(buf.len() as u64);
        self.0.read_uncached(offset, part_mut(buf, 0, written))
    }
}
