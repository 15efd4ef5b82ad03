//! Reads a selection's bytes. It is planned into jobs of one data chunk each, and those are run.

pub(crate) mod copies;
mod job;
mod plan;
mod prefetch;
#[cfg(feature = "std")]
mod threads;
pub(crate) mod tiles;

use h5wire::internal::checked;
use h5wire::selection::SelectionRef;
use h5wire::{Reason, Structure};
use h5wire_reader::Piece;
use h5wire_reader::internal::methods::*;
use job::Job;
pub(crate) use job::Workspace;

use crate::dataset::Route;
use crate::mapped::{self, Sources};
use crate::{Dataset, Error, Result, external, salvage};

/// Fills `out` with the selected elements, in the file's datatype. Listed blocks must be sorted.
pub(crate) fn read_into(
    dataset: &Dataset,
    selection: SelectionRef<'_>,
    workspace: &mut Workspace,
    out: &mut [u8],
) -> Result<()> {
    let count = (checked(out.len()) / dataset.datatype().size()).get().unwrap_or(0);
    read_through(dataset, selection, workspace, &mut Sources::new(count), out)
}

/// The same, for a dataset that may be the source of others.
pub(crate) fn read_through(
    dataset: &Dataset,
    selection: SelectionRef<'_>,
    workspace: &mut Workspace,
    sources: &mut Sources,
    out: &mut [u8],
) -> Result<()> {
    dataset.check_extent_is_known()?;
    match dataset.route() {
        Route::Reader => {
            let outcome =
                dataset.file().steadily(|| read_stored(dataset, selection, workspace, out));
            outcome.map_err(|error| name_missing_filter(dataset, error))
        }
        // No such dataset opens. Saying so lets the compiler drop the code.
        Route::Mapped(_) if !crate::device::READS_VIRTUAL => Err(Error::invalid("not built")),
        Route::Mapped(mappings) => mapped::read_into(dataset, mappings, selection, sources, out),
        Route::External => external::read_into(dataset, selection, out),
        &Route::Cut(fault) => salvage::read_cut_data(dataset, fault, selection, out),
    }
}

fn read_stored(
    dataset: &Dataset,
    selection: SelectionRef<'_>,
    workspace: &mut Workspace,
    out: &mut [u8],
) -> Result<()> {
    let (file, stored) = (dataset.file(), dataset.stored()?);
    #[cfg(feature = "std")]
    if !file.is_growing() && !file.is_salvaging() && threads::suit(file, &stored, out.len()) {
        return threads::read(file, &stored, selection, workspace, out);
    }
    let mut run = |job: &Job<'_>, out: &mut [u8]| {
        // The source of a growing file gives zeros behind its end, which are no data.
        if file.is_growing() && job.end() > file.size() {
            return Err(h5wire::Error::new(Structure::DataChunk, Reason::OutOfBounds, file.size())
                .with(1u8)
                .into());
        }
        job.run(&stored, workspace, out)
    };
    if !file.is_salvaging() || stored.chunk_shape().is_none() {
        return plan::jobs(&stored, selection, &mut |job| run(&job, out));
    }
    let (survivors, mut finder) = (dataset.surviving_chunks()?, None);
    plan::sort_into_chunks(&stored, selection, &mut |start, copies| {
        let mut job = Job { piece: Piece::Fill, copies };
        let found = match survivors {
            Some(survivors) => survivors.find(file.device(), start),
            None => plan::find(&stored, &mut finder, start),
        };
        let outcome = found.and_then(|chunk| {
            job.piece = plan::piece(&stored, chunk);
            run(&job, out)
        });
        outcome.or_else(|error| {
            job.piece = Piece::Fill;
            run(&job, out)?;
            let is_cut = salvage::read_cut_chunk(dataset, &error, &job.copies, out)?;
            let part = if is_cut { "the end of " } else { "" };
            let what =
                format_args!("{}: {part}the data chunk at {start:?} is lost", dataset.path());
            file.report_loss(error, what)
        })
    })
}

fn name_missing_filter(dataset: &Dataset, error: Error) -> Error {
    let id = error.fault().filter(|fault| fault.reason() == Reason::MissingFilter);
    let Some(id) = id.and_then(h5wire::Error::found) else { return error };
    let filters = dataset.filters().unwrap_or_default();
    let Some(filter) = filters.iter().find(|filter| u64::from(filter.id.0) == id) else {
        return error;
    };
    match filter.id.name() {
        Some(name) => error.saying(format_args!("filter {id} ({name}) is not supported")),
        None => error.saying(format_args!("{filter} is not supported")),
    }
}
