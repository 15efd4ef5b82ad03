//! Every fixture against what libhdf5 reads in it.

use std::fs;

use serde_json::{Value, json};

use crate::{entry, fixtures, items, ok, run};

fn each_fixture(mut test: impl FnMut(&str, &Value)) {
    let mut count = 0;
    for path in fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension() == Some("h5".as_ref()) {
            let expected = fs::read(path.with_extension("json")).unwrap();
            println!("{}", path.display());
            test(path.to_str().unwrap(), &serde_json::from_slice(&expected).unwrap());
            count += 1;
        }
    }
    assert!(count > 40);
}

fn at(object: &Value) -> String {
    format!("@{}", object["address"])
}

/// `got` may have more keys, and a float may be printed with the digits of an `f32`.
fn holds(want: &Value, got: &Value) -> bool {
    match (want, got) {
        (Value::Object(want), _) => want.iter().all(|(key, want)| holds(want, &got[key])),
        (Value::Array(want), Value::Array(got)) => {
            want.len() == got.len() && want.iter().zip(got).all(|(want, got)| holds(want, got))
        }
        (Value::Number(want), Value::Number(got)) if want.is_f64() => {
            let (want, got) = (want.as_f64().unwrap(), got.as_f64().unwrap());
            want == got || want == f64::from(got as f32)
        }
        _ => want == got,
    }
}

#[track_caller]
fn assert_holds(want: &Value, got: &Value, keys: &[&str]) {
    for key in keys {
        let Some(want) = want.get(key) else { continue };
        assert!(holds(want, &got[key]), "{key}: want {want}, got {}", got[key]);
    }
}

fn assert_elements(want: &Value, got: &Value) {
    assert_holds(want, got, &["shape"]);
    assert_holds(&want["datatype"], &got["datatype"], &["class", "size"]);
    let mut names: Vec<_> =
        items(&got["datatype"]["members"]).iter().map(|it| &it["name"]).collect();
    names.sort_by_key(|name| name.as_str());
    assert!(names.into_iter().eq(items(&want["datatype"]["members"])));
}

fn assert_mappings(want: &[Value], got: &[Value]) {
    assert_eq!(want.len(), got.len());
    for (want, got) in want.iter().zip(got) {
        assert_holds(want, got, &["file", "dataset"]);
        for (want, got) in ["source", "virtual"].map(|side| (&want[side], &got[side])) {
            assert_holds(want, got, &["kind", "elements"]);
            assert_eq!([&want["low"], &want["high"]], [&got["bounds"][0], &got["bounds"][1]]);
        }
    }
}

#[test]
fn dump_describes_every_object() {
    each_fixture(|file, expected| {
        let dump = ok(&["dump", "--json", file]).json();
        assert_holds(&expected["superblock"], &dump["superblock"], &["version", "offset"]);
        assert_eq!(items(&dump["objects"]).len(), items(&expected["objects"]).len());
        for want in items(&expected["objects"]) {
            let got = entry(&dump["objects"], "address", want["address"].clone());
            assert_holds(want, got, &["kind", "max_shape", "layout", "chunk_shape"]);
            assert_mappings(items(&want["mappings"]), items(&got["mappings"]));
            assert_holds(&want["header"], &got["header"], &["version", "size"]);
            assert_elements(want, got);
            let filters = items(&got["filters"]).iter().map(|filter| &filter["id"]);
            assert!(filters.eq(items(&want["filters"])));
            for (key, count) in [("links", &want["links"]), ("attributes", &want["attributes"])] {
                assert_eq!(items(&got[key]).len(), count.as_object().map_or(0, |all| all.len()));
            }
            for (name, want) in want["links"].as_object().into_iter().flatten() {
                let want = if want.is_u64() { &json!({ "address": want }) } else { want };
                let got = entry(&got["links"], "name", name.as_str());
                assert_holds(want, got, &["address", "file", "path"]);
            }
            for (name, want) in want["attributes"].as_object().into_iter().flatten() {
                let got = entry(&got["attributes"], "name", name.as_str());
                assert_elements(want, got);
                if want["datatype"]["class"] != "reference" {
                    assert_holds(want, got, &["values"]);
                }
            }
        }
        ok(&["dump", file]);
    });
}

#[test]
fn header_finds_every_chunk() {
    each_fixture(|file, expected| {
        let by_size = |object: &&Value| object["header"]["size"].as_u64();
        let largest = items(&expected["objects"]).iter().max_by_key(by_size).unwrap();
        let header = ok(&["header", "--json", file, &at(largest)]).json();
        let sizes = items(&header["chunks"]).iter().map(|chunk| chunk["size"].as_u64().unwrap());
        let got = json!({ "version": header["version"], "chunks": sizes.len(), "size": sizes.sum::<u64>() });
        assert_eq!(got, largest["header"]);
    });
}

#[test]
fn digest_and_ranges_agree_on_every_dataset() {
    each_fixture(|file, expected| {
        for want in items(&expected["objects"]).iter().filter(|it| it["crc32"].is_u64()).take(24) {
            let digest = run(&["digest", "--json", file, &at(want)]);
            if items(&want["filters"]).iter().any(|id| id.as_u64() > Some(3)) && digest.code != 0 {
                digest.fails(4, "is not supported");
            } else {
                assert_eq!(digest.exits(0).json()["crc32"], want["crc32"], "{}", want["path"]);
            }
            if want["layout"] == "chunked" {
                let row =
                    |it: &Value| json!([it["start"], it["offset"], it["size"], it["filter_mask"]]);
                let ranges = ok(&["ranges", "--json", file, &at(want)]).json_lines();
                let mut got: Vec<_> = ranges.iter().map(row).collect();
                got.sort_by_key(|row| items(&row[0]).iter().map(Value::as_u64).collect::<Vec<_>>());
                assert_eq!(got, items(&want["chunks"]), "{}", want["path"]);
            }
        }
    });
}

#[test]
fn selection_measures_every_wire_form() {
    for line in fs::read_to_string(fixtures().join("selections.jsonl")).unwrap().lines().take(80) {
        let want: Value = serde_json::from_str(line).unwrap();
        for image in want["images"].as_object().unwrap().values().filter_map(Value::as_str) {
            let got = ok(&["selection", "--json", image]).json();
            assert_eq!(got["unlimited_dimension"], want["unlim_dim"], "{image}");
            if got["kind"] != "all" {
                assert_eq!((&got["elements"], &got["bounds"]), (&want["npoints"], &want["bounds"]));
            }
        }
    }
}
