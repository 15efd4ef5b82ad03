//! Adds, replaces and removes the messages of a header.

use alloc::vec::Vec;

use h5wire::Context;
use h5wire::message::{
    MaybeShared, MessageBodyRef, MessageFlags, MessageKind, SharedMessage, StorageInfo,
};

use super::attribute::{USUAL_POINTER_VERSION, write_pointer};
use super::{Attribute, MessageBody};
use crate::writer::Writer;
use crate::{
    FormatContext, FormatError, FormatResult, MAX_MESSAGE_SIZE, ObjectFormat, ObjectHeader,
    ObjectHeaderMessage,
};

impl ObjectHeaderMessage {
    /// A message of this `kind` whose body is elsewhere, as a committed datatype is.
    pub fn shared(
        kind: MessageKind,
        body: SharedMessage,
        ctx: &FormatContext,
    ) -> FormatResult<Self> {
        let mut out = Writer::new(ctx)?;
        write_pointer(&mut out, body, USUAL_POINTER_VERSION)?;
        Ok(Self {
            msg_type: kind.0,
            flags: MessageFlags::SHARED.0,
            creation_index: 0,
            data: out.bytes,
        })
    }

    pub(crate) fn may_become_shared(&self) -> bool {
        !self.is_counted() && !MessageFlags(self.flags).contains(MessageFlags::NEVER_SHARE)
    }

    /// Whether a committed datatype or the shared-message table counts this use of the message.
    fn is_counted(&self) -> bool {
        self.flags & (MessageFlags::SHARED.0 | MessageFlags::SHAREABLE.0) != 0
    }

    /// A count elsewhere in the file would go wrong without the message.
    fn check_removable(&self, context: Context) -> FormatResult<()> {
        let has_shared_part = matches!(self.parse(context), Ok(MessageBodyRef::Attribute(view))
            if matches!(view.datatype(), MaybeShared::Shared(_)) || matches!(view.dataspace(), MaybeShared::Shared(_)));
        if self.is_counted() || has_shared_part {
            let kind = self.kind();
            return Err(FormatError::unsupported(format_args!(
                "taking away a shared {kind} message"
            )));
        }
        Ok(())
    }
}

