//! Read plans: what to fetch for a selection, and where it goes.
//!
//! Reading `[1:4, 2:6]` of a dataset in 3 x 4 chunks touches four of them:
//!
//! ```text
//! . . . . | . . . .      The output:   a a b b
//! . . a a | b b . .                    a a b b
//! . . a a | b b . .                    c c d d
//! --------+--------
//! . . c c | d d . .
//! ```
//!
//! | Module | Step | Here |
//! |---|---|---|
//! | `request` | Sees any selection as a list of hyperslabs | There is one. |
//! | `bands` | Cuts it into *bands*: one chunk thick, and one stretch of the output each | `a` with `b`, then `c` with `d` |
//! | `cells` | Visits a band's *cells*, which are places in the grid of chunks, written or not | (0, 0) and (0, 1), then (1, 0) and (1, 1) |
//! | `copies` | Moves a cell's elements in strided copies | `a` is one: two runs of 2, 4 apart in the chunk and 4 apart in the output |
//!
//! A window that holds whole bands never comes back to a chunk. No step keeps a list, so a plan's
//! memory depends on neither the selection nor the dataset.
//!
//! `Request::of` checks that the selection lies inside the extent and that its bytes fit 64 bits,
//! as a chunk's do. That bounds every coordinate, count and place in these modules.

mod bands;
mod cells;
mod copies;
mod request;

use core::fmt;

pub(crate) use bands::BandStart;
pub(crate) use cells::CellWalk;
pub(crate) use copies::{Copies, StridedCopy};
use h5wire::Reason;
use h5wire::selection::SelectionRef;
pub(crate) use request::Request;

use crate::listing::{Progress, listing};
use crate::{DataChunk, DataChunkFinder, Dataset, Result, Source, Span, Storage};

/// Where some of a selection's elements come from. [`Plan::transfers`] says which.
#[non_exhaustive]
pub enum Piece<'a, S: ?Sized = [u8]> {
    /// They were never written, and read as the [fill value](Dataset::fill_value).
    Fill,
    /// They lie in this range of the file as they are. Only the transfers need to be fetched.
    Plain(Span<'a, S>),
    /// They are in this data chunk, which must be fetched whole and
    /// [decoded](Dataset::decode_fetched).
    Filtered(DataChunk<'a, S>),
}

impl<S: ?Sized> Copy for Piece<'_, S> {}

impl<S: ?Sized> Clone for Piece<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ?Sized> fmt::Debug for Piece<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fill => f.write_str("Fill"),
            Self::Plain(span) => write!(f, "Plain({span:?})"),
            Self::Filtered(chunk) => write!(f, "Filtered({chunk:?})"),
        }
    }
}

/// Whole elements that go from a [`Piece`] to the output. All three numbers count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    /// Where they start in the plain range, or in the decoded data chunk.
    pub from: u64,
    /// Where they start in the output.
    pub to: u64,
    /// How many bytes there are.
    pub len: u64,
}

/// The pieces of a selection. See [`Dataset::plan`].
pub struct Plan<'d, 'a, S: ?Sized = [u8]> {
    pieces: Pieces<'d, 'a, S>,
    /// Its `Transfers` have no type for the source, so the walk is that of any slice.
    walk: CellWalk<'d, [u8]>,
    progress: Progress<()>,
}

