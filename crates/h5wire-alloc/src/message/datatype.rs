//! The datatype message.

mod containers;
mod convert;

use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use h5wire::Context;
use h5wire::internal::codes::datatype::{BIG_ENDIAN, NORMALIZATION_SHIFT, SIGNED, VAX_ORDER};
use h5wire::internal::{DatatypeHead, checked};
use h5wire::message::{
    ByteOrder, Charset, DatatypeClass, DatatypeRef, Normalization, ReferenceType, StringPadding,
};

use crate::writer::{Writer, flag};
use crate::{FormatContext, FormatError, FormatResult};

/// The class bits of a reference whose elements say what they refer to.
const REVISED_REFERENCE: u8 = 0x12;

/// A datatype of any class, which is always valid.
///
/// It is kept in its encoded form, so [`as_view`](Self::as_view) answers every question about it.
/// Constructors pick the lowest version that holds the type, and
/// [`with_version`](Self::with_version) converts it.
///
/// ```
/// use h5wire_alloc::message::Datatype;
/// use h5wire_alloc::h5wire::message::ByteOrder;
///
/// let double = Datatype::float(8, ByteOrder::Little)?;
/// let position = Datatype::array(&double, &[3])?;
/// let sample = Datatype::compound(32, &[("time", 0, &double), ("position", 8, &position)])?;
/// assert_eq!(sample.version(), 2);
/// assert!(sample.with_version(3)?.bytes().len() < sample.bytes().len());
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Datatype {
    bytes: Vec<u8>,
    /// What parsing `bytes` gave.
    parsed: DatatypeHead,
}

impl PartialEq for Datatype {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Eq for Datatype {}

impl Hash for Datatype {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes.hash(state);
    }
}

/// The first 8 bytes of a datatype.
#[derive(Clone, Copy)]
struct Head {
    version: u8,
    class: DatatypeClass,
    bits: [u8; 3],
    size: u32,
}

impl Head {
    /// Starts a datatype.
    fn writer(self) -> Writer {
        let mut out = Writer { bytes: Vec::new(), context: Context::default() };
        out.put(&[self.version << 4 | self.class.0]);
        out.put(&self.bits);
        out.put(&self.size.to_le_bytes());
        out
    }

    /// A datatype with these `properties` behind its head.
    fn with(self, properties: &[&[u8]]) -> FormatResult<Datatype> {
        let mut out = self.writer();
        properties.iter().for_each(|part| out.put(part));
        Datatype::finish(&out)
    }
}

impl Datatype {
    /// An integer that uses all of its `size` bytes.
    pub fn integer(size: u32, is_signed: bool, order: ByteOrder) -> FormatResult<Self> {
        let bits = [order_bit(order)? | flag(is_signed, SIGNED), 0, 0];
        Head { version: 1, class: DatatypeClass::INTEGER, bits, size }
            .with(&[&[0, 0], &precision(size)?])
    }

    /// A field of bits that uses all of its `size` bytes.
    pub fn bitfield(size: u32, order: ByteOrder) -> FormatResult<Self> {
        Head { version: 1, class: DatatypeClass::BITFIELD, bits: [order_bit(order)?, 0, 0], size }
            .with(&[&[0, 0], &precision(size)?])
    }

    /// A time of `size` bytes, which libhdf5 can store and cannot interpret.
    pub fn time(size: u32, order: ByteOrder) -> FormatResult<Self> {
        Head { version: 1, class: DatatypeClass::TIME, bits: [order_bit(order)?, 0, 0], size }
            .with(&[&precision(size)?])
    }

