//! Arrays of coordinates, wherever they are stored.

use core::fmt;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::transmute_ref;

/// A borrowed array of coordinates or sizes: a file's integers of 2, 4 or 8 bytes, or `&[u64]`.
///
/// ```
/// let coords = h5wire::Coords::from(&[3, 4]);
/// assert_eq!(coords.get(1), Some(4));
/// assert_eq!(coords, [3, 4]);
/// ```
#[derive(Clone, Copy)]
pub struct Coords<'a>(pub(crate) Integers<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Integers<'a> {
    Two(&'a [U16]),
    Four(&'a [U32]),
    Eight(&'a [U64]),
    Native(&'a [u64]),
}

/// Runs `$body` on the typed slice, so that a loop in it matches on the width once.
macro_rules! with_slice {
    ($coords:expr, |$slice:ident| $body:expr) => {
        match $coords.0 {
            $crate::coords::Integers::Two($slice) => $body,
            $crate::coords::Integers::Four($slice) => $body,
            $crate::coords::Integers::Eight($slice) => $body,
            $crate::coords::Integers::Native($slice) => $body,
        }
    };
}
pub(crate) use with_slice;

/// An element of one of the slices that [`Coords`] can hold.
pub(crate) trait Coordinate: Copy {
    fn value(self) -> u64;
    fn wrap(slice: &[Self]) -> Coords<'_>;
}

macro_rules! coordinates {
    ($($int:ty, $variant:ident, $value:expr;)*) => {$(
        impl Coordinate for $int {
            #[inline]
            fn value(self) -> u64 {
                $value(self)
            }
            #[inline]
            fn wrap(slice: &[Self]) -> Coords<'_> {
                Coords(Integers::$variant(slice))
            }
        }
    )*};
}
coordinates! {
    U16, Two, |int: U16| u64::from(int.get());
    U32, Four, |int: U32| u64::from(int.get());
    U64, Eight, U64::get;
    u64, Native, core::convert::identity;
}

impl<'a> Coords<'a> {
    /// `None` unless `bytes` is a whole number of integers of a known `width`.
    #[inline]
    pub(crate) fn from_wire(bytes: &'a [u8], width: u8) -> Option<Self> {
        match width {
            2 => whole::<2>(bytes).map(|ints| U16::wrap(transmute_ref!(ints))),
            4 => whole::<4>(bytes).map(|ints| U32::wrap(transmute_ref!(ints))),
            8 => whole::<8>(bytes).map(|ints| U64::wrap(transmute_ref!(ints))),
            _ => None,
        }
    }

    /// The number of values.
    #[inline]
    pub fn len(self) -> usize {
        with_slice!(self, |slice| slice.len())
    }

    /// Whether there are no values.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The value at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<u64> {
        with_slice!(self, |slice| slice.get(index).map(|int| int.value()))
    }

    /// The values, in order.
    #[inline]
    pub fn iter(self) -> CoordsIter<'a> {
        CoordsIter(self)
    }

    /// Appends the values to `collection`, faster than [`iter`](Self::iter) can.
    #[inline]
    pub(crate) fn append_to(self, collection: &mut impl Extend<u64>) {
        with_slice!(self, |slice| collection.extend(slice.iter().map(|int| int.value())));
    }

    /// The first value that is larger than its counterpart in `limits`.
    #[inline]
    pub(crate) fn first_above(self, limits: Self) -> Option<u64> {
        fn find(mut pairs: impl Iterator<Item = (u64, u64)>) -> Option<u64> {
            pairs.find_map(|(value, limit)| (value > limit).then_some(value))
        }
        match (self.0, limits.0) {
            (Integers::Eight(values), Integers::Eight(limits)) => {
                find(values.iter().zip(limits).map(|(value, limit)| (value.get(), limit.get())))
            }
            _ => find(self.iter().zip(limits)),
        }
    }

    /// The first `count` values and the rest.
    #[inline]
    pub(crate) fn split_at(self, count: usize) -> Option<(Self, Self)> {
        with_slice!(self, |slice| {
            let (head, tail) = slice.split_at_checked(count)?;
            Some((Coordinate::wrap(head), Coordinate::wrap(tail)))
        })
    }
}

#[inline]
fn whole<const WIDTH: usize>(bytes: &[u8]) -> Option<&[[u8; WIDTH]]> {
    if let (integers, []) = bytes.as_chunks() { Some(integers) } else { None }
}

impl Default for Coords<'_> {
    fn default() -> Self {
        Self(Integers::Native(&[]))
    }
}

impl<'a, T: AsRef<[u64]> + ?Sized> From<&'a T> for Coords<'a> {
    #[inline]
    fn from(values: &'a T) -> Self {
        Self(Integers::Native(values.as_ref()))
    }
}

impl PartialEq for Coords<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Coords<'_> {}

impl<const N: usize> PartialEq<[u64; N]> for Coords<'_> {
    fn eq(&self, other: &[u64; N]) -> bool {
        *self == Coords::from(other)
    }
}

impl fmt::Debug for Coords<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(*self).finish()
    }
}

impl<'a> IntoIterator for Coords<'a> {
    type Item = u64;
    type IntoIter = CoordsIter<'a>;

    #[inline]
    fn into_iter(self) -> CoordsIter<'a> {
        self.iter()
    }
}

/// The values of a [`Coords`].
#[derive(Clone, Debug)]
pub struct CoordsIter<'a>(Coords<'a>);

impl Iterator for CoordsIter<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        let (first, rest) = self.0.split_at(1)?;
        self.0 = rest;
        first.get(0)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }

    #[inline]
    fn fold<B, F: FnMut(B, u64) -> B>(self, init: B, f: F) -> B {
        with_slice!(self.0, |slice| slice.iter().map(|int| int.value()).fold(init, f))
    }
}

impl DoubleEndedIterator for CoordsIter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<u64> {
        let (rest, last) = self.0.split_at(self.0.len().checked_sub(1)?)?;
        self.0 = rest;
        last.get(0)
    }
}

impl ExactSizeIterator for CoordsIter<'_> {}
