//! The `h5wire` program. `docs/program.md` describes its commands, JSON and exit codes.

mod check;
mod console;
mod generate;
mod input;
mod json;
mod ls;
mod output;
mod repair;
mod status;
mod text;
mod typed;
mod walk;

use std::process::ExitCode;

use clap::Parser;

use crate::console::Console;

const EXIT_CODES: &str = "Exit status: 0 success or valid; 1 corrupt; 2 wrong usage, no such \
    object or an I/O error;\n3 refused by a policy or a limit; 4 not supported.";

/// Lists, explains, reads and validates HDF5 files, without libhdf5
#[derive(Parser)]
#[command(name = "h5wire", version, after_help = EXIT_CODES)]
enum Command {
    Ls(ls::Args),
    Check(check::Args),
    Repair(repair::Args),
    Generate(generate::Args),
}

fn main() -> ExitCode {
    let command = Command::parse();
    let mut console = Console::new();
    let outcome = match command {
        Command::Ls(args) => args.run(&mut console),
        Command::Check(args) => args.run(&mut console),
        Command::Repair(args) => args.run(&mut console),
        Command::Generate(args) => args.run(&mut console),
    };
    console.finish(outcome).into()
}
