//! The error of the owned types.

use alloc::string::{String, ToString};
use core::fmt;

use h5wire::internal::checked;
use h5wire::{Error, ErrorKind, Reason};

/// The result of decoding, building or encoding an owned value.
pub type FormatResult<T> = Result<T, FormatError>;

/// Why bytes could not be decoded, or a value could not be built or encoded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FormatError {
    /// The bytes do not start with the structure's signature.
    InvalidSignature,
    /// The format defines no such version of the structure.
    InvalidVersion(u8),
    /// The bytes end too soon.
    BufferTooShort {
        /// The length that would hold the field at which decoding stopped.
        needed: usize,
        /// The length given. A converted [`Error`] does not know it, and has the field's offset.
        available: usize,
    },
    /// The stored checksum does not match the bytes.
    ChecksumMismatch {
        /// The stored checksum.
        expected: u32,
        /// The checksum of the bytes.
        computed: u32,
    },
    /// The value may be valid, but the chosen version cannot hold it, or it passes a limit.
    UnsupportedFeature(String),
    /// The bytes or the value break a rule of the format.
    InvalidData(String),
}

impl FormatError {
    /// Converts the error of a view's `parse` on `buf`, whose length a truncation then reports.
    pub(crate) fn decoding(error: Error, buf: &[u8]) -> Self {
        match error.into() {
            Self::BufferTooShort { needed, .. } => {
                Self::BufferTooShort { needed, available: buf.len() }
            }
            other => other,
        }
    }

    /// Converts the error of a view's `parse` on what was just encoded, where no offset helps.
    #[cold]
    pub(crate) fn refused(error: Error) -> Self {
        let why = format_args!("{}: {}", error.structure(), error.reason());
        match error.kind() {
            ErrorKind::Unsupported | ErrorKind::LimitExceeded => Self::unsupported(why),
            _ => Self::invalid(why),
        }
    }

    #[cold]
    pub(crate) fn invalid(why: impl fmt::Display) -> Self {
        Self::InvalidData(why.to_string())
    }

    #[cold]
    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::UnsupportedFeature(what.to_string())
    }
}

impl From<Error> for FormatError {
    #[cold]
    fn from(error: Error) -> Self {
        let version = error.found().and_then(|found| u8::try_from(found).ok());
        match (error.kind(), error.reason(), version, error.checksums()) {
            (_, Reason::Signature | Reason::NotHdf5, ..) => Self::InvalidSignature,
            (_, Reason::Version, Some(version), _) => Self::InvalidVersion(version),
            (ErrorKind::Checksum, .., Some((expected, computed))) => {
                Self::ChecksumMismatch { expected, computed }
            }
            (ErrorKind::Truncated, ..) => {
                let end = checked(error.offset()) + error.needed().unwrap_or_default();
                Self::BufferTooShort {
                    needed: end.to().unwrap_or(usize::MAX),
                    available: checked(error.offset()).to().unwrap_or(usize::MAX),
                }
            }
            (ErrorKind::Unsupported | ErrorKind::LimitExceeded, ..) => Self::unsupported(error),
            _ => Self::invalid(error),
        }
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidSignature => f.write_str("the structure's signature is missing"),
            Self::InvalidVersion(version) => write!(f, "the structure has no version {version}"),
            Self::BufferTooShort { needed, available } => {
                write!(f, "expected at least {needed} bytes, and found {available}")
            }
            Self::ChecksumMismatch { expected, computed } => {
                write!(f, "the checksum is {expected:#010x}, but the bytes give {computed:#010x}")
            }
            Self::UnsupportedFeature(what) => write!(f, "unsupported: {what}"),
            Self::InvalidData(why) => f.write_str(why),
        }
    }
}

impl core::error::Error for FormatError {}
