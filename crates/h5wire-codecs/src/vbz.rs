//! Nanopore's VBZ: the size of the data, and then Zstandard around Stream VByte.
//!
//! Stream VByte stores a key of 2 bits for each integer, and behind all keys each integer in as many
//! bytes as its key says. The integers are usually differences, with the sign in the lowest bit.

use h5wire::internal::checked;
use h5wire_reader::CodecError::{InvalidData, Unsupported};

use crate::bytes::{Input, copy, ensure, exactly, front, low_half, put_uint, room, word_at};
use crate::{Codecs, Result};

/// The bits of an integer, by its key.
const BYTE_WIDTHS: [u8; 4] = [8, 16, 24, 32];
/// The same for integers of one byte, from version 1 on.
const NIBBLE_WIDTHS: [u8; 4] = [0, 4, 8, 16];

pub(crate) fn decode(
    codecs: &mut Codecs,
    parameters: &[u32],
    input: &[u8],
    output: &mut [u8],
) -> Result<usize> {
    let &[version, integer_size, is_zigzag, ref level @ ..] = parameters else {
        return Err(InvalidData);
    };
    let (mut input, has_zstd) = (Input(input), level.first() != Some(&0));
    let output = front(output, input.le_u32()?)?;
    let len = output.len();
    if integer_size == 0 {
        let decoded =
            if has_zstd { codecs.zstd.decode(input.0, output) } else { copy(input.0, output) };
        return exactly(len, decoded).map(|()| len);
    }
    let unpack = match integer_size {
        1 => unpack::<1>,
        2 => unpack::<2>,
        4 => unpack::<4>,
        _ => return Err(InvalidData),
    };
    let widths = match (version, integer_size) {
        (1, 1) => NIBBLE_WIDTHS,
        (0 | 1, _) => BYTE_WIDTHS,
        _ => return Err(Unsupported),
    };
    if has_zstd {
        let count = checked(len) / integer_size;
        let most = (count.div_ceil(4) + count * 4).to().ok_or(InvalidData)?;
        let packed = room(&mut codecs.between, most);
        let packed_len = codecs.zstd.decode(input.0, packed).map_err(|_| InvalidData)?;
        input = Input(front(packed, packed_len)?);
    }
    unpack(input, widths, is_zigzag != 0, output).map(|()| len)
}

fn unpack<const SIZE: usize>(
    mut input: Input<'_>,
    widths: [u8; 4],
    is_zigzag: bool,
    output: &mut [u8],
) -> Result<()> {
    let (integers, []) = output.as_chunks_mut::<SIZE>() else { return Err(InvalidData) };
    let keys = input.take(integers.len().div_ceil(4))?;
    let (mut position, mut last) = (0u64, 0u32);
    for (four, mut keys) in integers.chunks_mut(4).zip(keys.iter().copied()) {
        for integer in four {
            let width = widths.get(usize::from(keys & 3)).copied().unwrap_or(0);
            let word = u64::from_le_bytes(word_at(input.0, position / 8)) >> (position % 8);
            let code = low_half(word & !(u64::MAX << width));
            (position, keys) = (position.wrapping_add(width.into()), keys >> 2);
            let difference = (code >> 1) ^ (code & 1).wrapping_neg();
            last = if is_zigzag { last.wrapping_add(difference) } else { code };
            put_uint(integer, last.into(), false);
        }
    }
    ensure(position.div_ceil(8) == input.0.len() as u64)
}
