//! What opening an object remembers of its messages, so that the common ones need no search.

use h5wire::internal::{Envelope, Framing};
use h5wire::message::{MessageFlags, MessageKind};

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
    /// The offset of the first attribute or continuation message, or else 0.
    attributes_from: u64,
}

impl Landmarks {
    #[inline(always)]
    pub(super) fn note(&mut self, envelope: Envelope, offset: u64, framing: Framing) {
        let Envelope { kind, size, flags, .. } = envelope;
        if bit(kind) & !self.kinds == 0 {
            return;
        }
        self.kinds |= bit(kind);
        if let Some(slot) = slot(kind).and_then(|slot| self.bodies.get_mut(slot)) {
            if !flags.contains(MessageFlags::SHARED) {
                *slot = Body { offset: offset.wrapping_add(framing.envelope_size().into()), size };
            }
        } else if matches!(kind, MessageKind::ATTRIBUTE | MessageKind::CONTINUATION)
            && self.attributes_from == 0
        {
            self.attributes_from = offset;
        }
    }

    /// The offset in the first chunk from which on a search for attributes can find any.
    #[inline]
    pub(crate) fn attributes_from(&self) -> u64 {
        if self.attributes_from == 0 { u64::MAX } else { self.attributes_from }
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
