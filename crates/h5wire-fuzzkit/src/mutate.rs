//! The structure-aware mutator.

mod field;
mod message;
mod pointer;

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use arbitrary::Unstructured;
use arbitrary::unstructured::Int;
use h5wire::internal::checked;
use h5wire::{Context, Structure, Superblock};
use h5wire_check::Region;

use crate::ValidFile;
use crate::dice::{Dice, entropy};
use crate::repair::{Effort, repair_within, survey};

/// More choices than any one change takes.
const ENTROPY_SIZE: usize = 192;
/// A change can find nothing to work on, or change nothing. Another is then tried.
const ATTEMPTS: u8 = 8;

/// Changes a field, a pointer or a message of the HDF5 file `data[..size]`, and
/// [repairs](crate::repair) its checksums. Returns the new size, which is at most `max_size`.
///
/// The arguments are those of libFuzzer's custom mutator. The same ones always give the same
/// result. Input with no readable superblock is replaced by a generated file, so a fuzzer can
/// start from nothing. Sizes past the end of `data` are taken as its length.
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

type ByteMutator<'m> = &'m mut dyn FnMut(&mut [u8], usize, usize) -> usize;

fn mutate_in_place(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    byte_mutator: Option<ByteMutator<'_>>,
) -> usize {
    let max_size = max_size.min(data.len());
    let original = data.get(..size.min(max_size)).unwrap_or_default();
    let choices = entropy([seed.into(), original.len() as u64], ENTROPY_SIZE);
    let mutant = match Mutator::new(original, max_size, &choices, byte_mutator) {
        Some(mutator) => mutator.run(),
        None => fresh_file(seed, max_size),
    };
    data.iter_mut().zip(&mutant).map(|(slot, byte)| *slot = *byte).count()
}

/// A generated file that fits, or else the start of one. Fewer choices give a smaller file.
fn fresh_file(seed: u32, max_size: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for count in [1024, 512, 256, 128, 64, 32, 16, 0] {
        let choices = entropy([seed.into(), count as u64], count);
        bytes = Unstructured::new(&choices).arbitrary().map_or(bytes, |file: ValidFile| file.bytes);
        if bytes.len() <= max_size {
            break;
        }
    }
    bytes.truncate(max_size);
    bytes
}

struct Mutator<'a, 'm> {
    original: &'a [u8],
    /// The regions of `original`, by their structure. None is empty.
    regions: Vec<Vec<Region>>,
    superblock: Superblock,
    image: Vec<u8>,
    max_size: usize,
    choices: Unstructured<'a>,
    byte_mutator: Option<ByteMutator<'m>>,
}

impl Dice for Mutator<'_, '_> {
    fn range<T: Int>(&mut self, range: RangeInclusive<T>) -> T {
        self.choices.range(range)
    }
}

impl<'a, 'm> Mutator<'a, 'm> {
    fn new(
        original: &'a [u8],
        max_size: usize,
        choices: &'a [u8],
        byte_mutator: Option<ByteMutator<'m>>,
    ) -> Option<Self> {
        let superblock = Superblock::find(original, unverified()).ok()?;
        let mut regions = BTreeMap::<_, Vec<_>>::new();
        for region in survey(original, Effort::Brief)?.byte_map?.regions {
            if !matches!(region.structure, Structure::UserBlock | Structure::FreeSpace) {
                regions.entry(region.structure).or_default().push(region);
            }
        }
        let (regions, image) = (regions.into_values().collect(), original.to_vec());
        let choices = Unstructured::new(choices);
        Some(Self { original, regions, superblock, image, max_size, choices, byte_mutator })
    }

    fn run(mut self) -> Vec<u8> {
        for _ in 0..ATTEMPTS {
            let outcome = match self.range(0..=9) {
                0..=2 => self.any_region().and_then(|region| self.change_field(bytes_of(region)?)),
                3..=5 => self.any_message().and_then(|message| self.change_field(message)),
                6 => self.change_pointer(),
                _ => self.change_messages(),
            };
            if outcome.is_some() && self.image != self.original {
                repair_within(&mut self.image, Effort::Brief);
                // A change of a checksum alone is undone by now.
                if self.image != self.original {
                    break;
                }
            }
            self.original.clone_into(&mut self.image);
        }
        self.image
    }

    /// Each kind of structure is as likely as any other, however few bytes it has.
    fn any_region(&mut self) -> Option<Region> {
        let alike = self.choices.one_of(&self.regions)?;
        self.choices.one_of(alike).copied()
    }

    fn region_of(&mut self, structure: Structure) -> Option<Region> {
        let is_it =
            |alike: &&Vec<Region>| alike.first().map(|one| one.structure) == Some(structure);
        self.choices.one_of(self.regions.iter().find(is_it)?).copied()
    }

    fn address_of(&self, region: Region) -> Option<u64> {
        region.offset.checked_sub(self.superblock.offset())
    }

    /// Overwrites bytes of the image, if it has that many from `at` on.
    fn put(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        self.image.get_mut(at..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    /// Stores the low `width` bytes of `value`.
    fn put_uint(&mut self, at: usize, width: u8, value: u64) -> Option<()> {
        self.put(at, value.to_le_bytes().get(..width.into())?)
    }
}

fn unverified() -> Context {
    Context::default().with_checksums(false)
}

fn bytes_of(region: Region) -> Option<Range<usize>> {
    Some(checked(region.offset).to()?..(checked(region.offset) + region.size).to()?)
}
