//! Attributes, in a header or in dense storage.

mod numbers;
mod values;

use h5wire::internal::{AttributeHead, Framing, checked};
use h5wire::message::{DenseStorage, MessageKind, StorageInfo};
use h5wire::{Reason, Structure};
pub use numbers::Numbers;
pub use values::{References, Strings};

use crate::group::dense::{ATTRIBUTES, Dense, DenseListing, ORDERED_ATTRIBUTES};
use crate::group::name::Name;
use crate::listing::{Progress, listing};
use crate::object::cursor::{HeaderCursor, RawMessage};
use crate::object::shared;
use crate::span::handle;
use crate::{Dataspace, Datatype, Feature, File, Object, Result, Shape, Source, Span};

/// An attribute. Its datatype, dataspace and values are read on request.
pub struct Attribute<'a, S: ?Sized = [u8]> {
    pub(crate) file: File<'a, S>,
    body: Span<'a, S>,
    name: Span<'a, S>,
}

handle!(Attribute { name });

impl<S: ?Sized> Attribute<'_, S> {
    pub(crate) fn rebind<'b, T: ?Sized>(&self, source: &'b T) -> Attribute<'b, T> {
        let (body, name) = (self.body.rebind(source), self.name.rebind(source));
        Attribute { file: self.file.rebind(source), body, name }
    }
}

impl<'a, S: Source + ?Sized> Attribute<'a, S> {
    #[inline]
    pub(crate) fn parse(file: &File<'a, S>, body: Span<'a, S>) -> Result<Self, S> {
        let body = body.named(Structure::Attribute);
        let name = name(file, body)?;
        name.ensure(name.before_nul()?.is_none(), Reason::Name, 0u8)?;
        Ok(Self { file: *file, body, name })
    }

    /// The name.
    #[inline]
    pub fn name(&self) -> Span<'a, S> {
        self.name
    }

    /// Where the attribute message's body lies.
    pub fn body(&self) -> Span<'a, S> {
        self.body
    }

    /// The type of the values.
    pub fn datatype(&self) -> Result<Datatype<'a, S>, S> {
        let head = head(&self.file, self.body)?;
        let body = self.part(MessageKind::DATATYPE, head.datatype, head.has_shared_datatype)?;
        Datatype::new(&self.file, body)
    }

    /// The dataspace of the values.
    pub fn dataspace(&self) -> Result<Dataspace<'a, S>, S> {
        let head = head(&self.file, self.body)?;
        let body = self.part(MessageKind::DATASPACE, head.dataspace, head.has_shared_dataspace)?;
        Ok(Dataspace::new(&self.file, body))
    }

    /// The size of each dimension.
    pub fn shape(&self) -> Result<Shape, S> {
        self.dataspace()?.shape()
    }

    /// All the values, row-major and in the file's datatype.
    pub fn data(&self) -> Result<Span<'a, S>, S> {
        let datatype = self.datatype()?;
        self.data_with_stride(&datatype, datatype.size())
    }

    /// libhdf5 loads as many bytes as the datatype states, and then steps through them by `stride`.
    pub(crate) fn data_with_stride(
        &self,
        datatype: &Datatype<'a, S>,
        stride: u32,
    ) -> Result<Span<'a, S>, S> {
        let count = checked(self.dataspace()?.element_count()?);
        let rest = self.body.skip(head(&self.file, self.body)?.data_start as u64);
        Ok(rest.part(0, count * datatype.size())?.part(0, count * stride)?)
    }

    fn part(
        &self,
        kind: MessageKind,
        range: core::ops::Range<usize>,
        is_shared: bool,
    ) -> Result<Span<'a, S>, S> {
        let part = self.body.slice(range);
        if is_shared { shared::resolve(&self.file, kind, part) } else { Ok(part) }
    }
}

#[inline]
pub(crate) fn head<S: Source + ?Sized>(
    file: &File<'_, S>,
    body: Span<'_, S>,
) -> Result<AttributeHead, S> {
    let mut buf = [0; AttributeHead::MAX_SIZE];
    Ok(AttributeHead::parse(body.head(&mut buf)?, body.size(), file.context_of(body))?)
}

#[inline]
pub(crate) fn name<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    body: Span<'a, S>,
) -> Result<Span<'a, S>, S> {
    Ok(body.slice(head(file, body)?.name))
}

