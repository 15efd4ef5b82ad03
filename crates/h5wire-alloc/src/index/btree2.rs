//! Version 2 B-trees: section III.A.2 of the specification.
//!
//! The tree is as shallow as it can be, and a node divides its records evenly. With two records in
//! a node, 1 to 7 give `[3 6]` above `[1 2] [4 5] [7]`.

use alloc::vec::Vec;

use h5wire::internal::{checked, width_for};

use crate::writer::fit;
use crate::{FormatError, FormatResult, Segment};

/// A node's signature, version, record type and checksum.
const NODE_OVERHEAD: u8 = 10;

/// What the records of a version 2 B-tree index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordKind(pub u8);

impl RecordKind {
    /// Huge objects of a fractal heap, by serial number.
    pub const HUGE_OBJECT: Self = Self(1);
    /// Huge objects of a fractal heap, by address.
    pub const DIRECT_HUGE_OBJECT: Self = Self(3);
    /// Links, by the hash of their name.
    pub const LINK_NAME: Self = Self(5);
    /// Links, by creation order.
    pub const LINK_ORDER: Self = Self(6);
    /// Shared messages, by their hash.
    pub const SHARED_MESSAGE: Self = Self(7);
    /// Attributes, by the hash of their name.
    pub const ATTRIBUTE_NAME: Self = Self(8);
    /// Attributes, by creation order.
    pub const ATTRIBUTE_ORDER: Self = Self(9);
    /// Data chunks without filters.
    pub const CHUNK: Self = Self(10);
    /// Data chunks with filters.
    pub const FILTERED_CHUNK: Self = Self(11);
}

/// The shape of a version 2 B-tree. The default is libhdf5's for all but data chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BTree2 {
    /// Bytes in a node, which must hold two records at every level.
    pub node_size: u32,
    /// How full a node is when a writer splits it.
    pub split_percent: u8,
    /// How empty a node is when a writer merges it.
    pub merge_percent: u8,
}

impl Default for BTree2 {
    fn default() -> Self {
        Self { node_size: 512, split_percent: 100, merge_percent: 40 }
    }
}

impl BTree2 {
    /// Appends a tree of `records`, which are in their order and have `record_size` bytes each.
    /// Gives the address of its header.
    pub fn encode(
        &self,
        kind: RecordKind,
        record_size: usize,
        records: &[impl AsRef<[u8]>],
        segment: &mut Segment,
    ) -> FormatResult<u64> {
        if records.iter().any(|record| record.as_ref().len() != record_size) {
            return Err(FormatError::invalid(format_args!(
                "expected records of {record_size} bytes"
            )));
        }
        let totals = self.totals(record_size, records.len(), segment.widths().sizeof_addr)?;
        let (_, lower) = totals.split_last().unwrap_or((&0, &[]));
        let root =
            (!records.is_empty()).then(|| self.node(kind, lower, records, segment)).transpose()?;

        let mut out = segment.signed(b"BTHD", &[0, kind.0]);
        out.put(&self.node_size.to_le_bytes());
        out.uint(record_size, 2, "the size of a record")?;
        out.uint(lower.len(), 2, "the depth")?;
        out.put(&[self.split_percent, self.merge_percent]);
        out.address(root.map(|(address, _)| address))?;
        out.uint(root.map_or(0, |(_, count)| count), 2, "the records in a node")?;
        out.length(records.len())?;
        Ok(segment.append_summed(out))
    }

    /// The most records in a subtree of each level, up to the first level that holds `count`.
    fn totals(&self, record_size: usize, count: usize, address_size: u8) -> FormatResult<Vec<u64>> {
        let (room, mut totals) = (checked(self.node_size) - NODE_OVERHEAD, Vec::new());
        while totals.last().is_none_or(|&total| total < count as u64) {
            let pointer = match totals.first() {
                Some(&in_leaf) => checked(address_size) + width_for(in_leaf) + total_width(&totals),
                None => checked(0),
            };
            let records =
                ((room - pointer) / (pointer + record_size)).get().filter(|&records| records >= 2);
            let records = records.ok_or_else(|| {
                FormatError::invalid(format_args!(
                    "a node of {} bytes holds fewer than two records",
                    self.node_size
                ))
            })?;
            totals
                .push(fit((checked(records) + 1) * totals.last().copied().unwrap_or(0) + records)?);
        }
        Ok(totals)
    }

    /// Appends a subtree, with the [`totals`](Self::totals) of its `lower` levels. Gives its root's
    /// address and number of records.
    fn node(
        &self,
        kind: RecordKind,
        lower: &[u64],
        mut records: &[impl AsRef<[u8]>],
        segment: &mut Segment,
    ) -> FormatResult<(u64, usize)> {
        let mut out =
            segment.signed(if lower.is_empty() { b"BTLF" } else { b"BTIN" }, &[0, kind.0]);
        let mut count = records.len();
        if let (Some(&in_leaf), Some((&in_child, below))) = (lower.first(), lower.split_last()) {
            let mut pointers = segment.writer();
            count = fit::<usize>(checked(records.len()) / (checked(in_child) + 1))?.max(1);
            for later in (0..=count).rev() {
                let share = (checked(records.len()) - later).div_ceil(checked(later) + 1);
                let (child, rest) = records.split_at_checked(fit(share)?).unwrap_or_default();
                let (address, in_node) = self.node(kind, below, child, segment)?;
                pointers.address(address)?;
                pointers.uint(in_node, width_for(in_leaf), "the records in a node")?;
                if !below.is_empty() {
                    pointers.uint(child.len(), total_width(lower), "the records in a subtree")?;
                }
                if let Some((separator, rest)) = rest.split_first() {
                    out.put(separator.as_ref());
                    records = rest;
                }
            }
            out.put(&pointers.bytes);
        } else {
            records.iter().for_each(|record| out.put(record.as_ref()));
        }
        // The checksum follows the last used byte.
        out.checksum();
        Ok((segment.append_padded(&out.bytes, self.node_size)?, count))
    }
}

/// The width of a child's total of records, in a node above these levels. A leaf has no total.
fn total_width(lower: &[u64]) -> u8 {
    match lower {
        [_, .., total] => width_for(*total),
        _ => 0,
    }
}
