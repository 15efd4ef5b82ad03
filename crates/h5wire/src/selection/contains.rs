//! Whether a selection has an element, or any in a box.

use core::iter;

use super::{Axes, Axis, Form, SelectionRef};
use crate::internal::checked;
use crate::{Coords, Reason, Result};

impl SelectionRef<'_> {
    /// Whether the element at `point` is selected. It works as [`touches`](Self::touches) does.
    pub fn contains<'p>(self, point: impl Into<Coords<'p>>) -> Result<bool> {
        let point = point.into();
        self.check_rank(point)?;
        Ok(self.meets(point.iter().zip(iter::repeat(1))))
    }

    /// Whether any selected element lies in the box that has `count` coordinates from `start` in
    /// each dimension, as `H5Sselect_intersect_block` says. Fails only if the ranks differ.
    ///
    /// A regular hyperslab answers in closed form, even if it is unlimited. A list is scanned
    /// once, and need not be sorted. "All" touches every box that is not empty.
    ///
    /// ```
    /// use h5wire::selection::{Axis, SelectionRef};
    ///
    /// let axes = [Axis::new(0, 10, Axis::UNLIMITED, 2), Axis::range(0..4)];
    /// let rows = SelectionRef::regular(&axes)?;
    /// assert!(rows.contains(&[1_000_001, 3])?);
    /// assert!(rows.touches(&[5, 0], &[6, 1])?);
    /// assert!(!rows.touches(&[2, 0], &[8, 4])?);
    /// # Ok::<(), h5wire::Error>(())
    /// ```
    pub fn touches<'p>(
        self,
        start: impl Into<Coords<'p>>,
        count: impl Into<Coords<'p>>,
    ) -> Result<bool> {
        let (start, count) = (start.into(), count.into());
        self.check_rank(start)?;
        if count.len() != start.len() {
            return Err(self.error(Reason::RankMismatch).with(count.len() as u64));
        }
        Ok(count.iter().all(|count| count > 0) && self.meets(start.iter().zip(count)))
    }

    /// `sides` are the start and count of a box that is not empty.
    fn meets(self, sides: impl Iterator<Item = (u64, u64)> + Clone) -> bool {
        // A box may reach past the last coordinate there is.
        let sides =
            sides.map(|(start, count)| (start, start.saturating_add(count.saturating_sub(1))));
        let overlaps = |(first, last): (Coords<'_>, Coords<'_>)| {
            let mut pairs = first.iter().zip(last).zip(sides.clone());
            pairs.all(|((first, last), (low, high))| first <= high && low <= last)
        };
        let (axes, clip) = match self.form {
            Form::None => return false,
            Form::All => return true,
            Form::Points(points) => {
                return (0..points.len())
                    .filter_map(|n| points.get(n))
                    .any(|at| overlaps((at, at)));
            }
            Form::Blocks(blocks) => {
                return (0..blocks.len()).filter_map(|n| blocks.get(n)).any(overlaps);
            }
            Form::Regular(axes) => (axes, None),
            Form::PartlyAll(axes) => (Axes::given(axes), None),
            Form::Clipped(axes, size) => (axes, Some(size)),
        };
        axes.into_iter().zip(sides).all(|(axis, (low, high))| {
            let clip = clip.filter(|_| axis.count().and(axis.block()).is_none());
            first_from(axis, low).is_some_and(|at| at <= high && clip.is_none_or(|size| at < size))
        })
    }
}

/// The first coordinate at or after `low` that a checked axis selects.
fn first_from(axis: Axis, low: u64) -> Option<u64> {
    let Some(distance) = low.checked_sub(axis.start()) else { return Some(axis.start()) };
    let Some(block) = axis.block().filter(|&block| block <= distance) else { return Some(low) };
    // The first block that has not ended before `low`. A lone block may have any stride, even 0.
    let number = ((checked(distance) - block) / axis.stride() + 1).get()?;
    let start = (checked(number) * axis.stride() + axis.start()).get()?;
    axis.count().is_none_or(|count| number < count).then_some(start.max(low))
}
