//! A Blosc chunk: a header, the position of each block, and the blocks.
//!
//! A block is shuffled, by bytes or by bits, and then compressed as one stream, or as one for each
//! byte of the element. Each stream has its stored size in front. Blosc2 doubles the header, and adds
//! shorthands for a stream, or a whole chunk, that repeats one value.

mod blosclz;
#[cfg(feature = "blosc2")]
pub(crate) mod frame;
mod snappy;

use h5wire_reader::CodecError::{InvalidData, Unsupported};
use h5wire_reader::internal::unshuffle;

use crate::bitshuffle::unshuffle_bits;
use crate::bytes::{Input, copy, ensure, exactly, front, low_byte, room, size};
use crate::{Codecs, Result, lz4};

const LAST_OF_BLOSC1: u8 = 2;
const LAST_OF_BLOSC2: u8 = 5;
const COMPRESSOR_VERSION: u8 = 1;

/// The header's flags. Their top 3 bits name the compressor.
const IS_SHUFFLED: u8 = 1;
const IS_STORED: u8 = 2;
const IS_BITSHUFFLED: u8 = 4;
const IS_RESERVED: u8 = 8;
const IS_UNSPLIT: u8 = 16;
const HAS_LONG_HEADER: u8 = IS_SHUFFLED | IS_BITSHUFFLED;

/// Blosc1 splits a block only into so many streams, of at least so many bytes.
const MAX_STREAMS: usize = 16;
const MIN_STREAM_SIZE: usize = 128;

/// Blosc2's own filters. Truncation, of floats or integers, needs no undoing.
const NO_FILTER: u8 = 0;
const SHUFFLE: u8 = 1;
const BITSHUFFLE: u8 = 2;
const TRUNCATIONS: [u8; 2] = [4, 36];

/// What a Blosc2 chunk can hold in place of blocks.
const ZEROS: u8 = 1;
const NANS: u8 = 2;
const ONE_VALUE: u8 = 3;
const UNWRITTEN: u8 = 4;

pub(crate) fn decode(codecs: &mut Codecs, stored: &[u8], output: &mut [u8]) -> Result<usize> {
    let chunk = Chunk::parse(stored)?;
    // The plugin of Blosc1 refuses all else, so a validator must too.
    ensure(!chunk.is_blosc2 && chunk.flags & IS_RESERVED == 0)?;
    ensure(chunk.flags & IS_STORED != 0 || stored.get(1) == Some(&COMPRESSOR_VERSION))?;
    chunk.decode(codecs, output)
}

struct Chunk<'a> {
    bytes: &'a [u8],
    /// What is left behind the header: the blocks' positions, or the data if it is stored as it is.
    rest: Input<'a>,
    /// Blocks that shared their bytes could make a short input cost any time.
    unused: usize,
    is_blosc2: bool,
    flags: u8,
    shuffle: u8,
    /// The element that the whole chunk repeats, if it has no blocks.
    constant: Option<&'a [u8]>,
    element_size: usize,
    size: usize,
    block_size: usize,
}

impl<'a> Chunk<'a> {
    fn parse(stored: &'a [u8]) -> Result<Self> {
        let mut rest = Input(stored);
        let [version, _compressor_version, flags, element_size] = rest.array()?;
        let (len, block_size) = (size(rest.le_u32()?)?, size(rest.le_u32()?)?);
        let bytes = Input(stored).take(rest.le_u32()?)?;
        let (is_blosc2, element_size) = (version > LAST_OF_BLOSC1, usize::from(element_size));
        ensure((1..=LAST_OF_BLOSC2).contains(&version) && block_size > 0 && element_size > 0)?;
        let (mut shuffle, mut constant) = (NO_FILTER, None);
        if is_blosc2 && flags & HAS_LONG_HEADER == HAS_LONG_HEADER {
            let (filters, _compressor) = (rest.array::<6>()?, rest.take(2)?);
            let (options, [_reserved, more_flags]) = (rest.array::<6>()?, rest.array()?);
            for (filter, option) in filters.into_iter().zip(options) {
                match (filter, option, shuffle) {
                    (SHUFFLE | BITSHUFFLE, 0, NO_FILTER) => shuffle = filter,
                    _ if filter == NO_FILTER || TRUNCATIONS.contains(&filter) => {}
                    _ => return Err(Unsupported),
                }
            }
            // The lowest bit says that there is a dictionary.
            constant = match more_flags >> 4 & 7 {
                _ if more_flags & 1 == 1 => return Err(Unsupported),
                0 => None,
                ONE_VALUE => Some(bytes.get(stored.len().abs_diff(rest.0.len())..).unwrap_or(&[])),
                kind => Some(shorthand(kind, element_size)?),
            };
        } else if flags & IS_SHUFFLED != 0 && element_size > 1 {
            shuffle = SHUFFLE;
        } else if flags & IS_BITSHUFFLED != 0 {
            shuffle = BITSHUFFLE;
        }
        let unused = bytes.len();
        Ok(Self {
            bytes,
            rest,
            unused,
            is_blosc2,
            flags,
            shuffle,
            constant,
            element_size,
            size: len,
            block_size,
        })
    }

