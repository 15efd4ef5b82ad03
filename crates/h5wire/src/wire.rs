//! The terminals of the nom grammars, and the step from their faults to [`Error`].
//!
//! The terminals split slices with the checked methods of `core`. Unlike nom's own, they leave
//! no panic path in a build that is optimized for size, and they know how many bytes they lack.

use nom::error::{ErrorKind, ParseError};
use zerocopy::{FromBytes, Immutable, KnownLayout};

use crate::internal::{Allows, Cause, Checked, after, all_ones, checked, le_uint};
use crate::{Context, Coords, Error, Feature, Reason, Result, Structure, lookup3};

pub(crate) type Failure = nom::Err<Fault>;
pub(crate) type Parsed<'a, T> = nom::IResult<&'a [u8], T, Fault>;

/// An error whose place is still a position in memory, so that sub-slices need no bookkeeping.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(crate) struct Fault {
    position: usize,
    cause: Cause,
    detail: u64,
}

impl ParseError<&[u8]> for Fault {
    fn from_error_kind(input: &[u8], _: ErrorKind) -> Self {
        let detail = after(input.len() as u64);
        Self { position: input.as_ptr().addr(), cause: Reason::Truncated.into(), detail }
    }

    fn append(_: &[u8], _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// A fault at the first byte of `at`. [`Error::with`] says what `detail` is.
#[inline]
pub(crate) fn fault(at: &[u8], cause: impl Into<Cause>, detail: impl Into<u64>) -> Failure {
    nom::Err::Failure(Fault {
        position: at.as_ptr().addr(),
        cause: cause.into(),
        detail: detail.into(),
    })
}

pub(crate) fn is_for(failure: &Failure, reason: Reason) -> bool {
    matches!(*failure, nom::Err::Failure(Fault { cause, .. }) if cause == reason.into())
}

#[inline]
pub(crate) fn ensure(
    holds: bool,
    at: &[u8],
    cause: impl Into<Cause>,
    detail: impl Into<u64>,
) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(fault(at, cause, detail)) }
}

/// Refuses what starts `at` if the program has left out its feature.
#[inline(always)]
pub(crate) fn needs(feature: Feature, allows: impl Allows, at: &[u8]) -> Result<(), Failure> {
    ensure(allows(feature), at, Reason::LeftOut, feature as u8)
}

/// What the views pass for [`Allows`].
#[inline(always)]
pub(crate) fn everything(_: Feature) -> bool {
    true
}

/// Runs `grammar` on `bytes`. Whatever follows the structure is ignored.
#[inline]
pub(crate) fn parse<'a, T>(
    bytes: &'a [u8],
    context: Context,
    structure: Structure,
    grammar: impl FnOnce(&'a [u8]) -> Parsed<'a, T>,
) -> Result<T> {
    match grammar(bytes) {
        Ok((_, value)) => Ok(value),
        Err(failure) => Err(locate(failure, bytes, context, structure)),
    }
}

#[cold]
fn locate(failure: Failure, bytes: &[u8], context: Context, structure: Structure) -> Error {
    let fault = match failure {
        nom::Err::Error(fault) | nom::Err::Failure(fault) => fault,
        nom::Err::Incomplete(_) => Fault::from_error_kind(bytes, ErrorKind::Eof),
    };
    let distance = fault.position.saturating_sub(bytes.as_ptr().addr()).min(bytes.len());
    Error::new(structure, fault.cause, context.skip(distance).offset()).with(fault.detail)
}

/// The part of `start` that was consumed to leave `rest`.
#[inline]
pub(crate) fn consumed<'a>(start: &'a [u8], rest: &[u8]) -> &'a [u8] {
    start.len().checked_sub(rest.len()).and_then(|len| start.get(..len)).unwrap_or_default()
}

#[inline]
pub(crate) fn take(input: &[u8], len: impl Into<Checked>) -> Parsed<'_, &[u8]> {
    let len = len.into();
    match len.to().and_then(|len| input.split_at_checked(len)) {
        Some((taken, rest)) => Ok((rest, taken)),
        None => Err(fault(input, Reason::Truncated, len.get().unwrap_or(u64::MAX))),
    }
}

#[inline]
pub(crate) fn array<const N: usize>(input: &[u8]) -> Parsed<'_, [u8; N]> {
    record(input).map(|(rest, bytes)| (rest, *bytes))
}

/// A fixed record, viewed in place.
#[inline]
pub(crate) fn record<T: FromBytes + KnownLayout + Immutable>(input: &[u8]) -> Parsed<'_, &T> {
    match T::ref_from_prefix(input) {
        Ok((record, rest)) => Ok((rest, record)),
        Err(_) => Err(fault(input, Reason::Truncated, size_of::<T>() as u64)),
    }
}

#[inline]
pub(crate) fn byte(input: &[u8]) -> Parsed<'_, u8> {
    array(input).map(|(rest, [byte])| (rest, byte))
}

