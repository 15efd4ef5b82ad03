//! Messages that only point elsewhere.

use crate::internal::checked;
use crate::internal::codes::pointer::{COMMITTED, IN_HEAP};
use crate::wire::{self, ensure};
use crate::{Context, Reason, Result, Structure};

const V1_RESERVED: u8 = 6;

/// A continuation message: where another chunk of the header lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Continuation {
    /// The address of the header chunk.
    pub address: u64,
    /// Its length, with any signature and checksum.
    pub length: u64,
}

impl Continuation {
    /// Parses a message's body.
    #[inline]
    pub fn parse(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::Continuation, |input| {
            let (at_length, address) = wire::defined_address(input, context)?;
            let (rest, length) = wire::length(at_length, context)?;
            ensure(length != 0, at_length, Reason::HeaderChunkSize, length)?;
            Ok((rest, Self { address, length }))
        })
    }
}

/// Where the real body of a shared message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SharedMessage {
    /// In the object header at this address, as for a committed datatype.
    Header(u64),
    /// In the file's shared-message heap, under this fractal heap ID.
    Heap([u8; 8]),
}

impl SharedMessage {
    /// No pointer is longer.
    pub const MAX_SIZE: usize = 24;

    /// Parses a pointer of version 1, 2 or 3.
    pub fn parse(body: &[u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::SharedMessage, |input| {
            let (at_kind, version) = wire::version(input, 1, 3)?;
            let (input, kind) = wire::byte(at_kind)?;
            let input = match (version, kind) {
                (1, _) => wire::take(input, checked(V1_RESERVED) + context.length_size())?.0,
                (3, IN_HEAP) => return wire::array(input).map(|(rest, id)| (rest, Self::Heap(id))),
                (2, 0 | COMMITTED) | (3, COMMITTED) => input,
                _ => return Err(wire::fault(at_kind, Reason::Class, kind)),
            };
            wire::defined_address(input, context).map(|(rest, at)| (rest, Self::Header(at)))
        })
    }
}

/// A part of an attribute that is stored in place or elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaybeShared<T> {
    /// It is here.
    Inline(T),
    /// It is elsewhere.
    Shared(SharedMessage),
}
