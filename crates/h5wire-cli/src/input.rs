//! Opens the file and finds the object that the user named.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use h5wire_file::internal::Location;
use h5wire_file::{File, FolderResolver, Options, Sparse, Walk};
use h5wire_reader::internal::Prefetch;
use h5wire_reader::{FileSource, Source};

use crate::console::{Console, Gaps};
use crate::status::Status;
use crate::text::{counted, file_name};
use crate::typed;
use crate::url::{self, Remote};

#[derive(clap::Args)]
pub struct Start {
    /// The HDF5 file or its URL. For a file, a path inside it can follow, as in file.h5/group/name
    file: PathBuf,
    /// A path or an @ADDRESS [default: the root]
    object: Option<OsString>,
    /// Open a file that is cut short or not closed, and read what is lost as the fill value
    #[arg(long)]
    salvage: bool,
    /// The most threads that decode data [default: one for each core]
    #[arg(long, value_name = "N", hide_short_help = true)]
    threads: Option<std::num::NonZero<usize>>,
    #[command(flatten)]
    pub follow: Follow,
    #[command(flatten)]
    url: url::Args,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Follow {
    /// Open the files that links, external storage and virtual datasets name, if they lie in or
    /// under the file's folder
    #[arg(long)]
    follow: bool,
    /// As --follow, and also in or under this folder
    #[arg(long, value_name = "DIR")]
    follow_in: Vec<PathBuf>,
}

impl Follow {
    pub fn is_on(&self) -> bool {
        self.follow || !self.follow_in.is_empty()
    }

    /// A file behind a URL has no folder of its own.
    pub fn resolver(&self, file: &Path) -> Result<Option<FolderResolver>> {
        if !self.is_on() {
            return Ok(None);
        }
        if let Some(folder) = self.follow_in.iter().find(|folder| !folder.is_dir()) {
            bail!("--follow-in {}: there is no such folder", file_name(folder));
        }
        let real = file.canonicalize().ok();
        let folders =
            real.iter().flat_map(|real| real.parent()).chain(self.follow_in.iter().map(|it| &**it));
        Ok(Some(FolderResolver::new(folders).context("the folder to follow in")?))
    }
}

impl Start {
    /// The file's own path, and what was typed behind it.
    fn split(&self) -> (&Path, &Path) {
        let file = self.file.ancestors().find(|path| path.exists()).filter(|path| !path.is_dir());
        let file = file.unwrap_or(&self.file);
        (file, self.file.strip_prefix(file).unwrap_or(Path::new("")))
    }

    pub fn path(&self) -> &Path {
        self.split().0
    }

    pub fn find(&self, console: &Console) -> Result<Location> {
        self.find_for(console, |_| None)
    }

    /// `rehearse` reads what the command will, so that a URL's ranges are fetched together.
    pub fn find_for(
        &self,
        console: &Console,
        rehearse: impl Fn(Location) -> Option<()>,
    ) -> Result<Location> {
        let path = self.path();
        let options = self.options(path, &console.gaps)?;
        let file = match url::in_path(path) {
            None => options.open(path)?,
            Some(address) => {
                let job = |sparse: &Sparse| {
                    rehearse(self.find_in(&File::from_source(sparse.clone()).ok()?).ok()?)
                };
                let remote = Remote::open(address, &self.url).with_context(|| file_name(path))?;
                remote.in_passes(job).with_context(|| file_name(path))?;
                options.open_source(remote).with_context(|| file_name(path))?
            }
        };
        if let missing @ 1.. = file.missing_bytes() {
            let missing = counted(missing, "byte");
            console.gaps.warn(format_args!("{} is cut short by {missing}", file_name(path)));
        }
        self.find_in(&file)
    }

    fn find_in(&self, file: &File) -> Result<Location> {
        let (_, inside) = self.split();
        let inside = inside.iter().map(|name| name.as_encoded_bytes()).collect::<Vec<_>>();
        let start = find(Location::root(file), &inside.join(&b'/'))?;
        find(start, self.object.as_deref().unwrap_or_default().as_encoded_bytes())
    }

    /// Every link below `start`.
    pub fn walk(&self, start: &Location) -> Walk {
        if self.follow.is_on() { start.walk().follow_external() } else { start.walk() }
    }

    fn options(&self, path: &Path, gaps: &Arc<Gaps>) -> Result<Options> {
        let (absent, lost) = (gaps.clone(), gaps.clone());
        let mut options = Options::new().on_absent_source(move |it| absent.warn(it));
        options = options.threads(self.threads.map_or(0, usize::from));
        if let Some(resolver) = self.follow.resolver(path)? {
            options = options.resolver(resolver);
        }
        Ok(if self.salvage { options.salvage(move |it| lost.lose(it)) } else { options })
    }
}

/// Opens the objects below `start`, and lists their attributes. See [`Start::find_for`].
pub fn rehearse_walk(start: Location, max_depth: usize) -> Option<()> {
    let below = start.clone().walk().max_depth(max_depth).flatten().map(|entry| entry.object());
    for object in below.chain([start.open()]).flatten() {
        object.attributes().for_each(drop);
    }
    Some(())
}

pub enum Input {
    File(FileSource),
    Url(Box<Remote>),
}

impl Source for Input {
    type Error = io::Error;

    fn size(&self) -> u64 {
        match self {
            Self::File(file) => file.size(),
            Self::Url(remote) => remote.size(),
        }
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        match self {
            Self::File(file) => file.read_at(offset, buf),
            Self::Url(remote) => remote.read_at(offset, buf),
        }
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        if let Self::File(file) = self { file.lend(offset, len) } else { None }
    }

    fn prefetch(&self) -> Option<&dyn Prefetch> {
        if let Self::Url(remote) = self { remote.prefetch() } else { None }
    }
}

pub fn source(path: &Path, url: &url::Args) -> Result<Input> {
    if let Some(address) = url::in_path(path) {
        let remote = Remote::open(address, url).with_context(|| file_name(path))?;
        return Ok(Input::Url(remote.into()));
    }
    FileSource::open(path).map(Input::File).with_context(|| file_name(path))
}

/// All bytes of a file.
pub fn whole(path: &Path, url: &url::Args) -> Result<Vec<u8>> {
    bytes_of(&source(path, url)?, path)
}

pub fn bytes_of(source: &Input, path: &Path) -> Result<Vec<u8>> {
    let size = source.size();
    let mut image = h5wire_file::internal::zeros(size, h5wire::Structure::Superblock, 0)
        .map_err(|_| Status::Refused.because(format!("{size} bytes do not fit in memory")))?;
    source.read_at(0, &mut image).with_context(|| file_name(path))?;
    Ok(image)
}

/// Finds a path, an `@ADDRESS`, or a path that starts at one.
fn find(start: Location, typed: &[u8]) -> Result<Location> {
    // A name can end in a space, so the text is first taken as it is.
    exactly(start.clone(), typed).or_else(|error| match typed.trim_ascii() {
        trimmed if trimmed != typed => exactly(start, trimmed),
        _ => Err(error),
    })
}

fn exactly(start: Location, typed: &[u8]) -> Result<Location> {
    let Some(rest) = typed.strip_prefix(b"@") else { return Ok(start.follow(typed)?) };
    let (digits, path) = rest.split_at(rest.iter().take_while(|&&byte| byte != b'/').count());
    let address = typed::unsigned(&String::from_utf8_lossy(digits))
        .map_err(|cause| anyhow!("{cause}; a name that starts with @ needs a / before it"))?;
    Ok(Location::at(&start.file, address)?.follow(&[b".", path].concat())?)
}
