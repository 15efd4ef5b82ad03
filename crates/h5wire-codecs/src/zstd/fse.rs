//! Finite State Entropy: section 4.1 of RFC 8878.
//!
//! A table has 2^`accuracy` states, shared out among the symbols by their probability. A state gives
//! its symbol, and says how many bits to read and add to a base to find the next state.

use h5wire_reader::CodecError::InvalidData;

use super::backward::Backward;
use crate::Result;
use crate::bytes::{Input, ensure, low_byte, word_at};

const MAX_STATES: usize = 512;
/// Match lengths have the most symbols.
const MAX_SYMBOLS: usize = 53;
const MIN_ACCURACY: u8 = 5;

/// The share of a symbol that is rarer than one state's worth. It gets one, at the table's end.
pub(super) const RARE: i16 = -1;

/// What a symbol stands for: a base, and how many further bits are added to it.
pub(super) type Meaning = (u32, u8);

#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub(super) base: u32,
    pub(super) extra_bits: u8,
    next_bits: u8,
    next_base: u16,
}

pub(super) struct Table {
    states: [State; MAX_STATES],
    accuracy: u8,
}

impl Default for Table {
    fn default() -> Self {
        Self { states: [State::default(); MAX_STATES], accuracy: 0 }
    }
}

impl Table {
    #[inline(always)]
    fn state(&self, index: u32) -> State {
        self.states.get(index as usize % MAX_STATES).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn first(&self, bits: &mut Backward<'_>) -> State {
        self.state(bits.take(self.accuracy))
    }

    #[inline(always)]
    pub(super) fn next(&self, state: State, bits: &mut Backward<'_>) -> State {
        self.state(bits.take(state.next_bits).wrapping_add(state.next_base.into()))
    }

    /// Makes this the table of a single symbol.
    pub(super) fn set_constant(&mut self, (base, extra_bits): Meaning) {
        let [only, ..] = &mut self.states;
        (*only, self.accuracy) = (State { base, extra_bits, next_bits: 0, next_base: 0 }, 0);
    }

    /// Reads the symbols' shares. Each takes just the bits that the states still left call for.
    pub(super) fn read(
        &mut self,
        input: &mut Input<'_>,
        max_accuracy: u8,
        meanings: &[Meaning],
    ) -> Result<()> {
        let mut position = 0u64;
        let mut take = |count: u32| {
            let word = u64::from_le_bytes(word_at(input.0, position / 8)) >> (position % 8);
            position = position.wrapping_add(count.into());
            i16::try_from(word & !(u64::MAX << count)).unwrap_or(0)
        };
        let accuracy = low_byte(take(4).cast_unsigned()).wrapping_add(MIN_ACCURACY);
        ensure(accuracy <= max_accuracy)?;
        let mut shares = [0; MAX_SYMBOLS];
        let mut unread = shares.iter_mut().take(meanings.len());
        let mut left = 1i16 << accuracy;
        while left > 0 {
            // Values from 0 to `left` + 1 can come. The first `short` of them save their top bit.
            let largest = left.wrapping_add(1);
            let (width, top_bit) = (largest.ilog2(), 1i16 << largest.ilog2());
            let short = (top_bit << 1).wrapping_sub(1).wrapping_sub(largest);
            let mut value = take(width);
            if value >= short && take(1) == 1 {
                value = value.wrapping_add(top_bit).wrapping_sub(short);
            }
            let share = value.wrapping_sub(1);
            *unread.next().ok_or(InvalidData)? = share;
            left = left.wrapping_sub(share.wrapping_abs());
            // A zero is followed by the count of further zeros, which goes on while it is 3.
            let mut more = if share == 0 { 3 } else { 0 };
            while more == 3 {
                more = take(2);
                (0..more).try_for_each(|_| unread.next().map(drop)).ok_or(InvalidData)?;
            }
        }
        input.take(position.div_ceil(8))?;
        self.build(accuracy, &shares, meanings);
        Ok(())
    }

    /// `shares` add up to 2^`accuracy`.
    pub(super) fn build(&mut self, accuracy: u8, shares: &[i16], meanings: &[Meaning]) {
        let len = 1usize << accuracy;
        let (mut symbols, mut common) = ([0u8; MAX_STATES], len);
        let mut assign = |state: usize, symbol| symbols.get_mut(state).map(|slot| *slot = symbol);
        for (symbol, _) in (0..=u8::MAX).zip(shares).filter(|&(_, &share)| share == RARE) {
            common = common.saturating_sub(1);
            assign(common, symbol);
        }
        // The step is odd, so it comes to each state once.
        let step = (len >> 1).wrapping_add(len >> 3).wrapping_add(3);
        let scattered = (0..len).map(|index| index.wrapping_mul(step) & len.wrapping_sub(1));
        let mut scattered = scattered.filter(|&state| state < common);
        let mut counts = [0u16; MAX_SYMBOLS];
        for ((symbol, &share), count) in (0..=u8::MAX).zip(shares).zip(&mut counts) {
            *count = share.unsigned_abs();
            for state in scattered.by_ref().take(usize::try_from(share).unwrap_or(0)) {
                assign(state, symbol);
            }
        }
        // The states of a symbol with share `n` count from `n` to `2 n`. Each count, shifted until
        // it reaches the table's length, marks the range of next states.
        for (state, symbol) in self.states.iter_mut().zip(symbols.map(usize::from)).take(len) {
            let (Some(count), Some(&(base, extra_bits))) =
                (counts.get_mut(symbol), meanings.get(symbol))
            else {
                continue;
            };
            let next_bits = accuracy.saturating_sub(low_byte((*count | 1).ilog2()));
            let next_base = (*count << next_bits) ^ (1 << accuracy);
            *count = count.wrapping_add(1);
            *state = State { base, extra_bits, next_bits, next_base };
        }
        self.accuracy = accuracy;
    }
}
