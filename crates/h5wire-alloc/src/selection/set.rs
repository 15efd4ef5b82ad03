//! Sets of elements, on which the algebra of selections works.

mod combine;
mod convert;
mod exact;
mod pattern;
mod pick;
mod pieces;
mod project;
mod tree;

use alloc::vec::Vec;

use h5wire::Coords;
use h5wire::internal::checked;
use h5wire::selection::{Axis, Form, SelectionRef};

use super::{BlockList, PointSelection, RegularHyperslab, Selection, rank_mismatch, to_vec, union};
use crate::limits::{MAX_SET_STEPS, SET_STEPS_PER_COORDINATE};
use crate::{FormatError, FormatResult};
use combine::Keep;
use exact::Exact;
use project::Marks;
use tree::{Budget, OverLimit, Section};

/// The elements of a selection, ready for many operations. Cloning takes constant time.
///
/// The methods of [`Selection`] convert to this and back. Use it directly to convert an operand
/// once, to start from a view, or to hold a result that is neither regular nor fit to list, such as
/// a billion blocks of which the last is cut.
///
/// Every operation fails past [`MAX_SET_STEPS`], and on operands of different ranks.
///
/// ```
/// use h5wire::selection::{Axis, SelectionRef};
/// use h5wire_alloc::{ElementSet, UNLIMITED};
///
/// // A virtual dataset takes 4 of every 10 elements from a source, without end.
/// let (dims, source_dims) = ([10_000_000_000], [4_000_000_000]);
/// let set = |axis| ElementSet::new(SelectionRef::regular(&[axis])?, &dims);
/// let mapped = set(Axis::new(0, 10, UNLIMITED, 4))?;
/// let source = ElementSet::new(SelectionRef::ALL, &source_dims)?;
///
/// let request = set(Axis::range(12..9_000_000_001))?;
/// let read = mapped.project_intersection(&request, &source)?;
/// assert_eq!(read.to_selection()?.bounds(), Some((vec![6], vec![3_600_000_000])));
/// assert_eq!(mapped.intersection(&request)?.slabs()?.len(), 3);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ElementSet {
    rank: usize,
    root: Option<Section>,
    /// The coordinates in the longest list that it was made from.
    listed: usize,
}

impl From<OverLimit> for FormatError {
    fn from(_: OverLimit) -> Self {
        Self::unsupported(format_args!(
            "an operation on selections that takes more than {MAX_SET_STEPS} steps; work on a smaller part at a time"
        ))
    }
}

fn budget(sets: &[&ElementSet]) -> Budget {
    let listed = sets.iter().fold(checked(0), |sum, set| sum + set.listed);
    Budget((listed * SET_STEPS_PER_COORDINATE + MAX_SET_STEPS).get().unwrap_or(u64::MAX))
}

