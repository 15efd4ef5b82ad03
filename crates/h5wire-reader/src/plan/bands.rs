//! Cuts a request into bands: stretches of the output that share no cell with the next one.
//!
//! A band is as large as the caller's window has room for. Take rows 1 to 3 of a selection that is
//! 4 wide, in chunks of 3 rows:
//!
//! | Room | First band | Why |
//! |---|---|---|
//! | 8 or more | Rows 1 and 2 | The chunks end there. |
//! | 4 to 7 | Row 1 | No more fits. The band is *cut*: the next comes back to its chunks. |
//! | 1 to 3 | Of row 1, what fits and is in the first chunk | The same rule, one dimension on |

use h5wire::internal::{Bounded, after};
use h5wire::limits::MAX_RANK;

use super::Request;
use crate::Source;

/// One number for each dimension.
#[derive(Clone)]
pub(super) struct PerDim(pub(super) [u64; MAX_RANK]);

impl PerDim {
    pub(super) const ZEROS: Self = Self([0; MAX_RANK]);

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn get(&self, dim: usize) -> Bounded {
        Bounded(self.0.get(dim).copied().unwrap_or(0))
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn set(&mut self, dim: usize, value: Bounded) {
        if let Some(slot) = self.0.get_mut(dim) {
            *slot = value.0;
        }
    }
}

/// The selected elements that have one coordinate in each dimension before `dim`, and lie in
/// `start..stop`, which is inside one cell, in `dim`. A band of points is any run of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Band {
    pub(super) dim: usize,
    pub(super) start: Bounded,
    pub(super) stop: Bounded,
    /// The hyperslab behind the last that it has a part of.
    pub(super) end: usize,
    /// The number of elements.
    pub(super) len: Bounded,
    /// Whether more room would have made it larger.
    pub(super) is_cut: bool,
}

/// The first element of a band.
#[derive(Clone)]
pub(crate) struct BandStart {
    /// Its place in the output.
    pub(crate) position: Bounded,
    pub(super) hyperslab: usize,
    /// Its index along each axis of the hyperslab.
    pub(super) index: PerDim,
    /// The slowest dimension that a band from here can run along. In all faster ones, the element
    /// is the first of its group.
    dim: usize,
}

impl BandStart {
    pub(super) const FIRST: Self =
        Self { position: Bounded::ZERO, hyperslab: 0, index: PerDim::ZEROS, dim: 0 };

    /// The largest band from here on that has at most `room` elements. It is empty at the end.
    pub(super) fn band<S: Source + ?Sized>(&self, request: &Request<'_, S>, room: Bounded) -> Band {
        let left = Bounded(request.element_count) - self.position;
        if left == 0 || room == 0 {
            return Band::default();
        }
        if request.is_points() {
            let wanted = left.min(Bounded(request.point_batch()));
            let len = wanted.min(room);
            let end = Bounded(self.hyperslab) + usize::try_from(len.0).unwrap_or(0);
            return Band { end: end.0, len, is_cut: len < wanted, ..Band::default() };
        }
        let (mut dim, mut is_cut) = (self.dim, false);
        loop {
            let band = self.along(request, dim, room);
            is_cut |= band.is_cut;
            // A flat band of a list is divided further, so that each cell looks at fewer blocks.
            let is_flat = request.is_list() && band.stop - band.start == 1;
            if dim >= request.last_dim() || (band.len > 0 && !is_flat) {
                return Band { is_cut, ..band };
            }
            dim = after(dim);
        }
    }

    /// Takes whole cross-sections along `dim`, group after group, up to the end of the cell or of
    /// the room. The band is empty if none fits, or if they have too many hyperslabs.
    fn along<S: Source + ?Sized>(
        &self,
        request: &Request<'_, S>,
        dim: usize,
        room: Bounded,
    ) -> Band {
        let (mut hyperslab, mut index) = (self.hyperslab, self.index.get(dim));
        let mut axis = request.axis(hyperslab, dim);
        let start = axis.coordinate(index);
        let cell_end = request.reach(dim, request.cell_of(dim, start)).end;
        let mut band = Band { dim, start, stop: start, ..Band::default() };
        loop {
            let wanted = axis.count_below(cell_end) - index;
            if wanted == 0 {
                return band;
            }
            let (pitch, end) = request.group(hyperslab, dim);
            if request.is_too_long(self.hyperslab..end, dim) {
                return Band::default();
            }
            let taken = wanted.min(Bounded((room - band.len).0.checked_div(pitch.0).unwrap_or(0)));
            if taken > 0 {
                band.len += taken * pitch;
                (band.stop, band.end) = (axis.coordinate(index + taken - 1) + 1, end);
            }
            band.is_cut = taken < wanted;
            // The next group belongs here only if it has the same axes in the slower dimensions.
            if band.is_cut || request.first_difference((Bounded(end) - 1).0) != Some(dim) {
                return band;
            }
            (hyperslab, index, axis) = (end, Bounded::ZERO, request.axis(end, dim));
        }
    }

    /// Moves behind the band that starts here.
    pub(super) fn pass<S: Source + ?Sized>(&mut self, request: &Request<'_, S>, band: &Band) {
        self.position += band.len;
        self.hyperslab = band.end;
        if request.is_points() {
            return;
        }
        // As an odometer: an axis that is used up starts again, and the one before it moves on.
        let last = (Bounded(band.end) - 1).0;
        for dim in (0..after(band.dim)).rev() {
            let axis = request.axis(last, dim);
            let next = match dim == band.dim {
                true => axis.count_below(band.stop),
                false => self.index.get(dim) + 1,
            };
            self.dim = dim;
            if next < axis.len {
                // Each coordinate of an axis goes through its whole group.
                self.index.set(dim, next);
                self.hyperslab = request.group_start(last, dim);
                return;
            }
            self.index.set(dim, Bounded::ZERO);
            if request.first_difference(last) == Some(dim) {
                // The next group in this dimension follows, so the slower axes stay.
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use h5wire::selection::SelectionRef;

    use super::super::request::tests::{CORNERS, EXAMPLE, request};
    use super::*;

    /// Holds each band's dimension, length and whether it is cut against the expected ones.
    fn assert_bands(request: &Request<'_, [u8]>, room: u64, expected: &[(usize, u64, bool)]) {
        let mut start = BandStart::FIRST;
        for &expected in expected {
            let band = start.band(request, Bounded(room));
            assert_eq!((band.dim, band.len.0, band.is_cut), expected);
            start.pass(request, &band);
        }
        assert_eq!(start.band(request, Bounded(room)).len, 0);
    }

    #[test]
    fn a_band_ends_with_its_chunks_or_its_room() {
        let request = request(SelectionRef::regular(&EXAMPLE), &[3, 4]);
        assert_bands(&request, 100, &[(0, 8, false), (0, 4, false)]);
        assert_bands(&request, 7, &[(0, 4, true), (0, 4, false), (0, 4, false)]);
        assert_bands(&request, 3, &[[(1, 2, true), (1, 2, false)]; 3].concat());
    }

    #[test]
    fn a_band_takes_in_several_groups() {
        assert_bands(&request(SelectionRef::blocks(2, &CORNERS), &[3, 4]), 100, &[(0, 8, false)]);
        let flat_at_the_end = [(0, 6, false), (1, 2, false)];
        assert_bands(&request(SelectionRef::blocks(2, &CORNERS), &[2, 4]), 100, &flat_at_the_end);
    }
}
