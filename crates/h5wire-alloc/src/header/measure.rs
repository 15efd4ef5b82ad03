//! Checks that a version can hold a header, and adds up its parts.

use h5wire::Reason;
use h5wire::header::Thresholds;
use h5wire::internal::{Envelope, Framing};
use h5wire::message::{MessageFlags, MessageKind};

use super::{
    HAS_THRESHOLDS, HAS_TIMES, MAX_MESSAGE_SIZE, ORDER_INDEXED, ORDER_TRACKED, ObjectHeader,
    ObjectHeaderMessage, SIZE_WIDTH,
};
use crate::{FormatError, FormatResult, ObjectFormat};

pub(super) const V1_ALIGNMENT: usize = 8;
const V1_MAX_MESSAGE_SIZE: usize = MAX_MESSAGE_SIZE + 1 - V1_ALIGNMENT;

/// The version 1 prefix, less its size field.
const V1_OVERHEAD: u8 = 12;
/// The signature, version, flags and checksum of version 2.
const V2_OVERHEAD: u8 = 10;
const TIMES_SIZE: u8 = 16;
const THRESHOLDS_SIZE: u8 = 4;

const KNOWN_FLAGS: u8 = SIZE_WIDTH | ORDER_TRACKED | ORDER_INDEXED | HAS_THRESHOLDS | HAS_TIMES;
const DEFAULT_THRESHOLDS: Thresholds = Thresholds { max_compact: 8, min_dense: 6 };

/// The sizes of a header in one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Measure {
    pub(super) framing: Framing,
    /// Bytes of header chunk 0 outside its message area and its size field.
    pub(super) overhead: u8,
    /// The number of messages.
    pub(super) count: usize,
    /// Bytes in all messages, with their envelopes.
    pub(super) total: usize,
    /// The same without NIL messages.
    pub(super) live: usize,
}

impl Measure {
    #[inline(always)]
    pub(super) fn of(header: &ObjectHeader, format: ObjectFormat) -> FormatResult<Self> {
        if header.flags & !KNOWN_FLAGS != 0 {
            return Err(FormatError::invalid("header flag bits 6 and 7 are not defined"));
        }
        match format {
            ObjectFormat::Legacy => Self::framed(header, Framing::V1, header.v1_overhead()?),
            ObjectFormat::Modern => {
                Self::framed(header, header.v2_framing(), header.v2_overhead()?)
            }
        }
    }

    /// Each version gets a loop of its own, for speed.
    #[inline(always)]
    fn framed(header: &ObjectHeader, framing: Framing, overhead: u8) -> FormatResult<Self> {
        let mut measure =
            Self { framing, overhead, count: header.messages.len(), total: 0, live: 0 };
        for message in &header.messages {
            measure.check(message)?;
            let size = measure.message_size(message.data.len());
            // No sum can pass the memory that the messages themselves take.
            measure.total = measure.total.wrapping_add(size);
            measure.live = measure.live.wrapping_add(if message.is_nil() { 0 } else { size });
        }
        Ok(measure)
    }

    #[inline]
    pub(super) fn is_v1(self) -> bool {
        self.framing == Framing::V1
    }

    #[inline]
    pub(super) fn envelope_size(self) -> usize {
        self.framing.envelope_size().into()
    }

    #[inline]
    pub(super) fn max_body(self) -> usize {
        if self.is_v1() { V1_MAX_MESSAGE_SIZE } else { MAX_MESSAGE_SIZE }
    }

    /// What the envelope of a body of `len` bytes gives as its size. A length in memory is below
    /// half of `usize`, so nothing here wraps.
    #[inline]
    pub(super) fn stored_size(self, len: usize) -> usize {
        let padding = if self.is_v1() { V1_ALIGNMENT - 1 } else { 0 };
        len.wrapping_add(padding) & !padding
    }

    /// Bytes in a message with a body of `len` bytes.
    #[inline]
    pub(super) fn message_size(self, len: usize) -> usize {
        self.stored_size(len).wrapping_add(self.envelope_size())
    }

    #[inline(always)]
    fn check(self, message: &ObjectHeaderMessage) -> FormatResult<()> {
        let (kind, flags) = (message.kind(), MessageFlags(message.flags));
        let size = self.stored_size(message.data.len());
        let size = u16::try_from(size).map_err(|_| too_long(message, self.max_body()))?;
        if !self.is_v1() && u8::try_from(kind.0).is_err() {
            return Err(type_too_high(kind));
        }
        let envelope = Envelope { kind, size, flags, creation_index: None };
        self.framing.check(envelope, u64::MAX, 0).map_err(|error| refused(kind, error.reason()))
    }
}

#[cold]
fn too_long(message: &ObjectHeaderMessage, max: usize) -> FormatError {
    let (kind, len) = (message.kind(), message.data.len());
    FormatError::invalid(format_args!("a {kind} message has {len} bytes, and a header holds {max}"))
}

#[cold]
fn type_too_high(MessageKind(code): MessageKind) -> FormatError {
    FormatError::invalid(format_args!("message type {code:#x} does not fit a version 2 header"))
}

#[cold]
fn refused(kind: MessageKind, reason: Reason) -> FormatError {
    FormatError::invalid(format_args!("a {kind} message is refused: {reason}"))
}

impl ObjectHeader {
    /// The thresholds that a version 2 prefix stores.
    #[inline]
    pub(super) fn stored_thresholds(&self) -> Option<Thresholds> {
        let announced = self.flags & HAS_THRESHOLDS != 0;
        self.attribute_thresholds.or(announced.then_some(DEFAULT_THRESHOLDS))
    }

    fn v1_overhead(&self) -> FormatResult<u8> {
        let lost = if self.times.is_some() {
            "times; a modification time message holds one"
        } else if self.flags & (ORDER_TRACKED | ORDER_INDEXED) != 0 {
            "attribute creation order"
        } else if self.attribute_thresholds.is_some_and(|given| given != DEFAULT_THRESHOLDS) {
            "attribute thresholds"
        } else {
            return Ok(V1_OVERHEAD);
        };
        Err(FormatError::invalid(format_args!("a version 1 prefix has no place for {lost}")))
    }

    #[inline]
    fn v2_overhead(&self) -> FormatResult<u8> {
        let thresholds = self.stored_thresholds();
        if thresholds.is_some_and(|given| given.max_compact < given.min_dense) {
            return Err(FormatError::invalid(Reason::Thresholds));
        }
        Ok(match (self.times, thresholds) {
            (None, None) => V2_OVERHEAD,
            (None, Some(_)) => V2_OVERHEAD + THRESHOLDS_SIZE,
            (Some(_), None) => V2_OVERHEAD + TIMES_SIZE,
            (Some(_), Some(_)) => V2_OVERHEAD + TIMES_SIZE + THRESHOLDS_SIZE,
        })
    }
}

#[cold]
pub(super) fn too_large() -> FormatError {
    FormatError::invalid("the header chunk is too large for the field that states its size")
}
