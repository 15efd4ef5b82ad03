//! Links and attributes in the order of their names, in bounded memory.

use anyhow::Result;

use crate::input::{Attribute, LinkTarget, Object, ReadError, Span};

/// The memory for items that are sorted and not yet given out.
pub const SORTING_ROOM: usize = 128 << 20;
const LEAST_ROOM: usize = 512;

type Unread<'a, T> = Box<dyn Iterator<Item = Result<(Span<'a>, T), ReadError>> + 'a>;

/// Yields each item with its name. More than fit in the room come in sorted batches.
pub struct Sorted<'a, T> {
    unread: Option<Unread<'a, T>>,
    /// The next item is last.
    batch: Vec<(Vec<u8>, T)>,
    held: usize,
    room: usize,
}

pub fn links<'a>(group: &Object<'a>) -> Result<Sorted<'a, LinkTarget<'a>>> {
    let links = group.links()?.map(|link| link.map(|link| (link.name(), link.target())));
    Ok(Sorted::new(Box::new(links)))
}

pub fn attributes<'a>(object: &Object<'a>) -> Result<Sorted<'a, Attribute<'a>>> {
    let attributes = object.attributes()?.map(|found| found.map(|it| (it.name(), it)));
    Ok(Sorted::new(Box::new(attributes)))
}

impl<'a, T> Sorted<'a, T> {
    fn new(unread: Unread<'a, T>) -> Self {
        Self { unread: Some(unread), batch: Vec::new(), held: 0, room: SORTING_ROOM }
    }

    pub fn within(self, room: usize) -> Self {
        Self { room: room.max(LEAST_ROOM), ..self }
    }

    /// The memory that the current batch takes.
    pub fn held(&self) -> usize {
        self.held
    }

    /// After an error, this can be called again and goes on behind it.
    fn fill(&mut self) -> Result<()> {
        while self.held < self.room {
            let Some((name, item)) = self.unread.as_mut().and_then(Iterator::next).transpose()?
            else {
                self.unread = None;
                break;
            };
            let name = name.to_vec()?;
            self.held += size_of::<(Vec<u8>, T)>() + name.len();
            self.batch.push((name, item));
        }
        self.batch.sort_unstable_by(|(left, _), (right, _)| right.cmp(left));
        Ok(())
    }
}

impl<T> Iterator for Sorted<'_, T> {
    type Item = Result<(Vec<u8>, T)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.unread.is_some()
            && self.held < self.room
            && let Err(error) = self.fill()
        {
            return Some(Err(error));
        }
        let item = self.batch.pop();
        if self.batch.is_empty() {
            (self.batch, self.held) = (Vec::new(), 0);
        }
        item.map(Ok)
    }
}

#[cfg(test)]
mod tests {
    use h5wire_reader::FileSource;

    use super::*;
    use crate::input::File;

    #[test]
    fn batches_lose_no_link() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/groups_dense.h5");
        let source = FileSource::open(path).unwrap();
        let root = File::open(&source).unwrap().root().unwrap();
        let groups = links(&root).unwrap().map(|link| root.get(link.unwrap().0).unwrap());
        let group = groups.max_by_key(|group| group.links().map_or(0, Iterator::count)).unwrap();
        let names = |room| -> Vec<_> {
            links(&group).unwrap().within(room).map(|link| link.unwrap().0).collect()
        };
        let (whole, mut batched) = (names(SORTING_ROOM), names(LEAST_ROOM));
        assert!(whole.is_sorted() && !batched.is_sorted());
        batched.sort();
        assert_eq!(whole, batched);
    }
}
