//! Stored numbers as Rust's own.

mod float;

use float::Real;
use h5wire::Reason;
use h5wire::message::{ByteOrder, IntegerType, NumberType};
use zerocopy::IntoBytes;

use crate::error::Checks;
use crate::{Datatype, Source};

/// No format that can be converted is wider.
pub(crate) const MAX_NUMBER_SIZE: usize = 16;

const NATIVE_ORDER: ByteOrder =
    if cfg!(target_endian = "big") { ByteOrder::Big } else { ByteOrder::Little };

/// A type that stored numbers can be read as: `u8` to `u128`, `i8` to `i128`, `f32` or `f64`.
///
/// They can be integers, enumerations, bit fields or floats of up to 16 bytes, in any byte order
/// and with any precision and offset. That covers half and extended precision.
///
/// | Stored | As an integer | As a float |
/// |---|---|---|
/// | Integer | Exact | Exact |
/// | Float | Exact, so it must be whole | The nearest, ties to even; a finite value stays finite |
///
/// A value that cannot be given so fails the read with [`Reason::ValueRange`].
pub trait Number: Copy + Default + sealed::Sealed {
    /// Converts one stored number, such as a member of a record. `element` is all of its bytes.
    fn from_stored(format: NumberType, element: &[u8]) -> Result<Self, Reason> {
        Format::new(format, element.len()).ok_or(Reason::NumberFormat)?.one(element)
    }
}

mod sealed {
    use super::Real;

    /// The integer or IEEE 754 format of a type.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Kind {
        Unsigned,
        Signed,
        Float,
    }

    pub trait Sealed: Sized {
        const NUMBER_KIND: Kind;
        fn bytes_of(numbers: &mut [Self]) -> &mut [u8];
        fn from_real(value: Real, is_integer: bool) -> Option<Self>;
        fn narrow_i64(value: i64) -> Option<Self>;
        fn narrow_f64(value: f64) -> Option<Self>;
    }
}
use sealed::{Kind, Sealed};

macro_rules! integers {
    ($kind:ident: $($int:ty),*) => {$(
        impl Number for $int {}

        impl Sealed for $int {
            const NUMBER_KIND: Kind = Kind::$kind;

            fn bytes_of(numbers: &mut [Self]) -> &mut [u8] {
                numbers.as_mut_bytes()
            }

            fn from_real(value: Real, _: bool) -> Option<Self> {
                match value.whole()? {
                    (false, magnitude) => magnitude.try_into().ok(),
                    (true, magnitude) => 0i128.checked_sub_unsigned(magnitude)?.try_into().ok(),
                }
            }

            #[inline]
            fn narrow_i64(value: i64) -> Option<Self> {
                value.try_into().ok()
            }

            fn narrow_f64(_: f64) -> Option<Self> {
                None
            }
        }
    )*};
}
integers!(Unsigned: u8, u16, u32, u64, u128);
integers!(Signed: i8, i16, i32, i64, i128);

macro_rules! floats {
    ($($float:ty, $layout:expr;)*) => {$(
        impl Number for $float {}

        #[allow(clippy::cast_possible_truncation, reason = "each result is checked")]
        impl Sealed for $float {
            const NUMBER_KIND: Kind = Kind::Float;

            fn bytes_of(numbers: &mut [Self]) -> &mut [u8] {
                numbers.as_mut_bytes()
            }

            fn from_real(value: Real, is_integer: bool) -> Option<Self> {
                let (bits, is_exact) = value.rounded($layout)?;
                (is_exact || !is_integer).then_some(Self::from_bits(bits as _))
            }

            #[inline]
            fn narrow_i64(value: i64) -> Option<Self> {
                (value.unsigned_abs() >> Self::MANTISSA_DIGITS == 0).then_some(value as Self)
            }

            #[inline]
            fn narrow_f64(value: f64) -> Option<Self> {
                Some(value as Self).filter(|rounded| rounded.is_finite())
            }
        }
    )*};
}
floats! {
    f32, float::SINGLE;
    f64, float::DOUBLE;
}

pub(crate) fn bytes_of<T: Number>(numbers: &mut [T]) -> &mut [u8] {
    T::bytes_of(numbers)
}

/// A stored format that can be converted.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    number: NumberType,
    order: ByteOrder,
    size: u8,
    /// Set if Rust has a type with these bits.
    kind: Option<Kind>,
}

