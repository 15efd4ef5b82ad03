//! The one walk of the object graph, which listings and the validator drive.
//!
//! The driver takes a [step](Graph::step), opens the object if it is new, and enters a group's
//! links: first in the queue to go depth first, or last to go breadth first. With the links
//! `/a`, `/a/x`, `/b`, and `/b/up` back to the root:
//!
//! ```text
//! depth first:    /a  /a/x  /b  /b/up        The root is node 0, so /b/up gives no new node,
//! breadth first:  /a  /b  /a/x  /b/up        and that ends the cycle.
//! ```
//!
//! A node keeps only its own name and its parent, so deep nesting takes linear memory.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::{Error, Reason};
use h5wire_reader::{Object, ObjectKind, Result, Source};

use crate::heap::{FIRST_DECODED, decoded_allowance};
use crate::link::LinkMethods;
use crate::{Link, LinkTarget, Text};

/// No link takes less of a file besides its text: a version, flags, a length and an address.
const LEAST_LINK_SIZE: u8 = 5;

/// Room for this many bytes spares most paths a second allocation.
const USUAL_PATH_SIZE: usize = 56;

/// An object that was reached.
#[derive(Debug)]
pub struct Node {
    /// Of its header.
    pub address: u64,
    /// How many links led to it, and how often it was a start.
    pub uses: u64,
    /// The group that links to it. Without one, `name` is the whole path.
    parent: Option<usize>,
    name: Text,
    path_size: u64,
}

/// A link that the walk has come to.
#[derive(Debug)]
pub struct Step {
    /// The node of the group that has it.
    pub parent: usize,
    /// The link.
    pub link: Link,
    /// For a hard link, the node of its object.
    pub node: Option<usize>,
    /// Whether no earlier link led there.
    pub is_new: bool,
}

impl Step {
    /// The node that this link is the first to reach.
    pub fn new_node(&self) -> Option<usize> {
        self.node.filter(|_| self.is_new)
    }
}

/// The objects that were reached, and the links that are still to follow.
#[derive(Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    by_address: BTreeMap<u64, usize>,
    /// Each group's node, with what is left of its links.
    queue: VecDeque<(usize, alloc::vec::IntoIter<Link>)>,
    /// Valid links lie apart, so together they fit the file. Groups that share theirs do not.
    bytes_left: u64,
    /// The same for links in filtered heaps, which can outgrow the file.
    decoded_bytes_left: u64,
}

impl Graph {
    /// A walk over a file of this size.
    pub fn new(file_size: u64) -> Self {
        Self {
            bytes_left: file_size,
            decoded_bytes_left: decoded_allowance(file_size),
            ..Self::default()
        }
    }

    /// The objects, in the order that they were reached.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The address of a node's object.
    pub fn address(&self, node: usize) -> u64 {
        self.nodes.get(node).map_or(u64::MAX, |node| node.address)
    }

    /// The bytes of the names in a node's path.
    pub fn path_size(&self, node: usize) -> u64 {
        self.nodes.get(node).map_or(0, |node| node.path_size)
    }

    /// The node of an object that was reached.
    pub fn find(&self, address: u64) -> Option<usize> {
        self.by_address.get(&address).copied()
    }

    /// Reaches an object by no link. If it is new, `path` names it; the root's is empty.
    pub fn add_start(&mut self, address: u64, path: &[u8]) -> usize {
        self.reach(address, None, path)
    }

    /// The links of an object, as they are stored. Those that are damaged go to `fault`.
    pub fn list<S: Source + ?Sized>(
        &mut self,
        object: &Object<'_, S>,
        fault: &mut dyn FnMut(Error),
    ) -> Result<Vec<Link>, S> {
        let mut links = Vec::new();
        if object.kind() != ObjectKind::Group {
            return Ok(links);
        }
        for stored in object.links()? {
            match stored.and_then(Link::read) {
                Ok(link) => {
                    let too_many = link.name_error(Reason::Cycle);
                    let budget = match too_many.offset() {
                        FIRST_DECODED.. => &mut self.decoded_bytes_left,
                        _ => &mut self.bytes_left,
                    };
                    let left = (checked(*budget) - link.text_size() - LEAST_LINK_SIZE).get();
                    *budget = left.unwrap_or(0);
                    left.ok_or(too_many)?;
                    links.push(link);
                }
                Err(h5wire_reader::Error::Format(error)) => fault(error),
                Err(device) => return Err(device),
            }
        }
        Ok(links)
    }

    /// Makes the links of the group at `node` come next.
    pub fn enter_first(&mut self, node: usize, links: Vec<Link>) {
        self.queue.push_front((node, links.into_iter()));
    }

    /// Makes the links of the group at `node` come behind all others.
    pub fn enter_last(&mut self, node: usize, links: Vec<Link>) {
        self.queue.push_back((node, links.into_iter()));
    }

    /// Follows the next link.
    pub fn step(&mut self) -> Option<Step> {
        let (parent, link) = loop {
            let (parent, links) = self.queue.front_mut()?;
            match links.next() {
                Some(link) => break (*parent, link),
                None => self.queue.pop_front(),
            };
        };
        let known = self.nodes.len();
        let node = match *link.target() {
            LinkTarget::Hard(address) => Some(self.reach(address, Some(parent), link.name())),
            _ => None,
        };
        Some(Step { parent, link, node, is_new: node == Some(known) })
    }

    /// The path by which a node was first reached, or that of its link `name`. One of more than
    /// `most` bytes loses its first groups to `…`.
    pub fn path(&self, node: usize, name: Option<&[u8]>, most: usize) -> Text {
        // A node knows only its parent, so the path is written backwards and then turned.
        let mut path = Vec::with_capacity(USUAL_PATH_SIZE);
        path.extend(name.unwrap_or_default().iter().rev());
        let (mut next, mut has_part) = (Some(node), name.is_some());
        while let Some(node) = next.and_then(|index| self.nodes.get(index)) {
            let is_cut = has_part && path.len().saturating_add(node.name.len()) >= most;
            path.extend(has_part.then_some(b'/'));
            path.extend(if is_cut { "…".as_bytes() } else { &node.name }.iter().rev());
            (next, has_part) = (node.parent.filter(|_| !is_cut), true);
        }
        path.reverse();
        if path.is_empty() { "/".into() } else { path.into() }
    }

    fn reach(&mut self, address: u64, parent: Option<usize>, name: &[u8]) -> usize {
        let index = *self.by_address.entry(address).or_insert(self.nodes.len());
        match self.nodes.get_mut(index) {
            Some(node) => node.uses = node.uses.saturating_add(1),
            None => {
                let above = parent.map_or(0, |parent| self.path_size(parent));
                let path_size = above.saturating_add(name.len() as u64);
                self.nodes.push(Node { address, uses: 1, parent, name: name.into(), path_size });
            }
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_loses_its_first_groups() {
        let mut graph = Graph::new(0);
        let root = graph.add_start(0, b"");
        let outer = graph.reach(1, Some(root), b"outer");
        let inner = graph.reach(2, Some(outer), b"inner");
        assert_eq!([graph.path(root, None, 0), graph.path(root, Some(b"x"), 2)], ["/", "/x"]);
        let cut = [14, 13, 12, 0].map(|most| graph.path(inner, Some(b"x"), most));
        assert_eq!(cut, ["/outer/inner/x", "…/outer/inner/x", "…/inner/x", "…/x"]);
        assert_eq!(graph.path(inner, None, 0), "…/inner");
    }
}
