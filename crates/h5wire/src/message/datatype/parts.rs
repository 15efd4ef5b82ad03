//! The variable parts of a datatype: tags, members, names and dimensions.

use nom::Parser;
use nom::combinator::cond;

use super::head::{Atom, DatatypeHead, head};
use super::measure::datatype;
use super::{DatatypeClass, DatatypeKind, DatatypeRef, NumberType};
use crate::internal::{Parameter, checked, width_for};
use crate::limits::MAX_RANK;
use crate::wire::{self, Parsed, byte, ensure};
use crate::{Coords, Reason};

/// The version that dropped padding and reserved bytes.
const PACKED: u8 = 3;
const DIM_WIDTH: u8 = 4;
const V1_MEMBER_DIMS: u8 = 4;

pub(super) fn kind(whole: DatatypeRef<'_>) -> Parsed<'_, DatatypeKind<'_>> {
    let (input, head) = head(whole.bytes)?;
    let DatatypeHead { version, size, .. } = head;
    let kind = match (head.class, head.atom) {
        (DatatypeClass::ENUM, _) => {
            let (input, base) = datatype(input)?;
            let (values, names) = enum_names(input, version, head.member_count())?;
            DatatypeKind::Enum(EnumRef { base, version, names, values })
        }
        (DatatypeClass::BITFIELD, Atom::Number(NumberType::Integer(bits))) => {
            DatatypeKind::Bitfield(bits)
        }
        (_, Atom::Number(NumberType::Integer(integer))) => DatatypeKind::Integer(integer),
        (_, Atom::Number(NumberType::Float(float))) => DatatypeKind::Float(float),
        (_, Atom::Time(time)) => DatatypeKind::Time(time),
        (_, Atom::String(string)) => DatatypeKind::String(string),
        (_, Atom::Reference(reference)) => DatatypeKind::Reference(reference),
        (_, Atom::VariableString(string)) => {
            DatatypeKind::VariableString(string, datatype(input)?.1)
        }
        (DatatypeClass::VARIABLE_LENGTH, _) => DatatypeKind::Sequence(datatype(input)?.1),
        (DatatypeClass::COMPLEX, _) => DatatypeKind::Complex(datatype(input)?.1),
        (DatatypeClass::COMPOUND, _) => {
            DatatypeKind::Compound(Members { version, size, rest: input })
        }
        (DatatypeClass::ARRAY, _) => {
            let (input, dims) = array_dims(input, version)?;
            DatatypeKind::Array(ArrayRef { dims, base: datatype(input)?.1 })
        }
        _ => DatatypeKind::Opaque(opaque_tag(input, head)?.1),
    };
    Ok((input, kind))
}

pub(super) fn opaque_tag(input: &[u8], head: DatatypeHead) -> Parsed<'_, &[u8]> {
    let [len, ..] = head.bits.to_le_bytes();
    wire::take(input, len).map(|(rest, tag)| (rest, wire::until_nul(tag)))
}

fn name(input: &[u8], version: u8) -> Parsed<'_, &[u8]> {
    let (rest, name) = wire::c_string(input)?;
    if version >= PACKED {
        return Ok((rest, name));
    }
    wire::take(input, (checked(name.len()) + 1).align8()).map(|(rest, _)| (rest, name))
}

/// A member's name, offset and version 1 dimensions: all that precedes its type.
pub(super) fn member_front(
    input: &[u8],
    version: u8,
    compound_size: u32,
) -> Parsed<'_, (&[u8], u32, Coords<'_>)> {
    let (input, name) = name(input, version)?;
    let width = if version >= PACKED { width_for(compound_size.into()) } else { 4 };
    let (input, offset) = wire::uint(input, width)?;
    let (rest, dims) = cond(version == 1, member_dims).parse(input)?;
    Ok((rest, (name, u32::try_from(offset).unwrap_or(u32::MAX), dims.unwrap_or_default())))
}

