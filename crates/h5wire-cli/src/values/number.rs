//! A stored number in a type that holds it.

use std::fmt::{self, Display, Formatter};

use h5wire::message::{FloatType, NumberType};
use h5wire_reader::Number as _;
use serde_json::Value;

#[derive(Clone, Copy)]
pub enum Number {
    Signed(i128),
    Unsigned(u128),
    Single(f32),
    /// Wider floats are rounded to this.
    Double(f64),
}

impl Number {
    /// `None` for a format or a value that no Rust type holds.
    pub fn decode(format: NumberType, bytes: &[u8]) -> Option<Self> {
        match format {
            NumberType::Integer(integer) if integer.is_signed => {
                i128::from_stored(format, bytes).map(Self::Signed)
            }
            NumberType::Integer(_) => u128::from_stored(format, bytes).map(Self::Unsigned),
            NumberType::Float(float) if Self::fits_single(float) => {
                f32::from_stored(format, bytes).map(Self::Single)
            }
            _ => f64::from_stored(format, bytes).map(Self::Double),
        }
        .ok()
    }

    /// Whether an `f32` holds every value of the format.
    pub fn fits_single(float: FloatType) -> bool {
        let is_centred = |bits: u8| float.exponent_bias == (1 << bits >> 1) - 1;
        float.mantissa_bits <= 23
            && (1..=8).contains(&float.exponent_bits)
            && is_centred(float.exponent_bits)
    }

    fn float(self) -> Option<f64> {
        match self {
            Self::Single(float) => Some(float.into()),
            Self::Double(float) => Some(float),
            _ => None,
        }
    }

    pub fn is_finite(self) -> bool {
        self.float().is_none_or(f64::is_finite)
    }

    pub fn to_json(self) -> Option<Value> {
        let number = match self {
            Self::Signed(integer) => serde_json::Number::from_i128(integer),
            Self::Unsigned(integer) => serde_json::Number::from_u128(integer),
            _ => self.float().and_then(serde_json::Number::from_f64),
        };
        number.map(Value::Number)
    }
}

/// The fewest digits that read back as the same number, in Python and in JavaScript.
impl Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self, self.float()) {
            (_, Some(f64::INFINITY)) => f.write_str("Infinity"),
            (_, Some(f64::NEG_INFINITY)) => f.write_str("-Infinity"),
            (Self::Signed(integer), _) => integer.fmt(f),
            (Self::Unsigned(integer), _) => integer.fmt(f),
            (Self::Single(float), _) => write!(f, "{float:?}"),
            (Self::Double(float), _) => write!(f, "{float:?}"),
        }
    }
}
