//! The files that the program writes.

use std::fs;

use crate::{Scratch, fixtures, ok, run};

#[test]
fn nothing_is_overwritten_unasked_and_the_input_never() {
    let scratch = Scratch::new();
    let input = scratch.edited("example.h5", |_| {});
    for command in [&["read", &input, "run/time", "--npy"][..], &["repair", &input]] {
        let write = |args: &[&str]| run(&[command, args].concat());
        let taken = scratch.file("taken", b"precious");
        write(&[&taken]).fails(2, "--force replaces it");
        assert_eq!(fs::read(&taken).unwrap(), b"precious");
        write(&[&taken, "--force"]).exits(0);
        assert_ne!(fs::read(&taken).unwrap(), b"precious");
        write(&[&scratch.path("./example.h5"), "--force"]).fails(2, "is the input");
        write(&[&scratch.path(""), "--force"]).fails(2, "is a folder");
        write(&[&scratch.path("no/such")]).fails(2, "folder does not exist");
    }
    assert_eq!(fs::read(input).unwrap(), fs::read(fixtures().join("example.h5")).unwrap());
    assert_eq!(scratch.file_count(), 2);
}

#[cfg(unix)]
#[test]
fn a_link_to_the_input_is_the_input() {
    let scratch = Scratch::new();
    let (input, link) = (scratch.edited("example.h5", |_| {}), scratch.path("link"));
    std::os::unix::fs::symlink(&input, &link).unwrap();
    run(&["repair", "--force", &input, &link]).fails(2, "is the input");
}

#[test]
fn repair_restores_a_checksum() {
    let (scratch, fixture) = (Scratch::new(), "superblock_v3.h5");
    let (damaged, copy) =
        (scratch.edited(fixture, |bytes| bytes[44..48].fill(0)), scratch.path("copy"));
    run(&["check", &damaged]).exits(1);
    assert!(ok(&["repair", &damaged, &copy]).text().contains("1 checksum changed"));
    assert_eq!(fs::read(copy).unwrap(), fs::read(fixtures().join(fixture)).unwrap());
}

#[test]
fn generate_takes_options_as_people_type_them() {
    let scratch = Scratch::new();
    let folder = scratch.path("files");
    let generate =
        |options: &[&str]| run(&[&["generate", "--count", "1", &folder], options].concat());
    generate(&["--only", "virtual", "--oldest", "1.8"]).fails(2, "virtual needs --oldest 1.10");
    generate(&["--without", "dense"]).fails(2, "dense-links");
    generate(&["--size", "1GB"]).fails(2, "64MiB");
    let options = ["--only", "Dense_Links, chunk-btree-1", "--oldest", "v1.8.23", "--size", "9 kB"];
    ok(&[&["generate", "--count", "1", "--values", &folder], &options[..]].concat());

    let values = fs::read(scratch.path("files/0-00000.json")).unwrap();
    let values: serde_json::Value = serde_json::from_slice(&values).unwrap();
    for array in values["arrays"].as_array().unwrap().iter().take(5) {
        let (file, path) = (scratch.path("files/0-00000.h5"), array["path"].as_str().unwrap());
        let elements =
            array["elements"].as_array().unwrap().iter().map(|one| one.as_str().unwrap());
        assert_eq!(
            hex::encode(run(&["read", "--raw", &file, path]).bytes),
            elements.collect::<String>()
        );
    }
}

#[test]
fn generate_repeats_itself_and_writes_nothing_after_a_clash() {
    let scratch = Scratch::new();
    let (folder, second) = (scratch.path("a/b"), scratch.path("a/b/7-00001.h5"));
    ok(&["generate", "--seed", "7", "--count", "2", &folder]);
    ok(&["check", &second]);
    let bytes = fs::read(&second).unwrap();
    fs::remove_file(scratch.path("a/b/7-00000.h5")).unwrap();
    run(&["generate", "--seed", "7", "--count", "3", &folder]).fails(2, "7-00001.h5 exists");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    ok(&["generate", "--seed", "0x7", "--count", "3", "--force", &folder]);
    assert_eq!((fs::read(&second).unwrap(), fs::read_dir(&folder).unwrap().count()), (bytes, 3));
}
