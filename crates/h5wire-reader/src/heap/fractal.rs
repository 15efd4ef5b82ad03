//! Fractal heaps: section III.G of the specification.
//!
//! Managed objects lie in one address space, which a doubling table cuts into blocks: each row
//! has `width` blocks, the first two rows of the starting size and each later row of twice the
//! size before. A block too large to be direct is a table of its own. With a width of 4, a starting
//! size of 512 and direct blocks of up to 1,024 bytes:
//!
//! | Row | Blocks | Offsets | Kind |
//! |---|---|---|---|
//! | 0 | 4 of 512 | 0 to 2,047 | Direct |
//! | 1 | 4 of 512 | 2,048 to 4,095 | Direct |
//! | 2 | 4 of 1,024 | 4,096 to 8,191 | Direct |
//! | 3 | 4 of 2,048 | 8,192 to 16,383 | Indirect: each is a table of one row |

mod filtered;

use filtered::FILTERED;
use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, CHECKSUM_SIZE, Checked, MAX_WIDTH, Parameter, checked, width_for};
use h5wire::{Reason, Structure};

use crate::btree::v2::{RecordKind, Tree};
use crate::fields::FieldSizes;
use crate::file::compare_checksum;
use crate::listing::Budget;
use crate::{Feature, File, Result, Source, Span};

const SUMS_DIRECT_BLOCKS: u8 = 0x02;
const ID_VERSION_AND_KIND: u8 = 0xf0;
const MANAGED: u8 = 0x00;
const HUGE: u8 = 0x10;
const TINY: u8 = 0x20;
const TINY_LENGTH: u8 = 0x0f;

/// A signature, the version, and the sizes of an ID and of the filters' description.
const HEADER_FRONT: FieldSizes = FieldSizes::new(4 + 1 + 2 + 2, 0, 0);
/// That front, the flags, the largest managed object, four 16-bit fields of the doubling table, and
/// the addresses and lengths among them. Any filters and the checksum follow.
const HEADER: FieldSizes = FieldSizes::new(9 + 1 + 4 + 4 * 2, 3, 12);
/// What the header has in front of the number of managed objects.
const BEFORE_MANAGED_COUNT: FieldSizes = FieldSizes::new(9 + 1 + 4, 2, 5);
/// A block's signature, version and owner. Its place in the heap follows.
const BLOCK_HEAD: FieldSizes = FieldSizes::new(4 + 1, 1, 0);
/// The front of a huge object's record: its address and length.
const HUGE_RECORD: FieldSizes = FieldSizes::new(0, 1, 1);
/// With filters, a mask and the decoded length follow.
const FILTERED_HUGE_RECORD: FieldSizes = FieldSizes::new(4, 1, 2);
/// The version and kind, and a managed object's offset and length.
const MAX_ID_SIZE: usize = 1 + 2 * MAX_WIDTH;

#[derive(Clone, Copy)]
pub(crate) struct FractalHeap {
    address: u64,
    pub(crate) id_size: u16,
    /// The size of the filter pipeline message in the header, or 0.
    filters_size: u16,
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
pub(crate) struct HeapBlock<'a, S: ?Sized> {
    start: u64,
    pub(crate) end: u64,
    pub(crate) span: Option<Span<'a, S>>,
}

/// What to do with each block on the way to an offset, given where it starts in the heap.
pub(crate) type Visit<'v, 'a, S> = &'v mut dyn FnMut(Span<'a, S>, u64) -> Result<(), S>;

