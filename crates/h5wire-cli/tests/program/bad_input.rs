//! Wrong names and damaged files get their cause, and hide nothing else.

use std::process::Stdio;

use crate::{Scratch, address, command, entry, items, message_offset, run};

#[test]
fn a_file_that_cannot_be_opened_gets_its_cause() {
    let scratch = Scratch::new();
    let (empty, text) = (scratch.file("empty", b""), scratch.file("text", b"x,y\n1,2\n"));
    let cut = scratch.edited("example.h5", |bytes| bytes.truncate(5000));
    let copy = scratch.path("copy");
    for (command, object) in ["ls", "dump", "header", "ranges", "read", "digest"]
        .map(|command| (command, "x"))
        .into_iter()
        .chain([("repair", copy.as_str())])
    {
        run(&[command, "missing.h5", object]).fails(2, "missing.h5: No such file");
        run(&[command, ".", object]).fails(2, "is a directory");
        run(&[command, &empty, object]).fails(1, "the file is empty");
        run(&[command, &text, object]).fails(1, "not an HDF5 file");
        run(&[command, &cut, object]).fails(1, "shorter than its superblock says");
    }
}

#[test]
fn an_object_that_is_not_there_gets_its_cause() {
    for (name, code, cause) in [
        ("outer/nope/x", 2, r#"/outer has no link "nope""#),
        ("Outer", 2, r#"did you mean "outer""#),
        ("alias/x", 2, "/alias is a dataset"),
        ("outer", 2, "/outer is a group, not a dataset"),
        ("outer/dangling", 2, "soft link to /nowhere"),
        ("loops/ping", 3, "more soft links than the limit"),
        ("external/elsewhere", 4, "other.h5"),
        ("@7", 2, "no object header starts at @7"),
        ("@99999999", 2, "the file's addresses end at"),
        ("@x", 2, "expected a whole number"),
    ] {
        run(&["read", "links_v2.h5", name]).fails(code, cause);
    }
}

#[test]
fn listings_go_on_behind_a_damaged_object() {
    let (scratch, probes) = (Scratch::new(), address("example.h5", "instrument/probes"));
    let file = scratch.edited("example.h5", |bytes| bytes[probes] = 9);
    let cause = format!("/instrument/probes: object header at byte {probes}");
    assert_eq!(run(&["ls", "-r", &file]).fails(1, &cause).text().lines().count(), 6);
    assert!(run(&["dump", &file]).fails(1, &cause).text().contains("/run/time"));
    let dump = run(&["dump", "--json", &file]).fails(1, &cause).json();
    assert_eq!(items(&dump["objects"]).len(), 6);
    assert_eq!(entry(&dump["objects"], "address", probes)["error"]["offset"], probes);
    run(&["read", &file, "instrument/probes"]).fails(1, &cause);
}

#[test]
fn one_bad_message_hides_no_other() {
    let (scratch, space) = (Scratch::new(), message_offset("example.h5", "run/time", "dataspace"));
    let file = scratch.edited("example.h5", |bytes| bytes[space] = 9);
    let header = run(&["header", "--json", &file, "run/time"]).exits(1).json();
    let messages = &header["chunks"][0]["messages"];
    assert_eq!(entry(messages, "name", "dataspace")["error"]["code"], "bad-version");
    assert_eq!(entry(messages, "name", "attribute")["fields"]["name"], "units");
    assert!(run(&["dump", &file, "run/time"]).exits(1).text().contains("\"seconds\""));
}

#[test]
fn a_header_is_shown_in_spite_of_its_checksum() {
    let (scratch, file) = (Scratch::new(), "layouts_latest.h5");
    let dims = message_offset(file, "contiguous", "dataspace") + 4;
    let file = scratch.edited(file, |bytes| bytes[dims] = 2);
    let shown = run(&["header", &file, "contiguous"]).fails(1, "checksum does not match");
    assert!(shown.text().contains("shape: [2, 4, 5]"));
}

#[test]
fn a_header_that_continues_into_itself_ends() {
    let (scratch, next) = (Scratch::new(), message_offset("example.h5", "run", "continuation"));
    let file = scratch.edited("example.h5", |bytes| {
        let itself = [next as u64 - 8, 24].map(u64::to_le_bytes);
        bytes[next..next + 16].copy_from_slice(itself.as_flattened());
    });
    run(&["header", "--json", &file, "run"]).fails(1, "leads back to itself").json();
}

#[test]
fn a_value_that_cannot_be_read_leaves_the_json_whole() {
    let scratch = Scratch::new();
    let file = scratch.edited("example.h5", |bytes| {
        let heap = bytes.windows(4).position(|four| four == b"GCOL").unwrap();
        bytes[heap] = b'X';
    });
    let dump = run(&["dump", "--json", &file]).fails(1, "attribute \"title\"").json();
    let title = &dump["objects"][0]["attributes"][0];
    assert!(title["values"][0].is_null() && title["error"]["code"] == "bad-signature");
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A file whose root has an attribute of strings of one size. Each is the first object of one of
/// `collections` heap collections, which start 32 bytes apart.
fn with_strings(scratch: &Scratch, count: u32, size: u32, collections: u32) -> String {
    scratch.edited("superblock_v0.h5", |bytes| {
        let first = bytes.len() as u32;
        let head = words(&[u32::from_le_bytes(*b"GCOL"), 1, size + 32, 0, 1, 0, size, 0]);
        bytes.extend(head.repeat(collections as usize));
        bytes.resize(bytes.len() + size as usize, 0);
        let element = |nth| words(&[size, first + nth % collections * 32, 0, 1]);
        let (string, space) =
            (words(&[0x119, 16, 0x10, 1, 8 << 16]), words(&[0x0100_0102, count, 0]));
        let head = vec![2, 0, 8, 0, 20, 0, 12, 0, b'a', b'b', b'c', b'd', b'e', b'f', b'g', 0];
        let body = [head, string, space, (0..count).flat_map(element).collect()].concat();
        let (root, size) = (bytes.len() as u64, body.len() as u32);
        bytes.extend([words(&[0x1_0001, 1, size + 8, 0, 12 | size << 16, 0]), body].concat());
        let end = bytes.len() as u64;
        bytes[40..48].copy_from_slice(&end.to_le_bytes());
        bytes[64..72].copy_from_slice(&root.to_le_bytes());
    })
}

#[test]
fn heap_collections_cannot_add_up_to_more_than_the_file() {
    let scratch = Scratch::new();
    let dump = run(&["dump", "--json", &with_strings(&scratch, 2, 1 << 20, 2)]).exits(1).json();
    let attribute = &dump["objects"][0]["attributes"][0];
    assert!(attribute["values"][0].is_string() && attribute["values"][1].is_null());
    assert_eq!(attribute["error"]["code"], "overlap");
}

#[test]
fn values_that_share_one_large_heap_object_pass_a_limit() {
    let scratch = Scratch::new();
    let file = with_strings(&scratch, 600, 1 << 20, 1);
    let dump = run(&["dump", "--json", &file]).fails(3, "passes the limit").json();
    let values = items(&dump["objects"][0]["attributes"][0]["values"]);
    assert_eq!((values.len(), values[0].as_str(), values[599].as_str()), (600, Some(""), None));
}

#[test]
fn a_swmr_writers_stale_end_hides_nothing() {
    let (scratch, fixture) = (Scratch::new(), "references_revised.h5");
    let growing = scratch.edited(fixture, |bytes| {
        bytes[11] = 0b101;
        bytes[28..36].copy_from_slice(&64u64.to_le_bytes());
        let checksum = h5wire::lookup3(&bytes[..44]);
        bytes[44..48].copy_from_slice(&checksum.to_le_bytes());
    });
    let object = format!("@{}", address(fixture, "grid"));
    let output = |command, file| run(&[command, "--json", file, &object]).exits(0).json();
    assert_eq!(output("header", &growing)["chunks"], output("header", fixture)["chunks"]);
    assert_eq!(output("dump", &growing)["objects"], output("dump", fixture)["objects"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let empty = Scratch::new();
    for (args, code) in [
        (&["dump", "--json", "groups_dense.h5"][..], 0),
        (&["ls", "-r", "groups_dense.h5"], 0),
        (&["read", "--raw", "example.h5", "run/temperature"], 0),
        (&["check", "example.h5", &empty.file("empty", b"")], 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(code), &b""[..]), "{args:?}");
    }
}
