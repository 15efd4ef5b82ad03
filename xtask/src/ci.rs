//! `cargo xtask ci`: every check, as named steps.

mod conformance;
mod libraries;
mod lints;
mod semver;

use std::fs::File;
use std::process::Command;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::{c, firmware, fuzz, mutator, package, wasm, wheel};

#[derive(clap::Args)]
pub struct Args {
    /// The steps to run; all of them by default
    #[arg(ignore_case = true)]
    steps: Vec<Step>,
}

/// In the order that they start. Neighbours run together, so builds alternate with scripts.
#[derive(Clone, Copy, ValueEnum)]
enum Step {
    /// rustfmt on all Rust code
    Format,
    /// ruff and mypy on all Python code
    Python,
    /// cargo test --workspace
    Test,
    /// The committed fixtures are what their scripts write
    Fixtures,
    /// 5,000 selections, and operations on 5,000 pairs, against libhdf5
    Selections,
    /// libhdf5 reads object headers that were rewritten in place
    Rewrite,
    /// The public files' messages encode to their bytes, and repair restores their checksums
    RoundTrips,
    /// The program against libhdf5 on the public files
    Corpus,
    /// The program against libhdf5 on three seeds of files that libhdf5 writes
    Seeds,
    /// The program against libhdf5 on typed values, filters, virtual datasets and cache images
    Data,
    /// Zarr and xarray read manifests as h5py and netCDF-C read the files
    Manifests,
    /// The program reads a file while a SWMR writer appends to it
    Swmr,
    /// The program's .npy files and slices against h5py and NumPy
    Npy,
    /// The validator refuses damaged files that libhdf5 cannot read
    Damage,
    /// The program on files that it once got wrong, and a deep check of damaged data
    Faults,
    /// libhdf5 reads the fuzzing kit's files, and gets the values that were written
    Generated,
    /// Round trips and memory of checks and reads by ranges
    Remote,
    /// The firmware under QEMU, and its budgets
    Firmware,
    /// The C library against h5py, under valgrind, and on a Cortex-M4
    C,
    /// The libraries build for x86-64 and RISC-V kernels, and keep to their stack
    Kernels,
    /// The npm package, its budget and the page
    Wasm,
    /// The wheel in a new virtual environment: its tests, Dask, and its reads against h5py
    Wheel,
    /// Each fuzz target, briefly
    Fuzz,
    /// libFuzzer and AFL++ run a C harness with the mutator's libraries
    Mutator,
    /// The crates package, the program installs from them and from git, and the wheel from git
    Package,
    /// clippy on the workspace and the benchmark
    Clippy,
    /// The libraries keep the API of the last release
    Semver,
    /// cargo doc, with no warnings
    Docs,
    /// The libraries build for Cortex-M4 and WebAssembly
    Cross,
}

impl Step {
    fn run(self, sh: &Shell) -> Result<()> {
        match self {
            Self::Format => lints::format(sh),
            Self::Python => lints::python(sh),
            Self::Test => Ok(cmd!(sh, "cargo test --workspace").run()?),
            Self::Fixtures => libraries::fixtures(sh),
            Self::Selections => libraries::selections(sh),
            Self::Rewrite => libraries::rewrite(sh),
            Self::RoundTrips => libraries::round_trips(sh),
            Self::Corpus => conformance::corpus(sh),
            Self::Data => conformance::data(sh),
            Self::Manifests => conformance::manifests(sh),
            Self::Swmr => conformance::swmr(sh),
            Self::Npy => conformance::npy(sh),
            Self::Seeds => conformance::seeds(sh),
            Self::Damage => conformance::damage(sh),
            Self::Faults => conformance::faults(sh),
            Self::Generated => conformance::generated(sh),
            Self::Remote => libraries::remote(sh),
            Self::Firmware => firmware::ci(sh),
            Self::C => c::ci(sh),
            Self::Kernels => c::kernels(sh),
            Self::Wasm => wasm::ci(sh),
            Self::Wheel => wheel::ci(sh),
            Self::Fuzz => fuzz::ci(sh),
            Self::Mutator => mutator::ci(sh),
            Self::Package => package::ci(sh),
            Self::Clippy => lints::clippy(sh),
            Self::Semver => semver::run(sh),
            Self::Docs => lints::docs(sh),
            Self::Cross => libraries::cross(sh),
        }
    }

    fn name(self) -> String {
        self.to_possible_value().expect("no step is hidden").get_name().to_owned()
    }
}

/// Runs a step in a process of its own, and prints its output in one piece when it ends.
fn run_apart(name: &str) -> Result<()> {
    let (start, log) = (Instant::now(), tempfile::NamedTempFile::new()?);
    let output = File::create(&log)?;
    let status = Command::new(std::env::current_exe()?)
        .args(["ci", name])
        .stdout(output.try_clone()?)
        .stderr(output)
        .status()?;
    let text = String::from_utf8_lossy(&std::fs::read(log)?).into_owned();
    println!("=== {name}\n{text}=== {name}: {status} after {:.0?}\n", start.elapsed());
    ensure!(status.success(), "{status}");
    Ok(())
}

pub fn run(sh: &Shell, args: &Args) -> Result<()> {
    let steps = match args.steps[..] {
        [] => Step::value_variants(),
        [step] => return step.run(sh),
        _ => &args.steps,
    };
    let (waiting, failed) = (Mutex::new(steps.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().expect("no worker panics").next().map(|step| step.name());
    let workers = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some(name) = next() {
                    if let Err(error) = run_apart(&name) {
                        failed.lock().expect("no worker panics").push(format!("{name} ({error})"));
                    }
                }
            });
        }
    });
    let failed = failed.into_inner()?;
    println!("steps: {} passed, {} failed", steps.len() - failed.len(), failed.len());
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}
