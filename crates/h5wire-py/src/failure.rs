//! h5wire's errors as Python's exceptions.

use std::io;

use h5wire_file::{Error, ErrorKind};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

pub(crate) type Outcome<T> = Result<T, Failure>;

/// An exception that `?` can make of h5wire's errors.
pub(crate) struct Failure(PyErr);

impl From<PyErr> for Failure {
    fn from(exception: PyErr) -> Self {
        Self(exception)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<h5wire_alloc::FormatError> for Failure {
    fn from(error: h5wire_alloc::FormatError) -> Self {
        Error::from(error).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(Python::attach(|py| exception(py, &error).unwrap_or_else(|failed| failed)))
    }
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    if let Some(cause) = error.device_error() {
        return Ok(match (cause.downcast_ref::<PyErr>(), cause.downcast_ref()) {
            (Some(raised), _) => raised.clone_ref(py),
            (_, Some(cause)) => os_error(cause, error.to_string()),
            _ => PyOSError::new_err(error.to_string()),
        });
    }
    let class = match error.kind() {
        ErrorKind::NotFound => "NotFoundError",
        ErrorKind::InvalidRequest | ErrorKind::WrongType | ErrorKind::Inexact => "RequestError",
        ErrorKind::Unsupported => "UnsupportedError",
        ErrorKind::LimitExceeded | ErrorKind::Refused | ErrorKind::NeedsResolver => "RefusedError",
        _ => "CorruptError",
    };
    let hint = match error.kind() {
        ErrorKind::NeedsResolver => "; open the file with follow=True",
        _ => "",
    };
    let made = py.import("h5wire._errors")?.call_method1(class, (format!("{error}{hint}"),))?;
    if let Some(fault) = error.fault() {
        made.setattr("code", fault.reason().code())?;
        made.setattr("offset", fault.offset())?;
    }
    Ok(PyErr::from_value(made))
}

/// Python picks the subclass of `OSError` by the number.
pub(crate) fn os_error(cause: &io::Error, message: String) -> PyErr {
    match cause.raw_os_error().filter(|_| cfg!(unix)) {
        Some(number) => PyOSError::new_err((number, message)),
        None => io::Error::new(cause.kind(), message).into(),
    }
}
