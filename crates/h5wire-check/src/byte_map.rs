//! Which structure owns each range of a file.

use alloc::vec::Vec;

use h5wire::internal::{CHECKSUM_SIZE, checked};
use h5wire::{Lookup3, Structure};

/// The structures that the superblock reaches, and their checksums. A bad checksum hides nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ByteMap {
    /// Disjoint ranges, in file order. What lies between them is unused or unreachable.
    pub regions: Vec<Region>,
    /// Every metadata checksum. None covers another.
    pub checksums: Vec<Checksum>,
}

/// A structure's place in the file. A dataset's adjacent data chunks make one region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Region {
    /// The first byte.
    pub offset: u64,
    /// The number of bytes, with the room that a node keeps for more entries.
    pub size: u64,
    /// What is there.
    #[cfg_attr(feature = "serde", serde(serialize_with = "crate::report::structure_name"))]
    pub structure: Structure,
    /// The header address of the object that it belongs to, or that first led to it.
    pub object_address: Option<u64>,
}

/// A lookup3 checksum in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Checksum {
    /// Where its four bytes are.
    pub offset: u64,
    /// The first byte that it covers.
    pub covered_offset: u64,
    /// How many it covers. If they include the checksum itself, that counts as zeros.
    pub covered_size: u64,
}

impl Checksum {
    /// The value that belongs here in the file `image`; `None` if that is too short.
    pub fn compute(&self, image: &[u8]) -> Option<u32> {
        let Self { offset, covered_offset: start, covered_size: size } = *self;
        let covered = image.get(checked(start).to()?..)?.get(..checked(size).to()?)?;
        let (before, rest) = covered.split_at_checked((checked(offset) - start).to()?)?;
        let mut hash = Lookup3::new(size);
        hash.update(before);
        if let Some(behind) = rest.get(CHECKSUM_SIZE.into()..) {
            hash.update(&[0; CHECKSUM_SIZE as usize]);
            hash.update(behind);
        }
        Some(hash.finish())
    }
}
