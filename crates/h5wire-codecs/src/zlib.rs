//! zlib streams: those of Blosc and, with the `deflate` feature, of the deflate filter.

use alloc::boxed::Box;

use h5wire_reader::CodecError::{InvalidData, OutputTooSmall};
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_PARSE_ZLIB_HEADER, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use crate::Result;

/// The tables of `miniz_oxide`.
#[derive(Default)]
pub(crate) struct Zlib(Option<Box<DecompressorOxide>>);

impl Zlib {
    pub(crate) fn decode(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        #[cfg(feature = "deflate")]
        if let Some(len) = decode_long(input, output) {
            return Ok(len);
        }
        // What is wrong with a stream is always said here, so that every build says the same.
        let state = self.0.get_or_insert_default();
        state.init();
        let flags = TINFL_FLAG_PARSE_ZLIB_HEADER | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
        match decompress(state, input, output, 0, flags) {
            (TINFLStatus::Done, _, len) => Ok(len),
            (TINFLStatus::HasMoreOutput, read, _) if read < input.len() => Err(OutputTooSmall),
            _ => Err(InvalidData),
        }
    }
}

/// `fdeflate` is faster, once the data is long enough to pay for its larger tables.
#[cfg(feature = "deflate")]
fn decode_long(input: &[u8], output: &mut [u8]) -> Option<usize> {
    const SHORTEST: usize = 8 << 10;
    let mut state = (output.len() >= SHORTEST).then(fdeflate::Decompressor::new)?;
    let (_, len) = state.read(input, output, 0, true).ok()?;
    state.is_done().then_some(len)
}
