//! The extensible array index.
//!
//! The first entries lie in the index block. Behind them, tier `t` has 2^floor(t/2) data blocks
//! of 2^ceil(t/2) times the smallest size. The index block points to the data blocks of the low
//! tiers itself, and to one secondary block for each higher tier.

use h5wire::internal::{CHECKSUM_SIZE, Checked, checked};
use h5wire::{Reason, Structure};

use super::array::{Owner, Segment, Visit, has_page};
use super::grid::Grid;
use crate::{File, Result, Source, Span};

pub(crate) struct ExtensibleArray<'a, S: ?Sized> {
    pub(crate) owner: Owner,
    /// One more than the highest slot that was ever set.
    count: u64,
    index_entries: u8,
    min_entries: u8,
    /// The tiers that the index block points into itself, and how many data blocks they have.
    low_tiers: u8,
    low_blocks: u16,
    page_len: u64,
    offset_width: u8,
    /// The index block's entries, data block addresses and secondary block addresses.
    index: Option<Span<'a, S>>,
    /// The secondary block that was verified last, with its tier.
    secondary: Option<(u32, Span<'a, S>)>,
}

impl<'a, S: Source + ?Sized> ExtensibleArray<'a, S> {
    pub(crate) fn open(
        file: &File<'a, S>,
        grid: &Grid,
        address: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<Self, S> {
        let mut buf = [0; 68];
        let mut fields = file.fields(address, Structure::ExtensibleArray, &mut buf)?;
        fields.start(*b"EAHD", 0)?;
        let size = checked(file.length_size()) * 6 + file.address_size() + 12;
        visit(file.summed(address, size, Structure::ExtensibleArray)?)?;
        let owner =
            Owner::parse(file, grid, address, &mut fields, Structure::ExtensibleArrayBlock)?;
        let max_bits = fields.u8()?;
        fields.ensure((1..=64).contains(&max_bits), Reason::Parameter, max_bits)?;
        let (index_entries, min_entries) = (fields.u8()?, fields.u8()?);
        let tiers = checked(max_bits) + 1 - fields.log2(min_entries)?;
        let min_pointers = fields.u8()?;
        let low_tiers = fields.log2(min_pointers)? << 1;
        let low_blocks = u16::from(min_pointers).wrapping_sub(1) << 1;
        let high_tiers = (tiers - low_tiers).get();
        let high_tiers = high_tiers.ok_or(fields.error(Reason::Parameter).with(min_pointers))?;
        let page_bits = fields.u8()?;
        // The low tiers have no bitmap, so their data blocks must fit a page.
        let page_len = (checked(1) << page_bits).get();
        let page_len =
            page_len.filter(|&len| Some(len) >= (checked(min_entries) * min_pointers).get());
        let page_len = page_len.ok_or(fields.error(Reason::Parameter).with(page_bits))?;
        let _block_statistics = fields.take(file.length_size() << 2)?;
        let (count, _realized) = (fields.length()?, fields.length()?);

        let pointers = (checked(low_blocks) + high_tiers) * file.address_size();
        let len = checked(index_entries) * owner.format.size + pointers;
        let index = fields.address()?;
        fields.ensure(index.is_some() || count == 0, Reason::UndefinedAddress, 0u8)?;
        let index = index.map(|at| owner.block(file, (*b"EAIB", at), (0, len), visit));
        Ok(Self {
            owner,
            count,
            index_entries,
            min_entries,
            low_tiers,
            low_blocks,
            page_len,
            offset_width: max_bits.div_ceil(8),
            index: index.transpose()?,
            secondary: None,
        })
    }

    pub(crate) fn segment(
        &mut self,
        file: &File<'a, S>,
        slot: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<Segment<'a, S>, S> {
        let Some(index) = self.index.filter(|_| slot < self.count) else {
            return Ok(Segment::rest(slot));
        };
        let own_entries = index.part(0, checked(self.index_entries) * self.owner.format.size)?;
        let segment = match slot.checked_sub(self.index_entries.into()) {
            None => Segment::new(checked(0), checked(self.index_entries), Some(own_entries)),
            Some(beyond) => self.in_tiers(file, index.skip(own_entries.len()), beyond, visit)?,
        };
        Ok(Segment { end: segment.end.min(self.count), ..segment })
    }

    /// The segment of the slot that is `beyond` the index block's own entries.
    fn in_tiers(
        &mut self,
        file: &File<'a, S>,
        pointers: Span<'a, S>,
        beyond: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<Segment<'a, S>, S> {
        let tier = (checked(beyond) / self.min_entries + 1)
            .get()
            .and_then(u64::checked_ilog2)
            .unwrap_or(0);
        let tier_start = ((checked(1) << tier) - 1) * self.min_entries;
        let (blocks, block_len) =
            (checked(1) << (tier / 2), checked(self.min_entries) << tier.div_ceil(2));
        let block = (checked(beyond) - tier_start) / block_len;
        let first = tier_start + self.index_entries + block * block_len;
        let is_paged = block_len.get() > Some(self.page_len);
        let pages = if is_paged { block_len / self.page_len } else { checked(0) };

        let (address, bitmap) = if tier < self.low_tiers.into() {
            let before = (0..tier).fold(checked(0), |sum, lower| sum + (checked(1) << (lower / 2)));
            (pointer(file, pointers, before + block)?, pointers.up_to(0))
        } else {
            let bitmap_size = blocks * pages.div_ceil(8);
            let secondary = match self.secondary {
                Some((verified, secondary)) if verified == tier => secondary,
                _ => {
                    let place = checked(self.low_blocks) + tier - self.low_tiers;
                    let Some(address) = pointer(file, pointers, place)? else {
                        return Ok(Segment::new(
                            tier_start + self.index_entries,
                            blocks * block_len,
                            None,
                        ));
                    };
                    let len = (self.offset_width, bitmap_size + blocks * file.address_size());
                    let secondary = self.owner.block(file, (*b"EASB", address), len, visit)?;
                    self.secondary.insert((tier, secondary)).1
                }
            };
            let bitmap = secondary.part(0, bitmap_size)?;
            (pointer(file, secondary.skip(bitmap.len()), block)?, bitmap)
        };
        let Some(address) = address else { return Ok(Segment::new(first, block_len, None)) };

        let Self { owner, page_len, offset_width, .. } = *self;
        if !is_paged {
            let len = (offset_width, block_len * owner.format.size);
            let entries = owner.block(file, (*b"EADB", address), len, visit)?;
            return Ok(Segment::new(first, block_len, Some(entries)));
        }
        let page = (checked(beyond) - tier_start) % block_len / page_len;
        if page.get() == Some(0) {
            owner.block(file, (*b"EADB", address), (offset_width, checked(0)), visit)?;
        }
        let first_page = owner.head_size(file, offset_width) + CHECKSUM_SIZE + address;
        let entries = match has_page(bitmap, block * pages + page)? {
            true => {
                Some(owner.page(file, first_page, (page, page_len, checked(page_len)), visit)?)
            }
            false => None,
        };
        Ok(Segment::new(first + page * page_len, checked(page_len), entries))
    }
}

fn pointer<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    pointers: Span<'a, S>,
    place: Checked,
) -> Result<Option<u64>, S> {
    let field = pointers.part(place * file.address_size(), file.address_size())?;
    Ok(file.fields_in(field, &mut [0; 8])?.address()?)
}
