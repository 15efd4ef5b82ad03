//! Rewrites of object headers, which keep their addresses.

use h5wire::header::ObjectHeaderRef;
use h5wire::internal::checked;
use h5wire::message::{
    GroupInfo, MessageBodyRef, MessageFlags, MessageKind, MessageRef, StorageInfo,
};
use h5wire::{Context, Structure};
use h5wire_alloc::message::{Link, LinkTarget, MessageBody};
use h5wire_alloc::{ObjectFormat, ObjectHeader, ObjectHeaderMessage, Thresholds};
use h5wire_reader::LinkTarget as StoredTarget;

use super::Draft;
use crate::map::{Map, range};

/// libhdf5 moves more links than this to dense storage, unless the group says otherwise.
const USUAL_MAX_COMPACT: usize = 8;

/// An owner's header, as far as its chunks can be read.
pub(crate) struct Header<'m> {
    /// Without NIL and continuation messages.
    pub(crate) content: ObjectHeader,
    pub(crate) format: ObjectFormat,
    /// Without NIL messages.
    pub(crate) stored: Vec<MessageRef<'m>>,
    pub(crate) first: ObjectHeaderRef<'m>,
    owner: usize,
    context: Context,
}

impl<'m> Header<'m> {
    pub(crate) fn of(map: &'m Map, owner: usize) -> Option<Self> {
        let (context, start) = (map.context(), map.parts_of(owner).first()?.range.start);
        let first = ObjectHeaderRef::parse(map.bytes.get(start..)?, context.at(start as u64));
        let first = first.ok()?;
        let chunks = first
            .chunks(map.bytes.len() as u64, |next| map.bytes.get(map.offset_of(next.address)?..));
        let stored = chunks.map_while(Result::ok).flat_map(|chunk| chunk.messages());
        let stored: Vec<_> = stored.filter(|message| message.kind() != MessageKind::NIL).collect();
        let contents = stored.iter().filter(|message| message.kind() != MessageKind::CONTINUATION);
        let messages = contents.map(|&message| message.into()).collect();
        let content = ObjectHeader { messages, ..first.into() };
        let is_legacy = first.prefix().version() == 1;
        let format = if is_legacy { ObjectFormat::Legacy } else { ObjectFormat::Modern };
        Some(Self { content, format, stored, first, owner, context })
    }

    pub(crate) fn parse(&self, message: &ObjectHeaderMessage) -> Option<MessageBody> {
        let (kind, flags) = (MessageKind(message.msg_type), MessageFlags(message.flags));
        MessageBody::from_view(
            MessageBodyRef::parse(kind, flags, &message.data, self.context).ok()?,
        )
    }

    /// The first message of this kind, unless it is shared.
    pub(crate) fn get(&self, kind: MessageKind) -> Option<MessageBody> {
        self.parse(self.content.messages.iter().find(|message| message.msg_type == kind.0)?)
    }

    /// Puts `body` in the place of all messages of its kind.
    pub(crate) fn set(&mut self, body: &MessageBody) -> Option<()> {
        self.remove(&[body.kind()]);
        self.content.push(body, &self.context.into()).ok()
    }

    pub(crate) fn remove(&mut self, kinds: &[MessageKind]) {
        self.content.messages.retain(|message| !kinds.contains(&MessageKind(message.msg_type)));
    }

    /// Makes this a group with these links, as messages.
    pub(crate) fn set_links(&mut self, links: Vec<Link>) -> Option<()> {
        let mut settings = GroupInfo::default();
        if links.len() > USUAL_MAX_COMPACT {
            settings.thresholds = Some(Thresholds { max_compact: u16::MAX, min_dense: 0 });
        }
        self.remove(&[MessageKind::SYMBOL_TABLE, MessageKind::LINK]);
        self.set(&MessageBody::LinkInfo(StorageInfo::default()))?;
        self.set(&MessageBody::GroupInfo(settings))?;
        let widths = self.context.into();
        links.into_iter().try_for_each(|it| self.content.push(&MessageBody::Link(it), &widths).ok())
    }

    pub(crate) fn link_count(&self) -> u32 {
        self.first.prefix().link_count().unwrap_or(1)
    }
}

impl Map {
    /// The links of a group that can be read, however they are stored.
    pub(crate) fn links(&self, group: usize) -> Option<Vec<Link>> {
        let owned = |link: h5wire_reader::Link<'_>| {
            let target = match link.target() {
                StoredTarget::Hard(address) => LinkTarget::Hard(address),
                StoredTarget::Soft(path) => LinkTarget::Soft(path.bytes().into()),
                StoredTarget::External { file, path } => {
                    LinkTarget::External { file: file.bytes().into(), path: path.bytes().into() }
                }
                StoredTarget::User { class, data } => {
                    LinkTarget::User { class, data: data.bytes().into() }
                }
                _ => return None,
            };
            Link::new(link.name().bytes(), target).ok()
        };
        Some(self.object(group)?.links().ok()?.flatten().filter_map(owned).collect())
    }
}

impl<'m> Draft<'m> {
    /// The owner's header, with what was changed in its messages' bodies so far.
    pub(crate) fn header(&self, owner: usize) -> Option<Header<'m>> {
        let mut header = Header::of(self.map, owner)?;
        let stored = header.stored.iter().filter(|it| it.kind() != MessageKind::CONTINUATION);
        for (message, stored) in header.content.messages.iter_mut().zip(stored) {
            let body = self.image.get(range(stored.offset(), stored.body().len())?)?;
            message.data.copy_from_slice(body);
        }
        Some(header)
    }

    /// Writes the header where it is. What no longer fits there goes to the end of the file.
    pub(crate) fn rewrite(&mut self, header: &Header<'_>) -> Option<()> {
        let (map, block) = (self.map, header.first.first_chunk());
        let size = match header.format {
            ObjectFormat::Legacy => block.bytes().len() & !7,
            ObjectFormat::Modern => block.bytes().len(),
        };
        let plan = header.content.plan_chunks_in(header.format, size, &map.widths()).ok()?;
        // An old continuation chunk that ends the file is given up, so that a series of rewrites
        // does not grow the file.
        if let Some(last) = map.claims.part_at(self.image.len().checked_sub(1)?)
            && (last.owner, last.structure) == (header.owner, Structure::HeaderChunk)
        {
            self.end_at(last.range.start)?;
        }
        let (end, links) = (self.end()?, header.link_count());
        let (first, rest) =
            header.content.encode_chunked(&plan, header.format, &map.widths(), end, links).ok()?;
        self.replace(checked(block.offset()).to()?, &first)?;
        if Some(header.owner) == map.root()
            && !header.content.messages.iter().any(|it| it.msg_type == MessageKind::SYMBOL_TABLE.0)
            && self.superblock.root_symbol_table.take().is_some()
        {
            self.write_superblock()?;
        }
        rest.map_or(Some(()), |rest| self.append(&rest).map(drop))
    }

    /// Gives the file a new root group, which has nothing but these links.
    pub(crate) fn set_root(&mut self, links: Vec<Link>) -> Option<()> {
        let mut root = Header::of(self.map, self.map.root()?)?;
        root.content = ObjectHeader::new();
        root.set_links(links)?;
        self.superblock.root_symbol_table = None;
        self.superblock.root_address = self.end()?;
        self.append(&root.content.encode_for(root.format, 1).ok()?).map(drop)
    }
}
