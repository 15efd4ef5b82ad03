//! Checks, lists and reads the files of `tools/remote_files.py` through a sparse source. It prints
//! the traffic, and fails if a target is missed or an outcome differs from that on the whole file.
//!
//! Usage: remote FOLDER [FOLDER...]. The reports on any file in the further folders are compared.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    clippy::unwrap_used
)]

#[path = "../tests/check/driver.rs"]
mod driver;

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use driver::{Counting, Traffic, drive};
use h5wire_check::{Options, check};
use h5wire_file::{File, Sparse, SparseError};

const USUAL: (u64, u64) = (Sparse::USUAL_MEMORY, u64::MAX);
const TIGHT: (u64, u64) = (4 << 20, u64::MAX);
const MOST_ROUND_TRIPS: usize = 30;
/// How many times the reads of a single check all the passes may make.
const MOST_REWORK: f64 = 16.0;

fn compare(name: &str, file: &[u8], limits: (u64, u64), deep: bool) -> (Traffic, f64) {
    let mut options = Options::default();
    (options.deep, options.byte_map) = (deep, true);
    let whole = Counting { source: file, reads: Cell::new(0) };
    let expected = check(&whole, &options).unwrap();
    let (report, traffic) = drive(file, limits, |source| check(source, &options)).unwrap();
    assert!(report == Ok(expected), "{name}: the reports differ");
    let rework = traffic.reads as f64 / whole.reads.get() as f64;
    (traffic, rework)
}

fn print(job: &str, file: &[u8], traffic: &Traffic) {
    let Traffic { passes, round_trips, bytes, bytes_fetched_twice, .. } = traffic;
    let share = 100.0 * *bytes as f64 / file.len() as f64;
    println!(
        "{job}: {round_trips} round trips, {passes} passes, {share:.2}% of {} bytes, \
         {bytes_fetched_twice} twice",
        file.len()
    );
}

fn measure(name: &str, file: &[u8], limits: (u64, u64), deep: bool) -> Traffic {
    let (traffic, rework) = compare(name, file, limits, deep);
    print(&format!("check {name}, {rework:.1} times the reads"), file, &traffic);
    assert!(rework <= MOST_REWORK);
    traffic
}

fn read(name: &str, bytes: &Arc<[u8]>, slices: &str) -> Traffic {
    // Numbers that are converted are read in tiles.
    let job = |file: File| file.dataset("a")?.slice(slices)?.read::<Vec<u16>>();
    let (values, traffic) =
        drive(bytes, USUAL, |it| File::from_source(it.source.clone()).and_then(job)).unwrap();
    assert!(values.unwrap() == File::from_bytes(bytes.clone()).and_then(job).unwrap());
    print(&format!("read {name} [{slices}]"), bytes, &traffic);
    traffic
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let load = |name: &str| -> Arc<[u8]> {
        std::fs::read(Path::new(&arguments[0]).join(name).with_extension("h5")).unwrap().into()
    };
    for version in ["earliest", "latest"] {
        let name = &format!("chunks_{version}");
        let file = load(name);
        let traffic = measure(name, &file, USUAL, false);
        assert!(traffic.round_trips <= MOST_ROUND_TRIPS);
        assert!(traffic.bytes <= file.len() as u64 * 3 / 100);
        assert!(read(name, &file, "::10, :100").round_trips <= MOST_ROUND_TRIPS);

        let name = &format!("datasets_{version}");
        let file = load(name);
        let traffic = measure(name, &file, USUAL, false);
        assert!(traffic.round_trips <= MOST_ROUND_TRIPS && traffic.bytes_fetched_twice == 0);
        let outcome = drive(&file, TIGHT, |source| check(source, &Options::default()));
        assert_eq!(outcome.err(), Some(SparseError::Full));

        measure(&format!("nested_{version}"), &load(&format!("nested_{version}")), USUAL, false);

        let name = &format!("filtered_{version}");
        let file = load(name);
        assert!(measure(name, &file, TIGHT, true).bytes <= file.len() as u64 * 3 / 2);
        assert!(read(name, &file, ":").passes <= 6);
    }
    let entries = arguments[1..].iter().flat_map(walkdir::WalkDir::new).map(Result::unwrap);
    let mut round_trips = Vec::new();
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let (name, file) = (entry.path().to_string_lossy(), std::fs::read(entry.path()).unwrap());
        round_trips.push(compare(&name, &file, USUAL, true).0.round_trips);
    }
    let (count, most) = (round_trips.len(), round_trips.iter().max().unwrap_or(&0));
    println!("deep checks of {count} other files: equal reports, at most {most} round trips");
}
