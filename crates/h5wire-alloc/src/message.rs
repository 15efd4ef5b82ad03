//! Owned header messages, and their encoders.
//!
//! A message comes from its view or from a constructor, which picks the oldest version that
//! libhdf5 would write. Its fields, `version` among them, can then be changed. Encoding checks
//! them all: a value that the version cannot hold is an error.
//!
//! ```
//! use h5wire_alloc::message::{Attribute, Dataspace, Datatype, MessageBody};
//! use h5wire_alloc::h5wire::message::ByteOrder;
//! use h5wire_alloc::{FormatContext, ObjectFormat, ObjectHeader};
//!
//! let ctx = FormatContext::default_v3();
//! let int16 = Datatype::integer(2, true, ByteOrder::Little)?;
//! let mut range = Attribute::new("range", int16, Dataspace::simple(&[2])?, vec![0, 0, 9, 0])?;
//! range.version = 3;
//!
//! let mut header = ObjectHeader::new();
//! header.push(&MessageBody::Comment(b"calibrated".to_vec()), &ctx)?;
//! header.add_attribute(range, ObjectFormat::Modern, &ctx)?;
//! # Ok::<(), h5wire_alloc::FormatError>(())
//! ```

mod attribute;
mod dataspace;
mod datatype;
mod edit;
mod fill_value;
mod filters;
mod info;
mod layout;
mod link;
mod time;

use alloc::vec::Vec;

pub use attribute::Attribute;
pub use dataspace::Dataspace;
pub use datatype::Datatype;
pub use fill_value::FillValue;
pub use filters::{Filter, FilterPipeline};
use h5wire::message::{GroupInfo, MessageBodyRef, MessageFlags, MessageKind, StorageInfo};
pub use layout::{Layout, Storage};
pub use link::{Link, LinkTarget};

use crate::writer::Writer;
use crate::{FormatContext, FormatError, FormatResult};

/// The body of a header message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MessageBody {
    /// The shape of a dataset.
    Dataspace(Dataspace),
    /// Where a group keeps its links.
    LinkInfo(StorageInfo),
    /// The type of a dataset's elements, or a committed datatype.
    Datatype(Datatype),
    /// The fill value, in the form that predates [`FillValue`](Self::FillValue).
    OldFillValue(Vec<u8>),
    /// What unwritten elements hold.
    FillValue(FillValue),
    /// One link of a group.
    Link(Link),
    /// Where a dataset's elements are.
    Layout(Layout),
    /// A group's creation settings.
    GroupInfo(GroupInfo),
    /// The filters of a dataset's chunks.
    FilterPipeline(FilterPipeline),
    /// One attribute.
    Attribute(Attribute),
    /// A comment, without its NUL.
    Comment(Vec<u8>),
    /// The time of the last change, in seconds since 1970, stored as text. It holds the years 0
    /// to 9999.
    OldModificationTime(i64),
    /// The time of the last change, in seconds since 1970.
    ModificationTime(u32),
    /// Where an object keeps its attributes.
    AttributeInfo(StorageInfo),
    /// The number of hard links to an object with a version 2 header.
    ReferenceCount(u32),
}

impl MessageBody {
    /// Copies a view. `None` for a kind that has no owned form: keep such a body as bytes.
    pub fn from_view(body: MessageBodyRef<'_>) -> Option<Self> {
        Some(match body {
            MessageBodyRef::Dataspace(view) => Self::Dataspace(view.into()),
            MessageBodyRef::LinkInfo(info) => Self::LinkInfo(info),
            MessageBodyRef::Datatype(view) => Self::Datatype(view.into()),
            MessageBodyRef::OldFillValue(value) => Self::OldFillValue(value.into()),
            MessageBodyRef::FillValue(view) => Self::FillValue(view.into()),
            MessageBodyRef::Link(view) => Self::Link(view.try_into().ok()?),
            MessageBodyRef::Layout(view) => Self::Layout(view.try_into().ok()?),
            MessageBodyRef::GroupInfo(info) => Self::GroupInfo(info),
            MessageBodyRef::FilterPipeline(view) => Self::FilterPipeline(view.into()),
            MessageBodyRef::Attribute(view) => Self::Attribute(view.into()),
            MessageBodyRef::Comment(text) => Self::Comment(text.into()),
            MessageBodyRef::OldModificationTime(seconds) => Self::OldModificationTime(seconds),
            MessageBodyRef::ModificationTime(seconds) => Self::ModificationTime(seconds),
            MessageBodyRef::AttributeInfo(info) => Self::AttributeInfo(info),
            MessageBodyRef::ReferenceCount(count) => Self::ReferenceCount(count),
            _ => return None,
        })
    }

