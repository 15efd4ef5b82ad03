//! Reads a stream of bits from its last byte to its first.

use h5wire::internal::le_uint;
use h5wire_reader::CodecError::InvalidData;

use crate::Result;
use crate::bytes::low_half;

/// Reads come from a word, which the caller [refills](Self::refill) before it has taken more than
/// [`Self::REFILLED`] bits. Before the first byte come zeros.
#[derive(Clone, Copy)]
pub(super) struct Backward<'a> {
    bytes: &'a [u8],
    /// The bits that were left at the last refill; negative past the start.
    left: isize,
    /// The next bits, from the top down. A one at the bottom moves up with them, and so counts how
    /// many were taken.
    word: u64,
}

impl<'a> Backward<'a> {
    pub(super) const REFILLED: u8 = 56;

    /// The stream starts below the highest one of its last byte.
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self> {
        let [before @ .., last @ 1..=u8::MAX] = bytes else { return Err(InvalidData) };
        let left = (before.len() << 3 | last.ilog2() as usize).cast_signed();
        let mut stream = Self { bytes, left, word: 1 };
        stream.refill();
        Ok(stream)
    }

    /// How many bits are left; negative if more were taken than there are.
    #[inline(always)]
    pub(super) fn left(&self) -> isize {
        self.left.wrapping_sub_unsigned(self.word.trailing_zeros() as usize)
    }

    #[inline(always)]
    pub(super) fn refill(&mut self) {
        #[cold]
        fn near_start(bytes: &[u8], left: isize) -> u64 {
            let unused = u32::try_from(64isize.saturating_sub(left)).unwrap_or(u64::BITS);
            le_uint(bytes.get(..8).unwrap_or(bytes)).unbounded_shl(unused)
        }
        self.left = self.left();
        // The 8 bytes that end with the one in which the next bit lies.
        let lowest = self.left.wrapping_sub(57);
        let start = (lowest >> 3).cast_unsigned();
        self.word = 1 | match self.bytes.get(start..).and_then(<[u8]>::first_chunk) {
            Some(word) => u64::from_le_bytes(*word) << (!lowest & 7),
            None => near_start(self.bytes, self.left),
        };
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> u64 {
        self.word
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, count: u8) {
        self.word = self.word.wrapping_shl(count.into());
    }

    /// The next `count` bits, from 0 to 32.
    #[inline(always)]
    pub(super) fn take(&mut self, count: u8) -> u32 {
        let value = (self.word >> 32).wrapping_shl(count.into()) >> 32;
        self.skip(count);
        low_half(value)
    }
}
