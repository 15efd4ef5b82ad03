//! Elements of any number, a tile at a time.

use alloc::vec::Vec;

use h5wire::internal::checked;

use crate::device::Device;
use crate::elements::Origin;
use crate::heap::LimitedHeap;
use crate::read::copies::part_mut;
use crate::read::tiles::{Tiles, coordinates};
use crate::slices::Side;
use crate::visit::Items;
use crate::{Elements, Error, ErrorKind, Layout, Result};

/// A tile has room for a row of data chunks, within these sizes, unless the caller says.
const LEAST_TILE: u64 = 4 << 20;
const USUAL_MAX_TILE: u64 = 256 << 20;

/// The parts of a slice. See [`Elements::windows`].
#[derive(Debug)]
#[must_use]
pub struct Windows {
    whole: Option<Elements>,
    tiles: Option<Tiles>,
    /// Where the part that was given last starts in the result, in each of the dataset's dimensions.
    positions: Vec<u64>,
}

impl Iterator for Windows {
    type Item = Elements;

    fn next(&mut self) -> Option<Elements> {
        let Some(tiles) = &mut self.tiles else { return self.whole.take() };
        let mut part = self.whole.clone()?;
        if let Origin::Slice(_, sides) = &mut part.origin {
            (self.positions, *sides) = tiles.next()?;
        }
        Some(part)
    }
}

/// How the tiles of a stream may follow each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TileOrder {
    /// As in the result.
    Result,
    /// So that each data chunk is decoded once.
    Any,
}

/// Some of the stored elements of a stream.
pub struct Tile<'t> {
    /// The elements, in row-major order.
    pub bytes: &'t [u8],
    whole: &'t [Side],
    sides: &'t [Side],
    positions: &'t [u64],
}

impl Tile<'_> {
    /// The runs of elements that follow each other in the result too, each with its index there.
    pub fn runs(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let counts = self.sides.iter().zip(self.whole);
        // A run spans the last dimension that the tile cuts, and all those behind it.
        let cut = counts.clone().rposition(|(part, whole)| part.count < whole.count).unwrap_or(0);
        let rows: Vec<u64> = self.sides.iter().take(cut).map(|side| side.count).collect();
        let len = rows.iter().fold(checked(self.bytes.len()), |len, &count| len / count);
        (0..).zip(self.bytes.chunks(len.to().unwrap_or(1).max(1))).map(move |(run, bytes)| {
            let inside = coordinates(run, &rows).into_iter().chain(core::iter::repeat(0));
            let dims = self.whole.iter().zip(self.positions).zip(inside);
            let index = dims.fold(checked(0), |index, ((whole, &position), inside)| {
                index * whole.count + position + inside
            });
            (index.get().unwrap_or(0), bytes)
        })
    }
}

impl Elements {
    /// Cuts a dataset's slice into parts of at most `bytes` stored bytes, or one element, that
    /// follow each other in the result. That reads data of any size in bounded memory. Each data
    /// chunk is decoded once if a row of chunks fits. Other elements are one part.
    pub fn windows(&self, bytes: u64) -> Windows {
        self.cut(TileOrder::Result, |_| bytes)
    }

    pub(crate) fn sides(&self) -> &[Side] {
        if let Origin::Slice(_, sides) = &self.origin { sides } else { &[] }
    }

    /// `size` gives the bytes in a tile, from those in a row of data chunks.
    fn cut(&self, order: TileOrder, size: impl FnOnce(u64) -> u64) -> Windows {
        let tiles = match &self.origin {
            Origin::Slice(dataset, sides) if !sides.is_empty() => {
                let tiles = Tiles::by_chunk(sides, dataset.chunk_shape());
                let element_size = dataset.datatype().size() as u64;
                // The chunks of a virtual dataset's sources are not known, and can be of any shape.
                let is_virtual = *dataset.layout() == Layout::Virtual;
                let chunk_row = if is_virtual { u64::MAX } else { tiles.chunk_row() };
                let size = size(chunk_row.saturating_mul(element_size));
                let room = size.checked_div(element_size).unwrap_or(0);
                Some(match order {
                    TileOrder::Result => tiles.in_order(room),
                    TileOrder::Any => tiles.in_any_order(room),
                })
            }
            _ => None,
        };
        Windows { whole: Some(self.clone()), tiles, positions: Vec::new() }
    }

