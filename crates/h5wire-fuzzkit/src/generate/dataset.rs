//! Datasets: the choice of a layout, and the messages that describe one.

use h5wire::internal::checked;
use h5wire::message::{AllocationTime, FillTime, MessageKind, SharedMessage};
use h5wire_alloc::message::{
    Dataspace, Datatype, FillValue, FilterPipeline, Layout, MessageBody, Storage,
};
use h5wire_alloc::{FormatResult, LibverBound, ObjectHeader, ObjectHeaderMessage};

use super::element::{Element, bytes_of, is_self_contained};
use super::{Feature, Generator, fit};
use crate::dice::Dice;

/// A dataset of a small file has about this many bytes at most.
const MOST_BYTES: u64 = 1536;

/// The layouts other than contiguous.
const LAYOUTS: [Feature; 8] = [
    Feature::Compact,
    Feature::ChunkBTree1,
    Feature::SingleChunk,
    Feature::Implicit,
    Feature::FixedArray,
    Feature::ExtensibleArray,
    Feature::ChunkBTree2,
    Feature::Virtual,
];

/// A dataset's elements, once they are written.
pub(super) struct Stored {
    pub(super) dataspace: Dataspace,
    pub(super) layout: Layout,
    pub(super) pipeline: Option<FilterPipeline>,
    pub(super) allocation_time: AllocationTime,
    /// In row-major order. `None` reads as the fill value.
    pub(super) elements: Vec<Option<Element>>,
}

impl Generator<'_, '_> {
    /// Writes the elements of a dataset, and gives the messages that describe it.
    pub(super) fn dataset(
        &mut self,
        datatype: &Datatype,
        committed_at: Option<u64>,
    ) -> FormatResult<ObjectHeader> {
        let stored = match self.layout(2) {
            Some(Feature::Compact) => self
                .dataspace(datatype, 3)
                .and_then(|space| self.in_one_piece(datatype, space, true))?,
            None if self.flip() => self
                .dataspace(datatype, 3)
                .and_then(|space| self.in_one_piece(datatype, space, false))?,
            layout => {
                let rank =
                    self.range(if layout == Some(Feature::ChunkBTree2) { 2..=3 } else { 1..=3 });
                let dims = self.dims(datatype, rank)?;
                self.store(datatype, &dims, layout)?
            }
        };
        Ok(self.describe(datatype, committed_at, stored)?.0)
    }

    /// A layout for up to this `rank`. `None` is contiguous.
    pub(super) fn layout(&mut self, rank: usize) -> Option<Feature> {
        let suits = |&layout: &Feature| match layout {
            Feature::ExtensibleArray => self.can_be_unlimited(),
            Feature::ChunkBTree2 => self.can_be_unlimited() && rank > 1,
            _ => true,
        };
        let others = LAYOUTS.into_iter().filter(|&layout| self.allows(layout)).filter(suits);
        let layouts: Vec<_> = [None].into_iter().chain(others.map(Some)).chain([None]).collect();
        self.one_of(&layouts).copied().flatten()
    }

    /// Dimensions of at least 1.
    fn dims(&mut self, datatype: &Datatype, rank: usize) -> FormatResult<Vec<u64>> {
        let mut room = fit::<u64>(checked(MOST_BYTES) / datatype.size())?.max(1);
        let mut dims = Vec::new();
        for _ in 0..rank {
            let most = self.pick([4, 8, if rank == 1 { 40 } else { 8 }]);
            let dim = self.range(1..=room.min(most));
            room = fit(checked(room) / dim)?;
            dims.push(dim);
        }
        if let Some(first) = dims.first_mut() {
            *first = fit(checked(*first) * self.range(1..=self.scale()))?;
        }
        Ok(dims)
    }

    pub(super) fn store(
        &mut self,
        datatype: &Datatype,
        dims: &[u64],
        layout: Option<Feature>,
    ) -> FormatResult<Stored> {
        match layout {
            Some(Feature::Virtual) => self.mapped(datatype, dims),
            Some(Feature::Compact) | None => {
                let dataspace = self.dataspace_of(dims)?;
                self.in_one_piece(datatype, dataspace, false)
            }
            Some(index) => self.chunked(datatype, dims, index),
        }
    }

