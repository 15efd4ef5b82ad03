//! Decodes a dataset's chunks by the pipeline in its header.

use h5wire::Reason;
use h5wire::internal::methods::*;
use h5wire::internal::{Checked, checked};
use h5wire::limits::MAX_FILTER_PARAMETERS;
use h5wire::message::FilterId;

use super::run::{Decoded, Filtered};
use super::steps::{MARGIN, Step, Steps};
use super::stream::ChunkStream;
use super::{Codec, Decoder, Outcome};
use crate::read::data::Bytes;
use crate::read::range;
use crate::{DataChunk, Dataset, Feature, Filter, Result, Source};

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
    /// fail and name a larger size. Where a [profile](crate::profile) leaves whole chunks out, this
    /// is the [streaming size](Self::streaming_scratch_size).
    pub fn scratch_size(&self) -> Result<usize, S> {
        if !self.file.allows(Feature::WholeChunks) {
            return self.streaming_scratch_size();
        }
        Ok(self.steps(0)?.scratch_size().ok_or(self.layout.error(Reason::TooLarge))?)
    }

    /// The bytes of scratch that a decoder needs [with streaming](Decoder::with_streaming): at most
    /// 32 KiB, unless the filters cannot be streamed and need the [whole](Self::scratch_size).
    pub fn streaming_scratch_size(&self) -> Result<usize, S> {
        let allows = |feature| self.file.allows(feature);
        if !self.grid.is_filtered
            || !(allows(Feature::StreamedChunks) || allows(Feature::WholeChunks))
        {
            return Ok(0);
        }
        let mut steps = self.steps(0)?;
        let ring = self.ring_size(&mut steps);
        if !allows(Feature::WholeChunks) {
            // Without a ring, a read says which filter or feature it lacks.
            return Ok(ring.unwrap_or(0));
        }
        let least = ring.into_iter().chain(steps.scratch_size()).min();
        Ok(least.ok_or(self.layout.error(Reason::TooLarge))?)
    }

    /// `None` if the filters cannot be streamed.
    #[inline(always)]
    fn ring_size(&self, steps: &mut Steps) -> Option<usize> {
        // A shuffle without a size is skipped in every chunk.
        steps.list.iter_mut().for_each(|step| step.element_size = step.element_size.max(1));
        let stream = match self.file.allows(Feature::StreamedChunks) {
            true => ChunkStream::new(steps, self.datatype().size(), 0),
            false => None,
        };
        stream.as_ref().map(ChunkStream::ring_size)
    }

    /// The scratch of an awaited read that does not stream: a chunk is fetched before it is decoded.
    pub(crate) fn fetching_scratch_size(&self) -> Result<Checked, S> {
        let (steps, chunk) = (self.steps(0)?, self.grid.chunk_size);
        let stored =
            if steps.list.is_empty() { checked(0) } else { checked(chunk) + chunk / 4 + MARGIN };
        Ok(stored + steps.scratch_size().map_or(u64::MAX, |size| size as u64))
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

    #[inline]
    fn steps(&self, skipped: u32) -> Result<Steps, S> {
        let (mut steps, mut filters) = (Steps::new(self.grid.chunk_size), self.pipeline);
        for place in 0..self.filter_count() {
            let Some(filter) = filters.next(self.file.context())? else { break };
            let mut step = Step { id: filter.id(), place, element_size: 0 };
            if step.id == FilterId::SHUFFLE {
                step.element_size = filter.parameter(0)?.unwrap_or(0);
            }
            steps.add(step, skipped);
        }
        Ok(steps)
    }
}

/// A data chunk that was decoded and left where it came to lie, so that it is moved only once.
#[derive(Clone, Copy)]
pub struct InScratch(Decoded);

impl InScratch {
    /// Undoes all the filters, but for a last shuffle.
    pub fn decode<S: Source + ?Sized>(
        dataset: &Dataset<'_, S>,
        chunk: DataChunk<'_, S>,
        decoder: &mut Decoder<'_>,
    ) -> Result<Self, S> {
        decoder.decode(dataset, chunk, chunk.span().into()).map(Self)
    }

    /// Whether the bytes are the front of the stored ones, and not in the scratch.
    pub fn is_as_stored(self) -> bool {
        self.0.at.is_none()
    }

    /// The bytes, out of the one of those two that has them.
    pub fn bytes(self, holder: &[u8]) -> &[u8] {
        holder.get(range(self.0.at.unwrap_or(0), self.0.len)).unwrap_or_default()
    }

    /// The element size of the shuffle that is left to undo.
    pub fn shuffled_by(self) -> Option<usize> {
        self.0.shuffle.map(|size| size as usize)
    }
}

impl Decoder<'_> {
    #[inline]
    pub(crate) fn decode<S: Source + ?Sized>(
        &mut self,
        dataset: &Dataset<'_, S>,
        chunk: DataChunk<'_, S>,
        stored: Bytes<'_, S>,
    ) -> Result<Decoded, S> {
        chunk.span().needs(Feature::WholeChunks)?;
        self.undo(&FilteredChunk { dataset, chunk: &chunk }, stored)
    }
}

