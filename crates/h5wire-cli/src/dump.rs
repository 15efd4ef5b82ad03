//! `h5wire dump`

use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use h5wire_file::internal::methods::*;
use h5wire_file::internal::{LimitedHeap, describe};
use h5wire_file::{Attribute, Datatype, LinkTarget, Object, ObjectKind, Order, Text};
use serde_json::{Value, json};

use crate::console::Console;
use crate::document::{Document, MAX_SHOWN};
use crate::printer::Printer;
use crate::{input, json};

const MAX_REMEMBERED_BYTES: usize = 32 << 20;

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
        let start =
            self.start.find_for(console, |start| input::rehearse_walk(start, usize::MAX))?;
        let printer = Printer::new(LimitedHeap::of(&start.file), self.json);
        let (follows, mut types) = (self.start.follow.is_on(), Types::default());
        let mut dump = Dump { printer, types: &mut types, follows, file: None };
        // Other files are not kept open, so their allowances outlive their heaps.
        let mut allowances = HashMap::new();
        Document::new(console, self.json).record(None, json!({}), |document| {
            document.fields(json!({ "superblock": describe::superblock(&start.file) }))?;
            document.list("objects", |document| {
                dump.object(document, &start.path, start.address, start.clone().open())?;
                // Each fault is reported with the object or the group that has it.
                for entry in self.start.walk(&start).flatten().filter(|entry| !entry.is_repeat()) {
                    let path = entry.path();
                    let (address, object) = match entry.link().target() {
                        &LinkTarget::Hard(address) => (address, entry.object()),
                        LinkTarget::External { .. } if follows => match entry.object() {
                            Ok(object) => (object.address(), Ok(object)),
                            Err(error) => {
                                document.subject = path.to_string();
                                document.fault(error.into())?;
                                continue;
                            }
                        },
                        _ => continue,
                    };
                    let other =
                        object.iter().map(Object::file).find(|it| it.name() != start.file.name());
                    match other.cloned() {
                        None => dump.object(document, path, address, object)?,
                        Some(file) => {
                            let mut heap = LimitedHeap::of(&file);
                            let left =
                                allowances.entry(file.name().clone()).or_insert(heap.bytes_left);
                            heap.bytes_left = *left;
                            let printer = Printer::new(heap, self.json);
                            let mut dump = Dump {
                                printer,
                                types: dump.types,
                                follows,
                                file: Some(file.name()),
                            };
                            dump.object(document, path, address, object)?;
                            *left = dump.printer.heap.bytes_left;
                        }
                    }
                }
                Ok(())
            })
        })
    }
}

/// The JSON of recent datatypes. Thousands of objects can share one of thousands of members.
#[derive(Default)]
struct Types {
    by_encoding: HashMap<Vec<u8>, Vec<u8>>,
    bytes: usize,
}

impl Types {
    fn print(&mut self, document: &mut Document<'_>, datatype: &Datatype) -> Result<()> {
        let (is_json, encoding) = (document.is_json(), datatype.view().bytes());
        if !self.by_encoding.contains_key(encoding) {
            let mut text = Vec::new();
            match is_json {
                true => json::write(&mut text, &describe::whole_datatype(datatype))?,
                false => write!(text, "{datatype}")?,
            }
            if self.bytes > MAX_REMEMBERED_BYTES {
                *self = Self::default();
            }
            self.bytes += text.len();
            self.by_encoding.insert(encoding.into(), text);
        }
        Ok(document.key("datatype")?.write_all(&self.by_encoding[encoding])?)
    }
}

struct Dump<'a, 't> {
    /// All of one file's values count against one limit.
    printer: Printer<'a>,
    types: &'t mut Types,
    follows: bool,
    /// The name of the objects' file, unless it is the one that the user named.
    file: Option<&'a Text>,
}

