//! Every limit that the views and the reader apply.

/// The most dimensions of a dataspace, a selection or an array type. The format's own limit.
pub const MAX_RANK: usize = 32;

/// The most filters in a pipeline. The format's own limit.
pub const MAX_FILTERS: usize = 32;

/// The most parameters that a dataset hands to a codec. N-bit takes 6 for each member of a
/// compound, and libhdf5 gives it up to 4,096. They lie on the stack, so firmware takes fewer.
pub const MAX_FILTER_PARAMETERS: usize = if cfg!(target_os = "none") { 256 } else { 4096 };

/// How deep datatypes may nest.
pub const MAX_DATATYPE_DEPTH: usize = 32;

/// The most soft links that one path look-up follows, as in libhdf5.
pub const MAX_SOFT_LINKS: usize = 16;

/// A walk over a header remembers this many header chunks of one level of the continuation tree.
/// A wider level is found again by rescanning, so this limit refuses nothing.
pub(crate) const QUEUED_HEADER_CHUNKS: usize = 8;

/// How many levels in a row of a header's continuation tree may need rescanning.
pub(crate) const MAX_RESCANNED_LEVELS: u16 = 256;

/// How many header chunks may have continuations left to visit during a rescan.
pub(crate) const MAX_UNFINISHED_RESCANS: usize = 16;

/// How many heap objects the listing of an attribute's strings may pass over for each one, on top
/// of one pass over the file. That is all the objects in the largest collection of libhdf5's.
pub const MAX_HEAP_STEPS: u64 = 4096;

/// The most bytes of soft link paths that one look-up follows. A link message holds no more.
pub const MAX_SOFT_LINK_BYTES: u64 = 1 << 16;
