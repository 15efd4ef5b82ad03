//! Undoes the filters of a data chunk.

mod fletcher32;
#[cfg(feature = "inflate")]
mod inflate;
mod run;
mod shuffle;
mod steps;

use core::fmt;

pub use fletcher32::fletcher32;
use h5wire::Reason;
use h5wire::internal::checked;
use h5wire::message::FilterId;
#[cfg(feature = "inflate")]
pub use inflate::Inflater;
pub(crate) use run::Decoded;
pub(crate) use shuffle::unshuffle;
use steps::Steps;

use crate::read::data::Bytes;
use crate::read::range;
use crate::{DataChunk, Dataset, Filter, Result, Source};

/// Filters of the caller's own, such as LZF or Zstandard. See [`Decoder::with_codec`].
pub trait Codec: Send {
    /// Whether [`decode`](Self::decode) knows this filter.
    fn supports(&self, id: FilterId) -> bool;

    /// Undoes a filter, and gives the number of bytes that it wrote to `output`. Both `input` and
    /// the filter's `parameters` come from the file, unchecked.
    fn decode(
        &mut self,
        id: FilterId,
        parameters: &[u32],
        input: &[u8],
        output: &mut [u8],
    ) -> core::result::Result<usize, CodecError>;
}

/// Why a [`Codec`] could not decode a data chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodecError {
    /// The input is not valid. The read fails with [`Reason::FilterData`].
    InvalidData,
    /// The input decodes to more than the output holds. The read fails with
    /// [`Reason::DataChunkSize`].
    OutputTooSmall,
    /// The parameters ask for what the codec lacks. The read fails with [`Reason::MissingFilter`].
    Unsupported,
}

impl CodecError {
    fn reason(self) -> Reason {
        match self {
            Self::InvalidData => Reason::FilterData,
            Self::OutputTooSmall => Reason::DataChunkSize,
            Self::Unsupported => Reason::MissingFilter,
        }
    }
}

impl fmt::Display for CodecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason().fmt(f)
    }
}

impl core::error::Error for CodecError {}

/// The number of bytes that a filter wrote.
type Outcome = core::result::Result<usize, CodecError>;

/// The memory and the filters that decode data chunks, all lent by the caller.
///
/// Shuffle and Fletcher-32 are always there. The default has no scratch, which is enough for data
/// without filters.
#[derive(Default)]
pub struct Decoder<'a> {
    scratch: &'a mut [u8],
    #[cfg(feature = "inflate")]
    inflater: Option<&'a mut Inflater>,
    codec: Option<&'a mut dyn Codec>,
}

impl fmt::Debug for Decoder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").field("scratch", &self.scratch.len()).finish_non_exhaustive()
    }
}

impl<'a> Decoder<'a> {
    /// A decoder that works in `scratch`. See [`Dataset::scratch_size`].
    pub fn new(scratch: &'a mut [u8]) -> Self {
        Self { scratch, ..Self::default() }
    }

    /// Adds the deflate filter, which h5py calls gzip.
    #[cfg(feature = "inflate")]
    #[must_use]
    pub fn with_inflater(self, inflater: &'a mut Inflater) -> Self {
        Self { inflater: Some(inflater), ..self }
    }

    /// Adds other filters. The codec is asked for all but shuffle, Fletcher-32 and, if the decoder
    /// has an inflater, deflate. That will hold for any filter that a later release builds in.
    #[must_use]
    pub fn with_codec(self, codec: &'a mut dyn Codec) -> Self {
        Self { codec: Some(codec), ..self }
    }

    pub(crate) fn reborrow(&mut self) -> Decoder<'_> {
        Decoder {
            scratch: self.scratch,
            #[cfg(feature = "inflate")]
            inflater: self.inflater.as_deref_mut(),
            codec: self.codec.as_deref_mut().map(|codec| codec as _),
        }
    }

    fn inflates(&self) -> bool {
        cfg_select! {
            feature = "inflate" => self.inflater.is_some(),
            _ => false,
        }
    }

    fn supports(&self, id: FilterId) -> bool {
        matches!(id, FilterId::SHUFFLE | FilterId::FLETCHER32)
            || (id == FilterId::DEFLATE && self.inflates())
            || self.codec.as_ref().is_some_and(|codec| codec.supports(id))
    }
}

impl<'a, S: Source + ?Sized> Dataset<'a, S> {
    /// The bytes of scratch that a [`Decoder`] needs for this dataset.
    ///
    /// | Filters | Scratch |
    /// |---|---|
    /// | None, or Fletcher-32 alone | 0 |
    /// | Shuffle, deflate or both, and then perhaps Fletcher-32 | One data chunk |
    /// | The same in another order | Two data chunks and a margin |
    /// | Any that needs a [`Codec`] | Two data chunks and a margin |
    ///
    /// The file sets the size of a chunk, so hold this against a limit before you allocate it. If
    /// a codec does the inflating, or stored a chunk at more than 1.25 times its size, a read can
    /// fail and name a larger size.
    pub fn scratch_size(&self) -> Result<usize, S> {
        let (size, count) = Steps::of(self, 0)?.buffers(cfg!(feature = "inflate"));
        Ok((checked(size) * count).to().ok_or(self.layout.error(Reason::TooLarge))?)
    }

    /// The first of this dataset's filters that `decoder` does not have. A read fails for it only
    /// when it meets a data chunk that the filter was applied to.
    pub fn missing_filter(&self, decoder: &Decoder<'_>) -> Result<Option<Filter<'a, S>>, S> {
        let is_missing = |filter: &Filter<'a, S>| !decoder.supports(filter.id());
        let mut applied = self.filters().take(self.filter_count().into());
        applied.find(|filter| filter.as_ref().map_or(true, is_missing)).transpose()
    }

    /// Decodes one of this dataset's chunks into the first [`chunk_size`](Self::chunk_size) bytes
    /// of `out`. A chunk on the dataset's edge has the full shape too.
    pub fn decode_chunk(
        &self,
        chunk: DataChunk<'_, S>,
        decoder: &mut Decoder<'_>,
        out: &mut [u8],
    ) -> Result<(), S> {
        self.decode_into(chunk, chunk.span().into(), decoder, out)
    }

    /// As [`decode_chunk`](Self::decode_chunk), where the caller has fetched the chunk's
    /// [span](DataChunk::span) into `stored`.
    pub fn decode_fetched(
        &self,
        chunk: DataChunk<'_, S>,
        stored: &[u8],
        decoder: &mut Decoder<'_>,
        out: &mut [u8],
    ) -> Result<(), S> {
        let span = chunk.span();
        let stored = stored.get(range(0, span.len()));
        let stored = stored.ok_or(span.error(Reason::BufferTooSmall).with(span.len()))?;
        self.decode_into(chunk, Bytes::Memory(stored), decoder, out)
    }

    fn decode_into(
        &self,
        chunk: DataChunk<'_, S>,
        stored: Bytes<'_, S>,
        decoder: &mut Decoder<'_>,
        out: &mut [u8],
    ) -> Result<(), S> {
        let size = self.chunk_size().ok_or(self.layout.error(Reason::NotChunked))?;
        self.check_room(1, size, out)?;
        let decoded = decoder.decode(self, chunk, stored)?;
        decoder.data(&decoded, stored).fetch(0, out.get_mut(range(0, size)).unwrap_or_default())
    }
}
