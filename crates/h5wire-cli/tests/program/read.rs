//! Values, slices and `.npy` files.

use serde_json::json;

use crate::{Scratch, ok, run};

const CUBE: [&str; 2] = ["layouts_latest.h5", "contiguous"];

/// The header's dictionary and the data.
fn npy(args: &[&str]) -> (String, Vec<u8>) {
    let bytes = ok(&[&["read", "--npy", "-"], args].concat()).bytes;
    assert!(bytes.starts_with(b"\x93NUMPY\x01\x00"));
    let (header, data) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
    assert!(header.len().is_multiple_of(64) && header.ends_with(b"\n"));
    (str::from_utf8(&header[10..]).unwrap().trim_end().into(), data.into())
}

#[test]
fn slices_follow_numpy() {
    let whole = ok(&[&["read", "--raw"], &CUBE[..]].concat()).bytes;
    let (all0, all1, all2) = (&[0, 1, 2][..], &[0, 1, 2, 3][..], &[0, 1, 2, 3, 4][..]);
    for (slices, shape, [planes, rows, columns]) in [
        ("", "(3,4,5,)", [all0, all1, all2]),
        ("1", "(4,5,)", [&[1], all1, all2]),
        ("-1,-2,-3", "()", [&[2], &[2], &[2]]),
        ("-10:", "(3,4,5,)", [all0, all1, all2]),
        ("::-2, 2:0:-1", "(2,2,5,)", [&[2, 0], &[2, 1], all2]),
        ("::2", "(2,4,5,)", [&[0, 2], all1, all2]),
        (" [ ... , 1:99:3 ] ", "(3,4,2,)", [all0, all1, &[1, 4]]),
        ("(0, ..., -2:,)", "(4,2,)", [&[0], all1, &[3, 4]]),
        ("0, 1:-1, 2, ...", "(2,)", [&[0], &[1, 2], &[2]]),
        (":, 3:1", "(3,0,5,)", [all0, &[], all2]),
        ("1::99999999999999999999999999999999999999999", "(1,4,5,)", [&[1], all1, all2]),
    ] {
        let indexes = planes.iter().flat_map(|plane| {
            rows.iter().flat_map(move |row| columns.iter().map(move |at| plane * 20 + row * 5 + at))
        });
        let want: Vec<u8> = indexes.flat_map(|at: usize| &whole[at * 8..][..8]).copied().collect();
        let header = format!("{{'descr': '>f8', 'fortran_order': False, 'shape': {shape}}}");
        assert_eq!(npy(&["--select", slices, CUBE[0], CUBE[1]]), (header, want), "{slices}");
    }
}

#[test]
fn a_bad_slice_gets_its_cause() {
    for (slices, cause) in [
        ("3", "index 3 is outside dimension 0, whose size is 3"),
        (":,-5", "index -5 is outside dimension 1"),
        ("0,0,0,0", "the shape is [3, 4, 5]"),
        ("::0", "cannot be zero"),
        ("...,...", "only one"),
        ("1 2", "expected a whole number"),
        ("0,,1", "a comma has nothing before it"),
        ("[[0,1]]", "lists of indexes"),
        ("1:2:3:4", "more parts"),
    ] {
        assert!(
            run(&["read", "--select", slices, CUBE[0], CUBE[1]]).fails(2, cause).bytes.is_empty()
        );
    }
}

#[test]
fn every_class_prints_for_people() {
    for (name, want) in [
        ("ten bits", "5\n-1\n"),
        ("terminated", "\"ab\"\n\"wxyz\"\n"),
        ("space padded", "\"a b\"\n\"filled\"\n"),
        ("variable string", "\"one\"\n\"\"\n\"größe\"\n"),
        ("sequence", "[1, 2, 3]\n[4]\n"),
        ("compound with string", "{label: \"first\", weight: 1.5}\n"),
        ("committed", "{x: 1.0, y: 1.0}\n{x: 1.0, y: 1.0}\n"),
        ("integer", "1\n8\n15\n"),
        ("half", "1.0\n8.0\n15.0\n"),
        ("time", "1\n8\n15\n"),
        ("bitfield", "1\n8\n15\n"),
        ("opaque", "<01080f>\n<161d24>\n"),
        ("enum", "red\ngreen\na longer name\n"),
        ("array", "[[1, 8, 15], [22, 29, 36]]\n[[43, 50, 57], [64, 71, 78]]\n"),
        ("complex", "[1.0, 8.0]\n[15.0, 22.0]\n"),
    ] {
        assert_eq!(ok(&["read", "datatypes_v5.h5", name]).text(), want);
    }
    for (name, want) in [
        ("scalar", "-7\n"),
        ("null", ""),
        ("no elements", ""),
        ("filled", "-300, -300, -300\n-300, -300, -300\n"),
    ] {
        assert_eq!(ok(&["read", "layouts_latest.h5", name]).text(), want);
    }
    assert_eq!(ok(&["read", "references_old.h5", "objects", "-s", "-1"]).text(), "null\n");
}

