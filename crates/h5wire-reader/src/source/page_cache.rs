//! Whole-page reads for devices.

use core::fmt;
use core::sync::atomic::{AtomicBool, Ordering};

use super::Source;
use super::lock::Lock;
use super::pages::{Bulk, Pages, Slot, read_through};

/// Keeps the `PAGES` most recently used pages of a device, of `PAGE` bytes each.
///
/// `PAGE` is a power of two. Two pages are far better than one, since most steps move between two
/// structures. Each read of the device starts at a multiple of `PAGE`, and ends at one or at the
/// device's end.
///
/// | Made by | One read of the device is | Into |
/// |---|---|---|
/// | [`new`](Self::new) | One page, or all the whole pages of a long read | The cache, or for those the caller's buffer, which can have any alignment |
/// | [`single_pages`](Self::single_pages) | One page | The cache, at a multiple of 32 bytes, or of `PAGE` if that is less |
///
/// It can be a `static` if the device is `Sync` and the target has compare-and-swap. A read that
/// finds the cache in use, by another thread or by what it interrupted, does not wait: it goes
/// through one page on its own stack.
///
/// ```
/// use h5wire_reader::{File, PageCache};
///
/// # const SD_CARD: &[u8] = include_bytes!("../../../../fixtures/example.h5");
/// static CACHE: PageCache<&[u8], 512, 2> = PageCache::new(SD_CARD);
/// assert_eq!(File::open(&CACHE)?.object("/run/temperature")?.shape()?, [40, 30]);
/// # Ok::<(), h5wire_reader::Error>(())
/// ```
pub struct PageCache<D, const PAGE: usize, const PAGES: usize> {
    device: D,
    bulk: Bulk,
    /// Apart from the pages, so that it can be set while they are in use.
    is_stale: AtomicBool,
    pages: Lock<Pages<PAGE, PAGES>>,
}

impl<D, const PAGE: usize, const PAGES: usize> PageCache<D, PAGE, PAGES> {
    /// An empty cache in front of `device`.
    pub const fn new(device: D) -> Self {
        Self::with(device, Bulk::Direct)
    }

    /// As [`new`](Self::new), for a device that reads one page at a time or needs an aligned buffer.
    pub const fn single_pages(device: D) -> Self {
        Self::with(device, Bulk::Never)
    }

    const fn with(device: D, bulk: Bulk) -> Self {
        Self { device, bulk, is_stale: AtomicBool::new(false), pages: Lock::new(Pages::EMPTY) }
    }

    /// The device.
    pub fn device(&self) -> &D {
        &self.device
    }

    /// The device, to change or replace it. The cache forgets its pages.
    pub fn device_mut(&mut self) -> &mut D {
        self.invalidate();
        &mut self.device
    }

    /// Gives the device back.
    pub fn into_inner(self) -> D {
        self.device
    }

    /// Forgets all pages, as after a card was swapped or written to. Open the file again too, since
    /// its handles describe the old one. An interrupt handler may call this.
    pub fn invalidate(&self) {
        self.is_stale.store(true, Ordering::Relaxed);
    }
}

impl<D: fmt::Debug, const PAGE: usize, const PAGES: usize> fmt::Debug
    for PageCache<D, PAGE, PAGES>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PageCache").field("device", &self.device).finish_non_exhaustive()
    }
}

impl<D: Source, const PAGE: usize, const PAGES: usize> PageCache<D, PAGE, PAGES> {
    /// Kept apart, so that only such a read takes the stack.
    #[cold]
    #[inline(never)]
    fn read_beside(&self, offset: u64, buf: &mut [u8]) -> Result<(), D::Error> {
        let Pages { slots, bytes } = &mut { Pages::<PAGE, 1>::EMPTY };
        read_through(&self.device, slots, bytes, self.bulk, offset, buf)
    }
}

impl<D: Source, const PAGE: usize, const PAGES: usize> Source for PageCache<D, PAGE, PAGES> {
    type Error = D::Error;

    fn size(&self) -> u64 {
        self.device.size()
    }

    #[inline(always)]
    fn allows(&self, feature: crate::Feature) -> bool {
        self.device.allows(feature)
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), D::Error> {
        let Some(mut pages) = self.pages.try_lock() else { return self.read_beside(offset, buf) };
        let Pages { slots, bytes } = &mut *pages;
        if self.is_stale.load(Ordering::Relaxed) {
            self.is_stale.store(false, Ordering::Relaxed);
            slots.fill(Slot::EMPTY);
        }
        read_through(&self.device, slots, bytes, self.bulk, offset, buf)
    }
}
