//! N-bit: the significant bits of each field, back to back. All other bits read as zeros.

use h5wire::internal::{NbitFields, NbitParameters, checked};
use h5wire_reader::CodecError::InvalidData;

use crate::Result;
use crate::bits::Bits;
use crate::bytes::{copy, ensure, front, low_byte, put_uint};

pub(crate) fn decode(parameters: &[u32], input: &[u8], output: &mut [u8]) -> Result<usize> {
    let Some(packed) = NbitParameters::parse(parameters).map_err(|_| InvalidData)? else {
        return copy(input, output);
    };
    let (mut bits, output) = (Bits::new(input), front(output, packed.size())?);
    output.fill(0);
    ensure(packed.fields(&mut |fields| unpack(fields, &mut bits, output).is_some()))?;
    Ok(output.len())
}

fn unpack(fields: NbitFields, bits: &mut Bits<'_>, output: &mut [u8]) -> Option<()> {
    let NbitFields { at, count, size, is_big_endian, precision, bit_offset } = fields;
    let bytes = output.get_mut(checked(at).to()?..(checked(count) * size + at).to()?)?;
    let size = checked(size).to().filter(|&size| size > 0)?;
    for field in bytes.chunks_exact_mut(size) {
        if size <= 8 {
            put_uint(field, bits.take_wide(precision) << bit_offset, is_big_endian);
        } else {
            unpack_wide(fields, bits, field);
        }
    }
    bits.check().ok()
}

/// A byte at a time, from the most significant down.
fn unpack_wide(fields: NbitFields, bits: &mut Bits<'_>, field: &mut [u8]) {
    let start = u64::from(fields.bit_offset);
    let end = start.wrapping_add(fields.precision.into());
    for (index, byte) in field.iter_mut().enumerate().rev() {
        let in_byte =
            |bit: u64| u32::from(low_byte(bit.saturating_sub((index as u64) << 3).min(8)));
        *byte = low_byte(bits.take(in_byte(end).abs_diff(in_byte(start))) << in_byte(start));
    }
    if fields.is_big_endian {
        field.reverse();
    }
}
