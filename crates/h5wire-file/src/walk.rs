//! Every link below a group.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;

use crate::graph::{Graph, Step};
use crate::location::Location;
use crate::{Error, ErrorKind, File, Link, LinkTarget, Object, ObjectKind, Order, Result, Text};

/// How many external links may lie on the way to a group. Each holds a file open.
const MAX_EXTERNAL_DEPTH: usize = 16;

/// Gives every link below a group, depth first. See [`Group::walk`](crate::Group::walk).
///
/// It follows hard links only, and enters each group once. An entry that is damaged is followed
/// by its error, and the walk goes on behind it.
#[derive(Debug)]
#[must_use]
pub struct Walk {
    /// The first is where the walk started, and each other lies behind an external link.
    stages: Vec<Stage>,
    /// The node of the last stage whose links are yet to be listed, with its object if that was opened.
    unlisted: Option<(usize, Option<Object>)>,
    /// If external links are followed, the objects so far, by their file's name and their address.
    met: Option<BTreeSet<(Text, u64)>>,
    errors: VecDeque<Error>,
    order: Order,
    max_depth: usize,
    /// Whether damage may have hidden a link.
    #[cfg(feature = "std")]
    has_met_damage: bool,
}

/// The part of a walk that stays in one file.
#[derive(Debug)]
struct Stage {
    file: File,
    graph: Graph,
    /// Of each node.
    depths: Vec<usize>,
}

impl Stage {
    fn new(file: File, address: u64, path: &[u8], depth: usize) -> Self {
        let mut graph = Graph::new(file.reader().data_size());
        graph.add_start(address, path.strip_suffix(b"/").unwrap_or(path));
        Self { file, graph, depths: [depth].into() }
    }
}

/// A link that a [`Walk`] has come to.
#[derive(Clone, Debug)]
pub struct Entry {
    file: File,
    path: Text,
    link: Link,
    group_address: u64,
    depth: usize,
    is_repeat: bool,
    opened: Option<Object>,
}

impl Walk {
    pub(crate) fn new(file: File, address: u64, path: &[u8]) -> Self {
        let (stages, unlisted) = ([Stage::new(file, address, path, 0)].into(), Some((0, None)));
        let (errors, order) = Default::default();
        Self {
            stages,
            unlisted,
            met: None,
            errors,
            order,
            max_depth: usize::MAX,
            #[cfg(feature = "std")]
            has_met_damage: false,
        }
    }

    /// Also follows external links, through the file's [`Resolver`](crate::Resolver).
    pub fn follow_external(self) -> Self {
        let start = self.stages.iter().map(|it| (it.file.name().clone(), it.graph.address(0)));
        Self { met: Some(start.collect()), ..self }
    }

