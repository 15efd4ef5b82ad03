//! What a manifest holds. `tools/check_manifests.py` has Zarr and xarray read them.

use h5wire_file::internal::decode_manifest_chunk;
use h5wire_file::{Error, ErrorKind, Manifest};
use serde_json::{Value as Json, json};

use crate::{fixture, fixture_bytes};

fn references(name: &str, manifest: Manifest) -> Result<Json, Error> {
    let mut text = String::new();
    manifest.write(&fixture(name), |piece| {
        text.push_str(piece);
        Ok::<_, Error>(())
    })?;
    assert!(text.is_ascii());
    Ok(serde_json::from_str::<Json>(&text).unwrap()["refs"].take())
}

fn metadata(references: &Json, key: &str) -> Json {
    serde_json::from_str(references[key].as_str().unwrap()).unwrap()
}

#[test]
fn a_stored_chunk_is_a_range_that_decodes_to_its_elements() {
    let references = references("example.h5", Manifest::new("a \"b\" é.h5")).unwrap();
    let array = metadata(&references, "run/temperature/.zarray");
    assert_eq!((&array["shape"], &array["chunks"]), (&json!([40, 30]), &json!([10, 10])));
    assert_eq!(array["dtype"], "<f4");
    assert_eq!(metadata(&references, "run/temperature/.zattrs")["units"], "kelvin");

    let (url, offset, size): (String, usize, usize) =
        serde_json::from_value(references["run/temperature/1.2"].clone()).unwrap();
    assert_eq!(url, "a \"b\" é.h5");
    let dataset = fixture("example.h5").dataset("run/temperature").unwrap();
    let filters =
        Vec::from_iter(dataset.filters().unwrap().into_iter().map(|it| (it.id.0, it.parameters)));
    let decoded =
        decode_manifest_chunk(&filters, 400, &fixture_bytes("example.h5")[offset..][..size]);
    assert_eq!(decoded.unwrap(), dataset.slice("10:20, 20:30").unwrap().read_raw().unwrap());
}

#[test]
fn past_the_inline_limit_the_error_names_the_dataset_and_the_way_out() {
    let error = references("records.h5", Manifest::new("x").inline_limit(0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    let message = error.to_string();
    assert!(message.starts_with('/') && message.ends_with("raise the inline limit"), "{message}");
}

#[test]
fn the_writers_own_error_comes_back() {
    let refuse = |_: &str| Err(Box::<dyn std::error::Error>::from("the disk is full"));
    let error = Manifest::new("x").write(&fixture("example.h5"), refuse).unwrap_err();
    assert_eq!(error.to_string(), "the disk is full");
}
