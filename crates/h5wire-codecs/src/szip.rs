//! SZIP: the size of the data, and then the Rice coding of CCSDS 121.0-B.
//!
//! Samples come in scanlines, and each scanline is padded to whole blocks. With 10 pixels in a
//! scanline and 4 in a block, the stream holds 12 samples for each 10 of the data:
//!
//! ```text
//! r d d d | d d d d | d d . .
//! ```
//!
//! Each block names the one of four codings that is shortest for it. With preprocessing, the
//! reference `r` is stored as it is, and each `d` is a mapped difference from the sample before.
//! Pixels of 32 or 64 bits are shuffled first, and then coded as bytes.

use core::hint::select_unpredictable;

use h5wire::internal::SzipParameters;
use h5wire_reader::CodecError::InvalidData;

use crate::Result;
use crate::bits::Bits;
use crate::bytes::{Input, ensure, front, low_byte, low_half, put_uint, size};

/// The longest scanline, with its padding.
const MAX_SAMPLES: usize =
    (SzipParameters::MAX_PIXELS_PER_SCANLINE + SzipParameters::MAX_PIXELS_PER_BLOCK) as usize;

/// A run of zero blocks ends with its segment of this many.
const SEGMENT_BLOCKS: usize = 64;

/// The code for zero blocks up to the end of the segment. Shorter codes count from 1.
const REST_OF_SEGMENT: usize = 4;

/// libhdf5's decoder knows the pairs whose sum is at most this.
const MAX_PAIR_SUM: u32 = 12;

/// How many differences share one check of their range.
const CHECKED_TOGETHER: u8 = 16;

pub(crate) fn decode(parameters: &[u32], input: &[u8], output: &mut [u8]) -> Result<usize> {
    let parameters = SzipParameters::parse(parameters).map_err(|_| InvalidData)?;
    let mut input = Input(input);
    let output = front(output, input.le_u32()?)?;
    let len = output.len();
    let (width, pixel_size, planes) = match parameters.bits_per_pixel {
        32 => (8, 4, 4),
        64 => (8, 8, 8),
        width @ ..=8 => (width, 1, 1),
        width @ ..=16 => (width, 2, 1),
        width => (width, 4, 1),
    };
    let mut stream = Stream {
        bits: Bits::new(input.0),
        width,
        block_len: size(parameters.pixels_per_block)?,
        has_reference: parameters.is_preprocessed,
    };
    let scanline_len = size(parameters.pixels_per_scanline)?;
    let padded_len = scanline_len.checked_next_multiple_of(stream.block_len).ok_or(InvalidData)?;
    let mut scanline = [0; MAX_SAMPLES];
    let scanline = scanline.get_mut(..padded_len).ok_or(InvalidData)?;

    // The encoder drops what is left behind the last whole pixel.
    output.chunks_exact_mut(pixel_size).into_remainder().fill(0);
    let pixel_count = output.chunks_exact(pixel_size).len();
    let (mut left, mut ready) = (pixel_count.wrapping_mul(planes), 0..0);
    for plane in 0..planes {
        let mut pixels = output.get_mut(..pixel_count.wrapping_mul(pixel_size)).unwrap_or_default();
        while !pixels.is_empty() {
            if ready.is_empty() {
                ready = 0..scanline_len.min(left);
                left = left.saturating_sub(scanline_len);
                stream.scanline(scanline, ready.end)?;
            }
            // A scanline can reach from one plane into the next.
            let (samples, now) = (scanline.get(ready.clone()).ok_or(InvalidData)?, pixels);
            let count = samples.len().min(now.chunks_exact(pixel_size).len());
            let (now, later) =
                now.split_at_mut_checked(count.wrapping_mul(pixel_size)).ok_or(InvalidData)?;
            (pixels, ready.start) = (later, ready.start.wrapping_add(count));
            if width <= 8 {
                put_bytes(samples, now, pixel_size, plane);
            } else {
                for (pixel, &sample) in now.chunks_exact_mut(pixel_size).zip(samples) {
                    put_uint(pixel, sample.into(), parameters.is_big_endian);
                }
            }
        }
    }
    Ok(len)
}

/// Sets byte `plane` of each pixel.
fn put_bytes(samples: &[u32], pixels: &mut [u8], pixel_size: usize, plane: usize) {
    for (pixel, &sample) in pixels.chunks_exact_mut(pixel_size).zip(samples) {
        if let Some(byte) = pixel.get_mut(plane) {
            *byte = low_byte(sample);
        }
    }
}

struct Stream<'a> {
    bits: Bits<'a>,
    /// The bits of a sample, from 1 to 31.
    width: u32,
    block_len: usize,
    has_reference: bool,
}

