//! Fills one window of an awaited read.
//!
//! Finding a cell's piece is a step. Its bytes need no notes: they go from the pages to where they
//! belong. A filtered chunk is fetched before it is decoded, or else streamed a page at a time.

use h5wire::internal::Bounded;
use h5wire::internal::methods::*;
use h5wire::{Feature, Reason};

use crate::filters::{Decoded, Lane};
use crate::number::Format;
use crate::plan::{BandStart, Copies};
use crate::read::data::{Bytes, Data};
use crate::read::numbers::{CONVERTED_PIECE, per_piece};
use crate::read::range;
use crate::read::streamed::Picker;
use crate::source::copy;
use crate::{
    AsyncCache, AsyncSource, DataChunk, Dataset, Decoder, Error, Number, Piece, Reader, Result,
    Source, Span, Transfer,
};

/// A source whose data can be awaited.
pub(super) trait Fetch: Source + Sized {
    /// As `Data::fetch`.
    async fn fetch_data(
        &self,
        data: &Data<'_, Self>,
        from: u64,
        out: &mut [u8],
    ) -> Result<(), Self>;
}

/// Where the elements go. A transfer counts elements here.
pub(super) trait Window<C: Fetch> {
    async fn put(&mut self, cache: &C, data: &Data<'_, C>, run: Transfer) -> Result<(), C>;

    /// Only stored elements are streamed.
    fn scatter(&mut self, _: &Lane<'_>, _: Transfer) {}
}

/// Elements as they are stored, and their size.
pub(super) struct Stored<'a>(pub(super) &'a mut [u8], pub(super) u32);

impl Stored<'_> {
    /// Where a run starts in its cell, and its part of the window.
    fn bytes(&mut self, Transfer { from, to, len }: Transfer) -> (u64, &mut [u8]) {
        let [from, to, len] = [from, to, len].map(|count| (Bounded(count) * u64::from(self.1)).0);
        (from, self.0.get_mut(range(to, len)).unwrap_or_default())
    }
}

impl<C: Fetch> Window<C> for Stored<'_> {
    async fn put(&mut self, cache: &C, data: &Data<'_, C>, run: Transfer) -> Result<(), C> {
        let (from, out) = self.bytes(run);
        cache.fetch_data(data, from, out).await
    }

    fn scatter(&mut self, lane: &Lane<'_>, run: Transfer) {
        let (from, out) = self.bytes(run);
        lane.scatter(from, out);
    }
}

/// Numbers, their stored format, and the datatype that errors point to.
pub(super) struct Converted<'a, T, C>(
    pub(super) &'a mut [T],
    pub(super) Format,
    pub(super) Span<'a, C>,
);

impl<T: Number, C: Fetch> Window<C> for Converted<'_, T, C> {
    async fn put(&mut self, cache: &C, data: &Data<'_, C>, run: Transfer) -> Result<(), C> {
        let Self(window, format, datatype) = self;
        let (mut from, mut buf) = (Bounded(run.from) * format.size() as u64, [0; CONVERTED_PIECE]);
        let numbers = window.get_mut(range(run.to, run.len)).unwrap_or_default();
        for numbers in numbers.chunks_mut(per_piece(*format)) {
            let len = (Bounded(numbers.len()) * format.size()).0;
            let stored = buf.get_mut(..len).unwrap_or_default();
            cache.fetch_data(data, from.0, stored).await?;
            format.convert(stored, numbers).map_err(|fault| datatype.error(fault))?;
            from += len as u64;
        }
        Ok(())
    }
}

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize> Fetch
    for AsyncCache<D, PAGE, PAGES, NOTES>
{
    async fn fetch_data(
        &self,
        data: &Data<'_, Self>,
        from: u64,
        out: &mut [u8],
    ) -> Result<(), Self> {
        match *data {
            Data::Plain(Bytes::Device(span)) => {
                self.fetch(span.part(from, out.len())?.offset(), out).await
            }
            Data::Fill(Some(value)) => {
                let (first, rest) = out.split_at_mut_checked(value.size()).unwrap_or_default();
                self.fetch(value.offset(), first).await?;
                rest.chunks_mut(first.len().max(1)).for_each(|element| copy(first, element));
                Ok(())
            }
            _ => data.fetch(from, out),
        }
    }
}

