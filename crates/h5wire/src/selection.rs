//! Dataspace selections: which elements of an array are meant, and in what order.
//!
//! A [`SelectionRef`] views a serialized selection or the caller's own arrays. Counts and bounds
//! come in closed form, and [boxes](SelectionRef::boxes) and [runs](SelectionRef::runs) lazily.
//!
//! ```
//! use h5wire::selection::{Axis, Run, SelectionRef};
//!
//! // NumPy's [1:3, 0:6:4] of a 4 x 6 array.
//! let axes = [Axis::range(1..3), Axis::new(0, 4, 2, 1)];
//! let selection = SelectionRef::regular(&axes)?;
//! assert_eq!(selection.element_count(&[4, 6])?, 4);
//! assert!(selection.bounds().unwrap().eq([1..=2, 0..=4]));
//! assert!(selection.runs(&[4, 6])?.eq([6, 10, 12, 16].map(|start| Run { start, len: 1 })));
//! # Ok::<(), h5wire::Error>(())
//! ```

mod axis;
mod boxes;
mod contains;
pub(crate) mod finite;
mod list;
pub(crate) mod measure;
mod parse;
mod runs;

pub use axis::{Axes, AxesIter, Axis};
pub use boxes::{BoxRef, BoxSides, Boxes};
use finite::{FiniteAxes, FiniteAxis};
pub use list::{Blocks, Points};
pub use measure::Bounds;
use measure::Geometry;
pub(crate) use parse::selection as grammar;
pub use runs::Runs;

use crate::limits::MAX_RANK;
use crate::{Context, Coords, Error, Reason, Result, Structure, wire};

/// A selection, in any wire form or built from arrays.
///
/// The wire forms are those of `H5Sencode`, less its envelope. The specification has them under
/// "Global Heap Block for Virtual Datasets".
#[derive(Clone, Copy, Debug)]
pub struct SelectionRef<'a> {
    form: Form<'a>,
    offset: u64,
    encoding: Option<Encoding>,
}

