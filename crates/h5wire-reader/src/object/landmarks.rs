//! What opening an object remembers of its messages, so that the common ones need no search.

use h5wire::message::{MessageFlags, MessageKind};

use super::cursor::RawMessage;
use crate::Source;

/// Where a body lies in the file. No body starts at byte 0.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(2))]
pub(super) struct Body {
    pub(super) offset: u64,
    pub(super) size: u16,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Landmarks {
    /// One bit for each known type of message that the header has.
    kinds: u32,
    /// The first message of each type that has a `slot`, unless it is shared.
    bodies: [Body; 4],
    /// How many bytes of the first chunk's messages come before any attribute or continuation.
    pub(crate) before_attributes: u16,
}

impl Landmarks {
    /// `area` is the offset of the header's first message.
    #[inline(always)]
    pub(super) fn note<S: Source + ?Sized>(&mut self, message: RawMessage<'_, S>, area: u64) {
        let (kind, body) = (message.envelope.kind, message.body);
        if let Some(slot) = slot(kind).and_then(|slot| self.bodies.get_mut(slot))
            && self.kinds & bit(kind) == 0
            && !message.envelope.flags.contains(MessageFlags::SHARED)
        {
            *slot = Body { offset: body.offset(), size: message.envelope.size };
        }
        self.kinds |= bit(kind);
        if self.kinds & (bit(MessageKind::ATTRIBUTE) | bit(MessageKind::CONTINUATION)) == 0 {
            let end = body.offset().wrapping_add(body.len()).wrapping_sub(area);
            self.before_attributes = u16::try_from(end).unwrap_or(self.before_attributes);
        }
    }

    #[inline]
    pub(super) fn has(&self, kind: MessageKind) -> bool {
        self.kinds & bit(kind) != 0
    }

    /// Whether a search for this type could succeed. Unknown types have no bit.
    #[inline]
    pub(super) fn may_have(&self, kind: MessageKind) -> bool {
        bit(kind) & !self.kinds == 0
    }

    #[inline]
    pub(super) fn body(&self, kind: MessageKind) -> Option<Body> {
        self.bodies.get(slot(kind)?).copied().filter(|&Body { offset, .. }| offset != 0)
    }
}

#[inline]
fn slot(kind: MessageKind) -> Option<usize> {
    match kind {
        MessageKind::DATASPACE => Some(0),
        MessageKind::DATATYPE => Some(1),
        MessageKind::LAYOUT => Some(2),
        MessageKind::ATTRIBUTE_INFO => Some(3),
        _ => None,
    }
}

#[inline]
fn bit(kind: MessageKind) -> u32 {
    1u32.unbounded_shl(kind.0.into())
}
