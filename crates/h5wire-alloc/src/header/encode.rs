//! Writes a header's chunks.

use alloc::vec::Vec;

use h5wire::internal::{Framing, checked};
use h5wire::message::MessageKind;

use super::measure::{Measure, too_large};
use super::plan::{Area, ChunkPlan};
use super::{HAS_THRESHOLDS, HAS_TIMES, ObjectHeader, ObjectHeaderMessage, SIGNATURE, SIZE_WIDTH};
use crate::writer::{Writer, flag};
use crate::{FormatContext, FormatError, FormatResult, ObjectFormat};

/// Where a version 1 prefix counts the messages of all chunks.
const V1_COUNT_FIELD: core::ops::Range<usize> = 2..4;

impl ObjectHeader {
    /// Encodes the header in version 2, with every message in header chunk 0.
    ///
    /// # Errors
    ///
    /// As [`encode_for`](Self::encode_for).
    pub fn encode(&self) -> FormatResult<Vec<u8>> {
        self.encode_for(ObjectFormat::Modern, 1)
    }

    /// Encodes the header in version 1, with every message in header chunk 0 and a link count of
    /// `nlink`. Bodies are padded to 8 bytes.
    ///
    /// # Errors
    ///
    /// As [`encode_for`](Self::encode_for).
    pub fn encode_v1(&self, nlink: u32) -> FormatResult<Vec<u8>> {
        self.encode_for(ObjectFormat::Legacy, nlink)
    }

    /// Encodes the header in either version, with every message in header chunk 0.
    ///
    /// Only version 1 stores `nlink`. In version 2, an object with several hard links needs a
    /// [reference count message](crate::message::Message::ReferenceCount).
    ///
    /// # Errors
    ///
    /// [`FormatError::InvalidData`] for a body over [`MAX_MESSAGE_SIZE`](crate::MAX_MESSAGE_SIZE)
    /// and for flags or thresholds that libhdf5 refuses. Version 1 also refuses times, creation
    /// order, thresholds other than the default, and the reference count message. Version 2
    /// refuses a message type above 255.
    #[inline]
    pub fn encode_for(&self, format: ObjectFormat, nlink: u32) -> FormatResult<Vec<u8>> {
        let ctx = FormatContext::default_v3();
        let plan = self.plan_chunks(format, usize::MAX, &ctx)?;
        Ok(self.write(&plan, &ctx, 0, nlink)?.0)
    }

    /// Encodes header chunk 0 and, if `plan` spills, the continuation chunk that the caller will
    /// put at `continuation_addr`. Only version 1 stores `nlink`.
    ///
    /// ```
    /// use h5wire_alloc::{FormatContext, ObjectFormat, ObjectHeader};
    ///
    /// let (format, ctx) = (ObjectFormat::Modern, FormatContext::default_v3());
    /// let mut header = ObjectHeader::new();
    /// header.add_message(0x0d, 0, [vec![b'a'; 99], vec![0]].concat());
    ///
    /// let plan = header.plan_chunks_in(format, 64, &ctx)?;
    /// let (first, rest) = header.encode_chunked(&plan, format, &ctx, 4096, 1)?;
    /// assert_eq!(first.len(), 64);
    /// assert_eq!(rest.unwrap().len(), plan.continuation_size);
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`encode_for`](Self::encode_for), if `plan` was made for another header, format or
    /// context, and if the address does not fit the file's addresses.
    pub fn encode_chunked(
        &self,
        plan: &ChunkPlan,
        format: ObjectFormat,
        ctx: &FormatContext,
        continuation_addr: u64,
        nlink: u32,
    ) -> FormatResult<(Vec<u8>, Option<Vec<u8>>)> {
        let measure = Measure::of(self, format)?;
        if measure != plan.measure || self.divide(measure, plan.area, ctx)? != *plan {
            return Err(FormatError::invalid("the plan was made for another header or format"));
        }
        self.write(plan, ctx, continuation_addr, nlink)
    }

    #[inline]
    fn write(
        &self,
        plan: &ChunkPlan,
        ctx: &FormatContext,
        continuation_addr: u64,
        nlink: u32,
    ) -> FormatResult<(Vec<u8>, Option<Vec<u8>>)> {
        let ChunkPlan { measure, area, .. } = *plan;
        let keeps_nil = measure.total == area.size && plan.continuation_size == 0;
        let (kept, spilled) = self.messages.split_at_checked(plan.split).unwrap_or_default();

        let mut first = ChunkWriter::new(plan.chunk0_size, measure, ctx)?;
        if measure.is_v1() {
            v1_prefix(&mut first.out, area, nlink)?;
        } else {
            self.v2_prefix(&mut first.out, area)?;
        }
        first.messages(kept, keeps_nil)?;
        let mut second = None;
        if plan.continuation_size != 0 {
            first.continuation(continuation_addr, plan.continuation_size)?;
            let chunk = second.insert(ChunkWriter::new(plan.continuation_size, measure, ctx)?);
            if !measure.is_v1() {
                chunk.out.put(&Framing::CONTINUATION_SIGNATURE);
            }
            chunk.messages(spilled, false)?;
        }
        first.pad_to(plan.chunk0_size)?;
        if measure.is_v1() {
            first.set_v1_count(second.as_ref().map_or(0, |chunk| chunk.count))?;
        }
        Ok((first.finish(), second.map(ChunkWriter::finish)))
    }

    #[inline]
    fn v2_prefix(&self, out: &mut Writer, area: Area) -> FormatResult<()> {
        let thresholds = self.stored_thresholds();
        let [width_code, ..] = area.width.trailing_zeros().to_le_bytes();
        let flags = self.flags & !(SIZE_WIDTH | HAS_TIMES)
            | width_code
            | flag(self.times.is_some(), HAS_TIMES)
            | flag(thresholds.is_some(), HAS_THRESHOLDS);
        out.put(&SIGNATURE);
        out.put(&[2, flags]);
        if let Some(times) = self.times {
            let fields = [times.access, times.modification, times.change, times.birth];
            out.put(fields.map(u32::to_le_bytes).as_flattened());
        }
        if let Some(counts) = thresholds {
            out.put([counts.max_compact, counts.min_dense].map(u16::to_le_bytes).as_flattened());
        }
        out.uint(area.size, area.width, "the size of the header")
    }
}

