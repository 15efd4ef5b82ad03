//! Zstandard, by RFC 8878, without dictionaries.
//!
//! A frame is a list of blocks. A compressed block holds its literals, usually in a Huffman code,
//! and then sequences, each of which says: copy so many literals, and then repeat so many bytes from
//! so far back. The output is the window, so a frame's stated window size costs no memory.

mod backward;
mod fse;
mod huffman;
mod sequences;

use alloc::boxed::Box;
use alloc::vec::Vec;

use h5wire_reader::CodecError::{InvalidData, OutputTooSmall};
use huffman::Huffman;
use sequences::Sequences;
use twox_hash::XxHash64;

use crate::Result;
use crate::bytes::{Input, ensure, front, low_half, room, size};
use crate::window::Window;

const MAGIC: u32 = 0xfd2f_b528;
const SKIPPABLE_MAGICS: core::ops::RangeInclusive<u32> = 0x184d_2a50..=0x184d_2a5f;
const MAX_BLOCK_SIZE: usize = 128 << 10;

/// Bits of a frame header's descriptor.
const HAS_CHECKSUM: u8 = 4;
const RESERVED: u8 = 8;
const IS_SINGLE_SEGMENT: u8 = 32;

/// The types of a block, and of its literals. Only literals have a fourth.
const RAW: u64 = 0;
const RLE: u64 = 1;
const COMPRESSED: u64 = 2;

#[derive(Default)]
pub(crate) struct Zstd {
    tables: Option<Box<Tables>>,
    literals: Vec<u8>,
}

/// What a block can take over from the one before.
#[derive(Default)]
struct Tables {
    huffman: Huffman,
    sequences: Sequences,
}

impl Zstd {
    pub(crate) fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let (mut input, mut len) = (Input(input), 0usize);
        loop {
            let magic = input.le_u32()?;
            if SKIPPABLE_MAGICS.contains(&magic) {
                let skipped = input.le_u32()?;
                input.take(skipped)?;
            } else {
                ensure(magic == MAGIC)?;
                let added = self.frame(&mut input, output.get_mut(len..).unwrap_or_default())?;
                len = len.wrapping_add(added);
            }
            if input.0.is_empty() {
                return Ok(len);
            }
        }
    }

    fn frame(&mut self, input: &mut Input<'_>, output: &mut [u8]) -> Result<usize> {
        let descriptor = input.byte()?;
        let is_single_segment = descriptor & IS_SINGLE_SEGMENT != 0;
        let _window_size = input.take(u8::from(!is_single_segment))?;
        let dictionary = input.le_uint(1 << (descriptor & 3) >> 1)?;
        ensure(descriptor & RESERVED == 0 && dictionary == 0)?;
        let stated_size = match descriptor >> 6 {
            0 if !is_single_segment => None,
            1 => Some(input.le_uint(2)?.wrapping_add(256)),
            code => Some(input.le_uint(1 << code)?),
        };
        if stated_size > Some(output.len() as u64) {
            return Err(OutputTooSmall);
        }

        let tables = self.tables.get_or_insert_default();
        tables.huffman.forget();
        tables.sequences.forget();
        let (mut window, mut is_last) = (Window::new(output), false);
        while !is_last {
            let header = input.le_uint(3)?;
            let (block_size, start) = (size(header >> 3)?, window.len());
            is_last = header & 1 == 1;
            ensure(block_size <= MAX_BLOCK_SIZE)?;
            match header >> 1 & 3 {
                RAW => window.literals(input, block_size)?,
                RLE => window.extend(block_size)?.fill(input.byte()?),
                COMPRESSED => {
                    let mut block = Input(input.take(block_size)?);
                    let (huffman, buffer) = (&mut tables.huffman, &mut self.literals);
                    let literals = literals(&mut block, huffman, buffer, window.room())?;
                    window = tables.sequences.run(block, Input(literals), window)?;
                }
                _ => return Err(InvalidData),
            }
            ensure(window.len().abs_diff(start) <= MAX_BLOCK_SIZE)?;
        }

        let len = window.len();
        ensure(stated_size.is_none_or(|stated| stated == len as u64))?;
        if descriptor & HAS_CHECKSUM != 0 {
            ensure(input.le_u32()? == low_half(XxHash64::oneshot(0, front(output, len)?)))?;
        }
        Ok(len)
    }
}

/// A block's literals, of which the output can take `most`.
fn literals<'a>(
    block: &mut Input<'a>,
    huffman: &mut Huffman,
    buffer: &'a mut Vec<u8>,
    most: usize,
) -> Result<&'a [u8]> {
    let first = u64::from({ *block }.byte()?);
    let (kind, format) = (first & 3, first >> 2 & 3);
    // The header's bytes, its bits before the sizes, and the bits of each size.
    let (header_size, skip, width) = match (kind, format) {
        (RAW | RLE, 0 | 2) => (1, 3, 5),
        (RAW | RLE, 1) => (2, 4, 12),
        (RAW | RLE, _) => (3, 4, 20),
        (_, 0 | 1) => (3, 4, 10),
        (_, 2) => (4, 4, 14),
        _ => (5, 4, 18),
    };
    let sizes = block.le_uint(header_size)? >> skip;
    let (len, stored_size) = (size(sizes & !(u64::MAX << width))?, sizes >> width);
    ensure(len <= MAX_BLOCK_SIZE)?;
    if len > most {
        return Err(OutputTooSmall);
    }
    if kind == RAW {
        return block.take(len);
    }
    let literals = front(room(buffer, most.min(MAX_BLOCK_SIZE)), len)?;
    if kind == RLE {
        literals.fill(block.byte()?);
        return Ok(literals);
    }
    let mut stored = Input(block.take(stored_size)?);
    if kind == COMPRESSED {
        huffman.read(&mut stored)?;
    }
    match format {
        0 => huffman.one_stream(stored.0, literals)?,
        _ => huffman.four_streams(stored, literals)?,
    }
    Ok(literals)
}
