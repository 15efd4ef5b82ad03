//! Numbers in the narrowest machine type that holds them, for a caller that learns the type at run
//! time. A typed read for each type would be ten times the code.

use alloc::vec::Vec;

use h5wire::message::NumberType;

use crate::number::{Usual, fits_single};
use crate::stream::ElementsMethods;
use crate::{Elements, Error, ErrorKind, Kind, Number, Result};

/// An array of numbers of one type.
pub struct Packed {
    /// `i`, `u` or `f`.
    pub class: u8,
    /// The bytes in each: 1, 2, 4 or 8 for an integer, and 4 or 8 for a float.
    pub size: usize,
    /// The numbers, little-endian.
    pub bytes: Vec<u8>,
}

impl Packed {
    /// Gives `None` unless the elements are floats, or integers of up to 64 bits. A wider float is
    /// rounded.
    pub fn read(elements: &Elements) -> Result<Option<Self>> {
        let &Kind::Number(format) = elements.datatype.kind() else { return Ok(None) };
        let stored_size = elements.datatype.size();
        let (class, size) = match format {
            NumberType::Integer(_) if stored_size > size_of::<u64>() => return Ok(None),
            NumberType::Integer(integer) => {
                (if integer.is_signed { b'i' } else { b'u' }, stored_size.next_power_of_two())
            }
            NumberType::Float(float) if fits_single(float) => (b'f', size_of::<f32>()),
            _ => (b'f', size_of::<f64>()),
        };
        let is_whole = (size, size) == (stored_size, elements.stored_type().size());
        let bytes = match Usual::of(format, stored_size).filter(|_| is_whole) {
            Some(usual) => {
                let mut bytes = elements.read_raw()?;
                if usual.is_big_endian {
                    bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
                }
                bytes
            }
            None => convert(elements, format, size).map_err(|error| elements.name(error))?,
        };
        Ok(Some(Self { class, size, bytes }))
    }
}

fn convert(elements: &Elements, format: NumberType, size: usize) -> Result<Vec<u8>> {
    let mut bytes = elements.memory().room(elements.count() * size)?;
    elements.each_tile(&mut |tile| {
        for stored in elements.items(tile) {
            let wide = match Number::from_stored(format, stored.bytes) {
                Some(Number::Signed(integer)) => integer.cast_unsigned(),
                Some(Number::Unsigned(integer)) => integer,
                Some(Number::Single(float)) => float.to_bits().into(),
                Some(Number::Double(float)) => float.to_bits().into(),
                None => {
                    let message = format_args!("no machine type holds this {}", stored.datatype);
                    return Err(Error::new(ErrorKind::Unsupported, message));
                }
            };
            bytes.extend(wide.to_le_bytes().into_iter().take(size));
        }
        Ok(())
    })?;
    Ok(bytes)
}
