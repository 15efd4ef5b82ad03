//! What a deep check decodes and follows, and what it leaves.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use h5wire_check::{Policy, Report, Validator, Verdict, WorkLimit};

use crate::dataset::*;
use crate::image::{Image, options};

const NBIT: (u16, &[u32]) = (5, &[2, 1]);
const FLETCHER32: (u16, &[u32]) = (3, &[]);
const SHUFFLE: (u16, &[u32]) = (2, &[1]);

fn deep(image: &Image) -> (Verdict, Vec<&'static str>) {
    let Report { verdict, findings, .. } = image.check(&options(|options| {
        (options.deep, options.policy) = (true, Policy::UNTRUSTED);
    }));
    (verdict, findings.iter().map(|finding| finding.code).collect())
}

#[test]
fn elements_outside_the_extent_are_not_followed() {
    for is_filtered in [false, true] {
        for wrong in 0..9 {
            let mut data = [0; 9 * 12];
            data[wrong * 12] = 8;
            let image = dataset(&REGION_REFERENCE, &[2, 1], &data, |address| {
                let stored = is_filtered.then_some((data.len() as u64, 0));
                let filters = if is_filtered { pipeline(&[SHUFFLE]) } else { Vec::new() };
                [filters, single_chunk(address, &[3, 3, 12], 1, stored)].concat()
            });
            let expected = Vec::from_iter([0, 3].contains(&wrong).then_some("dangling-reference"));
            assert_eq!(deep(&image).1, expected, "element {wrong}, filtered: {is_filtered}");
        }
    }
}

#[test]
fn a_filter_that_a_chunk_skips_does_not_hide_it() {
    let image = dataset(&BYTE, &[1], &[1, 2, 3, 4, 5], |address| {
        [pipeline(&[NBIT, FLETCHER32]), single_chunk(address, &[1, 1], 1, Some((5, 1)))].concat()
    });
    assert_eq!(deep(&image), (Verdict::Corrupt, vec!["bad-fletcher32"]));
}

#[test]
fn only_pointers_behind_a_missing_filter_of_libhdf5_are_unsupported() {
    if cfg!(feature = "codecs") {
        assert_eq!(deep(&filtered(&BYTE, &[NBIT], 0)), (Verdict::Valid, vec![]));
    } else {
        let missing = vec!["missing-filter"];
        assert_eq!(deep(&filtered(&BYTE, &[NBIT], 0)), (Verdict::Valid, missing.clone()));
        assert_eq!(deep(&filtered(&OBJECT_REFERENCE, &[NBIT], 0)), (Verdict::Unsupported, missing));
    }
    let behind_plugin = filtered(&OBJECT_REFERENCE, &[(200, &[])], 0);
    assert_eq!(deep(&behind_plugin), (Verdict::Refused, vec!["needs-plugin", "missing-filter"]));
    assert!(behind_plugin.check(&options(|options| options.deep = true)).valid);
}

#[test]
fn the_chunk_limit_covers_the_memory_for_decoding() {
    const SIZE: u64 = 1 << 20;
    let image = dataset(&BYTE, &[SIZE], &[0; 8], |address| {
        let deflates = pipeline(&[(1, &[1][..]); 32]);
        [deflates, single_chunk(address, &[SIZE, 1], 3, Some((8, 0)))].concat()
    });
    let scratch = image.file().dataset("d").unwrap().scratch_size().unwrap() as u64;
    assert!(scratch < 3 * SIZE, "{scratch}");
    let report = image.check(&options(|options| {
        (options.deep, options.policy.max_data_chunk_bytes) = (true, Some(SIZE - 1));
    }));
    assert_eq!(report.findings[0].code, "data-chunk-limit");
}

#[test]
fn threads_share_the_chunks_and_change_no_report() {
    let whole = include_bytes!("../../../../fixtures/filters_large_chunks.h5");
    let many = h5wire_file::File::from_bytes(whole).unwrap().dataset("many").unwrap();
    let (mut damaged, mut hit) = (whole.to_vec(), 0);
    let mut damage = |range: h5wire_file::StoredRange| {
        damaged[range.offset as usize] = 0;
        hit += 1;
    };
    many.slice("37::5").unwrap().for_each_range(|range| range.map(&mut damage)).unwrap();

    let threads_seen = Arc::new(Mutex::new(HashSet::new()));
    let check = |bytes: &[u8], work, threads| {
        let seen = threads_seen.clone();
        let options = options(|options| (options.deep, options.policy.max_work) = (true, work));
        let validator = Validator::new(options).threads(threads).codecs(move || {
            seen.lock().unwrap().insert(std::thread::current().id());
            h5wire_codecs::Codecs::new()
        });
        validator.check(bytes).unwrap()
    };
    let report = check(&damaged, WorkLimit::ByFileSize, 3);
    assert_eq!((report.verdict, report.findings.len()), (Verdict::Corrupt, hit));
    assert!(threads_seen.lock().unwrap().len() > 1);

    // The limits end the check before, in and behind the data chunks.
    for work in (10..22).map(|power| WorkLimit::Fixed(3 << power)) {
        for bytes in [&whole[..], &damaged] {
            assert_eq!(
                format!("{:?}", check(bytes, work, 3)),
                format!("{:?}", check(bytes, work, 1))
            );
        }
    }
}
