//! Datatypes as text.

use core::fmt::{self, Formatter, Write};

use heapless::Vec;

use super::{
    ByteOrder, DatatypeClass, DatatypeEvent, DatatypeKind, DatatypeRef, FloatType, IntegerType,
    ReferenceType,
};
use crate::Coords;
use crate::limits::MAX_DATATYPE_DEPTH;

/// The size, exponent bits, mantissa bits and bias of IEEE 754's binary formats.
const IEEE: [(u32, u8, u8, u32); 4] =
    [(2, 5, 10, 15), (4, 8, 23, 127), (8, 11, 52, 1023), (16, 15, 112, 16383)];

/// One line for people, such as `u16be`, `string(variable)` or `compound{x: f32, tags: u8[3]}`.
/// Control characters in names are escaped. The wording can change between releases.
impl fmt::Display for DatatypeRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // The usual types contain no other.
        if matches!(self.class(), DatatypeClass::INTEGER | DatatypeClass::FLOAT) {
            return front(f, *self);
        }
        // Each open type, and the dimensions that it has as a member of version 1.
        let mut open = Vec::<(DatatypeRef<'_>, Coords<'_>), { MAX_DATATYPE_DEPTH + 1 }>::new();
        let (mut member_dims, mut separator) = (None, "");
        let mut events = self.walk();
        while let Some(event) = events.next() {
            match event {
                DatatypeEvent::Enter(datatype) => {
                    front(f, datatype)?;
                    let dims = member_dims.take().unwrap_or_default();
                    open.push((datatype, dims)).map_err(|_| fmt::Error)?;
                    separator = "";
                    if let DatatypeKind::VariableString(_, characters) = datatype.kind() {
                        characters.walk().zip(&mut events).for_each(drop);
                    }
                }
                DatatypeEvent::Member(member) => {
                    write!(f, "{separator}{}: ", MemberName(member.name()))?;
                    member_dims = Some(member.dims());
                }
                DatatypeEvent::Leave => {
                    let (datatype, dims) = open.pop().ok_or(fmt::Error)?;
                    back(f, datatype)?;
                    if !dims.is_empty() {
                        shape(f, dims)?;
                    }
                    separator = ", ";
                }
            }
        }
        Ok(())
    }
}

/// What stands before the types that `datatype` contains.
fn front(f: &mut Formatter<'_>, datatype: DatatypeRef<'_>) -> fmt::Result {
    let size = datatype.size();
    match datatype.kind() {
        DatatypeKind::Integer(int) => integer(f, if int.is_signed { "i" } else { "u" }, size, int),
        DatatypeKind::Bitfield(bits) => integer(f, "bits", size, bits),
        DatatypeKind::Time(time) => integer(f, "time", size, time),
        DatatypeKind::Float(format) => float(f, size, format),
        DatatypeKind::String(_) => write!(f, "string({size})"),
        DatatypeKind::VariableString(..) => f.write_str("string(variable)"),
        DatatypeKind::Opaque([]) => write!(f, "opaque({size})"),
        DatatypeKind::Opaque(tag) => write!(f, "opaque({size}, \"{}\")", MemberName(tag)),
        DatatypeKind::Reference(ReferenceType::Object) => f.write_str("reference(object)"),
        DatatypeKind::Reference(ReferenceType::Region) => f.write_str("reference(region)"),
        DatatypeKind::Reference(ReferenceType::Revised) => f.write_str("reference"),
        DatatypeKind::Compound(_) => f.write_str("compound{"),
        DatatypeKind::Enum(_) => f.write_str("enum("),
        DatatypeKind::Sequence(_) => f.write_str("sequence("),
        DatatypeKind::Complex(_) => f.write_str("complex("),
        DatatypeKind::Array(_) => Ok(()),
    }
}

/// What stands behind them.
fn back(f: &mut Formatter<'_>, datatype: DatatypeRef<'_>) -> fmt::Result {
    match datatype.kind() {
        DatatypeKind::Compound(_) => f.write_str("}"),
        DatatypeKind::Sequence(_) | DatatypeKind::Complex(_) => f.write_str(")"),
        DatatypeKind::Array(array) => shape(f, array.dims()),
        DatatypeKind::Enum(enumeration) => {
            f.write_str("){")?;
            for (index, (name, _)) in enumeration.members().enumerate() {
                write!(f, "{}{}", if index == 0 { "" } else { ", " }, MemberName(name))?;
            }
            f.write_str("}")
        }
        _ => Ok(()),
    }
}

