//! Stored elements as Rust's types.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::type_name;

use h5wire::internal::checked;
use h5wire::message::NumberType;
use zerocopy::IntoBytes;

use crate::device::Device;
use crate::error::About;
use crate::heap::{LimitedHeap, StringWindow};
use crate::memory::Memory;
use crate::narrowed::Narrowed;
use crate::number::{Primitive, Usual, is_rounded, swap_bytes};
use crate::stream::ElementsMethods;
use crate::visit::{Items, Part, Stored};
use crate::{Datatype, Elements, Error, ErrorKind, Kind, Number, Reference, Result, Text, Value};

/// A type that one element can be read as.
///
/// | Type | From |
/// |---|---|
/// | `u8` to `u128`, `i8` to `i128`, `f32`, `f64`, `half`'s two | Any number or enumeration |
/// | `bool` | The same, if it is 0 or 1, as h5py stores a boolean |
/// | `String`, [`Text`] | A string of either kind, less its padding, or an enumeration's name |
/// | [`Reference`], `Option<Reference>` | A reference. Only the second can be null |
/// | `Vec<T>` | A sequence, an array's outermost dimension, or a complex number's two parts |
/// | [`Value`] | Anything |
pub trait Element: sealed::Decode {}

/// What a read can give: one [`Element`], a `Vec` or an `ndarray::Array` of them, or
/// [`PackedStrings`](crate::PackedStrings).
pub trait FromElements: sealed::Collect {}

/// The [`Element`]s that are numbers, and so can be [read into a buffer](Elements::read_into).
pub trait Numeric: Element + sealed::Fill {}

pub(crate) use sealed::{Collect, Decode, Reading};

mod sealed {
    use super::*;

    /// The state of one read.
    pub struct Reading<'a> {
        pub(crate) heap: LimitedHeap<'a, Device>,
        pub(crate) strings: StringWindow<'a>,
        pub(crate) memory: Memory,
        pub(crate) is_lossy: bool,
    }

    pub trait Decode: Sized {
        fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self>;

        fn decode_all(elements: &Elements) -> Result<Vec<Self>> {
            elements.decode_each(Self::decode)
        }
    }

    pub trait Fill: Sized {
        fn fill(elements: &Elements, memory: Memory, out: &mut [Self]) -> Result<()>;
    }

    pub trait Collect: Sized {
        fn from_elements(elements: &Elements) -> Result<Self>;
    }
}

