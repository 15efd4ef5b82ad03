//! What all iterators over a file share: how they fail, and how their work is bounded.

use h5wire::Reason;

use crate::error::Checks;
use crate::{Error, Source, Span};

/// Gives an iterator its behaviour after errors. `T` locates an item that is not yet decoded.
#[derive(Clone, Copy)]
pub(crate) struct Progress<T> {
    pending: Option<T>,
    has_ended: bool,
    /// Whether `Iterator::next` met a device error.
    pub(crate) is_halted: bool,
}

impl<T: Copy> Progress<T> {
    pub(crate) const START: Self = Self { pending: None, has_ended: false, is_halted: false };

    /// Finds an item and decodes it. `find` must not move on when the device fails.
    #[inline]
    pub(crate) fn step<C, U, E>(
        &mut self,
        cursor: &mut C,
        find: impl FnOnce(&mut C) -> Result<Option<T>, Error<E>>,
        decode: impl FnOnce(&mut C, T) -> Result<U, Error<E>>,
    ) -> Result<Option<U>, Error<E>> {
        let place = match self.pending.take() {
            Some(place) => place,
            None if self.has_ended => return Ok(None),
            None => match find(cursor) {
                Ok(Some(place)) => place,
                other => {
                    self.has_ended = !matches!(other, Err(Error::Device(_)));
                    return other.map(|_| None);
                }
            },
        };
        let item = decode(cursor, place);
        if let Err(Error::Device(_)) = item {
            self.pending = Some(place);
        }
        item.map(Some)
    }
}

/// Implements `Iterator` for a type with a `progress` field and a `try_next` method.
macro_rules! listing {
    ($name:ident $([$outer:lifetime])? $(<$extra:ident: $bound:path>)? -> $item:ty) => {
        impl<$($outer,)? 'a, $($extra: $bound,)? S: $crate::Source + ?Sized> Iterator
            for $name<$($outer,)? 'a, $($extra,)? S>
        {
            type Item = $crate::Result<$item, S>;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                if self.progress.is_halted {
                    return None;
                }
                let item = self.try_next();
                self.progress.is_halted = matches!(item, Err($crate::Error::Device(_)));
                item.transpose()
            }
        }

        impl<$($outer,)? $($extra,)? S: ?Sized> core::fmt::Debug
            for $name<$($outer,)? '_, $($extra,)? S>
        {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use listing;

/// The bytes that a walk may still visit. The parts of a valid structure are disjoint, so
/// together they fit the file; a walk that visits more is going in circles.
#[derive(Clone, Copy)]
pub(crate) struct Budget(pub(crate) u64);

impl Budget {
    #[inline]
    pub(crate) fn charge<S: Source + ?Sized>(&mut self, part: Span<'_, S>) -> Checks {
        let left = self.0.checked_sub(part.len());
        self.0 = left.unwrap_or(0);
        part.ensure(left.is_some(), Reason::Cycle, 0u8)
    }
}
