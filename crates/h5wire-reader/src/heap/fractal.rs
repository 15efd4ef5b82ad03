//! Fractal heaps: section III.G of the specification.
//!
//! Managed objects lie in one address space, which a doubling table cuts into blocks: each row
//! has `width` blocks, the first two rows of the starting size and each later row of twice the
//! size before. A block too large to be direct is a table of its own.

use h5wire::internal::{CHECKSUM_SIZE, Checked, checked, width_for};
use h5wire::{Lookup3, Reason, Structure};

use crate::btree::v2::{RecordKind, Tree};
use crate::file::compare_checksum;
use crate::listing::Budget;
use crate::{File, Result, Source, Span};

const SUMS_DIRECT_BLOCKS: u8 = 0x02;
const ID_VERSION_AND_KIND: u8 = 0xf0;
const MANAGED: u8 = 0x00;
const HUGE: u8 = 0x10;
const TINY: u8 = 0x20;
const TINY_LENGTH: u8 = 0x0f;
const MAX_HEADER_SIZE: usize = 142;

#[derive(Clone, Copy)]
pub(crate) struct FractalHeap {
    address: u64,
    pub(crate) id_size: u16,
    /// The extent of the address space that is in use, and the size of the largest object in it.
    managed_space: u64,
    max_managed: u32,
    pub(crate) huge_objects: Option<u64>,
    pub(crate) huge_count: u64,
    pub(crate) free_space: Option<u64>,
    root: Option<u64>,
    /// 0 if the root is a direct block.
    root_rows: u8,
    sums_direct_blocks: bool,
    width_log2: u8,
    start_log2: u8,
    max_direct_log2: u8,
    pub(crate) offset_width: u8,
    length_width: u8,
}

/// A direct block, or a range of the heap's address space that has none.
pub(crate) struct Block<'a, S: ?Sized> {
    start: u64,
    pub(crate) end: u64,
    span: Option<Span<'a, S>>,
}

/// What to do with each block on the way to an offset, given where it starts in the heap.
pub(crate) type Visit<'v, 'a, S> = &'v mut dyn FnMut(Span<'a, S>, u64) -> Result<(), S>;

