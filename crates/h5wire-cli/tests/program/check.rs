//! Verdicts, policies and diagnostics.

use crate::{Scratch, address, message_offset, ok, run};

#[test]
fn several_files_get_a_line_each_and_the_gravest_status() {
    let scratch = Scratch::new();
    let corrupt = scratch.file("corrupt", b"not HDF5");
    // A required message of a type that does not exist.
    let body = message_offset("example.h5", "run/time", "NIL");
    let unsupported = scratch.edited("example.h5", |bytes| {
        (bytes[body - 8], bytes[body - 4]) = (0x7f, 0x80);
    });
    let files = ["example.h5", &unsupported, "links_v2.h5", &corrupt, "missing.h5"];
    for (count, code) in (1..).zip([0, 4, 3, 1, 2]) {
        for files in [files[..count].to_vec(), files[..count].iter().rev().copied().collect()] {
            let args = [&["check", "--json", "--policy", "Untrusted"], &files[..]].concat();
            let reports = run(&args).exits(code).json_lines();
            assert!(reports.iter().map(|report| report["file"].as_str().unwrap()).eq(files));
            assert_eq!(reports.iter().filter(|report| report["valid"] == true).count(), 1);
        }
    }
}

#[test]
fn each_limit_can_be_set_and_lifted() {
    for (limits, file, code) in [
        ("--max-load-bytes 4KiB", "example.h5", "load-size-limit"),
        ("--policy untrusted --max-expansion-ratio 0", "example.h5", "expansion-limit"),
        ("--max-objects 5", "example.h5", "object-limit"),
        ("--max-work 1kb", "example.h5", "work-limit"),
        ("--deep --max-data-chunk-bytes 100", "example.h5", "data-chunk-limit"),
        ("--deny-external", "links_v2.h5", "reaches-outside"),
        ("--deny-plugins", "links_v2.h5", "needs-plugin"),
    ] {
        let args: Vec<_> = ["check", "--json", file].into_iter().chain(limits.split(' ')).collect();
        assert_eq!(run(&args).exits(3).json()["findings"][0]["code"], code);
    }
    ok(&["check", "--max-expansion-ratio=0", "--expansion-floor=1 MB", "example.h5"]);
    ok(&["check", "--policy=untrusted", "--allow-external", "--allow-plugins", "links_v2.h5"]);
    ok(&["check", "--max-objects=None", "--max-work=none", "example.h5"]);
    run(&["check", "--max-work=lots", "example.h5"]).fails(2, "expected a size such as");
}

#[test]
fn a_finding_marks_the_bytes_at_fault() {
    let (scratch, header) = (Scratch::new(), address("example.h5", "run/time"));
    let file = scratch.edited("example.h5", |bytes| bytes[header] = 0xee);
    let report = run(&["check", &file]).exits(1);
    let lines: Vec<_> = report.text().lines().collect();
    assert!(lines[0].starts_with("error[bad-"), "{lines:?}");
    assert!(lines[1].ends_with("byte 9552 (0x2550): object header of /run/time"));
    assert_eq!(&lines[3][lines[4].find("^^").unwrap()..][..2], "ee");
    assert!(report.text().contains("example.h5: corrupt, 1 error"));
}

#[test]
fn the_byte_map_is_given_on_request() {
    assert!(ok(&["check", "--json", "example.h5"]).json().get("byte_map").is_none());
    let report = ok(&["check", "--json", "--byte-map", "example.h5"]).json();
    assert_eq!(report["byte_map"]["regions"][0]["structure"], "superblock");
    assert!(ok(&["check", "--byte-map", "example.h5"]).text().contains("object header of @96"));
}
