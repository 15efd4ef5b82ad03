//! A name or a path that is looked up, which the caller gave or a soft link holds.

use core::cmp::Ordering;
use core::ops::ControlFlow;

use h5wire::internal::Bounded;
use h5wire::lookup3;

use crate::{Result, Source, Span};

pub(crate) enum Name<'a, S: ?Sized> {
    Given(&'a [u8]),
    Stored(Span<'a, S>),
}

impl<S: ?Sized> Copy for Name<'_, S> {}

impl<S: ?Sized> Clone for Name<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Source + ?Sized> Name<'_, S> {
    pub(crate) fn len(self) -> u64 {
        match self {
            Self::Given(bytes) => bytes.len() as u64,
            Self::Stored(span) => span.len(),
        }
    }

    pub(crate) fn hash(self) -> Result<u32, S> {
        match self {
            Self::Given(bytes) => Ok(lookup3(bytes)),
            Self::Stored(span) => span.hash(),
        }
    }

    /// How `stored` sorts against this name.
    pub(crate) fn place_of(self, stored: Span<'_, S>) -> Result<Ordering, S> {
        match self {
            Self::Given(bytes) => stored.compare(bytes),
            Self::Stored(span) => stored.compare_span(span),
        }
    }

    pub(crate) fn is(self, stored: Span<'_, S>) -> Result<bool, S> {
        Ok(self.len() == stored.len() && self.place_of(stored)?.is_eq())
    }

    pub(super) fn is_dot(self) -> Result<bool, S> {
        match self {
            Self::Given(bytes) => Ok(bytes == b"."),
            Self::Stored(span) => span.equals(b"."),
        }
    }

    /// What stands before the first slash, and what behind it.
    pub(super) fn split(self) -> Result<(Self, Self), S> {
        let slash_in = |bytes: &[u8]| bytes.iter().position(|&byte| byte == b'/');
        Ok(match self {
            Self::Given(bytes) => {
                let split = slash_in(bytes).and_then(|slash| bytes.split_at_checked(slash));
                let (name, rest) = split.unwrap_or((bytes, &[]));
                (Self::Given(name), Self::Given(rest.get(1..).unwrap_or_default()))
            }
            Self::Stored(span) => {
                let slash =
                    span.search(span.bookmark(|| b'/'.into()), |at, piece| {
                        match slash_in(piece) {
                            Some(slash) => ControlFlow::Break((Bounded(at) + slash as u64).0),
                            None => ControlFlow::Continue(()),
                        }
                    })?;
                let len = slash.unwrap_or(span.len());
                (Self::Stored(span.up_to(len)), Self::Stored(span.skip(len).skip(1)))
            }
        })
    }
}
