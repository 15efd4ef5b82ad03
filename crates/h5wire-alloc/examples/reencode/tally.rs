//! Finds the structures of a file, and compares each with what it encodes to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use h5wire::internal::LinkHead;
use h5wire::mapping::MappingBlockRef;
use h5wire::message::{LinkRef, MessageBodyRef, MessageFlags, MessageKind};
use h5wire::{Context, Reason};
use h5wire_alloc::message::{MessageBody, Storage};
use h5wire_alloc::{MappingBlock, Superblock};
use h5wire_reader::{File, Link, LinkTarget, Object, ObjectKind};

use crate::compare::{self, Excuse};

#[derive(Default)]
pub(crate) struct Tally {
    /// By kind: how many gave the same bytes, and how many differed in padding or reserved ones.
    pub(crate) passed: BTreeMap<String, [usize; 2]>,
    pub(crate) faults: Vec<String>,
}

impl Tally {
    pub(crate) fn folder(&mut self, folder: &Path) -> Result<()> {
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file()
                && let Err(fault) = self.file(&std::fs::read(&path)?)
            {
                self.faults.push(format!("{}: {fault:#}", path.display()));
            }
        }
        Ok(())
    }

    fn file(&mut self, bytes: &[u8]) -> Result<()> {
        let superblock = match h5wire::Superblock::find(bytes, Context::default()) {
            Err(error) if error.reason() == Reason::NotHdf5 => return Ok(()),
            found => found?,
        };
        let stored = bytes.get(superblock.offset().try_into()?..).unwrap_or_default();
        let stored = stored.get(..superblock.encoded_size()).unwrap_or_default();
        self.compare("superblock", stored, &Superblock::from(superblock).encode()?, compare::none)?;

        let file = File::open(bytes)?;
        let (mut pending, mut seen) = (vec![superblock.root_address()], BTreeSet::new());
        pending.extend(superblock.extension_address());
        while let Some(address) = pending.pop() {
            if seen.insert(address) {
                let children = self.object(file.object_at(address)?, bytes);
                pending.extend(children.with_context(|| format!("the object at {address}"))?);
            }
        }
        Ok(())
    }

    /// Gives the addresses that the object links to.
    fn object(&mut self, object: Object<'_>, bytes: &[u8]) -> Result<Vec<u64>> {
        let (file, mut children) = (object.file(), Vec::new());
        for message in object.messages() {
            let message = message?.resolve()?;
            // These two are listed below, with those in dense storage.
            let is_listed = matches!(message.kind(), MessageKind::ATTRIBUTE | MessageKind::LINK);
            // Its flags can make a message unknown, and then it has no encoder.
            if !is_listed && !matches!(message.view()?, MessageBodyRef::Unknown(_)) {
                self.message(file, message.kind(), message.body().bytes())?;
            }
        }
        for attribute in object.attributes()? {
            self.message(file, MessageKind::ATTRIBUTE, attribute?.body().bytes())?;
        }
        if object.kind() == ObjectKind::Group {
            let has_messages = object.message(MessageKind::SYMBOL_TABLE)?.is_none();
            for link in object.links()? {
                let link = link?;
                if has_messages {
                    let body = link_body(link, bytes, file.context()).context("no link message")?;
                    self.message(file, MessageKind::LINK, body)?;
                }
                if let LinkTarget::Hard(address) = link.target() {
                    children.push(address);
                }
            }
        }
        Ok(children)
    }

    fn message(&mut self, file: File<'_>, kind: MessageKind, stored: &[u8]) -> Result<()> {
        let (context, ctx) = (file.context(), file.context().into());
        let view = MessageBodyRef::parse(kind, MessageFlags::default(), stored, context)?;
        let Some(message) = MessageBody::from_view(view) else { return Ok(()) };
        let excuse =
            if kind == MessageKind::ATTRIBUTE { compare::padded_parts } else { compare::none };
        self.compare(&kind.to_string(), stored, &message.encode(&ctx)?, excuse)?;
        match message {
            // A datatype is kept as its bytes, so it is the conversion that takes it apart.
            MessageBody::Datatype(datatype) => {
                let rebuilt = datatype.with_version(datatype.version())?;
                self.compare("datatype, rebuilt", stored, rebuilt.bytes(), compare::permutations)
            }
            MessageBody::Layout(layout) => {
                let Storage::Virtual(Some(id)) = layout.storage else { return Ok(()) };
                let stored = file.heap_object(id)?.bytes();
                let block = MappingBlock::try_from(MappingBlockRef::parse(stored, context)?)?;
                self.compare(
                    "mapping block",
                    stored,
                    &block.encode(&ctx)?,
                    compare::hyperslab_lengths,
                )
            }
            _ => Ok(()),
        }
    }

    /// What follows the encoding in `stored` is padding.
    fn compare(&mut self, kind: &str, stored: &[u8], encoded: &[u8], excuse: Excuse) -> Result<()> {
        let [same, excused] = self.passed.entry(kind.into()).or_default();
        let count = if stored.starts_with(encoded) {
            same
        } else {
            ensure!(excuse(stored, encoded), "the {kind} encodes as {}", hex::encode(encoded));
            excused
        };
        *count = count.checked_add(1).context("too many structures")?;
        Ok(())
    }
}

/// The bytes from the start of a link's message on. The reader tells only where the name is.
fn link_body<'a>(link: Link<'a>, file: &'a [u8], context: Context) -> Option<&'a [u8]> {
    let name = usize::try_from(link.name().offset()).ok()?;
    let starts = name.saturating_sub(LinkHead::MAX_SIZE)..name;
    starts.filter_map(|start| file.get(start..)).find(|body| {
        LinkRef::parse(body, context)
            .is_ok_and(|view| std::ptr::eq(view.name(), link.name().bytes()))
    })
}
