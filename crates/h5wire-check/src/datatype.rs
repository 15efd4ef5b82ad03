//! What libhdf5 asks of a datatype beyond its grammar.

use alloc::collections::BTreeMap;

use h5wire::Reason;
use h5wire::internal::checked;
use h5wire::message::{DatatypeEvent, DatatypeKind, DatatypeRef, Members, MessageKind, NumberType};

use crate::object::Names;

/// From this version on, names have no padding.
const PACKED_VERSION: u8 = 3;
const COMPLEX_BITS: u32 = 0x07;

/// The first rule that a type, or one inside it, breaks, and the value at fault.
pub(crate) fn fault(root: DatatypeRef<'_>, has_checksum: bool) -> Option<(Reason, u32)> {
    root.walk().find_map(|event| {
        let DatatypeEvent::Enter(datatype) = event else { return None };
        let (size, bits) = (datatype.size(), datatype.class_bits());
        if !has_checksum && datatype.number().is_some_and(|number| is_mostly_unused(number, size)) {
            return Some((Reason::TypeBits, 0));
        }
        match datatype.kind() {
            // Readers disagree on whether such a string's length counts bytes or characters.
            DatatypeKind::VariableString(_, character) => {
                (character.size() != 1).then_some((Reason::TypeSize, character.size()))
            }
            DatatypeKind::Compound(members) => {
                members_clash(members).then_some((Reason::TypeMember, 0))
            }
            // It reads the names by the later of the two versions.
            DatatypeKind::Enum(members) if datatype.version() < PACKED_VERSION => {
                let version = members.base().version();
                (version >= PACKED_VERSION).then_some((Reason::Version, version.into()))
            }
            DatatypeKind::Complex(_) if bits & !COMPLEX_BITS != 0 => Some((Reason::Flags, bits)),
            _ => None,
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

/// Whether two members have a name or a byte in common.
fn members_clash(members: Members<'_>) -> bool {
    let (mut sizes, mut names) = (BTreeMap::<u64, usize>::new(), Names::new());
    for member in members {
        let size =
            member.dims().iter().fold(checked(member.datatype().size()), |size, dim| size * dim);
        if sizes.insert(member.offset().into(), size.to().unwrap_or(usize::MAX)).is_some()
            || !names.insert((MessageKind::DATATYPE, member.name().to_vec()))
        {
            return true;
        }
    }
    let mut neighbours = sizes.iter().zip(sizes.keys().skip(1));
    neighbours.any(|((&offset, &size), &next)| offset.abs_diff(next) < size as u64)
}
