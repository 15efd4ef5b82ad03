//! The core's views as JSON values, which the outlines for people are made from too.

mod datatype;
mod header;
mod layout;
mod message;
mod object;
mod selection;

use alloc::string::String;

use datatype::datatype;
use h5wire::message::{DataspaceKind, DataspaceRef, FilterPipelineRef, LinkTargetRef};
pub use header::{Header, HeaderChunk, HeaderMessage};
pub use object::*;
pub use selection::encoded_selection;
use serde_json::{Value, json};

/// Text from a file, with replacement characters where it is not UTF-8.
pub fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    items.into_iter().collect()
}

/// A JSON object. Collecting one would bring a sort for each type of iterator.
pub fn record<'k>(fields: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    let mut map = serde_json::Map::new();
    for (key, value) in fields {
        map.insert(key.into(), value);
    }
    map.into()
}

/// The entries of two JSON objects.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

/// The name that `names` has for a code, or else the code.
fn named(code: u8, names: &[&str]) -> Value {
    names.get(usize::from(code)).map_or(code.into(), |&name| name.into())
}

fn charset(charset: h5wire::message::Charset) -> Value {
    named(charset.0, &["ascii", "utf-8"])
}

fn shape(space: DataspaceRef<'_>) -> Value {
    if space.kind() == DataspaceKind::Null { Value::Null } else { list(space.dims()) }
}

fn extent(space: DataspaceRef<'_>) -> Value {
    let max_shape = (space.kind() != DataspaceKind::Null).then(|| list(space.max_dims()));
    json!({ "shape": shape(space), "max_shape": max_shape })
}

fn filters(pipeline: FilterPipelineRef<'_>) -> Value {
    list(pipeline.filters().map(|filter| {
        json!({
            "id": filter.id().0,
            "name": text(filter.id().name().map_or(filter.name(), str::as_bytes)),
            "optional": filter.is_optional(),
            "parameters": list(filter.parameters()),
        })
    }))
}

fn link_target(target: LinkTargetRef<'_>) -> Value {
    match target {
        LinkTargetRef::Hard(address) => json!({ "kind": "hard", "address": address }),
        LinkTargetRef::Soft(path) => json!({ "kind": "soft", "path": text(path) }),
        LinkTargetRef::External { file, path } => {
            json!({ "kind": "external", "file": text(file), "path": text(path) })
        }
        LinkTargetRef::User { class, data } => {
            json!({ "kind": "user", "class": class, "data": hex::encode(data) })
        }
        _ => json!({ "kind": "user" }),
    }
}
