//! The mutator of the targets whose input is a whole file.

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzzer_mutate};

/// Set by `cargo xtask fuzz --plain`. One program serves both, so their coverage counts compare.
static IS_PLAIN: LazyLock<bool> = LazyLock::new(|| std::env::var_os("H5WIRE_FUZZ_PLAIN").is_some());

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if *IS_PLAIN {
        fuzzer_mutate(data, size, max_size)
    } else {
        h5wire_fuzzkit::mutate_with(data, size, max_size, seed, fuzzer_mutate)
    }
});
