//! Datasets in the four layouts.

use h5wire::message::{AllocationTime, FillTime, MessageFlags, MessageKind};
use h5wire_alloc::message::{
    Dataspace, Datatype, FillValue, FilterPipeline, Layout, LinkTarget, MessageBody, Storage,
};
use h5wire_alloc::{
    FormatResult, LibverBound, Mapping, MappingBlock, ObjectHeader, ObjectHeaderMessage, Selection,
};

use super::Generator;
use super::element::is_self_contained;
use crate::dice::Dice;

/// The version and the type of a pointer to a committed datatype.
const COMMITTED_POINTER: [u8; 2] = [2, 2];

/// A dataset's elements, once they are written.
pub(super) struct Stored {
    pub(super) dataspace: Dataspace,
    pub(super) layout: Layout,
    pub(super) pipeline: Option<FilterPipeline>,
    pub(super) allocation_time: AllocationTime,
}

impl Generator<'_, '_> {
    /// Writes the elements of a dataset, and gives the messages that describe it.
    pub(super) fn dataset(
        &mut self,
        datatype: &Datatype,
        committed_at: Option<u64>,
    ) -> FormatResult<ObjectHeader> {
        let max_rank = if datatype.size() > 24 { 1 } else { 3 };
        let rank = self.range(1..=max_rank);
        let stored = match self.range(0..=6) {
            kind @ 0..=2 => {
                let dataspace = self.dataspace(max_rank)?;
                self.in_one_piece(datatype, dataspace, kind == 2)?
            }
            3 => self.mapped(datatype, rank)?,
            _ => self.chunked(datatype, rank)?,
        };
        self.describe(datatype, committed_at, stored)
    }

    fn describe(
        &mut self,
        datatype: &Datatype,
        committed_at: Option<u64>,
        stored: Stored,
    ) -> FormatResult<ObjectHeader> {
        let mut header = self.committed(datatype)?;
        if let Some(address) = committed_at {
            let mut out = self.writer()?;
            out.put(&COMMITTED_POINTER);
            out.address(address)?;
            let (msg_type, flags) = (MessageKind::DATATYPE.0, MessageFlags::SHARED.0);
            header.messages =
                vec![ObjectHeaderMessage { msg_type, flags, data: out.bytes, creation_index: 0 }];
        }
        let mut messages = self.fill_messages(datatype, stored.allocation_time)?;
        messages.extend(stored.pipeline.map(MessageBody::FilterPipeline));
        messages
            .extend([MessageBody::Dataspace(stored.dataspace), MessageBody::Layout(stored.layout)]);
        messages.iter().try_for_each(|message| header.push(message, &self.ctx))?;
        Ok(header)
    }

    /// The old message, the new one, or both.
    fn fill_messages(
        &mut self,
        datatype: &Datatype,
        allocation_time: AllocationTime,
    ) -> FormatResult<Vec<MessageBody>> {
        let has_value = is_self_contained(datatype.as_view()) && self.flip();
        let value = self.elements(datatype, has_value.into())?;
        let mut fill = FillValue::new(value.clone(), allocation_time);
        fill.version = self.range(1..=3);
        fill.fill_time = self.pick([FillTime::IF_SET, FillTime::ON_ALLOCATION]);
        let (old, new) = (MessageBody::OldFillValue(value), MessageBody::FillValue(fill));
        Ok(match self.range(0..=3) {
            2 if has_value => vec![old],
            3 if has_value => vec![old, new],
            _ => vec![new],
        })
    }

    fn in_one_piece(
        &mut self,
        datatype: &Datatype,
        dataspace: Dataspace,
        is_compact: bool,
    ) -> FormatResult<Stored> {
        let data = self.elements(datatype, dataspace.element_count().unwrap_or(0))?;
        let (storage, allocation_time) = if is_compact {
            (Storage::Compact(data), AllocationTime::EARLY)
        } else {
            let is_written = !data.is_empty() && !self.one_in(6);
            let address = is_written.then(|| self.image.append(&data));
            (Storage::Contiguous { address, size: Some(data.len() as u64) }, AllocationTime::LATE)
        };
        let mut layout = Layout::new(storage)?;
        layout.stored_dims = [&*dataspace.dims, &[datatype.size().into()]].concat();
        layout.version = self.range(1..=5);
        Ok(Stored { dataspace, layout, pipeline: None, allocation_time })
    }

    /// A virtual dataset, whose sources are a real dataset of this file and a file that is absent.
    fn mapped(&mut self, datatype: &Datatype, rank: u8) -> FormatResult<Stored> {
        let mut dataspace = self.simple_dataspace(rank, 1)?;
        let name = format!("source {}", self.sources.len());
        let source = self.in_one_piece(datatype, dataspace.clone(), false)?;
        let source = self.describe(datatype, None, source)?;
        let address = self.place(source, 1)?;
        self.sources.push((name.clone().into(), LinkTarget::Hard(address)));

        let mut mappings = Vec::new();
        for _ in 0..self.range(0..=3) {
            let (file, path) = (self.pick([".", ".", "absent.h5"]), format!("/{name}"));
            let part =
                if self.one_in(4) { Selection::All } else { self.hyperslab_in(&dataspace.dims)? };
            mappings.push(Mapping::new(file, path, part.clone(), part));
        }
        if self.can_be_unlimited() && self.one_in(4) {
            let rows = self.unlimited_rows(&dataspace.dims)?;
            mappings = vec![Mapping::new(".", format!("/{name}"), rows.clone(), rows)];
            let others = dataspace.dims.iter().skip(1).copied().map(Some);
            dataspace.max_dims = Some([None].into_iter().chain(others).collect());
        }

        let has_mappings = !mappings.is_empty();
        let mut block = MappingBlock::new(mappings)?;
        block.version = self.range(0..=1);
        block.low_bound = self.pick([LibverBound::Earliest, LibverBound::V110, LibverBound::V112]);
        let bytes = block.encode(&self.ctx)?;
        let id = has_mappings.then(|| self.image.heap_object(&bytes)).transpose()?;
        let layout = Layout::new(Storage::Virtual(id))?;
        Ok(Stored {
            dataspace,
            layout,
            pipeline: None,
            allocation_time: AllocationTime::INCREMENTAL,
        })
    }

    /// libhdf5 reads a narrower unlimited maximum as a finite one.
    pub(super) fn can_be_unlimited(&self) -> bool {
        self.ctx.sizeof_size == 8
    }
}
