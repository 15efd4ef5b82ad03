//! The checks of a virtual dataset's mappings.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use h5wire::internal::checked;
use h5wire::internal::codes::mapping::THIS_FILE;
use h5wire::mapping::{MappingBlockRef, MappingRef, NameSlot};
use h5wire::selection::{Form, SelectionRef};
use h5wire::{Coords, GlobalHeapId, Reason, Structure};
use h5wire_file::Datatype;
use h5wire_file::internal::expand_name;
use h5wire_file::internal::methods::*;
use h5wire_reader::Dataset;

use crate::checker::Checker;
use crate::ledger::Place;
use crate::meter::{Meter, Object, Step, bytes};
use crate::reshaping::Footprint;
use crate::sources::Mapped;
use crate::{cost, rule};

/// The smallest box around some selections.
#[derive(Default)]
struct Hull(Vec<RangeInclusive<u64>>);

impl Hull {
    fn add(&mut self, selection: SelectionRef<'_>, rank: usize) {
        let mut bounds = selection.bounds().into_iter().flatten();
        for dim in 0..rank {
            let side = bounds.next().unwrap_or(0..=u64::MAX);
            match self.0.get_mut(dim) {
                Some(own) => *own = *own.start().min(side.start())..=*own.end().max(side.end()),
                None => self.0.push(side),
            }
        }
    }

    fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
    }
}

impl<'a> Checker<'_, 'a> {
    /// Gives whether a source is in another file.
    pub(crate) fn mappings(
        &mut self,
        object: &Object<'a>,
        dataset: &Dataset<'a, Meter<'a>>,
        datatype: &Datatype,
        id: GlobalHeapId,
    ) -> Step<bool> {
        let (context, dims) = (self.file.context(), dataset.shape());
        let stored = self.heap_object(id, context.at(self.offset_of(object.address())))?;
        self.survey().checksum(stored)?;
        let bytes = bytes(stored)?;
        let block = MappingBlockRef::parse(&bytes, context.at(stored.offset()))?;
        let place = Place::of(stored, Structure::Mapping);
        let (mut copied, mut is_elsewhere) = (0u64, false);
        let mut mapped = Mapped { datatype, place, converted: None, footprint: None };
        // A dataset can be its own source, if what it takes from there is not taken from there too.
        let (mut taken, mut filled, mut is_own_source) = (Hull::default(), Hull::default(), false);
        for mapping in block.entries(&mut vec![NameSlot::default(); block.name_slots()])? {
            let (file, source) = (mapping.file(), mapping.source_selection());
            let path = Some(mapping.dataset());
            self.outside(|all| &mut all.virtual_sources, (place, None), file, path)?;
            let selection = clipped(mapping.virtual_selection(), dims);
            selection.check_extent(dims).map_err(|error| mapped.fault(error))?;
            let count = self.element_count(selection, dims, &mapped)?;
            copied = copied.saturating_add(count.or(dataset.element_count()).unwrap_or(u64::MAX));
            self.load.borrow(1, cost::PER_MAPPING);
            let names = file.len().saturating_add(mapping.dataset().len());
            self.load.borrow(1, cost::name_size(names as u64));
            let is_bounded = mapping.virtual_selection().unlimited_dimension().is_none();
            mapped.footprint = is_bounded.then(|| Footprint::of(selection, dims));
            self.load.borrow(block_sides(selection), cost::PER_BLOCK_SIDE);
            // An unlimited source is cut as its virtual selection is.
            let like = if source.unlimited_dimension().is_some() { selection } else { source };
            self.load.borrow(block_sides(like), cost::PER_BLOCK_SIDE);

            let (count, is_numbered) = elements_of_a_source(mapping, dims, count);
            // The parser has compared the two selections, unless one is "all" or is not sorted.
            if source.rank().is_some() {
                mapped.same_count(count, self.element_count(source, &[], &mapped)?)?;
            }
            if file != THIS_FILE {
                is_elsewhere = true;
                self.outside_sources(mapping, (count, is_numbered), &mut mapped)?;
                continue;
            }
            let (mut hidden_cost, mut first) = (None, Vec::new());
            for number in 0..if is_numbered { u64::MAX } else { 1 } {
                let path = expand_name(mapping.dataset(), number);
                let found = match self.open_source(&path, is_numbered, place)? {
                    Ok(Some(found)) => found,
                    Ok(None) => break,
                    Err(cause) => {
                        hidden_cost = Some(cause);
                        break;
                    }
                };
                if !self.source_fits(&found, source, count, &mut first, &mut mapped)? {
                    continue;
                }
                hidden_cost = Some("a source that is virtual too");
                if found.address() == object.address() {
                    is_own_source = true;
                    taken.add(source, dims.len());
                    filled.add(mapping.virtual_selection(), dims.len());
                } else {
                    self.note_virtual_source(object.address(), found.address());
                }
            }
            // libhdf5 takes the extent from the sources, whatever the dataspace says.
            if mapping.virtual_selection().unlimited_dimension().is_some() {
                hidden_cost = Some("an unlimited mapping");
            } else if datatype.has_pointers() {
                hidden_cost = Some("mapped references or variable-length values");
            }
            if let Some(cause) = hidden_cost.filter(|_| self.options.policy.restricts()) {
                let message = format_args!("expected a known size to load, and found {cause}");
                self.add(rule::UNKNOWN_LOAD_SIZE, place, message);
            }
        }
        if is_own_source && taken.meets(&filled) {
            self.note_virtual_source(object.address(), object.address());
        }
        // Where mappings overlap, libhdf5 copies each. That takes time, not memory, but is a cost.
        let repeated = copied.saturating_sub(dataset.element_count().unwrap_or(u64::MAX));
        self.load.keep(repeated, cost::element_size(datatype));
        Ok(is_elsewhere)
    }

    /// Also counts blocks in another order than libhdf5's, as long as they lie apart.
    fn element_count(
        &self,
        selection: SelectionRef<'_>,
        dims: &[u64],
        mapped: &Mapped<'_>,
    ) -> Step<Option<u64>> {
        let (blocks, unsorted) = match (selection.form(), selection.element_count(dims)) {
            (Form::Blocks(blocks), Err(error)) if error.reason() == Reason::UnsortedBlocks => {
                (blocks, error)
            }
            (_, count) => return Ok(count.ok()),
        };
        let sides = |index| {
            blocks.get(index).into_iter().flat_map(|(low, high)| low.iter().zip(high.iter()))
        };
        let mut count = checked(0);
        for index in 0..blocks.len() {
            self.meter.charge(blocks.corners().len() as u64)?;
            let meets =
                |other| sides(index).zip(sides(other)).all(|(a, b)| a.0 <= b.1 && b.0 <= a.1);
            if (0..index).any(meets) {
                return Err(mapped.fault(unsorted).into());
            }
            count = count
                + sides(index)
                    .fold(checked(1), |size, (low, high)| size * (checked(high) - low + 1));
        }
        Ok(Some(count.get().unwrap_or(u64::MAX)))
    }
}

