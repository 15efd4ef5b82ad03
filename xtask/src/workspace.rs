//! Where things are in the checkout.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// A shell in the workspace's root. The process itself stays where the user started it, so pass
/// a path that the user typed through `std::path::absolute`.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// `target/NAME`, emptied.
pub fn scratch(sh: &Shell, name: &str) -> Result<PathBuf> {
    let folder = root().join("target").join(name);
    sh.remove_path(&folder)?;
    Ok(sh.create_dir(folder)?)
}

/// Builds the `h5wire` program with optimizations, and returns its path.
pub fn program(sh: &Shell) -> Result<PathBuf> {
    build(sh, &["--release", "--package", "h5wire-cli"], "release/h5wire")
}

/// Builds the program with no more than the small WebAssembly module has, and returns its path.
pub fn program_without_codecs(sh: &Shell) -> Result<PathBuf> {
    // In a folder of its own, since other steps may be running the full program.
    let target = root().join("target/without-codecs");
    cmd!(sh, "cargo build --target-dir {target} --package h5wire-cli --no-default-features")
        .run()?;
    Ok(target.join("debug/h5wire").with_extension(std::env::consts::EXE_EXTENSION))
}

/// Builds an example, and returns its path.
pub fn example(sh: &Shell, package: &str, name: &str) -> Result<PathBuf> {
    build(sh, &["--package", package, "--example", name], &format!("debug/examples/{name}"))
}

fn build(sh: &Shell, arguments: &[&str], artifact: &str) -> Result<PathBuf> {
    let target = root().join("target");
    cmd!(sh, "cargo build --target-dir {target} {arguments...}").run()?;
    Ok(target.join(artifact).with_extension(std::env::consts::EXE_EXTENSION))
}

/// The folder of public test files and conformance scripts beside the checkout, if it is there.
pub fn shared() -> Option<PathBuf> {
    let folder = root().parent()?.join("shared");
    if !folder.is_dir() {
        println!("notice: skipping what needs {}, which is absent", folder.display());
        return None;
    }
    Some(folder)
}
