//! Undoes shuffle, deflate and Fletcher-32 in fixed memory, as a chunk's stored bytes pass by.
//!
//! Deflate looks back at most 32 KiB, so its output can go round a ring of that size. Shuffle needs
//! no memory at all, because each byte's place in the chunk follows from its place in the stream.
//! Three elements of two bytes, with a checksum of the unshuffled data as netCDF adds it:
//!
//! ```text
//! the chunk   a0 a1 b0 b1 c0 c1 s0 s1 s2 s3
//! the stream  a0 b0 c0 s0 s2 | a1 b1 c1 s1 s3      two planes
//! ```
//!
//! So the stream is handed on as [`Lane`]s: bytes that lie evenly spaced in the chunk. Whoever takes
//! them picks out what is selected. Fletcher-32 is a weighted sum, which can be added up in any
//! order.
//!
//! Nothing here reads from a source. A stream can therefore wait between two pieces for as long as
//! it takes to fetch the next.

use core::num::NonZeroU32;

use h5wire::Reason;
use h5wire::internal::{Bounded, checked};
use h5wire::message::FilterId;

use super::fletcher32::{self, ScatteredSum};
use super::steps::Steps;
use super::{CodecError, Decoder};
use crate::source::copy;

/// The farthest that deflate looks back.
const RING_SIZE: usize = 32 << 10;

/// Bytes of a chunk that lie `step` apart, from byte `start` on.
#[derive(Clone, Copy)]
pub(crate) struct Lane<'a> {
    pub(crate) start: Bounded,
    pub(crate) step: NonZeroU32,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Lane<'a> {
    fn adjacent(start: Bounded, bytes: &'a [u8]) -> Self {
        Self { start, step: NonZeroU32::MIN, bytes }
    }

    /// Where the lane would go on.
    pub(crate) fn end(&self) -> Bounded {
        self.start + Bounded(self.bytes.len() as u64) * u64::from(self.step.get())
    }

    /// How many of the bytes lie before byte `at` of the chunk.
    pub(crate) fn count_before(&self, at: Bounded) -> usize {
        let count = at.excess_over(self.start).0.div_ceil(self.step.get().into());
        usize::try_from(count).unwrap_or(usize::MAX).min(self.bytes.len())
    }

    /// `out` stands for the chunk's bytes from `from` on. Writes those that the lane has.
    pub(crate) fn scatter(&self, from: u64, out: &mut [u8]) {
        let (skipped, step) = (self.count_before(Bounded(from)), self.step.get() as usize);
        let first = Self { bytes: self.bytes.get(..skipped).unwrap_or_default(), ..*self }.end();
        let mut at = usize::try_from(first.excess_over(Bounded(from)).0).unwrap_or(usize::MAX);
        for &byte in self.bytes.get(skipped..).unwrap_or_default() {
            let Some(slot) = out.get_mut(at) else { break };
            (*slot, at) = (byte, at.saturating_add(step));
        }
    }
}

/// A rule that the chunk breaks, and the number that goes with it.
pub(crate) type Damage = (Reason, u64);

/// One chunk on its way through the filters. The stages, in a reader's order, are a checksum,
/// deflate, a checksum, shuffle and a checksum. Each is optional.
pub(crate) struct ChunkStream<'a> {
    ring: &'a mut [u8],
    #[cfg(feature = "inflate")]
    inflating: Option<super::inflate::Inflating<'a>>,
    stored_sum: Option<ScatteredSum>,
    /// How many stored bytes were pushed, and how many of them are data.
    pushed: Bounded,
    stored_len: Bounded,
    is_deflated: bool,
    /// How the inflating ended, once it has.
    outcome: Option<Result<(), CodecError>>,
    /// How many bytes are in the ring, how many have left it, and how many should.
    held: usize,
    passed: Bounded,
    expected: Bounded,
    shuffled_sum: Option<ScatteredSum>,
    /// The bytes that are shuffled, and the size of their elements.
    shuffled_len: Bounded,
    element_size: NonZeroU32,
    plain_sum: Option<ScatteredSum>,
}

