//! Opens the file and finds the object that the user named.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use h5wire::Reason;
use h5wire_reader::{FileSource, ObjectKind, Source};

use crate::status::{self, Status};
use crate::text::{Escaped, Quoted, file_name};
use crate::typed;

pub type File<'a> = h5wire_reader::File<'a, FileSource>;
pub type Object<'a> = h5wire_reader::Object<'a, FileSource>;
pub type Span<'a> = h5wire_reader::Span<'a, FileSource>;
pub type LinkTarget<'a> = h5wire_reader::LinkTarget<'a, FileSource>;
pub type Attribute<'a> = h5wire_reader::Attribute<'a, FileSource>;
pub type Dataset<'a> = h5wire_reader::Dataset<'a, FileSource>;
pub type ReadError = h5wire_reader::Error<io::Error>;

#[derive(clap::Args)]
pub struct Start {
    /// The HDF5 file
    file: PathBuf,
    /// A path or an @ADDRESS
    #[arg(default_value = "/")]
    object: OsString,
}

impl Start {
    pub fn source(&self) -> Result<FileSource> {
        source(&self.file)
    }

    pub fn find<'a>(&self, source: &'a FileSource) -> Result<(File<'a>, Found)> {
        let file = open(source, &self.file)?;
        Ok((file, Found::find(&file, &self.object)?))
    }
}

pub fn source(path: &Path) -> Result<FileSource> {
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::NotSeekable => anyhow!("HDF5 cannot be read from a pipe; save it to a file"),
        _ => error.into(),
    };
    FileSource::open(path).map_err(explain).with_context(|| file_name(path))
}

pub fn open<'a>(source: &'a FileSource, path: &Path) -> Result<File<'a>> {
    File::open(source).map_err(|error| explain_open(error.into(), source.size(), path))
}

/// Says plainly why a file of `size` bytes did not open.
pub fn explain_open(error: anyhow::Error, size: u64, path: &Path) -> anyhow::Error {
    let error = match status::fault(&error) {
        _ if size == 0 => Status::Corrupt.because("the file is empty"),
        Some(fault) if fault.reason() == Reason::NotHdf5 => {
            Status::Corrupt.because(format!("not an HDF5 file: {fault:#}"))
        }
        _ => error,
    };
    error.context(file_name(path))
}

/// An object that was found and not yet opened, since its header may be damaged.
pub struct Found {
    pub address: u64,
    /// The name as typed, made regular. The root's is empty.
    pub path: Vec<u8>,
}

impl Found {
    /// Finds a path, an `@ADDRESS`, or a path that starts at one.
    pub fn find(file: &File<'_>, typed: &OsStr) -> Result<Self> {
        let typed = typed.as_encoded_bytes();
        // A name can end in a space, so the text is first taken as it is.
        Self::exactly(file, typed).or_else(|error| match typed.trim_ascii() {
            trimmed if trimmed != typed => Self::exactly(file, trimmed),
            _ => Err(error),
        })
    }

    fn exactly(file: &File<'_>, typed: &[u8]) -> Result<Self> {
        let mut names = typed.split(|&byte| byte == b'/').peekable();
        let mut found = Self { address: file.superblock()?.root_address(), path: Vec::new() };
        if let Some(digits) = names.next_if(|name| name.starts_with(b"@")) {
            let address =
                typed::unsigned(&String::from_utf8_lossy(&digits[1..])).map_err(|cause| {
                    anyhow!("{cause}; a name that starts with @ needs a / before it")
                })?;
            let end = file.data_size();
            ensure!(address < end, "no object at @{address}: the file's addresses end at {end}");
            found = Self { address, path: format!("@{address}").into() };
            found.expect_header(file)?;
        }
        for name in names.filter(|name| !matches!(*name, b"" | b".")) {
            found.address = found.follow(file, name)?;
            found.path.push(b'/');
            found.path.extend(name);
        }
        Ok(found)
    }

