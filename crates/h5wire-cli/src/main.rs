//! The `h5wire` program. `docs/program.md` describes its commands, JSON and exit codes.

mod check;
mod console;
mod describe;
mod digest;
mod document;
mod dump;
mod generate;
mod header;
mod input;
mod json;
mod ls;
mod output;
mod ranges;
mod read;
mod repair;
mod selection;
mod slices;
mod sorted;
mod status;
mod stream;
mod subset;
mod text;
mod typed;
mod values;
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
    Dump(dump::Args),
    Header(header::Args),
    Selection(selection::Args),
    Ranges(ranges::Args),
    Read(read::Args),
    Digest(digest::Args),
    Check(check::Args),
    Repair(repair::Args),
    Generate(generate::Args),
}

fn main() -> ExitCode {
    let command = Command::parse();
    let mut console = Console::new();
    let outcome = match command {
        Command::Ls(args) => args.run(&mut console),
        Command::Dump(args) => args.run(&mut console),
        Command::Header(args) => args.run(&mut console),
        Command::Selection(args) => args.run(&mut console),
        Command::Ranges(args) => args.run(&mut console),
        Command::Read(args) => args.run(&mut console),
        Command::Digest(args) => args.run(&mut console),
        Command::Check(args) => args.run(&mut console),
        Command::Repair(args) => args.run(&mut console),
        Command::Generate(args) => args.run(&mut console),
    };
    console.finish(outcome).into()
}
