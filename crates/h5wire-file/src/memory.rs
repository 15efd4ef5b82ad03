//! Buffers whose size a file chose.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use h5wire::internal::{Checked, checked};
use h5wire::{Reason, Structure};
use h5wire_reader::internal::methods::*;
use h5wire_reader::{Filter, Source, Span};
use zerocopy::FromZeros;

use crate::{Error, ErrorKind, Result};

/// `len` zeros, unless the machine cannot hold them. Their pages take memory only once they are
/// written. The place is for the error.
pub fn zeros(len: u64, structure: Structure, offset: u64) -> h5wire::Result<Vec<u8>> {
    let bytes = checked(len).to().and_then(|len| u8::new_vec_zeroed(len).ok());
    bytes.ok_or(h5wire::Error::new(structure, Reason::TooLarge, offset))
}

/// A copy of a range of the file.
pub fn bytes<S: Source + ?Sized>(span: Span<'_, S>) -> h5wire_reader::Result<Vec<u8>, S> {
    if let Some(bytes) = span.lent() {
        return Ok(bytes.to_vec());
    }
    let mut bytes = zeros(span.len(), span.structure(), span.offset())?;
    span.read_at(0, &mut bytes)?;
    Ok(bytes)
}

/// The parameters of a filter.
pub fn parameters<S: Source + ?Sized>(
    filter: &Filter<'_, S>,
) -> h5wire_reader::Result<Vec<u32>, S> {
    let mut parameters = Vec::new();
    while let Some(value) = filter.parameter(parameters.len())? {
        parameters.push(value);
    }
    Ok(parameters)
}

/// A range of the file, which is copied only if the source does not lend it.
#[inline]
pub(crate) fn borrowed<S: Source + ?Sized>(
    span: Span<'_, S>,
) -> h5wire_reader::Result<Cow<'_, [u8]>, S> {
    span.lent().map_or_else(|| bytes(span).map(Cow::Owned), |bytes| Ok(Cow::Borrowed(bytes)))
}

/// What one call may still allocate, of [`Options::memory_limit`](crate::Options::memory_limit).
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    limit: u64,
    left: u64,
}

impl Memory {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, left: limit }
    }

    #[cfg(feature = "std")]
    pub(crate) fn left(self) -> u64 {
        self.left
    }

    #[inline]
    pub(crate) fn take(&mut self, bytes: Checked) -> Result<()> {
        self.left = (checked(self.left) - bytes).get().ok_or_else(|| {
            let message = format_args!(
                "the read needs more than the memory limit of {} bytes; read a part, or raise it",
                self.limit
            );
            Error::new(ErrorKind::LimitExceeded, message)
        })?;
        Ok(())
    }

    pub(crate) fn zeros<T: FromZeros>(&mut self, count: Checked) -> Result<Vec<T>> {
        self.allocate(count, |count| T::new_vec_zeroed(count).ok())
    }

    /// An empty vector with room for `count` items.
    pub(crate) fn room<T>(&mut self, count: Checked) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.allocate(count, |count| items.try_reserve_exact(count).ok().map(|()| items))
    }

    fn allocate<T>(
        &mut self,
        count: Checked,
        make: impl FnOnce(usize) -> Option<Vec<T>>,
    ) -> Result<Vec<T>> {
        let bytes = count * size_of::<T>();
        self.take(bytes)?;
        count.to().and_then(make).ok_or_else(|| {
            let bytes = bytes.get().unwrap_or(u64::MAX);
            Error::new(ErrorKind::LimitExceeded, format_args!("{bytes} bytes do not fit in memory"))
        })
    }
}
