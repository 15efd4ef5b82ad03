//! The fixed front of a datatype.

use nom::Parser;

use super::{
    ByteOrder, Charset, DatatypeClass, FloatType, IntegerType, Normalization, NumberType,
    ReferenceType, StringPadding, StringType,
};
use crate::internal::VARIABLE_LENGTH_FIELDS;
use crate::internal::checked;
use crate::internal::codes::datatype::{
    BIG_ENDIAN, HOMOGENEOUS_RECTANGULAR, NORMALIZATION_SHIFT, SIGNED, VARIABLE_STRING, VAX_ORDER,
};
use crate::internal::codes::reference::FIXED_FIELDS as REVISED_FIELDS;
use crate::wire::{self, Parsed, ensure, le_u16, le_u32};
use crate::{Context, Reason, Result, Structure};

/// An old region reference's heap index.
const REGION_FIELDS: u8 = 4;

const SEQUENCE: u8 = 0;
const COMPLEX_FORM: u8 = 0x07;

/// A datatype's first 8 bytes, and its properties where they have a fixed size.
#[derive(Clone, Copy, Debug)]
pub struct DatatypeHead {
    pub(super) version: u8,
    pub(super) bits: u32,
    /// The class.
    pub class: DatatypeClass,
    /// Bytes in an element.
    pub size: u32,
    /// What an element is.
    pub atom: Atom,
}

/// What an element is, as far as the front of its datatype tells.
#[derive(Clone, Copy, Debug)]
pub enum Atom {
    /// An integer, a bit field, a float, or an enumeration of integers.
    Number(NumberType),
    /// A time.
    Time(IntegerType),
    /// A string of fixed size.
    String(StringType),
    /// A string in a global heap.
    VariableString(StringType),
    /// A reference.
    Reference(ReferenceType),
    /// Anything else.
    Other,
}

impl DatatypeHead {
    /// No head is longer.
    pub const MAX_SIZE: usize = 20;

    /// Parses the first bytes of a datatype.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn parse(bytes: &[u8], context: Context) -> Result<Self> {
        wire::parse(bytes, context, Structure::Datatype, head)
    }

    /// The bytes that an element takes in a file. For a pointer, libhdf5 goes by the file's size of
    /// an address, whatever the datatype states. Pointers nested in this type are not looked at.
    #[inline]
    pub fn stored_size(self, context: Context) -> u32 {
        let around_address = match (self.class, self.atom) {
            (DatatypeClass::VARIABLE_LENGTH, _) => VARIABLE_LENGTH_FIELDS,
            (_, Atom::Reference(ReferenceType::Object)) => 0,
            (_, Atom::Reference(ReferenceType::Region)) => REGION_FIELDS,
            (_, Atom::Reference(ReferenceType::Revised)) => REVISED_FIELDS,
            _ => return self.size,
        };
        around_address.saturating_add(context.address_size()).into()
    }

    /// The number of members of a compound or an enumeration.
    pub(super) fn member_count(self) -> u16 {
        let [low, high, ..] = self.bits.to_le_bytes();
        u16::from_le_bytes([low, high])
    }
}

#[inline]
fn front(start: &[u8]) -> Parsed<'_, DatatypeHead> {
    let (at_size, [code, b0, b1, b2]) = wire::array(start)?;
    let (version, class) = (code >> 4, DatatypeClass(code & 0x0f));
    ensure((1..=5).contains(&version), start, Reason::Version, version)?;
    let (rest, size) = le_u32(at_size)?;
    ensure(size != 0, at_size, Reason::TypeSize, size)?;
    let bits = u32::from_le_bytes([b0, b1, b2, 0]);
    Ok((rest, DatatypeHead { version, bits, class, size, atom: Atom::Other }))
}

