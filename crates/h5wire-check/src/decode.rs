//! Decodes one data chunk, as far as the codecs reach.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use h5wire::message::FilterId;
use h5wire::{Reason, Structure};
use h5wire_file::Datatype;
use h5wire_file::internal::methods::*;
use h5wire_file::internal::{MIN_THREADED_CHUNK, Sizes};
use h5wire_reader::internal::{Decoded, Extent};
use h5wire_reader::{Codec, CodecError, DataChunk, Dataset, Decoder, Error, Inflater, Source};

use crate::checker::Checker;
use crate::dataset::filter_ids;
use crate::limits::DECODED_BYTES_PER_WORK;
use crate::meter::{Meter, Step, zeros};
use crate::opening::{can_decode_to, short_size};

/// The sizes of the data chunks that threads decode.
const SHARED_CHUNKS: RangeInclusive<u64> = MIN_THREADED_CHUNK..=16 << 20;
/// Such a chunk is not charged for reading its pipeline, which therefore must be short.
const MAX_SHARED_FILTERS: usize = 4;
const MAX_SHARED_PARAMETERS: usize = 64;

/// Takes on every filter, and gives up at those that the caller has no codec for. A decoder then
/// still undoes the filters that came after them, and verifies their checksums.
struct AsFarAsPossible<'c>(Option<&'c mut (dyn Codec + 'static)>);

impl Codec for AsFarAsPossible<'_> {
    fn supports(&self, _: FilterId) -> bool {
        true
    }

    fn decode(
        &mut self,
        id: FilterId,
        parameters: &[u32],
        input: &[u8],
        output: &mut [u8],
    ) -> Result<usize, CodecError> {
        let codec = self.0.as_mut().filter(|codec| codec.supports(id));
        codec.ok_or(CodecError::Unsupported)?.decode(id, parameters, input, output)
    }
}

/// The memory that decodes one dataset's chunks.
pub(crate) struct Workspace {
    pub(crate) filters: Vec<FilterId>,
    inflater: Inflater,
    scratch: Vec<u8>,
    /// The size of the scratch that an earlier pass over a sparse source made, and was charged for.
    recalled_scratch: u64,
    /// Set when a chunk held only its rows in the extent.
    pub(crate) was_short: bool,
    /// Whether threads could decode the chunks. Each then costs the same, whoever decodes it.
    pub(crate) is_shareable: bool,
    /// How many of the next chunks threads have found sound.
    pub(crate) sound_ahead: u64,
}

impl Workspace {
    pub(crate) fn new<'a>(dataset: &Dataset<'a, Meter<'a>>, datatype: &Datatype) -> Step<Self> {
        let filters = filter_ids(dataset)?;
        let mut is_shareable = !datatype.has_pointers()
            && SHARED_CHUNKS.contains(&dataset.chunk_size().unwrap_or(0))
            && (1..=MAX_SHARED_FILTERS).contains(&filters.len());
        for filter in dataset.filters() {
            is_shareable &= filter?.parameter(MAX_SHARED_PARAMETERS)?.is_none();
        }
        let (scratch, recalled_scratch, was_short, sound_ahead) = Default::default();
        let inflater = Inflater::new();
        Ok(Self {
            filters,
            inflater,
            scratch,
            recalled_scratch,
            was_short,
            is_shareable,
            sound_ahead,
        })
    }
}

