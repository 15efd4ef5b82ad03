//! Arithmetic on numbers from a file.

use core::ops::{Add, Div, Mul, Rem, Shl, Sub};

/// A `u64` whose operators remember an overflow or a division by zero, so that a formula is
/// written plainly and checked once.
#[derive(Clone, Copy, Debug)]
pub struct Checked {
    value: u64,
    has_failed: bool,
}

/// Starts a checked formula.
#[inline(always)]
pub fn checked(value: impl Into<Checked>) -> Checked {
    value.into()
}

impl Checked {
    /// The result, unless a step failed.
    #[inline(always)]
    pub fn get(self) -> Option<u64> {
        if self.has_failed { None } else { Some(self.value) }
    }

    /// The result, or else a size that no file has room for.
    #[inline(always)]
    pub fn or_max(self) -> u64 {
        if self.has_failed { u64::MAX } else { self.value }
    }

    /// The result, unless a step failed or it does not fit `T`.
    #[inline(always)]
    pub fn to<T: TryFrom<u64>>(self) -> Option<T> {
        T::try_from(self.get()?).ok()
    }

    /// Divides, rounding up.
    #[inline(always)]
    pub fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into();
        self / divisor + u8::from((self % divisor).value != 0)
    }

    /// Rounds up to the 8-byte alignment of the older structures.
    #[inline(always)]
    pub fn align8(self) -> Self {
        let sum = self + 7u8;
        Self { value: sum.value & !7, ..sum }
    }

    #[inline(always)]
    fn new((value, has_failed): (u64, bool)) -> Self {
        Self { value, has_failed }
    }
}

macro_rules! conversions {
    ($($int:ty),*) => {$(
        impl From<$int> for Checked {
            #[inline(always)]
            fn from(value: $int) -> Self {
                Self::new(or_failed(u64::try_from(value).ok()))
            }
        }
    )*};
}
// `i32` is what a bare literal defaults to.
conversions!(u8, u16, u32, u64, usize, i32);

macro_rules! operators {
    ($($name:ident $method:ident $step:expr;)*) => {$(
        impl<T: Into<Checked>> $name<T> for Checked {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                // No step branches, so the compiler drops the checks that narrow operands rule out.
                let other = other.into();
                let (value, has_failed) = $step(self.value, other.value);
                Self::new((value, has_failed | self.has_failed | other.has_failed))
            }
        }
    )*};
}
operators! {
    Add add u64::overflowing_add;
    Sub sub u64::overflowing_sub;
    Mul mul u64::overflowing_mul;
    Div div divide;
    Rem rem remainder;
    Shl shl shift_left;
}

#[inline(always)]
fn or_failed(value: Option<u64>) -> (u64, bool) {
    if let Some(value) = value { (value, false) } else { (0, true) }
}

#[inline(always)]
fn divide(value: u64, divisor: u64) -> (u64, bool) {
    or_failed(value.checked_div(divisor))
}

#[inline(always)]
fn remainder(value: u64, divisor: u64) -> (u64, bool) {
    or_failed(value.checked_rem(divisor))
}

#[inline]
fn shift_left(value: u64, bits: u64) -> (u64, bool) {
    let bits = u32::try_from(bits).unwrap_or(u32::MAX);
    (value.unbounded_shl(bits), bits >= u64::BITS || bits > value.leading_zeros())
}

#[cfg(test)]
mod tests {
    use super::checked;

    #[test]
    fn a_failed_step_spoils_the_whole_formula() {
        assert_eq!((checked(7) * 3 + 1).div_ceil(4).align8().get(), Some(8));
        assert_eq!((checked(u64::MAX) + 1 - 5).get(), None);
        assert_eq!((checked(1) - 2 + 5).get(), None);
        assert_eq!((checked(1) / 0).get(), None);
        assert_eq!((checked(3) << 63).get(), None);
        assert_eq!(checked(256).to::<u8>(), None);
    }
}
