//! `mutate` and `shrink`.

use std::fs;

use tempfile::TempDir;

use crate::{fixtures, ok, run};

const PROGRAM: &str = env!("CARGO_BIN_EXE_h5wire");

fn within(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

#[test]
fn mutate_writes_the_same_mutants_and_names_their_changes() {
    let folder = TempDir::new().unwrap();
    let mutants = within(&folder, "mutants");
    let arguments = ["mutate", "--seed", "0x10", "--count", "5", "links_v2.h5", &mutants];
    let first = ok(&arguments);
    assert_eq!(first.text().lines().filter(|line| line.contains(" at byte ")).count(), 5);
    let last = fs::read(format!("{mutants}/links_v2-16-00004.h5")).unwrap();
    assert_ne!(last, fs::read(fixtures().join("links_v2.h5")).unwrap());

    run(&arguments).fails(2, "--force");
    assert_eq!(ok(&[&arguments[..], &["--force"]].concat()).text(), first.text());
    run(&["mutate", "README.md", &mutants]).fails(1, "no readable superblock");
}

#[test]
fn mutate_crosses_two_files() {
    let folder = TempDir::new().unwrap();
    let mutants = within(&folder, "");
    let said = ok(&["mutate", "--count=1", "--cross=filters_v2.h5", "links_v2.h5", &mutants]);
    assert!(said.text().contains("graft"), "{}", said.text());
    ok(&["check", &within(&folder, "links_v2-0-00000.h5")]);
}

#[test]
fn shrink_keeps_what_makes_the_command_fail() {
    let folder = TempDir::new().unwrap();
    let (damaged, small) = (within(&folder, "damaged.h5"), within(&folder, "small.h5"));
    let mut file = fs::read(fixtures().join("chunks_layout_v4.h5")).unwrap();
    let header = file.windows(4).position(|bytes| bytes == b"FAHD").unwrap();
    file[header + 7] ^= 1;
    fs::write(&damaged, &file).unwrap();

    ok(&["shrink", "--match", "checksum", &damaged, &small, "--", PROGRAM, "check", "@@"]);
    assert!(run(&["check", &small]).exits(1).text().contains("checksum"));
    assert!(fs::read(&small).unwrap().len() < file.len() / 10);
}

#[test]
fn shrink_says_why_it_cannot_start() {
    let folder = TempDir::new().unwrap();
    let small = within(&folder, "small.h5");
    run(&["shrink", "example.h5", &small, PROGRAM, "check"]).fails(2, "does not fail");
    run(&["shrink", "example.h5", &small, "no such program"]).fails(2, "cannot run");
    run(&["shrink", "--match=nowhere", "README.md", &small, PROGRAM, "check"]).fails(2, "print");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
