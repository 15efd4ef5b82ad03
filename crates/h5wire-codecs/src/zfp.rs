//! ZFP, by `zfp-rs`. Behind a version, the parameters hold ZFP's header, which gives the type, the
//! shape and the mode. A data chunk is the bare stream.

use alloc::vec::Vec;

use h5wire::internal::{checked, le_uint};
use h5wire_reader::CodecError::{InvalidData, Unsupported};
use zfp_rs::{ZfpBitStreamRef, ZfpConfig, ZfpFieldMut, ZfpHeaderMask, ZfpScalar, ZfpScalarType};

use crate::Result;
use crate::bytes::{ensure, front};

const MAGIC: &[u8] = b"zfp";
const STREAM_VERSION: u32 = 5;

pub(crate) fn decode(parameters: &[u32], input: &[u8], output: &mut [u8]) -> Result<usize> {
    let [versions, header @ ..] = parameters else { return Err(InvalidData) };
    // The low 12 bits are the plugin's version. From 1.1.0 on, the next 4 are that of the stream.
    if versions & 0xfff >= 0x110 && versions >> 12 & 0xf > STREAM_VERSION {
        return Err(Unsupported);
    }
    // The header's bytes were cast to parameters in the writer's byte order, which the data has too.
    let is_big_endian = header.first().is_some_and(|first| first.to_be_bytes().starts_with(MAGIC));
    let bytes = if is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
    let header = words(&header.iter().copied().flat_map(bytes).collect::<Vec<_>>());
    let header = ZfpBitStreamRef::from_words(&header).read_header(ZfpHeaderMask::FULL);
    let header = header.map_err(|_| InvalidData)?;
    let (field, config) = header.metadata.zip(header.config).ok_or(InvalidData)?;
    let stream = Stream { words: words(input), config, dims: field.dims, is_big_endian };
    match field.scalar_type {
        ZfpScalarType::I32 => stream.decode(i32::to_le_bytes, output),
        ZfpScalarType::I64 => stream.decode(i64::to_le_bytes, output),
        ZfpScalarType::F32 => stream.decode(f32::to_le_bytes, output),
        ZfpScalarType::F64 => stream.decode(f64::to_le_bytes, output),
    }
}

/// The plug-in writes bytes, and `zfp-rs` reads whole words.
fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.chunks(8).map(le_uint).collect()
}

struct Stream {
    words: Vec<u64>,
    config: ZfpConfig,
    /// Unused dimensions are 0.
    dims: [usize; 4],
    is_big_endian: bool,
}

impl Stream {
    fn decode<T: ZfpScalar, const SIZE: usize>(
        self,
        to_le_bytes: fn(T) -> [u8; SIZE],
        output: &mut [u8],
    ) -> Result<usize> {
        let size = self.dims.iter().fold(checked(SIZE), |size, &len| size * len.max(1));
        let output = front(output, size.get().ok_or(InvalidData)?)?;
        let (elements, _) = output.as_chunks_mut::<SIZE>();
        let mut values = alloc::vec![T::default(); elements.len()];
        let field = match self.dims {
            [x, 0, 0, 0] => ZfpFieldMut::new(&mut values, [x]),
            [x, y, 0, 0] => ZfpFieldMut::new(&mut values, [x, y]),
            [x, y, z, 0] => ZfpFieldMut::new(&mut values, [x, y, z]),
            dims => ZfpFieldMut::new(&mut values, dims),
        };
        let (mut stream, mut field) =
            (ZfpBitStreamRef::from_words(&self.words), field.map_err(|_| InvalidData)?);
        let used = stream.decompress(&self.config, &mut field).map_err(|_| InvalidData)?;
        // A block's padding is skipped unread, even past the end.
        ensure(used <= size_of_val(self.words.as_slice()))?;
        for (element, value) in elements.iter_mut().zip(values) {
            *element = to_le_bytes(value);
            if self.is_big_endian {
                element.reverse();
            }
        }
        Ok(output.len())
    }
}
