//! `h5wire generate`

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::console::Console;
use crate::output::{self, Output};
use crate::text::{counted, file_name};
use crate::typed;

/// Write small valid files, the same ones for the same seed
#[derive(clap::Args)]
pub struct Args {
    /// Which series of files
    #[arg(long, value_name = "N", default_value = "0", value_parser = typed::unsigned)]
    seed: u64,
    /// How many
    #[arg(long, value_name = "K", default_value = "100", value_parser = typed::unsigned)]
    count: u64,
    /// Replace files of the same names
    #[arg(short, long)]
    force: bool,
    /// Where to put them; it is created if need be
    folder: PathBuf,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let Self { seed, count, force, folder } = self;
        let name = file_name(&folder);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create the folder {name}"))?;
        let path = |index| folder.join(format!("{seed}-{index:05}.h5"));
        // A clash is found before the first file is written.
        (0..count)
            .try_for_each(|index| output::destination(&path(index), force, None).map(drop))?;
        for index in 0..count {
            let output = Output::create(&path(index), force, None)?;
            output.finish_with(&h5wire_fuzzkit::generate(seed, index)?)?;
        }
        Ok(writeln!(console.out, "wrote {} to {name}", counted(count, "file"))?)
    }
}
