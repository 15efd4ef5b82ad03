//! The fixed fields of B-trees, heaps and arrays.

use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, Cause, Checked, MAX_WIDTH, Parameter, all_ones, le_uint};
use h5wire::{Context, Error, Reason, Structure};

use crate::error::Checks;
use crate::{File, Source};

/// The four letters that most structures start with.
pub(crate) const SIGNATURE_SIZE: u8 = 4;

/// The size of a row of fields, among which addresses and lengths are as wide as the file says.
/// It is below 256 bytes.
#[derive(Clone, Copy)]
pub(crate) struct FieldSizes {
    bytes: u8,
    addresses: u8,
    lengths: u8,
}

impl FieldSizes {
    pub(crate) const SIGNATURE: Self = Self::new(SIGNATURE_SIZE, 0, 0);
    pub(crate) const ADDRESS: Self = Self::new(0, 1, 0);

    /// This many bytes of fixed width, and this many addresses and lengths.
    pub(crate) const fn new(bytes: u8, addresses: u8, lengths: u8) -> Self {
        Self { bytes, addresses, lengths }
    }

    /// The size of a buffer that holds the fields of any file.
    pub(crate) const fn max(self) -> usize {
        let wide = (self.addresses as usize).saturating_add(self.lengths as usize);
        wide.saturating_mul(MAX_WIDTH).saturating_add(self.bytes as usize)
    }

    #[inline(always)]
    pub(crate) fn in_file<S: Source + ?Sized>(self, file: &File<'_, S>) -> u8 {
        let addresses = Bounded(file.address_size()) * self.addresses;
        (addresses + Bounded(file.length_size()) * self.lengths + self.bytes).0
    }

    /// The same, to start a formula with.
    #[inline(always)]
    pub(crate) fn checked<S: Source + ?Sized>(self, file: &File<'_, S>) -> Checked {
        self.in_file(file).into()
    }
}

/// Reads fields in a row. Its errors point at the field that was read last.
///
/// [`File::fields`] and [`File::fields_in`] make one only when all the fields are there, so no
/// read can fail. That saves a branch and the copy of an error for each field.
pub(crate) struct Fields<'b> {
    rest: &'b [u8],
    /// Its offset is that of the field that was read last.
    context: Context,
    last_size: u8,
    structure: Structure,
}

impl<'b> Fields<'b> {
    #[inline]
    pub(crate) fn new(bytes: &'b [u8], context: Context, structure: Structure) -> Self {
        Self { rest: bytes, context, last_size: 0, structure }
    }

    #[inline]
    pub(crate) fn error(&self, cause: impl Into<Cause>) -> Error {
        Error::new(self.structure, cause, self.context.offset())
    }

    #[inline(always)]
    pub(crate) fn ensure(
        &self,
        holds: bool,
        cause: impl Into<Cause>,
        found: impl Into<u64>,
    ) -> Checks {
        if holds { Ok(()) } else { Err(self.fault(cause.into(), found.into())) }
    }

    #[inline(always)]
    fn fault(&self, cause: Cause, found: u64) -> Error {
        self.error(cause).with(found)
    }

    #[inline]
    pub(crate) fn take(&mut self, len: u8) -> &'b [u8] {
        // The fields lie inside the file, so their offsets fit.
        self.context =
            self.context.at((Bounded(self.context.offset()) + u64::from(self.last_size)).0);
        self.last_size = len;
        self.rest.split_off(..len.into()).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn uint(&mut self, width: u8) -> u64 {
        le_uint(self.take(width))
    }

    #[inline]
    pub(crate) fn u8(&mut self) -> u8 {
        let [value, ..] = self.uint(1).to_le_bytes();
        value
    }

    #[inline]
    pub(crate) fn u16(&mut self) -> u16 {
        let [a, b, ..] = self.uint(2).to_le_bytes();
        u16::from_le_bytes([a, b])
    }

    #[inline]
    pub(crate) fn u32(&mut self) -> u32 {
        let [a, b, c, d, ..] = self.uint(4).to_le_bytes();
        u32::from_le_bytes([a, b, c, d])
    }

    #[inline]
    pub(crate) fn length(&mut self) -> u64 {
        self.uint(self.context.length_size())
    }

    /// Passes over lengths that no reader needs.
    #[inline]
    pub(crate) fn skip_lengths(&mut self, count: u8) {
        self.take((Bounded(self.context.length_size()) * count).0);
    }

    /// `None` is the undefined address.
    #[inline]
    pub(crate) fn address(&mut self) -> Option<u64> {
        let width = self.context.address_size();
        Some(self.uint(width)).filter(|&address| address != all_ones(width))
    }

    #[inline]
    pub(crate) fn defined_address(&mut self) -> Checks<u64> {
        self.address().ok_or_else(|| self.fault(Reason::UndefinedAddress.into(), 0))
    }

    /// A byte that must have one value.
    #[inline]
    pub(crate) fn exactly(&mut self, expected: u8, otherwise: Reason) -> Checks {
        let found = self.u8();
        self.ensure(found == expected, otherwise, found)
    }

    pub(crate) fn signature(&mut self, expected: [u8; 4]) -> Checks {
        let found = self.u32();
        self.ensure(found == u32::from_le_bytes(expected), Reason::Signature, found)
    }

    /// The signature and the version that most structures start with.
    pub(crate) fn start(&mut self, signature: [u8; 4], version: u8) -> Checks {
        self.signature(signature)?;
        self.exactly(version, Reason::Version)
    }

    /// The address by which a block names the header that owns it.
    pub(crate) fn owner(&mut self, header: u64) -> Checks {
        let found = self.uint(self.context.address_size());
        self.ensure(found == header, Reason::BackPointer, found)
    }

    /// The base 2 logarithm of a size of `width` bytes, which must be a power of two.
    pub(crate) fn log2(&mut self, width: u8, parameter: Parameter) -> Checks<u8> {
        let size = self.uint(width);
        self.ensure(size.is_power_of_two(), parameter, size)?;
        let [log2, ..] = size.trailing_zeros().to_le_bytes();
        Ok(log2)
    }
}
