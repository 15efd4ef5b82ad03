//! Reads an attribute's values.

use core::ffi::{c_char, c_void};

use h5wire_reader::{Attribute, Number};

use crate::error::{Fault, Result, run};
use crate::file::{Device, Open};
use crate::list::c_strings;
use crate::memory::{self, Array, Out};
use crate::number::{PerNumber, numbers_in};
use crate::{h5wire_error, h5wire_file, h5wire_number, h5wire_status};

/// Writes an attribute's values to a buffer, and gives the number of bytes.
type Convert = fn(&Attribute<'_, Device>, &mut [u8]) -> Result<u64>;

impl PerNumber for Convert {
    fn of<T: Number>() -> Self {
        |attribute, out| {
            let numbers = attribute.numbers::<T>()?;
            let count = attribute.dataspace()?.element_count()?;
            let size = count.saturating_mul(size_of::<T>() as u64);
            for (slot, number) in numbers_in(memory::front(out, size)?)?.iter_mut().zip(numbers) {
                *slot = number?;
            }
            Ok(size)
        }
    }
}

unsafe fn read(
    file: *const h5wire_file,
    object: u64,
    name: *const c_char,
    out: Array<u8>,
    written: *mut u64,
    convert: Convert,
) -> Result {
    // SAFETY: the contract. The name is done with before `out` is borrowed, so it may lie there.
    unsafe {
        let (open, written) = (Open::get(file)?, Out::optional(written, "written")?);
        let attribute = open.object(object)?.attribute(memory::string(name, "name")?)?;
        written.set(convert(&attribute, out.get_mut(&[&open.extents()])?)?)
    }
}

/// Reads all of an attribute's values as the file stores them. `size` and `written` count bytes,
/// and `written` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_read_attribute(
    file: *const h5wire_file,
    object: u64,
    name: *const c_char,
    out: *mut c_void,
    size: usize,
    written: *mut u64,
    error: *mut h5wire_error,
) -> h5wire_status {
    let raw: Convert = |attribute, out| {
        let data = attribute.data()?;
        data.read_at(0, memory::front(out, data.len())?)?;
        Ok(data.len())
    };
    // SAFETY: the contract.
    unsafe {
        run(error, || read(file, object, name, Array::new(out.cast(), size, "out")?, written, raw))
    }
}

/// As h5wire_read_attribute, converted to numbers of this machine. `out` must be aligned for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_read_attribute_numbers(
    file: *const h5wire_file,
    object: u64,
    name: *const c_char,
    number: h5wire_number,
    out: *mut c_void,
    size: usize,
    written: *mut u64,
    error: *mut h5wire_error,
) -> h5wire_status {
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            let out = Array::new(out.cast(), size, "out")?;
            read(file, object, name, out, written, Convert::choose(number)?)
        })
    }
}

/// Reads all of an attribute's strings, of fixed or variable length, without their padding. They
/// follow each other in `out`, each with a NUL, so one string is a C string. `written` counts the
/// NULs too. A string ends at its first NUL; `h5wire_read_attribute` gives any bytes behind that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn h5wire_read_attribute_strings(
    file: *const h5wire_file,
    object: u64,
    name: *const c_char,
    out: *mut c_char,
    size: usize,
    written: *mut u64,
    error: *mut h5wire_error,
) -> h5wire_status {
    let strings: Convert = |attribute, out| {
        let mut end = 0u64;
        for text in attribute.strings()? {
            let (text, start) = (text?, usize::try_from(end).unwrap_or(usize::MAX));
            end = end.saturating_add(text.len()).saturating_add(1);
            // Those that do not fit are still measured, for the size that will do.
            if end <= out.len() as u64 {
                c_strings([Some(text)], out.get_mut(start..).unwrap_or_default())?;
            }
        }
        if end <= out.len() as u64 { Ok(end) } else { Err(Fault::BufferTooSmall(end)) }
    };
    // SAFETY: the contract.
    unsafe {
        run(error, || {
            read(file, object, name, Array::new(out.cast(), size, "out")?, written, strings)
        })
    }
}
