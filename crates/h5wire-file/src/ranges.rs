//! Where in the file a dataset's elements are.

use alloc::vec::Vec;

use h5wire::Reason;
use h5wire::internal::checked;
use h5wire::selection::SelectionRef;
use h5wire_reader::{DataChunk, Storage};

use crate::device::{Device, Span};
use crate::elements::Origin;
use crate::read::tiles::{Tiles, coordinates};
use crate::slices::Side;
use crate::{Dataset, Elements, Error, ErrorKind, Result};

/// No entry of a chunk index is smaller, and none but the implicit index has fewer.
const LEAST_INDEX_ENTRY: u64 = 2;

/// Bytes of the file that hold elements: a data chunk, or a run of a dataset that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredRange<'a> {
    /// The coordinates of the first element.
    pub start: &'a [u64],
    /// Where the bytes start, counted from the file's first.
    pub offset: u64,
    /// How many there are.
    pub size: u64,
    /// The filter mask, as the index stores it.
    pub filter_mask: u32,
    /// A bit for each filter that was not applied: the mask, or all ones for a chunk on the edge
    /// of a dataset that leaves those unfiltered.
    pub skipped_filters: u32,
}

impl<'a> StoredRange<'a> {
    fn of(chunk: DataChunk<'_, Device>, start: &'a [u64]) -> Self {
        let (offset, size) = (chunk.span().offset(), chunk.span().len());
        let (filter_mask, skipped_filters) = (chunk.filter_mask(), chunk.skipped_filters());
        Self { start, offset, size, filter_mask, skipped_filters }
    }
}

/// Takes each range or error, and says whether to go on.
type Each<'f> = &'f mut dyn FnMut(Result<StoredRange<'_>>) -> bool;

impl Dataset {
    /// Shows `each` every stored data chunk, in the order of its index, or the one range of a
    /// dataset that has no chunks. As in libhdf5, that includes any chunk which an odd writer left
    /// outside the extent. A damaged entry is an error that `each` can pass over or return.
    pub fn for_each_range<E>(
        &self,
        each: impl FnMut(Result<StoredRange<'_>>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.ranges(None, each)
    }

    fn ranges<E>(
        &self,
        sides: Option<&[Side]>,
        mut each: impl FnMut(Result<StoredRange<'_>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut outcome = Ok(());
        let mut pass_on = |range: Result<StoredRange<'_>>| {
            outcome = each(range.map_err(|error| error.about(self.path())));
            outcome.is_ok()
        };
        if let Err(error) = self.find_ranges(sides, &mut pass_on) {
            pass_on(Err(error));
        }
        outcome
    }

    fn find_ranges(&self, sides: Option<&[Side]>, each: Each<'_>) -> Result<()> {
        let unsupported = |reason: Reason| Err(Error::new(ErrorKind::Unsupported, reason));
        let stored = self.stored()?;
        match (stored.storage(), sides) {
            (Storage::Compact(data) | Storage::Contiguous(Some(data)), _) => {
                self.runs(data, sides.unwrap_or(self.elements().sides()), each)
            }
            (Storage::Chunked, Some(sides)) => self.touched_chunks(&stored, sides, each),
            (Storage::Chunked, None) => scan_chunks(&stored, &|_| true, each),
            (Storage::Virtual(_), _) => unsupported(Reason::VirtualData),
            (Storage::External, _) => unsupported(Reason::ExternalData),
            _ => Ok(()),
        }
    }

    fn touched_chunks(
        &self,
        stored: &h5wire_reader::Dataset<'_, Device>,
        sides: &[Side],
        each: Each<'_>,
    ) -> Result<()> {
        let chunk_shape = self.chunk_shape().unwrap_or_default();
        let tiles = Tiles::by_chunk(sides, Some(chunk_shape));
        // Where more chunks are touched than the file could hold, most were never written.
        if tiles.chunk_count().is_none_or(|count| count > self.file().size() / LEAST_INDEX_ENTRY) {
            let is_touched = |start: &[u64]| {
                let mut dims = sides.iter().zip(start.iter().zip(chunk_shape));
                dims.all(|(side, (&first, &len))| side.touches(first, len))
            };
            return scan_chunks(stored, &is_touched, each);
        }
        let mut finder = stored.chunk_finder()?;
        for (_, tile) in tiles {
            let first = |(side, &len): (&Side, _)| (checked(side.lowest) / len * len).get();
            let start: Vec<u64> = tile.iter().zip(chunk_shape).filter_map(first).collect();
            let Some(found) = finder.find(&start).transpose() else { continue };
            if !each(found.map(|chunk| StoredRange::of(chunk, &start)).map_err(Error::from)) {
                break;
            }
        }
        Ok(())
    }

    fn runs(&self, data: Span<'_>, sides: &[Side], each: Each<'_>) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        let axes: Vec<_> = sides.iter().map(|side| side.axis()).collect();
        let selection =
            if axes.is_empty() { SelectionRef::ALL } else { SelectionRef::regular(&axes)? };
        // The storage holds the whole extent, so these sizes fit.
        let bytes = |count: u64| count.saturating_mul(self.datatype().size() as u64);
        for run in selection.runs(self.shape())? {
            let start = &coordinates(run.start, self.shape());
            let (offset, size) = (data.offset().saturating_add(bytes(run.start)), bytes(run.len));
            if !each(Ok(StoredRange { start, offset, size, filter_mask: 0, skipped_filters: 0 })) {
                break;
            }
        }
        Ok(())
    }
}

impl Elements {
    /// Shows `each` the stored data chunks that a dataset's slice touches, which are looked up in
    /// the index, or the runs of its bytes in a dataset that has no chunks. See
    /// [`Dataset::for_each_range`].
    pub fn for_each_range<E>(
        &self,
        mut each: impl FnMut(Result<StoredRange<'_>>) -> Result<(), E>,
    ) -> Result<(), E> {
        match &self.origin {
            Origin::Slice(dataset, sides) => dataset.ranges(Some(sides), each),
            _ => each(Err(self.name(Error::invalid("only a dataset's slice has ranges")))),
        }
    }
}

fn scan_chunks(
    stored: &h5wire_reader::Dataset<'_, Device>,
    is_wanted: &dyn Fn(&[u64]) -> bool,
    each: Each<'_>,
) -> Result<()> {
    let mut chunks = stored.chunks()?;
    while let Some(chunk) = chunks.next() {
        let range = chunk.map(|chunk| StoredRange::of(chunk, chunks.start()));
        if range.as_ref().map_or(true, |it| is_wanted(it.start))
            && !each(range.map_err(Error::from))
        {
            break;
        }
    }
    Ok(())
}
