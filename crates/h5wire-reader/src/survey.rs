//! A tour of every structure behind an address, for `h5wire-check`.
//!
//! The survey reports where each structure lies, verifies each checksum once, and checks what a
//! reader takes on trust: the order of keys, hashes, counts and free lists. It reads with
//! verification off, so that it can go on behind a bad checksum.

mod chunks;
mod free_space;
mod groups;
mod heaps;
mod survivors;
mod trees;

use h5wire::internal::{CHECKSUM_SIZE, Framing, checked};
use h5wire::{Context, Reason, Structure, Superblock};
pub use survivors::Survivors;

use crate::file::find_superblock;
use crate::object::cursor::{FirstChunk, HeaderCursor};
use crate::object::prefix;
use crate::{Error, File, Object, Result, Source, Span};

/// The status flags of a file that is open for writing, alone or for concurrent readers.
const OPEN_FOR_WRITING: u32 = 0x05;

/// Receives what a survey finds.
pub trait Sink {
    /// A structure lies here. Returns `false` if the range was claimed before, and the survey
    /// then leaves the structure alone, which bounds its work.
    fn claim(&mut self, structure: Structure, offset: u64, length: u64) -> bool;

    /// A node lies here, which uses `length` of the bytes in its `room`. Some writers put other
    /// things in the rest, and only a writer that adds to the node minds.
    fn claim_node(&mut self, structure: Structure, offset: u64, _length: u64, room: u64) -> bool {
        self.claim(structure, offset, room)
    }

    /// The checksum at `offset` covers `length` bytes from `start` on.
    fn checksum(&mut self, offset: u64, start: u64, length: u64);

    /// A rule is broken.
    fn fault(&mut self, error: h5wire::Error);

    /// A rule is broken that libhdf5 does not depend on.
    fn oddity(&mut self, error: h5wire::Error);
}

/// Surveys the structures of a file. A fault that ends a tour is returned, and others go to the sink.
pub struct Survey<'s, 'a, S: ?Sized> {
    file: File<'a, S>,
    sink: &'s mut dyn Sink,
}

impl<'s, 'a, S: Source + ?Sized> Survey<'s, 'a, S> {
    /// Surveys the superblock, and gives the file for further surveys. One that is cut short is
    /// opened as far as it goes.
    pub fn open(source: &'a S, sink: &'s mut dyn Sink) -> Result<(File<'a, S>, Superblock), S> {
        let whole = Span::whole(source);
        let superblock = find_superblock(whole, Context::default().with_checksums(false))?;
        let mut survey = Self { file: File::bare(source, &superblock), sink };
        let span = whole.part(superblock.offset(), superblock.encoded_size())?;
        survey.claim(whole.up_to(superblock.offset()).named(Structure::UserBlock));
        if superblock.version() < 2 {
            survey.claim(span);
        } else {
            survey.claim_summed(span)?;
        }
        let flags = superblock.status_flags();
        let is_closed = superblock.version() < 3 || flags & OPEN_FOR_WRITING == 0;
        survey.require(span, is_closed, Reason::NotClosed, flags);
        if let Some(block) = survey.file.driver_block(&superblock)? {
            survey.claim(block);
        }
        let settings = survey.file.read_extension(&superblock);
        if let Err(Error::Format(fault)) = settings
            && (fault.reason() == Reason::Driver || fault.structure() == Structure::CacheImage)
        {
            return Err(fault.into());
        }
        survey.report(survey.file.check_size(&superblock).map_err(Error::Format))?;
        survey.report(settings)?;
        Ok((survey.file, superblock))
    }

    /// A survey of a file that [`open`](Self::open) gave.
    pub fn new(file: File<'a, S>, sink: &'s mut dyn Sink) -> Self {
        Self { file, sink }
    }

    /// Surveys the chunks of the header at `address`. Gives the object unless one was claimed.
    pub fn header(&mut self, address: u64) -> Result<Option<Object<'a, S>>, S> {
        let file = self.file;
        let first = FirstChunk::new(address, prefix(&file, address)?);
        let mut cursor = HeaderCursor::verifying(&file, first);
        let mut next = Some(first.span(&file)?);
        while let Some(chunk) = next {
            let is_new = match first.framing {
                Framing::V1 => self.claim(chunk),
                _ => self.claim_summed(chunk)?,
            };
            if !is_new {
                return Ok(None);
            }
            while cursor.next_in_chunk(&file, None)?.is_some() {}
            next = cursor.next_chunk(&file)?;
        }
        file.object_at(address).map(Some)
    }

    /// Verifies the checksum that `block` ends with, for a block that lies inside another.
    pub fn checksum(&mut self, block: Span<'a, S>) -> Result<(), S> {
        let covered = block.part(0, checked(block.len()) - CHECKSUM_SIZE)?;
        self.sink.checksum(block.skip(covered.len()).offset(), block.offset(), covered.len());
        self.report(self.file.verifying().verify(block)).map(drop)
    }

    fn claim(&mut self, span: Span<'a, S>) -> bool {
        span.is_empty() || self.sink.claim(span.structure(), span.offset(), span.len())
    }

    /// Claims a node whose used bytes end with `last`.
    fn claim_node(&mut self, room: Span<'a, S>, last: Span<'a, S>) -> bool {
        let used = last.offset().abs_diff(room.offset()).saturating_add(last.len());
        self.sink.claim_node(room.structure(), room.offset(), used.min(room.len()), room.len())
    }

    /// Claims a block that ends with its checksum, and verifies that.
    fn claim_summed(&mut self, block: Span<'a, S>) -> Result<bool, S> {
        let is_new = self.claim(block);
        if is_new {
            self.checksum(block)?;
        }
        Ok(is_new)
    }

    fn require(&mut self, place: Span<'a, S>, holds: bool, reason: Reason, found: impl Into<u64>) {
        if let Err(fault) = place.ensure(holds, reason, found) {
            self.sink.fault(fault);
        }
    }

    /// Hands a fault of the file to the sink, so that the tour goes on.
    fn report<T>(&mut self, result: Result<T, S>) -> Result<Option<T>, S> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Error::Format(fault)) => {
                self.sink.fault(fault);
                Ok(None)
            }
            Err(device) => Err(device),
        }
    }
}
