//! Metadata that is not stored as it is read: a cache image, and the blocks of a filtered heap.
//!
//! Both take memory that grows with the file, so the reader leaves them to its source. A source that
//! has an overlay answers reads as if a cache image's entries lay at their own addresses, and gives
//! each decoded block a range of offsets far behind the file's end.

use h5wire::{Context, Structure};

use crate::Error;

/// A range of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Its first byte.
    pub offset: u64,
    /// The number of bytes.
    pub len: u64,
}

/// A direct block or a huge object of a fractal heap with filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilteredBlock {
    /// Which of the two it is.
    pub structure: Structure,
    /// The heap's filter pipeline message.
    pub pipeline: Extent,
    /// The stored bytes.
    pub stored: Extent,
    /// A bit for each filter that was left out.
    pub skipped: u32,
    /// The bytes that it must decode to.
    pub size: u64,
}

/// See [`Source::overlay`](crate::Source::overlay). `E` is the source's error.
pub trait Overlay<E> {
    /// Serves the entries of this cache image from now on.
    fn add_cache_image(&self, image: Extent, context: Context) -> Result<(), Error<E>>;

    /// Serves the block's decoded bytes from now on, and gives their offset.
    fn add_block(&self, block: FilteredBlock, context: Context) -> Result<u64, Error<E>>;

    /// The stored bytes of the decoded block that `offset` lies in, if it lies in one.
    fn stored_block(&self, offset: u64) -> Option<Extent>;
}