impl<'a> ChunkStream<'a> {
    /// `None` unless the steps are some of the stages, in their order.
    ///
    /// A shuffle by more than `element_size`, which no writer asks for, is left to the whole-chunk
    /// path too: its planes would cost more than the elements that are read.
    pub(super) fn new(steps: &Steps, element_size: u32, stored_len: u64) -> Option<Self> {
        let mut rest = steps.list.as_slice();
        let mut stage = |id| {
            let (step, later) = rest.split_first().filter(|(step, _)| step.id == id)?;
            rest = later;
            Some(step.element_size)
        };
        // With this bound, no size or place in the stream overflows.
        let mut len = Bounded(Some(steps.chunk_size).filter(|&size| size <= u64::MAX >> 1)?);
        let summed = |len: &mut Bounded| {
            let sum = ScatteredSum::new(*len);
            *len += fletcher32::SIZE;
            sum
        };
        let plain_sum = stage(FilterId::FLETCHER32).map(|_| summed(&mut len));
        let shuffle = stage(FilterId::SHUFFLE).unwrap_or(1);
        let shuffled_len = len;
        let shuffled_sum = stage(FilterId::FLETCHER32).map(|_| summed(&mut len));
        let is_deflated = stage(FilterId::DEFLATE).is_some();
        let mut stored_len = Bounded(stored_len);
        let stored_sum = stage(FilterId::FLETCHER32).map(|_| {
            stored_len = stored_len.excess_over(Bounded(fletcher32::SIZE));
            ScatteredSum::new(stored_len)
        });
        rest.is_empty().then_some(Self {
            ring: &mut [],
            #[cfg(feature = "inflate")]
            inflating: None,
            stored_sum,
            pushed: Bounded::ZERO,
            stored_len,
            is_deflated,
            outcome: None,
            held: 0,
            passed: Bounded::ZERO,
            expected: len,
            shuffled_sum,
            shuffled_len,
            element_size: NonZeroU32::new(shuffle).filter(|size| size.get() <= element_size)?,
            plain_sum,
        })
    }

    /// The scratch that the stream needs.
    pub(super) fn ring_size(&self) -> usize {
        checked(self.expected.0).to().unwrap_or(RING_SIZE).min(RING_SIZE)
    }

    /// Gives the stream the decoder's memory, before the first push.
    pub(crate) fn work_in(&mut self, decoder: &'a mut Decoder<'_>) {
        self.ring = decoder.scratch.get_mut(..self.ring_size()).unwrap_or_default();
        #[cfg(feature = "inflate")]
        if self.is_deflated {
            self.inflating = decoder.inflater.as_deref_mut().map(super::Inflater::start);
        }
    }

