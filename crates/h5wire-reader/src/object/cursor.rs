//! A header read one envelope at a time, since a header chunk has no largest size.

use h5wire::header::HeaderPrefix;
use h5wire::internal::{ChunkOrder, Envelope, Framing, Rescan, checked};
use h5wire::message::{Continuation, MessageFlags, MessageKind};
use h5wire::{Reason, Structure};

use super::shared;
use crate::error::Checks;
use crate::span::handle;
use crate::{File, Result, Source, Span};

/// Where a header's first chunk is, and how all its chunks are framed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FirstChunk {
    pub(crate) address: u64,
    size: u64,
    prefix_size: u8,
    pub(crate) framing: Framing,
}

impl FirstChunk {
    #[inline]
    pub(crate) fn new(address: u64, prefix: HeaderPrefix) -> Self {
        let prefix_size = u8::try_from(prefix.encoded_size()).unwrap_or_default();
        Self { address, size: prefix.first_chunk_size(), prefix_size, framing: prefix.framing() }
    }

    #[inline]
    pub(crate) fn span<'a, S: Source + ?Sized>(self, file: &File<'a, S>) -> Checks<Span<'a, S>> {
        file.span(self.address, self.size, Structure::ObjectHeader)
    }

    /// The messages of one of the header's chunks.
    #[inline]
    fn area<'a, S: Source + ?Sized>(
        self,
        file: &File<'a, S>,
        chunk: Continuation,
    ) -> Checks<Span<'a, S>> {
        let checksum = self.framing.checksum_size();
        let (span, front) = if chunk == ChunkOrder::FIRST_CHUNK {
            (self.span(file)?, self.prefix_size)
        } else {
            (file.span(chunk.address, chunk.length, Structure::HeaderChunk)?, checksum)
        };
        let area = span.get(front, checked(span.len()) - front - checksum);
        area.ok_or(span.error(Reason::HeaderChunkSize).with(span.len()))
    }
}

/// A message as it is stored.
pub(crate) struct RawMessage<'a, S: ?Sized> {
    pub(crate) envelope: Envelope,
    pub(crate) body: Span<'a, S>,
}

handle!(RawMessage { envelope });

impl<'a, S: Source + ?Sized> RawMessage<'a, S> {
    #[inline]
    pub(crate) fn is_shared(self) -> bool {
        self.envelope.flags.contains(MessageFlags::SHARED) && self.envelope.kind.is_shareable()
    }

    /// The real body, behind any pointer.
    #[inline]
    pub(crate) fn resolve(self, file: &File<'a, S>) -> Result<Span<'a, S>, S> {
        if self.is_shared() {
            shared::resolve(file, self.envelope.kind, self.body)
        } else {
            Ok(self.body)
        }
    }
}

/// A place in a header. A step that the device fails leaves it where it was.
pub(crate) struct HeaderCursor<'a, S: ?Sized> {
    first: FirstChunk,
    /// What is left of the current chunk; `None` before the first is entered.
    rest: Option<Span<'a, S>>,
    has_nil: bool,
    /// A chunk that the order gave out and that could not be entered yet.
    pending: Option<Continuation>,
    verifies: bool,
    order: ChunkOrder,
}

impl<'a, S: Source + ?Sized> HeaderCursor<'a, S> {
    /// For a header that was verified when its object was opened.
    #[inline]
    pub(crate) fn new(file: &File<'a, S>, first: FirstChunk) -> Self {
        let offset = file.context().offset_of(first.address).unwrap_or_default();
        let rest = first.area(file, ChunkOrder::FIRST_CHUNK).ok();
        let order = ChunkOrder::new(offset, file.budget().0);
        Self { first, rest, has_nil: false, pending: None, verifies: false, order }
    }

    /// Also checks the signature and the checksum of each continuation chunk.
    #[inline]
    pub(crate) fn verifying(file: &File<'a, S>, first: FirstChunk) -> Self {
        Self { verifies: true, ..Self::new(file, first) }
    }

    /// Where the next message of the current chunk starts.
    #[inline]
    pub(crate) fn offset(&self) -> u64 {
        self.rest.map_or(0, Span::offset)
    }

