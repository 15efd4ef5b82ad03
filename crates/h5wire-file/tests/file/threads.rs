//! Reads on several threads.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread;

use h5wire_file::h5wire::message::FilterId;
use h5wire_file::{Codec, CodecError, Dataset, Options};

use crate::fixture_bytes;

fn many(options: Options, bytes: &[u8]) -> Dataset {
    options.open_bytes(bytes.to_vec()).unwrap().dataset("many").unwrap()
}

struct Idle;

impl Codec for Idle {
    fn supports(&self, _: FilterId) -> bool {
        false
    }

    fn decode(
        &mut self,
        _: FilterId,
        _: &[u32],
        _: &[u8],
        _: &mut [u8],
    ) -> Result<usize, CodecError> {
        Err(CodecError::Unsupported)
    }
}

#[test]
fn a_read_takes_as_many_threads_as_it_may_and_gives_the_same_values() {
    let bytes = fixture_bytes("filters_large_chunks.h5");
    for (count, slice, used) in [(1, "", 1), (3, "", 3), (3, "40:", 1)] {
        let seen = Arc::new(Mutex::new(HashSet::new()));
        let noted = seen.clone();
        let options = Options::new().threads(count).codec(move || {
            noted.lock().unwrap().insert(thread::current().id());
            Idle
        });
        let values = many(options, &bytes).slice(slice).unwrap().read_raw().unwrap();
        assert!(values.rchunks(8192).zip((0..48).rev()).all(|(row, index)| row == [index; 8192]));
        assert_eq!(seen.lock().unwrap().len(), used);
    }
}

#[test]
fn the_error_is_that_of_the_first_damaged_chunk() {
    let mut bytes = fixture_bytes("filters_large_chunks.h5");
    let damaged = many(Options::new(), &bytes).slice("37:").unwrap();
    damaged.for_each_range(|range| range.map(|it| bytes[it.offset as usize] = 0)).unwrap();
    let error =
        |count| many(Options::new().threads(count), &bytes).elements().read_raw().unwrap_err();
    for _ in 0..50 {
        assert_eq!(error(4).to_string(), error(1).to_string());
    }
}
