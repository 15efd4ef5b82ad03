//! The objects that were met, and the path by which each was first reached.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::limits::MAX_TEXT_BYTES;

/// An object, in the order of discovery.
pub(crate) struct Node {
    pub(crate) address: u64,
    /// The group that links to it. Without one, `name` is the whole path.
    parent: Option<usize>,
    name: String,
    /// The hard links and shared-message pointers that lead to it.
    pub(crate) uses: u64,
    /// The link count in its header, once that was read.
    pub(crate) stated_uses: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Objects {
    pub(crate) nodes: Vec<Node>,
    by_address: BTreeMap<u64, usize>,
}

impl Objects {
    pub(crate) fn contains(&self, address: u64) -> bool {
        self.by_address.contains_key(&address)
    }

    /// Counts a use of the object at `address`. If it is new, it is named and queued.
    pub(crate) fn reach(&mut self, address: u64, parent: Option<usize>, name: &[u8]) {
        let index = self.by_address.get(&address).copied().unwrap_or(self.nodes.len());
        match self.nodes.get_mut(index) {
            Some(node) => node.uses = node.uses.saturating_add(1),
            None => {
                self.by_address.insert(address, index);
                self.nodes.push(Node {
                    address,
                    parent,
                    name: text(name),
                    uses: 1,
                    stated_uses: None,
                });
            }
        }
    }

    /// As `reach`, for an object that may have no path.
    pub(crate) fn reach_unnamed(&mut self, address: u64) {
        self.reach(address, None, format!("@{address}").as_bytes());
    }

    /// The path of an object, or of its link `name`.
    pub(crate) fn path(&self, index: usize, link: Option<&[u8]>) -> String {
        let link = link.map(text);
        let mut names: Vec<&str> = link.as_deref().into_iter().collect();
        let (mut next, mut len) = (Some(index), link.as_deref().map_or(0, str::len));
        while let Some(node) = next.and_then(|index| self.nodes.get(index)) {
            len = len.saturating_add(node.name.len()).saturating_add(1);
            if len > MAX_TEXT_BYTES && !names.is_empty() {
                names.push("…");
                break;
            }
            names.push(&node.name);
            next = node.parent;
        }
        names.reverse();
        if names == [""] { "/".into() } else { names.join("/") }
    }
}

/// Text from the file, for a report.
pub(crate) fn text(bytes: &[u8]) -> String {
    let mut text =
        String::from_utf8_lossy(bytes.get(..MAX_TEXT_BYTES).unwrap_or(bytes)).into_owned();
    if bytes.len() > MAX_TEXT_BYTES {
        text.push('…');
    }
    text
}
