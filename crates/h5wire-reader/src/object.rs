//! Objects: groups, datasets and committed datatypes.

pub(crate) mod cursor;
mod directory;
mod message;
pub(crate) mod opening;
pub(crate) mod shared;
mod types;

use cursor::{FirstChunk, HeaderCursor, RawMessage};
use directory::MessageDirectory;
use h5wire::header::HeaderPrefix;
use h5wire::internal::methods::*;
use h5wire::message::{LayoutRef, MessageKind};
use h5wire::{Reason, Structure};
pub use message::{HeaderChunks, Message, Messages};
use opening::{Header, Opening};
pub use types::{Dataspace, Datatype, Shape};

use crate::error::Checks;
use crate::span::handle;
use crate::{Feature, File, Result, Source, Span};

/// What an object is, judged by its messages as libhdf5 judges it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObjectKind {
    /// It has links.
    Group,
    /// It has a datatype and a dataspace.
    Dataset,
    /// It has only a datatype.
    Datatype,
    /// None of these, as for the superblock extension.
    Other,
}

/// An object whose header was checked.
///
/// ```
/// # let bytes: &[u8] = include_bytes!("../../../fixtures/example.h5");
/// let file = h5wire_reader::File::open(bytes)?;
/// for link in file.object("/run")?.links()? {
///     println!("{}", link?.name());
/// }
/// # Ok::<(), h5wire_reader::Error>(())
/// ```
pub struct Object<'a, S: ?Sized = [u8]> {
    pub(crate) file: File<'a, S>,
    pub(crate) first: FirstChunk,
    pub(crate) directory: MessageDirectory,
    header_size: u64,
}

handle!(Object { first });

impl<S: ?Sized> Object<'_, S> {
    pub(crate) fn rebind<'b, T: ?Sized>(&self, source: &'b T) -> Object<'b, T> {
        let Self { file, first, directory, header_size } = *self;
        Object { file: file.rebind(source), first, directory, header_size }
    }
}

impl<'a, S: Source + ?Sized> Object<'a, S> {
    #[inline]
    pub(crate) fn open(file: &File<'a, S>, address: u64) -> Result<Self, S> {
        let Header { first, directory, size } = match file.ask_header(address)? {
            Some(header) => header,
            None => {
                let mut opening = Opening::start(file, address)?;
                opening.finish(file, &mut opening.cursor(file))?
            }
        };
        Ok(Self { file: *file, first, directory, header_size: size })
    }

    /// The file that the object is in.
    pub fn file(&self) -> File<'a, S> {
        self.file
    }

    /// The address of the header, which identifies the object.
    #[inline]
    pub fn address(&self) -> u64 {
        self.first.address
    }

    /// What the object is.
    #[inline]
    pub fn kind(&self) -> ObjectKind {
        if self.has(MessageKind::SYMBOL_TABLE) || self.has(MessageKind::LINK_INFO) {
            ObjectKind::Group
        } else if !self.has(MessageKind::DATATYPE) {
            ObjectKind::Other
        } else if self.has(MessageKind::DATASPACE) {
            ObjectKind::Dataset
        } else {
            ObjectKind::Datatype
        }
    }

    /// The header's version, times and other fixed fields.
    pub fn header_prefix(&self) -> Result<HeaderPrefix, S> {
        prefix(&self.file, self.address())
    }

    /// The size of all the header's chunks together.
    pub fn header_size(&self) -> u64 {
        self.header_size
    }

    /// The header's chunks, in libhdf5's order.
    pub fn header_chunks(&self) -> HeaderChunks<'a, S> {
        HeaderChunks::new(self)
    }

    /// All the header's messages as they are stored, in libhdf5's order.
    pub fn messages(&self) -> Messages<'a, S> {
        Messages::new(self)
    }

    /// The first message of a type. If it is shared, this is the message that it points to.
    pub fn message(&self, kind: MessageKind) -> Result<Option<Message<'a, S>>, S> {
        self.find(kind)?.map(|raw| Message::new(self.file, raw).resolve()).transpose()
    }

    /// The type of a dataset's elements, or a committed datatype.
    #[inline]
    pub fn datatype(&self) -> Result<Datatype<'a, S>, S> {
        Datatype::new(&self.file, self.required(MessageKind::DATATYPE)?)
    }

    /// A dataset's dataspace.
    #[inline]
    pub fn dataspace(&self) -> Result<Dataspace<'a, S>, S> {
        Ok(Dataspace::new(&self.file, self.required(MessageKind::DATASPACE)?))
    }

    /// The current size of each of a dataset's dimensions.
    #[inline]
    pub fn shape(&self) -> Result<Shape, S> {
        self.dataspace()?.shape()
    }

    /// A dataset's layout message. A source that does not lend its bytes needs room in `buf`.
    #[inline]
    pub fn layout<'b>(&self, buf: &'b mut [u8]) -> Result<LayoutRef<'b>, S>
    where
        'a: 'b,
    {
        let body = self.required(MessageKind::LAYOUT)?;
        Ok(LayoutRef::parse(body.load(buf)?, self.file.context_of(body))?)
    }

    #[inline]
    pub(crate) fn has(&self, kind: MessageKind) -> bool {
        self.directory.has(kind)
    }

    #[inline(always)]
    pub(crate) fn needs(&self, feature: Feature) -> Checks {
        self.file.needs(feature, self.address(), Structure::ObjectHeader)
    }

    pub(crate) fn error(&self, reason: Reason) -> h5wire::Error {
        h5wire::Error::new(Structure::ObjectHeader, reason, self.file.offset_of(self.address()))
    }

    pub(crate) fn find(&self, kind: MessageKind) -> Result<Option<RawMessage<'a, S>>, S> {
        if !self.directory.may_have(kind) {
            return Ok(None);
        }
        if let Some(found) = self.file.ask_message(self.first, kind)? {
            let body = |offset, size: u16| self.file.seen(offset, size.into());
            return Ok(
                found.map(|(envelope, at)| RawMessage { envelope, body: body(at, envelope.size) })
            );
        }
        HeaderCursor::new(&self.file, self.first).next(&self.file, Some(kind))
    }

    /// The body of the first message of a type, wherever it is stored.
    #[inline]
    pub(crate) fn body(&self, kind: MessageKind) -> Result<Option<Span<'a, S>>, S> {
        match self.directory.body(kind) {
            Some(body) => Ok(Some(self.file.seen(body.offset, body.size.into()))),
            None => self.search_body(kind),
        }
    }

    #[inline(never)]
    fn search_body(&self, kind: MessageKind) -> Result<Option<Span<'a, S>>, S> {
        self.find(kind)?.map(|raw| raw.resolve(&self.file)).transpose()
    }

    /// The body of a message that every dataset has.
    #[inline]
    pub(crate) fn required(&self, kind: MessageKind) -> Result<Span<'a, S>, S> {
        Ok(self.body(kind)?.ok_or_else(|| match self.kind() {
            ObjectKind::Dataset => self.error(Reason::MissingMessage).with(kind.0),
            _ => self.error(Reason::NotADataset),
        })?)
    }
}

#[inline]
pub(crate) fn prefix<S: Source + ?Sized>(
    file: &File<'_, S>,
    address: u64,
) -> Result<HeaderPrefix, S> {
    let header = file.tail(address, Structure::ObjectHeader)?;
    let mut buf = [0; HeaderPrefix::MAX_SIZE];
    Ok(HeaderPrefix::parse_allowed(
        header.head(&mut buf)?,
        file.context_of(header),
        header.features(),
    )?)
}
