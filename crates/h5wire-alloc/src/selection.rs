//! Owned selections. Each lends itself as a view, which does the counting and the iterating.

mod algebra;
mod canonical;
mod encode;
mod forms;
mod set;
mod union;

use alloc::borrow::Cow;
use alloc::format;
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::internal::methods::*;
use h5wire::selection::{Form, SelectionRef};
use h5wire::{Context, Coords};

use crate::limits::MAX_BOXES;
use crate::{FormatError, FormatResult};
pub use encode::LibverBound;
pub use forms::{BlockList, Hyperslab, PointSelection, RegularHyperslab};
pub use set::ElementSet;

/// The count or block of a regular hyperslab that grows with its dataset: `H5S_UNLIMITED`.
pub const UNLIMITED: u64 = u64::MAX;

/// A dataspace selection.
///
/// ```
/// use h5wire_alloc::{RegularHyperslab, Selection};
///
/// let slab = Selection::from(RegularHyperslab::new(&[1, 0], &[1, 4], &[1, 2], &[2, 3])?);
/// assert_eq!(slab.bounds(), Some((vec![1, 0], vec![2, 6])));
///
/// let (decoded, _size) = Selection::decode(&slab.encode()?)?;
/// assert_eq!(decoded.to_boxes(&[4, 8])?, [(vec![1, 0], vec![2, 3]), (vec![1, 4], vec![2, 3])]);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// No element.
    None,
    /// Every element of whatever extent the selection is used with.
    All,
    /// A union of blocks.
    Hyperslab {
        /// The number of dimensions. It must be that of `form`.
        rank: usize,
        /// The blocks.
        form: Hyperslab,
    },
    /// Single elements, in order.
    Points(PointSelection),
}

impl Selection {
    /// Decodes the selection at the front of `buf`, and says how many bytes it took.
    ///
    /// It rejects what libhdf5 rejects, and coordinates that overflow.
    pub fn decode(buf: &[u8]) -> FormatResult<(Self, usize)> {
        let view = SelectionRef::parse(buf, Context::default());
        let view = view.map_err(|error| FormatError::decoding(error, buf))?;
        Ok((view.try_into()?, view.encoded_size()))
    }

    /// Lends the selection as a view, which iterates over boxes and runs without collecting them.
    /// A list of blocks in any order needs [`canonical`](Self::canonical) first.
    ///
    /// Fails if a hyperslab's `rank` is not that of its `form`.
    pub fn as_view(&self) -> FormatResult<SelectionRef<'_>> {
        Ok(match self {
            Self::None => SelectionRef::NONE,
            Self::All => SelectionRef::ALL,
            Self::Points(points) => SelectionRef::points(points.rank(), points.coordinates())?,
            Self::Hyperslab { rank, form } if *rank != form.rank() => {
                return Err(rank_mismatch(form.rank(), *rank));
            }
            Self::Hyperslab { form: Hyperslab::Regular(slab), .. } => {
                SelectionRef::regular(slab.axes())?
            }
            Self::Hyperslab { form: Hyperslab::Blocks(list), .. } => {
                SelectionRef::blocks(list.rank(), list.corners())?
            }
        })
    }

    /// Disjoint `(start, count)` boxes whose union is the selection. Overlapping blocks are
    /// united, and a repeated point gives one box.
    ///
    /// `dims` is the extent that [`All`](Self::All) stands for. The other forms only compare
    /// their rank with it. Fails for an unlimited selection, and past [`MAX_BOXES`].
    pub fn to_boxes(&self, dims: &[u64]) -> FormatResult<Vec<(Vec<u64>, Vec<u64>)>> {
        let disjoint = match self {
            Self::All => return Ok([(dims.iter().map(|_| 0).collect(), dims.to_vec())].into()),
            Self::Points(points) => Cow::Owned(points.without_repeats().into()),
            Self::Hyperslab { rank, .. } if *rank != dims.len() => {
                return Err(rank_mismatch(*rank, dims.len()));
            }
            Self::None | Self::Hyperslab { .. } => self.canonical()?,
        };
        let view = disjoint.as_view()?;
        let mut boxes = Vec::with_capacity(limited_box_count(view)?);
        let sides =
            view.boxes(dims)?.map(|one| one.sides().map(|side| (side.start, side.len)).unzip());
        boxes.extend(sides);
        Ok(boxes)
    }

    /// The dimension in which the selection grows, if it is unlimited.
    pub fn unlim_dim(&self) -> Option<usize> {
        let Self::Hyperslab { form: Hyperslab::Regular(_), .. } = self else { return None };
        self.as_view().ok()?.unlimited_dimension()
    }

    /// The elements whose coordinate in the unlimited dimension is below `clip_size`, as a list
    /// of blocks, or [`None`](Self::None) if there are none. A bounded selection is returned as
    /// it is.
    ///
    /// Fails past [`MAX_BOXES`], and if a block would be [`UNLIMITED`] coordinates long.
    /// [`SelectionRef::clip`] has neither limit.
    ///
    /// ```
    /// use h5wire_alloc::{RegularHyperslab, Selection, UNLIMITED};
    ///
    /// // Two rows of every three, without end.
    /// let rows = Selection::from(RegularHyperslab::new(&[0], &[3], &[UNLIMITED], &[2])?);
    /// assert_eq!(rows.clip_unlimited(4)?.to_boxes(&[4])?, [(vec![0], vec![2]), (vec![3], vec![1])]);
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    pub fn clip_unlimited(&self, clip_size: u64) -> FormatResult<Self> {
        let view = self.as_view()?;
        match view.unlimited_dimension() {
            Some(_) => view.clip(clip_size).try_into(),
            None => Ok(self.clone()),
        }
    }

    /// The inclusive corners of the bounding box. [`All`](Self::All), an empty selection and an
    /// unlimited one have none.
    pub fn bounds(&self) -> Option<(Vec<u64>, Vec<u64>)> {
        Some(self.as_view().ok()?.bounds()?.map(|reach| reach.into_inner()).unzip())
    }
}

