//! The Huffman codes of a bzip2 block.

use alloc::vec::Vec;

use h5wire_reader::CodecError::InvalidData;

use crate::Result;
use crate::bits::Bits;
use crate::bytes::{ensure, low_byte, low_half, size};

const MAX_CODE_LEN: u32 = 20;
const SYMBOLS_PER_SELECTOR: u8 = 50;

/// A canonical code: shorter codes come first, and equally long ones in their symbols' order.
struct Code {
    /// For each length in use, shortest first.
    lengths: Vec<Length>,
    /// In the order of their codes.
    symbols: Vec<u16>,
}

/// The codes of one length. Codes are compared as if padded to the longest length.
struct Length {
    len: u32,
    codes: core::ops::Range<u32>,
    first_symbol: usize,
}

impl Code {
    /// Each symbol's length is stored as steps of 1 from the one before.
    fn read(bits: &mut Bits<'_>, symbol_count: usize) -> Result<Self> {
        let (mut len, mut by_length) = (bits.take(5), Vec::with_capacity(symbol_count));
        for symbol in (0..=u16::MAX).take(symbol_count) {
            while (1..=MAX_CODE_LEN).contains(&len) && bits.flag() {
                len = if bits.flag() { len.wrapping_sub(1) } else { len.wrapping_add(1) };
            }
            ensure((1..=MAX_CODE_LEN).contains(&len))?;
            by_length.push((len, symbol));
        }
        let (mut code, mut end) = (Self { lengths: Vec::new(), symbols: Vec::new() }, 0u32);
        for len in 1..=MAX_CODE_LEN {
            let (start, first_symbol) = (end, code.symbols.len());
            for &(_, symbol) in by_length.iter().filter(|&&(other, _)| other == len) {
                code.symbols.push(symbol);
                end = end.wrapping_add(1 << MAX_CODE_LEN >> len);
            }
            if end > start {
                code.lengths.push(Length { len, codes: start..end, first_symbol });
            }
        }
        Ok(code)
    }

    #[inline]
    fn symbol(&self, bits: &mut Bits<'_>) -> Option<usize> {
        let next = low_half(bits.peek() >> (u64::BITS - MAX_CODE_LEN));
        let length = self.lengths.iter().find(|length| next < length.codes.end)?;
        bits.skip(length.len);
        let rank = next.wrapping_sub(length.codes.start) >> MAX_CODE_LEN.wrapping_sub(length.len);
        self.symbols.get(length.first_symbol.wrapping_add(rank as usize)).map(|&s| s.into())
    }
}

/// The symbols of a block.
pub(super) struct Symbols {
    codes: Vec<Code>,
    selectors: alloc::vec::IntoIter<u8>,
    /// The code in use, and how many more symbols it is for.
    current: (u8, u8),
}

impl Symbols {
    pub(super) fn read(bits: &mut Bits<'_>, symbol_count: usize) -> Result<Self> {
        let (code_count, selector_count) = (bits.take(3), bits.take(15));
        ensure((2..=6).contains(&code_count))?;
        let mut recent: Vec<u8> = (0..code_count).map(low_byte).collect();
        let mut selectors = Vec::new();
        for _ in 0..selector_count {
            // A place in a move-to-front list, in unary.
            let place = bits.peek().leading_ones();
            recent.get_mut(..=size(place)?).ok_or(InvalidData)?.rotate_right(1);
            bits.skip(place.wrapping_add(1));
            bits.check()?;
            selectors.extend(recent.first());
        }
        let codes = (0..code_count).map(|_| Code::read(bits, symbol_count));
        Ok(Self {
            codes: codes.collect::<Result<_>>()?,
            selectors: selectors.into_iter(),
            current: (0, 0),
        })
    }

    #[inline]
    pub(super) fn next(&mut self, bits: &mut Bits<'_>) -> Result<usize> {
        if self.current.1 == 0 {
            self.current = (self.selectors.next().ok_or(InvalidData)?, SYMBOLS_PER_SELECTOR);
        }
        self.current.1 = self.current.1.wrapping_sub(1);
        let code = self.codes.get(usize::from(self.current.0));
        code.and_then(|code| code.symbol(bits)).ok_or(InvalidData)
    }
}
