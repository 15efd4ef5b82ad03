//! What a report says was not checked, and how plainly.

use h5wire::message::MessageKind;
use h5wire_check::{DataCheck, FilterId, Options, Policy, Report, Validator, Verdict};
use h5wire_codecs::Codecs;

use crate::dataset::*;
use crate::image::{Image, options};

fn deep() -> Options {
    options(|options| options.deep = true)
}

fn data(report: &Report, path: &str) -> DataCheck {
    report.inventory.datasets.iter().find(|dataset| dataset.path == path).unwrap().data
}

#[test]
fn data_is_verified_only_by_a_checksum() {
    let image = Image::of("filters_v2");
    let shallow = image.check(&Options::default());
    assert_eq!(shallow.coverage.not_read.bytes, shallow.inventory.stored_bytes);
    assert_eq!(shallow.coverage.verified.datasets, 0);

    let report = image.check(&deep());
    assert_eq!(data(&report, "/fletcher32"), DataCheck::Verified);
    assert_eq!(data(&report, "/deflate"), DataCheck::Verified);
    let lzf = if cfg!(feature = "codecs") { DataCheck::NoChecksum } else { DataCheck::NotDecoded };
    assert_eq!(data(&report, "/lzf"), lzf);
    let all = report.coverage;
    let bytes = all.verified.bytes + all.no_checksum.bytes + all.not_decoded.bytes;
    assert_eq!(bytes, report.inventory.stored_bytes);

    let with_codecs = Validator::new(deep()).codecs(Codecs::new);
    assert_eq!(data(&with_codecs.check(&image.bytes[..]).unwrap(), "/lzf"), DataCheck::NoChecksum);
    let offset = image.first_chunk_of("lzf");
    let report = with_codecs.check(&image.set(offset, [0xff, 0xff, 0xff]).bytes[..]).unwrap();
    assert_eq!((report.verdict, data(&report, "/lzf")), (Verdict::Corrupt, DataCheck::Damaged));
}

#[test]
fn a_blosc_header_that_its_plugin_refuses_is_damage() {
    let verdict = |[version, compressor, flags]: [u8; 3]| {
        let stored = [vec![version, compressor, flags, 1], words(&[4, 4, 28, 20, 4, 0])].concat();
        let image = dataset(&BYTE, &[4], &stored, |address| {
            let layout = single_chunk(address, &[4, 1], 1, Some((28, 0)));
            [pipeline(&[(32001, &[2, 2, 1, 4])]), layout].concat()
        });
        Validator::new(deep()).codecs(Codecs::new).check(&image.bytes[..]).unwrap().verdict
    };
    assert_eq!(verdict([2, 1, 0]), Verdict::Valid);
    assert_eq!([[5, 1, 0], [2, 2, 0], [2, 1, 8]].map(verdict), [Verdict::Corrupt; 3]);
}

#[test]
fn a_checksum_behind_an_unknown_filter_is_verified() {
    const UNKNOWN: (u16, &[u32]) = (200, &[]);
    let zlib = |last| vec![0x78, 0x9c, 0x63, 0, 0, 0, 1, 0, last];
    let cases: [(&[_], _, _); 3] = [
        (&[UNKNOWN, (3, &[])], vec![0; 6], vec![1, 0, 0, 0, 0, 0]),
        (&[UNKNOWN, (3, &[]), (2, &[2])], vec![0; 6], vec![1, 0, 0, 0, 0, 0]),
        (&[UNKNOWN, (1, &[6])], zlib(1), zlib(2)),
    ];
    for (filters, right, wrong) in cases {
        for (stored, expected) in [(right, DataCheck::NotDecoded), (wrong, DataCheck::Damaged)] {
            let image = dataset(&BYTE, &[9], &stored, |address| {
                let layout = single_chunk(address, &[9, 1], 1, Some((stored.len() as u64, 0)));
                [pipeline(filters), layout].concat()
            });
            assert_eq!(data(&image.check(&deep()), "/d"), expected, "{filters:?}");
        }
    }
}

#[test]
fn an_allowed_filter_must_not_hide_references() {
    let untrusted = Validator::new(Options::new(Policy::UNTRUSTED)).allow_filters([FilterId(200)]);
    let verdict = |datatype: &[u32], id| {
        untrusted.check(&filtered(datatype, &[(id, &[])], 0).bytes[..]).unwrap().verdict
    };
    assert_eq!(verdict(&BYTE, 200), Verdict::Valid);
    assert_eq!(verdict(&BYTE, 201), Verdict::Refused);
    assert_eq!(verdict(&OBJECT_REFERENCE, 200), Verdict::Unsupported);
}

#[test]
fn the_inventory_is_partial_if_anything_could_hide() {
    let is_partial = |image: Image, options| image.check(&options).inventory.partial;
    assert!(!is_partial(Image::of("example"), deep()));
    assert!(!is_partial(Image::of("superblock_v3").flip(44), deep()));
    assert!(is_partial(
        Image::of("example").message("run/time", MessageKind::LAYOUT, 0, 9),
        deep()
    ));
    assert!(is_partial(Image::of("example"), options(|it| it.policy.max_objects = Some(2))));
    assert!(is_partial(Image::of("datatypes_v3"), Options::default()));
    assert!(!is_partial(Image::of("datatypes_v3"), deep()));
}

#[test]
fn a_cut_file_points_at_the_cut() {
    let mut image = Image::of("example");
    let end = image.bytes.len() - 2000;
    image.bytes.truncate(end);
    let finding = &image.check(&Options::default()).findings[0];
    assert_eq!((finding.code, finding.offset, finding.size), ("file-truncated", end as u64, 2000));
    assert!(finding.message.contains("2.0 KiB (2000 bytes)"), "{}", finding.message);
}

#[test]
fn a_refusal_names_the_costliest_dataset_and_its_option() {
    let report = Image::of("example").check(&options(|it| it.policy.max_load_bytes = Some(1)));
    let finding = &report.findings[0];
    assert_eq!(finding.option, Some("max_load_bytes"));
    assert_eq!(finding.path.as_deref(), Some("/run/temperature"));
    assert!(finding.message.starts_with("expected at most 1 byte to"), "{}", finding.message);
}
