//! `h5wire check`

mod archive;
mod diagnostic;
mod summary;
mod tally;

use std::borrow::Cow;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use archive::Found;
use clap::ValueEnum;
use h5wire_check::internal::{PolicyChanges, parse_filter};
use h5wire_check::{FilterId, Options, Policy, Report, Validator};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;
use tally::{Mark, Tally};

use crate::console::{Console, Out, is_closed_pipe};
use crate::input::Input;
use crate::status::Status;
use crate::stream::file_counter;
use crate::text::file_name;
use crate::{input, json, typed, url};

/// Say whether files are well formed, what they reach for, and what they would cost to load
#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON for each file
    #[arg(long)]
    json: bool,
    /// What to refuse in a file that is well formed
    #[arg(long, value_enum, ignore_case = true, default_value = "integrity")]
    policy: PolicyName,
    /// Also decode every data chunk, and follow the heap references in datasets
    #[arg(long)]
    deep: bool,
    /// Also say which structure owns each range of the file
    #[arg(long)]
    byte_map: bool,
    /// How many files to check at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// The most threads that decode the data of one file [default: its share of the cores]
    #[arg(long, value_name = "N", hide_short_help = true)]
    threads: Option<NonZero<usize>>,
    #[command(flatten)]
    follow: input::Follow,
    /// The HDF5 files, their URLs, or folders to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    url: url::Args,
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
    /// Accept these plugin filters alone, by name or number, as in lzf,zstd
    #[arg(long, value_name = "FILTERS", value_delimiter = ',', value_parser = parse_filter)]
    allow_filter: Vec<FilterId>,
    /// The most bytes that it may take to load all datasets
    #[arg(long, value_name = "SIZE", value_parser = size_limit)]
    max_load_bytes: Option<u64>,
    /// The most bytes to load for each byte of the file
    #[arg(long, value_name = "N", value_parser = count_limit)]
    max_expansion_ratio: Option<u64>,
    /// Do not hold the ratio against a file that loads in this much [default: 0 if a ratio is given]
    #[arg(long, value_name = "SIZE", value_parser = typed::size)]
    expansion_floor: Option<u64>,
    /// The most groups, datasets and committed datatypes
    #[arg(long, value_name = "N", value_parser = count_limit)]
    max_objects: Option<u64>,
    /// The largest decoded data chunk that the check makes room for
    #[arg(long, value_name = "SIZE", value_parser = size_limit)]
    max_data_chunk_bytes: Option<u64>,
    /// The most work, counted in bytes read
    #[arg(long, value_name = "SIZE", value_parser = size_limit)]
    max_work: Option<u64>,
}

fn size_limit(text: &str) -> Result<u64, String> {
    if text.trim().eq_ignore_ascii_case("none") { Ok(u64::MAX) } else { typed::size(text) }
}

fn count_limit(text: &str) -> Result<u64, String> {
    if text.trim().eq_ignore_ascii_case("none") { Ok(u64::MAX) } else { typed::unsigned(text) }
}

impl Limits {
    fn changes(&self) -> PolicyChanges {
        let switch = |allow: bool, deny: bool| (allow || deny).then_some(allow);
        PolicyChanges {
            allow_external: switch(self.allow_external, self.deny_external),
            allow_plugins: switch(self.allow_plugins, self.deny_plugins),
            max_load_bytes: self.max_load_bytes,
            max_expansion_ratio: self.max_expansion_ratio,
            expansion_floor: self.expansion_floor,
            max_objects: self.max_objects,
            max_data_chunk_bytes: self.max_data_chunk_bytes,
            max_work: self.max_work,
        }
    }
}

#[derive(Serialize)]
struct Named<'a> {
    file: Cow<'a, str>,
    #[serde(flatten)]
    report: &'a Report,
}

/// What one file adds to the output, the summary and the exit status.
struct Checked {
    text: Vec<u8>,
    mark: Mark,
    outcome: Result<Status>,
}