#[inline]
pub(crate) fn le_u16(input: &[u8]) -> Parsed<'_, u16> {
    array(input).map(|(rest, bytes)| (rest, u16::from_le_bytes(bytes)))
}

#[inline]
pub(crate) fn le_u32(input: &[u8]) -> Parsed<'_, u32> {
    array(input).map(|(rest, bytes)| (rest, u32::from_le_bytes(bytes)))
}

#[inline]
pub(crate) fn le_u64(input: &[u8]) -> Parsed<'_, u64> {
    array(input).map(|(rest, bytes)| (rest, u64::from_le_bytes(bytes)))
}

#[inline]
pub(crate) fn uint(input: &[u8], width: u8) -> Parsed<'_, u64> {
    take(input, width).map(|(rest, bytes)| (rest, le_uint(bytes)))
}

/// An address; `None` is the undefined one.
#[inline]
pub(crate) fn address(input: &[u8], context: Context) -> Parsed<'_, Option<u64>> {
    let (rest, value) = uint(input, context.address_size())?;
    Ok((rest, (value != all_ones(context.address_size())).then_some(value)))
}

#[inline]
pub(crate) fn defined_address(input: &[u8], context: Context) -> Parsed<'_, u64> {
    let (rest, value) = address(input, context)?;
    Ok((rest, value.ok_or_else(|| fault(input, Reason::UndefinedAddress, 0u8))?))
}

#[inline]
pub(crate) fn length(input: &[u8], context: Context) -> Parsed<'_, u64> {
    uint(input, context.length_size())
}

/// `count` integers of `width` bytes: 2, 4 or 8.
#[inline]
pub(crate) fn coords(input: &[u8], count: impl Into<Checked>, width: u8) -> Parsed<'_, Coords<'_>> {
    let (rest, bytes) = take(input, checked(count) * width)?;
    let coords = Coords::from_wire(bytes, width);
    Ok((rest, coords.ok_or_else(|| fault(input, Reason::FieldWidth, width))?))
}

/// nom's `cond`, for the hot grammars: that one is not inlined.
#[inline(always)]
pub(crate) fn optional<'a, T>(
    input: &'a [u8],
    is_present: bool,
    grammar: impl FnOnce(&'a [u8]) -> Parsed<'a, T>,
) -> Parsed<'a, Option<T>> {
    if is_present {
        grammar(input).map(|(rest, value)| (rest, Some(value)))
    } else {
        Ok((input, None))
    }
}

/// A version byte from `lowest` to `highest`.
#[inline]
pub(crate) fn version(input: &[u8], lowest: u8, highest: u8) -> Parsed<'_, u8> {
    let (rest, version) = byte(input)?;
    ensure((lowest..=highest).contains(&version), input, Reason::Version, version)?;
    Ok((rest, version))
}

/// A flags byte with no bit outside `known`.
#[inline]
pub(crate) fn flags(input: &[u8], known: u8) -> Parsed<'_, u8> {
    let (rest, flags) = byte(input)?;
    ensure(flags & !known == 0, input, Reason::Flags, flags)?;
    Ok((rest, flags))
}

#[inline]
pub(crate) fn signature<const N: usize>(input: &[u8], expected: [u8; N]) -> Parsed<'_, ()> {
    let (rest, found) = array(input)?;
    ensure(found == expected, input, Reason::Signature, 0u8)?;
    Ok((rest, ()))
}

/// The text before a NUL, which is consumed too.
#[inline]
pub(crate) fn c_string(input: &[u8]) -> Parsed<'_, &[u8]> {
    let len = input.iter().position(|&byte| byte == 0);
    let (rest, text) = take(input, len.unwrap_or(input.len()))?;
    Ok((byte(rest)?.0, text))
}

/// The checksum of everything from `start` up to `input`.
#[inline]
pub(crate) fn checksum<'a>(input: &'a [u8], start: &[u8], context: Context) -> Parsed<'a, ()> {
    let (rest, stored) = le_u32(input)?;
    if context.verifies_checksums() {
        let computed = lookup3(consumed(start, input));
        ensure(stored == computed, input, Reason::Checksum, Error::pair(stored, computed))?;
    }
    Ok((rest, ()))
}

/// Where `len` bytes from `input` on lie in a body of `size` bytes, of which `head` is at hand.
#[inline]
pub(crate) fn range(
    input: &[u8],
    head: &[u8],
    size: usize,
    len: impl Into<u64>,
) -> Result<core::ops::Range<usize>, Failure> {
    let (start, len) = (consumed(head, input).len(), len.into());
    let end = (checked(start) + len).to().filter(|&end| end <= size);
    Ok(start..end.ok_or_else(|| fault(input, Reason::Truncated, len))?)
}

/// `bytes` up to their first NUL, or all of them.
#[inline]
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
