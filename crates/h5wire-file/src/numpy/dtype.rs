//! The NumPy type that holds a datatype's values, as h5py chooses it where it can.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::message::{NumberType, StringPadding};

use crate::datatype::DatatypeMethods;
use crate::number::{Usual, fits_single};
use crate::{Datatype, Error, ErrorKind, Kind, Member, Result};

/// NumPy has no wider number on every machine.
const WIDEST_NUMBER: usize = 8;

const TIME_UNITS: [&str; 13] =
    ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];

/// A NumPy type, and how a stored value becomes one of it. Records are packed.
#[derive(Clone)]
pub struct Dtype {
    /// The type as a Python literal, less the `shape` of an array type.
    pub descr: String,
    /// The dimensions that an array type adds.
    pub shape: Vec<u64>,
    /// The bytes in a value.
    pub size: usize,
    pub(super) conversion: Conversion,
}

#[derive(Clone)]
pub(super) enum Conversion {
    /// The stored bytes serve as they are.
    None,
    /// To a little-endian number, or a string padded with NULs, of the dtype's size.
    Atom,
    Items(Box<Dtype>),
    Members(Vec<Dtype>),
}

impl Dtype {
    /// Strings of variable length get `longest` bytes.
    pub fn new(datatype: &Datatype, longest: usize) -> Result<Self> {
        let size = datatype.size();
        Ok(match datatype.kind() {
            &Kind::Number(format) => Self::number(format, size),
            Kind::Enum { .. } if datatype.is_boolean() => {
                Self::simple('|', 'b', 1, Conversion::None)
            }
            Kind::Enum { base, .. } => Self::new(base, longest)?,
            Kind::String(string) if string.padding == StringPadding::NUL_PADDED => {
                Self::simple('|', 'S', size, Conversion::None)
            }
            Kind::String(_) => Self::simple('|', 'S', size, Conversion::Atom),
            Kind::VariableString(_) => Self::simple('|', 'S', longest, Conversion::Atom),
            Kind::Opaque(tag) => {
                let bytes = Self::simple('|', 'V', size, Conversion::None);
                Self {
                    descr: tagged(tag, size).map_or(bytes.descr, |it| format!("'{it}'")),
                    ..bytes
                }
            }
            Kind::Array { shape, item } => {
                shape.iter().rfold(Self::new(item, longest)?, |row, &count| row.repeated(count))
            }
            Kind::Complex(part) => {
                let parts = Self::new(part, longest)?.repeated(2);
                match complex(&parts.descr) {
                    Some(descr) => Self { descr, shape: Vec::new(), ..parts },
                    None => parts,
                }
            }
            Kind::Compound(members) => Self::record(size, members, longest)?,
            Kind::Sequence(_) | Kind::Reference(_) => {
                let message = "a .npy file cannot hold references or sequences of variable length";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        })
    }

    /// Whether the stored bytes serve as they are.
    pub fn is_as_stored(&self) -> bool {
        matches!(self.conversion, Conversion::None)
    }

    fn simple(order: char, class: char, size: usize, conversion: Conversion) -> Self {
        let order = if size == 1 { '|' } else { order };
        Self { descr: format!("'{order}{class}{size}'"), shape: Vec::new(), size, conversion }
    }

    pub(super) fn number(format: NumberType, size: usize) -> Self {
        if let Some(usual) = Usual::of(format, size).filter(|_| size <= WIDEST_NUMBER) {
            let order = if usual.is_big_endian { '>' } else { '<' };
            return Self::simple(order, usual.class.into(), size, Conversion::None);
        }
        let (class, size) = match format {
            NumberType::Integer(integer) => {
                let size = size.min(WIDEST_NUMBER).next_power_of_two();
                (if integer.is_signed { 'i' } else { 'u' }, size)
            }
            NumberType::Float(float) if fits_single(float) => ('f', size_of::<f32>()),
            _ => ('f', size_of::<f64>()),
        };
        Self::simple('<', class, size, Conversion::Atom)
    }

    fn repeated(self, count: u64) -> Self {
        Self {
            descr: self.descr.clone(),
            shape: [&[count], &self.shape[..]].concat(),
            size: (checked(count) * self.size).to().unwrap_or(usize::MAX),
            conversion: match self.is_as_stored() {
                true => Conversion::None,
                false => Conversion::Items(Box::new(self)),
            },
        }
    }

    fn record(stored_size: usize, members: &[Member], longest: usize) -> Result<Self> {
        let (mut parts, mut fields) = (Vec::new(), Vec::new());
        let (mut size, mut is_as_stored) = (0usize, true);
        for member in members {
            let dtype = Self::new(&member.datatype, longest)?;
            is_as_stored &= dtype.is_as_stored() && member.offset == size;
            size = size.saturating_add(dtype.size);
            // The header is kept short, since NumPy limits its length.
            let shape = if dtype.shape.is_empty() {
                String::new()
            } else {
                format!(",{}", tuple(&dtype.shape))
            };
            fields.push(format!("({},{}{shape})", literal(&member.name), dtype.descr));
            parts.push(dtype);
        }
        let pair = match (members, &parts[..]) {
            ([re, im], [first, second]) if re.name == "r" && im.name == "i" => {
                let are_scalars = first.shape.is_empty() && second.shape.is_empty();
                complex(&first.descr).filter(|_| are_scalars && first.descr == second.descr)
            }
            _ => None,
        };
        let descr = pair.unwrap_or_else(|| format!("[{}]", fields.join(",")));
        let is_as_stored = is_as_stored && size == stored_size;
        let conversion = if is_as_stored { Conversion::None } else { Conversion::Members(parts) };
        Ok(Self { descr, shape: Vec::new(), size, conversion })
    }
}

/// The complex type whose parts are of the type `part`, if NumPy has one.
fn complex(part: &str) -> Option<String> {
    let with = |float, complex| Some(format!("{}{complex}", part.strip_suffix(float)?));
    with("f4'", "c8'").or(with("f8'", "c16'"))
}

/// The time or string type that h5py names in the tag of an opaque type, if it is a real one.
pub(super) fn tagged(tag: &[u8], size: usize) -> Option<&str> {
    let descr = str::from_utf8(tag).ok()?.strip_prefix("NUMPY:")?;
    let code = descr.strip_prefix(['<', '>', '|'])?;
    let is_real = match code.strip_prefix("M8[").or(code.strip_prefix("m8[")) {
        Some(unit) => {
            let unit = unit.strip_suffix(']')?.trim_start_matches(|c: char| c.is_ascii_digit());
            size == 8 && TIME_UNITS.contains(&unit)
        }
        None => {
            code == format!("S{size}") || size.is_multiple_of(4) && code == format!("U{}", size / 4)
        }
    };
    is_real.then_some(descr)
}

pub(super) fn tuple(sizes: &[u64]) -> String {
    format!("({})", sizes.iter().map(|size| format!("{size},")).collect::<String>())
}

/// A Python string in ASCII.
fn literal(name: &[u8]) -> String {
    let escape = |c: char| match c {
        ' '..='~' if !matches!(c, '\'' | '\\') => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", String::from_utf8_lossy(name).chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_names_only_plain_types_of_the_right_size() {
        assert_eq!(tagged(b"NUMPY:<M8[ns]", 8).unwrap(), "<M8[ns]");
        assert_eq!(tagged(b"NUMPY:<U3", 12).unwrap(), "<U3");
        for tag in ["NUMPY:|O", "NUMPY:|S9", "NUMPY:<M8[s]', 'x': '[s]", "<M8[s]"] {
            assert_eq!(tagged(tag.as_bytes(), 8), None);
        }
    }
}
