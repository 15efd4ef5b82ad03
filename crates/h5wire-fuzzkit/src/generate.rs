//! Generators of valid structures and files.

mod btree;
mod chunks;
mod dataset;
mod datatype;
mod element;
mod group;
mod image;
mod object;
mod selection;

use std::ops::RangeInclusive;

use arbitrary::unstructured::Int;
use arbitrary::{Arbitrary, Unstructured};
use h5wire::internal::Checked;
use h5wire::message::{BTreeK, MessageKind};
use h5wire_alloc::message::LinkTarget;
use h5wire_alloc::{
    FormatContext, FormatError, FormatResult, ObjectFormat, ObjectHeader, ObjectHeaderMessage,
    Selection, Superblock, Writer,
};

use crate::dice::{Dice, entropy};
use image::Image;

/// More choices than nearly any file, or header, takes.
const ENTROPY_SIZE: usize = 32 << 10;
const HEADER_ENTROPY_SIZE: usize = 1 << 10;

/// The file with this `index` in the series of this `seed`. A release gives the same bytes for
/// the same two numbers on every machine.
///
/// ```
/// let file = h5wire_fuzzkit::generate(7, 0)?;
/// assert!(h5wire::Superblock::find(&file, Default::default()).is_ok());
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
///
/// # Errors
///
/// Only if the generator asks an encoder for something invalid, which is a bug.
pub fn generate(seed: u64, index: u64) -> FormatResult<Vec<u8>> {
    Generator::new(&mut Unstructured::new(&entropy([seed, index], ENTROPY_SIZE)))?.file()
}

/// The messages of some object, for a file with these `widths`. Their addresses lead nowhere.
pub(crate) fn generate_messages(
    seed: u64,
    widths: FormatContext,
) -> FormatResult<Vec<ObjectHeaderMessage>> {
    let choices = entropy([seed, 0], HEADER_ENTROPY_SIZE);
    Ok(Generator::with_widths(&mut Unstructured::new(&choices), widths)?.any_header()?.0.messages)
}

/// A small HDF5 file that libhdf5 2.0 reads. Any input gives one.
///
/// ```
/// use h5wire_fuzzkit::{ValidFile, arbitrary::Unstructured};
///
/// let file: ValidFile = Unstructured::new(b"any bytes at all").arbitrary()?;
/// assert!(file.bytes.len() < 65_536);
/// # Ok::<(), h5wire_fuzzkit::arbitrary::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValidFile {
    /// The whole file.
    pub bytes: Vec<u8>,
}

/// The header of a group, a dataset or a committed datatype. Its addresses lead nowhere.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValidHeader {
    /// The header, in one header chunk.
    pub bytes: Vec<u8>,
    /// The widths of the addresses and lengths in its messages.
    pub widths: FormatContext,
}

/// The body of a header message. Its addresses lead nowhere.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValidMessage {
    /// The message's type.
    pub kind: MessageKind,
    /// The body, without padding.
    pub bytes: Vec<u8>,
    /// The widths of its addresses and lengths.
    pub widths: FormatContext,
}

/// A selection in any wire form, of a rank up to 32.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValidSelection {
    /// The serialized selection.
    pub bytes: Vec<u8>,
    /// What it selects.
    pub selection: Selection,
}

macro_rules! generated_by {
    ($($valid:ident: $make:expr;)*) => {$(
        impl<'a> Arbitrary<'a> for $valid {
            fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
                Generator::new(input).and_then($make).map_err(|_| arbitrary::Error::IncorrectFormat)
            }
        }
    )*};
}

generated_by! {
    ValidFile: |generator| generator.file().map(|bytes| Self { bytes });
    ValidHeader: Generator::valid_header;
    ValidMessage: Generator::valid_message;
    ValidSelection: Generator::valid_selection;
}

