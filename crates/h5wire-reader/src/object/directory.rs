//! What opening an object remembers of its messages, so that the common ones need no search.
//!
//! Opening an object passes over every envelope, to check it. The directory notes on the way which
//! types occur, and where four bodies lie: a listing of shapes and types then reads no envelope
//! again, and a missing message is known to be so at once. Anything else is searched for.

use h5wire::internal::{Bounded, Envelope, Framing};
use h5wire::message::{MessageFlags, MessageKind};

/// How many types of message have a `slot`.
const SLOTS: usize = 4;

/// Where a body lies in the file. No body starts at byte 0.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(2))]
pub(super) struct BodyRange {
    pub(super) offset: u64,
    pub(super) size: u16,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct MessageDirectory {
    /// One bit for each known type of message that the header has.
    kinds: u32,
    /// The first message of each type that has a `slot`, unless it is shared.
    bodies: [BodyRange; SLOTS],
    /// The offset of the first attribute or continuation message, or else 0.
    attributes_from: u64,
}

impl MessageDirectory {
    /// Takes note of the message whose envelope is at `offset`.
    #[inline(always)]
    pub(super) fn note(&mut self, envelope: Envelope, offset: u64, framing: Framing) {
        let Envelope { kind, size, flags, .. } = envelope;
        // Of two messages of one type, libhdf5 reads the first.
        if bit(kind) & !self.kinds == 0 {
            return;
        }
        self.kinds |= bit(kind);
        if let Some(slot) = slot(kind).and_then(|slot| self.bodies.get_mut(slot)) {
            if !flags.contains(MessageFlags::SHARED) {
                *slot = BodyRange {
                    offset: (Bounded(offset) + u64::from(framing.envelope_size())).0,
                    size,
                };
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
    pub(super) fn body(&self, kind: MessageKind) -> Option<BodyRange> {
        self.bodies.get(slot(kind)?).copied().filter(|&BodyRange { offset, .. }| offset != 0)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn directory(messages: &[(MessageKind, MessageFlags, u64)]) -> MessageDirectory {
        let mut directory = MessageDirectory::default();
        for &(kind, flags, offset) in messages {
            let envelope = Envelope { kind, size: 8, flags, creation_index: None };
            directory.note(envelope, offset, Framing::V2);
        }
        directory
    }

    #[test]
    fn only_a_first_body_that_is_not_shared_is_remembered() {
        let directory = directory(&[
            (MessageKind::DATASPACE, MessageFlags(0), 100),
            (MessageKind::DATASPACE, MessageFlags(0), 112),
            (MessageKind::DATATYPE, MessageFlags::SHARED, 124),
            (MessageKind::DATATYPE, MessageFlags(0), 136),
        ]);
        assert_eq!(directory.body(MessageKind::DATASPACE).map(|body| body.offset), Some(104));
        assert!(directory.body(MessageKind::DATATYPE).is_none());
        assert!(directory.has(MessageKind::DATATYPE) && !directory.may_have(MessageKind::LAYOUT));
        assert!(directory.may_have(MessageKind(200)));
    }

    #[test]
    fn attributes_can_lie_behind_a_continuation() {
        let continuation = (MessageKind::CONTINUATION, MessageFlags(0), 100);
        let attribute = (MessageKind::ATTRIBUTE, MessageFlags(0), 120);
        assert_eq!(directory(&[continuation, attribute]).attributes_from(), 100);
        assert_eq!(directory(&[]).attributes_from(), u64::MAX);
    }
}
