//! Version 2 B-trees: section III.A.2 of the specification.

use core::cmp::Ordering;

use h5wire::internal::methods::*;
use h5wire::internal::{CHECKSUM_SIZE, Checked, Parameter, checked, width_for};
use h5wire::{Reason, Structure};

use super::{Path, search};
use crate::error::Checks;
use crate::fields::FieldSizes;
use crate::listing::Budget;
use crate::span::handle;
use crate::{File, Result, Source, Span};

/// Every node has two children or more, so a tree this deep has billions of nodes.
pub(crate) const MAX_LEVELS: usize = 32;
/// A signature, the version, the record type, the sizes of a node and a record, the depth, two
/// percentages, and the root's address and two counts. The checksum follows.
const HEADER: FieldSizes = FieldSizes::new(4 + 1 + 1 + 4 + 2 + 2 + 2 + 2, 1, 1);
/// A child's address and two counts, each no wider than 8 bytes.
const POINTER: FieldSizes = FieldSizes::new(8 + 8, 1, 0);
/// A node's signature, version and record type.
const NODE_HEAD: u8 = 6;

/// What the records of a tree index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    HugeObject = 1,
    FilteredHugeObject = 2,
    DirectHugeObject = 3,
    DirectFilteredHugeObject = 4,
    LinkName = 5,
    LinkOrder = 6,
    SharedMessage = 7,
    AttributeName = 8,
    AttributeOrder = 9,
    Chunk = 10,
    FilteredChunk = 11,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tree {
    kind: RecordKind,
    pub(crate) node_size: u32,
    pub(crate) record_size: u16,
    pub(crate) root: Option<Pointer>,
    /// The width of a child's record count and, by the child's level, of its subtree's.
    count_width: u8,
    total_widths: [u8; MAX_LEVELS],
}

/// What a parent knows of a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub(crate) address: u64,
    level: u8,
    count: u16,
    /// The records in the node and below it.
    pub(crate) total: u64,
}

pub(crate) struct Node<'a, S: ?Sized> {
    /// From the signature to the checksum.
    pub(crate) span: Span<'a, S>,
    pub(crate) level: u8,
    pub(crate) count: u16,
    record_size: u16,
}

handle!(Node { span });

/// The node where a search ended, and the record's index if it is there.
pub(crate) type Found<'a, S> = (Node<'a, S>, Option<u16>);

impl Tree {
    pub(crate) fn header_size<S: Source + ?Sized>(file: &File<'_, S>) -> Checked {
        HEADER.checked(file)
    }

    /// Opens a tree whose records must have one of the `record_sizes`.
    pub(crate) fn open<S: Source + ?Sized>(
        file: &File<'_, S>,
        address: u64,
        kind: RecordKind,
        record_sizes: core::ops::RangeInclusive<u16>,
    ) -> Result<Self, S> {
        let mut buf = [0; HEADER.max()];
        let mut fields = file.fields(address, HEADER, Structure::BTree2Header, &mut buf)?;
        fields.start(*b"BTHD", 0)?;
        let header = file.summed(address, Self::header_size(file), Structure::BTree2Header)?;
        fields.exactly(kind as u8, Reason::Class)?;
        let (node_size, record_size) = (fields.u32(), fields.u16());
        fields.ensure(record_sizes.contains(&record_size), Parameter::RecordSize, record_size)?;
        let depth = fields.u16();
        let level = u8::try_from(depth).ok().filter(|&level| usize::from(level) < MAX_LEVELS);
        let level = level.ok_or(fields.error(Parameter::Depth).with(depth))?;
        let _split_and_merge_percent = fields.u16();
        let (root, count, total) = (fields.address(), fields.u16(), fields.length());
        header.ensure(root.is_some() || total == 0, Reason::UndefinedAddress, 0u8)?;
        let root = root.map(|address| Pointer { address, level, count, total });
        let total_widths = [0; MAX_LEVELS];
        let mut tree = Self { kind, node_size, record_size, root, count_width: 0, total_widths };
        let is_possible = tree.size_counts(level, file.address_size()).is_some();
        header.ensure(is_possible, Parameter::NodeSize, node_size)?;
        Ok(tree)
    }

    /// Counts are as wide as the fullest node or subtree needs.
    fn size_counts(&mut self, depth: u8, address_size: u8) -> Option<()> {
        let room = checked(self.node_size) - NODE_HEAD - CHECKSUM_SIZE;
        let mut total = (room / self.record_size).get().filter(|&records| records > 0)?;
        self.count_width = width_for(total);
        for level in 1..=depth {
            let pointer = self.pointer_size(level, address_size);
            // An internal node has one more child than it has records.
            let records = (room - pointer) / (pointer + self.record_size);
            total = ((records + 1) * total + records).get()?;
            *self.total_widths.get_mut(usize::from(level))? = width_for(total);
        }
        Some(())
    }

    fn total_width(&self, child_level: u8) -> u8 {
        self.total_widths.get(usize::from(child_level)).copied().unwrap_or(0)
    }

    /// The size of one child pointer in a node at `level`.
    fn pointer_size(&self, level: u8, address_size: u8) -> Checked {
        level.checked_sub(1).map_or(checked(0), |child_level| {
            checked(address_size) + self.count_width + self.total_width(child_level)
        })
    }

