//! Virtual datasets against their sources in the same file, each as libhdf5 2.0.0 reads it.

use h5wire::message::MessageKind as Kind;
use h5wire_check::{Options, Policy, Validator, Verdict};
use h5wire_file::{Resolved, Resolver};
use h5wire_reader::Source;

use crate::dataset::*;
use crate::image::{Image, message};
use crate::inventory::refusals;

const FLOAT: [u32; 5] = [0x1f_2011, 4, 32 << 16, 0x1700_0817, 127];
const STRING: [u32; 2] = [0x13, 1];

/// A file, a path in it, the source's selection and the virtual one.
type Mapping<'a> = (&'a str, &'a str, &'a [u32], &'a [u32]);

/// A regular hyperslab of single elements: a start, a stride and a count for each dimension.
fn slab(axes: &[[u32; 3]]) -> Vec<u32> {
    let axes = axes.iter().flat_map(|&[start, stride, count]| [start, stride, count, 1]);
    [2, 3, SLAB].into_iter().chain(axes).collect()
}

/// Stands for the flags, the width and the rank, which are no whole words.
const SLAB: u32 = 0;

fn encoded(selection: &[u32]) -> Vec<u8> {
    match selection {
        [2, 3, SLAB, axes @ ..] => {
            [words(&[2, 3]), vec![1, 4], words(&[axes.len() as u32 / 4]), words(axes)].concat()
        }
        _ => words(selection),
    }
}

