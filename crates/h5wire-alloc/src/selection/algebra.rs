//! Operations that make a selection from others.

use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::selection::{Axis, Form};

use super::set::{ElementSet, Ordered};
use super::{
    BlockList, Hyperslab, PointSelection, RegularHyperslab, Selection, UNLIMITED, rank_mismatch,
};
use crate::{FormatError, FormatResult};

/// The algebra of selections.
///
/// `dims` is the extent that [`All`](Self::All) stands for, and to which an unlimited selection is
/// clipped. The other forms only compare their rank with it. Results are
/// [canonical](Self::canonical), and a regular one is found without visiting its blocks. The set
/// operations take points as a set, and give a hyperslab. Each fails past
/// [`MAX_SET_STEPS`](crate::limits::MAX_SET_STEPS).
impl Selection {
    /// The elements of either selection: `H5S_SELECT_OR`.
    pub fn union(&self, other: &Self, dims: &[u64]) -> FormatResult<Self> {
        self.to_set(dims)?.union(&other.to_set(dims)?)?.to_selection()
    }

    /// The elements of both selections: `H5S_SELECT_AND`.
    ///
    /// ```
    /// use h5wire_alloc::{RegularHyperslab, Selection};
    ///
    /// let every = |stride, count| {
    ///     RegularHyperslab::new(&[0], &[stride], &[count], &[1]).map(Selection::from)
    /// };
    /// let both = every(2, 3_000_000_000)?.intersection(&every(3, 2_000_000_000)?, &[1 << 40])?;
    /// assert_eq!(both, every(6, 1_000_000_000)?);
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    pub fn intersection(&self, other: &Self, dims: &[u64]) -> FormatResult<Self> {
        self.to_set(dims)?.intersection(&other.to_set(dims)?)?.to_selection()
    }

    /// The elements that are not in `other`: `H5S_SELECT_NOTB`, or `H5S_SELECT_NOTA` with the
    /// operands swapped.
    pub fn difference(&self, other: &Self, dims: &[u64]) -> FormatResult<Self> {
        self.to_set(dims)?.difference(&other.to_set(dims)?)?.to_selection()
    }

    /// The elements of just one of the selections: `H5S_SELECT_XOR`.
    pub fn symmetric_difference(&self, other: &Self, dims: &[u64]) -> FormatResult<Self> {
        self.to_set(dims)?.symmetric_difference(&other.to_set(dims)?)?.to_selection()
    }

    /// Pairs the elements of this selection with those of `onto`, and gives the partners of those
    /// that are in `within`: `H5Sselect_project_intersection`.
    ///
    /// `onto` lies in `onto_dims`, of any rank, and has equally many elements. Elements are paired
    /// in row-major order, and points in the order of their list. If `onto` is points, so is the
    /// result.
    ///
    /// ```
    /// use h5wire::selection::Axis;
    /// use h5wire_alloc::{RegularHyperslab, Selection};
    ///
    /// let slab = |axes: &[Axis]| RegularHyperslab::from_axes(axes.to_vec()).map(Selection::from);
    /// // Rows 10 to 19 of a virtual dataset come from a source of 40 elements.
    /// let mapped = slab(&[Axis::range(10..20), Axis::range(0..4)])?;
    /// let column = slab(&[Axis::range(0..100), Axis::index(1)])?;
    /// let read = mapped.project_intersection(&column, &[100, 4], &Selection::All, &[40])?;
    /// assert_eq!(read, slab(&[Axis::stepped(1..40, 4)])?);
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    pub fn project_intersection(
        &self,
        within: &Self,
        dims: &[u64],
        onto: &Self,
        onto_dims: &[u64],
    ) -> FormatResult<Self> {
        self.ordered(dims)?.project(&within.to_set(dims)?, &onto.ordered(onto_dims)?)
    }

