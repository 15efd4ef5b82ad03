//! A group's links, owned.

use core::fmt;

use h5wire::{Error, Reason, Structure};
use h5wire_reader::internal::methods::*;
use h5wire_reader::{Result, Source};

use crate::Text;
use crate::memory::bytes;

/// A name in a group, and what it leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    name: Text,
    target: LinkTarget,
    creation_index: Option<u64>,
    /// Where the file has the name.
    place: (Structure, u64),
}

/// What a link leads to. It prints as words for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkTarget {
    /// The object at this address.
    Hard(u64),
    /// A path in this file, which need not exist.
    Soft(Text),
    /// A path in another file.
    External {
        /// The name of the file.
        file: Text,
        /// The path in it.
        path: Text,
    },
    /// Whatever an application's own link class makes of `data`.
    User {
        /// The class, above 64.
        class: u8,
        /// The class's data.
        data: alloc::vec::Vec<u8>,
    },
}

/// The order of a group's links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// By the bytes of their names.
    #[default]
    Name,
    /// As they were created if the group tracks that, and else by name, as h5py lists them.
    Creation,
    /// As the group's index has them.
    Stored,
}

impl Order {
    pub(crate) fn sort(self, links: &mut [Link]) {
        let index = |link: &Link| link.creation_index.filter(|_| self == Self::Creation);
        if self != Self::Stored {
            links.sort_unstable_by(|a, b| (index(a), &a.name).cmp(&(index(b), &b.name)));
        }
    }
}

impl Link {
    pub(crate) fn read<S: Source + ?Sized>(link: h5wire_reader::Link<'_, S>) -> Result<Self, S> {
        use h5wire_reader::LinkTarget as Stored;
        let text = |span| bytes(span).map(Text::from);
        let target = match link.target() {
            Stored::Hard(address) => LinkTarget::Hard(address),
            Stored::Soft(path) => LinkTarget::Soft(text(path)?),
            Stored::External { file, path } => {
                LinkTarget::External { file: text(file)?, path: text(path)? }
            }
            Stored::User { class, data } => LinkTarget::User { class, data: bytes(data)? },
            _ => LinkTarget::User { class: u8::MAX, data: Default::default() },
        };
        let place = (link.name().structure(), link.name().offset());
        Ok(Self { name: text(link.name())?, target, creation_index: link.creation_index(), place })
    }

    #[cfg(feature = "std")]
    pub(crate) fn hard(name: Text, address: u64, place: (Structure, u64)) -> Self {
        Self { name, target: LinkTarget::Hard(address), creation_index: None, place }
    }

    /// The name.
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// What the link leads to.
    pub fn target(&self) -> &LinkTarget {
        &self.target
    }

    /// The bytes of the name and the target.
    pub(crate) fn text_size(&self) -> usize {
        self.name.len().saturating_add(match &self.target {
            LinkTarget::Hard(_) => 0,
            LinkTarget::Soft(path) => path.len(),
            LinkTarget::External { file, path } => file.len().saturating_add(path.len()),
            LinkTarget::User { data, .. } => data.len(),
        })
    }
}

/// The private methods of a [`Link`].
pub trait LinkMethods {
    /// An error at the name.
    fn name_error(&self, reason: Reason) -> Error;
}

impl LinkMethods for Link {
    fn name_error(&self, reason: Reason) -> Error {
        Error::new(self.place.0, reason, self.place.1)
    }
}

impl fmt::Display for LinkTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hard(address) => write!(f, "hard link to @{address}"),
            Self::Soft(path) => write!(f, "soft link to {path}"),
            Self::External { file, path } => write!(f, "external link to {path} in {file:?}"),
            Self::User { class, .. } => write!(f, "user-defined link of class {class}"),
        }
    }
}
