//! The walk over all chunks of a header whose bytes the caller supplies.

use super::chunk::{HeaderChunkRef, Messages};
use super::order::{ChunkOrder, Rescan};
use crate::internal::checked;
use crate::message::{Continuation, MessageKind, MessageRef};
use crate::{Context, Error, Reason, Result, Structure};

/// The chunks of a header. See [`ObjectHeaderRef::chunks`](super::ObjectHeaderRef::chunks).
#[derive(Clone, Debug)]
pub struct HeaderChunks<'a, F> {
    first: HeaderChunkRef<'a>,
    state: Stage<'a>,
    order: ChunkOrder,
    fetch: F,
}

#[derive(Clone, Copy, Debug)]
enum Stage<'a> {
    Start,
    After(HeaderChunkRef<'a>),
    Done,
}

impl<'a, F: FnMut(Continuation) -> Option<&'a [u8]>> HeaderChunks<'a, F> {
    pub(super) fn new(first: HeaderChunkRef<'a>, file_size: u64, fetch: F) -> Self {
        let order = ChunkOrder::new(first.offset(), file_size);
        Self { first, state: Stage::Start, order, fetch }
    }

    fn after(&mut self, chunk: HeaderChunkRef<'a>) -> Result<Option<HeaderChunkRef<'a>>> {
        for message in chunk.messages().filter(is_continuation) {
            self.order.found(Continuation::parse(message.body(), message.context())?);
        }
        let Self { first, order, fetch, .. } = self;
        let Messages { framing, context, .. } = first.messages();
        let Some(next) = order.next(|rescan| search(rescan, *first, fetch))? else {
            return Ok(None);
        };
        let (bytes, context) = bytes_of(next, context, fetch)?;
        HeaderChunkRef::parse_framed(bytes, framing, context).map(Some)
    }
}

fn is_continuation(message: &MessageRef<'_>) -> bool {
    message.kind() == MessageKind::CONTINUATION
}

fn bytes_of<'a>(
    chunk: Continuation,
    context: Context,
    fetch: &mut impl FnMut(Continuation) -> Option<&'a [u8]>,
) -> Result<(&'a [u8], Context)> {
    let offset = context.offset_of(chunk.address).unwrap_or(u64::MAX);
    let missing = Error::new(Structure::HeaderChunk, Reason::OutOfBounds, offset);
    let bytes = fetch(chunk).and_then(|bytes| bytes.get(..usize::try_from(chunk.length).ok()?));
    Ok((bytes.ok_or(missing.with(chunk.length))?, context.at(offset)))
}

fn search<'a>(
    rescan: Rescan,
    first: HeaderChunkRef<'a>,
    fetch: &mut impl FnMut(Continuation) -> Option<&'a [u8]>,
) -> Result<Option<(Continuation, Rescan)>> {
    let mut messages = first.messages();
    if rescan.chunk != ChunkOrder::FIRST_CHUNK {
        let (bytes, context) = bytes_of(rescan.chunk, messages.context, fetch)?;
        // The chunk was checked when it was read. Its signature is as long as its checksum.
        let frame = usize::from(messages.framing.checksum_size());
        let area = bytes.len().checked_sub(frame).and_then(|end| bytes.get(frame..end));
        messages = Messages::new(area.unwrap_or_default(), messages.framing, context.skip(frame));
    }
    let area_size = messages.rest.len();
    let unsearched = checked(rescan.skip).to().and_then(|skip: usize| messages.rest.get(skip..));
    messages.rest = unsearched.unwrap_or_default();
    let Some(message) = messages.find(is_continuation) else { return Ok(None) };
    let skip = area_size.abs_diff(messages.rest.len()) as u64;
    Ok(Some((Continuation::parse(message.body(), message.context())?, Rescan { skip, ..rescan })))
}

impl<'a, F: FnMut(Continuation) -> Option<&'a [u8]>> Iterator for HeaderChunks<'a, F> {
    type Item = Result<HeaderChunkRef<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = match core::mem::replace(&mut self.state, Stage::Done) {
            Stage::Start => Ok(self.first),
            Stage::After(chunk) => self.after(chunk).transpose()?,
            Stage::Done => return None,
        };
        Some(next.inspect(|&chunk| self.state = Stage::After(chunk)))
    }
}
