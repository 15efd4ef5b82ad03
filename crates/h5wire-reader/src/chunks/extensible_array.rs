//! The extensible array index.
//!
//! The first entries lie in the index block. Behind them, tier `t` has 2^floor(t/2) data blocks
//! of 2^ceil(t/2) times the smallest size. The index block points to the data blocks of the low
//! tiers itself, and to one secondary block for each higher tier. With libhdf5's 4 entries in the
//! index block, 16 in the smallest data block and 4 pointers in the smallest secondary block:
//!
//! | Tier | Data blocks | Slots | Their addresses are in |
//! |---|---|---|---|
//! | 0 | 1 of 16 | 4 to 19 | The index block |
//! | 1 | 1 of 32 | 20 to 51 | The index block |
//! | 2 | 2 of 32 | 52 to 115 | The index block |
//! | 3 | 2 of 64 | 116 to 243 | The index block |
//! | 4 | 4 of 64 | 244 to 499 | A secondary block |

use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, CHECKSUM_SIZE, Checked, Parameter, checked};
use h5wire::{Reason, Structure};

use super::array::{Owner, Segment, Visit, has_page};
use super::grid::Grid;
use crate::fields::FieldSizes;
use crate::{File, Result, Source, Span};
/// A signature, the version, the client, the entry size, five parameters, six statistics, and the
/// index block's address. The checksum follows.
const HEADER: FieldSizes = FieldSizes::new(4 + 1 + 1 + 1 + 5, 1, 6);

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
        let mut buf = [0; HEADER.max()];
        let mut fields = file.fields(address, HEADER, Structure::ExtensibleArray, &mut buf)?;
        fields.start(*b"EAHD", 0)?;
        let size = HEADER.in_file(file);
        visit(file.summed(address, size, Structure::ExtensibleArray)?)?;
        let owner =
            Owner::parse(file, grid, address, &mut fields, Structure::ExtensibleArrayBlock)?;
        let max_bits = fields.u8();
        fields.ensure((1..=64).contains(&max_bits), Parameter::MaxBits, max_bits)?;
        let index_entries = fields.u8();
        let entries_log2 = fields.log2(1, Parameter::MinElements)?;
        let pointers_log2 = fields.log2(1, Parameter::MinPointers)?;
        let (min_entries, min_pointers) = (1u8 << entries_log2, 1u8 << pointers_log2);
        let tiers = checked(max_bits) + 1 - entries_log2;
        // The low tiers are those with fewer than `min_pointers` blocks: 1, 1, 2, 2, 4, 4 and so on.
        let low_tiers = pointers_log2 << 1;
        let low_blocks = ((Bounded(u16::from(min_pointers)) - 1) * 2).0;
        let high_tiers = (tiers - low_tiers).get();
        let high_tiers =
            high_tiers.ok_or(fields.error(Parameter::MinPointers).with(min_pointers))?;
        let page_bits = fields.u8();
        // The low tiers have no bitmap, so their data blocks must fit a page.
        let page_len = (checked(1) << page_bits).get();
        let page_len =
            page_len.filter(|&len| Some(len) >= (checked(min_entries) * min_pointers).get());
        let page_len = page_len.ok_or(fields.error(Parameter::PageBits).with(page_bits))?;
        // The number and the size of the secondary blocks, and of the data blocks.
        fields.skip_lengths(4);
        let (count, _realized) = (fields.length(), fields.length());

        let pointers = (checked(low_blocks) + high_tiers) * file.address_size();
        let len = checked(index_entries) * owner.format.size + pointers;
        let index = fields.address();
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
            // A secondary block has one bit for each page of its data blocks, then their addresses.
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
        // A paged data block is only a head, with a checksum of its own. The pages follow it.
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
    file.address_in(pointers, place * file.address_size())
}
