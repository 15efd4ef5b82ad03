//! What a job moves to the output, with evenly spaced transfers folded into one entry.

use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire_reader::Transfer;

/// `count` transfers of one length, each a step behind the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Strided {
    pub(crate) first: Transfer,
    pub(crate) last: Transfer,
    pub(crate) from_step: u64,
    to_step: u64,
    count: u64,
}

impl Strided {
    #[inline]
    pub(crate) fn transfers(self) -> impl Iterator<Item = Transfer> {
        let Self { first, from_step, to_step, count, .. } = self;
        // No position lies behind that of `last`, so nothing wraps.
        (0..count).map(move |index| Transfer {
            from: first.from.wrapping_add(index.wrapping_mul(from_step)),
            to: first.to.wrapping_add(index.wrapping_mul(to_step)),
            len: first.len,
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Copies(pub(crate) Vec<Strided>);

impl Copies {
    #[inline]
    pub(crate) fn push(&mut self, next: Transfer) {
        if let Some(run) = self.0.last_mut()
            && run.first.len == next.len
            && let Some(from_step) = (checked(next.from) - run.last.from).get()
            && let Some(to_step) = (checked(next.to) - run.last.to).get()
            && (run.count == 1 || (from_step, to_step) == (run.from_step, run.to_step))
        {
            let count = run.count.saturating_add(1);
            *run = Strided { first: run.first, last: next, from_step, to_step, count };
        } else {
            self.0.push(Strided { first: next, last: next, from_step: 0, to_step: 0, count: 1 });
        }
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.iter().fold(0, |count, run| count.saturating_add(run.count))
    }

    #[cfg(feature = "std")]
    pub(crate) fn bytes(&self) -> u64 {
        self.0.iter().fold(checked(0), |sum, run| sum + checked(run.count) * run.first.len).or_max()
    }

    #[inline]
    pub(crate) fn transfers(&self) -> impl Iterator<Item = Transfer> {
        self.0.iter().flat_map(|run| run.transfers())
    }
}

/// The `len` bytes at `start`, or none if they are not all there.
#[inline]
pub(crate) fn part(bytes: &[u8], start: u64, len: u64) -> &[u8] {
    range(start, len).and_then(|range| bytes.get(range)).unwrap_or_default()
}

#[inline]
pub(crate) fn part_mut(bytes: &mut [u8], start: u64, len: u64) -> &mut [u8] {
    range(start, len).and_then(|range| bytes.get_mut(range)).unwrap_or_default()
}

#[inline]
fn range(start: u64, len: u64) -> Option<core::ops::Range<usize>> {
    Some(checked(start).to()?..(checked(start) + len).to()?)
}

#[inline]
pub(crate) fn copy(from: &[u8], to: &mut [u8]) {
    if from.len() == to.len() {
        to.copy_from_slice(from);
    }
}

/// Repeats an element, or writes zeros for an empty one.
pub(crate) fn fill(value: &[u8], out: &mut [u8]) {
    match *value {
        [] => out.fill(0),
        [first, ..] if value.iter().all(|&byte| byte == first) => out.fill(first),
        _ => out.chunks_exact_mut(value.len()).for_each(|element| copy(value, element)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_every_transfer() {
        let transfers = [(0, 0, 4), (16, 4, 4), (32, 8, 4), (40, 12, 4), (8, 16, 4), (64, 20, 8)]
            .map(|(from, to, len)| Transfer { from, to, len });
        let mut copies = Copies::default();
        transfers.into_iter().for_each(|transfer| copies.push(transfer));
        assert!(copies.transfers().eq(transfers));
        assert_eq!(copies.0.len(), 4);
    }
}