impl Elements {
    pub(crate) fn decode_each<T>(
        &self,
        mut decode: impl FnMut(Stored<'_>, &mut Reading<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut memory = self.memory();
        let mut values = memory.room(self.count())?;
        self.each_stored(memory, |stored, reading| {
            decode(stored, reading).map(|value| values.push(value))
        })?;
        Ok(values)
    }

    fn each_stored(
        &self,
        memory: Memory,
        mut each: impl FnMut(Stored<'_>, &mut Reading<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut reading = Reading::new(self, memory);
        let mut indexes = 0u64..;
        self.each_tile(&mut |bytes| {
            for (stored, index) in self.items(bytes).zip(&mut indexes) {
                // The memory limit bounds the whole read.
                reading.heap.renew();
                each(stored, &mut reading).about(format_args!("element {index}"))?;
            }
            Ok(())
        })
    }

    /// The format of each whole stored element, if that is a number.
    fn whole_number(&self) -> Option<NumberType> {
        number_type(&self.datatype).filter(|_| self.datatype.size() == self.stored_type().size())
    }

    pub(crate) fn narrowed(&self) -> Option<Narrowed> {
        Narrowed::of(self.whole_number()?, self.datatype.size())
    }
}

fn number_type(datatype: &Datatype) -> Option<NumberType> {
    match datatype.kind() {
        &Kind::Number(format) => Some(format),
        Kind::Enum { base, .. } => number_type(base),
        _ => None,
    }
}

pub(crate) fn wrong_type(stored: Stored<'_>, wanted: &str) -> Error {
    Error::wrong_type(format_args!("expected {wanted}, and found {}", stored.datatype))
}

impl<'a> Reading<'a> {
    pub(crate) fn new(elements: &'a Elements, memory: Memory) -> Self {
        let (heap, strings) = (elements.heap(), StringWindow::default());
        Self { heap, strings, memory, is_lossy: elements.is_lossy }
    }

    pub(crate) fn number<T: Primitive>(&self, stored: Stored<'_>) -> Result<T> {
        let format = number_type(stored.datatype).ok_or_else(|| wrong_type(stored, "a number"))?;
        if is_rounded(format) && !self.is_lossy {
            let message = format_args!("{} must be rounded; read it as lossy", stored.datatype);
            return Err(Error::inexact(message));
        }
        let number = Number::from_stored(format, stored.bytes).ok_or_else(|| {
            let message = format_args!("no Rust type holds this {}", stored.datatype);
            Error::new(ErrorKind::Unsupported, message)
        })?;
        convert(number, self.is_lossy)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn text<'t>(&'t mut self, stored: Stored<'t>) -> Result<Cow<'t, [u8]>> {
        let text = match stored.open(&mut self.heap)? {
            Part::String(string) => self.strings.text(&string)?,
            Part::Enum(Some(name), _) => name.as_bytes().into(),
            Part::Enum(None, _) => return Err(Error::wrong_type("the value has no name")),
            _ => return Err(wrong_type(stored, "a string")),
        };
        self.memory.take(text.len().into())?;
        Ok(text)
    }

    /// Shows `each` the items of a list of any kind.
    pub(crate) fn list<T>(
        &mut self,
        stored: Stored<'_>,
        each: impl FnOnce(Items<'_>, &mut Self) -> Result<T>,
    ) -> Result<T> {
        match stored.open(&mut self.heap)? {
            Part::Array(items) | Part::Complex(items) => each(items, self),
            Part::Sequence(sequence) => each(sequence.items(&sequence.load()?), self),
            _ => Err(wrong_type(stored, "a sequence or an array")),
        }
    }
}

#[inline(always)]
fn convert<T: Primitive>(number: Number, is_lossy: bool) -> Result<T> {
    if is_lossy {
        return Ok(T::nearest(number));
    }
    T::exact(number).ok_or_else(|| inexact(number, type_name::<T>()))
}

#[cold]
fn inexact(number: Number, wanted: &str) -> Error {
    Error::inexact(format_args!("{wanted} does not hold {number} exactly; read it as lossy"))
}

/// Numbers in a usual format need no visitor, and those in the wanted one no conversion.
fn fill_numbers<T>(elements: &Elements, memory: Memory, out: &mut [T]) -> Result<()>
where
    T: Primitive + zerocopy::FromBytes + IntoBytes,
{
    let size = elements.datatype.size();
    let is_wanted = |usual: Usual| (usual.class, size) == (T::CLASS, size_of::<T>());
    let narrowed = elements.narrowed().filter(|it| is_wanted(it.usual));
    match narrowed.map(|it| it.usual).or_else(|| Usual::of(elements.whole_number()?, size)) {
        Some(usual) if is_wanted(usual) => {
            elements.fill(&mut elements.workspace(memory), out.as_mut_bytes())?;
            narrowed.into_iter().for_each(|it| it.widen(out.as_mut_bytes()));
            if usual.is_big_endian != cfg!(target_endian = "big") {
                swap_bytes(out.as_mut_bytes(), size_of::<T>());
            }
            Ok(())
        }
        Some(usual) if usual.decode(&alloc::vec![0; size]).is_some() => {
            let mut slots = out.iter_mut().enumerate();
            elements.each_tile(&mut |bytes| {
                let numbers = bytes.chunks_exact(size).filter_map(|bytes| usual.decode(bytes));
                for (number, (index, slot)) in numbers.zip(&mut slots) {
                    let number = convert(number, elements.is_lossy);
                    *slot = number.about(format_args!("element {index}"))?;
                }
                Ok(())
            })
        }
        _ => {
            let mut slots = out.iter_mut();
            elements.each_stored(memory, |stored, reading| {
                let number = reading.number(stored)?;
                slots.next().into_iter().for_each(|slot| *slot = number);
                Ok(())
            })
        }
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Decode for $number {
            fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
                reading.number(stored)
            }

            fn decode_all(elements: &Elements) -> Result<Vec<Self>> {
                let mut memory = elements.memory();
                let mut numbers = memory.zeros(elements.count())?;
                fill_numbers(elements, memory, &mut numbers).map(|()| numbers)
            }
        }

        impl Numeric for $number {}

        impl sealed::Fill for $number {
            fn fill(elements: &Elements, memory: Memory, out: &mut [Self]) -> Result<()> {
                fill_numbers(elements, memory, out)
            }
        }

        single!($number);
    )*};
}

macro_rules! single {
    ($($element:ty),*) => {$(
        impl Element for $element {}
        impl FromElements for $element {}

        impl Collect for $element {
            fn from_elements(elements: &Elements) -> Result<Self> {
                only(elements, Self::decode_all)
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, u128, i8, i16, i32, i64, i128, f32, f64);
#[cfg(feature = "half")]
numbers!(half::f16, half::bf16);
single!(bool, String, Text, Reference, Option<Reference>, Value);

fn only<T>(elements: &Elements, all: fn(&Elements) -> Result<Vec<T>>) -> Result<T> {
    let is_one = elements.count().get() == Some(1);
    let one = if is_one { all(elements)?.pop() } else { None };
    one.ok_or_else(|| {
        let shape = elements.shape();
        Error::wrong_type(format_args!(
            "expected one value, and the shape is {shape:?}; read a Vec"
        ))
    })
}

impl Decode for bool {
    fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
        match reading.number::<f64>(stored)? {
            0.0 => Ok(false),
            number if number == 1.0 || reading.is_lossy => Ok(true),
            number => Err(inexact(Number::Double(number), "bool")),
        }
    }
}

impl Decode for Text {
    fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
        Ok(reading.text(stored)?.into())
    }
}

impl Decode for String {
    #[inline]
    fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
        let text = reading.text(stored)?.into_owned();
        utf8(text, reading.is_lossy)
    }
}

#[inline]
pub(crate) fn utf8(text: Vec<u8>, is_lossy: bool) -> Result<String> {
    String::from_utf8(text).or_else(|error| match is_lossy {
        true => Ok(String::from_utf8_lossy(error.as_bytes()).into_owned()),
        false => Err(Error::inexact("the string is not UTF-8; read it as Text, or as lossy")),
    })
}

impl Decode for Option<Reference> {
    fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
        let Part::Reference(pointer) = stored.open(&mut reading.heap)? else {
            return Err(wrong_type(stored, "a reference"));
        };
        if let crate::visit::Pointer::Heap(_, target) = &pointer {
            // A selection's coordinates grow from 2 bytes to 8.
            reading.memory.take(checked(target.len()) * 4)?;
        }
        Reference::read(&pointer, stored.context)
    }
}

impl Decode for Reference {
    fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
        Option::decode(stored, reading)?
            .ok_or_else(|| Error::wrong_type("the reference is null; read an Option<Reference>"))
    }
}

impl<T: Element> Element for Vec<T> {}

impl<T: Element> Decode for Vec<T> {
    fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
        reading.list(stored, |items, reading| {
            let mut values = reading.memory.room(items.len().into())?;
            for item in items {
                values.push(T::decode(item, reading)?);
            }
            Ok(values)
        })
    }
}

