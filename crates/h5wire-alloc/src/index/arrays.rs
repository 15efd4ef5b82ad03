//! The fixed and the extensible array of data chunks: appendix C of the specification.
//!
//! An extensible array keeps its first entries in the index block. Behind them, tier `t` has
//! 2^floor(t/2) data blocks of 2^ceil(t/2) times the smallest size. The index block points to the
//! data blocks of the low tiers itself, and to one secondary block for each higher tier. Blocks and
//! pages that would hold no data chunk are left out.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use h5wire::internal::{CHECKSUM_SIZE, Checked, checked};
use h5wire::message::ExtensibleArrayParameters;

use crate::writer::{Writer, fit};
use crate::{FormatError, FormatResult, Segment};

/// The entries of an array.
pub(super) struct Entries {
    pub(super) is_filtered: bool,
    /// Those of the stored data chunks, by slot.
    pub(super) stored: BTreeMap<u64, Vec<u8>>,
    /// That of every other slot.
    pub(super) absent: Vec<u8>,
}

/// What an extensible array's header counts.
struct Statistics {
    /// The number and the bytes of the secondary blocks, and of the data blocks.
    secondary: [Checked; 2],
    data: [Checked; 2],
    /// The slots in all blocks.
    slots: Checked,
}

/// An extensible array whose header has its address.
struct Extensible<'a> {
    entries: &'a Entries,
    parameters: ExtensibleArrayParameters,
    header: u64,
    statistics: Statistics,
}

fn slots(first: Checked, count: impl Into<Checked>) -> FormatResult<Range<u64>> {
    Ok(fit(first)?..fit(first + count)?)
}

/// The most significant bit is first.
fn bitmap(bits: &[bool]) -> impl Iterator<Item = u8> {
    let byte = |bits: &[bool]| {
        bits.iter().zip(0..8).fold(0, |byte, (&bit, at)| byte | u8::from(bit) << 7 >> at)
    };
    bits.chunks(8).map(byte)
}

impl Entries {
    fn any_in(&self, slots: &Range<u64>) -> bool {
        self.stored.range(slots.clone()).next().is_some()
    }

    fn put(&self, slots: Range<u64>, out: &mut Writer) {
        slots.for_each(|slot| out.put(self.stored.get(&slot).unwrap_or(&self.absent)));
    }

    fn header(&self, signature: &[u8; 4], segment: &Segment) -> FormatResult<Writer> {
        Ok(segment
            .signed(signature, &[0, self.is_filtered.into(), fit(checked(self.absent.len()))?]))
    }

    fn block(&self, signature: &[u8; 4], header: u64, segment: &Segment) -> FormatResult<Writer> {
        let mut out = segment.signed(signature, &[0, self.is_filtered.into()]);
        out.address(header).map(|()| out)
    }

    /// Appends `slots` in pages, and says which of them are in use. The others are zeros.
    fn pages(
        &self,
        slots: Range<u64>,
        page_len: u64,
        segment: &mut Segment,
    ) -> FormatResult<Vec<bool>> {
        let append = |first: u64| {
            let (page, mut out) =
                (first..first.saturating_add(page_len).min(slots.end), segment.writer());
            let size = (checked(page.end) - page.start) * self.absent.len() + CHECKSUM_SIZE;
            let is_used = self.any_in(&page);
            if is_used {
                self.put(page, &mut out);
                out.checksum();
            }
            segment.append_padded(&out.bytes, size).map(|_| is_used)
        };
        slots.clone().step_by(fit(checked(page_len))?).map(append).collect()
    }

    /// Appends a fixed array of `count` slots, and gives the address of its header.
    pub(super) fn fixed(
        &self,
        count: u64,
        page_bits: u8,
        segment: &mut Segment,
    ) -> FormatResult<u64> {
        let (header, page_len) = (segment.end(), fit(checked(1) << page_bits)?);
        let mut out = self.header(b"FAHD", segment)?;
        out.put(&[page_bits]);
        out.length(count)?;
        let block =
            checked(header) + out.bytes.len() + segment.widths().sizeof_addr + CHECKSUM_SIZE;
        out.address(fit::<u64>(block)?)?;
        segment.append_summed(out);

        let (mut out, mut pages) =
            (self.block(b"FADB", header, segment)?, Segment::new(0, &segment.widths())?);
        if count > page_len {
            out.bytes.extend(bitmap(&self.pages(0..count, page_len, &mut pages)?));
        } else {
            self.put(0..count, &mut out);
        }
        segment.append_summed(out);
        segment.append(&pages.into_bytes());
        Ok(header)
    }

    /// Appends an extensible array, and gives the address of its header.
    pub(super) fn extensible(
        &self,
        parameters: ExtensibleArrayParameters,
        segment: &mut Segment,
    ) -> FormatResult<u64> {
        let none = [checked(0); 2];
        let statistics =
            Statistics { secondary: none, data: none, slots: parameters.index_elements.into() };
        let mut array = Extensible { entries: self, parameters, header: segment.end(), statistics };
        // The blocks point back to the header, whose size does not depend on them.
        segment.append(&array.encode_header(None, segment)?);
        let index_block = array.index_block(segment)?;
        segment.overwrite(array.header, &array.encode_header(Some(index_block), segment)?)?;
        Ok(array.header)
    }
}

