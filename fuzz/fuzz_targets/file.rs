#![no_main]

mod mutator;

libfuzzer_sys::fuzz_target!(|file: &[u8]| h5wire_fuzz_bodies::file::run(file));
