//! A file behind a URL: the sparse source, with threads that fetch what it misses.

mod http;

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use h5wire_file::{OnMiss, Sparse};
use h5wire_reader::Source;
use h5wire_reader::internal::{Extent, Prefetch};
use ureq::http::{HeaderName, HeaderValue};

use self::http::Client;

const MAX_REQUESTS: usize = 16;
/// The first request learns the size, and brings the superblock with what lies near it.
const FIRST_BYTES: u64 = 64 << 10;
/// A longer read is split, so that it fits the sparse source's memory.
const LONGEST_READ: usize = 32 << 20;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// For an http or https URL: a header to send, as in 'Authorization: Bearer TOKEN'
    #[arg(short = 'H', long = "header", value_name = "HEADER", value_parser = header)]
    headers: Vec<(HeaderName, HeaderValue)>,
}

fn header(typed: &str) -> anyhow::Result<(HeaderName, HeaderValue)> {
    let Some((name, value)) = typed.split_once(':') else { anyhow::bail!("expected NAME: VALUE") };
    let name: HeaderName = name.trim().parse()?;
    anyhow::ensure!(!http::OWN_HEADERS.contains(&name), "the program sets {name} itself");
    Ok((name, value.trim().parse()?))
}

/// The URL that was typed in place of a path.
pub fn in_path(path: &Path) -> Option<&str> {
    let text = path.to_str()?.trim();
    let (scheme, _) = text.split_once("://")?;
    ["http", "https"].iter().any(|known| scheme.eq_ignore_ascii_case(known)).then_some(text)
}

/// As a [`Source`], it waits for the bytes that a read needs.
pub struct Remote {
    client: Client,
    sparse: Sparse,
    /// Why a request failed. A walk goes on behind an error, and must not ask again each time.
    failure: Mutex<Option<String>>,
}

impl Remote {
    pub fn open(url: &str, args: &Args) -> io::Result<Self> {
        let client = Client::new(url, args.headers.clone())?;
        let (size, bytes) = client.read(0..FIRST_BYTES)?;
        let sparse = Sparse::new(size, Sparse::USUAL_MEMORY);
        sparse.supply(0, &bytes);
        Ok(Self { client, sparse, failure: Mutex::default() })
    }

    /// Runs a job in passes, which takes far fewer round trips than a wait at each read. Gives
    /// nothing if the job needs more of the file at once than is kept.
    pub fn in_passes<T>(&self, mut job: impl FnMut(&Sparse) -> T) -> io::Result<Option<T>> {
        self.sparse.start(OnMiss::Skip);
        let outcome = loop {
            let outcome = job(&self.sparse);
            match self.sparse.end_pass() {
                Ok(ranges) if ranges.is_empty() => break Ok(Some(outcome)),
                Ok(ranges) => match self.fetch(ranges) {
                    Ok(()) => {}
                    Err(error) => break Err(error),
                },
                Err(_) => break Ok(None),
            }
        };
        self.sparse.start(OnMiss::Fail);
        outcome
    }

    fn fetch(&self, ranges: Vec<Range<u64>>) -> io::Result<()> {
        let workers = ranges.len().min(MAX_REQUESTS);
        let queue = Mutex::new(ranges.into_iter());
        let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let work = || {
            for range in std::iter::from_fn(|| queue().next()) {
                let outcome = self.client.read(range.clone());
                let (_, bytes) = outcome.inspect_err(|_| queue().by_ref().for_each(drop))?;
                self.sparse.supply(range.start, &bytes);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
        })
    }

    /// Reads what the sparse source has missed. The lock keeps other threads from dropping it first.
    fn wait(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        while failure.is_none() {
            match self.sparse.end_pass() {
                Ok(ranges) => *failure = self.fetch(ranges).err().map(|error| error.to_string()),
                // Nothing that was read so far is needed again.
                Err(_) => self.sparse.start(OnMiss::Fail),
            }
            if self.sparse.read_at(offset, buf).is_ok() {
                return Ok(());
            }
        }
        Err(io::Error::other(failure.clone().unwrap_or_default()))
    }
}

impl Source for Remote {
    type Error = io::Error;

    fn size(&self) -> u64 {
        self.sparse.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buf.len() as u64) > self.size() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        for (offset, part) in (offset..).step_by(LONGEST_READ).zip(buf.chunks_mut(LONGEST_READ)) {
            if self.sparse.read_at(offset, part).is_err() {
                self.wait(offset, part)?;
            }
        }
        Ok(())
    }

    fn prefetch(&self) -> Option<&dyn Prefetch> {
        Some(self)
    }
}

/// What is wanted comes with the next read that has to wait.
impl Prefetch for Remote {
    fn want(&self, range: Extent) -> bool {
        self.sparse.want(range);
        true
    }
}