#[test]
fn npy_converts_what_numpy_lacks() {
    for (name, descr, data) in [
        ("ten bits", "'<i2'", &[5, 0, 0xff, 0xff][..]),
        ("space padded", "'|S6'", b"a b\0\0\0filled"),
        ("variable string", "'|S7'", "one\0\0\0\0\0\0\0\0\0\0\0größe".as_bytes()),
        ("compound with string", "[('label','|S5'),('weight','<f4')]", b"first\0\0\xc0\x3f"),
    ] {
        let (header, got) = npy(&["datatypes_v5.h5", name]);
        assert!(header.starts_with(&format!("{{'descr': {descr},")), "{header}");
        assert_eq!(got, data);
    }
    assert!(npy(&["datatypes_v5.h5", "complex"]).0.contains("'<c8'"));
    assert!(npy(&["datatypes_v5.h5", "array"]).0.contains("(2,2,3,)"));
    run(&["read", "--npy", "-", "datatypes_v5.h5", "sequence"]).fails(4, "cannot hold");
}

#[test]
fn a_padded_string_keeps_the_nuls_inside_it() {
    let scratch = Scratch::new();
    let range = ok(&["ranges", "--json", "datatypes_v1.h5", "zero padded"]).json();
    let at = range["offset"].as_u64().unwrap() as usize;
    let file = scratch.edited("datatypes_v1.h5", |bytes| bytes[at + 3] = b'c');
    assert_eq!(ok(&["read", "-s", "0", &file, "zero padded"]).text(), "\"ab\\0c\"\n");
    assert_eq!(npy(&["-s", "0", &file, "zero padded"]).1, b"ab\0c\0\0");
}

#[test]
fn ranges_follow_the_selection() {
    let chunks = ok(&["ranges", "--json", "-s", "9:11, ::25", "example.h5", "run/temperature"]);
    let starts: Vec<_> =
        chunks.json_lines().iter().map(|chunk| chunk["start"].to_string()).collect();
    assert_eq!(starts, ["[0,0]", "[0,20]", "[10,0]", "[10,20]"]);

    let file = std::fs::read(crate::fixtures().join(CUBE[0])).unwrap();
    let runs = ok(&["ranges", "--json", "-s", "1:, 2:", CUBE[0], CUBE[1]]).json_lines();
    let number = |run: &serde_json::Value, key| run[key].as_u64().unwrap() as usize;
    let fetched = runs.iter().map(|run| &file[number(run, "offset")..][..number(run, "size")]);
    let read = ok(&["read", "--raw", "-s", "1:, 2:", CUBE[0], CUBE[1]]).bytes;
    assert_eq!(fetched.collect::<Vec<_>>().concat(), read);
    assert_eq!((runs.len(), runs[1]["start"].to_string()), (2, "[2,2,0]".into()));
}

#[test]
fn a_dataset_too_large_to_count_is_refused_whole_and_read_in_part() {
    let (scratch, name) = (Scratch::new(), "run/temperature");
    let dims = crate::message_offset("example.h5", name, "dataspace") + 8;
    let file = scratch.edited("example.h5", |bytes| {
        bytes[dims..dims + 32].copy_from_slice([(1u64 << 40).to_le_bytes(); 4].as_flattened());
    });
    run(&["digest", &file, name]).fails(3, "select a part");
    assert_eq!(ok(&["read", "-s", "-1,-2:", &file, name]).text(), "0.0\n0.0\n");
}

