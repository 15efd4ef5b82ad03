//! Serializing a selection, and libhdf5's choice of version and width.

use alloc::format;
use alloc::vec::Vec;

use h5wire::Coords;
use h5wire::internal::codes::selection::{ALL, HYPERSLAB, NONE, POINTS, REGULAR_FLAG};
use h5wire::internal::{Checked, all_ones, checked};
use h5wire::selection::{Axis, SelectionRef};

use super::{Hyperslab, Selection, UNLIMITED, limited_box_count, write_corners};
use crate::{FormatError, FormatResult};

/// Room for the longest prefix.
const PREFIX_SIZE: usize = 24;

/// From this many blocks on, libhdf5 1.10 prefers the regular form to a list.
const REGULAR_FROM_V110: u64 = 4;

/// The oldest libhdf5 that a writer caters for: the low bound of `H5Pset_libver_bounds`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LibverBound {
    /// Any version. This is h5py's default.
    Earliest,
    /// 1.8, which is libhdf5's default.
    #[default]
    V18,
    /// 1.10.
    V110,
    /// 1.12.
    V112,
    /// 1.14.
    V114,
    /// 2.0.
    V200,
}

impl Selection {
    /// Serializes the [canonical](Self::canonical) selection in version 1, or in version 2 if it
    /// is unlimited. These are libhdf5's bytes at its default bounds.
    ///
    /// Version 1 lists every block in 4-byte integers. So a value past `u32::MAX`, or a regular
    /// hyperslab past [`MAX_BOXES`](crate::limits::MAX_BOXES), is
    /// [`UnsupportedFeature`](FormatError::UnsupportedFeature). See [`encode_at`](Self::encode_at).
    pub fn encode(&self) -> FormatResult<Vec<u8>> {
        if self.unlim_dim().is_some() { self.encode_as(2, 8) } else { self.encode_as(1, 4) }
    }

    /// Serializes the [canonical](Self::canonical) selection in the version and width that
    /// libhdf5 picks for `low_bound`. Large values move it to a later version.
    ///
    /// ```
    /// use h5wire_alloc::{LibverBound, RegularHyperslab, Selection};
    ///
    /// let slab = Selection::from(RegularHyperslab::new(&[0], &[2], &[1000], &[1])?);
    /// assert_eq!(slab.encode_at(LibverBound::V18)?.len(), 8024);
    /// assert_eq!(slab.encode_at(LibverBound::V112)?.len(), 22);
    /// # Ok::<(), h5wire_alloc::FormatError>(())
    /// ```
    pub fn encode_at(&self, low_bound: LibverBound) -> FormatResult<Vec<u8>> {
        let canonical = self.canonical()?;
        let body = Body::of(&canonical)?;
        let big = body.largest_listed() > u64::from(u32::MAX);
        let compact = low_bound >= LibverBound::V112;
        let (version, width) = match body {
            Body::Regular(axes, _) if compact => (3, width_for(largest_field(axes))),
            Body::Regular(..) if big => (2, 8),
            Body::Regular(..)
                if low_bound == LibverBound::V110 && body.count() >= REGULAR_FROM_V110 =>
            {
                (2, 8)
            }
            Body::Points(..) if big || compact => (2, width_for(body.largest_listed())),
            Body::Blocks(..) if big || compact => (3, width_for(body.largest_listed())),
            _ => (1, 4),
        };
        body.write(version, width)
    }

    /// Serializes the [canonical](Self::canonical) selection in a given wire form.
    ///
    /// | Selection | Version and width in bytes |
    /// |---|---|
    /// | any that is bounded | 1 with 4 |
    /// | points | 2 with 2, 4 or 8 |
    /// | regular hyperslab | 2 with 8 |
    /// | any hyperslab | 3 with 2, 4 or 8 |
    ///
    /// Any other form, or one too narrow for the values, is
    /// [`UnsupportedFeature`](FormatError::UnsupportedFeature).
    pub(crate) fn encode_as(&self, version: u8, width: u8) -> FormatResult<Vec<u8>> {
        Body::of(&*self.canonical()?)?.write(version, width)
    }
}

