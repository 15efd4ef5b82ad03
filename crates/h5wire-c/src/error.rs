//! Errors as numbers and sentences.

use core::ffi::{c_char, c_int};
use core::fmt::{self, Write};

use h5wire::ErrorKind;

use crate::file::DeviceError;

/// What a call gives. A number never changes its meaning; later releases may add some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum h5wire_status {
    /// Success.
    H5WIRE_OK = 0,
    /// The bytes, or the file, end too soon.
    H5WIRE_TRUNCATED = 1,
    /// The bytes break a rule of the format.
    H5WIRE_MALFORMED = 2,
    /// A stored checksum does not match.
    H5WIRE_CHECKSUM = 3,
    /// The file may be valid, but uses a feature that is not built.
    H5WIRE_UNSUPPORTED = 4,
    /// The file may be valid, but passes a stated limit.
    H5WIRE_LIMIT_EXCEEDED = 5,
    /// The buffer for the result is too small. `needed` is the size that will do.
    H5WIRE_BUFFER_TOO_SMALL = 6,
    /// The working memory is too small. `needed` is the size that will do.
    H5WIRE_WORK_TOO_SMALL = 7,
    /// There is no such link or attribute.
    H5WIRE_NOT_FOUND = 8,
    /// The request does not fit the object, as with a slice outside the extent.
    H5WIRE_INVALID_REQUEST = 9,
    /// A pointer, a length or a constant is wrong, whatever the file.
    H5WIRE_BAD_ARGUMENT = 10,
    /// The read callback failed. The file stays open, and the call can be repeated.
    H5WIRE_DEVICE = 11,
    /// Another callback asked to stop.
    H5WIRE_STOPPED = 12,
}
use h5wire_status::*;

/// What went wrong, and where.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct h5wire_error {
    /// What the call returned.
    pub status: h5wire_status,
    /// What the callback returned, for H5WIRE_DEVICE and H5WIRE_STOPPED.
    pub callback_result: c_int,
    /// The byte at fault, counted from the first of the file; 0 if the fault is the caller's.
    pub offset: u64,
    /// The bytes that a buffer needs, or that were missing from `offset` on; otherwise 0.
    pub needed: u64,
    /// The stable name of the rule that was broken, such as "bad-checksum".
    pub code: [c_char; 48],
    /// A sentence in ASCII. It holds no text from the file.
    pub message: [c_char; 224],
}

impl Default for h5wire_error {
    fn default() -> Self {
        let (code, message) = ([0; _], [0; _]);
        Self { status: H5WIRE_OK, callback_result: 0, offset: 0, needed: 0, code, message }
    }
}

pub(crate) type Result<T = ()> = core::result::Result<T, Fault>;

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Format(h5wire::Error),
    Device(DeviceError),
    BufferTooSmall(u64),
    WorkTooSmall(u64),
    /// The argument's name, and what is wrong with it.
    Argument(&'static str, &'static str),
    Stopped(c_int),
}

impl From<h5wire::Error> for Fault {
    fn from(error: h5wire::Error) -> Self {
        Self::Format(error)
    }
}

impl From<h5wire_reader::Error<DeviceError>> for Fault {
    fn from(error: h5wire_reader::Error<DeviceError>) -> Self {
        match error {
            h5wire_reader::Error::Format(error) => Self::Format(error),
            h5wire_reader::Error::Device(error) => Self::Device(error),
        }
    }
}

impl Fault {
    pub(crate) fn status(self) -> h5wire_status {
        match self {
            Self::Format(error) => match error.kind() {
                ErrorKind::Truncated => H5WIRE_TRUNCATED,
                ErrorKind::Checksum => H5WIRE_CHECKSUM,
                ErrorKind::Unsupported => H5WIRE_UNSUPPORTED,
                ErrorKind::LimitExceeded => H5WIRE_LIMIT_EXCEEDED,
                ErrorKind::BufferTooSmall => H5WIRE_BUFFER_TOO_SMALL,
                ErrorKind::NotFound => H5WIRE_NOT_FOUND,
                ErrorKind::InvalidRequest => H5WIRE_INVALID_REQUEST,
                _ => H5WIRE_MALFORMED,
            },
            Self::Device(_) => H5WIRE_DEVICE,
            Self::BufferTooSmall(_) => H5WIRE_BUFFER_TOO_SMALL,
            Self::WorkTooSmall(_) => H5WIRE_WORK_TOO_SMALL,
            Self::Argument(..) => H5WIRE_BAD_ARGUMENT,
            Self::Stopped(_) => H5WIRE_STOPPED,
        }
    }

    fn describe(self, error: &mut h5wire_error) {
        let (code, offset, needed, callback_result) = match self {
            Self::Format(error) => {
                (error.reason().code(), error.offset(), error.needed().unwrap_or(0), 0)
            }
            Self::Device(DeviceError { offset, result }) => ("device", offset, 0, result),
            Self::BufferTooSmall(needed) => ("buffer-too-small", 0, needed, 0),
            Self::WorkTooSmall(needed) => ("work-too-small", 0, needed, 0),
            Self::Argument(..) => ("bad-argument", 0, 0, 0),
            Self::Stopped(result) => ("stopped", 0, 0, result),
        };
        (error.status, error.callback_result) = (self.status(), callback_result);
        (error.offset, error.needed) = (offset, needed);
        Text(&mut error.code).write_str(code).ok();
        write!(Text(&mut error.message), "{self}").ok();
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Format(error) => error.fmt(f),
            Self::Device(DeviceError { offset, result }) => {
                write!(f, "the read at byte {offset} failed: the callback returned {result}")
            }
            Self::BufferTooSmall(size) => {
                write!(f, "the buffer is too small ({size} bytes needed)")
            }
            Self::WorkTooSmall(size) => {
                write!(f, "the working memory is too small ({size} bytes needed)")
            }
            Self::Argument(name, complaint) => write!(f, "`{name}` {complaint}"),
            Self::Stopped(result) => write!(f, "the callback returned {result}"),
        }
    }
}

/// What is left of an array of NULs. The last one is kept.
struct Text<'a>(&'a mut [c_char]);

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            let slot = self.0.split_off_first_mut().filter(|_| !self.0.is_empty());
            *slot.ok_or(fmt::Error)? = c_char::from_ne_bytes([byte]);
        }
        Ok(())
    }
}

/// Runs the body of an exported function. `error` is written last, so it may overlap anything.
pub(crate) unsafe fn run(error: *mut h5wire_error, body: impl FnOnce() -> Result) -> h5wire_status {
    if !error.is_aligned() {
        return H5WIRE_BAD_ARGUMENT;
    }
    // SAFETY: the pointer is aligned, and valid by the contract.
    unsafe { report(body(), error) }
}

#[inline(never)]
unsafe fn report(outcome: Result, error: *mut h5wire_error) -> h5wire_status {
    if !error.is_null() {
        // SAFETY: `run` has checked the pointer, and the value is written before it is borrowed.
        let error = unsafe {
            error.write(h5wire_error::default());
            &mut *error
        };
        outcome.unwrap_or_else(|fault| fault.describe(error));
    }
    outcome.map_or_else(Fault::status, |()| H5WIRE_OK)
}

/// Heeds what a callback returned.
pub(crate) fn go_on(result: c_int) -> Result {
    if result == 0 { Ok(()) } else { Err(Fault::Stopped(result)) }
}
