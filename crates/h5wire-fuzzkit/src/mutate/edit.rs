//! What every kind of change works with: a draft, random choices, and ways to pick a target.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use arbitrary::unstructured::Int;
use h5wire::Structure;
use h5wire_reader::{Dataset, ObjectKind};

use super::{Change, Mutant};
use crate::dice::Dice;
use crate::draft::Draft;
use crate::map::{Map, Part, WHOLE_FILE};

pub(super) type ByteMutator<'b> = &'b mut dyn FnMut(&mut [u8], usize, usize) -> usize;

/// Makes one kind of change to the draft. `None` means that it found nothing to work on.
pub(super) type Step = fn(&mut Edit<'_>) -> Option<Done>;

/// What a step did.
pub(super) struct Done {
    pub(super) owner: usize,
    pub(super) offset: usize,
    pub(super) description: String,
}

pub(super) fn done(owner: usize, offset: usize, description: impl Into<String>) -> Option<Done> {
    Some(Done { owner, offset, description: description.into() })
}

/// SplitMix64, so that a seed gives the same mutant on every machine.
pub(super) struct Choices(u64);

impl Choices {
    pub(super) fn new(seed: u64, map: &Map) -> Self {
        Self(Self(seed).next() ^ map.bytes.len() as u64)
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Evenly spread, which `range` is only roughly. It is 0 if `limit` is.
    pub(super) fn below(&mut self, limit: usize) -> usize {
        usize::try_from(self.next().checked_rem(limit as u64).unwrap_or(0)).unwrap_or(0)
    }
}

impl Dice for Choices {
    fn range<T: Int>(&mut self, range: RangeInclusive<T>) -> T {
        Unstructured::new(&self.next().to_le_bytes()).range(range)
    }

    fn one_of<'o, T>(&mut self, options: &'o [T]) -> Option<&'o T> {
        options.get(self.below(options.len()))
    }

    fn noise(&mut self, len: usize) -> Vec<u8> {
        std::iter::repeat_with(|| self.next().to_le_bytes()).flatten().take(len).collect()
    }
}

pub(super) struct Edit<'e> {
    pub(super) map: &'e Map,
    pub(super) draft: Draft<'e>,
    pub(super) choices: &'e mut Choices,
    pub(super) byte_mutator: Option<ByteMutator<'e>>,
}

impl Dice for Edit<'_> {
    fn range<T: Int>(&mut self, range: RangeInclusive<T>) -> T {
        self.choices.range(range)
    }

    fn one_of<'o, T>(&mut self, options: &'o [T]) -> Option<&'o T> {
        self.choices.one_of(options)
    }
}

impl<'e> Edit<'e> {
    pub(super) fn new(
        map: &'e Map,
        choices: &'e mut Choices,
        byte_mutator: Option<ByteMutator<'e>>,
    ) -> Self {
        Self { map, draft: Draft::new(map), choices, byte_mutator }
    }

    /// Takes the step on the file as it was mapped, and repairs the checksums.
    pub(super) fn run(
        &mut self,
        kind: &'static str,
        max_size: usize,
        step: impl FnOnce(&mut Self) -> Option<Done>,
    ) -> Option<Mutant> {
        self.draft.reset();
        let Done { owner, offset, description } = step(self)?;
        let Self { map, draft, .. } = self;
        if draft.image.len() > max_size || draft.image == map.bytes {
            return None;
        }
        draft.seal(true);
        draft.repair(owner);
        let change = Change { kind, offset: offset as u64, path: map.path(owner), description };
        // A change of a checksum alone is undone by now.
        (draft.image != map.bytes)
            .then(|| Mutant { bytes: std::mem::take(&mut draft.image), changes: vec![change] })
    }

    /// Each kind of structure is as likely as any other, however few bytes it has. The superblock
    /// is less so, since damage there hides all the rest.
    pub(super) fn any_part(&mut self) -> Option<&'e Part> {
        let map = self.map;
        let alike = self.one_of(&map.kinds)?;
        let part = map.claims.parts.get(*self.one_of(alike)?)?;
        (part.structure != Structure::Superblock || self.one_in(6)).then_some(part)
    }

    pub(super) fn part_of(&mut self, structure: Structure) -> Option<&'e Part> {
        let (kinds, parts) = (&self.map.kinds, &self.map.claims.parts);
        let first = |alike: &Vec<usize>| Some(parts.get(*alike.first()?)?.structure);
        let alike = kinds.iter().find(|alike| first(alike) == Some(structure))?;
        parts.get(*self.one_of(alike)?)
    }

    /// An owner that has a header. The root is less likely, since damage there hides the rest.
    pub(super) fn any_object(&mut self) -> Option<usize> {
        let count = self.map.owners.len().checked_sub(1).filter(|&count| count > 0)?;
        let mut pick = || self.choices.below(count).saturating_add(WHOLE_FILE + 1);
        let picks = [pick(), pick(), pick()];
        picks.into_iter().find(|&owner| Some(owner) != self.map.root()).or(self.map.root())
    }

    pub(super) fn any_of_kind(&mut self, kind: ObjectKind) -> Option<usize> {
        (0..8).find_map(|_| {
            let owner = self.choices.below(self.map.owners.len());
            (self.map.object(owner)?.kind() == kind).then_some(owner)
        })
    }

    pub(super) fn dataset(&self, owner: usize) -> Option<Dataset<'e>> {
        self.map.object(owner)?.dataset().ok()
    }

    pub(super) fn header_offset(&self, owner: usize) -> Option<usize> {
        Some(self.map.parts_of(owner).first()?.range.start)
    }

    /// An index that is the first or the last more often than by chance.
    pub(super) fn index_below(&mut self, count: usize) -> usize {
        let any = self.choices.below(count);
        self.pick([any, any, 0, count.saturating_sub(1)])
    }
}
