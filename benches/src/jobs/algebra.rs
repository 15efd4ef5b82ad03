//! Operations on two lists of blocks that `H5Sencode2` wrote, one after the other.

use std::ffi::c_int;
use std::hint::black_box;

use anyhow::Result;
use h5wire::selection::SelectionRef;
use h5wire_alloc::{ElementSet, FormatResult, Selection};

use super::selections::{digest, unwrap_envelope};
use crate::libhdf5::Handle;
use crate::race::{Outcome, Track, Who};

/// `H5S_seloper_t`.
const OR: c_int = 1;
const AND: c_int = 2;
const XOR: c_int = 3;
const NOTB: c_int = 4;

/// libhdf5 decodes a list into a tree of spans, works on such trees, and gives one. An `ElementSet`
/// is the same. `on_lists` also converts from and to flat lists.
fn race(
    track: &Track,
    on_sets: fn(&ElementSet, &ElementSet) -> FormatResult<ElementSet>,
    on_lists: fn(&Selection, &Selection, &[u64]) -> FormatResult<Selection>,
    theirs: impl for<'a> Fn(&Handle<'a>, &Handle<'a>) -> Result<Handle<'a>>,
) -> Result<Vec<Outcome>> {
    let (dims, bytes) = unwrap_envelope(&track.image)?;
    let (a, size) = Selection::decode(bytes)?;
    let second_image = &bytes[size..];
    let b = Selection::decode(unwrap_envelope(second_image)?.1)?.0;
    let sets = [ElementSet::new(a.as_view()?, &dims)?, ElementSet::new(b.as_view()?, &dims)?];
    let runs = |result: Selection| our_runs(&result, &dims);

    let mut race = track.race();
    let work = || Ok(on_sets(black_box(&sets[0]), &sets[1])?);
    race.enter_with(Who::H5wire, work, |set| runs(set.to_selection()?))?;
    let work = || Ok(on_lists(black_box(&a), &b, &dims)?);
    race.enter_with(Who::Aside("h5wire from and to lists"), work, runs)?;
    if let Some(libhdf5) = track.libhdf5 {
        let (a, b) = (libhdf5.decode_space(&track.image)?, libhdf5.decode_space(second_image)?);
        race.enter_with(Who::Libhdf5, move || theirs(&a, &b), their_runs)?;
    }
    race.run()
}

pub fn union(track: &Track) -> Result<Vec<Outcome>> {
    race(track, ElementSet::union, Selection::union, |a, b| a.combine(OR, b))
}

pub fn intersection(track: &Track) -> Result<Vec<Outcome>> {
    race(track, ElementSet::intersection, Selection::intersection, |a, b| a.combine(AND, b))
}

pub fn difference(track: &Track) -> Result<Vec<Outcome>> {
    race(track, ElementSet::difference, Selection::difference, |a, b| a.combine(NOTB, b))
}

pub fn symmetric_difference(track: &Track) -> Result<Vec<Outcome>> {
    let (on_sets, on_lists) = (ElementSet::symmetric_difference, Selection::symmetric_difference);
    race(track, on_sets, on_lists, |a, b| a.combine(XOR, b))
}

/// The lists have equally many elements, so the second can also be what is projected onto.
pub fn projection(track: &Track) -> Result<Vec<Outcome>> {
    race(
        track,
        |a, b| a.project_intersection(b, b),
        |a, b, dims| a.project_intersection(b, dims, b, dims),
        |a, b| a.project_intersection(b, b),
    )
}

/// What a reader of a file has to do: both lists start as bytes.
pub fn decode_and_intersect(track: &Track) -> Result<Vec<Outcome>> {
    let (dims, first) = unwrap_envelope(&track.image)?;
    let second_image = &first[Selection::decode(first)?.1..];
    let second = unwrap_envelope(second_image)?.1;
    let set =
        |bytes| ElementSet::new(SelectionRef::parse(black_box(bytes), Default::default())?, &dims);

    let mut race = track.race();
    let work = || Ok(set(first)?.intersection(&set(second)?)?);
    race.enter_with(Who::H5wire, work, |set| our_runs(&set.to_selection()?, &dims))?;
    if let Some(libhdf5) = track.libhdf5 {
        let work = || {
            libhdf5.decode_space(&track.image)?.combine(AND, &libhdf5.decode_space(second_image)?)
        };
        race.enter_with(Who::Libhdf5, work, their_runs)?;
    }
    race.run()
}

fn our_runs(result: &Selection, dims: &[u64]) -> Result<u64> {
    Ok(result.as_view()?.runs(dims)?.map(|run| digest(run.start, run.len)).sum())
}

fn their_runs(result: Handle) -> Result<u64> {
    let mut sum = 0;
    result.each_run(|start, len| sum += digest(start, len))?;
    Ok(sum)
}
