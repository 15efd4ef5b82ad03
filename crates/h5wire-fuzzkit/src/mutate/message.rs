//! Changes of which messages an object header has.

use h5wire::message::MessageKind;
use h5wire_alloc::{CreationOrder, ObjectFormat, ObjectHeader, ObjectHeaderMessage};

use super::edit::{Done, Edit, done};
use crate::dice::Dice;
use crate::draft::Header;
use crate::generate::generate_messages;

pub(super) fn edit(edit: &mut Edit<'_>) -> Option<Done> {
    let owner = edit.any_object()?;
    let mut header = Header::of(edit.map, owner)?;
    let is_legacy = header.format == ObjectFormat::Legacy;
    let what = if edit.one_in(12) {
        header.format = if is_legacy { ObjectFormat::Modern } else { ObjectFormat::Legacy };
        header.content = ObjectHeader { messages: header.content.messages, ..ObjectHeader::new() };
        "the header in the other version".into()
    } else if !is_legacy && edit.one_in(16) {
        let order = CreationOrder::from_flags(edit.flip(), edit.flip());
        header.content.set_attribute_creation_order(order);
        format!("the attributes' creation order, set to {order:?}")
    } else {
        edit.messages(&mut header.content.messages)?
    };
    edit.draft.rewrite(&header)?;
    done(owner, edit.header_offset(owner)?, what)
}

impl Edit<'_> {
    fn messages(&mut self, messages: &mut Vec<ObjectHeaderMessage>) -> Option<String> {
        let Some(last) = messages.len().checked_sub(1) else {
            *messages = self.donor()?;
            return Some("an empty header, given another's messages".into());
        };
        let (index, other) = (self.range(0..=last), self.range(0..=last));
        let message = messages.get_mut(index)?;
        let mut kind = MessageKind(message.msg_type);
        let what = match self.range(0..=11) {
            0 => {
                messages.remove(index);
                "removed"
            }
            1 => {
                messages.extend_from_within(index..=index);
                "repeated"
            }
            2 => {
                messages.swap(index, other);
                "swapped with another"
            }
            3 => {
                message.msg_type = self.range(0..=MessageKind::CACHE_IMAGE.0);
                "given another type"
            }
            4 => {
                message.flags ^= 1 << self.range(0..=7u8);
                "given other flags"
            }
            5 => {
                message.data.truncate(self.range(0..=message.data.len()));
                "cut short"
            }
            6 => {
                let (at, count) = (self.range(0..=message.data.len()), self.pick([1, 2, 4, 8]));
                message.data.splice(at..at, self.noise(count));
                "made longer"
            }
            7 | 8 => {
                let added = self.donor().and_then(|all| self.one_of(&all).cloned())?;
                kind = MessageKind(added.msg_type);
                messages.push(added);
                "added"
            }
            _ => {
                let mut alike = self.donor()?;
                alike.retain(|candidate| candidate.msg_type == message.msg_type);
                message.clone_from(self.one_of(&alike)?);
                "replaced"
            }
        };
        Some(format!("one {kind} message, {what}"))
    }

    /// The messages of another object of this file, whose addresses are good, or of a new one.
    fn donor(&mut self) -> Option<Vec<ObjectHeaderMessage>> {
        if self.flip() {
            return Some(Header::of(self.map, self.any_object()?)?.content.messages);
        }
        generate_messages(self.range(0..=u32::MAX).into(), self.map.widths()).ok()
    }
}