impl<'a> Checker<'_, 'a> {
    /// Of a sparse source, gives no bytes for a chunk that is missing, or that holds no pointer and
    /// so needs only its verdict remembered.
    pub(crate) fn decode_once(
        &mut self,
        dataset: &Dataset<'a, Meter<'a>>,
        datatype: &Datatype,
        (chunk, start): (DataChunk<'a, Meter<'a>>, &[u64]),
        steps: u64,
        workspace: &mut Workspace,
    ) -> Step<Vec<u8>> {
        let (meter, stored) = (self.meter, chunk.span());
        let stored = Extent { offset: stored.offset(), len: stored.len() };
        let source = match meter.prefetch() {
            Some(source) if !datatype.has_pointers() => source,
            Some(source) if !source.want(stored) => return Ok(Vec::new()),
            _ => return self.decode_whole_or_short(dataset, chunk, start, steps, workspace),
        };
        let mut halted = Ok(Vec::new());
        let decoded = source.once(stored, &mut || {
            if workspace.recalled_scratch > workspace.scratch.len() as u64 {
                let scratch = zeros(workspace.recalled_scratch, Structure::DataChunk, 0);
                workspace.scratch = scratch.unwrap_or_default();
            }
            let fault = match self.decode_whole_or_short(dataset, chunk, start, steps, workspace) {
                Ok(_) => None,
                Err(Error::Format(fault)) => Some(fault),
                halt => {
                    halted = halt;
                    return None;
                }
            };
            let (work_left, scratch) = (meter.work_left.get(), workspace.scratch.len() as u64);
            Some(Decoded { work_left, scratch, fault, is_short: workspace.was_short })
        });
        let Some(Decoded { work_left, scratch, fault, is_short }) = decoded else { return halted };
        meter.work_left.set(work_left);
        (workspace.recalled_scratch, workspace.was_short) = (scratch, is_short);
        fault.map_or(Ok(Vec::new()), |fault| Err(fault.into()))
    }

    /// The last chunks can hold only their rows that lie in the extent.
    fn decode_whole_or_short(
        &mut self,
        dataset: &Dataset<'a, Meter<'a>>,
        chunk: DataChunk<'a, Meter<'a>>,
        start: &[u64],
        steps: u64,
        workspace: &mut Workspace,
    ) -> Step<Vec<u8>> {
        match self.decode(dataset, chunk, steps, workspace) {
            Err(Error::Format(fault))
                if fault.reason() == Reason::DataChunkSize
                    && short_size(dataset, start).is_some() =>
            {
                let bytes = self.decode(&dataset.with_last_rows()?, chunk, steps, workspace)?;
                workspace.was_short = true;
                Ok(bytes)
            }
            outcome => outcome,
        }
    }

    /// Charges for a chunk of `size` bytes, unless its stored bytes cannot reach that. No memory is
    /// set aside before this.
    pub(crate) fn admit(
        &self,
        chunk: DataChunk<'a, Meter<'a>>,
        size: u64,
        steps: u64,
        workspace: &Workspace,
    ) -> Step {
        let stored = chunk.span();
        if !can_decode_to(&workspace.filters, chunk.skipped_filters(), stored.len(), size) {
            let fault =
                h5wire::Error::new(Structure::DataChunk, Reason::DataChunkSize, stored.offset());
            return Err(fault.into());
        }
        let reading = if workspace.is_shareable { stored.len() } else { 0 };
        self.meter
            .charge(steps.saturating_mul(size / DECODED_BYTES_PER_WORK).saturating_add(reading))
    }

    fn decode(
        &mut self,
        dataset: &Dataset<'a, Meter<'a>>,
        chunk: DataChunk<'a, Meter<'a>>,
        steps: u64,
        workspace: &mut Workspace,
    ) -> Step<Vec<u8>> {
        self.admit(chunk, dataset.chunk_size().unwrap_or(0), steps, workspace)?;
        if let Some(others) = workspace.sound_ahead.checked_sub(1) {
            workspace.sound_ahead = others;
            return Ok(Vec::new());
        }
        let prepaid = workspace.is_shareable.then(|| self.meter.work_left.replace(u64::MAX));
        let outcome = self.undo_filters(dataset, chunk, workspace);
        prepaid.into_iter().for_each(|left| self.meter.work_left.set(left));
        outcome
    }

    fn undo_filters(
        &mut self,
        dataset: &Dataset<'a, Meter<'a>>,
        chunk: DataChunk<'a, Meter<'a>>,
        Workspace { inflater, scratch, .. }: &mut Workspace,
    ) -> Step<Vec<u8>> {
        let zeros = |size| zeros(size, Structure::DataChunk, chunk.span().offset());
        let (stored, size) = (chunk.span(), dataset.chunk_size().unwrap_or(0));
        let mut bytes = zeros(size)?;
        let sizes = Sizes { stored: stored.len(), decoded: size, scratch: dataset.scratch_size()? };
        let inflates = |codec: &(dyn Codec + 'static)| codec.supports(FilterId::DEFLATE);
        let for_codec = sizes
            .scratch_for_codecs()
            .filter(|_| self.extras.codec.as_deref().is_some_and(inflates));
        let mut needed = for_codec.unwrap_or(sizes.scratch as u64);
        loop {
            if needed > scratch.len() as u64 {
                self.meter.charge(needed / DECODED_BYTES_PER_WORK)?;
                *scratch = zeros(needed)?;
            }
            let mut codec = AsFarAsPossible(self.extras.codec.as_deref_mut());
            let mut decoder = Decoder::new(scratch).with_codec(&mut codec);
            if for_codec.is_none() {
                decoder = decoder.with_inflater(inflater);
            }
            match dataset.decode_chunk(chunk, &mut decoder, &mut bytes) {
                // A codec is given all the stored bytes at once, however many they are.
                Err(Error::Format(fault))
                    if fault.reason() == Reason::BufferTooSmall
                        && fault.needed() > Some(scratch.len() as u64) =>
                {
                    needed = fault.needed().unwrap_or(0);
                }
                outcome => return outcome.map(|()| bytes),
            }
        }
    }
}
