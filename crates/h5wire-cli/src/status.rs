//! Exit codes, and which one an error earns.

use std::fmt;

use h5wire_check::Verdict;
use h5wire_file::ErrorKind;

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
        match error.downcast_ref().map(h5wire_file::Error::kind) {
            Some(ErrorKind::Corrupt) => Self::Corrupt,
            Some(ErrorKind::LimitExceeded | ErrorKind::Refused) => Self::Refused,
            Some(ErrorKind::Unsupported | ErrorKind::NeedsResolver) => Self::Unsupported,
            _ => Self::Usage,
        }
    }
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

impl From<Status> for u8 {
    fn from(status: Status) -> Self {
        match status {
            Status::Success => 0,
            Status::Corrupt => 1,
            Status::Usage => 2,
            Status::Refused => 3,
            Status::Unsupported => 4,
        }
    }
}
