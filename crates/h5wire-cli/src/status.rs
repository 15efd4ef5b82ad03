//! Exit codes, and which one an error earns.

use std::fmt;
use std::process::ExitCode;

use h5wire::{ErrorKind, Reason};
use h5wire_check::Verdict;

use crate::input::ReadError;

/// How a run ended. Where several apply, the one listed last wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success,
    Unsupported,
    Refused,
    Corrupt,
    Usage,
}

/// An error of the program's own that is not the user's fault.
#[derive(Debug)]
struct Failure(Status, String);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl Status {
    /// An error that ends the program with this status.
    pub fn because(self, message: impl Into<String>) -> anyhow::Error {
        anyhow::Error::msg(Failure(self, message.into()))
    }

    pub fn of(error: &anyhow::Error) -> Self {
        if let Some(Failure(status, _)) = error.downcast_ref() {
            return *status;
        }
        let Some(fault) = fault(error) else { return Self::Usage };
        match fault.kind() {
            ErrorKind::NotFound | ErrorKind::InvalidRequest => Self::Usage,
            ErrorKind::LimitExceeded | ErrorKind::BufferTooSmall => Self::Refused,
            ErrorKind::Unsupported => Self::Unsupported,
            _ => Self::Corrupt,
        }
    }
}

/// What a library found wrong, if `error` is of that kind.
pub fn fault(error: &anyhow::Error) -> Option<h5wire::Error> {
    error.downcast_ref().copied().or_else(|| error.downcast_ref::<ReadError>()?.format())
}

pub fn reason(error: &anyhow::Error) -> Option<Reason> {
    fault(error).map(h5wire::Error::reason)
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Valid => Self::Success,
            Verdict::Unsupported => Self::Unsupported,
            Verdict::Refused => Self::Refused,
            _ => Self::Corrupt,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Corrupt => 1,
            Status::Usage => 2,
            Status::Refused => 3,
            Status::Unsupported => 4,
        })
    }
}
