//! The one pass over a header that checks it, and notes where its messages are.

use h5wire::internal::methods::*;
use h5wire::internal::{Framing, after};

use super::cursor::{FirstChunk, HeaderCursor};
use super::directory::MessageDirectory;
use super::prefix;
use crate::{Feature, File, Result, Source};

/// What the pass finds.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(super) first: FirstChunk,
    pub(super) directory: MessageDirectory,
    /// Of all its chunks together.
    pub(super) size: u64,
}

/// A pass that has begun. With its cursor, it keeps its place when the device fails.
pub(crate) struct Opening {
    header: Header,
    offset: u64,
    count: u64,
    /// The number of messages that a version 1 header states, until it was checked.
    claimed: Option<u16>,
}

impl Opening {
    #[inline(always)]
    pub(crate) fn start<S: Source + ?Sized>(file: &File<'_, S>, address: u64) -> Result<Self, S> {
        let prefix = prefix(file, address)?;
        let first = FirstChunk::new(address, prefix);
        let chunk = first.span(file)?;
        // Version 1 has no checksums.
        if prefix.framing() != Framing::V1 {
            chunk.needs(Feature::Version2Headers)?;
            file.verify(chunk)?;
        }
        Ok(Self {
            header: Header { first, directory: MessageDirectory::default(), size: chunk.len() },
            offset: chunk.offset(),
            count: 0,
            claimed: prefix.message_count(),
        })
    }

    /// Not a field, since it is large and would be copied with each result that held it.
    #[inline(always)]
    pub(crate) fn cursor<'a, S: Source + ?Sized>(&self, file: &File<'a, S>) -> HeaderCursor<'a, S> {
        HeaderCursor::verifying(file, self.header.first)
    }

    #[inline(always)]
    pub(crate) fn finish<'a, S: Source + ?Sized>(
        &mut self,
        file: &File<'a, S>,
        cursor: &mut HeaderCursor<'a, S>,
    ) -> Result<Header, S> {
        let Self { header, offset, count, claimed } = self;
        loop {
            cursor.each_in_chunk(file, |envelope, offset| {
                header.directory.note(envelope, offset, header.first.framing);
                *count = after(*count);
            })?;
            // libhdf5 holds a version 1 header's count against the first chunk alone.
            Framing::check_count(claimed.take(), *count, *offset)?;
            let Some(chunk) = cursor.next_chunk(file)? else { return Ok(*header) };
            header.size = header.size.saturating_add(chunk.len());
        }
    }
}
