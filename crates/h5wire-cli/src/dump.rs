//! `h5wire dump`

mod dataset;

use std::io::Write;

use anyhow::{Context, Result};
use h5wire::message::{DataspaceRef, LinkTargetRef, MessageBodyRef, MessageKind};
use h5wire_reader::ObjectKind;
use serde_json::{Value, json};

use crate::console::Console;
use crate::describe::{self, joined};
use crate::document::{Document, MAX_SHOWN};
use crate::input::{
    self, Attribute, File, Found, LinkTarget, Object, kind_name, link_text, path_text, room,
};
use crate::sorted;
use crate::text::{Escaped, Quoted};
use crate::values::{Heap, Printer, Scope, Type};
use crate::walk::Walk;

/// Describe every object: header, attributes with their values, links, type and storage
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
        let (file, Found { address, path }) = self.start.find(&source)?;
        let superblock = file.superblock()?;
        let headline = json!({ "superblock": {
            "version": superblock.version(),
            "offset": superblock.offset(),
            "address_size": file.context().address_size(),
            "length_size": file.context().length_size(),
            "extension_address": superblock.extension_address(),
        }});
        let mut dump = Dump {
            file,
            walk: Walk::new(path),
            printer: Printer::new(Heap::new(file, Scope::File), self.json),
        };
        Document::new(console, self.json).record(None, json!({}), |document| {
            document.fields(headline)?;
            document.list("objects", |document| {
                dump.object(document, address)?;
                // The faults of a group's links were reported with the group.
                while let Some(target) = dump.walk.next() {
                    if let Ok(LinkTarget::Hard(address)) = target {
                        dump.object(document, address)?;
                    }
                }
                Ok(())
            })
        })
    }
}

struct Dump<'a> {
    file: File<'a>,
    walk: Walk<'a>,
    printer: Printer<'a>,
}

impl<'a> Dump<'a> {
    fn object(&mut self, document: &mut Document<'_>, address: u64) -> Result<()> {
        if !self.walk.is_new(address) {
            return Ok(());
        }
        let object = self.file.object_at(address);
        let kind = object.as_ref().map_or("unreadable", kind_name);
        let name = path_text(self.walk.path());
        let path = Some(self.walk.path()).filter(|path| !path.is_empty()).unwrap_or(b"/");
        let headline = json!({ "path": describe::text(path), "address": address, "kind": kind });
        document.subject.clone_from(&name);
        document.record(Some(format_args!("\n{name}: {kind} @{address}")), headline, |document| {
            let object = object?;
            document.attempt(|document| header(document, &object))?;
            document.attempt(|document| match object.kind() {
                ObjectKind::Group => self.links(document, &object),
                ObjectKind::Dataset => dataset::print(document, &mut self.printer, &object),
                ObjectKind::Datatype => Ok(document.fields(datatype(&object)?)?),
                _ => Ok(()),
            })?;
            document.list("attributes", |document| {
                sorted::attributes(&object)?.try_for_each(|found| {
                    document.attempt(|document| {
                        let (name, attribute) = found?;
                        self.attribute(document, &name, attribute)
                            .with_context(|| format!("attribute {}", Quoted(&name)))
                    })
                })
            })
        })
    }

    fn links(&mut self, document: &mut Document<'_>, group: &Object<'a>) -> Result<()> {
        document.list("links", |document| {
            self.walk.enter(group)?;
            sorted::links(group)?.try_for_each(|found| {
                document.attempt(|document| {
                    let (name, target) = found?;
                    let headline = joined(json!({ "name": describe::text(&name) }), link(target)?);
                    let title = format_args!("{}: {}", Escaped(&name), link_text(target)?);
                    document.record(Some(title), headline, |_| Ok(()))
                })
            })
        })
    }

    fn attribute(
        &mut self,
        document: &mut Document<'_>,
        name: &[u8],
        attribute: Attribute<'a>,
    ) -> Result<()> {
        let (mut type_buf, mut space_buf) = (Vec::new(), [0; DataspaceRef::MAX_SIZE]);
        let datatype = attribute.datatype()?;
        let datatype = datatype.load(room(&mut type_buf, datatype.body())?)?;
        let space = attribute.dataspace()?.load(&mut space_buf)?;
        let data = attribute.data()?;
        let headline = json!({
            "name": describe::text(name),
            "shape": describe::shape(space),
            "datatype": describe::datatype(datatype),
        });
        let (is_json, count) = (document.is_json(), data.len() / u64::from(datatype.size().max(1)));
        let is_list = is_json || !space.dims().is_empty();
        let shape =
            if space.dims().is_empty() { String::new() } else { format!("{:?} ", space.dims()) };
        let title = format_args!("attribute {}: {shape}{datatype}", Escaped(name));
        document.record(Some(title), headline, |document| {
            let out = document.key_in_title("values")?;
            let shown = if is_json { count } else { count.min(MAX_SHOWN as u64) };
            out.write_all(if is_list {
                b"["
            } else if count == 0 {
                b"null"
            } else {
                b""
            })?;
            let outcome = self.printer.print_stored(out, &Type::new(datatype), data, shown);
            if shown < count {
                write!(out, ", ... {count} in all")?;
            }
            out.write_all(if is_list { b"]" } else { b"" })?;
            outcome.with_context(|| format!("attribute {}", Quoted(name)))
        })
    }
}

fn header(document: &mut Document<'_>, object: &Object<'_>) -> Result<()> {
    let (version, size) = (object.header_prefix()?.version(), object.header_size());
    if document.is_json() {
        document.record_at("header", json!({ "version": version, "size": size }), |document| {
            document.list("messages", |document| {
                object.messages().try_for_each(|message| {
                    let (kind, body) = message.map(|message| (message.kind(), message.body()))?;
                    let entry =
                        json!({ "type": kind.0, "offset": body.offset(), "size": body.len() });
                    document.record(None, entry, |_| Ok(()))
                })
            })
        })?;
    } else {
        write!(document.key("header")?, "version {version}, {size} bytes")?;
    }
    if let Some(message) = object.message(MessageKind::COMMENT)?
        && let body @ MessageBodyRef::Comment(_) =
            message.load(room(&mut Vec::new(), message.body())?)?
    {
        document.fields(describe::message(body))?;
    }
    Ok(())
}

fn datatype(object: &Object<'_>) -> Result<Value> {
    let (datatype, mut buf) = (object.datatype()?, Vec::new());
    Ok(json!({ "datatype": describe::datatype(datatype.load(room(&mut buf, datatype.body())?)?) }))
}

fn link(target: LinkTarget<'_>) -> Result<Value> {
    let describe = describe::link_target;
    Ok(match target {
        LinkTarget::Hard(address) => describe(LinkTargetRef::Hard(address)),
        LinkTarget::Soft(path) => describe(LinkTargetRef::Soft(&path.to_vec()?)),
        LinkTarget::External { file, path } => {
            describe(LinkTargetRef::External { file: &file.to_vec()?, path: &path.to_vec()? })
        }
        LinkTarget::User { class, data } => {
            describe(LinkTargetRef::User { class, data: &data.to_vec()? })
        }
        _ => Value::Null,
    })
}