#[test]
fn data_in_other_files_needs_follow() {
    for name in ["raw", "overlapping", "link/block"] {
        run(&["read", "linked/master.h5", name]).fails(4, "--follow allows them");
        ok(&["digest", "--follow", "linked/master.h5", name]);
    }
    run(&["ranges", "virtual_v1.h5", "whole"]).fails(4, "virtual");
    run(&["read", "--follow", "linked/master.h5/absent"]).fails(0, "\"nowhere.h5\" is absent");
    run(&["read", "--follow", "linked/hostile.h5/up"]).fails(3, "outside the folder");
    assert_eq!(
        ok(&["read", "--follow-in", ".", "-s", "1", "linked/hostile.h5/up"]).text(),
        "60.0\n"
    );
    let listing = ok(&["ls", "-r", "--follow", "linked/master.h5"]);
    assert!(listing.text().contains("/link/block") && listing.text().contains("[10, 4]"));
    let dump = ok(&["dump", "--json", "--follow", "linked/master.h5"]).json();
    assert!(crate::entry(&dump["objects"], "path", "/link/block")["file"].is_string());
}

#[test]
fn salvage_fails_only_if_a_selected_element_is_lost() {
    let scratch = Scratch::new();
    let range = &ok(&["ranges", "--json", "-s", "-1, -1", "example.h5/run/temperature"]).json();
    let cut = scratch.edited("example.h5", |bytes| {
        bytes.truncate(range["offset"].as_u64().unwrap() as usize + 1)
    });
    run(&["read", &cut, "run/temperature"]).fails(1, "--salvage");
    run(&["read", "--salvage", "-s", ":30", &cut, "run/temperature"]).fails(0, "cut short");
    let all =
        run(&["read", "--raw", "--salvage", &cut, "run/temperature"]).fails(1, "[30, 20] is lost");
    assert_eq!(all.bytes.len(), 40 * 30 * 4);
}

#[test]
fn a_bad_chunk_gives_no_data_and_leaves_no_file() {
    let scratch = Scratch::new();
    let last =
        ok(&["ranges", "--json", "example.h5", "run/temperature"]).json_lines().pop().unwrap();
    let offset = last["offset"].as_u64().unwrap() as usize;
    let file = scratch.edited("example.h5", |bytes| bytes[offset + 20] ^= 0xff);
    assert!(run(&["digest", &file, "run/temperature"]).fails(1, "data chunk").bytes.is_empty());
    run(&["read", "--npy", &scratch.path("out.npy"), &file, "run/temperature"]).exits(1);
    assert_eq!(scratch.file_count(), 1);
    ok(&["read", "--select", ":30", &file, "run/temperature"]);
}

#[test]
fn json_has_the_shape_and_a_flat_list() {
    let read = |args: &[&str]| ok(&[&["read", "--json"], args].concat()).json();
    let corner = read(&["-s", "-1, 1::-1", "example.h5/run/temperature"]);
    assert_eq!(corner, json!({ "shape": [2], "values": [290.25, 290.125] }));
    let units = read(&["--attribute", "units ", "example.h5/run", "time"]);
    assert_eq!(units, json!({ "shape": [], "values": ["seconds"] }));
    assert_eq!(read(&["-a", "title", "example.h5"])["values"][0], "Cooling of a heated plate");
    run(&["read", "-a", "Title", "example.h5"]).fails(2, "did you mean \"title\"?");
}

#[test]
fn csv_keeps_text_as_text() {
    let lines = [
        r#""id","name","position","is_manned","sky","readings","sensor.model","sensor.gain","site""#,
        r#"2,"Zürich","[47.4,8.5]",FALSE,"Clear","[]","K",2.0,"null""#,
        r#"300,"'=1+1,""x""","[0.0,-1.0]",TRUE,"Clear","[4]","",-1.25,"{""address"":800}""#,
    ];
    let table = ok(&["read", "--csv", "-s", "1:", "records.h5", "stations"]);
    assert_eq!(Vec::from_iter(table.text().lines()), lines);
    assert_eq!(
        ok(&["read", "--csv", "-s", "0, :2, :3", "records.h5/cube"]).text(),
        "1,8,15\n64,71,78\n"
    );
}

#[test]
fn any_window_gives_the_same_bytes() {
    let scratch = Scratch::new();
    for (name, slices) in [("cube", ""), ("cube", "::-2, 1:, 7:0:-3"), ("flat_cube", "2:, ::-1")] {
        let subset = ["--select", slices, "records.h5", name];
        let whole = ok(&[&["read", "--npy", "-"], &subset[..]].concat()).bytes;
        for window in ["1", "50", "120", "500"] {
            let read = |to: &str| {
                ok(&[&["read", "--window", window, "-f", "--npy", to], &subset[..]].concat())
            };
            assert_eq!(read("-").bytes, whole);
            read(&scratch.path("cube.npy"));
            assert_eq!(
                std::fs::read(scratch.path("cube.npy")).unwrap(),
                whole,
                "{slices} in {window}"
            );
        }
    }
}
