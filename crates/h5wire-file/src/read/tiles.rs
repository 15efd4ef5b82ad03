//! Cuts a slice into tiles that fit a buffer, along the edges of data chunks.
//!
//! With room for 16 elements, in chunks of 4 x 2:
//!
//! ```text
//! in the result's order     in any order       On the left, tiles follow each other in the result,
//! a a a a a a a a           a a a a b b b b    and each chunk is decoded twice. On the right each
//! a a a a a a a a           a a a a b b b b    is decoded once, and the caller must put a tile's
//! b b b b b b b b           a a a a b b b b    rows in their places.
//! b b b b b b b b           a a a a b b b b
//! ```

use alloc::vec::Vec;

use h5wire::internal::{Checked, checked};

use crate::slices::Side;

/// The tiles of a slice, in row-major order. Each is its first positions in the result, and its sides.
#[derive(Clone, Debug)]
pub(crate) struct Tiles {
    dims: Vec<Dim>,
    has_ended: bool,
}

#[derive(Clone, Copy, Debug)]
struct Dim {
    side: Side,
    chunk: u64,
    /// The most coordinates in a tile; `None` for those of one chunk.
    most: Option<u64>,
    position: u64,
}

impl Dim {
    /// The most coordinates that one chunk has.
    fn in_chunk(self) -> u64 {
        self.chunk.div_ceil(self.side.step).min(self.side.count)
    }

    /// How many coordinates of the same chunk come before and behind the one at `position`.
    fn neighbours(self, position: u64) -> (u64, u64) {
        let inside = checked(self.side.coordinate(position)) % self.chunk;
        let steps = |distance: Checked| (distance / self.side.step).get().unwrap_or(0);
        let (below, above) = (steps(inside), steps(checked(self.chunk) - 1 - inside));
        if self.side.is_reversed { (above, below) } else { (below, above) }
    }

    /// The coordinates in the current tile. It ends with a chunk if it can.
    fn len(self) -> u64 {
        let left = self.side.count.saturating_sub(self.position);
        match self.most {
            None => self.neighbours(self.position).1.saturating_add(1).min(left),
            Some(most) if most >= left => left,
            Some(most) => match self.neighbours(self.position.saturating_add(most)).0 {
                cut_off if cut_off < most => most.abs_diff(cut_off),
                _ => most,
            },
        }
    }
}

impl Tiles {
    /// One tile for each data chunk that the slice touches.
    pub(crate) fn by_chunk(sides: &[Side], chunk_shape: Option<&[u64]>) -> Self {
        let chunks = chunk_shape.unwrap_or_default().iter().chain(core::iter::repeat(&1));
        let dim = |(&side, &chunk)| Dim { side, chunk, most: None, position: 0 };
        let has_ended = sides.iter().any(|side| side.count == 0);
        Self { dims: sides.iter().zip(chunks).map(dim).collect(), has_ended }
    }

    /// About how many data chunks the slice touches.
    pub(crate) fn chunk_count(&self) -> Option<u64> {
        let along = |dim: &Dim| checked(dim.side.count).div_ceil(dim.in_chunk().max(1));
        self.dims.iter().fold(checked(1), |count, dim| count * along(dim)).get()
    }

    /// The elements in a row of chunks: the least room in which tiles in the result's order
    /// decode each chunk once.
    pub(crate) fn chunk_row(&self) -> u64 {
        let mut dims = self.dims.iter().skip_while(|dim| dim.in_chunk() <= 1);
        let first = dims.next().map_or(1, |dim| dim.in_chunk());
        dims.fold(first, |count, dim| count.saturating_mul(dim.side.count))
    }

    /// Tiles of up to `room` elements that follow each other in the result.
    pub(crate) fn in_order(self, room: u64) -> Self {
        self.grown(|_| 1, room)
    }

    /// Tiles of whole chunks: up to `room` elements, or one chunk.
    pub(crate) fn in_any_order(self, room: u64) -> Self {
        self.grown(Dim::in_chunk, room)
    }

    /// Starts from the `least` tile, and widens it from the last dimension on.
    fn grown(mut self, least: fn(Dim) -> u64, room: u64) -> Self {
        let mut size = self.dims.iter().fold(checked(1), |size, &dim| size * least(dim));
        let mut may_grow = true;
        for dim in self.dims.iter_mut().rev() {
            let across = size / least(*dim);
            let fitting = (checked(room) / across).get().filter(|_| may_grow).unwrap_or(0);
            let most = fitting.max(least(*dim)).min(dim.side.count);
            (dim.most, size, may_grow) =
                (Some(most), across * most, may_grow && most == dim.side.count);
        }
        self
    }
}

impl Iterator for Tiles {
    type Item = (Vec<u64>, Vec<Side>);

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let tile =
            self.dims.iter().map(|dim| (dim.position, dim.side.part(dim.position, dim.len())));
        let tile = tile.unzip();
        self.has_ended = self.dims.iter_mut().rev().all(|dim| {
            let next = dim.position.saturating_add(dim.len());
            dim.position = if next < dim.side.count { next } else { 0 };
            dim.position == 0
        });
        Some(tile)
    }
}

/// The coordinates of the element that has this row-major index.
pub(crate) fn coordinates(mut index: u64, shape: &[u64]) -> Vec<u64> {
    let mut coordinates = shape.to_vec();
    for size in coordinates.iter_mut().rev() {
        (*size, index) =
            (index.checked_rem(*size).unwrap_or(0), index.checked_div(*size).unwrap_or(0));
    }
    coordinates
}

/// Turns elements that were read in ascending order around, in each dimension that is reversed.
pub(crate) fn reverse(sides: &[Side], bytes: &mut [u8]) {
    let mut plane = bytes.len();
    for side in sides {
        let Some(row @ 1..) = (checked(plane) / side.count).to::<usize>() else { return };
        for rows in bytes.chunks_exact_mut(plane).filter(|_| side.is_reversed) {
            let mut rows = rows.chunks_exact_mut(row);
            while let Some((first, last)) = rows.next().zip(rows.next_back()) {
                first.swap_with_slice(last);
            }
        }
        plane = row;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(tiles: Tiles) -> Vec<Vec<u64>> {
        tiles.map(|(_, sides)| sides.iter().map(|side| side.count).collect()).collect()
    }

    #[test]
    fn the_example_is_cut_as_it_is_drawn() {
        let tiles = Tiles::by_chunk(&[Side::whole(4), Side::whole(8)], Some(&[4, 2]));
        assert_eq!((tiles.chunk_row(), tiles.chunk_count()), (32, Some(4)));
        assert_eq!(shapes(tiles.clone().in_order(16)), [[2, 8]; 2]);
        assert_eq!(shapes(tiles.clone().in_any_order(16)), [[4, 4]; 2]);
        assert_eq!(shapes(tiles), [[4, 2]; 4]);
    }

    #[test]
    fn a_tile_ends_with_a_chunk_in_either_direction() {
        // 1, 3, 5 | 7, 9, 11 | 13
        let up = Side { lowest: 1, step: 2, ..Side::whole(7) };
        let tiles = |side| shapes(Tiles::by_chunk(&[side], Some(&[6])).in_order(5));
        assert_eq!(tiles(up), [[3], [4]]);
        assert_eq!(tiles(Side { is_reversed: true, ..up }), [[4], [3]]);
    }
}