impl<'a, S: Source + ?Sized> Object<'a, S> {
    /// The attributes, in the order that they are stored.
    #[inline]
    pub fn attributes(&self) -> Result<Attributes<'a, S>, S> {
        let file = &self.file;
        let cursor = match self.dense_attributes()? {
            Some(storage) => {
                self.needs(Feature::DenseAttributes)?;
                AttributeCursor::Dense(DenseListing::new(
                    file,
                    &Dense::open(file, storage, &ATTRIBUTES)?,
                ))
            }
            None => {
                let mut header = HeaderCursor::new(file, self.first);
                header.skip_to(self.directory.attributes_from());
                AttributeCursor::Compact(header)
            }
        };
        Ok(Attributes { file: *file, cursor, progress: Progress::START })
    }

    /// The attribute of this name. In dense storage it is found through the index.
    pub fn attribute(&self, name: impl AsRef<[u8]>) -> Result<Attribute<'a, S>, S> {
        let (file, wanted) = (&self.file, Name::Given(name.as_ref()));
        let body = match self.dense_attributes()? {
            Some(storage) => {
                self.needs(Feature::DenseAttributes)?;
                Dense::open(file, storage, &ATTRIBUTES)?
                    .find(file, wanted, self::name)?
                    .map(|(_, body)| body)
            }
            None => self.find_message(MessageKind::ATTRIBUTE, wanted, self::name)?,
        };
        Attribute::parse(file, body.ok_or_else(|| self.error(Reason::NoSuchAttribute))?)
    }

    pub(crate) fn attribute_creation_indexes(&self, mut visit: impl FnMut(u64)) -> Result<(), S> {
        if self.first.framing != Framing::V2Ordered {
            return Ok(());
        }
        match self.attributes()?.cursor {
            AttributeCursor::Compact(mut header) => {
                while let Some(message) = header.next(&self.file, Some(MessageKind::ATTRIBUTE))? {
                    visit(message.envelope.creation_index.unwrap_or_default().into());
                }
            }
            AttributeCursor::Dense(mut dense) => {
                // The index by order is optional, and that by name has the field at the same place.
                while let Some(record) = dense.next_record(&self.file)? {
                    visit(ORDERED_ATTRIBUTES.key(record)?);
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn dense_attributes(&self) -> Result<Option<DenseStorage>, S> {
        // libhdf5 does not look for the message in a version 1 header.
        if self.first.framing == Framing::V1 {
            return Ok(None);
        }
        let Some(body) = self.body(MessageKind::ATTRIBUTE_INFO)? else { return Ok(None) };
        let mut buf = [0; StorageInfo::MAX_SIZE];
        Ok(StorageInfo::parse_attribute_info(body.head(&mut buf)?, self.file.context_of(body))?
            .dense)
    }
}

/// The attributes of an object. See [`Object::attributes`].
pub struct Attributes<'a, S: ?Sized = [u8]> {
    file: File<'a, S>,
    cursor: AttributeCursor<'a, S>,
    /// A record or a message's body, and whether that body is a pointer.
    progress: Progress<(Span<'a, S>, bool)>,
}

listing!(Attributes -> Attribute<'a, S>);

enum AttributeCursor<'a, S: ?Sized> {
    Compact(HeaderCursor<'a, S>),
    Dense(DenseListing<'a, S>),
}

impl<'a, S: Source + ?Sized> Attributes<'a, S> {
    /// The next attribute. After a device error, the call can be repeated.
    #[inline]
    pub fn try_next(&mut self) -> Result<Option<Attribute<'a, S>>, S> {
        let Self { file, cursor, progress } = self;
        let place = |message: RawMessage<'a, S>| (message.body, message.is_shared());
        progress.step(
            cursor,
            |cursor| match cursor {
                AttributeCursor::Compact(header) => {
                    Ok(header.next(file, Some(MessageKind::ATTRIBUTE))?.map(place))
                }
                AttributeCursor::Dense(dense) => {
                    Ok(dense.next_record(file)?.map(|record| (record, false)))
                }
            },
            |cursor, (span, is_shared)| {
                let body = match cursor {
                    AttributeCursor::Dense(dense) => dense.body(file, span)?,
                    AttributeCursor::Compact(_) if is_shared => {
                        shared::resolve(file, MessageKind::ATTRIBUTE, span)?
                    }
                    AttributeCursor::Compact(_) => span,
                };
                Attribute::parse(file, body)
            },
        )
    }
}
