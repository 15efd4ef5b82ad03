//! bzip2. A block is decoded in four stages:
//!
//! 1. Huffman codes give symbols, by one of up to six tables for each 50.
//! 2. A symbol is a place in a move-to-front list of bytes, or a digit of a run of its first.
//! 3. Those bytes are the last column of the sorted rotations of the block (Burrows-Wheeler).
//! 4. In the block, four equal bytes are followed by the count of further ones.

mod codes;

use alloc::vec::Vec;

use codes::Symbols;
use crc::{CRC_32_BZIP2, Crc};
use h5wire_reader::CodecError::{InvalidData, OutputTooSmall, Unsupported};

use crate::Result;
use crate::bits::Bits;
use crate::bytes::{Input, ensure, low_byte, low_half, size};
use crate::window::Window;

const BLOCK_MAGIC: u64 = 0x3141_5926_5359;
const END_MAGIC: u64 = 0x1772_4538_5090;
const BYTES_PER_LEVEL: usize = 100_000;
const RUN_START: u8 = 4;

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_BZIP2);

#[derive(Default)]
pub(crate) struct Bzip2 {
    /// For each row of the sorted rotations, its last byte; and above that, the row that follows.
    rows: Vec<u32>,
}

impl Bzip2 {
    pub(crate) fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let mut input = Input(input);
        let [b'B', b'Z', b'h', level @ b'1'..=b'9'] = input.array()? else {
            return Err(InvalidData);
        };
        let block_size = usize::from(level & 15).wrapping_mul(BYTES_PER_LEVEL);
        let (mut bits, mut len, mut combined) = (Bits::new(input.0), 0, 0u32);
        loop {
            let (magic, checksum) = (bits.take_wide(48), bits.take(32));
            bits.check()?;
            if magic == END_MAGIC {
                return ensure(checksum == combined).map(|()| len);
            }
            ensure(magic == BLOCK_MAGIC)?;
            // No release since 1999 randomizes a block.
            if bits.flag() {
                return Err(Unsupported);
            }
            let (first_row, free) = (bits.take(24), output.get_mut(len..).unwrap_or_default());
            // The last stage makes at least 4 bytes of 5.
            self.last_column(&mut bits, block_size, free.len().saturating_add(free.len() / 4))?;
            self.link_rows();
            let added = self.unroll(first_row, Window::new(free))?;
            ensure(CRC.checksum(free.get(..added).unwrap_or_default()) == checksum)?;
            (len, combined) = (len.wrapping_add(added), combined.rotate_left(1) ^ checksum);
        }
    }

    fn last_column(&mut self, bits: &mut Bits<'_>, block_size: usize, room: usize) -> Result<()> {
        let mut recent = used_bytes(bits);
        let mut symbols = Symbols::read(bits, recent.len().wrapping_add(2))?;
        self.rows.clear();
        self.rows.reserve_exact(block_size.min(room));
        let mut digit_value = 1usize;
        loop {
            let count = match symbols.next(bits)? {
                // A run's length has the digits 1 and 2, lowest first.
                digit @ (0 | 1) => {
                    let count = digit_value << digit;
                    digit_value <<= 1;
                    count
                }
                symbol => {
                    let Some(moved) = recent.get_mut(..symbol) else { return bits.check() };
                    moved.rotate_right(1);
                    digit_value = 1;
                    1
                }
            };
            let len = self.rows.len().saturating_add(count);
            ensure(len <= block_size)?;
            if len > room {
                return Err(OutputTooSmall);
            }
            self.rows.resize(len, recent.first().copied().ok_or(InvalidData)?.into());
        }
    }

    /// The n-th row that starts with a byte is followed by the n-th row that ends with it.
    fn link_rows(&mut self) {
        let mut starts = [0usize; 256];
        let mut count_off = |byte: u8, step: usize| {
            let start = starts.get_mut(usize::from(byte));
            start.map_or(0, |start| core::mem::replace(start, start.wrapping_add(step)))
        };
        self.rows.iter().for_each(|&row| _ = count_off(low_byte(row), 1));
        let mut total = 0usize;
        for byte in 0..=u8::MAX {
            let count = count_off(byte, 0);
            count_off(byte, total.wrapping_sub(count));
            total = total.wrapping_add(count);
        }
        for index in 0..self.rows.len() {
            let byte = self.rows.get(index).map_or(0, |&row| low_byte(row));
            if let Some(row) = self.rows.get_mut(count_off(byte, 1)) {
                *row |= low_half(index as u64) << 8;
            }
        }
    }

    /// Follows the rows, and expands the runs.
    fn unroll(&self, first_row: u32, mut window: Window<'_>) -> Result<usize> {
        let row_at = |index: u32| self.rows.get(size(index)?).copied().ok_or(InvalidData);
        let (mut row, mut last, mut equal) = (row_at(first_row)?, 0, 0u8);
        for _ in 0..self.rows.len() {
            row = row_at(row >> 8)?;
            let byte = low_byte(row);
            if equal == RUN_START {
                window.extend(byte.into())?.fill(last);
                equal = 0;
            } else {
                window.extend(1)?.fill(byte);
                (last, equal) = (byte, if byte == last { equal.wrapping_add(1) } else { 1 });
            }
        }
        Ok(window.len())
    }
}

/// The bytes that occur in a block: a flag for each 16, and 16 flags for each that is set.
fn used_bytes(bits: &mut Bits<'_>) -> Vec<u8> {
    let ranges = bits.take(16);
    (0..=u8::MAX).filter(|byte| ranges << (byte / 16) & 0x8000 != 0 && bits.flag()).collect()
}
