//! libFuzzer's custom mutator and crossover.

use std::ffi::c_uint;

use crate::{bytes, bytes_mut};

/// libFuzzer asks for a crossover every other time, which is more than pays. It is declined but
/// for one time in so many, and libFuzzer then calls the mutator.
const CROSSOVER_ODDS: c_uint = 16;

type EngineMutator = unsafe extern "C" fn(*mut u8, usize, usize) -> usize;

// A weak reference lets the library load where there is no libFuzzer. Stable Rust can only spell
// one in assembly.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".weak LLVMFuzzerMutate",
    ".pushsection .data.rel.ro.h5wire_engine_mutator, \"aw\"",
    ".balign 8",
    ".globl h5wire_engine_mutator",
    ".hidden h5wire_engine_mutator",
    "h5wire_engine_mutator: .dc.a LLVMFuzzerMutate",
    ".popsection",
);

/// libFuzzer's own mutator, which brings its dictionary and its traced comparisons.
fn engine_mutator() -> Option<EngineMutator> {
    cfg_select! {
        target_os = "linux" => {
            unsafe extern "C" {
                safe static h5wire_engine_mutator: Option<EngineMutator>;
            }
            h5wire_engine_mutator
        }
        _ => None,
    }
}

/// Changes the file in `data`, and returns its new size, which is at most `max_size`.
///
/// # Safety
///
/// `data` has room for both `size` and `max_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerCustomMutator(
    data: *mut u8,
    size: usize,
    max_size: usize,
    seed: c_uint,
) -> usize {
    // SAFETY: The caller's promise.
    let data = unsafe { bytes_mut(data, size.max(max_size)) };
    let Some(engine) = engine_mutator() else {
        return h5wire_fuzzkit::mutate(data, size, max_size, seed);
    };
    h5wire_fuzzkit::mutate_with(data, size, max_size, seed, |field, _, _| {
        // SAFETY: libFuzzer stays within the size that it is given.
        unsafe { engine(field.as_mut_ptr(), field.len(), field.len()) }
    })
}

/// Writes to `out` the first file with an object of the second, and returns the size.
///
/// # Safety
///
/// Each pointer is to as many bytes as the size behind it says, and `out` overlaps neither file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerCustomCrossOver(
    host: *const u8,
    host_size: usize,
    donor: *const u8,
    donor_size: usize,
    out: *mut u8,
    max_size: usize,
    seed: c_uint,
) -> usize {
    if engine_mutator().is_some() && !seed.is_multiple_of(CROSSOVER_ODDS) {
        return 0;
    }
    // SAFETY: The caller's promise.
    let (host, donor, out) =
        unsafe { (bytes(host, host_size), bytes(donor, donor_size), bytes_mut(out, max_size)) };
    h5wire_fuzzkit::cross_over(host, donor, out, seed)
}
