//! An attribute's values as numbers.

use core::marker::PhantomData;

use h5wire::Reason;
use h5wire::message::NumberType;

use super::values::Elements;
use crate::listing::{Progress, listing};
use crate::number::convert;
use crate::{Attribute, Error, Number, Result, Source, Span};

/// No number format that can be converted is wider.
const MAX_NUMBER_SIZE: usize = 16;

impl<'a, S: Source + ?Sized> Attribute<'a, S> {
    /// The values of an integer, enumeration or float type, of either byte order, as `T`.
    pub fn numbers<T: Number>(&self) -> Result<Numbers<'a, T, S>, S> {
        let datatype = self.datatype()?;
        let format = datatype.number().ok_or(datatype.body().error(Reason::WrongType))?;
        let is_narrow = datatype.size() as u64 <= MAX_NUMBER_SIZE as u64;
        datatype.body().ensure(is_narrow, Reason::NumberFormat, 0u8)?;
        let elements = Elements::new(self, &datatype)?;
        Ok(Numbers { elements, format, progress: Progress::START, item: PhantomData })
    }

    /// The value of a numeric attribute that has exactly one.
    pub fn number<T: Number>(&self) -> Result<T, S> {
        self.only(self.numbers()?.try_next()?)
    }
}

/// The values of a numeric attribute. See [`Attribute::numbers`].
pub struct Numbers<'a, T, S: ?Sized = [u8]> {
    elements: Elements<'a, S>,
    format: NumberType,
    progress: Progress<Span<'a, S>>,
    item: PhantomData<T>,
}

impl<T: Number, S: Source + ?Sized> Numbers<'_, T, S> {
    /// The next number. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<T>, S> {
        self.progress.step(&mut self.elements, Elements::next, |_, element| {
            let number = convert(self.format, element.load(&mut [0; MAX_NUMBER_SIZE])?);
            number.map_err(|reason| Error::Format(element.error(reason)))
        })
    }
}

listing!(Numbers<T: Number> -> T);