    /// The selection moved by `offset`, which has a value for each dimension. It keeps its kind:
    /// points stay in order, and an unlimited selection stays unlimited.
    ///
    /// Fails if a coordinate would leave the range of `u64`, and if [`All`](Self::All) would move.
    pub fn shifted(&self, offset: &[i64]) -> FormatResult<Self> {
        let view = self.as_view()?;
        if let Some(rank) = view.rank().filter(|&rank| rank != offset.len()) {
            return Err(rank_mismatch(rank, offset.len()));
        }
        let shift = |(&at, &by): (&u64, &i64)| {
            at.checked_add_signed(by).ok_or_else(|| {
                FormatError::invalid(format_args!("the coordinate {at} cannot move by {by}"))
            })
        };
        let all = |list: &[u64]| {
            list.iter().zip(offset.iter().cycle()).map(shift).collect::<FormatResult<_>>()
        };
        Ok(match &*self.canonical()? {
            Self::All if offset.iter().any(|&by| by != 0) => {
                return Err(FormatError::invalid(
                    "\"all\" cannot move, since it has no extent of its own",
                ));
            }
            Self::Points(points) => {
                PointSelection::new(points.rank, all(&points.coordinates)?)?.into()
            }
            Self::Hyperslab { form: Hyperslab::Blocks(list), .. } => {
                BlockList::new(list.rank, all(&list.corners)?)?.into()
            }
            Self::Hyperslab { form: Hyperslab::Regular(slab), .. } => {
                let starts: Vec<_> =
                    all(&slab.axes.iter().map(|axis| axis.start()).collect::<Vec<_>>())?;
                let axes = slab.axes.iter().zip(starts).map(|(axis, start)| {
                    let [count, block] =
                        [axis.count(), axis.block()].map(|n| n.unwrap_or(UNLIMITED));
                    Axis::new(start, axis.stride(), count, block)
                });
                RegularHyperslab::from_axes(axes.collect())?.into()
            }
            unmoved => unmoved.clone(),
        })
    }

    /// Whether the element at `point` is selected, as [`SelectionRef::contains`] says. For many
    /// questions to a long list, [`ElementSet::contains`] is faster.
    ///
    /// [`SelectionRef::contains`]: h5wire::selection::SelectionRef::contains
    pub fn contains(&self, point: &[u64]) -> FormatResult<bool> {
        Ok(self.as_view()?.contains(point)?)
    }

    /// The least size at which [clipping](Self::clip_unlimited) this unlimited selection leaves
    /// `elements` elements. It gives the extent of a virtual dataset from that of its source.
    ///
    /// Fails if the selection is bounded, or if no size leaves just that many.
    ///
    /// ```
    /// use h5wire_alloc::{RegularHyperslab, Selection, UNLIMITED};
    ///
    /// // Two rows of every five, of 10 elements each: rows 1, 2, 6, 7, 11 and so on.
    /// let rows = RegularHyperslab::new(&[1, 0], &[5, 1], &[UNLIMITED, 1], &[2, 10])?;
    /// assert_eq!(Selection::from(rows).clip_size_for(30)?, 7);
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    pub fn clip_size_for(&self, elements: u64) -> FormatResult<u64> {
        let view = self.as_view()?;
        let axis = match (view.form(), view.unlimited_dimension()) {
            (Form::Regular(axes), Some(dim)) => axes.get(dim),
            _ => None,
        };
        let axis =
            axis.ok_or_else(|| FormatError::invalid("only an unlimited selection is clipped"))?;
        if elements == 0 {
            return Ok(0);
        }
        let in_a_slice = view.clip(axis.start().saturating_add(1)).element_count(&[])?;
        // The last slice is one past this many.
        let slices = checked(elements) / in_a_slice - 1;
        let block = axis.block().unwrap_or(UNLIMITED);
        let size = slices / block * axis.stride() + slices % block + axis.start() + 1;
        size.get().filter(|_| elements.is_multiple_of(in_a_slice)).ok_or_else(|| {
            FormatError::invalid(format_args!(
                "no extent holds {elements} elements of a selection that grows by {in_a_slice}"
            ))
        })
    }

    /// [`ElementSet::new`], less a copy of a list of blocks.
    fn to_set(&self, dims: &[u64]) -> FormatResult<ElementSet> {
        match self {
            Self::Hyperslab { form: Hyperslab::Blocks(list), .. } => {
                ElementSet::of_blocks(&list.corners, self.as_view()?, dims.into())
            }
            _ => ElementSet::new(self.as_view()?, dims),
        }
    }

    fn ordered(&self, dims: &[u64]) -> FormatResult<Ordered<'_>> {
        match self {
            Self::Points(points) if points.rank != dims.len() => {
                Err(rank_mismatch(points.rank, dims.len()))
            }
            Self::Points(points) => Ok(Ordered::Points(points)),
            _ => self.to_set(dims).map(Ordered::Set),
        }
    }
}
