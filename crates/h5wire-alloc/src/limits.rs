//! What a few bytes of a file may be expanded to in memory.

/// The most boxes or blocks that a regular hyperslab is expanded to in memory. The iterators of
/// [`SelectionRef`](h5wire::selection::SelectionRef) have no limit.
pub const MAX_BOXES: usize = 1 << 20;

/// The most coordinates written while uniting overlapping blocks, beyond an allowance in
/// proportion to the list. A few dozen blocks of high rank can split each other into billions.
pub const MAX_UNION_WORK: usize = 1 << 25;

/// The most steps in one operation on an [`ElementSet`](crate::ElementSet), beyond
/// [`SET_STEPS_PER_COORDINATE`]. A step stores about 50 bytes at most. Results that are regular take
/// a few steps in each dimension, and others a few for each of their blocks.
pub const MAX_SET_STEPS: usize = 1 << 21;

/// The further steps allowed for each coordinate in the lists of blocks or points that the
/// operands were made from, so that lists of any length can be combined.
pub const SET_STEPS_PER_COORDINATE: usize = 4;

/// The most bytes in all the names of a [`MappingBlock`](crate::MappingBlock) that is built from
/// its view. Entries can share a stored name, and each owned one has its own copy.
pub const MAX_MAPPING_NAME_BYTES: usize = 1 << 28;
