//! Reads a selection into the caller's memory.

mod awaited;
pub(crate) mod data;
mod numbers;
mod streamed;

use core::fmt;
use core::ops::Range;

pub use awaited::AsyncReader;
use data::Data;
use h5wire::Reason;
use h5wire::internal::{Bounded, checked};
use h5wire::selection::SelectionRef;

use crate::error::Checks;
use crate::filters::Decoded;
use crate::plan::{CellWalk, Copies, Pieces, Request, StridedCopy};
use crate::{Dataset, Decoder, Feature, Number, Piece, Result, Source};

/// Sixteen tables are several times as fast as one, and take 16 KiB.
const CRC_TABLES: usize = if cfg!(target_pointer_width = "64") { 16 } else { 1 };
static CRC32: crc::Crc<u32, crc::Table<CRC_TABLES>> =
    crc::Crc::<u32, crc::Table<CRC_TABLES>>::new(&crc::CRC_32_ISO_HDLC);

impl<S: Source + ?Sized> Dataset<'_, S> {
    /// Reads the selected elements, in the file's datatype, and gives the number of bytes.
    ///
    /// A hyperslab comes in row-major order, and decodes each data chunk once. Only where over
    /// 1,024 listed blocks share a row of chunks, and sorting them would cost more, is a chunk
    /// decoded for each of its rows. Points come as they are listed.
    ///
    /// After an error, the contents of `out` mean nothing.
    pub fn read(
        &self,
        selection: SelectionRef<'_>,
        decoder: &mut Decoder<'_>,
        out: &mut [u8],
    ) -> Result<usize, S> {
        let mut reader = self.reader(selection, decoder)?;
        self.check_room(reader.element_count(), self.datatype().size().into(), out)?;
        reader.read(out)
    }

    /// Reads the selected elements as [numbers](Number), and gives how many there are.
    ///
    /// ```
    /// use h5wire_reader::h5wire::selection::{Axis, SelectionRef};
    /// use h5wire_reader::{Decoder, File, Inflater};
    ///
    /// # let bytes: &[u8] = include_bytes!("../../../fixtures/example.h5");
    /// let dataset = File::open(bytes)?.dataset("/run/temperature")?;
    /// let (mut scratch, mut inflater) = (vec![0; dataset.scratch_size()?], Inflater::new());
    /// let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
    ///
    /// // NumPy's [3, 0:30:10]
    /// let axes = [Axis::index(3), Axis::stepped(0..30, 10)];
    /// let mut kelvin = [0f32; 3];
    /// dataset.read_numbers(SelectionRef::regular(&axes)?, &mut decoder, &mut kelvin)?;
    /// assert!(kelvin.iter().all(|kelvin| (200.0..400.0).contains(kelvin)));
    /// # Ok::<(), h5wire_reader::Error>(())
    /// ```
    pub fn read_numbers<T: Number>(
        &self,
        selection: SelectionRef<'_>,
        decoder: &mut Decoder<'_>,
        out: &mut [T],
    ) -> Result<usize, S> {
        let mut reader = self.reader(selection, decoder)?;
        self.check_room(reader.element_count(), size_of::<T>() as u64, out)?;
        // Streamed numbers can take several passes: see `Decoder::with_streaming`.
        let mut count = reader.read_numbers(out)?;
        while reader.position() < reader.element_count() {
            let more = reader.read_numbers(out.get_mut(count..).unwrap_or_default())?;
            count = (Bounded(count) + more).0;
        }
        Ok(count)
    }

    /// The CRC-32, as `zlib.crc32` has it, of the bytes that [`read`](Self::read) would give. They
    /// pass through `window`, as with [`Reader::read`].
    #[inline(never)]
    pub fn crc32(
        &self,
        selection: SelectionRef<'_>,
        decoder: &mut Decoder<'_>,
        window: &mut [u8],
    ) -> Result<u32, S> {
        let (mut reader, mut digest) = (self.reader(selection, decoder)?, CRC32.digest());
        while let len @ 1.. = reader.read(window)? {
            digest.update(window.get(..len).unwrap_or_default());
        }
        Ok(digest.finalize())
    }

    /// Starts to read a selection a window at a time.
    #[inline]
    pub fn reader<'r>(
        &'r self,
        selection: SelectionRef<'r>,
        decoder: &'r mut Decoder<'_>,
    ) -> Result<Reader<'r, S>, S> {
        let (pieces, request) =
            (Pieces::new(self)?, Request::of(self.layout.source(), self, selection)?);
        let mut decoder = decoder.reborrow();
        let spare = decoder.choose_streaming(self)?;
        let (is_streaming, spare) = (spare.is_some(), spare.unwrap_or_default());
        Ok(Reader {
            pieces,
            walk: CellWalk::new(request),
            decoder,
            is_streaming,
            spare,
            held: None,
        })
    }

    /// Checks that `out` has room for `count` items of `size` bytes.
    pub(crate) fn check_room<T>(&self, count: u64, size: u64, out: &[T]) -> Checks {
        let needed = count.saturating_mul(size);
        self.layout.ensure(needed <= size_of_val(out) as u64, Reason::BufferTooSmall, needed)
    }
}

