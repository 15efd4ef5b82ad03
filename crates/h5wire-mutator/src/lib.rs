//! The mutator of `h5wire-fuzzkit`, under the names that libFuzzer and AFL++ look for.
//!
//! `cargo xtask mutator` builds it as a static and a shared library. A harness includes no header
//! and calls nothing: it is linked with the library for libFuzzer, and AFL++ loads it.

pub mod afl;
pub mod libfuzzer;

/// # Safety
///
/// `data` is null, or points to `size` bytes that nothing changes during `'a`.
unsafe fn bytes<'a>(data: *const u8, size: usize) -> &'a [u8] {
    // SAFETY: The caller's promise.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data, size) } }
}

/// # Safety
///
/// `data` is null, or points to `size` bytes that nothing else uses during `'a`.
unsafe fn bytes_mut<'a>(data: *mut u8, size: usize) -> &'a mut [u8] {
    // SAFETY: The caller's promise.
    if data.is_null() { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(data, size) } }
}
