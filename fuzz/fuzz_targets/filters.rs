#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| h5wire_fuzz_bodies::filters::run(input));
