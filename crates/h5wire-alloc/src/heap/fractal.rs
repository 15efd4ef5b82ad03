//! Fractal heaps: section III.G of the specification.
//!
//! Objects fill the blocks in order. A block that is too small for the next object is skipped.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use h5wire::internal::{Checked, checked};
use h5wire::lookup3;

use super::FractalHeapParameters;
use crate::index::{BTree2, RecordKind};
use crate::writer::{Writer, fit, flag};
use crate::{FormatContext, FormatError, FormatResult, Segment};

const SUMS_DIRECT_BLOCKS: u8 = 0x02;
const MANAGED: u8 = 0x00;
const HUGE: u8 = 0x10;
const TINY: u8 = 0x20;

/// A heap of links, attributes or shared messages, without filters.
///
/// It is encoded with no free-space manager, which a reader does not need.
///
/// ```
/// use h5wire_alloc::heap::{FractalHeap, FractalHeapParameters};
/// use h5wire_alloc::Segment;
///
/// let mut segment = Segment::new(2048, &Default::default())?;
/// let mut heap = FractalHeap::new(FractalHeapParameters::LINKS, &segment.widths())?;
/// assert_eq!(heap.insert(b"tiny", &mut segment)?, b"\x23tiny\0\0");
/// assert_eq!(heap.insert(b"managed", &mut segment)?, [0, 21, 0, 0, 0, 7, 0]);
/// assert_eq!(heap.encode(&mut segment)?, 2048);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug)]
pub struct FractalHeap {
    parameters: FractalHeapParameters,
    ctx: FormatContext,
    /// The objects of each direct block, by its offset.
    blocks: BTreeMap<u64, Vec<u8>>,
    /// The offset behind the last direct block.
    end: u64,
    /// The records of the index of huge objects.
    huge_records: Vec<Vec<u8>>,
    managed: Tally,
    huge: Tally,
    tiny: Tally,
}

#[derive(Clone, Copy, Debug)]
struct Tally {
    size: Checked,
    count: Checked,
}

impl Tally {
    fn add(&mut self, object: &[u8]) {
        (self.size, self.count) = (self.size + object.len(), self.count + 1);
    }
}

impl FractalHeap {
    /// An empty heap, for a file with these widths.
    pub fn new(parameters: FractalHeapParameters, ctx: &FormatContext) -> FormatResult<Self> {
        parameters.check(ctx)?;
        let none = Tally { size: checked(0), count: checked(0) };
        let (blocks, huge_records) = Default::default();
        Ok(Self {
            parameters,
            ctx: *ctx,
            blocks,
            end: 0,
            huge_records,
            managed: none,
            huge: none,
            tiny: none,
        })
    }

    /// Adds an object that is not empty, and gives its ID. A huge one goes to `segment` at once.
    pub fn insert(&mut self, object: &[u8], segment: &mut Segment) -> FormatResult<Vec<u8>> {
        let (mut id, id_size) = (Writer::new(&self.ctx)?, usize::from(self.parameters.id_size));
        if object.is_empty() {
            return Err(FormatError::invalid("a fractal heap holds no empty object"));
        } else if object.len() as u64 > self.parameters.max_managed_size.into() {
            self.insert_huge(segment.append(object), object.len(), &mut id)?;
            self.huge.add(object);
        } else if object.len() < id_size {
            id.put(&[TINY | fit::<u8>(checked(object.len()) - 1)?]);
            id.put(object);
            self.tiny.add(object);
        } else {
            id.put(&[MANAGED]);
            id.uint(self.insert_managed(object)?, self.parameters.offset_width(), "a heap offset")?;
            id.uint(object.len(), self.parameters.length_width(), "an object's length")?;
            self.managed.add(object);
        }
        id.bytes.resize(id_size, 0);
        Ok(id.bytes)
    }

    /// Whether an ID holds a huge object's address and length. If not, it holds a serial number.
    fn has_direct_huge_ids(&self) -> bool {
        self.ctx.continuation_size() < self.parameters.id_size.into()
    }

    fn insert_huge(&mut self, address: u64, length: usize, id: &mut Writer) -> FormatResult<()> {
        let mut record = id.sibling();
        record.address(address)?;
        record.length(length)?;
        id.put(&[HUGE]);
        if self.has_direct_huge_ids() {
            id.put(&record.bytes);
        } else {
            let (number, width) = (self.huge.count + 1, self.parameters.id_size.saturating_sub(1));
            id.uint(number, width.min(8), "the number of a huge object")?;
            record.length(number)?;
        }
        self.huge_records.push(record.bytes);
        Ok(())
    }

    /// Gives the object's offset.
    fn insert_managed(&mut self, object: &[u8]) -> FormatResult<Checked> {
        let head = self.parameters.head_size(&self.ctx);
        if let Some((&start, objects)) = self.blocks.iter_mut().next_back() {
            let offset = head + start + objects.len();
            if (checked(self.end) - offset - object.len()).get().is_some() {
                objects.extend(object);
                return Ok(offset);
            }
        }
        loop {
            let (start, size) = (self.end, self.parameters.direct_size(self.end)?);
            if ((checked(1) << self.parameters.offset_bits) - start - size).get().is_none() {
                return Err(FormatError::unsupported("more objects than the heap's offsets reach"));
            }
            self.end = fit(checked(start) + size)?;
            if (checked(size) - head - object.len()).get().is_some() {
                self.blocks.insert(start, object.into());
                return Ok(head + start);
            }
        }
    }

