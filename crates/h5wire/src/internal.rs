//! What the h5wire crates share with each other. Not part of the stable API.
//!
//! A device is read a few bytes at a time, so the reader cannot hand a whole message to a view.
//! The `*Head` types are the fixed fronts of such messages, and the views are built on them.

mod bounded;
mod checked;
pub mod codes;
pub mod methods;

pub use bounded::{Bounded, after};
pub use checked::{Checked, checked};

pub use crate::error::cause::{Cause, Parameter};
pub use crate::header::envelope::{Envelope, Framing};
pub use crate::header::order::{ChunkOrder, Rescan};
pub use crate::message::attribute::AttributeHead;
pub use crate::message::datatype::head::{Atom, DatatypeHead};
pub use crate::message::fill_value::FillHead;
pub use crate::message::filters::{
    BitshuffleParameters, FilterHead, NbitFields, NbitParameters, PipelineHead,
    ScaleOffsetParameters, SzipParameters,
};
pub use crate::message::layout::MAX_LAYOUT_HEAD;
pub use crate::message::link::{LinkHead, LinkValue};
pub use crate::message::symbol_table::{SymbolCache, SymbolEntry};
pub use crate::selection::finite::{FiniteAxes, FiniteAxis};
pub use crate::selection::measure::Geometry;
pub use crate::wire::until_nul;

/// Says whether the program has a feature. A grammar asks before it enters the feature's branch,
/// which the compiler then drops if the answer is always no.
pub trait Allows: Fn(crate::Feature) -> bool + Copy {}

impl<F: Fn(crate::Feature) -> bool + Copy> Allows for F {}

/// The bytes of a stored lookup3 checksum.
pub const CHECKSUM_SIZE: u8 = 4;

/// The bytes of the widest address, length or other integer.
pub const MAX_WIDTH: usize = 8;

/// A variable-length element's length and heap index, which lie around an address.
pub const VARIABLE_LENGTH_FIELDS: u8 = 8;

/// A little-endian integer of up to 8 bytes.
#[inline]
pub fn le_uint(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// The largest integer of `width` bytes, which spells "undefined" and "unlimited".
#[inline]
pub fn all_ones(width: u8) -> u64 {
    u64::MAX.checked_shl(u32::from(width) << 3).map_or(u64::MAX, |high| !high)
}

/// How many bytes libhdf5 gives to a field whose largest value is `limit`.
#[inline]
pub fn width_for(limit: u64) -> u8 {
    u8::try_from((limit | 1).ilog2() / 8).map_or(8, after)
}
