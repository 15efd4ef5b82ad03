//! Spreads a header's messages over free blocks that the caller offers.

use alloc::vec::Vec;
use core::ops::Range;

use h5wire::internal::{Framing, all_ones, checked};

use super::ObjectHeader;
use super::chunk_writer::ChunkWriter;
use super::encode::{set_checksum, set_v1_count, zeros};
use super::measure::Measure;
use super::plan::ChunkPlan;
use crate::writer::fit;
use crate::{FormatContext, FormatError, FormatResult, ObjectFormat};

/// A range of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileBlock {
    /// Where it starts.
    pub address: u64,
    /// Its bytes.
    pub size: usize,
}

/// The places of a header's continuation chunks, each of which points to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpreadPlan {
    first: ChunkPlan,
    format: ObjectFormat,
    ctx: FormatContext,
    /// Each chunk, with its entries of `messages`.
    chunks: Vec<(FileBlock, Range<usize>)>,
}

impl SpreadPlan {
    /// The continuation chunks. Each is the front of an offered block, whose rest stays free.
    pub fn continuations(&self) -> impl Iterator<Item = FileBlock> {
        self.chunks.iter().map(|&(block, _)| block)
    }
}

impl ObjectHeader {
    /// Plans the header for a header chunk 0 of exactly `block` bytes, as
    /// [`plan_chunks_in`](Self::plan_chunks_in) does, and spreads what does not fit over `free`.
    ///
    /// Messages keep their order. Each continuation chunk takes the first unused block that holds
    /// its first message, so offer holes first, and the end of the file last, with a size of
    /// `usize::MAX`.
    ///
    /// ```
    /// use h5wire_alloc::{FileBlock, FormatContext, ObjectFormat, ObjectHeader};
    ///
    /// let mut header = ObjectHeader::new();
    /// (0..3).for_each(|_| header.add_message(0x0d, 0, vec![b'x'; 100]));
    /// let free = [(800, 40), (1000, 150), (9000, usize::MAX)]
    ///     .map(|(address, size)| FileBlock { address, size });
    /// let plan = header.plan_spread(ObjectFormat::Modern, 64, &free, &FormatContext::default_v3())?;
    /// assert!(plan.continuations().map(|chunk| chunk.address).eq([1000, 9000]));
    ///
    /// let chunks = header.encode_spread(&plan, 1)?;
    /// assert!(chunks.iter().map(Vec::len).eq([64, 132, 216]));
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`plan_chunks_in`](Self::plan_chunks_in), if blocks overlap, and if they run out.
    pub fn plan_spread(
        &self,
        format: ObjectFormat,
        block: usize,
        free: &[FileBlock],
        ctx: &FormatContext,
    ) -> FormatResult<SpreadPlan> {
        check_disjoint(free)?;
        let first = self.plan_chunks_in(format, block, ctx)?;
        let mut plan = SpreadPlan { first, format, ctx: *ctx, chunks: Vec::new() };
        let (measure, mut unused, mut start) = (first.measure, free.to_vec(), first.split);
        while self.messages.iter().skip(start).any(|message| !message.is_nil()) {
            let filled = |(index, block): (usize, &FileBlock)| {
                let (size, end) = self.fill(start, block.size, measure, ctx)?;
                Some((index, FileBlock { size, ..*block }, end))
            };
            let (index, chunk, end) =
                unused.iter().enumerate().find_map(filled).ok_or_else(|| {
                    FormatError::invalid(format_args!("no free block is left for message {start}"))
                })?;
            unused.remove(index);
            plan.chunks.push((chunk, start..end));
            start = end;
        }
        Ok(plan)
    }

    /// The size of the fullest chunk of at most `room` bytes that starts with the message `start`,
    /// and the first message that it leaves to the next.
    fn fill(
        &self,
        start: usize,
        room: usize,
        measure: Measure,
        ctx: &FormatContext,
    ) -> Option<(usize, usize)> {
        let fits = |&size: &usize| size <= room && size as u64 <= all_ones(ctx.sizeof_size);
        let pointer = measure.message_size(ctx.continuation_size());
        // The signature of a continuation chunk is as long as its checksum.
        let (mut size, mut fullest) = ((checked(measure.framing.checksum_size()) * 2).to()?, None);
        for (index, message) in
            self.messages.iter().enumerate().skip(start).filter(|(_, m)| !m.is_nil())
        {
            let Some(more) =
                measure.message_size(message.data.len()).checked_add(size).filter(fits)
            else {
                return fullest;
            };
            size = more;
            fullest = size.checked_add(pointer).filter(fits).zip(index.checked_add(1)).or(fullest);
        }
        Some((size, self.messages.len()))
    }

    /// Encodes header chunk 0, and then each of the plan's
    /// [`continuations`](SpreadPlan::continuations). Only version 1 stores `nlink`.
    ///
    /// # Errors
    ///
    /// If `plan` was made for another header, and if an address does not fit the file's.
    pub fn encode_spread(&self, plan: &SpreadPlan, nlink: u32) -> FormatResult<Vec<Vec<u8>>> {
        let SpreadPlan { first, format, ref ctx, .. } = *plan;
        let blocks: Vec<_> = plan.continuations().collect();
        if self.plan_spread(format, first.chunk0_size, &blocks, ctx).as_ref() != Ok(plan) {
            return Err(FormatError::invalid("the plan was made for another header"));
        } else if blocks.is_empty() {
            return Ok([self.encode_chunked(&first, format, ctx, 0, nlink)?.0].into());
        }
        let later = plan.chunks.iter().map(|(block, messages)| (block.size, messages.clone()));
        let (mut chunks, mut count) = (Vec::new(), checked(0));
        for (size, messages) in [(first.chunk0_size, 0..first.split)].into_iter().chain(later) {
            let mut chunk = zeros(size)?;
            let mut out = ChunkWriter::new(&mut chunk, first.measure);
            if chunks.is_empty() {
                self.prefix(&mut out, &first, nlink)?;
            } else if format == ObjectFormat::Modern {
                out.put(&Framing::CONTINUATION_SIGNATURE)?;
            }
            out.messages(self.messages.get(messages).unwrap_or_default(), false)?;
            if let Some(next) = blocks.get(chunks.len()) {
                out.continuation(next.address, next.size, ctx)?;
            }
            out.pad()?;
            count = count + out.count;
            chunks.push(chunk);
        }
        match (format, chunks.first_mut()) {
            (ObjectFormat::Legacy, Some(first)) => set_v1_count(first, count)?,
            _ => chunks.iter_mut().for_each(|chunk| set_checksum(chunk)),
        }
        Ok(chunks)
    }
}

fn check_disjoint(blocks: &[FileBlock]) -> FormatResult<()> {
    let mut sorted = blocks.to_vec();
    sorted.sort_unstable_by_key(|block| (block.address, block.size));
    for (block, next) in sorted.iter().zip(sorted.iter().skip(1)) {
        if fit::<u64>(checked(next.address) - block.address)? < block.size as u64 {
            let (a, b) = (block.address, next.address);
            return Err(FormatError::invalid(format_args!(
                "the free blocks at {a} and {b} overlap"
            )));
        }
    }
    Ok(())
}
