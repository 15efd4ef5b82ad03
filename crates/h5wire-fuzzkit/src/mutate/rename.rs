//! Renames links and attributes.
//!
//! A name in a header can get any length. One in a heap keeps its length, so that nothing moves
//! but the entries of its index. Those are sorted again over the same slots, which leaves the tree
//! its shape. Renaming `b` to `x` in an old-style group:
//!
//! ```text
//! keys        b         e                    c         x
//! slots   [a  b]  [c  d  e]      ->      [a  c]  [d  e  x]
//! ```

use std::collections::BTreeMap;
use std::ops::Range;

use h5wire::internal::le_uint;
use h5wire::message::MessageKind;
use h5wire::{Structure, lookup3};
use h5wire_alloc::message::MessageBody;

use super::edit::{Done, Edit, done};
use crate::dice::Dice;
use crate::draft::Header;
use crate::map::{Field, Role, Table, range, range_of};

/// What paths and C strings give a meaning to, and bytes that are not UTF-8.
const AWKWARD: &[u8] = b"./% \x01\x7f\x80\xc3\xff";

/// How much of the index follows the new name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Upkeep {
    All,
    HashOnly,
    Nothing,
}

/// An entry of an index.
struct Slot {
    bytes: Range<usize>,
    key: Field,
    id: Option<Field>,
}

pub(super) fn any(edit: &mut Edit<'_>) -> Option<Done> {
    // Indexes are rarer than headers, and have more to get wrong.
    let index = edit.pick([Structure::BTree2Node, Structure::SymbolNode, Structure::ObjectHeader]);
    let owner = edit.part_of(index)?.owner;
    let object = edit.map.object(owner)?;
    let links = object.links().into_iter().flatten().flatten().map(|link| link.name());
    let attributes = object.attributes().into_iter().flatten().flatten().map(|it| it.name());
    let names: Vec<_> = links.chain(attributes).collect();
    let name = *edit.one_of(&names)?;
    let (place, old) = (range_of(name)?, name.bytes());
    // A shared attribute has a hash in the file's table too, and other objects' indexes.
    let holder = edit.map.claims.part_in(&place).filter(|part| part.owner == owner)?.structure;

    let mut new = old.to_vec();
    let (awkward, letter) = (*edit.one_of(AWKWARD)?, edit.range(b'0'..=b'z'));
    *new.get_mut(edit.index_below(old.len()))? = if edit.one_in(6) { awkward } else { letter };
    let upkeep = match edit.range(0..=7) {
        0 => Upkeep::HashOnly,
        1 => Upkeep::Nothing,
        _ => Upkeep::All,
    };
    let left = match holder {
        Structure::ObjectHeader | Structure::HeaderChunk => {
            match edit.range(0..=5) {
                0 => new = edit.one_of(&names)?.bytes().into(),
                1 => new = new.repeat(edit.pick([2, 8, 64, 300])),
                _ => {}
            }
            edit.rename_message(owner, place.start, &new).map(|()| "")?
        }
        _ => {
            edit.draft.put(place.start, &new)?;
            match (holder, upkeep) {
                (Structure::LocalHeapData, Upkeep::All) => edit.sort_symbols(owner).map(|()| "")?,
                (Structure::LocalHeapData, _) => ", leaving the keys out of order",
                (_, Upkeep::Nothing) => ", leaving its hash wrong",
                _ => edit.sort_records(owner, [old, &new], upkeep)?,
            }
        }
    };
    let (old, new) = (old.escape_ascii(), new.get(..64).unwrap_or(&new).escape_ascii());
    done(owner, place.start, format!("\"{old}\" -> \"{new}\"{left}"))
}

