//! The functions as the engines call them, with no engine present.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use h5wire_fuzzkit::{cross_over, mutate, repair};
use h5wire_mutator::afl::*;
use h5wire_mutator::libfuzzer::*;

const HOST: &[u8] = include_bytes!("../../../fixtures/links_v2.h5");
const DONOR: &[u8] = include_bytes!("../../../fixtures/filters_v2.h5");
const ROOM: usize = 32 << 10;

#[test]
fn libfuzzer_gets_the_mutants_of_the_kit() {
    for seed in 0..20 {
        let mut ours = [HOST, &[0; ROOM]].concat();
        let mut kits = ours.clone();
        // SAFETY: The buffer has that room.
        let size = unsafe { LLVMFuzzerCustomMutator(ours.as_mut_ptr(), HOST.len(), ROOM, seed) };
        assert_eq!((size, &ours), (mutate(&mut kits, HOST.len(), ROOM, seed), &kits));

        let (host, donor, out) = (HOST.as_ptr(), DONOR.as_ptr(), ours.as_mut_ptr());
        // SAFETY: The sizes are those of the buffers.
        let size = unsafe {
            LLVMFuzzerCustomCrossOver(host, HOST.len(), donor, DONOR.len(), out, ROOM, seed)
        };
        assert_eq!((size, &ours), (cross_over(HOST, DONOR, &mut kits[..ROOM], seed), &kits));
    }
    // SAFETY: No bytes are asked for.
    assert_eq!(unsafe { LLVMFuzzerCustomMutator(null_mut(), 0, 0, 1) }, 0);
}

#[test]
fn afl_gets_repaired_mutants_and_their_kinds() {
    let (mut state, mut names) = (afl_custom_init(null_mut(), 1), Vec::new());
    for round in 0..32 {
        let (other, other_size) =
            if round < 16 { (DONOR.as_ptr(), DONOR.len()) } else { (null(), 0) };
        let (input, mut out) = (HOST.as_ptr(), MaybeUninit::uninit());
        // SAFETY: The sizes are those of the buffers, and the results are copied at once.
        let (mut mutant, name) = unsafe {
            let size =
                afl_custom_fuzz(&mut state, input, HOST.len(), &mut out, other, other_size, ROOM);
            let mutant = std::slice::from_raw_parts(out.assume_init(), size).to_vec();
            (mutant, CStr::from_ptr(afl_custom_describe(&mut state, 12)).to_owned())
        };
        assert!(mutant != HOST && mutant.len() <= ROOM && name.count_bytes() <= 12);
        assert_eq!(repair(&mut mutant), 0);
        names.push(name);
    }
    assert_eq!(names.iter().filter(|name| **name == c"h5wire-graft").count(), 2);
    afl_custom_deinit(Some(state));
}
