//! The bytes to which heaps and indexes are appended.

use alloc::vec::Vec;

use h5wire::internal::checked;

use crate::writer::{Writer, fit};
use crate::{FormatContext, FormatError, FormatResult};

/// Consecutive bytes that will lie at a known address of a file.
///
/// A [heap](crate::heap) or an [index](crate::index) is many blocks that point to each other, so
/// its encoder appends them to a segment, and gives the address of the one that leads to the
/// others. After an error, the segment may hold blocks that nothing points to.
#[derive(Debug)]
pub struct Segment {
    address: u64,
    out: Writer,
}

impl Segment {
    /// An empty segment that starts at `address`, in a file with these widths.
    pub fn new(address: u64, ctx: &FormatContext) -> FormatResult<Self> {
        Ok(Self { address, out: Writer::new(ctx)? })
    }

    /// The file's widths.
    pub fn widths(&self) -> FormatContext {
        self.out.context.into()
    }

    /// The address of the next byte. One past `u64::MAX` is the undefined one, which no encoder
    /// accepts.
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.out.bytes.len() as u64)
    }

    /// Appends `bytes`, and gives their address.
    pub fn append(&mut self, bytes: &[u8]) -> u64 {
        let address = self.end();
        self.out.put(bytes);
        address
    }

    /// Replaces bytes that were appended. Fails if they are not all in the segment.
    pub fn overwrite(&mut self, address: u64, bytes: &[u8]) -> FormatResult<()> {
        let start = (checked(address) - self.address).to();
        let place =
            start.and_then(|start: usize| self.out.bytes.get_mut(start..)?.get_mut(..bytes.len()));
        let outside = || FormatError::invalid(format_args!("{address} is not in the segment"));
        place.map(|place| place.copy_from_slice(bytes)).ok_or_else(outside)
    }

    /// All that was appended.
    pub fn into_bytes(self) -> Vec<u8> {
        self.out.bytes
    }

    /// An empty structure of this file.
    pub(crate) fn writer(&self) -> Writer {
        self.out.sibling()
    }

    /// A structure of this file that starts with `signature` and the bytes `next`.
    pub(crate) fn signed(&self, signature: &[u8; 4], next: &[u8]) -> Writer {
        let mut out = self.writer();
        out.put(signature);
        out.put(next);
        out
    }

    /// Appends a block of `size` bytes that starts with `bytes`.
    pub(crate) fn append_padded(
        &mut self,
        bytes: &[u8],
        size: impl Into<h5wire::internal::Checked>,
    ) -> FormatResult<u64> {
        let padding = fit(checked(size) - bytes.len())?;
        let no_memory = |_| FormatError::unsupported("a block that does not fit in memory");
        let address = self.append(bytes);
        self.out.bytes.try_reserve(padding).map_err(no_memory)?;
        self.out.zeros(padding);
        Ok(address)
    }

    /// Appends a structure and its checksum.
    pub(crate) fn append_summed(&mut self, mut structure: Writer) -> u64 {
        structure.checksum();
        self.append(&structure.bytes)
    }
}
