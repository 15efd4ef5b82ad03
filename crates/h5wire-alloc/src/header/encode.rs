//! Writes a header's chunks.

use alloc::vec::Vec;

use h5wire::internal::{Checked, Framing, checked};
use h5wire::lookup3;

use super::chunk_writer::ChunkWriter;
use super::measure::Measure;
use super::plan::{Area, ChunkPlan};
use super::{HAS_THRESHOLDS, HAS_TIMES, ObjectHeader, SIGNATURE, SIZE_WIDTH};
use crate::writer::flag;
use crate::{FormatContext, FormatError, FormatResult, ObjectFormat};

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
    /// [reference count message](crate::message::MessageBody::ReferenceCount).
    ///
    /// # Errors
    ///
    /// [`FormatError::InvalidData`] for a body over [`MAX_MESSAGE_SIZE`](crate::MAX_MESSAGE_SIZE)
    /// and for flags or thresholds that libhdf5 refuses. Version 1 also refuses times, creation
    /// order, thresholds other than the default, and the reference count message. Version 2
    /// refuses a message type above 255.
    pub fn encode_for(&self, format: ObjectFormat, nlink: u32) -> FormatResult<Vec<u8>> {
        let ctx = FormatContext::default_v3();
        let measure = Measure::of(self, format)?;
        let plan = ChunkPlan::unsplit(measure, Area::of(measure.total, measure)?)?;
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

    #[inline(always)]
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
        let (mut first, mut second) = (zeros(plan.chunk0_size)?, None);

        let mut out = ChunkWriter::new(&mut first, measure);
        self.prefix(&mut out, plan, nlink)?;
        out.messages(kept, keeps_nil)?;
        let mut spilled_count = 0;
        if plan.continuation_size != 0 {
            out.continuation(continuation_addr, plan.continuation_size, ctx)?;
            let mut out = ChunkWriter::new(second.insert(zeros(plan.continuation_size)?), measure);
            if !measure.is_v1() {
                out.put(&Framing::CONTINUATION_SIGNATURE)?;
            }
            out.messages(spilled, false)?;
            spilled_count = out.count;
        }
        out.pad()?;

        if measure.is_v1() {
            let count = checked(out.count) + spilled_count;
            set_v1_count(&mut first, count)?;
        } else {
            set_checksum(&mut first);
            set_checksum(second.as_deref_mut().unwrap_or_default());
        }
        Ok((first, second))
    }

    #[inline(always)]
    pub(super) fn prefix(
        &self,
        out: &mut ChunkWriter<'_>,
        plan: &ChunkPlan,
        nlink: u32,
    ) -> FormatResult<()> {
        if plan.measure.is_v1() {
            v1_prefix(out, plan.area, nlink)
        } else {
            self.v2_prefix(out, plan.area)
        }
    }

    #[inline(always)]
    fn v2_prefix(&self, out: &mut ChunkWriter<'_>, area: Area) -> FormatResult<()> {
        let thresholds = self.stored_thresholds();
        let [width_code, ..] = area.width.trailing_zeros().to_le_bytes();
        let flags = self.flags & !(SIZE_WIDTH | HAS_TIMES)
            | width_code
            | flag(self.times.is_some(), HAS_TIMES)
            | flag(thresholds.is_some(), HAS_THRESHOLDS);
        out.put(&SIGNATURE)?;
        out.put(&[2, flags])?;
        if let Some(times) = self.times {
            let fields = [times.access, times.modification, times.change, times.birth];
            out.put(fields.map(u32::to_le_bytes).as_flattened())?;
        }
        if let Some(counts) = thresholds {
            out.put([counts.max_compact, counts.min_dense].map(u16::to_le_bytes).as_flattened())?;
        }
        out.uint(area.size as u64, area.width)
    }
}

#[inline(always)]
pub(super) fn zeros(size: usize) -> FormatResult<Vec<u8>> {
    let mut bytes = Vec::new();
    let no_memory = |_| FormatError::unsupported("the header chunk does not fit in memory");
    bytes.try_reserve_exact(size).map_err(no_memory)?;
    bytes.resize(size, 0);
    Ok(bytes)
}

#[inline(always)]
fn v1_prefix(out: &mut ChunkWriter<'_>, area: Area, nlink: u32) -> FormatResult<()> {
    out.put(&[1, 0, 0, 0])?;
    out.put(&nlink.to_le_bytes())?;
    out.uint(area.size as u64, area.width)?;
    out.put(&[0; 4])
}

/// A version 1 prefix counts the messages of all header chunks.
pub(super) fn set_v1_count(chunk: &mut [u8], count: Checked) -> FormatResult<()> {
    let too_many = || FormatError::invalid("a version 1 header holds at most 65,535 messages");
    if let [_version, _reserved, low, high, ..] = chunk {
        [*low, *high] = count.to().map(u16::to_le_bytes).ok_or_else(too_many)?;
    }
    Ok(())
}

#[inline(always)]
pub(super) fn set_checksum(chunk: &mut [u8]) {
    if let Some((covered, checksum)) = chunk.split_last_chunk_mut() {
        *checksum = lookup3(covered).to_le_bytes();
    }
}
