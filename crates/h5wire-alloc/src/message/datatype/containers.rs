//! The datatypes that contain others.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use h5wire::internal::codes::datatype::{HOMOGENEOUS_RECTANGULAR, VARIABLE_STRING};
use h5wire::internal::{checked, width_for};
use h5wire::message::{ByteOrder, Charset, DatatypeClass, StringPadding};

use super::{Datatype, Head, address_plus, nibble};
use crate::writer::Writer;
use crate::{FormatContext, FormatError, FormatResult};

/// The version that dropped padding and reserved bytes.
const PACKED: u8 = 3;
pub(super) const FIRST_ARRAY_VERSION: u8 = 2;
pub(super) const FIRST_COMPLEX_VERSION: u8 = 5;
pub(super) const V1_MEMBER_DIMS: usize = 4;
const V1_MEMBER_RESERVED: usize = 11;

/// A variable-length element has a count and a heap index beside its address.
const COUNT_AND_INDEX: u8 = 8;

/// A member of a compound. Only version 1 has `dims`.
pub(super) struct Member<'a> {
    pub(super) name: &'a [u8],
    pub(super) offset: u32,
    pub(super) dims: Vec<u64>,
    pub(super) datatype: Datatype,
}

impl Datatype {
    /// A record of `size` bytes. Each member has a name, an offset and a type, and none may share
    /// a name or a byte with another.
    pub fn compound<N: AsRef<[u8]>>(size: u32, members: &[(N, u32, &Self)]) -> FormatResult<Self> {
        distinct(members.iter().map(|(name, ..)| name.as_ref()), "name")?;
        let mut spans: Vec<_> = members.iter().map(|&(_, at, part)| (at, part.size())).collect();
        spans.sort_unstable();
        if spans.array_windows().any(|&[(at, size), (next, _)]| next.abs_diff(at) < size) {
            return Err(FormatError::invalid("two members of a compound overlap"));
        }
        let version = members.iter().map(|(.., part)| part.version()).fold(1, u8::max);
        let members = members.iter().map(|&(ref name, offset, datatype)| Member {
            name: name.as_ref(),
            offset,
            dims: Vec::new(),
            datatype: datatype.clone(),
        });
        compound(version, size, &members.collect::<Vec<_>>())
    }

    /// Names for values of the integer type `base`. Each value has the bytes that a file stores,
    /// and no name or value may repeat.
    pub fn enumeration<N: AsRef<[u8]>, V: AsRef<[u8]>>(
        base: &Self,
        members: &[(N, V)],
    ) -> FormatResult<Self> {
        let members: Vec<_> = members.iter().map(|(n, v)| (n.as_ref(), v.as_ref())).collect();
        distinct(members.iter().map(|&(name, _)| name), "name")?;
        distinct(members.iter().map(|&(_, value)| value), "value")?;
        if base.as_view().class() != DatatypeClass::INTEGER
            || members.is_empty()
            || members.iter().any(|(_, value)| value.len() as u64 != base.size().into())
        {
            return Err(FormatError::invalid("an enumeration names values of an integer type"));
        }
        enumeration(base.version(), base, &members)
    }

    /// An array of `base` with this fixed shape.
    pub fn array(base: &Self, dims: &[u64]) -> FormatResult<Self> {
        array(base.version().max(FIRST_ARRAY_VERSION), base, dims)
    }

    /// A sequence of `base` of any length, whose elements lie in a global heap.
    pub fn sequence(base: &Self, ctx: &FormatContext) -> FormatResult<Self> {
        variable_length([0; 3], base, ctx)
    }

    /// A string of any length, which lies in a global heap.
    pub fn variable_string(
        padding: StringPadding,
        charset: Charset,
        ctx: &FormatContext,
    ) -> FormatResult<Self> {
        let bits = [VARIABLE_STRING | nibble(padding.0)? << 4, nibble(charset.0)?, 0];
        variable_length(bits, &Self::integer(1, false, ByteOrder::Little)?, ctx)
    }

