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
fn single_filters_can_be_allowed() {
    let check =
        |more: &[&str]| run(&[&["check", "--deny-plugins", "filters_v2.h5"], more].concat());
    assert!(check(&["--allow-filter=zstd"]).exits(3).text().contains("help: --allow-filter"));
    check(&["--allow-filter", "zstd, LZF"]).exits(0);
    check(&["--allow-filter=32000"]).exits(0);
    check(&["--allow-filter=lzff"]).fails(2, "or one of lzo, bzip2, lzf");
}

#[test]
fn people_are_told_what_was_not_checked_and_what_lifts_a_refusal() {
    let text = |args: &[&str]| run(&[&["check", "example.h5"], args].concat()).text().to_owned();
    assert!(text(&[]).contains("data not looked at: 3 datasets"), "{}", text(&[]));
    assert!(text(&["--deep"]).contains("data without a checksum: 2 datasets"));
    assert!(text(&["--max-objects=1"]).contains("the inventory is partial"));
    assert!(text(&["--max-load-bytes=1KiB"]).contains("help: --max-load-bytes raises"));
}

#[test]
fn every_command_names_another_format_or_a_cut() {
    let scratch = Scratch::new();
    let page = scratch.file("page.h5", b"<html>Not found</html>");
    let cut = scratch.edited("example.h5", |bytes| bytes.truncate(bytes.len() - 1));
    for (file, words) in [(&page, "a web page"), (&cut, ": 1 byte of")] {
        run(&["ls", file]).fails(1, words);
        assert!(run(&["check", file]).exits(1).text().contains(words));
    }
    assert_eq!(run(&["check", "--json", &page]).json()["other_format"], "html");
}

#[test]
fn the_byte_map_is_given_on_request() {
    assert!(ok(&["check", "--json", "example.h5"]).json().get("byte_map").is_none());
    let report = ok(&["check", "--json", "--byte-map", "example.h5"]).json();
    assert_eq!(report["byte_map"]["regions"][0]["structure"], "superblock");
    assert!(ok(&["check", "--byte-map", "example.h5"]).text().contains("object header of @96"));
}

#[test]
fn a_folder_is_searched_checked_in_order_and_summed_up() {
    let scratch = Scratch::new();
    let example = std::fs::read(crate::fixtures().join("example.h5")).unwrap();
    std::fs::create_dir(scratch.path("b")).unwrap();
    let (cut, classic) = (&example[..3000], &b"CDF\x01"[..]);
    for (name, bytes) in [
        ("c.H5", &[][..]),
        ("b/no extension", &example),
        ("a.nc", cut),
        ("old.nc", classic),
        ("notes.txt", b"text"),
    ] {
        scratch.file(name, bytes);
    }
    let mut lines =
        run(&["check", "--json", &scratch.path(""), "missing.h5"]).exits(2).json_lines();
    let summary = lines.pop().unwrap()["summary"].take();
    let files = ["a.nc", "b/no extension", "c.H5"].map(|name| scratch.path(name));
    assert!(lines.iter().take(3).map(|line| line["file"].as_str().unwrap()).eq(&files));
    assert_eq!(
        summary["verdicts"],
        serde_json::json!({ "corrupt": 2, "unreadable": 1, "valid": 1 })
    );
    assert_eq!([&summary["files"], &summary["skipped"], &summary["codes"]["not-hdf5"]], [4, 2, 1]);
    let text = run(&["check", &scratch.path("")]).exits(1);
    assert!(text.text().contains("checked 3 files: 1 valid, 2 corrupt; skipped 2 other files"));
}

#[test]
fn followed_files_are_checked_too() {
    let found = |file: &str, code| {
        let report = run(&["check", "--json", "--follow", file]).exits(code).json();
        let findings = crate::items(&report["findings"]).iter();
        let outside = findings
            .filter(|it| it["offset"] == 0)
            .map(|it| format!("{} {}", it["code"], it["path"]));
        outside.collect::<Vec<_>>().join(", ").replace('"', "")
    };
    assert_eq!(found("linked/master.h5", 0), "absent-target /absent");
    let scratch = Scratch::new();
    let copy = |name: &str, len| {
        let bytes = std::fs::read(crate::fixtures().join("linked").join(name)).unwrap();
        scratch.file(name, &bytes[..bytes.len().min(len)])
    };
    let master = copy("master.h5", usize::MAX);
    assert!(found(&master, 3).starts_with("absent-storage /raw"));
    copy("part-1.h5", 900);
    assert!(found(&master, 1).starts_with("bad-target /link"));
    ok(&["check", &master]);
    let hostile = run(&["check", "--json", "--follow", "linked/hostile.h5"]).json();
    assert!(
        crate::items(&hostile["findings"])
            .iter()
            .any(|it| it["code"] == "unchecked-target" && it["path"] == "/up")
    );
}

#[test]
fn threads_change_no_report() {
    let check = |n| ok(&["check", "--deep", "--json", "--threads", n, "filters_large_chunks.h5"]);
    assert_eq!(check("1").json(), check("3").json());
}
