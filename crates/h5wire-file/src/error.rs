//! An error, with what was asked for.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use crate::device::{BoxedError, DeviceError, boxed};

/// The result of a call that reads a file.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// The classes of [`Error`] that a caller acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source failed.
    Io,
    /// The file breaks the format, or is no HDF5 file.
    Corrupt,
    /// The file may be valid, but needs what is not built.
    Unsupported,
    /// The data is in another file, and no [`Resolver`](crate::Resolver) was given.
    NeedsResolver,
    /// The resolver refused another file, or what the file names leads in a circle.
    Refused,
    /// The file may be valid, but the request passes a limit.
    LimitExceeded,
    /// There is no such object, attribute or member.
    NotFound,
    /// The request does not fit the object, as with an index outside the extent.
    InvalidRequest,
    /// The object or the elements are not what they were asked for as: a group is no dataset, a
    /// string no number, and many values are not one.
    WrongType,
    /// The type that was asked for does not hold a value exactly. A
    /// [lossy](crate::Elements::lossy) read takes it.
    Inexact,
}

/// What went wrong. It prints the path, attribute, element and member that were asked for, and
/// then the cause, with its byte offset if the file is at fault.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    fault: Option<h5wire::Error>,
    device: Option<BoxedError>,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Details { kind, fault: None, device: None, message: message.to_string() }))
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::InvalidRequest, message)
    }

    pub(crate) fn wrong_type(message: impl Display) -> Self {
        Self::new(ErrorKind::WrongType, message)
    }

    pub(crate) fn inexact(message: impl Display) -> Self {
        Self::new(ErrorKind::Inexact, message)
    }

    pub(crate) fn device(error: DeviceError) -> Self {
        let error = boxed(error);
        let mut wrapped = Self::new(ErrorKind::Io, &error);
        wrapped.0.device = Some(error);
        wrapped
    }

    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// The same error in other words.
    pub(crate) fn saying(mut self, message: impl Display) -> Self {
        self.0.message = message.to_string();
        self
    }

    /// Puts what was asked for in front.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        let message = format!("{subject}: {self}");
        self.saying(message)
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What a parser found, with the code of its reason and its byte offset.
    pub fn fault(&self) -> Option<h5wire::Error> {
        self.0.fault
    }

    /// The source's own error, such as an `std::io::Error`. The message includes its words.
    pub fn device_error(&self) -> Option<&(dyn core::error::Error + Send + Sync + 'static)> {
        self.0.device.as_deref()
    }
}

impl From<h5wire::Error> for Error {
    fn from(fault: h5wire::Error) -> Self {
        use h5wire::ErrorKind as Class;
        #[cfg(feature = "codecs")]
        let fault = crate::overlay::relocated(fault);
        let kind = match fault.kind() {
            Class::Unsupported => ErrorKind::Unsupported,
            Class::LimitExceeded | Class::BufferTooSmall => ErrorKind::LimitExceeded,
            Class::NotFound => ErrorKind::NotFound,
            Class::InvalidRequest => ErrorKind::InvalidRequest,
            _ => ErrorKind::Corrupt,
        };
        let mut error = Self::new(kind, fault);
        error.0.fault = Some(fault);
        error
    }
}

impl From<h5wire_reader::Error<DeviceError>> for Error {
    fn from(error: h5wire_reader::Error<DeviceError>) -> Self {
        match error {
            h5wire_reader::Error::Format(fault) => fault.into(),
            h5wire_reader::Error::Device(error) => Self::device(error),
        }
    }
}

impl From<h5wire_alloc::FormatError> for Error {
    fn from(error: h5wire_alloc::FormatError) -> Self {
        match error {
            h5wire_alloc::FormatError::UnsupportedFeature(_) => {
                Self::new(ErrorKind::LimitExceeded, error)
            }
            _ => Self::invalid(error),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// `main` and `unwrap` print this, so it is the sentence too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl core::error::Error for Error {}

/// Names the subject of a failed step.
pub(crate) trait About<T> {
    fn about(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    #[inline]
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| error.into().about(subject))
    }
}
