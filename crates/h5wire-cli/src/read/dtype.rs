//! The NumPy type that holds a datatype's values, as h5py chooses it where it can.

use anyhow::Result;
use h5wire::message::{ByteOrder, FloatType, Normalization, NumberType, StringPadding};

use crate::status::Status;
use crate::values::{Kind, Member, Number, Type};

/// The size, exponent bits, mantissa bits and bias of the floats that NumPy has on every machine.
const IEEE: [(usize, u8, u8, u32); 3] = [(2, 5, 10, 15), (4, 8, 23, 127), (8, 11, 52, 1023)];

const TIME_UNITS: [&str; 13] =
    ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];

/// A NumPy type, and how a stored value becomes one of it. Records are packed.
pub struct Dtype<'t> {
    /// The type as a Python literal, less the `shape` of an array type.
    pub descr: String,
    pub shape: Vec<u64>,
    pub size: usize,
    pub conversion: Conversion<'t>,
}

pub enum Conversion<'t> {
    /// The stored bytes serve as they are.
    None,
    /// To a little-endian number of the dtype's size.
    Number(NumberType),
    String(StringPadding),
    VariableString,
    Items(&'t Type, Box<Dtype<'t>>),
    Members(Vec<(&'t Member, Dtype<'t>)>),
}

impl<'t> Dtype<'t> {
    /// Strings of variable length get `longest` bytes.
    pub fn new(of: &'t Type, longest: usize) -> Result<Self> {
        Ok(match &of.kind {
            Kind::Number(format) => Self::number(*format, of.size),
            Kind::Enum(base, names) => {
                let is =
                    |value: u8, name: &[u8]| names.get(&[value][..]).is_some_and(|it| it == name);
                if names.len() == 2 && is(0, b"FALSE") && is(1, b"TRUE") {
                    return Ok(Self::simple('|', 'b', 1, Conversion::None));
                }
                Self::new(base, longest)?
            }
            Kind::String(StringPadding::NUL_PADDED) => {
                Self::simple('|', 'S', of.size, Conversion::None)
            }
            Kind::String(padding) => Self::simple('|', 'S', of.size, Conversion::String(*padding)),
            Kind::VariableString => Self::simple('|', 'S', longest, Conversion::VariableString),
            Kind::Opaque(tag) => {
                let bytes = Self::simple('|', 'V', of.size, Conversion::None);
                Self { descr: tagged(tag, of.size).unwrap_or(bytes.descr), ..bytes }
            }
            Kind::Array(item) => Self::items(of, item, Self::new(item, longest)?),
            Kind::Complex(part) => {
                let parts = Self::items(of, part, Self::new(part, longest)?);
                match complex(&parts.descr) {
                    Some(descr) => Self { descr, shape: Vec::new(), ..parts },
                    None => parts,
                }
            }
            Kind::Compound(members) => Self::record(of, members, longest)?,
            Kind::Sequence(_) | Kind::Reference(_) => {
                return Err(Status::Unsupported.because(
                    "a .npy file cannot hold references or sequences of variable length; \
                     read them without --npy",
                ));
            }
        })
    }

    pub fn is_as_stored(&self) -> bool {
        matches!(self.conversion, Conversion::None)
    }

    fn simple(order: char, class: char, size: usize, conversion: Conversion<'t>) -> Self {
        Self { descr: format!("'{order}{class}{size}'"), shape: Vec::new(), size, conversion }
    }

    fn number(format: NumberType, size: usize) -> Self {
        let (class, order, is_usual, wide_enough) = match format {
            NumberType::Integer(integer) => {
                let is_whole = usize::from(integer.precision) == 8 * size;
                let class = if integer.is_signed { 'i' } else { 'u' };
                let wide_enough = size.next_power_of_two().min(8);
                (class, integer.order, is_whole && size == wide_enough, wide_enough)
            }
            NumberType::Float(float) => (
                'f',
                float.order,
                is_ieee(float, size),
                if Number::fits_single(float) { 4 } else { 8 },
            ),
            _ => ('f', ByteOrder::Little, false, 8),
        };
        match order {
            ByteOrder::Little if is_usual => Self::simple('<', class, size, Conversion::None),
            ByteOrder::Big if is_usual => Self::simple('>', class, size, Conversion::None),
            _ => Self::simple('<', class, wide_enough, Conversion::Number(format)),
        }
    }

