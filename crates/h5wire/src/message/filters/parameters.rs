//! The parameters of the filters that cannot run with just any. The validator and the decoders
//! share these parsers, so what is checked is what is read.

use super::{FilterId, NbitParameters};
use crate::internal::{Parameter, checked};
use crate::{Context, Error, Result, Structure};

/// What a parser of parameters gives. The error is the value at fault, or else their number.
pub(super) type Parsed<T> = core::result::Result<T, u64>;

const MAX_DEFLATE_LEVEL: u32 = 9;
const LAST_BLOSC_COMPRESSOR: u32 = 5;

pub(super) fn allow(holds: bool, found: u32) -> Parsed<()> {
    if holds { Ok(()) } else { Err(found.into()) }
}

impl FilterId {
    /// Checks, without any data, that the filter can run with these `parameters` on data chunks of
    /// `chunk_size` bytes. An unknown filter passes. An error has the offset of `context`.
    ///
    /// ```
    /// use h5wire::{Context, message::FilterId};
    ///
    /// let szip = |pixels_per_block| {
    ///     FilterId::SZIP.check_parameters(&[169, pixels_per_block, 16, 64], 128, Context::default())
    /// };
    /// assert!(szip(8).is_ok());
    /// assert_eq!(szip(0).unwrap_err().found(), Some(0));
    /// ```
    pub fn check_parameters(
        self,
        parameters: &[u32],
        chunk_size: u64,
        context: Context,
    ) -> Result<()> {
        // N-bit and scale-offset size their output by their parameters alone.
        let fills_chunk = |size| if size == chunk_size { Ok(()) } else { Err(size) };
        let parsed = match (self, parameters) {
            // It stands for no filter, so none can be registered for it.
            (Self(0), _) => Err(0),
            (Self::DEFLATE, &[level]) => allow(level <= MAX_DEFLATE_LEVEL, level),
            (Self::SHUFFLE, &[element_size]) => allow(element_size > 0, element_size),
            (Self::DEFLATE | Self::SHUFFLE, _) => Err(parameters.len() as u64),
            (Self::SZIP, _) => SzipParameters::parse(parameters).map(drop),
            (Self::NBIT, _) => NbitParameters::parse(parameters)
                .and_then(|packed| packed.map_or(Ok(()), |packed| fills_chunk(packed.size()))),
            (Self::SCALE_OFFSET, _) => {
                ScaleOffsetParameters::parse(parameters).and_then(|all| fills_chunk(all.size))
            }
            // The plugin follows a null pointer.
            (Self::BLOSC, []) => Err(0),
            // The plugin looks the compressor up, though each chunk names its own.
            (Self::BLOSC, &[_, _, _, _, _, _, compressor, ..]) => {
                allow(compressor <= LAST_BLOSC_COMPRESSOR, compressor)
            }
            (Self::BLOSC2, _) => check_blosc2(parameters, chunk_size),
            (Self::BITSHUFFLE, _) => BitshuffleParameters::parse(parameters).map(drop),
            _ => Ok(()),
        };
        let fault = Error::new(Structure::FilterPipeline, Parameter::FilterValue, context.offset());
        parsed.map_err(|found| fault.with(found))
    }
}

/// From the eighth on, they are the rank and the shape of a data chunk. The plugin then allocates
/// the stated size, which is that in the writer's memory. There a reference is up to 4 times as wide.
fn check_blosc2(parameters: &[u32], chunk_size: u64) -> Parsed<()> {
    let &[_, _, item_size, size, _, _, _, rank, ref shape @ ..] = parameters else {
        return if parameters.len() < 4 { Err(parameters.len() as u64) } else { Ok(()) };
    };
    let shape = shape.get(..rank as usize).filter(|_| rank > 1).ok_or(rank)?;
    let least = shape.iter().fold(checked(item_size), |least, &len| least * len);
    allow((checked(size) % least).get() == Some(0), size)?;
    allow((1..=chunk_size.saturating_mul(4)).contains(&size.into()), size)
}

/// The parameters of SZIP.
#[derive(Clone, Copy, Debug)]
pub struct SzipParameters {
    /// Whether a pixel's most significant byte comes first.
    pub is_big_endian: bool,
    /// Whether pixels are coded as differences: the "nearest neighbour" method.
    pub is_preprocessed: bool,
    /// Even, from 2 to 32.
    pub pixels_per_block: u32,
    /// From 1 to 32, or 64.
    pub bits_per_pixel: u32,
    /// From 1 to 4096.
    pub pixels_per_scanline: u32,
}

