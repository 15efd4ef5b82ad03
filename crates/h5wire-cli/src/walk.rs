//! A depth-first walk over links, in the order of their names.

use std::collections::HashSet;

use anyhow::{Context, Result};
use h5wire_reader::{FileSource, LinkTarget, Links};

use crate::input::{Object, path_text};

/// The memory for links that are sorted and not yet visited, in all open groups together.
const SORTING_ROOM: usize = 128 << 20;
/// What a group may use when the groups above it have taken all that.
const LEAST_ROOM: usize = 512;

pub struct Link<'a> {
    pub name: Vec<u8>,
    pub target: LinkTarget<'a, FileSource>,
}

impl Link<'_> {
    fn cost(&self) -> usize {
        size_of::<Self>() + self.name.len()
    }
}

/// One group's links. Those of a group too large for the room come in sorted batches.
pub struct Sorted<'a> {
    unread: Option<Box<Links<'a, FileSource>>>,
    /// The next link is last.
    batch: Vec<Link<'a>>,
    held: usize,
    room: usize,
}

impl<'a> Sorted<'a> {
    pub fn new(group: &Object<'a>) -> Result<Self> {
        let unread = Some(Box::new(group.links()?));
        Ok(Self { unread, batch: Vec::new(), held: 0, room: SORTING_ROOM / 2 })
    }

    /// After an error, this can be called again and goes on behind it.
    fn try_next(&mut self) -> Result<Option<Link<'a>>> {
        let is_filling = self.batch.is_empty() || self.held < self.room;
        if is_filling && let Some(links) = &mut self.unread {
            while self.held < self.room {
                let Some(link) = links.next().transpose()? else {
                    self.unread = None;
                    break;
                };
                let link = Link { name: link.name().to_vec()?, target: link.target() };
                self.held += link.cost();
                self.batch.push(link);
            }
            self.batch.sort_unstable_by(|a, b| b.name.cmp(&a.name));
        }
        let link = self.batch.pop();
        if self.batch.is_empty() {
            self.held = 0;
        }
        Ok(link)
    }
}

impl<'a> Iterator for Sorted<'a> {
    type Item = Result<Link<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().transpose()
    }
}

struct OpenGroup<'a> {
    links: Sorted<'a>,
    path_len: usize,
    /// The sorting room that the groups above left.
    spare: usize,
}

/// Yields the links of the groups that the caller [enters](Self::enter).
pub struct Walk<'a> {
    open: Vec<OpenGroup<'a>>,
    seen: HashSet<u64>,
    path: Vec<u8>,
}

impl<'a> Walk<'a> {
    pub fn new(path: Vec<u8>) -> Self {
        Self { open: Vec::new(), seen: HashSet::new(), path }
    }

    /// The path of the link that was given last.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// Whether this is the first call with `address`.
    pub fn is_new(&mut self, address: u64) -> bool {
        self.seen.insert(address)
    }

    /// Makes the links of `group`, which is at the current path, come next.
    pub fn enter(&mut self, group: &Object<'a>) -> Result<()> {
        let above = self.open.last();
        let spare =
            above.map_or(SORTING_ROOM, |above| above.spare.saturating_sub(above.links.held));
        let links = Sorted { room: (spare / 2).max(LEAST_ROOM), ..Sorted::new(group)? };
        self.open.push(OpenGroup { links, path_len: self.path.len(), spare });
        Ok(())
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Result<LinkTarget<'a, FileSource>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let group = self.open.last_mut()?;
            self.path.truncate(group.path_len);
            match group.links.next() {
                Some(Ok(link)) => {
                    self.path.push(b'/');
                    self.path.extend(link.name);
                    return Some(Ok(link.target));
                }
                Some(Err(error)) => return Some(Err(error).context(path_text(&self.path))),
                None => self.open.pop(),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::File;

    #[test]
    fn batches_lose_no_link() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/groups_dense.h5");
        let source = FileSource::open(path).unwrap();
        let root = File::open(&source).unwrap().root().unwrap();
        let groups = Sorted::new(&root).unwrap().map(|link| root.get(link.unwrap().name).unwrap());
        let group = groups.max_by_key(|group| group.links().map_or(0, Iterator::count)).unwrap();
        let names = |room| -> Vec<_> {
            Sorted { room, ..Sorted::new(&group).unwrap() }.map(|link| link.unwrap().name).collect()
        };
        let (whole, mut batched) = (names(SORTING_ROOM), names(LEAST_ROOM));
        assert!(whole.is_sorted() && !batched.is_sorted());
        batched.sort();
        assert_eq!(whole, batched);
    }
}
