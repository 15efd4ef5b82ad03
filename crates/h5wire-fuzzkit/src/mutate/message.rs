//! Changes of which messages an object header has.

use std::ops::Range;

use h5wire::header::ObjectHeaderRef;
use h5wire::internal::checked;
use h5wire::message::{MessageKind, MessageRef};
use h5wire::{Result, Structure};
use h5wire_alloc::{
    CreationOrder, FormatContext, ObjectFormat, ObjectHeader, ObjectHeaderMessage, Superblock,
};
use h5wire_check::Region;

use super::Mutator;
use crate::dice::Dice;
use crate::generate::generate_messages;

/// A header's first chunk, and the messages of all its chunks that are not NIL.
struct Stored<'a> {
    first: ObjectHeaderRef<'a>,
    messages: Vec<MessageRef<'a>>,
}

impl Stored<'_> {
    fn contents(&self) -> impl Iterator<Item = ObjectHeaderMessage> {
        let is_content = |message: &&MessageRef<'_>| message.kind() != MessageKind::CONTINUATION;
        self.messages.iter().filter(is_content).map(|&message| message.into())
    }
}

impl<'a> Mutator<'a, '_> {
    /// The body of a message, now and then with its envelope.
    pub(super) fn any_message(&mut self) -> Option<Range<usize>> {
        let Stored { first, messages } = self.any_header()?;
        let message = self.one_of(&messages)?;
        let envelope = if self.one_in(8) { first.prefix().framing().envelope_size() } else { 0 };
        let body = checked(message.offset());
        Some((body - envelope).to()?..(body + message.body().len()).to()?)
    }

    /// Rewrites a header where it is. What no longer fits there goes to the end of the file.
    pub(super) fn change_messages(&mut self) -> Option<()> {
        let stored = self.any_header()?;
        let (prefix, block) = (stored.first.prefix(), stored.first.first_chunk());
        let mut header =
            ObjectHeader { messages: stored.contents().collect(), ..stored.first.into() };
        let mut is_legacy = prefix.version() == 1;
        if self.one_in(12) {
            is_legacy = !is_legacy;
            header = ObjectHeader { messages: header.messages, ..ObjectHeader::new() };
        } else if !is_legacy && self.one_in(16) {
            header
                .set_attribute_creation_order(CreationOrder::from_flags(self.flip(), self.flip()));
        } else {
            self.edit(&mut header.messages)?;
        }

        let (format, size) = match is_legacy {
            true => (ObjectFormat::Legacy, block.bytes().len() & !7),
            false => (ObjectFormat::Modern, block.bytes().len()),
        };
        let (ctx, links) = (self.widths(), prefix.link_count().unwrap_or(1));
        let plan = header.plan_chunks_in(format, size, &ctx).ok()?;
        let end = self.free_address(&stored)?;
        let (first, rest) = header.encode_chunked(&plan, format, &ctx, end, links).ok()?;
        self.put(checked(block.offset()).to()?, &first)?;
        rest.map_or(Some(()), |rest| self.end_with(end, &rest))
    }

    fn edit(&mut self, messages: &mut Vec<ObjectHeaderMessage>) -> Option<()> {
        let Some(last) = messages.len().checked_sub(1) else {
            *messages = self.donor()?;
            return Some(());
        };
        let (index, other) = (self.range(0..=last), self.range(0..=last));
        let message = messages.get_mut(index)?;
        match self.range(0..=11) {
            0 => drop(messages.remove(index)),
            1 => messages.extend_from_within(index..=index),
            2 => messages.swap(index, other),
            3 => message.msg_type = self.range(0..=MessageKind::CACHE_IMAGE.0),
            4 => message.flags ^= 1 << self.range(0..=7u8),
            5 => message.data.truncate(self.range(0..=message.data.len())),
            6 => {
                let (at, count) = (self.range(0..=message.data.len()), self.pick([1, 2, 4, 8]));
                message.data.splice(at..at, self.noise(count));
            }
            7 | 8 => messages.push(self.donor().and_then(|all| self.one_of(&all).cloned())?),
            _ => {
                let mut alike = self.donor()?;
                alike.retain(|candidate| candidate.msg_type == message.msg_type);
                message.clone_from(self.one_of(&alike)?);
            }
        }
        Some(())
    }

    /// The messages of another object of this file, whose addresses are good, or of a new one.
    fn donor(&mut self) -> Option<Vec<ObjectHeaderMessage>> {
        if self.flip() {
            return Some(self.any_header()?.contents().collect());
        }
        generate_messages(self.range(0..=u32::MAX).into(), self.widths()).ok()
    }

    fn any_header(&mut self) -> Option<Stored<'a>> {
        let Region { offset, .. } = self.region_of(Structure::ObjectHeader)?;
        let (file, context) = (self.original, self.superblock.context());
        let from = |offset: u64| file.get(checked(offset).to()?..);
        let first = ObjectHeaderRef::parse(from(offset)?, context.at(offset)).ok()?;
        let chunks = first.chunks(file.len() as u64, |next| from(context.offset_of(next.address)?));
        let messages = chunks.map_while(Result::ok).flat_map(|chunk| chunk.messages());
        let messages = messages.filter(|message| message.kind() != MessageKind::NIL).collect();
        Some(Stored { first, messages })
    }

    /// Where a new continuation chunk goes: over the header's old one if that ends the file, so
    /// that a series of rewrites does not grow it.
    fn free_address(&self, header: &Stored<'_>) -> Option<u64> {
        let end = (checked(self.original.len()) - self.superblock.offset()).get()?;
        let reusable = header.messages.iter().find_map(|message| match message.parse().ok()? {
            h5wire::message::MessageBodyRef::Continuation(chunk) => {
                (chunk.address.checked_add(chunk.length)? == end).then_some(chunk.address)
            }
            _ => None,
        });
        Some(reusable.unwrap_or(end))
    }

    /// Makes `bytes`, at `address`, the last of the file.
    fn end_with(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        let start = checked(self.superblock.offset());
        self.image.truncate((start + address).to()?);
        self.image.extend(bytes);
        if self.image.len() > self.max_size {
            return None;
        }
        let mut superblock = Superblock::from(self.superblock);
        superblock.data_size = (checked(address) + bytes.len()).get()?;
        self.put(start.to()?, &superblock.encode().ok()?)
    }

    fn widths(&self) -> FormatContext {
        self.superblock.context().into()
    }
}
