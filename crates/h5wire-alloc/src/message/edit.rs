//! Puts owned messages into a header.

use h5wire::Context;
use h5wire::message::{MessageBodyRef, MessageFlags, MessageKind, StorageInfo};

use super::{Attribute, MessageBody};
use crate::{
    FormatContext, FormatError, FormatResult, MAX_MESSAGE_SIZE, ObjectFormat, ObjectHeader,
    ObjectHeaderMessage,
};

impl ObjectHeader {
    /// Encodes `message` and appends it, with no flags. For an attribute,
    /// [`add_attribute`](Self::add_attribute) also keeps the rest of the header in step.
    pub fn push(&mut self, message: &MessageBody, ctx: &FormatContext) -> FormatResult<()> {
        let (msg_type, data) = (message.kind().0, message.encode(ctx)?);
        self.messages.push(ObjectHeaderMessage { msg_type, data, ..Default::default() });
        Ok(())
    }

    /// Appends an attribute to a [whole header](Self::from_chunks) that will be encoded in
    /// `format`.
    ///
    /// In version 2 libhdf5 finds attributes through the attribute info message, so this adds one
    /// if there is none, and takes the next creation index from it.
    ///
    /// # Errors
    ///
    /// If the name is taken, if the attribute does not encode, and if the header does not show all
    /// its attributes: it has a continuation message, or attributes in dense or shared storage.
    /// Also if the attribute is larger than a message of `format`, and if the header has a message
    /// of an unknown type that forbids a change. The header is then unchanged.
    pub fn add_attribute(
        &mut self,
        attribute: Attribute,
        format: ObjectFormat,
        ctx: &FormatContext,
    ) -> FormatResult<()> {
        self.check_changeable()?;
        let found = self.attribute_info(&attribute.name, Context::try_from(*ctx)?)?;
        let data = MessageBody::Attribute(attribute).encode(ctx)?;
        // Version 1 pads a body to 8 bytes.
        let most =
            if format == ObjectFormat::Legacy { MAX_MESSAGE_SIZE & !7 } else { MAX_MESSAGE_SIZE };
        if data.len() > most {
            return Err(FormatError::invalid(format_args!(
                "the attribute takes {} bytes, and a message holds {most}",
                data.len()
            )));
        }
        let order = self.attribute_creation_order();
        let mut info = found.unwrap_or_else(|| {
            let mut info = StorageInfo::default();
            info.is_order_indexed = order.is_indexed();
            info.max_creation_index = order.is_tracked().then_some(0);
            info
        });
        let creation_index = u16::try_from(info.max_creation_index.unwrap_or(0))
            .map_err(FormatError::unsupported)?;
        info.max_creation_index = info.max_creation_index.and_then(|index| index.checked_add(1));

        let info = MessageBody::AttributeInfo(info);
        match self.messages.iter_mut().find(|message| message.kind() == info.kind()) {
            Some(message) => message.data = info.encode(ctx)?,
            None if format == ObjectFormat::Modern => self.push(&info, ctx)?,
            None => {}
        }
        let msg_type = MessageKind::ATTRIBUTE.0;
        self.messages.push(ObjectHeaderMessage { msg_type, flags: 0, creation_index, data });
        Ok(())
    }

    fn check_changeable(&self) -> FormatResult<()> {
        let forbids = |message: &&ObjectHeaderMessage| {
            message.kind().name().is_none()
                && MessageFlags(message.flags).contains(MessageFlags::FAIL_IF_UNKNOWN_AND_WRITING)
        };
        self.messages.iter().find(forbids).map_or(Ok(()), |message| {
            Err(FormatError::unsupported(format_args!(
                "changing a header whose message of type {} forbids it",
                message.msg_type
            )))
        })
    }

    /// The attribute info, once it is certain that no attribute has this `name`.
    fn attribute_info(&self, name: &[u8], context: Context) -> FormatResult<Option<StorageInfo>> {
        let kinds =
            [MessageKind::ATTRIBUTE, MessageKind::ATTRIBUTE_INFO, MessageKind::CONTINUATION];
        let mut found = None;
        for message in self.messages.iter().filter(|message| kinds.contains(&message.kind())) {
            match message.parse(context)? {
                MessageBodyRef::AttributeInfo(info) if info.dense.is_none() => {
                    found = found.or(Some(info));
                }
                MessageBodyRef::Attribute(other) if other.name() != name => {}
                MessageBodyRef::Attribute(_) => {
                    let why = format_args!("an attribute is named \"{}\"", name.escape_ascii());
                    return Err(FormatError::invalid(format_args!("{why} already")));
                }
                MessageBodyRef::Continuation(_) => {
                    let why = "the header has more chunks: build it with `from_chunks`";
                    return Err(FormatError::invalid(why));
                }
                _ => {
                    let what = "adding to attributes that are in dense or shared storage";
                    return Err(FormatError::unsupported(what));
                }
            }
        }
        Ok(found)
    }
}
