//! A datatype, parsed once for all its elements.
//!
//! Sizes and offsets are those of the elements in the file. A datatype states a size for each
//! pointer in it, but libhdf5 goes by the file's size of an address, and moves all that lies behind
//! the pointer. With 4-byte addresses, for example:
//!
//! ```text
//! stated   {name: string at 0, 16 bytes; x: f64 at 16}, 24 bytes
//! stored   {name: string at 0, 12 bytes; x: f64 at 12}, 20 bytes
//! ```
//!
//! The functions here recurse, as deep as the parser lets types nest.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;

use h5wire::internal::{Checked, DatatypeHead, checked};
use h5wire::message::{DatatypeKind, DatatypeRef, Members, NumberType, ReferenceType, StringType};
use h5wire::{Context, Coords, Error, Reason, Structure};
use h5wire_reader::Source;
use h5wire_reader::internal::methods::*;

use crate::Text;
use crate::memory::bytes;

/// The type of an element. It prints as `f32`, `string(variable)` or `compound{x: f32, y: f32}`.
#[derive(Clone)]
pub struct Datatype {
    size: u32,
    kind: Kind,
    has_pointers: bool,
    head: DatatypeHead,
    encoded: Box<[u8]>,
    /// For an enumeration, the first member with each [`value_key`].
    by_value: BTreeMap<u64, usize>,
}

/// What the elements of a [`Datatype`] are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// An integer, a bit field, a time or a float.
    Number(NumberType),
    /// Named integers.
    Enum {
        /// The type of the integers.
        base: Box<Datatype>,
        /// Each name, with its value's stored bytes.
        members: Vec<(Text, Vec<u8>)>,
    },
    /// A real and an imaginary part, both of this type.
    Complex(Box<Datatype>),
    /// A string of fixed size.
    String(StringType),
    /// A string of any length.
    VariableString(StringType),
    /// A list of any length, of this type.
    Sequence(Box<Datatype>),
    /// An array of fixed shape.
    Array {
        /// The size of each dimension.
        shape: Vec<u64>,
        /// The type of the array's items.
        item: Box<Datatype>,
    },
    /// A record.
    Compound(Vec<Member>),
    /// A reference to an object, a region or an attribute.
    Reference(ReferenceType),
    /// Uninterpreted bytes, with this tag.
    Opaque(Text),
}

/// One member of a compound datatype.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// The name.
    pub name: Text,
    /// Where the member lies in a stored element.
    pub offset: usize,
    /// The member's type.
    pub datatype: Datatype,
}

impl Datatype {
    /// The bytes that an element takes in the file.
    #[inline]
    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// What the elements are.
    #[inline]
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The same compound, with only these of its members.
    pub(crate) fn with_members(&self, members: Vec<Member>) -> Self {
        let (encoded, by_value) = (self.encoded.clone(), BTreeMap::new());
        Self { kind: Kind::Compound(members), encoded, by_value, ..*self }
    }

    /// The name that an enumeration gives to a stored value.
    pub(crate) fn name_of(&self, stored: &[u8]) -> Option<&Text> {
        let Kind::Enum { members, .. } = &self.kind else { return None };
        let mut candidates = members.iter().skip(*self.by_value.get(&value_key(stored))?);
        candidates.find(|(_, value)| value == stored).map(|(name, _)| name)
    }

    /// Gives `None` where a size does not fit 32 bits.
    fn lay_out(view: DatatypeRef<'_>, context: Context) -> Option<Self> {
        let inner = |view| Self::lay_out(view, context).map(Box::new);
        let head = DatatypeHead::of(view);
        let mut size = checked(head.stored_size(context));
        let mut by_value = BTreeMap::new();
        let kind = match view.kind() {
            DatatypeKind::Integer(format)
            | DatatypeKind::Bitfield(format)
            | DatatypeKind::Time(format) => Kind::Number(NumberType::Integer(format)),
            DatatypeKind::Float(format) => Kind::Number(NumberType::Float(format)),
            DatatypeKind::Enum(names) => {
                let members = names.members().enumerate().map(|(place, (name, value))| {
                    by_value.entry(value_key(value)).or_insert(place);
                    (name.into(), value.into())
                });
                Kind::Enum { base: inner(names.base())?, members: members.collect() }
            }
            DatatypeKind::Complex(part) => Kind::Complex(inner(part)?),
            DatatypeKind::String(string) => Kind::String(string),
            DatatypeKind::VariableString(string, _) => Kind::VariableString(string),
            DatatypeKind::Sequence(item) => Kind::Sequence(inner(item)?),
            DatatypeKind::Array(array) => {
                let array = Self::lay_out(array.base(), context)?.repeated(array.dims())?;
                return Some(Self { head, encoded: view.bytes().into(), ..array });
            }
            DatatypeKind::Compound(stated) => {
                let members;
                (members, size) = Self::lay_out_members(stated, size, context)?;
                Kind::Compound(members)
            }
            DatatypeKind::Reference(form) => Kind::Reference(form),
            DatatypeKind::Opaque(tag) => Kind::Opaque(tag.into()),
            _ => Kind::Opaque(Text::default()),
        };
        let has_pointers = match &kind {
            Kind::VariableString(_) | Kind::Sequence(_) | Kind::Reference(_) => true,
            Kind::Compound(members) => members.iter().any(|member| member.datatype.has_pointers),
            _ => false,
        };
        let size = size.to().filter(|&size| size > 0)?;
        Some(Self { size, kind, has_pointers, head, encoded: view.bytes().into(), by_value })
    }

