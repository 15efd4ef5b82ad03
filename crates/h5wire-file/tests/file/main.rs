//! The crate as its users call it, judged by what libhdf5, h5py and NumPy read from the fixtures.
#![allow(clippy::arithmetic_side_effects, clippy::cast_possible_truncation)]
#![allow(clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

#[cfg(feature = "codecs")]
mod codecs;
mod errors;
mod libhdf5;
mod linked;
mod manifests;
mod salvage;
mod selections;
mod threads;
mod typed;
mod walks;

use std::path::{Path, PathBuf};

use h5wire_file::File;
use serde_json::Value as Json;

fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

fn fixture(name: &str) -> File {
    h5wire_file::open(fixture_path(name)).unwrap()
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap()
}

/// The lines of `typed.jsonl` that have this key.
fn expected(key: &str) -> Vec<Json> {
    let text = std::fs::read_to_string(fixture_path("typed.jsonl")).unwrap();
    let lines = text.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    let lines: Vec<Json> = lines.filter(|line| line.get(key).is_some()).collect();
    assert!(!lines.is_empty());
    lines
}

fn position(bytes: &[u8], wanted: &[u8]) -> usize {
    bytes.windows(wanted.len()).position(|window| window == wanted).unwrap()
}

#[test]
fn handles_move_between_threads() {
    fn is_shared<T: Send + Sync + 'static>(_: &T) {}
    let file = fixture("example.h5");
    let dataset = file.dataset("run/temperature").unwrap();
    is_shared(&(file.root(), file.walk(), dataset.attribute("units"), dataset.elements()));
    let whole: Vec<f32> = dataset.read().unwrap();
    let rows = (0..40).map(|row| dataset.slice(row.to_string()).unwrap());
    let threads: Vec<_> =
        rows.map(|row| std::thread::spawn(move || row.read::<Vec<f32>>())).collect();
    assert!(threads.into_iter().flat_map(|thread| thread.join().unwrap().unwrap()).eq(whole));
}

#[test]
fn a_source_that_is_not_sync_goes_in_a_mutex() {
    let cache = h5wire_reader::PageCache::<_, 512, 2>::new(&*fixture_bytes("example.h5").leak());
    let file = File::from_source(std::sync::Mutex::new(cache)).unwrap();
    assert_eq!(
        file.dataset("run/time").unwrap().slice("-1").unwrap().read::<f64>().unwrap(),
        2340.0
    );
}
