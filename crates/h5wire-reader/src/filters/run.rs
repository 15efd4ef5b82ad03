//! Takes a data chunk through its filters, from one half of the scratch to the other.

use h5wire::Reason;
use h5wire::internal::methods::*;
use h5wire::message::FilterId;

use super::steps::{Step, Steps};
use super::{Codec, CodecError, Decoder, Outcome, fletcher32, unshuffle};
use crate::error::Checks;
use crate::read::data::{Bytes, Data};
use crate::read::range;
use crate::{Result, Source};

/// A pipeline and the bytes that went through it: a dataset's chunk, or bytes in memory.
pub(super) trait Filtered<S: Source + ?Sized> {
    /// The filters that were applied.
    fn steps(&self) -> Result<Steps, S>;

    /// An error at the stored bytes.
    fn error(&self, reason: Reason) -> h5wire::Error;

    /// The error for a step that the decoder lacks.
    fn missing(&self, step: &Step) -> Result<h5wire::Error, S>;

    fn verifies_checksums(&self) -> bool;

    /// Calls `codec` with the step's parameters.
    fn by_codec(
        &self,
        codec: &mut dyn Codec,
        step: &Step,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<Outcome, S>;

    fn ensure(&self, holds: bool, reason: Reason, found: impl Into<u64>) -> Checks {
        if holds { Ok(()) } else { Err(self.error(reason).with(found)) }
    }
}

/// Where a chunk's bytes are, after some or all of the steps.
#[derive(Clone, Copy)]
pub(crate) struct Decoded {
    /// Their place in the scratch; `None` while they are still the front of the stored bytes.
    pub(super) at: Option<u64>,
    pub(super) len: u64,
    /// The element size of a shuffle that is left to undo.
    pub(super) shuffle: Option<u32>,
}

impl Decoded {
    fn bytes<'b, S: Source + ?Sized>(
        &self,
        stored: Bytes<'b, S>,
        scratch: &'b [u8],
    ) -> Bytes<'b, S> {
        match self.at {
            Some(at) => Bytes::Memory(scratch.get(range(at, self.len)).unwrap_or_default()),
            None => stored.up_to(self.len),
        }
    }
}

impl Decoder<'_> {
    /// The elements of the chunk that was decoded last.
    pub(crate) fn data<'b, S: Source + ?Sized>(
        &'b self,
        decoded: &Decoded,
        stored: Bytes<'b, S>,
    ) -> Data<'b, S> {
        match (decoded.bytes(stored, self.scratch), decoded.shuffle) {
            (Bytes::Memory(bytes), Some(size)) => Data::Shuffled(bytes, size as usize),
            (bytes, _) => Data::Plain(bytes),
        }
    }

    #[inline(never)]
    pub(super) fn undo<S: Source + ?Sized>(
        &mut self,
        job: &impl Filtered<S>,
        stored: Bytes<'_, S>,
    ) -> Result<Decoded, S> {
        let steps = job.steps()?;
        if let Some(step) = steps.list.iter().find(|step| !self.supports(step.id)) {
            return Err(job.missing(step)?.with(step.id.0).into());
        }
        let check_size = |len: u64, count| {
            let (size, is_exact) = steps.size_after(count);
            job.ensure(len == size || !is_exact, Reason::DataChunkSize, len)
        };
        let inflates = self.inflates();
        let (buffer_size, buffers) = steps.buffers(inflates);
        let too_small = |loaded: u64| {
            let second = if buffers > 1 { buffer_size } else { 0 };
            job.error(Reason::BufferTooSmall).with(loaded.max(buffer_size).saturating_add(second))
        };
        let mut now = Decoded { at: None, len: stored.len(), shuffle: None };
        check_size(now.len, steps.list.len())?;

        for (index, step) in steps.list.iter().enumerate().rev() {
            if step.id == FilterId::FLETCHER32 {
                now.len = fletcher32::strip(now.bytes(stored, self.scratch), job)?;
                continue;
            }
            // These come before any load, so that every source gives the same error.
            let (is_shuffle, (room, _)) = (step.id == FilterId::SHUFFLE, steps.size_after(index));
            job.ensure(!is_shuffle || step.element_size > 0, Reason::FilterData, step.id.0)?;
            job.ensure(!is_shuffle || now.len <= room, Reason::DataChunkSize, now.len)?;
            let is_streamed = step.id == FilterId::DEFLATE && inflates;
            if let (None, Bytes::Device(_), false) = (now.at, stored, is_streamed) {
                let buffer = self.scratch.get_mut(range(0, now.len));
                stored.fetch(0, buffer.ok_or(too_small(now.len))?)?;
                now.at = Some(0);
            }
            if is_shuffle && index == 0 {
                now.shuffle = Some(step.element_size);
                break;
            }

            let at = if now.at == Some(0) { now.len.max(buffer_size) } else { 0 };
            let end = at.saturating_add(room);
            let halves = self.scratch.split_at_mut_checked(range(0, end).end);
            let (front, back) = halves.ok_or(too_small(at))?;
            let (front, output) = front.split_at_mut_checked(range(0, at).end).unwrap_or_default();
            let input = match now.at {
                Some(1..) => Decoded { at: now.at.map(|at| at.saturating_sub(end)), ..now }
                    .bytes(stored, back),
                _ => now.bytes(stored, front),
            };
            let len = match (step.id, input) {
                (FilterId::SHUFFLE, Bytes::Memory(input)) => {
                    let output = output.get_mut(..input.len()).unwrap_or_default();
                    unshuffle(input, step.element_size as usize, 0, output);
                    Ok(input.len())
                }
                #[cfg(feature = "inflate")]
                (FilterId::DEFLATE, _) if let Some(inflater) = &mut self.inflater => {
                    inflater.inflate(input, output)?
                }
                (_, Bytes::Memory(input)) if let Some(codec) = &mut self.codec => {
                    match job.by_codec(*codec, step, input, output)? {
                        Ok(len) if len > output.len() => Err(CodecError::OutputTooSmall),
                        outcome => outcome,
                    }
                }
                _ => Err(CodecError::Unsupported),
            };
            let len = len.map_err(|fault| job.error(fault.reason()).with(step.id.0))? as u64;
            now = Decoded { at: Some(at), len, shuffle: None };
            check_size(len, index)?;
        }
        Ok(now)
    }
}