    /// A real and an imaginary part, both of the floating-point type `base`.
    pub fn complex(base: &Self) -> FormatResult<Self> {
        let (class, bits) = (DatatypeClass::COMPLEX, [HOMOGENEOUS_RECTANGULAR, 0, 0]);
        Head { version: FIRST_COMPLEX_VERSION, class, bits, size: repeated(base, &[2])? }
            .with(&[&base.bytes])
    }
}

fn distinct<'a>(mut items: impl Iterator<Item = &'a [u8]>, what: &str) -> FormatResult<()> {
    let mut seen = BTreeSet::new();
    items.find(|&item| !seen.insert(item)).map_or(Ok(()), |item| {
        let item = item.escape_ascii();
        Err(FormatError::invalid(format_args!("two members have the {what} \"{item}\"")))
    })
}

fn repeated(base: &Datatype, dims: &[u64]) -> FormatResult<u32> {
    let size = dims.iter().fold(checked(base.size()), |size, &dim| size * dim).to();
    size.ok_or_else(|| FormatError::unsupported("an element of 4 GiB or more"))
}

fn variable_length(bits: [u8; 3], base: &Datatype, ctx: &FormatContext) -> FormatResult<Datatype> {
    let (class, size) = (DatatypeClass::VARIABLE_LENGTH, address_plus(COUNT_AND_INDEX, ctx)?);
    Head { version: base.version(), class, bits, size }.with(&[&base.bytes])
}

fn count_bits(members: usize) -> FormatResult<[u8; 3]> {
    let count = u16::try_from(members).map_err(|_| FormatError::unsupported("over 65,535 members"));
    count.map(u16::to_le_bytes).map(|[low, high]| [low, high, 0])
}

fn write_name(out: &mut Writer, name: &[u8], version: u8) -> FormatResult<()> {
    let start = out.bytes.len();
    out.c_string(name)?;
    if version < PACKED {
        out.align8(start);
    }
    Ok(())
}

fn write_dims(out: &mut Writer, dims: impl IntoIterator<Item = u64>) -> FormatResult<()> {
    dims.into_iter().try_for_each(|dim| out.uint(dim, 4, "a dimension"))
}

pub(super) fn compound(version: u8, size: u32, members: &[Member<'_>]) -> FormatResult<Datatype> {
    let bits = count_bits(members.len())?;
    let mut out = Head { version, class: DatatypeClass::COMPOUND, bits, size }.writer();
    let width = if version < PACKED { 4 } else { width_for(size.into()) };
    for Member { name, offset, dims, datatype } in members {
        write_name(&mut out, name, version)?;
        out.uint(*offset, width, "a member's offset")?;
        if version == 1 {
            out.uint(dims.len(), 1, "the rank")?;
            out.zeros(V1_MEMBER_RESERVED);
            let slots = dims.iter().copied().chain(core::iter::repeat(0));
            write_dims(&mut out, slots.take(V1_MEMBER_DIMS))?;
        }
        out.put(&datatype.bytes);
    }
    Datatype::finish(&out)
}

pub(super) fn enumeration(
    version: u8,
    base: &Datatype,
    members: &[(&[u8], &[u8])],
) -> FormatResult<Datatype> {
    let bits = count_bits(members.len())?;
    let mut out = Head { version, class: DatatypeClass::ENUM, bits, size: base.size() }.writer();
    out.put(&base.bytes);
    members.iter().try_for_each(|(name, _)| write_name(&mut out, name, version))?;
    members.iter().for_each(|(_, value)| out.put(value));
    Datatype::finish(&out)
}

pub(super) fn array(version: u8, base: &Datatype, dims: &[u64]) -> FormatResult<Datatype> {
    let size = repeated(base, dims)?;
    let mut out = Head { version, class: DatatypeClass::ARRAY, bits: [0; 3], size }.writer();
    out.uint(dims.len(), 1, "the rank")?;
    if version < PACKED {
        out.zeros(3);
    }
    write_dims(&mut out, dims.iter().copied())?;
    if version < PACKED {
        // The permutation of the dimensions, which was never put to use.
        write_dims(&mut out, (0..).take(dims.len()))?;
    }
    out.put(&base.bytes);
    Datatype::finish(&out)
}
