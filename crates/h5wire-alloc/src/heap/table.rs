//! The doubling table of a fractal heap.
//!
//! Managed objects lie in one address space, which a doubling table cuts into blocks. With a width
//! of 2, a starting size of 64 and direct blocks of at most 128 bytes:
//!
//! ```text
//! row 0    0: 64      64: 64
//! row 1  128: 64     192: 64
//! row 2  256: 128    384: 128
//! row 3  512: table  768: table     each an indirect block, with rows 0 and 1 of its own
//! ```

use h5wire::internal::{CHECKSUM_SIZE, Checked, checked, width_for};

use crate::writer::fit;
use crate::{FormatContext, FormatError, FormatResult};

/// A longer ID would give tiny objects a length of two bytes.
const MAX_ID_SIZE: u8 = 17;

/// The shape of a fractal heap. The three sizes of the table are powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FractalHeapParameters {
    /// Bytes in an ID, up to 17. An object that is shorter is *tiny*, and lies in its ID.
    pub id_size: u8,
    /// A larger object is *huge*, and lies outside the heap's blocks.
    pub max_managed_size: u32,
    /// The blocks in a row of the table.
    pub width: u16,
    /// The size of the blocks in the first two rows.
    pub start_block_size: u32,
    /// The size of the largest direct block.
    pub max_direct_size: u32,
    /// The bits in an offset into the heap, up to 63.
    pub offset_bits: u8,
    /// Whether direct blocks have checksums.
    pub checksums_direct_blocks: bool,
}

impl FractalHeapParameters {
    /// What libhdf5 uses for the links of a group.
    pub const LINKS: Self = Self {
        id_size: 7,
        max_managed_size: 4096,
        width: 4,
        start_block_size: 512,
        max_direct_size: 65_536,
        offset_bits: 32,
        checksums_direct_blocks: true,
    };

    /// What libhdf5 uses for attributes and for shared messages.
    pub const MESSAGES: Self =
        Self { id_size: 8, start_block_size: 1024, offset_bits: 40, ..Self::LINKS };

    pub(super) fn offset_width(&self) -> u8 {
        self.offset_bits.div_ceil(8)
    }

    pub(super) fn length_width(&self) -> u8 {
        width_for(self.max_direct_size.saturating_sub(1).min(self.max_managed_size).into())
    }

    /// The bytes of a direct block in front of its objects.
    pub(super) fn head_size(&self, ctx: &FormatContext) -> Checked {
        let checksum = if self.checksums_direct_blocks { CHECKSUM_SIZE } else { 0 };
        checked(5) + ctx.sizeof_addr + self.offset_width() + checksum
    }

    /// The offsets that the first `rows` of a table cover.
    pub(super) fn span(&self, rows: u32) -> Checked {
        rows.checked_sub(1).map_or(checked(0), |doublings| {
            (checked(self.start_block_size) * self.width) << doublings
        })
    }

    /// The row of a table that holds `offset`.
    pub(super) fn row_of(&self, offset: u64) -> FormatResult<u32> {
        Ok(u64::BITS.abs_diff(fit::<u64>(checked(offset) / self.span(1))?.leading_zeros()))
    }

    pub(super) fn block_size(&self, row: u32) -> FormatResult<u64> {
        fit(checked(self.start_block_size) << row.saturating_sub(1))
    }

    /// The size of the direct block that starts at `offset`.
    pub(super) fn direct_size(&self, mut offset: u64) -> FormatResult<u64> {
        loop {
            let size = self.block_size(self.row_of(offset)?)?;
            if size <= self.max_direct_size.into() {
                return Ok(size);
            }
            offset = fit(checked(offset) % size)?;
        }
    }

    pub(super) fn check(&self, ctx: &FormatContext) -> FormatResult<()> {
        let (start, largest) = (self.start_block_size, self.max_direct_size);
        let is_within = |size: Checked, limit: Checked| (limit - size).get().is_some();
        let fault =
            if ![self.width.into(), start, largest].iter().all(|size| size.is_power_of_two()) {
                "the width and the block sizes must be powers of two"
            } else if start > largest || !is_within(self.span(1), checked(largest) * 2) {
                "the largest direct block must hold a starting block, and half of the first row"
            } else if !is_within(self.head_size(ctx) + 1, start.into())
                || !is_within(self.head_size(ctx) + self.max_managed_size, largest.into())
            {
                "the blocks are too small for the managed objects"
            } else if !is_within(checked(largest) * 2, checked(1) << self.offset_bits) {
                "the offsets must have at most 63 bits, and reach past the largest direct block"
            } else if self.id_size > MAX_ID_SIZE
                || !is_within(
                    checked(1) + self.offset_width() + self.length_width(),
                    self.id_size.into(),
                )
            {
                "an ID must hold an offset and a length, in at most 17 bytes"
            } else {
                return Ok(());
            };
        Err(FormatError::invalid(format_args!("in a fractal heap, {fault}")))
    }
}
