//! `h5wire ranges`

use std::io::{self, Write};

use anyhow::Result;
use h5wire_file::StoredRange;
use h5wire_file::internal::Location;
use serde::Serialize;

use crate::console::{Console, Out};
use crate::{json, subset};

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
        let rehearse = |start: Location| {
            let dataset = start.open().ok()?.into_dataset().ok()?;
            // Only an index has anything to fetch.
            dataset.chunk_shape()?;
            self.subset.slice(&dataset).ok()?.for_each_range(|_| Ok::<(), ()>(())).ok()
        };
        let dataset = self.subset.start.find_for(console, rehearse)?.open()?.into_dataset()?;
        let slice = self.subset.select.as_ref().map(|slices| dataset.slice(slices)).transpose()?;
        let mut needs_title = !self.json;
        let each = |range: h5wire_file::Result<StoredRange<'_>>| {
            match range {
                Ok(range) => {
                    self.print(&mut console.out, range, std::mem::take(&mut needs_title))?
                }
                Err(error) => console.pass_over(error)?,
            }
            Ok(())
        };
        match slice {
            Some(slice) => slice.for_each_range(each),
            None => dataset.for_each_range(each),
        }
    }

    fn print(&self, out: &mut Out, range: StoredRange<'_>, needs_title: bool) -> io::Result<()> {
        let StoredRange { start, offset, size, filter_mask, skipped_filters, .. } = range;
        if self.json {
            return json::line(out, &Range { start, offset, size, filter_mask, skipped_filters });
        }
        if needs_title {
            writeln!(out, "{:>14} {:>12} {:>11}  start", "offset", "size", "filter mask")?;
        }
        writeln!(out, "{offset:>14} {size:>12} {filter_mask:>#11x}  {start:?}")
    }
}