    /// Appends the heap, and gives the address of its header.
    pub fn encode(&self, segment: &mut Segment) -> FormatResult<u64> {
        // The blocks point back to the header, whose size does not depend on where they are.
        let heap = segment.append(&self.header(segment, None, None)?);
        let root = match self.root_rows()? {
            0 => self.direct_block(segment, heap, 0, self.end)?,
            rows => self.indirect_block(segment, heap, 0, rows)?,
        };
        let huge_index = self.huge_records.first().map(|record| {
            let kind = if self.has_direct_huge_ids() {
                RecordKind::DIRECT_HUGE_OBJECT
            } else {
                RecordKind::HUGE_OBJECT
            };
            BTree2::default().encode(kind, record.len(), &self.huge_records, segment)
        });
        segment.overwrite(heap, &self.header(segment, root, huge_index.transpose()?)?)?;
        Ok(heap)
    }

    /// 0 if the root is a direct block, or there is none.
    fn root_rows(&self) -> FormatResult<u32> {
        if self.end <= self.parameters.start_block_size.into() {
            return Ok(0);
        }
        fit(checked(self.parameters.row_of(fit(checked(self.end) - 1)?)?) + 1)
    }

    /// The bytes for objects in a table of so many `rows`, had it all its blocks.
    fn capacity(&self, rows: u32) -> FormatResult<Checked> {
        let parameters = &self.parameters;
        (0..rows).try_fold(checked(0), |sum, row| {
            let in_block = match parameters.block_size(row)? {
                size if size <= parameters.max_direct_size.into() => {
                    checked(size) - parameters.head_size(&self.ctx)
                }
                size => self.capacity(parameters.row_of(size)?)?,
            };
            Ok(sum + in_block * parameters.width)
        })
    }

    fn header(
        &self,
        segment: &Segment,
        root: Option<u64>,
        huge_index: Option<u64>,
    ) -> FormatResult<Vec<u8>> {
        let Self { parameters, managed, huge, tiny, .. } = self;
        let allocated = self.blocks.keys().try_fold(checked(0), |sum, &start| {
            parameters.direct_size(start).map(|size| sum + size)
        })?;
        let rows = self.root_rows()?;
        let (space, capacity, next_block) = match rows {
            0 => (allocated, allocated - parameters.head_size(&self.ctx) * self.blocks.len(), 0),
            _ => (parameters.span(rows), self.capacity(rows)?, self.end),
        };
        let sums = flag(parameters.checksums_direct_blocks, SUMS_DIRECT_BLOCKS);
        let mut out = segment.signed(b"FRHP", &[0, parameters.id_size, 0, 0, 0, sums]);
        out.put(&parameters.max_managed_size.to_le_bytes());
        out.length(if self.has_direct_huge_ids() { checked(0) } else { huge.count })?;
        out.address(huge_index)?;
        out.length(capacity - managed.size)?;
        out.address(None)?;
        let counts = [managed.count, huge.size, huge.count, tiny.size, tiny.count];
        [space, allocated, next_block.into()]
            .into_iter()
            .chain(counts)
            .try_for_each(|count| out.length(count))?;
        out.put(&parameters.width.to_le_bytes());
        out.length(parameters.start_block_size)?;
        out.length(parameters.max_direct_size)?;
        // A root that is a table starts with one row.
        out.put(&[parameters.offset_bits, 0, 1, 0]);
        out.address(root)?;
        out.uint(rows, 2, "the number of rows")?;
        out.checksum();
        Ok(out.bytes)
    }

    fn block_head(
        &self,
        segment: &Segment,
        signature: &[u8; 4],
        heap: u64,
        offset: u64,
    ) -> FormatResult<Writer> {
        let mut out = segment.signed(signature, &[0]);
        out.address(heap)?;
        out.uint(offset, self.parameters.offset_width(), "a heap offset")?;
        Ok(out)
    }

    fn direct_block(
        &self,
        segment: &mut Segment,
        heap: u64,
        offset: u64,
        size: u64,
    ) -> FormatResult<Option<u64>> {
        let Some(objects) = self.blocks.get(&offset) else { return Ok(None) };
        let mut out = self.block_head(segment, b"FHDB", heap, offset)?;
        let checksum_at = fit(checked(segment.end()) + out.bytes.len())?;
        out.bytes.resize(fit(self.parameters.head_size(&self.ctx))?, 0);
        out.put(objects);
        out.bytes.resize(fit(checked(size))?, 0);
        let address = segment.append(&out.bytes);
        // The checksum covers the whole block, with zeros in its own field.
        if self.parameters.checksums_direct_blocks {
            segment.overwrite(checksum_at, &lookup3(&out.bytes).to_le_bytes())?;
        }
        Ok(Some(address))
    }

    fn indirect_block(
        &self,
        segment: &mut Segment,
        heap: u64,
        start: u64,
        rows: u32,
    ) -> FormatResult<Option<u64>> {
        let parameters = &self.parameters;
        if self.blocks.range(start..fit(parameters.span(rows) + start)?).next().is_none() {
            return Ok(None);
        }
        let (mut out, mut offset) = (self.block_head(segment, b"FHIB", heap, start)?, start);
        for row in 0..rows {
            let size = parameters.block_size(row)?;
            for _ in 0..parameters.width {
                out.address(if size <= parameters.max_direct_size.into() {
                    self.direct_block(segment, heap, offset, size)?
                } else {
                    self.indirect_block(segment, heap, offset, parameters.row_of(size)?)?
                })?;
                offset = fit(checked(offset) + size)?;
            }
        }
        Ok(Some(segment.append_summed(out)))
    }
}
