//! A virtual dataset's mappings, and the extent that its sources give it.
//!
//! A mapping without end is bounded here by what its sources hold, in one of two ways:
//!
//! ```text
//! one growing source, now of 3 rows     a . a . a           The extent ends behind the last
//! sources x0, x1 and no x2, by `%b`     . 0 . 1             element that any mapping has.
//! ```

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use h5wire::GlobalHeapId;
use h5wire::internal::checked;
use h5wire::mapping::{MappingBlockRef, NameSlot};
use h5wire::selection::{Axis, Form, SelectionRef};
use h5wire_alloc::ElementSet;

use super::heaps::HeapFiles;
use super::sources::{SourceName, Sources};
use crate::memory::bytes;
use crate::{Dataset, Error, ErrorKind, Layout, Object, RegularHyperslab, Result, Selection, Text};

/// The mappings of a dataset, each with an end.
#[derive(Default)]
pub(crate) struct Mappings {
    pub(super) list: Vec<Mapping>,
    /// Where the file has them.
    pub(super) offset: u64,
    /// A file on which the extent depends, and which may not be opened.
    pub(crate) unopened: Option<Arc<Text>>,
    pub(crate) heap_files: Arc<HeapFiles>,
}

pub(super) struct Mapping {
    pub(super) name: SourceName,
    pub(super) source: Clipped,
    pub(super) target: Clipped,
    /// Of the target; none for "all".
    bounds: Vec<RangeInclusive<u64>>,
}

/// A selection and, if it is unlimited, the size that it is cut to.
#[derive(Clone)]
pub(super) struct Clipped(Arc<Selection>, u64);

impl Clipped {
    fn new(view: SelectionRef<'_>) -> Result<Self> {
        Ok(Self(Selection::try_from(view)?.into(), u64::MAX))
    }

    fn regular(axes: Vec<Axis>) -> Result<Self> {
        Ok(Self(Selection::from(RegularHyperslab::from_axes(axes)?).into(), u64::MAX))
    }

    pub(super) fn view(&self) -> Result<SelectionRef<'_>> {
        Ok(self.0.as_view()?.clip(self.1))
    }
}

impl Mapping {
    fn new(name: SourceName, source: Clipped, target: Clipped) -> Result<Self> {
        let bounds = target.view()?.bounds().into_iter().flatten().collect();
        Ok(Self { name, source, target, bounds })
    }

    pub(super) fn may_touch(&self, request: &[RangeInclusive<u64>]) -> bool {
        self.bounds.iter().zip(request).all(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
    }

    /// Its elements in `dataset`, if any of them is in `request`.
    pub(super) fn touched_by(
        &self,
        request: &ElementSet,
        dataset: &Dataset,
    ) -> Result<Option<ElementSet>> {
        let mapped = ElementSet::new(self.target.view()?, dataset.shape())?;
        Ok((!request.intersection(&mapped)?.is_empty()).then_some(mapped))
    }
}

impl Mappings {
    /// Reads the mappings, and sets each dimension of `shape` in which one is unlimited.
    pub(crate) fn read(
        dataset: &Object,
        block: Option<GlobalHeapId>,
        shape: &mut [u64],
        sources: &mut Sources,
    ) -> Result<Self> {
        let Some(id) = block else { return Ok(Self::default()) };
        let reader = dataset.file().reader();
        let stored = reader.heap_object(id)?;
        let bytes = bytes(stored)?;
        let block = MappingBlockRef::parse(&bytes, reader.context().at(stored.offset()))?;
        sources.charge_visits(block.len())?;
        let mut mappings = Self { offset: stored.offset(), ..Self::default() };
        let mut grows = alloc::vec![false; shape.len()];
        let mut least_shape = alloc::vec![0; shape.len()];
        // Many entries can share one long name.
        let mut names = BTreeMap::new();
        let mut shared = |name: &[u8]| -> Arc<Text> {
            Arc::clone(names.entry(name.as_ptr()).or_insert_with(|| Arc::new(name.into())))
        };
        for entry in block.entries(&mut alloc::vec![NameSlot::default(); block.name_slots()])? {
            let name =
                SourceName { file: shared(entry.file()), path: shared(entry.dataset()), number: 0 };
            let (source, target) =
                (Clipped::new(entry.source_selection())?, entry.virtual_selection());
            // Its other dimensions count, even while it has no source.
            let reach = target.clip(u64::MAX).bounds().into_iter().flatten().enumerate();
            let unlimited = target.unlimited_dimension();
            for (dim, reach) in reach.filter(|&(dim, _)| Some(dim) != unlimited) {
                raise(&mut least_shape, dim, reach.end().saturating_add(1));
            }
            let Some(dim) = unlimited else {
                mappings.list.push(Mapping::new(name, source, Clipped::new(target)?)?);
                continue;
            };
            if name.is_elsewhere() && dataset.file().options().resolver.is_none() {
                mappings.unopened = Some(name.file);
                continue;
            }
            let size = sources.deriving(dataset, |sources| match source.0.unlim_dim() {
                Some(_) => mappings.add_growing(dataset, name, source, target, sources),
                None => mappings.add_numbered(dataset, name, &source, target, sources),
            })?;
            raise(&mut least_shape, dim, size);
            grows.get_mut(dim).into_iter().for_each(|grows| *grows = true);
        }
        if mappings.unopened.is_none() {
            let dims = shape.iter_mut().zip(least_shape).zip(grows);
            dims.filter(|&(_, grows)| grows).for_each(|((size, least), _)| *size = least);
        }
        Ok(mappings)
    }

