//! The output of a decoder of the LZ77 family, which appends literals and repeats earlier bytes.
//!
//! Most copies are short. Where there is room, they move a fixed number of bytes, which takes two
//! instructions and no loop; the next copy overwrites the excess.

use h5wire_reader::CodecError::{InvalidData, OutputTooSmall};

use crate::Result;
use crate::bytes::{Input, copy, ensure, front};

/// The bytes of a short copy.
pub(crate) const STEP: usize = 32;

pub(crate) struct Window<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl<'a> Window<'a> {
    pub(crate) fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, len: 0 }
    }

    /// How many bytes are decoded.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// How many more fit.
    pub(crate) fn room(&self) -> usize {
        self.bytes.len().saturating_sub(self.len)
    }

    /// Appends `count` bytes, which the caller must fill.
    #[inline]
    pub(crate) fn extend(&mut self, count: usize) -> Result<&mut [u8]> {
        let added = front(self.bytes.get_mut(self.len..).unwrap_or_default(), count)?;
        self.len = self.len.wrapping_add(count);
        Ok(added)
    }

    /// Appends `step`, of which only the first `count` bytes count, if all of it fits.
    #[inline(always)]
    fn put_step(&mut self, step: Option<[u8; STEP]>, count: usize) -> Option<()> {
        *self.bytes.get_mut(self.len..)?.first_chunk_mut()? = step?;
        self.len = self.len.wrapping_add(count);
        Some(())
    }

    /// Moves `count` bytes from `input`.
    #[inline(always)]
    pub(crate) fn literals(&mut self, input: &mut Input<'_>, count: usize) -> Result<()> {
        if count <= STEP && self.put_step(input.0.first_chunk().copied(), count).is_some() {
            return input.take(count).map(drop);
        }
        copy(input.take(count)?, self.extend(count)?).map(drop)
    }

    /// Appends `count` bytes, each equal to the one `distance` before it.
    #[inline(always)]
    pub(crate) fn repeat(&mut self, distance: usize, count: usize) -> Result<()> {
        let from = self.len.checked_sub(distance).ok_or(InvalidData)?;
        if count <= distance.min(STEP) {
            let step = self.bytes.get(from..).and_then(<[u8]>::first_chunk).copied();
            if self.put_step(step, count).is_some() {
                return Ok(());
            }
        }
        self.len = self.len.checked_add(count).ok_or(OutputTooSmall)?;
        continue_pattern(self.bytes.get_mut(from..self.len).ok_or(OutputTooSmall)?, distance)
    }
}

/// Fills `bytes` with copies of their first `period`, doubling what is done with each copy.
fn continue_pattern(bytes: &mut [u8], mut period: usize) -> Result<()> {
    ensure(period > 0)?;
    if let (1, [first, rest @ ..]) = (period, &mut *bytes) {
        rest.fill(*first);
        return Ok(());
    }
    while let Some((done, rest @ [_, ..])) = bytes.split_at_mut_checked(period) {
        copy(done.get(..rest.len()).unwrap_or(done), rest)?;
        period = period.saturating_mul(2);
    }
    Ok(())
}
