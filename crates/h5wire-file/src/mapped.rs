//! Virtual datasets, whose elements are those of other datasets.
//!
//! A mapping pairs the elements of its virtual selection with those of its source selection, in
//! row-major order. A request is projected through that pairing onto the source, and the mapping
//! is projected through the request onto the output:
//!
//! ```text
//! virtual dataset   . . m m m m . .      The mapping takes every second element of its source.
//! request           . . . r r r r .      Its elements 1 to 3 are asked for, so
//! source            s . R . R . R .      these are read,
//! output                  W W W .        and written here. The rest is the fill value.
//! ```
//!
//! Mappings are applied in order, so where they overlap, the last one wins.

mod convert;
mod cycles;
mod extent;
mod heaps;
mod pairing;
mod sources;

use alloc::vec::Vec;

use convert::Conversion;
pub use cycles::CycleSearch;
use extent::Mapping;
pub(crate) use extent::Mappings;
use h5wire::internal::checked;
use h5wire::message::DataspaceRef;
use h5wire::selection::{Form, SelectionRef};
use h5wire_alloc::ElementSet;
use pairing::Pairing;
pub use pairing::fills_past_extent;
pub(crate) use sources::Sources;
pub use sources::expand_name;

use crate::read::copies::{copy, fill, part, part_mut};
use crate::{Dataset, Error, ErrorKind, Result};

pub(crate) fn read_into(
    dataset: &Dataset,
    mappings: &Mappings,
    selection: SelectionRef<'_>,
    sources: &mut Sources,
    out: &mut [u8],
) -> Result<()> {
    let request = Request::new(selection, dataset.shape())?;
    sources.point_into(dataset, mappings);
    sources.inside(dataset, |sources| match selection.form() {
        Form::Points(_) => read_points(dataset, mappings, selection, &request, sources, out),
        _ => request.read(dataset, mappings, sources, out),
    })
}

/// Reads each point once, in row-major order, and then puts them in the order of their list.
fn read_points(
    dataset: &Dataset,
    mappings: &Mappings,
    points: SelectionRef<'_>,
    request: &Request,
    sources: &mut Sources,
    out: &mut [u8],
) -> Result<()> {
    let size = dataset.datatype().size();
    let runs = points.runs(dataset.shape())?;
    let listed: Vec<u64> =
        runs.flat_map(|run| run.start..run.start.saturating_add(run.len)).collect();
    let mut sorted = listed.clone();
    sorted.sort_unstable();
    sorted.dedup();
    let mut distinct = dataset.file().memory().zeros(checked(sorted.len()) * size)?;
    request.read(dataset, mappings, sources, &mut distinct)?;
    for (index, element) in listed.iter().zip(out.chunks_exact_mut(size)) {
        let place = sorted.partition_point(|other| other < index);
        copy(distinct.chunks_exact(size).nth(place).unwrap_or_default(), element);
    }
    Ok(())
}

/// The elements that are asked for.
struct Request {
    elements: ElementSet,
    /// The lowest and highest coordinate in each dimension; none for "all".
    bounds: Vec<core::ops::RangeInclusive<u64>>,
    /// A regular hyperslab's output has its rank, so that a regular part of it stays regular.
    output_shape: Vec<u64>,
    output: ElementSet,
}

impl Request {
    fn new(selection: SelectionRef<'_>, shape: &[u64]) -> Result<Self> {
        let elements = ElementSet::new(selection, shape)?;
        let output_shape: Vec<u64> = match selection.form() {
            Form::All => shape.into(),
            Form::Regular(axes) => {
                let len = |axis: h5wire::selection::Axis| axis.count()?.checked_mul(axis.block()?);
                axes.into_iter().filter_map(len).collect()
            }
            _ => [elements.element_count()?].into(),
        };
        let output = ElementSet::new(SelectionRef::ALL, &output_shape[..])?;
        Ok(Self {
            elements,
            bounds: selection.bounds().into_iter().flatten().collect(),
            output_shape,
            output,
        })
    }

    fn read(
        &self,
        dataset: &Dataset,
        mappings: &Mappings,
        sources: &mut Sources,
        out: &mut [u8],
    ) -> Result<()> {
        fill(&sources.fill_value(dataset)?, out);
        sources.charge_visits(mappings.list.len())?;
        for mapping in mappings.list.iter().filter(|mapping| mapping.may_touch(&self.bounds)) {
            let Some(mapped) = mapping.touched_by(&self.elements, dataset)? else { continue };
            let outcome = match sources.open(dataset, &mapping.name) {
                Ok(Some(source)) => {
                    let share = Share { request: self, dataset, source: &source };
                    let outcome = share.read(&mapped, mapping, mappings.offset, sources, out);
                    outcome.map_err(|error| sources.name(error, &mapping.name))
                }
                Ok(None) => dataset.report_absent(format_args!("the source {}", mapping.name)),
                Err(error) => Err(error),
            };
            outcome.or_else(|error| {
                dataset
                    .file()
                    .report_loss(error, format_args!("{}: a part is lost", dataset.path()))
            })?;
        }
        Ok(())
    }
}

