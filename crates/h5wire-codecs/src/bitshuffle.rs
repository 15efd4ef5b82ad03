//! Bitshuffle: blocks whose bits are grouped by their place in the element.
//!
//! A block holds a multiple of 8 elements. So 21 elements in blocks of 8 are stored as 8, 8, and 5
//! that stay as they are; and 30 in blocks of 16 as 16, 8 and 6. With a compressor, a header gives
//! the sizes of the data and of a block, and each block, but not the rest, has its stored size in
//! front. All three are big-endian.

mod transpose;

use h5wire::internal::{BitshuffleParameters, checked};
use h5wire::message::FilterId;
use h5wire_reader::CodecError::InvalidData;
pub(crate) use transpose::unshuffle_bits;

use crate::bytes::{Input, copy, ensure, exactly, front, room, size};
use crate::{Codecs, Result, lz4};

/// A block that has no stated length takes about this many bytes, and at least so many elements.
const DEFAULT_BLOCK_SIZE: usize = 8192;
const MIN_DEFAULT_BLOCK_LEN: usize = 128;

pub(crate) fn decode(
    codecs: &mut Codecs,
    parameters: &[u32],
    input: &[u8],
    output: &mut [u8],
) -> Result<usize> {
    let BitshuffleParameters { element_size, block_len, compressor } =
        BitshuffleParameters::parse(parameters).map_err(|_| InvalidData)?;
    let (mut input, element_size) = (Input(input), size(element_size)?);
    let elements_in = |bytes: usize| bytes.checked_div(element_size).unwrap_or(0);
    let (len, block_len) = match compressor {
        Some(_) => (input.be_u64()?, elements_in(size(input.be_u32()?)?)),
        None => (input.0.len() as u64, size(block_len)?),
    };
    let block_len = match block_len {
        0 => (elements_in(DEFAULT_BLOCK_SIZE) & !7).max(MIN_DEFAULT_BLOCK_LEN),
        stated => stated,
    };
    let output = front(output, len)?;
    let len = output.len();
    ensure(len.is_multiple_of(element_size) && block_len.is_multiple_of(8))?;
    let bytes_in = |count: usize| (checked(count) * element_size).to().unwrap_or(usize::MAX);
    let (blocks, rest) =
        output.split_at_mut_checked(bytes_in(elements_in(len) & !7)).ok_or(InvalidData)?;

    for block in blocks.chunks_mut(bytes_in(block_len)) {
        let stored_size = if compressor.is_some() { size(input.be_u32()?)? } else { block.len() };
        let stored = input.take(stored_size)?;
        let decoded = match compressor {
            None => copy(stored, block),
            Some(FilterId::LZ4) => lz4::decode_block(stored, block),
            Some(_) => codecs.zstd.decode(stored, block),
        };
        exactly(block.len(), decoded)?;
        unshuffle_bits(block, element_size, room(&mut codecs.between, block.len()));
    }
    copy(input.take(rest.len())?, rest).map(|_| len)
}