/// Streams a selection through a window of any size. See [`Dataset::reader`].
///
/// After an error the reader has not moved, so a read that the device failed can be repeated.
pub struct Reader<'a, S: ?Sized = [u8]> {
    pieces: Pieces<'a, 'a, S>,
    walk: CellWalk<'a, S>,
    decoder: Decoder<'a>,
    /// Whether data chunks are streamed, and the scratch that this leaves over.
    is_streaming: bool,
    spare: &'a mut [u8],
    /// The data chunk that was decoded last, by its offset, size and skipped filters.
    held: Option<((u64, u64, u32), Decoded)>,
}

impl<S: ?Sized> fmt::Debug for Reader<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

/// Moves a copy, whose `to` counts from the start of the window.
type Put<'p, S> = &'p mut dyn FnMut(&Data<'_, S>, StridedCopy) -> Result<(), S>;

impl<S: Source + ?Sized> Reader<'_, S> {
    /// The number of selected elements.
    pub fn element_count(&self) -> u64 {
        self.walk.request.element_count
    }

    /// The number of elements that were read.
    pub fn position(&self) -> u64 {
        self.walk.start.position.0
    }

    /// A number of elements such that, with a window that holds them, a hyperslab decodes each
    /// data chunk once. It is about one row of chunks, and 1 for data without filters.
    pub fn ideal_window(&self) -> u64 {
        let dataset = self.pieces.dataset;
        let rows = self.walk.request.largest_band(dataset.shape());
        if dataset.grid.is_filtered { rows.max(1) } else { 1 }
    }

    /// Reads the next elements, in the file's datatype, and gives the number of bytes: 0 at the end.
    ///
    /// The window must hold one element. It may be left partly empty, since a read ends where a
    /// row of chunks does if the next row does not fit.
    pub fn read(&mut self, window: &mut [u8]) -> Result<usize, S> {
        let size = self.pieces.dataset.datatype().size();
        let room = (checked(window.len()) / size).get().unwrap_or(0);
        let count =
            self.fill(room, size.into(), &mut |data, copy| data.put(copy.scaled(size), window))?;
        Ok((checked(count) * size).to().unwrap_or(0))
    }

    #[inline(always)]
    fn streams(&self) -> bool {
        self.is_streaming && self.pieces.dataset.file.allows(Feature::StreamedChunks)
    }

    /// Fills a window that has `room` for items of `size` bytes, and gives how many it got.
    #[inline(never)]
    fn fill(&mut self, room: u64, size: u64, put: Put<'_, S>) -> Result<usize, S> {
        let start = self.walk.start.clone();
        let has_room = room > 0 || start.position == self.element_count();
        self.pieces.dataset.layout.ensure(has_room, Reason::BufferTooSmall, size)?;
        let recent = self.pieces.finder.as_ref().map(|finder| finder.recent);
        while self.walk.next(start.position.0.saturating_add(room)) {
            self.put_cell(start.position, put).inspect_err(|_| {
                self.walk.rewind(&start);
                if let Some((finder, recent)) = self.pieces.finder.as_mut().zip(recent) {
                    finder.recent = recent;
                }
            })?;
        }
        Ok(usize::try_from((self.walk.start.position - start.position).0).unwrap_or(0))
    }

    #[inline]
    fn put_cell(&mut self, window_start: Bounded, put: Put<'_, S>) -> Result<(), S> {
        let dataset = self.pieces.dataset;
        let data = match self.pieces.at(self.walk.cell())? {
            Piece::Fill => Data::Fill(dataset.fill_value()),
            Piece::Plain(span) => Data::Plain(span.into()),
            Piece::Filtered(chunk) => {
                let span = chunk.span();
                if self.streams() {
                    // The ring overwrites any chunk that is held.
                    self.held = None;
                    if self.stream_cell(&chunk, window_start, put)? {
                        return Ok(());
                    }
                }
                span.needs(Feature::WholeChunks)?;
                let key = (span.offset(), span.len(), chunk.skipped_filters());
                let decoded = match self.held.take() {
                    Some((held, decoded)) if held == key => decoded,
                    _ => self.decoder.decode(dataset, chunk, span.into())?,
                };
                self.decoder.data(&self.held.insert((key, decoded)).1, span.into())
            }
        };
        for mut copy in Copies::new(&self.walk) {
            copy.to -= window_start;
            put(&data, copy)?;
        }
        Ok(())
    }
}

/// A range that lies inside a buffer, and so fits `usize`.
#[inline]
pub(crate) fn range(start: u64, len: u64) -> Range<usize> {
    let index = |value| usize::try_from(value).unwrap_or(usize::MAX);
    index(start)..index((Bounded(start) + len).0)
}
