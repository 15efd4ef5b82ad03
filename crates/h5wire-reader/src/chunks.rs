//! Data chunks, and the six indexes that find them: appendix C of the specification.

pub(crate) mod array;
pub(crate) mod extensible_array;
mod finder;
pub(crate) mod fixed_array;
pub(crate) mod grid;
pub(crate) mod index;
pub(crate) mod list;
pub(crate) mod records;

pub use finder::DataChunkFinder;
use h5wire::{Reason, Structure};
pub use list::DataChunks;
use records::Entry;

use crate::error::Checks;
use crate::span::handle;
use crate::{Dataset, Result, Source, Span, Storage};

/// A data chunk that is stored in the file.
pub struct DataChunk<'a, S: ?Sized = [u8]> {
    span: Span<'a, S>,
    filter_mask: u32,
    skipped_filters: u32,
}

handle!(DataChunk { span, filter_mask });

impl<S: ?Sized> DataChunk<'_, S> {
    pub(crate) fn rebind<'b, T: ?Sized>(&self, source: &'b T) -> DataChunk<'b, T> {
        let Self { span, filter_mask, skipped_filters } = *self;
        DataChunk { span: span.rebind(source), filter_mask, skipped_filters }
    }
}

impl<'a, S: Source + ?Sized> DataChunk<'a, S> {
    /// The stored bytes.
    #[inline]
    pub fn span(&self) -> Span<'a, S> {
        self.span
    }

    /// The filter mask as the index stores it.
    #[inline]
    pub fn filter_mask(&self) -> u32 {
        self.filter_mask
    }

    /// The filters that were not applied, one bit for each place in the pipeline. This is the
    /// mask, or all ones for a chunk on the edge of a dataset that leaves those unfiltered.
    #[inline]
    pub fn skipped_filters(&self) -> u32 {
        self.skipped_filters
    }
}

impl<'a, S: Source + ?Sized> Dataset<'a, S> {
    /// The shape of a data chunk, if the dataset is stored in chunks.
    #[inline]
    pub fn chunk_shape(&self) -> Option<&[u64]> {
        matches!(self.storage(), Storage::Chunked).then_some(&self.grid.chunk_shape)
    }

    /// The bytes in a decoded data chunk, if the dataset is stored in chunks.
    #[inline]
    pub fn chunk_size(&self) -> Option<u64> {
        self.chunk_shape().map(|_| self.grid.chunk_size)
    }

    /// The stored data chunks, in the order of their index.
    ///
    /// As with libhdf5's `H5Dchunk_iter`, that includes any chunk which an odd writer left beyond
    /// the extent. No read reaches it.
    ///
    /// ```
    /// # let bytes: &[u8] = include_bytes!("../../../fixtures/example.h5");
    /// let dataset = h5wire_reader::File::open(bytes)?.dataset("/run/temperature")?;
    /// let mut chunks = dataset.chunks()?;
    /// while let Some(chunk) = chunks.try_next()? {
    ///     println!("{:?} is at byte {}", chunks.start(), chunk.span().offset());
    /// }
    /// # Ok::<(), h5wire_reader::Error>(())
    /// ```
    pub fn chunks(&self) -> Result<DataChunks<'_, 'a, S>, S> {
        DataChunks::new(self)
    }

    /// Finds data chunks by their coordinates.
    pub fn chunk_finder(&self) -> Result<DataChunkFinder<'_, 'a, S>, S> {
        DataChunkFinder::new(self)
    }

    /// The chunk of an index entry. `start` gives the coordinates of its first element.
    #[inline]
    pub(crate) fn data_chunk(
        &self,
        entry: Entry,
        start: impl Iterator<Item = u64>,
    ) -> Checks<DataChunk<'a, S>> {
        let grid = &self.grid;
        let span = self.file.span(entry.address, entry.size, Structure::DataChunk)?;
        // A layout can ask that chunks which reach past the extent are stored as they are.
        let is_unfiltered_edge = grid.has_unfiltered_edges
            && start
                .zip(self.shape())
                .zip(&*grid.chunk_shape)
                .any(|((start, size), chunk)| size.checked_sub(start) < Some(*chunk));
        let is_sized = match grid.is_filtered && !is_unfiltered_edge {
            true => entry.size > 0,
            false => entry.size == grid.chunk_size,
        };
        span.ensure(is_sized, Reason::DataChunkSize, entry.size)?;
        let skipped_filters = if is_unfiltered_edge { u32::MAX } else { entry.filter_mask };
        Ok(DataChunk { span, filter_mask: entry.filter_mask, skipped_filters })
    }
}
