//! `cargo xtask bench`: builds and runs the crate in benches/. `load-cost` measures memory.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::wheel::{self, PIP_INSTALL};
use crate::workspace;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// Passed on to the benchmark
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

pub fn run(sh: &Shell, Args { arguments }: &Args) -> Result<()> {
    // Some jobs time the program as a whole process, and some the wheel.
    workspace::program(sh)?;
    let python = wheel::environment(sh, &workspace::root().join("target/bench/venv"))?;
    let wheel = wheel::build(sh)?;
    cmd!(sh, "{python} {PIP_INSTALL...} --requirement benches/requirements.txt").run()?;
    cmd!(sh, "{python} {PIP_INSTALL...} --force-reinstall --no-deps {wheel}").run()?;
    Ok(cmd!(sh, "cargo run --release --manifest-path benches/Cargo.toml -- {arguments...}")
        .run()?)
}

pub fn load_cost(sh: &Shell) -> Result<()> {
    let h5wire = workspace::program(sh)?;
    Ok(cmd!(sh, "python3 tools/load_cost.py {h5wire}").run()?)
}
