//! Arithmetic on numbers from a file.

use core::ops::{Add, Div, Mul, Rem, Shl, Sub};

/// A `u64` whose operators remember an overflow or a division by zero, so that a formula is
/// written plainly and checked once.
#[derive(Clone, Copy, Debug)]
pub struct Checked(Option<u64>);

/// Starts a checked formula.
#[inline(always)]
pub fn checked(value: impl Into<Checked>) -> Checked {
    value.into()
}

impl Checked {
    /// The result, unless a step failed.
    #[inline(always)]
    pub fn get(self) -> Option<u64> {
        self.0
    }

    /// The result, unless a step failed or it does not fit `T`.
    #[inline(always)]
    pub fn to<T: TryFrom<u64>>(self) -> Option<T> {
        T::try_from(self.0?).ok()
    }

    /// Divides, rounding up.
    #[inline(always)]
    pub fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        self.zip(divisor, |a, b| a.checked_div(b)?.checked_add((a.checked_rem(b)? != 0).into()))
    }

    /// Rounds up to the 8-byte alignment of the older structures.
    #[inline(always)]
    pub fn align8(self) -> Self {
        self.zip(8u8, u64::checked_next_multiple_of)
    }

    #[inline(always)]
    fn zip(self, other: impl Into<Self>, step: impl FnOnce(u64, u64) -> Option<u64>) -> Self {
        Self(self.0.zip(other.into().0).and_then(|(a, b)| step(a, b)))
    }
}

macro_rules! conversions {
    ($($int:ty),*) => {$(
        impl From<$int> for Checked {
            #[inline(always)]
            fn from(value: $int) -> Self {
                Self(u64::try_from(value).ok())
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
                self.zip(other, $step)
            }
        }
    )*};
}
operators! {
    Add add u64::checked_add;
    Sub sub u64::checked_sub;
    Mul mul u64::checked_mul;
    Div div u64::checked_div;
    Rem rem u64::checked_rem;
    Shl shl |value: u64, bits| value.checked_mul(1u64.checked_shl(u32::try_from(bits).ok()?)?);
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
