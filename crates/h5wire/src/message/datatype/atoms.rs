//! The codes and properties of the datatypes that contain no other.

/// The class of a datatype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DatatypeClass(pub u8);

impl DatatypeClass {
    /// Integers.
    pub const INTEGER: Self = Self(0);
    /// Floating-point numbers.
    pub const FLOAT: Self = Self(1);
    /// Times.
    pub const TIME: Self = Self(2);
    /// Strings of fixed size.
    pub const STRING: Self = Self(3);
    /// Bit fields.
    pub const BITFIELD: Self = Self(4);
    /// Uninterpreted bytes.
    pub const OPAQUE: Self = Self(5);
    /// Records.
    pub const COMPOUND: Self = Self(6);
    /// References.
    pub const REFERENCE: Self = Self(7);
    /// Enumerations.
    pub const ENUM: Self = Self(8);
    /// Sequences and strings of any length.
    pub const VARIABLE_LENGTH: Self = Self(9);
    /// Arrays.
    pub const ARRAY: Self = Self(10);
    /// Complex numbers.
    pub const COMPLEX: Self = Self(11);
}

/// The order of a number's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ByteOrder {
    /// Least significant first.
    Little,
    /// Most significant first.
    Big,
    /// Little-endian 16-bit words, the most significant first.
    Vax,
}

/// The format of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NumberType {
    /// An integer.
    Integer(IntegerType),
    /// A floating-point number.
    Float(FloatType),
}

/// The properties of an integer, a bit field or a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegerType {
    /// The order of the bytes.
    pub order: ByteOrder,
    /// Whether the value is in two's complement.
    pub is_signed: bool,
    /// The lowest bit of the value.
    pub bit_offset: u16,
    /// The number of bits in the value.
    pub precision: u16,
}

/// The properties of a floating-point number. Positions count bits from the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatType {
    /// The order of the bytes.
    pub order: ByteOrder,
    /// The lowest bit of the value.
    pub bit_offset: u16,
    /// The number of bits in the value.
    pub precision: u16,
    /// The position of the sign.
    pub sign_position: u8,
    /// The position of the exponent.
    pub exponent_position: u8,
    /// Bits in the exponent.
    pub exponent_bits: u8,
    /// The position of the mantissa.
    pub mantissa_position: u8,
    /// Bits in the mantissa.
    pub mantissa_bits: u8,
    /// What is added to the exponent.
    pub exponent_bias: u32,
    /// How the mantissa's leading bit is stored.
    pub normalization: Normalization,
}

/// How the leading bit of a mantissa is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Normalization(pub u8);

impl Normalization {
    /// It is stored, and can be 0.
    pub const NONE: Self = Self(0);
    /// It is stored, and is 1.
    pub const MSB_SET: Self = Self(1);
    /// It is 1 and not stored, as in IEEE 754.
    pub const IMPLIED: Self = Self(2);
}

/// The properties of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StringType {
    /// What fills the unused bytes.
    pub padding: StringPadding,
    /// The encoding.
    pub charset: Charset,
}

/// What fills the unused bytes of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StringPadding(pub u8);

impl StringPadding {
    /// A NUL ends the text.
    pub const NUL_TERMINATED: Self = Self(0);
    /// NULs, if the text leaves room.
    pub const NUL_PADDED: Self = Self(1);
    /// Spaces.
    pub const SPACE_PADDED: Self = Self(2);
}

/// The encoding that a string or a name claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Charset(pub u8);

impl Charset {
    /// ASCII.
    pub const ASCII: Self = Self(0);
    /// UTF-8.
    pub const UTF8: Self = Self(1);
}

/// The form of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReferenceType {
    /// An object's address.
    Object,
    /// The heap ID of a dataset's address and a selection.
    Region,
    /// The form of HDF5 1.12, where each element says what it refers to.
    Revised,
}
