//! The mutator in the shape that fuzzing engines call.

use std::cell::Cell;

use super::edit::ByteMutator;
use super::{Mutant, Mutator};

thread_local! {
    /// Engines ask for many mutants of one input in a row.
    static LAST: Cell<Option<Mutator>> = const { Cell::new(None) };
}

/// Changes a field, a pointer, a message or the data of the HDF5 file `data[..size]`, and
/// [repairs](crate::repair) its checksums. Returns the new size, which is at most `max_size`.
///
/// The arguments are those of libFuzzer's custom mutator. The same ones always give the same
/// result. Input with no readable superblock is replaced by a generated file, so a fuzzer can
/// start from nothing. Sizes past the end of `data` are taken as its length.
///
/// Each thread keeps a copy and the map of the last file, for the next call on the same bytes.
///
/// ```
/// let mut data = h5wire_fuzzkit::generate(0, 0)?;
/// let size = data.len();
/// data.resize(size + 1024, 0); // Room to grow.
///
/// let size = h5wire_fuzzkit::mutate(&mut data, size, size + 1024, 7);
/// let mutant = &mut data[..size];
/// assert_ne!(mutant, h5wire_fuzzkit::generate(0, 0)?);
/// assert_eq!(h5wire_fuzzkit::repair(mutant), 0);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    mutate_in_place(data, size, max_size, seed, None)
}

/// As [`mutate`], and leaves some of the changes to `byte_mutator`, which has the signature of
/// `libfuzzer_sys::fuzzer_mutate`. It is given a few bytes of one structure, and so brings the
/// fuzzer's dictionary and traced comparisons to bear without moving anything in the file.
pub fn mutate_with(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    mut byte_mutator: impl FnMut(&mut [u8], usize, usize) -> usize,
) -> usize {
    mutate_in_place(data, size, max_size, seed, Some(&mut byte_mutator))
}

/// Writes to `out` the file `host` with an object of `donor` [grafted](Mutator::cross) into it,
/// and returns its size. The arguments are those of libFuzzer's custom crossover.
pub fn cross_over(host: &[u8], donor: &[u8], out: &mut [u8], seed: u32) -> usize {
    let donor = Mutator::new(donor);
    let mutant = with_mutator(host, |host| host.cross(&donor, seed.into(), out.len()));
    copy(&mutant, out)
}

fn mutate_in_place(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    byte_mutator: Option<ByteMutator<'_>>,
) -> usize {
    let (file, max_size) = (data.get(..size).unwrap_or(data), max_size.min(data.len()));
    let mutant = with_mutator(file, |it| it.mutant_with(seed.into(), max_size, byte_mutator));
    copy(&mutant, data)
}

fn with_mutator(file: &[u8], call: impl FnOnce(&Mutator) -> Mutant) -> Mutant {
    let is_of_file = |last: &Mutator| last.map.as_ref().is_some_and(|map| map.bytes == file);
    let mutator = LAST.take().filter(is_of_file).unwrap_or_else(|| Mutator::new(file));
    let mutant = call(&mutator);
    LAST.set(Some(mutator));
    mutant
}

fn copy(mutant: &Mutant, out: &mut [u8]) -> usize {
    let room = out.get_mut(..mutant.bytes.len());
    room.map(|room| room.copy_from_slice(&mutant.bytes)).map_or(0, |()| mutant.bytes.len())
}
