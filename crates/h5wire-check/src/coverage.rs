//! What a check can say of the datasets' data, and what it cannot.

/// How far a dataset's stored data was checked. Where its data chunks differ, the one listed last
/// wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum DataCheck {
    /// The dataset has no stored data of its own, here or in another file.
    NothingStored,
    /// It matches a checksum: Fletcher-32, that of deflate or bzip2, or that of its header.
    Verified,
    /// It is in its place and decodes, but has no checksum, so changed values would not show.
    NoChecksum,
    /// It went through a filter that the check has no codec for.
    NotDecoded,
    /// It was not looked at: the check was not deep, met a fault or a limit, or the data is in
    /// another file.
    NotRead,
    /// It does not decode, or does not match its checksum.
    Damaged,
}

/// A number of datasets, and the bytes that they store in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Tally {
    /// The number of datasets.
    pub datasets: u64,
    /// The sum of their `stored_bytes`.
    pub bytes: u64,
}

/// The inventory's datasets by their [`DataCheck`]. A valid file's data is known to be intact only
/// as far as it is `verified`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Coverage {
    /// See [`DataCheck::Verified`].
    pub verified: Tally,
    /// See [`DataCheck::NoChecksum`].
    pub no_checksum: Tally,
    /// See [`DataCheck::NotDecoded`].
    pub not_decoded: Tally,
    /// See [`DataCheck::NotRead`].
    pub not_read: Tally,
    /// See [`DataCheck::Damaged`].
    pub damaged: Tally,
    /// Of the last three, those with references or variable-length values, which were then not
    /// all followed. They make the inventory [partial](crate::Inventory::partial).
    pub not_followed: Tally,
}

impl Coverage {
    pub(crate) fn add(&mut self, data: DataCheck, bytes: u64, has_pointers: bool) {
        if has_pointers && data >= DataCheck::NotDecoded {
            self.not_followed.add(bytes);
        }
        let tally = match data {
            DataCheck::NothingStored => return,
            DataCheck::Verified => &mut self.verified,
            DataCheck::NoChecksum => &mut self.no_checksum,
            DataCheck::NotDecoded => &mut self.not_decoded,
            DataCheck::NotRead => &mut self.not_read,
            DataCheck::Damaged => &mut self.damaged,
        };
        tally.add(bytes);
    }
}

impl Tally {
    fn add(&mut self, bytes: u64) {
        self.datasets = self.datasets.saturating_add(1);
        self.bytes = self.bytes.saturating_add(bytes);
    }
}
