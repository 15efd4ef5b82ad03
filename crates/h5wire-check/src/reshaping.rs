//! How libhdf5 pairs a mapping's elements with the data chunks of its source.
//!
//! Where the two selections have one shape, it works a chunk at a time. Otherwise it goes through
//! the elements, and keeps a span for each row of the virtual selection.

use core::ops::RangeInclusive;

use h5wire::selection::SelectionRef;

/// The box around a selection. Leading dimensions of size 1 make no difference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// The product of all its sides but the last.
    pub(crate) rows: u64,
    hash_of_sides: u64,
}

impl Footprint {
    pub(crate) fn of(selection: SelectionRef<'_>, dims: &[u64]) -> Self {
        let mut bounds = selection.bounds().into_iter().flatten();
        let (mut rows, mut last, mut hash_of_sides) = (1u64, 1, 0u64);
        for &dim in dims {
            rows = rows.saturating_mul(last);
            last = bounds.next().map_or(dim, len);
            if (rows, last) != (1, 1) {
                hash_of_sides = hash_of_sides.rotate_left(23).wrapping_add(last);
            }
        }
        Self { rows, hash_of_sides }
    }
}

fn len(range: RangeInclusive<u64>) -> u64 {
    range.end().abs_diff(*range.start()).saturating_add(1)
}

/// Whether libhdf5 fails on a selection that passes a source's extent.
///
/// It numbers data chunks by the present grid. With 2 in a row, that at `[0, 2]` gets the number
/// of that at `[1, 0]`, so it cannot take both. An element past the grid finds no chunk or a
/// wrong one, and divides by zero if the source is empty.
pub(crate) fn loses_chunks(
    selection: SelectionRef<'_>,
    dims: &[u64],
    chunk_shape: &[u64],
    is_reshaped: bool,
) -> bool {
    let (mut has_rows, mut is_lost) = (false, false);
    let sides = selection.bounds().into_iter().flatten();
    for (side, (&dim, &chunk)) in sides.zip(dims.iter().zip(chunk_shape)) {
        let cell = |at: &u64| at.checked_div(chunk).unwrap_or(0);
        let (cells, grid) = (cell(side.start())..=cell(side.end()), dim.div_ceil(chunk.max(1)));
        is_lost |= is_reshaped && *cells.end() >= grid || has_rows && len(cells.clone()) > grid;
        has_rows |= len(cells) > 1;
    }
    is_lost
}
