//! The owned object header.

mod chunk_writer;
mod encode;
mod measure;
mod plan;
mod spread;

use alloc::vec::Vec;

use h5wire::Context;
use h5wire::header::{
    CreationOrder, HeaderChunkRef, HeaderPrefix, ObjectHeaderRef, ObjectTimes, Thresholds,
};
use h5wire::internal::Framing;
use h5wire::internal::codes::header::{
    HAS_THRESHOLDS, HAS_TIMES, ORDER_INDEXED, ORDER_TRACKED, SIZE_WIDTH,
};
use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind, MessageRef};
pub use plan::ChunkPlan;
pub use spread::{FileBlock, SpreadPlan};

use crate::writer::flag;
use crate::{FormatError, FormatResult};

/// The most bytes in a message's body. Version 1 pads bodies to 8 bytes, and so holds 65,528.
pub const MAX_MESSAGE_SIZE: usize = u16::MAX as usize;

const SIGNATURE: [u8; 4] = *b"OHDR";

/// An object header that can be changed, and encoded in either version.
///
/// ```
/// use h5wire_alloc::{ObjectHeader, ObjectTimes};
///
/// let mut header = ObjectHeader::new();
/// header.times = Some(ObjectTimes::created_at(1_700_000_000));
/// header.add_message(0x0d, 0, b"a comment\0".to_vec());
///
/// let bytes = header.encode()?;
/// assert_eq!(ObjectHeader::decode(&bytes)?, (header, bytes.len()));
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectHeader {
    /// The flags of version 2: bits 2 and 3 are the attribute creation order, and bit 4 announces
    /// attribute thresholds.
    ///
    /// Bits 0 and 1 (the width of the size field) and bit 5 (times are stored) follow from the
    /// rest of the header. Decoding clears them and encoding ignores them.
    pub flags: u8,
    /// The four times in the prefix of version 2.
    pub times: Option<ObjectTimes>,
    /// The messages, in order.
    pub messages: Vec<ObjectHeaderMessage>,
    /// When attributes move to dense storage and back. Encoding sets bit 4 of the flags for them.
    /// That bit alone stores libhdf5's defaults, 8 and 6.
    pub attribute_thresholds: Option<Thresholds>,
}

/// A header message whose body is plain bytes, as a [`MessageBody`](crate::message::MessageBody)
/// encodes to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectHeaderMessage {
    /// The type: see [`MessageKind`]. Version 2 holds types up to 255.
    pub msg_type: u16,
    /// The flags: see [`MessageFlags`].
    pub flags: u8,
    /// The creation index, which is stored only if the header tracks creation order.
    pub creation_index: u16,
    /// The body. One that was decoded from version 1 has its padding.
    pub data: Vec<u8>,
}

impl ObjectHeaderMessage {
    pub(crate) fn kind(&self) -> MessageKind {
        MessageKind(self.msg_type)
    }

    pub(crate) fn parse(&self, context: Context) -> h5wire::Result<MessageBodyRef<'_>> {
        MessageBodyRef::parse(self.kind(), MessageFlags(self.flags), &self.data, context)
    }

    fn is_nil(&self) -> bool {
        self.kind() == MessageKind::NIL
    }
}

impl From<MessageRef<'_>> for ObjectHeaderMessage {
    fn from(message: MessageRef<'_>) -> Self {
        Self {
            msg_type: message.kind().0,
            flags: message.flags().0,
            creation_index: message.creation_index().unwrap_or(0),
            data: message.body().to_vec(),
        }
    }
}

/// Copies header chunk 0, as [`ObjectHeader::decode_any`] describes.
impl From<ObjectHeaderRef<'_>> for ObjectHeader {
    fn from(header: ObjectHeaderRef<'_>) -> Self {
        let keeps_nil = header.prefix().version() != 1;
        let messages = header.first_chunk().messages();
        let kept = messages.filter(|message| keeps_nil || message.kind() != MessageKind::NIL);
        Self::with_prefix(header.prefix(), kept.map(Into::into).collect())
    }
}

impl ObjectHeader {
    /// An empty header, with no times, creation order or thresholds.
    pub fn new() -> Self {
        Self::default()
    }

    /// The whole header at `address` in `file`, as [`from_chunks`](Self::from_chunks) builds it.
    /// `context` is the superblock's.
    ///
    /// The prefix has what a rewrite in place needs: the [format](crate::ObjectFormat), the size
    /// of header chunk 0, and the link count of version 1.
    pub fn from_file(
        file: &[u8],
        context: Context,
        address: u64,
    ) -> FormatResult<(Self, HeaderPrefix)> {
        let from = |address| file.get(usize::try_from(context.offset_of(address)?).ok()?..);
        let offset = context.offset_of(address).unwrap_or(u64::MAX);
        let first = ObjectHeaderRef::parse(from(address).unwrap_or_default(), context.at(offset))?;
        let chunks = first.chunks(file.len() as u64, |next| from(next.address));
        Ok((Self::from_chunks(first.prefix(), chunks)?, first.prefix()))
    }

