//! References to objects, regions and attributes, as datasets and attributes store them.
//!
//! An element gives a [`Reference`]. Where that points into a global heap, the caller fetches the
//! heap object and [`HeapReference::target`] views it.
//!
//! ```
//! use h5wire::{Context, message::ReferenceType, reference::Reference};
//!
//! let element = [2, 0, 8, 0x20, 0x03, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
//! let reference = Reference::parse(&element, ReferenceType::Revised, Context::default())?;
//! assert_eq!(reference, Reference::Object(800));
//! # Ok::<(), h5wire::Error>(())
//! ```

use crate::heap_id::global_heap_id;
use crate::internal::codes::reference::{
    ATTRIBUTE, EXTERNAL_FLAG, FIXED_FIELDS, NULL, OBJECT, OLD_REGION, REGION,
};
use crate::internal::{Parameter, checked};
use crate::message::ReferenceType;
use crate::selection::{self, SelectionRef};
use crate::wire::{self, Parsed, ensure, fault};
use crate::{Context, GlobalHeapId, Reason, Result, Structure};

/// One element of a reference datatype.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reference {
    /// It points nowhere.
    Null,
    /// The address of an object header in this file.
    Object(u64),
    /// The target is described in a global heap object.
    Heap(HeapReference),
}

impl Reference {
    /// Parses one element of a datatype of this `form`.
    pub fn parse(bytes: &[u8], form: ReferenceType, context: Context) -> Result<Self> {
        wire::parse(bytes, context, Structure::Reference, |input| match form {
            ReferenceType::Object => wire::address(input, context).map(|(rest, address)| {
                (rest, address.filter(|&address| address != 0).map_or(Self::Null, Self::Object))
            }),
            ReferenceType::Region => global_heap_id(input, context).map(|(rest, id)| {
                let region = id.map(|id| HeapReference { id, class: OLD_REGION, external: false });
                (rest, region.map_or(Self::Null, Self::Heap))
            }),
            ReferenceType::Revised => element(input, context),
        })
    }
}

fn element(start: &[u8], context: Context) -> Parsed<'_, Reference> {
    let (rest, start) = wire::take(start, checked(FIXED_FIELDS) + context.address_size())?;
    let (input, [class, flags]) = wire::array(start)?;
    let external = flags & EXTERNAL_FLAG != 0;
    let reference = match class {
        NULL => Reference::Null,
        OBJECT if !external => Reference::Object(token(input)?.1),
        OBJECT | REGION | ATTRIBUTE => {
            let (input, _blob_size) = wire::le_u32(input)?;
            let id = global_heap_id(input, context)?.1;
            let id = id.ok_or_else(|| fault(input, Reason::UndefinedAddress, 0u8))?;
            Reference::Heap(HeapReference { id, class, external })
        }
        _ => return Err(fault(start, Reason::Class, class)),
    };
    Ok((rest, reference))
}

/// An address, as wide as those of the file that it points into.
fn token(start: &[u8]) -> Parsed<'_, u64> {
    let (input, width) = wire::byte(start)?;
    ensure(width != 16, start, Reason::WideAddresses, width)?;
    ensure((1..=8).contains(&width), start, Reason::FieldWidth, width)?;
    wire::uint(input, width)
}

fn name(input: &[u8], present: bool) -> Parsed<'_, Option<&[u8]>> {
    if !present {
        return Ok((input, None));
    }
    let (input, len) = wire::le_u16(input)?;
    wire::take(input, len).map(|(rest, name)| (rest, Some(name)))
}

/// A reference whose target is described in a global heap object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapReference {
    id: GlobalHeapId,
    class: u8,
    external: bool,
}

impl HeapReference {
    /// The heap object to fetch.
    pub fn id(self) -> GlobalHeapId {
        self.id
    }

    /// Views the bytes of that heap object.
    pub fn target(self, bytes: &[u8], context: Context) -> Result<TargetRef<'_>> {
        wire::parse(bytes, context, Structure::Reference, |input| self.grammar(input, context))
    }

    fn grammar(self, start: &[u8], context: Context) -> Parsed<'_, TargetRef<'_>> {
        let selection = |input| selection::grammar(input, context.within(start, input));
        let (input, address) = match self.class {
            OLD_REGION => wire::defined_address(start, context)?,
            _ => token(start)?,
        };
        let (input, file) = name(input, self.external)?;
        let (input, attribute) = name(input, self.class == ATTRIBUTE)?;
        let (rest, region) = match self.class {
            OLD_REGION => match selection(input) {
                // libhdf5 1.8 and 1.10 write an empty hyperslab so.
                Err(failure) if wire::is_for(&failure, Reason::EmptyBlockList) => {
                    (input, Some(SelectionRef::NONE))
                }
                parsed => parsed.map(|(rest, region)| (rest, Some(region)))?,
            },
            REGION => {
                let (at_rank, _selection_size) = wire::le_u32(input)?;
                let (input, rank) = wire::le_u32(at_rank)?;
                let (rest, region) = selection(input)?;
                let agrees = region.rank().is_none_or(|own| own as u64 == u64::from(rank));
                ensure(agrees, at_rank, Parameter::RegionRank, rank)?;
                (rest, Some(region))
            }
            _ => (input, None),
        };
        Ok((rest, TargetRef { address, file, attribute, region }))
    }
}

/// What a [`HeapReference`] points to.
#[derive(Clone, Copy, Debug)]
pub struct TargetRef<'a> {
    address: u64,
    file: Option<&'a [u8]>,
    attribute: Option<&'a [u8]>,
    region: Option<SelectionRef<'a>>,
}

impl<'a> TargetRef<'a> {
    /// The address of the object's header, in the target's [`file`](Self::file).
    pub fn address(self) -> u64 {
        self.address
    }

    /// The name of the target's file, if it is another one.
    pub fn file(self) -> Option<&'a [u8]> {
        self.file
    }

    /// The attribute's name, in an attribute reference.
    pub fn attribute(self) -> Option<&'a [u8]> {
        self.attribute
    }

    /// The selected elements, in a region reference.
    pub fn region(self) -> Option<SelectionRef<'a>> {
        self.region
    }
}
