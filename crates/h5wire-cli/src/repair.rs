//! `h5wire repair`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use h5wire::{Reason, Superblock};
use h5wire_check::Options;
use h5wire_reader::Source;

use crate::console::Console;
use crate::input;
use crate::output::Output;
use crate::status::Status;
use crate::text::{Escaped, counted, file_name};

/// Write a copy of a file with its checksums recomputed
///
/// This makes deliberate edits and mutations pass the checksums. It does not undo damage: it hides
/// it. The exit status is the verdict on the copy.
#[derive(clap::Args)]
pub struct Args {
    /// Replace COPY if it exists
    #[arg(short, long)]
    force: bool,
    /// The HDF5 file, which is left as it is
    file: PathBuf,
    /// The file to write
    copy: PathBuf,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let source = input::source(&self.file)?;
        let size = source.size();
        let output = Output::create(&self.copy, self.force, Some(&self.file))?;
        let mut image = input::zeros(size)?;
        source.read_at(0, &mut image).with_context(|| file_name(&self.file))?;
        if let Err(fault) = Superblock::find(&image, Default::default())
            && fault.reason() == Reason::NotHdf5
        {
            return Err(input::explain_open(fault.into(), size, &self.file));
        }
        let repaired = h5wire_fuzzkit::repair(&mut image) as u64;
        output.finish_with(&image)?;

        let report = h5wire_check::check(image.as_slice(), &Options::default())?;
        let copy = file_name(&self.copy);
        console.raise(Status::from(report.verdict));
        writeln!(console.out, "wrote {copy} with {} changed", counted(repaired, "checksum"))?;
        if let Some(finding) = report.findings.first().filter(|_| !report.valid) {
            let (structure, message) = (finding.structure, Escaped(finding.message.as_bytes()));
            let offset = finding.offset;
            console.note(format!("{copy} is not valid: {structure} at byte {offset}: {message}"));
        }
        Ok(())
    }
}
