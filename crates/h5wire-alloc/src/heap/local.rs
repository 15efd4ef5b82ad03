//! Local heaps: section III.D of the specification.

use alloc::vec::Vec;

use h5wire::internal::checked;

use crate::writer::{fit, without_nul};
use crate::{FormatResult, Segment};

/// What libhdf5 stores where the free list ends.
const NO_FREE_BLOCK: u8 = 1;
/// A free block holds two lengths.
const LEAST_FREE_SIZE: usize = 16;

/// The names of a symbol table or of external files. Offset 0 holds the empty name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocalHeap {
    /// The bytes of free space behind the names. Fewer than 16 are left out.
    pub free_size: usize,
    /// What follows the empty name.
    names: Vec<u8>,
}

impl LocalHeap {
    const EMPTY_NAME: [u8; 8] = [0; 8];

    /// Adds a name, which has no NUL, and gives its offset.
    pub fn insert(&mut self, name: &[u8]) -> FormatResult<u64> {
        let offset = fit(checked(self.names.len()) + Self::EMPTY_NAME.len())?;
        self.names.extend(without_nul(name)?);
        self.names.resize(fit((checked(self.names.len()) + 1).align8())?, 0);
        Ok(offset)
    }

    /// Appends the heap, and gives its address.
    pub fn encode(&self, segment: &mut Segment) -> FormatResult<u64> {
        let mut data = segment.writer();
        data.put(&Self::EMPTY_NAME);
        data.put(&self.names);
        let (mut first_free, mut size) = (NO_FREE_BLOCK.into(), checked(data.bytes.len()));
        if self.free_size >= LEAST_FREE_SIZE {
            let free_size = checked(self.free_size).align8();
            (first_free, size) = (data.bytes.len(), size + free_size);
            data.length(NO_FREE_BLOCK)?;
            data.length(free_size)?;
        }
        let mut out = segment.signed(b"HEAP", &[0; 4]);
        out.length(size)?;
        out.length(first_free)?;
        out.address(segment.append_padded(&data.bytes, size)?)?;
        out.align8(0);
        Ok(segment.append(&out.bytes))
    }
}
