//! The checks of a dataset: its storage and filters, and what it costs.

use alloc::vec::Vec;

use h5wire::message::{ExternalFilesRef, FilterId, MessageKind};
use h5wire::{Error, Reason, Structure};
use h5wire_file::Datatype;
use h5wire_file::internal::Items;
use h5wire_file::internal::methods::*;
use h5wire_reader::internal::{Sink, Survey};
use h5wire_reader::{Dataset, Storage};

use crate::checker::Checker;
use crate::ledger::Place;
use crate::meter::{Meter, Object, Step, bytes};
use crate::text::text;
use crate::{DataCheck, DatasetCost, cost, opening};

impl<'a> Checker<'_, 'a> {
    pub(crate) fn dataset(&mut self, object: &Object<'a>) -> Step {
        let datatype = Datatype::read(object.datatype()?, self.file.context())?;
        let dataset = object.with_stride(datatype.stride())?;
        let element_size = u64::from(dataset.datatype().size());
        let declared_bytes =
            dataset.element_count().map_or(u64::MAX, |count| count.saturating_mul(element_size));
        let path = self.ledger.path(None);
        self.keep(&[&path])?;
        let mut cost = DatasetCost {
            path,
            address: object.address(),
            declared_bytes,
            stored_bytes: 0,
            decoded_bytes: 0,
            load_bytes: 0,
            data: DataCheck::NotRead,
        };
        let before = self.load.kept;
        self.load.start();
        let outcome = self.contents(object, &dataset, &datatype, &mut cost);
        cost.load_bytes = self.load.kept.abs_diff(before).saturating_add(self.load.overhead);
        let all = &mut *self.inventory;
        all.declared_bytes = all.declared_bytes.saturating_add(declared_bytes);
        all.stored_bytes = all.stored_bytes.saturating_add(cost.stored_bytes);
        self.coverage.add(cost.data, cost.stored_bytes, datatype.has_pointers());
        all.datasets.push(cost);
        outcome
    }

    /// Surveys the stored data, and sums its sizes in `cost`. Gives a bit for each filter that no
    /// stored chunk went through.
    fn storage(&mut self, dataset: &Dataset<'a, Meter<'a>>, cost: &mut DatasetCost) -> Step<u32> {
        if let Storage::Compact(data) | Storage::Contiguous(Some(data)) = dataset.storage() {
            (cost.stored_bytes, cost.decoded_bytes) = (data.len(), data.len());
        }
        let (size, filters) = (dataset.chunk_size().unwrap_or(0), filter_ids(dataset)?);
        let (mut unused_filters, mut misfit) = (u32::MAX, None);
        Survey::new(self.file, self.ledger).storage(dataset, &mut |chunk, start| {
            let (stored, skipped) = (chunk.span(), chunk.skipped_filters());
            unused_filters &= skipped;
            cost.stored_bytes = cost.stored_bytes.saturating_add(stored.len());
            cost.decoded_bytes = cost.decoded_bytes.saturating_add(size);
            let fits = |size| opening::can_decode_to(&filters, skipped, stored.len(), size);
            if !fits(size) && !opening::short_size(dataset, start).is_some_and(fits) {
                misfit.get_or_insert(stored.offset());
            }
        })?;
        let misfit = misfit.map(|at| Error::new(Structure::DataChunk, Reason::DataChunkSize, at));
        misfit.into_iter().for_each(|fault| self.ledger.fault(fault));
        Ok(unused_filters)
    }

    fn contents(
        &mut self,
        object: &Object<'a>,
        dataset: &Dataset<'a, Meter<'a>>,
        datatype: &Datatype,
        cost: &mut DatasetCost,
    ) -> Step {
        let overlaps = self.ledger.overlaps;
        let outcome = self.storage(dataset, cost);
        let is_sound = outcome.is_ok() && overlaps == self.ledger.overlaps;
        let count = dataset.element_count().unwrap_or(u64::MAX);
        let element_size = cost::element_size(datatype);
        self.load.keep(1, cost::PER_DATASET);
        self.load.keep(1, cost::type_size(datatype));
        self.load.keep(1, count.saturating_mul(element_size).max(cost.decoded_bytes));
        // A conversion holds at least one element, and a filter one data chunk.
        self.load.borrow(count.min(1), element_size);
        self.load.borrow(grid_size(dataset), cost::PER_DATA_CHUNK);
        if dataset.filters().next().is_some() {
            self.load.borrow(1, dataset.chunk_size().unwrap_or(0).min(cost.decoded_bytes));
        }
        let unused_filters = outcome.unwrap_or(u32::MAX);
        self.record(outcome.map(drop))?;

        self.record(opening::messages_agree(object, dataset))?;
        let mut expansions = 0;
        self.attempt(|checker| checker.filters(dataset, unused_filters, &mut expansions))?;
        self.attempt(|checker| checker.external_files(object, cost.declared_bytes))?;
        let mut is_elsewhere = matches!(dataset.storage(), Storage::External);
        if let Storage::Virtual(Some(block)) = dataset.storage() {
            let outcome = self.mappings(object, dataset, datatype, block);
            is_elsewhere = outcome.unwrap_or(true);
            self.record(outcome.map(drop))?;
        }
        let before = self.load.kept;
        if datatype.has_pointers()
            && let Some(value) = opening::stated_fill_value(object, dataset)?
        {
            let offset =
                dataset.fill_value().map_or(self.offset_of(cost.address), |it| it.offset());
            self.values(Items::decoded(datatype, &value, self.file.context().at(offset)), &|_| {
                true
            })?;
        }
        let fill_bytes = dataset.fill_value().map_or(0, |_| self.load.kept.abs_diff(before));

        // libhdf5 inflates whatever a stream holds, and two in a row can hold a million times more.
        let restricts = self.options.policy.restricts();
        let can_hide = datatype.has_pointers() || restricts && expansions > 1;
        self.followed_elements = 0;
        if cost.decoded_bytes == 0 {
            if is_sound && !is_elsewhere {
                cost.data = DataCheck::NothingStored;
            }
        } else if (self.options.deep || restricts && can_hide) && is_sound && self.cost_is_allowed()
        {
            cost.data = self.elements(object, datatype, can_hide)?;
        } else {
            return Ok(());
        }
        self.load.keep(count.saturating_sub(self.followed_elements), fill_bytes);
        Ok(())
    }

    /// `unused` has a bit for each filter that no stored chunk went through. `expansions` counts
    /// the others whose output is as large as the chunk itself says.
    fn filters(
        &mut self,
        dataset: &Dataset<'a, Meter<'a>>,
        unused: u32,
        expansions: &mut u32,
    ) -> Step {
        for (place, filter) in (0..).zip(dataset.filters()) {
            let filter = filter?;
            if unused.unbounded_shr(place) & 1 == 0 {
                self.record(opening::filter_runs(&filter, dataset.chunk_size()))?;
                let expands = filter.id().max_decoded_size(1) > Some(1);
                *expansions = expansions.wrapping_add(expands.into());
            }
            if !filter.id().is_built_in() {
                let name = filter.name()?;
                let at = (Place::of(name, Structure::FilterPipeline), None);
                self.plugin(|all| &mut all.plugin_filters, at, filter.id().0, text(&bytes(name)?))?;
            }
        }
        Ok(())
    }

    fn external_files(&mut self, object: &Object<'a>, declared_bytes: u64) -> Step {
        let Some(message) = object.message(MessageKind::EXTERNAL_FILES)? else { return Ok(()) };
        let (mut body, offset) = (bytes(message.body())?, message.body().offset());
        let heap = ExternalFilesRef::parse(&body, self.file.context().at(offset))?.heap();
        self.attempt(|checker| checker.survey().local_heap(heap))?;
        let mut room = Some(0u64);
        for part in object.external_files(&mut body)? {
            let part = part?;
            let name = part.name();
            if name.is_empty() {
                return Err(Error::new(Structure::ExternalFiles, Reason::Name, offset).into());
            }
            // A last file without a limit makes up for any sum before it.
            room = part.size().map_or(Some(u64::MAX), |size| room?.checked_add(size));
            let at = (Place::of(name, Structure::ExternalFiles), None);
            self.outside(|all| &mut all.external_storage, at, &bytes(name)?, None)?;
        }
        let fault = |reason| Error::new(Structure::ExternalFiles, reason, offset);
        match room.ok_or(fault(Reason::Overflow))? {
            room if room < declared_bytes => Err(fault(Reason::StorageSize).with(room).into()),
            _ => Ok(()),
        }
    }
}

pub(crate) fn filter_ids<'a>(dataset: &Dataset<'a, Meter<'a>>) -> Step<Vec<FilterId>> {
    let mut ids = Vec::new();
    for filter in dataset.filters() {
        ids.push(filter?.id());
    }
    Ok(ids)
}

/// The number of data chunks that cover the extent, written or not.
fn grid_size<'a>(dataset: &Dataset<'a, Meter<'a>>) -> u64 {
    let Some(chunk_shape) = dataset.chunk_shape() else { return 0 };
    let axes = dataset.shape().iter().zip(chunk_shape);
    axes.fold(1, |count, (&size, &chunk)| count.saturating_mul(size.div_ceil(chunk.max(1))))
}
