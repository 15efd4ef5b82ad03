//! The attribute message.

use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::internal::codes::attribute::{SHARED_DATASPACE, SHARED_DATATYPE};
use h5wire::internal::codes::pointer::{COMMITTED, IN_HEAP};
use h5wire::internal::methods::*;
use h5wire::message::{AttributeRef, Charset, MaybeShared, SharedMessage, StringPadding};

use super::{Dataspace, Datatype, MessageBody, validated};
use crate::writer::{Writer, flag, known_version, needs_version};
use crate::{FormatError, FormatResult};

/// What libhdf5 writes for a pointer to a committed datatype.
pub(super) const USUAL_POINTER_VERSION: u8 = 2;

/// A named array of values on an object. [`ObjectHeader::add_attribute`] attaches it.
///
/// [`ObjectHeader::add_attribute`]: crate::ObjectHeader::add_attribute
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// 1 to 3. A shared datatype or dataspace needs 2, and a name in UTF-8 needs 3.
    pub version: u8,
    /// The name, without its NUL.
    pub name: Vec<u8>,
    /// The encoding of the name.
    pub charset: Charset,
    /// The type of the values.
    pub datatype: MaybeShared<Datatype>,
    /// The shape of the values.
    pub dataspace: MaybeShared<Dataspace>,
    /// The values, in row-major order and in the datatype's byte order.
    pub data: Vec<u8>,
    /// The versions in which the view had its shared datatype and dataspace.
    pointer_versions: [u8; 2],
}

impl Attribute {
    /// An attribute whose `data` has one `datatype` for each element of `dataspace`. A name
    /// beyond ASCII is marked as UTF-8.
    pub fn new(
        name: impl Into<Vec<u8>>,
        datatype: Datatype,
        dataspace: Dataspace,
        data: Vec<u8>,
    ) -> FormatResult<Self> {
        let name = name.into();
        let (version, charset) =
            if name.is_ascii() { (1, Charset::ASCII) } else { (3, Charset::UTF8) };
        let (datatype, dataspace) = (MaybeShared::Inline(datatype), MaybeShared::Inline(dataspace));
        let pointer_versions = [USUAL_POINTER_VERSION; 2];
        let attribute =
            Self { version, name, charset, datatype, dataspace, data, pointer_versions };
        validated(attribute, MessageBody::Attribute)
    }

    /// An attribute that holds one UTF-8 string, of fixed size.
    pub fn text(name: impl Into<Vec<u8>>, text: &str) -> FormatResult<Self> {
        let data = [crate::writer::without_nul(text.as_bytes())?, &[0]].concat();
        let size = u32::try_from(data.len()).map_err(FormatError::unsupported)?;
        let datatype = Datatype::string(size, StringPadding::NUL_TERMINATED, Charset::UTF8)?;
        Self::new(name, datatype, Dataspace::scalar(), data)
    }

    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        let version = known_version(self.version, 1, 3)?;
        let flags = flag(matches!(self.datatype, MaybeShared::Shared(_)), SHARED_DATATYPE)
            | flag(matches!(self.dataspace, MaybeShared::Shared(_)), SHARED_DATASPACE);
        if flags != 0 {
            needs_version(2, version, "an attribute with a shared part")?;
        }
        if self.charset != Charset::ASCII {
            needs_version(3, version, "an attribute whose name is not marked as ASCII")?;
        }
        self.check_data_size()?;

        let [mut name, mut datatype, mut dataspace] = [(); 3].map(|()| out.sibling());
        let [datatype_version, dataspace_version] = self.pointer_versions;
        name.c_string(&self.name)?;
        match &self.datatype {
            MaybeShared::Inline(inline) => datatype.put(inline.bytes()),
            MaybeShared::Shared(at) => write_pointer(&mut datatype, *at, datatype_version)?,
        }
        match &self.dataspace {
            MaybeShared::Inline(inline) => inline.write(&mut dataspace)?,
            MaybeShared::Shared(at) => write_pointer(&mut dataspace, *at, dataspace_version)?,
        }

        let parts = [name.bytes, datatype.bytes, dataspace.bytes];
        out.put(&[version, flags]);
        parts.iter().try_for_each(|part| out.uint(part.len(), 2, "a part of an attribute"))?;
        out.bytes.extend((version == 3).then_some(self.charset.0));
        for part in &parts {
            out.put(part);
            if version == 1 {
                out.align8(0);
            }
        }
        out.put(&self.data);
        Ok(())
    }

    fn check_data_size(&self) -> FormatResult<()> {
        let (MaybeShared::Inline(datatype), MaybeShared::Inline(dataspace)) =
            (&self.datatype, &self.dataspace)
        else {
            return Ok(());
        };
        let size = dataspace.element_count().and_then(|n| (checked(n) * datatype.size()).to());
        if size == Some(self.data.len()) {
            return Ok(());
        }
        Err(FormatError::invalid(format_args!(
            "{} bytes are not the shape {:?} of elements of {} bytes",
            self.data.len(),
            dataspace.dims,
            datatype.size()
        )))
    }
}

pub(super) fn write_pointer(
    out: &mut Writer,
    pointer: SharedMessage,
    version: u8,
) -> FormatResult<()> {
    match pointer {
        SharedMessage::Header(address) if version == 1 => {
            out.put(&[version]);
            out.align8(0);
            out.length(0)?;
            out.address(address)
        }
        SharedMessage::Header(address) => {
            out.put(&[version, COMMITTED]);
            out.address(address)
        }
        SharedMessage::Heap(id) => {
            out.put(&[3, IN_HEAP]);
            out.put(&id);
            Ok(())
        }
        _ => Err(FormatError::unsupported("this kind of shared message")),
    }
}

fn copy_part<V, T: From<V>>(part: MaybeShared<V>, stored_version: u8) -> (MaybeShared<T>, u8) {
    match part {
        MaybeShared::Inline(view) => (MaybeShared::Inline(view.into()), USUAL_POINTER_VERSION),
        MaybeShared::Shared(pointer) => (MaybeShared::Shared(pointer), stored_version),
    }
}

impl From<AttributeRef<'_>> for Attribute {
    fn from(view: AttributeRef<'_>) -> Self {
        let [datatype_version, dataspace_version] = view.pointer_versions();
        let (datatype, datatype_version) = copy_part(view.datatype(), datatype_version);
        let (dataspace, dataspace_version) = copy_part(view.dataspace(), dataspace_version);
        Self {
            version: view.version(),
            name: view.name().into(),
            charset: view.charset(),
            datatype,
            dataspace,
            data: view.data().into(),
            pointer_versions: [datatype_version, dataspace_version],
        }
    }
}
