//! The attribute message.

use core::ops::Range;

use zerocopy::little_endian::U16;

use super::{Charset, DataspaceRef, DatatypeRef, MaybeShared, SharedMessage};
use crate::internal::codes::attribute::{SHARED_DATASPACE, SHARED_DATATYPE};
use crate::internal::{Bounded, checked};
use crate::wire::{self, byte, ensure};
use crate::{Context, Error, Reason, Result, Structure};

/// An attribute message, of version 1 to 3: section IV.A.2.m of the specification.
///
/// ```
/// use h5wire::message::AttributeRef;
///
/// let head = [2, 0, 6, 0, 8, 0, 4, 0];
/// let (string_type, scalar) = ([0x13, 1, 0, 0, 6, 0, 0, 0], [2, 0, 0, 0]);
/// let body = [&head[..], b"units\0", &string_type, &scalar, b"kelvin"].concat();
/// let attribute = AttributeRef::parse(&body, Default::default())?;
/// assert_eq!(attribute.name(), b"units");
/// assert_eq!(attribute.data(), b"kelvin");
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct AttributeRef<'a> {
    pointer_versions: [u8; 2],
    version: u8,
    charset: Charset,
    name: &'a [u8],
    datatype: MaybeShared<DatatypeRef<'a>>,
    dataspace: MaybeShared<DataspaceRef<'a>>,
    data: &'a [u8],
}

impl<'a> AttributeRef<'a> {
    /// Parses a message's body.
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        let head = AttributeHead::parse(body, body.len(), context)?;
        let part = |range| body.get(range).unwrap_or_default();
        let fault =
            |reason, at| Error::new(Structure::Attribute, reason, context.skip(at).offset());
        let name = part(head.name.clone());
        if name.contains(&0) {
            return Err(fault(Reason::Name, head.name.start));
        }
        let first_byte = |part: &Range<usize>| body.get(part.start).copied().unwrap_or(0);
        let pointer_versions = [first_byte(&head.datatype), first_byte(&head.dataspace)];
        let at = |range: Range<usize>| (part(range.clone()), context.skip(range.start));
        let datatype =
            maybe_shared(head.has_shared_datatype, at(head.datatype), DatatypeRef::parse)?;
        let dataspace =
            maybe_shared(head.has_shared_dataspace, at(head.dataspace), DataspaceRef::parse)?;
        let mut data = part(head.data_start..body.len());
        if let (MaybeShared::Inline(datatype), MaybeShared::Inline(space)) = (datatype, dataspace) {
            let size = space.element_count().and_then(|n| (checked(n) * datatype.size()).get());
            let size = size.ok_or(fault(Reason::Overflow, head.data_start))?;
            let values = checked(size).to().and_then(|size: usize| data.get(..size));
            data = values.ok_or(fault(Reason::Truncated, head.data_start).with(size))?;
        }
        Ok(Self {
            pointer_versions,
            version: head.version,
            charset: head.charset,
            name,
            datatype,
            dataspace,
            data,
        })
    }

    /// The version.
    pub fn version(self) -> u8 {
        self.version
    }

    /// The versions of the datatype's and the dataspace's pointers, where they are shared.
    pub(crate) fn pointer_versions(self) -> [u8; 2] {
        self.pointer_versions
    }

    /// The name, without its NUL.
    pub fn name(self) -> &'a [u8] {
        self.name
    }

    /// The encoding of the name.
    pub fn charset(self) -> Charset {
        self.charset
    }

    /// The type of the values.
    pub fn datatype(self) -> MaybeShared<DatatypeRef<'a>> {
        self.datatype
    }

    /// The shape of the values.
    pub fn dataspace(self) -> MaybeShared<DataspaceRef<'a>> {
        self.dataspace
    }

    /// The values. If the datatype or the dataspace is shared, their size is not known here, and
    /// this is the rest of the body.
    pub fn data(self) -> &'a [u8] {
        self.data
    }
}

fn maybe_shared<'a, T>(
    is_shared: bool,
    (bytes, context): (&'a [u8], Context),
    parse: fn(&'a [u8], Context) -> Result<T>,
) -> Result<MaybeShared<T>> {
    if is_shared {
        SharedMessage::parse(bytes, context).map(MaybeShared::Shared)
    } else {
        parse(bytes, context).map(MaybeShared::Inline)
    }
}

/// An attribute message up to its name, which says where its parts lie in the body.
#[derive(Clone, Debug)]
pub struct AttributeHead {
    version: u8,
    charset: Charset,
    /// Whether the datatype is a pointer.
    pub has_shared_datatype: bool,
    /// Whether the dataspace is a pointer.
    pub has_shared_dataspace: bool,
    /// The name, without its NUL.
    pub name: Range<usize>,
    /// The datatype.
    pub datatype: Range<usize>,
    /// The dataspace.
    pub dataspace: Range<usize>,
    /// The start of the values.
    pub data_start: usize,
}

impl AttributeHead {
    /// No head is longer.
    pub const MAX_SIZE: usize = 9;

    /// Parses the first bytes of a body of `size` bytes.
    #[inline]
    pub fn parse(head: &[u8], size: usize, context: Context) -> Result<Self> {
        wire::parse(head, context, Structure::Attribute, |input| {
            let (input, version) = wire::version(input, 1, 3)?;
            let (at_sizes, flags) = match version {
                1 => (byte(input)?.0, 0),
                _ => wire::flags(input, SHARED_DATATYPE | SHARED_DATASPACE)?,
            };
            let (input, sizes) = wire::record::<[U16; 3]>(at_sizes)?;
            let (name_size, datatype_size, dataspace_size) =
                (sizes[0].get(), sizes[1].get(), sizes[2].get());
            let (rest, charset) = wire::optional(input, version == 3, byte)?;
            // The size counts the NUL, and a name is never empty.
            ensure(name_size > 1, at_sizes, Reason::Name, name_size)?;
            // Only version 1 pads its parts, to 8 bytes.
            // Three 16-bit sizes and their padding cannot overflow a `usize` of 32 bits.
            let padding = if version == 1 { 7 } else { 0 };
            let mut next = wire::consumed(head, rest).len();
            let mut part = |len: u16| {
                let part = next..(Bounded(next) + usize::from(len)).0;
                next = (Bounded(part.end) + padding).0 & !padding;
                part
            };
            let (name, datatype, dataspace) =
                (part(name_size), part(datatype_size), part(dataspace_size));
            ensure(next <= size, head, Reason::Truncated, next as u64)?;
            let head = Self {
                version,
                charset: charset.map_or(Charset::ASCII, Charset),
                has_shared_datatype: flags & SHARED_DATATYPE != 0,
                has_shared_dataspace: flags & SHARED_DATASPACE != 0,
                name: name.start..(Bounded(name.end) - 1).0,
                datatype,
                dataspace,
                data_start: next,
            };
            Ok((rest, head))
        })
    }
}