impl Edit<'_> {
    fn rename_message(&mut self, owner: usize, name_at: usize, name: &[u8]) -> Option<()> {
        let mut header = Header::of(self.map, owner)?;
        let mut contents = header.stored.iter().filter(|it| it.kind() != MessageKind::CONTINUATION);
        let index = contents.position(|message| {
            range(message.offset(), message.body().len())
                .is_some_and(|body| body.contains(&name_at))
        })?;
        let mut body = header.parse(header.content.messages.get(index)?)?;
        match &mut body {
            MessageBody::Link(link) => link.name = name.into(),
            MessageBody::Attribute(attribute) => attribute.name = name.into(),
            _ => return None,
        }
        header.content.messages.get_mut(index)?.data = body.encode(&self.map.widths()).ok()?;
        self.draft.rewrite(&header)
    }

    /// The rows that have a name's key, in the owner's structures of one kind.
    fn slots(&self, owner: usize, wanted: Structure) -> Vec<Slot> {
        let structure = |table: &Table| Some(self.map.claims.part_in(&table.first_row)?.structure);
        let tables = self.map.tables(owner).iter();
        let tables = tables.filter(|table| structure(table) == Some(wanted));
        let rows = tables.flat_map(|table| (0..table.rows).map(move |row| (table, row)));
        let slot = |(table, row): (&Table, usize)| {
            let (key, id) = (table.find(row, Role::NameKey)?, table.find(row, Role::HeapId));
            Some(Slot { bytes: table.row(row)?, key, id })
        };
        rows.filter_map(slot).collect()
    }

    /// `slots` are in the index's order. Fills them with their own entries, sorted by `key`.
    fn sort<K: Ord>(&mut self, slots: &[Slot], key: impl Fn(&[u8], &Slot) -> K) -> Option<()> {
        let image = &self.draft.image;
        let entry = |slot: &Slot| Some((key(image, slot), image.get(slot.bytes.clone())?.to_vec()));
        let mut entries = slots.iter().map(entry).collect::<Option<Vec<_>>>()?;
        entries.sort_by(|(left, _), (right, _)| left.cmp(right));
        slots
            .iter()
            .zip(entries)
            .try_for_each(|(slot, (_, it))| self.draft.put(slot.bytes.start, &it))
    }

    fn sort_symbols(&mut self, owner: usize) -> Option<()> {
        let map = self.map;
        let heap =
            map.parts_of(owner).iter().find(|it| it.structure == Structure::LocalHeapData)?;
        let name = |image: &[u8], slot: &Slot| {
            let start = usize::try_from(map.value(slot.key)?).ok()?;
            let tail = image.get(heap.range.clone())?.get(start..)?;
            tail.split(|&byte| byte == 0).next().map(<[u8]>::to_vec)
        };
        let mut slots = self.slots(owner, Structure::SymbolNode);
        slots.sort_by_cached_key(|slot| name(&map.bytes, slot));
        self.sort(&slots, name)?;

        // A key names the last slot on its left, whatever that holds now.
        let stored = |key: Field| self.draft.image.get(key.range()?).map(le_uint);
        let successors: BTreeMap<_, _> =
            slots.iter().map(|slot| (map.value(slot.key), stored(slot.key))).collect();
        for Slot { key, .. } in self.slots(owner, Structure::BTree1Node) {
            if let Some(&Some(offset)) = successors.get(&map.value(key)) {
                self.draft.set(key, offset)?;
            }
        }
        Some(())
    }

    /// Gives what was left wrong.
    fn sort_records(
        &mut self,
        owner: usize,
        [old, new]: [&[u8]; 2],
        upkeep: Upkeep,
    ) -> Option<&'static str> {
        let map = self.map;
        let mut slots = self.slots(owner, Structure::BTree2Node);
        // A group can have one index of links and one of attributes. Only a link's hash is first.
        let is_link = map.object(owner)?.link(old).is_ok_and(|link| {
            range_of(link.name()).and_then(|name| self.draft.image.get(name)) == Some(new)
        });
        let is_of_links = |slot: &Slot| slot.key.at == slot.bytes.start;
        slots.retain(|slot| is_of_links(slot) == is_link);
        slots.sort_by_key(|slot| map.value(slot.key));
        let renamed = slots.iter().find(|slot| map.value(slot.key) == Some(lookup3(old).into()))?;
        self.draft.set(renamed.key, lookup3(new).into())?;

        // A tiny link lies in its ID, of which the index by creation order has a copy.
        let id = renamed.id?;
        let changed = self.draft.image.get(id.range()?)?.to_vec();
        let copies = map.tables(owner).iter().flat_map(|it| it.all(|it| it.role == Role::HeapId));
        for copy in copies.filter(|&it| (it.width, map.value(it)) == (id.width, map.value(id))) {
            self.draft.put(copy.at, &changed)?;
        }
        if upkeep == Upkeep::HashOnly {
            return Some(", leaving the hashes unsorted");
        }
        let hash = |image: &[u8], slot: &Slot| image.get(slot.key.range()?).map(le_uint);
        self.sort(&slots, hash).map(|()| "")
    }
}