fn member_dims(at_rank: &[u8]) -> Parsed<'_, Coords<'_>> {
    let (input, (rank, _reserved_and_permutation)) = (byte, wire::array::<11>).parse(at_rank)?;
    let (rest, slots) = wire::coords(input, V1_MEMBER_DIMS, DIM_WIDTH)?;
    let (dims, _) = slots
        .split_at(rank.into())
        .ok_or_else(|| wire::fault(at_rank, Parameter::MemberRank, rank))?;
    Ok((rest, dims))
}

pub(super) fn array_dims(at_rank: &[u8], version: u8) -> Parsed<'_, Coords<'_>> {
    let (input, (rank, _reserved)) =
        (byte, cond(version < PACKED, wire::array::<3>)).parse(at_rank)?;
    ensure((1..=MAX_RANK).contains(&rank.into()), at_rank, Reason::Rank, rank)?;
    let sizes = |input| wire::coords(input, rank, DIM_WIDTH);
    (sizes, cond(version < PACKED, sizes)).map(|(dims, _permutation)| dims).parse(input)
}

pub(super) fn enum_names(start: &[u8], version: u8, count: u16) -> Parsed<'_, &[u8]> {
    let mut input = start;
    for _ in 0..count {
        let (rest, name) = name(input, version)?;
        ensure(!name.is_empty(), input, Reason::Name, 0u8)?;
        input = rest;
    }
    Ok((input, wire::consumed(start, input)))
}

/// One member of a compound datatype.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'a> {
    name: &'a [u8],
    offset: u32,
    dims: Coords<'a>,
    datatype: DatatypeRef<'a>,
}

impl<'a> MemberRef<'a> {
    /// The name.
    pub fn name(self) -> &'a [u8] {
        self.name
    }

    /// Where the member lies in an element.
    pub fn offset(self) -> u32 {
        self.offset
    }

    /// If not empty, the member is an array of this shape. Only version 1 has such members.
    pub fn dims(self) -> Coords<'a> {
        self.dims
    }

    /// The member's type.
    pub fn datatype(self) -> DatatypeRef<'a> {
        self.datatype
    }
}

/// The members of a compound datatype.
#[derive(Clone, Debug)]
pub struct Members<'a> {
    version: u8,
    size: u32,
    rest: &'a [u8],
}

impl<'a> Iterator for Members<'a> {
    type Item = MemberRef<'a>;

    fn next(&mut self) -> Option<MemberRef<'a>> {
        let (input, (name, offset, dims)) =
            member_front(self.rest, self.version, self.size).ok()?;
        let (rest, datatype) = datatype(input).ok()?;
        self.rest = rest;
        Some(MemberRef { name, offset, dims, datatype })
    }
}

/// An array datatype.
#[derive(Clone, Copy, Debug)]
pub struct ArrayRef<'a> {
    dims: Coords<'a>,
    base: DatatypeRef<'a>,
}

impl<'a> ArrayRef<'a> {
    /// The shape.
    pub fn dims(self) -> Coords<'a> {
        self.dims
    }

    /// The type of the array's elements.
    pub fn base(self) -> DatatypeRef<'a> {
        self.base
    }
}

/// An enumeration.
#[derive(Clone, Copy, Debug)]
pub struct EnumRef<'a> {
    base: DatatypeRef<'a>,
    version: u8,
    names: &'a [u8],
    values: &'a [u8],
}

impl<'a> EnumRef<'a> {
    /// The type of the values.
    pub fn base(self) -> DatatypeRef<'a> {
        self.base
    }

    /// Each name, with its value's bytes.
    pub fn members(self) -> EnumMembers<'a> {
        EnumMembers(self)
    }
}

/// The names and values of an [`EnumRef`].
#[derive(Clone, Debug)]
pub struct EnumMembers<'a>(EnumRef<'a>);

impl<'a> Iterator for EnumMembers<'a> {
    type Item = (&'a [u8], &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let (names, name) = name(self.0.names, self.0.version).ok()?;
        let (values, value) = wire::take(self.0.values, self.0.base.size()).ok()?;
        (self.0.names, self.0.values) = (names, values);
        Some((name, value))
    }
}
