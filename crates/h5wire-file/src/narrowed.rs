//! Integers that use only some of their bits, as all do that the N-bit filter packs.
//!
//! Two shifts make a usual integer of one. For 5 signed bits at bit 2 of a byte:
//!
//! ```text
//! stored   . 1 0 1 1 0 . .      left by 1   1 0 1 1 0 . . 0      right by 3   1 1 1 1 0 1 1 0
//! ```

use h5wire::message::{ByteOrder, NumberType};

use crate::number::Usual;

#[derive(Clone, Copy)]
pub(crate) struct Narrowed {
    /// What the integers are once they are widened.
    pub(crate) usual: Usual,
    size: usize,
    left: u32,
    right: u32,
}

impl Narrowed {
    pub(crate) fn of(format: NumberType, size: usize) -> Option<Self> {
        let NumberType::Integer(integer) = format else { return None };
        let bits = u32::try_from(size).ok().filter(|size| matches!(size, 1 | 2 | 4 | 8))? << 3;
        let right =
            bits.checked_sub(integer.precision.into()).filter(|it| (1..bits).contains(it))?;
        let left = right.checked_sub(integer.bit_offset.into())?;
        let class = if integer.is_signed { b'i' } else { b'u' };
        let usual = Usual { class, is_big_endian: integer.order == ByteOrder::Big };
        (integer.order != ByteOrder::Vax).then_some(Self { usual, size, left, right })
    }

    /// Widens stored integers where they lie, and keeps their byte order.
    pub(crate) fn widen(self, integers: &mut [u8]) {
        macro_rules! shift {
            ($int:ty) => {{
                let widened = |it: $int| it.wrapping_shl(self.left).wrapping_shr(self.right);
                for bytes in integers.as_chunks_mut().0 {
                    *bytes = match self.usual.is_big_endian {
                        true => widened(<$int>::from_be_bytes(*bytes)).to_be_bytes(),
                        false => widened(<$int>::from_le_bytes(*bytes)).to_le_bytes(),
                    };
                }
            }};
        }
        match (self.usual.class, self.size) {
            (b'i', 1) => shift!(i8),
            (b'i', 2) => shift!(i16),
            (b'i', 4) => shift!(i32),
            (b'i', _) => shift!(i64),
            (_, 1) => shift!(u8),
            (_, 2) => shift!(u16),
            (_, 4) => shift!(u32),
            _ => shift!(u64),
        }
    }
}
