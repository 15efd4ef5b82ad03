//! How a header's messages divide between header chunk 0 and one continuation chunk.

use h5wire::Context;
use h5wire::internal::{all_ones, checked};

use super::ObjectHeader;
use super::measure::{Measure, V1_ALIGNMENT, too_large};
use crate::{FormatContext, FormatError, FormatResult, ObjectFormat};

/// The sizes of a header's chunks, known before either has an address.
///
/// [`ObjectHeader::encode_chunked`] takes it with the header that it was made for. Message
/// bodies may change in between, as long as their lengths do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkPlan {
    /// Bytes in header chunk 0, with its prefix and checksum.
    pub chunk0_size: usize,
    /// Bytes in the continuation chunk, or 0 if every message fits header chunk 0.
    pub continuation_size: usize,
    pub(super) measure: Measure,
    pub(super) area: Area,
    /// How many entries of `messages` come before the continuation.
    pub(super) split: usize,
}

impl ChunkPlan {
    /// The plan that leaves every message in header chunk 0.
    #[inline(always)]
    pub(super) fn unsplit(measure: Measure, area: Area) -> FormatResult<Self> {
        let chunk0_size = (checked(area.size) + area.width + measure.overhead).to();
        let chunk0_size = chunk0_size.ok_or_else(too_large)?;
        Ok(Self { chunk0_size, continuation_size: 0, measure, area, split: measure.count })
    }
}

/// The part of header chunk 0 that holds messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Area {
    pub(super) size: usize,
    /// Bytes in the field that states `size`.
    pub(super) width: u8,
}

impl Area {
    /// An area of `size` bytes, stated in the narrowest field.
    #[inline]
    pub(super) fn of(size: usize, measure: Measure) -> FormatResult<Self> {
        let mut areas = size_widths(measure).iter().map(|&width| Self { size, width });
        areas.find(Self::is_expressible).ok_or_else(too_large)
    }

    /// The largest area that a header chunk of `block` bytes can have.
    fn within(block: usize, measure: Measure) -> FormatResult<Self> {
        let area = |&width: &u8| {
            let size = (checked(block) - measure.overhead - width).to()?;
            Some(Self { size, width }).filter(Self::is_expressible)
        };
        size_widths(measure).iter().find_map(area).ok_or_else(|| {
            FormatError::invalid(format_args!(
                "no header prefix describes a block of {block} bytes"
            ))
        })
    }

    #[inline]
    fn is_expressible(&self) -> bool {
        self.size as u64 <= all_ones(self.width)
    }
}

impl ObjectHeader {
    /// Plans the header for a message area of at most `capacity` bytes in header chunk 0.
    ///
    /// A header that fits takes only the bytes that it needs. Otherwise header chunk 0 has the
    /// full capacity, NIL messages are dropped, and the messages that do not fit go to the
    /// continuation chunk. Their order never changes.
    ///
    /// # Errors
    ///
    /// As [`encode_for`](Self::encode_for), and if the header spills while `capacity` cannot hold
    /// a continuation message.
    pub fn plan_chunks(
        &self,
        format: ObjectFormat,
        capacity: usize,
        ctx: &FormatContext,
    ) -> FormatResult<ChunkPlan> {
        let measure = Measure::of(self, format)?;
        let usable = match format {
            ObjectFormat::Legacy => capacity & V1_ALIGNMENT.wrapping_neg(),
            ObjectFormat::Modern => capacity,
        };
        self.divide(measure, Area::of(usable.min(measure.total), measure)?, ctx)
    }

    /// Plans the header for a header chunk 0 of exactly `block` bytes, so that it can replace one
    /// of that size and keep its address.
    ///
    /// NIL messages are free space: unless the header fills the block as it is, they are dropped
    /// and what is left over is padded anew.
    ///
    /// ```
    /// use h5wire_alloc::{FormatContext, ObjectFormat, ObjectHeader};
    ///
    /// let mut header = ObjectHeader::new();
    /// header.add_message(0x0d, 0, vec![b'x'; 100]);
    /// let plan = header.plan_chunks_in(ObjectFormat::Modern, 64, &FormatContext::default_v3())?;
    /// assert_eq!((plan.chunk0_size, plan.continuation_size), (64, 112));
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`plan_chunks`](Self::plan_chunks), and if `block` is too short for the prefix or, in
    /// version 1, not a multiple of 8.
    pub fn plan_chunks_in(
        &self,
        format: ObjectFormat,
        block: usize,
        ctx: &FormatContext,
    ) -> FormatResult<ChunkPlan> {
        let measure = Measure::of(self, format)?;
        if format == ObjectFormat::Legacy && !block.is_multiple_of(V1_ALIGNMENT) {
            return Err(FormatError::invalid(format_args!(
                "a version 1 header takes a multiple of 8 bytes, and the block has {block}"
            )));
        }
        self.divide(measure, Area::within(block, measure)?, ctx)
    }

    #[inline(always)]
    pub(super) fn divide(
        &self,
        measure: Measure,
        area: Area,
        ctx: &FormatContext,
    ) -> FormatResult<ChunkPlan> {
        Context::try_from(*ctx)?;
        let mut plan = ChunkPlan::unsplit(measure, area)?;
        // An area with no message in it still needs room for a NIL.
        if measure.total == area.size || measure.live.max(measure.envelope_size()) <= area.size {
            return Ok(plan);
        }

        let pointer = measure.message_size(ctx.continuation_size());
        let room = area.size.checked_sub(pointer).ok_or_else(|| no_room(area.size))?;
        let mut left = room;
        for (index, message) in self.messages.iter().enumerate().filter(|(_, m)| !m.is_nil()) {
            let Some(less) = left.checked_sub(measure.message_size(message.data.len())) else {
                plan.split = index;
                break;
            };
            left = less;
        }
        // The signature of a continuation chunk is as long as its checksum.
        let frame = checked(measure.framing.checksum_size()) * 2;
        let spilled = frame + measure.live - room.abs_diff(left);
        let fits = |size: &usize| *size as u64 <= all_ones(ctx.sizeof_size);
        plan.continuation_size = spilled.to().filter(fits).ok_or_else(too_large)?;
        Ok(plan)
    }
}

#[cold]
fn no_room(size: usize) -> FormatError {
    FormatError::invalid(format_args!(
        "a message area of {size} bytes holds neither the messages nor a continuation"
    ))
}

/// The widths that the size field of header chunk 0 can have, narrowest first.
#[inline]
fn size_widths(measure: Measure) -> &'static [u8] {
    if measure.is_v1() { &[4] } else { &[1, 2, 4, 8] }
}
