//! The checks of a dataset: its storage and filters, and what it costs.

use core::ops::RangeInclusive;

use h5wire::message::{ExternalFilesRef, FilterId, MessageKind};
use h5wire::{Error, Reason, Structure};
use h5wire_reader::survey::Survey;
use h5wire_reader::{Dataset, Source, Storage};

use crate::checker::Checker;
use crate::ledger::Place;
use crate::limits::BYTES_PER_DATA_CHUNK;
use crate::meter::{Meter, Object, Step, bytes};
use crate::paths::text;
use crate::pointers::parts;
use crate::{DatasetCost, opening};

pub(crate) const BUILT_IN_FILTERS: RangeInclusive<u16> =
    FilterId::DEFLATE.0..=FilterId::SCALE_OFFSET.0;

impl<'a> Checker<'_, 'a> {
    pub(crate) fn dataset(&mut self, object: &Object<'a>) -> Step {
        let dataset = object.dataset()?;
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
        };

        let overlaps = self.ledger.overlaps;
        let chunk_size = dataset.chunk_size().unwrap_or(0);
        let mut unused_filters = u32::MAX;
        let outcome = Survey::new(self.file, self.ledger).storage(&dataset, &mut |chunk| {
            unused_filters &= chunk.skipped_filters();
            cost.stored_bytes = cost.stored_bytes.saturating_add(chunk.span().len());
            cost.decoded_bytes = cost.decoded_bytes.saturating_add(chunk_size);
        });
        let is_sound = outcome.is_ok() && overlaps == self.ledger.overlaps;
        if let Storage::Compact(data) | Storage::Contiguous(Some(data)) = dataset.storage() {
            (cost.stored_bytes, cost.decoded_bytes) = (data.len(), data.len());
        }
        let more_chunks = grid_size(&dataset).saturating_sub(self.largest_grid);
        self.largest_grid = self.largest_grid.wrapping_add(more_chunks);
        self.load(more_chunks.saturating_mul(BYTES_PER_DATA_CHUNK));
        self.load(declared_bytes.max(cost.decoded_bytes));
        let all = &mut *self.inventory;
        all.declared_bytes = all.declared_bytes.saturating_add(declared_bytes);
        all.stored_bytes = all.stored_bytes.saturating_add(cost.stored_bytes);
        all.datasets.push(cost);
        let (policy, load) = (&self.options.policy, all.load_bytes);
        let cost_is_allowed = policy.passed_size(load).is_none()
            && policy.passed_ratio(load, self.meter.size()).is_none();
        self.record(outcome)?;

        self.record(opening::messages_agree(object, &dataset))?;
        let mut expansions = 0;
        self.attempt(|checker| checker.filters(&dataset, unused_filters, &mut expansions))?;
        self.attempt(|checker| checker.external_files(object, declared_bytes))?;
        let mut buf = bytes(dataset.datatype().body())?;
        let parts = parts(dataset.datatype().load(&mut buf)?);
        if let Storage::Virtual(Some(block)) = dataset.storage() {
            self.attempt(|checker| checker.mappings(object, block, !parts.is_empty()))?;
        }
        let before = self.inventory.load_bytes;
        if let Some(value) = dataset.fill_value() {
            self.values_in(&parts, value)?;
        }
        let fill_bytes = self.inventory.load_bytes.abs_diff(before);

        // libhdf5 inflates whatever a stream holds, and two in a row can hold a million times more.
        let restricts = self.options.policy.restricts();
        let can_hide = !parts.is_empty() || restricts && expansions > 1;
        if (self.options.deep || restricts && can_hide) && is_sound && cost_is_allowed {
            self.followed_elements = 0;
            self.elements(object.address(), &parts, can_hide)?;
            let count = dataset.element_count().unwrap_or(u64::MAX);
            self.load(count.saturating_sub(self.followed_elements).saturating_mul(fill_bytes));
        }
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
                let expands = matches!(filter.id(), FilterId::DEFLATE | FilterId::SZIP);
                *expansions = expansions.wrapping_add(expands.into());
            }
            if !BUILT_IN_FILTERS.contains(&filter.id().0) {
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

/// The number of data chunks that cover the extent, written or not.
fn grid_size<'a>(dataset: &Dataset<'a, Meter<'a>>) -> u64 {
    let Some(chunk_shape) = dataset.chunk_shape() else { return 0 };
    let axes = dataset.shape().iter().zip(chunk_shape);
    axes.fold(1, |count, (&size, &chunk)| count.saturating_mul(size.div_ceil(chunk.max(1))))
}
