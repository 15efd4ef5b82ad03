//! Undoes the shuffling of a block's bits.
//!
//! Each byte of the element has a plane of 8 rows, one for each of its bits, and bit `i` of a row
//! belongs to element `i`. So the bytes at one place in the 8 rows are a square of bits, and
//! mirroring that square gives that byte of 8 elements:
//!
//! ```text
//! row 0:  a0 b0 c0 ..        a0 a1 a2 ..   element a
//! row 1:  a1 b1 c1 ..   ->   b0 b1 b2 ..   element b
//! row 2:  a2 b2 c2 ..        c0 c1 c2 ..   element c
//! ```
//!
//! Three passes do that. Each swaps bits between the two halves of the plane, 4, 2 and 1 at a time,
//! and interleaves the halves. A loop over just two rows is one that the compiler vectorizes well.
//! That leaves the bytes shuffled, which the reader's own `unshuffle` undoes.

use h5wire_reader::internal::unshuffle;

/// `block` holds a multiple of 8 elements of `size` bytes, and `spare` is as long.
pub(crate) fn unshuffle_bits(block: &mut [u8], size: usize, spare: &mut [u8]) {
    let Some(plane_len @ 1..) = block.len().checked_div(size) else { return };
    for (plane, spare) in block.chunks_exact_mut(plane_len).zip(spare.chunks_exact_mut(plane_len)) {
        swap_and_interleave::<4, 0x0f>(plane, spare);
        swap_and_interleave::<2, 0x33>(spare, plane);
        swap_and_interleave::<1, 0x55>(plane, spare);
    }
    unshuffle(spare, size, 0, block);
}

/// Swaps the bits of `MASK` in the second half with those `SHIFT` higher in the first.
#[inline(never)]
fn swap_and_interleave<const SHIFT: u8, const MASK: u8>(plane: &[u8], out: &mut [u8]) {
    let (firsts, seconds) = plane.split_at_checked(plane.len() / 2).unwrap_or_default();
    for ((pair, first), second) in out.as_chunks_mut().0.iter_mut().zip(firsts).zip(seconds) {
        let differences = (first >> SHIFT ^ second) & MASK;
        *pair = [first ^ differences << SHIFT, second ^ differences];
    }
}
