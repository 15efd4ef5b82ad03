//! Small selections of every form inside any extent that is not empty.

use h5wire::selection::Axis;
use h5wire_alloc::{BlockList, PointSelection, RegularHyperslab, Selection};
use h5wire_fuzzkit::arbitrary::Unstructured;

/// The most elements of a whole extent, a regular hyperslab or a block.
const MAX_ELEMENTS: u64 = 96;

pub fn selection(shape: &[u64], choices: &mut Unstructured<'_>) -> Selection {
    let is_small = shape.iter().product::<u64>() <= MAX_ELEMENTS;
    match below(8, choices) {
        _ if shape.is_empty() => Selection::All,
        0 | 1 if is_small => Selection::All,
        2 => {
            let points = (0..=below(8, choices)).flat_map(|_| shape);
            let coordinates = points.map(|&size| coordinate(size, choices)).collect();
            PointSelection::new(shape.len(), coordinates).unwrap().into()
        }
        3 => {
            let corners = (0..=below(3, choices)).flat_map(|_| {
                let axes = axes(shape, 1, choices);
                let last = |axis: &Axis| axis.start() + (axis.block().unwrap() - 1);
                axes.iter()
                    .map(|axis| axis.start())
                    .chain(axes.iter().map(last))
                    .collect::<Vec<_>>()
            });
            let blocks = Selection::from(BlockList::new(shape.len(), corners.collect()).unwrap());
            blocks.canonical().unwrap().into_owned()
        }
        _ => RegularHyperslab::from_axes(axes(shape, 6, choices)).unwrap().into(),
    }
}

fn axes(shape: &[u64], max_count: u64, choices: &mut Unstructured<'_>) -> Vec<Axis> {
    let mut allowance = MAX_ELEMENTS;
    let axis = |&size: &u64| {
        let start = coordinate(size, choices);
        let block = 1 + below((size - start).min(allowance).min(8), choices);
        let spare = size - start - block;
        let stride = block + if spare == 0 { 0 } else { coordinate(spare, choices) / 2 };
        let count = 1 + below((spare / stride + 1).min(allowance / block).min(max_count), choices);
        allowance /= block * count;
        Axis::new(start, stride, count, block)
    };
    shape.iter().map(axis).collect()
}

/// Mostly near either end, since the middle of a huge extent was never written.
fn coordinate(size: u64, choices: &mut Unstructured<'_>) -> u64 {
    match below(4, choices) {
        0 => below(size, choices),
        1 => size - 1 - below(size.min(8), choices),
        _ => below(size.min(4), choices),
    }
}

fn below(limit: u64, choices: &mut Unstructured<'_>) -> u64 {
    choices.int_in_range(0..=limit - 1).unwrap()
}
