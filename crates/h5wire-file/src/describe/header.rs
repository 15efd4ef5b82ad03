//! An object header, chunk by chunk. The reader opens a header whole or not at all, so this follows
//! the continuations itself, to show all it can of one that is damaged.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;

use h5wire::header::{CreationOrder, HeaderChunkRef, HeaderPrefix, ObjectHeaderRef};
use h5wire::message::{Continuation, MessageBodyRef, MessageRef};
use h5wire::{Context, Reason, Structure};
use h5wire_reader::Messages;
use h5wire_reader::internal::methods::*;
use serde_json::{Value, json};

use super::joined;
use super::message::{message, message_flags, thresholds, time};
use crate::device::Device;
use crate::memory::{bytes, zeros};
use crate::{Error, File, Result};

/// A header that is being followed.
pub struct Header<'a> {
    file: &'a File,
    prefix: HeaderPrefix,
    pending: VecDeque<Continuation>,
    seen: BTreeSet<u64>,
    /// A header's chunks lie apart, so together they are no larger than the file.
    bytes_left: u64,
    /// The same messages from the reader, which finds the bodies of shared ones.
    shared: Option<Messages<'a, Device>>,
}

/// A header chunk that was found, and not yet read.
pub struct HeaderChunk {
    /// Where it starts.
    pub offset: u64,
    /// Its bytes, with any prefix and checksum.
    pub size: u64,
    address: u64,
}

/// A message, as far as it could be read.
pub struct HeaderMessage {
    /// Its `type`, `name`, `offset`, `size`, `flags` and `creation_index`.
    pub envelope: Value,
    /// The same for people.
    pub title: alloc::string::String,
    /// What its body says.
    pub fields: Option<Value>,
    /// Why that, or the message that a shared one points to, is missing.
    pub error: Option<Error>,
}

impl<'a> Header<'a> {
    /// Reads the prefix of the header at `address`.
    pub fn open(file: &'a File, address: u64) -> Result<Self> {
        let left = file.reader().data_size().saturating_sub(address);
        let (bytes, context) = load(file, address, left.min(HeaderPrefix::MAX_SIZE as u64))?;
        let prefix = HeaderPrefix::parse(&bytes, context)?;
        Ok(Self {
            file,
            prefix,
            pending: [Continuation { address, length: prefix.first_chunk_size() }].into(),
            seen: BTreeSet::new(),
            bytes_left: file.size(),
            shared: file.reader().object_at(address).ok().map(|object| object.messages()),
        })
    }

    /// The version and the other fields in front of the messages.
    pub fn prefix(&self) -> Value {
        let prefix = self.prefix;
        if prefix.version() == 1 {
            let (links, messages) = (prefix.link_count(), prefix.message_count());
            return json!({ "version": 1, "link_count": links, "message_count": messages });
        }
        let time = |seconds: u32| time(seconds.into());
        let times = prefix.times().map(|times| {
            json!({
                "access": time(times.access),
                "modification": time(times.modification),
                "change": time(times.change),
                "birth": time(times.birth),
            })
        });
        let creation_order = match prefix.creation_order() {
            CreationOrder::Untracked => "untracked",
            CreationOrder::Tracked => "tracked",
            CreationOrder::Indexed => "indexed",
        };
        json!({
            "version": prefix.version(),
            "flags": prefix.flags(),
            "times": times,
            "thresholds": prefix.thresholds().map(thresholds),
            "creation_order": creation_order,
        })
    }

    /// The next chunk, in libhdf5's order. Each is found when the one that names it is read.
    pub fn next_chunk(&mut self) -> Option<HeaderChunk> {
        let Continuation { address, length } = self.pending.pop_front()?;
        let offset = self.file.reader().context().offset_of(address).unwrap_or(u64::MAX);
        Some(HeaderChunk { offset, size: length, address })
    }

