//! Standard output, standard error and the exit status.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::{Error, Result};

use crate::status::Status;

const BUFFER_SIZE: usize = 64 << 10;

pub type Out = BufWriter<StdoutLock<'static>>;

pub struct Console {
    pub out: Out,
    status: Status,
}

impl Console {
    pub fn new() -> Self {
        let out = BufWriter::with_capacity(BUFFER_SIZE, io::stdout().lock());
        Self { out, status: Status::Success }
    }

    /// Makes the exit status at least this grave.
    pub fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Reports an error, behind which the command can go on.
    pub fn report(&mut self, error: &Error) {
        self.raise(Status::of(error));
        self.note(format_args!("{error:#}"));
    }

    /// Writes a line to standard error, behind all that was printed before.
    pub fn note(&mut self, message: impl Display) {
        // What cannot be flushed stays buffered, and fails again where it is noticed.
        self.out.flush().ok();
        io::stderr().write_all(format!("h5wire: {message}\n").as_bytes()).ok();
    }

    pub fn finish(mut self, outcome: Result<()>) -> Status {
        match outcome.and_then(|()| Ok(self.out.flush()?)) {
            Ok(()) => {}
            Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => {}
            // Every other I/O error has its file's name in front.
            Err(error) if error.is::<io::Error>() && error.chain().len() == 1 => {
                self.report(&error.context("cannot write to standard output"));
            }
            Err(error) => self.report(&error),
        }
        self.status
    }
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Splits off a failure to print, which ends the command, from one to read, which need not.
pub fn unless_printing<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(error) if error.is::<io::Error>() => Err(error),
        other => Ok(other),
    }
}
