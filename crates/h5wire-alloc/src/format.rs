//! What an encoder must know about its file.

use h5wire::Context;
use h5wire::header::HeaderPrefix;

use crate::{FormatError, FormatResult};

/// The version of an object header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ObjectFormat {
    /// Version 1: no signature or checksum, and messages padded to 8 bytes.
    Legacy,
    /// Version 2.
    #[default]
    Modern,
}

impl From<HeaderPrefix> for ObjectFormat {
    fn from(prefix: HeaderPrefix) -> Self {
        if prefix.version() == 1 { Self::Legacy } else { Self::Modern }
    }
}

/// The field widths of a file, as its superblock states them: 2, 4 or 8 bytes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FormatContext {
    /// Bytes in an address.
    pub sizeof_addr: u8,
    /// Bytes in a length.
    pub sizeof_size: u8,
}

impl FormatContext {
    /// Addresses and lengths of 8 bytes, which libhdf5 writes unless told otherwise.
    pub const fn default_v3() -> Self {
        Self { sizeof_addr: 8, sizeof_size: 8 }
    }

    /// Bytes in the body of a continuation message.
    #[inline]
    pub(crate) fn continuation_size(self) -> usize {
        usize::from(self.sizeof_addr).wrapping_add(self.sizeof_size.into())
    }
}

impl Default for FormatContext {
    fn default() -> Self {
        Self::default_v3()
    }
}

impl From<Context> for FormatContext {
    fn from(context: Context) -> Self {
        Self { sizeof_addr: context.address_size(), sizeof_size: context.length_size() }
    }
}

impl TryFrom<FormatContext> for Context {
    type Error = FormatError;

    #[inline]
    fn try_from(widths: FormatContext) -> FormatResult<Self> {
        Ok(Self::default().with_sizes(widths.sizeof_addr, widths.sizeof_size)?)
    }
}