/// What a selection is made of.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Form<'a> {
    /// No element. A hyperslab with a count or a block of 0 has this form too.
    None,
    /// Every element of whatever extent the selection is used with.
    All,
    /// Single elements, in the order given. A point may repeat.
    Points(Points<'a>),
    /// A regular hyperslab: evenly spaced blocks.
    Regular(Axes<'a>),
    /// An unlimited regular hyperslab, cut to the coordinates below this size in its unlimited
    /// dimension.
    Clipped(Axes<'a>, u64),
    /// A hyperslab that is the union of a list of blocks.
    Blocks(Blocks<'a>),
    /// A regular hyperslab with one or more axes that are [`Axis::ALL`]. Like `All`, it takes its
    /// size from the extent that it is used with, but no file can hold it.
    PartlyAll(&'a [Axis]),
}

/// How a parsed selection was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    /// The version of the wire form.
    pub version: u8,
    /// Bytes in each coordinate.
    pub width: u8,
    /// Bytes in the whole selection.
    pub size: usize,
}

/// Consecutive elements, or consecutive coordinates in one dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Run {
    /// The row-major index of the first element, or the first coordinate.
    pub start: u64,
    /// How many there are.
    pub len: u64,
}

/// A rule that is broken, and the number that goes with it.
type Broken = (Reason, u64);

impl<'a> SelectionRef<'a> {
    /// Selects nothing.
    pub const NONE: Self = Self::built(Form::None);

    /// Selects every element.
    pub const ALL: Self = Self::built(Form::All);

    /// Views the selection at the front of `bytes`. [`encoded_size`](Self::encoded_size) says
    /// where it ends.
    ///
    /// ```
    /// use h5wire::{Context, selection::SelectionRef};
    ///
    /// let bytes = [1, 0, 0, 0, 2, 0, 0, 0, 2, 2, 0, 0, 0, 1, 0, 5, 0, 7, 0];
    /// let point = SelectionRef::parse(&bytes, Context::default())?;
    /// assert!(point.bounds().unwrap().eq([5..=5, 7..=7]));
    /// # Ok::<(), h5wire::Error>(())
    /// ```
    pub fn parse(bytes: &'a [u8], context: Context) -> Result<Self> {
        wire::parse(bytes, context, Structure::Selection, |input| grammar(input, context))
    }

    /// A regular hyperslab with one axis for each dimension.
    pub fn regular(axes: &'a [Axis]) -> Result<Self> {
        let form = valid_rank(axes.len()).and_then(|_| Axes::given(axes).into_form());
        Self::checked(form)
    }

    /// Points of `rank` coordinates each, one after another.
    pub fn points(rank: usize, coordinates: &'a [u64]) -> Result<Self> {
        Self::checked(Points::new(rank, coordinates.into()).map(Form::Points))
    }

    /// The union of blocks. Each is the `rank` coordinates of its first element and then those
    /// of its last. Counts, boxes and runs need the list to be [sorted](Blocks::is_sorted).
    pub fn blocks(rank: usize, corners: &'a [u64]) -> Result<Self> {
        let blocks = Blocks::new(rank, corners.into());
        Self::checked(
            blocks.map(|list| if corners.is_empty() { Form::None } else { Form::Blocks(list) }),
        )
    }

    const fn built(form: Form<'a>) -> Self {
        Self { form, offset: 0, encoding: None }
    }

    fn checked(form: Result<Form<'a>, Broken>) -> Result<Self> {
        form.map(Self::built).map_err(|(reason, detail)| {
            Error::new(Structure::BuiltSelection, reason, 0).with(detail)
        })
    }

    fn error(&self, reason: Reason) -> Error {
        Error::new(Structure::Selection, reason, self.offset)
    }

    /// The points, axes or blocks.
    #[inline]
    pub fn form(self) -> Form<'a> {
        self.form
    }

    /// The wire form, if the selection was parsed.
    pub fn encoding(self) -> Option<Encoding> {
        self.encoding
    }

    /// The bytes that [`parse`](Self::parse) consumed; 0 for a selection that was built.
    pub fn encoded_size(self) -> usize {
        self.encoding.map_or(0, |encoding| encoding.size)
    }

    /// The number of dimensions. "None" and "all" fit any.
    pub fn rank(self) -> Option<usize> {
        match self.form {
            Form::None | Form::All => None,
            Form::Points(points) => Some(points.rank()),
            Form::Regular(axes) | Form::Clipped(axes, _) => Some(axes.len()),
            Form::Blocks(blocks) => Some(blocks.rank()),
            Form::PartlyAll(axes) => Some(axes.len()),
        }
    }

    /// The dimension whose count or block is unlimited.
    pub fn unlimited_dimension(self) -> Option<usize> {
        let Form::Regular(axes) = self.form else { return None };
        axes.into_iter().position(Axis::is_unlimited)
    }

    /// Keeps the elements whose coordinate in the unlimited dimension is below `size`, in
    /// constant time. A bounded selection is returned as it is.
    #[must_use]
    pub fn clip(self, size: u64) -> Self {
        let Form::Regular(axes) = self.form else { return self };
        let form = match axes.into_iter().find(|axis| axis.is_unlimited()) {
            None => return self,
            Some(axis) if axis.start() >= size => Form::None,
            Some(_) => Form::Clipped(axes, size),
        };
        Self { form, encoding: None, ..self }
    }
}

fn valid_rank(rank: usize) -> Result<usize, Broken> {
    if (1..=MAX_RANK).contains(&rank) { Ok(rank) } else { Err((Reason::Rank, rank as u64)) }
}

/// The elements in an extent, unless that overflows.
fn volume(dims: Coords<'_>) -> Option<u64> {
    if dims.iter().any(|dim| dim == 0) {
        Some(0)
    } else {
        dims.iter().try_fold(1, u64::checked_mul)
    }
}
