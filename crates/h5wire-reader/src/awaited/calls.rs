//! Opening and look-up, in steps that each fit the notes.

use h5wire::message::MessageKind;
use h5wire::{Context, Reason};

use super::{AsyncCache, AsyncSource};
use crate::group::name::Name;
use crate::group::path::{Component, PathWalk, Suspended};
use crate::group::{LinkStorage, NameOf, link};
use crate::object::cursor::HeaderCursor;
use crate::{Attribute, Dataset, Error, Feature, File, Link, Object, Result, Span, attribute};

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize>
    AsyncCache<D, PAGE, PAGES, NOTES>
{
    /// As [`File::open`].
    pub async fn open(&self) -> Result<File<'_, Self>, Self> {
        self.open_with(Context::default()).await
    }

    /// As [`File::open_with`].
    pub async fn open_with(&self, context: Context) -> Result<File<'_, Self>, Self> {
        self.run(|| File::open_with(self, context)).await
    }

    /// As [`File::object`].
    pub async fn object<'a>(
        &self,
        file: &File<'a, Self>,
        path: impl AsRef<[u8]>,
    ) -> Result<Object<'a, Self>, Self> {
        self.get(&self.run(|| file.root()).await?, path).await
    }

    /// As [`File::dataset`].
    pub async fn dataset<'a>(
        &self,
        file: &File<'a, Self>,
        path: impl AsRef<[u8]>,
    ) -> Result<Dataset<'a, Self>, Self> {
        let object = self.object(file, path).await?;
        self.run(|| object.dataset()).await
    }

    /// As [`Object::get`].
    pub async fn get<'a>(
        &self,
        group: &Object<'a, Self>,
        path: impl AsRef<[u8]>,
    ) -> Result<Object<'a, Self>, Self> {
        let mut suspended = Suspended::new();
        let (mut object, mut walk) = (*group, PathWalk::new(path.as_ref(), &mut suspended));
        while let Some(component) = self.run(|| walk.next()).await? {
            let address = match component {
                Component::Root => Some(group.file.root_address()),
                Component::Name(name) => walk.follow(&self.find_link(&object, name).await?)?,
            };
            if let Some(address) = address.filter(|&address| address != object.address()) {
                object = self.run(|| group.file.object_at(address)).await?;
            }
        }
        Ok(object)
    }

    async fn find_link<'a>(
        &self,
        group: &Object<'a, Self>,
        name: Name<'_, Self>,
    ) -> Result<Link<'a, Self>, Self> {
        let indexed = self.run(|| match group.link_storage()? {
            LinkStorage::Compact => Ok(group.needs(Feature::CompactLinks).map(|()| None)?),
            _ => group.find_link(name).map(Some),
        });
        if let Some(link) = indexed.await? {
            return Ok(link);
        }
        let body = self.find_message(group, MessageKind::LINK, name, link::name).await?;
        let body = body.ok_or_else(|| group.error(Reason::NoSuchLink))?;
        self.run(|| Link::parse(&group.file, body)).await
    }

    /// As [`Object::attribute`].
    pub async fn attribute<'a>(
        &self,
        object: &Object<'a, Self>,
        name: impl AsRef<[u8]>,
    ) -> Result<Attribute<'a, Self>, Self> {
        let name = name.as_ref();
        let indexed = || object.dense_attributes()?.map(|_| object.attribute(name)).transpose();
        if let Some(attribute) = self.run(indexed).await? {
            return Ok(attribute);
        }
        let (kind, name) = (MessageKind::ATTRIBUTE, Name::Given(name));
        let body = self.find_message(object, kind, name, attribute::name).await?;
        let body = body.ok_or_else(|| object.error(Reason::NoSuchAttribute))?;
        self.run(|| Attribute::parse(&object.file, body)).await
    }

    /// As `Object::find_message`. A header can hold any number of names, so each is a step.
    async fn find_message<'a>(
        &self,
        Object { file, first, .. }: &Object<'a, Self>,
        kind: MessageKind,
        name: Name<'_, Self>,
        name_of: NameOf<'a, Self>,
    ) -> Result<Option<Span<'a, Self>>, Self> {
        let (mut cursor, mut first_fault) = (HeaderCursor::new(file, *first), None);
        while let Some(message) = self.run(|| cursor.next(file, Some(kind))).await? {
            let if_named = || {
                let body = message.resolve(file)?;
                Ok(name.is(name_of(file, body)?)?.then_some(body))
            };
            match self.run(if_named).await {
                Ok(None) => {}
                Err(Error::Format(fault)) => first_fault = first_fault.or(Some(fault)),
                found_or_failed => return found_or_failed,
            }
        }
        first_fault.map_or(Ok(None), |fault| Err(fault.into()))
    }

    /// As [`Span::load`], for a range of any length.
    pub async fn load<'b>(
        &self,
        span: Span<'_, Self>,
        buf: &'b mut [u8],
    ) -> Result<&'b [u8], Self> {
        let buf = span.room(buf)?;
        self.fetch(span.offset(), buf).await?;
        Ok(buf)
    }
}
