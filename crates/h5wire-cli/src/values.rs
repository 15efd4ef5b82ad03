//! Elements of any datatype: what they are made of, and how they print.

mod heap;
mod heap_index;
mod number;
mod print;

use std::collections::HashMap;

use anyhow::Result;
use h5wire::Coords;
use h5wire::message::{DatatypeKind, DatatypeRef, NumberType, ReferenceType, StringPadding};
pub use heap::{Heap, Scope};
pub use number::Number;
pub use print::Printer;

use crate::input::{Dataset, room};

/// A datatype, parsed once for all its elements. The parser limits how deep it nests.
pub struct Type {
    pub size: usize,
    pub kind: Kind,
}

pub enum Kind {
    Number(NumberType),
    /// Each name by its value's bytes.
    Enum(Box<Type>, HashMap<Vec<u8>, Vec<u8>>),
    Complex(Box<Type>),
    String(StringPadding),
    VariableString,
    Sequence(Box<Type>),
    /// One dimension of an array.
    Array(Box<Type>),
    Compound(Vec<Member>),
    Reference(ReferenceType),
    /// With its tag.
    Opaque(Vec<u8>),
}

pub struct Member {
    pub name: Vec<u8>,
    pub offset: usize,
    pub of: Type,
}

impl Member {
    pub fn within<'b>(&self, compound: &'b [u8]) -> &'b [u8] {
        compound.get(self.offset..).and_then(|rest| rest.get(..self.of.size)).unwrap_or_default()
    }
}

impl Type {
    pub fn of(dataset: &Dataset<'_>) -> Result<Self> {
        let datatype = dataset.datatype();
        Ok(Self::new(datatype.load(room(&mut Vec::new(), datatype.body())?)?))
    }

    pub fn new(datatype: DatatypeRef<'_>) -> Self {
        let boxed = |base| Box::new(Self::new(base));
        let kind = match datatype.kind() {
            DatatypeKind::Integer(format)
            | DatatypeKind::Bitfield(format)
            | DatatypeKind::Time(format) => Kind::Number(NumberType::Integer(format)),
            DatatypeKind::Float(format) => Kind::Number(NumberType::Float(format)),
            DatatypeKind::Enum(enumeration) => {
                let names = enumeration.members().map(|(name, value)| (value.into(), name.into()));
                Kind::Enum(boxed(enumeration.base()), names.collect())
            }
            DatatypeKind::Complex(part) => Kind::Complex(boxed(part)),
            DatatypeKind::String(string) => Kind::String(string.padding),
            DatatypeKind::VariableString(..) => Kind::VariableString,
            DatatypeKind::Sequence(item) => Kind::Sequence(boxed(item)),
            DatatypeKind::Array(array) => Self::new(array.base()).repeated(array.dims()).kind,
            DatatypeKind::Compound(members) => Kind::Compound(
                members
                    .map(|member| Member {
                        name: member.name().into(),
                        offset: member.offset() as usize,
                        of: Self::new(member.datatype()).repeated(member.dims()),
                    })
                    .collect(),
            ),
            DatatypeKind::Reference(form) => Kind::Reference(form),
            DatatypeKind::Opaque(tag) => Kind::Opaque(tag.into()),
            _ => Kind::Opaque(Vec::new()),
        };
        Self { size: datatype.size() as usize, kind }
    }

    fn repeated(self, dims: Coords<'_>) -> Self {
        dims.iter().rfold(self, |item, count| Self {
            size: item.size.saturating_mul(count as usize),
            kind: Kind::Array(Box::new(item)),
        })
    }

    /// The values of this type that lie one after another in `bytes`.
    pub fn split<'b>(&self, bytes: &'b [u8]) -> std::slice::ChunksExact<'b, u8> {
        bytes.chunks_exact(self.size.max(1))
    }

    pub fn has_variable_length(&self) -> bool {
        self.contains(&|part| matches!(part.kind, Kind::VariableString | Kind::Sequence(_)))
    }

    /// Whether `test` holds for this type or for any in it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match &self.kind {
                Kind::Enum(base, _)
                | Kind::Complex(base)
                | Kind::Sequence(base)
                | Kind::Array(base) => base.contains(test),
                Kind::Compound(members) => members.iter().any(|member| member.of.contains(test)),
                _ => false,
            }
    }
}

pub fn before_nul(stored: &[u8]) -> &[u8] {
    stored.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// A string less its padding. One that is padded, not terminated, can hold NULs, as in NumPy.
pub fn unpadded(stored: &[u8], padding: StringPadding) -> &[u8] {
    let fillers: &[u8] = match padding {
        StringPadding::NUL_TERMINATED => return before_nul(stored),
        StringPadding::SPACE_PADDED => b"\0 ",
        _ => b"\0",
    };
    &stored[..stored.iter().rposition(|byte| !fillers.contains(byte)).map_or(0, |last| last + 1)]
}
