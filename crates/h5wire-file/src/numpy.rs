//! NumPy's `.npy` format.

pub(crate) mod array;
pub(crate) mod array_type;
pub(crate) mod dtype;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use dtype::{Conversion, Dtype, tuple};
use h5wire::internal::checked;

use crate::datatype::DatatypeMethods;
use crate::device::Device;
use crate::heap::LimitedHeap;
use crate::number::is_rounded;
use crate::stream::{ElementsMethods, TileOrder};
use crate::visit::{Part, Stored};
use crate::{Elements, Error, ErrorKind, Kind, Number, Result};

const MAGIC: &[u8] = b"\x93NUMPY";
const ALIGNMENT: usize = 64;
/// The magic, the version and the longer form of the header's length.
const MAX_PREFIX: usize = 12;
/// `numpy.load` refuses a longer header, unless it is told otherwise.
const MAX_TRUSTED_HEADER: usize = 10_000;
/// Converted elements are handed on once they take this many bytes.
const BATCH: usize = 1 << 20;

/// Elements as a `.npy` file.
pub struct Npy<'e> {
    elements: &'e Elements,
    dtype: Dtype,
    header: Vec<u8>,
}

impl<'e> Npy<'e> {
    /// The header needs the longest of any variable-length strings, so those are read here.
    pub fn new(elements: &'e Elements, window: Option<u64>) -> Result<Self> {
        let dtype =
            |longest| Dtype::new(elements.datatype(), longest).map_err(|it| elements.name(it));
        let mut npy = Self { elements, dtype: dtype(1)?, header: Vec::new() };
        if elements.datatype().has_pointers() {
            let longest = npy.pack_all(TileOrder::Any, window, |_, _| Ok::<_, Error>(()))?;
            npy.dtype = dtype(longest)?;
        }
        npy.header =
            header(&npy.dtype.descr, &[elements.shape(), npy.dtype.shape.clone()].concat())?;
        Ok(npy)
    }

