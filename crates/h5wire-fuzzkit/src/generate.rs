//! Generators of valid structures and files.

mod attribute;
mod chunks;
mod dataset;
mod datatype;
mod element;
mod group;
mod heaps;
mod image;
mod mapped;
mod object;
mod options;
mod selection;
mod values;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use arbitrary::unstructured::Int;
use arbitrary::{Arbitrary, Unstructured};
use h5wire::internal::checked;
use h5wire::message::{BTreeK, DataspaceKind, MessageKind};
use h5wire_alloc::index::SharedMessages;
use h5wire_alloc::internal::fit;
use h5wire_alloc::message::{Dataspace, Datatype, FileSpaceInfo, LinkTarget, MessageBody};
use h5wire_alloc::{
    FormatContext, FormatError, FormatResult, LibverBound, ObjectFormat, ObjectHeader,
    ObjectHeaderMessage, Selection, Superblock,
};

use crate::dice::{Dice, entropy};
use element::Element;
use image::Image;
pub use options::{Feature, GenerateOptions};
pub use values::{Generated, Value, WrittenArray};

/// A small file starts no object past this size, so that it stays within 2-byte addresses.
const SMALL_SIZE: u64 = 20 << 10;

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
    Ok(generate_with(seed, index, &GenerateOptions::default())?.bytes)
}

/// [`generate`] with a choice of what the file holds. It also gives the values that it wrote, to
/// compare a reader's with.
///
/// ```
/// let generated = h5wire_fuzzkit::generate_with(7, 0, &Default::default())?;
/// for array in generated.arrays.iter().filter(|array| array.attribute.is_none()) {
///     println!("{} must read as {:?}", array.path, array.elements);
/// }
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
///
/// # Errors
///
/// For a size past [`GenerateOptions::MAX_SIZE`].
pub fn generate_with(seed: u64, index: u64, options: &GenerateOptions) -> FormatResult<Generated> {
    let size = options.size.unwrap_or(0);
    if size > GenerateOptions::MAX_SIZE {
        let most = GenerateOptions::MAX_SIZE >> 20;
        return Err(FormatError::UnsupportedFeature(format!(
            "generating a file of more than {most} MiB"
        )));
    }
    let choices = entropy([seed, index], fit(checked(size) * 2 + ENTROPY_SIZE)?);
    Generator::new(&mut Unstructured::new(&choices), options.clone())?.file()
}

/// The messages of some object, for a file with these `widths`. Their addresses lead nowhere.
pub(crate) fn generate_messages(
    seed: u64,
    widths: FormatContext,
) -> FormatResult<Vec<ObjectHeaderMessage>> {
    let choices = entropy([seed, 0], HEADER_ENTROPY_SIZE);
    let mut input = Unstructured::new(&choices);
    Ok(Generator::with_widths(&mut input, GenerateOptions::default(), widths)?
        .any_header()?
        .0
        .messages)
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
    /// The values of its datasets and attributes.
    pub arrays: Vec<WrittenArray>,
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
                Generator::new(input, GenerateOptions::default()).and_then($make).map_err(|_| arbitrary::Error::IncorrectFormat)
            }
        }
    )*};
}

generated_by! {
    ValidFile: |generator| generator.file().map(|Generated { bytes, arrays }| Self { bytes, arrays });
    ValidHeader: Generator::valid_header;
    ValidMessage: Generator::valid_message;
    ValidSelection: Generator::valid_selection;
}

/// Builds a file from its leaves up, so that every address is known when it is needed.
struct Generator<'u, 'a> {
    input: &'u mut Unstructured<'a>,
    options: GenerateOptions,
    ctx: FormatContext,
    btree_k: BTreeK,
    image: Image,
    shared: Option<SharedMessages>,
    /// The kinds and IDs of the shared messages, and the bytes that they will add at the end.
    pointers: BTreeSet<(u16, Vec<u8>)>,
    deferred: u64,
    /// The path of the object that is being written; empty for the root.
    path: String,
    arrays: Vec<WrittenArray>,
    /// The finished objects.
    objects: Vec<Target>,
    /// The sources of virtual datasets, which the root group must link to by these names.
    sources: Vec<(String, LinkTarget)>,
}

/// What a reference needs to know of an object.
#[derive(Clone)]
struct Target {
    address: u64,
    /// Those of a dataset.
    dims: Vec<u64>,
    /// The name of one of its attributes.
    attribute: Option<String>,
}

impl Dice for Generator<'_, '_> {
    fn range<T: Int>(&mut self, range: RangeInclusive<T>) -> T {
        self.input.range(range)
    }
}

