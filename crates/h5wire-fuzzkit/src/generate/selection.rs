//! Selections in every wire form.

use h5wire::internal::checked;
use h5wire::limits::MAX_RANK;
use h5wire::selection::Axis;
use h5wire_alloc::internal::{SelectionMethods, Writer};
use h5wire_alloc::{
    BlockList, FormatResult, Hyperslab, LibverBound, PointSelection, RegularHyperslab, Selection,
    UNLIMITED,
};

use super::{Generator, ValidSelection, fit};
use crate::dice::Dice;

/// Every version with every width of integers that it has.
const WIRE_FORMS: [(u8, u8); 7] = [(1, 4), (2, 2), (2, 4), (2, 8), (3, 2), (3, 4), (3, 8)];

/// Further dimensions hold one coordinate, which keeps the number of blocks small.
const BUSY_DIMS: usize = 3;

impl Generator<'_, '_> {
    pub(super) fn valid_selection(mut self) -> FormatResult<ValidSelection> {
        let rank = if self.one_in(8) { self.range(1..=MAX_RANK) } else { self.range(1..=3) };
        let far = self.pick([20, 20, 70_000, 5_000_000_000]);
        let size = |dim| match dim {
            0 => far,
            1..BUSY_DIMS => 20,
            _ => 1,
        };
        let dims: Vec<u64> = (0..rank).map(size).collect();
        let selection = match self.range(0..=9) {
            0 => Selection::None,
            1 => Selection::All,
            2 | 3 => {
                let points = (0..self.range(1..=6)).flat_map(|_| dims.clone());
                let coordinates = points.map(|dim| self.below(dim)).collect();
                PointSelection::new(rank, coordinates)?.into()
            }
            4 => self.unlimited_rows(&dims)?,
            _ => self.hyperslab_in(&dims)?,
        };
        let selection = selection.canonical()?.into_owned();
        let bytes = match (self.pick(WIRE_FORMS), &selection) {
            ((2, _), Selection::Hyperslab { form: Hyperslab::Blocks(list), .. }) => {
                self.v2_list(list)?
            }
            ((version, width), _) => selection
                .encode_as(version, width)
                .or_else(|_| selection.encode_at(LibverBound::V112))?,
        };
        Ok(ValidSelection { bytes, selection })
    }

    /// A low bound for the selections in a file, which decides their wire forms.
    pub(super) fn selection_bound(&mut self) -> LibverBound {
        self.pick([LibverBound::Earliest, LibverBound::V110, LibverBound::V112])
            .min(self.options.oldest)
    }

    /// A list of blocks in version 2, which libhdf5 reads and never writes.
    fn v2_list(&self, list: &BlockList) -> FormatResult<Vec<u8>> {
        let (corners, mut out) = (list.corners(), Writer::new(&self.ctx)?);
        out.put([2, 2].map(u32::to_le_bytes).as_flattened());
        out.put(&[0]);
        out.uint(checked(corners.len()) * 8 + 12, 4, "the length")?;
        out.uint(list.rank(), 4, "the rank")?;
        out.uint(checked(corners.len()) / list.rank() / 2, 8, "the number of blocks")?;
        corners.iter().for_each(|corner| out.put(&corner.to_le_bytes()));
        Ok(out.bytes)
    }

    /// A regular hyperslab or a list of blocks that is inside `dims`, and not empty.
    pub(super) fn hyperslab_in(&mut self, dims: &[u64]) -> FormatResult<Selection> {
        if self.flip() {
            let axes = dims.iter().map(|&dim| self.axis_in(dim)).collect::<FormatResult<_>>()?;
            return Ok(RegularHyperslab::from_axes(axes)?.into());
        }
        let mut corners = Vec::new();
        for _ in 0..self.range(1..=3) {
            let ends = dims.iter().map(|&dim| (self.below(dim), self.below(dim)));
            let (first, last): (Vec<_>, Vec<_>) = ends.map(|(a, b)| (a.min(b), a.max(b))).unzip();
            corners.extend([first, last].concat());
        }
        Ok(BlockList::new(dims.len(), corners)?.into())
    }

    /// Whole rows of `dims`, without end in the first dimension.
    pub(super) fn unlimited_rows(&mut self, dims: &[u64]) -> FormatResult<Selection> {
        let rows = self.pick([Axis::new(0, 2, UNLIMITED, 1), Axis::new(0, 1, 1, UNLIMITED)]);
        let others = dims.iter().skip(1).map(|&dim| Axis::range(0..dim));
        Ok(RegularHyperslab::from_axes([rows].into_iter().chain(others).collect())?.into())
    }

    fn axis_in(&mut self, dim: u64) -> FormatResult<Axis> {
        let start = self.below(dim);
        let room: u64 = fit(checked(dim) - start)?;
        let block = self.range(1..=room.min(3));
        let stride = fit(checked(block) + self.range(0..=2u8))?;
        let most: u64 = fit((checked(room) - block) / stride + 1)?;
        Ok(Axis::new(start, stride, self.range(1..=most.min(4)), block))
    }

    pub(super) fn below(&mut self, dim: u64) -> u64 {
        self.range(1..=dim).abs_diff(1)
    }
}
