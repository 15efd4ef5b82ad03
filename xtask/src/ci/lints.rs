//! The checks that run none of the project's code.

use anyhow::Result;
use xshell::{Shell, cmd};

/// The root workspace, and the crates that it excludes.
const WORKSPACES: [&str; 4] = [".", "benches", "fuzz", "crates/h5wire-firmware"];

pub fn format(sh: &Shell) -> Result<()> {
    for folder in WORKSPACES {
        cmd!(sh, "cargo fmt --all --check --manifest-path {folder}/Cargo.toml").run()?;
    }
    Ok(())
}

pub fn python(sh: &Shell) -> Result<()> {
    cmd!(sh, "python3 -m ruff format --check").run()?;
    cmd!(sh, "python3 -m ruff check").run()?;
    let sources = cmd!(sh, "git ls-files *.py *.pyi :!crates/h5wire-py/tests").read()?;
    Ok(cmd!(sh, "python3 -m mypy").args(sources.lines()).run()?)
}

/// The firmware and the fuzz targets are linted by their own steps, which know how to build them.
pub fn clippy(sh: &Shell) -> Result<()> {
    for scope in [
        "--workspace --all-targets --all-features",
        "--package h5wire-alloc --package h5wire-reader --package h5wire-file --no-default-features",
        "--manifest-path benches/Cargo.toml --all-targets",
    ] {
        let scope = scope.split(' ');
        cmd!(sh, "cargo clippy --locked {scope...} -- -D warnings").run()?;
    }
    Ok(())
}

pub fn docs(sh: &Shell) -> Result<()> {
    let doc = cmd!(sh, "cargo doc --workspace --all-features --no-deps");
    Ok(doc.env("RUSTDOCFLAGS", "-D warnings").run()?)
}
