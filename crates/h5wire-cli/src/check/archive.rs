//! Finds the files in folders, and runs a job on many files at once.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::thread;

use anyhow::Result;
use h5wire_file::internal::may_be_hdf5;
use h5wire_reader::FileSource;
use walkdir::WalkDir;

/// How many files each thread may be ahead of the one that is printed next.
const FILES_AHEAD: usize = 16;

pub enum Found {
    /// The user named it.
    Named(PathBuf),
    /// It lies in a folder, and may be any kind of file.
    Inside(PathBuf),
    Unlisted(PathBuf, anyhow::Error),
}

/// The files that `paths` stand for, each folder's by name. Symbolic links to folders are not entered.
pub fn files(paths: &[PathBuf]) -> impl Iterator<Item = Found> + Send {
    paths.iter().flat_map(|path| {
        let is_folder = path.is_dir();
        let entries =
            is_folder.then(|| WalkDir::new(path).sort_by_file_name()).into_iter().flatten();
        let inside = entries.filter_map(move |entry| match entry {
            Ok(entry) => entry.path().is_file().then(|| Found::Inside(entry.into_path())),
            Err(error) => {
                let path = error.path().unwrap_or(path).to_owned();
                Some(Found::Unlisted(path, std::io::Error::from(error).into()))
            }
        });
        (!is_folder).then(|| Found::Named(path.clone())).into_iter().chain(inside)
    })
}

/// A file that does not open could be HDF5, so its check must say why it failed.
pub fn is_wanted(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().as_encoded_bytes();
    FileSource::open(path).map_or(true, |source| may_be_hdf5(&source, extension))
}

/// Runs `job` on `threads` threads, and shows `each` the results in the order of the items.
pub fn in_order<T: Send, U: Send>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    job: impl Fn(T) -> U + Sync,
    mut each: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    // A thread takes an item and the next place in line at once. The line's length bounds the memory.
    let (line, places) = mpsc::sync_channel::<mpsc::Receiver<U>>(threads * FILES_AHEAD);
    let queue = Mutex::new((items, Some(line)));
    let next = || {
        let (items, line) = &mut *queue.lock().ok()?;
        let (result, place) = mpsc::channel();
        let item =
            items.next().filter(|_| line.as_ref().is_some_and(|line| line.send(place).is_ok()));
        line.take_if(|_| item.is_none());
        Some((item?, result))
    };
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((item, result)) = next() {
                    result.send(job(item)).ok();
                }
            });
        }
        places.into_iter().try_for_each(|place| each(place.recv()?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_a_failure_stops_the_rest() {
        let mut seen = Vec::new();
        let slow =
            |item: u64| (0..item % 7 * 5000).map(std::hint::black_box).fold(item, |item, _| item);
        let outcome = in_order(0.., 3, slow, |item| {
            seen.push(item);
            anyhow::ensure!(item < 200);
            Ok(())
        });
        assert!(outcome.is_err() && seen.into_iter().eq(0..=200));
    }
}
