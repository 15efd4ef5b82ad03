//! `cargo xtask bench`: builds and runs the crate in benches/.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::workspace;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// Passed on to the benchmark
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

pub fn run(sh: &Shell, Args { arguments }: &Args) -> Result<()> {
    // One job times the program as a whole process.
    workspace::program(sh)?;
    Ok(cmd!(sh, "cargo run --release --manifest-path benches/Cargo.toml -- {arguments...}")
        .run()?)
}
