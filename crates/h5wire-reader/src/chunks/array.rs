//! What fixed and extensible arrays share: blocks that name their header, and pages.

use h5wire::internal::{CHECKSUM_SIZE, Checked, Parameter, checked};
use h5wire::{Reason, Structure};

use super::grid::Grid;
use super::records::EntryFormat;
use crate::error::Checks;
use crate::fields::{FieldSizes, Fields};
use crate::span::handle;
use crate::{File, Result, Source, Span};
/// A signature, the version, the client, and the address of the header.
const BLOCK_HEAD: FieldSizes = FieldSizes::new(4 + 1 + 1, 1, 0);

/// Is shown each checksummed piece of an array once it is verified.
pub(crate) type Visit<'v, 'a, S> = &'v mut dyn FnMut(Span<'a, S>) -> Result<(), S>;

/// A run of slots whose entries lie together, or that have none.
pub(crate) struct Segment<'a, S: ?Sized> {
    pub(crate) first: u64,
    pub(crate) end: u64,
    pub(crate) entries: Option<Span<'a, S>>,
}

handle!(Segment { first, end });

impl<'a, S: Source + ?Sized> Segment<'a, S> {
    pub(crate) const NONE: Self = Self { first: 0, end: 0, entries: None };

    /// No slot from `first` on has an entry.
    pub(crate) fn rest(first: u64) -> Self {
        Self { first, end: u64::MAX, entries: None }
    }

    /// A run past the last possible slot is cut short there.
    pub(crate) fn new(first: Checked, count: Checked, entries: Option<Span<'a, S>>) -> Self {
        let slot = |slot: Checked| slot.get().unwrap_or(u64::MAX);
        Self { first: slot(first), end: slot(first + count), entries }
    }

    #[inline]
    pub(crate) fn holds(&self, slot: u64) -> bool {
        (self.first..self.end).contains(&slot)
    }

    #[inline]
    pub(crate) fn entry(&self, slot: u64, format: EntryFormat) -> Option<Span<'a, S>> {
        self.entries?.get((checked(slot) - self.first) * format.size, format.size)
    }
}

/// The header of an array, as far as its blocks need to know it.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub(crate) address: u64,
    client: u8,
    pub(crate) format: EntryFormat,
    pub(crate) block_structure: Structure,
}

impl Owner {
    /// Reads the client and the entry size, which follow a header's version.
    pub(crate) fn parse<S: Source + ?Sized>(
        file: &File<'_, S>,
        grid: &Grid,
        address: u64,
        fields: &mut Fields<'_>,
        block_structure: Structure,
    ) -> Checks<Self> {
        // Client 1 is chunks with filters, whose entries also have a size and a mask.
        let client = grid.is_filtered.into();
        fields.exactly(client, Reason::Class)?;
        let size = fields.u8();
        fields.ensure(
            EntryFormat::sizes(file, grid).contains(&size),
            Parameter::EntrySize,
            size,
        )?;
        Ok(Self { address, client, format: EntryFormat::new(file, grid, size), block_structure })
    }

    /// Verifies the block at `address`, and gives the `len` bytes behind its head. An extensible
    /// array's lower blocks have `extra` bytes of head, which libhdf5 does not check.
    pub(crate) fn block<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        (signature, address): ([u8; 4], u64),
        (extra, len): (u8, Checked),
        visit: Visit<'_, 'a, S>,
    ) -> Result<Span<'a, S>, S> {
        let mut buf = [0; BLOCK_HEAD.max()];
        let mut fields = file.fields(address, BLOCK_HEAD, self.block_structure, &mut buf)?;
        fields.start(signature, 0)?;
        let head = self.head_size(file, extra);
        let block = file.summed(address, head + len, self.block_structure)?;
        visit(block)?;
        fields.exactly(self.client, Reason::Class)?;
        fields.owner(self.address)?;
        Ok(block.part(head, len)?)
    }

    pub(crate) fn head_size<S: Source + ?Sized>(&self, file: &File<'_, S>, extra: u8) -> Checked {
        BLOCK_HEAD.checked(file) + extra
    }

    /// Verifies page `page` of those that start at `pages`, and gives its `count` entries.
    pub(crate) fn page<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        pages: Checked,
        (page, page_len, count): (Checked, u64, Checked),
        visit: Visit<'_, 'a, S>,
    ) -> Result<Span<'a, S>, S> {
        let address = pages + page * (checked(page_len) * self.format.size + CHECKSUM_SIZE);
        let len = count * self.format.size;
        let block = file.summed(address.get().unwrap_or(u64::MAX), len, self.block_structure)?;
        visit(block)?;
        Ok(block.part(0, len)?)
    }
}

/// Whether a page was ever written. The bitmap starts at each byte's highest bit.
pub(crate) fn has_page<S: Source + ?Sized>(bitmap: Span<'_, S>, page: Checked) -> Result<bool, S> {
    let bit = (page % 8).get().unwrap_or(0);
    Ok(bitmap.uint(page / 8, 1)? & 0x80 >> bit != 0)
}
