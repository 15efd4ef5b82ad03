//! `h5wire repair`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use h5wire::Reason;
use h5wire_check::Options;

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
    /// The HDF5 file or its URL, which is left as it is
    file: PathBuf,
    /// The file to write
    copy: PathBuf,
    #[command(flatten)]
    url: crate::url::Args,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let source = input::source(&self.file, &self.url)?;
        let output = Output::create(&self.copy, self.force, Some(&self.file))?;
        let mut image = input::bytes_of(&source, &self.file)?;
        if let Err(error) = h5wire_file::File::from_source(source)
            && error.fault().is_some_and(|fault| fault.reason() == Reason::NotHdf5)
        {
            return Err(error).context(file_name(&self.file));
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