    /// Takes the next stored bytes, and shows `take` whatever that decodes. The lanes of one plane
    /// ascend. They mean nothing unless [`finish`](Self::finish) succeeds.
    pub(crate) fn push(&mut self, piece: &[u8], take: &mut dyn FnMut(&Lane<'_>)) {
        let stored = Lane::adjacent(self.pushed, piece);
        self.pushed = stored.end();
        if let Some(sum) = &mut self.stored_sum {
            sum.add(&stored);
        }
        let mut input = piece.get(..stored.count_before(self.stored_len)).unwrap_or_default();
        let ring = core::mem::take(&mut self.ring);
        // A chunk that fits the ring never goes round it.
        let goes_round = self.expected > ring.len() as u64;
        while self.outcome.is_none() {
            if self.is_deflated {
                #[cfg(feature = "inflate")]
                if let Some(inflating) = &mut self.inflating {
                    let is_first_lap = self.passed == 0;
                    self.outcome = inflating.resume(&mut input, ring, &mut self.held, is_first_lap);
                }
            } else {
                let room = ring.get_mut(self.held..).unwrap_or_default();
                let bytes = input.split_off(..room.len().min(input.len())).unwrap_or_default();
                copy(bytes, room);
                self.held = (Bounded(self.held) + bytes.len()).0;
                self.outcome =
                    (self.passed + self.held as u64 == self.stored_len).then_some(Ok(()));
            }
            let is_lap_over = goes_round && self.held == ring.len();
            if self.outcome == Some(Err(CodecError::OutputTooSmall)) && is_lap_over {
                self.outcome = None;
            }
            if !is_lap_over && self.outcome != Some(Ok(())) {
                break;
            }
            let held = core::mem::take(&mut self.held);
            self.unshuffle(ring.get(..held).unwrap_or_default(), take);
            if self.passed > self.expected {
                self.outcome = Some(Err(CodecError::OutputTooSmall));
            }
        }
        self.ring = ring;
    }

    /// Hands on what leaves the ring, a plane at a time.
    fn unshuffle(&mut self, bytes: &[u8], take: &mut dyn FnMut(&Lane<'_>)) {
        let mut rest = Lane::adjacent(self.passed, bytes);
        self.passed = rest.end();
        if let Some(sum) = &mut self.shuffled_sum {
            sum.add(&rest);
        }
        let (size, step) = (u64::from(self.element_size.get()), self.element_size);
        let plane_len = self.shuffled_len / step.into();
        while !rest.bytes.is_empty() && rest.start < self.shuffled_len {
            let (start, step, end) = match rest.start.0.checked_div(plane_len.0) {
                Some(plane) if plane < size => {
                    let plane_start = plane_len * plane;
                    ((rest.start - plane_start) * size + plane, step, plane_start + plane_len)
                }
                // Bytes behind the last whole element stay where they were.
                _ => (rest.start, NonZeroU32::MIN, self.shuffled_len),
            };
            let bytes = rest.bytes.split_off(..rest.count_before(end)).unwrap_or_default();
            rest.start = end;
            let lane = Lane { start, step, bytes };
            if let Some(sum) = &mut self.plain_sum {
                sum.add(&lane);
            }
            take(&lane);
        }
    }

    /// Judges the chunk once all its stored bytes were pushed, in the whole-chunk path's order.
    pub(crate) fn finish(&self, verifies_checksums: bool) -> Result<(), Damage> {
        let verify = |sum: &Option<ScatteredSum>| match sum {
            Some(sum) if verifies_checksums => sum.verify(),
            _ => Ok(()),
        };
        let deflate = FilterId::DEFLATE.0.into();
        if !self.is_deflated && self.stored_len != self.expected {
            return Err((Reason::DataChunkSize, self.pushed.0));
        }
        verify(&self.stored_sum)?;
        let outcome = self.outcome.unwrap_or(Err(CodecError::InvalidData));
        outcome.map_err(|fault| (fault.reason(), deflate))?;
        if self.passed != self.expected {
            return Err((Reason::DataChunkSize, self.passed.0));
        }
        verify(&self.shuffled_sum)?;
        verify(&self.plain_sum)
    }
}

#[cfg(test)]
mod tests {
    use super::super::steps::Step;
    use super::*;

    fn stream<'a>(ids: &[FilterId], chunk_size: u64, stored_len: u64) -> Option<ChunkStream<'a>> {
        let mut steps = Steps::new(chunk_size);
        for (&id, place) in ids.iter().zip(0..) {
            steps.add(Step { id, place, element_size: 2 }, 0);
        }
        ChunkStream::new(&steps, 2, stored_len)
    }

    #[test]
    fn planes_are_put_back_and_summed_out_of_order() {
        let chunk = *b"aAbBcC";
        let [s0, s1, s2, s3] = fletcher32::fletcher32(&chunk).to_le_bytes();
        let outcome = |stored: [u8; 10]| {
            let mut stream = stream(&[FilterId::FLETCHER32, FilterId::SHUFFLE], 6, 10).unwrap();
            let (mut ring, mut out) = ([0; 10], [0; 4]);
            let mut decoder = Decoder::new(&mut ring);
            stream.work_in(&mut decoder);
            for piece in stored.chunks(3) {
                stream.push(piece, &mut |lane| lane.scatter(1, &mut out));
            }
            stream.finish(true).map(|()| out).map_err(|(reason, _)| reason)
        };
        assert_eq!(outcome([b'a', b'b', b'c', s0, s2, b'A', b'B', b'C', s1, s3]), Ok(*b"AbBc"));
        let swapped = [b'b', b'a', b'c', s0, s2, b'A', b'B', b'C', s1, s3];
        assert_eq!(outcome(swapped), Err(Reason::Fletcher32));
    }

    #[test]
    fn other_orders_and_filters_are_not_streamed() {
        assert!(stream(&[FilterId::DEFLATE, FilterId::SHUFFLE], 6, 10).is_none());
        assert!(stream(&[FilterId::SHUFFLE, FilterId::SZIP], 6, 10).is_none());
    }
}
