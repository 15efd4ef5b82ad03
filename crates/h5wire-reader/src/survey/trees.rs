//! Tours of B-trees, which go on behind a bad subtree.

use h5wire::internal::methods::*;
use h5wire::internal::{CHECKSUM_SIZE, after, checked};
use h5wire::{Reason, Structure};
use heapless::Vec;

use super::Survey;
use crate::btree::{v1, v2};
use crate::{Result, Source, Span};

/// What a tour of a version 1 tree meets, from left to right.
pub(super) enum Stop<'n, 'a, S: ?Sized> {
    /// A key of any node, in front of a child.
    Key(Span<'a, S>),
    /// The key behind a node's last child. It must lie behind all in that child, but binds nothing
    /// that follows, since a search for that never enters the node.
    ClosingKey(Span<'a, S>),
    /// The child of a leaf, behind the key that was met last.
    Child(&'n v1::Node<'a, S>, u16),
}

pub(super) type Guide<'g, 's, 'a, S, T> =
    &'g mut dyn FnMut(&mut Survey<'s, 'a, S>, T) -> Result<(), S>;

/// Each of two neighbours on a level that does not name the other, with what it names instead.
/// `None` is the end of the level.
pub(super) fn misnamed_siblings<'a, S: Source + ?Sized>(
    left: Option<v1::Node<'a, S>>,
    right: Option<v1::Node<'a, S>>,
) -> impl Iterator<Item = (v1::Node<'a, S>, Option<u64>)> {
    let claims = [
        left.map(|node @ v1::Node { siblings: [_, named], .. }| (node, named, right)),
        right.map(|node @ v1::Node { siblings: [named, _], .. }| (node, named, left)),
    ];
    claims.into_iter().flatten().filter_map(|(node, named, actual)| {
        (named != actual.map(|node| node.address)).then_some((node, named))
    })
}

impl<'s, 'a, S: Source + ?Sized> Survey<'s, 'a, S> {
    pub(super) fn btree1(
        &mut self,
        tree: v1::Tree,
        guide: &mut impl FnMut(&mut Self, Stop<'_, 'a, S>) -> Result<(), S>,
    ) -> Result<(), S> {
        let file = self.file;
        let mut stack = Vec::<(v1::Node<'a, S>, u32), { v1::MAX_LEVELS }>::new();
        // For each depth, the node that was entered last.
        let mut latest = Vec::<v1::Node<'a, S>, { v1::MAX_LEVELS }>::new();
        let mut entering = Some(tree.root(&file)?);
        loop {
            if let Some(node) = entering.take() {
                let room = file.span(node.address, tree.node_size(&file), Structure::BTree1Node)?;
                if !self.claim_node(room, node.entries) {
                    continue;
                }
                let left = latest.get(stack.len()).copied();
                self.neighbours(left, Some(node));
                match latest.get_mut(stack.len()) {
                    Some(left) => *left = node,
                    None => drop(latest.push(node)),
                }
                stack.push((node, 0)).ok();
            }
            let Some((node, next)) = stack.last_mut() else { break };
            let Some(index) = u16::try_from(*next).ok().filter(|&index| index <= node.count) else {
                stack.pop();
                continue;
            };
            *next = after(*next);
            let mut outcome = Ok(());
            // libhdf5 leaves the key of an empty tree unset.
            if node.count > 0 {
                let stop = if index < node.count { Stop::Key } else { Stop::ClosingKey };
                outcome = guide(self, stop(node.key(index)?));
            }
            self.report(outcome)?;
            if index < node.count && node.level > 0 {
                entering = self.report(tree.child(&file, node, index))?;
            } else if index < node.count {
                let outcome = guide(self, Stop::Child(node, index));
                self.report(outcome)?;
            }
        }
        latest.iter().for_each(|&last| self.neighbours(Some(last), None));
        Ok(())
    }

    /// A wrong sibling is a fault, and a missing one only odd.
    fn neighbours(&mut self, left: Option<v1::Node<'a, S>>, right: Option<v1::Node<'a, S>>) {
        for (node, named) in misnamed_siblings(left, right) {
            let offset = self.file.offset_of(node.address);
            let error = h5wire::Error::new(Structure::BTree1Node, Reason::BackPointer, offset);
            match named {
                Some(wrong) => self.sink.fault(error.with(wrong)),
                None => self.sink.oddity(error.with(u64::MAX)),
            }
        }
    }

    /// Claims the header of a version 2 tree, before anything in it is trusted.
    pub(super) fn btree2_header(&mut self, address: u64) -> Result<bool, S> {
        let size = v2::Tree::header_size(&self.file) + CHECKSUM_SIZE;
        self.claim_summed(self.file.span(address, size, Structure::BTree2Header)?)
    }

    /// Shows `guide` the records in order, and returns their number.
    pub(super) fn btree2(
        &mut self,
        tree: &v2::Tree,
        guide: Guide<'_, 's, 'a, S, Span<'a, S>>,
    ) -> Result<u64, S> {
        struct Open<'a, S: ?Sized> {
            node: v2::Node<'a, S>,
            /// Children and records in turn: an even step is a child.
            step: u32,
            expected_end: Option<u64>,
        }
        let file = self.file;
        let mut stack = Vec::<Open<'a, S>, { v2::MAX_LEVELS }>::new();
        let (mut entering, mut seen) = (tree.root, 0u64);
        loop {
            if let Some(pointer) = entering.take() {
                let room = file.span(pointer.address, tree.node_size, Structure::BTree2Node);
                let node = tree.node(&file, pointer, false).and_then(|node| Ok((node, room?)));
                if let Some((node, room)) = self.report(node)?
                    && self.claim_node(room, node.span)
                {
                    self.checksum(node.span)?;
                    let expected_end = (checked(seen) + pointer.total).get();
                    stack.push(Open { node, step: 0, expected_end }).ok();
                } else {
                    seen = seen.saturating_add(pointer.total);
                }
            }
            let Some(Open { node, step, expected_end }) = stack.last_mut() else { return Ok(seen) };
            let (index, is_record) = (u16::try_from(*step / 2).unwrap_or(u16::MAX), *step % 2 == 1);
            *step = after(*step);
            if is_record && index == node.count {
                self.require(
                    node.span,
                    *expected_end == Some(seen),
                    Reason::IndexCount,
                    node.count,
                );
                stack.pop();
            } else if is_record {
                seen = seen.saturating_add(1);
                let outcome = guide(self, node.record(index)?);
                self.report(outcome)?;
            } else if node.level > 0 {
                entering = self.report(tree.pointer(&file, node, index))?;
            }
        }
    }
}
