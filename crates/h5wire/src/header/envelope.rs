//! How messages are framed in a header chunk, and what libhdf5 refuses in a frame.

use crate::message::{MessageFlags, MessageKind};
use crate::{Error, Reason, Result, Structure};

const V1_ALIGNMENT: u16 = 8;

/// The three layouts of a message envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Framing {
    /// A version 1 header.
    V1 = 8,
    /// A version 2 header.
    V2 = 4,
    /// A version 2 header with creation indexes.
    V2Ordered = 6,
}

/// The fields in front of a message's body.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    /// The message's type.
    pub kind: MessageKind,
    /// The size of its body.
    pub size: u16,
    /// Its flags.
    pub flags: MessageFlags,
    /// Its creation index, in a header that has them.
    pub creation_index: Option<u16>,
}

impl Framing {
    /// What a version 2 continuation chunk starts with.
    pub const CONTINUATION_SIGNATURE: [u8; 4] = *b"OCHK";

    /// No envelope is longer.
    pub const MAX_ENVELOPE_SIZE: usize = Self::V1 as usize;

    /// Bytes in an envelope.
    #[inline]
    pub fn envelope_size(self) -> u8 {
        self as u8
    }

    /// Bytes in the checksum behind a header chunk, and in a continuation chunk's signature.
    #[inline]
    pub fn checksum_size(self) -> u8 {
        if self == Self::V1 { 0 } else { 4 }
    }

    /// The envelope that `bytes` start with and what follows it, unless they are too few.
    #[inline(always)]
    pub fn split(self, bytes: &[u8]) -> Option<(Envelope, &[u8])> {
        // All three have the size and the flags behind the type, which is wider in version 1.
        let (front, rest) = bytes.split_at_checked(self.envelope_size().into())?;
        let (wide_type, type_mask) = if self == Self::V1 { (1, 0xffff) } else { (0, 0xff) };
        let &[_, s0, s1, flags] = front.get(wide_type..)?.first_chunk()?;
        let kind = MessageKind(u16::from_le_bytes(*front.first_chunk()?) & type_mask);
        let size = u16::from_le_bytes([s0, s1]);
        let last = front.last_chunk().copied().map(u16::from_le_bytes);
        let creation_index = last.filter(|_| self == Self::V2Ordered);
        Some((Envelope { kind, size, flags: MessageFlags(flags), creation_index }, rest))
    }

    /// Checks the envelope at `offset`, behind which its header chunk has `room` bytes.
    #[inline(always)]
    pub fn check(self, envelope: Envelope, room: u64, offset: u64) -> Result<()> {
        let Envelope { kind, size, flags, .. } = envelope;
        let is_v1 = self == Self::V1;
        // One test sends everything unusual to the rules in `check_rare`.
        let rare_bits = u16::from(flags.0 & !MessageFlags::ALWAYS_ALLOWED)
            | if is_v1 { size % V1_ALIGNMENT } else { 0 };
        if u64::from(size) > room {
            Err(fault(Reason::MessageSize, offset).with(size))
        } else if rare_bits != 0 || is_v1 && kind == MessageKind::REFERENCE_COUNT {
            self.check_rare(kind, size, flags)
                .map_err(|(reason, found)| fault(reason, offset).with(found))
        } else {
            Ok(())
        }
    }

    /// The rule that is broken, and the value at fault.
    #[cold]
    fn check_rare(
        self,
        kind: MessageKind,
        size: u16,
        flags: MessageFlags,
    ) -> Result<(), (Reason, u16)> {
        let has = |flag| flags.contains(flag);
        let is_known = kind.name().is_some();
        let wants_sharing = has(MessageFlags::SHARED) || has(MessageFlags::SHAREABLE);
        // A writer sets "was unknown" only where it was asked to, and was allowed to write.
        let contradicts = has(MessageFlags::SHARED) && has(MessageFlags::NEVER_SHARE)
            || has(MessageFlags::WAS_UNKNOWN) && has(MessageFlags::FAIL_IF_UNKNOWN_AND_WRITING)
            || has(MessageFlags::WAS_UNKNOWN) && !has(MessageFlags::MARK_IF_UNKNOWN)
            || wants_sharing && is_known && !kind.is_shareable();
        if self == Self::V1 && !size.is_multiple_of(V1_ALIGNMENT) {
            Err((Reason::MessageSize, size))
        } else if self == Self::V1 && kind == MessageKind::REFERENCE_COUNT {
            // Version 1 has the count in its prefix.
            Err((Reason::MisplacedMessage, kind.0))
        } else if contradicts {
            Err((Reason::Flags, flags.0.into()))
        } else if has(MessageFlags::FAIL_IF_UNKNOWN) && !is_known {
            Err((Reason::UnknownRequiredMessage, kind.0))
        } else {
            Ok(())
        }
    }

    /// Checks the `size` bytes at `offset` that are left behind a header chunk's last message.
    #[inline]
    pub fn check_gap(self, size: u64, has_nil: bool, offset: u64) -> Result<()> {
        // A gap is too small for an envelope. A writer merges it into a NIL message if there is one.
        if size != 0 && (self == Self::V1 || has_nil) {
            return Err(fault(Reason::Gap, offset).with(size));
        }
        Ok(())
    }

    /// Checks the number of messages in the first chunk of the header at `offset`.
    #[inline]
    pub fn check_count(claimed: Option<u16>, present: u64, offset: u64) -> Result<()> {
        match claimed {
            Some(claimed) if u64::from(claimed) < present => {
                Err(fault(Reason::MessageCount, offset).with(claimed))
            }
            _ => Ok(()),
        }
    }
}

#[inline]
fn fault(reason: Reason, offset: u64) -> Error {
    Error::new(Structure::ObjectHeader, reason, offset)
}
