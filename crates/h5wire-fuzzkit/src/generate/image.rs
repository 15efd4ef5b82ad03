//! The bytes of the file so far, with its global heap.

use std::io::Write;

use h5wire::GlobalHeapId;
use h5wire::internal::checked;
use h5wire_alloc::{FormatContext, FormatError, FormatResult, Writer};

use super::fit;

/// No object is started past this size, so that a file stays within 2-byte addresses.
const FULL_SIZE: u64 = 20 << 10;

/// The least that libhdf5 accepts.
const COLLECTION_SIZE: usize = 4096;
/// A collection and each object in it start with 8 bytes and a length, padded to 8.
const HEAP_HEADER_SIZE: usize = 16;

pub(super) struct Image {
    out: Writer,
    collection: Option<Collection>,
}

/// The global heap collection that takes new objects.
#[derive(Clone, Copy)]
struct Collection {
    address: u64,
    objects: u16,
    free: usize,
}

impl Image {
    pub(super) fn new(ctx: &FormatContext) -> FormatResult<Self> {
        Ok(Self { out: Writer::new(ctx)?, collection: None })
    }

    /// The address that the next structure gets.
    pub(super) fn end(&self) -> u64 {
        self.out.bytes.len() as u64
    }

    pub(super) fn is_full(&self) -> bool {
        self.end() > FULL_SIZE
    }

    pub(super) fn append(&mut self, bytes: &[u8]) -> u64 {
        let address = self.end();
        self.out.put(bytes);
        address
    }

    pub(super) fn overwrite(&mut self, address: u64, bytes: &[u8]) -> FormatResult<()> {
        let mut place = self.out.bytes.get_mut(fit(checked(address))?..).unwrap_or_default();
        place.write_all(bytes).map_err(|error| FormatError::InvalidData(error.to_string()))
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.out.bytes
    }

    /// Stores an object of less than 4,000 bytes in the global heap.
    pub(super) fn heap_object(&mut self, bytes: &[u8]) -> FormatResult<GlobalHeapId> {
        let size: usize = fit(checked(bytes.len()).align8() + HEAP_HEADER_SIZE)?;
        let has_room = |open: &Collection| (checked(open.free) - size - HEAP_HEADER_SIZE).get();
        let Collection { address, objects, free } = match self.collection {
            Some(open) if has_room(&open).is_some() => open,
            _ => self.start_collection()?,
        };
        let (index, left) = (fit(checked(objects) + 1)?, fit(checked(free) - size)?);

        let mut out = self.out.sibling();
        out.uint(index, 8, "an index")?;
        out.length(bytes.len())?;
        out.align8(0);
        out.put(bytes);
        out.align8(0);
        // Object 0 is the free space.
        out.zeros(8);
        out.length(left)?;
        self.overwrite(fit(checked(address) + COLLECTION_SIZE - free)?, &out.bytes)?;
        self.collection = Some(Collection { address, objects: index, free: left });
        Ok(GlobalHeapId { collection: address, index: index.into() })
    }

    fn start_collection(&mut self) -> FormatResult<Collection> {
        let mut out = self.out.sibling();
        out.put(b"GCOL\x01\0\0\0");
        out.length(COLLECTION_SIZE)?;
        out.bytes.resize(COLLECTION_SIZE, 0);
        let address = self.append(&out.bytes);
        Ok(Collection { address, objects: 0, free: COLLECTION_SIZE - HEAP_HEADER_SIZE })
    }
}
