//! The type that h5py gives an array, for the Python wheel.
//!
//! Unlike in a `.npy` file, a record keeps its gaps, and a value can be a Python object. libhdf5
//! gives a pointer another size in memory than in the file, and moves the members behind it:
//!
//! ```text
//! stored      {name: string at 0, 16 bytes; x: f64 at 16}, 24 bytes
//! in memory   {name: object at 0,  8 bytes; x: f64 at  8}, 16 bytes
//! ```

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::message::{ByteOrder, Charset, FloatType, NumberType, ReferenceType, StringPadding};

use super::dtype::{Dtype, tagged};
use crate::{Datatype, Kind, Member, Number, Text};

/// An object's place in an array.
const SLOT: usize = size_of::<u64>();
/// The sizes of libhdf5's `hvl_t`, `hdset_reg_ref_t` and `H5R_ref_t`.
const SEQUENCE_ROOM: usize = 16;
const REGION_ROOM: usize = 12;
const REVISED_ROOM: usize = 64;
/// NumPy's `longdouble`, where that is the x87 format.
const EXTENDED_SIZE: usize = 16;

/// A NumPy type, and how a stored value becomes one of it.
pub struct ArrayType {
    /// The bytes in a value.
    pub size: usize,
    /// What a value is.
    pub form: Form,
    /// The bytes that it takes as a member.
    room: usize,
    pub(super) is_as_stored: bool,
}

/// What a value is. One that is an object is the index of a [`Pointee`](super::array::Pointee), as
/// a little-endian `u64`.
pub enum Form {
    /// A number, with NumPy's code for it, such as `<f4`.
    Number(String),
    /// Opaque bytes or a time, with NumPy's code.
    Opaque(String),
    /// One byte, 0 or 1.
    Boolean,
    /// An integer, with the names of its values.
    Enum(Box<ArrayType>, Vec<(Text, i128)>),
    /// Two floats of this type.
    Complex(Box<ArrayType>),
    /// A string padded with NULs, and whether it is UTF-8.
    String(bool),
    /// This many values.
    Array(u64, Box<ArrayType>),
    /// Each member's name, offset and type.
    Record(Vec<(Text, usize, ArrayType)>),
    /// An object: a string, and whether it is UTF-8.
    VariableString(bool),
    /// An object: an array of this type.
    Sequence(Box<ArrayType>),
    /// An object: a reference, and whether the type is that of regions.
    Reference(bool),
}

impl ArrayType {
    /// The type for `datatype`'s values.
    pub fn new(datatype: &Datatype) -> Self {
        let size = datatype.size();
        let plain = |form, is_as_stored| Self { size, form, room: size, is_as_stored };
        let object = |form, room| Self { size: SLOT, form, room, is_as_stored: false };
        match datatype.kind() {
            &Kind::Number(format) => Self::number(format, size),
            Kind::Enum { base, members } => {
                let value = |bytes| match *base.kind() {
                    Kind::Number(format) => Number::from_stored(format, bytes)?.to_i128(),
                    _ => None,
                };
                let names = members.iter().filter_map(|it| Some((it.0.clone(), value(&it.1)?)));
                let names: Vec<(Text, i128)> = names.collect();
                let has = |name: &str, value| names.contains(&(name.into(), value));
                if names.len() == 2 && has("FALSE", 0) && has("TRUE", 1) {
                    return Self { size: 1, ..plain(Form::Boolean, size == 1) };
                }
                Self::new(base).wrapped(1, |base| Form::Enum(base, names))
            }
            Kind::String(string) => plain(
                Form::String(string.charset == Charset::UTF8),
                string.padding == StringPadding::NUL_PADDED,
            ),
            Kind::Opaque(tag) => {
                plain(Form::Opaque(tagged(tag, size).map_or(format!("V{size}"), Into::into)), true)
            }
            Kind::Array { shape, item } => {
                shape.iter().rfold(Self::new(item), |row, &count| row.repeated(count))
            }
            Kind::Complex(part) => match Self::new(part) {
                part if part.is_part_of_complex() => part.wrapped(2, Form::Complex),
                part => part.repeated(2),
            },
            Kind::Compound(members) => Self::record(size, members),
            Kind::VariableString(string) => {
                object(Form::VariableString(string.charset == Charset::UTF8), SLOT)
            }
            Kind::Sequence(item) => object(Form::Sequence(Self::new(item).into()), SEQUENCE_ROOM),
            Kind::Reference(ReferenceType::Object) => object(Form::Reference(false), SLOT),
            Kind::Reference(ReferenceType::Region) => object(Form::Reference(true), REGION_ROOM),
            Kind::Reference(_) => object(Form::Reference(false), REVISED_ROOM),
        }
    }

