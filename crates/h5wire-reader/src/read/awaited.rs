//! Reads a selection from a device that is awaited.

mod fill;

use core::fmt;

use fill::{Converted, Stored};
use h5wire::Reason;
use h5wire::internal::{Bounded, checked};
use h5wire::selection::SelectionRef;

use super::Reader;
use super::numbers::Gathering;
use crate::number::{Format, bytes_of};
use crate::plan::{BandStart, CellWalk, Pieces, Request};
use crate::{AsyncCache, AsyncSource, Dataset, Decoder, Number, Result};

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize>
    AsyncCache<D, PAGE, PAGES, NOTES>
{
    /// The scratch that is enough to decode any chunk of this dataset whole: [`Dataset::scratch_size`],
    /// and room for one chunk as it is stored. Chunks that compress well need less, and a read that
    /// has too little says how much. [With streaming](Decoder::with_streaming), 32 KiB are enough.
    pub async fn scratch_size(&self, dataset: &Dataset<'_, Self>) -> Result<usize, Self> {
        let size = self.run(|| dataset.fetching_scratch_size()).await?;
        Ok(size.to().ok_or(dataset.layout.error(Reason::TooLarge))?)
    }

    /// As [`Dataset::read`], with a decoder that has [this much](Self::scratch_size) scratch.
    pub async fn read(
        &self,
        dataset: &Dataset<'_, Self>,
        selection: SelectionRef<'_>,
        decoder: &mut Decoder<'_>,
        out: &mut [u8],
    ) -> Result<usize, Self> {
        let mut reader = self.reader(dataset, selection, decoder).await?;
        dataset.check_room(reader.element_count(), dataset.datatype().size().into(), out)?;
        reader.read(out).await
    }

    /// As [`Dataset::read_numbers`].
    pub async fn read_numbers<T: Number>(
        &self,
        dataset: &Dataset<'_, Self>,
        selection: SelectionRef<'_>,
        decoder: &mut Decoder<'_>,
        out: &mut [T],
    ) -> Result<usize, Self> {
        let mut reader = self.reader(dataset, selection, decoder).await?;
        dataset.check_room(reader.element_count(), size_of::<T>() as u64, out)?;
        // Streamed numbers can take several passes.
        let mut count = 0;
        while let more @ 1.. = reader.read_numbers(out.get_mut(count..).unwrap_or_default()).await?
        {
            count = (Bounded(count) + more).0;
        }
        Ok(count)
    }

    /// As [`Dataset::reader`].
    pub async fn reader<'r>(
        &'r self,
        dataset: &'r Dataset<'r, Self>,
        selection: SelectionRef<'r>,
        decoder: &'r mut Decoder<'_>,
    ) -> Result<AsyncReader<'r, Self>, Self> {
        let start = || {
            let request = Request::of(self, dataset, selection)?;
            Ok((Pieces::new(dataset)?, CellWalk::new(request), decoder.awaited_ring(dataset)?))
        };
        let (pieces, walk, ring) = self.run(start).await?;
        let (mut decoder, is_streaming) = (decoder.reborrow(), ring.is_some());
        let spare = decoder.split_off(|len| ring.unwrap_or(len));
        let reader = Reader { pieces, walk, decoder, is_streaming, spare: &mut [], held: None };
        Ok(AsyncReader { cache: self, reader, spare, unfinished: None })
    }
}

/// Streams a selection through a window, as a [`Reader`] does. See [`AsyncCache::reader`].
///
/// A read that fails or is dropped has not moved the reader.
pub struct AsyncReader<'a, C> {
    cache: &'a C,
    reader: Reader<'a, C>,
    /// The scratch that streaming leaves over.
    spare: &'a mut [u8],
    /// Where a read began that has not ended.
    unfinished: Option<BandStart>,
}

impl<C> fmt::Debug for AsyncReader<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncReader").finish_non_exhaustive()
    }
}

type Cache<D, const PAGE: usize, const PAGES: usize, const NOTES: usize> =
    AsyncCache<D, PAGE, PAGES, NOTES>;

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize>
    AsyncReader<'_, AsyncCache<D, PAGE, PAGES, NOTES>>
{
    /// The number of selected elements.
    pub fn element_count(&self) -> u64 {
        self.reader.element_count()
    }

    /// As [`Reader::ideal_window`].
    pub fn ideal_window(&self) -> u64 {
        self.reader.ideal_window()
    }

    /// As [`Reader::read`].
    pub async fn read(&mut self, window: &mut [u8]) -> Result<usize, Cache<D, PAGE, PAGES, NOTES>> {
        let len = self.read_stored(window).await?;
        self.unfinished = None;
        Ok(len)
    }

    /// As [`Reader::read_numbers`].
    pub async fn read_numbers<T: Number>(
        &mut self,
        window: &mut [T],
    ) -> Result<usize, Cache<D, PAGE, PAGES, NOTES>> {
        let datatype = self.reader.pieces.dataset.datatype();
        let (format, room) = (Format::of(&datatype)?, window.len() as u64);
        let count = if format.is_native::<T>() {
            self.read_stored(bytes_of(window)).await?.checked_div(format.size()).unwrap_or(0)
        } else if self.reader.streams() && room > 0 {
            let mut gathering = Gathering::new(format, window, self.spare);
            let (reader, out) = (&mut self.reader, gathering.room());
            let room = (checked(out.len()) / format.size()).get().unwrap_or(0);
            let (size, out) = (datatype.size(), &mut Stored(out, datatype.size()));
            let count =
                self.cache.fill(reader, &mut self.unfinished, room, size.into(), out).await?;
            let len = (Bounded(count) * format.size()).0;
            gathering.convert(len).map_err(|fault| datatype.body().error(fault))?
        } else {
            let (size, out) =
                (size_of::<T>() as u64, &mut Converted(window, format, datatype.body()));
            self.cache.fill(&mut self.reader, &mut self.unfinished, room, size, out).await?
        };
        self.unfinished = None;
        Ok(count)
    }

    async fn read_stored(
        &mut self,
        window: &mut [u8],
    ) -> Result<usize, Cache<D, PAGE, PAGES, NOTES>> {
        let size = self.reader.pieces.dataset.datatype().size();
        let room = (checked(window.len()) / size).get().unwrap_or(0);
        let (reader, out) = (&mut self.reader, &mut Stored(window, size));
        let count = self.cache.fill(reader, &mut self.unfinished, room, size.into(), out).await?;
        Ok((checked(count) * size).to().unwrap_or(0))
    }
}
