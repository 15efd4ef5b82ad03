//! The chunks and messages of a header, for callers who want to see them.

use h5wire::internal::Envelope;
use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind};

use super::cursor::{HeaderCursor, RawMessage};
use crate::listing::{Progress, listing};
use crate::span::handle;
use crate::{File, Object, Result, Source, Span};

/// A header message.
pub struct Message<'a, S: ?Sized = [u8]> {
    file: File<'a, S>,
    raw: RawMessage<'a, S>,
}

handle!(Message { raw });

impl<'a> Message<'a> {
    /// The typed view, in a file that is in memory.
    pub fn view(&self) -> Result<MessageBodyRef<'a>> {
        self.load(&mut [])
    }
}

impl<'a, S: Source + ?Sized> Message<'a, S> {
    pub(crate) fn new(file: File<'a, S>, raw: RawMessage<'a, S>) -> Self {
        Self { file, raw }
    }

    /// The type.
    pub fn kind(&self) -> MessageKind {
        self.raw.envelope.kind
    }

    /// The flags.
    pub fn flags(&self) -> MessageFlags {
        self.raw.envelope.flags
    }

    /// The creation index, in a header that tracks them.
    pub fn creation_index(&self) -> Option<u16> {
        self.raw.envelope.creation_index
    }

    /// The body, with its padding.
    pub fn body(&self) -> Span<'a, S> {
        self.raw.body
    }

    /// The message that a shared one points to. Any other is returned as it is.
    pub fn resolve(&self) -> Result<Self, S> {
        let flags = MessageFlags(self.flags().0 & !MessageFlags::SHARED.0);
        let envelope = Envelope { flags, ..self.raw.envelope };
        Ok(Self::new(self.file, RawMessage { envelope, body: self.raw.resolve(&self.file)? }))
    }

    /// The typed view. A source that does not lend its bytes needs room in `buf` for the body.
    pub fn load<'b>(&self, buf: &'b mut [u8]) -> Result<MessageBodyRef<'b>, S>
    where
        'a: 'b,
    {
        let (body, context) = (self.body().load(buf)?, self.file.context_of(self.body()));
        Ok(MessageBodyRef::parse(self.kind(), self.flags(), body, context)?)
    }
}

/// The messages of a header. See [`Object::messages`].
pub struct Messages<'a, S: ?Sized = [u8]> {
    file: File<'a, S>,
    cursor: HeaderCursor<'a, S>,
    progress: Progress<RawMessage<'a, S>>,
}

listing!(Messages -> Message<'a, S>);

impl<'a, S: Source + ?Sized> Messages<'a, S> {
    pub(super) fn new(object: &Object<'a, S>) -> Self {
        let cursor = HeaderCursor::new(&object.file, object.first);
        Self { file: object.file, cursor, progress: Progress::START }
    }

    /// The next message. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<Message<'a, S>>, S> {
        let Self { file, cursor, progress } = self;
        progress.step(
            cursor,
            |cursor| cursor.next(file, None),
            |_, raw| Ok(Message::new(*file, raw)),
        )
    }
}

/// The chunks of a header. See [`Object::header_chunks`].
pub struct HeaderChunks<'a, S: ?Sized = [u8]> {
    file: File<'a, S>,
    first: Option<Span<'a, S>>,
    cursor: HeaderCursor<'a, S>,
    progress: Progress<Span<'a, S>>,
}

listing!(HeaderChunks -> Span<'a, S>);

impl<'a, S: Source + ?Sized> HeaderChunks<'a, S> {
    pub(super) fn new(object: &Object<'a, S>) -> Self {
        let Object { file, first, .. } = *object;
        let cursor = HeaderCursor::new(&file, first);
        Self { file, first: first.span(&file).ok(), cursor, progress: Progress::START }
    }

    /// The next chunk, with any prefix, signature and checksum. After a device error, the call
    /// can be repeated.
    pub fn try_next(&mut self) -> Result<Option<Span<'a, S>>, S> {
        let Self { file, first, cursor, progress } = self;
        let find = |cursor: &mut HeaderCursor<'a, S>| {
            if first.is_some() {
                return Ok(first.take());
            }
            while cursor.next_in_chunk(file, None)?.is_some() {}
            cursor.next_chunk(file)
        };
        progress.step(cursor, find, |_, chunk| Ok(chunk))
    }
}
