//! Ranges of the file, and the only code that touches a source.

use core::cmp::Ordering;
use core::fmt;
use core::ops::{ControlFlow, Range};

use h5wire::internal::{Checked, checked, le_uint};
use h5wire::{Lookup3, Reason, Structure, lookup3};

use crate::error::Checks;
use crate::{Error, Result, Source};

/// How many bytes of a device are looked at in one go: of a name, and of a block that is hashed.
const TEXT_PIECE: usize = 32;
const HASH_PIECE: usize = 192;

/// Gives a handle `Copy`, `Clone` and `Debug` without asking them of its source.
macro_rules! handle {
    ($name:ident { $($field:ident),* }) => {
        impl<S: ?Sized> Copy for $name<'_, S> {}

        impl<S: ?Sized> Clone for $name<'_, S> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<S: ?Sized> core::fmt::Debug for $name<'_, S> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name))
                    $(.field(stringify!($field), &self.$field))*
                    .finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use handle;

/// A range of bytes that lies inside the file, and is not read until it is asked for.
pub struct Span<'a, S: ?Sized = [u8]> {
    source: &'a S,
    offset: u64,
    len: u64,
    structure: Structure,
}

handle!(Span { offset, len });

impl<'a> Span<'a> {
    /// The bytes, in a file that is in memory.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.lent().unwrap_or_default()
    }
}

impl<'a, S: Source + ?Sized> Span<'a, S> {
    /// Where the range starts, counted from the file's first byte.
    #[inline]
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// The number of bytes.
    #[inline]
    pub fn len(self) -> u64 {
        self.len
    }

