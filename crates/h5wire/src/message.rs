//! Header messages: section IV.A.2 of the specification.
//!
//! [`MessageRef::parse`] gives the typed view of any message. Each view also has a `parse` of its
//! own, for bodies that come from elsewhere. Bytes behind a message's content are ignored.

pub(crate) mod attribute;
mod body;
mod dataspace;
pub(crate) mod datatype;
pub(crate) mod extension;
mod external_files;
pub(crate) mod fill_value;
pub(crate) mod filters;
mod info;
mod kind;
pub(crate) mod layout;
pub(crate) mod link;
mod pointers;
pub(crate) mod symbol_table;
mod time;

pub use attribute::AttributeRef;
pub use body::{MessageBodyRef, MessageRef};
pub use dataspace::{DataspaceKind, DataspaceRef, MaxDims};
pub use datatype::{
    ArrayRef, ByteOrder, Charset, DatatypeClass, DatatypeEvent, DatatypeKind, DatatypeRef,
    DatatypeWalk, EnumMembers, EnumRef, FloatType, IntegerType, MemberRef, Members, Normalization,
    NumberType, ReferenceType, StringPadding, StringType,
};
pub use extension::{BTreeK, CacheImage, DriverInfoRef, FileSpaceInfoRef, SharedTable};
pub use external_files::{ExternalFile, ExternalFiles, ExternalFilesRef};
pub use fill_value::{AllocationTime, FillTime, FillValueRef};
pub use filters::{FilterId, FilterPipelineRef, FilterRef, Filters};
pub use info::{DenseStorage, GroupInfo, StorageInfo};
pub use kind::{MessageFlags, MessageKind};
pub use layout::{
    ChunkIndex, ChunkedRef, ExtensibleArrayParameters, LayoutDims, LayoutRef, StorageRef,
};
pub use link::{LinkRef, LinkTargetRef};
pub use pointers::{Continuation, MaybeShared, SharedMessage};
pub use symbol_table::SymbolTable;
