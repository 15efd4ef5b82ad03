//! Checksum repair.

mod data_chunks;

use h5wire::internal::checked;
use h5wire_check::limits::WORK_PER_BYTE;
use h5wire_check::{ByteMap, Options, Report, WorkLimit, check};

/// Makes the checksums of the HDF5 file `image` match its bytes, and returns how many it changed.
///
/// It covers each structure that the superblock still reaches and that overlaps no other: the
/// lookup3 checksums of metadata, and the Fletcher-32 of data chunks where that was their last
/// filter. It leaves what no checksum field holds in the clear: a Fletcher-32 that was then
/// shuffled or compressed, and the hashes by which B-trees sort names and shared messages.
///
/// No other byte changes, so a damaged file stays damaged, and only stops showing it.
///
/// ```
/// # let mut image = include_bytes!("../../../fixtures/superblock_v3.h5").to_vec();
/// image[44] ^= 1; // In the superblock's checksum.
/// assert_eq!(h5wire_fuzzkit::repair(&mut image), 1);
/// assert_eq!(h5wire_fuzzkit::repair(&mut image), 0);
/// ```
pub fn repair(image: &mut [u8]) -> usize {
    repair_within(image, Effort::Full)
}

/// How much work the survey of a file may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// The validator's default.
    Full,
    /// In proportion to the file alone, so that no small mutant stalls a fuzzer.
    Brief,
}

pub(crate) fn repair_within(image: &mut [u8], effort: Effort) -> usize {
    let Some(Report { byte_map: Some(map), .. }) = survey(image, effort) else { return 0 };
    repair_metadata(image, &map).saturating_add(data_chunks::repair(image, &map))
}

pub(crate) fn survey(image: &[u8], effort: Effort) -> Option<Report> {
    let mut options = Options::default();
    options.byte_map = true;
    if effort == Effort::Brief {
        options.policy.max_work =
            WorkLimit::Fixed((image.len() as u64).saturating_mul(WORK_PER_BYTE));
    }
    check(image, &options).ok()
}

fn repair_metadata(image: &mut [u8], map: &ByteMap) -> usize {
    let changes = map.checksums.iter().filter_map(|checksum| {
        let right = checksum.compute(image)?.to_le_bytes();
        let stored = image.get_mut(checked(checksum.offset).to()?..)?.first_chunk_mut()?;
        (std::mem::replace(stored, right) != right).then_some(())
    });
    changes.count()
}
