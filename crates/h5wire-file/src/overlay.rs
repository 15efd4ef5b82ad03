//! Serves the reader what is not stored as it is read: a cache image, and filtered heaps.
//!
//! The entries of a cache image cover the file's own bytes at their addresses. A decoded block has
//! no place in the file, so each gets a range of offsets far behind any file's end. The range
//! follows from where the block is stored, so an error in it can be traced back with no file at hand.

mod cache_image;
mod source;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicUsize, Ordering};

use cache_image::CacheImage;
use h5wire::internal::checked;
use h5wire::message::FilterPipelineRef;
use h5wire::{Context, Error, Reason, Structure};
use h5wire_reader::internal::methods::*;
use h5wire_reader::internal::{Extent, FilteredBlock};
use h5wire_reader::{Pipeline, Source};
use once_cell::race::OnceBox;
pub(crate) use source::Overlaid;

use crate::decoders::{Decoders, Sizes};
use crate::growing_map::GrowingMap;
use crate::heap::{FIRST_DECODED, decoded_allowance};
use crate::memory::zeros;

/// Each stored byte has 2^16 offsets for what it decodes to, from [`FIRST_DECODED`] on.
const BYTE_BITS: u32 = 16;

type Outcome<T, E> = Result<T, h5wire_reader::Error<E>>;

/// Reads the file's own bytes.
type Read<'a, E> = &'a dyn Fn(u64, &mut [u8]) -> Result<(), E>;

/// What a source holds to be the reader's [`Overlay`](h5wire_reader::internal::Overlay). It only
/// grows, so threads share it without a lock.
pub struct Overlays {
    image: OnceBox<CacheImage>,
    /// By each stored byte whose offsets the block uses.
    by_stored_offset: GrowingMap<Arc<Decoded>>,
    /// The bytes that it may still take.
    room: AtomicUsize,
}

struct Decoded {
    block: FilteredBlock,
    offset: u64,
    bytes: Vec<u8>,
}

impl Decoded {
    /// Two blocks that differ cannot share a byte.
    fn offset_of(&self, block: &FilteredBlock) -> h5wire::Result<u64> {
        let overlap = Error::new(block.structure, Reason::Cycle, block.stored.offset);
        if self.block == *block { Ok(self.offset) } else { Err(overlap) }
    }
}

/// The byte of the file that an offset in a decoded block stands for. In a block of the usual
/// sizes, that is the first.
fn stored_byte(offset: u64) -> Option<u64> {
    Some(offset.checked_sub(FIRST_DECODED)? >> BYTE_BITS)
}

/// Points a fault in a decoded block at the stored one. A damaged address can be as large as
/// such an offset, and stays as it is.
pub(crate) fn relocated(fault: Error) -> Error {
    let stored = stored_byte(fault.offset()).filter(|_| fault.reason() != Reason::OutOfBounds);
    stored.map_or(fault, |offset| fault.at(offset))
}

impl Overlays {
    /// For a file of `file_size` bytes, in at most `memory_limit`.
    pub fn new(file_size: u64, memory_limit: u64) -> Self {
        let room = memory_limit.min(decoded_allowance(file_size));
        Self {
            image: OnceBox::new(),
            by_stored_offset: GrowingMap::default(),
            room: AtomicUsize::new(room.try_into().unwrap_or(usize::MAX)),
        }
    }

    /// Whether the file's own bytes are all there is to a read at `offset`.
    #[inline]
    pub fn is_clear(&self, offset: u64) -> bool {
        offset < FIRST_DECODED && self.image.get().is_none()
    }

