//! The reader on whole files: the fixtures, on every kind of source, and damaged copies of them.
#![allow(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used
)]

mod attributes;
mod bad_input;
mod buffers;
mod describe;
mod devices;
mod fixture;
mod image;
mod look_up;

use describe::{Reader, once};
use fixture::Fixture;
use h5wire_reader::{FileSource, PageCache, Source};

fn assert_answers<S: Source + ?Sized>(fixture: &Fixture, reader: &Reader<S>) {
    let name = &fixture.name;
    assert_eq!(reader.superblock().unwrap(), fixture.expected["superblock"], "{name}");
    for expected in fixture.objects() {
        let path = expected["path"].as_str().unwrap();
        let found = reader.object(path).unwrap_or_else(|error| panic!("{name} {path}: {error}"));
        // A dataset's elements are the subject of tests/read.
        let is_structure = |(key, _): &(&String, _)| !["crc32", "values"].contains(&key.as_str());
        for (key, value) in expected.as_object().unwrap().iter().filter(is_structure) {
            assert_eq!(&found[key], value, "{name} {path}: {key}");
        }
    }
}

#[test]
fn a_slice_gives_libhdf5s_answers() {
    for fixture in Fixture::all() {
        assert_answers(&fixture, &Reader::open(&fixture.bytes[..], &once).unwrap());
    }
}

#[test]
fn a_device_with_two_pages_gives_libhdf5s_answers() {
    for fixture in Fixture::all() {
        let cache = PageCache::<_, 512, 2>::new(devices::Device::new(&fixture.bytes));
        assert_answers(&fixture, &Reader::open(&cache, &once).unwrap());
    }
}

#[test]
fn a_file_on_disk_gives_libhdf5s_answers() {
    for fixture in ["example", "user_block", "groups_dense"].map(Fixture::named) {
        let source = FileSource::open(fixture.path()).unwrap();
        assert_answers(&fixture, &Reader::open(&source, &once).unwrap());
    }
}

#[test]
fn no_call_allocates() {
    let counted = |call: &mut dyn FnMut() -> bool| {
        assert_eq!(allocation_counter::measure(|| assert!(call())).count_total, 0);
    };
    for fixture in Fixture::all() {
        assert_answers(&fixture, &Reader::open(&fixture.bytes[..], &counted).unwrap());
        let cache = PageCache::<_, 512, 8>::new(devices::Device::new(&fixture.bytes));
        assert_answers(&fixture, &Reader::open(&cache, &counted).unwrap());
    }
}
