//! A header read one envelope at a time, since a header chunk has no largest size.
//!
//! ```text
//! first chunk    | prefix | dataspace | continuation | layout | gap | checksum |
//! continuation   | OCHK | attribute | NIL | checksum |
//! ```
//!
//! Each message is an envelope and a body. The cursor gives dataspace, continuation, layout,
//! attribute, NIL: a continuation is only noted when it is met, and entered when the chunk is
//! finished, in the turn that [`ChunkOrder`] gives it. Version 1 has no signature, gap or checksum.
//!
//! Each chunk lies inside the file, and each message inside its chunk. That bounds every offset.

use h5wire::header::HeaderPrefix;
use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, ChunkOrder, Envelope, Framing, Rescan, checked};
use h5wire::message::{Continuation, MessageFlags, MessageKind};
use h5wire::{Reason, Structure};

use super::shared;
use crate::error::Checks;
use crate::fields::FieldSizes;
use crate::span::handle;
use crate::{Feature, File, Result, Source, Span};

/// A continuation message: the address and the length of a chunk.
const CONTINUATION: FieldSizes = FieldSizes::new(0, 1, 1);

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
        // A continuation chunk's signature is as long as its checksum.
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
    /// Whether the chunk has had a NIL message, beside which it may have no gap.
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
        let offset = file.offset_of(first.address);
        let (prefix, checksum) = (u64::from(first.prefix_size), first.framing.checksum_size());
        let size = Bounded(first.size) - prefix - u64::from(checksum);
        let rest = file.seen((Bounded(offset) + prefix).0, size.0);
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
        self.rest = self.rest.skip(offset.saturating_sub(self.rest.offset()));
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
        // In memory no step can fail for the device, so `rest` moves only where the scan stops.
        let (area, mut at, mut buf) = (self.rest, Bounded::ZERO, [0; Framing::MAX_ENVELOPE_SIZE]);
        let envelope_size = u64::from(framing.envelope_size());
        loop {
            let (front, left) = match lent {
                Some(bytes) => (bytes, bytes.len() as u64),
                None => {
                    self.rest = area.skip(at.0);
                    (self.rest.head(&mut buf)?, self.rest.len())
                }
            };
            let offset = (at + area.offset()).0;
            let Some((envelope, _)) = framing.split(front) else {
                // What is left is too short for an envelope, and so a gap.
                self.rest = area.skip(at.0);
                framing.check_gap(left, self.has_nil, offset)?;
                return Ok(None);
            };
            framing.check(envelope, (Bounded(left) - envelope_size).0, offset)?;
            let body = move || area.skip((at + envelope_size).0).up_to(envelope.size.into());
            self.has_nil |= envelope.kind == MessageKind::NIL;
            if envelope.kind == MessageKind::CONTINUATION {
                self.rest = area.skip(at.0);
                self.note_continuation(file, body())?;
            }
            let size = Bounded(usize::from(envelope.size)) + usize::from(framing.envelope_size());
            at += size.0 as u64;
            lent = lent.map(|bytes| bytes.get(size.0..).unwrap_or_default());
            if is_wanted(envelope, offset) {
                self.rest = area.skip(at.0);
                return Ok(Some(RawMessage { envelope, body: body() }));
            }
        }
    }

    #[cold]
    fn note_continuation(&mut self, file: &File<'a, S>, message: Span<'a, S>) -> Result<(), S> {
        let header = file.offset_of(self.first.address);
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
            self.pending = order.next(|rescan| next_continuation(file, first, rescan))?;
        }
        self.pending.map(|chunk| self.enter(file, chunk)).transpose()
    }

    fn enter(&mut self, file: &File<'a, S>, chunk: Continuation) -> Result<Span<'a, S>, S> {
        let span = file.span(chunk.address, chunk.length, Structure::HeaderChunk)?;
        let area = self.first.area(file, chunk)?;
        if self.verifies && self.first.framing != Framing::V1 {
            span.needs(Feature::Version2Headers)?;
            file.check_signature(chunk.address, Framing::CONTINUATION_SIGNATURE, span.structure())?;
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
    Ok(Continuation::parse(body.head(&mut [0; CONTINUATION.max()])?, file.context_of(body))?)
}

/// The first continuation message in what is left of a chunk that was read before.
fn next_continuation<S: Source + ?Sized>(
    file: &File<'_, S>,
    first: FirstChunk,
    rescan: Rescan,
) -> Result<Option<(Continuation, Rescan)>, S> {
    let area = first.area(file, rescan.chunk)?;
    let mut unsearched = area.skip(rescan.skip);
    let mut buf = [0; Framing::MAX_ENVELOPE_SIZE];
    while let Some((envelope, _)) = first.framing.split(unsearched.head(&mut buf)?) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continuation_is_entered_when_its_chunk_is_finished() {
        let bytes = include_bytes!("../../../../fixtures/header_continuations_v2.h5");
        let file = File::from_bytes(bytes).unwrap();
        let mut most_chunks = 0;
        for link in file.root().unwrap().links().unwrap() {
            let object = file.object(link.unwrap().name().bytes()).unwrap();
            let mut cursor = HeaderCursor::verifying(&file, object.first);
            let (mut chunk, mut named, mut entered) = (object.first.span(&file).ok(), 0, 0);
            while let Some(current) = chunk {
                while let Some(message) = cursor.next_in_chunk(&file, None).unwrap() {
                    assert!(message.body.offset() - current.offset() < current.len());
                    named += usize::from(message.envelope.kind == MessageKind::CONTINUATION);
                }
                chunk = cursor.next_chunk(&file).unwrap();
                entered += usize::from(chunk.is_some());
            }
            assert_eq!(entered, named);
            most_chunks = entered.max(most_chunks);
        }
        assert!(most_chunks > 1);
    }
}
