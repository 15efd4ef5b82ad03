//! Fills one header chunk, whose size is known.
//!
//! The methods are inlined so that the writer stays in registers.

use h5wire::internal::{Framing, all_ones};
use h5wire::message::MessageKind;

use super::ObjectHeaderMessage;
use super::measure::{Measure, too_large};
use crate::writer::too_wide;
use crate::{FormatContext, FormatResult};

pub(super) struct ChunkWriter<'a> {
    /// What is left of the header chunk. It starts as zeros, so padding is only skipped.
    free: &'a mut [u8],
    measure: Measure,
    /// The messages so far.
    pub(super) count: usize,
}

impl<'a> ChunkWriter<'a> {
    #[inline(always)]
    pub(super) fn new(zeros: &'a mut [u8], measure: Measure) -> Self {
        Self { free: zeros, measure, count: 0 }
    }

    #[inline(always)]
    fn take(&mut self, len: usize) -> FormatResult<&'a mut [u8]> {
        self.free.split_off_mut(..len).ok_or_else(too_large)
    }

    #[inline(always)]
    pub(super) fn put(&mut self, bytes: &[u8]) -> FormatResult<()> {
        self.take(bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// `value` must fit `width`, which is 1, 2, 4 or 8.
    #[inline(always)]
    pub(super) fn uint(&mut self, value: u64, width: u8) -> FormatResult<()> {
        let bytes @ [a, b, c, d, ..] = value.to_le_bytes();
        match width {
            1 => self.put(&[a]),
            2 => self.put(&[a, b]),
            4 => self.put(&[a, b, c, d]),
            _ => self.put(&bytes),
        }
    }

    /// Writes an envelope, and gives a writer of the body behind it.
    #[inline(always)]
    fn message(
        &mut self,
        kind: MessageKind,
        flags: u8,
        index: u16,
        len: usize,
    ) -> FormatResult<Self> {
        let size = self.measure.stored_size(len);
        // `Measure` saw to it that the size fits.
        let ([k0, k1], [s0, s1, ..]) = (kind.0.to_le_bytes(), size.to_le_bytes());
        let [i0, i1] = index.to_le_bytes();
        match self.measure.framing {
            Framing::V1 => self.put(&[k0, k1, s0, s1, flags, 0, 0, 0])?,
            Framing::V2 => self.put(&[k0, s0, s1, flags])?,
            Framing::V2Ordered => self.put(&[k0, s0, s1, flags, i0, i1])?,
        }
        // Every message takes bytes.
        self.count = self.count.wrapping_add(1);
        Ok(Self::new(self.take(size)?, self.measure))
    }

    #[inline(always)]
    pub(super) fn messages(
        &mut self,
        messages: &[ObjectHeaderMessage],
        keeps_nil: bool,
    ) -> FormatResult<()> {
        for message in messages.iter().filter(|message| keeps_nil || !message.is_nil()) {
            let ObjectHeaderMessage { flags, creation_index, ref data, .. } = *message;
            self.message(message.kind(), flags, creation_index, data.len())?.put(data)?;
        }
        Ok(())
    }

    /// The plan saw to it that `length` fits.
    #[inline(always)]
    pub(super) fn continuation(
        &mut self,
        address: u64,
        length: usize,
        ctx: &FormatContext,
    ) -> FormatResult<()> {
        if address >= all_ones(ctx.sizeof_addr) {
            return Err(too_wide("an address", ctx.sizeof_addr));
        }
        let mut body = self.message(MessageKind::CONTINUATION, 0, 0, ctx.continuation_size())?;
        body.uint(address, ctx.sizeof_addr)?;
        body.uint(length as u64, ctx.sizeof_size)
    }

    /// Fills the header chunk with NIL messages. Where not even one fits, a gap stays.
    #[inline(always)]
    pub(super) fn pad(&mut self) -> FormatResult<()> {
        let (envelope, max_body) = (self.measure.envelope_size(), self.measure.max_body());
        let frame = envelope.wrapping_add(self.measure.framing.checksum_size().into());
        while let Some(body) = self.free.len().checked_sub(frame) {
            // A NIL that cannot take all must leave room for another, since no gap may follow it.
            let len = if body <= max_body { body } else { max_body.min(body.abs_diff(envelope)) };
            self.message(MessageKind::NIL, 0, 0, len)?;
        }
        Ok(())
    }
}
