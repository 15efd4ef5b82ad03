//! From a source's datatype to the virtual dataset's, as libhdf5 converts.
//!
//! The functions here recurse, as deep as the parser lets types nest.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use h5wire::message::{ByteOrder, IntegerType, NumberType, StringPadding};

use crate::datatype::DatatypeMethods;
use crate::number::{Primitive, Usual};
use crate::read::copies::{copy, part, part_mut};
use crate::visit::unpadded;
use crate::{Datatype, Error, ErrorKind, Kind, Number, Result};

pub(super) enum Conversion {
    Same,
    /// Only the byte order differs.
    Swap,
    Integer(NumberType, IntegerType),
    /// To single or double precision, with whether it is big-endian.
    Float(NumberType, bool),
    String(StringPadding, StringPadding),
    /// Each value of an enumeration, with the value that has its name.
    Names(BTreeMap<Vec<u8>, Vec<u8>>),
    /// To a complex number's real part, which has this size.
    Real(Box<Conversion>, u64),
    /// With the sizes of an item.
    Items(Box<Conversion>, usize, usize),
    /// Members go by name. Each has its offsets and sizes.
    Members(Vec<(Conversion, [u64; 2], [u64; 2])>),
}

impl Conversion {
    pub(super) fn new(from: &Datatype, to: &Datatype) -> Result<Self> {
        Self::find(from, to).ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, format_args!("{from} cannot be converted to {to}"))
        })
    }

    fn find(from: &Datatype, to: &Datatype) -> Option<Self> {
        let is_as_large = from.size() == to.size();
        let items = |from: &Datatype, to: &Datatype| {
            Some(Self::Items(Self::find(from, to)?.into(), from.size(), to.size()))
        };
        match (from.kind(), to.kind()) {
            _ if is_as_large && from.view().bytes() == to.view().bytes() => Some(Self::Same),
            (&Kind::Number(a), &Kind::Number(b)) if a == b && is_as_large => Some(Self::Same),
            (&Kind::Number(a), &Kind::Number(b)) if swapped(a) == Some(b) && is_as_large => {
                Some(Self::Swap)
            }
            (&Kind::Number(a), &Kind::Number(b)) => Self::number((a, from.size()), (b, to.size())),
            (Kind::Enum { base, .. }, Kind::Number(_)) => Self::find(base, to),
            (Kind::Number(_), Kind::Enum { base, .. }) => Self::find(from, base),
            (Kind::Number(_), Kind::Complex(part)) => {
                Some(Self::Real(Self::find(from, part)?.into(), part.size() as u64))
            }
            (Kind::Complex(part), Kind::Number(_)) => {
                let (real, whole) = ([0, part.size() as u64], [0, to.size() as u64]);
                Some(Self::Members([(Self::find(part, to)?, real, whole)].into()))
            }
            (Kind::Enum { members: old, .. }, Kind::Enum { members: new, .. }) => {
                // Of two members with one name or value, the first counts.
                let new = BTreeMap::from_iter(new.iter().rev().map(|(name, value)| (name, value)));
                let renamed =
                    |(name, value): &(_, Vec<u8>)| Some((value.clone(), new.get(name)?.to_vec()));
                old.iter().rev().map(renamed).collect::<Option<_>>().map(Self::Names)
            }
            (Kind::String(a), Kind::String(b)) if a.padding == b.padding && is_as_large => {
                Some(Self::Same)
            }
            (Kind::String(a), Kind::String(b)) => Some(Self::String(a.padding, b.padding)),
            (Kind::VariableString(_), Kind::VariableString(_)) => Some(Self::Same),
            (Kind::Reference(a), Kind::Reference(b)) if a == b => Some(Self::Same),
            (Kind::Sequence(a), Kind::Sequence(b)) => {
                Self::find(a, b).filter(|it| matches!(it, Self::Same))
            }
            (Kind::Opaque(a), Kind::Opaque(b)) if a == b && is_as_large => Some(Self::Same),
            (Kind::Complex(a), Kind::Complex(b)) => items(a, b),
            (Kind::Array { shape, item: a }, Kind::Array { shape: other, item: b })
                if shape == other =>
            {
                items(a, b)
            }
            (Kind::Compound(old), Kind::Compound(new)) => {
                let pairs =
                    new.iter().filter_map(|b| Some((old.iter().find(|a| a.name == b.name)?, b)));
                let members = pairs.map(|(a, b)| {
                    let place = |it: &crate::Member| [it.offset as u64, it.datatype.size() as u64];
                    Some((Self::find(&a.datatype, &b.datatype)?, place(a), place(b)))
                });
                members.collect::<Option<_>>().map(Self::Members)
            }
            _ => None,
        }
    }

    fn number(
        (from, from_size): (NumberType, usize),
        (to, size): (NumberType, usize),
    ) -> Option<Self> {
        Number::from_stored(from, &alloc::vec![0; from_size.min(size_of::<[u128; 2]>())])?;
        match to {
            NumberType::Integer(integer) if size <= size_of::<u128>() => {
                Some(Self::Integer(from, integer))
            }
            _ => {
                let usual = Usual::of(to, size).filter(|_| size > 2 || cfg!(feature = "half"))?;
                Some(Self::Float(from, usual.is_big_endian))
            }
        }
    }

    /// Converts whole elements. Each side comes with the size of one.
    pub(super) fn run(&self, (from, from_size): (&[u8], usize), (to, to_size): (&mut [u8], usize)) {
        if let Self::Same = self {
            return copy(from, to);
        }
        let pairs = from.chunks_exact(from_size).zip(to.chunks_exact_mut(to_size));
        pairs.for_each(|(from, to)| self.one(from, to));
    }

    fn one(&self, from: &[u8], to: &mut [u8]) {
        // Only a float that is too large for `f64` has no number.
        let number =
            |format| Number::from_stored(format, from).unwrap_or_else(|| infinity(format, from));
        match *self {
            Self::Same => copy(from, to),
            Self::Swap => put(from, true, to),
            Self::Integer(format, integer) => {
                put(
                    &integer_bits(number(format), integer).to_le_bytes(),
                    integer.order == ByteOrder::Big,
                    to,
                );
            }
            Self::Float(format, is_big_endian) => match to.len() {
                #[cfg(feature = "half")]
                2 => put(&half::f16::nearest(number(format)).to_le_bytes(), is_big_endian, to),
                4 => put(&f32::nearest(number(format)).to_le_bytes(), is_big_endian, to),
                _ => put(&f64::nearest(number(format)).to_le_bytes(), is_big_endian, to),
            },
            Self::String(old, new) => {
                let text = match old {
                    StringPadding::SPACE_PADDED => unpadded(from, old),
                    _ => h5wire::internal::until_nul(from),
                };
                to.fill(if new == StringPadding::SPACE_PADDED { b' ' } else { 0 });
                let room = to.len().saturating_sub((new == StringPadding::NUL_TERMINATED).into());
                to.iter_mut().take(room).zip(text).for_each(|(to, from)| *to = *from);
            }
            Self::Names(ref values) => match values.get(from) {
                Some(new) => copy(new, to),
                // libhdf5 marks a value that has no name so.
                None => to.fill(u8::MAX),
            },
            Self::Real(ref real, size) => {
                to.fill(0);
                real.one(from, part_mut(to, 0, size));
            }
            Self::Items(ref item, from_size, to_size) => item.run((from, from_size), (to, to_size)),
            Self::Members(ref members) => {
                for &(ref member, [from_at, from_size], [to_at, to_size]) in members {
                    member.one(part(from, from_at, from_size), part_mut(to, to_at, to_size));
                }
            }
        }
    }
}

