//! Which element of a source each element of a mapping is.
//!
//! A source can change after its mapping was written, and libhdf5 does not hold one against the
//! other. So a source can have more or fewer elements than were mapped.

use h5wire::message::{DataspaceRef, MessageKind};
use h5wire::selection::{Axis, Form, SelectionRef};
use h5wire::{Reason, Structure};
use h5wire_alloc::ElementSet;
use h5wire_reader::internal::methods::*;
use h5wire_reader::{Source, Storage};

use super::extent::Mapping;
use crate::memory::bytes;
use crate::{Dataset, Error, Result};

/// Up to this version of the layout, data chunks are found by their coordinates alone.
const LAST_KEYED_LAYOUT: u8 = 3;

/// Elements of a virtual dataset, and as many of a source.
pub(super) struct Pairing {
    pub(super) mapped: ElementSet,
    pub(super) offered: ElementSet,
}

impl Pairing {
    /// Pairs all of `mapped`, unless "all" of the source is less. `offset` is that of the mappings,
    /// for errors.
    pub(super) fn new(
        mapped: &ElementSet,
        mapping: &Mapping,
        source: &Dataset,
        offset: u64,
    ) -> Result<Self> {
        let misfit = |cause: &dyn core::fmt::Display| {
            let fault = h5wire::Error::new(Structure::Mapping, Reason::MappingSize, offset);
            let message = format_args!("the mapping at byte {offset} does not fit it: {cause}");
            Error::from(fault).saying(message)
        };
        let stated = mapping.source.view()?;
        let selection = if source.is_null() { SelectionRef::NONE } else { stated };
        let offered = ElementSet::new(selection, source.shape()).map_err(|error| misfit(&error))?;
        let (wanted, held) = (mapped.element_count()?, offered.element_count()?);
        if wanted != held && !matches!(stated.form(), Form::All) {
            return Err(misfit(&Reason::MappingSize));
        }
        Ok(Self { mapped: first(mapped, held)?, offered: first(&offered, wanted)? })
    }

    /// Only the pairs of these elements of the source.
    pub(super) fn narrowed(&self, offered: ElementSet) -> Result<Self> {
        Ok(Self { mapped: self.offered.project_intersection(&offered, &self.mapped)?, offered })
    }

    /// The source's elements for those of `request`.
    pub(super) fn of_source(&self, request: &ElementSet) -> Result<ElementSet> {
        Ok(self.mapped.project_intersection(request, &self.offered)?)
    }
}

/// Up to `count` elements of a set, in row-major order.
fn first(set: &ElementSet, count: u64) -> Result<ElementSet> {
    let len = [set.element_count()?];
    if len <= [count] {
        return Ok(set.clone());
    }
    let start = ElementSet::new(SelectionRef::regular(&[Axis::range(0..count)])?, &len)?;
    Ok(ElementSet::new(SelectionRef::ALL, &len)?.project_intersection(&start, set)?)
}

/// Whether libhdf5 gives a source's fill value for what `selection` has past its extent.
///
/// It looks for such elements as for any other. Behind contiguous or compact data, and behind an
/// index that is full, it finds unrelated bytes. Anywhere else it finds nothing.
pub fn fills_past_extent<S: Source + ?Sized>(
    object: &h5wire_reader::Object<'_, S>,
    storage: Storage<'_, S>,
    space: DataspaceRef<'_>,
    selection: SelectionRef<'_>,
) -> h5wire_reader::Result<bool, S> {
    let Storage::Chunked = storage else {
        return Ok(matches!(storage, Storage::Contiguous(None) | Storage::Virtual(_)));
    };
    let room: alloc::vec::Vec<_> = space.max_dims().map(|max| max.unwrap_or(u64::MAX)).collect();
    if selection.check_extent(&room[..]).is_ok() {
        return Ok(true);
    }
    let Some(layout) = object.message(MessageKind::LAYOUT)? else { return Ok(false) };
    Ok(bytes(layout.body())?.first().is_some_and(|&version| version <= LAST_KEYED_LAYOUT))
}