fn v1_prefix(out: &mut Writer, area: Area, nlink: u32) -> FormatResult<()> {
    out.put(&[1, 0, 0, 0]);
    out.put(&nlink.to_le_bytes());
    out.uint(area.size, area.width, "the size of the header")?;
    out.align8(0);
    Ok(())
}

/// One header chunk that is being written.
struct ChunkWriter {
    out: Writer,
    measure: Measure,
    /// The messages so far.
    count: usize,
}

impl ChunkWriter {
    #[inline]
    fn new(size: usize, measure: Measure, ctx: &FormatContext) -> FormatResult<Self> {
        let mut out = Writer::new(ctx)?;
        let no_memory = |_| FormatError::unsupported("the header chunk does not fit in memory");
        out.bytes.try_reserve_exact(size).map_err(no_memory)?;
        Ok(Self { out, measure, count: 0 })
    }

    #[inline(always)]
    fn envelope(
        &mut self,
        kind: MessageKind,
        flags: u8,
        index: u16,
        len: usize,
    ) -> FormatResult<()> {
        let size: u16 = self.measure.stored_size(len).to().ok_or_else(too_large)?;
        let [[k0, k1], [s0, s1], [i0, i1]] = [kind.0, size, index].map(u16::to_le_bytes);
        match self.measure.framing {
            Framing::V1 => self.out.put(&[k0, k1, s0, s1, flags, 0, 0, 0]),
            Framing::V2 => self.out.put(&[k0, s0, s1, flags]),
            Framing::V2Ordered => self.out.put(&[k0, s0, s1, flags, i0, i1]),
        }
        // Every message takes bytes.
        self.count = self.count.wrapping_add(1);
        Ok(())
    }

    #[inline(always)]
    fn align(&mut self) {
        if self.measure.is_v1() {
            self.out.align8(0);
        }
    }

    #[inline(always)]
    fn messages(&mut self, messages: &[ObjectHeaderMessage], keeps_nil: bool) -> FormatResult<()> {
        for message in messages.iter().filter(|message| keeps_nil || !message.is_nil()) {
            self.envelope(
                message.kind(),
                message.flags,
                message.creation_index,
                message.data.len(),
            )?;
            self.out.put(&message.data);
            self.align();
        }
        Ok(())
    }

    fn continuation(&mut self, address: u64, length: usize) -> FormatResult<()> {
        let context = self.out.context;
        let len = usize::from(context.address_size()).wrapping_add(context.length_size().into());
        self.envelope(MessageKind::CONTINUATION, 0, 0, len)?;
        self.out.address(address)?;
        self.out.length(length)?;
        self.align();
        Ok(())
    }

    /// Fills the chunk with NIL messages or, where not even one fits, with a gap.
    #[inline]
    fn pad_to(&mut self, chunk_size: usize) -> FormatResult<()> {
        let (envelope, max_body) = (self.measure.envelope_size(), self.measure.max_body());
        loop {
            let left = checked(chunk_size) - self.measure.framing.checksum_size();
            let left = left - self.out.bytes.len();
            let Some(body) = (left - envelope).to::<usize>() else {
                self.out.zeros(left.to().ok_or_else(too_large)?);
                return Ok(());
            };
            // A NIL that cannot take all must leave room for another, since no gap may follow it.
            let len = if body <= max_body { body } else { max_body.min(body.abs_diff(envelope)) };
            self.envelope(MessageKind::NIL, 0, 0, len)?;
            self.out.zeros(len);
        }
    }

    fn set_v1_count(&mut self, in_other_chunk: usize) -> FormatResult<()> {
        let count = (checked(self.count) + in_other_chunk).to::<u16>();
        let too_many = || FormatError::invalid("a version 1 header holds at most 65,535 messages");
        self.out.bytes.splice(V1_COUNT_FIELD, count.ok_or_else(too_many)?.to_le_bytes());
        Ok(())
    }

    #[inline]
    fn finish(mut self) -> Vec<u8> {
        if !self.measure.is_v1() {
            self.out.checksum();
        }
        self.out.bytes
    }
}
