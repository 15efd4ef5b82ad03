//! Views of header chunks.

use super::envelope::Framing;
use super::prefix::{HeaderPrefix, prefix};
use super::walk::HeaderChunks;
use crate::internal::{after, checked};
use crate::message::{Continuation, MessageKind, MessageRef};
use crate::wire::{self, Parsed};
use crate::{Context, Reason, Result, Structure};

/// An object header's prefix and first header chunk.
#[derive(Clone, Copy, Debug)]
pub struct ObjectHeaderRef<'a> {
    prefix: HeaderPrefix,
    chunk: HeaderChunkRef<'a>,
}

impl<'a> ObjectHeaderRef<'a> {
    /// Parses the header, of either version, that `bytes` start with.
    #[inline(always)]
    pub fn parse(bytes: &'a [u8], context: Context) -> Result<Self> {
        let header = wire::parse(bytes, context, Structure::ObjectHeader, |start| {
            let (_, prefix) = prefix(start)?;
            let (rest, bytes) = wire::take(start, prefix.first_chunk_size())?;
            let (input, _) = wire::take(bytes, prefix.encoded_size())?;
            let (_, chunk) = chunk(input, bytes, prefix.framing(), context)?;
            Ok((rest, Self { prefix, chunk }))
        })?;
        let count = header.chunk.check_envelopes()?;
        Framing::check_count(header.prefix.message_count(), count, context.offset())?;
        Ok(header)
    }

    /// The version, times, thresholds and the rest of the prefix.
    #[inline]
    pub fn prefix(self) -> HeaderPrefix {
        self.prefix
    }

    /// The first header chunk, which starts with the prefix.
    #[inline]
    pub fn first_chunk(self) -> HeaderChunkRef<'a> {
        self.chunk
    }

    /// Every header chunk, in libhdf5's order: breadth-first, starting with the first.
    ///
    /// `fetch` gives the bytes that start at a continuation's address, or `None` if it has none.
    /// It is asked again for earlier chunks when more are pending than the walk can remember.
    /// The walk fails on a cycle, and once its chunks add up to more than `file_size`.
    pub fn chunks<F>(self, file_size: u64, fetch: F) -> HeaderChunks<'a, F>
    where
        F: FnMut(Continuation) -> Option<&'a [u8]>,
    {
        HeaderChunks::new(self.chunk, file_size, fetch)
    }
}

/// One header chunk, whose checksum and envelopes were checked.
#[derive(Clone, Copy, Debug)]
pub struct HeaderChunkRef<'a> {
    bytes: &'a [u8],
    /// The messages and the gap.
    area: &'a [u8],
    framing: Framing,
    context: Context,
}

impl<'a> HeaderChunkRef<'a> {
    /// Parses `bytes`, all of them, as a continuation chunk of the header with this `prefix`.
    pub fn parse(bytes: &'a [u8], prefix: HeaderPrefix, context: Context) -> Result<Self> {
        Self::parse_framed(bytes, prefix.framing(), context)
    }

    pub(super) fn parse_framed(
        bytes: &'a [u8],
        framing: Framing,
        context: Context,
    ) -> Result<Self> {
        let chunk = wire::parse(bytes, context, Structure::HeaderChunk, |start| {
            let (input, ()) = match framing {
                Framing::V1 => (start, ()),
                _ => wire::signature(start, Framing::CONTINUATION_SIGNATURE)?,
            };
            chunk(input, start, framing, context)
        })?;
        chunk.check_envelopes()?;
        Ok(chunk)
    }

    /// Where the chunk starts.
    #[inline]
    pub fn offset(self) -> u64 {
        self.context.offset()
    }

    /// The whole chunk, with any prefix, signature and checksum.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The messages, NIL and continuation messages included.
    #[inline]
    pub fn messages(self) -> Messages<'a> {
        Messages::new(self.area, self.framing, self.context.within(self.bytes, self.area))
    }

    /// The bytes behind the last message, which are too few for another envelope.
    pub fn gap(self) -> &'a [u8] {
        let mut messages = self.messages();
        messages.by_ref().for_each(drop);
        messages.rest
    }

    /// Returns the number of messages. Each layout gets a loop of its own, for speed.
    #[inline(always)]
    fn check_envelopes(self) -> Result<u64> {
        match self.framing {
            Framing::V1 => self.check_envelopes_as(Framing::V1),
            Framing::V2 => self.check_envelopes_as(Framing::V2),
            Framing::V2Ordered => self.check_envelopes_as(Framing::V2Ordered),
        }
    }

    #[inline(always)]
    fn check_envelopes_as(self, framing: Framing) -> Result<u64> {
        let offset = |part| self.context.within(self.bytes, part).offset();
        let (mut rest, mut count, mut has_nil) = (self.area, 0u64, false);
        while let Some((envelope, body)) = framing.split(rest) {
            framing.check(envelope, body.len() as u64, offset(rest))?;
            has_nil |= envelope.kind == MessageKind::NIL;
            count = after(count);
            rest = body.get(envelope.size.into()..).unwrap_or_default();
        }
        framing.check_gap(rest.len() as u64, has_nil, offset(rest))?;
        Ok(count)
    }
}

/// `input` is the tail of the chunk `bytes` that holds the messages and any checksum.
#[inline(always)]
fn chunk<'a>(
    input: &'a [u8],
    bytes: &'a [u8],
    framing: Framing,
    context: Context,
) -> Parsed<'a, HeaderChunkRef<'a>> {
    let area_size = (checked(input.len()) - framing.checksum_size()).get();
    let too_short = || wire::fault(bytes, Reason::HeaderChunkSize, bytes.len() as u64);
    let (mut rest, area) = wire::take(input, area_size.ok_or_else(too_short)?)?;
    if framing != Framing::V1 {
        (rest, ()) = wire::checksum(rest, bytes, context)?;
    }
    Ok((rest, HeaderChunkRef { bytes, area, framing, context }))
}

/// The messages of one header chunk.
#[derive(Clone, Debug)]
pub struct Messages<'a> {
    pub(super) rest: &'a [u8],
    area: &'a [u8],
    pub(super) framing: Framing,
    pub(super) context: Context,
}

impl<'a> Messages<'a> {
    #[inline]
    pub(super) fn new(area: &'a [u8], framing: Framing, context: Context) -> Self {
        Self { rest: area, area, framing, context }
    }
}

impl<'a> Iterator for Messages<'a> {
    type Item = MessageRef<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<MessageRef<'a>> {
        let (envelope, rest) = self.framing.split(self.rest)?;
        let (body, rest) = rest.split_at_checked(envelope.size.into())?;
        self.rest = rest;
        Some(MessageRef::new(envelope, body, self.context.within(self.area, body)))
    }
}
