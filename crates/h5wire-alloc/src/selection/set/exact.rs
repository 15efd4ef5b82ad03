//! Numbers whose arithmetic cannot overflow.

use core::ops::{Add, AddAssign, Div, Mul, Rem, Sub};

/// A coordinate, an element's index, or a distance between two of them.
///
/// A set ends at or below `u64::MAX` in each dimension, and only sets whose elements can be
/// counted are numbered. Every formula with these operators gives a place within such a set, so
/// it is exact. One that can leave the set, such as a common period, is checked.
///
/// Unlike `Bounded`, it divides by any number, and a debug build asserts each step, so that the
/// property tests prove the claim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Exact(pub(super) u64);

pub(super) const ZERO: Exact = Exact(0);
pub(super) const ONE: Exact = Exact(1);

macro_rules! operators {
    ($($name:ident $method:ident $checked:ident;)*) => {$(
        impl $name for Exact {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let result = self.0.$checked(other.0);
                debug_assert!(result.is_some(), "{self:?} {} {other:?}", stringify!($method));
                Self(result.unwrap_or(0))
            }
        }
    )*};
}
operators! {
    Add add checked_add;
    Sub sub checked_sub;
    Mul mul checked_mul;
    Div div checked_div;
    Rem rem checked_rem;
}

impl AddAssign for Exact {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Exact {
    /// `self + distance`, but no more than `limit`, which is at least `self`.
    #[inline]
    pub(super) fn advance(self, distance: Self, limit: Self) -> Self {
        self + distance.min(limit - self)
    }

    pub(super) fn gcd(mut self, mut other: Self) -> Self {
        while other != ZERO {
            (self, other) = (other, self % other);
        }
        self
    }

    /// The least common multiple, if it is below `limit`.
    pub(super) fn lcm_below(self, other: Self, limit: Self) -> Option<Self> {
        (self / self.gcd(other)).0.checked_mul(other.0).map(Self).filter(|&lcm| lcm < limit)
    }
}
