//! Decodes a dataset's chunks on several threads, ahead of their check.
//!
//! The threads only count the sound chunks up to the first that is not. The check passes over those,
//! and decodes the others itself. So all findings come from one place, in one order.

use alloc::vec::Vec;

use h5wire::Structure;
use h5wire_file::internal::{Decoders, Sizes, ThreadLimit, parameters, share};
use h5wire_reader::{Dataset, Error, Pipeline, Source};

use crate::checker::Checker;
use crate::decode::Workspace;
use crate::meter::{Halt, Meter, Step, bytes, zeros};

/// The most memory for all threads.
const MAX_MEMORY: u64 = 256 << 20;

impl<'a> Checker<'_, 'a> {
    /// This does no more work than is left, and leaves the charging to the check.
    pub(crate) fn count_sound_chunks(
        &self,
        dataset: &Dataset<'a, Meter<'a>>,
        workspace: &Workspace,
    ) -> Step<u64> {
        // A source that fetches by ranges counts on the order of its reads.
        let threads = self.extras.threads.filter(|_| self.meter.prefetch().is_none());
        let Some(threads) = threads else { return Ok(0) };
        let work_left = self.meter.work_left.get();
        let mut count = 0;
        let outcome = self.decode_ahead(dataset, workspace, threads, &mut count);
        self.meter.work_left.set(work_left);
        match outcome {
            Err(failure @ Error::Device(Halt::Device)) => Err(failure),
            _ => Ok(count),
        }
    }

    fn decode_ahead(
        &self,
        dataset: &Dataset<'a, Meter<'a>>,
        workspace: &Workspace,
        wanted: usize,
        count: &mut u64,
    ) -> Step {
        let filters = dataset.filters().map(|it| it.and_then(|it| Ok((it.id(), parameters(&it)?))));
        let (filters, size) =
            (filters.collect::<Step<Vec<_>>>()?, dataset.chunk_size().unwrap_or(0));
        let make_codec = self.extras.make_codec;
        let new_workspace = || (Decoders::new(make_codec.map(|make| make())), Vec::new());
        let run = |(stored, skipped): (Vec<u8>, u32), (decoders, out): &mut (Decoders, Vec<u8>)| {
            let (pipeline, zeros) = (Pipeline::new(&filters).skipping(skipped), |len| {
                zeros(len, Structure::DataChunk, 0)
            });
            if out.is_empty() {
                *out = zeros(size)?;
            }
            let scratch = pipeline.scratch_size(size)?;
            decoders.run::<_, Halt, Error<Halt>>(
                Sizes { stored: stored.len() as u64, decoded: size, scratch },
                |len| Ok(zeros(len)?),
                |decoder| Ok(pipeline.decode(&stored, decoder, out)?),
            )
        };
        let limit = ThreadLimit { wanted, memory: MAX_MEMORY, chunk_size: size };
        let (planned, failed) = share(limit, (&mut new_workspace(), new_workspace), run, |offer| {
            let mut chunks = dataset.chunks()?;
            while let Some(chunk) = chunks.try_next()? {
                let route = self.route(&workspace.filters, chunk);
                if route.missing.is_some() || chunk.span().len() / 2 > size {
                    break;
                }
                self.admit(chunk, size, route.steps, workspace)?;
                // That paid for the stored bytes too.
                let work_left = self.meter.work_left.replace(u64::MAX);
                let stored = bytes(chunk.span())?;
                self.meter.work_left.set(work_left);
                *count = count.saturating_add(1);
                if !offer((stored, chunk.skipped_filters()), size) {
                    break;
                }
            }
            Ok(())
        });
        *count = failed.map_or(*count, |(number, _)| number);
        planned
    }
}