    /// Passes over whole messages, of which none is a continuation.
    #[inline]
    pub(crate) fn skip(&mut self, bytes: u16) {
        self.rest = self.rest.map(|rest| rest.skip(bytes.into()));
    }

    #[inline(always)]
    pub(crate) fn next_in_chunk(
        &mut self,
        file: &File<'a, S>,
    ) -> Result<Option<RawMessage<'a, S>>, S> {
        let Some(area) = self.rest else { return Ok(None) };
        let Some((message, rest)) = split_message(area, self.first.framing)? else {
            self.first.framing.check_gap(area.len(), self.has_nil, area.offset())?;
            return Ok(None);
        };
        match message.envelope.kind {
            MessageKind::NIL => self.has_nil = true,
            MessageKind::CONTINUATION => self.order.found(continuation(file, message.body)?),
            _ => {}
        }
        self.rest = Some(rest);
        Ok(Some(message))
    }

    /// Enters the next chunk, once the current one has no more messages.
    #[inline]
    pub(crate) fn next_chunk(&mut self, file: &File<'a, S>) -> Result<Option<Span<'a, S>>, S> {
        if self.pending.is_none() {
            let first = self.first;
            self.pending = self.order.next(|rescan| search(file, first, rescan))?;
        }
        self.pending.map(|chunk| self.enter(file, chunk)).transpose()
    }

    fn enter(&mut self, file: &File<'a, S>, chunk: Continuation) -> Result<Span<'a, S>, S> {
        let span = file.span(chunk.address, chunk.length, Structure::HeaderChunk)?;
        let area = self.first.area(file, chunk)?;
        if self.verifies && self.first.framing != Framing::V1 {
            file.fields_in(span, &mut [0; 4])?.signature(Framing::CONTINUATION_SIGNATURE)?;
            file.verify(span)?;
        }
        (self.rest, self.has_nil, self.pending) = (Some(area), false, None);
        Ok(span)
    }

    #[inline(always)]
    pub(crate) fn next(&mut self, file: &File<'a, S>) -> Result<Option<RawMessage<'a, S>>, S> {
        loop {
            if let Some(message) = self.next_in_chunk(file)? {
                return Ok(Some(message));
            }
            if self.next_chunk(file)?.is_none() {
                return Ok(None);
            }
        }
    }

    #[inline]
    pub(crate) fn next_of(
        &mut self,
        file: &File<'a, S>,
        kind: MessageKind,
    ) -> Result<Option<RawMessage<'a, S>>, S> {
        while let Some(message) = self.next(file)? {
            if message.envelope.kind == kind {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}

type Split<'a, S> = Option<(RawMessage<'a, S>, Span<'a, S>)>;

#[inline(always)]
fn split_message<S: Source + ?Sized>(
    area: Span<'_, S>,
    framing: Framing,
) -> Result<Split<'_, S>, S> {
    let mut buf = [0; 8];
    let Some((envelope, _)) = framing.split(area.head(&mut buf)?) else { return Ok(None) };
    let rest = area.skip(framing.envelope_size().into());
    framing.check(envelope, rest.len(), area.offset())?;
    let size = envelope.size.into();
    Ok(Some((RawMessage { envelope, body: rest.up_to(size) }, rest.skip(size))))
}

fn continuation<S: Source + ?Sized>(
    file: &File<'_, S>,
    body: Span<'_, S>,
) -> Result<Continuation, S> {
    Ok(Continuation::parse(body.head(&mut [0; 16])?, file.context_of(body))?)
}

fn search<S: Source + ?Sized>(
    file: &File<'_, S>,
    first: FirstChunk,
    rescan: Rescan,
) -> Result<Option<(Continuation, Rescan)>, S> {
    let area = first.area(file, rescan.chunk)?;
    let mut unsearched = area.skip(rescan.skip);
    while let Some((message, rest)) = split_message(unsearched, first.framing)? {
        if message.envelope.kind == MessageKind::CONTINUATION {
            let skip = rest.offset().abs_diff(area.offset());
            return Ok(Some((continuation(file, message.body)?, Rescan { skip, ..rescan })));
        }
        unsearched = rest;
    }
    Ok(None)
}
