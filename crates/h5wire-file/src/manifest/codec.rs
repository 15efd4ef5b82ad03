//! A pipeline as numcodecs' codecs, and encoders for the chunks that must be inlined behind them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use h5wire::message::FilterId;
use h5wire_reader::Pipeline;
use h5wire_reader::internal::fletcher32;

use super::list;
use crate::decoders::{Decoders, Sizes};
use crate::memory::Memory;
use crate::{Filter, Result};

/// Starts a chunk for the wheel's codec that went through no filter of the pipeline, but zlib.
const INLINED: &[u8] = b"\x89h5wire inlined\n";
const ZLIB_LEVEL: u8 = 4;
/// Where Blosc's filter names its compressor, and the one that numcodecs lacks.
const BLOSC_COMPRESSOR: usize = 6;
const SNAPPY: u32 = 3;

pub(super) enum Codec {
    Shuffle(u32),
    Fletcher32,
    Zlib,
    Zstandard,
    Blosc,
    Bzip2,
    /// With its configuration.
    Wheel(String),
}

/// The standard codecs for chunks of `size` bytes, or else the filter that has none.
pub(super) fn standard(filters: &[Filter], size: u64) -> Result<Vec<Codec>, &Filter> {
    let (mut codecs, mut size) = (Vec::new(), Some(size));
    for filter in filters {
        let first = filter.parameters.first().copied().unwrap_or(0);
        let codec = match filter.id {
            // numcodecs refuses spare bytes, as a checksum or a compressor before it leaves them.
            FilterId::SHUFFLE if size.is_some_and(|size| size.is_multiple_of(first.into())) => {
                Codec::Shuffle(first)
            }
            FilterId::FLETCHER32 => Codec::Fletcher32,
            FilterId::DEFLATE => Codec::Zlib,
            FilterId::ZSTD => Codec::Zstandard,
            FilterId::BLOSC if filter.parameters.get(BLOSC_COMPRESSOR) != Some(&SNAPPY) => {
                Codec::Blosc
            }
            FilterId::BZIP2 => Codec::Bzip2,
            // A quantizer leaves nothing to undo.
            id if id != FilterId::SHUFFLE && id.added_size() == Some(0) => continue,
            _ => return Err(filter),
        };
        size = size.zip(filter.id.added_size()).and_then(|(size, added)| size.checked_add(added));
        codecs.push(codec);
    }
    Ok(codecs)
}

impl Codec {
    pub(super) fn wheel(filters: &[Filter], size: u64) -> Self {
        let filters = list(filters.iter().map(|Filter { id, parameters, .. }| {
            format!(
                "{{\"id\":{},\"parameters\":{}}}",
                id.0,
                list(parameters.iter().map(u32::to_string))
            )
        }));
        Self::Wheel(format!("{{\"id\":\"h5wire\",\"size\":{size},\"filters\":{filters}}}"))
    }

    pub(super) fn json(&self) -> String {
        let name = match self {
            Self::Shuffle(size) => return format!("{{\"id\":\"shuffle\",\"elementsize\":{size}}}"),
            Self::Wheel(json) => return json.clone(),
            Self::Fletcher32 => "fletcher32",
            Self::Zlib => "zlib",
            Self::Zstandard => "zstd",
            Self::Blosc => "blosc",
            Self::Bzip2 => "bz2",
        };
        format!("{{\"id\":\"{name}\"}}")
    }

    /// Whether a chunk can be made for it.
    pub(super) fn has_encoder(&self) -> bool {
        !matches!(self, Self::Bzip2)
    }

    /// Zstandard and Blosc get the bytes in their framing, not compressed.
    pub(super) fn encode(&self, bytes: Vec<u8>) -> Vec<u8> {
        let zlib = || miniz_oxide::deflate::compress_to_vec_zlib(&bytes, ZLIB_LEVEL);
        match *self {
            Self::Shuffle(size) => {
                let plane = |byte| bytes.iter().skip(byte).step_by(size as usize).copied();
                (0..bytes.len().min(size as usize)).flat_map(plane).collect()
            }
            Self::Fletcher32 => [&bytes[..], &fletcher32(&bytes).to_le_bytes()].concat(),
            Self::Zlib => zlib(),
            Self::Zstandard => zstandard_frame(&bytes),
            Self::Blosc => blosc_frame(&bytes),
            Self::Wheel(_) => [INLINED, &zlib()].concat(),
            Self::Bzip2 => bytes,
        }
    }
}

/// A frame of raw blocks, by RFC 8878.
fn zstandard_frame(bytes: &[u8]) -> Vec<u8> {
    const MAX_BLOCK: usize = 128 << 10;
    // The magic, a flag for 8 bytes of content size, and a window of one block.
    const HEAD: [u8; 6] = [0x28, 0xb5, 0x2f, 0xfd, 0xc0, 7 << 3];
    let mut frame = [&HEAD[..], &(bytes.len() as u64).to_le_bytes()].concat();
    let mut blocks = bytes.chunks(MAX_BLOCK);
    while let Some(block) = blocks.next() {
        // Three bytes: the size, the type 0, and whether it is the last.
        let header = (block.len() as u64) << 3 | u64::from(blocks.len() == 0);
        frame.extend(header.to_le_bytes().iter().take(3).chain(block));
    }
    frame
}

fn blosc_frame(bytes: &[u8]) -> Vec<u8> {
    // Two versions, the flag of a plain copy, and the size of an element.
    const HEAD: [u8; 4] = [2, 1, 0x02, 1];
    const HEADER_SIZE: u32 = 16;
    let size = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
    let sizes = [size, size, size.saturating_add(HEADER_SIZE)].map(u32::to_le_bytes);
    [&HEAD, sizes.as_flattened(), bytes].concat()
}

/// What the wheel's codec does: undoes `filters` on a chunk that decodes to `size` bytes.
pub fn decode_manifest_chunk(
    filters: &[(u16, Vec<u32>)],
    size: u64,
    stored: &[u8],
) -> Result<Vec<u8>> {
    let (filters, stored): (Vec<(_, &[u32])>, _) = match stored.strip_prefix(INLINED) {
        Some(inlined) => ([(FilterId::DEFLATE, &[][..])].into(), inlined),
        None => (filters.iter().map(|(id, values)| (FilterId(*id), &values[..])).collect(), stored),
    };
    let (pipeline, mut memory) =
        (Pipeline::new(&filters), Memory::new(crate::options::DEFAULT_MEMORY_LIMIT));
    let mut decoded = memory.zeros(size.into())?;
    let sizes =
        Sizes { stored: stored.len() as u64, decoded: size, scratch: pipeline.scratch_size(size)? };
    Decoders::default().run(
        sizes,
        |len| memory.zeros(len.into()),
        |decoder| {
            pipeline
                .decode(stored, decoder, &mut decoded)
                .map_err(h5wire_reader::Error::<crate::device::DeviceError>::from)
        },
    )?;
    Ok(decoded)
}
