//! Tours of the storage of links and attributes.

use h5wire::internal::methods::*;
use h5wire::internal::{SymbolEntry, checked};
use h5wire::message::{DenseStorage, SymbolTable};
use h5wire::{Reason, Structure};

use super::Survey;
use super::trees::Stop;
use crate::group::dense::{
    ATTRIBUTES, Dense, LINKS, ORDERED_ATTRIBUTES, ORDERED_LINKS, RecordLayout,
};
use crate::group::name::Name;
use crate::group::symbols::{self, NODE_HEAD, Symbols};
use crate::group::{LinkStorage, NameOf, link};
use crate::heap::fractal::HeapListing;
use crate::{Link, Object, Result, Source, Span, attribute};

impl<'a, S: Source + ?Sized> Survey<'_, 'a, S> {
    /// Surveys the index and the heap of a group's links.
    pub fn links(&mut self, group: &Object<'a, S>) -> Result<(), S> {
        match group.link_storage()? {
            LinkStorage::Symbols(table) => self.symbols(table),
            LinkStorage::Compact => Ok(()),
            LinkStorage::Dense(storage) => {
                self.dense(storage, [&LINKS, &ORDERED_LINKS], link::name)
            }
        }
    }

    /// Surveys the indexes and the heap of an object's attributes.
    pub fn attributes(&mut self, object: &Object<'a, S>) -> Result<(), S> {
        let Some(storage) = object.dense_attributes()? else { return Ok(()) };
        self.dense(storage, [&ATTRIBUTES, &ORDERED_ATTRIBUTES], attribute::name)
    }

    /// Keys and names, read from left to right, must never fall, and each name must rise.
    fn symbols(&mut self, table: SymbolTable) -> Result<(), S> {
        let file = self.file;
        self.local_heap(table.heap)?;
        let symbols = Symbols::open(&file, table)?;
        let entry_size = SymbolEntry::size(file.context());
        let mut previous = None;
        let mut follow = |holder: Span<'a, S>, must_rise: bool, binds: bool| -> Result<(), S> {
            let name = symbols.name(&file, holder)?;
            let before = if binds { previous.replace(name) } else { previous };
            let Some(before) = before else { return Ok(()) };
            let order = name.compare_span(before)?;
            Ok(holder.ensure(
                order.is_gt() || order.is_eq() && !must_rise,
                Reason::KeyOrder,
                0u8,
            )?)
        };
        self.btree1(symbols.tree, &mut |survey, stop| match stop {
            Stop::Key(key) => follow(key, false, true),
            Stop::ClosingKey(key) => follow(key, false, false),
            Stop::Child(leaf, index) => {
                let address = leaf.pointer(&file, index)?;
                let mut entries = symbols::entries(&file, address)?;
                let room = checked(entry_size) * file.btree_k.group_leaf * 2 + NODE_HEAD;
                let is_new =
                    survey.claim_node(file.span(address, room, Structure::SymbolNode)?, entries);
                while let Some(entry) = entries.get(0, entry_size).filter(|_| is_new) {
                    survey.report(follow(entry, true, true))?;
                    entries = entries.skip(entry_size.into());
                }
                Ok(())
            }
        })
    }

    fn dense(
        &mut self,
        storage: DenseStorage,
        [by_name, by_order]: [&'static RecordLayout; 2],
        name_of: NameOf<'a, S>,
    ) -> Result<(), S> {
        let file = self.file;
        if !self.fractal_heap(storage.heap)? || !self.btree2_header(storage.name_index)? {
            return Ok(());
        }
        let dense = Dense::open(&file, storage, by_name)?;
        let mut heap = HeapListing::new(&file, dense.heap);
        let mut name_in = |layout: &RecordLayout, record| -> Result<_, S> {
            let body = layout.body(&file, record, |id| heap.get(&file, id))?;
            Ok((body, name_of(&file, body)?))
        };

        let mut previous = None;
        let count = self.btree2(&dense.names, &mut |_, record| {
            let ((_, name), stored) = (name_in(by_name, record)?, by_name.key(record)?);
            let hash = name.hash()?;
            let hashes = h5wire::Error::pair(u32::try_from(stored).unwrap_or_default(), hash);
            record.ensure(stored == hash.into(), Reason::NameHash, hashes)?;
            let rises = match previous.replace((hash, name)) {
                Some((before, other)) if before == hash => name.compare_span(other)?.is_gt(),
                before => before.is_none_or(|(before, _)| before < hash),
            };
            Ok(record.ensure(rises, Reason::KeyOrder, 0u8)?)
        })?;

        let Some(address) = storage.order_index else { return Ok(()) };
        if !self.btree2_header(address)? {
            return Ok(());
        }
        let mut previous = None;
        let ordered = self.btree2(&by_order.open(&file, address)?, &mut |_, record| {
            let ((body, name), index) = (name_in(by_order, record)?, by_order.key(record)?);
            record.ensure(previous.replace(index) < Some(index), Reason::KeyOrder, 0u8)?;
            let named = dense.find(&file, Name::Stored(name), name_of)?;
            let own_index = match named.filter(|(_, same)| same.offset() == body.offset()) {
                // Both of an attribute's records have its index at the same place.
                Some((by_name, _)) if by_order.is_of_attributes() => Some(by_order.key(by_name)?),
                Some(_) => Link::parse(&file, body)?.creation_index(),
                None => None,
            };
            Ok(record.ensure(own_index == Some(index), Reason::CreationOrder, index)?)
        })?;
        let header = file.tail(address, Structure::BTree2Header)?;
        // libhdf5 up to 1.14 drops a renamed attribute from this index, and lists by the other.
        if ordered < count && by_order.is_of_attributes() {
            self.sink.oddity(header.error(Reason::CreationOrder).with(ordered));
            return Ok(());
        }
        Ok(header.ensure(ordered == count, Reason::CreationOrder, ordered)?)
    }
}
