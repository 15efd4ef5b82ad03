//! Runs jobs on several threads, with the first error of one thread.
//!
//! The caller's thread plans. It offers each job to a short queue, and runs it itself if that is
//! full. So few jobs exist at a time, and all are done even if no thread can be started.

use core::num::NonZero;
use std::sync::mpsc::{TrySendError, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use h5wire::internal::checked;

/// Work is counted in decoded bytes. The first thread is started after this much.
const WORK_ALONE: u64 = 256 << 10;
/// Each further one is started after this much more, which pays for starting it.
const WORK_PER_THREAD: u64 = 64 << 10;
const QUEUE: usize = 4;

/// How many threads there may be, the caller's included.
#[derive(Clone, Copy, Debug)]
pub struct ThreadLimit {
    /// As the user said, or 0 for one on each core.
    pub wanted: usize,
    /// The most memory for all of them.
    pub memory: u64,
    /// The size of the data chunks that they decode.
    pub chunk_size: u64,
}

impl ThreadLimit {
    /// A thread holds a data chunk as it is stored, between two filters, and decoded.
    const CHUNKS_PER_THREAD: u64 = 4;

    fn count(self) -> usize {
        let wanted = match self.wanted {
            0 => thread::available_parallelism().map_or(1, NonZero::get),
            count => count,
        };
        let affordable = checked(self.memory) / self.chunk_size / Self::CHUNKS_PER_THREAD;
        wanted.min(affordable.to().unwrap_or(usize::MAX))
    }
}

/// Runs the jobs that `plan` offers, each with its work, until it is told that no more are wanted.
///
/// Gives what `plan` gave, and the number and error of the first job that failed. All before that
/// one were run.
pub fn share<J: Send, W, E: Send, T>(
    limit: ThreadLimit,
    (own, new_workspace): (&mut W, impl Fn() -> W + Sync),
    run: impl Fn(J, &mut W) -> Result<(), E> + Sync,
    plan: impl FnOnce(&mut dyn FnMut(J, u64) -> bool) -> T,
) -> (T, Option<(u64, E)>) {
    let first_error = Mutex::new(None::<(u64, E)>);
    let run = |(number, job): (u64, J), workspace: &mut W| {
        let Err(error) = run(job, workspace) else { return };
        let mut first = lock(&first_error);
        if first.as_ref().is_none_or(|first| number < first.0) {
            *first = Some((number, error));
        }
    };
    let (sender, receiver) = sync_channel(QUEUE);
    let receiver = Mutex::new(receiver);
    let drain = |workspace: &mut W| {
        core::iter::from_fn(|| lock(&receiver).recv().ok()).for_each(|job| run(job, workspace));
    };
    let planned = thread::scope(|scope| {
        // Each job waits for the next, so that the last is the caller's, and a single one starts no thread.
        let (mut waiting, mut numbers, mut helpers) = (None, 0u64.., None);
        let (mut work_so_far, mut next_start) = (0u64, WORK_ALONE);
        let planned = plan(&mut |job, work| {
            let is_due = work_so_far >= next_start;
            work_so_far = work_so_far.saturating_add(work);
            let number = numbers.next().unwrap_or(u64::MAX);
            let Some(previous) = waiting.replace((number, job)) else { return true };
            if is_due && helpers.get_or_insert_with(|| 1..limit.count()).next().is_some() {
                next_start = next_start.saturating_add(WORK_PER_THREAD);
                thread::Builder::new().spawn_scoped(scope, || drain(&mut new_workspace())).ok();
            }
            if next_start == WORK_ALONE {
                run(previous, own);
            } else if let Err(TrySendError::Full(job)) = sender.try_send(previous) {
                run(job, own);
            }
            lock(&first_error).is_none()
        });
        drop(sender);
        waiting.into_iter().for_each(|last| run(last, own));
        drain(own);
        planned
    });
    (planned, first_error.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// A panic in a caller's codec or source ends all the threads anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