/// What a header shows of its attributes.
struct Attributes {
    info: Option<StorageInfo>,
    /// The entry of `messages` that has the name which was asked for.
    named: Option<usize>,
}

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
        let Attributes { info: found, named } = self.attributes(&attribute.name, ctx)?;
        if named.is_some() {
            let why =
                format_args!("an attribute is named \"{}\" already", attribute.name.escape_ascii());
            return Err(FormatError::invalid(why));
        }
        let data = encode_attribute(attribute, format, ctx)?;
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

    /// Puts `attribute` in the place of the one with its name, whose creation index it keeps. Gives
    /// the old message.
    ///
    /// ```
    /// use h5wire_alloc::{ObjectFormat, ObjectHeader, message::Attribute};
    ///
    /// let (mut header, format, ctx) = (ObjectHeader::new(), ObjectFormat::Modern, Default::default());
    /// header.add_attribute(Attribute::text("units", "degC")?, format, &ctx)?;
    /// header.replace_attribute(Attribute::text("units", "kelvin")?, format, &ctx)?;
    /// assert!(header.remove_attribute("units", &ctx)?.data.ends_with(b"kelvin\0"));
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`remove_attribute`](Self::remove_attribute), and if the attribute does not encode to a
    /// message of `format`.
    pub fn replace_attribute(
        &mut self,
        attribute: Attribute,
        format: ObjectFormat,
        ctx: &FormatContext,
    ) -> FormatResult<ObjectHeaderMessage> {
        let position = self.removable_attribute(&attribute.name, ctx)?;
        let data = encode_attribute(attribute, format, ctx)?;
        Ok(self.exchange(position, data))
    }

    /// Removes the attribute with this `name` from a [whole header](Self::from_chunks), and gives
    /// its message. As in libhdf5, its creation index is not used again.
    ///
    /// # Errors
    ///
    /// If there is none, if a part of it is shared, and where
    /// [`add_attribute`](Self::add_attribute) refuses the header. The header is then unchanged.
    pub fn remove_attribute(
        &mut self,
        name: impl AsRef<[u8]>,
        ctx: &FormatContext,
    ) -> FormatResult<ObjectHeaderMessage> {
        Ok(self.messages.remove(self.removable_attribute(name.as_ref(), ctx)?))
    }

    /// Puts `message` in the place of the first of its kind or, for a link or an attribute, of the
    /// one with its name. The flags stay. Gives the old message.
    ///
    /// # Errors
    ///
    /// If there is none, if the new one does not encode, and as [`remove`](Self::remove).
    pub fn replace(
        &mut self,
        message: &MessageBody,
        ctx: &FormatContext,
    ) -> FormatResult<ObjectHeaderMessage> {
        let (context, kind) = (Context::try_from(*ctx)?, message.kind());
        let is_its_place = |old: &ObjectHeaderMessage| match (message, old.parse(context)) {
            (MessageBody::Link(new), Ok(MessageBodyRef::Link(old))) => old.name() == new.name,
            (MessageBody::Attribute(new), Ok(MessageBodyRef::Attribute(old))) => {
                old.name() == new.name
            }
            (MessageBody::Link(_) | MessageBody::Attribute(_), _) => false,
            _ => old.kind() == kind,
        };
        self.check_changeable()?;
        let found = self.messages.iter().enumerate().find(|(_, old)| is_its_place(old));
        let (position, old) = found.ok_or_else(|| {
            FormatError::invalid(format_args!("the header has no such {kind} message"))
        })?;
        old.check_removable(context)?;
        Ok(self.exchange(position, message.encode(ctx)?))
    }

    /// Removes all messages of this `kind`, and gives them. What they point to stays in the file.
    ///
    /// # Errors
    ///
    /// If one is shared, since its uses are counted elsewhere, and if the header has a message of an
    /// unknown type that forbids a change. The header is then unchanged.
    pub fn remove(
        &mut self,
        kind: MessageKind,
        ctx: &FormatContext,
    ) -> FormatResult<Vec<ObjectHeaderMessage>> {
        let context = Context::try_from(*ctx)?;
        self.check_changeable()?;
        self.messages
            .iter()
            .filter(|old| old.kind() == kind)
            .try_for_each(|old| old.check_removable(context))?;
        Ok(self.messages.extract_if(.., |old| old.kind() == kind).collect())
    }

    /// Gives the message at `position` another body, and returns it as it was.
    fn exchange(&mut self, position: usize, data: Vec<u8>) -> ObjectHeaderMessage {
        let swap = |old: &mut ObjectHeaderMessage| ObjectHeaderMessage {
            data: core::mem::replace(&mut old.data, data),
            ..*old
        };
        self.messages.get_mut(position).map(swap).unwrap_or_default()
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

    fn removable_attribute(&self, name: &[u8], ctx: &FormatContext) -> FormatResult<usize> {
        let named =
            self.attributes(name, ctx)?.named.and_then(|at| Some((at, self.messages.get(at)?)));
        let (position, message) = named.ok_or_else(|| {
            FormatError::invalid(format_args!("no attribute is named \"{}\"", name.escape_ascii()))
        })?;
        message.check_removable(Context::try_from(*ctx)?).map(|()| position)
    }

    /// Fails unless the header shows all its attributes, and may be changed.
    fn attributes(&self, name: &[u8], ctx: &FormatContext) -> FormatResult<Attributes> {
        self.check_changeable()?;
        let context = Context::try_from(*ctx)?;
        let kinds =
            [MessageKind::ATTRIBUTE, MessageKind::ATTRIBUTE_INFO, MessageKind::CONTINUATION];
        let mut found = Attributes { info: None, named: None };
        for (position, message) in
            self.messages.iter().enumerate().filter(|(_, m)| kinds.contains(&m.kind()))
        {
            match message.parse(context)? {
                MessageBodyRef::AttributeInfo(info) if info.dense.is_none() => {
                    found.info = found.info.or(Some(info));
                }
                MessageBodyRef::Attribute(other) => {
                    found.named = found.named.or((other.name() == name).then_some(position));
                }
                MessageBodyRef::Continuation(_) => {
                    let why = "the header has more chunks: build it with `from_chunks`";
                    return Err(FormatError::invalid(why));
                }
                _ => {
                    let what = "changing attributes that are in dense or shared storage";
                    return Err(FormatError::unsupported(what));
                }
            }
        }
        Ok(found)
    }
}

fn encode_attribute(
    attribute: Attribute,
    format: ObjectFormat,
    ctx: &FormatContext,
) -> FormatResult<Vec<u8>> {
    let data = MessageBody::Attribute(attribute).encode(ctx)?;
    // Version 1 pads a body to 8 bytes.
    let most =
        if format == ObjectFormat::Legacy { MAX_MESSAGE_SIZE & !7 } else { MAX_MESSAGE_SIZE };
    if data.len() > most {
        let why =
            format_args!("the attribute takes {} bytes, and a message holds {most}", data.len());
        return Err(FormatError::invalid(why));
    }
    Ok(data)
}
