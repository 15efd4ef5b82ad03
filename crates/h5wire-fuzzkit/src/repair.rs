//! Checksum repair.

use h5wire::internal::checked;
use h5wire_check::{ByteMap, Options, Report, check};

/// Makes the checksums of the HDF5 file `image` match its bytes, and returns how many it changed.
///
/// It covers the checksum of every structure that the superblock still reaches. It changes no
/// other byte, so a damaged file stays damaged, and only stops showing it.
///
/// ```
/// # let mut image = include_bytes!("../../../fixtures/superblock_v3.h5").to_vec();
/// image[44] ^= 1; // In the superblock's checksum.
/// assert_eq!(h5wire_fuzzkit::repair(&mut image), 1);
/// assert_eq!(h5wire_fuzzkit::repair(&mut image), 0);
/// ```
pub fn repair(image: &mut [u8]) -> usize {
    let Some(Report { byte_map: Some(map), .. }) = survey(image) else { return 0 };
    repair_metadata(image, &map)
}

fn survey(image: &[u8]) -> Option<Report> {
    let mut options = Options::default();
    options.byte_map = true;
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
