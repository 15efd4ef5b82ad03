//! `cargo xtask fuzz`: libFuzzer on the stable toolchain.
//!
//! cargo-fuzz needs a nightly compiler only for its sanitizers, which have little to find in code
//! without `unsafe`. The coverage instrumentation alone is a set of stable flags.

mod compare;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::workspace;

pub const COVERAGE_FLAGS: &str = "--cfg fuzzing -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// An input that takes longer or more memory is a fault.
const LIMITS: [&str; 2] = ["-timeout=10", "-rss_limit_mb=2048"];

/// Traced comparisons see addresses, which differ from run to run.
const REPEATABLE: [&str; 2] = ["-seed=1", "-use_cmp=0"];

const PLAIN: (&str, &str) = ("H5WIRE_FUZZ_PLAIN", "1");

#[derive(clap::Args, Default)]
pub struct Args {
    /// How long each target runs
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Start from the seeds alone, and leave fuzz/corpus as it is
    #[arg(long)]
    fresh: bool,
    /// Run the same few seconds of inputs every time, as CI does
    #[arg(long, conflicts_with_all = ["seconds", "fresh"])]
    repeatable: bool,
    /// Mutate whole files as plain bytes, to compare with the structure-aware mutator
    #[arg(long)]
    plain: bool,
    /// Count the new edges of both mutators, over three runs each of that much CPU time
    #[arg(long, conflicts_with_all = ["repeatable", "plain", "fresh"])]
    compare: bool,
    /// In the read target, do not ask the validator about the damage that the reader meets
    #[arg(long)]
    reader_alone: bool,
    /// The targets to run; all of them by default
    #[arg(ignore_case = true)]
    targets: Vec<Target>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Target {
    /// Selection views, and round trips through the owned type
    Selection,
    /// Object header views, and rewrites in both versions
    Header,
    /// Message views, and round trips through the owned types
    Message,
    /// A whole file's metadata, from a slice and from a device
    Walk,
    /// Selections of a whole file's datasets, from a slice and from a device
    Read,
    /// The walks and typed reads of h5wire-file, with and without salvage
    File,
    /// The validator, and the reader on what it accepts
    Check,
    /// Pipelines of every filter, with any parameters
    Filters,
    /// The generators, whose output must be valid
    Generate,
}

impl Target {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The folder of seeds that the target starts from, and its longest input.
    fn inputs(self) -> (&'static str, u32) {
        match self {
            Self::Selection => ("selections", 1024),
            Self::Header => ("headers", 4096),
            Self::Message => ("messages", 2048),
            Self::Walk | Self::Read | Self::File | Self::Check => ("files", 128 << 10),
            Self::Filters => ("filters", 4096),
            Self::Generate => ("choices", 8192),
        }
    }

    /// About five seconds of inputs.
    fn repeatable_runs(self) -> u32 {
        match self {
            Self::Selection => 100_000,
            Self::Header | Self::Message => 1_000_000,
            Self::Walk | Self::Read | Self::File | Self::Check => 3_000,
            Self::Filters => 30_000,
            Self::Generate => 1_500,
        }
    }
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let targets = if args.targets.is_empty() { Target::value_variants() } else { &args.targets };
    let programs = build(sh, targets)?;
    let seeds = workspace::scratch(sh, "fuzz-seeds")?;
    cmd!(sh, "cargo run -q -p h5wire-fuzzkit --example seeds -- {seeds} fixtures").run()?;
    let filter_seeds = cmd!(sh, "cargo run -q -p h5wire-fuzz-bodies --example filter_seeds --");
    filter_seeds.arg(seeds.join("filters")).arg("fixtures/codecs").run()?;

    let _alone = args.reader_alone.then(|| sh.push_env("H5WIRE_FUZZ_READER_ALONE", "1"));
    let mut failed = Vec::new();
    for &target in targets {
        let run = if args.compare { compare::run } else { fuzz };
        if let Err(error) = run(sh, target, &programs, &seeds, args) {
            eprintln!("error: {error:#}");
            failed.push(target.name());
        }
    }
    ensure!(failed.is_empty(), "faults in {failed:?}; the inputs are in fuzz/artifacts");
    Ok(())
}

pub fn ci(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo clippy --manifest-path fuzz/Cargo.toml --all-targets -- -D warnings").run()?;
    run(sh, &Args { repeatable: true, ..Args::default() })
}

/// Gives the folder of the programs.
fn build(sh: &Shell, targets: &[Target]) -> Result<PathBuf> {
    // Naming the target keeps the flags away from build scripts.
    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let folder = workspace::root().join("fuzz/target");
    let programs = targets.iter().map(|target| format!("--bin={}", target.name()));
    cmd!(sh, "cargo build --release --manifest-path fuzz/Cargo.toml --target {host} {programs...}")
        .env("CARGO_TARGET_DIR", &folder)
        .env("RUSTFLAGS", COVERAGE_FLAGS)
        .run()
        .context("libFuzzer is built from source, and needs a C++ compiler")?;
    Ok(folder.join(host).join("release"))
}

fn fuzz(sh: &Shell, target: Target, programs: &Path, seeds: &Path, args: &Args) -> Result<()> {
    let (name, (seed_folder, max_len)) = (target.name(), target.inputs());
    let artifacts = sh.create_dir(format!("fuzz/artifacts/{name}"))?;
    let options =
        [format!("-max_len={max_len}"), format!("-artifact_prefix={}/", artifacts.display())];
    let (program, seeds) = (programs.join(&name), seeds.join(seed_folder));
    let fuzzer = cmd!(sh, "{program} {LIMITS...} {options...}");
    let fuzzer = if args.repeatable {
        let runs = target.repeatable_runs();
        println!("{name}: running {runs} inputs");
        fuzzer.args(REPEATABLE).arg(format!("-runs={runs}")).arg(in_name_order(sh, &seeds)?)
    } else {
        println!("{name}: running for {} s", args.seconds);
        let corpus = match args.fresh {
            true => workspace::scratch(sh, "fuzz-corpus")?,
            false => sh.create_dir(format!("fuzz/corpus/{name}"))?,
        };
        fuzzer.arg(format!("-max_total_time={}", args.seconds)).args([corpus, seeds])
    };
    let done = fuzzer.envs(args.plain.then_some(PLAIN)).ignore_status().output()?;

    // Each new input is a line of the log, and the last of those sums up the run.
    let log = String::from_utf8_lossy(&done.stderr);
    let lines: Vec<_> = log.lines().collect();
    let last_progress = lines.iter().rposition(|line| line.contains(" cov: ")).unwrap_or(0);
    let shown = if done.status.success() { 1 } else { lines.len() };
    lines.iter().skip(last_progress).take(shown).for_each(|line| println!("{line}"));
    ensure!(done.status.success(), "{name}: {}", done.status);
    Ok(())
}

/// The option that lists the seeds. Given a folder, libFuzzer takes the file system's order.
fn in_name_order(sh: &Shell, seeds: &Path) -> Result<String> {
    let paths: Vec<_> = sh.read_dir(seeds)?.iter().map(|path| path.display().to_string()).collect();
    let list = seeds.with_extension("list");
    sh.write_file(&list, paths.join(","))?;
    Ok(format!("-seed_inputs=@{}", list.display()))
}
