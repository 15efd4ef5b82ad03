//! `cargo xtask mutator`: the mutator's libraries for C fuzzers, and both engines on a C harness.

use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{c, fuzz, workspace};

const HARNESS: &str = "crates/h5wire-mutator/examples/harness.c";
const DICTIONARY: &str = "crates/h5wire-fuzzkit/hdf5.dict";
/// libFuzzer's references to these are weak, and so take nothing out of an archive.
const FROM_ARCHIVE: &str = "-Wl,-u,LLVMFuzzerCustomMutator,-u,LLVMFuzzerCustomCrossOver";
const AFL_COVERAGE_FLAGS: &str = "-Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=3 -Cllvm-args=-sanitizer-coverage-trace-pc-guard";
/// AFL++ otherwise refuses to run on a machine that is not set up for long campaigns.
const AFL_ANYWHERE: [&str; 5] = [
    "AFL_SKIP_CPUFREQ",
    "AFL_NO_AFFINITY",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
    "AFL_NO_UI",
    "AFL_FAST_CAL",
];

#[derive(clap::Args)]
pub struct Args {
    /// Then fuzz h5wire's C library for this long with each of libFuzzer and AFL++
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    fuzz: Option<u32>,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let folder = build(sh)?;
    println!("{}", folder.display());
    let Some(seconds) = args.fuzz else { return Ok(()) };
    libfuzzer(sh, &folder, &instrumented(sh, "libfuzzer", fuzz::COVERAGE_FLAGS)?, seconds)?;
    afl(sh, &folder, &instrumented(sh, "afl", AFL_COVERAGE_FLAGS)?, seconds)
}

/// Both engines find the mutator and run on it. To save two builds, only the harness guides them.
pub fn ci(sh: &Shell) -> Result<()> {
    let (folder, reader) = (build(sh)?, c::archive(sh)?);
    libfuzzer(sh, &folder, &reader, 3)?;
    afl(sh, &folder, &reader, 3)?;

    // An archive of Rust's runtime cannot be linked beside another, so this harness reads nothing.
    let work = workspace::scratch(sh, "mutator-static")?;
    let (source, program) = (work.join("empty.c"), work.join("empty"));
    sh.write_file(&source, "int LLVMFuzzerTestOneInput(void *data, long size) { return 0; }")?;
    let archive = folder.join("libh5wire_mutator.a");
    cmd!(sh, "clang -fsanitize=fuzzer {source} {FROM_ARCHIVE} {archive} -o {program}").run()?;
    let log = cmd!(sh, "{program} -runs=200").read_stderr()?;
    ensure!(log.contains("LLVMFuzzerCustomMutator"), "the archive's mutator is unused:\n{log}");
    Ok(())
}

fn build(sh: &Shell) -> Result<PathBuf> {
    let target = workspace::root().join("target");
    cmd!(sh, "cargo build --release --target-dir {target} --package h5wire-mutator").run()?;
    let folder = sh.create_dir(target.join("mutator"))?;
    for extension in [DLL_EXTENSION, "a"] {
        let name = format!("libh5wire_mutator.{extension}");
        // A fuzzer that is running has the old file mapped.
        sh.remove_path(folder.join(&name))?;
        sh.copy_file(target.join("release").join(name), &folder)?;
    }
    sh.copy_file(DICTIONARY, &folder)?;
    Ok(folder)
}

/// The C library, built to report its coverage.
fn instrumented(sh: &Shell, engine: &str, flags: &str) -> Result<PathBuf> {
    let host = cmd!(sh, "rustc --print host-tuple").read()?;
    let target = workspace::root().join("target").join(format!("c-{engine}"));
    cmd!(sh, "cargo rustc --target {host} --target-dir {target}")
        .args(c::STATIC_LIBRARY.split(' '))
        .env("RUSTFLAGS", format!("{flags} -Coverflow-checks"))
        .run()?;
    Ok(target.join(host).join("c").join(c::ARCHIVE))
}

/// A new folder with the harness in it, and `seeds`.
fn prepare(sh: &Shell, compiler: &str, libraries: &[&Path]) -> Result<PathBuf> {
    let work = workspace::scratch(sh, &format!("mutator-{compiler}"))?;
    let (warnings, output) = (c::WARNINGS, work.join("harness"));
    cmd!(sh, "{compiler} -O1 -g -fsanitize=fuzzer {warnings...} -Icrates/h5wire-c/include")
        .arg(HARNESS)
        .args(libraries)
        .args(["-o".as_ref(), output.as_os_str()])
        .run()?;
    let seeds = sh.create_dir(work.join("seeds"))?;
    for path in sh.read_dir("fixtures")? {
        if path.extension() == Some("h5".as_ref()) && path.metadata()?.len() < 64 << 10 {
            sh.copy_file(path, &seeds)?;
        }
    }
    Ok(work)
}

fn libfuzzer(sh: &Shell, mutator: &Path, reader: &Path, seconds: u32) -> Result<()> {
    let work = prepare(sh, "clang", &[reader, &shared_library(mutator)])?;
    let (_work, time) = (sh.push_dir(&work), format!("-max_total_time={seconds}"));
    let fuzzer = cmd!(sh, "{work}/harness -seed=1 -max_len=131072 -timeout=10 {time} seeds");
    let done =
        fuzzer.arg(format!("-dict={}/hdf5.dict", mutator.display())).ignore_status().output()?;
    let log = String::from_utf8_lossy(&done.stderr);
    ensure!(done.status.success(), "libFuzzer: {}\n{log}", done.status);
    ensure!(log.contains("LLVMFuzzerCustomMutator"), "libFuzzer has no mutator:\n{log}");
    let is_summary = |line: &&str| line.contains("INITED") || line.contains("DONE");
    log.lines().filter(is_summary).for_each(|line| println!("libFuzzer: {line}"));
    Ok(())
}

fn afl(sh: &Shell, mutator: &Path, reader: &Path, seconds: u32) -> Result<()> {
    let work = prepare(sh, "afl-clang-fast", &[reader])?;
    let (_work, seconds) = (sh.push_dir(&work), seconds.to_string());
    let done =
        cmd!(sh, "afl-fuzz -s 1 -i seeds -o found -t 10000 -V {seconds} -x {mutator}/hdf5.dict")
            .args(["--", "./harness"])
            .env("AFL_CUSTOM_MUTATOR_LIBRARY", shared_library(mutator))
            .envs(["AFL_CUSTOM_MUTATOR_ONLY", "AFL_DISABLE_TRIM"].map(|name| (name, "1")))
            .envs(AFL_ANYWHERE.map(|name| (name, "1")))
            .ignore_status()
            .output()?;
    let log = String::from_utf8_lossy(&done.stdout);
    ensure!(done.status.success(), "AFL++: {}\n{log}", done.status);
    ensure!(log.contains("installed successfully"), "AFL++ has no mutator:\n{log}");
    let statistics = sh.read_file("found/default/fuzzer_stats")?;
    let keys = ["execs_done", "corpus_found", "edges_found", "saved_crashes", "saved_hangs"];
    for line in statistics.lines().filter(|line| keys.iter().any(|key| line.starts_with(key))) {
        println!("AFL++: {line}");
        ensure!(!line.starts_with("saved") || line.ends_with(": 0"), "see {}", work.display());
    }
    Ok(())
}

fn shared_library(folder: &Path) -> PathBuf {
    folder.join("libh5wire_mutator").with_extension(DLL_EXTENSION)
}