impl<'a> Decoder<'a> {
    /// Whether this decoder streams the dataset's chunks. If so, it gives up the scratch that the
    /// ring does not need.
    #[inline]
    pub(crate) fn choose_streaming<S: Source + ?Sized>(
        &mut self,
        dataset: &Dataset<'_, S>,
    ) -> Result<Option<&'a mut [u8]>, S> {
        let allows = |feature| dataset.file.allows(feature);
        if !dataset.grid.is_filtered || !allows(Feature::StreamedChunks) {
            return Ok(None);
        } else if allows(Feature::WholeChunks) {
            let fits = |size| size <= self.scratch.len();
            if !self.may_stream || dataset.steps(0)?.scratch_size().is_some_and(fits) {
                return Ok(None);
            }
        }
        let ring = dataset.streaming_scratch_size()?;
        Ok(Some(self.scratch.split_off_mut(ring..).unwrap_or_default()))
    }

    /// The ring that an awaited read streams through, if it does.
    pub(crate) fn awaited_ring<S: Source + ?Sized>(
        &self,
        dataset: &Dataset<'_, S>,
    ) -> Result<Option<usize>, S> {
        let fits = |size: Checked| size.to().is_some_and(|size: usize| size <= self.scratch.len());
        let decodes_whole = dataset.file.allows(Feature::WholeChunks)
            && (!self.may_stream || fits(dataset.fetching_scratch_size()?));
        if decodes_whole || !dataset.grid.is_filtered {
            return Ok(None);
        }
        Ok(dataset.ring_size(&mut dataset.steps(0)?))
    }

    /// A stream for the chunk, unless its filters cannot be streamed.
    #[inline(never)]
    pub(crate) fn start_stream<S: Source + ?Sized>(
        &mut self,
        dataset: &Dataset<'_, S>,
        chunk: &DataChunk<'_, S>,
    ) -> Result<Option<ChunkStream<'_>>, S> {
        let mut stream = self.stream_for(dataset, chunk);
        if let Ok(Some(stream)) = &mut stream {
            stream.work_in(self);
        }
        stream
    }

    /// As `start_stream`, for a stream that is yet to be given this decoder to work in.
    #[inline(always)]
    pub(crate) fn stream_for<'s, S: Source + ?Sized>(
        &self,
        dataset: &Dataset<'_, S>,
        chunk: &DataChunk<'_, S>,
    ) -> Result<Option<ChunkStream<'s>>, S> {
        let (steps, span) = (dataset.steps(chunk.skipped_filters())?, chunk.span());
        for step in &steps.list {
            if !self.supports(step.id) {
                return Err(FilteredChunk { dataset, chunk }.missing(step)?.with(step.id.0).into());
            } else if step.id == FilterId::DEFLATE && !self.inflates() {
                return Ok(None);
            }
        }
        let stream = ChunkStream::new(&steps, dataset.datatype().size(), span.len());
        if let Some(stream) = &stream {
            let ring = stream.ring_size();
            span.ensure(ring <= self.scratch.len(), Reason::BufferTooSmall, ring as u64)?;
        }
        Ok(stream)
    }
}

/// A data chunk, whose pipeline is read from the file as it is needed.
struct FilteredChunk<'a, S: ?Sized> {
    dataset: &'a Dataset<'a, S>,
    chunk: &'a DataChunk<'a, S>,
}

impl<'a, S: Source + ?Sized> FilteredChunk<'a, S> {
    fn filter(&self, step: &Step) -> Result<Filter<'a, S>, S> {
        let (mut filters, mut filter) = (self.dataset.pipeline, None);
        for _ in 0..=step.place {
            filter = filters.next(self.dataset.file.context())?;
        }
        Ok(filter.ok_or(self.dataset.layout.error(Reason::MissingFilter).with(step.id.0))?)
    }
}

impl<S: Source + ?Sized> Filtered<S> for FilteredChunk<'_, S> {
    #[inline]
    fn steps(&self) -> Result<Steps, S> {
        self.dataset.steps(self.chunk.skipped_filters())
    }

    #[inline]
    fn error(&self, reason: Reason) -> h5wire::Error {
        self.chunk.span().error(reason)
    }

    fn missing(&self, step: &Step) -> Result<h5wire::Error, S> {
        Ok(self.filter(step)?.place().error(Reason::MissingFilter))
    }

    fn verifies_checksums(&self) -> bool {
        self.dataset.file.context().verifies_checksums()
    }

    /// Kept apart, so that only those who have a codec need the stack for its parameters.
    #[inline(never)]
    fn by_codec(
        &self,
        codec: &mut dyn Codec,
        step: &Step,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<Outcome, S> {
        let filter = self.filter(step)?;
        let mut parameters = heapless::Vec::<u32, MAX_FILTER_PARAMETERS>::new();
        while let Some(value) = filter.parameter(parameters.len())? {
            parameters.push(value).map_err(|_| filter.place().error(Reason::FilterParameters))?;
        }
        Ok(codec.decode(step.id, &parameters, input, output))
    }
}
