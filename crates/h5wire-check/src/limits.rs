//! The validator's fixed limits. Those that can be set are in [`Policy`](crate::Policy).

/// The work that a check may do for each byte of the file, unless the policy says otherwise. An
/// ordinary file takes about a tenth of this, which is 256.
pub const WORK_PER_BYTE: u64 = h5wire_file::internal::WORK_PER_BYTE;

/// The work that a check may do on top of that, however small the file: 256 MiB.
pub const WORK_FOR_ANY_FILE: u64 = h5wire_file::internal::WORK_FOR_ANY_FILE;

/// The most findings of each severity in a report. The rest are counted.
pub const MAX_FINDINGS: usize = 1000;

/// The most bytes of a path or a name in a report. A longer path loses its start, and a
/// longer name its end, to `…`.
pub const MAX_TEXT_BYTES: usize = 1024;

/// What a read costs on top of its bytes, and what a byte of text in the report costs.
pub(crate) const WORK_PER_STEP: u64 = 16;

/// How many bytes of a data chunk cost one unit of work, for each filter.
pub(crate) const DECODED_BYTES_PER_WORK: u64 = 32;

/// How many bytes of a contiguous dataset a check looks at in one go.
pub(crate) const BATCH_BYTES: u64 = 1 << 16;

/// What it costs to remember an address that a value points to.
pub(crate) const WORK_PER_ENTRY: u64 = 1024;