    fn items(whole: &Type, item: &'t Type, dtype: Self) -> Self {
        let count = whole.size / item.size.max(1);
        Self {
            descr: dtype.descr.clone(),
            shape: [&[count as u64], &dtype.shape[..]].concat(),
            size: count.saturating_mul(dtype.size),
            conversion: match dtype.is_as_stored() {
                true => Conversion::None,
                false => Conversion::Items(item, Box::new(dtype)),
            },
        }
    }

    fn record(whole: &Type, members: &'t [Member], longest: usize) -> Result<Self> {
        let (mut parts, mut fields) = (Vec::new(), Vec::new());
        let (mut size, mut is_as_stored) = (0usize, true);
        for member in members {
            let dtype = Self::new(&member.of, longest)?;
            is_as_stored &= dtype.is_as_stored() && member.offset == size;
            size = size.saturating_add(dtype.size);
            fields.push(format!(
                "({}, {}, {})",
                literal(&member.name),
                dtype.descr,
                tuple(&dtype.shape)
            ));
            parts.push((member, dtype));
        }
        let pair = match &parts[..] {
            [(re, first), (im, second)] if re.name == b"r" && im.name == b"i" => {
                let are_scalars = first.shape.is_empty() && second.shape.is_empty();
                complex(&first.descr).filter(|_| are_scalars && first.descr == second.descr)
            }
            _ => None,
        };
        let descr = pair.unwrap_or_else(|| format!("[{}]", fields.join(", ")));
        let is_as_stored = is_as_stored && size == whole.size;
        let conversion = if is_as_stored { Conversion::None } else { Conversion::Members(parts) };
        Ok(Self { descr, shape: Vec::new(), size, conversion })
    }
}

fn is_ieee(float: FloatType, size: usize) -> bool {
    IEEE.contains(&(size, float.exponent_bits, float.mantissa_bits, float.exponent_bias))
        && (float.bit_offset, float.mantissa_position) == (0, 0)
        && float.exponent_position == float.mantissa_bits
        && usize::from(float.sign_position) == 8 * size - 1
        && float.normalization == Normalization::IMPLIED
}

/// The complex type whose parts are of the type `part`, if NumPy has one.
fn complex(part: &str) -> Option<String> {
    let with = |float, complex| Some(format!("{}{complex}", part.strip_suffix(float)?));
    with("f4'", "c8'").or(with("f8'", "c16'"))
}

/// The time or string type that h5py names in the tag of an opaque type, if it is a real one.
fn tagged(tag: &[u8], size: usize) -> Option<String> {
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
    is_real.then(|| format!("'{descr}'"))
}

pub fn tuple(sizes: &[u64]) -> String {
    format!("({})", sizes.iter().map(|size| format!("{size},")).collect::<String>())
}

/// A Python string in ASCII.
fn literal(name: &[u8]) -> String {
    let escape = |c: char| match c {
        '_' | '0'..='9' | 'A'..='Z' | 'a'..='z' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", String::from_utf8_lossy(name).chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_names_only_plain_types_of_the_right_size() {
        assert_eq!(tagged(b"NUMPY:<M8[ns]", 8).unwrap(), "'<M8[ns]'");
        assert_eq!(tagged(b"NUMPY:<U3", 12).unwrap(), "'<U3'");
        for tag in ["NUMPY:|O", "NUMPY:|S9", "NUMPY:<M8[s]', 'x': '[s]", "<M8[s]"] {
            assert_eq!(tagged(tag.as_bytes(), 8), None);
        }
    }
}
