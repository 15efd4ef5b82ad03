//! Scale-offset: each element less the data chunk's minimum, in as few bits as the largest needs.
//!
//! With a minimum of 100 and 3 bits, `000 101 111` is 100, 105 and, if the dataset has a fill value,
//! that value. Floats were first multiplied by a power of ten, and rounded.

use h5wire::internal::{ScaleOffsetParameters, le_uint};
use h5wire_reader::CodecError::InvalidData;

use crate::Result;
use crate::bits::Bits;
use crate::bytes::{Input, copy, ensure, front, low_half, put_uint, size};

/// The room for the minimum in a data chunk's header.
const MINIMUM_FIELD: usize = 16;

pub(crate) fn decode(parameters: &[u32], input: &[u8], output: &mut [u8]) -> Result<usize> {
    let parameters = ScaleOffsetParameters::parse(parameters).map_err(|_| InvalidData)?;
    if parameters.is_idle {
        return copy(input, output);
    }
    let (mut input, output) = (Input(input), front(output, parameters.size)?);
    let (width, minimum_size) = (input.le_u32()?, input.byte()?.min(8));
    let minimum = le_uint(Input(&input.array::<MINIMUM_FIELD>()?).take(minimum_size)?);
    let (element_size, full_width) = (size(parameters.element_size)?, parameters.element_size << 3);
    ensure(width <= full_width && element_size > 0)?;

    let len = output.len();
    let elements = output.chunks_exact_mut(element_size);
    if width == full_width {
        // These are in the byte order of the writer's machine, which nothing records.
        for element in elements {
            put_uint(element, le_uint(input.take(element_size)?), parameters.is_big_endian);
        }
        return Ok(len);
    }
    let restore = Restore::new(parameters, minimum);
    let (mut bits, all_ones) = (Bits::new(input.0), !(u64::MAX << width));
    for element in elements {
        let stored = bits.take_wide(width);
        let fill = parameters.fill.filter(|_| stored == all_ones);
        put_uint(element, fill.unwrap_or_else(|| restore.bits(stored)), parameters.is_big_endian);
    }
    bits.check().map(|()| len)
}

/// How a stored number becomes an element. The floats round at the same steps as in libhdf5.
#[derive(Clone, Copy)]
enum Restore {
    Integer { minimum: u64 },
    Single { minimum: f32, scale: f32 },
    Double { minimum: f64, scale: f64 },
}

impl Restore {
    fn new(parameters: ScaleOffsetParameters, minimum: u64) -> Self {
        match (parameters.decimal_scale.map(power_of_ten), parameters.element_size) {
            (None, _) => Self::Integer { minimum },
            #[expect(clippy::cast_possible_truncation, reason = "rounding is what is wanted")]
            (Some(scale), 4) => {
                Self::Single { minimum: f32::from_bits(low_half(minimum)), scale: scale as f32 }
            }
            (Some(scale), _) => Self::Double { minimum: f64::from_bits(minimum), scale },
        }
    }

    #[inline]
    fn bits(self, stored: u64) -> u64 {
        match self {
            Self::Integer { minimum } => stored.wrapping_add(minimum),
            Self::Single { minimum, scale } => {
                (low_half(stored) as f32 / scale + minimum).to_bits().into()
            }
            Self::Double { minimum, scale } => (stored as f64 / scale + minimum).to_bits(),
        }
    }
}

/// The float nearest to 10^`exponent`. `core` has no `pow`, and repeated multiplication of floats
/// would round at each step, so this keeps 124 bits until the end.
fn power_of_ten(exponent: i32) -> f64 {
    const SPARE_BITS: u32 = 4;
    const LARGEST: i32 = 400;
    let (mut digits, mut scale) = (1u128 << 123, -123i32);
    for _ in 0..exponent.clamp(-LARGEST, LARGEST).unsigned_abs() {
        digits = if exponent < 0 { (digits << SPARE_BITS) / 10 } else { digits.wrapping_mul(10) };
        let excess = SPARE_BITS.saturating_sub(digits.leading_zeros());
        digits >>= excess;
        let gained = if exponent < 0 { SPARE_BITS } else { 0 };
        scale = scale.wrapping_add_unsigned(excess).wrapping_sub_unsigned(gained);
    }
    // The last bit breaks the one tie, 10^23, upwards, as the C library does.
    let factor = if scale < 0 { 0.5 } else { 2.0 };
    (0..scale.unsigned_abs()).fold((digits | 1) as f64, |value, _| value * factor)
}

#[cfg(test)]
mod tests {
    extern crate std;

    #[test]
    fn powers_of_ten_are_rounded_once() {
        for exponent in (-307..=310).filter(|&exponent| exponent != 23) {
            let nearest: f64 = std::format!("1e{exponent}").parse().unwrap();
            assert_eq!(super::power_of_ten(exponent), nearest);
        }
        assert_eq!(super::power_of_ten(23), 1e23f64.next_up());
        assert_eq!(super::power_of_ten(i32::MIN), 0.0);
    }
}
