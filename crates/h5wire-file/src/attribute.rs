//! Attributes.

use alloc::sync::Arc;
use core::fmt;

use h5wire_reader::internal::methods::*;

use crate::dataset::Extent;
use crate::datatype::DatatypeMethods;
use crate::device::{Device, Span};
use crate::{Datatype, Elements, FromElements, Object, Result, Text};

/// A named value of an object.
#[derive(Clone)]
pub struct Attribute(Arc<Opened>);

struct Opened {
    owner: Object,
    reader: h5wire_reader::Attribute<'static, ()>,
    name: Text,
    datatype: Arc<Datatype>,
    extent: Extent,
}

impl fmt::Debug for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<attribute {:?} of {:?}>", self.name(), self.owner().path())
    }
}

impl Attribute {
    pub(crate) fn new(
        owner: &Object,
        name: Text,
        found: h5wire_reader::Attribute<'_, Device>,
    ) -> Result<Self> {
        let parts = || {
            let datatype = Datatype::read(found.datatype()?, owner.reader().file().context())?;
            found.with_stride(datatype.stride())?;
            Ok((datatype.into(), Extent::read(found.dataspace()?)?))
        };
        let (datatype, extent) =
            parts().map_err(|error: crate::Error| error.about(owner.attribute_subject(&name)))?;
        let (owner, reader) = (owner.clone(), found.rebind(&()));
        Ok(Self(Arc::new(Opened { owner, reader, name, datatype, extent })))
    }

    /// The name.
    pub fn name(&self) -> &Text {
        &self.0.name
    }

    /// The object that has the attribute.
    pub fn owner(&self) -> &Object {
        &self.0.owner
    }

    /// The type of the values.
    pub fn datatype(&self) -> &Datatype {
        &self.0.datatype
    }

    /// The size of each dimension. A scalar and a null dataspace have none.
    pub fn shape(&self) -> &[u64] {
        &self.0.extent.shape
    }

    /// Whether the dataspace is null, and so holds no value. That is h5py's `Empty`.
    pub fn is_null(&self) -> bool {
        self.0.extent.is_null
    }

    /// The values, for a read with more choices than [`read`](Self::read) has.
    pub fn elements(&self) -> Elements {
        Elements::of_attribute(self.clone(), self.0.datatype.clone())
    }

    /// Reads the one value, or a `Vec` or an array of them all. See [`Elements::read`].
    pub fn read<T: FromElements>(&self) -> Result<T> {
        self.elements().read()
    }

    pub(crate) fn reader(&self) -> h5wire_reader::Attribute<'_, Device> {
        self.0.reader.rebind(self.owner().file().device())
    }

    pub(crate) fn data(&self) -> Result<Span<'_>> {
        Ok(self.reader().with_stride(self.datatype().stride())?)
    }
}