impl ElementSet {
    /// The elements of `view`. Blocks may overlap, and points lose their order and their repeats.
    ///
    /// `dims` is the extent that "all" stands for, and to which an unlimited selection is clipped.
    /// The other forms only compare their rank with it. The coordinate `u64::MAX`, which is in no
    /// extent, is refused.
    pub fn new<'a>(view: SelectionRef<'_>, dims: impl Into<Coords<'a>>) -> FormatResult<Self> {
        let dims = dims.into();
        match view.form() {
            Form::Points(points) => Self::of_points(points.coordinates(), view, dims),
            Form::Blocks(blocks) => Self::of_blocks(&to_vec(blocks.corners()), view, dims),
            Form::Regular(axes) => Self::of_axes(axes.into_iter().zip(dims), view, dims),
            Form::PartlyAll(axes) => Self::of_axes(axes.iter().copied().zip(dims), view, dims),
            Form::Clipped(axes, size) => {
                Self::of_axes(axes.into_iter().map(|axis| (axis, size)), view, dims)
            }
            Form::All => {
                view.box_count(dims)?;
                Self::of_axes(dims.iter().map(|size| (Axis::ALL, size)), view, dims)
            }
            _ => Self::of(view, dims, 0, |_| Ok(None)),
        }
    }

    fn of(
        view: SelectionRef<'_>,
        dims: Coords<'_>,
        listed: usize,
        build: impl FnOnce(&mut Budget) -> Result<Option<Section>, OverLimit>,
    ) -> FormatResult<Self> {
        let set = Self { rank: dims.len(), root: None, listed };
        set.check_rank(view.rank().unwrap_or(set.rank))?;
        // Building takes linear time, so only a coordinate can be too large.
        let root = build(&mut Budget(u64::MAX))
            .map_err(|_| FormatError::invalid("the coordinate 2^64 - 1 is outside every extent"))?;
        Ok(Self { root, ..set })
    }

    /// Each axis comes with the size at which it is clipped if it is unlimited.
    fn of_axes(
        axes: impl Iterator<Item = (Axis, u64)>,
        view: SelectionRef<'_>,
        dims: Coords<'_>,
    ) -> FormatResult<Self> {
        Self::of(view, dims, 0, |budget| {
            let mut section = Some(Section::ELEMENT);
            for (axis, clip) in axes.collect::<Vec<_>>().into_iter().rev() {
                let Some(inner) = section else { break };
                section = convert::from_axis(axis, clip, &inner, budget)?;
            }
            Ok(section)
        })
    }

    fn of_points(list: Coords<'_>, view: SelectionRef<'_>, dims: Coords<'_>) -> FormatResult<Self> {
        Self::of(view, dims, list.len(), |budget| {
            let list = to_vec(list);
            let mut points: Vec<_> = list.chunks_exact(dims.len()).map(|at| (at, at)).collect();
            points.sort_unstable();
            points.dedup();
            convert::from_blocks(dims.len(), points.into_iter(), budget)
        })
    }

    /// `corners` are those of `view`.
    pub(super) fn of_blocks(
        corners: &[u64],
        view: SelectionRef<'_>,
        dims: Coords<'_>,
    ) -> FormatResult<Self> {
        let rank = view.rank().unwrap_or(1);
        let united;
        let sorted = match view.form() {
            Form::Blocks(blocks) if !blocks.is_sorted() => {
                united = union::unite(&BlockList { rank, corners: corners.to_vec() })?.into_owned();
                united.corners()
            }
            _ => corners,
        };
        let blocks = sorted.chunks_exact(rank.saturating_mul(2)).map(|block| block.split_at(rank));
        Self::of(view, dims, corners.len(), |budget| convert::from_blocks(rank, blocks, budget))
    }

    fn check_rank(&self, rank: usize) -> FormatResult<()> {
        if rank == self.rank { Ok(()) } else { Err(rank_mismatch(rank, self.rank)) }
    }

    /// Whether it has no element.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// The number of elements. Fails from `u64::MAX` on.
    pub fn element_count(&self) -> FormatResult<u64> {
        match self.root.as_ref().map_or(0, |root| root.elements().0) {
            u64::MAX => Err(FormatError::unsupported("counting 2^64 - 1 or more elements")),
            count => Ok(count),
        }
    }

    /// Whether it has the element at `point`, in logarithmic time. A point of another rank is
    /// not in it.
    pub fn contains(&self, point: &[u64]) -> bool {
        self.root.as_ref().is_some_and(|root| root.contains(point))
    }

    /// The elements of either set.
    pub fn union(&self, other: &Self) -> FormatResult<Self> {
        self.combine(other, Keep { only_first: true, only_second: true, both: true })
    }

    /// The elements of both sets.
    pub fn intersection(&self, other: &Self) -> FormatResult<Self> {
        self.combine(other, Keep { only_first: false, only_second: false, both: true })
    }

    /// The elements that are not in `other`.
    pub fn difference(&self, other: &Self) -> FormatResult<Self> {
        self.combine(other, Keep { only_first: true, only_second: false, both: false })
    }

    /// The elements of just one of the sets.
    pub fn symmetric_difference(&self, other: &Self) -> FormatResult<Self> {
        self.combine(other, Keep { only_first: true, only_second: true, both: false })
    }

    fn combine(&self, other: &Self, keep: Keep) -> FormatResult<Self> {
        self.check_rank(other.rank)?;
        let root = match (&self.root, &other.root) {
            (Some(a), Some(b)) => combine::combine(keep, a, b, &mut budget(&[self, other]))?,
            (a, None) => a.clone().filter(|_| keep.only_first),
            (None, b) => b.clone().filter(|_| keep.only_second),
        };
        Ok(Self { rank: self.rank, root, listed: self.listed.max(other.listed) })
    }

    /// Pairs the elements of this set with those of `onto` in row-major order, and gives the
    /// partners of those that are in `within`. `onto` has equally many elements, and any rank.
    pub fn project_intersection(&self, within: &Self, onto: &Self) -> FormatResult<Self> {
        same_count(self.element_count()?, onto.element_count()?)?;
        onto.picked(self.marked(within)?, self.listed.max(within.listed))
    }

    fn marked(&self, within: &Self) -> FormatResult<Option<Marks>> {
        self.check_rank(within.rank)?;
        let (Some(from), Some(root)) = (&self.root, &within.root) else { return Ok(None) };
        Ok(project::mark(from, root, &mut budget(&[self, within]))?)
    }

    /// `listed` is the longest list that the marks were made from.
    fn picked(&self, marks: Option<Marks>, listed: usize) -> FormatResult<Self> {
        let mut set = Self { rank: self.rank, root: None, listed: listed.max(self.listed) };
        if let Some((marks, root)) = marks.zip(self.root.as_ref()) {
            set.root = marks.pick(root, Exact(0), &mut budget(&[self, &set]))?;
        }
        Ok(set)
    }

    /// The [canonical](Selection::canonical) selection: none, a regular hyperslab if the set is
    /// one, or else a sorted list of blocks. The one element of a scalar is "all".
    pub fn to_selection(&self) -> FormatResult<Selection> {
        let Some(root) = &self.root else { return Ok(Selection::None) };
        Ok(match convert::to_axes(root) {
            Some(axes) if axes.is_empty() => Selection::All,
            Some(axes) => regular(axes)?.into(),
            None => {
                let corners = convert::to_corners(root, self.rank, &mut budget(&[self]))?;
                BlockList { rank: self.rank, corners }.into()
            }
        })
    }

    /// Disjoint regular hyperslabs whose union is the set. There are few where
    /// [`to_selection`](Self::to_selection) would list the blocks of a regular hyperslab that is
    /// cut at its edges. Their elements may interleave. Fails for a scalar.
    pub fn slabs(&self) -> FormatResult<Vec<RegularHyperslab>> {
        let (mut slabs, mut budget) = (Vec::new(), budget(&[self]));
        let mut keep =
            |axes: &[Axis]| budget.spend(self.rank as u64).map(|()| slabs.push(axes.to_vec()));
        self.root
            .iter()
            .try_for_each(|root| convert::each_slab(root, &mut Vec::new(), &mut keep))?;
        slabs.into_iter().map(regular).collect()
    }
}

