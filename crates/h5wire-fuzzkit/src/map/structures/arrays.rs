//! The fields of fixed and extensible arrays.

use h5wire::internal::checked;

use super::{ALL, spare_checksum, start};
use crate::map::table::Cutter;

/// What an array's header says about its blocks.
#[derive(Default)]
pub(super) struct Array {
    entry_size: u64,
    has_paged_block: bool,
    offset_width: u64,
    index_entries: u64,
    min_entries: u64,
}

impl Array {
    pub(super) fn fixed_header(&mut self, c: &mut Cutter<'_>) -> Option<()> {
        self.header(c)?;
        let page_len = checked(1) << c.int("page bits", 1)?;
        self.has_paged_block = c.length("entry count")? > page_len.get()?;
        c.address("data block").map(drop)
    }

    pub(super) fn extensible_header(&mut self, c: &mut Cutter<'_>) -> Option<()> {
        self.header(c)?;
        self.offset_width = c.int("bits in an index", 1)?.div_ceil(8);
        self.index_entries = c.int("entries in the index block", 1)?;
        self.min_entries = c.int("fewest entries in a data block", 1)?;
        c.ints(&["fewest pointers in a secondary block", "page bits"], 1)?;
        let blocks = ["secondary blocks", "secondary bytes", "data blocks", "data bytes"];
        c.ints(&blocks, c.length_size())?;
        c.ints(&["highest index set", "entry count"], c.length_size())?;
        c.address("index block").map(drop)
    }

    fn header(&mut self, c: &mut Cutter<'_>) -> Option<()> {
        start(c)?;
        c.int("client", 1)?;
        self.entry_size = c.int("entry size", 1)?;
        Some(())
    }

    pub(super) fn block(&self, c: &mut Cutter<'_>, bytes: &[u8]) -> Option<()> {
        let entries = |c: &mut Cutter<'_>, count| c.rows(count, |c| c.chunk_entry(self.entry_size));
        spare_checksum(c)?;
        let signature = bytes.first_chunk()?;
        if ![b"FADB", b"EAIB", b"EASB", b"EADB"].contains(&signature) {
            // A page has no head.
            return entries(c, ALL);
        }
        start(c)?;
        c.int("client", 1)?;
        c.address("header address")?;
        match signature {
            b"FADB" if self.has_paged_block => c.rows(ALL, |c| c.int("page bitmap", 1)),
            b"FADB" => entries(c, ALL),
            b"EADB" => c.int("block offset", self.offset_width).and_then(|_| entries(c, ALL)),
            b"EAIB" => {
                entries(c, self.index_entries)?;
                c.rows(ALL, |c| c.optional("block address"))
            }
            _ => {
                // Secondary block n starts at entry min * (2^n - 1), and has 2^(n/2) data blocks.
                let offset = checked(c.int("block offset", self.offset_width)?);
                let number = (offset / self.min_entries + 1).get()?.checked_ilog2()?;
                let pointers = (checked(1) << (number / 2)) * c.address_size();
                c.rows((checked(c.rest.len()) - pointers).get()?, |c| c.int("page bitmap", 1))?;
                c.rows(ALL, |c| c.optional("block address"))
            }
        }
    }
}
