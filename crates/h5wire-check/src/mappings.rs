//! The checks of a virtual dataset's mappings.

use alloc::vec;

use h5wire::internal::codes::mapping::THIS_FILE;
use h5wire::mapping::{MappingBlockRef, MappingRef, NameSlot};
use h5wire::message::DataspaceRef;
use h5wire::{GlobalHeapId, Reason, Structure};
use h5wire_reader::{Error, Storage};

use crate::checker::Checker;
use crate::ledger::Place;
use crate::meter::{Object, Step, bytes};
use crate::rule;

impl<'a> Checker<'_, 'a> {
    pub(crate) fn mappings(
        &mut self,
        object: &Object<'a>,
        id: GlobalHeapId,
        has_pointers: bool,
    ) -> Step {
        let context = self.file.context();
        let stored = self.heap_object(id, context.at(self.offset_of(object.address())))?;
        self.survey().checksum(stored)?;
        let bytes = bytes(stored)?;
        let block = MappingBlockRef::parse(&bytes, context.at(stored.offset()))?;
        let mut buf = [0; DataspaceRef::MAX_SIZE];
        let space = object.dataspace()?.load(&mut buf)?;
        let place = Place::of(stored, Structure::Mapping);
        let fault = |reason| h5wire::Error::new(Structure::Mapping, reason, stored.offset());
        for mapping in block.entries(&mut vec![NameSlot::default(); block.name_slots()])? {
            let (file, source) = (mapping.file(), Some(mapping.dataset()));
            self.outside(|all| &mut all.virtual_sources, (place, None), file, source)?;
            let selection = mapping.virtual_selection();
            let growing = selection.unlimited_dimension().and_then(|dim| space.dims().get(dim));
            let fits = selection.clip(growing.unwrap_or(u64::MAX)).check_extent(space.dims());
            fits.map_err(|error| fault(error.reason()).with(error.found().unwrap_or(0)))?;
            if file == THIS_FILE
                && self.options.policy.restricts()
                && let Some(cause) = self.hidden_cost(mapping, has_pointers)?
            {
                let message = format_args!("expected a known size to load, and found {cause}");
                self.add(rule::UNKNOWN_LOAD_SIZE, place, message);
            }
        }
        Ok(())
    }

    /// Why a read through a mapping inside the file can take more than the declared size.
    fn hidden_cost(
        &self,
        mapping: MappingRef<'_>,
        has_pointers: bool,
    ) -> Step<Option<&'static str>> {
        // libhdf5 takes the extent from the sources, whatever the dataspace says.
        if mapping.virtual_selection().unlimited_dimension().is_some() {
            return Ok(Some("an unlimited mapping"));
        }
        if has_pointers {
            return Ok(Some("mapped references or variable-length values"));
        }
        // In a mapping with limits, each `%` is doubled.
        let mut path = mapping.dataset().to_vec();
        let mut is_escape = false;
        path.retain(|&byte| {
            is_escape = byte == b'%' && !is_escape;
            !is_escape
        });
        match self.file.dataset(&path[..]).map(|source| source.storage()) {
            Ok(Storage::Virtual(_)) => Ok(Some("a source that is virtual too")),
            Ok(_) => Ok(None),
            Err(Error::Format(fault)) if fault.reason() == Reason::NoSuchLink => Ok(None),
            Err(Error::Format(_)) => Ok(Some("a source that cannot be opened")),
            Err(halt) => Err(halt),
        }
    }
}
