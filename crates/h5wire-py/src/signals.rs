//! Ctrl-C during a call that does not hold the GIL.

use std::cell::Cell;
use std::time::{Duration, Instant};

use h5wire_file::Source;
use pyo3::prelude::*;

/// Taking the GIL from a busy thread costs 5 ms, so it is done seldom.
const INTERVAL: Duration = Duration::from_millis(100);
/// A source looks at the clock after this many bytes, which can inflate a thousandfold. Each read
/// counts for `READ_COST` more.
const BYTES_BETWEEN_LOOKS: usize = 1 << 14;
const READ_COST: usize = 256;

/// When Python's signal handlers last had their turn.
pub(crate) struct Signals(Cell<Instant>);

impl Signals {
    pub(crate) fn new() -> Self {
        Self(Cell::new(Instant::now()))
    }

    fn is_due(&self) -> bool {
        self.0.get().elapsed() >= INTERVAL
    }

    /// Runs the handlers if it is time, and gives what they raise.
    pub(crate) fn handle(&self) -> PyResult<()> {
        if !self.is_due() {
            return Ok(());
        }
        let outcome = Python::attach(|py| py.check_signals());
        self.0.set(Instant::now());
        outcome
    }
}

/// A source whose reads fail with what a signal handler raises.
pub(crate) struct Interruptible<S> {
    source: S,
    signals: Signals,
    bytes: Cell<usize>,
}

impl<S> Interruptible<S> {
    pub(crate) fn new(source: S) -> Self {
        Self { source, signals: Signals::new(), bytes: Cell::new(0) }
    }

    /// Counts a read, and says whether the handlers should run before it. That stays so until they have.
    fn is_due(&self, len: usize) -> bool {
        self.bytes.set(self.bytes.get().saturating_add(len).saturating_add(READ_COST));
        if self.bytes.get() > BYTES_BETWEEN_LOOKS && !self.signals.is_due() {
            self.bytes.set(0);
        }
        self.bytes.get() > BYTES_BETWEEN_LOOKS
    }
}

impl<S: Source<Error = PyErr>> Source for Interruptible<S> {
    type Error = PyErr;

    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> PyResult<()> {
        if self.is_due(buf.len()) {
            self.signals.handle()?;
        }
        self.source.read_at(offset, buf)
    }

    /// This cannot fail, so it sends the caller to `read_at` when it is time.
    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        if self.is_due(len) { None } else { self.source.lend(offset, len) }
    }
}
