//! The fields in front of a header's first message.

use nom::Parser;
use zerocopy::little_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, KnownLayout};

use super::envelope::Framing;
use crate::internal::codes::header::{
    HAS_THRESHOLDS, HAS_TIMES, ORDER_INDEXED, ORDER_TRACKED, SIZE_WIDTH,
};
use crate::internal::{Allows, Bounded};
use crate::wire::{self, Parsed, ensure, le_u16};
use crate::{Context, Feature, Reason, Result, Structure};

const SIGNATURE: [u8; 4] = *b"OHDR";

/// The four times of an object, in seconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectTimes {
    /// The last access.
    pub access: u32,
    /// The last change of the raw data.
    pub modification: u32,
    /// The last change of the metadata.
    pub change: u32,
    /// The creation.
    pub birth: u32,
}

impl ObjectTimes {
    /// The times of an object that is created at `now`.
    pub fn created_at(now: u32) -> Self {
        Self { access: now, modification: now, change: now, birth: now }
    }

    /// The times after a change of the header at `now`, which moves `access` and `change`.
    #[must_use]
    pub fn touched(self, now: u32) -> Self {
        Self { access: now, change: now, ..self }
    }
}

/// Whether the order in which links or attributes were created is recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum CreationOrder {
    /// It is not.
    #[default]
    Untracked,
    /// Each has a creation index.
    Tracked,
    /// Each has a creation index, and dense storage has a B-tree over them.
    Indexed,
}

impl CreationOrder {
    /// The policy that two flag bits spell. An index without tracking counts as untracked.
    pub fn from_flags(tracked: bool, indexed: bool) -> Self {
        match (tracked, indexed) {
            (false, _) => Self::Untracked,
            (true, false) => Self::Tracked,
            (true, true) => Self::Indexed,
        }
    }

    /// Whether creation indexes are stored.
    pub fn is_tracked(self) -> bool {
        self != Self::Untracked
    }

    /// Whether they are indexed too.
    pub fn is_indexed(self) -> bool {
        self == Self::Indexed
    }
}

/// The counts at which links or attributes move between the header and dense storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thresholds {
    /// The most that the header holds.
    pub max_compact: u16,
    /// The fewest that dense storage holds.
    pub min_dense: u16,
}

/// The prefix of an object header, of version 1 or 2. It says how long the first header chunk is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeaderPrefix {
    framing: Framing,
    flags: u8,
    size: u8,
    message_count: u16,
    link_count: u32,
    times: Option<ObjectTimes>,
    thresholds: Option<Thresholds>,
    area: u64,
}

impl HeaderPrefix {
    /// No prefix is longer.
    pub const MAX_SIZE: usize = 34;

    /// Parses the prefix that `bytes` start with.
    #[inline]
    pub fn parse(bytes: &[u8], context: Context) -> Result<Self> {
        wire::parse(bytes, context, Structure::ObjectHeader, prefix)
    }

    /// As [`parse`](Self::parse), in a program that may have left out version 2.
    #[inline]
    pub(crate) fn parse_allowed(
        bytes: &[u8],
        context: Context,
        allows: impl Allows,
    ) -> Result<Self> {
        wire::parse(bytes, context, Structure::ObjectHeader, |input| {
            if input.first() != Some(&1) && !allows(Feature::Version2Headers) {
                // What is no header at all is not called unsupported.
                wire::signature(input, SIGNATURE)?;
                return Err(wire::fault(input, Reason::LeftOut, Feature::Version2Headers as u8));
            }
            prefix(input)
        })
    }

    /// The header's version, 1 or 2.
    #[inline]
    pub fn version(self) -> u8 {
        if self.framing == Framing::V1 { 1 } else { 2 }
    }

    /// The flags byte of version 2, as stored; 0 in version 1.
    pub fn flags(self) -> u8 {
        self.flags
    }

    /// The times that a version 2 prefix can hold.
    pub fn times(self) -> Option<ObjectTimes> {
        self.times
    }

    /// The attribute thresholds, where they are not the default.
    pub fn thresholds(self) -> Option<Thresholds> {
        self.thresholds
    }

    /// Whether the creation order of attributes is recorded.
    pub fn creation_order(self) -> CreationOrder {
        CreationOrder::from_flags(self.flags & ORDER_TRACKED != 0, self.flags & ORDER_INDEXED != 0)
    }