impl SzipParameters {
    /// No block has more pixels.
    pub const MAX_PIXELS_PER_BLOCK: u32 = 32;
    /// Nor has any scanline.
    pub const MAX_PIXELS_PER_SCANLINE: u32 = 4096;
    const IS_BIG_ENDIAN: u32 = 16;
    const IS_PREPROCESSED: u32 = 32;

    /// The error is the value at fault, or else the number of parameters.
    pub fn parse(parameters: &[u32]) -> Parsed<Self> {
        let &[options, block, bits, scanline] = parameters else {
            return Err(parameters.len() as u64);
        };
        allow((2..=Self::MAX_PIXELS_PER_BLOCK).contains(&block) && block % 2 == 0, block)?;
        allow(matches!(bits, 1..=32 | 64), bits)?;
        allow((1..=Self::MAX_PIXELS_PER_SCANLINE).contains(&scanline), scanline)?;
        Ok(Self {
            is_big_endian: options & Self::IS_BIG_ENDIAN != 0,
            is_preprocessed: options & Self::IS_PREPROCESSED != 0,
            pixels_per_block: block,
            bits_per_pixel: bits,
            pixels_per_scanline: scanline,
        })
    }
}

/// The parameters of scale-offset.
#[derive(Clone, Copy, Debug)]
pub struct ScaleOffsetParameters {
    /// The bytes of a data chunk.
    pub size: u64,
    /// 1, 2, 4 or 8, and for floats 4 or 8.
    pub element_size: u32,
    /// Whether an element's most significant byte comes first.
    pub is_big_endian: bool,
    /// For floats, the power of ten that they were multiplied by.
    pub decimal_scale: Option<i32>,
    /// Whether the writer asked for integers of full width, which leaves the data as it is.
    pub is_idle: bool,
    /// The bits of the fill value, which is stored as all ones.
    pub fill: Option<u64>,
}

impl ScaleOffsetParameters {
    const COUNT: usize = 20;
    /// Pairs of a class and the one method that libhdf5 has for it.
    const INTEGER: (u32, u32) = (0, 2);
    const FLOAT: (u32, u32) = (1, 0);

    /// The error is the value at fault, or else the number of parameters.
    pub fn parse(parameters: &[u32]) -> Parsed<Self> {
        let all =
            <[u32; Self::COUNT]>::try_from(parameters).map_err(|_| parameters.len() as u64)?;
        let [method, factor, count, class, size, sign, order, has_fill, low, high, ..] = all;
        let is_float = (class, method) == Self::FLOAT;
        allow(is_float || (class, method) == Self::INTEGER, method)?;
        allow(matches!((size, is_float), (4 | 8, _) | (1 | 2, false)), size)?;
        allow(is_float || sign <= 1, sign)?;
        allow(order <= 1, order)?;
        let (factor, bits) = (factor.cast_signed(), (size << 3).cast_signed());
        allow(is_float || factor <= bits, factor.cast_unsigned())?;
        Ok(Self {
            size: (checked(count) * size).get().ok_or(count)?,
            element_size: size,
            is_big_endian: order == 1,
            decimal_scale: is_float.then_some(factor),
            is_idle: !is_float && factor == bits,
            fill: (has_fill == 1).then_some(u64::from(high) << 32 | u64::from(low)),
        })
    }
}

/// The parameters of bitshuffle.
#[derive(Clone, Copy, Debug)]
pub struct BitshuffleParameters {
    /// Not 0.
    pub element_size: u32,
    /// The elements in a block, or 0 for the default. A compressed chunk states its own.
    pub block_len: u32,
    /// The filter whose algorithm compresses each block: LZ4 or Zstandard.
    pub compressor: Option<FilterId>,
}

impl BitshuffleParameters {
    /// The error is the value at fault, or else the number of parameters.
    pub fn parse(parameters: &[u32]) -> Parsed<Self> {
        let &[_major, _minor, element_size, ref options @ ..] = parameters else {
            return Err(parameters.len() as u64);
        };
        allow(element_size > 0, element_size)?;
        let compressor = match options.get(1) {
            Some(2) => Some(FilterId::LZ4),
            Some(3) => Some(FilterId::ZSTD),
            _ => None,
        };
        Ok(Self { element_size, block_len: options.first().copied().unwrap_or(0), compressor })
    }
}