    /// Whether there are no bytes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The bytes: the source's own if it lends them, and otherwise a copy in `buf`.
    #[inline]
    pub fn load<'b>(self, buf: &'b mut [u8]) -> Result<&'b [u8], S>
    where
        'a: 'b,
    {
        if let Some(bytes) = self.lent() {
            return Ok(bytes);
        }
        let too_small = self.error(Reason::BufferTooSmall).with(self.len);
        let buf =
            checked(self.len).to().and_then(|len: usize| buf.get_mut(..len)).ok_or(too_small)?;
        self.fill(buf)?;
        Ok(buf)
    }

    /// Fills `buf` with the bytes from `at` on, for reading a long range in pieces.
    #[inline]
    pub fn read_at(self, at: u64, buf: &mut [u8]) -> Result<(), S> {
        self.part(at, buf.len())?.fill(buf)
    }

    /// Whether the range holds exactly these bytes.
    pub fn equals(self, bytes: impl AsRef<[u8]>) -> Result<bool, S> {
        let bytes = bytes.as_ref();
        Ok(self.len == bytes.len() as u64 && self.compare(bytes)?.is_eq())
    }

    /// A copy of the bytes.
    #[cfg(feature = "std")]
    pub fn to_vec(self) -> Result<std::vec::Vec<u8>, S> {
        let mut bytes = std::vec::Vec::new();
        let len = checked(self.len).to().filter(|&len| bytes.try_reserve_exact(len).is_ok());
        bytes.resize(len.ok_or(self.error(Reason::TooLarge))?, 0);
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    /// All of a source.
    #[inline]
    pub(crate) fn whole(source: &'a S) -> Self {
        Self { source, offset: 0, len: source.size(), structure: Structure::Superblock }
    }

    #[inline]
    pub(crate) fn lent(self) -> Option<&'a [u8]> {
        self.source.lend(self.offset, usize::try_from(self.len).ok()?)
    }

    #[inline]
    fn fill(self, buf: &mut [u8]) -> Result<(), S> {
        if buf.is_empty() {
            return Ok(());
        }
        self.source.read_at(self.offset, buf).map_err(Error::Device)
    }

    /// The structure that errors in this range name.
    #[doc(hidden)]
    #[inline]
    pub fn structure(self) -> Structure {
        self.structure
    }

    #[inline]
    pub(crate) fn named(self, structure: Structure) -> Self {
        Self { structure, ..self }
    }

    #[inline]
    pub(crate) fn error(self, reason: Reason) -> h5wire::Error {
        h5wire::Error::new(self.structure, reason, self.offset)
    }

    #[inline]
    pub(crate) fn ensure(self, holds: bool, reason: Reason, found: impl Into<u64>) -> Checks {
        if holds { Ok(()) } else { Err(self.error(reason).with(found)) }
    }

    /// The first `len` bytes, or all if there are fewer.
    #[inline]
    pub(crate) fn up_to(self, len: u64) -> Self {
        Self { len: self.len.min(len), ..self }
    }

    /// What is left behind the first `count` bytes.
    #[inline]
    pub(crate) fn skip(self, count: u64) -> Self {
        let count = count.min(self.len);
        // The range lies inside the source, so its end is a valid offset.
        Self { offset: self.offset.wrapping_add(count), len: self.len.wrapping_sub(count), ..self }
    }

    /// The `len` bytes from `at` on, if they are all there.
    #[inline]
    pub(crate) fn get(self, at: impl Into<Checked>, len: impl Into<Checked>) -> Option<Self> {
        let (at, len) = (checked(at).get()?, checked(len).get()?);
        let offset = self.offset.wrapping_add(at);
        (len <= self.len.checked_sub(at)?).then_some(Self { offset, len, ..self })
    }

    /// The `len` bytes from `at` on.
    #[inline]
    pub(crate) fn part(self, at: impl Into<Checked>, len: impl Into<Checked>) -> Checks<Self> {
        let (at, len) = (at.into(), len.into());
        let needed = || (at + len).get().unwrap_or(u64::MAX);
        self.get(at, len).ok_or_else(|| self.error(Reason::Truncated).with(needed()))
    }

    /// A range that a parser found inside this one.
    #[inline]
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        self.up_to(range.end as u64).skip(range.start as u64)
    }

    /// The length of a message's body, or of another range that is far below 4 GiB if it is valid.
    #[inline]
    pub(crate) fn size(self) -> usize {
        usize::try_from(self.len).unwrap_or(usize::MAX)
    }

    /// As many of the first bytes as `buf` could hold.
    #[inline]
    pub(crate) fn head<'b>(self, buf: &'b mut [u8]) -> Result<&'b [u8], S>
    where
        'a: 'b,
    {
        self.up_to(buf.len() as u64).load(buf)
    }

    /// The integer of `width` bytes at `at`.
    #[inline]
    pub(crate) fn uint(self, at: impl Into<Checked>, width: u8) -> Result<u64, S> {
        Ok(le_uint(self.part(at, width)?.load(&mut [0; 8])?))
    }

    /// Shows `visit` the bytes in order, each piece with its position, until it breaks.
    #[inline]
    pub(crate) fn pieces<const N: usize, B>(
        self,
        mut visit: impl FnMut(u64, &[u8]) -> ControlFlow<B>,
    ) -> Result<Option<B>, S> {
        if let Some(bytes) = self.lent() {
            return Ok(visit(0, bytes).break_value());
        }
        let (mut buf, mut rest) = ([0; N], self);
        while !rest.is_empty() {
            let at = rest.offset.abs_diff(self.offset);
            if let ControlFlow::Break(value) = visit(at, rest.head(&mut buf)?) {
                return Ok(Some(value));
            }
            rest = rest.skip(N as u64);
        }
        Ok(None)
    }

    /// The bytes before the first NUL, if there is one.
    #[inline]
    pub(crate) fn before_nul(self) -> Result<Option<Self>, S> {
        self.pieces::<TEXT_PIECE, _>(|at, piece| match piece.iter().position(|&byte| byte == 0) {
            Some(nul) => ControlFlow::Break(self.up_to(at.wrapping_add(nul as u64))),
            None => ControlFlow::Continue(()),
        })
    }

    /// The text of a field that a NUL may end early.
    pub(crate) fn text(self) -> Result<Self, S> {
        Ok(self.before_nul()?.unwrap_or(self))
    }

    /// The text before a NUL that must be there.
    #[inline]
    pub(crate) fn c_string(self) -> Result<Self, S> {
        Ok(self.before_nul()?.ok_or(self.error(Reason::Name))?)
    }

    /// How the range sorts against `bytes`.
    pub(crate) fn compare(self, mut bytes: &[u8]) -> Result<Ordering, S> {
        let difference = self.pieces::<TEXT_PIECE, _>(|_, piece| {
            let other = bytes.split_off(..piece.len().min(bytes.len())).unwrap_or_default();
            match piece.cmp(other) {
                Ordering::Equal => ControlFlow::Continue(()),
                unequal => ControlFlow::Break(unequal),
            }
        })?;
        Ok(difference.unwrap_or(0.cmp(&bytes.len())))
    }

    /// How the range sorts against another.
    pub(crate) fn compare_span(self, other: Self) -> Result<Ordering, S> {
        let difference = other.pieces::<TEXT_PIECE, _>(|at, piece| {
            match self.skip(at).up_to(piece.len() as u64).compare(piece) {
                Ok(Ordering::Equal) => ControlFlow::Continue(()),
                unequal_or_failed => ControlFlow::Break(unequal_or_failed),
            }
        })?;
        difference.unwrap_or(Ok(self.len.cmp(&other.len)))
    }

    /// The lookup3 hash of the range.
    #[inline]
    pub(crate) fn hash(self) -> Result<u32, S> {
        if let Some(bytes) = self.lent() {
            return Ok(lookup3(bytes));
        }
        let mut hash = Lookup3::new(self.len);
        self.feed(&mut hash)?;
        Ok(hash.finish())
    }

    pub(crate) fn feed(self, hash: &mut Lookup3) -> Result<(), S> {
        self.pieces::<HASH_PIECE, ()>(|_, piece| {
            hash.update(piece);
            ControlFlow::Continue(())
        })?;
        Ok(())
    }
}

/// In memory, a span prints as text, with all but printable ASCII escaped.
impl fmt::Display for Span<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bytes().escape_ascii().fmt(f)
    }
}
