//! The payloads of a selection: stored flat, and checked when they are made.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::slice::ChunksExact;

use h5wire::selection::{Axis, SelectionRef};

use super::{Selection, rank_mismatch};
use crate::FormatResult;

/// The two ways to describe a hyperslab.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hyperslab {
    /// Evenly spaced blocks.
    Regular(RegularHyperslab),
    /// The union of a list of blocks.
    Blocks(BlockList),
}

impl Hyperslab {
    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        match self {
            Self::Regular(slab) => slab.axes.len(),
            Self::Blocks(list) => list.rank,
        }
    }
}

/// Evenly spaced blocks, as `H5Sselect_hyperslab` takes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegularHyperslab {
    pub(super) axes: Vec<Axis>,
}

impl RegularHyperslab {
    /// Each argument has a value for each dimension. One count or block may be
    /// [`UNLIMITED`](super::UNLIMITED).
    pub fn new(start: &[u64], stride: &[u64], count: &[u64], block: &[u64]) -> FormatResult<Self> {
        if let Some(odd) = [stride, count, block].iter().find(|other| other.len() != start.len()) {
            return Err(rank_mismatch(odd.len(), start.len()));
        }
        let fields = start.iter().zip(stride).zip(count.iter().zip(block));
        let axes = fields
            .map(|((&start, &stride), (&count, &block))| Axis::new(start, stride, count, block));
        Self::from_axes(axes.collect())
    }

    /// The hyperslab with one axis for each dimension.
    pub fn from_axes(axes: Vec<Axis>) -> FormatResult<Self> {
        SelectionRef::regular(&axes)?;
        if axes.contains(&Axis::ALL) {
            return Err(super::needs_extent());
        }
        Ok(Self { axes })
    }

    /// The start, stride, count and block of each dimension.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }
}

/// Blocks in any order. They may overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockList {
    pub(super) rank: usize,
    pub(super) corners: Vec<u64>,
}

impl BlockList {
    /// Each block is the `rank` coordinates of its first element, and then those of its last.
    pub fn new(rank: usize, corners: Vec<u64>) -> FormatResult<Self> {
        SelectionRef::blocks(rank, &corners)?;
        Ok(Self { rank, corners })
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The corners of all the blocks, as [`new`](Self::new) takes them.
    pub fn corners(&self) -> &[u64] {
        &self.corners
    }
}

/// Single elements, in order. A point may repeat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PointSelection {
    pub(super) rank: usize,
    pub(super) coordinates: Vec<u64>,
}

impl PointSelection {
    /// Points of `rank` coordinates each, one after another.
    pub fn new(rank: usize, coordinates: Vec<u64>) -> FormatResult<Self> {
        SelectionRef::points(rank, &coordinates)?;
        Ok(Self { rank, coordinates })
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The coordinates of all the points, as [`new`](Self::new) takes them.
    pub fn coordinates(&self) -> &[u64] {
        &self.coordinates
    }

    pub(super) fn iter(&self) -> ChunksExact<'_, u64> {
        self.coordinates.chunks_exact(self.rank)
    }

    pub(super) fn without_repeats(&self) -> Self {
        let mut seen = BTreeSet::new();
        let distinct = self.iter().filter(|&point| seen.insert(point));
        Self { rank: self.rank, coordinates: distinct.flatten().copied().collect() }
    }
}

impl From<Hyperslab> for Selection {
    fn from(form: Hyperslab) -> Self {
        Self::Hyperslab { rank: form.rank(), form }
    }
}

impl From<RegularHyperslab> for Selection {
    fn from(slab: RegularHyperslab) -> Self {
        Hyperslab::Regular(slab).into()
    }
}

impl From<BlockList> for Selection {
    fn from(list: BlockList) -> Self {
        Hyperslab::Blocks(list).into()
    }
}

impl From<PointSelection> for Selection {
    fn from(points: PointSelection) -> Self {
        Self::Points(points)
    }
}
