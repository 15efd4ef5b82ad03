//! The fields of version 2 B-trees.

use std::collections::BTreeSet;

use h5wire::Structure;
use h5wire::internal::{CHECKSUM_SIZE, checked, width_for};

use super::{shared_record, start};
use crate::map::table::{Cutter, Role};
use crate::map::{Field, Map};

/// A node's signature, version and record type.
const NODE_HEAD: u8 = 6;

const HUGE_OBJECT: u64 = 1;
const FILTERED_DIRECT_HUGE_OBJECT: u64 = 4;
const LINK_NAME: u64 = 5;
const LINK_ORDER: u64 = 6;
const SHARED_MESSAGE: u64 = 7;
const ATTRIBUTE_NAME: u64 = 8;
const ATTRIBUTE_ORDER: u64 = 9;
const CHUNK: u64 = 10;
const FILTERED_CHUNK: u64 = 11;

pub(super) struct Tree {
    kind: u64,
    node_size: u64,
    record_size: u64,
    root: Node,
}

/// What a parent knows of a node.
struct Node {
    address: u64,
    level: u64,
    count: u64,
}

pub(super) fn header(c: &mut Cutter<'_>) -> Option<Tree> {
    start(c)?;
    let (kind, node_size) = (c.int("record type", 1)?, c.int("node size", 4)?);
    let (record_size, level) = (c.int("record size", 2)?, c.int("depth", 2)?);
    c.ints(&["split percent", "merge percent"], 1)?;
    let (address, count) = (c.address("root address")?, c.int("records in the root", 2)?);
    c.length("record count")?;
    Some(Tree { kind, node_size, record_size, root: Node { address, level, count } })
}

impl Tree {
    pub(super) fn nodes(&self, map: &Map, cutter: &mut Cutter<'_>) {
        let (mut pending, mut seen) = (vec![Node { ..self.root }], BTreeSet::new());
        while let Some(node) = pending.pop() {
            let start = map.offset_of(node.address).filter(|&start| seen.insert(start));
            if let Some(part) = start.and_then(|start| map.claims.part_at(start))
                && (Some(part.range.start), part.structure) == (start, Structure::BTree2Node)
                && cutter.within(part.range.clone(), |c| self.node(c, &node)).is_some()
                && let Some((level, pointers)) = node.level.checked_sub(1).zip(cutter.tables.last())
            {
                pending.extend((0..pointers.rows).filter_map(|row| {
                    let value = |&field: &Field| map.value(pointers.field_in(row, field)?);
                    let [address, count, ..] = &*pointers.fields else { return None };
                    Some(Node { address: value(address)?, level, count: value(count)? })
                }));
            }
        }
    }

    fn node(&self, c: &mut Cutter<'_>, node: &Node) -> Option<()> {
        start(c)?;
        c.int("record type", 1)?;
        c.rows(node.count, |c| {
            let end = checked(c.rest.start) + self.record_size;
            self.record(c)?;
            c.skip((end - c.rest.start).get()?)
        })?;
        if node.level == 0 {
            return Some(());
        }
        // Counts are as wide as the fullest leaf, and the fullest subtree, need.
        let room = checked(self.node_size) - NODE_HEAD - CHECKSUM_SIZE;
        let mut most = room / self.record_size;
        let (count_width, mut total_width) = (width_for(most.get()?), 0);
        for _ in 1..node.level {
            let pointer = checked(c.address_size()) + count_width + total_width;
            let records = (room - pointer) / (pointer + self.record_size);
            most = (records + 1) * most + records;
            total_width = width_for(most.get()?);
        }
        c.rows(node.count.checked_add(1)?, |c| {
            c.address("child address")?;
            c.int("records in the child", count_width.into())?;
            if total_width == 0 { Some(0) } else { c.int("records below", total_width.into()) }
        })
    }

    fn record(&self, c: &mut Cutter<'_>) -> Option<()> {
        match self.kind {
            HUGE_OBJECT..=FILTERED_DIRECT_HUGE_OBJECT => {
                c.address("object address")?;
                c.length("object size")?;
            }
            LINK_NAME | LINK_ORDER => {
                match self.kind {
                    LINK_NAME => c.field("name hash", 4, Role::NameKey),
                    _ => c.int("creation index", 8),
                }?;
                c.field("heap ID", 7, Role::HeapId)?;
            }
            ATTRIBUTE_NAME | ATTRIBUTE_ORDER => {
                c.field("heap ID", 8, Role::HeapId)?;
                c.int("message flags", 1)?;
                c.int("creation index", 4)?;
                if self.kind == ATTRIBUTE_NAME {
                    c.field("name hash", 4, Role::NameKey)?;
                }
            }
            SHARED_MESSAGE => shared_record(c)?,
            CHUNK | FILTERED_CHUNK => {
                // The size takes 1 to 8 bytes, and each coordinate 8.
                let plain = checked(c.address_size());
                let size_width = (checked(self.record_size) - plain - 5) % 8 + 1;
                let size = if self.kind == CHUNK { plain } else { plain + size_width + 4 };
                c.chunk_entry(size.get()?)?;
                let rank = ((checked(self.record_size) - size) / 8).get()?;
                (0..rank).try_for_each(|_| c.int("coordinate", 8).map(drop))?;
            }
            _ => return None,
        }
        Some(())
    }
}
