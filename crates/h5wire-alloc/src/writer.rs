//! Appends fields to a byte vector, and refuses any value that its field cannot hold.

use alloc::vec::Vec;

use h5wire::internal::{Checked, all_ones, checked};
use h5wire::{Context, GlobalHeapId, lookup3};

use crate::{FormatContext, FormatError, FormatResult};

/// A structure that is being encoded. Not part of the stable API.
#[derive(Debug)]
pub struct Writer {
    /// What was written so far.
    pub bytes: Vec<u8>,
    /// The widths of addresses and lengths.
    pub context: Context,
}

impl Writer {
    /// An empty structure in a file with these widths.
    #[inline]
    pub fn new(ctx: &FormatContext) -> FormatResult<Self> {
        Ok(Self { bytes: Vec::new(), context: Context::try_from(*ctx)? })
    }

    /// Another empty structure in the same file.
    #[must_use]
    pub fn sibling(&self) -> Self {
        Self { bytes: Vec::new(), context: self.context }
    }

    /// Appends `bytes`.
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends `count` zeros.
    #[inline]
    pub fn zeros(&mut self, count: usize) {
        self.bytes.extend(core::iter::repeat_n(0, count));
    }

    /// Pads what was written from `start` on to a multiple of 8 bytes.
    #[inline]
    pub fn align8(&mut self, start: usize) {
        self.zeros(start.wrapping_sub(self.bytes.len()) % 8);
    }

    /// Appends an integer of `width` bytes, up to 8. `what` names it in an error.
    #[inline]
    pub fn uint(&mut self, value: impl Into<Checked>, width: u8, what: &str) -> FormatResult<()> {
        let value = checked(value).get().filter(|&value| value <= all_ones(width));
        let value = value.ok_or_else(|| too_wide(what, width))?;
        self.bytes.extend(value.to_le_bytes().into_iter().take(width.into()));
        Ok(())
    }

    /// Appends an integer in whose field all ones spell `None`.
    pub fn optional(&mut self, value: Option<u64>, width: u8, what: &str) -> FormatResult<()> {
        if value == Some(all_ones(width)) {
            return Err(too_wide(what, width));
        }
        self.uint(value.unwrap_or(all_ones(width)), width, what)
    }

    /// Appends an address; `None` is the undefined one.
    pub fn address(&mut self, address: impl Into<Option<u64>>) -> FormatResult<()> {
        self.optional(address.into(), self.context.address_size(), "an address")
    }

    /// Appends a length.
    pub fn length(&mut self, length: impl Into<Checked>) -> FormatResult<()> {
        self.uint(length, self.context.length_size(), "a length")
    }

    /// Appends a pointer into the global heap.
    pub fn heap_id(&mut self, id: GlobalHeapId) -> FormatResult<()> {
        self.address(id.collection)?;
        self.uint(id.index, 4, "a heap index")
    }

    /// Appends `text` and a NUL.
    pub fn c_string(&mut self, text: &[u8]) -> FormatResult<()> {
        self.put(without_nul(text)?);
        self.put(&[0]);
        Ok(())
    }

    /// Appends the checksum of all that was written.
    #[inline]
    pub fn checksum(&mut self) {
        self.put(&lookup3(&self.bytes).to_le_bytes());
    }
}

/// The result of a formula on the sizes of what is encoded.
pub fn fit<T: TryFrom<u64>>(formula: Checked) -> FormatResult<T> {
    formula.to().ok_or_else(|| FormatError::invalid("a size is out of the range of its field"))
}

#[cold]
pub(crate) fn too_wide(what: &str, width: u8) -> FormatError {
    FormatError::unsupported(format_args!("{what} does not fit its field of {width} bytes"))
}

/// Readers would cut `text` short at a NUL.
pub(crate) fn without_nul(text: &[u8]) -> FormatResult<&[u8]> {
    if text.contains(&0) {
        return Err(FormatError::invalid(format_args!("\"{}\" holds a NUL", text.escape_ascii())));
    }
    Ok(text)
}

/// Refuses `what` in a `version` of its structure below the first that has it.
pub(crate) fn needs_version(first: u8, version: u8, what: &str) -> FormatResult<()> {
    if version < first {
        let why = format_args!("{what} needs version {first} or later, not {version}");
        return Err(FormatError::unsupported(why));
    }
    Ok(())
}

/// Refuses a `version` that the format does not define.
pub(crate) fn known_version(version: u8, first: u8, last: u8) -> FormatResult<u8> {
    (first..=last).contains(&version).then_some(version).ok_or(FormatError::InvalidVersion(version))
}

/// `bit` if `is_set`.
pub(crate) fn flag(is_set: bool, bit: u8) -> u8 {
    if is_set { bit } else { 0 }
}
