//! Measures h5wire beside its Rust peers and libhdf5. docs/benchmarks.md gives the method.

mod allocations;
mod input;
mod jobs;
mod libhdf5;
mod race;
mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::libhdf5::Libhdf5;
use crate::race::{Mode, Track};
use crate::table::Row;

/// How many times larger the second run of each file job is.
const LARGE: u32 = 10;
const NO_PYTHON: &str = "no Python: run this through `cargo xtask bench`";

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", about = "Measures h5wire beside its peers")]
struct Args {
    /// Run only the jobs whose title has all of these words
    filter: Vec<String>,
    /// One round instead of three, and no tenfold inputs
    #[arg(long)]
    quick: bool,
    /// Run only h5wire, this many times, for a profiler
    #[arg(long, value_name = "TIMES")]
    profile: Option<u64>,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("benches is inside the checkout")
}

fn output_folder() -> PathBuf {
    root().join("target/bench")
}

/// It has h5py, the wheel and the wheel's peers.
fn python() -> PathBuf {
    output_folder().join("venv/bin/python")
}

fn main() -> Result<()> {
    let args = Args::parse();
    let (mode, scales): (_, &[u32]) = match args.profile {
        Some(times) => (Mode::Profile { times }, &[1]),
        None if args.quick => (Mode::Compare { rounds: 1 }, &[1]),
        None => (Mode::Compare { rounds: 3 }, &[1, LARGE]),
    };
    let mut jobs = jobs::all();
    jobs.retain(|job| {
        args.filter.iter().all(|word| job.title.to_lowercase().contains(&word.to_lowercase()))
    });
    ensure!(!jobs.is_empty(), "no job's title has the words {:?}", args.filter);

    let libhdf5 = Libhdf5::find()?;
    if libhdf5.is_none() {
        println!("notice: libhdf5 is left out, since no h5ls with a ../lib beside it is on PATH");
    }

    let mut rows = Vec::new();
    for &scale in scales {
        for job in jobs.iter().filter(|job| scale == 1 || job.input.scales) {
            let title = format!("{} x{scale}", job.title);
            let path = job.input.path(scale)?;
            let image = std::fs::read(&path)?;
            let track = Track { title, mode, path, image, libhdf5: libhdf5.as_ref() };
            let results = (job.run)(&track).with_context(|| track.title.clone())?;
            rows.push(Row { job, scale, results });
        }
    }
    if let Mode::Compare { .. } = mode {
        let tables = table::markdown(&rows);
        println!("\n{tables}");
        std::fs::write(output_folder().join("results.md"), tables)?;
    }
    Ok(())
}
