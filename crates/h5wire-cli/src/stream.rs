//! Elements a window at a time, with a progress bar.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;
use h5wire_file::Elements;
use h5wire_file::internal::TileOrder;
use h5wire_file::internal::methods::*;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::typed;

/// A job that is over sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const BAR: &str = "{wide_bar} {binary_bytes}/{binary_total_bytes}, {eta} left";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// How much to read at a time, like 64MiB [default: a row of data chunks, up to 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = typed::size)]
    pub window: Option<u64>,
}

/// Whether the elements go to standard output, where a terminal has no room for a progress bar.
#[derive(Clone, Copy, PartialEq)]
pub enum Sink {
    Stdout,
    Elsewhere,
}

impl Args {
    /// Shows `each` the stored elements in row-major order, many whole ones at a time.
    pub fn run(
        &self,
        elements: &Elements,
        sink: Sink,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut progress = Progress::new(elements.byte_count()?, sink);
        elements.stream(TileOrder::Result, self.window, |tile| {
            each(tile.bytes).map(|()| progress.advance(tile.bytes.len()))
        })
    }
}

/// It draws on standard error, and only if that is a terminal.
pub struct Progress {
    total: u64,
    done: u64,
    /// `None` where there is no room to draw.
    began: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(total: u64, sink: Sink) -> Self {
        let has_room = sink == Sink::Elsewhere || !io::stdout().is_terminal();
        Self { total, done: 0, began: has_room.then(Instant::now), bar: None }
    }

    pub fn advance(&mut self, bytes: usize) {
        self.done += bytes as u64;
        if self.began.is_some_and(|began| began.elapsed() > PATIENCE) {
            self.bar.get_or_insert_with(|| bar(self.done, self.total)).set_position(self.done);
        }
    }
}

fn bar(done: u64, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(total).with_style(style).with_position(done);
    bar.reset_eta();
    bar.with_finish(ProgressFinish::AndClear)
}

/// Progress through files of an unknown number.
pub fn file_counter() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {human_pos} checked in {elapsed}");
    let bar = ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    bar.enable_steady_tick(PATIENCE);
    bar
}
