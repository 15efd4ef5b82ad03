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
mod extension;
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
pub use extension::{ExternalFile, ExternalFiles, FileSpaceInfo};
pub use fill_value::FillValue;
pub use filters::{Filter, FilterPipeline};
use h5wire::message::{
    BTreeK, Continuation, GroupInfo, MessageBodyRef, MessageFlags, MessageKind, StorageInfo,
    SymbolTable,
};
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
    /// The other files that hold a dataset's elements.
    ExternalFiles(ExternalFiles),
    /// Where the file's [shared messages](crate::index::SharedMessages) are indexed.
    SharedTable {
        /// The address of the table.
        address: u64,
        /// The number of indexes in it.
        index_count: u8,
    },
    /// Another chunk of this header. The planners add these themselves.
    Continuation(Continuation),
    /// Where an old-style group keeps its links.
    SymbolTable(SymbolTable),
    /// The sizes of the file's version 1 B-tree nodes.
    BTreeK(BTreeK),
    /// The settings of the file driver.
    DriverInfo {
        /// The driver's name, such as `NCSAfami`.
        name: [u8; 8],
        /// The driver's own settings.
        data: Vec<u8>,
    },
    /// How the file manages its free space.
    FileSpaceInfo(FileSpaceInfo),
    /// Where the image of the metadata cache is.
    CacheImage {
        /// Its address, once it is written.
        address: Option<u64>,
        /// Its length.
        length: u64,
    },
}

impl MessageBody {
    /// Copies a view. `None` for a NIL, a [shared](crate::ObjectHeaderMessage::shared) or an unknown
    /// message: keep such a body as bytes.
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
            MessageBodyRef::ExternalFiles(view) => Self::ExternalFiles(view.into()),
            MessageBodyRef::SharedTable(table) => {
                Self::SharedTable { address: table.address, index_count: table.index_count }
            }
            MessageBodyRef::Continuation(next) => Self::Continuation(next),
            MessageBodyRef::SymbolTable(table) => Self::SymbolTable(table),
            MessageBodyRef::BTreeK(sizes) => Self::BTreeK(sizes),
            MessageBodyRef::DriverInfo(view) => {
                Self::DriverInfo { name: view.name(), data: view.data().into() }
            }
            MessageBodyRef::FileSpaceInfo(view) => Self::FileSpaceInfo(view.into()),
            MessageBodyRef::CacheImage(image) => {
                Self::CacheImage { address: image.address, length: image.length }
            }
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
            Self::ExternalFiles(_) => MessageKind::EXTERNAL_FILES,
            Self::SharedTable { .. } => MessageKind::SHARED_TABLE,
            Self::Continuation(_) => MessageKind::CONTINUATION,
            Self::SymbolTable(_) => MessageKind::SYMBOL_TABLE,
            Self::BTreeK(_) => MessageKind::BTREE_K,
            Self::DriverInfo { .. } => MessageKind::DRIVER_INFO,
            Self::FileSpaceInfo(_) => MessageKind::FILE_SPACE_INFO,
            Self::CacheImage { .. } => MessageKind::CACHE_IMAGE,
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
            Self::ExternalFiles(files) => files.write(out)?,
            Self::SharedTable { address, index_count } => {
                out.put(&[0]);
                out.address(*address)?;
                out.put(&[*index_count]);
            }
            Self::Continuation(next) => {
                out.address(next.address).and_then(|()| out.length(next.length))?
            }
            Self::SymbolTable(table) => {
                out.address(table.btree).and_then(|()| out.address(table.heap))?
            }
            Self::BTreeK(k) => {
                out.put(&[0]);
                out.put(
                    [k.chunk, k.group_internal, k.group_leaf].map(u16::to_le_bytes).as_flattened(),
                );
            }
            Self::DriverInfo { name, data } => {
                out.put(&[0]);
                out.put(name);
                out.uint(data.len(), 2, "the size of a driver's settings")?;
                out.put(data);
            }
            Self::FileSpaceInfo(info) => info.write(out)?,
            Self::CacheImage { address, length } => {
                out.put(&[0]);
                out.address(*address)?;
                out.length(*length)?;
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
