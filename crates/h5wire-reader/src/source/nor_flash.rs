//! `embedded-storage`'s flash as a source.

use core::fmt;
use core::ops::Range;

use embedded_storage::nor_flash::ReadNorFlash;

use super::driver::{DriverError, end_of};
use super::lock::Lock;
use super::{Source, copy};

/// The largest `READ_SIZE` that is served.
const UNIT: usize = 256;

/// Drivers that read by words want their buffer on a word too.
#[repr(align(8))]
struct Aligned([u8; UNIT]);

/// A range of a `ReadNorFlash` of `embedded-storage` as a [`Source`].
///
/// The range can start and end anywhere. The flash sees only offsets and lengths that are multiples
/// of its `READ_SIZE`, which is a power of two up to 256, and buffers that are aligned to that or
/// to 8 bytes. Flash that is mapped into memory needs none of this: it is a `&[u8]`.
///
/// ```
/// # use embedded_storage::nor_flash::{NorFlashErrorKind, ReadNorFlash};
/// use h5wire_reader::{File, NorFlashSource, PageCache};
///
/// fn rows(flash: impl ReadNorFlash, file_size: u32) -> Option<u64> {
///     let partition = NorFlashSource::new(flash, 0x10_0000..0x10_0000 + file_size)?;
///     let cache = PageCache::<_, 256, 2>::new(partition);
///     File::open(&cache).ok()?.dataset("/run/temperature").ok()?.shape().first().copied()
/// }
/// ```
pub struct NorFlashSource<F> {
    flash: Lock<F>,
    start: u32,
    size: u32,
}

impl<F: ReadNorFlash> NorFlashSource<F> {
    /// The file that lies in `range`, which may go on behind the file. `None` if the flash is smaller.
    pub fn new(flash: F, range: Range<u32>) -> Option<Self> {
        const { assert!(F::READ_SIZE.is_power_of_two() && F::READ_SIZE <= UNIT) };
        let size = range.end.checked_sub(range.start)?;
        let fits = u64::from(range.end) <= flash.capacity() as u64;
        fits.then(|| Self { flash: Lock::new(flash), start: range.start, size })
    }

    /// Gives the flash back.
    pub fn into_inner(self) -> F {
        self.flash.into_inner()
    }
}

impl<F> fmt::Debug for NorFlashSource<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { start, size, .. } = self;
        write!(f, "NorFlashSource({size} bytes at {start})")
    }
}

impl<F: ReadNorFlash> Source for NorFlashSource<F> {
    type Error = DriverError<F::Error>;

    fn size(&self) -> u64 {
        self.size.into()
    }

    fn read_at(&self, offset: u64, mut buf: &mut [u8]) -> Result<(), Self::Error> {
        end_of(offset, buf.len(), self.size())?;
        let mut flash = self.flash.try_lock().ok_or(DriverError::Busy)?;
        let mut read = |at: u64, to: &mut [u8]| {
            let at = u32::try_from(at).map_err(|_| DriverError::PastEnd)?;
            flash.read(at, to).map_err(DriverError::Driver)
        };
        let (mut at, mask) =
            (offset.saturating_add(self.start.into()), F::READ_SIZE.wrapping_sub(1));
        while !buf.is_empty() {
            let skip = usize::try_from(at & mask as u64).unwrap_or_default();
            let is_aligned = skip == 0 && buf.as_ptr().addr() & mask & 7 == 0;
            let out;
            if is_aligned && buf.len() > mask {
                out = buf.split_off_mut(..buf.len() & !mask).unwrap_or_default();
                read(at, out)?;
            } else {
                let Aligned(unit) = &mut Aligned([0; UNIT]);
                out = buf.split_off_mut(..buf.len().min(UNIT.abs_diff(skip))).unwrap_or_default();
                let padded = skip.saturating_add(out.len()).next_multiple_of(F::READ_SIZE);
                read(at ^ skip as u64, unit.get_mut(..padded).unwrap_or_default())?;
                copy(unit.get(skip..).unwrap_or_default(), out);
            }
            at = at.saturating_add(out.len() as u64);
        }
        Ok(())
    }
}
