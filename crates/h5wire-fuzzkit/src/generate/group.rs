//! Groups, with link messages or with a symbol table.

use h5wire::internal::{SymbolEntry, checked};
use h5wire::message::{GroupInfo, MessageKind, StorageInfo, SymbolTable};
use h5wire_alloc::message::{Link, LinkTarget, MessageBody};
use h5wire_alloc::{FormatResult, ObjectHeader, ObjectHeaderMessage, Thresholds, Writer};

use super::btree::TreeKind;
use super::{Generator, fit};
use crate::dice::Dice;

/// Groups this deep hold no groups.
pub(super) const MAX_DEPTH: u8 = 3;

/// What libhdf5 stores where a local heap's free list ends.
const NO_FREE_BLOCK: u8 = 1;
const CACHED_SOFT_LINK: u8 = 2;

type Member = (Vec<u8>, LinkTarget);

impl Generator<'_, '_> {
    /// Writes the members of a group at this `depth`, and gives the messages that list them.
    pub(super) fn group(&mut self, depth: u8) -> FormatResult<(ObjectHeader, Option<SymbolTable>)> {
        let has_symbol_table = self.flip();
        let mut targets = Vec::new();
        for _ in 0..self.range(if depth == 0 { 1..=7 } else { 0..=3 }) {
            if !self.image.is_full() {
                targets.extend(self.link_targets(depth, has_symbol_table)?);
            }
        }
        let mut members: Vec<_> =
            targets.into_iter().enumerate().map(|(i, target)| (self.name(i), target)).collect();
        if depth == 0 {
            members.append(&mut self.sources);
        }
        if !has_symbol_table {
            return Ok((self.link_messages(members)?, None));
        }

        let (table, mut out) = (self.symbol_table(members)?, self.writer()?);
        out.address(table.btree)?;
        out.address(table.heap)?;
        let (msg_type, data) = (MessageKind::SYMBOL_TABLE.0, out.bytes);
        let messages = vec![ObjectHeaderMessage { msg_type, data, ..Default::default() }];
        Ok((ObjectHeader { messages, ..ObjectHeader::new() }, Some(table)))
    }

    /// Writes one or two objects, or none for a link that is a path, and gives the links to them.
    fn link_targets(&mut self, depth: u8, has_symbol_table: bool) -> FormatResult<Vec<LinkTarget>> {
        let path = [b"/".as_slice(), &self.word(1..=9)].concat();
        let mut targets = Vec::new();
        let header = match self.range(0..=15) {
            9 => {
                // The dataset counts as a link to its datatype.
                let datatype = self.any_datatype()?;
                let committed = self.committed(&datatype)?;
                let address = self.place(committed, 2)?;
                targets.push(LinkTarget::Hard(address));
                self.dataset(&datatype, Some(address))?
            }
            10..=12 if depth < MAX_DEPTH => self.group(fit(checked(depth) + 1)?)?.0,
            13 => return Ok(vec![LinkTarget::Soft(path)]),
            14 if !has_symbol_table => {
                return Ok(vec![LinkTarget::External { file: b"absent.h5".into(), path }]);
            }
            15 if !has_symbol_table && self.flip() => {
                return Ok(vec![LinkTarget::User { class: self.range(65..=255), data: path }]);
            }
            _ => self.any_datatype().and_then(|datatype| self.dataset(&datatype, None))?,
        };
        let links = self.pick([1, 1, 1, 1, 1, 2]);
        let address = self.place(header, links)?;
        targets.extend((0..links).map(|_| LinkTarget::Hard(address)));
        Ok(targets)
    }

    fn link_messages(&mut self, members: Vec<Member>) -> FormatResult<ObjectHeader> {
        let is_tracked = self.flip();
        let (mut storage, mut settings) = (StorageInfo::default(), GroupInfo::default());
        storage.max_creation_index = is_tracked.then_some(members.len() as u64);
        storage.is_order_indexed = is_tracked && self.flip();
        if members.len() > 8 || self.one_in(4) {
            settings.thresholds =
                Some(Thresholds { max_compact: 64, min_dense: self.range(0..=9) });
        }
        settings.estimates = self.one_in(4).then(|| (self.range(1..=9), self.range(1..=20)));

        let mut header = ObjectHeader::new();
        header.push(&MessageBody::LinkInfo(storage), &self.ctx)?;
        header.push(&MessageBody::GroupInfo(settings), &self.ctx)?;
        for (index, (name, target)) in (0..).zip(members) {
            let mut link = Link::new(name, target)?;
            link.creation_index = is_tracked.then_some(index);
            header.push(&MessageBody::Link(link), &self.ctx)?;
        }
        Ok(header)
    }

    fn symbol_table(&mut self, mut members: Vec<Member>) -> FormatResult<SymbolTable> {
        members.sort_by(|(left, _), (right, _)| left.cmp(right));
        let capacity: usize = fit(checked(self.btree_k.group_leaf) * 2)?;
        let mut names = self.writer()?;
        // A key is the greatest name on its left, and the first is the empty name.
        let (mut key, mut nodes) = (heap_string(&mut names, b"")?, Vec::new());
        for members in members.chunks(self.range(1..=capacity)) {
            let left_key = key.clone();
            let mut out = self.writer()?;
            out.put(b"SNOD\x01\0");
            out.uint(members.len(), 2, "the number of entries")?;
            for (name, target) in members {
                key = heap_string(&mut names, name)?;
                out.put(&key);
                symbol_target(&mut out, &mut names, target)?;
            }
            out.bytes.resize(fit(checked(SymbolEntry::size(out.context)) * capacity + 8)?, 0);
            nodes.push((left_key, self.image.append(&out.bytes)));
        }
        let btree = self.btree(TreeKind::Group, nodes, &key)?;
        Ok(SymbolTable { btree, heap: self.local_heap(names)? })
    }

    fn local_heap(&mut self, mut data: Writer) -> FormatResult<u64> {
        let mut free_list = NO_FREE_BLOCK.into();
        if self.flip() {
            free_list = data.bytes.len();
            let size: usize = self.pick([16, 40]);
            data.length(NO_FREE_BLOCK)?;
            data.length(size)?;
            data.bytes.resize(fit(checked(free_list) + size)?, 0);
        }
        let mut out = self.writer()?;
        out.put(b"HEAP\0\0\0\0");
        out.length(data.bytes.len())?;
        out.length(free_list)?;
        out.address(self.image.append(&data.bytes))?;
        out.align8(0);
        Ok(self.image.append(&out.bytes))
    }
}

/// Adds `text` to a local heap's data, and gives its encoded offset.
fn heap_string(heap: &mut Writer, text: &[u8]) -> FormatResult<Vec<u8>> {
    let mut offset = heap.sibling();
    offset.length(heap.bytes.len())?;
    heap.c_string(text)?;
    heap.align8(0);
    Ok(offset.bytes)
}

/// A symbol table entry behind its name: an address, a cache type and a scratch pad.
fn symbol_target(out: &mut Writer, heap: &mut Writer, target: &LinkTarget) -> FormatResult<()> {
    let (address, cache, mut scratch_pad) = match target {
        LinkTarget::Soft(path) => (None, CACHED_SOFT_LINK, heap_string(heap, path)?),
        LinkTarget::Hard(address) => (Some(*address), 0, Vec::new()),
        _ => (None, 0, Vec::new()),
    };
    out.address(address)?;
    out.uint(cache, 8, "the cache type")?;
    scratch_pad.resize(16, 0);
    out.put(&scratch_pad);
    Ok(())
}
