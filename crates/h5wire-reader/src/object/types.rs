//! The datatypes and dataspaces of datasets and attributes.

use core::fmt;
use core::ops::Deref;

use h5wire::internal::{Atom, DatatypeHead};
use h5wire::limits::MAX_RANK;
use h5wire::message::{DataspaceRef, DatatypeClass, DatatypeRef, NumberType};
use h5wire::{Context, Reason, Structure};

use crate::span::handle;
use crate::{File, Result, Source, Span};

/// A datatype. Its class and size are at hand; the rest is parsed on request.
pub struct Datatype<'a, S: ?Sized = [u8]> {
    body: Span<'a, S>,
    context: Context,
    pub(crate) head: DatatypeHead,
}

handle!(Datatype { head });

impl<'a> Datatype<'a> {
    /// The whole datatype, in a file that is in memory.
    #[inline]
    pub fn view(&self) -> Result<DatatypeRef<'a>> {
        self.load(&mut [])
    }
}

impl<'a, S: Source + ?Sized> Datatype<'a, S> {
    #[inline]
    pub(crate) fn new(file: &File<'a, S>, body: Span<'a, S>) -> Result<Self, S> {
        let (body, context) = (body.named(Structure::Datatype), file.context_of(body));
        let head = DatatypeHead::parse(body.head(&mut [0; DatatypeHead::MAX_SIZE])?, context)?;
        Ok(Self { body, context, head })
    }

    /// The class, as stored.
    #[inline]
    pub fn class(&self) -> DatatypeClass {
        self.head.class
    }

    /// Bytes in an element.
    #[inline]
    pub fn size(&self) -> u32 {
        self.head.size
    }

    /// The number format of an integer, a bit field, a float, or an enumeration's values.
    pub fn number(&self) -> Option<NumberType> {
        match self.head.atom {
            Atom::Number(number) => Some(number),
            _ => None,
        }
    }

    /// Whether the elements are strings, of fixed or variable length.
    pub fn is_string(&self) -> bool {
        matches!(self.head.atom, Atom::String(_) | Atom::VariableString(_))
    }

    /// Where the encoded datatype lies. Its length is all the room that `load` needs.
    pub fn body(&self) -> Span<'a, S> {
        self.body
    }

    /// The whole datatype. A source that does not lend its bytes needs room in `buf`.
    #[inline]
    pub fn load<'b>(&self, buf: &'b mut [u8]) -> Result<DatatypeRef<'b>, S>
    where
        'a: 'b,
    {
        Ok(DatatypeRef::parse(self.body.load(buf)?, self.context)?)
    }
}

/// A dataspace, which is parsed on request.
pub struct Dataspace<'a, S: ?Sized = [u8]> {
    pub(crate) body: Span<'a, S>,
    context: Context,
}

handle!(Dataspace { body });

impl<'a> Dataspace<'a> {
    /// The whole dataspace, in a file that is in memory.
    #[inline]
    pub fn view(&self) -> Result<DataspaceRef<'a>> {
        self.load(&mut [])
    }
}

impl<'a, S: Source + ?Sized> Dataspace<'a, S> {
    #[inline]
    pub(crate) fn new(file: &File<'a, S>, body: Span<'a, S>) -> Self {
        let body = body.named(Structure::Dataspace).up_to(DataspaceRef::MAX_SIZE as u64);
        Self { body, context: file.context_of(body) }
    }

    /// The current size of each dimension. A scalar and a null dataspace have none.
    #[inline]
    pub fn shape(&self) -> Result<Shape, S> {
        self.with(|space| Ok(Shape::new(space.dims().iter())))
    }

    /// The number of elements: 1 for a scalar, and 0 for a null dataspace.
    pub fn element_count(&self) -> Result<u64, S> {
        self.with(|space| Ok(space.element_count().ok_or(self.body.error(Reason::Overflow))?))
    }

    /// The whole dataspace. A source that does not lend its bytes needs room in `buf`, and
    /// [`DataspaceRef::MAX_SIZE`] bytes are always enough.
    #[inline]
    pub fn load<'b>(&self, buf: &'b mut [u8]) -> Result<DataspaceRef<'b>, S>
    where
        'a: 'b,
    {
        Ok(DataspaceRef::parse(self.body.load(buf)?, self.context)?)
    }

    #[inline]
    pub(crate) fn with<T>(
        &self,
        read: impl FnOnce(DataspaceRef<'_>) -> Result<T, S>,
    ) -> Result<T, S> {
        // The buffer is cleared only where it is needed.
        let mut buf;
        let body = match self.body.lent() {
            Some(body) => body,
            None => {
                buf = [0; DataspaceRef::MAX_SIZE];
                self.body.load(&mut buf)?
            }
        };
        read(DataspaceRef::parse(body, self.context)?)
    }
}

/// The sizes of up to 32 dimensions. It dereferences to `[u64]`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(heapless::Vec<u64, MAX_RANK>);

impl Shape {
    /// The parsers let no more than `MAX_RANK` sizes through.
    #[inline]
    pub(crate) fn new(sizes: impl Iterator<Item = u64>) -> Self {
        let mut shape = Self::default();
        shape.extend(sizes);
        shape
    }

    #[inline]
    pub(crate) fn extend(&mut self, sizes: impl Iterator<Item = u64>) {
        sizes.for_each(|size| self.0.push(size).unwrap_or_default());
    }

    #[inline]
    pub(crate) fn as_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }
}

impl Deref for Shape {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.0
    }
}

impl AsRef<[u64]> for Shape {
    fn as_ref(&self) -> &[u64] {
        self
    }
}

impl<const N: usize> PartialEq<[u64; N]> for Shape {
    fn eq(&self, other: &[u64; N]) -> bool {
        **self == *other
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
