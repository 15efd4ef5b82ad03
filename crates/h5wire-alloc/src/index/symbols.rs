//! Symbol tables: a version 1 B-tree over nodes of links, whose names are in a local heap.

use alloc::vec::Vec;

use h5wire::internal::{SymbolEntry, checked};
use h5wire::message::{BTreeK, SymbolTable};

use super::btree1::{BTree1, TreeKind};
use super::sort_distinct;
use crate::heap::LocalHeap;
use crate::message::{Link, LinkTarget};
use crate::writer::{Writer, fit};
use crate::{FormatError, FormatResult, Segment};

const CACHED_SOFT_LINK: u8 = 2;
const SCRATCH_PAD_SIZE: usize = 16;
/// A node's signature, version and count.
const NODE_HEAD: u8 = 8;

/// The shape of an old-style group's symbol table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SymbolIndex {
    /// The file's sizes of version 1 B-trees.
    pub btree_k: BTreeK,
    /// The entries that each node leaves unused. A node has at least one link.
    pub spare_entries: usize,
    /// The bytes of free space in the local heap.
    pub spare_name_bytes: usize,
}

impl SymbolIndex {
    /// Appends a table of hard and soft `links`, and gives its message.
    pub fn encode(&self, links: &[Link], segment: &mut Segment) -> FormatResult<SymbolTable> {
        let mut links: Vec<_> = links.iter().collect();
        sort_distinct(&mut links, |link| &link.name, "name")?;
        let capacity: usize = fit(checked(self.btree_k.group_leaf) * 2)?;
        let mut names = LocalHeap::default();
        names.free_size = self.spare_name_bytes;
        // A key is the offset of the greatest name on its left, and the first is the empty name.
        let (mut key, mut nodes) = (segment.writer(), Vec::new());
        key.length(0)?;
        for links in links.chunks(capacity.saturating_sub(self.spare_entries).max(1)) {
            let (left_key, mut out) = (key.bytes.clone(), segment.signed(b"SNOD", &[1, 0]));
            out.uint(links.len(), 2, "the number of entries")?;
            for link in links {
                key.bytes.clear();
                key.length(names.insert(&link.name)?)?;
                out.put(&key.bytes);
                write_target(&mut out, &mut names, &link.target)?;
            }
            let size = checked(SymbolEntry::size(out.context)) * capacity + NODE_HEAD;
            nodes.push((left_key, segment.append_padded(&out.bytes, size)?));
        }
        let tree =
            BTree1 { kind: TreeKind::Group, k: self.btree_k.group_internal, last_key: &key.bytes };
        Ok(SymbolTable { btree: tree.encode(nodes, segment)?, heap: names.encode(segment)? })
    }
}

/// An entry behind its name: an address, a cache type and a scratch pad.
fn write_target(out: &mut Writer, names: &mut LocalHeap, target: &LinkTarget) -> FormatResult<()> {
    let (address, cache, path) = match target {
        LinkTarget::Soft(path) => (None, CACHED_SOFT_LINK, names.insert(path)?),
        LinkTarget::Hard(address) => (Some(*address), 0, 0),
        _ => {
            return Err(FormatError::unsupported(
                "a link that is neither hard nor soft, in a symbol table",
            ));
        }
    };
    out.address(address)?;
    out.uint(cache, 8, "the cache type")?;
    out.uint(path, 4, "the offset of a path")?;
    out.zeros(SCRATCH_PAD_SIZE - 4);
    Ok(())
}
