//! Finds the end of a datatype, which stores no length, and checks its parts against each other.

use heapless::Vec;

use super::head::{DatatypeHead, head};
use super::parts::{array_dims, enum_names, member_front, opaque_tag};
use super::{DatatypeClass, DatatypeRef};
use crate::internal::checked;
use crate::limits::MAX_DATATYPE_DEPTH;
use crate::wire::{self, Parsed, ensure};
use crate::{Coords, Reason};

/// A type whose nested types are being measured.
#[derive(Clone, Copy)]
struct Parent<'a> {
    start: &'a [u8],
    class: DatatypeClass,
    version: u8,
    size: u32,
    /// The members of an enumeration, or those of a compound that are yet to end.
    members: u16,
    /// Where the current child lies in an element, and how often it repeats.
    child_offset: u32,
    child_count: u32,
}

#[inline]
pub(super) fn datatype(start: &[u8]) -> Parsed<'_, DatatypeRef<'_>> {
    let (input, head) = head(start)?;
    let (rest, ()) = if head.class < DatatypeClass::OPAQUE { (input, ()) } else { nested(start)? };
    Ok((rest, DatatypeRef { head, bytes: wire::consumed(start, rest) }))
}

fn nested(mut input: &[u8]) -> Parsed<'_, ()> {
    let mut parents = Vec::<Parent<'_>, MAX_DATATYPE_DEPTH>::new();
    loop {
        let start = input;
        let (properties, head) = head(start)?;
        let parent;
        (input, parent) = enter(properties, start, head)?;
        if let Some(parent) = parent {
            parents.push(parent).map_err(|_| wire::fault(start, Reason::DatatypeDepth, 0u8))?;
            continue;
        }
        let mut child = (head.class, head.size);
        loop {
            let Some(parent) = parents.last_mut() else { return Ok((input, ())) };
            let has_ended;
            (input, has_ended) = parent.after_child(input, child)?;
            if !has_ended {
                break;
            }
            child = (parent.class, parent.size);
            parents.pop();
        }
    }
}

/// Reads up to the type's first child or, if it has none, to its end.
fn enter<'a>(
    input: &'a [u8],
    start: &'a [u8],
    head: DatatypeHead,
) -> Parsed<'a, Option<Parent<'a>>> {
    let DatatypeHead { class, version, size, .. } = head;
    let members = head.member_count();
    let mut parent =
        Parent { start, class, version, size, members, child_offset: 0, child_count: 1 };
    let rest = match class {
        DatatypeClass::OPAQUE => return opaque_tag(input, head).map(|(rest, _)| (rest, None)),
        DatatypeClass::COMPOUND => {
            ensure(members != 0, start, Reason::TypeMember, 0u8)?;
            parent.next_member(input)?.0
        }
        DatatypeClass::ARRAY => {
            let (rest, dims) = array_dims(input, version)?;
            parent.child_count = parent.count(dims)?;
            rest
        }
        DatatypeClass::ENUM | DatatypeClass::VARIABLE_LENGTH | DatatypeClass::COMPLEX => input,
        _ => return Ok((input, None)),
    };
    Ok((rest, Some(parent)))
}

impl Parent<'_> {
    fn count(&self, dims: Coords<'_>) -> Result<u32, wire::Failure> {
        let count = dims.iter().fold(checked(1), |count, size| count * size);
        count.to().ok_or_else(|| wire::fault(self.start, Reason::TypeSize, self.size))
    }

    fn next_member<'a>(&mut self, input: &'a [u8]) -> Parsed<'a, ()> {
        let (rest, (_name, offset, dims)) = member_front(input, self.version, self.size)?;
        (self.child_offset, self.child_count) = (offset, self.count(dims)?);
        Ok((rest, ()))
    }

    /// Reads up to the next child, or to the end of this type and then gives `true`.
    fn after_child<'a>(
        &mut self,
        input: &'a [u8],
        (class, size): (DatatypeClass, u32),
    ) -> Parsed<'a, bool> {
        let end = (checked(size) * self.child_count + self.child_offset).to::<u32>();
        let sized = |holds| ensure(holds, self.start, Reason::TypeSize, self.size);
        match self.class {
            DatatypeClass::COMPOUND => {
                let is_inside = self.child_count != 0 && end.is_some_and(|end| end <= self.size);
                ensure(is_inside, self.start, Reason::TypeMember, 0u8)?;
                self.members = self.members.saturating_sub(1);
                if self.members != 0 {
                    return self.next_member(input).map(|(rest, ())| (rest, false));
                }
            }
            DatatypeClass::ENUM => {
                let (input, _) = enum_names(input, self.version, self.members)?;
                return wire::take(input, checked(size) * self.members)
                    .map(|(rest, _)| (rest, true));
            }
            DatatypeClass::ARRAY => sized(end == Some(self.size))?,
            DatatypeClass::COMPLEX => {
                ensure(class == DatatypeClass::FLOAT, self.start, Reason::Class, class.0)?;
                sized(size.checked_mul(2) == Some(self.size))?;
            }
            _ => {}
        }
        Ok((input, true))
    }
}
