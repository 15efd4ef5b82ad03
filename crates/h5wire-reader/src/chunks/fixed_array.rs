//! The fixed array index: one data block, which is cut into pages when it is large.

use h5wire::internal::methods::*;
use h5wire::internal::{CHECKSUM_SIZE, Parameter, checked};
use h5wire::{Reason, Structure};

use super::array::{Owner, Segment, Visit, has_page};
use super::grid::Grid;
use crate::fields::FieldSizes;
use crate::{File, Result, Source, Span};
/// A signature, the version, the client, the entry size, the page bits, the number of entries, and
/// the data block's address. The checksum follows.
const HEADER: FieldSizes = FieldSizes::new(4 + 1 + 1 + 1 + 1, 1, 1);

pub(crate) struct FixedArray<'a, S: ?Sized> {
    pub(crate) owner: Owner,
    count: u64,
    page_len: u64,
    /// The entries or the page bitmap, and the address of what follows the block's checksum.
    block: Option<(Span<'a, S>, u64)>,
}

impl<'a, S: Source + ?Sized> FixedArray<'a, S> {
    pub(crate) fn open(
        file: &File<'a, S>,
        grid: &Grid,
        address: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<Self, S> {
        let mut buf = [0; HEADER.max()];
        let mut fields = file.fields(address, HEADER, Structure::FixedArray, &mut buf)?;
        fields.start(*b"FAHD", 0)?;
        let size = HEADER.in_file(file);
        visit(file.summed(address, size, Structure::FixedArray)?)?;
        let owner = Owner::parse(file, grid, address, &mut fields, Structure::FixedArrayBlock)?;
        let page_bits = fields.u8();
        let page_len = (checked(1) << page_bits).get();
        let page_len = page_len.ok_or(fields.error(Parameter::PageBits).with(page_bits))?;
        let count = fields.length();
        fields.ensure(Some(count) == grid.slot_count(), Reason::IndexCount, count)?;
        let mut array = Self { owner, count, page_len, block: None };
        if let Some(address) = fields.address() {
            // A block of more than a page holds only a bitmap, and the pages follow it.
            let len = match count > page_len {
                true => checked(count).div_ceil(page_len).div_ceil(8),
                false => checked(count) * owner.format.size,
            };
            let content = owner.block(file, (*b"FADB", address), (0, len), visit)?;
            let end = owner.head_size(file, 0) + len + CHECKSUM_SIZE + address;
            array.block = end.get().map(|end| (content, end));
        }
        Ok(array)
    }

    pub(crate) fn segment(
        &self,
        file: &File<'a, S>,
        slot: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<Segment<'a, S>, S> {
        let Some((content, pages)) = self.block.filter(|_| slot < self.count) else {
            return Ok(Segment::rest(slot));
        };
        if self.count <= self.page_len {
            return Ok(Segment { first: 0, end: self.count, entries: Some(content) });
        }
        let page = checked(slot) / self.page_len;
        let first = page * self.page_len;
        // The last page is only as long as the entries that are left.
        let count = checked((checked(self.count) - first).get().unwrap_or(0).min(self.page_len));
        let entries = match has_page(content, page)? {
            true => {
                Some(self.owner.page(file, checked(pages), (page, self.page_len, count), visit)?)
            }
            false => None,
        };
        Ok(Segment::new(first, count, entries))
    }
}
