//! HDF5's framing of LZ4: the size of the data and of a block, then each block behind its stored
//! size. All three are big-endian.

use crate::Result;
use crate::bytes::{Input, copy, ensure, exactly, front, size};
use crate::window::Window;

const MIN_MATCH: usize = 4;

pub(crate) fn decode(input: &[u8], output: &mut [u8]) -> Result<usize> {
    let mut input = Input(input);
    let output = front(output, input.be_u64()?)?;
    let block_size = size(input.be_u32()?)?;
    ensure(block_size > 0)?;
    for block in output.chunks_mut(block_size) {
        let stored_size = input.be_u32()?;
        let stored = input.take(stored_size)?;
        // A block that does not shrink is stored as it is.
        let decode = if stored.len() == block.len() { copy } else { decode_block };
        exactly(block.len(), decode(stored, block))?;
    }
    Ok(output.len())
}

/// One block of LZ4's own format. Each step has a byte with two lengths, literals of the first, and
/// the distance of a match of the second. The last step ends behind its literals.
pub(crate) fn decode_block(stored: &[u8], block: &mut [u8]) -> Result<usize> {
    let (mut input, mut window) = (Input(stored), Window::new(block));
    loop {
        let lengths = input.byte()?;
        let count = input.lz_length(lengths >> 4, 15)?;
        window.literals(&mut input, count)?;
        if input.0.is_empty() {
            return Ok(window.len());
        }
        let distance = u16::from_le_bytes(input.array()?);
        window.repeat(
            distance.into(),
            input.lz_length(lengths & 15, 15)?.saturating_add(MIN_MATCH),
        )?;
    }
}
