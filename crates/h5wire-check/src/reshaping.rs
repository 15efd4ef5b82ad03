//! How libhdf5 pairs a mapping's elements with the data chunks of its source.
//!
//! Where the two selections have one shape, or both have rank 1, it works a chunk at a time.
//! Otherwise the mapping *reshapes*: libhdf5 goes through the elements, and builds a tree of spans.

use core::ops::RangeInclusive;

use h5wire::selection::SelectionRef;

/// The box around a selection. Leading dimensions of size 1 make no difference to its shape.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    /// In that tree, each coordinate of the first dimension keeps one for each later dimension.
    pub(crate) spans: u64,
    hash_of_sides: u64,
    rank: usize,
}

impl Footprint {
    pub(crate) fn of(selection: SelectionRef<'_>, dims: &[u64]) -> Self {
        let mut bounds = selection.bounds().into_iter().flatten();
        let (mut first, mut spans, mut hash_of_sides) = (None, 0u64, 0u64);
        for &dim in dims {
            let side = bounds.next().map_or(dim, len);
            spans = spans.saturating_add(first.unwrap_or(0));
            first = first.or(Some(side).filter(|&side| side != 1));
            if first.is_some() {
                hash_of_sides = hash_of_sides.rotate_left(23).wrapping_add(side);
            }
        }
        Self { spans, hash_of_sides, rank: dims.len() }
    }

    pub(crate) fn reshapes(self, source: Self) -> bool {
        self.hash_of_sides != source.hash_of_sides && self.rank.max(source.rank) > 1
    }
}

fn len(range: RangeInclusive<u64>) -> u64 {
    range.end().abs_diff(*range.start()).saturating_add(1)
}

/// Whether libhdf5 gives one number to two data chunks of a selection that passes the extent.
///
/// It numbers them by the present grid. With 2 in a row, that at `[0, 2]` gets the number of that
/// at `[1, 0]`, so it cannot take both.
pub(crate) fn confuses_chunks(
    selection: SelectionRef<'_>,
    dims: &[u64],
    chunk_shape: &[u64],
) -> bool {
    // How many steps in this dimension make one in the nearest before it that has several chunks.
    let mut period: Option<u64> = None;
    let sides = selection.bounds().into_iter().flatten();
    sides.zip(dims.iter().zip(chunk_shape)).any(|(side, (&dim, &chunk))| {
        let cell = |at: &u64| at.checked_div(chunk).unwrap_or(0);
        let count = len(cell(side.start())..=cell(side.end()));
        let steps = period.map(|period| period.saturating_mul(dim.div_ceil(chunk.max(1))));
        period = if count > 1 { Some(1) } else { steps };
        steps.is_some_and(|steps| count > steps)
    })
}
