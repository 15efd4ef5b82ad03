//! A selection's elements, a window at a time.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use h5wire::Reason;
use h5wire_reader::{Decoder, Inflater};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::input::{ReadError, zeros};
use crate::status::Status;
use crate::subset::Subset;
use crate::text::Escaped;

const MIN_WINDOW: u64 = 1 << 20;
/// Where a row of data chunks is larger than this, a chunk is decoded once for each window.
const MAX_WINDOW: u64 = 256 << 20;
/// A job that is over sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const BAR: &str = "{wide_bar} {binary_bytes}/{binary_total_bytes}, {eta} left";

/// Whether the elements go to standard output, where a terminal has no room for a progress bar.
#[derive(Clone, Copy, PartialEq)]
pub enum Sink {
    Stdout,
    Elsewhere,
}

/// Shows `each` the selected elements in row-major order, many whole ones at a time.
pub fn stream(
    subset: &Subset<'_>,
    sink: Sink,
    mut each: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let dataset = &subset.dataset;
    let element = u64::from(dataset.datatype().size());
    // Sizes are sorted, so that a 0 comes before any overflow.
    let mut shape = subset.shape();
    shape.sort_unstable();
    let total = shape.into_iter().try_fold(element, u64::checked_mul).ok_or_else(|| {
        Status::Refused.because("the elements take 2^64 bytes or more; --select a part of them")
    })?;
    let mut scratch = zeros(dataset.scratch_size()? as u64)?;
    let mut inflater = Inflater::new();
    let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
    let mut reader = dataset.reader(subset.selection()?, &mut decoder)?;
    let window = reader.ideal_window().saturating_mul(element).clamp(MIN_WINDOW, MAX_WINDOW);
    let mut window = zeros(window.min(total).max(element))?;

    let has_room = sink == Sink::Elsewhere || !io::stdout().is_terminal();
    let (began, mut bar) = (Instant::now(), None);
    loop {
        let len = reader.read(&mut window).map_err(|error| name_filter(subset, error))?;
        if len == 0 {
            return Ok(());
        }
        each(&window[..len])?;
        if has_room && began.elapsed() > PATIENCE {
            let done = reader.position().saturating_mul(element);
            bar.get_or_insert_with(|| progress_bar(done, total)).set_position(done);
        }
    }
}

/// It draws on standard error, and only if that is a terminal.
fn progress_bar(done: u64, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(total).with_style(style).with_position(done);
    bar.reset_eta();
    bar.with_finish(ProgressFinish::AndClear)
}

fn name_filter(subset: &Subset<'_>, error: ReadError) -> Error {
    let id = error.format().filter(|fault| fault.reason() == Reason::MissingFilter);
    let id = id.and_then(h5wire::Error::found);
    let mut filters = subset.dataset.filters().flatten();
    let Some(filter) = filters.find(|filter| Some(filter.id().0.into()) == id) else {
        return error.into();
    };
    let stored = filter.name().and_then(|name| name.to_vec()).unwrap_or_default();
    let name = match filter.id().name().map_or(&stored[..], str::as_bytes) {
        [] => String::new(),
        name => format!(" ({})", Escaped(name)),
    };
    Status::Unsupported.because(format!("filter {}{name} is not supported", filter.id().0))
}
