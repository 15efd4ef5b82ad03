//! NumPy's notation for slices.

use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::text::counted;
use crate::typed;

#[derive(Clone, Debug, Default)]
pub struct Slices(Vec<Slice>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Slice {
    Index(i128),
    Range { start: Option<i128>, stop: Option<i128>, step: i128 },
    Ellipsis,
}

const WHOLE: Slice = Slice::Range { start: None, stop: None, step: 1 };

/// The coordinates that are selected in one dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    pub start: u64,
    pub step: u64,
    pub count: u64,
    /// An index drops its dimension from the result.
    pub is_kept: bool,
}

impl Side {
    /// Whether any of the `len` coordinates from `first` on is selected.
    pub fn touches(self, first: u64, len: u64) -> bool {
        let skipped = first.saturating_sub(self.start).div_ceil(self.step);
        skipped < self.count && self.start + skipped * self.step - first < len
    }
}

impl FromStr for Slices {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let inside = |open, close| typed.trim().strip_prefix(open)?.strip_suffix(close);
        let text = inside('[', ']').or(inside('(', ')')).unwrap_or(typed).trim();
        let slices: Vec<Slice> = text.split_terminator(',').map(slice).collect::<Result<_, _>>()?;
        if slices.iter().filter(|&&slice| slice == Slice::Ellipsis).count() > 1 {
            return Err("there can be only one ...".into());
        }
        Ok(Self(slices))
    }
}

fn slice(text: &str) -> Result<Slice, String> {
    if text.contains(['[', ']', '(', ')']) {
        return Err(
            "expected one pair of brackets at most; lists of indexes are not supported".into()
        );
    }
    let bound = |part: &str| match part.trim() {
        "" | "None" => Ok(None),
        number => typed::signed(number).map(Some),
    };
    let (start, stop, step) = match text.trim().split(':').collect::<Vec<_>>()[..] {
        ["..." | "…"] => return Ok(Slice::Ellipsis),
        [""] => return Err("a comma has nothing before it; : selects a whole dimension".into()),
        [index] => {
            let index = typed::signed(index).map_err(|cause| cause + "; a slice is like 0:10:2");
            return index.map(Slice::Index);
        }
        [start, stop] => (start, stop, ""),
        [start, stop, step] => (start, stop, step),
        _ => return Err(format!("{:?} has more parts than start:stop:step", text.trim())),
    };
    match bound(step)?.unwrap_or(1) {
        0 => Err("a step cannot be zero".into()),
        ..0 => Err("negative steps are not supported: elements come in the file's order".into()),
        step => Ok(Slice::Range { start: bound(start)?, stop: bound(stop)?, step }),
    }
}

impl Slices {
    /// One side for each dimension of `shape`.
    pub fn resolve(&self, shape: &[u64]) -> Result<Vec<Side>> {
        let at = self.0.iter().position(|&slice| slice == Slice::Ellipsis);
        let (before, behind) =
            at.map_or((&self.0[..], &[][..]), |at| (&self.0[..at], &self.0[at + 1..]));
        let given = before.len() + behind.len();
        let dimensions = counted(given as u64, "dimension");
        ensure!(given <= shape.len(), "--select has {dimensions}, and the shape is {shape:?}");
        let slices =
            before.iter().chain(std::iter::repeat_n(&WHOLE, shape.len() - given)).chain(behind);
        slices.zip(shape).enumerate().map(|(dim, (&slice, &size))| side(slice, dim, size)).collect()
    }
}

fn side(slice: Slice, dim: usize, size: u64) -> Result<Side> {
    let size = i128::from(size);
    let from_start = |at: i128| if at < 0 { at + size } else { at };
    let clamped = |at| from_start(at).clamp(0, size) as u64;
    match slice {
        Slice::Index(index) => {
            let is_inside = (0..size).contains(&from_start(index));
            ensure!(is_inside, "index {index} is outside dimension {dim}, whose size is {size}");
            Ok(Side { start: clamped(index), step: 1, count: 1, is_kept: false })
        }
        Slice::Range { start, stop, step } => {
            let (start, stop) = (clamped(start.unwrap_or(0)), clamped(stop.unwrap_or(size)));
            let step = u64::try_from(step).unwrap_or(u64::MAX);
            let count = stop.saturating_sub(start).div_ceil(step);
            Ok(Side { start, step: if count > 1 { step } else { 1 }, count, is_kept: true })
        }
        Slice::Ellipsis => side(WHOLE, dim, size as u64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_side_touches_exactly_the_ranges_that_hold_one_of_its_coordinates() {
        let side = Side { start: 3, step: 4, count: 3, is_kept: true };
        for (first, len) in (0..16).flat_map(|first| (1..6).map(move |len| (first, len))) {
            let holds_one = [3, 7, 11].iter().any(|at| (first..first + len).contains(at));
            assert_eq!(side.touches(first, len), holds_one, "{first}, {len}");
        }
    }
}