impl FractalHeap {
    /// The header, verified.
    pub(crate) fn header<'a, S: Source + ?Sized>(
        file: &File<'a, S>,
        address: u64,
    ) -> Result<Span<'a, S>, S> {
        let mut buf = [0; 9];
        let mut fields = file.fields(address, Structure::FractalHeap, &mut buf)?;
        fields.start(*b"FRHP", 0)?;
        let (_id_size, filters_size) = (fields.u16()?, fields.u16()?);
        let mut size = checked(file.length_size()) * 12 + checked(file.address_size()) * 3 + 22;
        if filters_size != 0 {
            size = size + file.length_size() + 4 + filters_size;
        }
        file.summed(address, size, Structure::FractalHeap)
    }

    pub(crate) fn open<S: Source + ?Sized>(file: &File<'_, S>, address: u64) -> Result<Self, S> {
        let mut buf = [0; MAX_HEADER_SIZE];
        let mut fields = file.fields_in(Self::header(file, address)?, &mut buf)?;
        let (_signature_and_version, id_size, filters_size) =
            (fields.take(5)?, fields.u16()?, fields.u16()?);
        fields.ensure(filters_size == 0, Reason::FilteredHeap, 0u8)?;

        let (flags, max_managed) = (fields.u8()?, fields.u32()?);
        let (_next_huge_id, huge_objects) = (fields.length()?, fields.address()?);
        let (_free_bytes, free_space) = (fields.length()?, fields.address()?);
        let (managed_space, _managed_statistics) =
            (fields.length()?, fields.take(file.length_size() << 2)?);
        let (huge_count, _tiny_statistics) =
            (fields.length()?, fields.take(file.length_size() << 1)?);
        let width_log2 = fields.u16().and_then(|width| fields.log2(width))?;
        let start_log2 = fields.length().and_then(|size| fields.log2(size))?;
        let max_direct_log2 = fields.length().and_then(|size| fields.log2(size))?;
        fields.ensure(start_log2 <= max_direct_log2, Reason::Parameter, max_direct_log2)?;
        let space_log2 = fields.u16()?;
        fields.ensure(
            (max_direct_log2.into()..=64).contains(&space_log2),
            Reason::Parameter,
            space_log2,
        )?;
        let (_starting_rows, root, rows) = (fields.u16()?, fields.address()?, fields.u16()?);
        let most_rows = (checked(space_log2.min(63)) + 1 - width_log2 - start_log2).get();
        fields.ensure(Some(rows.into()) <= most_rows, Reason::Parameter, rows)?;
        Ok(Self {
            address,
            id_size,
            managed_space,
            max_managed,
            huge_objects,
            huge_count,
            free_space,
            root,
            root_rows: u8::try_from(rows).unwrap_or_default(),
            sums_direct_blocks: flags & SUMS_DIRECT_BLOCKS != 0,
            width_log2,
            start_log2,
            max_direct_log2,
            offset_width: u8::try_from(space_log2.div_ceil(8)).unwrap_or_default(),
            length_width: max_direct_log2.div_ceil(8).min(width_for(max_managed.into())),
        })
    }

    /// The object with this ID, after a check of the blocks on the way to it.
    pub(crate) fn get<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        id: Span<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        self.object(file, id, |offset| {
            self.locate(file, offset, &mut |block, start| self.check(file, block, start))
        })
    }

    #[inline]
    fn object<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        id: Span<'a, S>,
        locate: impl FnOnce(u64) -> Result<Block<'a, S>, S>,
    ) -> Result<Span<'a, S>, S> {
        let mut buf = [0; 17];
        let mut fields = file.fields_in(id, &mut buf)?;
        let first = fields.u8()?;
        match first & ID_VERSION_AND_KIND {
            MANAGED => {
                let (offset, len) =
                    (fields.uint(self.offset_width)?, fields.uint(self.length_width)?);
                let is_managed = offset <= self.managed_space && len <= self.max_managed.into();
                id.ensure(is_managed, Reason::HeapId, offset)?;
                let block = locate(offset)?;
                let at = (checked(offset) - block.start).get();
                let at = at.filter(|&at| Some(at) >= self.direct_head_size(file).get() && len > 0);
                let object = block.span.zip(at).and_then(|(block, at)| block.get(at, len));
                Ok(object.ok_or(id.error(Reason::HeapId).with(offset))?)
            }
            HUGE => self.huge_object(file, id),
            TINY => Ok(id.part(1, checked(first & TINY_LENGTH) + 1)?),
            _ => Err(id.error(Reason::HeapId).with(first).into()),
        }
    }

    /// Whether an ID is long enough to hold a huge object's address and length.
    fn has_direct_huge_ids<S: Source + ?Sized>(&self, file: &File<'_, S>) -> bool {
        u16::from(file.address_size().wrapping_add(file.length_size())) < self.id_size
    }

    /// The index of huge objects. Each record starts with an address and a length.
    pub(crate) fn huge_index<S: Source + ?Sized>(
        &self,
        file: &File<'_, S>,
        address: u64,
    ) -> Result<Tree, S> {
        let (kind, lengths) = match self.has_direct_huge_ids(file) {
            true => (RecordKind::DirectHugeObject, 1),
            false => (RecordKind::HugeObject, 2),
        };
        let size = (checked(file.length_size()) * lengths + file.address_size()).to().unwrap_or(0);
        Tree::open(file, address, kind, size..=size)
    }

    /// What the index of huge objects is sorted by: the ID or, where IDs are direct, the address.
    pub(crate) fn huge_key<S: Source + ?Sized>(
        &self,
        file: &File<'_, S>,
        record: Span<'_, S>,
    ) -> Result<u64, S> {
        match self.has_direct_huge_ids(file) {
            true => record.uint(0, file.address_size()),
            false => {
                record.uint(checked(file.address_size()) + file.length_size(), file.length_size())
            }
        }
    }

    fn huge_object<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        id: Span<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        let mut record = id.skip(1);
        if !self.has_direct_huge_ids(file) {
            let key = record.uint(0, u8::try_from(record.len().min(8)).unwrap_or_default())?;
            let missing = id.error(Reason::HeapId).with(key);
            let mut compare = |record| Ok(self.huge_key(file, record)?.cmp(&key));
            let index = self.huge_index(file, self.huge_objects.ok_or(missing)?)?;
            record = index.find_record(file, &mut compare)?.ok_or(missing)?;
        }
        huge_span(file, record)
    }

    /// Where a direct block's checksum is, if the heap has them.
    pub(crate) fn direct_checksum<S: Source + ?Sized>(&self, file: &File<'_, S>) -> Option<u64> {
        self.head_size(file).get().filter(|_| self.sums_direct_blocks)
    }

    /// A block's signature, version, owner and place in the heap.
    #[inline]
    fn head_size<S: Source + ?Sized>(&self, file: &File<'_, S>) -> Checked {
        checked(file.address_size()) + self.offset_width + 5
    }

    #[inline]
    fn direct_head_size<S: Source + ?Sized>(&self, file: &File<'_, S>) -> Checked {
        self.head_size(file) + if self.sums_direct_blocks { CHECKSUM_SIZE } else { 0 }
    }

    /// Checks the head and the checksum of a block that starts at `start` in the heap.
    pub(crate) fn check<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        block: Span<'a, S>,
        start: u64,
    ) -> Result<(), S> {
        let is_direct = block.structure() == Structure::HeapDirectBlock;
        let mut buf = [0; 21];
        let mut fields = file.fields_in(block, &mut buf)?;
        fields.start(if is_direct { *b"FHDB" } else { *b"FHIB" }, 0)?;
        if !is_direct {
            file.verify(block)?;
        } else if let Some(at) = self.direct_checksum(file)
            && file.context().verifies_checksums()
        {
            let mut hash = Lookup3::new(block.len());
            block.up_to(at).feed(&mut hash)?;
            hash.update(&[0; CHECKSUM_SIZE as usize]);
            block.skip(at).skip(CHECKSUM_SIZE.into()).feed(&mut hash)?;
            compare_checksum(block.skip(at), hash.finish())?;
        }
        fields.owner(self.address)?;
        let stored_start = fields.uint(self.offset_width)?;
        Ok(fields.ensure(stored_start == start, Reason::BackPointer, stored_start)?)
    }

    /// Descends to the block that holds `offset`. Past the last block, the gap has no end.
    pub(crate) fn locate<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        offset: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<Block<'a, S>, S> {
        // `open` saw to it that the table spans at most 2^63 bytes, so no shift or sum overflows.
        let first_row_log2 = self.start_log2.wrapping_add(self.width_log2);
        let (mut address, mut start, mut is_direct) = (self.root, 0u64, self.root_rows == 0);
        let mut size_log2 = match self.root_rows.checked_sub(1) {
            Some(doublings) => first_row_log2.wrapping_add(doublings),
            None => self.start_log2,
        };
        if offset.unbounded_shr(size_log2.into()) != 0 {
            return Ok(Block { start, end: u64::MAX, span: None });
        }
        loop {
            let size = 1u64.unbounded_shl(size_log2.into());
            let end = start.wrapping_add(size);
            let Some(here) = address else { return Ok(Block { start, end, span: None }) };
            if is_direct {
                let span = file.span(here, size, Structure::HeapDirectBlock)?;
                visit(span, start)?;
                return Ok(Block { start, end, span: Some(span) });
            }
            let entries = (checked(size_log2) - first_row_log2 + 1) << self.width_log2;
            let table_size = self.head_size(file) + entries * file.address_size() + CHECKSUM_SIZE;
            let table = file.span(here, table_size, Structure::HeapIndirectBlock)?;
            visit(table, start)?;

            let inside = offset.wrapping_sub(start);
            let doublings = inside.unbounded_shr(first_row_log2.into()).checked_ilog2();
            let doublings = doublings.and_then(|doublings| u8::try_from(doublings).ok());
            size_log2 = self.start_log2.wrapping_add(doublings.unwrap_or(0));
            // Counted in blocks of this row's size, the rows before it take one row's room.
            let blocks_before = inside.unbounded_shr(size_log2.into());
            let entry = (checked(doublings.unwrap_or(0)) << self.width_log2) + blocks_before;
            let field = table
                .part(self.head_size(file) + entry * file.address_size(), file.address_size())?;
            address = file.fields_in(field, &mut [0; 8])?.address()?;
            start = start.wrapping_add(blocks_before.unbounded_shl(size_log2.into()));
            is_direct = size_log2 <= self.max_direct_log2;
        }
    }
}

