//! Pointers into a global heap.

use crate::Context;
use crate::wire::{self, Parsed};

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
