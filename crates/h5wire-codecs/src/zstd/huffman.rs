//! The Huffman code of a block's literals: section 4.2 of RFC 8878.
//!
//! The code is stored as a weight for each byte. A byte of weight `w` gets 2^(`w` - 1) shares of the
//! table, and weight 0 gets none. The last byte's weight is left out: it fills up to a power of two.

use h5wire_reader::CodecError::InvalidData;

use super::backward::Backward;
use super::fse::{Meaning, Table};
use crate::Result;
use crate::bytes::{Input, ensure, low_byte, size};

const MAX_CODE_LEN: u8 = 11;
const TABLE_LEN: usize = 1 << MAX_CODE_LEN;
const CODES_PER_REFILL: usize = (Backward::REFILLED / MAX_CODE_LEN) as usize;
const MAX_WEIGHT_ACCURACY: u8 = 6;

/// Each weight stands for itself.
const WEIGHTS: [Meaning; 12] = [
    (0, 0),
    (1, 0),
    (2, 0),
    (3, 0),
    (4, 0),
    (5, 0),
    (6, 0),
    (7, 0),
    (8, 0),
    (9, 0),
    (10, 0),
    (11, 0),
];

pub(super) struct Huffman {
    /// By the next 11 bits: the length of the code that they start with, and its byte.
    table: [[u8; 2]; TABLE_LEN],
    is_set: bool,
    weight_table: Table,
}

impl Default for Huffman {
    fn default() -> Self {
        Self { table: [[0; 2]; TABLE_LEN], is_set: false, weight_table: Table::default() }
    }
}

impl Huffman {
    pub(super) fn forget(&mut self) {
        self.is_set = false;
    }

    pub(super) fn read(&mut self, input: &mut Input<'_>) -> Result<()> {
        let mut weights = [0; 256];
        let [stored @ .., _] = &mut weights;
        let count = match input.byte()? {
            stored_size @ ..128 => {
                self.compressed_weights(Input(input.take(stored_size)?), stored)?
            }
            header => {
                let count = usize::from(header.wrapping_sub(127));
                let halves = input.take(count.div_ceil(2))?.iter().flat_map(|b| [b >> 4, b & 15]);
                stored.iter_mut().zip(halves).take(count).for_each(|(to, half)| *to = half);
                count
            }
        };
        let shares = |weight: u8| 1u32 << weight >> 1;
        let total: u32 = weights.iter().map(|&weight| shares(weight)).sum();
        let longest = low_byte(total.checked_ilog2().ok_or(InvalidData)?).wrapping_add(1);
        let missing = (1u32 << longest).wrapping_sub(total);
        ensure(longest <= MAX_CODE_LEN && missing.is_power_of_two())?;
        *weights.get_mut(count).ok_or(InvalidData)? = low_byte((missing << 1).trailing_zeros());

        // Lighter bytes come first, so each weight starts behind the shares of all lighter ones.
        let entries = |weight| (shares(weight) << MAX_CODE_LEN >> longest) as usize;
        let mut starts = [0usize; 16];
        for weight in weights {
            let start = starts.get_mut(usize::from(weight)).ok_or(InvalidData)?;
            *start = start.wrapping_add(entries(weight));
        }
        starts
            .iter_mut()
            .fold(0usize, |sum, start| sum.wrapping_add(core::mem::replace(start, sum)));
        for (byte, weight) in (0..=u8::MAX).zip(weights) {
            let start = starts.get_mut(usize::from(weight)).ok_or(InvalidData)?;
            let range = *start..start.wrapping_add(entries(weight));
            *start = range.end;
            let len = longest.wrapping_add(1).wrapping_sub(weight);
            self.table.get_mut(range).ok_or(InvalidData)?.fill([len, byte]);
        }
        self.is_set = true;
        Ok(())
    }

    /// Two states take turns. When one runs out of bits, the other gives the last weight.
    fn compressed_weights(&mut self, mut input: Input<'_>, weights: &mut [u8]) -> Result<usize> {
        let table = &mut self.weight_table;
        table.read(&mut input, MAX_WEIGHT_ACCURACY, &WEIGHTS)?;
        let mut bits = Backward::new(input.0)?;
        let (mut now, mut other) = (table.first(&mut bits), table.first(&mut bits));
        ensure(bits.left() >= 0)?;
        for (weight, count) in weights.iter_mut().zip(1..) {
            *weight = low_byte(now.base);
            if bits.left() < 0 {
                return Ok(count);
            }
            bits.refill();
            (now, other) = (other, table.next(now, &mut bits));
        }
        Err(InvalidData)
    }

    #[inline(always)]
    fn byte(&self, bits: &mut Backward<'_>) -> u8 {
        let index = (bits.peek() >> (64 - MAX_CODE_LEN)) as usize;
        let [len, byte] = self.table.get(index).copied().unwrap_or_default();
        bits.skip(len);
        byte
    }

    /// Fills `out`, which must use up the stream.
    fn finish(&self, mut bits: Backward<'_>, out: &mut [u8]) -> Result<()> {
        for bytes in out.chunks_mut(CODES_PER_REFILL) {
            bits.refill();
            bytes.fill_with(|| self.byte(&mut bits));
        }
        ensure(self.is_set && bits.left() == 0)
    }

    pub(super) fn one_stream(&self, stream: &[u8], out: &mut [u8]) -> Result<()> {
        self.finish(Backward::new(stream)?, out)
    }

    /// Each stream holds a quarter. They are decoded side by side, since within one stream each
    /// look-up must wait for the one before.
    pub(super) fn four_streams(&self, mut input: Input<'_>, out: &mut [u8]) -> Result<()> {
        let sizes = [input.le_uint(2)?, input.le_uint(2)?, input.le_uint(2)?];
        let [a, b, c] = sizes.map(|stored| Backward::new(input.take(size(stored)?)?));
        let (mut a, mut b, mut c, mut d) = (a?, b?, c?, Backward::new(input.0)?);
        let quarter = out.len().div_ceil(4);
        let (out_a, out) = out.split_at_mut_checked(quarter).ok_or(InvalidData)?;
        let (out_b, out) = out.split_at_mut_checked(quarter).ok_or(InvalidData)?;
        let (out_c, out_d) = out.split_at_mut_checked(quarter).ok_or(InvalidData)?;

        let mut outs = [out_a, out_b, out_c, out_d];
        let [to_a, to_b, to_c, to_d] =
            outs.each_mut().map(|out| out.as_chunks_mut::<CODES_PER_REFILL>().0);
        let done = to_d.len().wrapping_mul(CODES_PER_REFILL);
        for (((to_a, to_b), to_c), to_d) in to_a.iter_mut().zip(to_b).zip(to_c).zip(to_d) {
            a.refill();
            b.refill();
            c.refill();
            d.refill();
            for (((to_a, to_b), to_c), to_d) in to_a.iter_mut().zip(to_b).zip(to_c).zip(to_d) {
                *to_a = self.byte(&mut a);
                *to_b = self.byte(&mut b);
                *to_c = self.byte(&mut c);
                *to_d = self.byte(&mut d);
            }
        }
        let mut rests = [a, b, c, d].into_iter().zip(outs);
        rests.try_for_each(|(bits, out)| self.finish(bits, out.get_mut(done..).unwrap_or_default()))
    }
}
