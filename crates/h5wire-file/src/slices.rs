//! NumPy's notation for slices.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::num::IntErrorKind;

use h5wire::internal::checked;
use h5wire::selection::Axis;

use crate::text::counted;

/// A message for the user.
type Typed<T> = Result<T, String>;

pub(crate) struct Slices(Vec<Slice>);

#[derive(Clone, Copy, PartialEq)]
enum Slice {
    Index(i128),
    Range { start: Option<i128>, stop: Option<i128>, step: i128 },
    Ellipsis,
}

const WHOLE: Slice = Slice::Range { start: None, stop: None, step: 1 };

/// The coordinates that are selected in one dimension. They lie inside the extent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Side {
    pub(crate) lowest: u64,
    pub(crate) step: u64,
    pub(crate) count: u64,
    /// Whether the result has them from the highest to the lowest.
    pub(crate) is_reversed: bool,
    /// An index drops its dimension from the result.
    pub(crate) is_kept: bool,
}

impl Side {
    pub(crate) fn whole(size: u64) -> Self {
        Self { lowest: 0, step: 1, count: size, is_reversed: false, is_kept: true }
    }

    pub(crate) fn axis(self) -> Axis {
        match self.step {
            1 => Axis::new(self.lowest, 1, 1, self.count),
            step => Axis::new(self.lowest, step, self.count, 1),
        }
    }

    /// The coordinate that comes at `position` in the result.
    pub(crate) fn coordinate(self, position: u64) -> u64 {
        let steps = match self.is_reversed {
            true => checked(self.count) - 1 - position,
            false => checked(position),
        };
        (steps * self.step + self.lowest).get().unwrap_or(self.lowest)
    }

    /// The `count` coordinates that come from `position` on.
    pub(crate) fn part(self, position: u64, count: u64) -> Self {
        let last = position.saturating_add(count.saturating_sub(1));
        Self { lowest: self.coordinate(position).min(self.coordinate(last)), count, ..self }
    }

    /// Whether any of the `len` coordinates from `first` on is selected.
    pub(crate) fn touches(self, first: u64, len: u64) -> bool {
        let skipped = first.saturating_sub(self.lowest).div_ceil(self.step);
        let distance = checked(skipped) * self.step + self.lowest - first;
        skipped < self.count && distance.get().is_some_and(|distance| distance < len)
    }
}

/// A whole number in decimal or, behind `0x`, in hexadecimal. One too large for `i128` is cut to it.
pub fn parse_integer(typed: &str) -> Typed<i128> {
    let text = typed.trim().replace('_', "").to_ascii_lowercase();
    let is_hex = text.trim_start_matches(['-', '+']).starts_with("0x");
    let parsed =
        if is_hex { i128::from_str_radix(&text.replacen("0x", "", 1), 16) } else { text.parse() };
    parsed.or_else(|error| match error.kind() {
        IntErrorKind::PosOverflow => Ok(i128::MAX),
        IntErrorKind::NegOverflow => Ok(i128::MIN),
        _ => Err(format!("expected a whole number, and found {:?}", typed.trim())),
    })
}

/// The slices as axes for the reader, which gives elements in ascending order only.
pub fn ascending_axes(typed: &str, shape: &[u64]) -> Typed<Vec<Axis>> {
    let sides = Slices::parse(typed)?.resolve(shape)?;
    if sides.iter().any(|side| side.is_reversed && side.count > 1) {
        return Err("a negative step is not supported here".into());
    }
    Ok(sides.into_iter().map(Side::axis).collect())
}

impl Slices {
    pub(crate) fn parse(typed: &str) -> Typed<Self> {
        let inside = |open, close| typed.trim().strip_prefix(open)?.strip_suffix(close);
        let text = inside('[', ']').or(inside('(', ')')).unwrap_or(typed).trim();
        let slices: Vec<Slice> = text.split_terminator(',').map(slice).collect::<Typed<_>>()?;
        if slices.iter().filter(|&&slice| slice == Slice::Ellipsis).count() > 1 {
            return Err("there can be only one ...".into());
        }
        Ok(Self(slices))
    }

