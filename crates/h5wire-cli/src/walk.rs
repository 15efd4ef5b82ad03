//! A depth-first walk over links, in the order of their names.

use std::collections::HashSet;

use anyhow::{Context, Result};

use crate::input::{LinkTarget, Object, path_text};
use crate::sorted::{self, SORTING_ROOM, Sorted};

struct OpenGroup<'a> {
    links: Sorted<'a, LinkTarget<'a>>,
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
            above.map_or(SORTING_ROOM, |above| above.spare.saturating_sub(above.links.held()));
        let links = sorted::links(group)?.within(spare / 2);
        self.open.push(OpenGroup { links, path_len: self.path.len(), spare });
        Ok(())
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Result<LinkTarget<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let group = self.open.last_mut()?;
            self.path.truncate(group.path_len);
            match group.links.next() {
                Some(Ok((name, target))) => {
                    self.path.push(b'/');
                    self.path.extend(name);
                    return Some(Ok(target));
                }
                Some(Err(error)) => return Some(Err(error).context(path_text(&self.path))),
                None => self.open.pop(),
            };
        }
    }
}
