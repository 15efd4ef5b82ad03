//! Decodes a dataset's elements, and follows what they point to.

use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::message::FilterId;
use h5wire::{Reason, Structure};
use h5wire_reader::{DataChunk, Dataset, Decoder, Error, Inflater, Storage};

use crate::checker::Checker;
use crate::dataset::BUILT_IN_FILTERS;
use crate::ledger::Place;
use crate::limits::{DECODED_BYTES_PER_WORK, MAX_INFLATION};
use crate::meter::{Meter, Step, zeros};
use crate::pointers::Part;
use crate::values::Elements;
use crate::{Severity, rule};

impl<'a> Checker<'_, 'a> {
    /// `can_hide` says that a chunk which is not decoded leaves the check incomplete.
    pub(crate) fn elements(&mut self, address: u64, parts: &[Part], can_hide: bool) -> Step {
        // The survey reads with verification off, which would pass over Fletcher-32.
        let dataset = &self.file.verifying().object_at(address)?.dataset()?;
        match dataset.storage() {
            Storage::Compact(data) | Storage::Contiguous(Some(data)) => self.values_in(parts, data),
            Storage::Chunked if !parts.is_empty() || dataset.filters().next().is_some() => {
                self.chunks(dataset, parts, can_hide)
            }
            _ => Ok(()),
        }
    }

    fn chunks(&mut self, dataset: &Dataset<'a, Meter<'a>>, parts: &[Part], can_hide: bool) -> Step {
        let (size, most) =
            (dataset.chunk_size().unwrap_or(0), self.options.policy.max_data_chunk_bytes);
        let mut filters = Vec::new();
        for filter in dataset.filters() {
            filters.push(filter?.id());
        }
        let (mut inflater, mut scratch, mut reported) = (Inflater::new(), None, None);
        let mut chunks = dataset.chunks()?;
        while let Some(chunk) = chunks.try_next()? {
            let (offset, stored) = (chunk.span().offset(), chunk.span().len());
            let is_read = |position| is_in_extent(dataset, chunks.start(), position);
            if filters.is_empty() {
                self.values_where(parts, chunk.span(), &is_read)?;
                continue;
            }
            let fault = |reason, found| {
                h5wire::Error::new(Structure::DataChunk, reason, offset).with(found)
            };
            let (mut reach, mut work, mut missing) = (stored, 0u64, None);
            for (bit, &id) in (0..).zip(&filters) {
                if chunk.skipped_filters().unbounded_shr(bit) & 1 == 0 {
                    work = work.saturating_add(size / DECODED_BYTES_PER_WORK);
                    match id {
                        FilterId::DEFLATE => reach = reach.saturating_mul(MAX_INFLATION),
                        FilterId::SHUFFLE | FilterId::FLETCHER32 => {}
                        _ => missing = missing.max(Some(id.0)),
                    }
                }
            }
            if let Some(id) = missing {
                // A policy can refuse a plug-in, but libhdf5 undoes its own filters unasked.
                let hides = can_hide && BUILT_IN_FILTERS.contains(&id);
                let severity = if hides { Severity::Unsupported } else { Severity::Warning };
                if reported < Some(hides) {
                    reported = Some(hides);
                    let fault = fault(Reason::MissingFilter, id.into());
                    self.ledger.add_error(fault, place(chunk), severity);
                }
                continue;
            }
            // The scratch is under three such chunks and a margin, whatever the filters.
            if let Some(most) = most.filter(|&most| size > most) {
                let message =
                    format_args!("expected data chunks of at most {most} bytes, and found {size}");
                self.add(rule::DATA_CHUNK_LIMIT, place(chunk), message);
                break;
            }
            let mut decode = || {
                // No memory is set aside for a size that the stored bytes cannot reach.
                if reach < size {
                    return Err(fault(Reason::DataChunkSize, stored).into());
                }
                self.meter.charge(work)?;
                let scratch = match &mut scratch {
                    Some(scratch) => scratch,
                    none => {
                        let size = dataset.scratch_size()? as u64;
                        self.meter.charge(size / DECODED_BYTES_PER_WORK)?;
                        none.insert(zeros(size, Structure::DataChunk, offset)?)
                    }
                };
                let mut bytes = zeros(size, Structure::DataChunk, offset)?;
                let mut decoder = Decoder::new(scratch).with_inflater(&mut inflater);
                dataset.decode_chunk(chunk, &mut decoder, &mut bytes)?;
                Ok(Elements { bytes, offset, is_decoded: true })
            };
            match decode() {
                Ok(elements) => self.values(parts, elements, &is_read)?,
                Err(Error::Format(fault)) if fault.reason() != Reason::TooLarge => {
                    self.ledger.add_error(fault, place(chunk), Severity::Error);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Whether a read can reach the byte at `position` of the chunk at `start`. A writer may leave
/// anything in the rest.
fn is_in_extent<'a>(dataset: &Dataset<'a, Meter<'a>>, start: &[u64], position: u64) -> bool {
    let mut index = position.checked_div(dataset.datatype().size().into()).unwrap_or(0);
    let axes = start.iter().zip(dataset.shape()).zip(dataset.chunk_shape().unwrap_or_default());
    axes.rev().all(|((&start, &size), &chunk)| {
        let step = index.checked_rem(chunk).unwrap_or(0);
        index = index.checked_div(chunk).unwrap_or(0);
        (checked(start) + step).get().is_some_and(|coordinate| coordinate < size)
    })
}

fn place<'a>(chunk: DataChunk<'a, Meter<'a>>) -> Place {
    Place::of(chunk.span(), Structure::DataChunk)
}
