//! The deflate filter: a zlib stream.

use core::fmt;
use core::mem::MaybeUninit;
use core::ops::ControlFlow;

use h5wire::Reason;
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_PARSE_ZLIB_HEADER,
    TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use crate::read::data::Bytes;
use crate::{Result, Source, Span};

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

    /// Gives the number of bytes written; `None` if the stream is not valid.
    pub(super) fn inflate<S: Source + ?Sized>(
        &mut self,
        input: Bytes<'_, S>,
        chunk: Span<'_, S>,
        output: &mut [u8],
    ) -> Result<Option<usize>, S> {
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
        let fits = status != TINFLStatus::HasMoreOutput;
        chunk.ensure(fits, Reason::ChunkSize, 0u8)?;
        Ok((status == TINFLStatus::Done).then_some(len))
    }

    /// miniz_oxide gives its state only by value. With both calls kept apart, the compiler has it
    /// written in place rather than on the stack.
    #[inline(never)]
    fn reset(&mut self) -> &mut DecompressorOxide {
        self.0.write(DecompressorOxide::default())
    }
}
