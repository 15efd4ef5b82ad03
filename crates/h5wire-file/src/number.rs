//! A stored number in a type that holds it, and its conversion to the type that was asked for.

use core::fmt::{self, Display, Formatter};

use h5wire::message::{ByteOrder, FloatType, Normalization, NumberType};
use h5wire_reader::Number as _;

/// The size, exponent bits, mantissa bits and bias of half, single and double precision.
const IEEE: [(usize, u8, u8, u32); 3] = [(2, 5, 10, 15), (4, 8, 23, 127), (8, 11, 52, 1023)];

/// An integer or a float. It prints with the fewest digits that read back as the same number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    /// A signed integer.
    Signed(i128),
    /// An unsigned integer, or a bit field.
    Unsigned(u128),
    /// A float that an `f32` holds exactly.
    Single(f32),
    /// Any other float. One of more than 64 bits is rounded.
    Double(f64),
}

/// A format that processors have: its class as NumPy's letter, and whether it is big-endian.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Usual {
    pub(crate) class: u8,
    pub(crate) is_big_endian: bool,
}

impl Usual {
    #[inline]
    pub(crate) fn of(format: NumberType, size: usize) -> Option<Self> {
        let (class, order) = match format {
            NumberType::Integer(integer)
                if size.is_power_of_two()
                    && size.checked_mul(8) == Some(integer.precision.into()) =>
            {
                (if integer.is_signed { b'i' } else { b'u' }, integer.order)
            }
            NumberType::Float(float) if is_ieee(float, size) => (b'f', float.order),
            _ => return None,
        };
        (order != ByteOrder::Vax).then_some(Self { class, is_big_endian: order == ByteOrder::Big })
    }

    /// Gives `None` for the sizes that Rust's plain conversions do not cover.
    #[inline(always)]
    pub(crate) fn decode(self, bytes: &[u8]) -> Option<Number> {
        macro_rules! read {
            ($stored:ty) => {
                match self.is_big_endian {
                    true => <$stored>::from_be_bytes(bytes.try_into().ok()?),
                    false => <$stored>::from_le_bytes(bytes.try_into().ok()?),
                }
            };
        }
        Some(match (self.class, bytes.len()) {
            (b'f', 4) => Number::Single(read!(f32)),
            (b'f', 8) => Number::Double(read!(f64)),
            (b'i', 1) => Number::Signed(read!(i8).into()),
            (b'i', 2) => Number::Signed(read!(i16).into()),
            (b'i', 4) => Number::Signed(read!(i32).into()),
            (b'i', 8) => Number::Signed(read!(i64).into()),
            (b'u', 1) => Number::Unsigned(read!(u8).into()),
            (b'u', 2) => Number::Unsigned(read!(u16).into()),
            (b'u', 4) => Number::Unsigned(read!(u32).into()),
            (b'u', 8) => Number::Unsigned(read!(u64).into()),
            _ => return None,
        })
    }
}

#[inline]
fn is_ieee(float: FloatType, size: usize) -> bool {
    IEEE.contains(&(size, float.exponent_bits, float.mantissa_bits, float.exponent_bias))
        && (float.bit_offset, float.mantissa_position) == (0, 0)
        && float.exponent_position == float.mantissa_bits
        && float.sign_position.checked_sub(float.exponent_bits) == Some(float.mantissa_bits)
        && float.normalization == Normalization::IMPLIED
}

/// Whether an `f32` holds every value of the format.
pub(crate) fn fits_single(float: FloatType) -> bool {
    // The bias of IEEE 754 is all the exponent's bits but the highest.
    let is_centred = |bits: u8| float.exponent_bias == !(u32::MAX << bits) >> 1;
    u32::from(float.mantissa_bits) < f32::MANTISSA_DIGITS
        && (1..=8).contains(&float.exponent_bits)
        && is_centred(float.exponent_bits)
}

/// Whether the format has more digits than [`Number::Double`].
pub(crate) fn is_rounded(format: NumberType) -> bool {
    matches!(format, NumberType::Float(float) if u32::from(float.mantissa_bits) >= f64::MANTISSA_DIGITS)
}

