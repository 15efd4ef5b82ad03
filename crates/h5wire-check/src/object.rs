//! The checks of one object: its messages, attributes and links.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

use h5wire::message::{
    AttributeRef, DatatypeRef, MaybeShared, MessageBodyRef, MessageKind, SharedMessage,
};
use h5wire::{Error, Reason, Structure};
use h5wire_file::internal::methods::*;
use h5wire_file::{Datatype, Kind, Link, LinkTarget};
use h5wire_reader::internal::Sink;
use h5wire_reader::{Attribute, Message, ObjectKind};

use crate::checker::Checker;
use crate::ledger::Place;
use crate::meter::{Meter, Object, Span, Step, bytes};
use crate::rule::Rule;
use crate::text::text;
use crate::{Severity, cost, datatype, rule};

/// The names of a header's links and attributes or a compound's members, which no index keeps apart.
pub(crate) type Names = BTreeSet<(MessageKind, Vec<u8>)>;

impl<'a> Checker<'_, 'a> {
    pub(crate) fn extension(&mut self, address: u64) -> Step {
        let Some(extension) = self.survey().header(address)? else { return Ok(()) };
        self.messages(&extension)?;
        self.attempt(|checker| checker.survey().shared_messages())?;
        let Some(message) = extension.message(MessageKind::FILE_SPACE_INFO)? else { return Ok(()) };
        if let MessageBodyRef::FileSpaceInfo(info) = message.load(&mut bytes(message.body())?)? {
            for manager in (0..info.manager_slots()).filter_map(|slot| info.manager(slot)) {
                self.attempt(|checker| checker.survey().file_free_space(manager))?;
            }
        }
        Ok(())
    }

    pub(crate) fn object(&mut self, address: u64, index: usize) -> Step {
        let Some(object) = self.survey().header(address)? else { return Ok(()) };
        let link_count = self.messages(&object)?;
        if let Some(stated) = self.link_counts.get_mut(index) {
            *stated = Some(link_count);
        }
        self.attempt(|checker| checker.attributes(&object))?;
        let missing = |kind: MessageKind| {
            Error::new(Structure::ObjectHeader, Reason::MissingMessage, self.offset_of(address))
                .with(kind.0)
                .into()
        };
        match object.kind() {
            ObjectKind::Group => self.links(&object, index),
            _ if index == 0 => Err(missing(MessageKind::SYMBOL_TABLE)),
            ObjectKind::Dataset => self.dataset(&object),
            ObjectKind::Datatype if object.message(MessageKind::LAYOUT)?.is_some() => {
                Err(missing(MessageKind::DATASPACE))
            }
            ObjectKind::Datatype => Ok(()),
            _ => Err(missing(MessageKind::DATATYPE)),
        }
    }

    /// Parses every message, and returns the header's link count.
    fn messages(&mut self, object: &Object<'a>) -> Step<u32> {
        let mut link_count = object.header_prefix()?.link_count().unwrap_or(1);
        let mut names = Names::default();
        for message in object.messages() {
            let message = message?;
            if message.kind() != MessageKind::NIL {
                self.attempt(|checker| {
                    checker.message(object, message, &mut link_count, &mut names)
                })?;
            }
        }
        Ok(link_count)
    }

    fn message(
        &mut self,
        object: &Object<'a>,
        stored: Message<'a, Meter<'a>>,
        link_count: &mut u32,
        names: &mut Names,
    ) -> Step {
        let message = stored.resolve()?;
        if stored.body().offset() != message.body().offset()
            && let MessageBodyRef::Shared(pointer) = stored.load(&mut bytes(stored.body())?)?
            && self.note_committed(stored.kind(), pointer)
        {
            return Ok(());
        }
        let (body, context) =
            (bytes(message.body())?, self.file.context().at(message.body().offset()));
        let (name, structure) =
            match MessageBodyRef::parse(message.kind(), message.flags(), &body, context)? {
                MessageBodyRef::Datatype(datatype) => {
                    return self.datatype(object, datatype, message.body());
                }
                MessageBodyRef::Link(link) => (link.name(), Structure::Link),
                MessageBodyRef::Attribute(attribute) => (attribute.name(), Structure::Attribute),
                MessageBodyRef::ReferenceCount(count) => {
                    *link_count = count;
                    return Ok(());
                }
                // It is what C's `mktime` gives for an error, and libhdf5 takes it for one.
                MessageBodyRef::OldModificationTime(-1) => {
                    let rule = Rule { code: Reason::Parameter.code(), severity: Severity::Error };
                    let place = Place::of(message.body(), Structure::ModificationTime);
                    self.add(
                        rule,
                        place,
                        format_args!("expected any time but the last second of 1969"),
                    );
                    return Ok(());
                }
                MessageBodyRef::Unknown(_) => {
                    let message = format_args!(
                        "expected a known type of message, and found {}, which readers skip",
                        stored.kind().0
                    );
                    self.add(
                        rule::UNKNOWN_MESSAGE,
                        Place::of(stored.body(), Structure::ObjectHeader),
                        message,
                    );
                    return Ok(());
                }
                _ => return Ok(()),
            };
        if !names.insert((message.kind(), name.to_vec())) {
            let place = Place::of(message.body(), structure);
            self.add(
                rule::DUPLICATE_NAME,
                place,
                format_args!("expected each name once, and found \"{}\" again", text(name)),
            );
        }
        Ok(())
    }

    /// Whether the pointer is to a committed datatype. That is a use of an object which may have
    /// no name, and which is checked in its turn, by the rules for its own header.
    fn note_committed(&mut self, kind: MessageKind, pointer: SharedMessage) -> bool {
        let (MessageKind::DATATYPE, SharedMessage::Header(address)) = (kind, pointer) else {
            return false;
        };
        self.pointers.push(address);
        true
    }

    fn datatype(&self, object: &Object<'a>, datatype: DatatypeRef<'_>, body: Span<'a>) -> Step {
        let fault = datatype::fault(datatype, object.header_prefix()?.version() > 1);
        fault.map_or(Ok(()), |(reason, found)| {
            Err(Error::new(Structure::Datatype, reason, body.offset()).with(found).into())
        })
    }

    fn attributes(&mut self, object: &Object<'a>) -> Step {
        let overlaps = self.ledger.overlaps;
        self.attempt(|checker| checker.survey().attributes(object))?;
        if overlaps != self.ledger.overlaps {
            return Ok(());
        }
        for attribute in object.attributes()? {
            self.attempt(|checker| checker.attribute(object, attribute?))?;
        }
        Ok(())
    }

    fn attribute(&mut self, object: &Object<'a>, attribute: Attribute<'a, Meter<'a>>) -> Step {
        let body = bytes(attribute.body())?;
        let view = AttributeRef::parse(&body, self.file.context().at(attribute.body().offset()))?;
        let is_committed = match view.datatype() {
            MaybeShared::Shared(pointer) => self.note_committed(MessageKind::DATATYPE, pointer),
            MaybeShared::Inline(_) => false,
        };
        let stored = attribute.datatype()?;
        let datatype = Datatype::read(stored, self.file.context())?;
        let data = attribute.with_stride(datatype.stride())?;
        if !is_committed {
            self.datatype(object, datatype.view(), stored.body())?;
        }
        let count = data.len().checked_div(datatype.stride().into()).unwrap_or(0);
        self.load.start();
        self.load.keep(1, cost::PER_OBJECT);
        self.load.keep(count, cost::element_size(&datatype));
        self.load.keep(1, cost::type_size(&datatype));
        self.load.borrow(1, data.len());
        let before = self.load.kept;
        let outcome = self.values_in(&datatype, data);
        if matches!(datatype.kind(), Kind::VariableString(_)) {
            let text = self
                .load
                .kept
                .abs_diff(before)
                .saturating_sub(count.saturating_mul(cost::PER_HEAP_VALUE));
            self.load.keep(cost::WIDENING_OF_TEXT, text);
        }
        outcome
    }

    fn links(&mut self, group: &Object<'a>, node: usize) -> Step {
        let overlaps = self.ledger.overlaps;
        self.attempt(|checker| checker.survey().links(group))?;
        if overlaps != self.ledger.overlaps {
            return Ok(());
        }
        let mut faults = Vec::new();
        let links = self.ledger.objects.list(group, &mut |fault| faults.push(fault));
        faults.into_iter().for_each(|fault| self.ledger.fault(fault));
        let mut links = links?;
        // No path can spell such a name, and libhdf5 would look up another.
        links.retain(|link| {
            let name = link.name();
            let is_sound = name != "." && !name.iter().any(|&byte| byte == 0 || byte == b'/');
            if !is_sound {
                self.ledger.fault(link.name_error(Reason::Name));
            }
            is_sound
        });
        self.ledger.objects.enter_last(node, links);
        Ok(())
    }

    /// Notes a link that leads out of the file, or needs a plugin.
    pub(crate) fn link(&mut self, link: &Link) -> Step {
        let (offset, size) =
            (link.name_error(Reason::Name).offset(), link.name().len().max(1) as u64);
        let at = (Place { structure: Structure::Link, offset, size }, Some(link.name().as_bytes()));
        match link.target() {
            LinkTarget::External { file, path } => {
                self.outside(|all| &mut all.external_links, at, file, Some(path))
            }
            &LinkTarget::User { class, .. } => {
                self.plugin(|all| &mut all.user_links, at, class.into(), String::new())
            }
            _ => Ok(()),
        }
    }
}