/// What one source adds to a read.
struct Share<'a> {
    request: &'a Request,
    dataset: &'a Dataset,
    source: &'a Dataset,
}

impl Share<'_> {
    /// `mapped` has the elements of `mapping`, and `offset` is for errors.
    fn read(
        &self,
        mapped: &ElementSet,
        mapping: &Mapping,
        offset: u64,
        sources: &mut Sources,
        out: &mut [u8],
    ) -> Result<()> {
        let Self { request, dataset, source } = *self;
        heaps::check_mappable(dataset, source)?;
        let pairing = Pairing::new(mapped, mapping, source, offset)?;
        let wanted = pairing.of_source(&request.elements)?.to_selection()?;
        let wanted = wanted.as_view()?;
        if wanted.check_extent(source.shape()).is_ok() {
            self.put(&pairing, Some(wanted), sources, out)?;
        } else {
            let extent = ElementSet::new(SelectionRef::ALL, source.shape())?;
            let held = pairing.narrowed(pairing.offered.intersection(&extent)?)?;
            let inside = held.of_source(&request.elements)?.to_selection()?;
            self.put(&held, Some(inside.as_view()?), sources, out)?;
            if !self.fills_past_extent(wanted)? {
                return Err(self.too_short());
            }
            dataset.report_absent(format_args!("a part of the source {}", source.path()))?;
            self.put(&pairing.narrowed(pairing.offered.difference(&extent)?)?, None, sources, out)?;
        }
        let is_short = pairing.mapped.element_count()? < mapped.element_count()?;
        if is_short
            && !mapped.difference(&pairing.mapped)?.intersection(&request.elements)?.is_empty()
        {
            return Err(self.too_short());
        }
        Ok(())
    }

    fn fills_past_extent(&self, selection: SelectionRef<'_>) -> Result<bool> {
        let (object, mut buf) = (self.source.reader(), [0; DataspaceRef::MAX_SIZE]);
        let (storage, space) = (self.source.stored()?.storage(), object.dataspace()?);
        Ok(fills_past_extent(&object, storage, space.load(&mut buf)?, selection)?)
    }

    /// Where libhdf5 fails, or gives unrelated bytes.
    fn too_short(&self) -> Error {
        // Neither file is damaged, but salvage goes on behind this too.
        let is_loss = self.dataset.file().is_salvaging();
        let kind = if is_loss { ErrorKind::Corrupt } else { ErrorKind::NotFound };
        let shape = self.source.shape();
        Error::new(kind, format_args!("it has the shape {shape:?}, and ends before its mapping"))
    }

    /// Puts what is asked for of a pairing into its places in the output. That is `wanted` of the
    /// source, or else the source's fill value.
    fn put(
        &self,
        pairing: &Pairing,
        wanted: Option<SelectionRef<'_>>,
        sources: &mut Sources,
        out: &mut [u8],
    ) -> Result<()> {
        let Self { request, dataset, source } = *self;
        let places = request.elements.project_intersection(&pairing.mapped, &request.output)?;
        let (count, places) = (places.element_count()?, places.to_selection()?);
        if count == 0 {
            return Ok(());
        }
        let (from, to) = (source.datatype(), dataset.datatype());
        let conversion = Conversion::new(from, to)?;
        sources.charge_read(count)?;
        let mut read = |stored: &mut [u8]| match wanted {
            Some(wanted) => sources.read(source, wanted, stored),
            None => sources.fill_value(source).map(|value| fill(&value, stored)),
        };
        // No more bytes are counted here than `out` or `stored` holds.
        let bytes = |count: u64, size: usize| count.saturating_mul(size as u64);
        let mut runs = places.as_view()?.runs(&request.output_shape[..])?.peekable();
        if let (Conversion::Same, Some(run)) =
            (&conversion, runs.peek().filter(|run| run.len == count))
        {
            return read(part_mut(out, bytes(run.start, to.size()), bytes(count, to.size())));
        }
        let mut stored = dataset.file().memory().zeros(checked(count) * from.size())?;
        read(&mut stored)?;
        let mut done = 0u64;
        for run in runs {
            let elements = part(&stored, bytes(done, from.size()), bytes(run.len, from.size()));
            let target = part_mut(out, bytes(run.start, to.size()), bytes(run.len, to.size()));
            conversion.run((elements, from.size()), (target, to.size()));
            done = done.saturating_add(run.len);
        }
        Ok(())
    }
}
