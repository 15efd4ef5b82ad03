//! The dimensions of a regular hyperslab.

use core::ops::Range;

use super::{Broken, FiniteAxis, Form};
use crate::coords::Integers;
use crate::internal::{Bounded, checked};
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

    /// Every coordinate of the dimension, whatever its size: NumPy's `:`. Its count and its block
    /// are both `None`.
    ///
    /// ```
    /// use h5wire::selection::{Axis, SelectionRef};
    ///
    /// let row = [Axis::index(3), Axis::ALL];
    /// assert_eq!(SelectionRef::regular(&row)?.element_count(&[40, 30])?, 30);
    /// # Ok::<(), h5wire::Error>(())
    /// ```
    pub const ALL: Self = Self::new(0, 0, UNLIMITED, UNLIMITED);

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

    /// The selected coordinates of a checked axis; if it is unlimited or "all", those below `size`.
    #[inline]
    pub(super) fn clipped(self, size: u64) -> FiniteAxis {
        let Self { stride, count, block, .. } = self;
        let (start, size) = (Bounded(self.start), Bounded(size));
        if block == UNLIMITED {
            return FiniteAxis::contiguous(start, size.excess_over(start));
        }
        let len = match count {
            UNLIMITED => {
                FiniteAxis::new(start, stride, block, Bounded(UNLIMITED)).count_below(size)
            }
            _ => Bounded(count) * block,
        };
        FiniteAxis::new(start, stride, block, len)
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
pub struct Axes<'a>(AxisList<'a>);

#[derive(Clone, Copy, Debug)]
enum AxisList<'a> {
    Wire(Coords<'a>),
    Given(&'a [Axis]),
}

impl<'a> Axes<'a> {
    pub(super) fn wire(fields: Coords<'a>) -> Self {
        Self(AxisList::Wire(fields))
    }

    pub(super) fn given(axes: &'a [Axis]) -> Self {
        Self(AxisList::Given(axes))
    }

    pub(super) fn len(self) -> usize {
        match self.0 {
            AxisList::Wire(fields) => fields.len() / AXIS_FIELDS,
            AxisList::Given(axes) => axes.len(),
        }
    }

    /// The axis of dimension `dim`.
    #[inline]
    pub fn get(self, dim: usize) -> Option<Axis> {
        match self.0 {
            AxisList::Given(axes) => axes.get(dim).copied(),
            AxisList::Wire(fields) => stored_axis(&fields, dim),
        }
    }

    /// Applies libhdf5's rules in its order: an empty axis excuses those after it.
    pub(super) fn into_form(self) -> Result<Form<'a>, Broken> {
        let (mut unlimited, mut fits, mut partly_all) = (false, true, None);
        for axis in self {
            if let (Axis::ALL, AxisList::Given(axes)) = (axis, self.0) {
                partly_all = Some(axes);
                continue;
            } else if axis.count > 1 && axis.block == UNLIMITED {
                // Nothing can follow a block that has no end.
                return Err((Reason::Unlimited, 0));
            } else if axis.count > 1 && axis.stride < axis.block {
                // The blocks would overlap.
                return Err((Reason::Stride, axis.stride));
            } else if axis.count == 0 || axis.block == 0 {
                return Ok(Form::None);
            } else if unlimited && axis.is_unlimited() {
                // Only one dimension may be unlimited.
                return Err((Reason::Unlimited, 0));
            }
            unlimited |= axis.is_unlimited();
            fits &= axis.fits();
        }
        match partly_all {
            _ if !fits => Err((Reason::Overflow, 0)),
            None => Ok(Form::Regular(self)),
            Some(_) if unlimited => Err((Reason::Unlimited, 0)),
            Some(axes) => Ok(Form::PartlyAll(axes)),
        }
    }
}

fn stored_axis(fields: &Coords<'_>, dim: usize) -> Option<Axis> {
    let all_ones = match fields.0 {
        Integers::Two(_) => u16::MAX.into(),
        Integers::Four(_) => u32::MAX.into(),
        Integers::Eight(_) | Integers::Native(_) => UNLIMITED,
    };
    let mut values = [0; AXIS_FIELDS];
    for (value, at) in values.iter_mut().zip(dim.checked_mul(AXIS_FIELDS)?..usize::MAX) {
        *value = fields.get(at)?;
    }
    // A count or block of all ones is unlimited, in any width.
    let size = |size| if size == all_ones { UNLIMITED } else { size };
    let [start, stride, count, block] = values;
    Some(Axis::new(start, stride, size(count), size(block)))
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
