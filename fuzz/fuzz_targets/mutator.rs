//! The mutator of the targets whose input is a whole file.

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzzer_mutate};

/// Set by `cargo xtask fuzz --plain`. One program serves both, so their coverage counts compare.
static IS_PLAIN: LazyLock<bool> = LazyLock::new(|| std::env::var_os("H5WIRE_FUZZ_PLAIN").is_some());

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if *IS_PLAIN {
        fuzzer_mutate(data, size, max_size)
    } else {
        h5wire_fuzzkit::mutate_with(data, size, max_size, seed, fuzzer_mutate)
    }
});

// libFuzzer asks for this every other time, and mutates if it gets 0. Its own mutator has a
// crossover of plain bytes.
fuzz_crossover!(|host: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
    if *IS_PLAIN || !seed.is_multiple_of(16) {
        0
    } else {
        h5wire_fuzzkit::cross_over(host, donor, out, seed)
    }
});
