//! `h5wire ranges`

use std::io::{self, Write};

use anyhow::Result;
use h5wire::Reason;
use h5wire_reader::Storage;
use serde::Serialize;

use crate::console::{Console, Out};
use crate::input::Span;
use crate::json;
use crate::status::Status;
use crate::subset::{self, Subset};

/// List the ranges of the file that hold a dataset's elements
///
/// These are the stored data chunks that the selection touches or, in a dataset without chunks,
/// the selected bytes themselves.
#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON for each range
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subset: subset::Args,
}

#[derive(Serialize)]
struct Range<'a> {
    start: &'a [u64],
    offset: u64,
    size: u64,
    filter_mask: u32,
    skipped_filters: u32,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let unsupported = |reason: Reason| Err(Status::Unsupported.because(reason.to_string()));
        self.subset.with(|subset| {
            let data = match subset.dataset.storage() {
                Storage::Compact(data) => Some(data),
                Storage::Contiguous(data) => data,
                Storage::Chunked => None,
                Storage::External => return unsupported(Reason::ExternalData),
                _ => return unsupported(Reason::VirtualData),
            };
            if !self.json {
                writeln!(
                    console.out,
                    "{:>14} {:>12} {:>11}  start",
                    "offset", "size", "filter mask"
                )?;
            }
            match (data, subset.dataset.chunk_shape()) {
                (Some(data), _) => self.runs(&mut console.out, subset, data),
                (_, Some(chunk_shape)) => self.chunks(console, subset, chunk_shape),
                _ => Ok(()),
            }
        })
    }

    fn chunks(&self, console: &mut Console, subset: &Subset<'_>, shape: &[u64]) -> Result<()> {
        let mut chunks = subset.dataset.chunks()?;
        while let Some(chunk) = chunks.next() {
            let chunk = match chunk {
                Ok(chunk) => chunk,
                Err(error) => {
                    console.report(&anyhow::Error::new(error).context(subset.name.clone()));
                    continue;
                }
            };
            let mut dims = subset.sides.iter().zip(chunks.start().iter().zip(shape));
            // An index can hold chunks outside the extent, which no selection touches.
            if !self.subset.has_selection()
                || dims.all(|(side, (&first, &len))| side.touches(first, len))
            {
                let range = Range {
                    start: chunks.start(),
                    offset: chunk.span().offset(),
                    size: chunk.span().len(),
                    filter_mask: chunk.filter_mask(),
                    skipped_filters: chunk.skipped_filters(),
                };
                self.print(&mut console.out, &range)?;
            }
        }
        Ok(())
    }

    fn runs(&self, out: &mut Out, subset: &Subset<'_>, data: Span<'_>) -> Result<()> {
        let (shape, element) =
            (subset.dataset.shape(), u64::from(subset.dataset.datatype().size()));
        let mut start = vec![0; shape.len()];
        for run in subset.selection()?.runs(shape)? {
            start.iter_mut().zip(shape).rfold(run.start, |index, (coordinate, size)| {
                *coordinate = index % size;
                index / size
            });
            let (offset, size) = (data.offset() + run.start * element, run.len * element);
            self.print(
                out,
                &Range { start: &start, offset, size, filter_mask: 0, skipped_filters: 0 },
            )?;
        }
        Ok(())
    }

    fn print(&self, out: &mut Out, range: &Range<'_>) -> io::Result<()> {
        if self.json {
            return json::line(out, range);
        }
        let Range { start, offset, size, filter_mask, .. } = range;
        writeln!(out, "{offset:>14} {size:>12} {filter_mask:>#11x}  {start:?}")
    }
}
