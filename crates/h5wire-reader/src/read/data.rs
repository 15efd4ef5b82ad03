//! The bytes of a cell, wherever they are.

use core::ops::ControlFlow;

use super::range;
use crate::filters::{Lane, unshuffle};
use crate::plan::StridedCopy;
use crate::source::copy;
use crate::{Result, Source, Span};

/// How many bytes of a device a filter is given at a time. It is even, as Fletcher-32 needs.
/// It lies on the stack, of which a kernel has little.
const FILTER_PIECE: usize =
    if cfg!(all(target_pointer_width = "64", not(target_os = "none"))) { 16 << 10 } else { 256 };

/// Bytes that are at hand, or still on a device.
pub(crate) enum Bytes<'a, S: ?Sized> {
    Memory(&'a [u8]),
    Device(Span<'a, S>),
}

impl<S: ?Sized> Copy for Bytes<'_, S> {}

impl<S: ?Sized> Clone for Bytes<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, S: Source + ?Sized> From<Span<'a, S>> for Bytes<'a, S> {
    #[inline]
    fn from(span: Span<'a, S>) -> Self {
        span.lent().map_or(Self::Device(span), Self::Memory)
    }
}

impl<S: Source + ?Sized> Bytes<'_, S> {
    pub(crate) fn len(self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Device(span) => span.len(),
        }
    }

    pub(crate) fn up_to(self, len: u64) -> Self {
        match self {
            Self::Memory(bytes) => Self::Memory(bytes.get(range(0, len)).unwrap_or(bytes)),
            Self::Device(span) => Self::Device(span.up_to(len)),
        }
    }

    #[inline]
    pub(crate) fn fetch(self, from: u64, out: &mut [u8]) -> Result<(), S> {
        match self {
            Self::Memory(bytes) => {
                copy(bytes.get(range(from, out.len() as u64)).unwrap_or_default(), out);
                Ok(())
            }
            Self::Device(span) => span.read_at(from, out),
        }
    }

    /// Shows `visit` the bytes in order, until it breaks.
    pub(crate) fn pieces(self, visit: &mut dyn FnMut(&[u8]) -> ControlFlow<()>) -> Result<(), S> {
        match self {
            Self::Memory(bytes) => _ = visit(bytes),
            Self::Device(span) => _ = span.pieces::<FILTER_PIECE, _>(|_, piece| visit(piece))?,
        }
        Ok(())
    }
}

/// The elements of a cell.
pub(crate) enum Data<'a, S: ?Sized> {
    /// One value throughout, or zeros.
    Fill(Option<Span<'a, S>>),
    Plain(Bytes<'a, S>),
    /// Still shuffled, by this element size. Undoing that on the way out saves a buffer and a pass.
    Shuffled(&'a [u8], usize),
    /// Only those bytes that are streaming by. The others of an element are left as they are.
    Lane(&'a Lane<'a>),
}

impl<S: Source + ?Sized> Data<'_, S> {
    /// Moves runs that are counted in bytes.
    #[inline]
    pub(crate) fn put(&self, mut runs: StridedCopy, out: &mut [u8]) -> Result<(), S> {
        // Small data chunks have short runs, for which a call to `fetch` costs more than the copy.
        if let Self::Plain(Bytes::Memory(bytes)) = *self
            && !cfg!(target_os = "none")
        {
            runs.for_each(|run| {
                let from = bytes.get(range(run.from, run.len)).unwrap_or_default();
                copy(from, out.get_mut(range(run.to, run.len)).unwrap_or_default());
            });
            return Ok(());
        }
        runs.try_for_each(|run| {
            self.fetch(run.from, out.get_mut(range(run.to, run.len)).unwrap_or_default())
        })
    }

    /// Fills `out` with whole elements, from byte `from` on.
    #[inline]
    pub(crate) fn fetch(&self, from: u64, out: &mut [u8]) -> Result<(), S> {
        match *self {
            Self::Fill(None) => out.fill(0),
            Self::Fill(Some(value)) => repeat(value, out)?,
            Self::Plain(bytes) => bytes.fetch(from, out)?,
            Self::Shuffled(bytes, size) => unshuffle(bytes, size, range(from, 0).start, out),
            Self::Lane(lane) => lane.scatter(from, out),
        }
        Ok(())
    }
}

fn repeat<S: Source + ?Sized>(value: Span<'_, S>, out: &mut [u8]) -> Result<(), S> {
    let mut filled = value.size();
    value.read_at(0, out.get_mut(..filled).unwrap_or_default())?;
    while let Some((done @ [_, ..], rest @ [_, ..])) = out.split_at_mut_checked(filled) {
        copy(done, rest);
        filled = filled.saturating_mul(2);
    }
    Ok(())
}