    /// The `len` bytes at `offset`, if they lie in one decoded block or one entry of the image.
    pub fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        match self.decoded_at(offset) {
            Some(decoded) => decoded.bytes.lend(offset.abs_diff(decoded.offset), len),
            None => self.image.get()?.lend(offset, len),
        }
    }

    /// Fills `buf` as the reader is to see it.
    pub fn read_at<E>(&self, read: Read<'_, E>, offset: u64, buf: &mut [u8]) -> Result<(), E> {
        if let Some(bytes) = self.lend(offset, buf.len()) {
            buf.copy_from_slice(bytes);
            return Ok(());
        }
        read(offset, buf)?;
        self.image.get().into_iter().for_each(|image| image.cover(offset, buf));
        Ok(())
    }

    /// Reads a cache image, unless there is one already. See [`Self::cache_image_damage`].
    pub fn add_cache_image<E>(
        &self,
        read: Read<'_, E>,
        image: Extent,
        context: Context,
    ) -> Outcome<(), E> {
        let parse = || {
            let bytes = self.load(read, image, Structure::CacheImage)?;
            Ok(Box::new(CacheImage::parse(bytes, context.at(image.offset))?))
        };
        self.image.get_or_try_init(parse).map(drop)
    }

    /// Decodes a block, unless that was done, and gives its offset.
    pub fn add_block<E>(
        &self,
        read: Read<'_, E>,
        decoders: impl FnOnce() -> Decoders,
        block: FilteredBlock,
        context: Context,
    ) -> Outcome<u64, E> {
        Ok(match self.by_stored_offset.get(block.stored.offset) {
            Some(known) => known.offset_of(&block),
            None => self.keep(&block, self.decode(read, decoders(), block, context)?),
        }?)
    }

    /// Gives a decoded block its offsets.
    fn keep(&self, block: &FilteredBlock, bytes: Vec<u8>) -> h5wire::Result<u64> {
        let Extent { offset: first, len } = block.stored;
        let offset = (checked(first) << BYTE_BITS) + FIRST_DECODED;
        let last = (offset + block.size).get().and_then(stored_byte);
        let range = offset.get().zip(last.filter(|last| last.abs_diff(first) < len));
        let (offset, last) = range.ok_or(Error::new(block.structure, Reason::TooLarge, first))?;
        let decoded = Arc::new(Decoded { block: *block, offset, bytes });
        // The first byte comes last, so that a block is found only if all of it is.
        for byte in (first..last.saturating_add(1)).rev() {
            self.by_stored_offset.get_or_insert(byte, decoded.clone()).offset_of(block)?;
        }
        Ok(offset)
    }

    /// The stored bytes of the decoded block that `offset` lies in.
    pub fn stored_block(&self, offset: u64) -> Option<Extent> {
        self.decoded_at(offset).map(|decoded| decoded.block.stored)
    }

    /// Where the cache image has the byte that the reader sees at `offset`.
    pub fn place_in_image(&self, offset: u64) -> Option<u64> {
        self.image.get()?.place_of(offset)
    }

    /// The cache image, and the ranges that its entries cover.
    pub fn cache_image(&self) -> Option<(Extent, impl Iterator<Item = Extent>)> {
        self.image.get().map(|image| (image.extent(), image.covered()))
    }

    /// What is wrong with the cache image's checksum.
    pub fn cache_image_damage(&self) -> Option<Error> {
        self.image.get()?.damage
    }

    fn decoded_at(&self, offset: u64) -> Option<&Decoded> {
        self.by_stored_offset.get(stored_byte(offset)?).map(Arc::as_ref)
    }

    fn decode<E>(
        &self,
        read: Read<'_, E>,
        mut decoders: Decoders,
        FilteredBlock { structure, pipeline, stored, skipped, size }: FilteredBlock,
        context: Context,
    ) -> Outcome<Vec<u8>, E> {
        let message = self.load(read, pipeline, Structure::FilterPipeline)?;
        let filters = FilterPipelineRef::parse(&message, context.at(pipeline.offset))?.filters();
        let filters = filters.map(|filter| {
            let parameters = filter.parameters().iter().filter_map(|value| value.try_into().ok());
            (filter.id(), parameters.collect::<Vec<u32>>())
        });
        let filters: Vec<_> = filters.collect();
        // A heap's Fletcher-32 has no other place to be verified.
        let context = context.at(stored.offset).with_checksums(true);
        let pipeline = Pipeline::new(&filters).skipping(skipped).with_context(context);

        let fault = |reason| Error::new(structure, reason, stored.offset);
        let is_reached = pipeline.max_decoded_size(stored.len).is_none_or(|most| most >= size);
        if !is_reached || size > u32::MAX.into() {
            return Err(fault(Reason::HeapObject).with(size).into());
        }
        let input = self.load(read, stored, structure)?;
        self.take(size, structure, stored.offset)?;
        let mut bytes = zeros(size, structure, stored.offset)?;
        decoders
            .run(
                Sizes { stored: stored.len, decoded: size, scratch: pipeline.scratch_size(size)? },
                |len| Ok(zeros(len, structure, stored.offset)?),
                |decoder| {
                    let outcome = pipeline.decode(&input, decoder, &mut bytes);
                    Ok(outcome.map_err(|error| match (error.reason(), error.checksums()) {
                        (reason, Some((a, b))) => fault(reason).with(Error::pair(a, b)),
                        (Reason::BufferTooSmall, _) => error,
                        (Reason::DataChunkSize, _) => fault(Reason::HeapObject).with(size),
                        (reason, _) => fault(reason).with(error.found().unwrap_or(0)),
                    })?)
                },
            )
            .map(|()| bytes)
    }

    fn load<E>(&self, read: Read<'_, E>, at: Extent, structure: Structure) -> Outcome<Vec<u8>, E> {
        if at.len > self.room.load(Ordering::Relaxed) as u64 {
            return Err(Error::new(structure, Reason::TooLarge, at.offset).into());
        }
        let mut bytes = zeros(at.len, structure, at.offset)?;
        self.read_at(read, at.offset, &mut bytes).map_err(h5wire_reader::Error::Device)?;
        Ok(bytes)
    }

    /// Nothing is given back when decoding fails, which bounds the work too.
    fn take(&self, size: u64, structure: Structure, offset: u64) -> h5wire::Result<()> {
        let less = |room| (checked(room) - size).to();
        let taken = self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, less);
        taken.map(drop).map_err(|_| Error::new(structure, Reason::TooLarge, offset))
    }
}
