//! An attribute's values as strings or references.

use core::ops::ControlFlow;

use h5wire::Reason;
use h5wire::internal::methods::*;
use h5wire::internal::{Atom, Bounded, VARIABLE_LENGTH_FIELDS};
use h5wire::limits::MAX_HEAP_STEPS;
use h5wire::message::{DataspaceKind, ReferenceType, StringPadding};
use h5wire::reference::Reference;

use crate::fields::FieldSizes;
use crate::heap::global::HEADER_SIZE;
use crate::listing::{Progress, listing};
use crate::span::TEXT_PIECE;
use crate::{Attribute, Datatype, File, GlobalHeap, Result, Source, Span};

/// A length and a global heap ID.
const VARIABLE_LENGTH: FieldSizes = FieldSizes::new(VARIABLE_LENGTH_FIELDS, 1, 0);
/// The longest form has a type and flags, and then goes on as a variable-length element.
const REFERENCE: FieldSizes = FieldSizes::new(2 + VARIABLE_LENGTH_FIELDS, 1, 0);

/// The elements that are left of an attribute.
pub(super) struct Elements<'a, S: ?Sized> {
    file: File<'a, S>,
    rest: Span<'a, S>,
    size: u64,
}

impl<'a, S: Source + ?Sized> Elements<'a, S> {
    pub(super) fn new(attribute: &Attribute<'a, S>, datatype: &Datatype<'a, S>) -> Result<Self, S> {
        let size = datatype.head.stored_size(attribute.file.context());
        let rest = attribute.data_with_stride(datatype, size)?;
        Ok(Self { file: attribute.file, rest, size: size.into() })
    }

    pub(super) fn next(&mut self) -> Result<Option<Span<'a, S>>, S> {
        let element = self.rest.get(0, self.size);
        self.rest = self.rest.skip(self.size);
        Ok(element)
    }
}

impl<'a, S: Source + ?Sized> Attribute<'a, S> {
    /// The values of a fixed or variable-length string type, each up to its first NUL and less
    /// its padding. [`data`](Self::data) has all the bytes of a fixed one.
    pub fn strings(&self) -> Result<Strings<'a, S>, S> {
        let datatype = self.datatype()?;
        let padding = match datatype.head.atom {
            Atom::String(string) => Some(string.padding),
            Atom::VariableString(_) => None,
            _ => return Err(datatype.body().error(Reason::WrongType).into()),
        };
        let elements = Elements::new(self, &datatype)?;
        let (heap, allowed_steps) = (self.file.global_heap(), self.file.budget().0 / HEADER_SIZE);
        Ok(Strings { elements, padding, heap, allowed_steps, progress: Progress::START })
    }

    /// The value of a string attribute that has exactly one. With a null dataspace, which is how
    /// netCDF writes empty text, the string is empty.
    pub fn string(&self) -> Result<Span<'a, S>, S> {
        let first = self.strings()?.try_next()?;
        if self.dataspace()?.with(|space| Ok(space.kind() == DataspaceKind::Null))? {
            return Ok(self.body.up_to(0));
        }
        self.only(first)
    }

    /// The values of a reference type, in any of its three forms.
    ///
    /// ```
    /// # use h5wire_reader::{Attribute, File, Result, h5wire::reference::Reference};
    /// fn print_regions(file: File, attribute: Attribute) -> Result<()> {
    ///     for reference in attribute.references()? {
    ///         if let Reference::Heap(reference) = reference? {
    ///             let bytes = file.heap_object(reference.id())?.bytes();
    ///             let target = reference.target(bytes, file.context())?;
    ///             println!("{:?} of @{}", target.region(), target.address());
    ///         }
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn references(&self) -> Result<References<'a, S>, S> {
        let datatype = self.datatype()?;
        let Atom::Reference(form) = datatype.head.atom else {
            return Err(datatype.body().error(Reason::WrongType).into());
        };
        Ok(References {
            elements: Elements::new(self, &datatype)?,
            form,
            progress: Progress::START,
        })
    }

    pub(super) fn only<T>(&self, first: Option<T>) -> Result<T, S> {
        let count = self.dataspace()?.element_count()?;
        Ok(first.filter(|_| count == 1).ok_or(self.body.error(Reason::NotOneValue).with(count))?)
    }
}

/// The values of a string attribute. See [`Attribute::strings`].
pub struct Strings<'a, S: ?Sized = [u8]> {
    elements: Elements<'a, S>,
    /// `None` for strings of variable length.
    padding: Option<StringPadding>,
    heap: GlobalHeap<'a, S>,
    allowed_steps: u64,
    progress: Progress<Span<'a, S>>,
}

listing!(Strings -> Span<'a, S>);

impl<'a, S: Source + ?Sized> Strings<'a, S> {
    /// The next string. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<Span<'a, S>>, S> {
        let Self { elements, padding, heap, allowed_steps, progress } = self;
        let is_spent = heap.steps > *allowed_steps;
        let next = |elements: &mut Elements<'a, S>| {
            let element = elements.next()?;
            element.map_or(Ok(()), |at| at.ensure(!is_spent, Reason::HeapSearches, 0u8))?;
            *allowed_steps = allowed_steps.saturating_add(MAX_HEAP_STEPS);
            Ok(element)
        };
        progress.step(elements, next, |Elements { file, .. }, element| match *padding {
            Some(StringPadding::SPACE_PADDED) => without_trailing_spaces(element.text()?),
            Some(_) => element.text(),
            None => {
                let mut buf = [0; VARIABLE_LENGTH.max()];
                let text = heap.string(element.head(&mut buf)?, file.context_of(element))?;
                text.map_or(Ok(element.up_to(0)), Span::text)
            }
        })
    }
}

fn without_trailing_spaces<S: Source + ?Sized>(text: Span<'_, S>) -> Result<Span<'_, S>, S> {
    let mut len = 0;
    text.pieces::<TEXT_PIECE, ()>(|at, piece| {
        if let Some(last) = piece.iter().rposition(|&byte| byte != b' ') {
            len = (Bounded(at) + last as u64 + 1).0;
        }
        ControlFlow::Continue(())
    })?;
    Ok(text.up_to(len))
}

/// The values of a reference attribute. See [`Attribute::references`].
pub struct References<'a, S: ?Sized = [u8]> {
    elements: Elements<'a, S>,
    form: ReferenceType,
    progress: Progress<Span<'a, S>>,
}

listing!(References -> Reference);

impl<S: Source + ?Sized> References<'_, S> {
    /// The next reference. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<Reference>, S> {
        let Self { elements, form, progress } = self;
        progress.step(elements, Elements::next, |Elements { file, .. }, element| {
            Ok(Reference::parse(
                element.head(&mut [0; REFERENCE.max()])?,
                *form,
                file.context_of(element),
            )?)
        })
    }
}
