//! The elements that point elsewhere: references and variable-length values.

use alloc::vec::Vec;

use h5wire::GlobalHeapId;
use h5wire::internal::checked;
use h5wire::internal::codes::reference::{ATTRIBUTE, EXTERNAL_FLAG, FIXED_FIELDS, OBJECT, REGION};
use h5wire::message::ReferenceType;

use crate::writer::{Writer, fit, flag};
use crate::{FormatContext, FormatError, FormatResult, LibverBound, Selection};

/// What a reference points to. An element of zeros is a null reference, in every form.
///
/// ```
/// use h5wire::{GlobalHeapId, message::ReferenceType};
/// use h5wire_alloc::{LibverBound, Reference, ReferencePart, heap::GlobalHeap};
///
/// let units = Reference { address: 800, file: None, part: ReferencePart::Attribute("units".into()) };
/// let mut heap = GlobalHeap::default();
/// let store = |object: &[u8]| Ok(GlobalHeapId { collection: 4096, index: heap.insert(object)? });
/// let element = units.encode(ReferenceType::Revised, LibverBound::V112, &Default::default(), store)?;
/// assert_eq!(element.len(), 18);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The address of the object's header.
    pub address: u64,
    /// The name of the object's file, if it is another one.
    pub file: Option<Vec<u8>>,
    /// What is meant of the object.
    pub part: ReferencePart,
}

/// What a [`Reference`] means of its object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReferencePart {
    /// All of it.
    Object,
    /// Elements of a dataset.
    Region {
        /// The dataset's rank.
        rank: usize,
        /// The elements.
        selection: Selection,
    },
    /// The attribute of this name.
    Attribute(Vec<u8>),
}

impl Reference {
    /// Encodes an element of a datatype of this `form`. `store` puts an object in the global heap,
    /// if the element needs one. `low_bound` is as in [`Selection::encode_at`].
    ///
    /// The two old forms hold only an object and only a region, of this file.
    pub fn encode(
        &self,
        form: ReferenceType,
        low_bound: LibverBound,
        ctx: &FormatContext,
        store: impl FnOnce(&[u8]) -> FormatResult<GlobalHeapId>,
    ) -> FormatResult<Vec<u8>> {
        let (mut out, mut target) = (Writer::new(ctx)?, Writer::new(ctx)?);
        match (form, &self.part, &self.file) {
            (ReferenceType::Object, ReferencePart::Object, None) => out.address(self.address)?,
            (ReferenceType::Region, ReferencePart::Region { selection, .. }, None) => {
                target.address(self.address)?;
                target.put(&selection.encode_at(low_bound)?);
                out.heap_id(store(&target.bytes)?)?;
            }
            (ReferenceType::Revised, ..) => {
                let class = self.write_target(&mut target, low_bound)?;
                out.put(&[class, flag(self.file.is_some(), EXTERNAL_FLAG)]);
                // An object of this file is short enough to lie in the element.
                if class == OBJECT && self.file.is_none() {
                    out.put(&target.bytes);
                } else {
                    out.uint(target.bytes.len(), 4, "the size of a reference")?;
                    out.heap_id(store(&target.bytes)?)?;
                }
                out.bytes.resize(fit(checked(FIXED_FIELDS) + ctx.sizeof_addr)?, 0);
            }
            _ => {
                return Err(FormatError::unsupported(format_args!(
                    "this target in a reference of the form {form:?}"
                )));
            }
        }
        Ok(out.bytes)
    }

    /// Writes the target of a revised reference, and gives its class.
    fn write_target(&self, out: &mut Writer, low_bound: LibverBound) -> FormatResult<u8> {
        let name = |out: &mut Writer, name: &[u8]| {
            out.uint(name.len(), 2, "a name's length").map(|()| out.put(name))
        };
        out.put(&[out.context.address_size()]);
        out.address(self.address)?;
        self.file.iter().try_for_each(|file| name(out, file))?;
        match &self.part {
            ReferencePart::Object => Ok(OBJECT),
            ReferencePart::Attribute(attribute) => name(out, attribute).map(|()| ATTRIBUTE),
            ReferencePart::Region { rank, selection } => {
                if selection.as_view()?.rank().is_some_and(|own| own != *rank) {
                    return Err(FormatError::invalid("a region has the rank of its dataset"));
                }
                let selection = selection.encode_at(low_bound)?;
                out.uint(selection.len(), 4, "the size of a selection")?;
                out.uint(*rank, 4, "the rank")?;
                out.put(&selection);
                Ok(REGION)
            }
        }
    }
}

/// Encodes an element of a variable-length datatype: `len` items or characters, which are the global
/// heap object `id`. An element of zeros is an empty value.
pub fn encode_variable_length(
    len: u32,
    id: GlobalHeapId,
    ctx: &FormatContext,
) -> FormatResult<Vec<u8>> {
    let mut out = Writer::new(ctx)?;
    out.put(&len.to_le_bytes());
    out.heap_id(id).map(|()| out.bytes)
}
