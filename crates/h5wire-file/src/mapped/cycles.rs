//! Finds the virtual datasets whose elements are mapped in a circle, and reads no element.

use alloc::collections::BTreeSet;

use h5wire::selection::SelectionRef;
use h5wire_alloc::ElementSet;

use super::pairing::Pairing;
use super::sources::{Sources, is_cycle};
use crate::dataset::Route;
use crate::{Dataset, ErrorKind, Object, ObjectKind, Result, Text};

/// A search through any number of files, under one limit on its work.
pub struct CycleSearch {
    sources: Sources,
    searched: Searched,
}

/// Datasets, each by its file's name and its address.
type Searched = BTreeSet<(Text, u64)>;

impl Default for CycleSearch {
    fn default() -> Self {
        Self { sources: Sources::new(0), searched: BTreeSet::new() }
    }
}

impl CycleSearch {
    /// Whether reading `object` would never end. It is said once, and only a limit is an error.
    pub fn finds_one_in(&mut self, object: Object) -> Result<bool> {
        if object.kind() != ObjectKind::Dataset || !self.searched.insert(object.identity()) {
            return Ok(false);
        }
        let outcome = Dataset::new(object, &mut self.sources).and_then(|dataset| {
            let all = ElementSet::new(SelectionRef::ALL, dataset.shape())?;
            follow(&dataset, &all, &mut self.sources, &mut self.searched)
        });
        match unless_other_fault(outcome) {
            Err(error) if is_cycle(&error) => Ok(true),
            outcome => outcome.map(|()| false),
        }
    }
}

/// Goes the way of a read of `request`, as far as sources are virtual.
fn follow(
    dataset: &Dataset,
    request: &ElementSet,
    sources: &mut Sources,
    searched: &mut Searched,
) -> Result<()> {
    let Route::Mapped(mappings) = dataset.route() else { return Ok(()) };
    let outcome = sources.inside(dataset, |sources| {
        sources.charge_visits(mappings.list.len())?;
        mappings.list.iter().try_for_each(|mapping| {
            let mut step = || {
                let Some(mapped) = mapping.touched_by(request, dataset)? else { return Ok(()) };
                sources.charge_read(0)?;
                let Some(source) = sources.open(dataset, &mapping.name)? else { return Ok(()) };
                let pairing = Pairing::new(&mapped, mapping, &source, mappings.offset)?;
                follow(&source, &pairing.of_source(request)?, sources, searched)
            };
            unless_other_fault(step())
        })
    });
    // A cycle is found once, and not from each dataset in it.
    searched.extend(outcome.as_ref().is_err_and(is_cycle).then(|| dataset.identity()));
    outcome
}

/// What else is wrong with a source is found where its own file is checked, and hides no cycle.
fn unless_other_fault(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error) if is_cycle(&error) || error.kind() == ErrorKind::LimitExceeded => Err(error),
        _ => Ok(()),
    }
}
