//! The fields of compound elements, by name.

mod strings;

use h5wire::Reason;
use h5wire::internal::methods::*;
use h5wire::internal::{DatatypeHead, checked};
use h5wire::message::{DatatypeEvent, DatatypeKind};
pub use strings::DatasetStrings;

use crate::error::Checks;
use crate::number::Format;
use crate::read::range;
use crate::span::handle;
use crate::{Attribute, Dataset, Datatype, Decoder, File, Number, Result, SelectionRef, Source};

/// A part of each element of a dataset or an attribute: a member of a compound at any depth, or
/// the whole element.
///
/// ```
/// use h5wire_reader::{Decoder, File, SelectionRef};
///
/// let file = File::from_bytes(include_bytes!("../../../fixtures/datatypes_v3.h5"))?;
/// let dataset = file.dataset("compound with string")?;
/// let weight = dataset.field("weight", &mut [])?;
/// let (mut decoder, mut window, mut weights) = (Decoder::default(), [0; 64], [0f64; 1]);
/// dataset.read_field(&weight, SelectionRef::ALL, &mut decoder, &mut window, &mut weights)?;
/// assert_eq!(weights, [1.5]);
/// # Ok::<(), h5wire_reader::Error>(())
/// ```
pub struct Field<'a, S: ?Sized = [u8]> {
    file: File<'a, S>,
    datatype: Datatype<'a, S>,
    offset: u64,
    /// More than the datatype's for a member of version 1 that is an array.
    size: u64,
}

handle!(Field { offset, datatype });

impl<'a, S: Source + ?Sized> Dataset<'a, S> {
    /// The whole element, as a field.
    pub fn element(&self) -> Field<'a, S> {
        Field::whole(self.file, self.datatype())
    }

    /// The member of this name in a compound dataset. See [`Field::field`].
    pub fn field(&self, name: impl AsRef<[u8]>, buf: &mut [u8]) -> Result<Field<'a, S>, S> {
        self.element().field(name, buf)
    }

    /// Reads one field of the selected elements as [numbers](Number), and gives how many there
    /// are. The elements pass through `window`, as with [`Reader::read`](crate::Reader::read).
    pub fn read_field<T: Number>(
        &self,
        field: &Field<'_, S>,
        selection: SelectionRef<'_>,
        decoder: &mut Decoder<'_>,
        window: &mut [u8],
        out: &mut [T],
    ) -> Result<usize, S> {
        let (format, mut reader) = (field.format()?, self.reader(selection, decoder)?);
        self.check_room(reader.element_count(), size_of::<T>() as u64, out)?;
        let (mut numbers, size) = (out.iter_mut(), (self.datatype().size() as usize).max(1));
        while let len @ 1.. = reader.read(window)? {
            let elements = window.get(..len).unwrap_or_default().chunks_exact(size);
            for (element, number) in elements.zip(&mut numbers) {
                *number = field.convert(format, element)?;
            }
        }
        Ok(usize::try_from(reader.element_count()).unwrap_or_default())
    }
}

impl<'a, S: Source + ?Sized> Attribute<'a, S> {
    /// The member of this name in a compound attribute, whose elements are in [`data`](Self::data).
    pub fn field(&self, name: impl AsRef<[u8]>, buf: &mut [u8]) -> Result<Field<'a, S>, S> {
        Field::whole(self.file, self.datatype()?).field(name, buf)
    }
}

impl<'a, S: Source + ?Sized> Field<'a, S> {
    fn whole(file: File<'a, S>, datatype: Datatype<'a, S>) -> Self {
        Self { file, datatype, offset: 0, size: datatype.size().into() }
    }

    /// The member of this name in a field that is a compound. A source that does not lend its
    /// bytes needs room in `buf` for the compound's [datatype](Datatype::body), during this call.
    pub fn field(&self, name: impl AsRef<[u8]>, buf: &mut [u8]) -> Result<Self, S> {
        let (compound, body) = (self.single()?.load(buf)?, self.datatype.body());
        let DatatypeKind::Compound(mut members) = compound.kind() else {
            return Err(body.error(Reason::WrongType).into());
        };
        // libhdf5 would resize a pointer to the file's addresses, and move those behind it.
        for event in compound.walk() {
            if let DatatypeEvent::Enter(part) = event {
                let size = DatatypeHead::of(part).stored_size(self.file.context());
                body.ensure(part.size() == size, Reason::TypeSize, part.size())?;
            }
        }
        let member = members.find(|member| member.name() == name.as_ref());
        let member = member.ok_or(body.error(Reason::NoSuchField))?;
        let bytes = member.datatype().bytes();
        let start = bytes.as_ptr().addr().abs_diff(compound.bytes().as_ptr().addr());
        let datatype = Datatype::new(&self.file, body.part(start, bytes.len())?)?;
        let size = member.dims().iter().fold(checked(datatype.size()), |size, len| size * len);
        let place = (checked(self.offset) + member.offset()).get().zip(size.get());
        let (offset, size) = place.ok_or(body.error(Reason::Overflow))?;
        Ok(Self { file: self.file, datatype, offset, size })
    }

    /// The field's type. For a member of version 1 that is an array, it is that of the items.
    pub fn datatype(&self) -> Datatype<'a, S> {
        self.datatype
    }

    /// The field's bytes in `element`, which is one element as the file stores it.
    pub fn bytes<'e>(&self, element: &'e [u8]) -> h5wire::Result<&'e [u8]> {
        let too_small = self.datatype.body().error(Reason::BufferTooSmall);
        let needed = self.offset.saturating_add(self.size);
        element.get(range(self.offset, self.size)).ok_or(too_small.with(needed))
    }

    /// The field's value in `element`, as a [number](Number).
    pub fn number<T: Number>(&self, element: &[u8]) -> h5wire::Result<T> {
        self.convert(self.format()?, element)
    }

    /// The datatype, unless the field is an array of it.
    fn single(&self) -> Checks<Datatype<'a, S>> {
        let is_single = self.size == self.datatype.size().into();
        self.datatype.body().ensure(is_single, Reason::WrongType, 0u8).map(|()| self.datatype)
    }

    fn format(&self) -> Checks<Format> {
        Format::of(&self.single()?)
    }

    fn convert<T: Number>(&self, format: Format, element: &[u8]) -> Checks<T> {
        format.one(self.bytes(element)?).map_err(|reason| self.datatype.body().error(reason))
    }
}
