//! The one error type.

pub(crate) mod cause;
mod feature;
mod reason;
mod structure;

use core::fmt;

use cause::Cause;
pub use feature::Feature;
use reason::Detail;
pub use reason::Reason;
pub use structure::Structure;

use crate::message::FilterId;

/// The result of a parser.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong, in which structure, and at which byte. It prints as a sentence, and
/// with `{:#}` as the part of it that says what went wrong.
///
/// ```
/// use h5wire::{Context, ErrorKind, message::DataspaceRef};
///
/// let error = DataspaceRef::parse(&[2, 40, 0, 1], Context::default().at(800)).unwrap_err();
/// assert_eq!((error.kind(), error.reason().code()), (ErrorKind::Malformed, "bad-rank"));
/// assert_eq!(
///     error.to_string(),
///     "dataspace message at byte 801: expected a rank from 1 to 32 (found 40)"
/// );
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
// Every `?` copies an error. Whole, aligned words take less code and time for that. And a `Result`
// keeps its own tag in the spare values of an enum. That must be the cause, which is a constant
// where an error is made, so that the compiler can see that the `Result` is an `Err`. Hence the
// structure, which often is not one, is kept as a number.
pub struct Error {
    offset: u64,
    detail: u64,
    structure: u32,
    cause: Cause,
}

/// The classes of [`Error`] that a caller acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes, or the file, end too soon.
    Truncated,
    /// The bytes break a rule of the format.
    Malformed,
    /// A stored checksum does not match.
    Checksum,
    /// The bytes may be valid, but use a feature that is not built.
    Unsupported,
    /// The bytes may be valid, but pass a stated limit.
    LimitExceeded,
    /// The caller's buffer is too small. [`Error::needed`] gives the size that will do.
    BufferTooSmall,
    /// There is no such link or attribute.
    NotFound,
    /// The request does not fit the object, as with a selection outside the extent.
    InvalidRequest,
}

impl Error {
    /// An error in `structure`, at byte `offset`.
    #[inline]
    pub(crate) fn new(structure: Structure, cause: impl Into<Cause>, offset: u64) -> Self {
        Self { offset, detail: 0, structure: structure as u32, cause: cause.into() }
    }

    /// Attaches the number that the reason speaks of: the value found, or the bytes needed.
    #[inline]
    #[must_use]
    pub(crate) fn with(self, detail: impl Into<u64>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// The same error at another byte.
    #[inline]
    #[must_use]
    pub(crate) fn at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// The detail of a reason that compares what is stored with what was computed.
    #[inline]
    pub(crate) fn pair(stored: u32, computed: u32) -> u64 {
        u64::from(stored) << 32 | u64::from(computed)
    }

    /// The byte at fault, counted as the parser's [`Context`](crate::Context) says. The reader
    /// counts from the file's first byte.
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// The structure at fault.
    pub fn structure(self) -> Structure {
        Structure::from_number(self.structure)
    }

    /// The rule that was broken.
    pub fn reason(self) -> Reason {
        self.cause.reason()
    }

    /// The class of the reason, except that arrays which make no selection are an
    /// [invalid request](ErrorKind::InvalidRequest), whatever rule they break.
    pub fn kind(self) -> ErrorKind {
        match self.structure() {
            Structure::BuiltSelection => ErrorKind::InvalidRequest,
            _ => self.reason().kind(),
        }
    }

    /// The bytes that a buffer needs or, when bytes end too soon, how many were needed from
    /// [`offset`](Self::offset) on.
    pub fn needed(self) -> Option<u64> {
        (self.reason().detail() == Detail::Needed).then_some(self.detail)
    }

    /// The value at fault, such as a version or the id of a filter.
    pub fn found(self) -> Option<u64> {
        matches!(self.reason().detail(), Detail::Found | Detail::Bits | Detail::Filter)
            .then_some(self.detail)
    }

    /// The feature that the file needs, and that the program has left out.
    pub fn left_out(self) -> Option<Feature> {
        let number = usize::try_from(self.detail).ok().filter(|_| self.reason() == Reason::LeftOut);
        Feature::ALL.get(number?).copied()
    }

    /// The stored and the computed value of a checksum or hash that does not match.
    pub fn checksums(self) -> Option<(u32, u32)> {
        let [a, b, c, d, stored @ ..] = self.detail.to_le_bytes();
        let pair = (u32::from_le_bytes(stored), u32::from_le_bytes([a, b, c, d]));
        (self.reason().detail() == Detail::Pair).then_some(pair)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, detail, cause, .. } = *self;
        let (structure, reason) = (self.structure(), self.reason());
        if !f.alternate() {
            write!(f, "{structure} at byte {offset}: ")?;
        }
        write!(f, "{reason}")?;
        match (reason.detail(), self.checksums()) {
            (_, Some((stored, computed))) => {
                write!(f, " (stored {stored:#010x}, computed {computed:#010x})")
            }
            _ if let Some(feature) = self.left_out() => write!(f, " ({feature})"),
            (Detail::Found, _) => match cause.parameter_name() {
                Some(name) => write!(f, " (found {detail} as the {name})"),
                None => write!(f, " (found {detail})"),
            },
            (Detail::Bits, _) => write!(f, " (found {detail:#04x})"),
            (Detail::Filter, _) => {
                match u16::try_from(detail).ok().and_then(|id| FilterId(id).name()) {
                    Some(name) => write!(f, " (filter {detail}, {name})"),
                    None => write!(f, " (filter {detail})"),
                }
            }
            (Detail::Needed, _) if detail == 1 => f.write_str(" (1 byte needed)"),
            (Detail::Needed, _) => write!(f, " ({detail} bytes needed)"),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("offset", &self.offset())
            .field("detail", &{ self.detail })
            .field("structure", &self.structure())
            .field("reason", &self.reason())
            .finish()
    }
}

impl core::error::Error for Error {}
