//! What any object can have: attributes, times, and a header in one or more chunks.

use h5wire::internal::checked;
use h5wire::message::{DataspaceRef, MessageKind};
use h5wire_alloc::message::{Datatype, MessageBody};
use h5wire_alloc::{
    CreationOrder, FileBlock, FormatResult, ObjectFormat, ObjectHeader, ObjectHeaderMessage,
    ObjectTimes, Thresholds,
};

use super::{Feature, Generator, Target, fit};
use crate::dice::Dice;

const RECENT_TIMES: std::ops::RangeInclusive<u32> = 900_000_000..=2_000_000_000;
/// A message area of this size holds a continuation message in any header.
const LEAST_CAPACITY: usize = 24;

impl Generator<'_, '_> {
    /// A name that no other `index` gives.
    pub(super) fn name(&mut self, index: usize) -> String {
        let ending = self.pick(["", "", "", "", "", " x", "é", "名"]);
        format!("{}{index}{ending}", self.word(1..=12).escape_ascii())
    }

    pub(super) fn committed(&self, datatype: &Datatype) -> FormatResult<ObjectHeader> {
        let mut header = ObjectHeader::new();
        header.push(&MessageBody::Datatype(datatype.clone()), &self.ctx)?;
        Ok(header)
    }

    /// Completes and writes the header of an object with this many `links`, and gives its address.
    pub(super) fn place(&mut self, essentials: ObjectHeader, links: u32) -> FormatResult<u64> {
        let dataspace =
            essentials.messages.iter().find(|message| message.msg_type == MessageKind::DATASPACE.0);
        let (is_dataset, first_array) = (dataspace.is_some(), self.arrays.len());
        let dims = match dataspace {
            Some(message) => {
                DataspaceRef::parse(&message.data, self.ctx.try_into()?)?.dims().iter().collect()
            }
            None => Vec::new(),
        };
        let (mut header, format) = self.furnish(essentials, links)?;
        // A committed datatype is shared in its own way.
        for message in header
            .messages
            .iter_mut()
            .filter(|m| is_dataset || m.msg_type != MessageKind::DATATYPE.0)
        {
            self.share(message)?;
        }
        // Version 1 counts the messages of all its chunks, which only a plan does.
        while format == ObjectFormat::Modern
            && header.messages.len() > 2
            && self.chooses(Feature::Continuations, 6)
        {
            if !self.move_out_messages(&mut header)? {
                break;
            }
        }
        let address = self.write_header(&header, format, links)?;
        let attribute = self.arrays.get(first_array).and_then(|array| array.attribute.clone());
        self.objects.push(Target { address, dims, attribute });
        Ok(address)
    }

    /// Writes a header with room to spare, or as a chain of up to four header chunks.
    fn write_header(
        &mut self,
        header: &ObjectHeader,
        format: ObjectFormat,
        links: u32,
    ) -> FormatResult<u64> {
        let is_split = self.chooses(Feature::Continuations, 3);
        let capacity = if is_split { self.range(LEAST_CAPACITY..=160) } else { usize::MAX };
        let spare = checked(self.range(0..=40u8));
        let spare = if format == ObjectFormat::Legacy { spare.align8() } else { spare };
        let block = fit(spare + header.plan_chunks(format, capacity, &self.ctx)?.chunk0_size)?;

        // A first plan finds the sizes of the continuation chunks, so that they can lie side by side.
        let side_by_side = |sizes: Vec<usize>, mut address: u64| -> Vec<_> {
            let place = |size| {
                let block = FileBlock { address, size };
                address = address.saturating_add(size as u64);
                block
            };
            sizes.into_iter().map(place).collect()
        };
        let holes = (0..if is_split { self.range(0..=2) } else { 0 }).map(|_| self.range(40..=200));
        let mut offered = side_by_side(holes.chain([usize::MAX]).collect(), 0);
        let sizes = header
            .plan_spread(format, block, &offered, &self.ctx)?
            .continuations()
            .map(|chunk| chunk.size)
            .collect();
        offered = side_by_side(sizes, self.image.end());
        let chunks = header
            .encode_spread(&header.plan_spread(format, block, &offered, &self.ctx)?, links)?;
        chunks.iter().skip(1).for_each(|chunk| _ = self.image.append(chunk));
        Ok(self.image.append(chunks.first().map_or(&[], Vec::as_slice)))
    }

    /// Writes the last messages as a continuation chunk, and points to that instead, unless they
    /// are smaller than the pointer.
    fn move_out_messages(&mut self, header: &mut ObjectHeader) -> FormatResult<bool> {
        let kept = self.range(1..=fit(checked(header.messages.len()) - 2)?);
        let mut tail = ObjectHeader { messages: header.messages.split_off(kept), ..header.clone() };
        let pointer = checked(self.ctx.sizeof_addr) + self.ctx.sizeof_size;
        let capacity = fit(pointer + tail.message_envelope_size())?;
        let plan = tail.plan_chunks(ObjectFormat::Modern, capacity, &self.ctx)?;
        let address = self.image.end();
        let (first, chunk) =
            tail.encode_chunked(&plan, ObjectFormat::Modern, &self.ctx, address, 1)?;
        let Some(chunk) = chunk else {
            header.messages.append(&mut tail.messages);
            return Ok(false);
        };
        self.image.append(&chunk);
        header.messages.append(&mut ObjectHeader::decode(&first)?.0.messages);
        Ok(true)
    }

    /// Chooses a version for a header with its `essentials`, and adds what is optional.
    pub(super) fn furnish(
        &mut self,
        essentials: ObjectHeader,
        links: u32,
    ) -> FormatResult<(ObjectHeader, ObjectFormat)> {
        let (mut header, ctx) = (essentials, self.ctx);
        // libhdf5 writes only version 2 in a file with shared messages.
        let format = if self.shared.is_none() && self.flip() {
            ObjectFormat::Legacy
        } else {
            ObjectFormat::Modern
        };
        let time = self.flip().then(|| self.range(RECENT_TIMES));
        if format == ObjectFormat::Modern {
            header.times = time.map(ObjectTimes::created_at);
            let thresholds = Thresholds { max_compact: self.range(4..=20), min_dense: 3 };
            header.attribute_thresholds = self.one_in(4).then_some(thresholds);
            header
                .set_attribute_creation_order(CreationOrder::from_flags(self.flip(), self.flip()));
            if links > 1 {
                header.push(&MessageBody::ReferenceCount(links), &ctx)?;
            }
        } else if let Some(time) = time {
            let (old, new) = (
                MessageBody::OldModificationTime(time.into()),
                MessageBody::ModificationTime(time),
            );
            header.push(if self.chooses(Feature::Oddities, 3) { &old } else { &new }, &ctx)?;
        }
        if self.one_in(8) {
            header.push(&MessageBody::Comment(self.word(1..=30)), &ctx)?;
        }
        if self.chooses(Feature::Oddities, 16) {
            let unknown = MessageKind(self.range(0x80..=0xff));
            let data = self.word(0..=12);
            header.messages.push(ObjectHeaderMessage {
                msg_type: unknown.0,
                data,
                ..Default::default()
            });
        }
        self.add_attributes(&mut header, format)?;
        if self.one_in(4) {
            header.messages.reverse();
        }
        Ok((header, format))
    }
}