/// The huge object whose address and length `record` starts with.
pub(crate) fn huge_span<'a, S: Source + ?Sized>(
    file: &File<'a, S>,
    record: Span<'a, S>,
) -> Result<Span<'a, S>, S> {
    let mut buf = [0; 16];
    let mut fields = file.fields_in(record, &mut buf)?;
    Ok(file.span(fields.defined_address()?, fields.length()?, Structure::HeapHugeObject)?)
}

/// Reads many objects of a heap, in any order, and checks each block once: it keeps a mark
/// below which all are checked, and moves it up as far as an object needs.
pub(crate) struct HeapListing {
    heap: FractalHeap,
    checked_below: u64,
    budget: Budget,
}

impl HeapListing {
    pub(crate) fn new<S: Source + ?Sized>(file: &File<'_, S>, heap: FractalHeap) -> Self {
        Self { heap, checked_below: 0, budget: file.budget() }
    }

    #[inline]
    pub(crate) fn get<'a, S: Source + ?Sized>(
        &mut self,
        file: &File<'a, S>,
        id: Span<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        let Self { heap, checked_below, budget } = self;
        heap.object(file, id, |offset| {
            while *checked_below <= offset && *checked_below != u64::MAX {
                let (mark, mut left) = (*checked_below, *budget);
                let block = heap.locate(file, mark, &mut |block, start| {
                    if start == mark {
                        left.charge(block)?;
                        heap.check(file, block, start)?;
                    }
                    Ok(())
                })?;
                (*checked_below, *budget) = (block.end, left);
            }
            heap.locate(file, offset, &mut |_, _| Ok(()))
        })
    }
}
