//! Standard output, standard error and the exit status.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Error, Result};
use h5wire::Reason;
use h5wire_file::ErrorKind;

use crate::status::Status;

const BUFFER_SIZE: usize = 64 << 10;

pub type Out = BufWriter<StdoutLock<'static>>;

pub struct Console {
    pub out: Out,
    status: Status,
    pub gaps: Arc<Gaps>,
}

/// What reads found missing and went on without. Any thread can add to it.
#[derive(Default)]
pub struct Gaps {
    /// A gap can be met by several windows, and is said once.
    said: Mutex<HashSet<String>>,
    is_any_lost: AtomicBool,
}

impl Gaps {
    pub fn warn(&self, message: impl Display) {
        let line = format!("h5wire: warning: {message}\n");
        if self.said.lock().is_ok_and(|mut said| said.insert(line.clone())) {
            io::stderr().write_all(line.as_bytes()).ok();
        }
    }

    pub fn lose(&self, message: impl Display) {
        self.is_any_lost.store(true, Ordering::Relaxed);
        self.warn(message);
    }
}

impl Console {
    pub fn new() -> Self {
        let out = BufWriter::with_capacity(BUFFER_SIZE, io::stdout().lock());
        Self { out, status: Status::Success, gaps: Arc::default() }
    }

    /// Makes the exit status at least this grave.
    pub fn raise(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Reports an error, behind which the command can go on.
    pub fn report(&mut self, error: &Error) {
        self.raise(Status::of(error));
        let hint = match error.downcast_ref::<h5wire_file::Error>() {
            Some(it) if it.kind() == ErrorKind::NeedsResolver => "; --follow allows them",
            Some(it) if it.fault().is_some_and(|it| it.reason() == Reason::FileTruncated) => {
                "; --salvage reads what survives"
            }
            _ => "",
        };
        self.note(format_args!("{error:#}{hint}"));
    }

    /// Reports an error and goes on, unless the input failed, as it then would again and again.
    pub fn pass_over(&mut self, error: impl Into<Error>) -> Result<()> {
        let error = error.into();
        if is_input_failure(&error) {
            return Err(error);
        }
        self.report(&error);
        Ok(())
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
        if self.gaps.is_any_lost.load(Ordering::Relaxed) {
            self.raise(Status::Corrupt);
        }
        self.status
    }
}

pub fn is_input_failure(error: &Error) -> bool {
    error.downcast_ref::<h5wire_file::Error>().is_some_and(|error| error.kind() == ErrorKind::Io)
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
