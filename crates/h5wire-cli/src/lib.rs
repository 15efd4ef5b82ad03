//! The `h5wire` program. `docs/program.md` describes its commands, JSON and exit codes.
//!
//! It is a library only so that the Python wheel can hold it too. That is no stable API.
#![doc(hidden)]

mod check;
mod console;
mod digest;
mod document;
mod dump;
mod generate;
mod header;
mod input;
mod json;
mod ls;
mod manifest;
mod mutate;
mod needs;
mod output;
mod printer;
mod ranges;
mod read;
mod repair;
mod selection;
mod shrink;
mod status;
mod stream;
mod subset;
mod text;
mod typed;
mod url;

use std::ffi::OsString;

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
    Needs(needs::Args),
    Manifest(manifest::Args),
    Check(check::Args),
    Repair(repair::Args),
    Generate(generate::Args),
    Mutate(mutate::Args),
    Shrink(shrink::Args),
}

/// Runs the command line `words`, which starts with the program's name, and gives the exit status.
pub fn run(words: &[OsString]) -> u8 {
    let command = Command::try_parse_from(words).unwrap_or_else(|error| {
        // The message repeats the arguments, so it is made from ones that are safe to show.
        let shown = words.iter().map(|word| text::file_name(word.as_ref()));
        Command::try_parse_from(shown).err().unwrap_or(error).exit()
    });
    let mut console = Console::new();
    let outcome = match command {
        Command::Ls(args) => args.run(&mut console),
        Command::Dump(args) => args.run(&mut console),
        Command::Header(args) => args.run(&mut console),
        Command::Selection(args) => args.run(&mut console),
        Command::Ranges(args) => args.run(&mut console),
        Command::Read(args) => args.run(&mut console),
        Command::Digest(args) => args.run(&mut console),
        Command::Needs(args) => args.run(&mut console),
        Command::Manifest(args) => args.run(&mut console),
        Command::Check(args) => args.run(&mut console),
        Command::Repair(args) => args.run(&mut console),
        Command::Generate(args) => args.run(&mut console),
        Command::Mutate(args) => args.run(&mut console),
        Command::Shrink(args) => args.run(&mut console),
    };
    console.finish(outcome).into()
}
