//! A file for each finding code, held against the table in docs/findings.md.

use std::collections::BTreeMap;

use h5wire::Reason;
use h5wire::Structure::*;
use h5wire::message::MessageKind as Kind;
use h5wire_check::{Policy, Report, WorkLimit, check};
use h5wire_reader::Source;

use crate::dataset::{ALL, BYTE, words};
use crate::image::{DRIVER_ADDRESS, END_OF_FILE, Image, fixtures, message, options};

/// What only a caller's own request can cause.
const NEVER_FOUND: &[Reason] = &[
    Reason::LeftOut,
    Reason::VirtualData,
    Reason::ExternalData,
    Reason::ExternalLink,
    Reason::NumberFormat,
    Reason::SoftLinks,
    Reason::HeapSearches,
    Reason::RepeatedValues,
    Reason::FilterParameters,
    Reason::BufferTooSmall,
    Reason::NoSuchLink,
    Reason::NoSuchAttribute,
    Reason::NoSuchField,
    Reason::NotAGroup,
    Reason::NotADataset,
    Reason::NotChunked,
    Reason::WrongType,
    Reason::NotOneValue,
    Reason::ValueRange,
    Reason::Unbounded,
];

fn of(fixture: &str) -> Image {
    Image::of(fixture)
}

/// One wrong field each, under a right checksum.
fn wrong_fields() -> Vec<(&'static str, Image)> {
    let (v1, v2, dense) = ("attributes_v1", "attributes_v2", "attributes_dense");
    let (old_chunks, chunks) = ("chunks_btree_v1", "chunks_layout_v4");
    vec![
        ("not-hdf5", of(v1).field(Superblock, 0, 0, 0x88)),
        ("bad-field-width", of(v1).field(Superblock, 0, 13, 3)),
        ("wide-addresses", of(v1).field(Superblock, 0, 13, 16)),
        ("bad-parameter", of(v1).field(Superblock, 0, 18, 0)),
        ("not-closed", of("superblock_v3").field(Superblock, 0, 11, 1)),
        ("link-count", of(v1).field(ObjectHeader, 0, 4, 0)),
        ("bad-message-count", of(v1).field(ObjectHeader, 0, 2, 0)),
        ("bad-header-chunk-size", of(v1).message("/", Kind::CONTINUATION, 8, 0)),
        ("bad-flags", of(dense).field(ObjectHeader, 0, 5, 0xff)),
        ("bad-message-size", of(dense).field(ObjectHeader, 0, 77, 0x8f)),
        ("missing-message", of(dense).field(ObjectHeader, 0, 7, 0)),
        ("unknown-message", of(dense).field(ObjectHeader, 0, 35, 0x86)),
        ("bad-gap", of(v2).field(ObjectHeader, 0, 122, 0)),
        ("bad-thresholds", of("header_continuations_v2").field(ObjectHeader, 1, 6, 0)),
        ("truncated", of(dense).message("/", Kind::LINK, 2, 0xff)),
        ("bad-name", of(dense).message("/", Kind::LINK, 3, b'/')),
        ("undefined-address", of(dense).message("/", Kind::LINK_INFO, 2, 0)),
        ("bad-rank", of(old_chunks).message("rank_3", Kind::LAYOUT, 2, 0xff)),
        ("bad-data-chunk-shape", of(old_chunks).message("shrunk", Kind::LAYOUT, 11, 0)),
        ("bad-fill-size", of(chunks).message("fixed_array_below_max", Kind::FILL_VALUE, 2, 1)),
        ("dimension-above-maximum", of("example").message("run/time", Kind::DATASPACE, 8, 41)),
        ("bad-storage-size", of("example").message("run/time", Kind::LAYOUT, 11, 0)),
        ("out-of-bounds", of("example").message("run/time", Kind::LAYOUT, 5, 1)),
        ("bad-type-size", of("example").message("run/time", Kind::DATATYPE, 4, 0)),
        ("bad-type-bits", of("example").message("run/time", Kind::DATATYPE, 15, 60)),
        ("bad-type-member", of("example").message("instrument/probes", Kind::DATATYPE, 16, 1)),
        ("overlap", of("datatypes_v5").message("bitfield", Kind::LAYOUT, 3, 6)),
        ("dangling-reference", of("references_revised").message("/", Kind::ATTRIBUTE, 45, 0xff)),
        ("bad-signature", of(dense).field(FractalHeap, 0, 0, 0)),
        ("bad-version", of(dense).field(BTree2Header, 0, 4, 0xff)),
        ("bad-class", of(dense).field(BTree2Header, 1, 5, 7)),
        ("bad-back-pointer", of(dense).field(HeapIndirectBlock, 0, 5, 0x31)),
        ("bad-creation-order", of(dense).field(BTree2Node, 10, 8, 0)),
        ("bad-name-hash", of(chunks).field(BTree2Node, 0, 138, 0xff)),
        ("bad-index-count", of(chunks).field(FixedArray, 0, 8, 0x3c)),
        ("bad-node-size", of("example").field(SymbolNode, 2, 6, 33)),
        ("bad-node-level", of(old_chunks).field(BTree1Node, 27, 5, 2)),
        ("bad-key-order", of("datatypes_v1").field(BTree1Node, 0, 40, 0)),
        ("bad-data-chunk-key", of("filters_v1").field(BTree1Node, 3, 112, 3)),
        ("bad-data-chunk-size", of("chunks_layout_v5").field(BTree2Node, 2, 14, 0)),
        ("bad-heap-id", of(v1).field(SymbolNode, 0, 48, 0xff)),
        ("bad-free-list", of(v1).field(LocalHeapData, 1, 8, 0)),
        ("bad-heap-object", of("virtual_v0").field(GlobalHeap, 0, 33, 0)),
        ("empty-block-list", of("virtual_v0").field(GlobalHeap, 0, 254, 0)),
        ("block-ends-before-start", of("virtual_v0").field(GlobalHeap, 0, 966, 4)),
        ("overflow", of("virtual_v0").field(GlobalHeap, 0, 478, 0xfe)),
        ("bad-stride", of("virtual_v1").field(GlobalHeap, 0, 293, 7)),
        ("bad-mapping-name", of("virtual_v1").field(GlobalHeap, 0, 644, 8)),
        ("mapping-mismatch", of("virtual_v1").field(GlobalHeap, 0, 598, 0x21)),
        ("outside-extent", of("virtual_v1").field(GlobalHeap, 0, 85, 7)),
        ("rank-mismatch", of("virtual_v1").message("whole", Kind::DATASPACE, 1, 1)),
    ]
}

