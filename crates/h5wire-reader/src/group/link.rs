//! One link, however its group stores it.

use h5wire::Structure;
use h5wire::internal::{LinkHead, LinkValue};

use crate::span::handle;
use crate::{File, Result, Source, Span};

/// A name in a group, and what it leads to.
pub struct Link<'a, S: ?Sized = [u8]> {
    pub(super) name: Span<'a, S>,
    pub(super) target: LinkTarget<'a, S>,
    pub(super) creation_index: Option<u64>,
}

handle!(Link { name, target });

/// What a link leads to.
#[non_exhaustive]
pub enum LinkTarget<'a, S: ?Sized = [u8]> {
    /// The object at this address, which [`File::object_at`] opens.
    Hard(u64),
    /// A path in this file, which need not exist.
    Soft(Span<'a, S>),
    /// A path in another file. It is never followed.
    External {
        /// The name of the file.
        file: Span<'a, S>,
        /// The path in it.
        path: Span<'a, S>,
    },
    /// Whatever an application's own link class makes of `data`.
    User {
        /// The class, above 64.
        class: u8,
        /// The class's data.
        data: Span<'a, S>,
    },
}

impl<S: ?Sized> Copy for LinkTarget<'_, S> {}

impl<S: ?Sized> Clone for LinkTarget<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> core::fmt::Debug for LinkTarget<'_, S> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Hard(address) => write!(f, "Hard({address})"),
            Self::Soft(path) => write!(f, "Soft({path:?})"),
            Self::External { file, path } => write!(f, "External({file:?}, {path:?})"),
            Self::User { class, data } => write!(f, "User({class}, {data:?})"),
        }
    }
}

impl<'a, S: Source + ?Sized> Link<'a, S> {
    /// The name.
    #[inline]
    pub fn name(&self) -> Span<'a, S> {
        self.name
    }

    /// What the link leads to.
    #[inline]
    pub fn target(&self) -> LinkTarget<'a, S> {
        self.target
    }

    /// The creation index, in a group that tracks them.
    pub fn creation_index(&self) -> Option<u64> {
        self.creation_index
    }

    /// Reads a link message.
    #[inline]
    pub(crate) fn parse(file: &File<'a, S>, body: Span<'a, S>) -> Result<Self, S> {
        let (body, head) = (body.named(Structure::Link), head(file, body)?);
        let tail = body.skip(head.name.end as u64);
        let mut buf = [0; LinkHead::MAX_SIZE];
        let target = match head.value(tail.head(&mut buf)?, tail.size(), file.context_of(tail))? {
            LinkValue::Hard(address) => LinkTarget::Hard(address),
            LinkValue::Soft(path) => LinkTarget::Soft(tail.slice(path).text()?),
            LinkValue::User(class, data) => LinkTarget::User { class, data: tail.slice(data) },
            LinkValue::External(names) => {
                let names = tail.slice(names);
                let file = names.c_string()?;
                LinkTarget::External { file, path: names.skip(file.len()).skip(1).c_string()? }
            }
        };
        Ok(Self { name: body.slice(head.name), target, creation_index: head.creation_index })
    }
}

#[inline]
fn head<S: Source + ?Sized>(file: &File<'_, S>, body: Span<'_, S>) -> Result<LinkHead, S> {
    let mut buf = [0; LinkHead::MAX_SIZE];
    Ok(LinkHead::parse(body.head(&mut buf)?, body.size(), file.context_of(body))?)
}

pub(crate) fn name<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    body: Span<'a, S>,
) -> Result<Span<'a, S>, S> {
    Ok(body.slice(head(file, body)?.name))
}
