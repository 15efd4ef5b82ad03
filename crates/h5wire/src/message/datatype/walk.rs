//! Nested datatypes as a flat run of events.

use heapless::Vec;

use super::{DatatypeKind, DatatypeRef, MemberRef, Members};
use crate::limits::MAX_DATATYPE_DEPTH;

/// A step of a [`DatatypeWalk`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum DatatypeEvent<'a> {
    /// A type begins. The types in it follow, and then its `Leave`.
    Enter(DatatypeRef<'a>),
    /// The type that begins next is this member's.
    Member(MemberRef<'a>),
    /// The type that began last, and is still open, ends.
    Leave,
}

/// A depth-first walk over a datatype, with no recursion. See [`DatatypeRef::walk`].
#[derive(Clone, Debug)]
pub struct DatatypeWalk<'a> {
    next: Option<DatatypeRef<'a>>,
    /// For each open type, the members that it has left.
    open: Vec<Option<Members<'a>>, { MAX_DATATYPE_DEPTH + 1 }>,
}

impl<'a> DatatypeWalk<'a> {
    pub(super) fn new(root: DatatypeRef<'a>) -> Self {
        Self { next: Some(root), open: Vec::new() }
    }
}

impl<'a> Iterator for DatatypeWalk<'a> {
    type Item = DatatypeEvent<'a>;

    fn next(&mut self) -> Option<DatatypeEvent<'a>> {
        if let Some(datatype) = self.next.take() {
            let mut members = None;
            match datatype.kind() {
                DatatypeKind::Compound(all) => members = Some(all),
                DatatypeKind::Enum(enumeration) => self.next = Some(enumeration.base()),
                DatatypeKind::Array(array) => self.next = Some(array.base()),
                DatatypeKind::Sequence(base)
                | DatatypeKind::VariableString(_, base)
                | DatatypeKind::Complex(base) => self.next = Some(base),
                _ => {}
            }
            self.open.push(members).ok()?;
            return Some(DatatypeEvent::Enter(datatype));
        }
        if let Some(member) = self.open.last_mut()?.as_mut().and_then(Iterator::next) {
            self.next = Some(member.datatype());
            return Some(DatatypeEvent::Member(member));
        }
        self.open.pop();
        Some(DatatypeEvent::Leave)
    }
}