    /// Shows `each` all the elements in order, and decodes each data chunk once.
    pub(crate) fn each_tile(&self, each: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let windows = self.cut(TileOrder::Result, |chunk_row| chunk_row.max(LEAST_TILE));
        self.run(windows, |error| error, |tile| each(tile.bytes))
    }

    fn run<E>(
        &self,
        mut windows: Windows,
        failed: impl Fn(Error) -> E,
        mut each: impl FnMut(Tile<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.check_extent_is_known().map_err(&failed)?;
        self.prefetch_all_tiles().map_err(&failed)?;
        let (mut workspace, mut buffer) = (self.workspace(self.memory()), Vec::new());
        while let Some(part) = windows.next() {
            let size = part.count() * part.stored_type().size();
            if size.get().is_none_or(|size| size > buffer.len() as u64) {
                drop(buffer);
                buffer = self.memory().zeros(size).map_err(&failed)?;
            }
            let bytes = part_mut(&mut buffer, 0, size.get().unwrap_or(0));
            part.fill(&mut workspace, bytes).map_err(&failed)?;
            let (whole, sides, positions) = (self.sides(), part.sides(), &*windows.positions);
            each(Tile { bytes, whole, sides, positions })?;
        }
        Ok(())
    }
}

/// The private methods of [`Elements`].
pub trait ElementsMethods {
    /// The size of all the stored elements.
    fn byte_count(&self) -> Result<u64>;

    /// Shows `each` the stored elements, in tiles of at most `size` bytes.
    fn stream<E: From<Error>>(
        &self,
        order: TileOrder,
        size: Option<u64>,
        each: impl FnMut(Tile<'_>) -> Result<(), E>,
    ) -> Result<(), E>;

    /// The elements in the bytes of a tile, for the visitor.
    fn items<'e>(&'e self, bytes: &'e [u8]) -> Items<'e>;

    /// The heap that they point into.
    fn heap(&self) -> LimitedHeap<'_, Device>;

    /// Puts the path, attribute and member in front of an error.
    fn explain(&self, error: Error) -> Error;

    /// The same, for the element at `index`.
    fn explain_at(&self, index: u64, error: Error) -> Error {
        self.explain(error.about(format_args!("element {index}")))
    }
}

impl ElementsMethods for Elements {
    fn byte_count(&self) -> Result<u64> {
        (self.count() * self.stored_type().size()).get().ok_or_else(|| {
            let message = "the elements take 2^64 bytes or more; select a part of them";
            self.name(Error::new(ErrorKind::LimitExceeded, message))
        })
    }

    fn stream<E: From<Error>>(
        &self,
        order: TileOrder,
        size: Option<u64>,
        each: impl FnMut(Tile<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.byte_count()?;
        let size = |chunk_row: u64| size.unwrap_or(chunk_row.clamp(LEAST_TILE, USUAL_MAX_TILE));
        self.run(self.cut(order, size), |error| self.name(error).into(), each)
    }

    fn items<'e>(&'e self, bytes: &'e [u8]) -> Items<'e> {
        let context = self.owner().file().reader().context();
        let data = match &self.origin {
            Origin::Attribute(attribute) => attribute.data().ok(),
            _ => None,
        };
        // A dataset's header stands in for the offset of an element that was gathered.
        let header = context.offset_of(self.owner().address()).unwrap_or(0);
        let items = match data {
            Some(data) => Items::placed(self.stored_type(), bytes, context.at(data.offset())),
            None => Items::decoded(self.stored_type(), bytes, context.at(header)),
        };
        items.narrowed(&self.datatype, self.offset)
    }

    fn heap(&self) -> LimitedHeap<'_, Device> {
        LimitedHeap::of_elements(self)
    }

    fn explain(&self, error: Error) -> Error {
        self.name(error)
    }
}