impl FractalHeap {
    /// The header, verified.
    pub(crate) fn header<'a, S: Source + ?Sized>(
        file: &File<'a, S>,
        address: u64,
    ) -> Result<Span<'a, S>, S> {
        let mut buf = [0; HEADER_FRONT.max()];
        let mut fields = file.fields(address, HEADER_FRONT, Structure::FractalHeap, &mut buf)?;
        fields.start(*b"FRHP", 0)?;
        let (_id_size, filters_size) = (fields.u16(), fields.u16());
        let mut size = HEADER.checked(file);
        if filters_size != 0 {
            size = size + FILTERED.in_file(file) + filters_size;
        }
        file.summed(address, size, Structure::FractalHeap)
    }

    pub(crate) fn open<S: Source + ?Sized>(file: &File<'_, S>, address: u64) -> Result<Self, S> {
        let mut buf = [0; HEADER.max()];
        let mut fields = file.fields_in(Self::header(file, address)?, &mut buf)?;
        let (_signature_and_version, id_size, filters_size) =
            (fields.take(5), fields.u16(), fields.u16());
        fields.ensure(filters_size == 0 || file.has_overlay(), Reason::FilteredHeap, 0u8)?;

        let (flags, max_managed) = (fields.u8(), fields.u32());
        let (_next_huge_id, huge_objects) = (fields.length(), fields.address());
        let (_free_bytes, free_space) = (fields.length(), fields.address());
        let managed_space = fields.length();
        // The allocated space, where the next block goes, the number of managed objects, and the
        // size of the huge ones.
        fields.skip_lengths(4);
        let huge_count = fields.length();
        // The size and the number of the tiny objects.
        fields.skip_lengths(2);
        let width_log2 = fields.log2(2, Parameter::TableWidth)?;
        let start_log2 = fields.log2(file.length_size(), Parameter::StartingBlockSize)?;
        let max_direct_log2 = fields.log2(file.length_size(), Parameter::MaxDirectBlockSize)?;
        fields.ensure(
            start_log2 <= max_direct_log2,
            Parameter::MaxDirectBlockSize,
            max_direct_log2,
        )?;
        let space_log2 = fields.u16();
        fields.ensure(
            (max_direct_log2.into()..=64).contains(&space_log2),
            Parameter::MaxHeapSize,
            space_log2,
        )?;
        let (_starting_rows, root, rows) = (fields.u16(), fields.address(), fields.u16());
        // The first row spans width x starting size, and each further row doubles the total.
        let most_rows = (checked(space_log2.min(63)) + 1 - width_log2 - start_log2).get();
        fields.ensure(Some(rows.into()) <= most_rows, Parameter::RootRows, rows)?;
        Ok(Self {
            address,
            id_size,
            filters_size,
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

    pub(crate) fn managed_count<S: Source + ?Sized>(&self, file: &File<'_, S>) -> Result<u64, S> {
        let header = file.tail(self.address, Structure::FractalHeap)?;
        header.uint(BEFORE_MANAGED_COUNT.in_file(file), file.length_size())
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
    pub(crate) fn object<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        id: Span<'a, S>,
        locate: impl FnOnce(u64) -> Result<HeapBlock<'a, S>, S>,
    ) -> Result<Span<'a, S>, S> {
        let mut buf = [0; MAX_ID_SIZE];
        let mut fields = file.fields_in(id, &mut buf)?;
        let first = fields.u8();
        match first & ID_VERSION_AND_KIND {
            MANAGED => {
                id.part(0, checked(self.offset_width) + self.length_width + 1)?;
                let (offset, len) =
                    (fields.uint(self.offset_width), fields.uint(self.length_width));
                let is_managed = offset <= self.managed_space && len <= self.max_managed.into();
                id.ensure(is_managed, Reason::HeapId, offset)?;
                let block = locate(offset)?;
                // Offsets count the blocks' heads too, and no object lies in one.
                let at = (checked(offset) - block.start).get();
                let at = at.filter(|&at| Some(at) >= self.direct_head_size(file).get() && len > 0);
                let object = block.span.zip(at).and_then(|(block, at)| block.get(at, len));
                Ok(object.ok_or(id.error(Reason::HeapId).with(offset))?)
            }
            HUGE => self.huge_object(file, id),
            // The object is in the ID itself, whose first byte has one less than its length.
            TINY => Ok(id.part(1, checked(first & TINY_LENGTH) + 1)?),
            _ => Err(id.error(Reason::HeapId).with(first).into()),
        }
    }

    /// The part of a huge object's record that says where the object is.
    #[inline]
    fn huge_place_size<S: Source + ?Sized>(&self, file: &File<'_, S>) -> u8 {
        if self.is_filtered(file) { FILTERED_HUGE_RECORD } else { HUGE_RECORD }.in_file(file)
    }

    /// Whether an ID is long enough to hold a huge object's address and length.
    fn has_direct_huge_ids<S: Source + ?Sized>(&self, file: &File<'_, S>) -> bool {
        u16::from(self.huge_place_size(file)) < self.id_size
    }

    /// The index of huge objects. Each record starts with an address and a length.
    pub(crate) fn huge_index<S: Source + ?Sized>(
        &self,
        file: &File<'_, S>,
        address: u64,
    ) -> Result<Tree, S> {
        let (kind, key_size) = match (self.has_direct_huge_ids(file), self.is_filtered(file)) {
            (true, false) => (RecordKind::DirectHugeObject, 0),
            (true, true) => (RecordKind::DirectFilteredHugeObject, 0),
            (false, false) => (RecordKind::HugeObject, file.length_size()),
            (false, true) => (RecordKind::FilteredHugeObject, file.length_size()),
        };
        let size = (Bounded(self.huge_place_size(file)) + key_size).0.into();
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
            false => record.uint(self.huge_place_size(file), file.length_size()),
        }
    }

    fn huge_object<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        id: Span<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        id.needs(Feature::HugeHeapObjects)?;
        let mut record = id.skip(1);
        if !self.has_direct_huge_ids(file) {
            let key = record.uint(0, u8::try_from(record.len().min(8)).unwrap_or_default())?;
            let missing = id.error(Reason::HeapId).with(key);
            let mut compare = |record| Ok(self.huge_key(file, record)?.cmp(&key));
            let index = self.huge_index(file, self.huge_objects.ok_or(missing)?)?;
            record = index.find_record(file, &mut compare)?.ok_or(missing)?;
        }
        self.huge_span(file, record)
    }

    /// The huge object whose place `record` starts with.
    pub(crate) fn huge_span<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        record: Span<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        let mut buf = [0; HUGE_RECORD.max()];
        let mut fields = file.fields_in(record.part(0, HUGE_RECORD.in_file(file))?, &mut buf)?;
        let address = fields.defined_address()?;
        if !self.is_filtered(file) {
            return Ok(file.span(address, fields.length(), Structure::HeapHugeObject)?);
        }
        let fields = record.skip(file.address_size().into());
        let size = fields.uint(FILTERED.in_file(file), file.length_size())?;
        self.decoded(file, (address, size), Structure::HeapHugeObject, fields)
    }

    /// Where a direct block's checksum is, if the heap has them.
    pub(crate) fn direct_checksum<S: Source + ?Sized>(&self, file: &File<'_, S>) -> Option<u64> {
        self.head_size(file).get().filter(|_| self.sums_direct_blocks)
    }

    /// A block's signature, version, owner and place in the heap.
    #[inline]
    fn head_size<S: Source + ?Sized>(&self, file: &File<'_, S>) -> Checked {
        BLOCK_HEAD.checked(file) + self.offset_width
    }

    #[inline]
    pub(crate) fn direct_head_size<S: Source + ?Sized>(&self, file: &File<'_, S>) -> Checked {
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
        let mut buf = [0; BLOCK_HEAD.max() + MAX_WIDTH];
        let mut fields = file.fields_in(block.part(0, self.head_size(file))?, &mut buf)?;
        fields.start(if is_direct { *b"FHDB" } else { *b"FHIB" }, 0)?;
        if !is_direct {
            file.verify(block)?;
        } else if let Some(at) = self.direct_checksum(file)
            && file.context().verifies_checksums()
        {
            // A direct block's checksum lies in its head, and covers the block with itself as 0.
            let computed = block.hash_around(at)?;
            compare_checksum(block.skip(at), computed)?;
        }
        fields.owner(self.address)?;
        let stored_start = fields.uint(self.offset_width);
        Ok(fields.ensure(stored_start == start, Reason::BackPointer, stored_start)?)
    }

    /// Descends to the block that holds `offset`. Past the last block, the gap has no end.
    pub(crate) fn locate<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        offset: u64,
        visit: Visit<'_, 'a, S>,
    ) -> Result<HeapBlock<'a, S>, S> {
        // `open` saw to it that the table spans at most 2^63 bytes, so no shift or sum overflows.
        let first_row_log2 = (Bounded(self.start_log2) + self.width_log2).0;
        let (mut address, mut start, mut is_direct) = (self.root, 0u64, self.root_rows == 0);
        let mut size_log2 = match self.root_rows.checked_sub(1) {
            Some(doublings) => (Bounded(first_row_log2) + doublings).0,
            None => self.start_log2,
        };
        if offset.unbounded_shr(size_log2.into()) != 0 {
            return Ok(HeapBlock { start, end: u64::MAX, span: None });
        }
        // With filters, the stored size and the mask of the block at `address`.
        let mut filtered = self.is_filtered(file).then(|| self.root_fields(file)).transpose()?;
        loop {
            let size = 1u64.unbounded_shl(size_log2.into());
            let end = (Bounded(start) + size).0;
            let Some(here) = address else { return Ok(HeapBlock { start, end, span: None }) };
            if is_direct {
                let span = match filtered {
                    Some(fields) => {
                        self.decoded(file, (here, size), Structure::HeapDirectBlock, fields)?
                    }
                    None => file.span(here, size, Structure::HeapDirectBlock)?,
                };
                visit(span, start)?;
                return Ok(HeapBlock { start, end, span: Some(span) });
            }
            let entries = (checked(size_log2) - first_row_log2 + 1) << self.width_log2;
            let table_size =
                self.head_size(file) + self.entry_position(file, entries) + CHECKSUM_SIZE;
            let table = file.span(here, table_size, Structure::HeapIndirectBlock)?;
            visit(table, start)?;

            let inside = (Bounded(offset) - start).0;
            let doublings = inside.unbounded_shr(first_row_log2.into()).checked_ilog2();
            let doublings = doublings.and_then(|doublings| u8::try_from(doublings).ok());
            size_log2 = (Bounded(self.start_log2) + doublings.unwrap_or(0)).0;
            // Counted in blocks of this row's size, the rows before it take one row's room.
            let blocks_before = inside.unbounded_shr(size_log2.into());
            let entry = (checked(doublings.unwrap_or(0)) << self.width_log2) + blocks_before;
            let at = self.head_size(file) + self.entry_position(file, entry);
            address = file.address_in(table, at)?;
            filtered =
                filtered.map(|_| table.skip((at + file.address_size()).get().unwrap_or(u64::MAX)));
            start = (Bounded(start) + blocks_before.unbounded_shl(size_log2.into())).0;
            is_direct = size_log2 <= self.max_direct_log2;
        }
    }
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
                        left.charge(block.stored())?;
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
