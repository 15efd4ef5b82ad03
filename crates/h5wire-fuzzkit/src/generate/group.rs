//! Groups: with link messages, with dense links, or with a symbol table.

use h5wire::internal::checked;
use h5wire::message::{GroupInfo, StorageInfo, SymbolTable};
use h5wire_alloc::index::{DenseIndex, SymbolIndex};
use h5wire_alloc::message::{Link, LinkTarget, MessageBody};
use h5wire_alloc::{FormatResult, ObjectHeader, Thresholds};

use super::{Feature, Generator, fit};
use crate::dice::Dice;

/// Groups this deep hold no groups.
pub(super) const MAX_DEPTH: u8 = 3;
/// libhdf5 moves more links or attributes than this to dense storage, unless it is told otherwise.
pub(super) const USUAL_MAX_COMPACT: usize = 8;

type Members = Vec<(String, LinkTarget)>;

impl Generator<'_, '_> {
    /// Writes the members of a group at this `depth`, and gives the messages that list them.
    pub(super) fn group(&mut self, depth: u8) -> FormatResult<(ObjectHeader, Option<SymbolTable>)> {
        let has_symbol_table = self.chooses(Feature::SymbolTables, 3);
        let is_dense = !has_symbol_table && self.chooses(Feature::DenseLinks, 2);
        let count = match depth {
            0 if self.options.size.is_some() => usize::MAX,
            0 => self.range(1..=7),
            _ => self.range(0..=3),
        };
        let mut members = Vec::new();
        while members.len() < count && !self.is_full() {
            self.add_members(depth, has_symbol_table, &mut members)?;
        }
        // Soft links are the cheapest way to fill a heap and its trees.
        if is_dense && !self.is_full() && self.chooses(Feature::SoftLinks, 2) {
            for _ in 0..self.range(1..=24) {
                let longest = self.pick([9, 9, 30, 150]);
                members.push((
                    self.name(members.len()),
                    LinkTarget::Soft(self.dangling_path(longest)),
                ));
            }
        }
        if depth == 0 {
            members.append(&mut self.sources);
        }
        let links = members.into_iter().map(|(name, target)| Link::new(name, target));
        let links = links.collect::<FormatResult<Vec<_>>>()?;
        if !has_symbol_table {
            return Ok((self.link_messages(links, is_dense)?, None));
        }

        let spare_entries = self.range(0..=self.btree_k.group_leaf.into());
        let index = SymbolIndex {
            btree_k: self.btree_k,
            spare_entries,
            spare_name_bytes: self.pick([0, 0, 16, 40]),
        };
        let (table, mut header) =
            (index.encode(&links, &mut self.image.segment)?, ObjectHeader::new());
        header.push(&MessageBody::SymbolTable(table), &self.ctx)?;
        Ok((header, Some(table)))
    }

    /// No name is without a digit, so this leads nowhere.
    fn dangling_path(&mut self, longest: usize) -> Vec<u8> {
        [b"/".as_slice(), &self.word(1..=longest)].concat()
    }

    /// Adds a link that is a path, or one or two objects.
    fn add_members(
        &mut self,
        depth: u8,
        has_symbol_table: bool,
        members: &mut Members,
    ) -> FormatResult<()> {
        let links = self.pick([1, 1, 1, 1, 1, 2]);
        let target = match self.range(0..=15) {
            9 if self.allows(Feature::CommittedDatatypes) => {
                // The dataset counts as a link to its datatype.
                let datatype = self.any_datatype()?;
                let address = self.add_object(members, 2, |this| this.committed(&datatype))?;
                self.add_object(members, links, |this| this.dataset(&datatype, Some(address)))?
            }
            10..=12 if depth < MAX_DEPTH => {
                self.add_object(members, links, |this| Ok(this.group(fit(checked(depth) + 1)?)?.0))?
            }
            choice @ 13.. if let Some(target) = self.path_link(choice, has_symbol_table) => {
                members.push((self.name(members.len()), target));
                return Ok(());
            }
            _ => self.add_object(members, links, |this| {
                this.any_datatype().and_then(|datatype| this.dataset(&datatype, None))
            })?,
        };
        if links > 1 {
            members.push((self.name(members.len()), LinkTarget::Hard(target)));
        }
        Ok(())
    }

    fn path_link(&mut self, choice: u8, has_symbol_table: bool) -> Option<LinkTarget> {
        let path = self.dangling_path(9);
        match choice {
            13 => self.allows(Feature::SoftLinks).then_some(LinkTarget::Soft(path)),
            _ if has_symbol_table => None,
            14 => self
                .allows(Feature::OtherFiles)
                .then(|| LinkTarget::External { file: b"absent.h5".into(), path }),
            _ => self
                .chooses(Feature::Oddities, 2)
                .then(|| LinkTarget::User { class: self.range(65..=255), data: path }),
        }
    }

    /// Writes an object that counts this many `links`, adds the first, and gives its address.
    fn add_object(
        &mut self,
        members: &mut Members,
        links: u32,
        essentials: impl FnOnce(&mut Self) -> FormatResult<ObjectHeader>,
    ) -> FormatResult<u64> {
        let (name, parent) = (self.name(members.len()), self.path.len());
        self.path.extend(["/", &name]);
        let address = essentials(self).and_then(|header| self.place(header, links))?;
        self.path.truncate(parent);
        members.push((name, LinkTarget::Hard(address)));
        Ok(address)
    }

    fn link_messages(
        &mut self,
        mut links: Vec<Link>,
        is_dense: bool,
    ) -> FormatResult<ObjectHeader> {
        let (is_tracked, is_dense) = (self.flip(), is_dense && !links.is_empty());
        let (mut storage, mut settings) = (StorageInfo::default(), GroupInfo::default());
        storage.max_creation_index = is_tracked.then_some(links.len() as u64);
        storage.is_order_indexed = is_tracked && self.flip();
        (0..)
            .zip(&mut links)
            .for_each(|(index, link)| link.creation_index = is_tracked.then_some(index));
        if is_dense != (links.len() > USUAL_MAX_COMPACT) {
            let max_compact = if is_dense { 0 } else { fit(checked(links.len()))? };
            settings.thresholds =
                Some(Thresholds { max_compact, min_dense: self.range(0..=max_compact) });
        }
        settings.estimates = self.one_in(4).then(|| (self.range(1..=9), self.range(1..=20)));
        if is_dense {
            let index = self.dense_index(DenseIndex::for_links(), storage.is_order_indexed)?;
            storage.dense =
                Some(index.encode_links(&std::mem::take(&mut links), &mut self.image.segment)?);
        }

        let mut header = ObjectHeader::new();
        let infos = [MessageBody::LinkInfo(storage), MessageBody::GroupInfo(settings)];
        for message in infos.into_iter().chain(links.into_iter().map(MessageBody::Link)) {
            header.push(&message, &self.ctx)?;
        }
        Ok(header)
    }
}
