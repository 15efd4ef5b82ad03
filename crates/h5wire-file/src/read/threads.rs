//! Runs a read's jobs on several threads.
//!
//! A data chunk's elements lie all over the output, between those of its neighbours. So the output
//! is cut into stripes with a lock each, and a job holds only the one that it is writing.

use std::sync::{Mutex, MutexGuard};
use std::vec::Vec;

use h5wire::internal::checked;
use h5wire::selection::SelectionRef;
use h5wire_reader::{Dataset, Piece, Transfer};

use super::copies::{Copies, part_mut};
use super::job::{Job, Output, Workspace};
use super::plan;
use crate::decoders::MIN_THREADED_CHUNK;
use crate::device::Device;
use crate::threads::{ThreadLimit, lock, share};
use crate::{Error, File, Result};

/// This many plain bytes are read in the time that one is decoded.
const PLAIN_BYTES_PER_WORK: u64 = 8;
/// A longer run of plain bytes is several jobs.
const MAX_PLAIN_RUN: u64 = 2 << 20;
/// The most memory for all threads.
const MAX_MEMORY: u64 = 2 << 30;
const STRIPE: usize = 256 << 10;
const ATTEMPTS_AWAKE: u32 = 1000;

/// Whether threads can help to read `len` bytes. A source that fetches by ranges counts on the
/// order of its reads, and for plain bytes any but a disk or memory is the slower part.
pub(super) fn suit(file: &File, dataset: &Dataset<'_, Device>, len: usize) -> bool {
    let chunk_size = dataset.chunk_size().unwrap_or(u64::MAX);
    let is_worth_it = match dataset.filters().next() {
        Some(_) => chunk_size >= MIN_THREADED_CHUNK,
        None => {
            file.options().is_local
                && len as u64 > MAX_PLAIN_RUN
                && chunk_size / PLAIN_BYTES_PER_WORK >= MIN_THREADED_CHUNK
        }
    };
    is_worth_it && file.options().threads != 1 && file.device().prefetch().is_none()
}

pub(super) fn read<'a>(
    file: &File,
    dataset: &Dataset<'a, Device>,
    selection: SelectionRef<'_>,
    workspace: &mut Workspace,
    out: &mut [u8],
) -> Result<()> {
    // A fill value is repeated from the start of an element.
    let element_size = (dataset.datatype().size() as usize).max(1);
    let stripe = STRIPE.checked_next_multiple_of(element_size).unwrap_or(usize::MAX);
    let stripes: Vec<_> = out.chunks_mut(stripe).map(Mutex::new).collect();
    let run = |job: Job<'a>, workspace: &mut Workspace| {
        job.run(dataset, workspace, &mut Stripes { all: &stripes, size: stripe as u64, held: None })
    };

    let memory = workspace.memory();
    let chunk_size = dataset.chunk_size().unwrap_or(MAX_PLAIN_RUN);
    let (wanted, most) = (file.options().threads, memory.left().min(MAX_MEMORY));
    let limit = ThreadLimit { wanted, memory: most, chunk_size };
    let workspaces = (workspace, || Workspace::new(memory, file.decoders()));
    let (planned, failed) = share(limit, workspaces, run, |offer| {
        let mut offer = |job: Job<'a>| {
            let work = match job.piece {
                Piece::Filtered(_) => chunk_size,
                _ => job.copies.bytes() / PLAIN_BYTES_PER_WORK,
            };
            if offer(job, work) { Ok(()) } else { Err(Error::invalid("a job has failed")) }
        };
        plan::jobs(dataset, selection, &mut |job| match (job.piece, &*job.copies.0) {
            (piece @ Piece::Plain(_), [run]) if run.first == run.last => {
                cut(run.first).try_for_each(|copies| offer(Job { piece, copies }))
            }
            _ => offer(job),
        })
    });
    failed.map_or(planned, |(_, error)| Err(error))
}

fn cut(mut rest: Transfer) -> impl Iterator<Item = Copies> {
    core::iter::from_fn(move || {
        let mut copies = Copies::default();
        copies.push(take_front(&mut rest, MAX_PLAIN_RUN)?);
        Some(copies)
    })
}

/// Up to `most` bytes, unless none is left.
#[inline]
fn take_front(rest: &mut Transfer, most: u64) -> Option<Transfer> {
    let front = Transfer { len: rest.len.min(most), ..*rest };
    let behind = |start: u64| start.saturating_add(front.len);
    *rest = Transfer {
        from: behind(rest.from),
        to: behind(rest.to),
        len: rest.len.abs_diff(front.len),
    };
    Some(front).filter(|front| front.len > 0)
}

/// One job's way into the output.
struct Stripes<'s, 'o> {
    all: &'s [Mutex<&'o mut [u8]>],
    size: u64,
    /// With the place where it starts.
    held: Option<(u64, MutexGuard<'s, &'o mut [u8]>)>,
}

/// A stripe is held for less time than it takes to wake a thread, so this waits awake at first.
fn lock_soon<T>(stripe: &Mutex<T>) -> MutexGuard<'_, T> {
    let attempt = |_| stripe.try_lock().map_err(|_| std::thread::yield_now()).ok();
    (0..ATTEMPTS_AWAKE).find_map(attempt).unwrap_or_else(|| lock(stripe))
}

impl Output for Stripes<'_, '_> {
    #[inline]
    fn write(
        &mut self,
        mut rest: Transfer,
        mut fill: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        while rest.len > 0 {
            let to = rest.to;
            let inside = |start: u64| to.checked_sub(start).filter(|&at| at < self.size);
            if self.held.as_ref().is_none_or(|held| inside(held.0).is_none()) {
                // Whoever waits holds nothing, so there is no deadlock.
                self.held = None;
                let index = checked(to) / self.size;
                let stripe = index.to().and_then(|index: usize| self.all.get(index));
                self.held = (index * self.size).get().zip(stripe.map(lock_soon));
            }
            let Some((start, stripe)) = &mut self.held else { break };
            let at = to.abs_diff(*start);
            let Some(front) = take_front(&mut rest, self.size.abs_diff(at)) else { break };
            fill(front.from, part_mut(stripe, at, front.len))?;
        }
        Ok(())
    }

    fn pause(&mut self) {
        self.held = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transfer_is_cut_at_the_stripes_and_keeps_its_source() {
        let mut out = [0u8; 20];
        let all: Vec<_> = out.chunks_mut(6).map(Mutex::new).collect();
        let (mut stripes, mut parts) = (Stripes { all: &all, size: 6, held: None }, Vec::new());
        for (from, to, len) in [(100, 4, 15), (50, 0, 2)] {
            let fill = |from, target: &mut [u8]| {
                parts.push(target.len());
                target
                    .iter_mut()
                    .zip(from..)
                    .for_each(|(byte, at)| *byte = u8::try_from(at).unwrap());
                Ok(())
            };
            stripes.write(Transfer { from, to, len }, fill).unwrap();
        }
        drop(stripes);
        assert_eq!(parts, [2, 6, 6, 1, 2]);
        assert!(out.into_iter().eq([50, 51, 0, 0].into_iter().chain(100..115).chain([0])));
    }
}
