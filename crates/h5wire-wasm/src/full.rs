//! What `open` asks of a file. Each request opens the file anew, so the module keeps nothing that
//! JavaScript would have to free, and a request that missed some bytes can simply be made again.

mod output;
mod values;

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use h5wire_file::internal::Location;
use h5wire_file::internal::describe::{self, Header, HeaderMessage, joined, record};
use h5wire_file::internal::methods::*;
use h5wire_file::{Attribute, Datatype, File, ObjectKind, Options, Order, Source};
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;

use self::output::{Failure, Output, Result};
use self::values::Values;
use crate::Input;

struct Device {
    input: Input,
    size: u64,
}

impl Source for Device {
    type Error = &'static str;

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), Self::Error> {
        self.input.fill(offset, buf).then_some(()).ok_or("the source failed")
    }
}

/// Leaves the answer on top of `output`, or else an error, and says which. `path` starts at the
/// object at `address`, or at the root.
#[wasm_bindgen]
#[expect(clippy::too_many_arguments, reason = "they cross the boundary with no decoder")]
pub fn request(
    input: Input,
    output: &Output,
    memory_limit: u64,
    salvages: bool,
    what: &str,
    address: Option<u64>,
    path: &str,
    argument: &str,
    field: Option<String>,
) -> bool {
    let mut options = Options::new().memory_limit(memory_limit);
    if salvages {
        let output = output.clone();
        options = options.salvage(move |error| output.lose(&error.to_string()));
    }
    let answer = || -> Result {
        let file = match crate::remote::sparse(&input) {
            Some(sparse) => options.open_source(sparse)?,
            None => options.open_source(Device { size: input.len(), input })?,
        };
        match (what, address) {
            ("superblock", _) => return output.answer(&describe::superblock(&file)),
            ("header", Some(address)) => return output.answer(&header(&file, address)?),
            _ => {}
        }
        let start = address.map_or(Ok(Location::root(&file)), |at| Location::at(&file, at))?;
        let object = start.follow(path.as_bytes())?.open()?;
        let mut values = Values::new(output, memory_limit);
        match what {
            "links" => {
                let group = object.into_group()?;
                let links = group.surviving_links(Order::Name);
                output.list(links, |link| output.answer(&describe::link(&link?)))
            }
            "attributes" => output.list(object.attributes(), |found| {
                let added = found.map(|it| attribute(&mut values, &it));
                added.or_else(|it| output.answer(&json!({ "error": Failure::from(it).json() })))
            }),
            "attribute" => match object.attribute(argument)? {
                found if found.is_null() => output.answer(&Value::Null),
                found => values.all(&found.elements()),
            },
            "read" => {
                let dataset = object.into_dataset()?;
                let all = if argument.is_empty() {
                    dataset.elements()
                } else {
                    dataset.slice(argument)?
                };
                values.all(&field.map_or(Ok(all.clone()), |name| all.field(name))?)
            }
            _ => output.answer(&summary(&object)?),
        }
    };
    answer().map_err(|failure| output.json(&failure.json())).is_ok()
}

fn summary(object: &h5wire_file::Object) -> Result<Value> {
    let (path, address) = (describe::text(object.path()), object.address());
    let mut fields = json!({ "kind": object.kind_name(), "path": path, "address": address });
    if matches!(object.kind(), ObjectKind::Dataset | ObjectKind::Datatype) {
        fields = joined(fields, datatype(&object.read_datatype()?));
    }
    if object.kind() == ObjectKind::Dataset {
        fields = joined(fields, describe::dataset_extent(object)?);
        fields = joined(fields, describe::storage(object)?);
    }
    Ok(fields)
}

fn datatype(of: &Datatype) -> Value {
    record([("datatype", describe::whole_datatype(of))])
}

/// An attribute whose values cannot be read still has its name and type.
fn attribute(values: &mut Values<'_>, attribute: &Attribute) {
    let (output, fields) = (values.output, describe::attribute(attribute));
    let start = output.depth();
    output.text(b"about");
    output.json(&joined(fields, datatype(attribute.datatype())));
    output.text(b"values");
    let unread = output.depth();
    if let Err(failure) = values.all(&attribute.elements()) {
        output.discard(unread);
        output.constant(None);
        output.text(b"error");
        output.json(&failure.json());
    }
    output.end_record(start);
}

/// As much of a header as can be read, with each fault in its place.
fn header(file: &File, address: u64) -> Result<Value> {
    let error = |error: h5wire_file::Error| Value::from(error.to_string());
    let mut header = Header::open(file, address)?;
    let mut chunks = Vec::new();
    while let Some(chunk) = header.next_chunk() {
        let (mut messages, mut errors) = (Vec::new(), Vec::new());
        let outcome = header.read(&chunk, |found| {
            match found {
                Ok(HeaderMessage { envelope, fields, error: fault, .. }) => {
                    let body = json!({ "fields": fields, "error": fault.map(error) });
                    messages.push(joined(envelope, body));
                }
                Err(fault) => errors.push(error(fault)),
            }
            Ok(())
        });
        errors.extend(outcome.err().map(error));
        chunks.push(record([
            ("offset", chunk.offset.into()),
            ("size", chunk.size.into()),
            ("messages", Value::Array(messages)),
            ("errors", Value::Array(errors)),
        ]));
    }
    Ok(joined(header.prefix(), record([("chunks", Value::Array(chunks))])))
}