    fn decode(mut self, codecs: &mut Codecs, output: &mut [u8]) -> Result<usize> {
        let mut blocks = front(output, self.size)?.chunks_mut(self.block_size);
        blocks.try_for_each(|block| self.next_block(codecs, block)).map(|()| self.size)
    }

    fn next_block(&mut self, codecs: &mut Codecs, block: &mut [u8]) -> Result<()> {
        if let Some(element) = self.constant {
            return repeat(element, block);
        }
        if self.flags & IS_STORED != 0 {
            return copy(self.rest.take(block.len())?, block).map(drop);
        }
        let (element_size, start) = (self.element_size, size(self.rest.le_u32()?)?);
        let mut streams = Input(self.bytes.get(start..).ok_or(InvalidData)?);
        let count = block.len().checked_div(element_size).unwrap_or(0);
        let is_split = self.flags & IS_UNSPLIT == 0
            && block.len() == self.block_size
            && (self.is_blosc2 || element_size <= MAX_STREAMS && count >= MIN_STREAM_SIZE);
        let stream_size = if is_split { count } else { block.len() };
        ensure(stream_size > 0 && block.len().is_multiple_of(stream_size))?;

        let Codecs { between, zstd, zlib, .. } = codecs;
        let shuffled =
            if self.shuffle == SHUFFLE { room(between, block.len()) } else { &mut *block };
        for part in shuffled.chunks_mut(stream_size) {
            let stored_size = streams.le_u32()?.cast_signed();
            if self.is_blosc2 && stored_size <= 0 {
                // A run of one byte. Unless that is 0, a flag follows.
                ensure(stored_size == 0 || stored_size >= -255 && streams.byte()? & 1 == 1)?;
                part.fill(low_byte(stored_size.unsigned_abs()));
                continue;
            }
            let stored = streams.take(stored_size)?;
            self.unused = self.unused.checked_sub(stored.len()).ok_or(InvalidData)?;
            let decoded = match self.flags >> 5 {
                _ if stored.len() == part.len() => copy(stored, part),
                0 => blosclz::decode(stored, part),
                1 => lz4::decode_block(stored, part),
                2 => snappy::decode(stored, part),
                3 => zlib.decode(stored, part),
                4 => zstd.decode(stored, part),
                _ => Err(Unsupported),
            };
            exactly(part.len(), decoded)?;
        }
        match self.shuffle {
            SHUFFLE => unshuffle(room(between, block.len()), element_size, 0, block),
            // Blosc1 leaves a whole block alone unless it has a multiple of 8 elements.
            BITSHUFFLE if self.is_blosc2 || count.is_multiple_of(8) => {
                let whole = front(block, (count & !7).saturating_mul(element_size))?;
                unshuffle_bits(whole, element_size, room(between, whole.len()));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The element that a kind of chunk with no stored data repeats.
fn shorthand(kind: u8, element_size: usize) -> Result<&'static [u8]> {
    match (kind, element_size) {
        (ZEROS | UNWRITTEN, _) => Ok(&[0]),
        (NANS, 4) => Ok(const { &f32::NAN.to_le_bytes() }),
        (NANS, 8) => Ok(const { &f64::NAN.to_le_bytes() }),
        _ => Err(InvalidData),
    }
}

fn repeat(element: &[u8], output: &mut [u8]) -> Result<()> {
    output.iter_mut().zip(element.iter().cycle()).for_each(|(to, byte)| *to = *byte);
    ensure(!element.is_empty() && output.len().is_multiple_of(element.len()))
}
