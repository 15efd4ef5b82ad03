//! Where an element of a datatype points into a heap or at an object.

use alloc::vec::Vec;

use h5wire::message::{DatatypeEvent, DatatypeKind, DatatypeRef, ReferenceType};

/// One type in a datatype, flattened depth-first. Types that hold no pointer are left out.
pub(crate) struct Part {
    pub(crate) role: Role,
    /// Where it first lies in its parent, how often it repeats there, and its size.
    pub(crate) offset: u64,
    pub(crate) count: u64,
    pub(crate) size: u64,
    /// The index of the next part that is not inside this one.
    pub(crate) end: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Only the parts inside it point anywhere.
    Container,
    /// A sequence or a string with items of this size. A part inside it is an item.
    VariableLength(u32),
    Reference(ReferenceType),
}

/// The parts of a datatype: none if its elements point nowhere.
pub(crate) fn parts(datatype: DatatypeRef<'_>) -> Vec<Part> {
    let (mut parts, mut open) = (Vec::<Part>::new(), Vec::new());
    let (mut offset, mut count) = (0, 1);
    for event in datatype.walk() {
        match event {
            DatatypeEvent::Member(member) => {
                (offset, count) = (member.offset().into(), member.dims().iter().product())
            }
            DatatypeEvent::Enter(inner) => {
                let (role, child_count) = match inner.kind() {
                    DatatypeKind::Sequence(item) | DatatypeKind::VariableString(_, item) => {
                        (Role::VariableLength(item.size()), 1)
                    }
                    DatatypeKind::Reference(form) => (Role::Reference(form), 1),
                    DatatypeKind::Array(array) => (Role::Container, array.dims().iter().product()),
                    _ => (Role::Container, 1),
                };
                open.push(parts.len());
                parts.push(Part { role, offset, count, size: inner.size().into(), end: 0 });
                (offset, count) = (0, child_count);
            }
            _ => {
                let (index, end) = (open.pop().unwrap_or(0), parts.len());
                match parts.get_mut(index..) {
                    Some([Part { role: Role::Container, .. }]) => drop(parts.pop()),
                    Some([part, ..]) => part.end = end,
                    _ => {}
                }
            }
        }
    }
    parts
}
