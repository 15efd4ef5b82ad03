//! Elements in the memory of a NumPy array, for the Python wheel.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use h5wire::internal::checked;
use h5wire::message::NumberType;

use super::array_type::{ArrayType, Form, is_big_endian, is_long_double};
use super::little_endian;
use crate::datatype::DatatypeMethods;
use crate::device::Device;
use crate::elements::Origin;
use crate::heap::{LimitedHeap, StringWindow};
use crate::memory::Memory;
use crate::number::is_rounded;
use crate::read::copies::{copy, part_mut};
use crate::read::tiles::Tiles;
use crate::stream::{ElementsMethods, TileOrder};
use crate::visit::{Part, Stored};
use crate::{Elements, Error, Kind, Layout, Number, Reference, Result};

/// A read pauses after decoding about this many bytes, or one row of data chunks.
const STEP: u64 = 16 << 20;
const VIRTUAL_STEP: u64 = 256 << 20;
/// With nothing to convert, it takes this many at once, since its threads start anew after a pause.
const STEPS_IN_PLACE: u64 = 4;
/// Longer rows of data chunks are cut up, at the price of a copy.
const MOST_STEPS_IN_ROW: u64 = 8;
/// Finding a data chunk, or an element far from the last, is as much work as decoding these bytes.
const ACCESS_COST: u64 = 4096;
/// Converting pauses after this many elements.
const ELEMENTS_IN_STEP: u64 = 1 << 12;
/// The bytes of an x87 float that are no padding.
const EXTENDED_BYTES: usize = 10;
/// About what Python takes for an object, beside its content.
const OBJECT_COST: usize = 64;

/// What becomes a Python object.
pub enum Pointee {
    /// A string of variable length, by its place in the [texts](Pointees::texts).
    String(Range<usize>),
    /// The items of a sequence, as the memory of an array.
    Sequence(Vec<u8>),
    /// A reference, unless it is null.
    Reference(Option<Box<Reference>>),
}

/// The objects that an array refers to.
#[derive(Default)]
pub struct Pointees {
    /// By their index.
    pub objects: Vec<Pointee>,
    /// All the strings, which saves an allocation for each.
    pub texts: Vec<u8>,
}

/// Elements as an array of their [`ArrayType`].
pub struct Array<'e> {
    elements: &'e Elements,
    element: ArrayType,
    size: u64,
    memory: Memory,
}

impl<'e> Array<'e> {
    /// Fails if the array passes the file's memory limit.
    pub fn new(elements: &'e Elements) -> Result<Self> {
        let (element, mut memory) = (ArrayType::new(elements.datatype()), elements.memory());
        let size = elements.count() * element.size;
        memory.take(size).map_err(|error| elements.name(error))?;
        Ok(Self { elements, element, size: size.or_max(), memory })
    }

    /// The bytes in the array.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether it has floats with more digits than any of NumPy's.
    pub fn is_rounded(&self) -> bool {
        self.elements.datatype().contains(&|kind| match *kind {
            Kind::Number(NumberType::Float(float)) if is_long_double(float) => false,
            Kind::Number(format) => is_rounded(format),
            _ => false,
        })
    }

    /// Fills `out`, which is [`size`](Self::size) zeros, and gives the objects that it refers to.
    /// `pause` is called often, and can end the read.
    pub fn read<E: From<Error>>(
        &self,
        out: &mut [u8],
        mut pause: impl FnMut() -> Result<(), E>,
    ) -> Result<Pointees, E> {
        let (elements, size) = (self.elements, self.element.size as u64);
        let is_as_stored =
            self.element.is_as_stored && self.element.size == elements.stored_type().size();
        let (step, chunk_row) = self.steps();
        let is_number = matches!(elements.datatype().kind(), Kind::Number(_))
            && self.element.size == elements.stored_type().size();
        let narrowed = elements.narrowed().filter(|_| is_number);
        if (is_as_stored || narrowed.is_some())
            && chunk_row <= step.saturating_mul(MOST_STEPS_IN_ROW)
        {
            self.read_in_place(step.saturating_mul(STEPS_IN_PLACE).max(chunk_row), out, pause)?;
            narrowed.into_iter().for_each(|it| it.widen(out));
            return Ok(Pointees::default());
        }
        let (strings, found) = Default::default();
        let mut packer = Packer { heap: elements.heap(), strings, memory: self.memory, found };
        elements.stream(TileOrder::Any, Some(step), |tile| {
            for (first, bytes) in tile.runs() {
                let at = |index: u64| index.saturating_mul(size);
                if is_as_stored {
                    copy(bytes, part_mut(out, at(first), bytes.len() as u64));
                    continue;
                }
                for (index, stored) in (first..).zip(elements.items(bytes)) {
                    packer.heap.renew();
                    let packed = packer.pack(&self.element, stored, part_mut(out, at(index), size));
                    packed.map_err(|error| elements.explain_at(index, error))?;
                    if index.is_multiple_of(ELEMENTS_IN_STEP) {
                        pause()?;
                    }
                }
            }
            pause()
        })?;
        Ok(packer.found)
    }

