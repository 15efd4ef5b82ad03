//! Moves structures to other addresses, in their own file or into another.
//!
//! All that an address leads to is copied byte for byte, one piece behind the other. Then each
//! address in the copy is translated, and each checksum that was right is made right again:
//!
//! ```text
//! from   .. [header -> 900] .... [B-tree -> 500] .. [data chunk] ..     at 100, 900 and 500
//! to     [header -> 2200][data chunk][B-tree -> 2100]                   from 2000 on
//! ```
//!
//! Nothing is decoded, so an object keeps its kind of index, its versions and even its faults.

use std::collections::BTreeMap;
use std::ops::Range;

use h5wire::Structure;
use h5wire::internal::{all_ones, checked};
use h5wire::message::{BTreeK, MessageBodyRef, MessageKind};

use super::Draft;
use crate::map::{Field, Map, Part, Role, Sum, range, values};

/// The pieces of a file that are reached from some starting point.
struct Closure<'m> {
    map: &'m Map,
    /// The end of each piece, by its start.
    pieces: BTreeMap<usize, usize>,
    /// The address fields of the owners that were met, by their offsets.
    fields: BTreeMap<usize, Field>,
    is_met: Vec<bool>,
}

impl<'m> Closure<'m> {
    fn new(map: &'m Map, start: usize) -> Self {
        let (pieces, fields) = Default::default();
        let mut closure = Self { map, pieces, fields, is_met: vec![false; map.owners.len()] };
        let mut pending = vec![start];
        while let Some(offset) = pending.pop() {
            let Some(piece) = closure.add(offset) else { continue };
            let fields = closure.fields.range(piece).map(|(_, &field)| field);
            let followed = fields.filter(|field| field.role != Role::FreeSpaceAddress);
            pending.extend(followed.filter_map(|field| map.offset_of(map.value(field)?)));
        }
        closure
    }

    fn piece_at(&self, offset: usize) -> Option<usize> {
        let (&start, &end) = self.pieces.range(..=offset).next_back()?;
        (offset < end).then_some(start)
    }

    /// Adds the piece that has `offset`, and gives it if it is new.
    fn add(&mut self, offset: usize) -> Option<Range<usize>> {
        let map = self.map;
        if offset >= map.bytes.len() || self.piece_at(offset).is_some() {
            return None;
        }
        let mut piece = match map.claims.part_at(offset) {
            Some(part) => {
                self.meet(part.owner)?;
                if part.structure == Structure::GlobalHeap {
                    let fields = values::addresses_in_heap(map, part.range.start);
                    self.fields.extend(fields.into_iter().map(|field| (field.at, field)));
                }
                part.range.start..self.end_of_pages(part.range.end, part.owner)
            }
            // A structure that is too damaged to be mapped is kept with all that may be its own.
            None => map.claims.gap_from(offset, map.bytes.len()),
        };
        piece.end = self.pieces.range(piece.clone()).next().map_or(piece.end, |(&next, _)| next);
        self.pieces.insert(piece.start, piece.end);
        Some(piece)
    }

    fn meet(&mut self, owner: usize) -> Option<()> {
        if !std::mem::replace(self.is_met.get_mut(owner)?, true) {
            let listed = self.map.tables(owner).iter().flat_map(|it| it.all(Field::is_address));
            let ids =
                self.map.tables(owner).iter().flat_map(|it| it.all(|it| it.role == Role::HeapId));
            let listed = listed.chain(ids.filter_map(|id| address_in_id(self.map, id)));
            let all = listed.chain(values::addresses_of(self.map, owner));
            self.fields.extend(all.map(|field| (field.at, field)));
        }
        Some(())
    }

    /// No address leads to the pages of an array's block: they lie behind it, with gaps
    /// for those that were never written.
    fn end_of_pages(&self, mut end: usize, owner: usize) -> usize {
        use Structure::{ExtensibleArrayBlock, FixedArrayBlock};
        let is_page = |part: &&Part| {
            let signature = self.map.bytes.get(part.range.start..).and_then(<[u8]>::first_chunk);
            matches!(part.structure, FixedArrayBlock | ExtensibleArrayBlock)
                && !matches!(signature, Some(b"FADB" | b"EAIB" | b"EASB" | b"EADB"))
        };
        while let Some(page) = self.map.claims.part_at(self.gap_end(end)).filter(is_page)
            && page.owner == owner
        {
            end = page.range.end;
        }
        end
    }

    fn gap_end(&self, offset: usize) -> usize {
        self.map.claims.gap_from(offset, self.map.bytes.len()).end
    }

    /// Appends the pieces to `image`, whose superblock is at `base`. Gives each one's new offset.
    fn copy_to(&self, image: &mut Vec<u8>, base: u64) -> Option<BTreeMap<usize, usize>> {
        let (map, mut moved) = (self.map, BTreeMap::new());
        for (&start, &end) in &self.pieces {
            moved.insert(start, image.len());
            image.extend(map.bytes.get(start..end)?);
        }
        let translate = |offset| {
            let start = self.piece_at(offset)?;
            (checked(*moved.get(&start)?) + offset - start).to::<usize>()
        };
        for &field in self.fields.values() {
            let Some(at) = translate(field.at) else { continue };
            let target = map.value(field).and_then(|address| map.offset_of(address));
            let address = match target.and_then(translate) {
                _ if field.role == Role::FreeSpaceAddress => all_ones(field.width),
                Some(offset) => (checked(offset) - base).get()?,
                None => continue,
            };
            let bytes = (address <= all_ones(field.width)).then_some(address.to_le_bytes())?;
            let place = image.get_mut(range(at, field.width)?)?;
            place.copy_from_slice(bytes.get(..field.width.into())?);
        }
        let follow = |bytes: &Range<usize>| range(translate(bytes.start)?, bytes.len());
        for sum in map.claims.sums.iter().filter(|sum| sum.is_right && !sum.is_fletcher32) {
            if let Some((place, covered)) = follow(&sum.place).zip(follow(&sum.covered)) {
                Sum { place, covered, ..*sum }.write(image);
            }
        }
        Some(moved)
    }
}

