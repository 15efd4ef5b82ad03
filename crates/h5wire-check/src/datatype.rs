//! What libhdf5 asks of a datatype beyond its grammar.

use alloc::collections::BTreeMap;

use h5wire::internal::checked;
use h5wire::message::{
    DatatypeClass, DatatypeEvent, DatatypeKind, DatatypeRef, Members, NumberType,
};
use h5wire::{Context, Reason};

/// A variable-length element's length and heap index, which lie around an address.
const VARIABLE_LENGTH_FIELDS: u8 = 8;

/// The first rule that a type, or one inside it, breaks, and the value at fault.
pub(crate) fn fault(
    root: DatatypeRef<'_>,
    has_checksum: bool,
    context: Context,
) -> Option<(Reason, u32)> {
    root.walk().find_map(|event| {
        let DatatypeEvent::Enter(datatype) = event else { return None };
        let size = datatype.size();
        let is_sized = datatype.class() != DatatypeClass::VARIABLE_LENGTH
            || (checked(VARIABLE_LENGTH_FIELDS) + context.address_size()).to() == Some(size);
        if !is_sized {
            Some((Reason::TypeSize, size))
        } else if !has_checksum
            && datatype.number().is_some_and(|number| is_mostly_unused(number, size))
        {
            Some((Reason::TypeBits, 0))
        } else if let DatatypeKind::Compound(members) = datatype.kind() {
            members_overlap(members).then_some((Reason::TypeMember, 0))
        } else {
            None
        }
    })
}

/// Without a checksum to vouch for it, libhdf5 takes such a number for damage.
fn is_mostly_unused(number: NumberType, size: u32) -> bool {
    let (offset, precision) = match number {
        NumberType::Integer(integer) => (integer.bit_offset, integer.precision),
        NumberType::Float(float) => (float.bit_offset, float.precision),
        _ => return false,
    };
    size > 1 && (checked(size) * 8).get() > ((checked(offset) + precision) * 2).get()
}

fn members_overlap(members: Members<'_>) -> bool {
    let mut sizes = BTreeMap::<u64, usize>::new();
    for member in members {
        let size =
            member.dims().iter().fold(checked(member.datatype().size()), |size, dim| size * dim);
        if sizes.insert(member.offset().into(), size.to().unwrap_or(usize::MAX)).is_some() {
            return true;
        }
    }
    let mut neighbours = sizes.iter().zip(sizes.keys().skip(1));
    neighbours.any(|((&offset, &size), &next)| offset.abs_diff(next) < size as u64)
}
