//! `h5wire manifest`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use h5wire_file::{ErrorKind, Manifest};

use crate::console::{Console, unless_printing};
use crate::output::Output;
use crate::status::Status;
use crate::text::file_name;
use crate::{input, typed};

/// Write kerchunk references, by which Zarr and xarray read the file with no HDF5 library
#[derive(clap::Args)]
pub struct Args {
    /// How the byte ranges name the file [default: as it was given]
    #[arg(long = "url", value_name = "URL")]
    named: Option<String>,
    /// The most data to copy into the manifest, where Zarr cannot read it in place [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = typed::size)]
    inline_limit: Option<u64>,
    /// Leave any filtered data in place, for readers that have h5wire's Python package
    #[arg(long)]
    wheel_codec: bool,
    /// Write to this file, and not to standard output
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Replace OUTPUT if it exists
    #[arg(short, long, requires = "output")]
    force: bool,
    #[command(flatten)]
    start: input::Start,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let input = self.start.path();
        let url = self.named.as_deref().or(input.to_str());
        let manifest = Manifest::new(url.context("the file's name is not UTF-8; give --url")?);
        let manifest = self.inline_limit.into_iter().fold(manifest, Manifest::inline_limit);
        let manifest = manifest.wheel_codec(self.wheel_codec);
        let discard = |_: &str| Ok::<_, h5wire_file::Error>(());
        let start =
            self.start.find_for(console, |it| manifest.write(&it.file, discard).map(drop).ok())?;
        ensure!(start.path == "/", "a manifest is of the whole file; name no object");
        let write = |out: &mut dyn Write| {
            manifest
                .write(&start.file, |text| anyhow::Ok(out.write_all(text.as_bytes())?))
                .map_err(name_options)
        };
        let warnings = match &self.output {
            None => write(&mut console.out)?,
            Some(path) => {
                let mut output = Output::create(path, self.force, Some(input))?;
                let written = unless_printing(write(output.writer()));
                let warnings =
                    written.with_context(|| format!("cannot write {}", file_name(path)))??;
                output.finish().map(|()| warnings)?
            }
        };
        warnings.iter().for_each(|warning| console.gaps.warn(warning));
        Ok(())
    }
}

fn name_options(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<h5wire_file::Error>() {
        Some(it) if it.kind() == ErrorKind::LimitExceeded && it.fault().is_none() => {
            Status::Refused.because(format!("{it} (see --inline-limit and --wheel-codec)"))
        }
        _ => error,
    }
}
