//! A device that counts its reads, blocking or awaited.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use h5wire_reader::{AsyncSource, OutOfRange, Source};

#[derive(Default)]
pub(crate) struct Card {
    pub(crate) bytes: RefCell<Vec<u8>>,
    pub(crate) reads: Cell<usize>,
    /// The offset, the length and the buffer's address of the last read.
    pub(crate) last: Cell<(u64, usize, usize)>,
    /// If not 0, every read with a multiple of this number fails.
    pub(crate) failure_period: Cell<usize>,
}

impl Card {
    pub(crate) fn new(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec().into(), ..Self::default() }
    }
}

impl Source for Card {
    type Error = OutOfRange;

    fn size(&self) -> u64 {
        self.bytes.borrow().size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), OutOfRange> {
        self.reads.set(self.reads.get() + 1);
        self.last.set((offset, buf.len(), buf.as_ptr().addr()));
        if self.reads.get().is_multiple_of(self.failure_period.get()) {
            return Err(OutOfRange);
        }
        self.bytes.borrow().read_at(offset, buf)
    }
}

/// Spoils the buffer and yields before each read, as a transfer in flight would.
pub(crate) struct Awaited<'a>(pub(crate) &'a Card);

impl AsyncSource for Awaited<'_> {
    type Error = OutOfRange;

    fn size(&self) -> u64 {
        self.0.size()
    }

    async fn read_at(&mut self, offset: u64, buf: &mut [u8]) -> Result<(), OutOfRange> {
        buf.fill(0xa5);
        let mut has_waited = false;
        poll_fn(|_| {
            if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        self.0.read_at(offset, buf)
    }
}

/// Polls a future this many times at most, and then drops it.
pub(crate) fn poll_times<F: Future>(times: usize, future: F) -> Option<F::Output> {
    let (mut future, mut context) = (pin!(future), Context::from_waker(Waker::noop()));
    (0..times).find_map(|_| match future.as_mut().poll(&mut context) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    })
}

pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    poll_times(10_000_000, future).unwrap_or_else(|| panic!("the future never ends"))
}
