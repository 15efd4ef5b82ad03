//! Reads elements as numbers of another format than the file's.

use core::ops::Range;

use h5wire::Reason;
use h5wire::internal::{Bounded, checked};

use super::{Reader, range};
use crate::number::{Format, bytes_of};
use crate::source::copy;
use crate::{Number, Result, Source, Transfer};

/// How many stored bytes are converted at a time.
pub(super) const CONVERTED_PIECE: usize = 256;

impl<S: Source + ?Sized> Reader<'_, S> {
    /// As [`read`](Self::read), for [numbers](Number). Gives how many were read.
    pub fn read_numbers<T: Number>(&mut self, window: &mut [T]) -> Result<usize, S> {
        let datatype = self.pieces.dataset.datatype();
        let format = Format::of(&datatype)?;
        let (room, size) = (window.len() as u64, datatype.size());
        if format.is_native::<T>() {
            let bytes = bytes_of(window);
            return self
                .fill(room, size.into(), &mut |data, copy| data.put(copy.scaled(size), bytes));
        } else if self.streams() && room > 0 {
            return self.gather_and_convert(format, window);
        }
        let mut buf = [0; CONVERTED_PIECE];
        self.fill(room, size_of::<T>() as u64, &mut |data, copy| {
            for Transfer { from, to, len } in copy {
                let mut from = Bounded(from) * u64::from(size);
                let numbers = window.get_mut(range(to, len)).unwrap_or_default();
                for numbers in numbers.chunks_mut(per_piece(format)) {
                    let len = (Bounded(numbers.len()) * format.size()).0;
                    let stored = buf.get_mut(..len).unwrap_or_default();
                    data.fetch(from.0, stored)?;
                    format
                        .convert(stored, numbers)
                        .map_err(|fault| datatype.body().error(fault))?;
                    from += len as u64;
                }
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn gather_and_convert<T: Number>(
        &mut self,
        format: Format,
        window: &mut [T],
    ) -> Result<usize, S> {
        let (start, spare) = (self.walk.start.clone(), core::mem::take(&mut self.spare));
        let body = self.pieces.dataset.datatype().body();
        let mut gathering = Gathering::new(format, window, spare);
        let count = self
            .read(gathering.room())
            .and_then(|len| Ok(gathering.convert(len).map_err(|fault| body.error(fault))?));
        self.spare = spare;
        count.inspect_err(|_| self.walk.rewind(&start))
    }
}

/// A streamed element is not whole before its last plane has passed. So elements are gathered as
/// they are stored, wherever there is most room, and converted afterwards.
pub(super) struct Gathering<'a, T> {
    format: Format,
    window: &'a mut [T],
    spare: &'a mut [u8],
    buf: [u8; CONVERTED_PIECE],
    place: Place,
    /// Where in that place the stored elements go.
    bytes: Range<usize>,
}

#[derive(Clone, Copy)]
enum Place {
    Window,
    Spare,
    Buf,
}

impl<'a, T: Number> Gathering<'a, T> {
    #[inline(always)]
    pub(super) fn new(format: Format, window: &'a mut [T], spare: &'a mut [u8]) -> Self {
        let size = format.size();
        let fit = |bytes: usize| (checked(bytes) / size).to().unwrap_or(0usize).min(window.len());
        let (in_window, in_spare) = (fit(size_of_val(window)), fit(spare.len()));
        let room = in_window.max(in_spare).max(fit(CONVERTED_PIECE));
        let len = (Bounded(room) * size).0;
        let (place, first) = match room {
            // At the window's end, a stored element is converted before any number overwrites it.
            _ if room == in_window => (Place::Window, size_of_val(window).saturating_sub(len)),
            _ if room == in_spare => (Place::Spare, 0),
            _ => (Place::Buf, 0),
        };
        let bytes = first..(Bounded(first) + len).0;
        Self { format, window, spare, buf: [0; CONVERTED_PIECE], place, bytes }
    }

    /// Where to read the stored elements to.
    pub(super) fn room(&mut self) -> &mut [u8] {
        let place = match self.place {
            Place::Window => bytes_of(self.window),
            Place::Spare => self.spare,
            Place::Buf => &mut self.buf,
        };
        place.get_mut(self.bytes.clone()).unwrap_or_default()
    }

    /// Converts the `len` bytes that were read, and gives the count of numbers.
    pub(super) fn convert(&mut self, len: usize) -> core::result::Result<usize, Reason> {
        let Self { format, window, spare, buf, place, bytes } = self;
        let (size, per_piece) = (format.size(), per_piece(*format));
        let count = (checked(len) / size).to().unwrap_or(0usize);
        for done in (0..count).step_by(per_piece) {
            let from = (Bounded(done) * size + bytes.start).0;
            match place {
                Place::Window => copy(bytes_of(window).get(from..).unwrap_or_default(), buf),
                Place::Spare => copy(spare.get(from..).unwrap_or_default(), buf),
                Place::Buf => {}
            }
            let end = (Bounded(done) + per_piece).0.min(count);
            let numbers = window.get_mut(done..end).unwrap_or_default();
            let stored = buf.get(..(Bounded(numbers.len()) * size).0).unwrap_or_default();
            format.convert(stored, numbers)?;
        }
        Ok(count)
    }
}

/// How many elements are converted at a time.
pub(super) fn per_piece(format: Format) -> usize {
    CONVERTED_PIECE.checked_div(format.size()).unwrap_or(1).max(1)
}
