//! An element of any datatype.

use alloc::vec::Vec;

use crate::{Number, Reference, Text};

/// An element of any datatype.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An integer, a bit field, a time or a float.
    Number(Number),
    /// An enumeration's integer, with its name if it has one.
    Enum(Number, Option<Text>),
    /// A real and an imaginary part.
    Complex(Number, Number),
    /// A string of either kind, less its padding.
    String(Text),
    /// A sequence, or an array, which nests by dimension.
    List(Vec<Value>),
    /// A compound's members, each with its name.
    Record(Vec<(Text, Value)>),
    /// A reference, unless it is null.
    Reference(Option<alloc::boxed::Box<Reference>>),
    /// An opaque value, or a number that no Rust type holds.
    Bytes(Vec<u8>),
}

impl Value {
    /// The number, also that of an enumeration.
    pub fn as_number(&self) -> Option<Number> {
        match *self {
            Self::Number(number) | Self::Enum(number, _) => Some(number),
            _ => None,
        }
    }

    /// The string, or an enumeration's name.
    pub fn as_text(&self) -> Option<&Text> {
        match self {
            Self::String(text) | Self::Enum(_, Some(text)) => Some(text),
            _ => None,
        }
    }

    /// The items of a sequence or an array.
    pub fn as_list(&self) -> Option<&[Value]> {
        let Self::List(items) = self else { return None };
        Some(items)
    }

    /// A record's member of this name.
    pub fn member(&self, name: impl AsRef<[u8]>) -> Option<&Value> {
        let Self::Record(members) = self else { return None };
        members.iter().find(|(own, _)| **own == *name.as_ref()).map(|(_, value)| value)
    }
}
