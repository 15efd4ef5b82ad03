//! Pointers into a global heap.

use crate::wire::{self, Parsed};
use crate::{Context, Result, Structure};

/// Names an object in a global heap collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalHeapId {
    /// The address of the collection.
    pub collection: u64,
    /// The object's index in the collection.
    pub index: u32,
}

/// An address of zero, or the undefined one, makes the ID null.
pub(crate) fn global_heap_id(input: &[u8], context: Context) -> Parsed<'_, Option<GlobalHeapId>> {
    let (input, collection) = wire::address(input, context)?;
    let (input, index) = wire::le_u32(input)?;
    let collection = collection.filter(|&address| address != 0);
    Ok((input, collection.map(|collection| GlobalHeapId { collection, index })))
}

/// An element of a variable-length datatype, as a dataset or an attribute stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableLength {
    /// The number of items in the sequence, or of characters in the string.
    pub len: u32,
    /// The heap object that holds them; `None` for a null value.
    pub id: Option<GlobalHeapId>,
}

impl VariableLength {
    /// Parses one element.
    #[inline]
    pub fn parse(element: &[u8], context: Context) -> Result<Self> {
        wire::parse(element, context, Structure::VariableLength, |input| {
            let (input, len) = wire::le_u32(input)?;
            global_heap_id(input, context).map(|(rest, id)| (rest, Self { len, id }))
        })
    }
}
