//! Virtual datasets, with the sources that they take their elements from.

use h5wire::internal::checked;
use h5wire::message::AllocationTime;
use h5wire::selection::Axis;
use h5wire_alloc::message::{Datatype, Layout, LinkTarget, Storage};
use h5wire_alloc::{FormatResult, LibverBound, Mapping, MappingBlock, RegularHyperslab, Selection};

use super::dataset::Stored;
use super::element::Element;
use super::{Feature, Generator, fit};
use crate::dice::Dice;

/// How the root's links to sources are named. No other link has a space before its number.
const SOURCE_PATH: &str = "/source ";

/// A dataset of this file that a virtual one reads.
struct Source {
    path: String,
    dims: Vec<u64>,
    elements: Vec<Element>,
}

impl Generator<'_, '_> {
    /// A virtual dataset of these `dims`, or of fewer rows if it is unlimited.
    pub(super) fn mapped(&mut self, datatype: &Datatype, dims: &[u64]) -> FormatResult<Stored> {
        let (mut dataspace, is_nested) =
            (self.dataspace_of(dims)?, self.path.starts_with(SOURCE_PATH));
        let is_unlimited = !is_nested && self.can_be_unlimited() && self.one_in(4);
        // A source has the same shape, or is one row with room to take every second element.
        let row = [fit(checked(dims.iter().product::<u64>()) * 2)?];
        let source_dims = if is_nested || is_unlimited || self.flip() { dims } else { &row };
        let source = self.source(datatype, source_dims, is_nested)?;

        let mut mappings = Vec::new();
        if is_unlimited {
            let rows = self.unlimited_rows(dims)?;
            // The dataset ends with the last row that its source has.
            let count =
                rows.as_view()?.clip(dims.first().copied().unwrap_or(0)).element_count(dims)?;
            let others = dims.iter().skip(1).copied();
            dataspace.dims =
                [rows.clip_size_for(count)?].into_iter().chain(others.clone()).collect();
            dataspace.max_dims = Some([None].into_iter().chain(others.map(Some)).collect());
            mappings.push(Mapping::new(".", &*source.path, rows.clone(), rows));
        } else {
            self.disjoint_mappings(dims, &source, &mut mappings)?;
        }

        let mut elements = vec![None; fit(checked(dataspace.dims.iter().product::<u64>()))?];
        for mapping in mappings.iter().filter(|mapping| mapping.file == b".") {
            let from = indexes(&mapping.source_selection, &source.dims)?;
            for (from, to) in
                from.into_iter().zip(indexes(&mapping.virtual_selection, &dataspace.dims)?)
            {
                elements
                    .get_mut(to)
                    .into_iter()
                    .for_each(|slot| *slot = source.elements.get(from).cloned());
            }
        }

        let has_mappings = !mappings.is_empty();
        let mut block = MappingBlock::new(mappings)?;
        block.version = u8::from(self.options.oldest >= LibverBound::V200 && self.flip());
        block.low_bound = self.selection_bound();
        let bytes = block.encode(&self.ctx)?;
        let id = has_mappings.then(|| self.image.heap_object(&bytes)).transpose()?;
        let (layout, allocation_time) =
            (Layout::new(Storage::Virtual(id))?, AllocationTime::INCREMENTAL);
        Ok(Stored { dataspace, layout, pipeline: None, allocation_time, elements })
    }

    /// Writes a source of any layout. That of a source is not virtual again.
    fn source(
        &mut self,
        datatype: &Datatype,
        dims: &[u64],
        is_nested: bool,
    ) -> FormatResult<Source> {
        let path =
            format!("{SOURCE_PATH}{}", self.image.end().saturating_mul(2) | u64::from(is_nested));
        let outer = std::mem::replace(&mut self.path, path);
        let layout =
            self.layout(dims.len()).filter(|&layout| !(is_nested && layout == Feature::Virtual));
        let stored = self.store(datatype, dims, layout)?;
        let (header, elements) = self.describe(datatype, None, stored)?;
        let address = self.place(header, 1)?;
        let path = std::mem::replace(&mut self.path, outer);
        self.sources.push((path.trim_start_matches('/').into(), LinkTarget::Hard(address)));
        Ok(Source { path, dims: dims.into(), elements })
    }

    /// Where mappings overlap, libhdf5 may leave out the fill value elsewhere, so these do not.
    fn disjoint_mappings(
        &mut self,
        dims: &[u64],
        source: &Source,
        mappings: &mut Vec<Mapping>,
    ) -> FormatResult<()> {
        let mut free = Selection::All;
        for _ in 0..self.pick([1, 1, 2, 3, 4, 0]) {
            let part = match self.one_in(4) {
                true => free.clone(),
                false => self.hyperslab_in(dims)?.intersection(&free, dims)?,
            };
            let count = part.as_view()?.element_count(dims)?;
            if count == 0 {
                continue;
            }
            free = free.difference(&part, dims)?;
            let taken = if source.dims == dims {
                part.clone()
            } else {
                RegularHyperslab::from_axes(vec![Axis::new(
                    self.range(0..=1),
                    self.range(1..=2),
                    count,
                    1,
                )])?
                .into()
            };
            let file =
                if self.allows(Feature::OtherFiles) && self.one_in(4) { "absent.h5" } else { "." };
            mappings.push(Mapping::new(file, &*source.path, taken, part));
        }
        Ok(())
    }
}

/// The row-major indexes of the selected elements. An unlimited selection grows by rows.
fn indexes(selection: &Selection, dims: &[u64]) -> FormatResult<Vec<usize>> {
    let runs = selection.as_view()?.clip(dims.first().copied().unwrap_or(0)).runs(dims)?;
    runs.flat_map(|run| (0..run.len).map(move |at| fit(checked(run.start) + at))).collect()
}
