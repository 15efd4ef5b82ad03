//! The links that are left of a group whose index or heap is damaged.
//!
//! A deleted link can stay in its heap, so bytes that look like a link are not enough. Each is
//! given only if the group's own structures vouch for it.

use h5wire::internal::{SymbolCache, SymbolEntry, checked};
use h5wire::message::{DenseStorage, SymbolTable};
use h5wire::{Reason, Structure};

use super::Survey;
use super::trees::Stop;
use crate::btree::v1::Tree;
use crate::group::LinkStorage;
use crate::group::dense::{LINKS, ORDERED_LINKS, RecordLayout};
use crate::group::symbols::{self, Symbols};
use crate::heap::fractal::{FractalHeap, HeapBlock};
use crate::heap::local::LocalHeap;
use crate::{Error, File, Link, LinkTarget, Object, Result, Source, Span};

/// After this many names with no end, a local heap is given up. A cut leaves one.
const MAX_FAILED_SEARCHES: u8 = 8;

/// Receives the links that [`Survey::surviving_links`] finds.
pub trait Survivors<'a, S: Source + ?Sized> {
    /// A link, which can be given more than once.
    fn link(&mut self, link: Link<'a, S>) -> Result<(), S>;

    /// A hard link whose name is lost. The file has its entry at `offset`.
    fn nameless(&mut self, address: u64, offset: u64);

    /// Takes this many bytes from the work that is allowed, unless less is left.
    fn spend(&mut self, bytes: u64) -> bool;

    /// Keeps what the check of a heap block found, by its offset and its start in the heap.
    fn verdict(&mut self, block: (u64, u64)) -> &mut Option<h5wire::Result<()>>;
}

type Found<'f, 'a, S> = &'f mut dyn Survivors<'a, S>;

impl<'a, S: Source + ?Sized> Survey<'_, 'a, S> {
    /// Finds what it can of links that are not in the group's header.
    pub fn surviving_links(
        mut self,
        group: &Object<'a, S>,
        found: Found<'_, 'a, S>,
    ) -> Result<(), S> {
        self.file = self.file.trusting();
        let outcome = match group.link_storage()? {
            LinkStorage::Symbols(table) => self.surviving_symbols(table, found),
            LinkStorage::Compact => Ok(()),
            LinkStorage::Dense(storage) => self.surviving_dense(storage, found),
        };
        self.report(outcome).map(drop)
    }

    /// An entry has its object's address, so it needs the heap only for its name.
    fn surviving_symbols(&mut self, table: SymbolTable, found: Found<'_, 'a, S>) -> Result<(), S> {
        let file = self.file;
        let (tree, size) = (Tree::of_group(&file, table.btree), SymbolEntry::size(file.context()));
        let heap = self.report(LocalHeap::open_cut(&file, table.heap))?;
        let mut names = heap.map(|heap| Symbols { tree, heap });
        let mut searches = 0..MAX_FAILED_SEARCHES;
        self.btree1(tree, &mut |survey, stop| {
            let Stop::Child(leaf, index) = stop else { return Ok(()) };
            let mut entries = symbols::entries(&file, leaf.pointer(&file, index)?)?;
            let is_new = survey.claim(entries);
            while let Some(entry) = entries.get(0, size).filter(|_| is_new) {
                entries = entries.skip(size.into());
                let link = names.as_ref().map(|names| names.link(&file, entry)).transpose();
                if let Some(Some(link)) = survey.report(link)? {
                    found.link(link)?;
                    continue;
                }
                // Unless the name is empty, the search for its end may have passed over the heap.
                if let Some(Symbols { heap, .. }) = names
                    && let Some(first) = heap.data.get(entry.uint(0, file.length_size())?, 1)
                    && first.uint(0, 1)? != 0
                    && (searches.next().is_none() || !found.spend(heap.data.len()))
                {
                    names = None;
                }
                let mut buf = [0; SymbolEntry::MAX_SIZE];
                if let Ok(parsed) =
                    SymbolEntry::parse(entry.load(&mut buf)?, file.context_of(entry))
                    && !matches!(parsed.cache, SymbolCache::SoftLink(_))
                    && let Some(address) = parsed.address
                {
                    found.nameless(address, entry.offset());
                }
            }
            Ok(())
        })
    }

    fn surviving_dense(&mut self, storage: DenseStorage, found: Found<'_, 'a, S>) -> Result<(), S> {
        let file = self.file.verifying();
        let heap = FractalHeap::open(&file, storage.heap)?;
        for (layout, index) in
            [(&LINKS, Some(storage.name_index)), (&ORDERED_LINKS, storage.order_index)]
        {
            let outcome = index.map_or(Ok(()), |index| self.indexed(&heap, layout, index, found));
            self.report(outcome)?;
        }
        // Without an index, only the count can show that no link in the heap was deleted.
        let count = each_in_heap(&file, &heap, found, |_, _| Ok(()))?;
        if count == heap.managed_count(&file)? {
            each_in_heap(&file, &heap, found, |found, link| found.link(link))?;
        }
        Ok(())
    }

    /// A record is believed even in a damaged node, if its key fits the link that it points to.
    fn indexed(
        &mut self,
        heap: &FractalHeap,
        layout: &RecordLayout,
        index: u64,
        found: Found<'_, 'a, S>,
    ) -> Result<(), S> {
        let file = self.file.verifying();
        let mut guide = |_: &mut Self, record| {
            let body = layout.body(&file, record, |id| {
                heap.object(&file, id, |offset| locate(&file, heap, offset, found))
            })?;
            record.ensure(found.spend(body.len()), Reason::Cycle, 0u8)?;
            let link = Link::parse(&file, body)?;
            let key = match layout.is_by_name() {
                true => Some(link.name().hash()?.into()),
                false => link.creation_index(),
            };
            if key == Some(layout.key(record)?) { found.link(link) } else { Ok(()) }
        };
        self.btree2(&layout.open(&self.file, index)?, &mut guide).map(drop)
    }
}

