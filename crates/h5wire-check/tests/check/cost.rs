//! What a file costs to load, and the ways in which a small one can cost much.

use h5wire::message::MessageKind as Kind;
use h5wire_check::{Options, Policy, Verdict};

use crate::dataset::*;
use crate::image::{Image, message};
use crate::inventory::refusals;

const NONE: [&str; 0] = [];

fn load_bytes(image: &Image) -> u64 {
    image.check(&Options::new(Policy::UNTRUSTED)).inventory.load_bytes
}

#[test]
fn a_small_file_that_declares_much_is_refused() {
    let of_size = |size| dataset(&BYTE, &[size], &[], |_| contiguous(u64::MAX, size));
    assert_eq!(refusals(&of_size(64 << 20)), NONE);
    assert_eq!(refusals(&of_size((64 << 20) + 1)), ["expansion-limit"]);
    assert_eq!(refusals(&of_size(1 << 40)), ["load-size-limit", "expansion-limit"]);
    assert!(of_size(1 << 40).check(&Options::default()).valid);
}

#[test]
fn each_chunk_of_the_grid_costs_even_if_it_is_not_written() {
    let in_chunks = |size| {
        let layout = [vec![3, 2, 2], longs(&[u64::MAX]), words(&[size, 1])].concat();
        dataset(&BYTE, &[1 << 20], &[], |_| message(Kind::LAYOUT, &layout))
    };
    assert_eq!(load_bytes(&in_chunks(400_000)), (1 << 20) + 3 * 4096);
    assert_eq!(refusals(&in_chunks(400_000)), NONE);
    assert_eq!(refusals(&in_chunks(1)), ["expansion-limit"]);
}

#[test]
fn a_variable_length_fill_value_costs_for_each_unwritten_element() {
    let filled = |count: u64, is_written: bool| {
        with_heap(&SEQUENCE, &[count], |heap| {
            let fill = [vec![3, 0x2a], words(&[16, 1000]), longs(&[heap]), words(&[1])].concat();
            let data = vec![0; if is_written { 16 * count as usize } else { 0 }];
            let address = if is_written { heap + HEAP_SIZE } else { u64::MAX };
            let messages = [message(Kind::FILL_VALUE, &fill), contiguous(address, 16 * count)];
            (vec![(1, vec![7; 1000])], data, messages.concat())
        })
    };
    assert_eq!(load_bytes(&filled(10, true)), 1000 + 10 * 16);
    assert_eq!(load_bytes(&filled(10, false)), 1000 + 10 * (16 + 1000));
    assert_eq!(refusals(&filled(1 << 20, false)), ["expansion-limit"]);
}

/// The virtual dataset `d`, which maps all of a dataset in its own file.
fn mapping(datatype: &[u32], source: &str) -> Image {
    with_heap(datatype, &[1], |heap| {
        let names = format!(".\0{source}\0").into_bytes();
        let mut block = [vec![0], longs(&[1]), names, words(&ALL), words(&ALL)].concat();
        block.extend(h5wire::lookup3(&block).to_le_bytes());
        let layout = [vec![4, 3], longs(&[heap]), words(&[1])].concat();
        (vec![(1, block)], Vec::new(), message(Kind::LAYOUT, &layout))
    })
}

#[test]
fn a_mapping_inside_the_file_must_cost_what_it_declares() {
    assert_eq!(refusals(&mapping(&BYTE, "missing")), NONE);
    let renamed = |image: Image| {
        let name = image.find(b"\x01\x00\x01d") + 3;
        image.set(name, b"%")
    };
    let hidden = [
        mapping(&BYTE, "d"),
        mapping(&BYTE, "//./d"),
        renamed(mapping(&BYTE, "%%")),
        mapping(&BYTE, "/"),
        mapping(&SEQUENCE, "missing"),
    ];
    for image in hidden {
        assert_eq!(refusals(&image), ["unknown-load-size"]);
        assert!(image.check(&Options::default()).valid);
    }
    let report = Image::of("virtual_v0").check(&Options::new(Policy::UNTRUSTED));
    let unknown = report.findings.iter().filter(|finding| finding.code == "unknown-load-size");
    let paths: Vec<_> = unknown.map(|finding| finding.path.as_deref().unwrap()).collect();
    assert_eq!(paths, ["/unlimited"]);
}

#[test]
fn a_policy_decodes_what_was_compressed_twice() {
    const DEFLATE: (u16, &[u32]) = (1, &[1]);
    const SZIP: (u16, &[u32]) = (4, &[0; 4]);
    let verdict = |filters: &[_], mask| {
        filtered(&BYTE, filters, mask).check(&Options::new(Policy::UNTRUSTED)).verdict
    };
    assert_eq!(verdict(&[DEFLATE], 0), Verdict::Valid);
    assert_eq!(verdict(&[DEFLATE, DEFLATE], 1), Verdict::Valid);
    assert_eq!(verdict(&[DEFLATE, DEFLATE], 0), Verdict::Corrupt);
    assert_eq!(verdict(&[SZIP, DEFLATE], 0), Verdict::Unsupported);
}