impl Draft<'_> {
    /// Appends a copy of an object of `donor`, with all that it leads to, and gives its address.
    /// `None` if the copy would not mean the same here.
    pub(crate) fn graft(&mut self, donor: &Map, owner: usize) -> Option<u64> {
        let start = donor.parts_of(owner).first()?.range.start;
        let closure = (donor.widths() == self.map.widths()).then(|| Closure::new(donor, start))?;
        let mut owners = (0..).zip(&closure.is_met).filter(|&(_, &is_met)| is_met);
        if owners.any(|(owner, _)| is_bound(donor, owner, self.map)) {
            return None;
        }
        let moved = closure.copy_to(&mut self.image, self.map.superblock.offset());
        self.end_at(self.image.len())?;
        self.map.address_of(*moved?.get(&start)?)
    }
}

/// The ID of a huge object holds its address and its size, if they fit.
fn address_in_id(map: &Map, id: Field) -> Option<Field> {
    const HUGE: u8 = 0x10;
    let (width, length_size) = (map.context().address_size(), map.context().length_size());
    let is_direct =
        map.bytes.get(id.at) == Some(&HUGE) && width.checked_add(length_size)? < id.width;
    is_direct.then_some(Field { at: id.at.checked_add(1)?, width, role: Role::Address, ..id })
}

/// Whether an owner depends on something in `donor` that cannot come along into `host`.
fn is_bound(donor: &Map, owner: usize, host: &Map) -> bool {
    let has = |map: &Map, structure| map.claims.parts.iter().any(|it| it.structure == structure);
    let is_old_node =
        |part: &Part| matches!(part.structure, Structure::BTree1Node | Structure::SymbolNode);
    let has_other_nodes =
        node_sizes(donor) != node_sizes(host) && donor.parts_of(owner).iter().any(is_old_node);
    let may_share = has(donor, Structure::SharedTable) && donor.object(owner).is_some();
    has_other_nodes || may_share || values::are_hidden(donor, owner)
}

/// The sizes of the nodes of version 1 B-trees and symbol tables are the whole file's.
fn node_sizes(map: &Map) -> Option<BTreeK> {
    let extended = || {
        let extension = map.file().object_at(map.superblock.extension_address()?).ok()?;
        match extension.message(MessageKind::BTREE_K).ok()??.view().ok()? {
            MessageBodyRef::BTreeK(sizes) => Some(sizes),
            _ => None,
        }
    };
    map.superblock.btree_k().or_else(extended).filter(|&sizes| sizes != BTreeK::default())
}

/// The file with nothing in it but what the superblock leads to, and with no user block.
pub(crate) fn pack(map: &Map) -> Option<Vec<u8>> {
    let (mut image, start) = (Vec::new(), checked(map.superblock.offset()).to()?);
    Closure::new(map, start).copy_to(&mut image, 0)?;
    // Only the old end of the file and the old base are wrong by now.
    let moved = h5wire::Superblock::parse(&image, map.context()).ok()?;
    let mut superblock = h5wire_alloc::Superblock::from(moved);
    (superblock.stored_base, superblock.data_size) = (0, image.len() as u64);
    let bytes = superblock.encode().ok()?;
    image.get_mut(..bytes.len())?.copy_from_slice(&bytes);
    Some(image)
}

#[cfg(test)]
mod tests {
    use h5wire_check::{Options, check_bytes};

    use super::*;

    /// This holds the map's tables against the parsers: a missed address breaks the file.
    #[test]
    fn a_packed_file_is_as_valid_and_has_the_same_objects() {
        let fixtures = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures"));
        let paths = fixtures.unwrap().map(|entry| entry.unwrap().path());
        let fixtures = paths.filter(|path| path.extension() == Some("h5".as_ref()));
        let fixtures = fixtures.map(|path| (format!("{path:?}"), std::fs::read(path).unwrap()));
        let generated = (0..40).map(|at| (format!("file {at}"), crate::generate(3, at).unwrap()));
        let mut options = Options::default();
        options.deep = true;
        for (name, file) in fixtures.chain(generated) {
            let (before, Some(map)) = (check_bytes(&file, &options), Map::new(file)) else {
                continue;
            };
            if !before.valid || (0..map.owners.len()).any(|it| values::are_hidden(&map, it)) {
                continue;
            }
            // A new root moves everything, even in a file that has no gaps.
            let mut draft = Draft::new(&map);
            draft.set_root(map.links(map.root().unwrap()).unwrap()).unwrap();
            let moved = pack(&Map::new(draft.image).unwrap()).unwrap();
            assert!(
                check_bytes(&moved, &options).valid,
                "{name}: {:?}",
                check_bytes(&moved, &options).findings
            );

            let after = check_bytes(&pack(&map).unwrap(), &options);
            assert!(after.valid && after.file_bytes <= before.file_bytes, "{name}: {after:?}");
            assert_eq!(after.inventory.objects, before.inventory.objects, "{name}");
        }
    }
}
