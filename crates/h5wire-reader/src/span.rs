//! Ranges of the file, and the only code that touches a source.

use core::cmp::Ordering;
use core::fmt;
use core::ops::{ControlFlow, Range};

use h5wire::internal::methods::*;
use h5wire::internal::{
    Allows, Bounded, CHECKSUM_SIZE, Cause, Checked, MAX_WIDTH, checked, le_uint,
};
use h5wire::{Lookup3, Reason, Structure, lookup3};

use crate::error::Checks;
use crate::overlay::{Extent, Overlay};
use crate::{Error, Feature, Result, Source};

/// How many bytes of a device are looked at in one go: of a name, and of a block that is hashed.
pub(crate) const TEXT_PIECE: usize = 32;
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

impl<S: ?Sized> Span<'_, S> {
    #[inline(always)]
    pub(crate) fn rebind<'b, T: ?Sized>(&self, source: &'b T) -> Span<'b, T> {
        Span { source, offset: self.offset, len: self.len, structure: self.structure }
    }
}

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
        let buf = self.room(buf)?;
        self.fill(buf)?;
        Ok(buf)
    }

    /// As much of `buf` as the range would fill.
    #[inline(always)]
    pub(crate) fn room(self, buf: &mut [u8]) -> Checks<&mut [u8]> {
        let too_small = self.error(Reason::BufferTooSmall).with(self.len);
        checked(self.len).to().and_then(|len: usize| buf.get_mut(..len)).ok_or(too_small)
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

    pub(crate) fn to_end_of_source(self) -> Self {
        Self::whole(self.source).skip(self.offset)
    }

    /// Whether the source is sparse, and has lacked bytes in this pass.
    pub(crate) fn has_missed(self) -> bool {
        self.source.prefetch().is_some_and(|source| source.has_missed())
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

    #[inline(always)]
    pub(crate) fn overlay(self) -> Option<&'a dyn Overlay<S::Error>> {
        self.source.overlay()
    }

    pub(crate) fn extent(self) -> Extent {
        Extent { offset: self.offset, len: self.len }
    }

    /// A range that the source's overlay gave.
    pub(crate) fn moved_to(self, Extent { offset, len }: Extent) -> Self {
        Self { offset, len, ..self }
    }

    /// The range itself or, if it was decoded from a filtered heap, the block's stored bytes.
    #[inline]
    pub(crate) fn stored(self) -> Self {
        let stored = self.overlay().and_then(|overlay| overlay.stored_block(self.offset));
        stored.map_or(self, |stored| self.moved_to(stored))
    }

    /// The structure that errors in this range name.
    #[inline]
    pub(crate) fn structure(self) -> Structure {
        self.structure
    }

    #[inline]
    pub(crate) fn named(self, structure: Structure) -> Self {
        Self { structure, ..self }
    }

    #[inline]
    pub(crate) fn error(self, cause: impl Into<Cause>) -> h5wire::Error {
        h5wire::Error::new(self.structure, cause, self.offset)
    }

    #[inline]
    pub(crate) fn ensure(
        self,
        holds: bool,
        cause: impl Into<Cause>,
        found: impl Into<u64>,
    ) -> Checks {
        if holds { Ok(()) } else { Err(self.error(cause).with(found)) }
    }

    pub(crate) fn source(self) -> &'a S {
        self.source
    }

    #[inline(always)]
    pub(crate) fn allows(self, feature: Feature) -> bool {
        self.source.allows(feature)
    }

    /// [`allows`](Self::allows), for a grammar.
    #[inline(always)]
    pub(crate) fn features(self) -> impl Allows {
        let source = self.source;
        move |feature| source.allows(feature)
    }

    /// Refuses this range if the program has left out the feature that it needs. The code behind
    /// the call is then dropped.
    #[inline(always)]
    pub(crate) fn needs(self, feature: Feature) -> Checks {
        self.ensure(self.allows(feature), Reason::LeftOut, feature as u8)
    }

    /// The first `len` bytes, or all if there are fewer.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn up_to(self, len: u64) -> Self {
        Self { len: self.len.min(len), ..self }
    }

    /// What is left behind the first `count` bytes.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn skip(self, count: u64) -> Self {
        let count = count.min(self.len);
        // The range lies inside the source, so its end is a valid offset.
        Self {
            offset: (Bounded(self.offset) + count).0,
            len: (Bounded(self.len) - count).0,
            ..self
        }
    }

    /// The `len` bytes from `at` on, if they are all there.
    #[inline]
    pub(crate) fn get(self, at: impl Into<Checked>, len: impl Into<Checked>) -> Option<Self> {
        let (at, len) = (checked(at).get()?, checked(len).get()?);
        let is_inside = len <= self.len.checked_sub(at)?;
        is_inside.then_some(Self { offset: (Bounded(self.offset) + at).0, len, ..self })
    }

    /// The `len` bytes from `at` on.
    #[inline(always)]
    pub(crate) fn part(self, at: impl Into<Checked>, len: impl Into<Checked>) -> Checks<Self> {
        self.part_at(at.into().or_max(), len.into().or_max())
    }

    /// Not generic over the numbers, so that a small program has it once.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    fn part_at(&self, at: u64, len: u64) -> Checks<Self> {
        self.get(at, len).ok_or_else(|| self.error(Reason::Truncated).with(at.saturating_add(len)))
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
    #[inline(always)]
    pub(crate) fn uint(self, at: impl Into<Checked>, width: u8) -> Result<u64, S> {
        self.uint_at(at.into().or_max(), width)
    }

    #[inline]
    fn uint_at(&self, at: u64, width: u8) -> Result<u64, S> {
        Ok(le_uint(self.part(at, width)?.load(&mut [0; MAX_WIDTH])?))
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
        self.search(self.bookmark(|| 0), |at, piece| {
            match piece.iter().position(|&byte| byte == 0) {
                Some(nul) => ControlFlow::Break(self.up_to((Bounded(at) + nul as u64).0)),
                None => ControlFlow::Continue(()),
            }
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
        let address = bytes.as_ptr().addr() as u64;
        let bookmark = self.bookmark(|| address.rotate_left(32) ^ u64::from(lookup3(bytes)));
        if let Some((_, passed)) = bookmark {
            bytes = usize::try_from(passed).ok().and_then(|at| bytes.get(at..)).unwrap_or_default();
        }
        let difference = self.search(bookmark, |_, piece| {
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
        let difference = other.search(other.bookmark(|| !self.offset), |at, piece| {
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
        self.hash_around(u64::MAX)
    }

    /// The hash of a block whose own checksum counts as zeros, if `hole` lies inside it.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn hash_around(self, hole: u64) -> Result<u32, S> {
        if let Some(hash) = self.ask_hash(Some(hole).filter(|&hole| hole < self.len))? {
            return Ok(hash);
        }
        let (mut hash, rest) = (Lookup3::new(self.len), self.skip(hole));
        self.up_to(hole).feed(&mut hash)?;
        if !rest.is_empty() {
            hash.update(&[0; CHECKSUM_SIZE as usize]);
            rest.skip(CHECKSUM_SIZE.into()).feed(&mut hash)?;
        }
        Ok(hash.finish())
    }

    fn feed(self, hash: &mut Lookup3) -> Result<(), S> {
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
