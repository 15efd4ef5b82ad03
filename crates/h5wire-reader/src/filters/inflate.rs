//! The deflate filter: a zlib stream.

use core::fmt;
use core::mem::MaybeUninit;
use core::ops::ControlFlow;

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_PARSE_ZLIB_HEADER,
    TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use super::{CodecError, Outcome};
use crate::read::data::Bytes;
use crate::{Result, Source};

const FLAGS: u32 = TINFL_FLAG_PARSE_ZLIB_HEADER
    | TINFL_FLAG_HAS_MORE_INPUT
    | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;

/// The 10.5 KB of tables that the deflate filter works in. See
/// [`Decoder::with_inflater`](crate::Decoder::with_inflater).
///
/// Where the stack is small, keep it in a `static`, where it takes no flash.
pub struct Inflater(MaybeUninit<DecompressorOxide>);

impl Default for Inflater {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Inflater {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inflater").finish_non_exhaustive()
    }
}

impl Inflater {
    /// An inflater, which serves any number of reads.
    pub const fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    pub(super) fn inflate<S: Source + ?Sized>(
        &mut self,
        input: Bytes<'_, S>,
        output: &mut [u8],
    ) -> Result<Outcome, S> {
        let state = self.reset();
        let (mut status, mut len) = (TINFLStatus::NeedsMoreInput, 0usize);
        input.pieces(&mut |piece| {
            let (read, written);
            (status, read, written) = decompress(state, piece, output, len, FLAGS);
            len = len.wrapping_add(written);
            // With a full output, a stream that only lacks its end asks for room too.
            if status == TINFLStatus::HasMoreOutput && read == piece.len() {
                status = TINFLStatus::NeedsMoreInput;
            }
            match status {
                TINFLStatus::NeedsMoreInput => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        })?;
        Ok(match status {
            TINFLStatus::Done => Ok(len),
            TINFLStatus::HasMoreOutput => Err(CodecError::OutputTooSmall),
            _ => Err(CodecError::InvalidData),
        })
    }

    /// miniz_oxide gives its state only by value. Its `default`, unlike its `new`, is always
    /// inlined, so an optimized build zeroes the tables in place rather than on the stack.
    #[inline(never)]
    fn reset(&mut self) -> &mut DecompressorOxide {
        self.0.write(DecompressorOxide::default())
    }
}
