//! The exact value of a stored number, and its rounding to IEEE 754.
//!
//! An exponent has at most 32 bits and a mantissa fewer than 128, which bounds the arithmetic.

use h5wire::internal::Bounded;
use h5wire::message::{FloatType, IntegerType, Normalization};

/// The bits of an IEEE 754 format's exponent and mantissa.
type Layout = (u8, u8);
pub(super) const SINGLE: Layout = (8, 23);
pub(super) const DOUBLE: Layout = (11, 52);

const MAX_EXPONENT_BITS: u8 = 32;

pub(super) fn is_supported(float: FloatType) -> bool {
    // libhdf5 does not convert the third normalization either.
    matches!(float.normalization, Normalization::IMPLIED | Normalization::NONE)
        && (1..=MAX_EXPONENT_BITS).contains(&float.exponent_bits)
        && (1..128).contains(&float.mantissa_bits)
}

/// Whether the format is that of `f32` or `f64`, but for the byte order.
pub(super) fn is_ieee(float: FloatType, size: u8) -> bool {
    let fields = (float.sign_position, float.exponent_position, float.mantissa_position);
    let layout = (float.exponent_bits, float.mantissa_bits);
    float.normalization == Normalization::IMPLIED
        && matches!(
            (size, fields, layout, float.exponent_bias),
            (4, (31, 23, 0), SINGLE, 127) | (8, (63, 52, 0), DOUBLE, 1023)
        )
}

/// Any integer or float.
#[derive(Clone, Copy, Debug)]
#[allow(unreachable_pub, reason = "a sealed trait names it")]
pub struct Real {
    is_negative: bool,
    magnitude: Magnitude,
}

#[derive(Clone, Copy, Debug)]
enum Magnitude {
    /// A number times 2 to a power.
    Finite(u128, i64),
    Infinite,
    NotANumber,
}

fn ones(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}

fn field(bits: u128, position: impl Into<u32>, count: impl Into<u32>) -> u128 {
    bits.unbounded_shr(position.into()) & ones(count.into())
}

/// `value` times 2 to the power `shift`, rounded to nearest with ties to even, and whether that is
/// exact. `None` past 128 bits.
fn scaled(value: u128, shift: i64) -> Option<(u128, bool)> {
    let distance = u32::try_from(shift.unsigned_abs()).unwrap_or(u32::MAX);
    if shift >= 0 {
        let fits = value == 0 || distance <= value.leading_zeros();
        return fits.then_some((value.unbounded_shl(distance), true));
    }
    let (kept, below_half) = (value.unbounded_shr(distance), (Bounded(distance) - 1).0);
    let (half, rest) = (field(value, below_half, 1u8), value & ones(below_half));
    let rounds_up = half == 1 && (rest != 0 || kept & 1 == 1);
    Some(((Bounded(kept) + u128::from(rounds_up)).0, half | rest == 0))
}

impl Real {
    pub(super) fn of_integer(integer: IntegerType, bits: u128) -> Self {
        let value = field(bits, integer.bit_offset, integer.precision);
        let is_negative =
            integer.is_signed && field(value, (Bounded(integer.precision) - 1).0, 1u8) == 1;
        let value = match is_negative {
            true => value.wrapping_neg() & ones(integer.precision.into()),
            false => value,
        };
        Self { is_negative, magnitude: Magnitude::Finite(value, 0) }
    }

    pub(super) fn of_float(float: FloatType, bits: u128) -> Self {
        let exponent = field(bits, float.exponent_position, float.exponent_bits);
        let mantissa = field(bits, float.mantissa_position, float.mantissa_bits);
        let is_implied = float.normalization == Normalization::IMPLIED;
        let fraction_bits = (Bounded(u32::from(float.mantissa_bits)) - u32::from(!is_implied)).0;
        let magnitude = if exponent != ones(float.exponent_bits.into()) {
            // An exponent of 0 is a subnormal: no implied bit, and the power of exponent 1.
            let leading = u128::from(is_implied && exponent > 0).unbounded_shl(fraction_bits);
            let power = i64::try_from(exponent.max(1)).unwrap_or(0);
            let power = Bounded(power) - i64::from(float.exponent_bias);
            Magnitude::Finite(leading | mantissa, (power - i64::from(fraction_bits)).0)
        } else if mantissa & ones(fraction_bits) == 0 {
            Magnitude::Infinite
        } else {
            Magnitude::NotANumber
        };
        Self { is_negative: field(bits, float.sign_position, 1u8) == 1, magnitude }
    }

    /// Whether a whole number is negative, and its magnitude.
    pub(super) fn whole(self) -> Option<(bool, u128)> {
        let Magnitude::Finite(value, power) = self.magnitude else { return None };
        let (value, is_exact) = scaled(value, power)?;
        is_exact.then_some((self.is_negative, value))
    }

    /// The bits of the nearest value, and whether it is the same. `None` if it is too large.
    pub(super) fn rounded(self, (exponent_bits, mantissa_bits): Layout) -> Option<(u128, bool)> {
        let (exponent_bits, mantissa_bits) = (u32::from(exponent_bits), u32::from(mantissa_bits));
        let infinity = ones(exponent_bits).unbounded_shl(mantissa_bits);
        let (bits, is_exact) = match self.magnitude {
            Magnitude::Infinite => (infinity, true),
            Magnitude::NotANumber => (infinity | infinity >> 1, true),
            Magnitude::Finite(0, _) => (0, true),
            Magnitude::Finite(value, power) => {
                let bias = i64::try_from(ones(exponent_bits) >> 1).ok()?;
                // The power of the leading bit, which for a subnormal is the smallest there is.
                let top = Bounded(power) + i64::from(value.checked_ilog2()?);
                let top = top.max(Bounded(1) - bias);
                let shift = (Bounded(power) - top + i64::from(mantissa_bits)).0;
                let (mantissa, is_exact) = scaled(value, shift)?;
                // The leading bit, and a carry from the rounding, each add 1 to the exponent.
                let exponent = u128::try_from((top + bias - 1).0).ok()?;
                let bits = (Bounded(exponent.unbounded_shl(mantissa_bits)) + mantissa).0;
                (Some(bits).filter(|&bits| bits < infinity)?, is_exact)
            }
        };
        let sign =
            u128::from(self.is_negative).unbounded_shl((Bounded(exponent_bits) + mantissa_bits).0);
        Some((sign | bits, is_exact))
    }
}
