//! Checked steps on a decoder's input and output.

use h5wire_reader::CodecError::{InvalidData, OutputTooSmall};

use crate::Result;

#[inline]
pub(crate) fn ensure(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(InvalidData) }
}

/// A size that the input states.
#[inline]
pub(crate) fn size(stated: impl TryInto<usize>) -> Result<usize> {
    stated.try_into().map_err(|_| InvalidData)
}

/// The lowest byte.
#[inline]
pub(crate) fn low_byte(value: impl Into<u64>) -> u8 {
    let [low, ..] = value.into().to_le_bytes();
    low
}

/// The lower half.
#[inline]
pub(crate) fn low_half(value: u64) -> u32 {
    (value & 0xffff_ffff) as u32
}

/// The first `len` bytes of `output`.
#[inline]
pub(crate) fn front(output: &mut [u8], len: impl TryInto<usize>) -> Result<&mut [u8]> {
    len.try_into().ok().and_then(|len| output.get_mut(..len)).ok_or(OutputTooSmall)
}

/// Copies all of `input`, and gives its length.
#[inline]
pub(crate) fn copy(input: &[u8], output: &mut [u8]) -> Result<usize> {
    front(output, input.len())?.copy_from_slice(input);
    Ok(input.len())
}

/// Judges the decoding of a part whose size was stated: any other size is damage.
#[inline]
pub(crate) fn exactly(len: usize, decoded: Result<usize>) -> Result<()> {
    match decoded {
        Err(OutputTooSmall) => Err(InvalidData),
        decoded => ensure(decoded? == len),
    }
}

/// The first `len` bytes of a buffer that only grows. They hold what an earlier use left.
#[cfg(feature = "alloc")]
pub(crate) fn room(buffer: &mut alloc::vec::Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len {
        *buffer = alloc::vec![0; len];
    }
    buffer.get_mut(..len).unwrap_or_default()
}

/// Writes the low bytes of `value` to an element of up to 8.
#[inline]
pub(crate) fn put_uint(element: &mut [u8], value: u64, is_big_endian: bool) {
    let bytes = value.to_le_bytes();
    if is_big_endian {
        element.iter_mut().rev().zip(bytes).for_each(|(to, byte)| *to = byte);
    } else {
        element.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
    }
}

/// What is left of the input.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub(crate) fn take(&mut self, len: impl TryInto<usize>) -> Result<&'a [u8]> {
        let taken;
        (taken, self.0) = self.0.split_at_checked(size(len)?).ok_or(InvalidData)?;
        Ok(taken)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let taken;
        (taken, self.0) = self.0.split_first_chunk().ok_or(InvalidData)?;
        Ok(*taken)
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    /// A little-endian integer of up to 8 bytes.
    #[inline]
    pub(crate) fn le_uint(&mut self, width: u8) -> Result<u64> {
        self.take(width).map(h5wire::internal::le_uint)
    }

    /// A length whose first part is `short`. If that is the `largest`, bytes follow that add to it,
    /// up to the first that is not 255.
    #[inline]
    pub(crate) fn lz_length(&mut self, short: u8, largest: u8) -> Result<usize> {
        let (mut len, mut goes_on) = (usize::from(short), short == largest);
        while goes_on {
            let more = self.byte()?;
            (len, goes_on) = (len.saturating_add(more.into()), more == u8::MAX);
        }
        Ok(len)
    }

    #[inline]
    pub(crate) fn le_u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub(crate) fn be_u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub(crate) fn be_u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_be_bytes)
    }
}

/// The 8 bytes from `at` on, with zeros for any past the end.
#[inline]
pub(crate) fn word_at(bytes: &[u8], at: u64) -> [u8; 8] {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; 8] {
        h5wire::internal::le_uint(rest).to_le_bytes()
    }
    let rest = usize::try_from(at).ok().and_then(|at| bytes.get(at..)).unwrap_or_default();
    rest.first_chunk().map_or_else(|| padded(rest), |word| *word)
}
