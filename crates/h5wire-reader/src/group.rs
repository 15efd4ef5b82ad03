//! Groups, in their three forms of storage.

pub(crate) mod dense;
pub(crate) mod link;
pub(crate) mod name;
pub(crate) mod path;
pub(crate) mod symbols;

use dense::{Dense, DenseListing, LINKS};
use h5wire::Reason;
use h5wire::message::{DenseStorage, MessageKind, StorageInfo, SymbolTable};
pub use link::{Link, LinkTarget};
use name::Name;
use symbols::{SymbolListing, Symbols};

use crate::listing::{Progress, listing};
use crate::object::cursor::HeaderCursor;
use crate::{Feature, File, Object, Result, Source, Span};

/// Where a group keeps its links.
pub(crate) enum LinkStorage {
    Symbols(SymbolTable),
    Compact,
    Dense(DenseStorage),
}

impl<'a, S: Source + ?Sized> Object<'a, S> {
    /// A group's links, in the order of its index, which is not that of their names in every form.
    pub fn links(&self) -> Result<Links<'a, S>, S> {
        let file = &self.file;
        let cursor = match self.link_storage()? {
            LinkStorage::Symbols(table) => {
                self.needs(Feature::SymbolTables)?;
                LinkCursor::Symbols(SymbolListing::new(file, Symbols::open(file, table)?))
            }
            LinkStorage::Compact => {
                self.needs(Feature::CompactLinks)?;
                LinkCursor::Compact(HeaderCursor::new(file, self.first))
            }
            LinkStorage::Dense(storage) => {
                self.needs(Feature::DenseLinks)?;
                LinkCursor::Dense(DenseListing::new(file, &Dense::open(file, storage, &LINKS)?))
            }
        };
        Ok(Links { file: *file, cursor, progress: Progress::START })
    }

    /// The link of this name in a group, which is not followed. It is found through the index.
    pub fn link(&self, name: impl AsRef<[u8]>) -> Result<Link<'a, S>, S> {
        self.find_link(Name::Given(name.as_ref()))
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn find_link(&self, name: Name<'_, S>) -> Result<Link<'a, S>, S> {
        let file = &self.file;
        let missing = || self.error(Reason::NoSuchLink);
        let body = match self.link_storage()? {
            LinkStorage::Symbols(table) => {
                self.needs(Feature::SymbolTables)?;
                return Ok(Symbols::open(file, table)?.find(file, name)?.ok_or_else(missing)?);
            }
            LinkStorage::Compact => {
                self.needs(Feature::CompactLinks)?;
                self.find_message(MessageKind::LINK, name, link::name)?
            }
            LinkStorage::Dense(storage) => {
                self.needs(Feature::DenseLinks)?;
                let found = Dense::open(file, storage, &LINKS)?.find(file, name, link::name)?;
                found.map(|(_, body)| body)
            }
        };
        Link::parse(file, body.ok_or_else(missing)?)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn link_storage(&self) -> Result<LinkStorage, S> {
        let mut buf = [0; StorageInfo::MAX_SIZE];
        // Link info makes a new-style group, whose links are dense if it names a heap.
        if let Some(body) = self.body(MessageKind::LINK_INFO)? {
            let info =
                StorageInfo::parse_link_info(body.head(&mut buf)?, self.file.context_of(body))?;
            return Ok(info.dense.map_or(LinkStorage::Compact, LinkStorage::Dense));
        }
        let body =
            self.body(MessageKind::SYMBOL_TABLE)?.ok_or_else(|| self.error(Reason::NotAGroup))?;
        Ok(LinkStorage::Symbols(SymbolTable::parse(
            body.head(&mut buf)?,
            self.file.context_of(body),
        )?))
    }

    /// The body of the link or attribute message with this name. A message whose name cannot be
    /// read hides no other, and is the error if no other matches.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn find_message(
        &self,
        kind: MessageKind,
        name: Name<'_, S>,
        name_of: NameOf<'a, S>,
    ) -> Result<Option<Span<'a, S>>, S> {
        let (file, mut first_fault) = (&self.file, None);
        let mut cursor = HeaderCursor::new(file, self.first);
        while let Some(message) = cursor.next(file, Some(kind))? {
            match message.resolve(file).and_then(|body| Ok((body, name_of(file, body)?))) {
                Ok((body, stored)) if name.is(stored)? => return Ok(Some(body)),
                Ok(_) => {}
                Err(crate::Error::Format(fault)) => first_fault = first_fault.or(Some(fault)),
                Err(device) => return Err(device),
            }
        }
        first_fault.map_or(Ok(None), |fault| Err(fault.into()))
    }
}

/// Finds the name in the body of a link or an attribute message.
pub(crate) type NameOf<'a, S> = fn(&File<'a, S>, Span<'a, S>) -> Result<Span<'a, S>, S>;

/// The links of a group. See [`Object::links`].
pub struct Links<'a, S: ?Sized = [u8]> {
    file: File<'a, S>,
    cursor: LinkCursor<'a, S>,
    progress: Progress<Span<'a, S>>,
}

listing!(Links -> Link<'a, S>);

enum LinkCursor<'a, S: ?Sized> {
    Symbols(SymbolListing<'a, S>),
    Compact(HeaderCursor<'a, S>),
    Dense(DenseListing<'a, S>),
}

impl<'a, S: Source + ?Sized> Links<'a, S> {
    /// The next link. After a device error, the call can be repeated.
    #[inline]
    pub fn try_next(&mut self) -> Result<Option<Link<'a, S>>, S> {
        let Self { file, cursor, progress } = self;
        progress.step(
            cursor,
            |cursor| match cursor {
                LinkCursor::Symbols(symbols) => symbols.next_entry(file),
                LinkCursor::Compact(header) => {
                    Ok(header.next(file, Some(MessageKind::LINK))?.map(|link| link.body))
                }
                LinkCursor::Dense(dense) => dense.next_record(file),
            },
            |cursor, place| match cursor {
                LinkCursor::Symbols(symbols) => symbols.link(file, place),
                LinkCursor::Compact(_) => Link::parse(file, place),
                LinkCursor::Dense(dense) => Link::parse(file, dense.body(file, place)?),
            },
        )
    }
}
