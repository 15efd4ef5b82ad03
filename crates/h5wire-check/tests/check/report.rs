//! Verdicts, the places of findings, and the byte map.

use std::cell::Cell;

use h5wire::Structure;
use h5wire::message::MessageKind;
use h5wire_check::{Options, Policy, Severity, Verdict, WorkLimit, check};
use h5wire_reader::Source;

use crate::image::{Image, fixtures, options};

fn every_fixture() -> impl Iterator<Item = (String, Image)> {
    let paths = std::fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "h5")).map(|path| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        (name.to_owned(), Image::of(name))
    })
}

#[test]
fn what_libhdf5_wrote_is_valid_without_a_warning() {
    for (name, image) in every_fixture() {
        assert_eq!(image.check(&Options::default()).findings, [], "{name}");
        let deep = image.check(&options(|options| options.deep = true));
        assert_eq!((deep.valid, deep.verdict), (true, Verdict::Valid), "{name}");
        assert!(deep.findings.iter().all(|finding| finding.code == "missing-filter"), "{name}");
    }
}

#[test]
fn the_byte_map_is_ordered_and_disjoint_and_knows_each_checksum() {
    for (name, Image { bytes, map, .. }) in every_fixture() {
        let ends = map.regions.iter().map(|region| region.offset + region.size);
        let starts = map.regions.iter().skip(1).map(|region| region.offset);
        assert!(
            ends.zip(starts.chain([bytes.len() as u64])).all(|(end, next)| end <= next),
            "{name}"
        );
        for checksum in &map.checksums {
            let stored = &bytes[checksum.offset as usize..][..4];
            assert_eq!(checksum.compute(&bytes).unwrap().to_le_bytes(), stored, "{name}");
        }
    }
}

#[test]
fn every_checksum_is_verified() {
    for (name, image) in every_fixture().filter(|(_, image)| image.bytes.len() < 25_000) {
        let mut damaged = image.bytes.clone();
        image.map.checksums.iter().for_each(|checksum| damaged[checksum.offset as usize] ^= 1);
        let report = check(&damaged[..], &Options::default()).unwrap();
        let found = report.findings.iter().map(|finding| (finding.code, finding.offset));
        let expected = image.map.checksums.iter().map(|checksum| ("bad-checksum", checksum.offset));
        assert!(found.eq(expected), "{name}: {:#?}", report.findings);
    }
}

#[test]
fn every_truncation_is_corrupt() {
    let Image { bytes, .. } = Image::of("superblock_v3");
    for len in (0..bytes.len()).step_by(7) {
        let verdict = check(&bytes[..len], &Options::default()).unwrap().verdict;
        assert_eq!(verdict, Verdict::Corrupt, "{len} bytes");
    }
}

#[test]
fn one_fault_hides_no_other_and_each_names_its_object() {
    let image = Image::of("example").message("run/time", MessageKind::LAYOUT, 0, 9);
    let layout = image.changed;
    let image = image.message("instrument/probes", MessageKind::DATASPACE, 0, 7);
    let report = image.check(&Options::default());
    let found: Vec<_> =
        report.findings.iter().map(|f| (f.path.as_deref(), f.offset, f.size)).collect();
    assert_eq!(
        found,
        [(Some("/instrument/probes"), image.changed, 1), (Some("/run/time"), layout, 1)]
    );
    assert_eq!(report.findings[1].structure, Structure::Layout);
    assert!(report.findings[1].message.ends_with("(found 9)"));
    assert_eq!(report.inventory.datasets[0].path, "/run/temperature");
}

#[test]
fn a_broken_heap_is_one_finding_however_many_values_it_holds() {
    let image = Image::of("example").field(Structure::GlobalHeap, 0, 4, 9);
    let codes: Vec<_> = image.check(&Options::default()).findings.iter().map(|f| f.code).collect();
    assert_eq!(codes, ["bad-version"]);
}

#[test]
fn a_fault_of_a_whole_structure_covers_it() {
    let report = Image::of("superblock_v3")
        .field(Structure::Superblock, 0, 11, 1)
        .check(&Options::default());
    assert_eq!((report.findings[0].offset, report.findings[0].size), (0, 48));
}

#[test]
fn the_gravest_finding_gives_the_verdict() {
    let untrusted = Options::new(Policy::UNTRUSTED);
    let wide = Image::of("links_v1").field(Structure::Superblock, 0, 13, 16);
    assert_eq!(wide.check(&untrusted).verdict, Verdict::Unsupported);
    assert_eq!(Image::of("links_v2").check(&untrusted).verdict, Verdict::Refused);
    let both = Image::of("links_v2").flip(44).check(&untrusted);
    assert_eq!((both.valid, both.verdict), (false, Verdict::Corrupt));
    assert_eq!(both.findings.last().unwrap().severity, Severity::Refusal);
}

#[test]
fn only_a_deep_check_looks_at_elements() {
    let deep = options(|options| options.deep = true);
    let image = Image::of("datatypes_v3");
    let element = image.map.regions.iter().find(|region| {
        let address = image.file().object("sequence").unwrap().address();
        (region.structure, region.object_address) == (Structure::ContiguousData, Some(address))
    });
    let length = element.unwrap().offset;
    let image = image.set(length, [200]);
    assert!(image.check(&Options::default()).valid);
    let finding = &image.check(&deep).findings[0];
    assert_eq!((finding.code, finding.offset), ("bad-heap-object", length));
}

#[test]
fn a_deep_check_sets_no_memory_aside_for_a_chunk_shape_that_the_data_cannot_fill() {
    let image = Image::of("filters_v1");
    let layout = image.file().object("deflate").unwrap().message(MessageKind::LAYOUT);
    let stored_dims = layout.unwrap().unwrap().body().offset() + 11;
    let tree = image.map.regions.iter().find(|region| {
        let address = image.file().object("deflate").unwrap().address();
        (region.structure, region.object_address) == (Structure::BTree1Node, Some(address))
    });
    let entries = tree.unwrap().offset + 6;
    let image = image.set(stored_dims, (1u32 << 24).to_le_bytes()).set(entries, [1]);
    let report = image.check(&options(|options| {
        options.deep = true;
        options.policy.max_work = WorkLimit::Fixed(1 << 20);
    }));
    let codes = report.findings.iter().map(|finding| finding.code);
    assert!(codes.filter(|&code| code != "missing-filter").eq(["bad-data-chunk-size"]));
}

struct Failing<'a> {
    bytes: &'a [u8],
    reads_left: Cell<u32>,
}

impl Source for Failing<'_> {
    type Error = &'static str;

    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error> {
        self.reads_left.set(self.reads_left.get().checked_sub(1).ok_or("unplugged")?);
        self.bytes.read_at(offset, buf).or(Err("out of range"))
    }
}

#[test]
fn a_device_error_is_never_a_verdict() {
    let (image, deep) = (Image::of("example"), options(|options| options.deep = true));
    let run = |reads| check(&Failing { bytes: &image.bytes, reads_left: Cell::new(reads) }, &deep);
    let first_other = (0..).step_by(5).map(run).find(|outcome| *outcome != Err("unplugged"));
    assert_eq!(first_other, Some(Ok(image.check(&deep))));
}