impl<D: AsyncSource, const PAGE: usize, const PAGES: usize, const NOTES: usize>
    AsyncCache<D, PAGE, PAGES, NOTES>
{
    /// Fills a window that has `room` for items of `size` bytes, and gives how many it got. It
    /// starts where an `unfinished` read did, and leaves itself there.
    pub(super) async fn fill(
        &self,
        reader: &mut Reader<'_, Self>,
        unfinished: &mut Option<BandStart>,
        room: u64,
        size: u64,
        window: &mut impl Window<Self>,
    ) -> Result<usize, Self> {
        let streams = reader.streams();
        let Reader { pieces, walk, decoder, held, .. } = reader;
        unfinished.iter().for_each(|start| walk.rewind(start));
        let (dataset, start) = (pieces.dataset, unfinished.insert(walk.start.clone()).position);
        let has_room = room > 0 || start == walk.request.element_count;
        dataset.layout.ensure(has_room, Reason::BufferTooSmall, size)?;
        let in_window = |run: Transfer| Transfer { to: (Bounded(run.to) - start).0, ..run };
        while walk.next(start.0.saturating_add(room)) {
            let mut front = decoder.reborrow();
            let data = match self.run(|| pieces.at(walk.cell())).await? {
                Piece::Fill => Data::Fill(dataset.fill_value()),
                Piece::Plain(span) => Data::Plain(Bytes::Device(span)),
                Piece::Filtered(chunk) => {
                    let (span, last) = (chunk.span(), held.take());
                    if streams
                        && let Some(mut stream) =
                            self.run(|| front.stream_for(dataset, &chunk)).await?
                    {
                        stream.work_in(&mut front);
                        let mut picker = Picker::new(walk, dataset.datatype().size());
                        let mut take = |lane: &Lane<'_>| {
                            picker.pick(lane, &mut |runs| {
                                runs.for_each(|run| window.scatter(lane, in_window(run)));
                            });
                        };
                        self.pieces(span, |piece| stream.push(piece, &mut take)).await?;
                        let verdict = stream.finish(dataset.file.context().verifies_checksums());
                        verdict.map_err(|(reason, found)| span.error(reason).with(found))?;
                        continue;
                    }
                    span.needs(Feature::WholeChunks)?;
                    let stored =
                        front.split_off(|len| len.saturating_sub(range(0, span.len()).end));
                    let key = (span.offset(), span.len(), chunk.skipped_filters());
                    let decoded = match last {
                        Some((held, decoded)) if held == key => decoded,
                        _ => self.decode(dataset, chunk, stored, &mut front).await?,
                    };
                    front.data(&held.insert((key, decoded)).1, Bytes::Memory(stored))
                }
            };
            for run in Copies::new(walk).flatten() {
                window.put(self, &data, in_window(run)).await?;
            }
        }
        Ok(usize::try_from((walk.start.position - start).0).unwrap_or(0))
    }

    /// Fetches a chunk into `stored`, which is the end of the scratch, and decodes it in the rest.
    async fn decode(
        &self,
        dataset: &Dataset<'_, Self>,
        chunk: DataChunk<'_, Self>,
        stored: &mut [u8],
        decoder: &mut Decoder<'_>,
    ) -> Result<Decoded, Self> {
        let span = chunk.span();
        let needed = if stored.len() as u64 == span.len() {
            self.fetch(span.offset(), stored).await?;
            match self.run(|| decoder.decode(dataset, chunk, Bytes::Memory(stored))).await {
                Err(Error::Format(error)) if error.reason() == Reason::BufferTooSmall => {
                    error.needed().unwrap_or(0)
                }
                outcome => return outcome,
            }
        } else {
            self.run(|| dataset.scratch_size()).await? as u64
        };
        Err(span.error(Reason::BufferTooSmall).with(needed.saturating_add(span.len())).into())
    }
}
