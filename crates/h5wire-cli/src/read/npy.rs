//! NumPy's `.npy` format.

use std::io::{self, Write};

use anyhow::Result;
use h5wire::Context;
use h5wire::message::NumberType;

use super::dtype::{Conversion, Dtype, tuple};
use crate::status::Status;
use crate::stream::{Sink, stream};
use crate::subset::Subset;
use crate::values::{Heap, Kind, Number, Scope, Type, unpadded};

const MAGIC: &[u8] = b"\x93NUMPY";
const ALIGNMENT: usize = 64;
/// The magic, the version and the longer form of the header's length.
const MAX_PREFIX: usize = 12;

/// Gives what the user should know of the conversion, if anything.
pub fn write(out: &mut impl Write, subset: &Subset<'_>) -> Result<Option<&'static str>> {
    let of = Type::of(&subset.dataset)?;
    let heap = || Heap::new(subset.object.file(), Scope::Element);
    let mut packer = Packer { heap: heap(), longest: 1 };
    let mut dtype = Dtype::new(&of, packer.longest)?;
    if of.has_variable_length() {
        // The header needs the longest string, so a first pass measures them.
        packer.stream(&mut io::sink(), subset, &of, &dtype)?;
        dtype = Dtype::new(&of, packer.longest)?;
        // An index that met each collection again would keep them all.
        packer.heap = heap();
    }
    header(out, &dtype.descr, &[subset.shape(), dtype.shape.clone()].concat())?;
    packer.stream(out, subset, &of, &dtype)?;
    let is_wide = |part: &Type| matches!(part.kind, Kind::Number(NumberType::Float(float)) if float.mantissa_bits > 52);
    Ok(of.contains(&is_wide).then_some("floats wider than 64 bits were rounded to float64"))
}

fn header(out: &mut impl Write, descr: &str, shape: &[u64]) -> Result<()> {
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {}}}", tuple(shape));
    let total = (MAX_PREFIX + text.len() + 1).next_multiple_of(ALIGNMENT);
    let (version, length) = match u16::try_from(total - MAX_PREFIX + 2) {
        Ok(length) => (1, length.to_le_bytes().to_vec()),
        Err(_) => (2, u32::try_from(total - MAX_PREFIX)?.to_le_bytes().to_vec()),
    };
    let mut header = [MAGIC, &[version, 0], &length, text.as_bytes()].concat();
    header.resize(total - 1, b' ');
    header.push(b'\n');
    Ok(out.write_all(&header)?)
}

struct Packer<'a> {
    heap: Heap<'a>,
    longest: usize,
}

impl Packer<'_> {
    fn stream(
        &mut self,
        out: &mut impl Write,
        subset: &Subset<'_>,
        of: &Type,
        dtype: &Dtype<'_>,
    ) -> Result<()> {
        stream(subset, Sink::Elsewhere, |elements| {
            if dtype.is_as_stored() {
                return Ok(out.write_all(elements)?);
            }
            of.split(elements).try_for_each(|element| {
                let context = self.heap.begin(subset.offset());
                self.pack(out, dtype, element, context)
            })
        })
    }

    fn pack(
        &mut self,
        out: &mut impl Write,
        dtype: &Dtype<'_>,
        stored: &[u8],
        context: Context,
    ) -> Result<()> {
        match &dtype.conversion {
            Conversion::None => out.write_all(stored)?,
            Conversion::Number(format) => {
                let bytes =
                    Number::decode(*format, stored).and_then(little_endian).ok_or_else(|| {
                        let number = hex::encode(stored);
                        Status::Unsupported
                            .because(format!("no NumPy type holds the number <{number}>"))
                    })?;
                out.write_all(&bytes[..dtype.size])?;
            }
            Conversion::String(padding) => padded(out, unpadded(stored, *padding), dtype.size)?,
            Conversion::VariableString => {
                let text = self.heap.string(stored, context)?;
                self.longest = self.longest.max(text.len());
                padded(out, &text, dtype.size)?;
            }
            Conversion::Items(of, item) => {
                of.split(stored).try_for_each(|bytes| self.pack(out, item, bytes, context))?;
            }
            Conversion::Members(members) => {
                for (member, dtype) in members {
                    self.pack(out, dtype, member.within(stored), context)?;
                }
            }
        }
        Ok(())
    }
}

/// The number in 64 bits, or in the first 32 for a single.
fn little_endian(number: Number) -> Option<[u8; 8]> {
    Some(match number {
        Number::Signed(integer) => i64::try_from(integer).ok()?.to_le_bytes(),
        Number::Unsigned(integer) => u64::try_from(integer).ok()?.to_le_bytes(),
        Number::Single(float) => u64::from(float.to_bits()).to_le_bytes(),
        Number::Double(float) => float.to_le_bytes(),
    })
}

fn padded(out: &mut impl Write, text: &[u8], size: usize) -> io::Result<()> {
    const ZEROS: [u8; 256] = [0; 256];
    out.write_all(text)?;
    (text.len()..size)
        .step_by(ZEROS.len())
        .try_for_each(|at| out.write_all(&ZEROS[..ZEROS.len().min(size - at)]))
}