/// Builds a file from its leaves up, so that every address is known when it is needed.
struct Generator<'u, 'a> {
    input: &'u mut Unstructured<'a>,
    ctx: FormatContext,
    btree_k: BTreeK,
    image: Image,
    /// The addresses of the finished objects, for references to point to.
    objects: Vec<u64>,
    /// The sources of virtual datasets, which the root group must link to by these names.
    sources: Vec<(Vec<u8>, LinkTarget)>,
}

impl Dice for Generator<'_, '_> {
    fn range<T: Int>(&mut self, range: RangeInclusive<T>) -> T {
        self.input.range(range)
    }
}

impl<'u, 'a> Generator<'u, 'a> {
    fn new(input: &'u mut Unstructured<'a>) -> FormatResult<Self> {
        let widths = [(8, 8), (8, 8), (8, 8), (8, 8), (4, 4), (2, 2), (4, 8), (8, 4), (2, 4)];
        let (sizeof_addr, sizeof_size) = input.pick(widths);
        Self::with_widths(input, FormatContext { sizeof_addr, sizeof_size })
    }

    fn with_widths(input: &'u mut Unstructured<'a>, ctx: FormatContext) -> FormatResult<Self> {
        let (btree_k, image) = (BTreeK::default(), Image::new(&ctx)?);
        Ok(Self { input, ctx, btree_k, image, objects: Vec::new(), sources: Vec::new() })
    }

    fn writer(&self) -> FormatResult<Writer> {
        Writer::new(&self.ctx)
    }

    fn file(mut self) -> FormatResult<Vec<u8>> {
        let mut superblock = Superblock::new(self.range(0..=3), self.ctx, 0, 0)?;
        // Small nodes give trees of several levels from a few entries.
        if superblock.version < 2 && self.flip() {
            self.btree_k.group_leaf = self.range(1..=3);
            self.btree_k.group_internal = self.range(1..=3);
        }
        if superblock.version == 1 {
            self.btree_k.chunk = self.range(1..=4);
        }
        superblock.btree_k = self.btree_k;
        self.image.append(&superblock.encode()?);

        let (root, symbol_table) = self.group(0)?;
        superblock.root_address = self.place(root, 1)?;
        superblock.root_symbol_table = symbol_table.filter(|_| self.flip());
        let user_block = self.pick([0, 0, 0, 0, 0, 0, 512, 2048]);
        superblock.stored_base = user_block as u64;
        superblock.data_size = self.image.end();
        self.image.overwrite(0, &superblock.encode()?)?;
        Ok([vec![b'#'; user_block], self.image.into_bytes()].concat())
    }

    fn any_header(&mut self) -> FormatResult<(ObjectHeader, ObjectFormat, u32)> {
        self.image.append(&h5wire::Superblock::SIGNATURE);
        let essentials = match self.range(0..=4) {
            0 => self.group(group::MAX_DEPTH)?.0,
            1 => self.any_datatype().and_then(|datatype| self.committed(&datatype))?,
            _ => self.any_datatype().and_then(|datatype| self.dataset(&datatype, None))?,
        };
        let links = self.range(1..=2);
        self.furnish(essentials, links).map(|(header, format)| (header, format, links))
    }

    fn valid_header(mut self) -> FormatResult<ValidHeader> {
        let (header, format, links) = self.any_header()?;
        Ok(ValidHeader { bytes: header.encode_for(format, links)?, widths: self.ctx })
    }

    fn valid_message(mut self) -> FormatResult<ValidMessage> {
        let (header, ..) = self.any_header()?;
        let message = self.one_of(&header.messages).cloned().unwrap_or_default();
        let (kind, bytes) = (MessageKind(message.msg_type), message.data);
        Ok(ValidMessage { kind, bytes, widths: self.ctx })
    }
}

/// The result of a formula on the generator's small numbers.
fn fit<T: TryFrom<u64>>(formula: Checked) -> FormatResult<T> {
    formula.to().ok_or_else(|| FormatError::InvalidData("a generated size overflows".into()))
}
