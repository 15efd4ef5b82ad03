//! The shapes and types of datasets and attributes.

use core::ffi::c_char;

use h5wire::message::{ByteOrder, DatatypeClass, NumberType};
use h5wire_reader::{Dataset, Datatype};

use crate::error::{Result, run};
use crate::file::{Device, Open};
use crate::memory::{self, Out};
use crate::work::Needs;
use crate::{h5wire_error, h5wire_file, h5wire_status};

/// The most dimensions that the format allows.
pub const H5WIRE_MAX_RANK: usize = 32;
const _: () = assert!(H5WIRE_MAX_RANK == h5wire::limits::MAX_RANK);

/// The class of a datatype. The numbers are those of H5Tget_class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum h5wire_class {
    /// A class that is newer than this header.
    H5WIRE_CLASS_OTHER = -1,
    /// Integers.
    H5WIRE_CLASS_INTEGER = 0,
    /// Floating-point numbers.
    H5WIRE_CLASS_FLOAT = 1,
    /// Times.
    H5WIRE_CLASS_TIME = 2,
    /// Strings, of fixed or variable length.
    H5WIRE_CLASS_STRING = 3,
    /// Bit fields.
    H5WIRE_CLASS_BITFIELD = 4,
    /// Uninterpreted bytes.
    H5WIRE_CLASS_OPAQUE = 5,
    /// Records.
    H5WIRE_CLASS_COMPOUND = 6,
    /// References.
    H5WIRE_CLASS_REFERENCE = 7,
    /// Enumerations.
    H5WIRE_CLASS_ENUM = 8,
    /// Sequences of any length.
    H5WIRE_CLASS_SEQUENCE = 9,
    /// Arrays.
    H5WIRE_CLASS_ARRAY = 10,
    /// Complex numbers.
    H5WIRE_CLASS_COMPLEX = 11,
}

/// The type of an element.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_datatype {
    /// The class.
    pub type_class: h5wire_class,
    /// Bytes in an element, as the file stores it.
    pub size: u32,
    /// Whether it can be read as numbers: an integer, a float, a bit field or an enumeration.
    pub is_number: bool,
    /// Whether it is a number that can be negative.
    pub is_signed: bool,
    /// Whether it is a number whose most significant byte comes first.
    pub is_big_endian: bool,
    /// Whether an element only points to its value, as a string or a sequence of any length does.
    pub is_variable_length: bool,
}

/// The shape and type of a dataset or an attribute.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct h5wire_info {
    /// The type of the elements.
    pub datatype: h5wire_datatype,
    /// The number of dimensions: 0 for a scalar and for a null dataspace.
    pub rank: u32,
    /// The number of elements: 1 for a scalar, 0 for a null dataspace, and UINT64_MAX if more.
    pub element_count: u64,
    /// The size of each dimension, slowest first.
    pub shape: [u64; H5WIRE_MAX_RANK],
    /// The shape of a dataset's data chunks; zeros if it has none.
    pub chunk_shape: [u64; H5WIRE_MAX_RANK],
    /// The working memory with which a read is fastest; 0 without filters. The file sets this
    /// number, so hold it against a limit before you allocate it.
    pub work_size: u64,
    /// The least working memory with which a read succeeds. Deflate, shuffle and Fletcher-32
    /// are streamed in at most 44 KiB, whatever the size of a chunk.
    pub least_work_size: u64,
}

fn datatype(datatype: &Datatype<'_, Device>) -> h5wire_datatype {
    use h5wire_class::*;
    let type_class = match datatype.class() {
        _ if datatype.is_string() => H5WIRE_CLASS_STRING,
        DatatypeClass::INTEGER => H5WIRE_CLASS_INTEGER,
        DatatypeClass::FLOAT => H5WIRE_CLASS_FLOAT,
        DatatypeClass::TIME => H5WIRE_CLASS_TIME,
        DatatypeClass::BITFIELD => H5WIRE_CLASS_BITFIELD,
        DatatypeClass::OPAQUE => H5WIRE_CLASS_OPAQUE,
        DatatypeClass::COMPOUND => H5WIRE_CLASS_COMPOUND,
        DatatypeClass::REFERENCE => H5WIRE_CLASS_REFERENCE,
        DatatypeClass::ENUM => H5WIRE_CLASS_ENUM,
        DatatypeClass::VARIABLE_LENGTH => H5WIRE_CLASS_SEQUENCE,
        DatatypeClass::ARRAY => H5WIRE_CLASS_ARRAY,
        DatatypeClass::COMPLEX => H5WIRE_CLASS_COMPLEX,
        _ => H5WIRE_CLASS_OTHER,
    };
    let (is_signed, order) = match datatype.number() {
        Some(NumberType::Integer(integer)) => (integer.is_signed, Some(integer.order)),
        Some(NumberType::Float(float)) => (true, Some(float.order)),
        _ => (false, None),
    };
    h5wire_datatype {
        type_class,
        size: datatype.size(),
        is_number: order.is_some(),
        is_signed,
        is_big_endian: order == Some(ByteOrder::Big),
        is_variable_length: datatype.class() == DatatypeClass::VARIABLE_LENGTH,
    }
}

pub(crate) fn padded(values: impl IntoIterator<Item = u64>) -> [u64; H5WIRE_MAX_RANK] {
    let mut values = values.into_iter().fuse();
    core::array::from_fn(|_| values.next().unwrap_or(0))
}

impl h5wire_info {
    fn new(element: &Datatype<'_, Device>, shape: &[u64], element_count: u64) -> Self {
        Self {
            datatype: datatype(element),
            rank: u32::try_from(shape.len()).unwrap_or(0),
            element_count,
            shape: padded(shape.iter().copied()),
            chunk_shape: [0; _],
            work_size: 0,
            least_work_size: 0,
        }
    }

    #[inline(never)]
    fn of_dataset(dataset: &Dataset<'_, Device>) -> Result<Self> {
        let (needs, count) = (Needs::of(dataset)?, dataset.element_count().unwrap_or(u64::MAX));
        Ok(Self {
            chunk_shape: padded(dataset.chunk_shape().unwrap_or_default().iter().copied()),
            work_size: needs.fastest(dataset)?,
            least_work_size: needs.least(),
            ..Self::new(&dataset.datatype(), dataset.shape(), count)
        })
    }
}

/// Gives a dataset's shape and type, and the memory that it takes to read it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_dataset_info(
    file: *const h5wire_file,
    dataset: u64,
    info: *mut h5wire_info,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let (open, out) = (Open::get(file)?, Out::new(info, "info")?);
            let dataset = open.dataset(dataset);
            out.set(h5wire_info::of_dataset(dataset.as_ref().map_err(|&fault| fault)?)?)
        })
    }
}

/// Gives an attribute's shape and type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_attribute_info(
    file: *const h5wire_file,
    object: u64,
    name: *const c_char,
    info: *mut h5wire_info,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let (open, out) = (Open::get(file)?, Out::new(info, "info")?);
            let attribute = open.object(object)?.attribute(memory::string(name, "name")?)?;
            let count = attribute.dataspace()?.element_count()?;
            out.set(h5wire_info::new(&attribute.datatype()?, &attribute.shape()?, count))
        })
    }
}