/// Replaces the start of the first occurrence of `old`.
fn replace(fixture: &str, old: &[u8], new: &[u8]) -> Image {
    let image = of(fixture);
    let offset = image.find(old);
    image.set(offset, new)
}

fn root_with(messages: &[Vec<u8>]) -> Image {
    Image::with_root(|_| (messages.concat(), Vec::new()))
}

fn continuation(address: u64, length: u64) -> Vec<u8> {
    message(Kind::CONTINUATION, &[address, length].map(u64::to_le_bytes).concat())
}

/// More chains of header chunks side by side than a walk remembers, and too long to rescan.
fn tangled_header() -> Image {
    let (chains, size) = (9, 24);
    Image::with_root(|start| {
        let link = |nth: u64| continuation(start + (nth + chains) * size, size);
        let mut rest: Vec<u8> = (chains..300 * chains).flat_map(link).collect();
        rest.resize(rest.len() + (chains * size) as usize, 0);
        ((0..chains).flat_map(link).collect(), rest)
    })
}

/// A shared datatype message that points to the header at `address`.
fn own_datatype(address: u64) -> Vec<u8> {
    let mut pointer = message(Kind::DATATYPE, &[&[2, 0], &address.to_le_bytes()[..]].concat());
    pointer[4] = 0x02;
    pointer
}

