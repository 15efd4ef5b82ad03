//! Every limit that the views and the reader apply.

/// The most dimensions of a dataspace, a selection or an array type. The format's own limit.
pub const MAX_RANK: usize = 32;

/// The most filters in a pipeline. The format's own limit.
pub const MAX_FILTERS: usize = 32;

/// How deep datatypes may nest.
pub const MAX_DATATYPE_DEPTH: usize = 32;

/// The most soft links that one path look-up follows, as in libhdf5.
pub const MAX_SOFT_LINKS: usize = 16;
