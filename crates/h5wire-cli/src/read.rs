//! `h5wire read`

mod csv;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use h5wire_file::internal::methods::*;
use h5wire_file::internal::{Npy, Stored, TileOrder};
use h5wire_file::{Elements, Error};

use crate::console::{Console, Out, unless_printing};
use crate::output::Output;
use crate::printer::Printer;
use crate::stream::{self, Progress, Sink};
use crate::text::file_name;
use crate::{json, subset};

/// Print the values of a dataset or an attribute, or write them for another program
#[derive(clap::Args)]
pub struct Args {
    /// Write the elements to standard output: row-major, in the file's datatype
    #[arg(long, group = "form")]
    raw: bool,
    /// Print JSON: the shape, and the values as a flat list
    #[arg(long, group = "form")]
    json: bool,
    /// Print CSV: one record or one row a line
    #[arg(long, group = "form")]
    csv: bool,
    /// Write a file for numpy.load, or - for standard output
    #[arg(long, value_name = "OUTPUT", group = "form")]
    npy: Option<PathBuf>,
    /// Replace OUTPUT if it exists
    #[arg(short, long, requires = "npy")]
    force: bool,
    /// Read this attribute of the object
    #[arg(short, long, value_name = "NAME", conflicts_with = "select")]
    attribute: Option<OsString>,
    #[command(flatten)]
    stream: stream::Args,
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
        let (elements, is_null) = self.elements(console)?;
        let out = &mut console.out;
        match &self.npy {
            Some(path) => self.npy(console, &elements, Some(path.as_path()).filter(|_| !is_binary)),
            None if self.raw => {
                self.stream.run(&elements, Sink::Stdout, |bytes| Ok(out.write_all(bytes)?))
            }
            None if self.json => self.json(out, &elements, is_null),
            None if self.csv => csv::print(&self, out, &elements),
            None => self.text(out, &elements),
        }
    }

    /// With whether their dataspace is null.
    fn elements(&self, console: &Console) -> Result<(Elements, bool)> {
        let Some(name) = self.attribute.as_ref().map(|name| name.as_encoded_bytes()) else {
            let dataset = self.subset.dataset(console)?;
            return Ok((self.subset.slice(&dataset)?, dataset.is_null()));
        };
        let object = self.subset.start.find(console)?.open()?;
        // A name can end in a space, so the text is first taken as it is.
        let attribute = object.find_attribute(name)?;
        let attribute = attribute.map_or_else(|| object.attribute(name.trim_ascii()), Ok)?;
        Ok((attribute.elements(), attribute.is_null()))
    }

    /// Shows `print` each element with its index. The fault that it gives ends the read.
    fn each<'a>(
        &self,
        elements: &'a Elements,
        is_json: bool,
        mut print: impl FnMut(&mut Printer<'a>, Stored<'_>, u64) -> io::Result<Option<Error>>,
    ) -> Result<()> {
        let (mut printer, mut indexes) = (Printer::new(elements.heap(), is_json), 0..);
        self.stream.run(elements, Sink::Stdout, |bytes| {
            elements.items(bytes).zip(&mut indexes).try_for_each(|(stored, index)| {
                printer.heap.renew();
                let fault = print(&mut printer, stored, index)?;
                fault.map_or(Ok(()), |fault| Err(elements.explain_at(index, fault).into()))
            })
        })
    }

    /// One row a line, and an empty line between planes. A vector has one element a line.
    fn text(&self, out: &mut Out, elements: &Elements) -> Result<()> {
        let (row, plane) = match elements.shape()[..] {
            [.., rows, columns] => (columns, rows.saturating_mul(columns)),
            _ => (1, u64::MAX),
        };
        self.each(elements, false, |printer, stored, index| {
            if index > 0 && index.is_multiple_of(plane) {
                writeln!(out)?;
            }
            let fault = printer.print(out, stored)?;
            let ends_row = (index + 1).is_multiple_of(row) || fault.is_some();
            out.write_all(if ends_row { b"\n" } else { b", " }).map(|()| fault)
        })
    }

    /// A read that fails leaves the JSON whole, with the values so far and an `error`.
    fn json(&self, out: &mut Out, elements: &Elements, is_null: bool) -> Result<()> {
        elements.byte_count()?;
        out.write_all(b"{\"shape\":")?;
        json::write(out, &(!is_null).then(|| elements.shape()))?;
        out.write_all(b",\"values\":[")?;
        let outcome = unless_printing(self.each(elements, true, |printer, stored, index| {
            out.write_all(if index > 0 { b"," } else { b"" })?;
            printer.print(out, stored)
        }))?;
        out.write_all(b"]")?;
        if let Err(error) = &outcome {
            out.write_all(b",\"error\":")?;
            json::write(out, &json::error(error))?;
        }
        out.write_all(b"}\n")?;
        outcome
    }

    fn npy(&self, console: &mut Console, elements: &Elements, path: Option<&Path>) -> Result<()> {
        let input = Some(self.subset.start.path());
        let output = path.map(|path| Output::create(path, self.force, input)).transpose()?;
        let (npy, window) = (Npy::new(elements, self.stream.window)?, self.stream.window);
        let mut progress = Progress::new(npy.size()?, Sink::Elsewhere);
        if let Some((mut output, path)) = output.zip(path) {
            let (file, mut position) = (output.writer(), 0);
            let written = npy.write(TileOrder::Any, window, |offset, bytes| {
                if std::mem::replace(&mut position, offset + bytes.len() as u64) != offset {
                    file.seek(SeekFrom::Start(offset))?;
                }
                anyhow::Ok(file.write_all(bytes).map(|()| progress.advance(bytes.len()))?)
            });
            unless_printing(written)
                .with_context(|| format!("cannot write {}", file_name(path)))??;
            output.finish()?;
        } else {
            npy.write(TileOrder::Result, window, |_, bytes| {
                anyhow::Ok(console.out.write_all(bytes).map(|()| progress.advance(bytes.len()))?)
            })?;
        }
        npy.notes().into_iter().for_each(|note| console.note(note));
        Ok(())
    }
}