    /// The type that the message's envelope states.
    pub fn kind(&self) -> MessageKind {
        match self {
            Self::Dataspace(_) => MessageKind::DATASPACE,
            Self::LinkInfo(_) => MessageKind::LINK_INFO,
            Self::Datatype(_) => MessageKind::DATATYPE,
            Self::OldFillValue(_) => MessageKind::OLD_FILL_VALUE,
            Self::FillValue(_) => MessageKind::FILL_VALUE,
            Self::Link(_) => MessageKind::LINK,
            Self::Layout(_) => MessageKind::LAYOUT,
            Self::GroupInfo(_) => MessageKind::GROUP_INFO,
            Self::FilterPipeline(_) => MessageKind::FILTER_PIPELINE,
            Self::Attribute(_) => MessageKind::ATTRIBUTE,
            Self::Comment(_) => MessageKind::COMMENT,
            Self::OldModificationTime(_) => MessageKind::OLD_MODIFICATION_TIME,
            Self::ModificationTime(_) => MessageKind::MODIFICATION_TIME,
            Self::AttributeInfo(_) => MessageKind::ATTRIBUTE_INFO,
            Self::ReferenceCount(_) => MessageKind::REFERENCE_COUNT,
        }
    }

    /// Encodes the body, with zeros in its reserved bytes and no padding behind it.
    ///
    /// # Errors
    ///
    /// [`FormatError::UnsupportedFeature`] for a value that the version or the file's field widths
    /// cannot hold, [`FormatError::InvalidVersion`] for a version that does not exist, and
    /// [`FormatError::InvalidData`] for whatever the message's view would refuse.
    pub fn encode(&self, ctx: &FormatContext) -> FormatResult<Vec<u8>> {
        let mut writer = Writer::new(ctx)?;
        let out = &mut writer;
        match self {
            Self::Dataspace(dataspace) => dataspace.write(out)?,
            Self::LinkInfo(info) => info::write_storage(out, info, info::LINK_INDEX_WIDTH)?,
            Self::Datatype(datatype) => out.put(datatype.bytes()),
            Self::OldFillValue(value) => fill_value::write_value(out, value)?,
            Self::FillValue(fill) => fill.write(out)?,
            Self::Link(link) => link.write(out)?,
            Self::Layout(layout) => layout.write(out)?,
            Self::GroupInfo(info) => info::write_group(out, info),
            Self::FilterPipeline(pipeline) => pipeline.write(out)?,
            Self::Attribute(attribute) => attribute.write(out)?,
            Self::Comment(text) => out.c_string(text)?,
            Self::OldModificationTime(seconds) => time::write_text(out, *seconds)?,
            Self::ModificationTime(seconds) => {
                out.put([[1, 0, 0, 0], seconds.to_le_bytes()].as_flattened());
            }
            Self::AttributeInfo(info) => {
                info::write_storage(out, info, info::ATTRIBUTE_INDEX_WIDTH)?
            }
            Self::ReferenceCount(count) => {
                out.put(&[0]);
                out.put(&count.to_le_bytes());
            }
        }
        // The rules of the format are written once, in the views.
        MessageBodyRef::parse(self.kind(), MessageFlags::default(), &writer.bytes, writer.context)
            .map_err(FormatError::refused)?;
        Ok(writer.bytes)
    }
}

/// How a constructor checks its result: by encoding it with the widest fields.
fn validated<T: Clone>(value: T, message: fn(T) -> MessageBody) -> FormatResult<T> {
    message(value.clone()).encode(&FormatContext::default_v3()).map(|_| value)
}
