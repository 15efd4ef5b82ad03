//! `cargo xtask fuzz`.

use anyhow::{Result, bail};
use xshell::Shell;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_sh: &Shell, _args: &Args) -> Result<()> {
    bail!("the fuzz task is not built yet")
}

pub fn ci(sh: &Shell) -> Result<()> {
    run(sh, &Args {})
}