    /// How many stored bytes to read between pauses, and the least in which parts that follow each
    /// other decode each data chunk once. A column takes few bytes and much work.
    fn steps(&self) -> (u64, u64) {
        let Origin::Slice(dataset, sides) = &self.elements.origin else { return (STEP, 0) };
        // The data chunks of the sources are not known.
        if *dataset.layout() == Layout::Virtual {
            return (VIRTUAL_STEP, 0);
        }
        let (count, size) = (self.elements.count(), checked(dataset.datatype().size()));
        let bytes = |shape: &[u64]| shape.iter().fold(size, |bytes, &side| bytes * side);
        let tiles = Tiles::by_chunk(sides, dataset.chunk_shape());
        let work = match dataset.chunk_shape().zip(tiles.chunk_count()) {
            Some((chunk, chunks)) => ((bytes(chunk) + ACCESS_COST) * chunks).or_max(),
            None => (count * (size + ACCESS_COST)).or_max().min(bytes(dataset.shape()).or_max()),
        };
        let step = (count * size).div_ceil(work.div_ceil(STEP).max(1));
        (step.or_max(), (size * tiles.chunk_row()).or_max())
    }

    fn read_in_place<E: From<Error>>(
        &self,
        step: u64,
        out: &mut [u8],
        mut pause: impl FnMut() -> Result<(), E>,
    ) -> Result<(), E> {
        let named = |error| self.elements.name(error);
        self.elements.check_extent_is_known().map_err(named)?;
        let (mut workspace, mut start) = (self.elements.workspace(self.memory), 0u64);
        for part in self.elements.windows(step) {
            let len = part.byte_count()?;
            part.fill(&mut workspace, part_mut(out, start, len)).map_err(named)?;
            start = start.saturating_add(len);
            pause()?;
        }
        Ok(())
    }
}

struct Packer<'a> {
    heap: LimitedHeap<'a, Device>,
    strings: StringWindow<'a>,
    memory: Memory,
    found: Pointees,
}

impl Packer<'_> {
    fn pack(&mut self, to: &ArrayType, stored: Stored<'_>, out: &mut [u8]) -> Result<()> {
        if to.is_as_stored {
            copy(stored.bytes, out);
            return Ok(());
        }
        match (&to.form, stored.open(&mut self.heap)?) {
            (Form::Boolean, _) => out.fill(stored.bytes.iter().any(|&byte| byte != 0).into()),
            (Form::Enum(base, _), Part::Enum(_, integer)) => self.pack(base, integer, out)?,
            (_, Part::Number(format)) => pack_number(format, stored.bytes, out)?,
            (Form::String(_), Part::String(string)) => put(&string.text()?, out),
            (
                Form::Array(_, item) | Form::Complex(item),
                Part::Array(items) | Part::Complex(items),
            ) => self.pack_each(item, items, out)?,
            (Form::Complex(part), Part::Record(members)) => {
                self.pack_each(part, members.map(|(_, stored)| stored), out)?;
            }
            (Form::Record(fields), Part::Record(members)) => {
                for ((_, offset, field), (_, stored)) in fields.iter().zip(members) {
                    self.pack(field, stored, part_mut(out, *offset as u64, field.size as u64))?;
                }
            }
            (_, Part::String(string)) => {
                let (text, start) = (self.strings.text(&string)?, self.found.texts.len());
                self.memory.take(text.len().into())?;
                self.found.texts.extend_from_slice(&text);
                self.add(0, Pointee::String(start..self.found.texts.len()), out)?;
            }
            (Form::Sequence(item), Part::Sequence(sequence)) => {
                let loaded = sequence.load()?;
                let items = sequence.items(&loaded);
                let mut packed = self.memory.zeros(checked(items.len()) * item.size)?;
                match item.is_as_stored {
                    true => put(&loaded, &mut packed),
                    false => self.pack_each(item, items, &mut packed)?,
                }
                self.add(0, Pointee::Sequence(packed), out)?;
            }
            (_, Part::Reference(pointer)) => {
                let described = match &pointer {
                    crate::visit::Pointer::Heap(_, span) => checked(span.len()).to(),
                    _ => None,
                };
                let reference = Reference::read(&pointer, stored.context)?.map(Box::new);
                self.add(described.unwrap_or(0), Pointee::Reference(reference), out)?;
            }
            _ => put(stored.bytes, out),
        }
        Ok(())
    }

    fn pack_each<'e>(
        &mut self,
        to: &ArrayType,
        items: impl Iterator<Item = Stored<'e>>,
        out: &mut [u8],
    ) -> Result<()> {
        let places = out.chunks_exact_mut(to.size.max(1));
        items.zip(places).try_for_each(|(stored, place)| self.pack(to, stored, place))
    }

    /// `size` is what the object holds that the memory limit has not seen.
    fn add(&mut self, size: usize, object: Pointee, out: &mut [u8]) -> Result<()> {
        self.memory.take(checked(size) + OBJECT_COST)?;
        put(&(self.found.objects.len() as u64).to_le_bytes(), out);
        self.found.objects.push(object);
        Ok(())
    }
}

/// Copies as much as both have.
fn put(bytes: &[u8], out: &mut [u8]) {
    out.iter_mut().zip(bytes).for_each(|(place, &byte)| *place = byte);
}

fn pack_number(format: NumberType, stored: &[u8], out: &mut [u8]) -> Result<()> {
    if matches!(format, NumberType::Float(float) if is_long_double(float)) {
        let mut bytes = stored.to_vec();
        if is_big_endian(format) {
            bytes.reverse();
        }
        bytes.truncate(EXTENDED_BYTES);
        put(&bytes, out);
    } else {
        let number = Number::from_stored(format, stored).map(|number| match number {
            Number::Single(float) if out.len() == size_of::<f64>() => Number::Double(float.into()),
            number => number,
        });
        put(&little_endian(number, stored)?, out);
    }
    if is_big_endian(format) {
        out.reverse();
    }
    Ok(())
}
