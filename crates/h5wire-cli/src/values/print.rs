//! An element as JSON or as text, written piece by piece.

use std::io::{self, Write};

use anyhow::{Error, Result};
use h5wire::Context;
use h5wire::message::ReferenceType;
use h5wire::reference::Reference;
use serde_json::{Value, json};

use super::{Heap, Kind, Number, Type, before_nul, unpadded};
use crate::console::{Out, unless_printing};
use crate::document::Inline;
use crate::input::{Span, zeros};
use crate::text::{Escaped, Quoted};
use crate::{describe, json};

/// A part that cannot be read prints as `null`, so that the output stays whole. The error follows.
pub struct Printer<'a> {
    heap: Heap<'a>,
    is_json: bool,
    fault: Option<Error>,
}

impl<'a> Printer<'a> {
    pub fn new(heap: Heap<'a>, is_json: bool) -> Self {
        Self { heap, is_json, fault: None }
    }

    /// Prints one element, which the file holds at or behind `offset`.
    pub fn print(&mut self, out: &mut Out, of: &Type, element: &[u8], offset: u64) -> Result<()> {
        let context = self.heap.begin(offset);
        self.value(out, of, element, context)?;
        self.fault.take().map_or(Ok(()), Err)
    }

    /// Prints the first `count` elements of `data`, with commas between them.
    pub fn print_stored(
        &mut self,
        out: &mut Out,
        of: &Type,
        data: Span<'_>,
        count: u64,
    ) -> Result<()> {
        let mut element = zeros(data.len().min(of.size as u64))?;
        let mut outcome = Ok(());
        for at in (0..count).map(|index| index * of.size as u64) {
            data.read_at(at, &mut element)?;
            self.comma(out, at > 0)?;
            outcome =
                outcome.and(unless_printing(self.print(out, of, &element, data.offset() + at))?);
        }
        outcome
    }

    fn value(&mut self, out: &mut Out, of: &Type, bytes: &[u8], at: Context) -> io::Result<()> {
        match &of.kind {
            Kind::Number(format) => match Number::decode(*format, bytes) {
                Some(number) if self.is_json && !number.is_finite() => write!(out, "\"{number}\""),
                Some(number) => write!(out, "{number}"),
                None => self.hex(out, bytes),
            },
            Kind::Enum(base, names) => match names.get(bytes) {
                Some(name) => self.name(out, name),
                None => self.value(out, base, bytes, at),
            },
            Kind::Complex(part) | Kind::Array(part) => self.items(out, part, bytes, at),
            Kind::String(padding) if self.is_json => {
                self.string(out, unpadded(before_nul(bytes), *padding))
            }
            Kind::String(padding) => self.string(out, unpadded(bytes, *padding)),
            Kind::VariableString => match self.heap.string(bytes, at) {
                Ok(text) => self.string(out, &text),
                Err(error) => self.unreadable(out, error),
            },
            Kind::Sequence(item) => match self.heap.sequence(bytes, item.size, at) {
                Ok((items, at)) => self.items(out, item, &items, at),
                Err(error) => self.unreadable(out, error),
            },
            Kind::Compound(members) => {
                out.write_all(b"{")?;
                for (index, member) in members.iter().enumerate() {
                    self.comma(out, index > 0)?;
                    self.name(out, &member.name)?;
                    out.write_all(if self.is_json { b":" } else { b": " })?;
                    self.value(out, &member.of, member.within(bytes), at)?;
                }
                out.write_all(b"}")
            }
            Kind::Reference(form) => match self.target(*form, bytes, at) {
                Ok(target) if self.is_json || target.is_null() => json::write(out, &target),
                Ok(Value::Object(target)) if target.len() == 1 => {
                    write!(out, "@{}", target["address"])
                }
                Ok(target) => write!(out, "<{}>", Inline(&target)),
                Err(error) => self.unreadable(out, error),
            },
            Kind::Opaque(_) => self.hex(out, bytes),
        }
    }

    fn items(&mut self, out: &mut Out, of: &Type, bytes: &[u8], at: Context) -> io::Result<()> {
        out.write_all(b"[")?;
        for (index, item) in of.split(bytes).enumerate() {
            self.comma(out, index > 0)?;
            self.value(out, of, item, at)?;
        }
        out.write_all(b"]")
    }

    fn target(&mut self, form: ReferenceType, bytes: &[u8], at: Context) -> Result<Value> {
        let reference = match Reference::parse(bytes, form, at)? {
            Reference::Object(address) => return Ok(json!({ "address": address })),
            Reference::Heap(reference) => reference,
            _ => return Ok(Value::Null),
        };
        let stored = self.heap.object(reference.id())?;
        let bytes = stored.to_vec()?;
        let target = reference.target(&bytes, at.at(stored.offset()))?;
        let parts = [
            ("address", Some(target.address().into())),
            ("file", target.file().map(describe::text)),
            ("attribute", target.attribute().map(describe::text)),
            ("region", target.region().map(|region| describe::selection(region, None))),
        ];
        Ok(parts.into_iter().filter_map(|(key, part)| Some((key, part?))).collect())
    }

    fn string(&self, out: &mut Out, text: &[u8]) -> io::Result<()> {
        if self.is_json { self.name(out, text) } else { write!(out, "{}", Quoted(text)) }
    }

    fn name(&self, out: &mut Out, name: &[u8]) -> io::Result<()> {
        if self.is_json {
            return json::write(out, &String::from_utf8_lossy(name));
        }
        write!(out, "{}", Escaped(name))
    }

    fn hex(&self, out: &mut Out, bytes: &[u8]) -> io::Result<()> {
        let digits = hex::encode(bytes);
        if self.is_json { write!(out, "\"{digits}\"") } else { write!(out, "<{digits}>") }
    }

    fn comma(&self, out: &mut Out, is_due: bool) -> io::Result<()> {
        out.write_all(match (is_due, self.is_json) {
            (false, _) => b"",
            (true, true) => b",",
            (true, false) => b", ",
        })
    }

    fn unreadable(&mut self, out: &mut Out, error: Error) -> io::Result<()> {
        self.fault.get_or_insert(error);
        out.write_all(b"null")
    }
}