#[inline]
pub(super) fn head(start: &[u8]) -> Parsed<'_, DatatypeHead> {
    let (input, head) = front(start)?;
    let [b0, b1, ..] = head.bits.to_le_bytes();
    let (low, high) = (b0 & 0x0f, b0 >> 4);
    let string = |padding, charset| StringType {
        padding: StringPadding(padding),
        charset: Charset(charset),
    };
    let bad_bits = || wire::fault(start, Reason::Flags, head.bits);
    let (rest, atom) = match head.class {
        DatatypeClass::INTEGER | DatatypeClass::BITFIELD => integer(input, head)?,
        DatatypeClass::FLOAT => float(input, start, head)?,
        DatatypeClass::TIME => {
            let (rest, precision) = le_u16(input)?;
            let (order, is_signed) = (order(b0), false);
            (rest, Atom::Time(IntegerType { order, is_signed, bit_offset: 0, precision }))
        }
        DatatypeClass::STRING => (input, Atom::String(string(low, high))),
        DatatypeClass::REFERENCE => match (low, high) {
            (0, _) => (input, Atom::Reference(ReferenceType::Object)),
            (1, _) => (input, Atom::Reference(ReferenceType::Region)),
            // The revised kinds share one form, whose version is in the high bits.
            (2..=4, 1) => (input, Atom::Reference(ReferenceType::Revised)),
            _ => return Err(bad_bits()),
        },
        DatatypeClass::VARIABLE_LENGTH => match low {
            SEQUENCE => (input, Atom::Other),
            VARIABLE_STRING => (input, Atom::VariableString(string(high, b1 & 0x0f))),
            _ => return Err(bad_bits()),
        },
        DatatypeClass::ENUM => {
            // The base type comes first, and the values are of that type.
            let (properties, base) = front(input)?;
            ensure(base.size == head.size, start, Reason::TypeSize, head.size)?;
            let is_integer = base.class == DatatypeClass::INTEGER;
            (input, if is_integer { integer(properties, base)?.1 } else { Atom::Other })
        }
        // The bits hold the length of the tag, which is padded to 8 bytes.
        DatatypeClass::OPAQUE if b0 % 8 != 0 => return Err(bad_bits()),
        DatatypeClass::COMPLEX if b0 & COMPLEX_FORM != HOMOGENEOUS_RECTANGULAR => {
            return Err(bad_bits());
        }
        class if class <= DatatypeClass::COMPLEX => (input, Atom::Other),
        class => return Err(wire::fault(start, Reason::Class, class.0)),
    };
    Ok((rest, DatatypeHead { atom, ..head }))
}

fn order(bits: u8) -> ByteOrder {
    if bits & BIG_ENDIAN == 0 { ByteOrder::Little } else { ByteOrder::Big }
}

/// Whether a field of `len` bits at `position` is not empty, and lies inside the type.
#[inline]
fn fits(position: u16, len: u16, head: DatatypeHead) -> bool {
    len != 0 && (checked(head.size) * 8 - position - len).get().is_some()
}

#[inline]
fn integer(input: &[u8], head: DatatypeHead) -> Parsed<'_, Atom> {
    let (rest, (bit_offset, precision)) = (le_u16, le_u16).parse(input)?;
    ensure(fits(bit_offset, precision, head), input, Reason::TypeBits, 0u8)?;
    let [bits, ..] = head.bits.to_le_bytes();
    let is_signed = head.class == DatatypeClass::INTEGER && bits & SIGNED != 0;
    let integer = IntegerType { order: order(bits), is_signed, bit_offset, precision };
    Ok((rest, Atom::Number(NumberType::Integer(integer))))
}

#[inline]
fn float<'a>(input: &'a [u8], start: &[u8], head: DatatypeHead) -> Parsed<'a, Atom> {
    let (at_fields, (bit_offset, precision)) = (le_u16, le_u16).parse(input)?;
    // The fields say where the value is, so libhdf5 lets a float's precision pass its size.
    ensure(fits(bit_offset, precision.min(1), head), input, Reason::TypeBits, 0u8)?;
    let (rest, (fields, exponent_bias)) = (wire::array, le_u32).parse(at_fields)?;
    let [exponent_position, exponent_bits, mantissa_position, mantissa_bits] = fields;
    let [bits, sign_position, ..] = head.bits.to_le_bytes();

    let normalization = Normalization(bits >> NORMALIZATION_SHIFT & 0x03);
    // Version 3 added VAX order, which sets both bits of the byte order.
    let is_vax = head.version >= 3 && bits & VAX_ORDER != 0;
    let is_known =
        normalization.0 <= Normalization::IMPLIED.0 && (!is_vax || bits & BIG_ENDIAN != 0);
    ensure(is_known, start, Reason::Flags, head.bits)?;

    let [sign, exponent, mantissa] = [
        (sign_position, 1),
        (exponent_position, exponent_bits),
        (mantissa_position, mantissa_bits),
    ];
    let inside = |(position, len): (u8, u8)| fits(position.into(), len.into(), head);
    let apart = |(a, a_len): (u8, u8), (b, b_len): (u8, u8)| {
        a.abs_diff(b) >= if a < b { a_len } else { b_len }
    };
    let is_sound = inside(sign)
        && inside(exponent)
        && inside(mantissa)
        && apart(sign, exponent)
        && apart(sign, mantissa)
        && apart(exponent, mantissa);
    ensure(is_sound, at_fields, Reason::TypeBits, 0u8)?;

    let float = FloatType {
        order: if is_vax { ByteOrder::Vax } else { order(bits) },
        bit_offset,
        precision,
        sign_position,
        exponent_position,
        exponent_bits,
        mantissa_position,
        mantissa_bits,
        exponent_bias,
        normalization,
    };
    Ok((rest, Atom::Number(NumberType::Float(float))))
}
