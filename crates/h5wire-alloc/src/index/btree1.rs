//! Version 1 B-trees: section III.A.1 of the specification.

use alloc::vec::Vec;

use h5wire::internal::checked;

use crate::writer::fit;
use crate::{FormatError, FormatResult, Segment};

/// A child, and the key on its left.
pub(super) type Entry = (Vec<u8>, u64);

#[derive(Clone, Copy)]
pub(super) enum TreeKind {
    Group = 0,
    DataChunks = 1,
}

pub(super) struct BTree1<'a> {
    pub(super) kind: TreeKind,
    /// A node holds twice as many children.
    pub(super) k: u16,
    /// The key on the right of the last child.
    pub(super) last_key: &'a [u8],
}

impl BTree1<'_> {
    /// Appends a tree over sorted `entries`, and gives the root's address.
    pub(super) fn encode(
        &self,
        mut entries: Vec<Entry>,
        segment: &mut Segment,
    ) -> FormatResult<u64> {
        if self.k == 0 {
            return Err(FormatError::invalid("the K of a B-tree is at least 1"));
        }
        let mut level = 0;
        loop {
            entries = self.level(level, &entries, segment)?;
            if let [(_, root)] = *entries {
                return Ok(root);
            }
            level = fit(checked(level) + 1)?;
        }
    }

    /// Appends one level's nodes side by side, and gives the entries of the level above.
    fn level(
        &self,
        level: u8,
        entries: &[Entry],
        segment: &mut Segment,
    ) -> FormatResult<Vec<Entry>> {
        let (capacity, address_size) = (fit(checked(self.k) * 2)?, segment.widths().sizeof_addr);
        let slot = checked(self.last_key.len()) + address_size;
        let size = slot * capacity + slot + address_size + 8;
        let mut nodes: Vec<_> = entries.chunks(capacity).collect();
        if nodes.is_empty() {
            nodes.push(&[]);
        }

        let (mut parents, mut nodes) = (Vec::<Entry>::new(), nodes.into_iter().peekable());
        while let Some(node) = nodes.next() {
            let next_key = nodes.peek().and_then(|next| next.first()).map(|(key, _)| key);
            let next_address = fit::<u64>(size + segment.end())?;
            let mut out = segment.signed(b"TREE", &[self.kind as u8, level]);
            out.uint(node.len(), 2, "the number of entries")?;
            out.address(parents.last().map(|&(_, address)| address))?;
            out.address(next_key.map(|_| next_address))?;
            for (key, child) in node {
                out.put(key);
                out.address(*child)?;
            }
            out.put(next_key.map_or(self.last_key, Vec::as_slice));
            let first_key = node.first().map(|(key, _)| key.clone()).unwrap_or_default();
            parents.push((first_key, segment.append_padded(&out.bytes, size)?));
        }
        Ok(parents)
    }
}
