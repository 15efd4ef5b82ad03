//! C's number types, chosen at run time.

use h5wire_reader::Number;

use crate::error::{Fault, Result};

/// A type to read numbers as. An integer is converted exactly, or the read fails with the code
/// "value-out-of-range". A float is rounded to the nearest float, and must be whole to be an integer.
pub type h5wire_number = u32;
/// `int8_t`
pub const H5WIRE_INT8: h5wire_number = 1;
/// `int16_t`
pub const H5WIRE_INT16: h5wire_number = 2;
/// `int32_t`
pub const H5WIRE_INT32: h5wire_number = 3;
/// `int64_t`
pub const H5WIRE_INT64: h5wire_number = 4;
/// `uint8_t`
pub const H5WIRE_UINT8: h5wire_number = 5;
/// `uint16_t`
pub const H5WIRE_UINT16: h5wire_number = 6;
/// `uint32_t`
pub const H5WIRE_UINT32: h5wire_number = 7;
/// `uint64_t`
pub const H5WIRE_UINT64: h5wire_number = 8;
/// `float`
pub const H5WIRE_FLOAT: h5wire_number = 9;
/// `double`
pub const H5WIRE_DOUBLE: h5wire_number = 10;

/// Something that exists once for each number type.
pub(crate) trait PerNumber: Sized {
    fn of<T: Number>() -> Self;

    fn choose(number: h5wire_number) -> Result<Self> {
        Ok(match number {
            H5WIRE_INT8 => Self::of::<i8>(),
            H5WIRE_INT16 => Self::of::<i16>(),
            H5WIRE_INT32 => Self::of::<i32>(),
            H5WIRE_INT64 => Self::of::<i64>(),
            H5WIRE_UINT8 => Self::of::<u8>(),
            H5WIRE_UINT16 => Self::of::<u16>(),
            H5WIRE_UINT32 => Self::of::<u32>(),
            H5WIRE_UINT64 => Self::of::<u64>(),
            H5WIRE_FLOAT => Self::of::<f32>(),
            H5WIRE_DOUBLE => Self::of::<f64>(),
            _ => return Err(Fault::Argument("number", "is not one of the number types")),
        })
    }
}

/// The whole numbers that fit in `out`.
pub(crate) fn numbers_in<T: Number>(out: &mut [u8]) -> Result<&mut [T]> {
    // SAFETY: `Number` is sealed, and any bits are a value of each type that has it.
    match unsafe { out.align_to_mut() } {
        ([], numbers, _) => Ok(numbers),
        _ => Err(Fault::Argument("out", "is not aligned for its type")),
    }
}
