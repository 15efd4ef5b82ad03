//! Values as CSV, by RFC 4180.

use std::io::{self, Write};

use anyhow::Result;
use h5wire_file::internal::{Part, Stored};
use h5wire_file::{Datatype, Elements, Error, Kind, Number};

use super::Args;
use crate::console::Out;
use crate::printer::Printer;
use crate::text::is_control;

/// A spreadsheet runs a cell that starts with one of these, also behind blanks and in full width.
const FORMULA_STARTS: &str = "=+-@＝＋－＠";

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Records get a line of names, and then one line each. Other values get one line for each row.
pub fn print(args: &Args, out: &mut Out, elements: &Elements) -> Result<()> {
    let is_record = matches!(elements.datatype().kind(), Kind::Compound(_));
    let per_line = match elements.shape()[..] {
        [_, .., columns] if !is_record => columns,
        _ => 1,
    };
    let mut line = Line { out, is_started: false };
    if is_record {
        line.names(elements.datatype(), &[])?;
        line.end()?;
    }
    args.each(elements, true, |printer, stored, index| {
        let fault = line.cells(printer, stored)?;
        if (index + 1).is_multiple_of(per_line) || fault.is_some() {
            line.end()?;
        }
        Ok(fault)
    })
}

struct Line<'o> {
    out: &'o mut Out,
    is_started: bool,
}

impl Line<'_> {
    /// A member of a member is `outer.inner`.
    fn names(&mut self, datatype: &Datatype, path: &[&[u8]]) -> io::Result<()> {
        let Kind::Compound(members) = datatype.kind() else { return self.text(&path.join(&b'.')) };
        members.iter().try_for_each(|it| self.names(&it.datatype, &[path, &[&it.name]].concat()))
    }

    /// What is no number, string or record is one cell of JSON.
    fn cells(
        &mut self,
        printer: &mut Printer<'_>,
        stored: Stored<'_>,
    ) -> io::Result<Option<Error>> {
        match stored.open(&mut printer.heap) {
            Ok(Part::Record(members)) => {
                for (_, member) in members {
                    if let fault @ Some(_) = self.cells(printer, member)? {
                        return Ok(fault);
                    }
                }
            }
            Ok(Part::Number(format))
                if let Some(it) = Number::from_stored(format, stored.bytes) =>
            {
                // To a spreadsheet, -Infinity would be a formula.
                match it.to_f64() {
                    f64::NEG_INFINITY => self.cell()?.write_all(b"-1e999")?,
                    _ => write!(self.cell()?, "{it}")?,
                }
            }
            Ok(Part::Enum(None, integer)) => return self.cells(printer, integer),
            // h5py's booleans should become a spreadsheet's.
            Ok(Part::Enum(Some(name), _)) if matches!(&name[..], b"FALSE" | b"TRUE") => {
                self.cell()?.write_all(name)?
            }
            Ok(Part::Enum(Some(name), _)) => self.text(name)?,
            Ok(Part::String(string)) => match string.terminated() {
                Ok(text) => self.text(&text)?,
                Err(fault) => return Ok(Some(fault.into())),
            },
            Ok(Part::Number(_) | Part::Opaque) => {
                self.text(hex::encode(stored.bytes).as_bytes())?
            }
            Ok(_) => {
                let mut json = Vec::new();
                let fault = printer.print(&mut json, stored)?;
                return self.text(&json).map(|()| fault);
            }
            Err(fault) => return Ok(Some(fault.into())),
        }
        Ok(None)
    }

    /// Text is quoted, and gets an apostrophe unless a spreadsheet would leave it as it is.
    fn text(&mut self, bytes: &[u8]) -> io::Result<()> {
        let text = String::from_utf8_lossy(bytes);
        let out = self.cell()?;
        out.write_all(if needs_apostrophe(&text) { b"\"'" } else { b"\"" })?;
        for character in text.chars() {
            match character {
                '"' => out.write_all(b"\"\"")?,
                '\t' | '\n' | '\r' => write!(out, "{character}")?,
                // A terminal would act on it.
                _ if is_control(character) => write!(out, "{}", character.escape_unicode())?,
                _ => write!(out, "{character}")?,
            }
        }
        out.write_all(b"\"")
    }

    fn cell(&mut self) -> io::Result<&mut Out> {
        if std::mem::replace(&mut self.is_started, true) {
            self.out.write_all(b",")?;
        }
        Ok(self.out)
    }

    fn end(&mut self) -> io::Result<()> {
        self.is_started = false;
        self.out.write_all(b"\n")
    }
}

/// Quotes do not stop a spreadsheet from taking text for a formula, a number, a date, a truth value
/// or an error. What it takes for a number depends on its locale, so this errs on the side of text.
fn needs_apostrophe(text: &str) -> bool {
    let visible = text.trim();
    let word = visible.split(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
    let word = word.to_lowercase();
    let is_month = word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(&word));
    let starts_as_number = word.is_empty() && !visible.starts_with(['[', '{']);
    // Text that has an apostrophe gets another, so that taking one away always restores it.
    text.starts_with(['\t', '\r', '\n', '\'', '#'])
        || visible.starts_with(|first| FORMULA_STARTS.contains(first))
        || (starts_as_number || is_month) && visible.contains(char::is_numeric)
        || ["true", "false"].iter().any(|truth| visible.eq_ignore_ascii_case(truth))
}

#[cfg(test)]
mod tests {
    use super::needs_apostrophe;

    #[test]
    fn only_text_that_a_spreadsheet_would_change_is_marked() {
        let numbers = ["007", "1e5", " 12", ".5", "$5", "(5)", "5%", "１２"];
        let dates = ["1/2", "12:30", "2024-01-31", "SEPT2", "March 1"];
        let others = ["=A1", " @x", "\tx", "True", "#N/A", "'quoted'"];
        for text in [&numbers[..], &dates, &others].concat() {
            assert!(needs_apostrophe(text), "{text}");
        }
        for text in ["", "Zürich", "K2", "may", "marker 1", "(none)", "[1,2]", r#"{"address":8}"#]
        {
            assert!(!needs_apostrophe(text), "{text}");
        }
    }
}
