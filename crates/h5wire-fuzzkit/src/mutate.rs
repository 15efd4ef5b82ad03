//! The structure-aware mutator.

mod chunk;
mod dataset;
mod edit;
mod engine;
mod field;
mod graft;
mod message;
mod pipeline;
mod pointer;
mod rename;

use std::fmt;

use arbitrary::Unstructured;
use edit::{ByteMutator, Choices, Edit, Step};
pub use engine::{cross_over, mutate, mutate_with};

use crate::ValidFile;
use crate::dice::{Dice, entropy};
use crate::map::Map;

/// The tokens of the format, as a dictionary for libFuzzer's `-dict` and AFL++'s `-x`.
pub const DICTIONARY: &str = include_str!("../hdf5.dict");

/// A step can find nothing to work on, or change nothing. Another is then tried.
const ATTEMPTS: u8 = 24;

/// One mutant in so many has a single object left. Such a file is read many times faster, and its
/// own mutants all change that object, which pays most where an engine keeps the good ones.
const ISOLATION_ODDS: u8 = 8;
const GUIDED_ISOLATION_ODDS: u8 = 2;

/// The kinds of change, and how many tries of 100 each gets.
const STEPS: [(&str, u8, Step); 12] = [
    ("field", 28, field::of_structure),
    ("bytes", 4, field::anywhere),
    ("message-field", 9, field::of_message),
    ("pointer", 5, pointer::redirect),
    ("entries", 3, field::entries),
    ("messages", 8, message::edit),
    ("values", 4, chunk::values),
    ("data-chunk", 15, chunk::change),
    ("filters", 7, pipeline::change),
    ("dataset", 11, dataset::change),
    ("rename", 4, rename::any),
    ("cut", 2, pointer::cut),
];

/// A file that is mapped once, for any number of mutants.
///
/// ```
/// use h5wire_fuzzkit::{Mutator, generate};
///
/// let mutator = Mutator::new(&generate(0, 0)?);
/// for seed in 0..10 {
///     let mutant = mutator.mutant(seed, 1 << 20);
///     // Such as: field at byte 1230 of /a: entry count of the symbol table node, 3 -> 4
///     mutant.changes.iter().for_each(|change| println!("{change}"));
/// }
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
pub struct Mutator {
    map: Option<Map>,
}

/// A changed file, whose checksums are right.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mutant {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// What was done, in order. It is empty if no change fits the size.
    pub changes: Vec<Change>,
}

/// One thing that the mutator did. It prints as one line of ASCII.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// A word for the kind of change, such as `pointer` or `data-chunk`.
    pub kind: &'static str,
    /// Where in the mutant.
    pub offset: u64,
    /// A path to the object, as it was before the change.
    pub path: Option<Vec<u8>>,
    /// What changed, for people.
    pub description: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.kind, self.offset)?;
        self.path.iter().try_for_each(|path| write!(f, " of {}", path.escape_ascii()))?;
        write!(f, ": {}", self.description)
    }
}

impl fmt::Debug for Mutator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutator").field("is_hdf5", &self.is_hdf5()).finish_non_exhaustive()
    }
}

impl Mutator {
    /// Maps a copy of `file`, as far as it can be read.
    pub fn new(file: &[u8]) -> Self {
        Self { map: Map::new(file.to_vec()) }
    }

    /// Whether the file has a readable superblock. If not, its mutants are generated files.
    pub fn is_hdf5(&self) -> bool {
        self.map.is_some()
    }

    /// The mutant for this `seed`, of at most `max_size` bytes.
    pub fn mutant(&self, seed: u64, max_size: usize) -> Mutant {
        self.mutant_with(seed, max_size, None)
    }

    /// This file with an object of `donor` grafted into it, in at most `max_size` bytes.
    ///
    /// If no object fits, or the two files' addresses or lengths differ in width, this gives a
    /// [mutant](Self::mutant).
    pub fn cross(&self, donor: &Self, seed: u64, max_size: usize) -> Mutant {
        let grafted = self.map.as_ref().zip(donor.map.as_ref()).and_then(|(host, donor)| {
            let mut choices = Choices::new(seed, host);
            let mut edit = Edit::new(host, &mut choices, None);
            (0..ATTEMPTS).find_map(|_| edit.run("graft", max_size, |it| graft::of(it, donor)))
        });
        grafted.unwrap_or_else(|| self.mutant(seed, max_size))
    }

    fn mutant_with(&self, seed: u64, max_size: usize, bytes: Option<ByteMutator<'_>>) -> Mutant {
        let Some(map) = &self.map else { return fresh_file(seed, max_size) };
        let mut choices = Choices::new(seed, map);
        let must_shrink = map.bytes.len() > max_size;
        let odds = if bytes.is_some() { GUIDED_ISOLATION_ODDS } else { ISOLATION_ODDS };
        if (must_shrink || choices.one_in(odds))
            && let Some((change, isolated)) = graft::isolate(map, &mut choices, max_size)
        {
            let mut mutant = change_once(&isolated, &mut choices, max_size, bytes);
            mutant.changes.insert(0, change);
            return mutant;
        }
        match map.bytes.get(..max_size).filter(|_| must_shrink) {
            Some(start) => Self::new(start).mutant_with(seed, max_size, bytes),
            None => change_once(map, &mut choices, max_size, bytes),
        }
    }
}

fn change_once(
    map: &Map,
    choices: &mut Choices,
    max_size: usize,
    byte_mutator: Option<ByteMutator<'_>>,
) -> Mutant {
    let mut edit = Edit::new(map, choices, byte_mutator.map(|it| it as _));
    let changed = (0..ATTEMPTS).find_map(|_| {
        let mut left = edit.choices.below(100);
        let &(kind, _, step) = STEPS.iter().find(|&&(_, share, _)| {
            left.checked_sub(share.into()).map(|rest| left = rest).is_none()
        })?;
        edit.run(kind, max_size, step)
    });
    changed.unwrap_or_else(|| Mutant { bytes: map.bytes.clone(), changes: Vec::new() })
}

/// A generated file that fits, or else the start of one. Fewer choices give a smaller file.
fn fresh_file(seed: u64, max_size: usize) -> Mutant {
    let mut bytes = Vec::new();
    for count in [1024, 512, 256, 128, 64, 32, 16, 0] {
        let choices = entropy([seed, count as u64], count);
        bytes = Unstructured::new(&choices).arbitrary().map_or(bytes, |file: ValidFile| file.bytes);
        if bytes.len() <= max_size {
            break;
        }
    }
    bytes.truncate(max_size);
    let description = "a new file, since the input has no readable superblock".into();
    Mutant { bytes, changes: vec![Change { kind: "generate", offset: 0, path: None, description }] }
}
