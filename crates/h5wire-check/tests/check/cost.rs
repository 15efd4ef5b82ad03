//! What a file costs to load, and the ways in which a small one can cost much.

use h5wire::message::MessageKind as Kind;
use h5wire_check::{Options, Policy, Verdict};

use crate::dataset::*;
use crate::image::{Image, message};
use crate::inventory::refusals;

const NONE: [&str; 0] = [];

/// Less what the two objects take.
fn load_bytes(image: &Image) -> u64 {
    image.check(&Options::new(Policy::UNTRUSTED)).inventory.load_bytes - 5 * 1024
}

#[test]
fn an_element_costs_what_it_takes_in_memory() {
    let float_of_bias = |bias| [0x7_2011, 1, 8 << 16, 0x0300_0403, bias];
    let array = |item: &[u32]| [&[0x2a, 10 * item[1], 1, 10, 0], item].concat();
    for (datatype, size) in [
        (&BYTE[..], 1),
        (&float_of_bias(7), 2),
        (&float_of_bias(100), 4),
        (&float_of_bias(1000), 8),
        (&float_of_bias(2000), 16),
        (&array(&float_of_bias(2000)), 160),
        (&OBJECT_REFERENCE, 72),
        (&SEQUENCE, 192),
        (&array(&SEQUENCE), 1920),
    ] {
        let image = dataset(datatype, &[999], &[], |_| contiguous(u64::MAX, 0));
        assert_eq!(load_bytes(&image), 1000 * size, "{datatype:x?}");
    }
}

#[test]
fn each_dataset_has_its_own_copy_of_a_compounds_members() {
    let record = [&[0x126, 1, b'a'.into(), 0, 0], &BYTE[..]].concat();
    assert_eq!(load_bytes(&dataset(&record, &[0], &[], |_| contiguous(u64::MAX, 0))), 512);
}

#[test]
fn a_small_file_that_declares_much_is_refused() {
    let of_size = |size| dataset(&BYTE, &[size], &[], |_| contiguous(u64::MAX, size));
    assert_eq!(refusals(&of_size(63 << 20)), NONE);
    assert_eq!(refusals(&of_size(64 << 20)), ["expansion-limit"]);
    assert_eq!(refusals(&of_size(1 << 40)), ["load-size-limit", "expansion-limit"]);
    assert!(of_size(1 << 40).check(&Options::default()).valid);
}

#[test]
fn each_chunk_of_the_grid_costs_even_if_it_is_not_written() {
    let in_chunks = |size| {
        let layout = [vec![3, 2, 2], longs(&[u64::MAX]), words(&[size, 1])].concat();
        dataset(&BYTE, &[1 << 20], &[], |_| message(Kind::LAYOUT, &layout))
    };
    assert_eq!(load_bytes(&in_chunks(400_000)), (1 << 20) + 1 + 3 * 4096);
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
    assert_eq!(load_bytes(&filled(10, false)) - load_bytes(&filled(10, true)), 10 * 1096);
    assert_eq!(refusals(&filled(1 << 20, false)), ["expansion-limit"]);
}

#[test]
fn unlimited_mappings_inside_the_file_have_no_known_cost() {
    let report = Image::of("virtual_v0").check(&Options::new(Policy::UNTRUSTED));
    let unknown = report.findings.iter().filter(|finding| finding.code == "unknown-load-size");
    let paths: Vec<_> = unknown.map(|finding| finding.path.as_deref().unwrap()).collect();
    assert_eq!(paths, ["/unlimited"]);
}

#[test]
fn a_policy_decodes_what_was_compressed_twice() {
    const DEFLATE: (u16, &[u32]) = (1, &[1]);
    const SZIP: (u16, &[u32]) = (4, &[169, 2, 8, 2]);
    let verdict = |filters: &[_], mask| {
        filtered(&BYTE, filters, mask).check(&Options::new(Policy::UNTRUSTED)).verdict
    };
    assert_eq!(verdict(&[DEFLATE], 0), Verdict::Valid);
    assert_eq!(verdict(&[DEFLATE, DEFLATE], 1), Verdict::Valid);
    assert_eq!(verdict(&[DEFLATE, DEFLATE], 0), Verdict::Corrupt);
    let behind_szip =
        if cfg!(feature = "codecs") { Verdict::Corrupt } else { Verdict::Unsupported };
    assert_eq!(verdict(&[DEFLATE, SZIP], 0), behind_szip);
}