    /// An IEEE 754 binary number of 2, 4, 8 or 16 bytes.
    pub fn float(size: u32, order: ByteOrder) -> FormatResult<Self> {
        let (sign, exponent_bits, mantissa_bits, bias): (_, _, _, u32) = match size {
            2 => (15, 5, 10, 15),
            4 => (31, 8, 23, 127),
            8 => (63, 11, 52, 1023),
            16 => (127, 15, 112, 16383),
            _ => return Err(FormatError::invalid("an IEEE 754 number has 2, 4, 8 or 16 bytes")),
        };
        let bits = [order_bit(order)? | Normalization::IMPLIED.0 << NORMALIZATION_SHIFT, sign, 0];
        let fields = [mantissa_bits, exponent_bits, 0, mantissa_bits];
        Head { version: 1, class: DatatypeClass::FLOAT, bits, size }.with(&[
            &[0, 0],
            &precision(size)?,
            &fields,
            &bias.to_le_bytes(),
        ])
    }

    /// A string of `size` bytes.
    pub fn string(size: u32, padding: StringPadding, charset: Charset) -> FormatResult<Self> {
        let bits = [nibble(padding.0)? | nibble(charset.0)? << 4, 0, 0];
        Head { version: 1, class: DatatypeClass::STRING, bits, size }.with(&[])
    }

    /// `size` uninterpreted bytes, described by a tag of up to 247 bytes.
    pub fn opaque(size: u32, tag: impl AsRef<[u8]>) -> FormatResult<Self> {
        let tag = tag.as_ref();
        let padded = (checked(tag.len()) + u8::from(!tag.is_empty())).align8().to();
        let padded = padded.ok_or_else(|| FormatError::unsupported("a tag over 247 bytes"))?;
        let head = Head { version: 1, class: DatatypeClass::OPAQUE, bits: [padded, 0, 0], size };
        let mut out = head.writer();
        if padded != 0 {
            out.c_string(tag)?;
            out.align8(0);
        }
        Self::finish(&out)
    }

    /// A reference, whose size depends on the file's addresses.
    pub fn reference(kind: ReferenceType, ctx: &FormatContext) -> FormatResult<Self> {
        let (version, bits, beyond_address) = match kind {
            ReferenceType::Object => (1, 0, 0),
            ReferenceType::Region => (1, 1, 4),
            ReferenceType::Revised => (4, REVISED_REFERENCE, 10),
            _ => return Err(FormatError::unsupported("this kind of reference")),
        };
        let size = address_plus(beyond_address, ctx)?;
        Head { version, class: DatatypeClass::REFERENCE, bits: [bits, 0, 0], size }.with(&[])
    }

    /// The version, 1 to 5.
    pub fn version(&self) -> u8 {
        self.as_view().version()
    }

    /// Bytes in an element, as the file stores it.
    pub fn size(&self) -> u32 {
        self.parsed.size
    }

    /// The encoded datatype.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The view, with the class, the properties and the nested types.
    pub fn as_view(&self) -> DatatypeRef<'_> {
        self.parsed.view(&self.bytes)
    }

    fn finish(out: &Writer) -> FormatResult<Self> {
        DatatypeRef::parse(&out.bytes, out.context).map(Self::from).map_err(FormatError::refused)
    }
}

impl From<DatatypeRef<'_>> for Datatype {
    fn from(view: DatatypeRef<'_>) -> Self {
        Self { bytes: view.bytes().into(), parsed: DatatypeHead::of(view) }
    }
}

fn order_bit(order: ByteOrder) -> FormatResult<u8> {
    match order {
        ByteOrder::Little => Ok(0),
        ByteOrder::Big => Ok(BIG_ENDIAN),
        _ => Err(FormatError::invalid("this type is either little-endian or big-endian")),
    }
}

fn precision(size: u32) -> FormatResult<[u8; 2]> {
    let bits = (checked(size) * 8).to().map(u16::to_le_bytes);
    bits.ok_or_else(|| FormatError::unsupported("a number of more than 8,191 bytes"))
}

fn nibble(code: u8) -> FormatResult<u8> {
    let too_large = || FormatError::unsupported("a padding or a charset above 15");
    (code < 0x10).then_some(code).ok_or_else(too_large)
}

/// The size of an element that holds an address and `more` bytes.
fn address_plus(more: u8, ctx: &FormatContext) -> FormatResult<u32> {
    let address_size = Context::try_from(*ctx)?.address_size();
    Ok(u32::from(address_size).wrapping_add(more.into()))
}