/// The same format in the other byte order.
fn swapped(mut format: NumberType) -> Option<NumberType> {
    let order = match &mut format {
        NumberType::Integer(integer) => &mut integer.order,
        NumberType::Float(float) => &mut float.order,
        _ => return None,
    };
    *order = match order {
        ByteOrder::Little => ByteOrder::Big,
        ByteOrder::Big => ByteOrder::Little,
        _ => return None,
    };
    Some(format)
}

fn infinity(format: NumberType, bytes: &[u8]) -> Number {
    let NumberType::Float(float) = format else { return Number::Double(f64::INFINITY) };
    let place = usize::from(float.sign_position / 8);
    let byte =
        if float.order == ByteOrder::Big { bytes.iter().nth_back(place) } else { bytes.get(place) };
    let is_negative = byte.is_some_and(|byte| byte >> (float.sign_position % 8) & 1 == 1);
    Number::Double(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY })
}

/// The number, cut and clamped to the integer's precision, at its offset.
fn integer_bits(number: Number, integer: IntegerType) -> u128 {
    let unused = u128::BITS.saturating_sub(integer.precision.into());
    let bits = match integer.is_signed {
        true => {
            let value = i128::nearest(number).max(i128::MIN.unbounded_shr(unused));
            value.min(i128::MAX.unbounded_shr(unused)).cast_unsigned()
        }
        false => u128::nearest(number).min(u128::MAX.unbounded_shr(unused)),
    };
    (bits & u128::MAX.unbounded_shr(unused)).unbounded_shl(integer.bit_offset.into())
}

/// Writes the first bytes of `from`, reversed if asked.
fn put(from: &[u8], is_reversed: bool, to: &mut [u8]) {
    copy(from.get(..to.len()).unwrap_or_default(), to);
    if is_reversed {
        to.reverse();
    }
}
