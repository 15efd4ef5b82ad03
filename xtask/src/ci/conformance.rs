//! The program against libhdf5, by the scripts and files in the folder beside the checkout.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

const JOBS: [&str; 4] = ["structure", "chunks", "data", "check"];
const DATA_JOBS: [&str; 4] = ["attributes", "values", "filtered", "linked"];
/// Two of its dimensions have one number, so netCDF-C loses one, and part of its variables with it.
const MISREAD_BY_NETCDF: &str = "nc4_groups.nc";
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

pub fn data(sh: &Shell) -> Result<()> {
    let Some(Harness { shared, h5wire, .. }) = &Harness::new(sh)? else { return Ok(()) };
    let scripts = shared.join("conformance");
    let compare = |folder: &Path| {
        DATA_JOBS.iter().try_for_each(|job| {
            cmd!(sh, "python3 {scripts}/compare_data.py {job} {h5wire} {folder}").run()
        })
    };
    compare(&shared.join("corpus"))?;
    compare(&shared.join("data-traps"))?;
    for seed in SEEDS {
        let folder = workspace::scratch(sh, "ci/data")?;
        cmd!(sh, "python3 {scripts}/generate_data.py {folder} --seed {seed}").run()?;
        compare(&folder)?;
    }
    for job in ["structure", "check"] {
        cmd!(sh, "python3 {scripts}/compare.py {job} {h5wire} {shared}/unsupported").run()?;
    }
    Ok(cmd!(sh, "python3 {scripts}/cases.py {h5wire} {shared}/faults --only damaged").run()?)
}

pub fn manifests(sh: &Shell) -> Result<()> {
    let h5wire = workspace::program(sh)?;
    cmd!(sh, "python3 tools/check_manifests.py {h5wire}").run()?;
    let Some(shared) = workspace::shared() else { return Ok(()) };
    for folder in ["corpus", "data-traps"] {
        cmd!(sh, "python3 {shared}/conformance/manifests.py {h5wire} {shared}/{folder}")
            .args(["--skip", MISREAD_BY_NETCDF])
            .run()?;
    }
    Ok(())
}

pub fn swmr(sh: &Shell) -> Result<()> {
    let h5wire = workspace::program(sh)?;
    Ok(cmd!(sh, "python3 tools/check_swmr.py {h5wire}").run()?)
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

/// Has libhdf5 read generated files, and each older release in `H5WIRE_OLD_LIBHDF5` those for it.
/// That folder holds an installation for each release, named as `--oldest` takes it.
pub fn generated(sh: &Shell) -> Result<()> {
    let (h5wire, folder) = (workspace::program(sh)?, workspace::scratch(sh, "ci/generated")?);
    cmd!(sh, "{h5wire} generate --values --seed 1 --count 300 {folder}").run()?;
    cmd!(sh, "{h5wire} generate --values --seed 2 --count 2 --size 300KB {folder}").run()?;
    cmd!(sh, "python3 -m tools.check_generated {folder}").run()?;
    // The conformance scripts would take the values for HDF5 files.
    cmd!(sh, "find {folder} -name *.json -delete").run()?;

    let installed = sh.var_os("H5WIRE_OLD_LIBHDF5").map(|old| sh.read_dir(old)).transpose()?;
    for prefix in installed.unwrap_or_default() {
        let (release, library) =
            (prefix.file_name().unwrap_or_default(), prefix.join("lib/libhdf5.so"));
        let folder = workspace::scratch(sh, "ci/generated-old")?;
        cmd!(sh, "{h5wire} generate --values --seed 3 --oldest {release} {folder}").run()?;
        cmd!(sh, "python3 -m tools.check_generated --library {library} {folder}").run()?;
    }
    Harness::new(sh)?.map_or(Ok(()), |harness| harness.compare(&JOBS, &folder))
}

pub fn faults(sh: &Shell) -> Result<()> {
    let h5wire = workspace::program(sh)?;
    cmd!(sh, "python3 tools/damage_data.py {h5wire} --seed 1 --cases 600").run()?;
    let Some(shared) = workspace::shared() else { return Ok(()) };
    Ok(cmd!(sh, "python3 {shared}/conformance/cases.py {h5wire} {shared}/faults").run()?)
}