    fn number(format: NumberType, stored_size: usize) -> Self {
        let (class, size, is_as_stored) = match (format, Dtype::number(format, stored_size)) {
            (NumberType::Float(float), _) if is_long_double(float) => ('f', EXTENDED_SIZE, false),
            (NumberType::Float(_), npy) => {
                ('f', npy.size.max(stored_size.next_power_of_two()).min(SLOT), npy.is_as_stored())
            }
            (NumberType::Integer(it), npy) if it.is_signed => ('i', npy.size, npy.is_as_stored()),
            (_, npy) => ('u', npy.size, npy.is_as_stored()),
        };
        let order = if is_big_endian(format) { '>' } else { '<' };
        let form = Form::Number(format!("{order}{class}{size}"));
        Self { size, form, room: size.max(stored_size), is_as_stored }
    }

    fn is_part_of_complex(&self) -> bool {
        matches!(&self.form, Form::Number(code) if code.contains('f') && self.size >= size_of::<f32>())
    }

    fn repeated(self, count: u64) -> Self {
        self.wrapped(count, |item| Form::Array(count, item))
    }

    fn wrapped(self, count: u64, form: impl FnOnce(Box<Self>) -> Form) -> Self {
        let times = |size: usize| (checked(count) * size).to().unwrap_or(usize::MAX);
        let (size, room, is_as_stored) = (times(self.size), times(self.room), self.is_as_stored);
        Self { size, form: form(self.into()), room, is_as_stored }
    }

    fn record(stored_size: usize, members: &[Member]) -> Self {
        let typed = |it: &Member| (it.name.clone(), it.offset, Self::new(&it.datatype));
        let mut fields: Vec<_> = members.iter().map(typed).collect();
        let mut by_offset: Vec<_> = fields.iter_mut().zip(members).collect();
        by_offset.sort_by_key(|(_, member)| member.offset);
        let (mut rooms, mut stored) = (checked(0), checked(0));
        for ((_, offset, field), member) in by_offset {
            *offset = (rooms + *offset - stored).to().unwrap_or(*offset);
            (rooms, stored) = (rooms + field.room, stored + member.datatype.size());
        }
        let size = (rooms + stored_size - stored).to().unwrap_or(usize::MAX);
        let is_as_stored = fields.iter().all(|(.., field)| field.is_as_stored);
        if let ([(re, start, first), (im, _, second)], [member, _]) = (&fields[..], members)
            && let (Form::Number(first_code), Form::Number(second_code)) =
                (&first.form, &second.form)
            && (re == "r" && im == "i" && first_code == second_code && first.is_part_of_complex())
        {
            let pair = Self::new(&member.datatype).wrapped(2, Form::Complex);
            let is_as_stored = is_as_stored && *start == 0 && pair.size == size;
            return Self { room: size, is_as_stored, ..pair };
        }
        Self { size, form: Form::Record(fields), room: size, is_as_stored }
    }
}

pub(super) fn is_big_endian(format: NumberType) -> bool {
    match format {
        NumberType::Integer(integer) => integer.order == ByteOrder::Big,
        NumberType::Float(float) => float.order == ByteOrder::Big,
        _ => false,
    }
}

/// Whether the format is the 80 bits of the x87, and this machine's NumPy has them too.
pub(super) fn is_long_double(float: FloatType) -> bool {
    cfg!(all(target_arch = "x86_64", unix))
        && (float.order != ByteOrder::Vax && float.exponent_bias == 16383)
        && (float.mantissa_position, float.mantissa_bits) == (0, 64)
        && (float.exponent_position, float.exponent_bits, float.sign_position) == (64, 15, 79)
        && float.normalization != h5wire::message::Normalization::IMPLIED
}