/// A clipped view can fail, as [`Selection::clip_unlimited`] does, and one with `Axis::ALL` fails.
impl TryFrom<SelectionRef<'_>> for Selection {
    type Error = FormatError;

    fn try_from(view: SelectionRef<'_>) -> FormatResult<Self> {
        let rank = view.rank().unwrap_or(0);
        Ok(match view.form() {
            Form::None => Self::None,
            Form::All => Self::All,
            Form::Points(points) => {
                PointSelection { rank, coordinates: to_vec(points.coordinates()) }.into()
            }
            Form::Regular(axes) => RegularHyperslab { axes: axes.into_iter().collect() }.into(),
            Form::Blocks(blocks) => BlockList { rank, corners: to_vec(blocks.corners()) }.into(),
            Form::PartlyAll(_) => return Err(needs_extent()),
            _ => BlockList::new(rank, corners(view, limited_box_count(view)?)?)?.into(),
        })
    }
}

fn to_vec(coords: Coords<'_>) -> Vec<u64> {
    let mut values = Vec::with_capacity(coords.len());
    coords.append_to(&mut values);
    values
}

fn needs_extent() -> FormatError {
    FormatError::invalid("a stored selection cannot hold `Axis::ALL`; give the dimension's range")
}

fn rank_mismatch(found: usize, expected: usize) -> FormatError {
    FormatError::invalid(format!("expected a selection of rank {expected}, and found rank {found}"))
}

/// The number of boxes, if it is fit to collect. A list is in memory already, so it always is.
fn limited_box_count(view: SelectionRef<'_>) -> FormatResult<usize> {
    let count = match view.form() {
        Form::Points(points) => return Ok(points.len()),
        Form::Blocks(blocks) => return Ok(blocks.len()),
        _ => match view.box_count(Coords::default()) {
            Err(error) if view.unlimited_dimension().is_some() => return Err(error.into()),
            count => count.ok().and_then(|count| usize::try_from(count).ok()),
        },
    };
    count.filter(|&count| count <= MAX_BOXES).ok_or_else(|| {
        FormatError::unsupported(format!(
            "a list of more than {MAX_BOXES} boxes; iterate with `SelectionRef::boxes` instead"
        ))
    })
}

/// Writes the corners of a hyperslab's boxes, laid out as in a [`BlockList`].
fn write_corners<T>(
    view: SelectionRef<'_>,
    out: &mut [T],
    store: impl Fn(u64) -> T,
) -> FormatResult<()> {
    let dims = alloc::vec![0; view.rank().unwrap_or(0)];
    let boxes = view.boxes(&dims)?;
    // The usual ranks get loops of their own.
    match dims.len() {
        1 => write_boxes(boxes, 1, out, store),
        2 => write_boxes(boxes, 2, out, store),
        3 => write_boxes(boxes, 3, out, store),
        rank => write_boxes(boxes, rank, out, store),
    }
    Ok(())
}

#[inline(always)]
fn write_boxes<T>(
    boxes: h5wire::selection::Boxes<'_>,
    rank: usize,
    mut out: &mut [T],
    store: impl Fn(u64) -> T,
) {
    for one in boxes {
        let Some((first, rest)) = out.split_at_mut_checked(rank) else { break };
        let Some((last, rest)) = rest.split_at_mut_checked(rank) else { break };
        for ((first, last), side) in first.iter_mut().zip(last).zip(one.sides()) {
            // A side is not empty, and its last coordinate was checked.
            (*first, *last) =
                (store(side.start), store(side.start.wrapping_add(side.len.wrapping_sub(1))));
        }
        out = rest;
    }
}

/// The corners of a hyperslab that has `count` boxes, which must be fit to collect.
fn corners(view: SelectionRef<'_>, count: usize) -> FormatResult<Vec<u64>> {
    let len = checked(count) * view.rank().unwrap_or(0) * 2;
    let mut corners = alloc::vec![0; len.to().unwrap_or(0)];
    write_corners(view, &mut corners, |value| value)?;
    Ok(corners)
}
