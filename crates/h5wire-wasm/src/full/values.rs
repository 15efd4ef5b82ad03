//! Elements as JavaScript's values.

use h5wire_file::internal::methods::*;
use h5wire_file::internal::{Device, LimitedHeap, Packed, Part, Stored, TileOrder, describe};
use h5wire_file::{Elements, Error, Number};

use super::output::{Failure, Output, Result};

/// About what an engine takes for a value and its slot, apart from its text.
const BYTES_PER_VALUE: u64 = 32;

/// The widest integer that becomes a `number`.
const WIDEST_NUMBER: usize = 4;

pub(super) struct Values<'a> {
    pub(super) output: &'a Output,
    /// An engine that runs out of memory ends the whole process.
    memory_left: u64,
}

impl<'a> Values<'a> {
    pub(super) fn new(output: &'a Output, memory_limit: u64) -> Self {
        Self { output, memory_left: memory_limit }
    }

    /// Adds `{ shape, data }`.
    pub(super) fn all(&mut self, elements: &Elements) -> Result {
        let (output, start) = (self.output, self.output.depth());
        output.text(b"shape");
        output.json(&elements.shape().into());
        output.text(b"data");
        match Packed::read(elements)? {
            Some(Packed { class, size, bytes }) => {
                self.take(bytes.len())?;
                output.numbers(class, size, &bytes);
            }
            None => self.each(elements)?,
        }
        output.end_record(start);
        Ok(())
    }

    fn each(&mut self, elements: &Elements) -> Result {
        let count = elements.shape().into_iter().fold(1, u64::saturating_mul);
        if count.saturating_mul(BYTES_PER_VALUE) > self.memory_left {
            return Err(Failure::TooMany);
        }
        let (mut heap, mut indexes, start) = (elements.heap(), 0.., self.output.depth());
        elements.stream(TileOrder::Result, None, |tile| {
            elements.items(tile.bytes).zip(&mut indexes).try_for_each(|(stored, index)| {
                // The memory limit bounds the whole read.
                heap.renew();
                self.value(stored, &mut heap).map_err(|failure| match failure {
                    Failure::File(error) => elements.explain_at(index, error).into(),
                    Failure::TooMany => failure,
                })
            })
        })?;
        self.output.end_list(start);
        Ok(())
    }

    fn value(&mut self, stored: Stored<'_>, heap: &mut LimitedHeap<'_, Device>) -> Result {
        self.take(0)?;
        let output = self.output;
        match stored.open(heap).map_err(Error::from)? {
            Part::Number(format) => match Number::from_stored(format, stored.bytes) {
                Some(Number::Signed(wide)) if stored.bytes.len() > WIDEST_NUMBER => {
                    output.signed(wide);
                }
                Some(Number::Unsigned(wide)) if stored.bytes.len() > WIDEST_NUMBER => {
                    output.unsigned(wide);
                }
                Some(number) => output.number(number.to_f64()),
                None => self.opaque(stored.bytes)?,
            },
            Part::Enum(Some(_), _) if stored.datatype.is_boolean() => {
                output.constant(Some(stored.bytes != [0]));
            }
            Part::Enum(Some(name), _) => self.text(name)?,
            Part::Enum(None, integer) => self.value(integer, heap)?,
            Part::String(string) => self.text(&string.text().map_err(Error::from)?)?,
            Part::Complex(items) | Part::Array(items) => {
                output.list(items, |item| self.value(item, heap))?;
            }
            Part::Sequence(sequence) => {
                let loaded = sequence.load().map_err(Error::from)?;
                output.list(sequence.items(&loaded), |item| self.value(item, heap))?;
            }
            Part::Record(members) => {
                let start = output.depth();
                for (name, member) in members {
                    output.text(name);
                    self.value(member, heap)?;
                }
                output.end_record(start);
            }
            Part::Reference(pointer) => {
                output.json(&describe::reference(&pointer, stored.context)?);
            }
            Part::Opaque => self.opaque(stored.bytes)?,
        }
        Ok(())
    }

    fn text(&mut self, bytes: &[u8]) -> Result {
        self.take(bytes.len()).map(|()| self.output.text(bytes))
    }

    fn opaque(&mut self, bytes: &[u8]) -> Result {
        self.take(bytes.len()).map(|()| self.output.numbers(b'u', 1, bytes))
    }

    fn take(&mut self, bytes: usize) -> Result {
        let wanted = BYTES_PER_VALUE.saturating_add(bytes as u64);
        self.memory_left = self.memory_left.checked_sub(wanted).ok_or(Failure::TooMany)?;
        Ok(())
    }
}