    /// One side for each dimension of `shape`.
    pub(crate) fn resolve(&self, shape: &[u64]) -> Typed<Vec<Side>> {
        let mut halves = self.0.split(|&slice| slice == Slice::Ellipsis);
        let (before, behind) =
            (halves.next().unwrap_or_default(), halves.next().unwrap_or_default());
        let given = before.iter().chain(behind).count();
        let left_out = shape.len().checked_sub(given).ok_or_else(|| {
            let dimensions = counted(given as u64, "dimension");
            format!("the slice has {dimensions}, and the shape is {shape:?}")
        })?;
        let slices = before.iter().chain(core::iter::repeat_n(&WHOLE, left_out)).chain(behind);
        slices.zip(shape).enumerate().map(|(dim, (&slice, &size))| side(slice, dim, size)).collect()
    }
}

fn slice(text: &str) -> Typed<Slice> {
    if text.contains(['[', ']', '(', ')']) {
        return Err(
            "expected one pair of brackets at most; lists of indexes are not supported".into()
        );
    }
    let bound = |part: &str| match part.trim() {
        "" | "None" => Ok(None),
        number => parse_integer(number).map(Some),
    };
    let (start, stop, step) = match text.trim().split(':').collect::<Vec<_>>()[..] {
        ["..." | "…"] => return Ok(Slice::Ellipsis),
        [""] => return Err("a comma has nothing before it; : selects a whole dimension".into()),
        [index] => {
            let hint = |cause| format!("{cause}; a slice is like 0:10:2");
            return parse_integer(index).map(Slice::Index).map_err(hint);
        }
        [start, stop] => (start, stop, ""),
        [start, stop, step] => (start, stop, step),
        _ => return Err(format!("{:?} has more parts than start:stop:step", text.trim())),
    };
    match bound(step)?.unwrap_or(1) {
        0 => Err("a step cannot be zero".into()),
        step => Ok(Slice::Range { start: bound(start)?, stop: bound(stop)?, step }),
    }
}

fn side(slice: Slice, dim: usize, size: u64) -> Typed<Side> {
    let from_start = |at: i128| if at < 0 { at.saturating_add(size.into()) } else { at };
    let clamped = |at: i128| u64::try_from(at.max(0)).map_or(size, |at| at.min(size));
    match slice {
        Slice::Index(index) => match u64::try_from(from_start(index)) {
            Ok(lowest) if lowest < size => Ok(Side { lowest, is_kept: false, ..Side::whole(1) }),
            _ => Err(format!("index {index} is outside dimension {dim}, whose size is {size}")),
        },
        Slice::Range { start, stop, step } => {
            let is_reversed = step < 0;
            // Going down, `start` is the highest coordinate and `stop` lies below the lowest.
            let edge = |at| clamped(from_start(at).saturating_add(is_reversed.into()));
            let (low, high) = if is_reversed { (stop, start) } else { (start, stop) };
            let (low, high) = (low.map_or(0, edge), high.map_or(size, edge));
            let step = u64::try_from(step.unsigned_abs()).unwrap_or(u64::MAX);
            let count = high.saturating_sub(low).div_ceil(step);
            let from_top = checked(high) - 1 - (checked(count) - 1) * step;
            let lowest = from_top.get().filter(|_| is_reversed).unwrap_or(low);
            let step = if count > 1 { step } else { 1 };
            Ok(Side { lowest, step, count, is_reversed, is_kept: true })
        }
        Slice::Ellipsis => Ok(Side::whole(size)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coordinates(typed: &str) -> Vec<u64> {
        let side = Slices::parse(typed).unwrap().resolve(&[6]).unwrap()[0];
        (0..side.count).map(|position| side.coordinate(position)).collect()
    }

    #[test]
    fn negative_steps_count_down_as_in_numpy() {
        assert_eq!(coordinates("::-1"), [5, 4, 3, 2, 1, 0]);
        assert_eq!(coordinates("::-4"), [5, 1]);
        assert_eq!(coordinates("-2:0:-2"), [4, 2]);
        assert_eq!(coordinates("99:-99:-5"), [5, 0]);
        assert!(coordinates("1:3:-1").is_empty() && coordinates("-99::-1").is_empty());
    }

    #[test]
    fn a_side_touches_exactly_the_ranges_that_hold_one_of_its_coordinates() {
        let side = Side { lowest: 3, step: 4, ..Side::whole(3) };
        for (first, len) in (0..16).flat_map(|first| (1..6).map(move |len| (first, len))) {
            let holds_one = [3, 7, 11].iter().any(|at| (first..first + len).contains(at));
            assert_eq!(side.touches(first, len), holds_one, "{first}, {len}");
        }
    }
}
