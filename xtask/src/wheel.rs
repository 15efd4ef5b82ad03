//! `cargo xtask wheel`: the Python wheel, and its checks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::workspace;

/// What is installed where no maturin is on the `PATH`.
const MATURIN: &str = "maturin>=1.9.4,<2";
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
pub const PIP_INSTALL: [&str; 5] =
    ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
const TESTS: &str = "crates/h5wire-py/tests";

#[derive(clap::Args)]
pub struct Args {
    /// Then install it in a new virtual environment, test it, and compare its reads with h5py's
    #[arg(long)]
    test: bool,
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    if args.test {
        return ci(sh);
    }
    println!("{}", build(sh)?.display());
    Ok(())
}

pub fn ci(sh: &Shell) -> Result<()> {
    let (wheel, root, outside) = (build(sh)?, workspace::root(), tempfile::tempdir()?);
    let _outside = sh.push_dir(outside.path());
    let python = environment(sh, &outside.path().join("venv"))?;
    cmd!(sh, "{python} {PIP_INSTALL...} --no-compile {wheel}").run()?;
    read_example(sh, &python)?;

    // So far it had NumPy alone. h5py, Dask and pytest are lent by the Python that runs the checks.
    let packages = "import sysconfig; print(sysconfig.get_path('purelib'))";
    let lent = cmd!(sh, "python3 -c {packages}").read()?;
    sh.write_file(Path::new(&cmd!(sh, "{python} -c {packages}").read()?).join("lent.pth"), lent)?;
    cmd!(sh, "{python} -m mypy.stubtest --concise h5wire._native").run()?;
    cmd!(sh, "{python} -m pytest -q -p no:cacheprovider {root}/{TESTS}").run()?;
    let shared = workspace::shared().into_iter();
    let folders = shared.flat_map(|it| ["corpus", "traps", "data-traps"].map(|name| it.join(name)));
    Ok(cmd!(sh, "{python} {root}/tools/check_wheel.py {root}/fixtures {folders...}").run()?)
}

/// pip builds what is committed, with no optimizations to save time.
pub fn install_from_git(sh: &Shell, outside: &Path) -> Result<()> {
    let python = environment(sh, &outside.join("venv"))?;
    let url = format!("git+file://{}", workspace::root().display());
    let install = cmd!(sh, "{python} {PIP_INSTALL...} --no-compile {url}");
    install.env("MATURIN_PEP517_ARGS", "--profile dev").run()?;
    read_example(sh, &python)
}

pub fn build(sh: &Shell) -> Result<PathBuf> {
    let (maturin, folder) = (maturin(sh)?, workspace::scratch(sh, "wheels")?);
    let target = workspace::root().join("target");
    cmd!(sh, "{maturin} build --release --strip --target-dir {target} --out {folder}").run()?;
    match &sh.read_dir(&folder)?[..] {
        [wheel] => Ok(wheel.clone()),
        found => bail!("expected one wheel, and found {found:?}"),
    }
}

fn maturin(sh: &Shell) -> Result<PathBuf> {
    if cmd!(sh, "maturin --version").read().is_ok() {
        return Ok("maturin".into());
    }
    let python = environment(sh, &workspace::root().join("target/maturin"))?;
    cmd!(sh, "{python} {PIP_INSTALL...} {MATURIN}").run()?;
    Ok(python.with_file_name("maturin"))
}

/// Makes a virtual environment, and returns its Python.
pub fn environment(sh: &Shell, folder: &Path) -> Result<PathBuf> {
    cmd!(sh, "python3 -m venv {folder}").run().context("the wheel needs Python 3.11 or later")?;
    Ok(folder.join(PROGRAMS).join("python"))
}

fn read_example(sh: &Shell, python: &Path) -> Result<()> {
    let (file, h5wire) =
        (workspace::root().join("fixtures/example.h5"), python.with_file_name("h5wire"));
    let read =
        "import sys, h5wire; assert h5wire.File(sys.argv[1])['run/temperature'][0, 0] == 295";
    cmd!(sh, "{python} -c {read} {file}").run()?;
    Ok(cmd!(sh, "{h5wire} check {file}").run()?)
}
