//! What to check, and what to refuse.

#[cfg(doc)]
use crate::limits::{WORK_FOR_ANY_FILE, WORK_PER_BYTE};

/// How to check a file. The default judges the integrity of its metadata alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What to refuse in a file that is well formed.
    pub policy: Policy,
    /// Also decode every data chunk, and follow the heap references in datasets' values. A
    /// [`Policy`] that restricts files follows those in any case. Only this shows a chunk that
    /// inflates to more than it should, so set it for uploads whose data will be loaded.
    pub deep: bool,
    /// Put the [`ByteMap`](crate::ByteMap) in the report.
    pub byte_map: bool,
}

impl Options {
    /// The defaults, with this policy.
    pub fn new(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }
}

/// What to refuse in a file that is well formed. Start from one of the constants, and set any field.
///
/// A policy *restricts* files if it denies other files or plugins, or limits the bytes to load or
/// the objects. So that nothing hides from it, it also follows the references and variable-length
/// values in datasets, and decodes what was compressed twice. It refuses a damaged object that
/// only a reference leads to, and a virtual dataset that can cost more than it declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Policy {
    /// Accept links, storage, virtual sources and references that name another file.
    pub allow_external: bool,
    /// Accept filters and link classes that are not part of libhdf5.
    pub allow_plugins: bool,
    /// The most [`load_bytes`](crate::Inventory::load_bytes).
    pub max_load_bytes: Option<u64>,
    /// The most `load_bytes` for each byte of the file.
    pub max_expansion_ratio: Option<u64>,
    /// The ratio is not held against a file whose `load_bytes` are no more than this.
    pub expansion_floor: u64,
    /// The most objects. The check stops there.
    pub max_objects: Option<u64>,
    /// The largest decoded data chunk that the check makes room for.
    pub max_data_chunk_bytes: Option<u64>,
    /// The most work. The check stops there.
    pub max_work: WorkLimit,
}

/// How much work a check may do, counted in bytes read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorkLimit {
    /// [`WORK_PER_BYTE`] for each byte of the file, and [`WORK_FOR_ANY_FILE`] on top.
    ByFileSize,
    /// This much for a file of any size. `u64::MAX` lifts the limit.
    Fixed(u64),
}

impl WorkLimit {
    pub(crate) fn allowance(self, file_size: u64) -> u64 {
        match self {
            Self::ByFileSize => h5wire_file::internal::allowance(file_size),
            Self::Fixed(work) => work,
        }
    }
}

impl Policy {
    /// Refuses nothing that can be checked.
    pub const INTEGRITY: Self = Self {
        allow_external: true,
        allow_plugins: true,
        max_load_bytes: None,
        max_expansion_ratio: None,
        expansion_floor: 0,
        max_objects: None,
        max_data_chunk_bytes: Some(1 << 30),
        max_work: WorkLimit::ByFileSize,
    };

    /// For uploads: nothing outside the file, no plugins, at most a million objects, and at most
    /// 16 GiB to load. Above 64 MiB, that may be at most 500 times the file's size. Data chunks
    /// are decoded up to 256 MiB.
    pub const UNTRUSTED: Self = Self {
        allow_external: false,
        allow_plugins: false,
        max_load_bytes: Some(16 << 30),
        max_expansion_ratio: Some(500),
        expansion_floor: 64 << 20,
        max_objects: Some(1_000_000),
        max_data_chunk_bytes: Some(256 << 20),
        ..Self::INTEGRITY
    };

    pub(crate) fn restricts(&self) -> bool {
        let limit = self.max_load_bytes.or(self.max_expansion_ratio).or(self.max_objects);
        !self.allow_external || !self.allow_plugins || limit.is_some()
    }

    /// The limit on size, if `load` bytes pass it.
    pub(crate) fn passed_size(&self, load: u64) -> Option<u64> {
        self.max_load_bytes.filter(|&most| load > most)
    }

    /// The limit on expansion, if `load` bytes pass it.
    pub(crate) fn passed_ratio(&self, load: u64, file_size: u64) -> Option<u64> {
        let allowed = |ratio: u64| ratio.saturating_mul(file_size).max(self.expansion_floor);
        self.max_expansion_ratio.filter(|&ratio| load > allowed(ratio))
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::INTEGRITY
    }
}
