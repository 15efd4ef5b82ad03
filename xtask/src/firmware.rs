//! `cargo xtask firmware`.

use anyhow::{Result, bail};
use xshell::Shell;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_sh: &Shell, _args: &Args) -> Result<()> {
    bail!("the firmware task is not built yet")
}

pub fn ci(sh: &Shell) -> Result<()> {
    run(sh, &Args {})
}