    /// Shows `each` the messages of a chunk, behind the error of a checksum that does not match.
    /// Gives the size of the chunk's gap.
    pub fn read<E: From<Error>>(
        &mut self,
        chunk: &HeaderChunk,
        mut each: impl FnMut(Result<HeaderMessage>) -> Result<(), E>,
    ) -> Result<usize, E> {
        let (is_first, prefix) = (self.seen.is_empty(), self.prefix);
        let (bytes, context) = self.claim(chunk)?;
        let parse = |context| match is_first {
            true => ObjectHeaderRef::parse(&bytes, context).map(ObjectHeaderRef::first_chunk),
            false => HeaderChunkRef::parse(&bytes, prefix, context),
        };
        let parsed = match parse(context) {
            Err(fault) if fault.reason() == Reason::Checksum => {
                each(Err(fault.into()))?;
                parse(context.with_checksums(false))
            }
            parsed => parsed,
        };
        let parsed = parsed.map_err(Error::from)?;
        parsed.messages().try_for_each(|stored| each(Ok(self.message(stored))))?;
        Ok(parsed.gap().len())
    }

    fn claim(&mut self, chunk: &HeaderChunk) -> Result<(Vec<u8>, Context)> {
        check_bounds(self.file, chunk.address, chunk.size)?;
        let left =
            self.bytes_left.checked_sub(chunk.size).filter(|_| self.seen.insert(chunk.address));
        let cycle = h5wire::Error::new(Structure::HeaderChunk, Reason::Cycle, chunk.offset);
        self.bytes_left = left.ok_or(cycle)?;
        load(self.file, chunk.address, chunk.size)
    }

    fn message(&mut self, stored: MessageRef<'_>) -> HeaderMessage {
        let (kind, offset, size) = (stored.kind(), stored.offset(), stored.body().len() as u64);
        let envelope = json!({
            "type": kind.0,
            "name": kind.name(),
            "offset": offset,
            "size": size,
            "flags": stored.flags().0,
            "creation_index": stored.creation_index(),
        });
        let (name, size) = (kind.name().unwrap_or("unknown"), crate::text::counted(size, "byte"));
        let mut title = alloc::format!("{name} ({:#04x}) at byte {offset}, {size}", kind.0);
        title.extend(message_flags(stored.flags()).flat_map(|flag| [", ", flag]));
        title.extend(
            stored.creation_index().map(|index| alloc::format!(", creation index {index}")),
        );

        let twin = self.shared.as_mut().and_then(Iterator::next);
        let body = match stored.parse() {
            Ok(body) => body,
            Err(fault) => {
                return HeaderMessage { envelope, title, fields: None, error: Some(fault.into()) };
            }
        };
        if let MessageBodyRef::Continuation(next) = body {
            self.pending.push_back(next);
        }
        let resolved = twin.filter(|_| matches!(body, MessageBodyRef::Shared(_))).map(|twin| {
            let real = twin?.resolve()?;
            Ok(message(real.load(&mut bytes(real.body())?)?))
        });
        let (real, error) = match resolved.transpose() {
            Ok(real) => (real.unwrap_or_default(), None),
            Err(error) => (Value::Null, Some(error)),
        };
        HeaderMessage { envelope, title, fields: Some(joined(message(body), real)), error }
    }
}

/// The offset of the `size` bytes at `address`, if they lie in the file.
fn check_bounds(file: &File, address: u64, size: u64) -> Result<u64> {
    let offset = file.reader().context().offset_of(address).unwrap_or(u64::MAX);
    if address.checked_add(size).is_none_or(|end| end > file.reader().data_size()) {
        let fault = h5wire::Error::new(Structure::HeaderChunk, Reason::OutOfBounds, offset);
        return Err(fault.with(size).into());
    }
    Ok(offset)
}

fn load(file: &File, address: u64, size: u64) -> Result<(Vec<u8>, Context)> {
    let offset = check_bounds(file, address, size)?;
    let mut bytes = zeros(size, Structure::HeaderChunk, offset)?;
    file.device().read_at(offset, &mut bytes).map_err(Error::device)?;
    Ok((bytes, file.reader().context().at(offset)))
}
