//! The fetched bytes, in pages.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use h5wire_reader::internal::Extent;

const PAGE_LEN: usize = 4096;
pub(super) const PAGE: u64 = PAGE_LEN as u64;

/// The numbers of the pages that a range touches, in a file of this size.
pub(super) fn pages_of(Extent { offset, len }: Extent, size: u64) -> Range<u64> {
    let end = offset.saturating_add(len).min(size);
    if offset < end { offset / PAGE..end.div_ceil(PAGE) } else { 0..0 }
}

struct Page {
    number: u64,
    bytes: Vec<u8>,
    /// The last pass that needed it.
    pass: u64,
}

pub(super) struct Pages {
    pub(super) file_size: u64,
    /// The most pages that are kept.
    pub(super) capacity: u64,
    /// How many the current pass needs.
    pub(super) pinned: u64,
    pass: u64,
    slots: Vec<Page>,
    by_number: BTreeMap<u64, usize>,
    /// The slot that was found last, which most reads are of.
    latest: usize,
}

impl Pages {
    pub(super) fn new(file_size: u64, memory: u64) -> Self {
        let (slots, by_number) = Default::default();
        Self { file_size, capacity: memory / PAGE, pinned: 0, pass: 1, slots, by_number, latest: 0 }
    }

    pub(super) fn in_file(&self) -> u64 {
        self.file_size.div_ceil(PAGE)
    }

    pub(super) fn holds(&self, number: u64) -> bool {
        self.by_number.contains_key(&number)
    }

    /// The page's bytes. One that is pinned stays for the next pass.
    pub(super) fn get(&mut self, number: u64, pins: bool) -> Option<&[u8]> {
        if self.slots.get(self.latest).is_none_or(|page| page.number != number) {
            self.latest = *self.by_number.get(&number)?;
        }
        let page = self.slots.get_mut(self.latest)?;
        if pins && page.pass != self.pass {
            (page.pass, self.pinned) = (self.pass, self.pinned.saturating_add(1));
        }
        Some(&page.bytes)
    }

    /// Says whether all the bytes were there.
    pub(super) fn copy(&mut self, mut offset: u64, mut buf: &mut [u8], pins: bool) -> bool {
        while !buf.is_empty() {
            let page = self.get(offset / PAGE, pins);
            let Some(from @ [_, ..]) = page.and_then(|page| page.get((offset % PAGE) as usize..))
            else {
                return false;
            };
            let (to, rest) = buf.split_at_mut(from.len().min(buf.len()));
            to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
            (offset, buf) = (offset.saturating_add(to.len() as u64), rest);
        }
        true
    }

    /// Keeps the whole pages among the bytes.
    pub(super) fn insert(&mut self, offset: u64, bytes: &[u8]) {
        for (number, bytes) in (offset / PAGE..).zip(bytes.chunks(PAGE_LEN)) {
            let len = self.file_size.saturating_sub(number.saturating_mul(PAGE)).min(PAGE);
            if offset.is_multiple_of(PAGE) && bytes.len() as u64 == len && !self.holds(number) {
                self.add(Page { number, bytes: bytes.into(), pass: 0 });
            }
        }
    }

    /// Drops the pages that are not pinned, unless `incoming` more fit beside them.
    pub(super) fn make_room(&mut self, incoming: u64) {
        if incoming.saturating_add(self.slots.len() as u64) > self.capacity {
            self.by_number = BTreeMap::new();
            for page in core::mem::take(&mut self.slots) {
                if page.pass == self.pass {
                    self.add(page);
                }
            }
        }
    }

    /// Unpins all pages.
    pub(super) fn release(&mut self) {
        (self.pass, self.pinned) = (self.pass.saturating_add(1), 0);
    }

    fn add(&mut self, page: Page) {
        self.by_number.insert(page.number, self.slots.len());
        self.slots.push(page);
    }
}
