//! An element as JSON or as text, written piece by piece.

use std::io::{self, Write};

use anyhow::Result;
use h5wire_file::internal::methods::*;
use h5wire_file::internal::{Device, Items, LimitedHeap, Part, Stored, TileOrder, describe};
use h5wire_file::{Elements, Error, Number};
use serde_json::Value;

use crate::document::Inline;
use crate::json;
use crate::text::{Escaped, Quoted};

/// A part that cannot be read prints as `null`, so that the output stays whole. The error follows.
pub struct Printer<'a> {
    pub heap: LimitedHeap<'a, Device>,
    is_json: bool,
    fault: Option<Error>,
}

enum Failure {
    Reading(Error),
    Printing(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Printing(error)
    }
}

fn read<T>(outcome: Result<T, impl Into<Error>>) -> Result<T, Failure> {
    outcome.map_err(|error| Failure::Reading(error.into()))
}

impl<'a> Printer<'a> {
    pub fn new(heap: LimitedHeap<'a, Device>, is_json: bool) -> Self {
        Self { heap, is_json, fault: None }
    }

    /// Prints one element, and gives the first fault in it.
    pub fn print(&mut self, out: &mut impl Write, stored: Stored<'_>) -> io::Result<Option<Error>> {
        self.value(out, stored).map(|()| self.fault.take())
    }

    /// Prints up to `most` of a few elements, with commas between them.
    pub fn print_all(
        &mut self,
        out: &mut impl Write,
        elements: &Elements,
        most: usize,
    ) -> Result<()> {
        self.heap.salvage(elements);
        elements.stream(TileOrder::Result, None, |tile| {
            anyhow::Ok(self.separated(out, elements.items(tile.bytes).take(most))?)
        })?;
        self.fault.take().map_or(Ok(()), |fault| Err(elements.explain(fault).into()))
    }

    fn value(&mut self, out: &mut impl Write, stored: Stored<'_>) -> io::Result<()> {
        match self.part(out, stored) {
            Ok(()) => Ok(()),
            Err(Failure::Printing(error)) => Err(error),
            Err(Failure::Reading(fault)) => {
                self.fault.get_or_insert(fault);
                out.write_all(b"null")
            }
        }
    }

    /// Nothing is written before the last read that can fail.
    fn part(&mut self, out: &mut impl Write, stored: Stored<'_>) -> Result<(), Failure> {
        match read(stored.open(&mut self.heap))? {
            Part::Number(format) => match Number::from_stored(format, stored.bytes) {
                Some(it) if self.is_json && !it.to_f64().is_finite() => write!(out, "\"{it}\""),
                Some(number) => write!(out, "{number}"),
                None => self.hex(out, stored.bytes),
            },
            Part::Enum(Some(name), _) => self.name(out, name),
            Part::Enum(None, integer) => self.value(out, integer),
            Part::Complex(items) | Part::Array(items) => self.list(out, items),
            Part::String(string) if self.is_json => self.name(out, &read(string.terminated())?),
            Part::String(string) => write!(out, "{}", Quoted(&read(string.text())?)),
            Part::Sequence(sequence) => self.list(out, sequence.items(&read(sequence.load())?)),
            Part::Record(members) => {
                out.write_all(b"{")?;
                for (index, (name, member)) in members.enumerate() {
                    self.comma(out, index)?;
                    self.name(out, name)?;
                    out.write_all(if self.is_json { b":" } else { b": " })?;
                    self.value(out, member)?;
                }
                out.write_all(b"}")
            }
            Part::Reference(pointer) => {
                match read(describe::reference(&pointer, stored.context))? {
                    target if self.is_json || target.is_null() => json::write(out, &target),
                    Value::Object(target) if target.len() == 1 => {
                        write!(out, "@{}", target["address"])
                    }
                    target => write!(out, "<{}>", Inline(&target)),
                }
            }
            Part::Opaque => self.hex(out, stored.bytes),
        }?;
        Ok(())
    }

    fn list(&mut self, out: &mut impl Write, items: Items<'_>) -> io::Result<()> {
        out.write_all(b"[")?;
        self.separated(out, items)?;
        out.write_all(b"]")
    }

    fn separated<'e>(
        &mut self,
        out: &mut impl Write,
        items: impl Iterator<Item = Stored<'e>>,
    ) -> io::Result<()> {
        items.enumerate().try_for_each(|(index, item)| {
            self.comma(out, index)?;
            self.value(out, item)
        })
    }

    fn name(&self, out: &mut impl Write, name: &[u8]) -> io::Result<()> {
        if self.is_json {
            return json::write(out, &String::from_utf8_lossy(name));
        }
        write!(out, "{}", Escaped(name))
    }

    fn hex(&self, out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
        let digits = hex::encode(bytes);
        if self.is_json { write!(out, "\"{digits}\"") } else { write!(out, "<{digits}>") }
    }

    fn comma(&self, out: &mut impl Write, index: usize) -> io::Result<()> {
        out.write_all(match (index, self.is_json) {
            (0, _) => b"",
            (_, true) => b",",
            (_, false) => b", ",
        })
    }
}
