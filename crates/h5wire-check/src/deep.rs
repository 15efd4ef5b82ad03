//! The deep check of a dataset's elements.

use alloc::vec::Vec;

use h5wire::message::FilterId;
use h5wire::{Reason, Structure};
use h5wire_reader::{DataChunk, Dataset, Decoder, Error, Inflater, Storage};

use crate::checker::Checker;
use crate::ledger::Place;
use crate::limits::{DECODED_BYTES_PER_WORK, MAX_INFLATION};
use crate::meter::{Meter, Step, zeros};
use crate::pointers::Part;
use crate::values::Elements;
use crate::{Severity, rule};

impl<'a> Checker<'_, 'a> {
    pub(crate) fn elements(&mut self, address: u64, parts: &[Part]) -> Step {
        // The survey reads with verification off, which would pass over Fletcher-32.
        let dataset = &self.file.verifying().object_at(address)?.dataset()?;
        match dataset.storage() {
            Storage::Compact(data) | Storage::Contiguous(Some(data)) => self.values_in(parts, data),
            Storage::Chunked if dataset.filters().next().is_some() => self.decode(dataset, parts),
            Storage::Chunked if !parts.is_empty() => dataset.chunks()?.try_for_each(|chunk| {
                self.attempt(|checker| checker.values_in(parts, chunk?.span()))
            }),
            _ => Ok(()),
        }
    }

    fn decode(&mut self, dataset: &Dataset<'a, Meter<'a>>, parts: &[Part]) -> Step {
        let Some(first) = dataset.chunks()?.try_next()? else { return Ok(()) };
        let (size, most) = (dataset.chunk_size().unwrap_or(0), self.options.policy.max_chunk_bytes);
        let mut inflater = Inflater::new();
        if let Some(filter) =
            dataset.missing_filter(&Decoder::default().with_inflater(&mut inflater))?
        {
            let id = filter.id().0;
            let message = format_args!(
                "expected filters that the check can undo, and found filter {id}: the data is unchecked"
            );
            self.add(rule::MISSING_FILTER, place(first), message);
            return Ok(());
        }
        if size > most {
            let message =
                format_args!("expected data chunks of at most {most} bytes, and found {size}");
            self.add(rule::CHUNK_LIMIT, place(first), message);
            return Ok(());
        }
        let (mut expansion, mut work) = (1u64, 0u64);
        for filter in dataset.filters() {
            work = work.saturating_add(size / DECODED_BYTES_PER_WORK);
            if filter?.id() == FilterId::DEFLATE {
                expansion = expansion.saturating_mul(MAX_INFLATION);
            }
        }
        let mut scratch = Vec::new();
        for chunk in dataset.chunks()? {
            let chunk = chunk?;
            let (offset, stored) = (chunk.span().offset(), chunk.span().len());
            let mut decode = || {
                // No memory is set aside for a size that the stored bytes cannot reach.
                if stored.saturating_mul(expansion) < size {
                    let fault = h5wire::Error::new(Structure::DataChunk, Reason::ChunkSize, offset);
                    return Err(fault.with(stored).into());
                }
                self.meter.charge(work)?;
                if scratch.is_empty() {
                    scratch = zeros(dataset.scratch_size()? as u64, Structure::DataChunk, offset)?;
                }
                let mut bytes = zeros(size, Structure::DataChunk, offset)?;
                let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
                dataset.decode_chunk(chunk, &mut decoder, &mut bytes)?;
                Ok(Elements { bytes, offset, is_decoded: true })
            };
            match decode() {
                Ok(elements) => self.values(parts, elements)?,
                Err(Error::Format(fault)) if fault.reason() != Reason::TooLarge => {
                    self.ledger.add_error(fault, place(chunk), Severity::Error);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn place<'a>(chunk: DataChunk<'a, Meter<'a>>) -> Place {
    Place::of(chunk.span(), Structure::DataChunk)
}
