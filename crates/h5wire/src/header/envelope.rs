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
        let (kind, size, flags, creation_index, rest) = match (self, bytes) {
            (Self::V1, &[k0, k1, s0, s1, flags, _, _, _, ref rest @ ..]) => {
                ([k0, k1], [s0, s1], flags, None, rest)
            }
            (Self::V2, &[kind, s0, s1, flags, ref rest @ ..]) => {
                ([kind, 0], [s0, s1], flags, None, rest)
            }
            (Self::V2Ordered, &[kind, s0, s1, flags, i0, i1, ref rest @ ..]) => {
                ([kind, 0], [s0, s1], flags, Some(u16::from_le_bytes([i0, i1])), rest)
            }
            _ => return None,
        };
        let (kind, size) = (MessageKind(u16::from_le_bytes(kind)), u16::from_le_bytes(size));
        Some((Envelope { kind, size, flags: MessageFlags(flags), creation_index }, rest))
    }

    /// Checks the envelope at `offset`, behind which its header chunk has `room` bytes.
    #[inline(always)]
    pub fn check(self, envelope: Envelope, room: u64, offset: u64) -> Result<()> {
        let Envelope { kind, size, flags, .. } = envelope;
        let fault = |reason| Error::new(Structure::ObjectHeader, reason, offset);
        if u64::from(size) > room || self == Self::V1 && size % V1_ALIGNMENT != 0 {
            return Err(fault(Reason::MessageSize).with(size));
        }
        if self == Self::V1 && kind == MessageKind::REFERENCE_COUNT {
            return Err(fault(Reason::MessageKind).with(kind.0));
        }
        if flags.0 & !MessageFlags::ALWAYS_ALLOWED == 0 {
            return Ok(());
        }
        check_rare_flags(kind, flags, offset)
    }

    /// Checks the `size` bytes at `offset` that are left behind a header chunk's last message.
    #[inline]
    pub fn check_gap(self, size: u64, has_nil: bool, offset: u64) -> Result<()> {
        if size != 0 && (self == Self::V1 || has_nil) {
            return Err(Error::new(Structure::ObjectHeader, Reason::Gap, offset).with(size));
        }
        Ok(())
    }

    /// Checks the number of messages in the first chunk of the header at `offset`.
    #[inline]
    pub fn check_count(claimed: Option<u16>, present: u64, offset: u64) -> Result<()> {
        match claimed {
            Some(claimed) if u64::from(claimed) < present => {
                Err(Error::new(Structure::ObjectHeader, Reason::MessageCount, offset).with(claimed))
            }
            _ => Ok(()),
        }
    }
}

#[cold]
fn check_rare_flags(kind: MessageKind, flags: MessageFlags, offset: u64) -> Result<()> {
    let has = |flag| flags.contains(flag);
    let fault = |reason| Error::new(Structure::ObjectHeader, reason, offset);
    let is_known = kind.name().is_some();
    let wants_sharing = has(MessageFlags::SHARED) || has(MessageFlags::SHAREABLE);
    let contradicts = has(MessageFlags::SHARED) && has(MessageFlags::NEVER_SHARE)
        || has(MessageFlags::WAS_UNKNOWN) && has(MessageFlags::FAIL_IF_UNKNOWN_AND_WRITING)
        || has(MessageFlags::WAS_UNKNOWN) && !has(MessageFlags::MARK_IF_UNKNOWN)
        || wants_sharing && is_known && !kind.is_shareable();
    if contradicts {
        Err(fault(Reason::Flags).with(flags.0))
    } else if has(MessageFlags::FAIL_IF_UNKNOWN) && !is_known {
        Err(fault(Reason::UnknownMessage).with(kind.0))
    } else {
        Ok(())
    }
}
