//! Applies and undoes the three filters that every reader has.

use std::cell::RefCell;

use h5wire::message::FilterId;
use h5wire_alloc::message::Filter;
use h5wire_reader::internal::{fletcher32, unshuffle};
use miniz_oxide::DataFormat;
use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output};
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

pub(crate) const KNOWN: [FilterId; 3] =
    [FilterId::DEFLATE, FilterId::SHUFFLE, FilterId::FLETCHER32];

/// A data chunk that inflates to more is left as it is stored.
const MAX_INFLATED_SIZE: usize = 4 << 20;
const MAX_DEFLATE_LEVEL: u8 = 9;

/// The filters of a pipeline that were applied to a data chunk with this filter mask.
pub(crate) fn applied<T>(pipeline: &[T], mask: u32) -> Vec<&T> {
    let places = (0..u32::BITS).zip(pipeline);
    places.filter(|(place, _)| mask >> place & 1 == 0).map(|(_, filter)| filter).collect()
}

/// `None` for any other filter.
pub(crate) fn apply(filter: &Filter, data: &[u8]) -> Option<Vec<u8>> {
    match filter.id {
        FilterId::DEFLATE => {
            let level = filter.parameters.first().and_then(|&level| u8::try_from(level).ok());
            Some(deflate(data, level.unwrap_or(1).min(MAX_DEFLATE_LEVEL)))
        }
        FilterId::FLETCHER32 => Some([data, &fletcher32(data).to_le_bytes()].concat()),
        FilterId::SHUFFLE => transpose(data, element_size(filter)?),
        _ => None,
    }
}

/// `None` for any other filter, and for a stream that does not inflate.
pub(crate) fn undo(filter: &Filter, data: &[u8]) -> Option<Vec<u8>> {
    match filter.id {
        FilterId::DEFLATE => decompress_to_vec_zlib_with_limit(data, MAX_INFLATED_SIZE).ok(),
        FilterId::FLETCHER32 => data.split_last_chunk::<4>().map(|(data, _)| data.to_vec()),
        FilterId::SHUFFLE => {
            let size = element_size(filter).filter(|&size| size > 0)?;
            let mut plain = vec![0; data.len()];
            unshuffle(data, size, 0, &mut plain);
            Some(plain)
        }
        _ => None,
    }
}

pub(crate) fn is_fletcher32_of(data: &[u8], stored: [u8; 4]) -> bool {
    let right @ [a, b, c, d] = fletcher32(data).to_le_bytes();
    // libhdf5 still accepts the byte order that it wrote before 1.6.3.
    stored == right || stored == [b, a, d, c]
}

fn deflate(data: &[u8], level: u8) -> Vec<u8> {
    thread_local! {
        /// Its tables take longer to allocate than a small data chunk to deflate.
        static DEFLATER: RefCell<Box<CompressorOxide>> = RefCell::default();
    }
    DEFLATER.with_borrow_mut(|deflater| {
        let mut stream = Vec::new();
        deflater.reset();
        deflater.set_format_and_level(DataFormat::Zlib, level);
        compress_to_output(deflater, data, TDEFLFlush::Finish, |bytes| {
            stream.extend_from_slice(bytes);
            true
        });
        stream
    })
}

fn element_size(shuffle: &Filter) -> Option<usize> {
    usize::try_from(*shuffle.parameters.first()?).ok()
}

/// Gives the first byte of each row, then the second, and so on. A last part of a row stays.
fn transpose(data: &[u8], row_size: usize) -> Option<Vec<u8>> {
    let (rows, rest) = data.split_at(data.len().checked_sub(data.len().checked_rem(row_size)?)?);
    let column = |byte| rows.iter().skip(byte).step_by(row_size);
    Some((0..row_size.min(rows.len())).flat_map(column).chain(rest).copied().collect())
}
