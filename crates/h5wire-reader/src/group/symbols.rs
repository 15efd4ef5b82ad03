//! Old-style groups: a B-tree of symbol table nodes, with the names in a local heap.

use h5wire::internal::{SymbolCache, SymbolEntry, after, checked};
use h5wire::message::SymbolTable;
use h5wire::{Reason, Structure};

use super::name::Name;
use crate::btree::search;
use crate::btree::v1::{Leaves, Node, Tree};
use crate::fields::FieldSizes;
use crate::heap::local::LocalHeap;
use crate::listing::Budget;
use crate::{File, Link, LinkTarget, Result, Source, Span};

/// A symbol table node's signature, version, a reserved byte, and number of entries.
pub(crate) const NODE_HEAD: u8 = 8;

pub(crate) struct Symbols<'a, S: ?Sized> {
    pub(crate) tree: Tree,
    pub(crate) heap: LocalHeap<'a, S>,
}

impl<'a, S: Source + ?Sized> Symbols<'a, S> {
    pub(crate) fn open(file: &File<'a, S>, table: SymbolTable) -> Result<Self, S> {
        Ok(Self {
            tree: Tree::of_group(file, table.btree),
            heap: LocalHeap::open(file, table.heap)?,
        })
    }

    /// The name that a key or an entry starts by pointing to.
    pub(crate) fn name(&self, file: &File<'a, S>, holder: Span<'a, S>) -> Result<Span<'a, S>, S> {
        self.heap.name(holder.uint(0, file.length_size())?, holder)
    }

    pub(super) fn find(
        &self,
        file: &File<'a, S>,
        name: Name<'_, S>,
    ) -> Result<Option<Link<'a, S>>, S> {
        let place_of = |holder| name.place_of(self.name(file, holder)?);
        let mut node = self.tree.root(file)?;
        let entries = loop {
            // A child holds the names above its left key, up to and including its right key.
            let (Ok(child) | Err(child)) =
                search(node.count, |child| place_of(node.key(after(child))?))?;
            if child == node.count {
                return Ok(None);
            } else if node.level == 0 {
                break entries(file, node.pointer(file, child)?)?;
            }
            node = self.tree.child(file, &node, child)?;
        };
        let size = SymbolEntry::size(file.context());
        let entry = |index| entries.part(checked(size) * index, size);
        let count = (checked(entries.len()) / size).to().unwrap_or(0);
        let found = search(count, |index| place_of(entry(index)?))?;
        found.ok().map(|index| self.link(file, entry(index)?)).transpose()
    }

    #[inline]
    pub(crate) fn link(&self, file: &File<'a, S>, span: Span<'a, S>) -> Result<Link<'a, S>, S> {
        let mut buf = [0; SymbolEntry::MAX_SIZE];
        let entry = SymbolEntry::parse(span.load(&mut buf)?, file.context_of(span))?;
        let name = self.heap.name(entry.name_offset, span)?;
        span.ensure(!name.is_empty(), Reason::Name, 0u8)?;
        let target = match (entry.cache, entry.address) {
            (SymbolCache::SoftLink(path), _) => {
                LinkTarget::Soft(self.heap.name(path.into(), span)?)
            }
            (_, Some(address)) => LinkTarget::Hard(address),
            (_, None) => return Err(span.error(Reason::UndefinedAddress).into()),
        };
        Ok(Link { name, target, creation_index: None })
    }
}

/// The entries in use of the symbol table node at `address`.
pub(crate) fn entries<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    address: u64,
) -> Result<Span<'a, S>, S> {
    let mut buf = [0; NODE_HEAD as usize];
    let mut fields =
        file.fields(address, FieldSizes::new(NODE_HEAD, 0, 0), Structure::SymbolNode, &mut buf)?;
    fields.start(*b"SNOD", 1)?;
    let (_reserved, count) = (fields.u8(), fields.u16());
    fields.ensure(count.div_ceil(2) <= file.btree_k.group_leaf, Reason::NodeSize, count)?;
    let size = checked(SymbolEntry::size(file.context())) * count + NODE_HEAD;
    Ok(file.span(address, size, Structure::SymbolNode)?.skip(NODE_HEAD.into()))
}

pub(super) struct SymbolListing<'a, S: ?Sized> {
    symbols: Symbols<'a, S>,
    leaves: Leaves,
    /// The current leaf with its next child, and what is left of the current symbol table node.
    leaf: Option<(Node<'a, S>, u16)>,
    entries: Option<Span<'a, S>>,
    budget: Budget,
}

impl<'a, S: Source + ?Sized> SymbolListing<'a, S> {
    pub(super) fn new(file: &File<'a, S>, symbols: Symbols<'a, S>) -> Self {
        let leaves = Leaves::new(file, symbols.tree);
        Self { symbols, leaves, leaf: None, entries: None, budget: file.budget() }
    }

    #[inline]
    pub(super) fn next_entry(&mut self, file: &File<'a, S>) -> Result<Option<Span<'a, S>>, S> {
        let size = SymbolEntry::size(file.context()).into();
        loop {
            if let Some(entries) = self.entries.filter(|entries| !entries.is_empty()) {
                self.entries = Some(entries.skip(size));
                self.budget.charge(entries.up_to(size))?;
                return Ok(Some(entries.up_to(size)));
            }
            match &mut self.leaf {
                Some((leaf, child)) if *child < leaf.count => {
                    self.entries = Some(entries(file, leaf.pointer(file, *child)?)?);
                    *child = after(*child);
                }
                _ => match self.leaves.next(file)? {
                    Some(leaf) => self.leaf = Some((leaf, 0)),
                    None => return Ok(None),
                },
            }
        }
    }

    /// Names are charged too, or many entries could each make us scan one long name.
    #[inline]
    pub(super) fn link(
        &mut self,
        file: &File<'a, S>,
        entry: Span<'a, S>,
    ) -> Result<Link<'a, S>, S> {
        let link = self.symbols.link(file, entry);
        match &link {
            Ok(link) => {
                self.budget.charge(link.name)?;
                if let LinkTarget::Soft(path) = link.target {
                    self.budget.charge(path)?;
                }
            }
            Err(error) if error.format().is_some() => self.budget.charge(self.symbols.heap.data)?,
            Err(_) => {}
        }
        link
    }
}
