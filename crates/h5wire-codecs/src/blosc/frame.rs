//! The Blosc2 filter: a frame around one Blosc chunk.
//!
//! The frame's header is MessagePack in which each field has a fixed width. Behind it come the chunk,
//! and then another that holds the first one's position. For data of several dimensions, the header
//! has a `b2nd` layer, and each block is a box of the data, padded at the edges:
//!
//! ```text
//! a a b .      3 x 3 elements in blocks of 2 x 2
//! a a b .  ->  are stored as
//! c c d .      a a a a  b . b .  c c . .  d . . .
//! ```

use alloc::vec::Vec;

use h5wire::internal::{Bounded, checked};
use h5wire_reader::CodecError::{InvalidData, Unsupported};

use super::{Chunk, repeat, shorthand};
use crate::bytes::{Input, copy, ensure, exactly, front, size};
use crate::{Codecs, Result};

const MAGIC: [u8; 9] = *b"\xa8b2frame\0";
/// Where the header's list of layers has its count.
const LAYERS_POSITION: usize = 92;
/// From here on, the filter's parameters can repeat the rank and the shape.
const RANK_PARAMETER: usize = 7;
/// Padding can double each dimension, so this bounds the work.
const MAX_RANK: u8 = 8;

/// A dimension of the data, and of a block.
#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    block_len: usize,
}

/// An integer of `N` bytes, behind its MessagePack marker.
fn number<const N: usize>(input: &mut Input<'_>) -> Result<usize> {
    let (_marker, bytes) = (input.byte()?, input.array::<N>()?);
    size(bytes.into_iter().fold(0, |value, byte| value << 8 | u64::from(byte)))
}

fn from(frame: &[u8], position: Option<usize>) -> Result<Input<'_>> {
    position.and_then(|position| frame.get(position..)).map(Input).ok_or(InvalidData)
}

pub(crate) fn decode(
    codecs: &mut Codecs,
    parameters: &[u32],
    frame: &[u8],
    output: &mut [u8],
) -> Result<usize> {
    let mut header = Input(frame);
    let (_marker, magic) = (header.byte()?, header.array()?);
    let (header_size, frame_size) = (number::<4>(&mut header)?, number::<8>(&mut header)?);
    ensure(magic == MAGIC && frame_size <= frame.len())?;
    let (_flags, len) = (header.take(5)?, number::<8>(&mut header)?);
    let (stored_size, element_size) = (number::<8>(&mut header)?, number::<4>(&mut header)?);
    let axes = axes(frame, parameters)?;
    let len = match &axes {
        Some(axes) => bytes_in(axes, element_size, |axis| axis.len)?,
        None => len,
    };
    let output = front(output, len)?;

    let index = Chunk::parse(from(frame, header_size.checked_add(stored_size))?.0)?;
    let mut position = [0; 8];
    if index.size > position.len() {
        return Err(Unsupported);
    }
    exactly(position.len(), index.decode(codecs, &mut position))?;
    // A negative position is a shorthand for the whole chunk.
    if let [.., kind @ 128..=u8::MAX] = position {
        return repeat(shorthand(kind & 7, element_size)?, output).map(|()| len);
    }
    let position = (checked(u64::from_le_bytes(position)) + header_size).to();
    let chunk = Chunk::parse(from(frame, position)?.0)?;
    match axes {
        Some(axes) => gather(chunk, codecs, &axes, element_size, output)?,
        None => exactly(len, chunk.decode(codecs, output))?,
    }
    Ok(len)
}

/// What the `b2nd` layer says, if there is one. No block is longer than the data.
fn axes(frame: &[u8], parameters: &[u32]) -> Result<Option<Vec<Axis>>> {
    let mut layers = from(frame, Some(LAYERS_POSITION))?;
    for _ in 0..u16::from_be_bytes(layers.array()?) {
        let name_len = layers.byte()? & 31;
        let (name, position) = (layers.take(name_len)?, number::<4>(&mut layers)?);
        if name != b"b2nd" {
            continue;
        }
        let mut layer = from(frame, Some(position))?;
        let (_size, [_marker, _version, rank]) = (number::<4>(&mut layer)?, layer.array()?);
        let mut list = |number: fn(&mut Input<'_>) -> Result<usize>| {
            let _marker = layer.byte()?;
            (0..rank).map(|_| number(&mut layer)).collect::<Result<Vec<_>>>()
        };
        let (shape, chunk, block) = (list(number::<8>)?, list(number::<4>)?, list(number::<4>)?);
        if let Some([stated_rank, stated @ ..]) = parameters.get(RANK_PARAMETER..) {
            let stated = stated.iter().take(*stated_rank as usize);
            ensure(stated.map(|&len| len as usize).eq(shape.iter().copied()))?;
        }
        let axes: Vec<_> =
            shape.iter().zip(block).map(|(&len, block_len)| Axis { len, block_len }).collect();
        let fits = axes.iter().all(|axis| (1..=axis.len).contains(&axis.block_len));
        let is_known = fits && shape == chunk && (1..=MAX_RANK).contains(&rank);
        return if is_known { Ok(Some(axes)) } else { Err(Unsupported) };
    }
    Ok(None)
}

fn bytes_in(axes: &[Axis], element_size: usize, len: fn(&Axis) -> usize) -> Result<usize> {
    let size = axes.iter().fold(checked(element_size), |size, axis| size * len(axis));
    size.to().filter(|&size| size > 0).ok_or(InvalidData)
}

/// Puts each block's rows in their places.
fn gather(
    mut chunk: Chunk<'_>,
    codecs: &mut Codecs,
    axes: &[Axis],
    element_size: usize,
    output: &mut [u8],
) -> Result<()> {
    let block_count = bytes_in(axes, 1, Axis::block_count)?;
    ensure(chunk.block_size == bytes_in(axes, element_size, |axis| axis.block_len)?)?;
    ensure(block_count.checked_mul(chunk.block_size) == Some(chunk.size))?;
    let row_len = axes.last().ok_or(InvalidData)?.block_len;
    let mut block = alloc::vec![0; chunk.block_size];
    for index in 0..block_count {
        chunk.next_block(codecs, &mut block)?;
        let rows = block.chunks_exact((Bounded(row_len) * element_size).0);
        for (row, first) in rows.zip((0..).step_by(row_len)) {
            if let Some((place, count)) = place(axes, index, first) {
                let row = row.get(..(Bounded(count) * element_size).0).unwrap_or(row);
                copy(row, output.get_mut((Bounded(place) * element_size).0..).unwrap_or_default())?;
            }
        }
    }
    Ok(())
}

impl Axis {
    fn block_count(&self) -> usize {
        self.len.div_ceil(self.block_len)
    }
}

/// Where an element of a block lies in the data, and how many of the data's row lie from there on.
/// `None` is padding. The data fits the output, which bounds all that is computed here.
fn place(axes: &[Axis], mut block: usize, mut element: usize) -> Option<(usize, usize)> {
    let digit = |number: &mut usize, base: usize| {
        core::mem::replace(number, number.checked_div(base)?).checked_rem(base)
    };
    let (mut place, mut stride, mut row_rest) = (Bounded(0usize), Bounded(1usize), None);
    for axis in axes.iter().rev() {
        let start = Bounded(digit(&mut block, axis.block_count())?) * axis.block_len;
        let coordinate = start + digit(&mut element, axis.block_len)?;
        let rest = axis.len.checked_sub(coordinate.0).filter(|&rest| rest > 0)?;
        row_rest = row_rest.or(Some(rest));
        place += coordinate * stride;
        stride *= axis.len;
    }
    Some((place.0, row_rest?))
}
