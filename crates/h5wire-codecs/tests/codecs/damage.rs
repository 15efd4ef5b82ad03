//! Damaged data and parameters give an error or other data, in bounded memory.

use h5wire::message::FilterId;
use h5wire_codecs::Codecs;
use h5wire_reader::Codec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::{Chunk, fixture};

/// Tables of a fixed size: Zstandard's, zlib's and bzip2's.
const FIXED_MEMORY: u64 = 64 << 10;

/// The small data chunks of all fixtures.
fn chunks() -> Vec<Chunk> {
    let names =
        ["szip", "nbit", "scale_offset", "compressors", "bitshuffle", "blosc", "blosc2", "zfp"];
    let of_file = |(bytes, datasets): (Vec<u8>, Vec<serde_json::Value>)| {
        datasets.into_iter().map(move |each| Chunk::of(&bytes, each["path"].as_str().unwrap()))
    };
    names.into_iter().map(fixture).flat_map(of_file).filter(|chunk| chunk.size <= 20_000).collect()
}

#[test]
fn changed_bytes_and_parameters_take_bounded_memory() {
    let config = ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..Default::default() };
    let edits = prop::collection::vec(any::<(Index, u8, bool)>(), 0..4);
    let parameter = prop::option::of((any::<Index>(), prop_oneof![0..70u32, any::<u32>()]));
    let cases = (prop::sample::select(chunks()), edits, parameter);
    let outcome = TestRunner::new(config).run(&cases, |(mut chunk, edits, parameter)| {
        for (index, byte, is_in_header) in edits {
            let len = chunk.stored.len().min(if is_in_header { 32 } else { usize::MAX });
            chunk.stored[index.index(len)] = byte;
        }
        let (id, parameters) = &mut chunk.filters[0];
        if let Some((index, value)) = parameter.filter(|_| !parameters.is_empty()) {
            *index.get_mut(parameters) = value;
        }
        let mut out = vec![0; chunk.size];
        let memory = allocation_counter::measure(|| {
            _ = Codecs::new().decode(*id, parameters, &chunk.stored, &mut out);
        });
        prop_assert!(memory.bytes_max <= 6 * chunk.size as u64 + FIXED_MEMORY);
        let is_without_alloc =
            [FilterId::SZIP, FilterId::NBIT, FilterId::SCALE_OFFSET, FilterId::LZF, FilterId::LZ4];
        prop_assert!(memory.count_total == 0 || !is_without_alloc.contains(id));
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_chunk_that_is_cut_short_is_refused() {
    for whole in chunks() {
        // N-bit and scale-offset can end in a byte that holds nothing, and ZFP reads whole words.
        let unit = if whole.filters[0].0 == FilterId::ZFP { 8 } else { 1 };
        for len in [0, 1, whole.stored.len() / 2, whole.stored.len() - 2] {
            let len = len / unit * unit;
            let cut = Chunk { stored: whole.stored[..len].to_vec(), ..whole.clone() };
            assert!(cut.decode().is_err(), "{len} of {whole:?}");
        }
    }
}

#[test]
fn a_chunk_of_another_size_is_refused() {
    for chunk in chunks() {
        for size in [0, chunk.size - 1, chunk.size + 1] {
            assert!(Chunk { size, ..chunk.clone() }.decode().is_err(), "{size}: {chunk:?}");
        }
    }
}
