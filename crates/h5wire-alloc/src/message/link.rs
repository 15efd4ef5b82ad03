//! The link message.

use alloc::vec::Vec;

use h5wire::internal::codes::link::{
    EXTERNAL, HARD, HAS_CHARSET, HAS_CLASS, HAS_CREATION_INDEX, NAME_WIDTH, SOFT,
};
use h5wire::internal::methods::*;
use h5wire::internal::{checked, width_for};
use h5wire::message::{Charset, LinkRef, LinkTargetRef};

use super::{MessageBody, validated};
use crate::writer::{Writer, flag, without_nul};
use crate::{FormatError, FormatResult};

/// One link of a group.
///
/// ```
/// use h5wire_alloc::message::{Link, LinkTarget, MessageBody};
///
/// let link = Link::new("latest", LinkTarget::Soft(b"/run/7".to_vec()))?;
/// let body = MessageBody::Link(link).encode(&h5wire_alloc::FormatContext::default_v3())?;
/// assert!(body.ends_with(b"latest\x06\0/run/7"));
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The name.
    pub name: Vec<u8>,
    /// The encoding of the name.
    pub charset: Charset,
    /// The creation index, in a group that tracks them.
    pub creation_index: Option<u64>,
    /// What the link leads to.
    pub target: LinkTarget,
    /// The view's flags for fields that its writer could have left out or narrowed.
    spare_flags: u8,
}

/// What a link leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkTarget {
    /// The object header at this address.
    Hard(u64),
    /// A path in this file.
    Soft(Vec<u8>),
    /// A path in another file.
    External {
        /// The name of the file.
        file: Vec<u8>,
        /// The path in it.
        path: Vec<u8>,
    },
    /// Whatever an application's own link class makes of `data`.
    User {
        /// The class, above 64.
        class: u8,
        /// The class's data.
        data: Vec<u8>,
    },
}

impl Link {
    /// A link whose name is not empty or `.`, and has no `/`. A name beyond ASCII is marked as UTF-8.
    pub fn new(name: impl Into<Vec<u8>>, target: LinkTarget) -> FormatResult<Self> {
        let name = name.into();
        if without_nul(&name)?.contains(&b'/') || name == b"." {
            let why = format_args!("no path can reach a link named \"{}\"", name.escape_ascii());
            return Err(FormatError::invalid(why));
        }
        let charset = if name.is_ascii() { Charset::ASCII } else { Charset::UTF8 };
        let link = Self { name, charset, creation_index: None, target, spare_flags: 0 };
        validated(link, MessageBody::Link)
    }

    fn needed_flags(&self) -> u8 {
        let narrowest = width_for(self.name.len() as u64).next_power_of_two();
        let [width_code, ..] = narrowest.trailing_zeros().to_le_bytes();
        width_code
            | flag(!matches!(self.target, LinkTarget::Hard(_)), HAS_CLASS)
            | flag(self.creation_index.is_some(), HAS_CREATION_INDEX)
            | flag(self.charset != Charset::ASCII, HAS_CHARSET)
    }

    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        let class = match self.target {
            LinkTarget::Hard(_) => HARD,
            LinkTarget::Soft(_) => SOFT,
            LinkTarget::External { .. } => EXTERNAL,
            LinkTarget::User { class, .. } if class > EXTERNAL => class,
            LinkTarget::User { .. } => {
                return Err(FormatError::invalid("a user-defined link needs a class above 64"));
            }
        };
        let (needed, spare) = (self.needed_flags(), self.spare_flags);
        let flags = (needed & NAME_WIDTH).max(spare & NAME_WIDTH) | (needed | spare) & !NAME_WIDTH;
        out.put(&[1, flags]);
        out.bytes.extend((flags & HAS_CLASS != 0).then_some(class));
        out.bytes.extend(self.creation_index.into_iter().flat_map(u64::to_le_bytes));
        out.bytes.extend((flags & HAS_CHARSET != 0).then_some(self.charset.0));
        out.uint(self.name.len(), 1 << (flags & NAME_WIDTH), "the length of a name")?;
        out.put(&self.name);
        self.target.write(out)
    }
}

impl LinkTarget {
    fn write(&self, out: &mut Writer) -> FormatResult<()> {
        let parts: &[&[u8]] = match self {
            Self::Hard(address) => return out.address(*address),
            Self::Soft(path) => &[without_nul(path)?],
            // The first byte holds a version and flags, both 0.
            Self::External { file, path } => {
                &[&[0], without_nul(file)?, &[0], without_nul(path)?, &[0]]
            }
            Self::User { data, .. } => &[data],
        };
        let size = parts.iter().fold(checked(0), |size, part| size + part.len());
        out.uint(size, 2, "the size of a link's target")?;
        parts.iter().for_each(|part| out.put(part));
        Ok(())
    }
}

/// Fails only for a class of link that a later release of the views adds.
impl TryFrom<LinkRef<'_>> for Link {
    type Error = FormatError;

    fn try_from(view: LinkRef<'_>) -> FormatResult<Self> {
        let target = match view.target() {
            LinkTargetRef::Hard(address) => LinkTarget::Hard(address),
            LinkTargetRef::Soft(path) => LinkTarget::Soft(path.into()),
            LinkTargetRef::External { file, path } => {
                LinkTarget::External { file: file.into(), path: path.into() }
            }
            LinkTargetRef::User { class, data } => LinkTarget::User { class, data: data.into() },
            _ => return Err(FormatError::unsupported("this class of link")),
        };
        let link = Self {
            name: view.name().into(),
            charset: view.charset(),
            creation_index: view.creation_index(),
            target,
            spare_flags: 0,
        };
        let (needed, stored) = (link.needed_flags(), view.flags());
        let wider = flag(stored & NAME_WIDTH > needed & NAME_WIDTH, stored & NAME_WIDTH);
        Ok(Self { spare_flags: wider | stored & !needed & (HAS_CLASS | HAS_CHARSET), ..link })
    }
}
