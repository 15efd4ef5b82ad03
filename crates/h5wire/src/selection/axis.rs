//! The dimensions of a regular hyperslab.

use core::ops::Range;

use super::{Broken, Comb, Form};
use crate::coords::Storage;
use crate::internal::checked;
use crate::{Coords, Reason};

const UNLIMITED: u64 = u64::MAX;

/// Start, stride, count and block.
pub(super) const AXIS_FIELDS: usize = 4;

/// One dimension of a regular hyperslab: `count` blocks of `block` coordinates, `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    start: u64,
    stride: u64,
    count: u64,
    block: u64,
}

impl Axis {
    /// A count or a block that has no end, as `H5S_UNLIMITED`.
    pub const UNLIMITED: u64 = UNLIMITED;

    /// Stands for a range so long that it would read as unlimited. A selection refuses it.
    const TOO_LONG: Self = Self::new(0, u64::MAX, 2, 1);

    /// The arguments of `H5Sselect_hyperslab`. A count or block can be
    /// [`UNLIMITED`](Self::UNLIMITED).
    pub const fn new(start: u64, stride: u64, count: u64, block: u64) -> Self {
        Self { start, stride, count, block }
    }

    /// The coordinates in `range`.
    pub const fn range(range: Range<u64>) -> Self {
        match range.end.saturating_sub(range.start) {
            UNLIMITED => Self::TOO_LONG,
            len => Self::new(range.start, 1, 1, len),
        }
    }

    /// One coordinate.
    pub const fn index(index: u64) -> Self {
        Self::new(index, 1, 1, 1)
    }

    /// Every `step`th coordinate in `range`, as NumPy's `start:stop:step`. A selection refuses a
    /// step of 0.
    pub const fn stepped(range: Range<u64>, step: u64) -> Self {
        let len = range.end.saturating_sub(range.start);
        match if step == 0 { 2 } else { len.div_ceil(step) } {
            UNLIMITED => Self::TOO_LONG,
            count => Self::new(range.start, step, count, 1),
        }
    }

    /// The first coordinate.
    pub fn start(self) -> u64 {
        self.start
    }

    /// The distance from the start of one block to the start of the next.
    pub fn stride(self) -> u64 {
        self.stride
    }

    /// The number of blocks, or `None` if it is unlimited.
    pub fn count(self) -> Option<u64> {
        (self.count != UNLIMITED).then_some(self.count)
    }

    /// The size of a block, or `None` if it is unlimited.
    pub fn block(self) -> Option<u64> {
        (self.block != UNLIMITED).then_some(self.block)
    }

    pub(super) fn is_unlimited(self) -> bool {
        self.count == UNLIMITED || self.block == UNLIMITED
    }

    /// The selected coordinates of a checked axis; if it is unlimited, those below `clip`.
    #[inline]
    pub(super) fn comb(self, clip: u64) -> Comb {
        let Self { start, stride, count, block } = self;
        if !self.is_unlimited() {
            Comb::new(start, stride, block, count.wrapping_mul(block))
        } else if block == UNLIMITED {
            Comb::solid(start, clip.saturating_sub(start))
        } else {
            Comb::new(start, stride, block, Comb::new(start, stride, block, UNLIMITED).below(clip))
        }
    }

    /// Whether every coordinate fits 64 bits, and their span cannot be taken for "unlimited".
    fn fits(self) -> bool {
        let gaps = checked(self.count().unwrap_or(1)) - 1;
        let span = gaps * self.stride + self.block().unwrap_or(1);
        (span + 1).get().and((span - 1 + self.start).get()).is_some()
    }
}

/// The axes of a regular hyperslab, slowest dimension first.
#[derive(Clone, Copy, Debug)]
pub struct Axes<'a>(Source<'a>);

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Wire(Coords<'a>),
    Given(&'a [Axis]),
}

impl<'a> Axes<'a> {
    pub(super) fn wire(fields: Coords<'a>) -> Self {
        Self(Source::Wire(fields))
    }

    pub(super) fn given(axes: &'a [Axis]) -> Self {
        Self(Source::Given(axes))
    }

    pub(super) fn len(self) -> usize {
        match self.0 {
            Source::Wire(fields) => fields.len() / AXIS_FIELDS,
            Source::Given(axes) => axes.len(),
        }
    }

    /// The axis of dimension `dim`.
    #[inline]
    pub fn get(self, dim: usize) -> Option<Axis> {
        let fields = match self.0 {
            Source::Given(axes) => return axes.get(dim).copied(),
            Source::Wire(fields) => fields.split_at(dim.checked_mul(AXIS_FIELDS)?)?.1,
        };
        let all_ones = match fields.0 {
            Storage::Two(_) => u16::MAX.into(),
            Storage::Four(_) => u32::MAX.into(),
            Storage::Eight(_) | Storage::Native(_) => UNLIMITED,
        };
        let size = |at| fields.get(at).map(|size| if size == all_ones { UNLIMITED } else { size });
        Some(Axis::new(fields.get(0)?, fields.get(1)?, size(2)?, size(3)?))
    }

    /// Applies libhdf5's rules in its order: an empty axis excuses those after it.
    pub(super) fn into_form(self) -> Result<Form<'a>, Broken> {
        let (mut unlimited, mut fits) = (false, true);
        for axis in self {
            if axis.count > 1 && axis.block == UNLIMITED {
                return Err((Reason::Unlimited, 0));
            } else if axis.count > 1 && axis.stride < axis.block {
                return Err((Reason::Stride, axis.stride));
            } else if axis.count == 0 || axis.block == 0 {
                return Ok(Form::None);
            } else if unlimited && axis.is_unlimited() {
                return Err((Reason::Unlimited, 0));
            }
            unlimited |= axis.is_unlimited();
            fits &= axis.fits();
        }
        if fits { Ok(Form::Regular(self)) } else { Err((Reason::Overflow, 0)) }
    }
}

impl<'a> IntoIterator for Axes<'a> {
    type Item = Axis;
    type IntoIter = AxesIter<'a>;

    fn into_iter(self) -> AxesIter<'a> {
        AxesIter { axes: self, dims: 0..self.len() }
    }
}

/// Iterates over [`Axes`].
#[derive(Clone, Debug)]
pub struct AxesIter<'a> {
    axes: Axes<'a>,
    dims: Range<usize>,
}

impl Iterator for AxesIter<'_> {
    type Item = Axis;

    fn next(&mut self) -> Option<Axis> {
        self.axes.get(self.dims.next()?)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.dims.size_hint()
    }
}
