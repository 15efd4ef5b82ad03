//! The fixed fields of B-trees, heaps and arrays.

use h5wire::internal::{all_ones, le_uint};
use h5wire::{Context, Error, Reason, Structure};

use crate::error::Checks;

/// Reads fields in a row. Its errors point at the field that was read last.
pub(crate) struct Fields<'b> {
    bytes: &'b [u8],
    position: usize,
    last: usize,
    context: Context,
    structure: Structure,
}

impl<'b> Fields<'b> {
    #[inline]
    pub(crate) fn new(bytes: &'b [u8], context: Context, structure: Structure) -> Self {
        Self { bytes, position: 0, last: 0, context, structure }
    }

    /// The number of bytes read so far.
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        self.position as u64
    }

    #[inline]
    pub(crate) fn error(&self, reason: Reason) -> Error {
        Error::new(self.structure, reason, self.context.offset().wrapping_add(self.last as u64))
    }

    #[inline]
    pub(crate) fn ensure(&self, holds: bool, reason: Reason, found: impl Into<u64>) -> Checks {
        if holds { Ok(()) } else { Err(self.error(reason).with(found)) }
    }

    #[inline]
    pub(crate) fn take(&mut self, len: u8) -> Checks<&'b [u8]> {
        self.last = self.position;
        self.position = self.last.wrapping_add(len.into());
        let field = self.bytes.get(self.last..self.position);
        field.ok_or_else(|| self.error(Reason::OutOfBounds).with(len))
    }

    #[inline]
    pub(crate) fn uint(&mut self, width: u8) -> Checks<u64> {
        self.take(width).map(le_uint)
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> Checks<u8> {
        self.uint(1).map(|value| u8::try_from(value).unwrap_or_default())
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> Checks<u16> {
        self.uint(2).map(|value| u16::try_from(value).unwrap_or_default())
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> Checks<u32> {
        self.uint(4).map(|value| u32::try_from(value).unwrap_or_default())
    }

    #[inline]
    pub(crate) fn length(&mut self) -> Checks<u64> {
        self.uint(self.context.length_size())
    }

    #[inline]
    pub(crate) fn address(&mut self) -> Checks<Option<u64>> {
        let width = self.context.address_size();
        self.uint(width).map(|address| (address != all_ones(width)).then_some(address))
    }

    #[inline]
    pub(crate) fn defined_address(&mut self) -> Checks<u64> {
        self.address()?.ok_or_else(|| self.error(Reason::UndefinedAddress))
    }

    /// A byte that must have one value.
    #[inline]
    pub(crate) fn exactly(&mut self, expected: u8, otherwise: Reason) -> Checks {
        let found = self.u8()?;
        self.ensure(found == expected, otherwise, found)
    }

    pub(crate) fn signature(&mut self, expected: [u8; 4]) -> Checks {
        let found = self.u32()?;
        self.ensure(found == u32::from_le_bytes(expected), Reason::Signature, found)
    }

    /// The signature and the version that most structures start with.
    pub(crate) fn start(&mut self, signature: [u8; 4], version: u8) -> Checks {
        self.signature(signature)?;
        self.exactly(version, Reason::Version)
    }

    /// The address by which a block names the header that owns it.
    pub(crate) fn owner(&mut self, header: u64) -> Checks {
        let found = self.uint(self.context.address_size())?;
        self.ensure(found == header, Reason::BackPointer, found)
    }

    /// The base 2 logarithm of a size that was just read, and must be a power of two.
    pub(crate) fn log2(&self, size: impl Into<u64>) -> Checks<u8> {
        let size = size.into();
        self.ensure(size.is_power_of_two(), Reason::Parameter, size)?;
        Ok(u8::try_from(size.trailing_zeros()).unwrap_or_default())
    }
}
