//! Nested records, written as they are found: as JSON, or as an outline for people.

use std::fmt::{self, Display, Formatter};
use std::io::{self, Write};

use anyhow::{Error, Result};
use serde_json::Value;

use crate::console::{Console, Out, is_input_failure, unless_printing};
use crate::json;
use crate::text::Escaped;

/// How many items of a list people are shown.
pub const MAX_SHOWN: usize = 64;

enum Open {
    /// With the first error that was found in it.
    Record(Option<Value>),
    List,
}

pub struct Document<'c> {
    console: &'c mut Console,
    is_json: bool,
    open: Vec<Open>,
    /// How many of the open records have a title.
    depth: usize,
    /// In JSON, a comma must come next; in an outline, the end of the line.
    needs_separator: bool,
    /// The object that errors are reported against.
    pub subject: String,
}

impl<'c> Document<'c> {
    pub fn new(console: &'c mut Console, is_json: bool) -> Self {
        let (open, subject) = Default::default();
        Self { console, is_json, open, depth: 0, needs_separator: false, subject }
    }

    pub fn is_json(&self) -> bool {
        self.is_json
    }

    /// Writes a record. People get the `title`, if there is one, in place of the `headline`.
    /// If `body` fails to read, that is reported and the document goes on behind the record.
    pub fn record(
        &mut self,
        title: Option<fmt::Arguments<'_>>,
        headline: Value,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let depth = self.depth;
        if self.is_json {
            self.separate()?;
            self.console.out.write_all(b"{")?;
            self.fields(headline)?;
        } else if let Some(title) = title {
            self.start_line()?.write_fmt(title)?;
            self.depth += 1;
        }
        self.open.push(Open::Record(None));
        self.attempt(body)?;
        self.depth = depth;
        if !self.is_json {
            self.open.pop();
            return Ok(self.separate()?);
        }
        if let Some(Open::Record(Some(error))) = self.open.pop() {
            json::write(self.key("error")?, &error)?;
        }
        Ok(self.close(if self.open.is_empty() { "}\n" } else { "}" })?)
    }

    /// Writes a record as the value of `key`. Only JSON has these.
    pub fn record_at(
        &mut self,
        key: &str,
        fields: Value,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.key(key)?;
        self.needs_separator = false;
        self.record(None, fields, body)
    }

    /// Writes the records of `body` under `key`.
    pub fn list(&mut self, key: &str, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !self.is_json {
            return body(self);
        }
        self.key(key)?.write_all(b"[")?;
        self.needs_separator = false;
        self.open.push(Open::List);
        let outcome = body(self);
        self.open.pop();
        self.close("]")?;
        outcome
    }

    /// Runs a step whose failure to read need not end the record.
    pub fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match unless_printing(step(self))? {
            Ok(()) => Ok(()),
            Err(error) => self.fault(error),
        }
    }

    /// Reports an error, and notes it in the current record.
    pub fn fault(&mut self, error: Error) -> Result<()> {
        if is_input_failure(&error) {
            return Err(error);
        }
        if let Some(Open::Record(first)) =
            self.open.iter_mut().rfind(|it| !matches!(it, Open::List))
        {
            first.get_or_insert_with(|| json::error(&error));
        }
        if !self.is_json {
            self.separate()?;
        }
        // The library names the object in most of its errors.
        let is_named =
            error.to_string().strip_prefix(&self.subject).is_some_and(|it| it.starts_with(':'));
        self.console.pass_over(if is_named { error } else { error.context(self.subject.clone()) })
    }

    /// Adds the entries of a JSON object to the current record.
    pub fn fields(&mut self, fields: Value) -> io::Result<()> {
        for (key, value) in fields.as_object().into_iter().flatten() {
            match value {
                _ if self.is_json => json::write(self.key(key)?, value)?,
                Value::Array(items) if items.is_empty() && key.ends_with("shape") => {
                    self.key(key)?.write_all(b"scalar")?;
                }
                Value::Array(items) if items.first().is_some_and(Value::is_object) => {
                    write!(self.start_line()?, "{}:", key.replace('_', " "))?;
                    for item in items {
                        write!(self.start_line()?, "  {}", Inline(item))?;
                    }
                }
                _ => write!(self.key(key)?, "{}", Inline(value))?,
            }
        }
        Ok(())
    }

    /// Starts a field, whose value the caller writes.
    pub fn key(&mut self, key: &str) -> io::Result<&mut Out> {
        if self.is_json {
            self.separate()?;
            self.needs_separator = true;
            write!(self.console.out, "\"{key}\":")?;
        } else {
            write!(self.start_line()?, "{}: ", key.replace('_', " "))?;
        }
        Ok(&mut self.console.out)
    }

    /// As [`key`](Self::key), but people get the value on the title's line.
    pub fn key_in_title(&mut self, key: &str) -> io::Result<&mut Out> {
        if self.is_json {
            return self.key(key);
        }
        self.console.out.write_all(b" = ")?;
        Ok(&mut self.console.out)
    }

    fn start_line(&mut self) -> io::Result<&mut Out> {
        self.separate()?;
        self.needs_separator = true;
        write!(self.console.out, "{:1$}", "", 2 * self.depth)?;
        Ok(&mut self.console.out)
    }

    fn separate(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.needs_separator) {
            self.console.out.write_all(if self.is_json { b"," } else { b"\n" })?;
        }
        Ok(())
    }

    fn close(&mut self, bracket: &str) -> io::Result<()> {
        self.needs_separator = true;
        self.console.out.write_all(bracket.as_bytes())
    }
}

/// A value on one line. A datatype is its `text`, and a `null` among sizes is unlimited.
pub struct Inline<'a>(pub &'a Value);

impl Display for Inline<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self.0 {
            Value::Null => f.write_str("none"),
            Value::String(text) => Escaped(text.as_bytes()).fmt(f),
            Value::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().take(MAX_SHOWN).enumerate() {
                    match item {
                        Value::Null => write!(f, "{}unlimited", comma(index))?,
                        _ => write!(f, "{}{}", comma(index), Inline(item))?,
                    }
                }
                if items.len() > MAX_SHOWN {
                    write!(f, ", ... {} in all", items.len())?;
                }
                f.write_str("]")
            }
            Value::Object(fields) => match fields.get("text").and_then(Value::as_str) {
                Some(text) => f.write_str(text),
                None => {
                    let set = fields.iter().filter(|(_, value)| !value.is_null());
                    set.enumerate().try_for_each(|(index, (key, value))| {
                        write!(f, "{}{} {}", comma(index), key.replace('_', " "), Inline(value))
                    })
                }
            },
            other => other.fmt(f),
        }
    }
}
