//! The one description that libhdf5 gives to a set of elements.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use h5wire::Coords;
use h5wire::internal::checked;
use h5wire::selection::{Axis, Form, SelectionRef};

use super::{BlockList, Hyperslab, RegularHyperslab, Selection, corners, union};
use crate::FormatResult;

impl Selection {
    /// The same elements as libhdf5 would describe them, borrowed if they are already.
    ///
    /// An empty selection becomes [`None`](Self::None), and blocks that touch are joined. A list
    /// becomes sorted and disjoint, or regular if its union is. Points keep their order and
    /// their repeats. Fails past [`MAX_UNION_WORK`](crate::limits::MAX_UNION_WORK).
    pub fn canonical(&self) -> FormatResult<Cow<'_, Self>> {
        let view = self.as_view()?;
        Ok(Cow::Owned(match (self, view.form()) {
            (_, Form::None) => Self::None,
            (_, Form::Points(points)) if points.is_empty() => Self::None,
            (_, Form::Regular(axes)) => {
                RegularHyperslab { axes: axes.into_iter().map(fold).collect() }.into()
            }
            (Self::Hyperslab { form: Hyperslab::Blocks(list), .. }, _) => {
                let united = union::unite(list)?;
                match (as_regular(&united), united) {
                    (Some(slab), _) => slab.into(),
                    (None, Cow::Owned(united)) => united.into(),
                    (None, Cow::Borrowed(_)) => return Ok(Cow::Borrowed(self)),
                }
            }
            _ => return Ok(Cow::Borrowed(self)),
        }))
    }
}

/// Makes one block of finitely many that touch.
fn fold(axis: Axis) -> Axis {
    let block = axis.block().unwrap_or(super::UNLIMITED);
    let single = axis.count().filter(|&count| count == 1 || axis.stride() == block);
    single
        .and_then(|count| count.checked_mul(block))
        .map_or(axis, |len| Axis::new(axis.start(), 1, 1, len))
}

/// Guesses a lattice from a few blocks of a canonical list, and compares it with the whole list.
fn as_regular(list: &BlockList) -> Option<RegularHyperslab> {
    let blocks = list.corners.chunks_exact(list.rank.checked_mul(2)?);
    let (first, last) = (blocks.clone().next()?, blocks.clone().next_back()?);
    let guess = |dim: usize| {
        let start = *first.get(dim)?;
        let block = (checked(*first.get(list.rank.checked_add(dim)?)?) - start + 1).get()?;
        let reach = last.get(dim)?.checked_sub(start)?;
        if reach == 0 {
            return Some(Axis::new(start, 1, 1, block));
        }
        let second = blocks.clone().filter_map(|block| block.get(dim)).find(|&&at| at != start)?;
        let stride = second.checked_sub(start)?;
        Some(Axis::new(start, stride, (checked(reach) / stride + 1).get()?, block))
    };
    let axes = (0..list.rank).map(guess).collect::<Option<Vec<_>>>()?;
    let view = SelectionRef::regular(&axes).ok()?;
    if view.box_count(Coords::default()) != Ok(blocks.len() as u64) {
        return None;
    }
    (corners(view, blocks.len()).ok()? == list.corners).then_some(RegularHyperslab { axes })
}
