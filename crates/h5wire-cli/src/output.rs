//! Files that the program writes: whole or not at all, and never over another unasked.

use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

use crate::text::file_name;

/// A file that gets its name once it is [finished](Self::finish). On Linux it has none before, so
/// not even a signal leaves a part of it behind. It keeps the mode of a file that it replaces.
pub struct Output {
    file: BufWriter<AtomicWriteFile>,
    path: PathBuf,
    force: bool,
}

impl Output {
    pub fn create(path: &Path, force: bool, input: Option<&Path>) -> Result<Self> {
        let path = destination(path, force, input)?;
        let file = AtomicWriteFile::open(&path)
            .with_context(|| format!("cannot create {}", file_name(&path)))?;
        Ok(Self { file: BufWriter::new(file), path, force })
    }

    pub fn writer(&mut self) -> &mut (impl Write + Seek) {
        &mut self.file
    }

    pub fn finish(self) -> Result<()> {
        self.finish_with(&[])
    }

    pub fn finish_with(self, last_bytes: &[u8]) -> Result<()> {
        let Self { mut file, path, force } = self;
        // Another file may have taken the name meanwhile.
        destination(&path, force, None)?;
        let commit = || -> io::Result<()> {
            file.write_all(last_bytes)?;
            file.into_inner()?.commit()
        };
        commit().with_context(|| format!("cannot write {}", file_name(&path)))
    }
}

/// Where writing to `path` would put the file, behind any symbolic link, if that is allowed.
pub fn destination(path: &Path, force: bool, input: Option<&Path>) -> Result<PathBuf> {
    let name = file_name(path);
    let Ok(existing) = path.canonicalize() else {
        ensure!(force || !path.is_symlink(), "{name} exists; --force replaces it");
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(Path::is_dir), "cannot create {name}: its folder does not exist");
        return Ok(path.into());
    };
    let is_input = input.is_some_and(|input| input.canonicalize().is_ok_and(|it| it == existing));
    ensure!(!is_input, "{name} is the input, which is never overwritten");
    ensure!(!existing.is_dir(), "{name} is a folder; name a file");
    ensure!(existing.is_file(), "{name} is not a regular file");
    ensure!(force, "{name} exists; --force replaces it");
    Ok(existing)
}
