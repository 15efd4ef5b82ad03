//! `h5wire needs`

use serde_json::json;

use crate::{entry, ok, run};

#[test]
fn a_large_chunk_needs_a_ring() {
    let needs = ok(&["needs", "--json", "filters_large_chunks.h5", "netcdf"]).json();
    assert_eq!(needs["features"], json!(["symbol-tables", "chunk-btree-1", "streamed-chunks"]));
    assert_eq!((&needs["profile"], &needs["scratch_bytes"]), (&json!("Small"), &json!(32768)));
    assert_eq!(needs["ideal_window_bytes"], 6 * 2 * 1700 * 8);
}

#[test]
fn each_dataset_names_its_own_features() {
    let all = ok(&["needs", "--json", "filters_v2.h5"]).json_lines().into();
    let lzf = entry(&all, "path", "/lzf");
    assert_eq!((&lzf["codecs"], &lzf["profile"]), (&json!([32000]), &json!(null)));
    let features = json!(["dense-links", "version-2-headers", "fixed-array", "whole-chunks"]);
    assert_eq!(lzf["features"], features);

    let by_soft_link = ok(&["needs", "--json", "example.h5", "latest/time"]).json();
    assert_eq!(by_soft_link["features"], json!(["symbol-tables", "soft-links"]));
    assert!(ok(&["needs", "example.h5", "run/time"]).text().contains("Smallest"));
}

#[test]
fn what_no_device_can_read_is_unsupported() {
    run(&["needs", "layouts_latest.h5"]).fails(4, "other files");
    run(&["needs", "example.h5", "nothing"]).exits(2);
}
