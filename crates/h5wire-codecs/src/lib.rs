//! Decodes HDF5's filters beyond deflate, shuffle and Fletcher-32, with no C, no `unsafe` and no
//! panic. A decoder writes only to the output that it is given, and allocates by that output's size.
//!
//! ```
//! # let bytes = include_bytes!("../../../fixtures/filters_v1.h5");
//! use h5wire_reader::{Decoder, File, SelectionRef};
//!
//! let dataset = File::from_bytes(bytes)?.dataset("lzf")?;
//! let (mut scratch, mut codecs) = (vec![0; dataset.scratch_size()?], h5wire_codecs::Codecs::new());
//! let mut decoder = Decoder::new(&mut scratch).with_codec(&mut codecs);
//! let mut values = [0i64; 64];
//! dataset.read_numbers(SelectionRef::ALL, &mut decoder, &mut values)?;
//! assert_eq!(values[6..9], [0, 1, 1]);
//! # Ok::<(), h5wire_reader::Error>(())
//! ```
//!
//! # Features
//!
//! Each filter has one, and all that need no `std` are on by default.
//!
//! | Needs | Features |
//! |---|---|
//! | No allocator | `lz4`, `lzf`, `lzo`, `nbit`, `quantizers`, `scale-offset`, `szip`; or `without-alloc` for all these |
//! | `alloc` | `bitshuffle`, `blosc`, `blosc2`, `bzip2`, `vbz`, `zstd` |
//! | `std` | `deflate`, `zfp`; or `std` for both |
//!
//! `deflate` is faster than the reader's own, and serves a decoder that has no inflater.
#![no_std]
#![cfg_attr(
    not(feature = "default"),
    allow(unused, reason = "each filter uses its own part of the shared helpers")
)]

#[cfg(feature = "alloc")]
extern crate alloc;

mod bits;
#[cfg(feature = "bitshuffle")]
mod bitshuffle;
#[cfg(feature = "blosc")]
mod blosc;
mod bytes;
#[cfg(feature = "bzip2")]
mod bzip2;
#[cfg(feature = "lz4")]
mod lz4;
#[cfg(feature = "lzf")]
mod lzf;
#[cfg(feature = "nbit")]
mod nbit;
#[cfg(feature = "scale-offset")]
mod scale_offset;
#[cfg(feature = "szip")]
mod szip;
#[cfg(feature = "vbz")]
mod vbz;
mod window;
#[cfg(feature = "zfp")]
mod zfp;
#[cfg(any(feature = "blosc", feature = "deflate"))]
mod zlib;
#[cfg(feature = "zstd")]
mod zstd;

use core::fmt;

use h5wire::message::FilterId;
use h5wire_reader::{Codec, CodecError};

type Result<T> = core::result::Result<T, CodecError>;

/// Undoes one filter, given its parameters, the input and the output.
type Decode = fn(&mut Codecs, &[u32], &[u8], &mut [u8]) -> Result<usize>;

/// Every filter that this build has, as one [`Codec`].
///
/// Making one costs nothing, so give each thread its own. It allocates when a filter first needs
/// memory, and keeps that for the next data chunk.
#[derive(Default)]
#[non_exhaustive]
pub struct Codecs {
    /// What lies between two stages of one filter.
    #[cfg(feature = "zstd")]
    between: alloc::vec::Vec<u8>,
    #[cfg(feature = "zstd")]
    zstd: zstd::Zstd,
    #[cfg(any(feature = "blosc", feature = "deflate"))]
    zlib: zlib::Zlib,
    #[cfg(feature = "bzip2")]
    bzip2: bzip2::Bzip2,
}

impl Codecs {
    /// A codec that has allocated nothing.
    pub fn new() -> Self {
        Self::default()
    }
}

impl fmt::Debug for Codecs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Codecs").finish_non_exhaustive()
    }
}

fn decoder(id: FilterId) -> Option<Decode> {
    match id {
        #[cfg(feature = "deflate")]
        FilterId::DEFLATE => Some(|codecs, _, input, out| codecs.zlib.decode(input, out)),
        #[cfg(feature = "szip")]
        FilterId::SZIP => Some(|_, values, input, out| szip::decode(values, input, out)),
        #[cfg(feature = "nbit")]
        FilterId::NBIT => Some(|_, values, input, out| nbit::decode(values, input, out)),
        #[cfg(feature = "scale-offset")]
        FilterId::SCALE_OFFSET => {
            Some(|_, values, input, out| scale_offset::decode(values, input, out))
        }
        #[cfg(feature = "lzo")]
        FilterId::LZO => Some(|_, _, input, out| {
            lzo::decompress_into(input, out).map_err(|error| match error {
                lzo::Error::OutputOverrun => CodecError::OutputTooSmall,
                _ => CodecError::InvalidData,
            })
        }),
        #[cfg(feature = "bzip2")]
        FilterId::BZIP2 => Some(|codecs, _, input, out| codecs.bzip2.decode(input, out)),
        #[cfg(feature = "lzf")]
        FilterId::LZF => Some(|_, _, input, out| lzf::decode(input, out)),
        #[cfg(feature = "blosc")]
        FilterId::BLOSC => Some(|codecs, _, input, out| blosc::decode(codecs, input, out)),
        #[cfg(feature = "lz4")]
        FilterId::LZ4 => Some(|_, _, input, out| lz4::decode(input, out)),
        #[cfg(feature = "bitshuffle")]
        FilterId::BITSHUFFLE => Some(bitshuffle::decode),
        #[cfg(feature = "zstd")]
        FilterId::ZSTD => Some(|codecs, _, input, out| codecs.zstd.decode(input, out)),
        #[cfg(feature = "vbz")]
        FilterId::VBZ => Some(vbz::decode),
        #[cfg(feature = "zfp")]
        FilterId::ZFP => Some(|_, values, input, out| zfp::decode(values, input, out)),
        #[cfg(feature = "blosc2")]
        FilterId::BLOSC2 => Some(blosc::frame::decode),
        #[cfg(feature = "quantizers")]
        FilterId::BITGROOM | FilterId::GRANULAR_BITROUND | FilterId::BITROUND => {
            Some(|_, _, input, out| bytes::copy(input, out))
        }
        _ => None,
    }
}

impl Codec for Codecs {
    fn supports(&self, id: FilterId) -> bool {
        decoder(id).is_some()
    }

    fn decode(
        &mut self,
        id: FilterId,
        parameters: &[u32],
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize> {
        decoder(id).ok_or(CodecError::Unsupported)?(self, parameters, input, output)
    }
}
