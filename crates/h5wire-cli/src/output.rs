//! Files that the program writes: whole or not at all, and never over another unasked.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::text::file_name;

/// A file under a temporary name, which is removed unless it is [finished](Self::finish).
pub struct Output {
    file: BufWriter<NamedTempFile>,
    path: PathBuf,
    force: bool,
}

impl Output {
    pub fn create(path: &Path, force: bool, input: Option<&Path>) -> Result<Self> {
        let path = destination(path, force, input)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".h5wire-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let folder = path.parent().unwrap_or(&path);
        let file = builder
            .tempfile_in(folder)
            .map_err(|error| io::Error::from(error.kind()))
            .with_context(|| format!("cannot create {}", file_name(&path)))?;
        Ok(Self { file: BufWriter::new(file), path, force })
    }

    pub fn writer(&mut self) -> &mut impl Write {
        &mut self.file
    }

    pub fn finish(self) -> Result<()> {
        self.finish_with(&[])
    }

    pub fn finish_with(self, last_bytes: &[u8]) -> Result<()> {
        let Self { mut file, path, force } = self;
        let persist = || -> io::Result<fs::File> {
            file.write_all(last_bytes)?;
            let file = file.into_inner()?;
            Ok(if force { file.persist(&path) } else { file.persist_noclobber(&path) }?)
        };
        persist().map(drop).with_context(|| format!("cannot write {}", file_name(&path)))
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
