//! Runs the bodies with no fuzzer: on the fixtures, on seeded mutants, and on each input that ever
//! showed a fault.

use std::fs;
use std::path::Path;

use h5wire_fuzz_bodies::{check, file, filters, generate, header, message, read, selection, walk};

type Body = fn(&[u8]);

const WHOLE_FILE_BODIES: [Body; 4] = [walk::run, read::run, check::run, file::run];

/// The files of a folder of the checkout, with their names.
fn files(folder: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .filter(|entry| entry.path().is_file())
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()))
}

#[test]
fn the_fixtures_and_their_mutants_hold_the_properties() {
    for (name, mut file) in files("fixtures").filter(|(name, _)| name.ends_with(".h5")) {
        let size = file.len();
        for step in 0..if size < 16 << 10 { 4 } else { 1 } {
            println!("{name} after {step} mutations");
            WHOLE_FILE_BODIES.iter().for_each(|run| run(&file));
            let new_size = h5wire_fuzzkit::mutate(&mut file, size, size, step);
            file.truncate(new_size);
        }
    }
}

/// A file's name starts with the target that found it.
#[test]
fn past_faults_stay_fixed() {
    for (name, input) in files("fuzz/regressions") {
        println!("{name}");
        match name.split('-').next().unwrap() {
            "selection" => selection::run(&input),
            "filters" => filters::run(&input),
            "header" => header::run(&input),
            "message" => message::run(&input),
            "generate" => generate::run(&input),
            "walk" | "read" | "check" | "file" => {
                WHOLE_FILE_BODIES.iter().for_each(|run| run(&input))
            }
            other => panic!("there is no target {other}"),
        }
    }
}