    /// What the user should know of the file.
    pub fn notes(&self) -> Vec<String> {
        let is_wide = |kind: &Kind| matches!(*kind, Kind::Number(format) if is_rounded(format));
        let rounded = self.elements.datatype().contains(&is_wide);
        let len = self.header.len();
        let notes = [
            rounded.then(|| "floats wider than 64 bits were rounded to float64".into()),
            (len > MAX_TRUSTED_HEADER).then(|| {
                format!("the type has so many fields that numpy.load needs max_header_size={len}")
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    /// The size of the file.
    pub fn size(&self) -> Result<u64> {
        (self.elements.count() * self.dtype.size + self.header.len()).get().ok_or_else(|| {
            let message = "the elements take 2^64 bytes or more; select a part of them";
            self.elements.name(Error::new(ErrorKind::LimitExceeded, message))
        })
    }

    /// Gives `put` each part of the file, with its offset.
    pub fn write<E: From<Error>>(
        &self,
        order: TileOrder,
        window: Option<u64>,
        mut put: impl FnMut(u64, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.size()?;
        put(0, &self.header)?;
        self.pack_all(order, window, put).map(drop)
    }

    /// Gives the length of the longest string.
    fn pack_all<E: From<Error>>(
        &self,
        order: TileOrder,
        window: Option<u64>,
        mut put: impl FnMut(u64, &[u8]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let elements = self.elements;
        let is_as_stored =
            self.dtype.is_as_stored() && self.dtype.size == elements.stored_type().size();
        let mut packer = Packer { heap: elements.heap(), packed: Vec::new(), longest: 1 };
        elements.stream(order, window, |tile| {
            tile.runs().try_for_each(|(index, bytes)| {
                let start = checked(index) * self.dtype.size + self.header.len();
                let mut offset = start.get().unwrap_or(u64::MAX);
                if is_as_stored {
                    return put(offset, bytes);
                }
                let mut items = elements.items(bytes);
                while let Some(stored) = items.next() {
                    packer.heap.renew();
                    packer.pack(&self.dtype, stored).map_err(|error| elements.name(error))?;
                    if packer.packed.len() >= BATCH || items.len() == 0 {
                        put(offset, &packer.packed)?;
                        offset = offset.saturating_add(packer.packed.len() as u64);
                        packer.packed.clear();
                    }
                }
                Ok(())
            })
        })?;
        Ok(packer.longest)
    }
}

/// Stored elements as values of `dtype`.
#[cfg(feature = "manifest")]
pub(crate) fn pack(elements: &Elements, dtype: &Dtype, stored: &[u8]) -> Result<Vec<u8>> {
    let mut packer = Packer { heap: elements.heap(), packed: Vec::new(), longest: 1 };
    elements.items(stored).try_for_each(|item| packer.pack(dtype, item))?;
    Ok(packer.packed)
}

fn header(descr: &str, shape: &[u64]) -> Result<Vec<u8>> {
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {}}}", tuple(shape));
    // The text ends in a newline, behind spaces that align the data.
    let total = (checked(MAX_PREFIX) + text.len() + 1).div_ceil(ALIGNMENT) * ALIGNMENT;
    let short = (total - MAX_PREFIX + 2).to().map(|len: u16| (1, len.to_le_bytes().to_vec()));
    let long = (total - MAX_PREFIX).to().map(|len: u32| (2, len.to_le_bytes().to_vec()));
    let too_long = || Error::new(ErrorKind::LimitExceeded, "the type is too long for a .npy file");
    let ((version, len), end) = short.or(long).zip((total - 1).to()).ok_or_else(too_long)?;
    let mut header = [MAGIC, &[version, 0], &len, text.as_bytes()].concat();
    header.resize(end, b' ');
    header.push(b'\n');
    Ok(header)
}

struct Packer<'a> {
    heap: LimitedHeap<'a, Device>,
    packed: Vec<u8>,
    longest: usize,
}

impl Packer<'_> {
    fn pack(&mut self, dtype: &Dtype, stored: Stored<'_>) -> Result<()> {
        let too_large =
            || Error::new(ErrorKind::LimitExceeded, "an element does not fit in memory");
        self.packed.try_reserve(dtype.size).map_err(|_| too_large())?;
        let end = self.packed.len().saturating_add(dtype.size);
        match (&dtype.conversion, stored.open(&mut self.heap)?) {
            (Conversion::None, _) => self.packed.extend(stored.bytes),
            (_, Part::Enum(_, integer)) => self.pack(dtype, integer)?,
            (_, Part::Number(format)) => {
                let number = Number::from_stored(format, stored.bytes);
                self.packed.extend(little_endian(number, stored.bytes)?);
            }
            (_, Part::String(string)) => {
                let text = string.text()?;
                if stored.datatype.has_pointers() {
                    self.longest = self.longest.max(text.len());
                }
                self.packed.extend(&*text);
            }
            (Conversion::Items(item), Part::Array(mut items) | Part::Complex(mut items)) => {
                items.try_for_each(|stored| self.pack(item, stored))?;
            }
            (Conversion::Members(dtypes), Part::Record(members)) => {
                dtypes.iter().zip(members).try_for_each(|(dtype, (_, it))| self.pack(dtype, it))?;
            }
            _ => {}
        }
        // This pads a string, and drops the upper bytes of a narrow number.
        self.packed.resize(end, 0);
        Ok(())
    }
}

/// The number in 64 bits, or in the first 32 for a single.
fn little_endian(number: Option<Number>, stored: &[u8]) -> Result<[u8; 8]> {
    let bytes = number.and_then(|number| match number {
        Number::Signed(integer) => i64::try_from(integer).ok().map(i64::to_le_bytes),
        Number::Unsigned(integer) => u64::try_from(integer).ok().map(u64::to_le_bytes),
        Number::Single(float) => Some(u64::from(float.to_bits()).to_le_bytes()),
        Number::Double(float) => Some(float.to_le_bytes()),
    });
    bytes.ok_or_else(|| {
        let message = format_args!("no NumPy type holds the number {stored:02x?}");
        Error::new(ErrorKind::Unsupported, message)
    })
}