    /// Checks the node's signature and checksum, unless it `was_checked` on this walk.
    pub(crate) fn node<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        Pointer { address, level, count, .. }: Pointer,
        was_checked: bool,
    ) -> Result<Node<'a, S>, S> {
        // A node stores no count of its own, and its checksum follows the last field in use.
        let pointers = self.pointer_size(level, file.address_size()) * (checked(count) + 1);
        let size = checked(self.record_size) * count + pointers + NODE_HEAD + CHECKSUM_SIZE;
        let span = file.span(address, size, Structure::BTree2Node)?;
        if !was_checked {
            let mut buf = [0; NODE_HEAD as usize];
            let mut fields = file.fields_in(span, &mut buf)?;
            fields.start(if level == 0 { *b"BTLF" } else { *b"BTIN" }, 0)?;
            fields.exactly(self.kind as u8, Reason::Class)?;
            span.ensure(span.len() <= self.node_size.into(), Reason::NodeSize, count)?;
            file.verify(span)?;
        }
        Ok(Node { span, level, count, record_size: self.record_size })
    }

    /// The child to the left of record `index` in an internal node.
    pub(crate) fn pointer<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        node: &Node<'a, S>,
        index: u16,
    ) -> Result<Pointer, S> {
        let size = self.pointer_size(node.level, file.address_size());
        let at = checked(self.record_size) * node.count + NODE_HEAD + size * index;
        let mut buf = [0; POINTER.max()];
        let mut fields = file.fields_in(node.span.part(at, size)?, &mut buf)?;
        let (address, stored_count) = (fields.defined_address()?, fields.uint(self.count_width));
        let too_many = fields.error(Reason::NodeSize).with(stored_count);
        let (count, level) =
            (u16::try_from(stored_count).or(Err(too_many))?, node.level.saturating_sub(1));
        // A leaf has nothing below it, so its total is not stored.
        let total = if level == 0 { stored_count } else { fields.uint(self.total_width(level)) };
        Ok(Pointer { address, level, count, total })
    }

    /// Descends to the record that `compare` finds equal.
    pub(crate) fn find<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        compare: &mut dyn FnMut(Span<'a, S>) -> Result<Ordering, S>,
    ) -> Result<Option<Found<'a, S>>, S> {
        let Some(mut pointer) = self.root else { return Ok(None) };
        loop {
            let node = self.node(file, pointer, false)?;
            match search(node.count, |index| compare(node.record(index)?))? {
                Err(child) if node.level > 0 => pointer = self.pointer(file, &node, child)?,
                found => return Ok(Some((node, found.ok()))),
            }
        }
    }

    /// The record that `compare` finds equal.
    pub(crate) fn find_record<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        compare: &mut dyn FnMut(Span<'a, S>) -> Result<Ordering, S>,
    ) -> Result<Option<Span<'a, S>>, S> {
        match self.find(file, compare)? {
            Some((node, Some(index))) => Ok(Some(node.record(index)?)),
            _ => Ok(None),
        }
    }
}

impl<'a, S: Source + ?Sized> Node<'a, S> {
    #[inline]
    pub(crate) fn record(&self, index: u16) -> Checks<Span<'a, S>> {
        self.span.part(checked(self.record_size) * index + NODE_HEAD, self.record_size)
    }

    fn records(&self) -> Checks<Span<'a, S>> {
        self.span.part(NODE_HEAD, checked(self.record_size) * self.count)
    }
}

/// The records of a tree, in order.
pub(crate) struct Records<'a, S: ?Sized> {
    tree: Tree,
    path: Path<MAX_LEVELS>,
    budget: Budget,
    /// What is left of the current leaf, and the record of an ancestor that follows it.
    leaf: Option<Span<'a, S>>,
    separator: Option<Span<'a, S>>,
}

impl<'a, S: Source + ?Sized> Records<'a, S> {
    pub(crate) fn new(file: &File<'a, S>, tree: Tree) -> Self {
        Self { tree, path: Path::START, budget: file.budget(), leaf: None, separator: None }
    }

    #[inline]
    pub(crate) fn next(&mut self, file: &File<'a, S>) -> Result<Option<Span<'a, S>>, S> {
        let size = self.tree.record_size.into();
        loop {
            if let Some(leaf) = self.leaf.filter(|leaf| !leaf.is_empty()) {
                self.leaf = Some(leaf.skip(size));
                return Ok(Some(leaf.up_to(size)));
            }
            match self.tree.root {
                Some(root) if self.separator.is_none() && !self.path.is_done => {
                    self.descend(file, root)?
                }
                _ => return Ok(self.separator.take()),
            }
        }
    }

    fn descend(&mut self, file: &File<'a, S>, mut pointer: Pointer) -> Result<(), S> {
        let (mut budget, mut turn, mut separator) = (self.budget, None, None);
        loop {
            let is_fresh = self.path.is_fresh(pointer.level);
            let node = self.tree.node(file, pointer, !is_fresh)?;
            if is_fresh {
                budget.charge(node.span)?;
            }
            if node.level == 0 {
                (self.leaf, self.separator, self.budget) =
                    (Some(node.records()?), separator, budget);
                self.path.advance(turn);
                return Ok(());
            }
            let child = self.path.child(node.level);
            if child < node.count {
                (turn, separator) = (Some(node.level), Some(node.record(child)?));
            }
            pointer = self.tree.pointer(file, &node, child)?;
        }
    }
}
