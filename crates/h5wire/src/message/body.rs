//! A message of any type, and the step to its typed view.

use super::{
    AttributeRef, BTreeK, CacheImage, Continuation, DataspaceRef, DatatypeRef, DriverInfoRef,
    ExternalFilesRef, FileSpaceInfoRef, FillValueRef, FilterPipelineRef, GroupInfo, LayoutRef,
    LinkRef, MessageFlags, MessageKind, SharedMessage, SharedTable, StorageInfo, SymbolTable, time,
};
use crate::header::envelope::Envelope;
use crate::wire;
use crate::{Context, Result, Structure};

/// A message in a header chunk. Its body is not looked at until [`parse`](Self::parse).
#[derive(Clone, Copy, Debug)]
pub struct MessageRef<'a> {
    envelope: Envelope,
    body: &'a [u8],
    context: Context,
}

impl<'a> MessageRef<'a> {
    #[inline]
    pub(crate) fn new(envelope: Envelope, body: &'a [u8], context: Context) -> Self {
        Self { envelope, body, context }
    }

    /// The type.
    #[inline]
    pub fn kind(self) -> MessageKind {
        self.envelope.kind
    }

    /// The flags.
    #[inline]
    pub fn flags(self) -> MessageFlags {
        self.envelope.flags
    }

    /// The creation index, in a header that tracks them.
    #[inline]
    pub fn creation_index(self) -> Option<u16> {
        self.envelope.creation_index
    }

    /// The body, with its padding.
    #[inline]
    pub fn body(self) -> &'a [u8] {
        self.body
    }

    /// Where the body starts.
    #[inline]
    pub fn offset(self) -> u64 {
        self.context.offset()
    }

    /// The context for parsing the body.
    #[inline]
    pub fn context(self) -> Context {
        self.context
    }

    /// The typed view of the body.
    pub fn parse(self) -> Result<MessageBodyRef<'a>> {
        MessageBodyRef::parse(self.kind(), self.flags(), self.body, self.context)
    }
}

