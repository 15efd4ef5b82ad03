//! `h5wire mutate`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use h5wire_fuzzkit::{Change, Mutator};

use crate::console::Console;
use crate::output::{self, Output};
use crate::status::Status;
use crate::text::file_name;
use crate::{input, typed};

/// Write mutants of a file, whose checksums are right, and say what changed in each
#[derive(clap::Args)]
pub struct Args {
    /// Which series of mutants
    #[arg(long, value_name = "N", default_value = "0", value_parser = typed::unsigned)]
    seed: u64,
    /// How many
    #[arg(long, value_name = "K", default_value = "100", value_parser = typed::unsigned)]
    count: u64,
    /// The largest mutant
    #[arg(long, value_name = "SIZE", value_parser = typed::size)]
    max_size: Option<u64>,
    /// Graft an object of this file into each, where one fits
    #[arg(long, value_name = "DONOR")]
    cross: Option<PathBuf>,
    /// Replace files of the same names
    #[arg(short, long)]
    force: bool,
    /// The HDF5 file, which is left as it is
    file: PathBuf,
    /// Where to put them; it is created if need be
    folder: PathBuf,
    #[command(flatten)]
    url: crate::url::Args,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let Self { seed, count, max_size, cross, force, file, folder, url } = self;
        let mapped = |path: &Path| mapped(path, &url);
        let (mutator, donor) = (mapped(&file)?, cross.as_deref().map(mapped).transpose()?);
        let max_size = max_size.and_then(|size| size.try_into().ok()).unwrap_or(usize::MAX);
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create the folder {}", file_name(&folder)))?;
        let path = |index| {
            let mut name = file.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{seed}-{index:05}.h5"));
            folder.join(name)
        };
        // A clash is found before the first file is written.
        (0..count).try_for_each(|index| {
            output::destination(&path(index), force, cross.as_deref()).map(drop)
        })?;
        for index in 0..count {
            let seed = seed.rotate_left(u32::BITS) ^ index;
            let mutant = match &donor {
                Some(donor) => mutator.cross(donor, seed, max_size),
                None => mutator.mutant(seed, max_size),
            };
            Output::create(&path(index), force, Some(&file))?.finish_with(&mutant.bytes)?;
            let changes: Vec<_> = mutant.changes.iter().map(Change::to_string).collect();
            writeln!(console.out, "{}: {}", file_name(&path(index)), changes.join("; "))?;
        }
        Ok(())
    }
}

fn mapped(path: &Path, url: &crate::url::Args) -> Result<Mutator> {
    let mutator = Mutator::new(&input::whole(path, url)?);
    if !mutator.is_hdf5() {
        let why = format!("{} has no readable superblock: `check` says why", file_name(path));
        return Err(Status::Corrupt.because(why));
    }
    Ok(mutator)
}
