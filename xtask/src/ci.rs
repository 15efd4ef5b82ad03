//! `cargo xtask ci`: every check, as named steps.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::{cross, firmware, fuzz, wasm, workspace};

#[derive(clap::Args)]
pub struct Args {
    /// The steps to run; all of them by default
    #[arg(ignore_case = true)]
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Step {
    /// cargo test --workspace
    Test,
    /// The libraries for Cortex-M4 and WebAssembly
    Cross,
    /// The firmware under QEMU, and its budgets
    Firmware,
    /// The npm package, its budget and the page
    Wasm,
    /// Each fuzz target, briefly
    Fuzz,
}

impl Step {
    fn run(self, sh: &Shell) -> Result<()> {
        match self {
            Self::Test => Ok(cmd!(sh, "cargo test --workspace").run()?),
            Self::Cross => Ok(cross::CORTEX_M4.cargo(sh, "build")?.args(["-p", "h5wire"]).run()?),
            Self::Firmware => firmware::ci(sh),
            Self::Wasm => wasm::ci(sh),
            Self::Fuzz => fuzz::ci(sh),
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let steps = if args.steps.is_empty() { Step::value_variants() } else { &args.steps };
    let mut failed = Vec::new();
    for step in steps {
        let start = Instant::now();
        if let Err(error) = step.run(&workspace::shell()?) {
            eprintln!("error: {error:#}");
            failed.push(step);
        }
        println!("== {step:?} took {:.0?}", start.elapsed());
    }
    ensure!(failed.is_empty(), "failed steps: {failed:?}");
    Ok(())
}
