//! Input: a whole file. The validator's report is well formed, and what it accepts, the reader
//! reads with no sign of damage.

use h5wire::Reason;
use h5wire_check::{ByteMap, Options, Report, Verdict, WorkLimit, check, list};

use crate::{read, walk};

/// Far more than an intact input needs, and little enough to keep the fuzzer fast.
const MAX_WORK: u64 = 32 << 20;
const MAX_CHUNK_BYTES: u64 = 1 << 20;
const MAX_LINKS: usize = 10_000;

pub fn run(file: &[u8]) {
    accepts(file);
}

/// Whether the file passes a deep check.
pub(crate) fn accepts(file: &[u8]) -> bool {
    let listing_errors = listing_errors(file);
    if !report(file, false).valid {
        return false;
    }
    assert!(listing_errors.is_empty(), "the validator accepts a file with {listing_errors:?}");
    assert_eq!(walk::tour(file).damage, None, "the validator accepts the metadata");
    let Report { valid, findings, .. } = report(file, true);
    // With these warnings, some data went unchecked, or has a short last chunk, which the reader
    // alone refuses.
    let excuses = [Reason::MissingFilter, Reason::DataChunkSize].map(Reason::code);
    if valid && findings.iter().all(|finding| !excuses.contains(&finding.code)) {
        let elements = read::tour(file, h5wire::lookup3(file));
        assert_eq!(elements.damage, None, "the validator accepts the data");
    }
    valid
}

fn report(file: &[u8], deep: bool) -> Report {
    let mut options = Options::default();
    (options.deep, options.byte_map) = (deep, true);
    (options.policy.max_work, options.policy.max_data_chunk_bytes) =
        (WorkLimit::Fixed(MAX_WORK), Some(MAX_CHUNK_BYTES));
    let report = check(file, &options).unwrap();
    assert_eq!(report.valid, report.verdict == Verdict::Valid);
    assert!(report.valid || !report.findings.is_empty());
    assert!(report.findings.is_sorted_by(|first, next| first.severity >= next.severity));
    byte_map(report.byte_map.as_ref().unwrap(), file);
    report
}

/// What the npm package's listing could not read.
fn listing_errors(file: &[u8]) -> Vec<String> {
    let listing = serde_json::to_value(list(file, MAX_LINKS).unwrap()).unwrap();
    let entries = listing["entries"].as_array().unwrap();
    for (index, entry) in (0..).zip(entries).skip(1) {
        let earlier = |key| entry[key].as_u64().is_none_or(|other| other < index);
        assert!(earlier("parent") && earlier("same_as"), "entry {index} is {entry}");
    }
    entries
        .iter()
        .filter_map(|entry| entry["error"]["message"].as_str().map(String::from))
        .collect()
}

fn byte_map(map: &ByteMap, file: &[u8]) {
    let mut end = 0;
    for region in &map.regions {
        assert!(region.offset >= end && region.size > 0, "{region:?} follows {end}");
        end = region.offset + region.size;
    }
    let size = file.len() as u64;
    assert!(end <= size);
    for checksum in &map.checksums {
        let covered = checksum.covered_offset..=checksum.covered_offset + checksum.covered_size;
        assert!(covered.contains(&checksum.offset), "{checksum:?}");
        assert!(*covered.end() <= size && checksum.offset + 4 <= size, "{checksum:?}");
    }
}