    /// Gives the dataset's messages and its elements, which it notes under the present path.
    pub(super) fn describe(
        &mut self,
        datatype: &Datatype,
        committed_at: Option<u64>,
        stored: Stored,
    ) -> FormatResult<(ObjectHeader, Vec<Element>)> {
        let mut header = self.committed(datatype)?;
        if let Some(address) = committed_at {
            let body = SharedMessage::Header(address);
            header.messages =
                vec![ObjectHeaderMessage::shared(MessageKind::DATATYPE, body, &self.ctx)?];
        }
        let has_fill = is_self_contained(datatype.as_view()) && self.flip();
        let fill = self.element(datatype, !has_fill)?;
        let mut messages = self.fill_messages(has_fill.then_some(&fill), stored.allocation_time);
        let elements: Vec<_> = stored
            .elements
            .into_iter()
            .map(|element| element.unwrap_or_else(|| fill.clone()))
            .collect();
        self.note(None, datatype, &stored.dataspace, &elements);

        messages.extend(stored.pipeline.map(MessageBody::FilterPipeline));
        messages
            .extend([MessageBody::Dataspace(stored.dataspace), MessageBody::Layout(stored.layout)]);
        messages.iter().try_for_each(|message| header.push(message, &self.ctx))?;
        Ok((header, elements))
    }

    /// The old message, the new one, or both.
    fn fill_messages(
        &mut self,
        value: Option<&Element>,
        allocation_time: AllocationTime,
    ) -> Vec<MessageBody> {
        let mut fill = FillValue::new(bytes_of(value), allocation_time);
        fill.version = self.range(1..=3);
        fill.fill_time = self.pick([FillTime::IF_SET, FillTime::ON_ALLOCATION]);
        let (old, new) = (MessageBody::OldFillValue(bytes_of(value)), MessageBody::FillValue(fill));
        match self.range(0..=3) {
            2 if value.is_some() && self.allows(Feature::Oddities) => vec![old],
            3 if value.is_some() => vec![old, new],
            _ => vec![new],
        }
    }

    fn in_one_piece(
        &mut self,
        datatype: &Datatype,
        dataspace: Dataspace,
        is_compact: bool,
    ) -> FormatResult<Stored> {
        let count = dataspace.element_count().unwrap_or(0);
        let is_written = is_compact || count > 0 && !self.one_in(6);
        let written = self.elements(datatype, if is_written { count } else { 0 })?;
        let (storage, allocation_time) = if is_compact {
            (Storage::Compact(bytes_of(&written)), AllocationTime::EARLY)
        } else {
            let address = is_written.then(|| self.image.append(&bytes_of(&written)));
            (
                Storage::Contiguous { address, size: Some(fit(checked(count) * datatype.size())?) },
                AllocationTime::LATE,
            )
        };
        let mut layout = Layout::new(storage)?;
        layout.stored_dims = [&*dataspace.dims, &[datatype.size().into()]].concat();
        layout.version = match self.range(3..=5) {
            4 if self.options.oldest >= LibverBound::V110 => 4,
            5 if self.options.oldest >= LibverBound::V200 => 5,
            _ => self.old_layout_version(),
        };
        let mut elements: Vec<_> = written.into_iter().map(Some).collect();
        elements.resize(fit(checked(count))?, None);
        Ok(Stored { dataspace, layout, pipeline: None, allocation_time, elements })
    }

    pub(super) fn old_layout_version(&mut self) -> u8 {
        if self.allows(Feature::Oddities) { self.pick([3, 1, 2]) } else { 3 }
    }

    /// libhdf5 reads a narrower unlimited maximum as a finite one.
    pub(super) fn can_be_unlimited(&self) -> bool {
        self.ctx.sizeof_size == 8
    }

    /// A small null, scalar or simple dataspace, now and then with no elements.
    pub(super) fn dataspace(
        &mut self,
        datatype: &Datatype,
        max_rank: u8,
    ) -> FormatResult<Dataspace> {
        if self.one_in(12) {
            return Ok(Dataspace::null());
        }
        let rank = self.range(0..=if datatype.size() > 16 { 1 } else { max_rank });
        let least = u64::from(!self.one_in(10));
        let dims: Vec<_> = (0..rank).map(|_| self.range(least..=4)).collect();
        self.dataspace_of(&dims)
    }

    pub(super) fn dataspace_of(&mut self, dims: &[u64]) -> FormatResult<Dataspace> {
        let mut dataspace = Dataspace::simple(dims)?;
        dataspace.version = self.range(1..=2);
        dataspace.max_dims =
            (!dims.is_empty() && self.flip()).then(|| dims.iter().copied().map(Some).collect());
        Ok(dataspace)
    }
}