    /// The link count of version 1. Version 2 has a message for it.
    pub fn link_count(self) -> Option<u32> {
        (self.framing == Framing::V1).then_some(self.link_count)
    }

    /// The number of messages that version 1 claims for all its header chunks.
    #[inline]
    pub fn message_count(self) -> Option<u16> {
        (self.framing == Framing::V1).then_some(self.message_count)
    }

    /// The number of bytes that the prefix takes.
    #[inline]
    pub fn encoded_size(self) -> usize {
        self.size.into()
    }

    /// The size of the first header chunk, with this prefix and any checksum.
    #[inline]
    pub fn first_chunk_size(self) -> u64 {
        // Parsing saw to it that the sum fits.
        (Bounded(self.area) + u64::from(self.size) + u64::from(self.framing.checksum_size())).0
    }

    #[inline]
    pub(crate) fn framing(self) -> Framing {
        self.framing
    }
}

#[derive(FromBytes, KnownLayout, Immutable)]
#[repr(C)]
struct PrefixV1 {
    version: u8,
    reserved: u8,
    message_count: U16,
    link_count: U32,
    area: U32,
    padding: [u8; 4],
}

#[inline(always)]
pub(super) fn prefix(input: &[u8]) -> Parsed<'_, HeaderPrefix> {
    // Version 1 has no signature, and starts with its version.
    if input.first() == Some(&1) { prefix_v1(input) } else { prefix_v2(input) }
}

#[inline]
fn prefix_v1(start: &[u8]) -> Parsed<'_, HeaderPrefix> {
    let (rest, fields) = wire::record::<PrefixV1>(start)?;
    let (message_count, area) = (fields.message_count.get(), u64::from(fields.area.get()));
    let holds_a_message = area >= Framing::V1.envelope_size().into();
    ensure(message_count == 0 || holds_a_message, start, Reason::HeaderChunkSize, area)?;
    let prefix = HeaderPrefix {
        framing: Framing::V1,
        flags: 0,
        size: 16,
        message_count,
        link_count: fields.link_count.get(),
        times: None,
        thresholds: None,
        area,
    };
    Ok((rest, prefix))
}

#[inline(always)]
fn prefix_v2(start: &[u8]) -> Parsed<'_, HeaderPrefix> {
    let (input, ()) = wire::signature(start, SIGNATURE)?;
    let (input, _) = wire::version(input, 2, 2)?;
    let known = SIZE_WIDTH | ORDER_TRACKED | ORDER_INDEXED | HAS_THRESHOLDS | HAS_TIMES;
    let (input, flags) = wire::flags(input, known)?;
    let (input, times) = wire::optional(input, flags & HAS_TIMES != 0, times)?;
    let (at_area, thresholds) = wire::optional(input, flags & HAS_THRESHOLDS != 0, thresholds)?;
    // Two flag bits choose a width of 1, 2, 4 or 8 bytes for the size of the messages.
    let (rest, area) = wire::uint(at_area, 1 << (flags & SIZE_WIDTH))?;
    // A header that tracks creation order has an index in every message's envelope.
    let framing = if flags & ORDER_TRACKED == 0 { Framing::V2 } else { Framing::V2Ordered };
    let holds_a_message = area >= framing.envelope_size().into();
    ensure(area == 0 || holds_a_message, at_area, Reason::HeaderChunkSize, area)?;
    ensure(area <= u64::MAX >> 1, at_area, Reason::Overflow, 0u8)?;
    let [size, ..] = wire::consumed(start, rest).len().to_le_bytes();
    let (message_count, link_count) = (0, 0);
    let prefix =
        HeaderPrefix { framing, flags, size, message_count, link_count, times, thresholds, area };
    Ok((rest, prefix))
}

#[inline]
fn times(input: &[u8]) -> Parsed<'_, ObjectTimes> {
    let (rest, fields) = wire::record::<[U32; 4]>(input)?;
    let [access, modification, change, birth] = fields.map(U32::get);
    Ok((rest, ObjectTimes { access, modification, change, birth }))
}

#[inline]
fn thresholds(input: &[u8]) -> Parsed<'_, Thresholds> {
    let (rest, (max_compact, min_dense)) = (le_u16, le_u16).parse(input)?;
    ensure(max_compact >= min_dense, input, Reason::Thresholds, max_compact)?;
    Ok((rest, Thresholds { max_compact, min_dense }))
}