impl Number {
    /// The number in an element's bytes; `None` for a format or a value that no Rust type holds.
    #[inline]
    pub fn from_stored(format: NumberType, bytes: &[u8]) -> Option<Self> {
        let usual = Usual::of(format, bytes.len()).and_then(|usual| usual.decode(bytes));
        usual.or_else(|| {
            match format {
                NumberType::Integer(integer) if integer.is_signed => {
                    i128::from_stored(format, bytes).map(Self::Signed)
                }
                NumberType::Integer(_) => u128::from_stored(format, bytes).map(Self::Unsigned),
                NumberType::Float(float) if fits_single(float) => {
                    f32::from_stored(format, bytes).map(Self::Single)
                }
                _ => f64::from_stored(format, bytes).map(Self::Double),
            }
            .ok()
        })
    }

    /// The nearest `f64`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        f64::nearest(self)
    }

    /// The same number as an `i128`, if it is whole and fits.
    #[inline]
    pub fn to_i128(self) -> Option<i128> {
        i128::exact(self)
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self, self.to_f64()) {
            (Self::Signed(integer), _) => integer.fmt(f),
            (Self::Unsigned(integer), _) => integer.fmt(f),
            (_, f64::INFINITY) => f.write_str("Infinity"),
            (_, f64::NEG_INFINITY) => f.write_str("-Infinity"),
            (Self::Single(float), _) => write!(f, "{float:?}"),
            (Self::Double(float), _) => write!(f, "{float:?}"),
        }
    }
}

/// One of Rust's number types.
pub(crate) trait Primitive: Copy {
    /// NumPy's letter for its class.
    const CLASS: u8;

    /// As libhdf5 converts: a fraction is cut off for an integer, and a value that is out of range
    /// is clamped, or becomes infinite.
    fn nearest(number: Number) -> Self;

    /// The same value, if this type has it.
    fn exact(number: Number) -> Option<Self>;
}

/// Reverses the bytes of each number. Whole integers vectorize, where reversed slices do not.
pub(crate) fn swap_bytes(numbers: &mut [u8], size: usize) {
    macro_rules! swap {
        ($int:ty) => {
            for number in numbers.as_chunks_mut().0 {
                *number = <$int>::from_le_bytes(*number).to_be_bytes();
            }
        };
    }
    match size {
        2 => swap!(u16),
        4 => swap!(u32),
        8 => swap!(u64),
        _ => numbers.chunks_exact_mut(size.max(1)).for_each(<[u8]>::reverse),
    }
}

/// The integer that a float is. The casts saturate, so 2^127 must not pass for `i128::MAX`.
#[inline]
#[expect(clippy::cast_possible_truncation, reason = "each result is checked")]
fn whole(float: f64) -> Option<Number> {
    let (signed, unsigned) = (float as i128, float as u128);
    if float < 0.0 {
        (signed as f64 == float).then_some(Number::Signed(signed))
    } else {
        (unsigned as f64 == float && unsigned < u128::MAX).then_some(Number::Unsigned(unsigned))
    }
}

macro_rules! integers {
    ($class:literal: $($int:ty),*) => {$(
        impl Primitive for $int {
            const CLASS: u8 = $class;

            #[inline]
            #[expect(clippy::cast_possible_truncation, reason = "this is the lossy conversion")]
            fn nearest(number: Number) -> Self {
                match number {
                    Number::Single(float) => float as Self,
                    Number::Double(float) => float as Self,
                    Number::Signed(..0) => Self::exact(number).unwrap_or(Self::MIN),
                    _ => Self::exact(number).unwrap_or(Self::MAX),
                }
            }

            #[inline]
            fn exact(number: Number) -> Option<Self> {
                match number {
                    Number::Signed(integer) => integer.try_into().ok(),
                    Number::Unsigned(integer) => integer.try_into().ok(),
                    _ => Self::exact(whole(number.to_f64())?),
                }
            }
        }
    )*};
}
integers!(b'u': u8, u16, u32, u64, u128);
integers!(b'i': i8, i16, i32, i64, i128);

