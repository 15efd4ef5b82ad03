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
    /// What is left of the current chunk.
    rest: Span<'a, S>,
    has_nil: bool,
    /// A chunk that the order gave out and that could not be entered yet.
    pending: Option<Continuation>,
    verifies: bool,
    /// Made when the first continuation is met, since most headers have none.
    order: Option<ChunkOrder>,
}

impl<'a, S: Source + ?Sized> HeaderCursor<'a, S> {
    /// For a header that was verified when its object was opened.
    #[inline]
    pub(crate) fn new(file: &File<'a, S>, first: FirstChunk) -> Self {
        Self::start(file, first, false)
    }

    #[inline]
    fn start(file: &File<'a, S>, first: FirstChunk, verifies: bool) -> Self {
        let offset = file.context().offset_of(first.address).unwrap_or_default();
        let frame = first.prefix_size.wrapping_add(first.framing.checksum_size());
        let start = offset.wrapping_add(first.prefix_size.into());
        let rest = file.seen(start, first.size.wrapping_sub(frame.into()));
        Self { first, rest, has_nil: false, pending: None, verifies, order: None }
    }

    /// Also checks the signature and the checksum of each continuation chunk.
    #[inline]
    pub(crate) fn verifying(file: &File<'a, S>, first: FirstChunk) -> Self {
        Self::start(file, first, true)
    }

    /// Passes over whole messages of the first chunk, of which none is a continuation.
    #[inline]
    pub(crate) fn skip_to(&mut self, offset: u64) {
        self.rest = self.rest.skip(offset.wrapping_sub(self.rest.offset()));
    }

    /// Shows `visit` each envelope of the current chunk, with its offset. In memory, the common
    /// framings get loops of their own.
    #[inline]
    pub(crate) fn each_in_chunk(
        &mut self,
        file: &File<'a, S>,
        mut visit: impl FnMut(Envelope, u64),
    ) -> Result<(), S> {
        let is_wanted = |envelope, offset| {
            visit(envelope, offset);
            false
        };
        match (self.first.framing, self.rest.lent()) {
            (Framing::V1, lent @ Some(_)) => self.scan(file, Framing::V1, lent, is_wanted),
            (Framing::V2, lent @ Some(_)) => self.scan(file, Framing::V2, lent, is_wanted),
            (framing, lent) => self.scan(file, framing, lent, is_wanted),
        }
        .map(drop)
    }

    /// Goes through the current chunk, up to the first message that `is_wanted`.
    #[inline(always)]
    fn scan(
        &mut self,
        file: &File<'a, S>,
        framing: Framing,
        mut lent: Option<&[u8]>,
        mut is_wanted: impl FnMut(Envelope, u64) -> bool,
    ) -> Result<Option<RawMessage<'a, S>>, S> {
        // Each envelope is checked to fit the area, so no sum or difference wraps.
        let (area, mut at, mut buf) = (self.rest, 0, [0; 8]);
        loop {
            let (front, left) = match lent {
                Some(bytes) => (bytes, bytes.len() as u64),
                None => {
                    self.rest = area.skip(at);
                    (self.rest.head(&mut buf)?, self.rest.len())
                }
            };
            let (offset, framed) = (area.offset().wrapping_add(at), framing.envelope_size());
            let Some((envelope, _)) = framing.split(front) else {
                self.rest = area.skip(at);
                framing.check_gap(left, self.has_nil, offset)?;
                return Ok(None);
            };
            framing.check(envelope, left.wrapping_sub(framed.into()), offset)?;
            let body = move || area.skip(at).skip(framed.into()).up_to(envelope.size.into());
            self.has_nil |= envelope.kind == MessageKind::NIL;
            if envelope.kind == MessageKind::CONTINUATION {
                self.rest = area.skip(at);
                self.follow(file, body())?;
            }
            let size = usize::from(envelope.size).wrapping_add(framed.into());
            at = at.wrapping_add(size as u64);
            lent = lent.map(|bytes| bytes.get(size..).unwrap_or_default());
            if is_wanted(envelope, offset) {
                self.rest = area.skip(at);
                return Ok(Some(RawMessage { envelope, body: body() }));
            }
        }
    }

    #[cold]
    fn follow(&mut self, file: &File<'a, S>, message: Span<'a, S>) -> Result<(), S> {
        let header = file.context().offset_of(self.first.address).unwrap_or_default();
        let order = self.order.get_or_insert_with(|| ChunkOrder::new(header, file.budget().0));
        order.found(continuation(file, message)?);
        Ok(())
    }

    /// The current chunk's next message of a type, or of any.
    #[inline]
    pub(crate) fn next_in_chunk(
        &mut self,
        file: &File<'a, S>,
        kind: Option<MessageKind>,
    ) -> Result<Option<RawMessage<'a, S>>, S> {
        // Most calls end at the first envelope, where a loop for each framing gains nothing.
        let is_wanted = |envelope: Envelope, _| kind.is_none_or(|kind| envelope.kind == kind);
        self.scan(file, self.first.framing, self.rest.lent(), is_wanted)
    }

    /// Enters the next chunk, once the current one has no more messages.
    #[inline]
    pub(crate) fn next_chunk(&mut self, file: &File<'a, S>) -> Result<Option<Span<'a, S>>, S> {
        let (Some(order), first) = (&mut self.order, self.first) else { return Ok(None) };
        if self.pending.is_none() {
            self.pending = order.next(|rescan| search(file, first, rescan))?;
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
        (self.rest, self.has_nil, self.pending) = (area, false, None);
        Ok(span)
    }

    /// The header's next message of a type, or of any.
    #[inline]
    pub(crate) fn next(
        &mut self,
        file: &File<'a, S>,
        kind: Option<MessageKind>,
    ) -> Result<Option<RawMessage<'a, S>>, S> {
        loop {
            if let Some(message) = self.next_in_chunk(file, kind)? {
                return Ok(Some(message));
            }
            if self.next_chunk(file)?.is_none() {
                return Ok(None);
            }
        }
    }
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
    while let Some((envelope, _)) = first.framing.split(unsearched.head(&mut [0; 8])?) {
        let body = unsearched.skip(first.framing.envelope_size().into());
        unsearched = body.skip(envelope.size.into());
        if envelope.kind == MessageKind::CONTINUATION {
            let found = continuation(file, body.up_to(envelope.size.into()))?;
            let skip = unsearched.offset().abs_diff(area.offset());
            return Ok(Some((found, Rescan { skip, ..rescan })));
        }
    }
    Ok(None)
}
