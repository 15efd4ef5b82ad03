//! Version 1 B-trees, over symbol table nodes or data chunks: section III.A.1 of the specification.

use h5wire::internal::{Bounded, Checked, after, checked};
use h5wire::{Reason, Structure};

use super::Path;
use crate::error::Checks;
use crate::fields::FieldSizes;
use crate::listing::Budget;
use crate::span::handle;
use crate::{Error, File, Result, Source, Span};

/// A level is one byte, and libhdf5 fills them all when K is 1.
pub(crate) const MAX_LEVELS: usize = 256;
/// A signature, the type, the level, the number of children, and the two siblings.
const NODE_HEAD: FieldSizes = FieldSizes::new(4 + 1 + 1 + 2, 2, 0);
const GROUP_NODE: u8 = 0;
const CHUNK_NODE: u8 = 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tree {
    root: u64,
    kind: u8,
    k: u16,
    key_size: u16,
}

/// A node: keys and children in turn, with one more key than children.
pub(crate) struct Node<'a, S: ?Sized> {
    pub(crate) address: u64,
    pub(crate) level: u8,
    pub(crate) count: u16,
    pub(crate) siblings: [Option<u64>; 2],
    pub(crate) entries: Span<'a, S>,
    key_size: u16,
    address_size: u8,
}

handle!(Node { address });

impl Tree {
    pub(crate) fn of_group<S: Source + ?Sized>(file: &File<'_, S>, root: u64) -> Self {
        let key_size = file.length_size().into();
        Self { root, kind: GROUP_NODE, k: file.btree_k.group_internal, key_size }
    }

    pub(crate) fn of_chunks<S: Source + ?Sized>(
        file: &File<'_, S>,
        root: u64,
        rank: usize,
    ) -> Self {
        // The size and the filter mask, the coordinates, and one more for the element's bytes.
        let key_size = ((checked(rank) + 2) * 8).to().unwrap_or(u16::MAX);
        Self { root, kind: CHUNK_NODE, k: file.btree_k.chunk, key_size }
    }

    pub(crate) fn root<'a, S: Source + ?Sized>(self, file: &File<'a, S>) -> Result<Node<'a, S>, S> {
        self.node(file, self.root, None)
    }

    pub(crate) fn child<'a, S: Source + ?Sized>(
        self,
        file: &File<'a, S>,
        parent: &Node<'a, S>,
        index: u16,
    ) -> Result<Node<'a, S>, S> {
        self.node(file, parent.pointer(file, index)?, parent.level.checked_sub(1))
    }

    /// The room that a node takes in the file, however few children it has.
    pub(crate) fn node_size<S: Source + ?Sized>(self, file: &File<'_, S>) -> Checked {
        (checked(self.key_size) + file.address_size()) * self.k * 2
            + self.key_size
            + NODE_HEAD.in_file(file)
    }

    fn node<'a, S: Source + ?Sized>(
        self,
        file: &File<'a, S>,
        address: u64,
        expected_level: Option<u8>,
    ) -> Result<Node<'a, S>, S> {
        let mut buf = [0; NODE_HEAD.max()];
        let mut fields = file.fields(address, NODE_HEAD, Structure::BTree1Node, &mut buf)?;
        fields.signature(*b"TREE")?;
        fields.exactly(self.kind, Reason::Class)?;
        let level = fields.u8();
        fields.ensure(
            expected_level.is_none_or(|expected| level == expected),
            Reason::NodeLevel,
            level,
        )?;
        let count = fields.u16();
        // A node has up to 2K children, and only a leaf may have none.
        let fits = count.div_ceil(2) <= self.k && (count > 0 || level == 0);
        fields.ensure(fits, Reason::NodeSize, count)?;
        let siblings = [fields.address(), fields.address()];
        let (key_size, address_size) = (self.key_size, file.address_size());
        let head = NODE_HEAD.in_file(file);
        let size = (checked(key_size) + address_size) * count + key_size + head;
        let entries = file.span(address, size, Structure::BTree1Node)?.skip(head.into());
        Ok(Node { address, level, count, siblings, entries, key_size, address_size })
    }
}

impl<'a, S: Source + ?Sized> Node<'a, S> {
    /// Bytes in a key and the child behind it.
    #[inline]
    pub(crate) fn entry_size(&self) -> u64 {
        (Bounded(self.key_size) + u16::from(self.address_size)).0.into()
    }

    /// The key to the left of child `index`.
    #[inline]
    pub(crate) fn key(&self, index: u16) -> Checks<Span<'a, S>> {
        self.entries.part(checked(self.entry_size()) * index, self.key_size)
    }

    /// The key to the left of child `index`, with that child's address.
    pub(crate) fn entry(&self, index: u16) -> Checks<Span<'a, S>> {
        self.entries.part(checked(self.entry_size()) * index, self.entry_size())
    }

    /// The address of child `index`.
    #[inline]
    pub(crate) fn pointer(&self, file: &File<'a, S>, index: u16) -> Result<u64, S> {
        let at = checked(self.entry_size()) * index + self.key_size;
        let mut buf = [0; FieldSizes::ADDRESS.max()];
        Ok(file
            .fields_in(self.entries.part(at, self.address_size)?, &mut buf)?
            .defined_address()?)
    }
}

/// The leaves of a tree, from left to right.
pub(crate) struct Leaves {
    tree: Tree,
    path: Path<MAX_LEVELS>,
    budget: Budget,
}

impl Leaves {
    pub(crate) fn new<S: Source + ?Sized>(file: &File<'_, S>, tree: Tree) -> Self {
        Self { tree, path: Path::START, budget: file.budget() }
    }

    pub(crate) fn next<'a, S: Source + ?Sized>(
        &mut self,
        file: &File<'a, S>,
    ) -> Result<Option<Node<'a, S>>, S> {
        if self.path.is_done {
            return Ok(None);
        }
        let root = self.tree.root(file);
        self.path.is_done = matches!(root, Err(Error::Format(_)));
        let (mut node, mut turn) = (root?, None);
        while node.level > 0 {
            let child = self.path.child(node.level);
            if after(child) < node.count {
                turn = Some(node.level);
            }
            node = match self.tree.child(file, &node, child) {
                // Salvage goes on behind the damage.
                Err(Error::Format(fault)) => {
                    self.path.advance(turn);
                    self.budget.charge(node.entry(child)?)?;
                    return Err(fault.into());
                }
                child => child?,
            };
        }
        self.budget.charge(node.entries)?;
        self.path.advance(turn);
        Ok(Some(node))
    }
}
