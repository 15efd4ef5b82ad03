//! `h5wire check`

mod diagnostic;
mod summary;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use h5wire_check::{Options, Policy, Report, WorkLimit};
use h5wire_reader::FileSource;
use serde::Serialize;
use serde_json::json;

use crate::console::{Console, Out, is_closed_pipe};
use crate::text::file_name;
use crate::{input, json, typed};

/// Say whether files are intact, what they reach for, and what they would cost to load
#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON for each file
    #[arg(long)]
    json: bool,
    /// What to refuse in a file that is intact
    #[arg(long, value_enum, ignore_case = true, default_value = "integrity")]
    policy: PolicyName,
    /// Also decode every data chunk, and follow the heap references in datasets
    #[arg(long)]
    deep: bool,
    /// Also say which structure owns each range of the file
    #[arg(long)]
    byte_map: bool,
    /// The HDF5 files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Clone, Copy, ValueEnum)]
enum PolicyName {
    /// Nothing
    Integrity,
    /// Other files, plugins, and what is too costly to load
    Untrusted,
}

/// A limit, or `None` where the user typed `none`.
type Limit = Option<u64>;

#[derive(clap::Args)]
#[command(
    next_help_heading = "Changes to the policy (a SIZE is like 4GiB; `none` lifts a maximum)"
)]
struct Limits {
    /// Accept links, storage, virtual sources and references that name another file
    #[arg(long, overrides_with = "deny_external")]
    allow_external: bool,
    /// Refuse them
    #[arg(long)]
    deny_external: bool,
    /// Accept filters and link classes that are not part of libhdf5
    #[arg(long, overrides_with = "deny_plugins")]
    allow_plugins: bool,
    /// Refuse them
    #[arg(long)]
    deny_plugins: bool,
    /// The most bytes that it may take to load all datasets
    #[arg(long, value_name = "SIZE", value_parser = size_limit)]
    max_load_bytes: Option<Limit>,
    /// The most bytes to load for each byte of the file
    #[arg(long, value_name = "N", value_parser = count_limit)]
    max_expansion_ratio: Option<Limit>,
    /// Do not hold the ratio against a file that loads in this much [default: 0 if a ratio is given]
    #[arg(long, value_name = "SIZE", value_parser = typed::size)]
    expansion_floor: Option<u64>,
    /// The most groups, datasets and committed datatypes
    #[arg(long, value_name = "N", value_parser = count_limit)]
    max_objects: Option<Limit>,
    /// The largest decoded data chunk that the check makes room for
    #[arg(long, value_name = "SIZE", value_parser = size_limit)]
    max_data_chunk_bytes: Option<Limit>,
    /// The most work, counted in bytes read
    #[arg(long, value_name = "SIZE", value_parser = size_limit)]
    max_work: Option<Limit>,
}

fn size_limit(text: &str) -> Result<Limit, String> {
    (!text.trim().eq_ignore_ascii_case("none")).then(|| typed::size(text)).transpose()
}

fn count_limit(text: &str) -> Result<Limit, String> {
    (!text.trim().eq_ignore_ascii_case("none")).then(|| typed::unsigned(text)).transpose()
}

impl Limits {
    fn apply(&self, mut policy: Policy) -> Policy {
        let fixed = |limit: Limit| WorkLimit::Fixed(limit.unwrap_or(u64::MAX));
        policy.allow_external = self.allow_external || policy.allow_external && !self.deny_external;
        policy.allow_plugins = self.allow_plugins || policy.allow_plugins && !self.deny_plugins;
        policy.max_load_bytes = self.max_load_bytes.unwrap_or(policy.max_load_bytes);
        policy.max_expansion_ratio = self.max_expansion_ratio.unwrap_or(policy.max_expansion_ratio);
        // A ratio that was asked for must not be voided by a floor that was not.
        let floor = self.expansion_floor.or(self.max_expansion_ratio.map(|_| 0));
        policy.expansion_floor = floor.unwrap_or(policy.expansion_floor);
        policy.max_objects = self.max_objects.unwrap_or(policy.max_objects);
        policy.max_data_chunk_bytes =
            self.max_data_chunk_bytes.unwrap_or(policy.max_data_chunk_bytes);
        policy.max_work = self.max_work.map_or(policy.max_work, fixed);
        policy
    }
}

#[derive(Serialize)]
struct Named<'a> {
    file: Cow<'a, str>,
    #[serde(flatten)]
    report: &'a Report,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let mut options = Options::new(self.limits.apply(match self.policy {
            PolicyName::Integrity => Policy::INTEGRITY,
            PolicyName::Untrusted => Policy::UNTRUSTED,
        }));
        (options.deep, options.byte_map) = (self.deep, self.byte_map);
        for path in &self.files {
            let printed = match check(path, &options) {
                Ok((source, report)) => {
                    console.raise(report.verdict.into());
                    self.print(&mut console.out, path, &source, &report)
                }
                Err(error) => {
                    console.report(&error);
                    self.print_failure(&mut console.out, path, &error)
                }
            };
            // With no one listening, the exit status must still speak for every file.
            match printed.and_then(|()| console.out.flush()) {
                Err(error) if !is_closed_pipe(&error) => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }

    fn print(
        &self,
        out: &mut Out,
        path: &Path,
        source: &FileSource,
        report: &Report,
    ) -> io::Result<()> {
        if self.json {
            return json::line(out, &Named { file: path.to_string_lossy(), report });
        }
        let name = file_name(path);
        for finding in &report.findings {
            diagnostic::print(out, &name, source, finding)?;
        }
        summary::print(out, &name, report)
    }

    fn print_failure(&self, out: &mut Out, path: &Path, error: &anyhow::Error) -> io::Result<()> {
        if !self.json {
            return Ok(());
        }
        let (file, error) =
            (path.to_string_lossy(), json!({ "message": error.root_cause().to_string() }));
        json::line(out, &json!({ "file": file, "valid": false, "findings": [], "error": error }))
    }
}

fn check(path: &Path, options: &Options) -> Result<(FileSource, Report)> {
    let source = input::source(path)?;
    let report = h5wire_check::check(&source, options).with_context(|| file_name(path))?;
    Ok((source, report))
}
