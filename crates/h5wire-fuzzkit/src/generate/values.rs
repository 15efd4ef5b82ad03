//! What the generator says that it wrote.

use h5wire_alloc::Reference;
use h5wire_alloc::message::Datatype;

/// A file, and the values in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// Each dataset and each attribute, once.
    pub arrays: Vec<WrittenArray>,
}

/// What reading a dataset or an attribute must give.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrittenArray {
    /// A path of the dataset, or of the attribute's object.
    pub path: String,
    /// The name of the attribute.
    pub attribute: Option<String>,
    /// The dimensions: none for a scalar, and `None` for a null dataspace.
    pub shape: Option<Vec<u64>>,
    /// The type of the elements.
    pub datatype: Datatype,
    /// The elements in row-major order. Unwritten ones are the fill value, or zeros.
    pub elements: Vec<Value>,
}

/// An element, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// As the file's datatype has it. An element that points nowhere else is one such value, even
    /// if it is a compound or an array.
    Bytes(Vec<u8>),
    /// A variable-length string.
    Text(String),
    /// The items of a sequence or an array, or the members of a compound.
    List(Vec<Value>),
    /// A reference, unless it is null.
    Reference(Option<Box<Reference>>),
}