/// A block of `u64::MAX` coordinates would read as unlimited.
fn regular(axes: Vec<Axis>) -> FormatResult<RegularHyperslab> {
    if axes.iter().any(|axis| axis.block().is_none()) {
        return Err(FormatError::unsupported("a block of 2^64 - 1 coordinates"));
    }
    RegularHyperslab::from_axes(axes)
}

fn same_count(from: u64, onto: u64) -> FormatResult<()> {
    if from == onto {
        return Ok(());
    }
    Err(FormatError::invalid(format_args!("cannot pair {from} elements with {onto}")))
}

/// One side of a projection. Points are paired in the order of their list.
pub(super) enum Ordered<'a> {
    Set(ElementSet),
    Points(&'a PointSelection),
}

impl Ordered<'_> {
    fn element_count(&self) -> FormatResult<u64> {
        match self {
            Self::Set(set) => set.element_count(),
            Self::Points(points) => Ok(points.iter().len() as u64),
        }
    }

    pub(super) fn project(&self, within: &ElementSet, onto: &Self) -> FormatResult<Selection> {
        let count = self.element_count()?;
        same_count(count, onto.element_count()?)?;
        let (marks, listed) = match self {
            Self::Set(set) => (set.marked(within)?, set.listed),
            Self::Points(points) => {
                let inside = (0..count).zip(points.iter()).filter(|(_, at)| within.contains(at));
                (
                    Marks::of(inside.map(|(index, _)| Exact(index)), Exact(count)),
                    points.coordinates.len(),
                )
            }
        };
        match (onto, marks) {
            (Self::Set(set), marks) => set.picked(marks, listed.max(within.listed))?.to_selection(),
            (Self::Points(_), None) => Ok(Selection::None),
            (Self::Points(points), Some(marks)) => {
                let picked =
                    (0..count).zip(points.iter()).filter(|&(index, _)| marks.has(Exact(index)));
                let coordinates = picked.flat_map(|(_, at)| at).copied().collect();
                Ok(PointSelection { rank: points.rank, coordinates }.into())
            }
        }
    }
}