impl Extensible<'_> {
    fn encode_header(&self, index_block: Option<u64>, segment: &Segment) -> FormatResult<Vec<u8>> {
        let ExtensibleArrayParameters {
            max_bits,
            index_elements,
            min_elements,
            min_pointers,
            page_bits,
        } = self.parameters;
        let Statistics { secondary, data, slots } = self.statistics;
        let mut out = self.entries.header(b"EAHD", segment)?;
        out.put(&[max_bits, index_elements, min_elements, min_pointers, page_bits]);
        let count =
            self.entries.stored.last_key_value().map_or(checked(0), |(&last, _)| checked(last) + 1);
        [secondary, data, [count, slots]]
            .into_iter()
            .flatten()
            .try_for_each(|value| out.length(value))?;
        out.address(index_block)?;
        out.checksum();
        Ok(out.bytes)
    }

    /// The number of low tiers, and of all tiers.
    fn tiers(&self) -> FormatResult<(u32, u32)> {
        let ExtensibleArrayParameters { max_bits, min_elements, min_pointers, page_bits, .. } =
            self.parameters;
        let log2 = |size: u8| size.is_power_of_two().then(|| size.ilog2());
        let tiers = log2(min_elements).zip(log2(min_pointers)).and_then(|(elements, pointers)| {
            // The low tiers have no bitmap, so their data blocks must fit a page.
            (checked(page_bits) - elements - pointers).get().filter(|_| max_bits <= 64)?;
            (checked(pointers) * 2).to().zip((checked(max_bits) + 1 - elements).to())
        });
        tiers.filter(|&(low, all)| 0 < low && low <= all).ok_or_else(|| {
            FormatError::invalid(format_args!("no extensible array has {:?}", self.parameters))
        })
    }

    fn index_block(&mut self, segment: &mut Segment) -> FormatResult<u64> {
        let (low_tiers, tiers) = self.tiers()?;
        let mut out = self.entries.block(b"EAIB", self.header, segment)?;
        self.entries.put(0..self.parameters.index_elements.into(), &mut out);
        let (stored, mut first) = (&self.entries.stored, checked(self.parameters.index_elements));
        let any_from = |first: Checked| {
            first.get().is_some_and(|first| stored.range(first..).next().is_some())
        };
        for tier in 0..tiers {
            let (blocks, len) = (
                checked(1) << (tier / 2),
                checked(self.parameters.min_elements) << tier.div_ceil(2),
            );
            if tier < low_tiers {
                for block in 0..fit::<u64>(blocks)? {
                    out.address(
                        self.data_block(slots(first + len * block, len)?, segment)?
                            .map(|(address, _)| address),
                    )?;
                }
            } else if any_from(first) && self.entries.any_in(&slots(first, blocks * len)?) {
                out.address(self.secondary_block(first, fit(blocks)?, len, segment)?)?;
            } else {
                out.address(None)?;
            }
            first = first + blocks * len;
        }
        if any_from(first) {
            return Err(FormatError::unsupported(
                "more data chunks than the array's `max_bits` number",
            ));
        }
        Ok(segment.append_summed(out))
    }

    /// The head of a block whose first slot is `first`.
    fn block(
        &self,
        signature: &[u8; 4],
        first: Checked,
        segment: &Segment,
    ) -> FormatResult<Writer> {
        let mut out = self.entries.block(signature, self.header, segment)?;
        let width = self.parameters.max_bits.div_ceil(8);
        out.uint(first - self.parameters.index_elements, width, "a block's offset").map(|()| out)
    }

    /// The slots in a page, if a data block of `len` slots has pages.
    fn page_len(&self, len: Checked) -> Option<u64> {
        (checked(1) << self.parameters.page_bits)
            .get()
            .filter(|&page_len| len.get() > Some(page_len))
    }

    fn secondary_block(
        &mut self,
        first: Checked,
        blocks: u64,
        len: Checked,
        segment: &mut Segment,
    ) -> FormatResult<u64> {
        let pages = self.page_len(len).map_or(checked(0), |page_len| len / page_len);
        let (mut addresses, mut used) = (segment.writer(), Vec::new());
        for block in 0..blocks {
            let written = self.data_block(slots(first + len * block, len)?, segment)?;
            addresses.address(written.as_ref().map(|&(address, _)| address))?;
            used.extend(written.map_or(vec![false; fit(pages)?], |(_, pages)| pages));
        }
        // Each data block has whole bytes of the bitmap, though its bits are one run.
        used.resize(fit(pages.align8() * blocks)?, false);
        let mut out = self.block(b"EASB", first, segment)?;
        out.bytes.extend(bitmap(&used));
        out.put(&addresses.bytes);
        let address = segment.append_summed(out);
        count(&mut self.statistics.secondary, address, segment);
        Ok(address)
    }

    /// Gives the block's address, and which of its pages are in use.
    fn data_block(
        &mut self,
        slots: Range<u64>,
        segment: &mut Segment,
    ) -> FormatResult<Option<(u64, Vec<bool>)>> {
        if !self.entries.any_in(&slots) {
            return Ok(None);
        }
        let (len, mut out) =
            (checked(slots.end) - slots.start, self.block(b"EADB", slots.start.into(), segment)?);
        let page_len = self.page_len(len);
        if page_len.is_none() {
            self.entries.put(slots.clone(), &mut out);
        }
        let address = segment.append_summed(out);
        let used =
            page_len.map(|page_len| self.entries.pages(slots, page_len, segment)).transpose()?;
        count(&mut self.statistics.data, address, segment);
        self.statistics.slots = self.statistics.slots + len;
        Ok(Some((address, used.unwrap_or_default())))
    }
}

/// Counts the block that was just appended at `address`.
fn count([blocks, bytes]: &mut [Checked; 2], address: u64, segment: &Segment) {
    (*blocks, *bytes) = (*blocks + 1, *bytes + segment.end() - address);
}
