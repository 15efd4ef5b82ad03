//! The shuffle filter: every element's first byte, then every second byte, and so on.
//!
//! Every place lies inside a slice, or one element behind it, which bounds the arithmetic.

use h5wire::internal::Bounded;

use crate::source::copy;

/// Fills `out` with what `shuffled` was from byte `from` on, given the elements' `size`.
pub fn unshuffle(shuffled: &[u8], size: usize, from: usize, out: &mut [u8]) {
    let count = shuffled.len().checked_div(size).unwrap_or(0);
    let planes = Planes { shuffled, size, count };
    // Bytes behind the last whole element stay where they were.
    let whole = (Bounded(count) * size).0.saturating_sub(from).min(out.len());
    let (elements, rest) = out.split_at_mut_checked(whole).unwrap_or_default();
    copy(shuffled.get((Bounded(from) + whole).0..).unwrap_or_default(), rest);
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
        self.shuffled.get((Bounded(plane) * self.count + first).0..)
    }

    /// A plane at a time, for any size and any part of an element.
    fn gather(&self, from: usize, out: &mut [u8]) -> Option<()> {
        let size = core::num::NonZeroUsize::new(self.size)?;
        for skip in 0..self.size.min(out.len()) {
            let at = (Bounded(from) + skip).0;
            let mut to = skip;
            for byte in self.plane(at % size, at / size)? {
                let Some(slot) = out.get_mut(to) else { break };
                (*slot, to) = (*byte, (Bounded(to) + self.size).0);
            }
        }
        Some(())
    }

    /// Two planes at a time. Of the forms that were tried, the compiler vectorizes this one best.
    #[inline]
    fn interleave<const SIZE: usize>(&self, from: usize, out: &mut [u8]) -> Option<()> {
        let (elements, _) = out.as_chunks_mut::<SIZE>();
        let mut planes: [&[u8]; SIZE] = [&[]; SIZE];
        for (index, plane) in planes.iter_mut().enumerate() {
            *plane = self.plane(index, from.checked_div(SIZE)?)?.get(..elements.len())?;
        }
        for index in 0..elements.len() {
            let pairs = elements.get_mut(index)?.as_chunks_mut::<2>().0;
            for (pair, [low, high]) in pairs.iter_mut().zip(planes.as_chunks().0) {
                *pair =
                    (u16::from(*low.get(index)?) | u16::from(*high.get(index)?) << 8).to_le_bytes();
            }
        }
        Some(())
    }
}
