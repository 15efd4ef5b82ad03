//! What a few bytes of a file may be expanded to in memory.

/// The most boxes or blocks that a regular hyperslab is expanded to in memory. The iterators of
/// [`SelectionRef`](h5wire::selection::SelectionRef) have no limit.
pub const MAX_BOXES: usize = 1 << 20;

/// The most coordinates written while uniting overlapping blocks, beyond an allowance in
/// proportion to the list. A few dozen blocks of high rank can split each other into billions.
pub const MAX_UNION_WORK: usize = 1 << 25;

/// The most bytes in all the names of a [`MappingBlock`](crate::MappingBlock) that is built from
/// its view. Entries can share a stored name, and each owned one has its own copy.
pub const MAX_MAPPING_NAME_BYTES: usize = 1 << 28;