    /// Each member moves by what those at lower offsets grew or shrank.
    fn lay_out_members(
        stated: Members<'_>,
        size: Checked,
        context: Context,
    ) -> Option<(Vec<Member>, Checked)> {
        let (mut members, mut stated_sizes) = (Vec::new(), Vec::new());
        let mut by_offset = BTreeMap::<u64, usize>::new();
        for (index, member) in stated.enumerate() {
            let datatype = Self::lay_out(member.datatype(), context)?.repeated(member.dims())?;
            stated_sizes.push(product(member.dims()) * member.datatype().size());
            // A compound has under 2^16 members, so the index keeps equal offsets apart.
            by_offset.insert(u64::from(member.offset()) << 16 | index as u64, index);
            let (name, offset) = (member.name().into(), member.offset() as usize);
            members.push(Member { name, offset, datatype });
        }
        let (mut stored_before, mut stated_before) = (checked(0), checked(0));
        for &index in by_offset.values() {
            let member = members.get_mut(index)?;
            member.offset = (stored_before + member.offset - stated_before).to()?;
            stored_before = stored_before + member.datatype.size;
            stated_before = stated_before + *stated_sizes.get(index)?;
        }
        Some((members, size + stored_before - stated_before))
    }

    fn repeated(self, dims: Coords<'_>) -> Option<Self> {
        if dims.is_empty() {
            return Some(self);
        }
        let (size, encoded) = ((product(dims) * self.size).to()?, self.encoded.clone());
        let Self { has_pointers, head, .. } = self;
        let kind = Kind::Array { shape: dims.iter().collect(), item: Box::new(self) };
        Some(Self { size, kind, has_pointers, head, encoded, by_value: BTreeMap::new() })
    }
}

/// Tells apart all values of up to 8 bytes, and most wider ones.
fn value_key(stored: &[u8]) -> u64 {
    stored.iter().fold(0, |key, &byte| key.rotate_left(8) ^ u64::from(byte))
}

fn product(dims: Coords<'_>) -> Checked {
    dims.iter().fold(checked(1), |count, size| count * size)
}

/// The private methods of a [`Datatype`].
pub trait DatatypeMethods: Sized {
    /// Reads a datatype of the file that `context` is for.
    fn read<S: Source + ?Sized>(
        stored: h5wire_reader::Datatype<'_, S>,
        context: Context,
    ) -> h5wire_reader::Result<Self, S>;

    /// The message that it was made from.
    fn view(&self) -> DatatypeRef<'_>;

    /// The size of an element, as the reader takes it.
    fn stride(&self) -> u32;

    /// Whether an element points into a heap or at an object.
    fn has_pointers(&self) -> bool;

    /// Whether it is the enumeration that h5py stores booleans as.
    fn is_boolean(&self) -> bool;

    /// Whether `test` holds for this type or for any in it.
    fn contains(&self, test: &dyn Fn(&Kind) -> bool) -> bool;
}

impl DatatypeMethods for Datatype {
    fn read<S: Source + ?Sized>(
        stored: h5wire_reader::Datatype<'_, S>,
        context: Context,
    ) -> h5wire_reader::Result<Self, S> {
        let (body, offset) = (bytes(stored.body())?, stored.body().offset());
        let view = DatatypeRef::parse(&body, context.at(offset))?;
        let fault = Error::new(Structure::Datatype, Reason::TypeSize, offset).with(view.size());
        Ok(Self::lay_out(view, context).ok_or(fault)?)
    }

    fn view(&self) -> DatatypeRef<'_> {
        self.head.view(&self.encoded)
    }

    #[inline]
    fn stride(&self) -> u32 {
        self.size
    }

    #[inline]
    fn has_pointers(&self) -> bool {
        self.has_pointers
    }

    fn is_boolean(&self) -> bool {
        let Kind::Enum { members, .. } = &self.kind else { return false };
        let has = |name, value| members.iter().any(|it| it.0 == name && it.1 == [value]);
        members.len() == 2 && has("FALSE", 0) && has("TRUE", 1)
    }

    fn contains(&self, test: &dyn Fn(&Kind) -> bool) -> bool {
        test(&self.kind)
            || match &self.kind {
                Kind::Enum { base: inner, .. }
                | Kind::Complex(inner)
                | Kind::Sequence(inner)
                | Kind::Array { item: inner, .. } => inner.contains(test),
                Kind::Compound(members) => members.iter().any(|it| it.datatype.contains(test)),
                _ => false,
            }
    }
}

impl fmt::Display for Datatype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            // A version 1 member has a shape, and no array type of its own.
            Kind::Array { shape, item } => write!(f, "{item}{shape:?}"),
            _ => self.view().fmt(f),
        }
    }
}

impl fmt::Debug for Datatype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_values_with_one_key_keep_their_names() {
        let values = [1u128, 1 << 64, 7].map(u128::to_le_bytes);
        assert_eq!(value_key(&values[0]), value_key(&values[1]));
        // Version 3, two members, 16 bytes; then the unsigned base, the names and the values.
        let head = b"\x38\x02\0\0\x10\0\0\0\x10\0\0\0\x10\0\0\0\0\0\x80\0a\0b\0";
        let message = [&head[..], &values[0], &values[1]].concat();
        let view = DatatypeRef::parse(&message, Context::default()).unwrap();
        let datatype = Datatype::lay_out(view, Context::default()).unwrap();
        let names = values.map(|value| datatype.name_of(&value).and_then(Text::to_str));
        assert_eq!(names, [Some("a"), Some("b"), None]);
    }
}
