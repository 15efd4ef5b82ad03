//! AFL++'s custom mutator.

use std::ffi::{CString, c_char, c_uint, c_void};
use std::mem::MaybeUninit;

use h5wire_fuzzkit::Mutator;

use crate::bytes;

/// One call in so many crosses the input with the other that AFL++ offers.
const CROSSOVER_ODDS: u64 = 8;

/// What AFL++ keeps between its calls.
pub struct State {
    seed: u64,
    input: Vec<u8>,
    mutator: Mutator,
    mutant: Vec<u8>,
    description: CString,
}

/// Makes the state for the other functions.
#[unsafe(no_mangle)]
pub extern "C" fn afl_custom_init(_afl: *mut c_void, seed: c_uint) -> Box<State> {
    let (input, mutant, description) = Default::default();
    let (seed, mutator) = (u64::from(seed) << u32::BITS, Mutator::new(&[]));
    Box::new(State { seed, input, mutator, mutant, description })
}

/// Points `out` to a mutant of `input` until the next call, and returns its size.
///
/// # Safety
///
/// `input` and `other` are null, or point to as many bytes as the size behind each says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn afl_custom_fuzz(
    state: &mut State,
    input: *const u8,
    size: usize,
    out: &mut MaybeUninit<*mut u8>,
    other: *const u8,
    other_size: usize,
    max_size: usize,
) -> usize {
    // SAFETY: The caller's promise.
    let (input, other) = unsafe { (bytes(input, size), bytes(other, other_size)) };
    if state.input != input {
        (state.input, state.mutator) = (input.to_vec(), Mutator::new(input));
    }
    state.seed = state.seed.wrapping_add(1);
    let mutant = match state.seed.is_multiple_of(CROSSOVER_ODDS) && !other.is_empty() {
        true => state.mutator.cross(&Mutator::new(other), state.seed, max_size),
        false => state.mutator.mutant(state.seed, max_size),
    };
    let kinds: Vec<_> = mutant.changes.iter().map(|change| change.kind).collect();
    state.description = CString::new(format!("h5wire-{}", kinds.join("-"))).unwrap_or_default();
    state.mutant = mutant.bytes;
    out.write(state.mutant.as_mut_ptr());
    state.mutant.len()
}

/// The kinds of the last mutant's changes, which AFL++ puts in the name of a file that it keeps.
#[unsafe(no_mangle)]
pub extern "C" fn afl_custom_describe(state: &mut State, max_length: usize) -> *const c_char {
    if let Some(start) = state.description.as_bytes().get(..max_length) {
        state.description = CString::new(start).unwrap_or_default();
    }
    state.description.as_ptr()
}

/// Frees the state.
#[unsafe(no_mangle)]
pub extern "C" fn afl_custom_deinit(_state: Option<Box<State>>) {}
