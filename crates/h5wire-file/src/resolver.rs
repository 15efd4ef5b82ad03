//! The only way to the other files that a file names.

#[cfg(feature = "std")]
mod folder;

use alloc::boxed::Box;
use core::fmt;

#[cfg(feature = "std")]
pub use folder::FolderResolver;
use h5wire_reader::Source;

use crate::device::{BoxingErrors, Device, DeviceError};
use crate::error::About;
use crate::text::Quoted;
use crate::{Error, ErrorKind, File, Result, Text};

/// Opens the files that external links, external storage and virtual datasets name. See
/// [`Options::resolver`](crate::Options::resolver).
pub trait Resolver: Send + Sync {
    /// Finds the file `name`, which comes from a stranger. `named_by` is the [name](File::name) of
    /// the file that holds it.
    fn resolve(&self, name: &[u8], named_by: &[u8]) -> Resolved;
}

impl<R: Resolver + ?Sized> Resolver for alloc::sync::Arc<R> {
    fn resolve(&self, name: &[u8], named_by: &[u8]) -> Resolved {
        R::resolve(self, name, named_by)
    }
}

/// The answer of a [`Resolver`].
pub struct Resolved(Result<Option<(Text, Box<Device>)>>);

impl Resolved {
    /// The file, under a name that is the same however it was reached.
    pub fn found<S>(name: impl Into<Text>, source: S) -> Self
    where
        S: Source<Error: Into<DeviceError>> + Send + Sync + 'static,
    {
        Self(Ok(Some((name.into(), Box::new(BoxingErrors(source))))))
    }

    /// There is no such file.
    pub fn absent() -> Self {
        Self(Ok(None))
    }

    /// The file may not be opened. The error is of the kind [`ErrorKind::Refused`].
    pub fn refused(cause: impl fmt::Display) -> Self {
        Self(Err(Error::new(ErrorKind::Refused, cause)))
    }

    /// Opening the file failed.
    pub fn failed(error: impl Into<DeviceError>) -> Self {
        Self(Err(Error::device(error.into())))
    }
}

impl fmt::Debug for Resolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|found| found.as_ref().map(|(name, _)| name)).fmt(f)
    }
}

/// Asks a resolver for a file: its own name and its bytes, unless it is absent.
pub fn resolve(
    resolver: &dyn Resolver,
    name: &[u8],
    named_by: &[u8],
) -> Result<Option<(Text, Box<Device>)>> {
    resolver.resolve(name, named_by).0.about(format_args!("file {}", Quoted(name)))
}

/// Opens a file that [`resolve`] found.
pub fn open_device(device: Box<Device>, options: crate::Options) -> Result<File> {
    File::new(options.overlaid(device), options)
}

impl File {
    /// The bytes of a file that this one names, unless it is absent.
    pub(crate) fn resolve(&self, name: &[u8]) -> Result<Option<(Text, Box<Device>)>> {
        let resolver = self.options().resolver.as_deref().ok_or_else(|| {
            let message =
                format_args!("{} is needed, and other files were not allowed", Quoted(name));
            Error::new(ErrorKind::NeedsResolver, message)
        })?;
        resolve(resolver, name, self.name())
    }

    /// An HDF5 file that this one names, unless it is absent. It has the same options.
    pub(crate) fn open_other(&self, name: &[u8]) -> Result<Option<Self>> {
        let Some((own_name, device)) = self.resolve(name)? else { return Ok(None) };
        let options = crate::Options {
            #[cfg(feature = "std")]
            growing: None,
            is_resolved: true,
            ..self.options().clone()
        };
        let file = open_device(device, options.name(own_name));
        file.map(Some).about(format_args!("file {}", Quoted(name)))
    }
}
