//! Arithmetic that an earlier check keeps from overflowing.
//!
//! The libraries have three kinds of arithmetic, and the spelling tells them apart:
//!
//! | Spelling | Meaning |
//! |---|---|
//! | [`Checked`](super::Checked) | The numbers come from a file, and an overflow is its fault. |
//! | [`Bounded`], [`after`] | It cannot overflow. The module or a comment names the bound. |
//! | `wrapping_*` | It may wrap, as in a hash. |

use core::cmp::Ordering;
use core::num::NonZeroU64;
use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Rem, Sub, SubAssign};

/// An integer whose sums, differences and products are known to fit. Its operators cost nothing
/// and never panic, so even a wrong bound would give a wrong number and nothing worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bounded<T = u64>(pub T);

/// The next index or count, for one that lies below some limit.
#[inline(always)]
pub fn after<T: From<u8>>(index: T) -> T
where
    Bounded<T>: Add<T, Output = Bounded<T>>,
{
    (Bounded(index) + T::from(1)).0
}

impl Bounded {
    /// Nothing, or the first place.
    pub const ZERO: Self = Self(0);

    /// The difference, or 0 if `other` is larger.
    #[inline(always)]
    #[must_use]
    pub fn excess_over(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

macro_rules! operator {
    ($int:ty, $name:ident $method:ident, $assign_name:ident $assign:ident, $step:ident) => {
        impl $name<$int> for Bounded<$int> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: $int) -> Self {
                Self(self.0.$step(other))
            }
        }

        impl $name for Bounded<$int> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.$method(other.0)
            }
        }

        impl<T> $assign_name<T> for Bounded<$int>
        where
            Self: $name<T, Output = Self>,
        {
            #[inline(always)]
            fn $assign(&mut self, other: T) {
                *self = self.$method(other);
            }
        }
    };
}

macro_rules! integers {
    ($($int:ty),*) => {$(
        operator!($int, Add add, AddAssign add_assign, wrapping_add);
        operator!($int, Sub sub, SubAssign sub_assign, wrapping_sub);
        operator!($int, Mul mul, MulAssign mul_assign, wrapping_mul);

        impl PartialEq<$int> for Bounded<$int> {
            #[inline(always)]
            fn eq(&self, other: &$int) -> bool {
                self.0 == *other
            }
        }

        impl PartialOrd<$int> for Bounded<$int> {
            #[inline(always)]
            fn partial_cmp(&self, other: &$int) -> Option<Ordering> {
                self.0.partial_cmp(other)
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, u128, usize, i64);

impl Div<NonZeroU64> for Bounded {
    type Output = Self;
    #[inline(always)]
    fn div(self, divisor: NonZeroU64) -> Self {
        Self(self.0 / divisor)
    }
}

impl Rem<NonZeroU64> for Bounded {
    type Output = Self;
    #[inline(always)]
    fn rem(self, divisor: NonZeroU64) -> Self {
        Self(self.0 % divisor)
    }
}