impl Dump<'_, '_> {
    fn object(
        &mut self,
        document: &mut Document<'_>,
        path: &Text,
        address: u64,
        object: h5wire_file::Result<Object>,
    ) -> Result<()> {
        let kind = object.as_ref().map_or("unreadable", Object::kind_name);
        let headline = json!({ "path": describe::text(path), "address": address, "kind": kind });
        document.subject = path.to_string();
        document.record(Some(format_args!("\n{path}: {kind} @{address}")), headline, |document| {
            let object = object?;
            document.fields(
                self.file.map(|name| json!({ "file": describe::text(name) })).unwrap_or_default(),
            )?;
            document.attempt(|document| header(document, &object))?;
            document.attempt(|document| match object.kind() {
                ObjectKind::Group => links(document, &object),
                ObjectKind::Dataset => self.dataset(document, &object),
                ObjectKind::Datatype => self.types.print(document, &object.read_datatype()?),
                _ => Ok(()),
            })?;
            document.list("attributes", |document| {
                object.attributes().try_for_each(|attribute| {
                    document.attempt(|document| self.attribute(document, &attribute?))
                })
            })
        })
    }

    fn dataset(&mut self, document: &mut Document<'_>, object: &Object) -> Result<()> {
        let item = |document: &mut Document<'_>, title: &str, fields: Value| {
            document.record(Some(format_args!("{title}")), json!({}), |it| Ok(it.fields(fields)?))
        };
        let (dataset, mut extent) =
            (object.clone().into_dataset(), describe::dataset_extent(object)?);
        if let Some(derived) = dataset.iter().find(|it| self.follows && !it.is_null()) {
            extent["shape"] = derived.shape().into();
        }
        document.fields(extent)?;
        match &dataset {
            Ok(dataset) => self.types.print(document, dataset.datatype())?,
            Err(_) => self.types.print(document, &object.read_datatype()?)?,
        }
        let storage = describe::storage(object)?;
        let is_virtual = storage["layout"] == "virtual";
        document.fields(storage)?;
        if is_virtual {
            document.list("mappings", |document| {
                describe::mappings(object, &mut |fields| item(document, "mapping", fields))
            })?;
        } else if describe::has_external_storage(object)? {
            document.list("external_storage", |document| {
                describe::external_storage(object, &mut |it| item(document, "external storage", it))
            })?;
        }
        let fill_value = dataset?.fill_value()?;
        fill_value
            .map_or(Ok(()), |value| self.printer.print_all(document.key("fill_value")?, &value, 1))
    }

    fn attribute(&mut self, document: &mut Document<'_>, attribute: &Attribute) -> Result<()> {
        let (is_json, shape) = (document.is_json(), attribute.shape());
        let (name, datatype, elements) =
            (attribute.name(), attribute.datatype(), attribute.elements());
        let dims = if shape.is_empty() { String::new() } else { format!("{shape:?} ") };
        let title = format_args!("attribute {name}: {dims}{datatype}");
        document.record(Some(title), describe::attribute(attribute), |document| {
            if is_json {
                self.types.print(document, datatype)?;
            }
            let out = document.key_in_title("values")?;
            let (open, close) = match shape {
                [] if !is_json => (if attribute.is_null() { "null" } else { "" }, ""),
                _ => ("[", "]"),
            };
            out.write_all(open.as_bytes())?;
            let most = if is_json { usize::MAX } else { MAX_SHOWN };
            let outcome = self.printer.print_all(out, &elements, most);
            let count = elements.byte_count()? / datatype.size() as u64;
            if count > most as u64 {
                write!(out, ", ... {count} in all")?;
            }
            out.write_all(close.as_bytes())?;
            outcome
        })
    }
}

fn links(document: &mut Document<'_>, object: &Object) -> Result<()> {
    let group = object.clone().into_group()?;
    document.list("links", |document| {
        group.surviving_links(Order::Name).try_for_each(|link| {
            document.attempt(|document| {
                let link = link?;
                let title = format_args!("{}: {}", link.name(), link.target());
                document.record(Some(title), describe::link(&link), |_| Ok(()))
            })
        })
    })
}

fn header(document: &mut Document<'_>, object: &Object) -> Result<()> {
    let (version, size) = describe::header_size(object)?;
    if document.is_json() {
        document.record_at("header", json!({ "version": version, "size": size }), |document| {
            document.list("messages", |document| {
                describe::message_places(object)
                    .try_for_each(|place| document.record(None, place?, |_| Ok(())))
            })
        })?;
    } else {
        write!(document.key("header")?, "version {version}, {size} bytes")?;
    }
    Ok(document.fields(describe::comment(object)?)?)
}
