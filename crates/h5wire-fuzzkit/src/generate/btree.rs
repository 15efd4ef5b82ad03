//! Version 1 B-trees, of any depth.

use h5wire::internal::checked;
use h5wire_alloc::FormatResult;

use super::{Generator, fit};

/// A child, and the key on its left.
pub(super) type Entry = (Vec<u8>, u64);

#[derive(Clone, Copy)]
pub(super) enum TreeKind {
    Group = 0,
    DataChunks = 1,
}

impl Generator<'_, '_> {
    /// Writes a tree over `entries`, which `last_key` closes, and gives the root's address.
    pub(super) fn btree(
        &mut self,
        kind: TreeKind,
        mut entries: Vec<Entry>,
        last_key: &[u8],
    ) -> FormatResult<u64> {
        let mut level = 0;
        loop {
            entries = self.btree_level(kind, level, &entries, last_key)?;
            if let [(_, root)] = *entries {
                return Ok(root);
            }
            level = fit(checked(level) + 1)?;
        }
    }

    /// Writes one level's nodes side by side, and gives the entries of the level above.
    fn btree_level(
        &mut self,
        kind: TreeKind,
        level: u8,
        entries: &[Entry],
        last_key: &[u8],
    ) -> FormatResult<Vec<Entry>> {
        let k = match kind {
            TreeKind::Group => self.btree_k.group_internal,
            TreeKind::DataChunks => self.btree_k.chunk,
        };
        let capacity: usize = fit(checked(k) * 2)?;
        let slot = checked(last_key.len()) + self.ctx.sizeof_addr;
        let size: usize = fit(slot * capacity + slot + self.ctx.sizeof_addr + 8)?;
        let mut nodes: Vec<_> = entries.chunks(capacity).collect();
        if nodes.is_empty() {
            nodes.push(&[]);
        }

        let (mut parents, mut nodes) = (Vec::<Entry>::new(), nodes.into_iter().peekable());
        while let Some(node) = nodes.next() {
            let next_key = nodes.peek().and_then(|next| next.first()).map(|(key, _)| key);
            let next_address = fit::<u64>(checked(self.image.end()) + size)?;
            let mut out = self.writer()?;
            out.put(b"TREE");
            out.put(&[kind as u8, level]);
            out.uint(node.len(), 2, "the number of entries")?;
            out.address(parents.last().map(|&(_, address)| address))?;
            out.address(next_key.map(|_| next_address))?;
            for (key, child) in node {
                out.put(key);
                out.address(*child)?;
            }
            out.put(next_key.map_or(last_key, Vec::as_slice));
            out.bytes.resize(size, 0);
            let first_key = node.first().map(|(key, _)| key.clone()).unwrap_or_default();
            parents.push((first_key, self.image.append(&out.bytes)));
        }
        Ok(parents)
    }
}
