//! What a few bytes of selection may be expanded to.

/// The most boxes or blocks that a regular hyperslab is expanded to in memory. The iterators of
/// [`SelectionRef`](h5wire::selection::SelectionRef) have no limit.
pub const MAX_BOXES: usize = 1 << 20;

/// The most coordinates written while uniting overlapping blocks, beyond an allowance in
/// proportion to the list. A few dozen blocks of high rank can split each other into billions.
pub const MAX_UNION_WORK: usize = 1 << 25;