    /// A mistyped address is the user's fault, and says nothing against the file.
    fn expect_header(&self, file: &File<'_>) -> Result<()> {
        let Some(fault) = file.object_at(self.address).err().and_then(|error| error.format())
        else {
            return Ok(());
        };
        let is_at_start = Some(fault.offset()) == file.context().offset_of(self.address);
        let is_no_header = matches!(fault.reason(), Reason::Version | Reason::Signature);
        ensure!(!(is_at_start && is_no_header), "no object header starts at {}", self.name());
        Ok(())
    }

    fn follow(&self, file: &File<'_>, name: &[u8]) -> Result<u64> {
        let group = self.open(file)?;
        let path = || format!("{}/{}", Escaped(&self.path), Escaped(name));
        if group.kind() != ObjectKind::Group {
            bail!("no object {}: {} is a {}", path(), self.name(), kind_name(&group));
        }
        let link = match group.link(name).map_err(anyhow::Error::new) {
            Err(error) if status::reason(&error) == Some(Reason::NoSuchLink) => {
                let (path, hint) = (path(), similar_name(&group, name).unwrap_or_default());
                bail!("no object {path}: {} has no link {}{hint}", self.name(), Quoted(name));
            }
            link => link.with_context(|| self.name())?,
        };
        match link.target() {
            LinkTarget::Hard(address) => Ok(address),
            other => {
                let link = link_text(other)?;
                let object = group.get(name).with_context(|| format!("{} ({link})", path()))?;
                Ok(object.address())
            }
        }
    }

    pub fn open<'a>(&self, file: &File<'a>) -> Result<Object<'a>> {
        file.object_at(self.address).with_context(|| self.name())
    }

    pub fn name(&self) -> String {
        path_text(&self.path)
    }
}

fn similar_name(group: &Object<'_>, wanted: &[u8]) -> Option<String> {
    let names = group.links().ok()?.flatten().map(|link| link.name());
    let mut names = names.filter(|name| name.len() == wanted.len() as u64).flat_map(Span::to_vec);
    let similar = names.find(|name| name.eq_ignore_ascii_case(wanted))?;
    Some(format!(", but it has {}", Quoted(&similar)))
}

pub fn path_text(path: &[u8]) -> String {
    if path.is_empty() { "/".into() } else { Escaped(path).to_string() }
}

pub fn kind_name(object: &Object<'_>) -> &'static str {
    match object.kind() {
        ObjectKind::Group => "group",
        ObjectKind::Dataset => "dataset",
        ObjectKind::Datatype => "datatype",
        _ => "other",
    }
}

/// Where a link leads, for people.
pub fn link_text(target: LinkTarget<'_>) -> Result<String> {
    Ok(match target {
        LinkTarget::Hard(address) => format!("hard link to @{address}"),
        LinkTarget::Soft(path) => format!("soft link to {}", Escaped(&path.to_vec()?)),
        LinkTarget::External { file, path } => {
            let (file, path) = (file.to_vec()?, path.to_vec()?);
            format!("external link to {} in {}", Escaped(&path), Quoted(&file))
        }
        LinkTarget::User { class, .. } => format!("user-defined link of class {class}"),
        _ => "link".into(),
    })
}

/// Room in `buf` for a view of `span`.
pub fn room<'b>(buf: &'b mut Vec<u8>, span: Span<'_>) -> Result<&'b mut [u8]> {
    if (buf.len() as u64) < span.len() {
        *buf = zeros(span.len())?;
    }
    Ok(buf)
}

/// A buffer whose size the file chose. Its pages take memory only once they are written.
pub fn zeros(size: u64) -> Result<Vec<u8>> {
    match usize::try_from(size) {
        Ok(size) if Vec::<u8>::new().try_reserve_exact(size).is_ok() => Ok(vec![0; size]),
        _ => Err(Status::Refused.because(format!("{size} bytes do not fit in memory"))),
    }
}
