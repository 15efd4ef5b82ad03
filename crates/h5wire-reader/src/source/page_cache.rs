//! Whole-page reads for devices.

use core::cell::RefCell;
use core::fmt;

use super::{Source, copy};

/// Keeps the `PAGES` most recently used pages of a device, of `PAGE` bytes each.
///
/// The device is asked only for whole, aligned pages, apart from its last. `PAGE` is a power of
/// two. Two pages are far better than one, since most steps move between two structures.
///
/// ```
/// use h5wire_reader::{File, PageCache};
///
/// # let sd_card: &[u8] = include_bytes!("../../../../fixtures/example.h5");
/// let cache = PageCache::<_, 512, 2>::new(sd_card);
/// assert_eq!(File::open(&cache)?.object("/run/temperature")?.shape()?, [40, 30]);
/// # Ok::<(), h5wire_reader::Error>(())
/// ```
pub struct PageCache<D, const PAGE: usize, const PAGES: usize> {
    device: D,
    pages: RefCell<([Slot; PAGES], [[u8; PAGE]; PAGES])>,
}

impl<D, const PAGE: usize, const PAGES: usize> PageCache<D, PAGE, PAGES> {
    /// An empty cache in front of `device`.
    pub const fn new(device: D) -> Self {
        const { assert!(PAGE.is_power_of_two() && PAGES > 0) };
        Self { device, pages: RefCell::new(([Slot::EMPTY; PAGES], [[0; PAGE]; PAGES])) }
    }

    /// The device.
    pub fn device(&self) -> &D {
        &self.device
    }
}

impl<D: fmt::Debug, const PAGE: usize, const PAGES: usize> fmt::Debug
    for PageCache<D, PAGE, PAGES>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PageCache").field("device", &self.device).finish_non_exhaustive()
    }
}

impl<D: Source, const PAGE: usize, const PAGES: usize> Source for PageCache<D, PAGE, PAGES> {
    type Error = D::Error;

    fn size(&self) -> u64 {
        self.device.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), D::Error> {
        match self.pages.try_borrow_mut().as_deref_mut() {
            Ok((slots, pages)) => read_through::<D, PAGE, PAGES>(
                &self.device,
                core::slice::from_mut(slots),
                core::slice::from_mut(pages),
                offset,
                buf,
            ),
            // Only a device that reads through its own cache gets here.
            Err(_) => self.device.read_at(offset, buf),
        }
    }
}

/// Which page a place in the cache holds. All zeros is empty, so a static cache takes no flash.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// One more than the page's offset.
    tag: u64,
    last_use: u64,
}

impl Slot {
    pub(super) const EMPTY: Self = Self { tag: 0, last_use: 0 };

    #[cfg(feature = "std")]
    pub(super) fn holds(&self, start: u64) -> bool {
        self.tag == start.wrapping_add(1)
    }
}

/// Reads through sets of `WAYS` pages, of which there is a power of two.
#[inline]
pub(super) fn read_through<D: Source, const PAGE: usize, const WAYS: usize>(
    device: &D,
    slots: &mut [[Slot; WAYS]],
    pages: &mut [[[u8; PAGE]; WAYS]],
    mut offset: u64,
    mut buf: &mut [u8],
) -> Result<(), D::Error> {
    let low_bits = |value: u64, count: usize| {
        usize::try_from(value & count.wrapping_sub(1) as u64).unwrap_or_default()
    };
    let size = device.size();
    while !buf.is_empty() && size.checked_sub(offset) >= Some(buf.len() as u64) {
        let skip = low_bits(offset, PAGE);
        let start = offset ^ skip as u64;
        let is_bulk = skip == 0 && buf.len() > PAGE;
        let len = if is_bulk { buf.len() & PAGE.wrapping_neg() } else { PAGE.abs_diff(skip) };
        let set = low_bits(start >> PAGE.trailing_zeros(), slots.len());
        let (Some(slots), Some(pages)) = (slots.get_mut(set), pages.get_mut(set)) else { break };
        let part = buf.split_off_mut(..len.min(buf.len())).unwrap_or_default();
        if is_bulk {
            device.read_at(offset, part)?;
        } else {
            copy(page(device, slots, pages, start)?.get(skip..).unwrap_or_default(), part);
        }
        offset = offset.wrapping_add(part.len() as u64);
    }
    // A read past the end is the device's to refuse.
    if buf.is_empty() { Ok(()) } else { device.read_at(offset, buf) }
}

#[inline]
fn page<'p, D: Source, const PAGE: usize, const WAYS: usize>(
    device: &D,
    slots: &mut [Slot; WAYS],
    pages: &'p mut [[u8; PAGE]; WAYS],
    start: u64,
) -> Result<&'p [u8], D::Error> {
    let tag = start.wrapping_add(1);
    let now = slots.iter().fold(0, |latest, slot| slot.last_use.max(latest)).wrapping_add(1);
    let ways = slots.iter_mut().zip(pages);
    let hit_or_oldest =
        ways.min_by_key(|(slot, _)| if slot.tag == tag { 0 } else { slot.last_use | 1 << 63 });
    let Some((slot, page)) = hit_or_oldest else { return Ok(&[]) };
    if slot.tag != tag {
        *slot = Slot::EMPTY;
        let len =
            usize::try_from(device.size().abs_diff(start)).map_or(PAGE, |left| left.min(PAGE));
        device.read_at(start, page.get_mut(..len).unwrap_or_default())?;
    }
    *slot = Slot { tag, last_use: now };
    Ok(page)
}
