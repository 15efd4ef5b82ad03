//! What a deep check decodes and follows, and what it leaves.

use h5wire_check::{Policy, Report, Verdict};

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
            let expected = if [0, 3].contains(&wrong) { Verdict::Corrupt } else { Verdict::Valid };
            assert_eq!(deep(&image).0, expected, "element {wrong}, filtered: {is_filtered}");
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
    let missing = vec!["missing-filter"];
    assert_eq!(deep(&filtered(&BYTE, &[NBIT], 0)), (Verdict::Valid, missing.clone()));
    assert_eq!(deep(&filtered(&OBJECT_REFERENCE, &[NBIT], 0)), (Verdict::Unsupported, missing));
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
