//! Undoes the filters of a data chunk.

mod chunk;
mod fletcher32;
#[cfg(feature = "inflate")]
mod inflate;
mod pipeline;
mod run;
mod shuffle;
mod steps;
mod stream;

use core::fmt;

pub use chunk::InScratch;
pub use fletcher32::fletcher32;
use h5wire::Reason;
use h5wire::message::FilterId;
#[cfg(feature = "inflate")]
pub use inflate::Inflater;
pub use pipeline::Pipeline;
pub(crate) use run::Decoded;
pub use shuffle::unshuffle;
pub(crate) use stream::Lane;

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
    may_stream: bool,
}

impl fmt::Debug for Decoder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").field("scratch", &self.scratch.len()).finish_non_exhaustive()
    }
}

impl<'a> Decoder<'a> {
    /// A decoder that works in `scratch`. See [`Dataset::scratch_size`](crate::Dataset::scratch_size).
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

    /// Lets a [read](crate::Dataset::read) stream the data chunks where the scratch cannot hold one.
    /// It then needs [at most 32 KiB](crate::Dataset::streaming_scratch_size), whatever their size.
    ///
    /// That works for shuffle and deflate, in this order, with Fletcher-32 anywhere among them. A
    /// chunk is decoded to its end, and its checksums are verified, each time that a window has
    /// elements of it. So read a selection into one buffer if it fits.
    ///
    /// Numbers that are narrower than the stored ones, as `f32` for `f64`, are first gathered as
    /// they are stored. Give the scratch room for that too, or the chunks are decoded several times.
    ///
    /// ```
    /// use h5wire_reader::{Axis, Decoder, File, Inflater, SelectionRef};
    ///
    /// # let bytes: &[u8] = include_bytes!("../../../fixtures/example.h5");
    /// let dataset = File::open(bytes)?.dataset("/run/temperature")?;
    /// let (mut ring, mut inflater) = ([0; 32 << 10], Inflater::new());
    /// let mut decoder = Decoder::new(&mut ring).with_inflater(&mut inflater).with_streaming();
    /// let (axes, mut row) = ([Axis::index(3), Axis::ALL], [0f32; 30]);
    /// dataset.read_numbers(SelectionRef::regular(&axes)?, &mut decoder, &mut row)?;
    /// # Ok::<(), h5wire_reader::Error>(())
    /// ```
    #[must_use]
    pub fn with_streaming(self) -> Self {
        Self { may_stream: true, ..self }
    }

    /// Takes away the scratch behind the place that `at` gives for its length.
    pub(crate) fn split_off(&mut self, at: impl FnOnce(usize) -> usize) -> &'a mut [u8] {
        self.scratch.split_off_mut(at(self.scratch.len())..).unwrap_or_default()
    }

    pub(crate) fn reborrow(&mut self) -> Decoder<'_> {
        Decoder {
            scratch: self.scratch,
            #[cfg(feature = "inflate")]
            inflater: self.inflater.as_deref_mut(),
            codec: self.codec.as_deref_mut().map(|codec| codec as _),
            may_stream: self.may_stream,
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
