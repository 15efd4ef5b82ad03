//! A pipeline apart from any file.

use h5wire::internal::methods::*;
use h5wire::internal::{Cause, Parameter};
use h5wire::limits::MAX_FILTERS;
use h5wire::message::FilterId;
use h5wire::{Context, Reason, Structure};

use super::run::Filtered;
use super::steps::{Step, Steps};
use super::{Codec, Decoder, Outcome};
use crate::Result;
use crate::read::data::Bytes;

/// Filters that can be undone on bytes in memory, with no file and no dataset.
///
/// ```
/// use h5wire_reader::h5wire::message::FilterId;
/// use h5wire_reader::{Decoder, Pipeline};
///
/// let pipeline = Pipeline::new(&[(FilterId::SHUFFLE, [2])]);
/// let (mut scratch, mut out) = (vec![0; pipeline.scratch_size(6)?], [0; 6]);
/// pipeline.decode(b"acebdf", &mut Decoder::new(&mut scratch), &mut out)?;
/// assert_eq!(&out, b"abcdef");
/// # Ok::<(), h5wire_reader::h5wire::Error>(())
/// ```
#[derive(Debug)]
pub struct Pipeline<'a, P = &'a [u32]> {
    filters: &'a [(FilterId, P)],
    skipped: u32,
    context: Context,
}

impl<P> Copy for Pipeline<'_, P> {}

impl<P> Clone for Pipeline<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, P: AsRef<[u32]>> Pipeline<'a, P> {
    /// Each filter is an id and its parameters. They are in the order that a writer applies them.
    pub fn new(filters: &'a [(FilterId, P)]) -> Self {
        Self { filters, skipped: 0, context: Context::default() }
    }

    /// Leaves out the filters whose bits are set in `mask`, as in
    /// [`DataChunk::skipped_filters`](crate::DataChunk::skipped_filters).
    #[must_use]
    pub fn skipping(self, mask: u32) -> Self {
        Self { skipped: mask, ..self }
    }

    /// Sets the offset that errors name, and whether Fletcher-32 is verified.
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// The filters that are not left out, in the writer's order.
    fn applied(self) -> impl DoubleEndedIterator<Item = FilterId> {
        let is_applied = move |place: usize| {
            u32::try_from(place).map_or(true, |place| self.skipped.unbounded_shr(place) & 1 == 0)
        };
        let filters = self.filters.iter().enumerate();
        filters.filter_map(move |(place, &(id, _))| is_applied(place).then_some(id))
    }

    /// The first filter that `decoder` does not have.
    pub fn missing_filter(self, decoder: &Decoder<'_>) -> Option<FilterId> {
        self.applied().find(|&id| !decoder.supports(id))
    }

    /// The most bytes that `stored` bytes can decode to, where that has a bound. A stated size
    /// above it is false, and needs no memory set aside.
    pub fn max_decoded_size(self, stored: u64) -> Option<u64> {
        self.applied().try_rfold(stored, |size, id| id.max_decoded_size(size))
    }

    /// The bytes of scratch that a [`Decoder`] needs for data of `size` bytes. See
    /// [`Dataset::scratch_size`](crate::Dataset::scratch_size).
    pub fn scratch_size(self, size: u64) -> h5wire::Result<usize> {
        self.steps(size)?.scratch_size().ok_or(self.error(Reason::TooLarge))
    }

    /// Undoes the filters on `stored`, which must decode to exactly the length of `out`.
    pub fn decode(
        self,
        stored: &[u8],
        decoder: &mut Decoder<'_>,
        out: &mut [u8],
    ) -> h5wire::Result<()> {
        let (job, stored) = (FilteredBytes(self, out.len() as u64), Bytes::<[u8]>::Memory(stored));
        let decoded = decoder.undo(&job, stored);
        let outcome = decoded.and_then(|decoded| decoder.data(&decoded, stored).fetch(0, out));
        // No device is read, so none fails.
        outcome.map_err(|error| error.format().unwrap_or(self.error(Reason::FilterData)))
    }

    fn error(self, cause: impl Into<Cause>) -> h5wire::Error {
        h5wire::Error::new(Structure::DataChunk, cause, self.context.offset())
    }

    fn steps(self, size: u64) -> h5wire::Result<Steps> {
        if self.filters.len() > MAX_FILTERS {
            return Err(self.error(Parameter::FilterCount).with(self.filters.len() as u64));
        }
        let mut steps = Steps::new(size);
        for ((id, parameters), place) in self.filters.iter().zip(0..) {
            let element_size = parameters.as_ref().first().copied().unwrap_or(0);
            steps.add(Step { id: *id, place, element_size }, self.skipped);
        }
        Ok(steps)
    }
}

/// A pipeline, and the size that it must decode to.
struct FilteredBytes<'a, P>(Pipeline<'a, P>, u64);

impl<P: AsRef<[u32]>> Filtered<[u8]> for FilteredBytes<'_, P> {
    fn steps(&self) -> Result<Steps> {
        Ok(self.0.steps(self.1)?)
    }

    fn error(&self, reason: Reason) -> h5wire::Error {
        self.0.error(reason)
    }

    fn missing(&self, _step: &Step) -> Result<h5wire::Error> {
        Ok(self.0.error(Reason::MissingFilter))
    }

    fn verifies_checksums(&self) -> bool {
        self.0.context.verifies_checksums()
    }

    fn by_codec(
        &self,
        codec: &mut dyn Codec,
        step: &Step,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<Outcome> {
        let filter = self.0.filters.get(usize::from(step.place));
        let parameters = filter.map_or(&[][..], |(_, parameters)| parameters.as_ref());
        Ok(codec.decode(step.id, parameters, input, output))
    }
}