/// The block that holds `offset`. Each block on the way is checked once.
fn locate<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    heap: &FractalHeap,
    offset: u64,
    found: Found<'_, 'a, S>,
) -> Result<HeapBlock<'a, S>, S> {
    heap.locate(file, offset, &mut |block, start| {
        let key = (block.offset(), start);
        if let Some(verdict) = *found.verdict(key) {
            return Ok(verdict?);
        }
        block.ensure(found.spend(block.len()), Reason::Cycle, 0u8)?;
        let outcome = heap.check(file, block, start);
        *found.verdict(key) = match &outcome {
            Ok(()) => Some(Ok(())),
            Err(Error::Format(fault)) => Some(Err(*fault)),
            Err(Error::Device(_)) => None,
        };
        outcome
    })
}

/// Counts the links in a heap whose blocks each hold links with no gap, and then only zeros.
fn each_in_heap<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    heap: &FractalHeap,
    found: Found<'_, 'a, S>,
    each: impl Fn(Found<'_, 'a, S>, Link<'a, S>) -> Result<(), S>,
) -> Result<u64, S> {
    let (mut mark, mut count) = (0, checked(0));
    while mark != u64::MAX {
        let block = locate(file, heap, mark, found)?;
        mark = block.end;
        let Some(block) = block.span else { continue };
        let mut rest = block.skip(heap.direct_head_size(file).or_max());
        // A link starts with its version, which is not 0.
        while !rest.is_empty() && rest.uint(0, 1)? != 0 {
            let link = Link::parse(file, rest)?;
            rest = rest.skip(end_of(file, link).abs_diff(rest.offset()));
            count = count + 1;
            each(found, link)?;
        }
        while !rest.is_empty() {
            let mut buf = [0; 64];
            let bytes = rest.head(&mut buf)?;
            let is_unused = bytes.iter().all(|&byte| byte == 0);
            rest.named(Structure::HeapDirectBlock).ensure(is_unused, Reason::HeapObject, 0u8)?;
            rest = rest.skip(bytes.len() as u64);
        }
    }
    Ok(count.or_max())
}

/// The offset behind a link's message.
fn end_of<S: Source + ?Sized>(file: &File<'_, S>, link: Link<'_, S>) -> u64 {
    let (last, behind): (Span<'_, S>, u8) = match link.target() {
        LinkTarget::Hard(_) => (link.name(), file.address_size()),
        LinkTarget::Soft(path) => (path, 0),
        LinkTarget::External { path, .. } => (path, 1),
        LinkTarget::User { data, .. } => (data, 0),
    };
    (checked(last.offset()) + last.len() + behind).or_max()
}
