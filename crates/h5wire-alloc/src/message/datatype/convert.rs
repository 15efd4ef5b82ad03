//! Re-encodes a datatype in another version.
//!
//! The recursion is as deep as the type, which its view has held to a small limit.

use alloc::vec::Vec;

use h5wire::message::{
    ByteOrder, DatatypeClass, DatatypeKind, DatatypeRef, MemberRef, ReferenceType,
};

use super::containers::{self, FIRST_ARRAY_VERSION, FIRST_COMPLEX_VERSION, Member, V1_MEMBER_DIMS};
use super::{Datatype, Head, VAX_ORDER};
use crate::FormatResult;
use crate::writer::{known_version, needs_version};

const HEAD_SIZE: usize = 8;

impl Datatype {
    /// This type in `version`, 1 to 5, with zeros in its padding and reserved bytes.
    ///
    /// The nested types follow, as they do in libhdf5, and simple ones stay as old as they are.
    /// Version 1 stores an array of up to 4 dimensions only as a member of a compound.
    ///
    /// # Errors
    ///
    /// If the version cannot hold the type or one in it: an array needs version 2, VAX byte
    /// order 3, a revised reference 4 and a complex number 5.
    pub fn with_version(&self, version: u8) -> FormatResult<Self> {
        convert(self.as_view(), known_version(version, 1, 5)?)
    }
}

fn convert(view: DatatypeRef<'_>, version: u8) -> FormatResult<Datatype> {
    let kind = view.kind();
    if version < view.version() {
        needs_version(first_version(&kind), version, "this datatype")?;
    }
    let child = |child| convert(child, child_version(child, view.version(), version));
    let [b0, b1, b2, _] = view.class_bits().to_le_bytes();
    let head = Head { version, class: view.class(), bits: [b0, b1, b2], size: view.size() };
    let properties = view.bytes().get(HEAD_SIZE..).unwrap_or_default();
    match kind {
        DatatypeKind::Compound(members) => {
            let members = members.map(|found| member(found, version, child));
            containers::compound(version, head.size, &members.collect::<FormatResult<Vec<_>>>()?)
        }
        DatatypeKind::Enum(names) => {
            let members: Vec<_> = names.members().collect();
            containers::enumeration(version, &child(names.base())?, &members)
        }
        DatatypeKind::Array(array) => {
            let dims: Vec<_> = array.dims().iter().collect();
            containers::array(version, &child(array.base())?, &dims)
        }
        DatatypeKind::Sequence(base)
        | DatatypeKind::VariableString(_, base)
        | DatatypeKind::Complex(base) => head.with(&[child(base)?.bytes()]),
        // The bit is reserved before version 3, and must not gain a meaning on the way there.
        DatatypeKind::Float(float) if float.order != ByteOrder::Vax => {
            Head { bits: [b0 & !VAX_ORDER, b1, b2], ..head }.with(&[properties])
        }
        _ => head.with(&[properties]),
    }
}

fn first_version(kind: &DatatypeKind<'_>) -> u8 {
    match kind {
        DatatypeKind::Array(_) => FIRST_ARRAY_VERSION,
        DatatypeKind::Float(float) if float.order == ByteOrder::Vax => 3,
        DatatypeKind::Reference(ReferenceType::Revised) => 4,
        DatatypeKind::Complex(_) => FIRST_COMPLEX_VERSION,
        _ => 1,
    }
}

/// The version for `child` when its parent goes from version `from` to `to`.
fn child_version(child: DatatypeRef<'_>, from: u8, to: u8) -> u8 {
    match child.class() {
        _ if from == to => child.version(),
        DatatypeClass::COMPOUND | DatatypeClass::ENUM | DatatypeClass::ARRAY => to,
        DatatypeClass::VARIABLE_LENGTH
            if !matches!(child.kind(), DatatypeKind::VariableString(..)) =>
        {
            to
        }
        _ => child.version().min(to),
    }
}

/// Moves an array's shape between the member, where version 1 has it, and the member's type.
fn member<'a>(
    found: MemberRef<'a>,
    version: u8,
    child: impl Fn(DatatypeRef<'a>) -> FormatResult<Datatype>,
) -> FormatResult<Member<'a>> {
    let (inner, dims) = (found.datatype(), found.dims().iter().collect::<Vec<_>>());
    let (dims, datatype) = match (version, inner.kind()) {
        (1, DatatypeKind::Array(array))
            if dims.is_empty() && array.dims().len() <= V1_MEMBER_DIMS =>
        {
            (array.dims().iter().collect(), child(array.base())?)
        }
        (2.., _) if !dims.is_empty() => {
            (Vec::new(), containers::array(version, &child(inner)?, &dims)?)
        }
        _ => (dims, child(inner)?),
    };
    Ok(Member { name: found.name(), offset: found.offset(), dims, datatype })
}
