//! `h5wire read`

mod dtype;
mod npy;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::console::{Console, Out, unless_printing};
use crate::output::Output;
use crate::stream::{Sink, stream};
use crate::subset::{self, Subset};
use crate::text::file_name;
use crate::values::{Heap, Printer, Scope, Type};

/// Print a dataset's values, or write them as raw bytes or for NumPy
#[derive(clap::Args)]
pub struct Args {
    /// Write the elements to standard output: row-major, in the file's datatype
    #[arg(long, conflicts_with = "npy")]
    raw: bool,
    /// Write a file for numpy.load, or - for standard output
    #[arg(long, value_name = "OUTPUT")]
    npy: Option<PathBuf>,
    /// Replace OUTPUT if it exists
    #[arg(short, long, requires = "npy")]
    force: bool,
    #[command(flatten)]
    subset: subset::Args,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let is_binary = self.raw || self.npy.as_deref() == Some(Path::new("-"));
        ensure!(
            !(is_binary && io::stdout().is_terminal()),
            "binary output is not written to a terminal; redirect it to a file or a pipe"
        );
        self.subset.with(|subset| {
            let out = &mut console.out;
            let note = match &self.npy {
                None if self.raw => return raw(out, subset),
                None => return text(out, subset),
                Some(_) if is_binary => npy::write(out, subset)?,
                Some(path) => {
                    let mut output = Output::create(path, self.force, Some(&self.subset.file))?;
                    let note = unless_printing(npy::write(output.writer(), subset))
                        .with_context(|| format!("cannot write {}", file_name(path)))??;
                    output.finish()?;
                    note
                }
            };
            note.into_iter().for_each(|note| console.note(note));
            Ok(())
        })
    }
}

fn raw(out: &mut Out, subset: &Subset<'_>) -> Result<()> {
    stream(subset, Sink::Stdout, |elements| Ok(out.write_all(elements)?))
}

/// One row a line, and an empty line between planes. A vector has one element a line.
fn text(out: &mut Out, subset: &Subset<'_>) -> Result<()> {
    let (of, offset) = (Type::of(&subset.dataset)?, subset.offset());
    let mut printer = Printer::new(Heap::new(subset.object.file(), Scope::Element), false);
    let (row, plane) = match subset.shape()[..] {
        [.., rows, columns] => (columns, rows.saturating_mul(columns)),
        _ => (1, u64::MAX),
    };
    let mut index = 0u64;
    stream(subset, Sink::Stdout, |elements| {
        for element in of.split(elements) {
            if index > 0 && index.is_multiple_of(plane) {
                writeln!(out)?;
            }
            let printed = unless_printing(printer.print(out, &of, element, offset))?;
            let ends_row = (index + 1).is_multiple_of(row) || printed.is_err();
            out.write_all(if ends_row { b"\n" } else { b", " })?;
            printed.with_context(|| format!("element {index} of the selection"))?;
            index += 1;
        }
        Ok(())
    })
}
