//! Turns what a pass missed into the ranges of one round of requests.
//!
//! With two pages of read-ahead, and gaps of up to two pages closed:
//!
//! ```text
//! held     H . . . . . . . H . . . . . . .
//! missed   . m . . . . m . . . . . . . . .
//! wanted   . . . . . . . . . . . . . w w .      Data, whose end is known
//! ranges   . [-----------] . . . . . [-] .      No page that is held is fetched again
//! ```
//!
//! A pass repeats the work of the one before. To keep the total linear, a round also reads ahead
//! by an eighth of that work, and by more as a long chain goes on. Dense metadata thus arrives in
//! rounds that grow geometrically, and a few nodes between gigabytes of data bring little with them.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use super::pages::{PAGE, Pages};

// In pages.
const LEAST_AHEAD: u64 = 8;
const MAX_GAP: u64 = 16;
const MAX_REQUEST: u64 = 512;
const MAX_STREAK: u64 = 16 * MAX_REQUEST;

const WORK_PER_PAGE_AHEAD: u64 = 8 * PAGE;
/// In a file that does not fit in memory, what was read ahead can be dropped before its use. A job
/// ends when it has earned this many times the file's size.
const MAX_REWORK: u64 = 64;

/// The values mean nothing. The walk's graph has a map of this type, so they share their code.
type PageSet = BTreeMap<u64, usize>;

/// What one pass asked for in vain.
#[derive(Default)]
pub(super) struct Demand {
    pub(super) work: u64,
    needed: PageSet,
    /// Those that a read missed. The structure may go on behind them.
    missed: PageSet,
    /// The pages that were wanted since the first miss, and are held.
    reserved: u64,
}

/// What a job's rounds pass on to each other.
#[derive(Default)]
pub(super) struct ReadAhead {
    /// The page behind the last round, and how far that round read ahead.
    end: u64,
    length: u64,
    /// The pages that the passes' work has earned, and how many passes have earned any.
    earned: u64,
    passes: u64,
}

impl Demand {
    pub(super) fn has_missed(&self) -> bool {
        !self.needed.is_empty()
    }

    /// Says `false` if the pass has asked for enough, a quarter of the memory.
    pub(super) fn want(&mut self, pages: &mut Pages, range: Range<u64>) -> bool {
        if self.reserved.saturating_add(self.count()) > pages.capacity / 4 {
            return false;
        }
        let pinned = pages.pinned;
        for page in range {
            if pages.get(page, true).is_none() {
                self.needed.insert(page, 0);
            }
            if self.count() > pages.capacity {
                break;
            }
        }
        if self.has_missed() {
            self.reserved = self.reserved.saturating_add(pages.pinned.abs_diff(pinned));
        }
        true
    }

    pub(super) fn miss(&mut self, pages: &mut Pages, range: Range<u64>) -> bool {
        let last = range.clone().next_back().filter(|_| self.want(pages, range));
        last.map(|last| self.missed.insert(last, 0)).is_some()
    }

    fn count(&self) -> u64 {
        self.needed.len() as u64
    }

    /// Gives nothing if the job does not fit in memory.
    pub(super) fn round(
        mut self,
        pages: &mut Pages,
        ahead: &mut ReadAhead,
    ) -> Option<Vec<Range<u64>>> {
        if !self.has_missed() {
            return Some(Vec::new());
        }
        let room = pages.capacity.checked_sub(pages.pinned).filter(|&room| room >= self.count())?;
        let most = room.min(self.count().saturating_add(pages.capacity / 4));
        let earned = if self.missed.is_empty() { 0 } else { self.work / WORK_PER_PAGE_AHEAD };
        ahead.earned = ahead.earned.saturating_add(earned);
        if pages.in_file() > pages.capacity && ahead.earned / MAX_REWORK > pages.in_file() {
            return None;
        }
        // A job that reads straight on gets twice as much each time.
        let is_streak = !self.missed.is_empty() && self.needed.contains_key(&ahead.end);
        let streak = if is_streak { ahead.length.saturating_mul(2).min(MAX_STREAK) } else { 0 };
        ahead.passes = ahead.passes.saturating_add(earned.min(1));
        let extra = earned.saturating_mul((ahead.passes / 2).clamp(1, 8)).max(streak);
        ahead.length = extra.max(LEAST_AHEAD);

        let missed = core::mem::take(&mut self.missed);
        let share = extra.checked_div(missed.len() as u64).unwrap_or(0).saturating_add(1);
        let (mut next, target) = (0, self.count().saturating_add(extra).min(most));
        for &page in missed.keys() {
            next = next.max(page);
            self.add(pages, &mut (page..page.saturating_add(LEAST_AHEAD + 1)), most);
            let mut rest = next..pages.in_file();
            self.add(pages, &mut rest, self.count().saturating_add(share).min(target));
            next = rest.start;
        }
        // Some writers put children before their parents, so the rest is read backwards.
        self.add(pages, &mut (0..next).rev(), target);

        let mut ranges = Vec::<Range<u64>>::new();
        let mut count = self.count();
        for &page in self.needed.keys() {
            match ranges.last_mut() {
                Some(Range { start, end })
                    if page.abs_diff(*end) <= MAX_GAP.min(most.abs_diff(count))
                        && page.abs_diff(*start) < MAX_REQUEST
                        && !(*end..page).any(|between| pages.holds(between)) =>
                {
                    count = count.saturating_add(page.abs_diff(*end));
                    *end = page.saturating_add(1);
                }
                _ => ranges.push(page..page.saturating_add(1)),
            }
        }
        pages.make_room(count);
        for range in &mut ranges {
            ahead.end = range.end;
            let offset = |page: u64| page.saturating_mul(PAGE).min(pages.file_size);
            *range = offset(range.start)..offset(range.end);
        }
        Some(ranges)
    }

    /// Adds those of the `candidates` that are not held, until the round has `most` pages.
    fn add(&mut self, pages: &Pages, candidates: &mut dyn Iterator<Item = u64>, most: u64) {
        while self.count() < most
            && let Some(page) = candidates.next()
        {
            if page < pages.in_file() && !pages.holds(page) {
                self.needed.insert(page, 0);
            }
        }
    }
}