fn heap_and_layout(address: u64, mappings: &[Mapping<'_>]) -> (Vec<u8>, Vec<u8>) {
    let mut block = [vec![0], longs(&[mappings.len() as u64])].concat();
    for (file, path, source, target) in mappings {
        block.extend(
            [format!("{file}\0{path}\0").into(), encoded(source), encoded(target)].concat(),
        );
    }
    block.extend(h5wire::lookup3(&block).to_le_bytes());
    let layout = [vec![4, 3], longs(&[address]), words(&[1])].concat();
    (collection(vec![(1, block)]), message(Kind::LAYOUT, &layout))
}

/// Where the bytes behind the root group start: a heap collection, and then `s`.
fn behind_root() -> u64 {
    Image::of("superblock_v0").bytes.len() as u64 + 16 + 80
}

/// The virtual dataset `d`. Any bytes of `source` are the header of `s`, and what it needs.
pub(crate) fn mapping(
    datatype: &[u32],
    shape: &[u64],
    mappings: &[Mapping<'_>],
    source: Vec<u8>,
) -> Image {
    let (heap, layout) = heap_and_layout(behind_root(), mappings);
    let source =
        if source.is_empty() { header(&BYTE, &[1], contiguous(u64::MAX, 1)) } else { source };
    let link = |name, at| message(Kind::LINK, &[vec![1, 0, 1, name], longs(&[at])].concat());
    let at = behind_root() + HEAP_SIZE;
    let root = [
        message(Kind::LINK_INFO, &[&[0, 0][..], &[0xff; 16]].concat()),
        link(b'd', at + source.len() as u64),
        link(b's', at),
    ];
    Image::with_root(|_| (root.concat(), [heap, source, header(datatype, shape, layout)].concat()))
}

fn compact(datatype: &[u32], shape: &[u64]) -> Vec<u8> {
    let size = shape.iter().product::<u64>() as usize * datatype[1] as usize;
    header(
        datatype,
        shape,
        message(Kind::LAYOUT, &[vec![3, 0, size as u8, 0], vec![0; size]].concat()),
    )
}

#[track_caller]
fn assert_finds(image: &Image, verdict: Verdict, codes: &[&str]) {
    let report = image.check(&Options::default());
    let found: Vec<_> = report.findings.iter().map(|finding| finding.code).collect();
    assert_eq!((report.verdict, &found[..]), (verdict, codes), "{:#?}", report.findings);
}

fn taking(selection: &[u32], source: Vec<u8>) -> Image {
    mapping(&BYTE, &[8], &[(".", "s", selection, &ALL)], source)
}

#[test]
fn a_source_must_have_the_elements() {
    let eight = slab(&[[0, 1, 8]]);
    assert_finds(&taking(&ALL, compact(&BYTE, &[2, 4])), Verdict::Valid, &[]);
    assert_finds(&taking(&eight, compact(&BYTE, &[9])), Verdict::Valid, &[]);
    for (code, image) in [
        ("mapping-mismatch", taking(&ALL, compact(&BYTE, &[5]))),
        ("mapping-mismatch", taking(&ALL, compact(&BYTE, &[9]))),
        ("mapping-mismatch", mapping(&BYTE, &[7], &[("other.h5", "s", &eight, &ALL)], Vec::new())),
        ("rank-mismatch", taking(&eight, compact(&BYTE, &[8, 2]))),
        ("outside-extent", taking(&eight, compact(&BYTE, &[7]))),
        (
            "outside-extent",
            taking(&eight, header(&BYTE, &[7], single_chunk(u64::MAX, &[7, 1], 1, None))),
        ),
    ] {
        assert_finds(&image, Verdict::Corrupt, &[code]);
    }
    let keyed =
        message(Kind::LAYOUT, &[vec![3, 2, 2], longs(&[u64::MAX]), words(&[2, 1])].concat());
    for storage in [keyed, contiguous(u64::MAX, 7)] {
        assert_finds(
            &taking(&eight, header(&BYTE, &[7], storage)),
            Verdict::Valid,
            &["outside-extent"],
        );
    }
}

/// Takes the 8 elements from the blocks with these corners.
pub(crate) fn listing(corners: &[u32]) -> Image {
    taking(&[&[2, 1, 0, 0, 1, corners.len() as u32 / 2], corners].concat(), compact(&BYTE, &[9]))
}

#[test]
fn blocks_are_counted_in_any_order() {
    assert_finds(&listing(&[5, 8, 0, 3]), Verdict::Valid, &[]);
    assert_finds(&listing(&[5, 8, 0, 2]), Verdict::Corrupt, &["mapping-mismatch"]);
    assert_finds(&listing(&[4, 7, 1, 4]), Verdict::Unsupported, &["unsorted-blocks"]);
}

#[test]
fn a_source_must_convert() {
    let record =
        |name: u8, member: &[u32]| [&[0x126, member[1], name.into(), 0, 0], member].concat();
    let array = |count| [&[0x2a, count, 1, count, 0], &BYTE[..]].concat();
    for (from, to, converts) in [
        (&FLOAT[..], &BYTE[..], true),
        (&BYTE, &[FLOAT[0], 4, 251 << 16, FLOAT[3], FLOAT[4]], false),
        (&STRING, &BYTE, false),
        (&BYTE, &STRING, false),
        (&[0x1013, 1], &STRING, false),
        (&[0x14, 1, 8 << 16], &BYTE, false),
        (&array(2), &array(3), false),
        (&record(b'a', &FLOAT), &record(b'a', &BYTE), true),
        (&record(b'a', &STRING), &record(b'b', &BYTE), true),
        (&record(b'a', &STRING), &record(b'a', &BYTE), false),
    ] {
        let image = mapping(to, &[2], &[(".", "s", &ALL, &ALL)], compact(from, &[2]));
        match converts {
            true => assert_finds(&image, Verdict::Valid, &[]),
            false => assert_finds(&image, Verdict::Corrupt, &["bad-virtual-source"]),
        }
    }
}

#[test]
fn a_source_is_a_dataset_or_absent_from_a_group() {
    let named = |path| mapping(&BYTE, &[1], &[(".", path, &ALL, &ALL)], Vec::new());
    for path in ["s", "//./s", "missing", "/missing/"] {
        assert_finds(&named(path), Verdict::Valid, &[]);
        assert_eq!(refusals(&named(path)), [""; 0]);
    }
    for path in ["/", "missing/s", "s/s", "d", "//./d"] {
        assert_finds(&named(path), Verdict::Corrupt, &["bad-virtual-source"]);
    }
}

#[test]
fn virtual_sources_must_end() {
    let (front, back) = (slab(&[[0, 1, 4]]), slab(&[[4, 1, 4]]));
    let mirrored = [(".", "s", &ALL[..], &front[..]), (".", "d", &front, &back)];
    let mirrored = mapping(&BYTE, &[8], &mirrored, compact(&BYTE, &[4]));
    assert_finds(&mirrored, Verdict::Valid, &[]);
    assert_eq!(refusals(&mirrored), ["unknown-load-size"]);

    let through = |path| {
        let size = header(&BYTE, &[8], heap_and_layout(0, &[]).1).len() as u64;
        let (heap, layout) =
            heap_and_layout(behind_root() + HEAP_SIZE + size, &[(".", path, &ALL, &ALL)]);
        taking(&ALL, [header(&BYTE, &[8], layout), heap].concat())
    };
    assert_finds(&through("missing"), Verdict::Valid, &[]);
    assert_finds(&through("d"), Verdict::Corrupt, &["bad-virtual-source"]);
}

/// Any name leads to this file.
#[derive(Clone)]
struct OneFile(Vec<u8>);

impl Source for OneFile {
    type Error = &'static str;

    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error> {
        self.0.read_at(offset, buf).or(Err("out of range"))
    }
}

impl Resolver for OneFile {
    fn resolve(&self, name: &[u8], _named_by: &[u8]) -> Resolved {
        Resolved::found(name, self.clone())
    }
}

#[test]
fn a_resolver_brings_sources_in_other_files_under_the_same_rules() {
    let eight = slab(&[[0, 1, 8]]);
    for (path, selection, source, code) in [
        ("s", &eight[..], compact(&BYTE, &[9]), None),
        ("s", &eight, compact(&BYTE, &[8, 2]), Some("rank-mismatch")),
        ("s", &ALL, compact(&BYTE, &[9]), Some("mapping-mismatch")),
        ("s", &ALL, compact(&STRING, &[8]), Some("bad-virtual-source")),
        ("/", &ALL, Vec::new(), Some("bad-virtual-source")),
    ] {
        let other = OneFile(mapping(&BYTE, &[1], &[], source).bytes);
        let image = mapping(&BYTE, &[8], &[("other.h5", path, selection, &ALL)], Vec::new());
        let report = Validator::default().resolver(other).check(&image.bytes[..]).unwrap();
        assert_eq!(report.findings.first().map(|finding| finding.code), code, "{report:#?}");
    }
}

/// Has one name, for a file that is no HDF5.
struct Damaged(Vec<u8>);

impl Resolver for Damaged {
    fn resolve(&self, name: &[u8], named_by: &[u8]) -> Resolved {
        match name == self.0 {
            true => OneFile(vec![0; 1024]).resolve(name, named_by),
            false => Resolved::absent(),
        }
    }
}

#[test]
fn a_name_is_followed_as_it_is_stored_and_not_as_it_is_shown() {
    for name in [b"plain".to_vec(), b"caf\xe9".to_vec(), vec![b'x'; 2000]] {
        let value = [b"\0", &name[..], b"\0/\0"].concat();
        let size = (value.len() as u16).to_le_bytes();
        let link = message(Kind::LINK, &[&[1, 8, 64, 1, b'l'][..], &size, &value].concat());
        let info = message(Kind::LINK_INFO, &[&[0, 0][..], &[0xff; 16]].concat());
        let image = Image::with_root(|_| ([info, link].concat(), Vec::new()));
        let report = Validator::default().resolver(Damaged(name)).check(&image.bytes[..]).unwrap();
        assert_eq!(report.findings[0].code, "bad-target", "{report:#?}");
    }
}

/// Serves `fixtures/linked`. A name is taken from that folder, whichever file has it.
struct Linked;

impl Resolver for Linked {
    fn resolve(&self, name: &[u8], named_by: &[u8]) -> Resolved {
        let name = str::from_utf8(name).unwrap().trim_start_matches("../");
        match std::fs::read(format!("{}/../../fixtures/linked/{name}", env!("CARGO_MANIFEST_DIR")))
        {
            Ok(bytes) => OneFile(bytes).resolve(name.as_bytes(), named_by),
            Err(_) => Resolved::absent(),
        }
    }
}

fn followed(name: &str) -> h5wire_check::Report {
    let image = Image::of(&format!("linked/{name}"));
    Validator::default()
        .resolver(Linked)
        .check_named(&image.bytes[..], format!("{name}.h5"))
        .unwrap()
}

#[test]
fn a_cycle_through_other_files_is_found() {
    let findings = followed("hostile").findings;
    let cycle = findings.iter().find(|it| it.message.contains("a cycle of them behind ring"));
    assert_eq!(
        cycle.map(|it| (it.code, it.path.as_deref())),
        Some(("bad-virtual-source", Some("/way out")))
    );
}

/// Among them, numbered sources of unequal size, and files that take other elements of each other.
#[test]
fn sources_that_libhdf5_reads_are_valid() {
    let report = followed("mapped");
    assert_eq!(report.verdict, Verdict::Valid, "{:#?}", report.findings);
}

#[test]
fn blocks_and_overlaps_cost() {
    let load = |mappings: &[Mapping<'_>]| {
        let image = mapping(&BYTE, &[1 << 20], mappings, Vec::new());
        image.check(&Options::new(Policy::UNTRUSTED)).inventory.load_bytes >> 20
    };
    let all = (".", "missing", &ALL[..], &ALL[..]);
    assert_eq!((load(&[all]), load(&[all; 20])), (1, 20));
    assert_eq!(load(&[(".", "missing", &ALL, &slab(&[[0, 2, 1 << 19]]))]), 33);
    let pointers = mapping(&SEQUENCE, &[1], &[all], Vec::new());
    assert_eq!(refusals(&pointers), ["unknown-load-size"]);
}