fn cache_image() -> Image {
    let image = of("free_space_persistent");
    let file = image.file();
    let extension = file.object_at(file.superblock().unwrap().extension_address().unwrap());
    let body = extension.unwrap().message(Kind::FILE_SPACE_INFO).unwrap().unwrap().body().offset();
    let envelope =
        if image.bytes[body as usize - 4] == Kind::FILE_SPACE_INFO.0 as u8 { 4 } else { 8 };
    image.set(body - envelope, [Kind::CACHE_IMAGE.0 as u8]).set(body, [0])
}

fn built_files() -> Vec<(&'static str, Image)> {
    let sequences = words(&[0x19, 16]).repeat(40);
    let deep_type = [sequences, words(&[0x10, 1, 8 << 16])].concat();
    let mut required = message(Kind(0x99), &[]);
    required[4] = 0x80;
    let soft_link = message(Kind::LINK, b"\x01\x08\x01\x01a\x01\x00b");
    let driver = [&[0; 8][..], b"NCSAfami"].concat();
    let (unlimited, three) = (u64::MAX.to_le_bytes(), 3u64.to_le_bytes());
    let mut longer = of("example");
    longer.bytes.push(0);
    let mut shorter = of("example");
    shorter.bytes.pop();
    vec![
        ("bad-checksum", of("superblock_v3").flip(44)),
        ("trailing-bytes", longer),
        ("file-truncated", shorter),
        ("unsorted-blocks", crate::sources::listing(&[4, 7, 1, 4])),
        ("cycle", Image::with_root(|start| (own_datatype(start - 16), Vec::new()))),
        ("misplaced-message", root_with(&[message(Kind::REFERENCE_COUNT, &[0, 2, 0, 0, 0])])),
        ("unknown-required-message", root_with(&[required])),
        ("duplicate-name", root_with(&[soft_link.clone(), soft_link])),
        ("datatype-too-deep", root_with(&[message(Kind::DATATYPE, &deep_type)])),
        ("header-too-tangled", tangled_header()),
        ("multi-file-driver", of("superblock_v0").append(DRIVER_ADDRESS, &driver)),
        (
            "bad-virtual-source",
            crate::sources::mapping(&BYTE, &[1], &[(".", "/", &ALL, &ALL)], Vec::new()),
        ),
        ("cache-image", cache_image()),
        ("filtered-heap", of("attributes_dense").field(FractalHeap, 0, 7, 1)),
        ("bad-mapping-pattern", replace("virtual_v0", b"b.h5", b"%x")),
        ("bad-unlimited", replace("virtual_v0", &[unlimited, three].concat(), &[0xff; 16])),
        (
            "mapping-with-points",
            replace("virtual_v0", &words(&[2, 1, 0]), &words(&[1, 1, 0, 16, 2, 1])),
        ),
    ]
}

/// A file that claims an exbibyte, of which one attribute takes nearly all.
struct Vast(Vec<u8>);

impl Source for Vast {
    type Error = ();

    fn size(&self) -> u64 {
        1 << 61
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), ()> {
        for (byte, offset) in buf.iter_mut().zip(offset..) {
            *byte = self.0.get(offset as usize).copied().unwrap_or(0);
        }
        Ok(())
    }
}

fn vast_attribute() -> Report {
    const END_OF_NEW_FILE: u64 = END_OF_FILE - 12;
    let mut image = of("attributes_dense");
    let huge = *image.map.regions.iter().find(|r| r.structure == HeapHugeObject).unwrap();
    let record = image.find(&[huge.offset, huge.size].map(u64::to_le_bytes).concat());
    let moved = [image.bytes.len() as u64, 1 << 60].map(u64::to_le_bytes).concat();
    image.bytes.extend_from_within(huge.offset as usize..(huge.offset + huge.size) as usize);
    let image = image.set(record, moved).set(END_OF_NEW_FILE, (1u64 << 61).to_le_bytes());
    check(&Vast(image.bytes), &options(|_| ())).unwrap()
}

