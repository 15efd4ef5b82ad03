//! The link message.

use core::ops::Range;

use nom::Parser;
use nom::combinator::cond;

use super::Charset;
use crate::internal::codes::link::{
    EXTERNAL, HARD, HAS_CHARSET, HAS_CLASS, HAS_CREATION_INDEX, NAME_WIDTH, SOFT,
};
use crate::wire::{self, Parsed, byte, c_string, ensure, le_u16, le_u64};
use crate::{Context, Reason, Result, Structure};

/// What a link leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkTargetRef<'a> {
    /// The object header at this address.
    Hard(u64),
    /// A path in this file.
    Soft(&'a [u8]),
    /// A path in another file.
    External {
        /// The name of the file.
        file: &'a [u8],
        /// The path in it.
        path: &'a [u8],
    },
    /// Whatever an application's own link class makes of `data`.
    User {
        /// The class, above 64.
        class: u8,
        /// The class's data.
        data: &'a [u8],
    },
}

/// A link message: section IV.A.2.g of the specification.
///
/// ```
/// use h5wire::message::{LinkRef, LinkTargetRef};
///
/// let link = LinkRef::parse(b"\x01\x08\x01\x06latest\x04\0/run", Default::default())?;
/// assert_eq!(link.name(), b"latest");
/// assert_eq!(link.target(), LinkTargetRef::Soft(b"/run"));
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LinkRef<'a> {
    flags: u8,
    name: &'a [u8],
    charset: Charset,
    creation_index: Option<u64>,
    target: LinkTargetRef<'a>,
}

impl<'a> LinkRef<'a> {
    /// Parses a message's body.
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        let head = LinkHead::parse(body, body.len(), context)?;
        let tail = body.get(head.name.end..).unwrap_or_default();
        let part = |range| tail.get(range).unwrap_or_default();
        let target = match head.value(tail, tail.len(), context.within(body, tail))? {
            LinkValue::Hard(address) => LinkTargetRef::Hard(address),
            LinkValue::Soft(path) => LinkTargetRef::Soft(wire::until_nul(part(path))),
            LinkValue::User(class, data) => LinkTargetRef::User { class, data: part(data) },
            LinkValue::External(names) => {
                let names = part(names);
                let name = |at| c_string(at).map_err(|_| wire::fault(at, Reason::Name, 0u8));
                let grammar = |input| (name, name).parse(input);
                let (file, path) =
                    wire::parse(names, context.within(body, names), Structure::Link, grammar)?;
                LinkTargetRef::External { file, path }
            }
        };
        let LinkHead { flags, name, charset, creation_index, .. } = head;
        Ok(Self {
            flags,
            name: body.get(name).unwrap_or_default(),
            charset,
            creation_index,
            target,
        })
    }

    /// The flags as stored, which say how the other fields are encoded.
    pub(crate) fn flags(self) -> u8 {
        self.flags
    }

    /// The name.
    pub fn name(self) -> &'a [u8] {
        self.name
    }

    /// The encoding of the name.
    pub fn charset(self) -> Charset {
        self.charset
    }

    /// The creation index, in a group that tracks them.
    pub fn creation_index(self) -> Option<u64> {
        self.creation_index
    }

    /// What the link leads to.
    pub fn target(self) -> LinkTargetRef<'a> {
        self.target
    }
}

/// A link message up to its name.
#[derive(Clone, Debug)]
pub struct LinkHead {
    flags: u8,
    class: u8,
    charset: Charset,
    /// The creation index.
    pub creation_index: Option<u64>,
    /// Where the name lies in the body.
    pub name: Range<usize>,
}

/// What follows a link's name. The ranges count from the end of the name.
#[derive(Clone, Debug)]
pub enum LinkValue {
    /// An address.
    Hard(u64),
    /// A path.
    Soft(Range<usize>),
    /// A file name and a path, each ended by a NUL.
    External(Range<usize>),
    /// A class and its data.
    User(u8, Range<usize>),
}

impl LinkHead {
    /// Neither a head nor the fixed part behind the name is longer.
    pub const MAX_SIZE: usize = 20;

    /// Parses the first bytes of a body of `size` bytes.
    #[inline]
    pub fn parse(head: &[u8], size: usize, context: Context) -> Result<Self> {
        wire::parse(head, context, Structure::Link, |input| {
            let (input, _) = wire::version(input, 1, 1)?;
            let known = NAME_WIDTH | HAS_CREATION_INDEX | HAS_CLASS | HAS_CHARSET;
            let (input, flags) = wire::flags(input, known)?;
            let (at_name_len, (class, creation_index, charset)) = (
                cond(flags & HAS_CLASS != 0, class),
                cond(flags & HAS_CREATION_INDEX != 0, le_u64),
                cond(flags & HAS_CHARSET != 0, charset),
            )
                .parse(input)?;
            let (rest, name_len) = wire::uint(at_name_len, 1 << (flags & NAME_WIDTH))?;
            ensure(name_len != 0, at_name_len, Reason::Name, name_len)?;
            let name = wire::range(rest, head, size, name_len)?;
            let (class, charset) = (class.unwrap_or(HARD), charset.unwrap_or(Charset::ASCII));
            Ok((rest, Self { flags, class, charset, creation_index, name }))
        })
    }

    /// Parses the first of the `size` bytes behind the name.
    #[inline]
    pub fn value(&self, tail: &[u8], size: usize, context: Context) -> Result<LinkValue> {
        wire::parse(tail, context, Structure::Link, |input| {
            if self.class == HARD {
                let (rest, address) = wire::defined_address(input, context)?;
                return Ok((rest, LinkValue::Hard(address)));
            }
            let (rest, len) = le_u16(input)?;
            let range = wire::range(rest, tail, size, len)?;
            ensure(len != 0 || self.class > EXTERNAL, input, Reason::Name, len)?;
            let value = match self.class {
                SOFT => LinkValue::Soft(range),
                EXTERNAL => {
                    let (names, _version_and_flags) = wire::version(rest, 0, 0)?;
                    LinkValue::External(wire::consumed(tail, names).len()..range.end)
                }
                class => LinkValue::User(class, range),
            };
            Ok((rest, value))
        })
    }
}

fn class(input: &[u8]) -> Parsed<'_, u8> {
    let (rest, class) = byte(input)?;
    ensure(matches!(class, HARD | SOFT | EXTERNAL..), input, Reason::Class, class)?;
    Ok((rest, class))
}

fn charset(input: &[u8]) -> Parsed<'_, Charset> {
    let (rest, code) = byte(input)?;
    ensure(code <= Charset::UTF8.0, input, Reason::Class, code)?;
    Ok((rest, Charset(code)))
}
