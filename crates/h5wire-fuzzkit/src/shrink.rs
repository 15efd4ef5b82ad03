//! Cuts a file down, by its structure, to what makes a reader fail.
//!
//! Each kind of cut is tried on all its targets at once, then on halves of them, and so on down to
//! single ones. A cut only makes things unreachable: packing the file then drops them.

mod cuts;

use std::collections::BTreeSet;

use cuts::{CUTS, Cut};
use h5wire_check::Severity;

use crate::draft::{Draft, pack};
use crate::map::Map;
use crate::repair::{Effort, survey};

/// The smallest file found, no larger than `file`, for which `fails` still holds.
///
/// It drops objects, attributes, messages and data, and moves the rest together. Checksums that
/// were right stay right, and wrong ones stay wrong. `fails` is only shown files with no new kind
/// of damage, as the validator sees it, so the cause does not drift to another. It should hold
/// for `file` itself, which is returned if nothing can be cut.
///
/// ```
/// # let file = include_bytes!("../../../fixtures/example.h5");
/// let has_units = |bytes: &[u8]| {
///     let file = h5wire_reader::File::from_bytes(bytes);
///     file.and_then(|file| file.object("/run/temperature")?.attribute("units")).is_ok()
/// };
/// let small = h5wire_fuzzkit::shrink(file, has_units);
/// assert!(has_units(&small) && small.len() < file.len() / 2);
/// ```
pub fn shrink(file: &[u8], mut fails: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
    let (current, smallest) = (file.to_vec(), file.to_vec());
    let mut shrinker = Shrinker { fails: &mut fails, errors: errors(file), current, smallest };
    loop {
        let before = shrinker.smallest.len();
        shrinker.pack();
        for cut in &CUTS {
            shrinker.cut(cut);
            shrinker.pack();
        }
        shrinker.truncate();
        if shrinker.smallest.len() == before {
            return shrinker.smallest;
        }
    }
}

/// The codes of what the validator finds wrong.
fn errors(file: &[u8]) -> BTreeSet<&'static str> {
    let findings = survey(file, Effort::Full).into_iter().flat_map(|report| report.findings);
    findings.filter(|it| it.severity == Severity::Error).map(|it| it.code).collect()
}

struct Shrinker<'f> {
    fails: &'f mut dyn FnMut(&[u8]) -> bool,
    errors: BTreeSet<&'static str>,
    /// A cut can add bytes, until the file is packed.
    current: Vec<u8>,
    smallest: Vec<u8>,
}

impl Shrinker<'_> {
    fn accepts(&mut self, candidate: Option<Vec<u8>>) -> bool {
        let Some(candidate) = candidate.filter(|candidate| *candidate != self.current) else {
            return false;
        };
        if !errors(&candidate).is_subset(&self.errors) || !(self.fails)(&candidate) {
            return false;
        }
        if candidate.len() <= self.smallest.len() {
            self.smallest.clone_from(&candidate);
        }
        self.current = candidate;
        true
    }

    fn pack(&mut self) {
        let packed = Map::new(self.current.clone()).and_then(|map| pack(&map));
        self.accepts(packed.filter(|packed| packed.len() < self.current.len()));
    }

    /// All candidates come from one map, so that a target keeps its meaning.
    fn cut(&mut self, cut: &Cut) {
        let Some(map) = Map::new(self.current.clone()) else { return };
        let targets = (cut.targets)(&map);
        let (mut accepted, mut pending) = (Vec::new(), vec![&*targets]);
        while let Some(some) = pending.pop().filter(|some| !some.is_empty()) {
            let mut draft = Draft::new(&map);
            let is_made = (cut.make)(&mut draft, &[&accepted, some].concat()).is_some();
            draft.seal(false);
            if self.accepts(is_made.then_some(draft.image)) {
                accepted.extend(some);
            } else if some.len() > 1 {
                let (first, second) = some.split_at(some.len() / 2);
                pending.extend([second, first]);
            }
        }
    }

    /// For what cannot be mapped or moved: drops the file's end, in steps that halve.
    fn truncate(&mut self) {
        let mut step = self.current.len();
        while step > 0 {
            let size = self.current.len().checked_sub(step);
            let candidate = size.and_then(|size| match Map::new(self.current.clone()) {
                Some(map) => {
                    let mut draft = Draft::new(&map);
                    draft.end_at(size).filter(|()| draft.image.len() == size).map(|()| draft.image)
                }
                None => self.current.get(..size).map(Vec::from),
            });
            if !self.accepts(candidate) {
                step /= 2;
            }
        }
    }
}