impl Stream<'_> {
    /// Decodes the blocks that hold the first `wanted` samples of a scanline.
    #[inline(never)]
    fn scanline(&mut self, samples: &mut [u32], wanted: usize) -> Result<()> {
        let option_width = match self.width {
            ..=8 => 3,
            9..=16 => 4,
            _ => 5,
        };
        let (mut bits, mut done) = (self.bits, 0);
        while done < wanted {
            let rest = samples.get_mut(done..).unwrap_or_default();
            let option = bits.take(option_width);
            let is_pairs = option == 0 && bits.flag();
            let len = if option == 0 && !is_pairs { rest.len() } else { self.block_len };
            let mut block = rest.get_mut(..len).ok_or(InvalidData)?;
            if self.has_reference && done == 0 {
                *block.split_off_first_mut().ok_or(InvalidData)? = bits.take(self.width);
            }
            let mut len = self.block_len;
            match option.checked_sub(1) {
                None if is_pairs => pairs(&mut bits, block)?,
                None => len = self.zero_blocks(&mut bits, block, done)?,
                _ if option.trailing_ones() == option_width => {
                    block.fill(0);
                    low_bits(&mut bits, block, self.width);
                }
                Some(split) => {
                    unary(&mut bits, block)?;
                    low_bits(&mut bits, block, split);
                }
            }
            done = done.wrapping_add(len);
        }
        self.bits = bits;
        if self.has_reference {
            undo_differences(samples.get_mut(..wanted).unwrap_or_default(), self.width);
        }
        bits.check()
    }

    /// Clears a run of blocks at the front of `rest`, and gives its samples, reference included.
    fn zero_blocks(&self, bits: &mut Bits<'_>, rest: &mut [u32], done: usize) -> Result<usize> {
        let mut code = [0];
        unary(bits, &mut code)?;
        let reference = usize::from(self.has_reference && done == 0);
        let len = match code.map(|code| code as usize) {
            [REST_OF_SEGMENT] => {
                let segment = self.block_len.wrapping_mul(SEGMENT_BLOCKS);
                let left = segment.wrapping_sub(done.checked_rem(segment).unwrap_or(0));
                left.min(rest.len().wrapping_add(reference))
            }
            [code @ ..REST_OF_SEGMENT] => self.block_len.wrapping_mul(code.wrapping_add(1)),
            [code] => self.block_len.saturating_mul(code),
        };
        rest.get_mut(..len.wrapping_sub(reference)).ok_or(InvalidData)?.fill(0);
        Ok(len)
    }
}

/// The "fundamental sequence": each value is that many zeros, and a one.
#[inline(always)]
fn unary(bits: &mut Bits<'_>, values: &mut [u32]) -> Result<()> {
    // Reversed, because clearing the lowest one of a word takes a single step.
    let ones_of = |bits: &Bits<'_>| bits.peek().reverse_bits() & !(u64::MAX << Bits::PEEKED);
    // `start` is where the current code began, counted from the word's first bit. It wraps below 0.
    let (mut ones, mut start) = (ones_of(bits), 0u32);
    for value in values {
        while ones == 0 {
            bits.skip(Bits::PEEKED);
            bits.check()?;
            (ones, start) = (ones_of(bits), start.wrapping_sub(Bits::PEEKED));
        }
        *value = ones.trailing_zeros().wrapping_sub(start);
        start = ones.trailing_zeros().wrapping_add(1);
        ones &= ones.wrapping_sub(1);
    }
    bits.skip(start);
    Ok(())
}

/// Shifts `width` more bits into each value.
#[inline(always)]
fn low_bits(bits: &mut Bits<'_>, values: &mut [u32], width: u32) {
    let mask = !(u32::MAX << width);
    let shift_in = |bits: &mut Bits<'_>, values: &mut [u32]| {
        let mut word = bits.peek();
        for value in values {
            word = word.rotate_left(width);
            *value = *value << width | low_half(word) & mask;
            bits.skip(width);
        }
    };
    // Most blocks have a multiple of 8 values, and narrow ones can share one load.
    let shared = if width <= Bits::PEEKED / 8 { values.len() & !7 } else { 0 };
    let (eights, rest) = values.split_at_mut_checked(shared).unwrap_or_default();
    eights.as_chunks_mut::<8>().0.iter_mut().for_each(|eight| shift_in(bits, eight));
    rest.chunks_exact_mut(1).for_each(|one| shift_in(bits, one));
}

/// The "second extension": one code for two values, which counts along the diagonals (0, 0);
/// (1, 0), (0, 1); (2, 0) and so on. Behind a reference, the first pair gives only its second.
fn pairs(bits: &mut Bits<'_>, values: &mut [u32]) -> Result<()> {
    for pair in values.rchunks_mut(2).rev() {
        let mut code = [0];
        unary(bits, &mut code)?;
        let ([mut second], mut sum) = (code, 0u32);
        while second > sum {
            sum = sum.wrapping_add(1);
            second = second.wrapping_sub(sum);
            ensure(sum <= MAX_PAIR_SUM)?;
        }
        let both = [second, sum.wrapping_sub(second)];
        pair.iter_mut().rev().zip(both).for_each(|(to, value)| *to = value);
    }
    Ok(())
}

/// The codes 0, 1, 2, 3 stand for the differences 0, -1, 1, -2, for as long as both signs stay in
/// range. A larger code is the sample's distance from the nearer end of the range.
fn undo_differences(samples: &mut [u32], width: u32) {
    let Some((&mut mut last, rest)) = samples.split_first_mut() else { return };
    let (largest, middle) = (!(u32::MAX << width), 1u32 << width >> 1);
    let size = |code: u32| code.wrapping_add(1) / 2;
    let near = |last: u32, code: u32| last.wrapping_add((code >> 1) ^ (code & 1).wrapping_neg());
    let is_near = |last: u32, size: u32| last.wrapping_sub(size) < middle.saturating_sub(size) << 1;
    for codes in rest.chunks_mut(CHECKED_TOGETHER.into()) {
        // Where not even all steps together could reach an end, none needs a check of its own.
        match codes.iter().fold(0, |all, code| all | code) {
            0 => codes.fill(last),
            most if is_near(last, size(most).saturating_mul(CHECKED_TOGETHER.into())) => {
                for code in codes {
                    last = near(last, *code);
                    *code = last;
                }
            }
            _ => {
                for code in codes {
                    let far = select_unpredictable(last >= middle, largest ^ *code, *code);
                    last = select_unpredictable(is_near(last, size(*code)), near(last, *code), far);
                    *code = last;
                }
            }
        }
    }
}