    /// Sets the order within each group, which is by name unless this is called.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Goes no deeper than this. At 1, the walk gives the links of its own group.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    fn enter(&mut self, node: usize, opened: Option<Object>) -> Result<()> {
        let Some(Stage { file, graph, depths }) = self.stages.last_mut() else { return Ok(()) };
        let object = match opened {
            Some(object) => object,
            None => Object::open(file, graph.address(node), graph.path(node, None, usize::MAX))?,
        };
        if depths.get(node).is_some_and(|&depth| depth < self.max_depth) {
            let mut failed = |error: Error| self.errors.push_back(error.about(object.path()));
            let mut links = object.list(graph, &mut failed);
            self.order.sort(&mut links);
            graph.enter_first(node, links);
        }
        Ok(())
    }

    /// Ends a stage. One that has salvaged a whole file looks for what it could not reach.
    fn leave(&mut self) {
        let _left = self.stages.pop();
        #[cfg(feature = "std")]
        if let Some(Stage { file, graph, .. }) = _left
            && self.has_met_damage
            && self.stages.is_empty()
            && self.max_depth == usize::MAX
            && file.is_salvaging()
            && graph.address(0) == file.superblock().root_address()
        {
            self.errors.extend(crate::salvage::report_unlinked(&file, &graph).err());
        }
    }

    /// The next link, with the node that it is the first to reach.
    fn step(&mut self) -> Option<(Entry, Option<usize>)> {
        loop {
            let Stage { file, graph, depths } = self.stages.last_mut()?;
            let Some(step) = graph.step() else {
                self.leave();
                continue;
            };
            let (new_node, Step { parent, link, node, is_new }) = (step.new_node(), step);
            let path = graph.path(parent, Some(link.name()), usize::MAX);
            let depth = depths.get(parent).map_or(0, |depth| depth.saturating_add(1));
            depths.extend(new_node.map(|_| depth));
            let (file, group_address, is_repeat) =
                (file.clone(), graph.address(parent), node.is_some() && !is_new);
            return Some((
                Entry { file, path, link, group_address, depth, is_repeat, opened: None },
                new_node,
            ));
        }
    }

    /// Whether another stage came to the object first.
    fn was_met(&mut self, object: &Object) -> bool {
        self.met.as_mut().is_some_and(|met| !met.insert(object.identity()))
    }

    fn cross(&mut self, entry: &mut Entry) -> Result<()> {
        let object = entry.opened.insert(entry.object()?);
        entry.is_repeat = self.was_met(object);
        if object.kind() == ObjectKind::Group && !entry.is_repeat {
            if self.stages.len() > MAX_EXTERNAL_DEPTH {
                let message =
                    format_args!("external links nest more than {MAX_EXTERNAL_DEPTH} deep");
                return Err(Error::new(ErrorKind::LimitExceeded, message).about(&entry.path));
            }
            self.stages.push(Stage::new(
                object.file().clone(),
                object.address(),
                &entry.path,
                entry.depth,
            ));
            self.unlisted = Some((0, Some(object.clone())));
        }
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Result<Entry>> {
        if let Some((node, opened)) = self.unlisted.take()
            && let Err(error) = self.enter(node, opened)
        {
            self.errors.push_back(error);
        }
        if let Some(error) = self.errors.pop_front() {
            #[cfg(feature = "std")]
            if error.kind() == ErrorKind::Corrupt {
                self.has_met_damage = true;
            }
            return Some(Err(error));
        }
        let Some((mut entry, new_node)) = self.step() else {
            return self.errors.pop_front().map(Err);
        };
        if let Some(node) = new_node {
            // A failure is met again when the node is entered.
            entry.opened = entry.object().ok();
            entry.is_repeat = entry.opened.as_ref().is_some_and(|object| self.was_met(object));
            if !entry.is_repeat
                && entry.opened.as_ref().is_none_or(|it| it.kind() == ObjectKind::Group)
            {
                self.unlisted = Some((node, entry.opened.clone()));
            }
        } else if self.met.is_some()
            && matches!(entry.link.target(), LinkTarget::External { .. })
            && let Err(error) = self.cross(&mut entry)
        {
            self.errors.push_back(error);
        }
        Some(Ok(entry))
    }
}

impl Entry {
    /// The path of the link.
    pub fn path(&self) -> &Text {
        &self.path
    }

    /// The link's name and target.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// How many links lie between the walk's group and here, this one included.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether this link was followed to an object that the walk has met before.
    pub fn is_repeat(&self) -> bool {
        self.is_repeat
    }

    fn group_path(&self) -> Text {
        self.path.strip_suffix(&**self.link.name()).unwrap_or_default().into()
    }

    /// The object that the link leads to. A link that is not hard is followed.
    pub fn object(&self) -> Result<Object> {
        match (&self.opened, self.link.target()) {
            (Some(object), _) => Ok(object.clone()),
            (None, &LinkTarget::Hard(address)) => {
                Object::open(&self.file, address, self.path.clone())
            }
            _ => {
                let (address, path) = (self.group_address, self.group_path());
                Location { file: self.file.clone(), address, path }.follow(self.link.name())?.open()
            }
        }
    }
}