/// The typed view of a message's body.
///
/// ```
/// use h5wire::Context;
/// use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind};
///
/// let (kind, flags) = (MessageKind::COMMENT, MessageFlags::default());
/// let body = MessageBodyRef::parse(kind, flags, b"calibrated\0", Context::default())?;
/// assert!(matches!(body, MessageBodyRef::Comment(b"calibrated")));
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum MessageBodyRef<'a> {
    /// Unused space.
    Nil,
    /// The shape of a dataset.
    Dataspace(DataspaceRef<'a>),
    /// Where a group keeps its links.
    LinkInfo(StorageInfo),
    /// The type of a dataset's elements, or a committed datatype.
    Datatype(DatatypeRef<'a>),
    /// The fill value, in the form that predates [`FillValue`](Self::FillValue).
    OldFillValue(&'a [u8]),
    /// What unwritten elements hold.
    FillValue(FillValueRef<'a>),
    /// One link of a group.
    Link(LinkRef<'a>),
    /// The other files that hold a dataset's elements.
    ExternalFiles(ExternalFilesRef<'a>),
    /// Where a dataset's elements are.
    Layout(LayoutRef<'a>),
    /// A group's creation settings.
    GroupInfo(GroupInfo),
    /// The filters of a dataset's chunks.
    FilterPipeline(FilterPipelineRef<'a>),
    /// One attribute.
    Attribute(AttributeRef<'a>),
    /// A comment, without its NUL.
    Comment(&'a [u8]),
    /// The time of the last change, from the old text form, in seconds since 1970.
    OldModificationTime(i64),
    /// Where the file's shared messages are indexed.
    SharedTable(SharedTable),
    /// Another chunk of this header.
    Continuation(Continuation),
    /// Where an old-style group keeps its links.
    SymbolTable(SymbolTable),
    /// The time of the last change, in seconds since 1970.
    ModificationTime(u32),
    /// The sizes of the file's version 1 B-tree nodes.
    BTreeK(BTreeK),
    /// The settings of the file driver.
    DriverInfo(DriverInfoRef<'a>),
    /// Where an object keeps its attributes.
    AttributeInfo(StorageInfo),
    /// The number of hard links to the object.
    ReferenceCount(u32),
    /// How the file manages free space.
    FileSpaceInfo(FileSpaceInfoRef<'a>),
    /// Where the metadata cache image lies.
    CacheImage(CacheImage),
    /// A pointer that stands in for the message.
    Shared(SharedMessage),
    /// The body of a message whose type the format does not define, or of outdated file space info.
    Unknown(&'a [u8]),
}

impl<'a> MessageBodyRef<'a> {
    /// Parses `body` as a message of this type, with these flags.
    pub fn parse(
        kind: MessageKind,
        flags: MessageFlags,
        body: &'a [u8],
        context: Context,
    ) -> Result<Self> {
        use MessageKind as Kind;
        if flags.contains(MessageFlags::SHARED) && kind.is_shareable() {
            return SharedMessage::parse(body, context).map(Self::Shared);
        }
        match kind {
            Kind::NIL => Ok(Self::Nil),
            Kind::DATASPACE => DataspaceRef::parse(body, context).map(Self::Dataspace),
            Kind::LINK_INFO => StorageInfo::parse_link_info(body, context).map(Self::LinkInfo),
            Kind::DATATYPE => DatatypeRef::parse(body, context).map(Self::Datatype),
            Kind::OLD_FILL_VALUE => {
                super::fill_value::old_fill_value(body, context).map(Self::OldFillValue)
            }
            Kind::FILL_VALUE => FillValueRef::parse(body, context).map(Self::FillValue),
            Kind::LINK => LinkRef::parse(body, context).map(Self::Link),
            Kind::EXTERNAL_FILES => ExternalFilesRef::parse(body, context).map(Self::ExternalFiles),
            Kind::LAYOUT => LayoutRef::parse(body, context).map(Self::Layout),
            Kind::GROUP_INFO => GroupInfo::parse(body, context).map(Self::GroupInfo),
            Kind::FILTER_PIPELINE => {
                FilterPipelineRef::parse(body, context).map(Self::FilterPipeline)
            }
            Kind::ATTRIBUTE => AttributeRef::parse(body, context).map(Self::Attribute),
            Kind::COMMENT => {
                wire::parse(body, context, Structure::Comment, wire::c_string).map(Self::Comment)
            }
            Kind::OLD_MODIFICATION_TIME => {
                time::old_modification_time(body, context).map(Self::OldModificationTime)
            }
            Kind::SHARED_TABLE => SharedTable::parse(body, context).map(Self::SharedTable),
            Kind::CONTINUATION => Continuation::parse(body, context).map(Self::Continuation),
            Kind::SYMBOL_TABLE => SymbolTable::parse(body, context).map(Self::SymbolTable),
            Kind::MODIFICATION_TIME => {
                time::modification_time(body, context).map(Self::ModificationTime)
            }
            Kind::BTREE_K => BTreeK::parse(body, context).map(Self::BTreeK),
            Kind::DRIVER_INFO => DriverInfoRef::parse(body, context).map(Self::DriverInfo),
            Kind::ATTRIBUTE_INFO => {
                StorageInfo::parse_attribute_info(body, context).map(Self::AttributeInfo)
            }
            Kind::REFERENCE_COUNT => reference_count(body, context).map(Self::ReferenceCount),
            // A library that did not know free-space managers changed the file. libhdf5 then
            // ignores this message, and old files have it in forms that no version describes.
            Kind::FILE_SPACE_INFO if !flags.contains(MessageFlags::WAS_UNKNOWN) => {
                FileSpaceInfoRef::parse(body, context).map(Self::FileSpaceInfo)
            }
            Kind::CACHE_IMAGE => CacheImage::parse(body, context).map(Self::CacheImage),
            _ => Ok(Self::Unknown(body)),
        }
    }
}

fn reference_count(body: &[u8], context: Context) -> Result<u32> {
    wire::parse(body, context, Structure::ReferenceCount, |input| {
        wire::le_u32(wire::version(input, 0, 0)?.0)
    })
}
