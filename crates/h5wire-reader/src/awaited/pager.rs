//! The pages of a device that is awaited.

use h5wire::Lookup3;
use h5wire::internal::CHECKSUM_SIZE;

use super::{AsyncSource, Failure, Hashed};
use crate::DriverError;
use crate::read::range;
use crate::source::copy;
use crate::source::driver::end_of;
use crate::source::pages::{Bulk, Pages, Part, Slot};

pub(super) struct Pager<D, const PAGE: usize, const PAGES: usize> {
    pub(super) device: D,
    bulk: Bulk,
    pages: Pages<PAGE, PAGES>,
}

impl<D, const PAGE: usize, const PAGES: usize> Pager<D, PAGE, PAGES> {
    pub(super) const fn new(device: D, bulk: Bulk) -> Self {
        Self { device, bulk, pages: Pages::EMPTY }
    }

    pub(super) fn forget(&mut self) {
        self.pages.slots.fill(Slot::EMPTY);
    }
}

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize> Pager<D, PAGE, PAGES> {
    /// Fills `buf` if that takes no wait.
    pub(super) fn read_cached(&mut self, offset: u64, buf: &mut [u8]) -> bool {
        let part = Part::of::<PAGE>(offset, buf.len(), Bulk::Never);
        let Pages { slots, bytes } = &mut self.pages;
        let index = Slot::choose(slots, part.start);
        let (Some(slot), Some(page)) = (slots.get_mut(index), bytes.get(index)) else {
            return false;
        };
        let is_inside = end_of::<()>(offset, buf.len(), self.device.size()).is_ok();
        let is_cached = is_inside && part.len == buf.len() && slot.holds(part.start);
        if is_cached {
            *slot = Slot::holding(part.start);
            copy(page.get(part.skip..).unwrap_or_default(), buf);
        }
        is_cached
    }

    /// The bytes of a part of one page.
    async fn page(&mut self, part: &Part) -> Result<&[u8], Failure<D>> {
        let Pages { slots, bytes } = &mut self.pages;
        let index = Slot::choose(slots, part.start);
        let (slot, page) =
            slots.get_mut(index).zip(bytes.get_mut(index)).ok_or(DriverError::PastEnd)?;
        if !slot.holds(part.start) {
            // The future may be dropped with the page half filled.
            *slot = Slot::EMPTY;
            let stored = part.stored(page, self.device.size());
            self.device.read_at(part.start, stored).await.map_err(DriverError::Driver)?;
        }
        *slot = Slot::holding(part.start);
        page.get(range(part.skip as u64, part.len as u64)).ok_or(DriverError::PastEnd)
    }

    pub(super) async fn read(
        &mut self,
        mut offset: u64,
        mut buf: &mut [u8],
    ) -> Result<(), Failure<D>> {
        end_of(offset, buf.len(), self.device.size())?;
        while !buf.is_empty() {
            let part = Part::of::<PAGE>(offset, buf.len(), self.bulk);
            let out = buf.split_off_mut(..part.len).ok_or(DriverError::PastEnd)?;
            if part.is_direct {
                self.device.read_at(offset, out).await.map_err(DriverError::Driver)?;
            } else {
                copy(self.page(&part).await?, out);
            }
            offset = offset.saturating_add(part.len as u64);
        }
        Ok(())
    }

    /// Shows `visit` the bytes from `offset` up to `end`, a page at a time.
    pub(super) async fn pieces(
        &mut self,
        (mut offset, end): (u64, u64),
        mut visit: impl FnMut(&[u8]),
    ) -> Result<(), Failure<D>> {
        end_of(end, 0, self.device.size())?;
        while offset < end {
            let part = Part::of::<PAGE>(offset, range(0, end.abs_diff(offset)).end, Bulk::Never);
            visit(self.page(&part).await?);
            offset = offset.saturating_add(part.len as u64);
        }
        Ok(())
    }

    pub(super) async fn hash(&mut self, range: Hashed) -> Result<u32, Failure<D>> {
        let (mut hash, mut start) = (Lookup3::new(range.len), range.offset);
        let end = start.saturating_add(range.len);
        if let Some(hole) = range.hole.map(|hole| start.saturating_add(hole.into()).min(end)) {
            self.pieces((start, hole), |piece| hash.update(piece)).await?;
            hash.update(&[0; CHECKSUM_SIZE as usize]);
            start = hole.saturating_add(CHECKSUM_SIZE.into());
        }
        self.pieces((start, end), |piece| hash.update(piece)).await?;
        Ok(hash.finish())
    }
}
