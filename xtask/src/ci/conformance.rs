//! The program against libhdf5, by the scripts and files in the folder beside the checkout.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

const JOBS: [&str; 4] = ["structure", "chunks", "data", "check"];
const SEEDS: [&str; 3] = ["1", "2", "3"];
const SUCCESS: i32 = 0;
const UNSUPPORTED: i32 = 4;

struct Harness<'a> {
    sh: &'a Shell,
    shared: PathBuf,
    h5wire: PathBuf,
}

impl<'a> Harness<'a> {
    fn new(sh: &'a Shell) -> Result<Option<Self>> {
        let harness = |shared| Ok(Self { sh, shared, h5wire: workspace::program(sh)? });
        workspace::shared().map(harness).transpose()
    }

    fn compare(&self, jobs: &[&str], folder: &Path) -> Result<()> {
        let Self { sh, shared, h5wire } = self;
        for job in jobs {
            cmd!(sh, "python3 {shared}/conformance/compare.py {job} {h5wire} {folder}").run()?;
        }
        Ok(())
    }

    /// Runs a command on every HDF5 file under `folder`.
    fn expect_exit(&self, command: &str, folder: &str, allowed: &[i32]) -> Result<()> {
        let (h5wire, files) = (&self.h5wire, hdf5_files(&self.shared.join(folder))?);
        for file in &files {
            let output = cmd!(self.sh, "{h5wire} {command} {file}").ignore_status().output()?;
            ensure!(
                output.status.code().is_some_and(|code| allowed.contains(&code)),
                "h5wire {command} {}: {}\n{}",
                file.display(),
                output.status,
                String::from_utf8_lossy(&output.stderr),
            );
        }
        println!("h5wire {command} exits with one of {allowed:?} on {} files", files.len());
        Ok(())
    }
}

/// Every file under `folder` but the notes on them.
fn hdf5_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let is_note = matches!(path.extension().and_then(OsStr::to_str), Some("md" | "tsv"));
        if path.is_file() && !is_note {
            files.push(path);
        }
    }
    ensure!(!files.is_empty(), "{} holds no files", folder.display());
    Ok(files)
}

pub fn corpus(sh: &Shell) -> Result<()> {
    let Some(harness) = Harness::new(sh)? else { return Ok(()) };
    for folder in ["traps", "corpus"] {
        harness.expect_exit("header", folder, &[SUCCESS])?;
        harness.compare(&JOBS, &harness.shared.join(folder))?;
    }
    for command in ["dump", "check"] {
        harness.expect_exit(command, "unsupported", &[SUCCESS, UNSUPPORTED])?;
    }
    Ok(())
}

pub fn seeds(sh: &Shell) -> Result<()> {
    let Some(harness) = Harness::new(sh)? else { return Ok(()) };
    for seed in SEEDS {
        let (shared, folder) = (&harness.shared, workspace::scratch(sh, "ci/seed")?);
        cmd!(sh, "python3 {shared}/conformance/generate.py {folder} --seed {seed}").run()?;
        harness.compare(&JOBS, &folder)?;
    }
    Ok(())
}

pub fn npy(sh: &Shell) -> Result<()> {
    let h5wire = workspace::program(sh)?;
    let corpus = workspace::shared().map(|shared| shared.join("corpus"));
    Ok(cmd!(sh, "python3 tools/check_npy.py {h5wire} fixtures {corpus...}").run()?)
}

pub fn damage(sh: &Shell) -> Result<()> {
    let Some(Harness { shared, h5wire, .. }) = Harness::new(sh)? else { return Ok(()) };
    Ok(cmd!(sh, "python3 {shared}/conformance/damage.py {h5wire} --seed 1 --cases 1000").run()?)
}

pub fn generated(sh: &Shell) -> Result<()> {
    let Some(harness) = Harness::new(sh)? else { return Ok(()) };
    let (h5wire, folder) = (&harness.h5wire, workspace::scratch(sh, "ci/generated")?);
    cmd!(sh, "{h5wire} generate --seed 1 --count 300 {folder}").run()?;
    harness.compare(&JOBS, &folder)
}
