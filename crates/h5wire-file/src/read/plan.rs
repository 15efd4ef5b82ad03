//! Splits a selection into jobs, of which each filtered data chunk gets exactly one.
//!
//! The reader plans a regular hyperslab in closed form. With no memory of its own, it must pass
//! over a list of blocks or points once for each chunk. Here the list's runs are sorted into the
//! chunks instead, in one pass. For these two blocks in chunks of 2 x 4:
//!
//! ```text
//! . a a a | a . . b      Run 1..5 is cut at the chunk's edge. The left chunk gets outputs 0..3
//! . a a a | a . . .      and 5..8, and the right one 3, 4 and 8.
//! ```
//!
//! A hyperslab's runs ascend, so the jobs of a row of chunks are complete when the next row starts.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use h5wire::internal::{Checked, checked};
use h5wire::selection::{Form, SelectionRef};
use h5wire_reader::{DataChunk, DataChunkFinder, Dataset, Piece, Transfer};

use super::copies::Copies;
use super::job::Job;
use crate::device::Device;
use crate::{Error, ErrorKind, Result};

/// Bytes that need no decoding are split into several jobs past this, to bound a plan's memory.
const MAX_PLAIN_COPIES: usize = 1 << 14;

pub(super) fn jobs<'a>(
    dataset: &Dataset<'a, Device>,
    selection: SelectionRef<'_>,
    each: &mut dyn FnMut(Job<'a>) -> Result<()>,
) -> Result<()> {
    if matches!(selection.form(), Form::Blocks(_) | Form::Points(_))
        && dataset.chunk_shape().is_some()
    {
        let mut finder = None;
        return sort_into_chunks(dataset, selection, &mut |start, copies| {
            each(Job { piece: piece(dataset, find(dataset, &mut finder, start)?), copies })
        });
    }
    let mut plan = dataset.plan(selection)?;
    while let Some(piece) = plan.try_next()? {
        let mut copies = Copies::default();
        for transfer in plan.transfers() {
            if copies.0.len() == MAX_PLAIN_COPIES && !matches!(piece, Piece::Filtered(_)) {
                each(Job { piece, copies: core::mem::take(&mut copies) })?;
            }
            copies.push(transfer);
        }
        each(Job { piece, copies })?;
    }
    Ok(())
}

/// Where an element lies in the grid of data chunks.
struct Place {
    /// The row-major index of its chunk, and that chunk's coordinate in the first dimension.
    cell: u64,
    chunk_row: u64,
    /// Its row-major index in the chunk.
    inside: u64,
    /// How many elements from it on follow each other in both the dataset and the chunk.
    adjacent: u64,
}

impl Place {
    fn of(mut index: u64, shape: &[u64], chunk_shape: &[u64]) -> Option<Self> {
        let (mut cell, mut cells_behind) = (checked(0), checked(1));
        let (mut inside, mut elements_behind) = (checked(0), checked(1));
        let (mut adjacent, mut chunk_row) = (None, checked(0));
        for (&size, &chunk) in shape.iter().zip(chunk_shape).rev() {
            let coordinate = checked(index) % size;
            index = index.checked_div(size)?;
            chunk_row = coordinate / chunk;
            cell = cell + chunk_row * cells_behind;
            inside = inside + coordinate % chunk * elements_behind;
            cells_behind = cells_behind * checked(size).div_ceil(chunk);
            elements_behind = elements_behind * chunk;
            let to_edge = |edge: u64| (checked(edge) - coordinate % edge).get();
            adjacent = adjacent.or_else(|| to_edge(chunk).min(to_edge(size)));
        }
        let (cell, chunk_row, inside) = (cell.get()?, chunk_row.get()?, inside.get()?);
        Some(Self { cell, chunk_row, inside, adjacent: adjacent? })
    }
}

/// Takes the coordinates of a chunk's first element, and what to copy of the chunk.
type EachChunk<'f> = &'f mut dyn FnMut(&[u64], Copies) -> Result<()>;

pub(super) fn sort_into_chunks(
    dataset: &Dataset<'_, Device>,
    selection: SelectionRef<'_>,
    each: EachChunk<'_>,
) -> Result<()> {
    let (shape, element_size) = (dataset.shape(), dataset.datatype().size());
    let chunk_shape = dataset.chunk_shape().unwrap_or_default();
    let too_large = || Error::new(ErrorKind::LimitExceeded, "a position does not fit in 64 bits");
    let bytes = |count: Checked| (count * element_size).get().ok_or_else(too_large);
    let ascends = !matches!(selection.form(), Form::Points(_));
    // By cell, each with the index of one of its elements.
    let mut open = BTreeMap::<u64, (u64, Copies)>::new();
    let mut finish = |open: BTreeMap<_, _>| {
        open.into_values().try_for_each(|(index, copies)| {
            let inside = super::tiles::coordinates(index, shape).into_iter().zip(chunk_shape);
            let start: Vec<u64> =
                inside.filter_map(|(at, &len)| (checked(at) / len * len).get()).collect();
            each(&start, copies)
        })
    };
    let (mut position, mut chunk_row) = (checked(0), 0);
    for mut run in selection.runs(shape)? {
        while run.len > 0 {
            let place = Place::of(run.start, shape, chunk_shape).ok_or_else(too_large)?;
            if core::mem::replace(&mut chunk_row, place.chunk_row) != place.chunk_row && ascends {
                finish(core::mem::take(&mut open))?;
            }
            let len = run.len.min(place.adjacent);
            let (from, to) = (bytes(place.inside.into())?, bytes(position)?);
            let (_, copies) = open.entry(place.cell).or_insert((run.start, Copies::default()));
            copies.push(Transfer { from, to, len: bytes(len.into())? });
            position = position + len;
            (run.start, run.len) = (run.start.saturating_add(len), run.len.saturating_sub(len));
        }
    }
    finish(open)
}

/// The index is opened here, so that a fault in its header is one of each chunk.
pub(super) fn find<'d, 'a>(
    dataset: &'d Dataset<'a, Device>,
    finder: &mut Option<DataChunkFinder<'d, 'a, Device>>,
    start: &[u64],
) -> Result<Option<DataChunk<'a, Device>>> {
    let finder = match finder {
        Some(finder) => finder,
        None => finder.insert(dataset.chunk_finder()?),
    };
    Ok(finder.find(start)?)
}

pub(super) fn piece<'a>(
    dataset: &Dataset<'a, Device>,
    chunk: Option<DataChunk<'a, Device>>,
) -> Piece<'a, Device> {
    match chunk {
        None => Piece::Fill,
        Some(chunk) if dataset.filters().next().is_some() => Piece::Filtered(chunk),
        Some(chunk) => Piece::Plain(chunk.span()),
    }
}
