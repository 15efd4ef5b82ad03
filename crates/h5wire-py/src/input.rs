//! A path, bytes or a file object as a source.

use std::path::PathBuf;

use h5wire_file::{FolderResolver, Source};
use h5wire_reader::{FileSource, PageCache};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::failure::os_error;

const PAGE: usize = 4096;
const PAGES: usize = 32;

/// What the caller gave.
#[derive(FromPyObject)]
pub(crate) enum Given {
    Memory(PyBackedBytes),
    /// A function of an offset and a length, and the size.
    Stream(Py<PyAny>, u64),
    Path(PathBuf),
}

/// One type for them all, so that the validator is compiled once.
pub(crate) enum Input {
    Memory(PyBackedBytes),
    Stream(Box<PageCache<Stream, PAGE, PAGES>>),
    Disk(FileSource),
}

pub(crate) struct Stream {
    read: Py<PyAny>,
    size: u64,
}

impl Given {
    pub(crate) fn open(self) -> PyResult<Input> {
        Ok(match self {
            Self::Memory(bytes) => Input::Memory(bytes),
            Self::Stream(read, size) => Input::Stream(PageCache::new(Stream { read, size }).into()),
            Self::Path(path) => Input::Disk(
                FileSource::open(&path)
                    .map_err(|cause| os_error(&cause, format!("{}: {cause}", path.display())))?,
            ),
        })
    }
}

pub(crate) fn resolver(folders: &[PathBuf]) -> PyResult<Option<FolderResolver>> {
    let resolver = (!folders.is_empty()).then(|| FolderResolver::new(folders)).transpose();
    resolver.map_err(|cause| os_error(&cause, format!("follow={folders:?}: {cause}")))
}

impl Source for Stream {
    type Error = PyErr;

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> PyResult<()> {
        let bytes: PyBackedBytes = Python::attach(|py| {
            PyResult::Ok(self.read.bind(py).call1((offset, buf.len()))?.extract()?)
        })?;
        let shrank = |_| PyOSError::new_err("the file shrank while it was read");
        bytes[..].read_at(0, buf).map_err(shrank)
    }
}

impl Source for Input {
    type Error = PyErr;

    fn size(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes[..].size(),
            Self::Stream(stream) => stream.size(),
            Self::Disk(file) => file.size(),
        }
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> PyResult<()> {
        match self {
            Self::Memory(bytes) => {
                bytes[..].read_at(offset, buf).map_err(|it| PyOSError::new_err(it.to_string()))
            }
            Self::Stream(stream) => stream.read_at(offset, buf),
            Self::Disk(file) => Ok(file.read_at(offset, buf)?),
        }
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        match self {
            Self::Memory(bytes) => bytes[..].lend(offset, len),
            Self::Stream(_) => None,
            Self::Disk(file) => file.lend(offset, len),
        }
    }
}