#[inline]
fn narrow_integer(number: Number) -> Option<i64> {
    match number {
        Number::Signed(integer) => integer.try_into().ok(),
        Number::Unsigned(integer) => integer.try_into().ok(),
        _ => None,
    }
}

/// Whether `rounded` is the number that it was rounded from.
#[inline]
fn is_same(rounded: f64, number: Number) -> bool {
    match number {
        Number::Signed(integer) => i128::exact(Number::Double(rounded)) == Some(integer),
        Number::Unsigned(integer) => u128::exact(Number::Double(rounded)) == Some(integer),
        _ => rounded == number.to_f64() || rounded.is_nan(),
    }
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        #[allow(clippy::cast_possible_truncation, reason = "this is the lossy conversion")]
        impl Primitive for $float {
            const CLASS: u8 = b'f';

            #[inline]
            fn nearest(number: Number) -> Self {
                // Processors convert 64 bits, and a library call converts 128.
                match (number, narrow_integer(number)) {
                    (_, Some(narrow)) => narrow as Self,
                    (Number::Signed(integer), _) => integer as Self,
                    (Number::Unsigned(integer), _) => integer as Self,
                    (Number::Single(float), _) => float as Self,
                    (Number::Double(float), _) => float as Self,
                }
            }

            #[inline]
            fn exact(number: Number) -> Option<Self> {
                let is_small = |integer: i64| integer.unsigned_abs() >> Self::MANTISSA_DIGITS == 0;
                let rounded = Self::nearest(number);
                (narrow_integer(number).is_some_and(is_small) || is_same(rounded.into(), number))
                    .then_some(rounded)
            }
        }
    )*};
}
floats!(f32, f64);

#[cfg(feature = "half")]
macro_rules! halves {
    ($($half:ty, $class:literal;)*) => {$(
        impl Primitive for $half {
            const CLASS: u8 = $class;

            fn nearest(number: Number) -> Self {
                Self::from_f64(number.to_f64())
            }

            fn exact(number: Number) -> Option<Self> {
                Some(Self::nearest(number)).filter(|rounded| is_same(rounded.to_f64(), number))
            }
        }
    )*};
}
#[cfg(feature = "half")]
halves! {
    half::f16, b'f';
    // No usual format has these bits.
    half::bf16, b'V';
}

#[cfg(test)]
mod tests {
    use super::Number::{Double, Signed, Single, Unsigned};
    use super::Primitive;

    #[test]
    fn exact_conversions_lose_nothing() {
        assert_eq!(u8::exact(Double(255.0)), Some(255));
        assert_eq!(f32::exact(Signed(1 << 100)), Some(2f32.powi(100)));
        assert!(f32::exact(Double(f64::NAN)).unwrap().is_nan());
        assert_eq!(f32::exact(Double(f64::INFINITY)), Some(f32::INFINITY));
        assert_eq!([0.5, 256.0, -1.0, f64::NAN].map(|it| u8::exact(Double(it))), [None; 4]);
        assert_eq!([0.1, 1e300].map(|it| f32::exact(Double(it))), [None; 2]);
        assert_eq!(f32::exact(Signed((1 << 24) + 1)), None);
        assert_eq!(f64::exact(Unsigned(u128::MAX)), None);
        assert_eq!(f64::exact(Signed(i128::MAX)), None);
        assert_eq!(i128::exact(Double(2f64.powi(127))), None);
        assert_eq!(u128::exact(Double(2f64.powi(128))), None);
    }

    #[test]
    fn lossy_conversions_cut_and_clamp() {
        assert_eq!([-2.9, 2.9, 1e9].map(|it| i8::nearest(Single(it))), [-2, 2, 127]);
        assert_eq!([Signed(-1), Unsigned(300)].map(u8::nearest), [0, 255]);
        assert_eq!(f32::nearest(Double(1e300)), f32::INFINITY);
    }
}