impl Format {
    pub(crate) fn of<S: Source + ?Sized>(datatype: &Datatype<'_, S>) -> Checks<Self> {
        let body = datatype.body();
        let number = datatype.number().ok_or(body.error(Reason::WrongType))?;
        Self::new(number, datatype.size() as usize).ok_or(body.error(Reason::NumberFormat))
    }

    fn new(number: NumberType, size: usize) -> Option<Self> {
        let size = u8::try_from(size).ok().filter(|_| (1..=MAX_NUMBER_SIZE).contains(&size))?;
        let (order, kind, bit_offset, precision) = match number {
            NumberType::Integer(IntegerType {
                order, is_signed, bit_offset, precision, ..
            }) => {
                let kind = if is_signed { Kind::Signed } else { Kind::Unsigned };
                (order, (precision == u16::from(size) << 3).then_some(kind), bit_offset, precision)
            }
            NumberType::Float(float) if float::is_supported(float) => {
                let kind = float::is_ieee(float, size).then_some(Kind::Float);
                // Its fields say where the value is, whatever its precision.
                (float.order, kind, 0, 0)
            }
            _ => return None,
        };
        let fits = bit_offset.checked_add(precision)? <= u16::from(size) << 3;
        fits.then_some(Self { number, order, size, kind: kind.filter(|_| order != ByteOrder::Vax) })
    }

    pub(crate) fn size(self) -> usize {
        self.size.into()
    }

    pub(crate) fn is_native<T: Number>(self) -> bool {
        (self.kind, self.size()) == (Some(T::NUMBER_KIND), size_of::<T>())
            && (self.order == NATIVE_ORDER || self.size == 1)
    }

    /// Converts one element of `stored` for each of `out`.
    pub(crate) fn convert<T: Number>(self, stored: &[u8], out: &mut [T]) -> Result<(), Reason> {
        macro_rules! via {
            ($stored:ty, $from:ident) => {
                self.each(stored, out, |bytes| T::$from(<$stored>::from_le_bytes(bytes).into()))
            };
        }
        match (self.kind.filter(|_| cfg!(not(target_os = "none"))), self.size) {
            (Some(Kind::Unsigned), 1) => via!(u8, narrow_i64),
            (Some(Kind::Unsigned), 2) => via!(u16, narrow_i64),
            (Some(Kind::Unsigned), 4) => via!(u32, narrow_i64),
            (Some(Kind::Signed), 1) => via!(i8, narrow_i64),
            (Some(Kind::Signed), 2) => via!(i16, narrow_i64),
            (Some(Kind::Signed), 4) => via!(i32, narrow_i64),
            (Some(Kind::Signed), 8) => via!(i64, narrow_i64),
            (Some(Kind::Float), 4) => via!(f32, narrow_f64),
            (Some(Kind::Float), 8) => via!(f64, narrow_f64),
            _ => {
                let mut rest = stored;
                out.iter_mut().try_for_each(|number| {
                    *number = self.one(rest.split_off(..self.size()).unwrap_or_default())?;
                    Ok(())
                })
            }
        }
    }

    /// Tries a `shortcut` on each element's little-endian bytes, which settles the common values.
    #[inline]
    fn each<T: Number, const SIZE: usize>(
        self,
        stored: &[u8],
        out: &mut [T],
        shortcut: impl Fn([u8; SIZE]) -> Option<T>,
    ) -> Result<(), Reason> {
        for (number, element) in out.iter_mut().zip(stored.as_chunks::<SIZE>().0) {
            let mut bytes = *element;
            if self.order == ByteOrder::Big {
                bytes.reverse();
            }
            *number = shortcut(bytes).map_or_else(|| self.one(element), Ok)?;
        }
        Ok(())
    }

    /// Converts one element of any format.
    #[inline(never)]
    pub(crate) fn one<T: Number>(self, element: &[u8]) -> Result<T, Reason> {
        let push = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let bits = match self.order {
            ByteOrder::Big => element.iter().fold(0, push),
            ByteOrder::Vax => {
                element.as_chunks::<2>().0.iter().flat_map(|word| word.iter().rev()).fold(0, push)
            }
            _ => element.iter().rev().fold(0, push),
        };
        let number = match self.number {
            NumberType::Integer(integer) => T::from_real(Real::of_integer(integer, bits), true),
            NumberType::Float(float) => T::from_real(Real::of_float(float, bits), false),
            _ => None,
        };
        number.ok_or(Reason::ValueRange)
    }
}