    /// The whole header, from all its chunks as [`ObjectHeaderRef::chunks`] walks them.
    ///
    /// NIL and continuation messages are left out, since they only say where the others lay.
    /// The link count of version 1 stays in `prefix`.
    pub fn from_chunks<'a>(
        prefix: HeaderPrefix,
        chunks: impl IntoIterator<Item = h5wire::Result<HeaderChunkRef<'a>>>,
    ) -> FormatResult<Self> {
        let is_content = |message: &MessageRef<'_>| {
            !matches!(message.kind(), MessageKind::NIL | MessageKind::CONTINUATION)
        };
        let mut messages = Vec::new();
        for chunk in chunks {
            messages.extend(chunk?.messages().filter(is_content).map(ObjectHeaderMessage::from));
        }
        Ok(Self::with_prefix(prefix, messages))
    }

    fn with_prefix(prefix: HeaderPrefix, messages: Vec<ObjectHeaderMessage>) -> Self {
        Self {
            flags: prefix.flags() & !(SIZE_WIDTH | HAS_TIMES),
            times: prefix.times(),
            messages,
            attribute_thresholds: prefix.thresholds(),
        }
    }

    /// Decodes a version 2 header, as [`decode_any`](Self::decode_any) does.
    pub fn decode(buf: &[u8]) -> FormatResult<(Self, usize)> {
        if !may_be_v2(buf) {
            return Err(FormatError::InvalidSignature);
        }
        Self::decode_first_chunk(buf)
    }

    /// Decodes a version 1 header, as [`decode_any`](Self::decode_any) does.
    pub fn decode_v1(buf: &[u8]) -> FormatResult<(Self, usize)> {
        match buf.first() {
            Some(&version) if version != 1 => Err(FormatError::InvalidVersion(version)),
            _ => Self::decode_first_chunk(buf),
        }
    }

    /// Decodes header chunk 0 of the header, of either version, that `buf` starts with. Also gives
    /// that chunk's size, with its prefix and checksum.
    ///
    /// Continuation messages are kept and not followed: [`from_chunks`](Self::from_chunks) builds
    /// the whole header. NIL messages are kept in version 2 and dropped in version 1.
    pub fn decode_any(buf: &[u8]) -> FormatResult<(Self, usize)> {
        if may_be_v2(buf) { Self::decode_first_chunk(buf) } else { Self::decode_v1(buf) }
    }

    fn decode_first_chunk(buf: &[u8]) -> FormatResult<(Self, usize)> {
        let header = ObjectHeaderRef::parse(buf, Context::default())
            .map_err(|error| FormatError::decoding(error, buf))?;
        Ok((header.into(), header.first_chunk().bytes().len()))
    }

    /// The times of the object, from the prefix or else from a modification time message.
    ///
    /// A message holds one time, which then fills all four fields. As in libhdf5, the old text
    /// form wins over the new one. `None` means that this header records no time.
    pub fn recorded_times(&self) -> Option<ObjectTimes> {
        let seconds = |kind| {
            let message = self.messages.iter().find(|message| message.kind() == kind)?;
            match message.parse(Context::default()).ok()? {
                MessageBodyRef::OldModificationTime(seconds) => u32::try_from(seconds).ok(),
                MessageBodyRef::ModificationTime(seconds) => Some(seconds),
                _ => None,
            }
        };
        let kinds = [MessageKind::OLD_MODIFICATION_TIME, MessageKind::MODIFICATION_TIME];
        self.times.or_else(|| kinds.into_iter().find_map(seconds).map(ObjectTimes::created_at))
    }

    /// Appends a message.
    pub fn add_message(&mut self, msg_type: u8, flags: u8, data: Vec<u8>) {
        self.add_message_indexed(msg_type, flags, data, 0);
    }

    /// Appends a message with a creation index, which is stored only if the header
    /// [tracks creation order](Self::has_creation_order).
    pub fn add_message_indexed(
        &mut self,
        msg_type: u8,
        flags: u8,
        data: Vec<u8>,
        creation_index: u16,
    ) {
        let msg_type = msg_type.into();
        self.messages.push(ObjectHeaderMessage { msg_type, flags, creation_index, data });
    }

    /// Sets the flag bits from which libhdf5 learns whether attributes have a creation order.
    /// Tracking adds a creation index to every message's envelope.
    pub fn set_attribute_creation_order(&mut self, order: CreationOrder) {
        self.flags &= !(ORDER_TRACKED | ORDER_INDEXED);
        self.flags |= flag(order.is_tracked(), ORDER_TRACKED);
        self.flags |= flag(order.is_indexed(), ORDER_INDEXED);
    }

    /// What the flags say about the creation order of attributes.
    pub fn attribute_creation_order(&self) -> CreationOrder {
        CreationOrder::from_flags(self.has_creation_order(), self.flags & ORDER_INDEXED != 0)
    }

    /// Whether the creation order of attributes is tracked.
    pub fn has_creation_order(&self) -> bool {
        self.flags & ORDER_TRACKED != 0
    }

    /// Bytes in front of each message's body in version 2: 4, or 6 with a creation index.
    pub fn message_envelope_size(&self) -> usize {
        self.v2_framing().envelope_size().into()
    }

    fn v2_framing(&self) -> Framing {
        if self.has_creation_order() { Framing::V2Ordered } else { Framing::V2 }
    }
}

/// Whether `buf` agrees with the signature as far as both go.
fn may_be_v2(buf: &[u8]) -> bool {
    buf.iter().zip(SIGNATURE).all(|(&found, expected)| found == expected)
}