impl Decode for Value {
    fn decode(stored: Stored<'_>, reading: &mut Reading<'_>) -> Result<Self> {
        let number =
            |stored: Stored<'_>| Number::from_stored(number_type(stored.datatype)?, stored.bytes);
        let value = match stored.datatype.kind() {
            Kind::String(_) | Kind::VariableString(_) => {
                Some(Self::String(Text::decode(stored, reading)?))
            }
            Kind::Array { .. } | Kind::Sequence(_) => {
                Some(Self::List(Vec::decode(stored, reading)?))
            }
            Kind::Reference(_) => {
                reading.memory.take(size_of::<Reference>().into())?;
                Some(Self::Reference(Option::decode(stored, reading)?.map(Box::new)))
            }
            _ => match stored.open(&mut reading.heap)? {
                Part::Enum(name, integer) => {
                    reading.memory.take(name.map_or(0, |name| name.len()).into())?;
                    number(integer).map(|number| Self::Enum(number, name.cloned()))
                }
                Part::Complex(parts) => {
                    let mut parts = parts.filter_map(number);
                    parts.next().zip(parts.next()).map(|(re, im)| Self::Complex(re, im))
                }
                Part::Record(members) => {
                    let mut values = reading.memory.room(members.len().into())?;
                    for (name, member) in members {
                        reading.memory.take(name.len().into())?;
                        let value = Self::decode(member, reading);
                        values.push((name.clone(), value.about(format_args!("member {name:?}"))?));
                    }
                    Some(Self::Record(values))
                }
                _ => number(stored).map(Self::Number),
            },
        };
        value.map_or_else(
            || {
                reading
                    .memory
                    .take(stored.bytes.len().into())
                    .map(|()| Self::Bytes(stored.bytes.into()))
            },
            Ok,
        )
    }
}

impl<T: Element> FromElements for Vec<T> {}

impl<T: Element> Collect for Vec<T> {
    fn from_elements(elements: &Elements) -> Result<Self> {
        T::decode_all(elements)
    }
}

#[cfg(feature = "ndarray")]
impl<T: Element, D: ndarray::Dimension> FromElements for ndarray::Array<T, D> {}

#[cfg(feature = "ndarray")]
impl<T: Element, D: ndarray::Dimension> Collect for ndarray::Array<T, D> {
    fn from_elements(elements: &Elements) -> Result<Self> {
        let shape = elements.shape();
        let misfit =
            || Error::wrong_type(format_args!("the shape {shape:?} does not fit that array"));
        let sizes: Option<Vec<usize>> = shape.iter().map(|&size| checked(size).to()).collect();
        let sizes = sizes.filter(|sizes| D::NDIM.is_none_or(|rank| rank == sizes.len()));
        let array =
            ndarray::ArrayD::from_shape_vec(sizes.ok_or_else(misfit)?, T::decode_all(elements)?);
        array.and_then(ndarray::ArrayD::into_dimensionality).map_err(|_| misfit())
    }
}
