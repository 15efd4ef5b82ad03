//! A resolver that stays inside the folders that it was given.

use std::io;
use std::path::{Path, PathBuf};
use std::vec::Vec;

use h5wire_reader::FileSource;

use super::{Resolved, Resolver};

const OUTSIDE: &str = "it lies outside the folder that may be read";

/// Opens regular files in or under some folders, and refuses what leads out of them by `..`, an
/// absolute path or a symbolic link.
///
/// A name is tried beside the file that holds it, and then in each folder. As in libhdf5, an
/// absolute path is also tried by its last part.
///
/// ```no_run
/// use h5wire_file::{FolderResolver, Options};
///
/// let file = Options::new().resolver(FolderResolver::new(["scans"])?).open("scans/master.h5")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct FolderResolver {
    /// With no symbolic link in them.
    folders: Vec<PathBuf>,
}

impl FolderResolver {
    /// A resolver for these folders, which must exist.
    pub fn new(folders: impl IntoIterator<Item: AsRef<Path>>) -> io::Result<Self> {
        let real = |folder: &Path| match folder.canonicalize()? {
            real if real.is_dir() => Ok(real),
            _ => Err(io::Error::from(io::ErrorKind::NotADirectory)),
        };
        Ok(Self {
            folders: folders.into_iter().map(|it| real(it.as_ref())).collect::<Result<_, _>>()?,
        })
    }
}

impl Resolver for FolderResolver {
    fn resolve(&self, name: &[u8], named_by: &[u8]) -> Resolved {
        // The writer may have been another system than this one.
        let is_absolute = matches!(name, [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]);
        let last_part = name.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
        let relative = path(if is_absolute { last_part } else { name });
        // A look at a network path would already reach out.
        let as_stored = (is_absolute && !matches!(name, [_, b'/' | b'\\', ..])).then(|| path(name));
        let beside = path(named_by);
        let folders = beside.parent().into_iter().chain(self.folders.iter().map(PathBuf::as_path));

        let is_inside = |real: &Path| self.folders.iter().any(|folder| real.starts_with(folder));
        let mut answer = Resolved::absent();
        for candidate in as_stored.into_iter().chain(folders.map(|folder| folder.join(&relative))) {
            let Ok(real) = candidate.canonicalize() else {
                // A name that starts by leading out is refused whether or not it exists.
                let nearest = candidate.ancestors().find_map(|folder| folder.canonicalize().ok());
                if relative.starts_with("..") && nearest.is_some_and(|folder| !is_inside(&folder)) {
                    answer = Resolved::refused(OUTSIDE);
                }
                continue;
            };
            if !is_inside(&real) {
                answer = Resolved::refused(OUTSIDE);
            } else if !real.is_file() {
                answer = Resolved::refused("it is not a regular file");
            } else {
                let name = real.as_os_str().as_encoded_bytes();
                return FileSource::open(&real)
                    .map_or_else(Resolved::failed, |it| Resolved::found(name, it));
            }
        }
        answer
    }
}

fn path(bytes: &[u8]) -> PathBuf {
    cfg_select! {
        unix => <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into(),
        _ => std::string::String::from_utf8_lossy(bytes).into_owned().into(),
    }
}
