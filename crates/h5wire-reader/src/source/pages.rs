//! What every page cache does: cuts a read at the page boundaries, and picks the page to replace.

use super::{Source, copy};

/// Which page a place in the cache holds. All zeros is empty, so a static cache takes no flash.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// One more than the page's offset.
    tag: u64,
    /// How many look-ups have passed since it was used. A wrap only costs one poor choice.
    age: u32,
}

impl Slot {
    pub(crate) const EMPTY: Self = Self { tag: 0, age: 0 };

    /// A slot that holds the page at `start`, and was just used.
    #[inline]
    pub(crate) fn holding(start: u64) -> Self {
        Self { tag: start.wrapping_add(1), age: 0 }
    }

    #[inline]
    pub(crate) fn holds(&self, start: u64) -> bool {
        self.tag == start.wrapping_add(1)
    }

    /// The slot that holds the page at `start`, or else the least recently used one.
    #[inline]
    pub(crate) fn choose(slots: &mut [Self], start: u64) -> usize {
        let (mut choice, mut highest) = (0, 0);
        for (index, slot) in slots.iter_mut().enumerate() {
            slot.age = slot.age.wrapping_add(1) & u32::MAX >> 1;
            let rank = if slot.holds(start) { u32::MAX } else { slot.age };
            if rank > highest {
                (choice, highest) = (index, rank);
            }
        }
        choice
    }
}

/// The pages of a cache of fixed size. They start on a cache line of a Cortex-M7, as its DMA needs.
#[repr(C, align(32))]
pub(crate) struct Pages<const PAGE: usize, const PAGES: usize> {
    pub(crate) bytes: [[u8; PAGE]; PAGES],
    pub(crate) slots: [Slot; PAGES],
}

impl<const PAGE: usize, const PAGES: usize> Pages<PAGE, PAGES> {
    pub(crate) const EMPTY: Self = {
        assert!(PAGE.is_power_of_two() && PAGES > 0);
        Self { bytes: [[0; PAGE]; PAGES], slots: [Slot::EMPTY; PAGES] }
    };
}

/// Whether the whole pages in the middle of a long read go straight to the caller's buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bulk {
    Direct,
    Never,
}

/// The front of a read: a part of one page, or several whole ones.
pub(crate) struct Part {
    /// The offset of the first page.
    pub(crate) start: u64,
    /// The bytes of that page that precede the part.
    pub(crate) skip: usize,
    pub(crate) len: usize,
    pub(crate) is_direct: bool,
}

impl Part {
    #[inline]
    pub(crate) fn of<const PAGE: usize>(offset: u64, len: usize, bulk: Bulk) -> Self {
        let skip = usize::try_from(offset & PAGE.wrapping_sub(1) as u64).unwrap_or_default();
        let is_direct = skip == 0 && len > PAGE && bulk == Bulk::Direct;
        let len = if is_direct { len & PAGE.wrapping_neg() } else { PAGE.abs_diff(skip).min(len) };
        Self { start: offset ^ skip as u64, skip, len, is_direct }
    }

    /// As much of `page` as a device of this size has.
    #[inline]
    pub(crate) fn stored<'p>(&self, page: &'p mut [u8], size: u64) -> &'p mut [u8] {
        let left = usize::try_from(size.wrapping_sub(self.start)).unwrap_or(usize::MAX);
        let len = left.min(page.len());
        page.get_mut(..len).unwrap_or_default()
    }
}

/// Reads through a cache.
#[inline]
pub(crate) fn read_through<D: Source, const PAGE: usize>(
    device: &D,
    slots: &mut [Slot],
    pages: &mut [[u8; PAGE]],
    bulk: Bulk,
    mut offset: u64,
    mut buf: &mut [u8],
) -> Result<(), D::Error> {
    let size = device.size();
    if offset.checked_add(buf.len() as u64).is_none_or(|end| end > size) {
        // A read past the end is the device's to refuse.
        return device.read_at(offset, buf);
    }
    while !buf.is_empty() {
        let part = Part::of::<PAGE>(offset, buf.len(), bulk);
        let index = Slot::choose(slots, part.start);
        let (Some(slot), Some(page)) = (slots.get_mut(index), pages.get_mut(index)) else { break };
        let Some((out, rest)) = buf.split_at_mut_checked(part.len) else { break };
        if part.is_direct {
            device.read_at(part.start, out)?;
        } else {
            if !slot.holds(part.start) {
                slot.tag = Slot::EMPTY.tag;
                device.read_at(part.start, part.stored(page, size))?;
            }
            *slot = Slot::holding(part.start);
            copy(page.get(part.skip..).unwrap_or_default(), out);
        }
        (offset, buf) = (offset.wrapping_add(part.len as u64), rest);
    }
    Ok(())
}
