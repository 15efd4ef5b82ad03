//! Reads a selection into the caller's memory.

pub(crate) mod data;

use core::fmt;
use core::ops::Range;

use data::Data;
use h5wire::Reason;
use h5wire::internal::checked;
use h5wire::selection::SelectionRef;

use crate::error::Checks;
use crate::filters::Decoded;
use crate::number::{Format, bytes_of};
use crate::plan::{Blocks, Pieces, Strip, Strips, Walk};
use crate::{Dataset, Decoder, Number, Piece, Result, Source, Transfer};

/// Sixteen tables are several times as fast as one, and take 16 KiB.
const CRC_TABLES: usize = if cfg!(target_pointer_width = "64") { 16 } else { 1 };
static CRC32: crc::Crc<u32, crc::Table<CRC_TABLES>> =
    crc::Crc::<u32, crc::Table<CRC_TABLES>>::new(&crc::CRC_32_ISO_HDLC);

/// How many stored bytes are converted to numbers at a time.
const CONVERTED_PIECE: usize = 256;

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
        reader.read_numbers(out)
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
        let (pieces, blocks) = (Pieces::new(self)?, Blocks::new(self, selection)?);
        Ok(Reader { pieces, walk: Walk::new(blocks), decoder: decoder.reborrow(), held: None })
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
    walk: Walk<'a>,
    decoder: Decoder<'a>,
    /// The data chunk that was decoded last, by its offset, size and skipped filters.
    held: Option<((u64, u64, u32), Decoded)>,
}

impl<S: ?Sized> fmt::Debug for Reader<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

/// Moves a strip, whose `to` counts from the start of the window.
type Put<'p, S> = &'p mut dyn FnMut(&Data<'_, S>, Strip) -> Result<(), S>;

impl<S: Source + ?Sized> Reader<'_, S> {
    /// The number of selected elements.
    pub fn element_count(&self) -> u64 {
        self.walk.blocks.element_count
    }

    /// The number of elements that were read.
    pub fn position(&self) -> u64 {
        self.walk.cursor.position
    }

    /// A number of elements such that, with a window that holds them, a hyperslab decodes each
    /// data chunk once. It is about one row of chunks, and 1 for data without filters.
    pub fn ideal_window(&self) -> u64 {
        let dataset = self.pieces.dataset;
        let rows = self.walk.blocks.largest_slab(dataset.shape());
        if dataset.grid.is_filtered { rows.max(1) } else { 1 }
    }

    /// Reads the next elements, in the file's datatype, and gives the number of bytes: 0 at the end.
    ///
    /// The window must hold one element. It may be left partly empty, since a read ends where a
    /// row of chunks does if the next row does not fit.
    pub fn read(&mut self, window: &mut [u8]) -> Result<usize, S> {
        let size = u64::from(self.pieces.dataset.datatype().size());
        let room = (checked(window.len()) / size).get().unwrap_or(0);
        let count =
            self.fill(room, size, &mut |data, strip| data.put(strip.scaled(size), window))?;
        Ok((checked(count) * size).to().unwrap_or(0))
    }

    /// As [`read`](Self::read), for [numbers](Number). Gives how many were read.
    pub fn read_numbers<T: Number>(&mut self, window: &mut [T]) -> Result<usize, S> {
        let datatype = self.pieces.dataset.datatype();
        let format = Format::of(&datatype)?;
        let (room, size) = (window.len() as u64, datatype.size().into());
        if format.is_native::<T>() {
            let bytes = bytes_of(window);
            return self.fill(room, size, &mut |data, strip| data.put(strip.scaled(size), bytes));
        }
        let mut buf = [0; CONVERTED_PIECE];
        let batch = CONVERTED_PIECE.checked_div(format.size()).unwrap_or(1).max(1);
        self.fill(room, size_of::<T>() as u64, &mut |data, strip| {
            for Transfer { from, to, len } in strip {
                let mut from = from.wrapping_mul(size);
                for numbers in window.get_mut(range(to, len)).unwrap_or_default().chunks_mut(batch)
                {
                    let len = numbers.len().wrapping_mul(format.size());
                    let stored = buf.get_mut(..len).unwrap_or_default();
                    data.fetch(from, stored)?;
                    format
                        .convert(stored, numbers)
                        .map_err(|fault| datatype.body().error(fault))?;
                    from = from.wrapping_add(len as u64);
                }
            }
            Ok(())
        })
    }

    /// Fills a window that has `room` for items of `size` bytes, and gives how many it got.
    #[inline(never)]
    fn fill(&mut self, room: u64, size: u64, put: Put<'_, S>) -> Result<usize, S> {
        let start = self.walk.cursor.clone();
        let has_room = room > 0 || start.position == self.element_count();
        self.pieces.dataset.layout.ensure(has_room, Reason::BufferTooSmall, size)?;
        let recent = self.pieces.finder.as_ref().map(|finder| finder.recent);
        while self.walk.next(start.position.saturating_add(room)) {
            self.put_cell(start.position, put).inspect_err(|_| {
                self.walk.rewind(&start);
                if let Some((finder, recent)) = self.pieces.finder.as_mut().zip(recent) {
                    finder.recent = recent;
                }
            })?;
        }
        Ok((checked(self.position()) - start.position).to().unwrap_or(0))
    }

    #[inline]
    fn put_cell(&mut self, window_start: u64, put: Put<'_, S>) -> Result<(), S> {
        let dataset = self.pieces.dataset;
        let data = match self.pieces.at(self.walk.cell())? {
            Piece::Fill => Data::Fill(dataset.fill_value()),
            Piece::Plain(span) => Data::Plain(span.into()),
            Piece::Filtered(chunk) => {
                let span = chunk.span();
                let key = (span.offset(), span.len(), chunk.skipped_filters());
                let decoded = match self.held.take() {
                    Some((held, decoded)) if held == key => decoded,
                    _ => self.decoder.decode(dataset, chunk, span.into())?,
                };
                self.decoder.data(&self.held.insert((key, decoded)).1, span.into())
            }
        };
        for mut strip in Strips::new(&self.walk) {
            strip.to = strip.to.wrapping_sub(window_start);
            put(&data, strip)?;
        }
        Ok(())
    }
}

/// A range that lies inside a buffer, and so fits `usize`.
#[inline]
pub(crate) fn range(start: u64, len: u64) -> Range<usize> {
    let index = |value| usize::try_from(value).unwrap_or(usize::MAX);
    index(start)..index(start.wrapping_add(len))
}
