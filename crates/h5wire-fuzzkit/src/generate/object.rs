//! What any object can have: attributes, times, and a header in one or more chunks.

use h5wire::internal::checked;
use h5wire::message::MessageKind;
use h5wire_alloc::message::{Attribute, Dataspace, Datatype, MessageBody};
use h5wire_alloc::{
    CreationOrder, FormatResult, ObjectFormat, ObjectHeader, ObjectHeaderMessage, ObjectTimes,
    Thresholds,
};

use super::{Generator, fit};
use crate::dice::Dice;

const RECENT_TIMES: std::ops::RangeInclusive<u32> = 900_000_000..=2_000_000_000;
/// A message area of this size holds a continuation message in any header.
const LEAST_CAPACITY: usize = 24;

impl Generator<'_, '_> {
    /// A name that no other `index` gives.
    pub(super) fn name(&mut self, index: usize) -> Vec<u8> {
        let ending = self.pick(["", "", "", "", "", " x", "é", "名"]);
        [self.word(1..=12), format!("{index}{ending}").into_bytes()].concat()
    }

    pub(super) fn committed(&self, datatype: &Datatype) -> FormatResult<ObjectHeader> {
        let mut header = ObjectHeader::new();
        header.push(&MessageBody::Datatype(datatype.clone()), &self.ctx)?;
        Ok(header)
    }

    /// Completes and writes the header of an object with this many `links`, and gives its address.
    pub(super) fn place(&mut self, essentials: ObjectHeader, links: u32) -> FormatResult<u64> {
        let (mut header, format) = self.furnish(essentials, links)?;
        // Version 1 counts the messages of all its chunks, which the encoder does for two.
        while format == ObjectFormat::Modern && header.messages.len() > 2 && self.one_in(6) {
            if !self.move_out_messages(&mut header)? {
                break;
            }
        }
        let size = header.plan_chunks(format, usize::MAX, &self.ctx)?.chunk0_size;
        let spare = checked(self.range(0..=40u8));
        let spare = if format == ObjectFormat::Legacy { spare.align8() } else { spare };
        let plan = if self.one_in(3) {
            header.plan_chunks(format, self.range(LEAST_CAPACITY..=160), &self.ctx)?
        } else {
            header.plan_chunks_in(format, fit(spare + size)?, &self.ctx)?
        };
        let (first, rest) =
            header.encode_chunked(&plan, format, &self.ctx, self.image.end(), links)?;
        self.image.append(&rest.unwrap_or_default());
        let address = self.image.append(&first);
        self.objects.push(address);
        Ok(address)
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
        let format = self.pick([ObjectFormat::Modern, ObjectFormat::Legacy]);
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
            header.push(if self.one_in(3) { &old } else { &new }, &ctx)?;
        }
        if self.one_in(8) {
            header.push(&MessageBody::Comment(self.word(1..=30)), &ctx)?;
        }
        if self.one_in(16) {
            let unknown = MessageKind(self.range(0x80..=0xff));
            let data = self.word(0..=12);
            header.messages.push(ObjectHeaderMessage {
                msg_type: unknown.0,
                data,
                ..Default::default()
            });
        }
        for index in 0..self.pick([0, 0, 1, 1, 2, 4]) {
            if !self.image.is_full() {
                header.add_attribute(self.attribute(index)?, format, &ctx)?;
            }
        }
        if self.one_in(4) {
            header.messages.reverse();
        }
        Ok((header, format))
    }

    fn attribute(&mut self, index: usize) -> FormatResult<Attribute> {
        let (name, datatype) = (self.name(index), self.any_datatype()?);
        let dataspace = self.dataspace(if datatype.size() > 16 { 1 } else { 2 })?;
        let data = self.elements(&datatype, dataspace.element_count().unwrap_or(0))?;
        let mut attribute = Attribute::new(name, datatype, dataspace, data)?;
        attribute.version = self.range(attribute.version..=3);
        Ok(attribute)
    }

    /// A null, scalar or simple dataspace, now and then with no elements.
    pub(super) fn dataspace(&mut self, max_rank: u8) -> FormatResult<Dataspace> {
        if self.one_in(12) {
            return Ok(Dataspace::null());
        }
        let (rank, least) = (self.range(0..=max_rank), u64::from(!self.one_in(10)));
        self.simple_dataspace(rank, least)
    }

    pub(super) fn simple_dataspace(&mut self, rank: u8, least: u64) -> FormatResult<Dataspace> {
        let dims: Vec<_> = (0..rank).map(|_| self.range(least..=4)).collect();
        let mut dataspace = Dataspace::simple(&dims)?;
        dataspace.version = self.range(1..=2);
        dataspace.max_dims =
            (rank > 0 && self.flip()).then(|| dims.into_iter().map(Some).collect());
        Ok(dataspace)
    }
}
