//! The deflate filter: a zlib stream.

use core::fmt;
use core::mem::MaybeUninit;
use core::ops::ControlFlow;

use h5wire::internal::Bounded;
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_PARSE_ZLIB_HEADER,
    TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use super::{CodecError, Outcome};
use crate::read::data::Bytes;
use crate::{Result, Source};

const FLAGS: u32 = TINFL_FLAG_PARSE_ZLIB_HEADER | TINFL_FLAG_HAS_MORE_INPUT;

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
        let mut stream = self.start();
        let (mut outcome, mut len) = (None, 0);
        input.pieces(&mut |mut piece| {
            outcome = stream.resume(&mut piece, output, &mut len, true);
            if outcome.is_none() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(outcome.unwrap_or(Err(CodecError::InvalidData)).map(|()| len))
    }

    /// Starts a stream.
    ///
    /// miniz_oxide gives its state only by value. Its `default`, unlike its `new`, is always
    /// inlined, so an optimized build zeroes the tables in place rather than on the stack.
    #[inline(never)]
    pub(super) fn start(&mut self) -> Inflating<'_> {
        Inflating(self.0.write(DecompressorOxide::default()))
    }
}

/// A zlib stream that is being inflated.
pub(super) struct Inflating<'a>(&'a mut DecompressorOxide);

impl Inflating<'_> {
    /// Inflates the front of `input` into `output`, behind the `len` bytes that are there. Gives
    /// `None` if the stream goes on.
    ///
    /// After its first lap `output` is a ring, whose size is a power of two. In the first lap, a
    /// match that reaches before the stream's start is refused.
    pub(super) fn resume(
        &mut self,
        input: &mut &[u8],
        output: &mut [u8],
        len: &mut usize,
        is_first_lap: bool,
    ) -> Option<core::result::Result<(), CodecError>> {
        let flags = FLAGS | if is_first_lap { TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF } else { 0 };
        let (status, read, written) = decompress(self.0, input, output, *len, flags);
        *input = input.get(read..).unwrap_or_default();
        *len = (Bounded(*len) + written).0;
        match status {
            TINFLStatus::Done => Some(Ok(())),
            TINFLStatus::NeedsMoreInput => None,
            // With a full output, a stream that only lacks its end asks for room too.
            TINFLStatus::HasMoreOutput if input.is_empty() => None,
            TINFLStatus::HasMoreOutput => Some(Err(CodecError::OutputTooSmall)),
            _ => Some(Err(CodecError::InvalidData)),
        }
    }
}