    /// Adds a mapping from one unlimited source, and gives the size that it needs.
    fn add_growing(
        &mut self,
        dataset: &Object,
        name: SourceName,
        Clipped(source, _): Clipped,
        target: SelectionRef<'_>,
        sources: &mut Sources,
    ) -> Result<u64> {
        let Some(opened) = sources.open(dataset, &name)? else {
            return dataset.report_absent(format_args!("the source {name}")).map(|()| 0);
        };
        let held = source.unlim_dim().and_then(|dim| opened.shape().get(dim));
        let source = Clipped(source, held.copied().unwrap_or(0));
        let count = source.view()?.element_count(opened.shape()).map_err(|fault| {
            Error::new(ErrorKind::Corrupt, format_args!("source {name}: {}", fault.reason()))
        })?;
        let Clipped(target, _) = Clipped::new(target)?;
        let size = target.clip_size_for(count)?;
        if count > 0 {
            self.list.push(Mapping::new(name, source, Clipped(target, size))?);
        }
        Ok(size)
    }

    /// Adds a mapping for each block up to the first that has no source, and gives their end.
    fn add_numbered(
        &mut self,
        dataset: &Object,
        mut name: SourceName,
        source: &Clipped,
        target: SelectionRef<'_>,
        sources: &mut Sources,
    ) -> Result<u64> {
        let (mut size, mut first_shape) = (0, None);
        while let Some((block, end)) = numbered_block(target, name.number)
            && let Some(opened) = sources.open(dataset, &name)?
        {
            let first_shape = first_shape.get_or_insert_with(|| opened.shape().to_vec());
            let source = all_of_first(source, first_shape, &opened)?;
            self.list.push(Mapping::new(name.clone(), source, Clipped::regular(block)?)?);
            (size, name.number) = (end, name.number.saturating_add(1));
        }
        Ok(size)
    }
}

/// To libhdf5, "all" of numbered sources is the extent of the first. That matters where elements
/// are found by their coordinates, and a source has another shape, as the last often does.
fn all_of_first(selection: &Clipped, first: &[u64], source: &Dataset) -> Result<Clipped> {
    let differs = source.shape() != first && source.shape().len() == first.len();
    let has_coordinates = matches!(source.layout(), Layout::Chunked(_) | Layout::Virtual);
    match *selection.0 {
        Selection::All if differs && has_coordinates && !first.contains(&0) => {
            Clipped::regular(first.iter().map(|&size| Axis::range(0..size)).collect())
        }
        _ => Ok(selection.clone()),
    }
}

fn raise(shape: &mut [u64], dim: usize, least: u64) {
    shape.get_mut(dim).into_iter().for_each(|size| *size = least.max(*size));
}

/// One block of a selection whose count is unlimited, and where it ends in that dimension.
fn numbered_block(selection: SelectionRef<'_>, number: u64) -> Option<(Vec<Axis>, u64)> {
    let Form::Regular(axes) = selection.form() else { return None };
    let mut axes: Vec<Axis> = axes.into_iter().collect();
    let axis = axes.get_mut(selection.unlimited_dimension()?)?;
    let (start, block) = (checked(number) * axis.stride() + axis.start(), axis.block()?);
    *axis = Axis::new(start.get()?, 1, 1, block);
    Some((axes, (start + block).get()?))
}