impl Args {
    pub fn run(mut self, console: &mut Console) -> Result<()> {
        let has_folder = self.files.iter().any(|path| path.is_dir());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.jobs.map_or(cores, usize::from);
        // Files that are checked at once share the cores, so that threads and memory do not multiply.
        let at_once = if has_folder { jobs } else { jobs.min(self.files.len()) };
        self.threads = self.threads.or(NonZero::new(cores / at_once.max(1)));
        let progress = if has_folder { file_counter() } else { ProgressBar::hidden() };
        let mut tally = Tally::default();
        let job = |found| self.one(found);
        archive::in_order(archive::files(&self.files), jobs, job, |checked| {
            let Some(Checked { text, mark, outcome }) = checked else {
                tally.skipped += 1;
                return Ok(());
            };
            tally.add(mark);
            progress.inc(1);
            progress.suspend(|| {
                match outcome {
                    Ok(status) => console.raise(status),
                    Err(error) => console.report(&error),
                }
                emit(&mut console.out, &text)
            })
        })?;
        progress.finish_and_clear();
        let mut summary = Vec::new();
        match (has_folder, self.json) {
            (true, true) => json::line(&mut summary, &json!({ "summary": tally }))?,
            (true, false) => tally.print(&mut summary)?,
            (false, _) => {}
        }
        emit(&mut console.out, &summary)
    }

    /// Gives nothing for a file in a folder that is not HDF5.
    fn one(&self, found: Found) -> Option<Checked> {
        let (path, checked) = match found {
            Found::Inside(path) if !archive::is_wanted(&path) => return None,
            Found::Inside(path) => (path.clone(), self.check(&path, true)),
            Found::Named(path) => (path.clone(), self.check(&path, false)),
            Found::Unlisted(path, error) => (path.clone(), Err(error.context(file_name(&path)))),
        };
        Some(checked.unwrap_or_else(|error| {
            let mut text = Vec::new();
            if self.json {
                let (file, cause) =
                    (path.to_string_lossy(), json!({ "message": error.root_cause().to_string() }));
                let line = json!({ "file": file, "valid": false, "findings": [], "error": cause });
                json::line(&mut text, &line).ok();
            }
            Checked { text, mark: Mark::UNREADABLE, outcome: Err(error) }
        }))
    }

    /// Among many files, one that is valid gets a single line.
    fn check(&self, path: &Path, is_among_many: bool) -> Result<Checked> {
        let (name, mut text) = (file_name(path), Vec::new());
        let (source, report) = check(path, &self.url, &self.validator(path)?)?;
        if self.json {
            json::line(&mut text, &Named { file: path.to_string_lossy(), report: &report })?;
        } else if is_among_many && report.valid && !self.byte_map {
            summary::verdict(&mut text, &name, &report)?;
        } else {
            for finding in &report.findings {
                diagnostic::print(&mut text, &name, &source, finding).context(name.clone())?;
            }
            summary::print(&mut text, &name, &report)?;
        }
        Ok(Checked { text, mark: Mark::of(&report), outcome: Ok(report.verdict.into()) })
    }

    fn validator(&self, path: &Path) -> Result<Validator> {
        let mut options = Options::new(self.limits.changes().apply(match self.policy {
            PolicyName::Integrity => Policy::INTEGRITY,
            PolicyName::Untrusted => Policy::UNTRUSTED,
        }));
        (options.deep, options.byte_map) = (self.deep, self.byte_map);
        let validator = Validator::new(options)
            .threads(self.threads.map_or(1, usize::from))
            .allow_filters(self.limits.allow_filter.iter().copied());
        Ok(self.follow.resolver(path)?.into_iter().fold(validator, Validator::resolver))
    }
}

/// With no one listening, the exit status must still speak for every file.
fn emit(out: &mut Out, text: &[u8]) -> Result<()> {
    match out.write_all(text).and_then(|()| out.flush()) {
        Err(error) if !is_closed_pipe(&error) => Err(error.into()),
        _ => Ok(()),
    }
}

fn check(path: &Path, url: &url::Args, validator: &Validator) -> Result<(Input, Report)> {
    let source = input::source(path, url)?;
    let real = path.canonicalize().unwrap_or_default();
    let real = real.as_os_str().as_encoded_bytes();
    if let Input::Url(remote) = &source {
        let outcome = remote.in_passes(|sparse| validator.check_named(sparse, real));
        if let Some(report) = outcome.with_context(|| file_name(path))? {
            return Ok((source, report?));
        }
    }
    let report = validator.check_named(&source, real).with_context(|| file_name(path))?;
    Ok((source, report))
}
