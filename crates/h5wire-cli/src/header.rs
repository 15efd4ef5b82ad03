//! `h5wire header`. It follows the chunks itself, to show all it can of a header that is damaged.

use std::collections::{HashSet, VecDeque};

use anyhow::Result;
use h5wire::header::{CreationOrder, HeaderChunkRef, HeaderPrefix, ObjectHeaderRef};
use h5wire::message::{Continuation, MessageBodyRef, MessageRef};
use h5wire::{Context, Error, Reason, Structure};
use h5wire_reader::{FileSource, Messages, Source};
use serde_json::{Value, json};

use crate::console::Console;
use crate::describe::{self, joined};
use crate::document::Document;
use crate::input::{self, File, ReadError, room};
use crate::text::counted;

/// Show an object header: its chunks, and each message with its fields
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    start: input::Start,
}

impl Args {
    pub fn run(self, console: &mut Console) -> Result<()> {
        let source = self.start.source()?;
        let (file, found) = self.start.find(&source)?;
        let (address, name) = (found.address, found.name());
        let mut header = Header {
            source: &source,
            file,
            pending: VecDeque::new(),
            seen: HashSet::new(),
            bytes_left: source.size(),
            shared: file.object_at(address).ok().map(|object| object.messages()),
        };
        let mut document = Document::new(console, self.json);
        document.subject = name.clone();
        let title = format_args!("{name}: object header @{address}");
        document.record(Some(title), json!({ "address": address }), |document| {
            header.print(document, address)
        })
    }
}

struct Header<'a> {
    source: &'a FileSource,
    file: File<'a>,
    pending: VecDeque<Continuation>,
    seen: HashSet<u64>,
    /// A header's chunks lie apart, so together they are no larger than the file.
    bytes_left: u64,
    /// The same messages from the reader, which finds the bodies of shared ones.
    shared: Option<Messages<'a, FileSource>>,
}

impl Header<'_> {
    fn print(&mut self, document: &mut Document<'_>, address: u64) -> Result<()> {
        let context = self.context_at(address, 0)?;
        let length = (self.source.size() - context.offset()).min(HeaderPrefix::MAX_SIZE as u64);
        let prefix = HeaderPrefix::parse(&self.load(context, length)?, context)?;
        document.fields(prefix_fields(prefix))?;
        self.pending.push_back(Continuation { address, length: prefix.first_chunk_size() });
        document.list("chunks", |document| {
            while let Some(Continuation { address, length }) = self.pending.pop_front() {
                let offset = self.file.context().offset_of(address).unwrap_or(u64::MAX);
                let title = format_args!("header chunk at byte {offset}, {length} bytes");
                document.record(
                    Some(title),
                    json!({ "offset": offset, "size": length }),
                    |it| self.chunk(it, prefix, Continuation { address, length }),
                )?;
            }
            Ok(())
        })
    }

    fn chunk(
        &mut self,
        document: &mut Document<'_>,
        prefix: HeaderPrefix,
        Continuation { address, length }: Continuation,
    ) -> Result<()> {
        let context = self.context_at(address, length)?;
        let is_first = self.seen.is_empty();
        let left = self.bytes_left.checked_sub(length).filter(|_| self.seen.insert(address));
        self.bytes_left =
            left.ok_or(Error::new(Structure::HeaderChunk, Reason::Cycle, context.offset()))?;
        let bytes = self.load(context, length)?;
        let parse = |context| match is_first {
            true => ObjectHeaderRef::parse(&bytes, context).map(ObjectHeaderRef::first_chunk),
            false => HeaderChunkRef::parse(&bytes, prefix, context),
        };
        let chunk = match parse(context) {
            Err(fault) if fault.reason() == Reason::Checksum => {
                document.fault(fault.into())?;
                parse(context.with_checksums(false))?
            }
            chunk => chunk?,
        };
        document.list("messages", |document| {
            chunk.messages().try_for_each(|message| self.message(document, message))
        })?;
        if document.is_json() || !chunk.gap().is_empty() {
            document.fields(json!({ "gap": chunk.gap().len() }))?;
        }
        Ok(())
    }

    fn message(&mut self, document: &mut Document<'_>, message: MessageRef<'_>) -> Result<()> {
        let (kind, offset, size) = (message.kind(), message.offset(), message.body().len() as u64);
        let twin = self.shared.as_mut().and_then(Iterator::next);
        let mut notes = counted(size, "byte");
        notes.extend(describe::message_flags(message.flags()).flat_map(|flag| [", ", flag]));
        notes.extend(message.creation_index().map(|index| format!(", creation index {index}")));
        let name = kind.name().unwrap_or("unknown");
        let headline = json!({
            "type": kind.0,
            "name": kind.name(),
            "offset": offset,
            "size": size,
            "flags": message.flags().0,
            "creation_index": message.creation_index(),
        });
        let title = format_args!("{name} ({:#04x}) at byte {offset}, {notes}", kind.0);
        document.record(Some(title), headline, |document| {
            let body = message.parse()?;
            if let MessageBodyRef::Continuation(next) = body {
                self.pending.push_back(next);
            }
            let twin = twin.filter(|_| matches!(body, MessageBodyRef::Shared(_)));
            let resolved = twin.map(|twin| {
                let real = twin?.resolve()?;
                anyhow::Ok(describe::message(real.load(room(&mut Vec::new(), real.body())?)?))
            });
            let mut fields = describe::message(body);
            match resolved {
                Some(Ok(real)) => fields = joined(fields, real),
                Some(Err(error)) => document.fault(error)?,
                None => {}
            }
            let is_json = document.is_json();
            Ok(document.fields(if is_json { json!({ "fields": fields }) } else { fields })?)
        })
    }

    /// The context of the `length` bytes at `address`, if they lie in the file.
    fn context_at(&self, address: u64, length: u64) -> Result<Context> {
        let end = self.file.data_size();
        let offset = self.file.context().offset_of(address).unwrap_or(u64::MAX);
        if address.checked_add(length).is_none_or(|last| last > end) {
            return Err(Error::new(Structure::HeaderChunk, Reason::OutOfBounds, offset)
                .with(length)
                .into());
        }
        Ok(self.file.context().at(offset))
    }

    fn load(&self, context: Context, length: u64) -> Result<Vec<u8>> {
        let mut bytes = input::zeros(length)?;
        self.source.read_at(context.offset(), &mut bytes).map_err(ReadError::Device)?;
        Ok(bytes)
    }
}

fn prefix_fields(prefix: HeaderPrefix) -> Value {
    if prefix.version() == 1 {
        let (links, messages) = (prefix.link_count(), prefix.message_count());
        return json!({ "version": 1, "link_count": links, "message_count": messages });
    }
    let time = |seconds: u32| describe::time(seconds.into());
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
        "thresholds": prefix.thresholds().map(describe::thresholds),
        "creation_order": creation_order,
    })
}