impl<'u, 'a> Generator<'u, 'a> {
    fn new(input: &'u mut Unstructured<'a>, options: GenerateOptions) -> FormatResult<Self> {
        let (mut sizeof_addr, mut sizeof_size) = (8, 8);
        if options.features.contains(&Feature::NarrowFields) && input.one_in(3) {
            let least = if options.size.is_some() { 4 } else { 2 };
            let (addresses, lengths) = input.pick([(4, 4), (2, 2), (4, 8), (8, 4), (2, 4)]);
            (sizeof_addr, sizeof_size) = (least.max(addresses), least.max(lengths));
        }
        Self::with_widths(input, options, FormatContext { sizeof_addr, sizeof_size })
    }

    fn with_widths(
        input: &'u mut Unstructured<'a>,
        mut options: GenerateOptions,
        ctx: FormatContext,
    ) -> FormatResult<Self> {
        options.oldest = options.oldest.max(LibverBound::V18);
        options.features.retain(|feature| feature.oldest() <= options.oldest);
        let (btree_k, shared, pointers, deferred, path, arrays, objects, sources) =
            Default::default();
        Ok(Self {
            input,
            options,
            ctx,
            btree_k,
            image: Image::new(&ctx)?,
            shared,
            pointers,
            deferred,
            path,
            arrays,
            objects,
            sources,
        })
    }

    fn allows(&self, feature: Feature) -> bool {
        self.options.features.contains(&feature)
    }

    /// Whether to use a feature this time.
    fn chooses(&mut self, feature: Feature, one_in: u8) -> bool {
        self.allows(feature) && self.one_in(one_in)
    }

    fn is_full(&self) -> bool {
        self.image.end().saturating_add(self.deferred) > self.options.size.unwrap_or(SMALL_SIZE)
    }

    /// How many times longer than in a small file a dataset may be.
    fn scale(&self) -> u64 {
        (self.options.size.unwrap_or(0) / (4 * SMALL_SIZE)).max(1)
    }

    /// Notes the values of the dataset at the present path, or of one of the object's attributes.
    fn note(
        &mut self,
        attribute: Option<&str>,
        datatype: &Datatype,
        space: &Dataspace,
        elements: &[Element],
    ) {
        self.arrays.push(WrittenArray {
            path: if self.path.is_empty() { "/".into() } else { self.path.clone() },
            attribute: attribute.map(Into::into),
            shape: (space.kind != DataspaceKind::Null).then(|| space.dims.clone()),
            datatype: datatype.clone(),
            elements: elements.iter().map(|element| element.value.clone()).collect(),
        });
    }

    fn file(mut self) -> FormatResult<Generated> {
        let newest = if self.options.oldest >= LibverBound::V110 { 3 } else { 2 };
        let mut superblock = Superblock::new(self.range(0..=newest), self.ctx, 0, 0)?;
        // Small nodes give trees of several levels from a few entries.
        if self.flip() {
            self.btree_k.group_leaf = self.range(1..=3);
            self.btree_k.group_internal = self.range(1..=3);
            if superblock.version > 0 {
                self.btree_k.chunk = self.range(1..=4);
            }
        }
        if superblock.version < 2 {
            superblock.btree_k = self.btree_k;
        } else if self.chooses(Feature::SharedMessageHeap, 2) {
            self.shared = Some(self.shared_table()?);
        }
        self.image.append(&superblock.encode()?);

        let (root, symbol_table) = self.group(0)?;
        superblock.root_address = self.place(root, 1)?;
        superblock.root_symbol_table = symbol_table.filter(|_| self.flip());
        if superblock.version >= 2 {
            superblock.extension_address = self.extension()?;
        }
        let user_block =
            if self.chooses(Feature::UserBlock, 4) { self.pick([512, 2048]) } else { 0 };
        superblock.stored_base = user_block as u64;
        superblock.data_size = self.image.end();
        self.image.segment.overwrite(0, &superblock.encode()?)?;
        let bytes = [vec![b'#'; user_block], self.image.into_bytes()?].concat();
        Ok(Generated { bytes, arrays: self.arrays })
    }

    /// Writes the superblock extension, if there is anything to say in it.
    fn extension(&mut self) -> FormatResult<Option<u64>> {
        let mut messages = Vec::new();
        messages.extend(
            self.shared.take().map(|table| table.encode(&mut self.image.segment)).transpose()?,
        );
        messages.extend(
            (self.btree_k != BTreeK::default()).then_some(MessageBody::BTreeK(self.btree_k)),
        );
        if self.options.oldest >= LibverBound::V110 && self.one_in(4) {
            let mut info = FileSpaceInfo::default();
            // Every strategy but pages, which would constrain all addresses.
            (info.strategy, info.threshold) = (self.pick([0, 2, 3]), self.range(1..=64));
            messages.push(MessageBody::FileSpaceInfo(info));
        }
        let mut header = ObjectHeader::new();
        messages.iter().try_for_each(|message| header.push(message, &self.ctx))?;
        (!messages.is_empty()).then(|| Ok(self.image.append(&header.encode()?))).transpose()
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
