//! `h5wire shrink`

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait_timeout::ChildExt;

use crate::console::Console;
use crate::output::Output;
use crate::text::{counted, file_name};
use crate::{input, typed};

/// Stands for the file in the command, as in AFL++.
const PLACEHOLDER: &str = "@@";

/// Write the smallest part of a file on which a command still fails
///
/// The command must end in the same way as on FILE: with the same exit status or signal, or by
/// running out of time.
#[derive(clap::Args)]
pub struct Args {
    /// The command must also print this text
    #[arg(long = "match", value_name = "TEXT")]
    text: Option<String>,
    /// When the command counts as hung
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = typed::unsigned)]
    timeout: u64,
    /// Replace COPY if it exists
    #[arg(short, long)]
    force: bool,
    /// The file on which the command fails, which is left as it is
    file: PathBuf,
    /// The file to write
    copy: PathBuf,
    /// The command. A file takes the place of @@, or else comes last
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    url: crate::url::Args,
}

#[derive(PartialEq)]
struct Outcome {
    /// `None` if the command ran out of time.
    status: Option<ExitStatus>,
    has_text: bool,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let (file, name) = (input::whole(&self.file, &self.url)?, file_name(&self.file));
        let output = Output::create(&self.copy, self.force, Some(&self.file))?;
        let folder = tempfile::tempdir()?;
        let expected = self.outcome(&file, folder.path())?;
        let fails = expected.status.is_none_or(|status| !status.success());
        ensure!(fails, "the command does not fail on {name}");
        ensure!(expected.has_text, "the command does not print that text for {name}");

        let (mut runs, mut trouble) = (1, Ok(()));
        let small = h5wire_fuzzkit::shrink(&file, |candidate| {
            runs += 1;
            trouble.is_ok()
                && (self.outcome(candidate, folder.path()).map_err(|error| trouble = Err(error)))
                    .is_ok_and(|outcome| outcome == expected)
        });
        trouble?;
        output.finish_with(&small)?;
        let (copy, size) = (file_name(&self.copy), counted(small.len() as u64, "byte"));
        let runs = counted(runs, "run");
        Ok(writeln!(console.out, "wrote {copy} with {size} of {}, after {runs}", file.len())?)
    }

    fn outcome(&self, candidate: &[u8], folder: &Path) -> Result<Outcome> {
        // Some programs go by the extension.
        let path = folder.join("input").with_extension(self.file.extension().unwrap_or_default());
        let log = folder.join("output");
        fs::write(&path, candidate)?;
        let (program, arguments) = self.command.split_first().context("no command")?;
        let mut command = Command::new(program);
        let filled = |word| if word == PLACEHOLDER { path.as_os_str() } else { word };
        command.args(arguments.iter().map(OsString::as_os_str).map(filled));
        command.args(arguments.iter().all(|word| word != PLACEHOLDER).then_some(&path));

        let printed = File::create(&log)?;
        command.stdin(Stdio::null()).stdout(printed.try_clone()?).stderr(printed);
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot run {}", file_name(program.as_ref())))?;
        let status = child.wait_timeout(Duration::from_secs(self.timeout.min(u32::MAX.into())))?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let has_text = match &self.text {
            Some(text) => String::from_utf8_lossy(&fs::read(log)?).contains(text),
            None => true,
        };
        Ok(Outcome { status, has_text })
    }
}
