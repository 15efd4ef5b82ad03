//! `cargo xtask c`: the C header, the static library and the example program.

mod ci;

use std::path::PathBuf;

use anyhow::Result;
pub use ci::{ci, kernels};
use xshell::{Shell, cmd};

use crate::cross::Target;
use crate::workspace;

const CRATE: &str = "crates/h5wire-c";
/// Committed, so that a C project needs no generator.
const HEADER: &str = "crates/h5wire-c/include/h5wire.h";
pub const ARCHIVE: &str = "libh5wire_c.a";
pub const STATIC_LIBRARY: &str =
    "--package h5wire-c --lib --crate-type staticlib --profile c --features panic-handler";
/// As CMakeLists.txt has it for a MinSizeRel build.
const FOR_SIZE: [&str; 2] = ["--config", "profile.c.opt-level='z'"];
pub const WARNINGS: [&str; 5] = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"];

#[derive(clap::Args)]
pub struct Args {
    /// Build only the library, optimized for size, for a target without an operating system
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Only generate the committed header anew
    #[arg(long, conflicts_with = "target")]
    header: bool,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    if args.header {
        return Ok(sh.write_file(HEADER, header(sh)?)?);
    }
    let folder = match &args.target {
        Some(triple) => build_for(sh, Target::bare(triple.trim().to_lowercase().leak()))?,
        None => build(sh)?,
    };
    println!("{}", folder.display());
    Ok(())
}

fn header(sh: &Shell) -> Result<String> {
    let generator = "--quiet --package xtask --features cbindgen --bin c_header".split(' ');
    Ok(cmd!(sh, "cargo run {generator...} {CRATE}").read()? + "\n")
}

/// Not `target`, in which the profile's folder would be the `target/c` that the results go to.
fn host_target_dir() -> PathBuf {
    workspace::root().join("target/c-build")
}

/// Builds the library for this machine, and gives its path in cargo's own folder.
pub fn archive(sh: &Shell) -> Result<PathBuf> {
    let target = host_target_dir();
    cmd!(sh, "cargo rustc --target-dir {target}").args(STATIC_LIBRARY.split(' ')).run()?;
    Ok(target.join("c").join(ARCHIVE))
}

fn build(sh: &Shell) -> Result<PathBuf> {
    let folder = deliver(sh, archive(sh)?.with_file_name(""), "c")?;
    let cc = sh.var("CC").unwrap_or("cc".to_owned());
    let inputs = [format!("{CRATE}/examples/digest.c").into(), folder.join("libh5wire.a")];
    cmd!(sh, "{cc} -O2 {WARNINGS...} -I {folder} -o {folder}/digest {inputs...}").run()?;
    Ok(folder)
}

fn build_for(sh: &Shell, target: Target) -> Result<PathBuf> {
    target.cargo(sh, "rustc")?.args(STATIC_LIBRARY.split(' ')).args(FOR_SIZE).run()?;
    deliver(sh, target.artifacts("c"), &format!("c/{}", target.triple))
}

/// Puts the header and the library in `target/NAME`.
fn deliver(sh: &Shell, artifacts: PathBuf, name: &str) -> Result<PathBuf> {
    let folder = sh.create_dir(workspace::root().join("target").join(name))?;
    sh.copy_file(HEADER, &folder)?;
    sh.copy_file(artifacts.join(ARCHIVE), folder.join("libh5wire.a"))?;
    Ok(folder)
}
