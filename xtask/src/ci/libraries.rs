//! Checks of the libraries that need more than `cargo test`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::cross::{CORTEX_M4, WASM};
use crate::workspace;

pub fn fixtures(sh: &Shell) -> Result<()> {
    // Written apart, since the tests may be reading the committed ones.
    let folder = workspace::scratch(sh, "ci/fixtures")?;
    cmd!(sh, "python3 -m tools.fixtures {folder}").run()?;
    cmd!(sh, "python3 -m tools.selection_fixtures {folder}").run()?;
    Ok(cmd!(sh, "diff --brief --recursive --exclude README.md fixtures {folder}").run()?)
}

pub fn selections(sh: &Shell) -> Result<()> {
    let vectors = cmd!(sh, "python3 -m tools.algebra_vectors 1 5000").read()?;
    let check = workspace::example(sh, "h5wire-alloc", "check_algebra_vectors")?;
    cmd!(sh, "{check}").stdin(vectors).run()?;

    let Some(shared) = workspace::shared() else { return Ok(()) };
    let vectors = cmd!(sh, "python3 {shared}/conformance/selection_vectors.py 1 5000").read()?;
    let check = workspace::example(sh, "h5wire-alloc", "check_selection_vectors")?;
    Ok(cmd!(sh, "{check}").stdin(vectors).run()?)
}

pub fn rewrite(sh: &Shell) -> Result<()> {
    let add_attribute = workspace::example(sh, "h5wire-alloc", "add_attribute")?;
    Ok(cmd!(sh, "python3 tools/rewrite_headers.py {add_attribute}").run()?)
}

pub fn round_trips(sh: &Shell) -> Result<()> {
    let Some(shared) = workspace::shared() else { return Ok(()) };
    for (package, example) in [("h5wire-alloc", "reencode"), ("h5wire-fuzzkit", "prove_repair")] {
        let prove = workspace::example(sh, package, example)?;
        cmd!(sh, "{prove} {shared}/corpus {shared}/traps").run()?;
    }
    Ok(())
}

pub fn remote(sh: &Shell) -> Result<()> {
    // The files take a gigabyte, so they are not left behind.
    let folder = tempfile::tempdir()?;
    let (folder, measure) = (folder.path(), workspace::example(sh, "h5wire-check", "remote")?);
    cmd!(sh, "python3 -m tools.remote_files {folder}").run()?;
    let corpus = workspace::shared().map(|shared| shared.join("corpus"));
    Ok(cmd!(sh, "{measure} {folder} fixtures {corpus...}").run()?)
}

/// The Cortex-M4 has no `alloc` crate here, and the firmware step links a whole program for it.
pub fn cross(sh: &Shell) -> Result<()> {
    let no_allocator = ["-p", "h5wire", "-p", "h5wire-alloc", "-p", "h5wire-reader"];
    let codecs = ["-p", "h5wire-codecs", "--no-default-features", "--features", "without-alloc"];
    CORTEX_M4.cargo(sh, "build")?.args(codecs).run()?;
    let drivers = "--features=embedded-io,embedded-io-async,embedded-storage";
    CORTEX_M4
        .cargo(sh, "build")?
        .args(no_allocator)
        .arg(drivers)
        .arg("--no-default-features")
        .run()?;
    Ok(WASM.cargo(sh, "build")?.args(no_allocator).args(["-p", "h5wire-check"]).run()?)
}