listing!(Plan['d] -> Piece<'a, S>);

impl<'a, S: Source + ?Sized> Dataset<'a, S> {
    /// What to fetch for a selection, for a caller that moves the bytes itself, by DMA or with
    /// HTTP ranges. The plan reads only the part of the chunk index that the selection touches.
    ///
    /// The transfers cover the output exactly once. A hyperslab names each filtered chunk as
    /// often as [`read`](Self::read) decodes it.
    ///
    /// ```
    /// use h5wire_reader::h5wire::selection::{Axis, SelectionRef};
    /// # let bytes: &[u8] = include_bytes!("../../../fixtures/example.h5");
    /// let dataset = h5wire_reader::File::open(bytes)?.dataset("/run/temperature")?;
    /// let axes = [Axis::index(3), Axis::range(0..30)];
    /// let mut plan = dataset.plan(SelectionRef::regular(&axes)?)?;
    /// while let Some(piece) = plan.try_next()? {
    ///     for transfer in plan.transfers() {
    ///         println!("{transfer:?} of {piece:?}");
    ///     }
    /// }
    /// # Ok::<(), h5wire_reader::Error>(())
    /// ```
    pub fn plan<'d>(&'d self, selection: SelectionRef<'d>) -> Result<Plan<'d, 'a, S>, S> {
        let (pieces, walk) =
            (Pieces::new(self)?, CellWalk::new(Request::of(&[][..], self, selection)?));
        Ok(Plan { pieces, walk, progress: Progress::START })
    }
}

impl<'d, 'a, S: Source + ?Sized> Plan<'d, 'a, S> {
    /// The next piece. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<Piece<'a, S>>, S> {
        self.progress.step(
            &mut self.walk,
            |walk| Ok(walk.next(u64::MAX).then_some(())),
            |walk, ()| self.pieces.at(walk.cell()),
        )
    }

    /// What goes from the piece that was given last to the output.
    pub fn transfers(&self) -> Transfers<'_> {
        let element_size = self.pieces.dataset.datatype().size();
        Transfers { copies: Copies::new(&self.walk), copy: StridedCopy::default(), element_size }
    }
}

/// The transfers of one piece. See [`Plan::transfers`].
pub struct Transfers<'a> {
    copies: Copies<'a, [u8]>,
    copy: StridedCopy,
    element_size: u32,
}

impl Iterator for Transfers<'_> {
    type Item = Transfer;

    fn next(&mut self) -> Option<Transfer> {
        if self.copy.count == 0 {
            self.copy = self.copies.next()?.scaled(self.element_size);
        }
        self.copy.next()
    }
}

impl fmt::Debug for Transfers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transfers").finish_non_exhaustive()
    }
}

/// Finds the piece of each cell. Storage that is not chunked is a single cell.
pub(crate) struct Pieces<'d, 'a, S: ?Sized> {
    pub(crate) dataset: &'d Dataset<'a, S>,
    pub(crate) finder: Option<DataChunkFinder<'d, 'a, S>>,
}

impl<'d, 'a, S: Source + ?Sized> Pieces<'d, 'a, S> {
    pub(crate) fn new(dataset: &'d Dataset<'a, S>) -> Result<Self, S> {
        let finder = match dataset.storage() {
            Storage::Compact(_) | Storage::Contiguous(_) => None,
            Storage::Chunked => Some(dataset.chunk_finder()?),
            Storage::Virtual(_) => return Err(dataset.layout.error(Reason::VirtualData).into()),
            Storage::External => return Err(dataset.layout.error(Reason::ExternalData).into()),
        };
        Ok(Self { dataset, finder })
    }

    #[inline(always)]
    pub(crate) fn at(&mut self, cell: &[u64]) -> Result<Piece<'a, S>, S> {
        let Some(finder) = &mut self.finder else {
            return Ok(match self.dataset.storage() {
                Storage::Compact(data) | Storage::Contiguous(Some(data)) => Piece::Plain(data),
                _ => Piece::Fill,
            });
        };
        let Some(chunk) = finder.find_cell(cell)? else { return Ok(Piece::Fill) };
        let (span, filters) = (chunk.span(), self.dataset.filter_count());
        if chunk.skipped_filters().trailing_ones() < filters.into() {
            return Ok(Piece::Filtered(chunk));
        }
        span.ensure(span.len() == self.dataset.grid.chunk_size, Reason::DataChunkSize, span.len())?;
        Ok(Piece::Plain(span))
    }
}
