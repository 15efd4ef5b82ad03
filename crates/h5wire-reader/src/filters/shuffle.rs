//! The shuffle filter: every element's first byte, then every second byte, and so on.

use crate::source::copy;

/// Fills `out` with what `shuffled` was from byte `from` on, given the elements' `size`.
pub(crate) fn unshuffle(shuffled: &[u8], size: usize, from: usize, out: &mut [u8]) {
    let count = shuffled.len().checked_div(size).unwrap_or(0);
    let planes = Planes { shuffled, size, count };
    // Bytes behind the last whole element stay where they were.
    let whole = count.wrapping_mul(size).saturating_sub(from).min(out.len());
    let (elements, rest) = out.split_at_mut_checked(whole).unwrap_or_default();
    copy(shuffled.get(from.wrapping_add(whole)..).unwrap_or_default(), rest);
    let is_aligned = from.is_multiple_of(size) && whole.is_multiple_of(size);
    match size {
        _ if !is_aligned || cfg!(target_os = "none") => planes.gather(from, elements),
        2 => planes.interleave::<2>(from, elements),
        4 => planes.interleave::<4>(from, elements),
        8 => planes.interleave::<8>(from, elements),
        _ => planes.gather(from, elements),
    };
}

/// `size` planes of `count` bytes each.
struct Planes<'a> {
    shuffled: &'a [u8],
    size: usize,
    count: usize,
}

impl Planes<'_> {
    /// The bytes of a plane from element `first` on.
    #[inline]
    fn plane(&self, plane: usize, first: usize) -> Option<&[u8]> {
        self.shuffled.get(plane.wrapping_mul(self.count).wrapping_add(first)..)
    }

    /// A plane at a time, for any size and any part of an element.
    fn gather(&self, from: usize, out: &mut [u8]) -> Option<()> {
        let size = core::num::NonZeroUsize::new(self.size)?;
        for skip in 0..self.size.min(out.len()) {
            let at = from.wrapping_add(skip);
            let mut to = skip;
            for byte in self.plane(at % size, at / size)? {
                let Some(slot) = out.get_mut(to) else { break };
                (*slot, to) = (*byte, to.wrapping_add(self.size));
            }
        }
        Some(())
    }

    /// An element at a time, in a form that the compiler vectorizes.
    #[inline]
    fn interleave<const SIZE: usize>(&self, from: usize, out: &mut [u8]) -> Option<()> {
        let (elements, _) = out.as_chunks_mut::<SIZE>();
        let mut planes: [&[u8]; SIZE] = [&[]; SIZE];
        for (index, plane) in planes.iter_mut().enumerate() {
            *plane = self.plane(index, from.checked_div(SIZE)?)?.get(..elements.len())?;
        }
        for (index, element) in elements.iter_mut().enumerate() {
            let mut word = 0u64;
            for plane in planes.iter().rev() {
                word = word << 8 | u64::from(*plane.get(index)?);
            }
            *element = *word.to_le_bytes().first_chunk()?;
        }
        Some(())
    }
}