fn reports_by_option() -> Vec<(&'static str, Report)> {
    let under = |fixture, change: fn(&mut Policy)| {
        of(fixture).check(&options(|options| {
            options.deep = true;
            change(&mut options.policy);
        }))
    };
    let damaged_chunk = |fixture, path, at| {
        let image = of(fixture);
        let offset = image.first_chunk_of(path) + at;
        image.flip(offset).check(&options(|options| options.deep = true))
    };
    vec![
        ("reaches-outside", under("links_v2", |policy| policy.allow_external = false)),
        ("needs-plugin", under("filters_v2", |policy| policy.allow_plugins = false)),
        (
            "missing-filter",
            crate::dataset::filtered(&crate::dataset::BYTE, &[(200, &[])], 0)
                .check(&options(|o| o.deep = true)),
        ),
        ("load-size-limit", under("example", |policy| policy.max_load_bytes = Some(99))),
        ("expansion-limit", under("example", |policy| policy.max_expansion_ratio = Some(0))),
        ("unknown-load-size", under("virtual_v0", |policy| policy.max_objects = Some(99))),
        ("object-limit", under("example", |policy| policy.max_objects = Some(5))),
        ("data-chunk-limit", under("example", |policy| policy.max_data_chunk_bytes = Some(399))),
        ("work-limit", under("example", |policy| policy.max_work = WorkLimit::Fixed(1000))),
        ("bad-filter-data", damaged_chunk("example", "run/temperature", 0)),
        ("bad-fletcher32", damaged_chunk("filters_v2", "fletcher32", 0)),
        ("too-large", vast_attribute()),
    ]
}

/// Each code in the docs, with the severities that its row gives.
fn documented() -> BTreeMap<String, String> {
    let page = std::fs::read_to_string(fixtures().join("../docs/findings.md")).unwrap();
    let row = |line: &str| {
        let (code, rest) = line.strip_prefix("| `")?.split_once("` | ")?;
        Some((code.to_owned(), rest.split_once(" |")?.0.to_owned()))
    };
    page.lines().filter_map(row).collect()
}

#[test]
fn one_wrong_field_is_one_finding() {
    for (code, image) in wrong_fields() {
        let report = image.check(&options(|_| ()));
        let codes: Vec<_> = report.findings.iter().map(|finding| finding.code).collect();
        assert_eq!(codes, [code], "{:#?}", report.findings);
    }
}

#[test]
fn every_documented_code_is_triggered_with_its_severity() {
    let files = wrong_fields().into_iter().chain(built_files());
    let reports = files.map(|(code, image)| (code, image.check(&options(|_| ()))));
    let mut documented = documented();
    for (code, report) in reports.chain(reports_by_option()) {
        // Only a build without codecs finds these two.
        if cfg!(feature = "codecs") && matches!(code, "cache-image" | "filtered-heap") {
            documented.remove(code).unwrap();
            continue;
        }
        let finding = report.findings.iter().find(|finding| finding.code == code);
        let finding = finding.unwrap_or_else(|| panic!("no {code} in {:#?}", report.findings));
        let severities = documented.remove(code).unwrap_or_else(|| panic!("{code} has no docs"));
        let severity = format!("{:?}", finding.severity).to_lowercase();
        assert!(severities.contains(&severity), "{code} is {severity}, not {severities}");
    }
    assert!(documented.is_empty(), "no test triggers {documented:?}");
}

#[test]
fn every_reason_that_a_file_can_cause_is_documented() {
    let documented = documented();
    for reason in Reason::ALL {
        assert_ne!(
            documented.contains_key(reason.code()),
            NEVER_FOUND.contains(reason),
            "{reason:?}"
        );
    }
}
