//! An attribute's values as numbers.

use core::marker::PhantomData;

use super::values::Elements;
use crate::listing::{Progress, listing};
use crate::number::{Format, MAX_NUMBER_SIZE};
use crate::{Attribute, Error, Number, Result, Source, Span};

impl<'a, S: Source + ?Sized> Attribute<'a, S> {
    /// The values of an integer, enumeration or float type, as `T`. See [`Number`].
    pub fn numbers<T: Number>(&self) -> Result<Numbers<'a, T, S>, S> {
        let datatype = self.datatype()?;
        let format = Format::of(&datatype)?;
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
    format: Format,
    progress: Progress<Span<'a, S>>,
    item: PhantomData<T>,
}

impl<T: Number, S: Source + ?Sized> Numbers<'_, T, S> {
    /// The next number. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<T>, S> {
        self.progress.step(&mut self.elements, Elements::next, |_, element| {
            let number = self.format.one(element.load(&mut [0; MAX_NUMBER_SIZE])?);
            number.map_err(|reason| Error::Format(element.error(reason)))
        })
    }
}

listing!(Numbers<T: Number> -> T);
