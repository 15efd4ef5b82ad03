//! The datatype message: section IV.A.2.d of the specification.

mod atoms;
mod display;
pub(crate) mod head;
mod measure;
mod parts;
mod walk;

pub use atoms::{
    ByteOrder, Charset, DatatypeClass, FloatType, IntegerType, Normalization, NumberType,
    ReferenceType, StringPadding, StringType,
};
use head::{Atom, DatatypeHead};
pub use parts::{ArrayRef, EnumMembers, EnumRef, MemberRef, Members};
pub use walk::{DatatypeEvent, DatatypeWalk};

use crate::{Context, Result, Structure, wire};

/// A datatype of any class and of version 1 to 5, with all the types nested in it.
///
/// ```
/// use h5wire::message::{DatatypeKind, DatatypeRef};
///
/// let int16 = DatatypeRef::parse(&[0x10, 8, 0, 0, 2, 0, 0, 0, 0, 0, 16, 0], Default::default())?;
/// assert!(matches!(int16.kind(), DatatypeKind::Integer(integer) if integer.is_signed));
/// assert_eq!(int16.size(), 2);
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DatatypeRef<'a> {
    head: DatatypeHead,
    bytes: &'a [u8],
}

/// A datatype's properties, by class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum DatatypeKind<'a> {
    /// An integer.
    Integer(IntegerType),
    /// A floating-point number.
    Float(FloatType),
    /// A time, which libhdf5 can store and cannot interpret.
    Time(IntegerType),
    /// A string of fixed size.
    String(StringType),
    /// Bits.
    Bitfield(IntegerType),
    /// Uninterpreted bytes, with this tag.
    Opaque(&'a [u8]),
    /// A record.
    Compound(Members<'a>),
    /// A reference to an object, a region or an attribute.
    Reference(ReferenceType),
    /// Named values.
    Enum(EnumRef<'a>),
    /// A sequence of any length, of this type, in a global heap.
    Sequence(DatatypeRef<'a>),
    /// A string of any length in a global heap, and the type of its characters.
    VariableString(StringType, DatatypeRef<'a>),
    /// An array of fixed shape.
    Array(ArrayRef<'a>),
    /// A real and an imaginary part, both of this type.
    Complex(DatatypeRef<'a>),
}

/// An owned datatype keeps the two parts of a view, and so never parses again.
impl DatatypeHead {
    /// The head of a view.
    pub fn of(view: DatatypeRef<'_>) -> Self {
        view.head
    }

    /// The view again, on a copy of its bytes.
    pub fn view(self, bytes: &[u8]) -> DatatypeRef<'_> {
        DatatypeRef { head: self, bytes }
    }
}

impl<'a> DatatypeRef<'a> {
    /// Parses and checks the datatype that `body` starts with.
    #[inline]
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::Datatype, measure::datatype)
    }

    /// The version.
    pub fn version(self) -> u8 {
        self.head.version
    }

    /// The class, as stored: a variable-length string's is [`DatatypeClass::VARIABLE_LENGTH`].
    #[inline]
    pub fn class(self) -> DatatypeClass {
        self.head.class
    }

    /// The 24 class bits, as stored. [`kind`](Self::kind) decodes them.
    pub fn class_bits(self) -> u32 {
        self.head.bits
    }

    /// Bytes in an element, as the file stores it.
    #[inline]
    pub fn size(self) -> u32 {
        self.head.size
    }

    /// The encoded datatype, without what follows it.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The class with its properties.
    pub fn kind(self) -> DatatypeKind<'a> {
        // Parsing checked every part, so the fallback is never taken.
        parts::kind(self).map_or(DatatypeKind::Opaque(&[]), |(_, kind)| kind)
    }

    /// This type and all the types in it, as a flat run of events.
    pub fn walk(self) -> DatatypeWalk<'a> {
        DatatypeWalk::new(self)
    }

    /// The number format of an integer, a bit field, a float, or an enumeration's values.
    pub fn number(self) -> Option<NumberType> {
        match self.head.atom {
            Atom::Number(number) => Some(number),
            _ => None,
        }
    }
}
