//! What a file reaches for, and what the policies make of it.

use h5wire::message::MessageKind;
use h5wire_check::{Inventory, Options, Policy, Target, Verdict};

use crate::dataset::*;
use crate::image::{Image, message, options};

fn inventory(fixture: &str) -> Inventory {
    Image::of(fixture).check(&Options::default()).inventory
}

fn names(targets: &[Target]) -> Vec<(&str, &str, Option<&str>)> {
    targets.iter().map(|t| (t.path.as_str(), t.file.as_str(), t.target.as_deref())).collect()
}

pub(crate) fn refusals(image: &Image) -> Vec<&'static str> {
    let report = image.check(&Options::new(Policy::UNTRUSTED));
    assert_eq!(report.verdict == Verdict::Refused, !report.findings.is_empty());
    let mut codes: Vec<_> = report.findings.iter().map(|finding| finding.code).collect();
    codes.dedup();
    codes
}

#[test]
fn lists_what_lies_outside() {
    let links = inventory("links_v2");
    let link = ("/external/elsewhere", "other.h5", Some("/some/object"));
    assert_eq!(names(&links.external_links), [link]);
    assert_eq!((links.user_links[0].path.as_str(), links.user_links[0].id), ("/user", 200));

    let parts = [("/external", "a.raw", None), ("/external", "b.raw", None)];
    assert_eq!(names(&inventory("layouts_latest").external_storage), parts);

    let source = ("/repeated names", "b.h5", Some("/detector/frames of one module"));
    assert!(names(&inventory("virtual_v1").virtual_sources).contains(&source));

    let [plugin] = &inventory("filters_v2").plugin_filters[..] else { panic!() };
    assert_eq!((plugin.path.as_str(), plugin.id, plugin.name.as_str()), ("/lzf", 32000, "lzf"));
}

#[test]
fn sizes_are_those_that_libhdf5_gives() {
    let text = std::fs::read(crate::image::fixtures().join("example.json")).unwrap();
    let expected: serde_json::Value = serde_json::from_slice(&text).unwrap();
    let objects = expected["objects"].as_array().unwrap();
    let temperature = objects.iter().find(|object| object["path"] == "/run/temperature").unwrap();
    let chunks = temperature["chunks"].as_array().unwrap();
    let stored: u64 = chunks.iter().map(|chunk| chunk[2].as_u64().unwrap()).sum();

    let all = inventory("example");
    let cost = all.datasets.iter().find(|cost| cost.path == "/run/temperature").unwrap();
    assert_eq!((cost.declared_bytes, cost.stored_bytes), (40 * 30 * 4, stored));
    let plain = 40 * 8 + 30 * 18;
    assert_eq!((all.declared_bytes, all.stored_bytes), (4800 + plain, stored + plain));
    assert_eq!(all.objects, objects.len() as u64);
}

#[test]
fn the_untrusted_policy_passes_gzip_and_refuses_what_leaves_the_file() {
    assert_eq!(refusals(&Image::of("example")), [""; 0]);
    for fixture in ["links_v1", "layouts_latest"] {
        assert_eq!(refusals(&Image::of(fixture)), ["reaches-outside"], "{fixture}");
    }
    assert_eq!(refusals(&Image::of("virtual_v0")), ["unknown-load-size", "reaches-outside"]);
    assert_eq!(refusals(&Image::of("filters_v1")), ["needs-plugin"]);
}

/// A file in which only a dataset's reference leads to `header`.
fn hiding(header: &[u8]) -> Image {
    let mut reference = 0;
    let image = dataset(&OBJECT_REFERENCE, &[1], &[&[0; 8], header].concat(), |address| {
        reference = address;
        contiguous(address, 8)
    });
    image.set(reference, longs(&[reference + 8]))
}

#[test]
fn a_policy_sees_what_only_a_dataset_refers_to() {
    let of_size = |size| hiding(&header(&BYTE, &[size], contiguous(u64::MAX, size)));
    assert_eq!(refusals(&of_size(100)), [""; 0]);
    assert_eq!(refusals(&of_size(1 << 40)), ["load-size-limit", "expansion-limit"]);
    assert_eq!(of_size(1 << 40).check(&Options::default()).inventory.declared_bytes, 8);
}

#[test]
fn a_fault_behind_a_reference_hides_nothing_from_a_policy() {
    let image = hiding(&header(&BYTE, &[1 << 40], contiguous(0, 1 << 40)));
    assert_eq!(refusals(&image), ["out-of-bounds"]);
    let report = image.check(&options(|options| options.deep = true));
    assert_eq!((report.valid, report.findings[0].code), (true, "out-of-bounds"));
}

/// A file in which only a region reference inside a compound leads to a vast dataset. Each of
/// `selections` is in a heap object of index 1.
fn hiding_behind_region(selections: &[&[u32]]) -> Image {
    let compound = [&[0x126, 12, b'r'.into(), 0, 0], &REGION_REFERENCE[..]].concat();
    let vast = header(&BYTE, &[1 << 40], contiguous(u64::MAX, 1 << 40));
    with_heap(&compound, &[1], |heap| {
        let target = longs(&[heap + HEAP_SIZE + 12]);
        let objects = selections.iter().map(|region| (1, [&target[..], &words(region)].concat()));
        let data = [longs(&[heap]), words(&[1]), vast.clone()].concat();
        (objects.collect(), data, contiguous(heap + HEAP_SIZE, 12))
    })
}

#[test]
fn a_damaged_region_reference_still_leads_to_its_object() {
    for selections in [&[&ALL[..]][..], &[&[9, 1, 0, 0]], &[&ALL, &ALL]] {
        let report = hiding_behind_region(selections).check(&Options::new(Policy::UNTRUSTED));
        assert!(!report.valid);
        assert_eq!(report.inventory.declared_bytes, (1 << 40) + 12, "{selections:?}");
    }
}

#[test]
fn a_name_that_was_cut_says_so() {
    let name = "x".repeat(2000);
    let image = Image::with_root(|_| {
        let target = [b"\0", name.as_bytes(), b"\0/\0"].concat();
        let link = [&b"\x01\x08\x40\x01e"[..], &(target.len() as u16).to_le_bytes(), &target];
        let info = message(MessageKind::LINK_INFO, &[&[0, 0][..], &[0xff; 16]].concat());
        ([info, message(MessageKind::LINK, &link.concat())].concat(), Vec::new())
    });
    let links = image.check(&Options::default()).inventory.external_links;
    assert_eq!(links[0].file, format!("{}…", &name[..1024]));
}