/// A canonical selection.
#[derive(Clone, Copy)]
enum Body<'a> {
    Bare(u32),
    Points(usize, &'a [u64]),
    Blocks(usize, &'a [u64]),
    Regular(&'a [Axis], SelectionRef<'a>),
}

impl<'a> Body<'a> {
    fn of(selection: &'a Selection) -> FormatResult<Self> {
        Ok(match selection {
            Selection::None => Self::Bare(NONE),
            Selection::All => Self::Bare(ALL),
            Selection::Points(points) => Self::Points(points.rank, &points.coordinates),
            Selection::Hyperslab { form: Hyperslab::Blocks(list), .. } => {
                Self::Blocks(list.rank, &list.corners)
            }
            Selection::Hyperslab { form: Hyperslab::Regular(slab), .. } => {
                Self::Regular(&slab.axes, selection.as_view()?)
            }
        })
    }

    /// The points or blocks of the selection as a list; `u64::MAX` if there are more.
    fn count(self) -> u64 {
        let count = match self {
            Self::Bare(_) => Some(0),
            Self::Points(rank, values) => (checked(values.len()) / rank).get(),
            Self::Blocks(rank, values) => (checked(values.len()) / rank / 2).get(),
            Self::Regular(_, view) => view.box_count(Coords::default()).ok(),
        };
        count.unwrap_or(u64::MAX)
    }

    /// The largest integer in the selection as a list.
    fn largest_listed(self) -> u64 {
        match self {
            Self::Bare(_) => 0,
            Self::Points(_, values) | Self::Blocks(_, values) => {
                values.iter().copied().fold(self.count(), u64::max)
            }
            Self::Regular(_, view) => view
                .bounds()
                .into_iter()
                .flatten()
                .map(|reach| *reach.end())
                .fold(self.count(), u64::max),
        }
    }

    fn write(self, version: u8, width: u8) -> FormatResult<Vec<u8>> {
        let largest = match (self, version, width) {
            (_, 1, 4) | (Self::Points(..), 2, 2 | 4 | 8) | (Self::Blocks(..), 3, 2 | 4 | 8) => {
                self.largest_listed()
            }
            (Self::Regular(axes, _), 2, 8) | (Self::Regular(axes, _), 3, 2 | 4 | 8) => {
                largest_field(axes)
            }
            _ => return Err(no_room(version, width)),
        };
        if largest > all_ones(width) {
            return Err(no_room(version, width));
        }
        let (class, rank, values) = match self {
            Self::Bare(class) => return Ok([class, 1, 0, 0].map(u32::to_le_bytes).concat()),
            Self::Points(rank, values) => (POINTS, rank, checked(values.len()) + 1),
            Self::Blocks(rank, values) => (HYPERSLAB, rank, checked(values.len()) + 1),
            Self::Regular(axes, view) if version == 1 => {
                (HYPERSLAB, axes.len(), checked(limited_box_count(view)?) * axes.len() * 2 + 1)
            }
            Self::Regular(axes, _) => (HYPERSLAB, axes.len(), checked(axes.len()) * 4),
        };
        // The length field counts from the rank field on.
        let length = values * width + size_of::<u32>();
        let word =
            |value: Option<u32>| value.map(u32::to_le_bytes).ok_or_else(|| no_room(version, width));
        let mut out = Vec::with_capacity((length + PREFIX_SIZE).to().unwrap_or(0));
        out.extend([class, version.into()].map(u32::to_le_bytes).as_flattened());
        match (self, version) {
            (_, 1) => out.extend([[0; 4], word(length.to())?].as_flattened()),
            (Self::Regular(..), 2) => {
                out.extend([REGULAR_FLAG].into_iter().chain(word(length.to())?))
            }
            (Self::Regular(..), _) => out.extend([REGULAR_FLAG, width]),
            (Self::Blocks(..), _) => out.extend([0, width]),
            _ => out.push(width),
        }
        out.extend(word(checked(rank).to())?);
        match self {
            Self::Regular(axes, _) if version > 1 => {
                axes.iter().for_each(|&axis| put(&mut out, width, &fields(axis)));
            }
            Self::Regular(_, view) => {
                put(&mut out, width, &[self.count()]);
                write_corners(view, grow(&mut out, values - 1), narrow::<4>)?;
            }
            Self::Points(_, values) | Self::Blocks(_, values) => {
                put(&mut out, width, &[self.count()]);
                put(&mut out, width, values);
            }
            Self::Bare(_) => {}
        }
        Ok(out)
    }
}

fn no_room(version: u8, width: u8) -> FormatError {
    FormatError::unsupported(format!(
        "this selection in version {version} with {width}-byte integers; `encode_at` picks a form that holds it"
    ))
}

fn fields(axis: Axis) -> [u64; 4] {
    [
        axis.start(),
        axis.stride(),
        axis.count().unwrap_or(UNLIMITED),
        axis.block().unwrap_or(UNLIMITED),
    ]
}

/// What the width of the regular form must hold. In a count or a block, all ones is taken.
fn largest_field(axes: &[Axis]) -> u64 {
    let sizes =
        |axis: &Axis| fields(*axis).into_iter().skip(2).filter_map(|size| size.checked_add(1));
    axes.iter().flat_map(|axis| sizes(axis).chain([axis.start(), axis.stride()])).fold(0, u64::max)
}

fn width_for(largest: u64) -> u8 {
    [2, 4].into_iter().find(|&width| largest <= all_ones(width)).unwrap_or(8)
}

/// Cutting `UNLIMITED` to the width gives its spelling there.
fn narrow<const WIDTH: usize>(value: u64) -> [u8; WIDTH] {
    value.to_le_bytes().first_chunk().copied().unwrap_or([0; WIDTH])
}

/// Appends room for `count` integers.
fn grow<const WIDTH: usize>(out: &mut Vec<u8>, count: Checked) -> &mut [[u8; WIDTH]] {
    let start = out.len();
    out.resize((count * WIDTH + start).to().unwrap_or(start), 0);
    out.get_mut(start..).unwrap_or_default().as_chunks_mut().0
}

fn put(out: &mut Vec<u8>, width: u8, values: &[u64]) {
    fn put_as<const WIDTH: usize>(out: &mut Vec<u8>, values: &[u64]) {
        for (slot, &value) in grow(out, checked(values.len())).iter_mut().zip(values) {
            *slot = narrow::<WIDTH>(value);
        }
    }
    match width {
        2 => put_as::<2>(out, values),
        4 => put_as::<4>(out, values),
        _ => put_as::<8>(out, values),
    }
}