fn integer(f: &mut Formatter<'_>, class: &str, size: u32, format: IntegerType) -> fmt::Result {
    number(f, class, size, format.order)?;
    if u64::from(format.precision) == bits(size) {
        return Ok(());
    }
    write!(f, "({} bits)", format.precision)
}

fn float(f: &mut Formatter<'_>, size: u32, format: FloatType) -> fmt::Result {
    let FloatType { order, exponent_bits, mantissa_bits, exponent_bias, .. } = format;
    number(f, "f", size, order)?;
    if IEEE.contains(&(size, exponent_bits, mantissa_bits, exponent_bias)) {
        return Ok(());
    }
    write!(f, "(e{exponent_bits}m{mantissa_bits})")
}

fn number(f: &mut Formatter<'_>, class: &str, size: u32, order: ByteOrder) -> fmt::Result {
    let order = match order {
        ByteOrder::Big if size > 1 => "be",
        ByteOrder::Vax => "vax",
        _ => "",
    };
    write!(f, "{class}{}{order}", bits(size))
}

fn bits(size: u32) -> u64 {
    u64::from(size) << 3
}

struct MemberName<'a>(&'a [u8]);

impl fmt::Display for MemberName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.utf8_chunks().try_for_each(|chunk| {
            for char in chunk.valid().chars() {
                match char.is_ascii() || is_unseen(char) {
                    true => char.escape_default().try_for_each(|part| f.write_char(part))?,
                    false => f.write_char(char)?,
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))
        })
    }
}

/// Controls, odd spaces, the marks that hide or reorder text, and private characters.
/// `escape_debug` would bring Unicode's tables, which are kilobytes.
fn is_unseen(char: char) -> bool {
    matches!(
        u32::from(char),
        0x80..=0xa0 | 0xad | 0x61c | 0x180e | 0x2000..=0x200f | 0x2028..=0x202f | 0x205f..=0x206f
            | 0x3000 | 0xe000..=0xf8ff | 0xfeff | 0xfff0..=0xfffb | 0xe0000..
    )
}

fn shape(f: &mut Formatter<'_>, dims: Coords<'_>) -> fmt::Result {
    f.write_str("[")?;
    for (index, size) in dims.iter().enumerate() {
        write!(f, "{}{size}", if index == 0 { "" } else { ", " })?;
    }
    f.write_str("]")
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::string::{String, ToString};

    use super::*;

    const U16BE: &[u8] = &[0x10, 1, 0, 0, 2, 0, 0, 0, 0, 0, 16, 0];
    const F32: &[u8] = &[0x11, 0x20, 31, 0, 4, 0, 0, 0, 0, 0, 32, 0, 23, 8, 0, 23, 127, 0, 0, 0];

    fn text(parts: &[&[u8]]) -> String {
        DatatypeRef::parse(&parts.concat(), Default::default()).unwrap().to_string()
    }

    #[test]
    fn numbers_show_what_is_unusual() {
        assert_eq!(text(&[U16BE]), "u16be");
        assert_eq!(text(&[F32]), "f32");
        assert_eq!(text(&[&[0x10, 8, 0, 0, 2, 0, 0, 0, 0, 0, 12, 0]]), "i16(12 bits)");
        let bfloat = [0x11, 0x20, 15, 0, 2, 0, 0, 0, 0, 0, 16, 0, 7, 8, 0, 7, 127, 0, 0, 0];
        assert_eq!(text(&[&bfloat]), "f16(e8m7)");
    }

    #[test]
    fn nested_types_close_and_names_are_escaped() {
        let compound = text(&[
            &[0x36, 3, 0, 0, 30, 0, 0, 0],
            b"s\0\0",
            &[0x19, 1, 0, 0, 16, 0, 0, 0, 0x10, 0, 0, 0, 1, 0, 0, 0, 0, 0, 8, 0],
            b"\x1b\xff\0\x10",
            &[0x3a, 0, 0, 0, 12, 0, 0, 0, 1, 3, 0, 0, 0],
            F32,
            b"e\0\x1c",
            &[0x38, 2, 0, 0, 2, 0, 0, 0],
            U16BE,
            b"A\0B\0\0\0\0\x01",
        ]);
        let wanted = r"compound{s: string(variable), \u{1b}\xff: f32[3], e: enum(u16be){A, B}}";
        assert_eq!(compound, wanted);
    }
}