/// Cuts an unlimited selection at the extent.
pub(crate) fn clipped<'s>(selection: SelectionRef<'s>, dims: &[u64]) -> SelectionRef<'s> {
    let growing = selection.unlimited_dimension().and_then(|dim| dims.get(dim));
    selection.clip(growing.copied().unwrap_or(u64::MAX))
}

/// The number of blocks times the rank. A list that cannot be counted has a few bytes for each.
fn block_sides(selection: SelectionRef<'_>) -> u64 {
    let rank = selection.rank().unwrap_or(0) as u64;
    match selection.box_count(Coords::default()) {
        Ok(count) => count.saturating_mul(rank),
        Err(error) if error.reason() == Reason::Overflow => u64::MAX,
        Err(_) => selection.encoded_size() as u64 / 4,
    }
}

/// How many elements each source must give, if that is fixed, and whether sources are numbered.
fn elements_of_a_source(
    mapping: MappingRef<'_>,
    dims: &[u64],
    count: Option<u64>,
) -> (Option<u64>, bool) {
    let selection = mapping.virtual_selection();
    match (selection.unlimited_dimension(), selection.form()) {
        (None, _) => (count, false),
        (Some(dim), Form::Regular(axes))
            if mapping.source_selection().unlimited_dimension().is_none() =>
        {
            let end = axes.get(dim).and_then(|axis| axis.start().checked_add(axis.block()?));
            (end.and_then(|end| selection.clip(end).element_count(dims).ok()), true)
        }
        _ => (None, false),
    }
}
