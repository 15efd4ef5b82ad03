//! Reads bits, the most significant of each byte first.

use crate::Result;
use crate::bytes::{ensure, low_half, word_at};

/// Past the end come zeros, so that a loop need not check each read. [`check`](Self::check) tells
/// afterwards whether any were used.
#[derive(Clone, Copy)]
pub(crate) struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Bits<'a> {
    /// At least this many of the bits that [`peek`](Self::peek) gives are the input's.
    pub(crate) const PEEKED: u32 = 56;

    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// The next bits, from the top of the word down.
    #[inline]
    pub(crate) fn peek(&self) -> u64 {
        u64::from_be_bytes(word_at(self.bytes, self.position / 8)) << (self.position % 8)
    }

    #[inline]
    pub(crate) fn skip(&mut self, count: u32) {
        self.position = self.position.wrapping_add(count.into());
    }

    /// The next `count` bits, from 0 to 32.
    #[inline]
    pub(crate) fn take(&mut self, count: u32) -> u32 {
        let value = (self.peek() >> 32 << count) >> 32;
        self.skip(count);
        low_half(value)
    }

    /// The next `count` bits, from 0 to 64.
    #[inline]
    pub(crate) fn take_wide(&mut self, count: u32) -> u64 {
        match count.checked_sub(32) {
            Some(high @ 1..) => u64::from(self.take(high)) << 32 | u64::from(self.take(32)),
            _ => self.take(count).into(),
        }
    }

    #[inline]
    pub(crate) fn flag(&mut self) -> bool {
        self.take(1) == 1
    }

    /// Fails if more bits were taken than there are.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        ensure(self.position.div_ceil(8) <= self.bytes.len() as u64)
    }
}
