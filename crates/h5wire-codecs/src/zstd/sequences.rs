//! The sequences of a block: section 3.1.1.3.2 of RFC 8878.
//!
//! A sequence has a literal length, an offset and a match length. Each has a table of its own, and
//! their three states share one stream of bits.

use h5wire_reader::CodecError::InvalidData;

use super::backward::Backward;
use super::fse::{Meaning, RARE, Table};
use crate::Result;
use crate::bytes::{Input, ensure, size};
use crate::window::Window;

/// One of the three numbers of a sequence.
struct Field {
    meanings: &'static [Meaning],
    max_accuracy: u8,
    /// The accuracy and the shares of the table that a block need not store.
    predefined: (u8, &'static [i16]),
}

/// The symbols' ranges lie back to back from `first` on, so their widths are enough to place them.
/// `wide` has those of the last symbols, and all before stand for one value.
const fn meanings<const N: usize>(first: u32, mut wide: &[u8]) -> [Meaning; N] {
    let (mut all, mut base) = ([(0, 0); N], first);
    let mut rest = all.as_mut_slice();
    while let [meaning, later @ ..] = rest {
        let mut extra_bits = 0;
        if later.len() < wide.len()
            && let [width, wider @ ..] = wide
        {
            (extra_bits, wide) = (*width, wider);
        }
        (*meaning, rest) = ((base, extra_bits), later);
        base = base.wrapping_add(1 << extra_bits);
    }
    all
}

#[rustfmt::skip]
const FIELDS: [Field; 3] = [
    // Literal lengths.
    Field {
        meanings: &meanings::<36>(0, &[
            1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
        ]),
        max_accuracy: 9,
        predefined: (6, &[
            4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1,
            1, 1, RARE, RARE, RARE, RARE,
        ]),
    },
    // Offsets.
    Field {
        meanings: &meanings::<32>(1, &[
            1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
            26, 27, 28, 29, 30, 31,
        ]),
        max_accuracy: 8,
        predefined: (5, &[
            1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, RARE, RARE, RARE,
            RARE, RARE,
        ]),
    },
    // Match lengths.
    Field {
        meanings: &meanings::<53>(3, &[
            1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
        ]),
        max_accuracy: 9,
        predefined: (6, &[
            1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
            1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, RARE, RARE, RARE, RARE, RARE, RARE, RARE,
        ]),
    },
];

/// How a block gets a table. The fourth way is to keep the one before.
const PREDEFINED: u8 = 0;
const CONSTANT: u8 = 1;
const STORED: u8 = 2;

const FIRST_RECENT_OFFSETS: [u32; 3] = [1, 4, 8];

/// What a refill leaves for the three numbers, besides the bits of the three next states.
const SPARE_BITS: u8 = Backward::REFILLED - (9 + 8 + 9);

#[derive(Default)]
pub(super) struct Sequences {
    tables: [Table; 3],
    are_set: bool,
    recent_offsets: [u32; 3],
}

impl Sequences {
    pub(super) fn forget(&mut self) {
        (self.are_set, self.recent_offsets) = (false, FIRST_RECENT_OFFSETS);
    }

    /// Appends the block to `window`, which is passed by value to stay in registers.
    pub(super) fn run<'a>(
        &mut self,
        mut block: Input<'_>,
        mut literals: Input<'_>,
        mut window: Window<'a>,
    ) -> Result<Window<'a>> {
        let count = match block.byte()? {
            count @ ..128 => count.into(),
            u8::MAX => block.le_uint(2)?.wrapping_add(0x7f00),
            high => u64::from(high & 127) << 8 | block.le_uint(1)?,
        };
        if count == 0 {
            ensure(block.0.is_empty())?;
        } else {
            self.read_tables(&mut block)?;
            let ([literal_lens, offsets, match_lens], mut recent) =
                (&self.tables, self.recent_offsets);
            let mut bits = Backward::new(block.0)?;
            let mut literal_state = literal_lens.first(&mut bits);
            let mut offset_state = offsets.first(&mut bits);
            let mut match_state = match_lens.first(&mut bits);
            for left in (0..count).rev() {
                bits.refill();
                let mut value = offset_state.base.wrapping_add(bits.take(offset_state.extra_bits));
                let (mut match_len, mut literal_len) = (match_state.base, literal_state.base);
                let len_bits = match_state.extra_bits.wrapping_add(literal_state.extra_bits);
                if len_bits > 0 {
                    match_len = match_len.wrapping_add(bits.take(match_state.extra_bits));
                    if offset_state.extra_bits.wrapping_add(len_bits) > SPARE_BITS {
                        bits.refill();
                    }
                    literal_len = literal_len.wrapping_add(bits.take(literal_state.extra_bits));
                } else if offset_state.extra_bits > SPARE_BITS {
                    bits.refill();
                }
                if left > 0 {
                    literal_state = literal_lens.next(literal_state, &mut bits);
                    match_state = match_lens.next(match_state, &mut bits);
                    offset_state = offsets.next(offset_state, &mut bits);
                }
                value = offset(value, literal_len, &mut recent);
                window.literals(&mut literals, size(literal_len)?)?;
                window.repeat(size(value)?, size(match_len)?)?;
            }
            ensure(bits.left() == 0)?;
            self.recent_offsets = recent;
        }
        let rest = literals.0.len();
        window.literals(&mut literals, rest)?;
        Ok(window)
    }

    fn read_tables(&mut self, block: &mut Input<'_>) -> Result<()> {
        let modes = block.byte()?;
        ensure(modes & 3 == 0)?;
        for ((table, field), shift) in self.tables.iter_mut().zip(&FIELDS).zip([6, 4, 2]) {
            let Field { meanings, max_accuracy, predefined: (accuracy, shares) } = *field;
            match modes >> shift & 3 {
                PREDEFINED => table.build(accuracy, shares, meanings),
                CONSTANT => {
                    table.set_constant(
                        *meanings.get(usize::from(block.byte()?)).ok_or(InvalidData)?,
                    );
                }
                STORED => table.read(block, max_accuracy, meanings)?,
                _ => ensure(self.are_set)?,
            }
        }
        self.are_set = true;
        Ok(())
    }
}

/// The values 1 to 3 pick a recent offset. With no literals, the latest would only have made the
/// match before longer, so they pick the second, the third, and the latest less 1.
#[inline(always)]
fn offset(value: u32, literal_len: u32, recent: &mut [u32; 3]) -> u32 {
    let [first, second, third] = *recent;
    *recent = match value {
        4.. => [value.wrapping_sub(3), first, second],
        _ => match value.wrapping_add((literal_len == 0).into()) {
            1 => [first, second, third],
            2 => [second, first, third],
            3 => [third, first, second],
            _ => [first.wrapping_sub(1), first, second],
        },
    };
    let [latest, ..] = *recent;
    latest
}
