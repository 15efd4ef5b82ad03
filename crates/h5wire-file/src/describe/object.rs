//! The parts of an object, each of which can be damaged alone. Errors do not name the object.

use alloc::vec;
use alloc::vec::Vec;

use h5wire::Context;
use h5wire::mapping::{MappingBlockRef, NameSlot};
use h5wire::message::{DataspaceRef, LinkTargetRef, MessageBodyRef, MessageKind, StorageRef};
use serde_json::{Value, json};

use super::layout::{index_name, layout_name};
use super::selection::selection;
use super::{datatype, extent, filters, joined, link_target, list, text};
use crate::datatype::DatatypeMethods;
use crate::device::Device;
use crate::memory::bytes;
use crate::visit::Pointer;
use crate::{Attribute, File, Link, LinkTarget, Object, Result};

/// Takes each item of a list that need not fit in memory.
type Each<'f, E> = &'f mut dyn FnMut(Value) -> Result<(), E>;

/// The superblock.
pub fn superblock(file: &File) -> Value {
    let superblock = file.superblock();
    json!({
        "version": superblock.version(),
        "offset": superblock.offset(),
        "address_size": superblock.context().address_size(),
        "length_size": superblock.context().length_size(),
        "extension_address": superblock.extension_address(),
    })
}

/// The version of an object's header, and the size of all its chunks.
pub fn header_size(object: &Object) -> Result<(u8, u64)> {
    Ok((object.reader().header_prefix()?.version(), object.reader().header_size()))
}

/// The type and the place of each of its messages.
pub fn message_places(object: &Object) -> impl Iterator<Item = Result<Value>> {
    object.reader().messages().map(|message| {
        let (kind, body) = message.map(|message| (message.kind(), message.body()))?;
        Ok(json!({ "type": kind.0, "offset": body.offset(), "size": body.len() }))
    })
}

/// Shows `look` the first message of a type.
fn with_message<T>(
    object: &Object,
    kind: MessageKind,
    look: impl FnOnce(MessageBodyRef<'_>) -> Result<T>,
) -> Result<Option<T>> {
    let Some(message) = object.reader().message(kind)? else { return Ok(None) };
    look(message.load(&mut bytes(message.body())?)?).map(Some)
}

/// Its `comment`, if it has one.
pub fn comment(object: &Object) -> Result<Value> {
    let fields = with_message(object, MessageKind::COMMENT, |it| Ok(super::message::message(it)))?;
    Ok(fields.unwrap_or_default())
}

/// A dataset's `shape` and `max_shape`.
pub fn dataset_extent(object: &Object) -> Result<Value> {
    Ok(extent(object.reader().dataspace()?.load(&mut [0; DataspaceRef::MAX_SIZE])?))
}

/// A datatype with all its properties.
pub fn whole_datatype(of: &crate::Datatype) -> Value {
    datatype(of.view())
}

/// A dataset's `layout`, with the `chunk_shape`, `index` and `filters` of a chunked one.
pub fn storage(object: &Object) -> Result<Value> {
    let fields = with_message(object, MessageKind::LAYOUT, |body| {
        let MessageBodyRef::Layout(layout) = body else { return Ok(Value::Null) };
        let name = json!({ "layout": layout_name(layout.storage()) });
        let StorageRef::Chunked(chunked) = layout.storage() else { return Ok(name) };
        let pipeline = with_message(object, MessageKind::FILTER_PIPELINE, |body| match body {
            MessageBodyRef::FilterPipeline(pipeline) => Ok(filters(pipeline)),
            _ => Ok(json!([])),
        })?;
        let chunks = json!({
            "chunk_shape": list(chunked.dims()),
            "index": index_name(chunked.index()),
            "filters": pipeline.unwrap_or(json!([])),
        });
        Ok(joined(name, chunks))
    })?;
    Ok(fields.unwrap_or_default())
}

/// Shows `each` the mappings of a virtual dataset.
pub fn mappings<E: From<crate::Error>>(object: &Object, each: Each<'_, E>) -> Result<(), E> {
    let load = || -> Result<_> {
        let file = object.reader().file();
        let id = with_message(object, MessageKind::LAYOUT, |body| match body {
            MessageBodyRef::Layout(it) if let StorageRef::Virtual(id) = it.storage() => Ok(id),
            _ => Ok(None),
        })?;
        let Some(id) = id.flatten() else { return Ok(None) };
        let stored = file.heap_object(id)?;
        Ok(Some((bytes(stored)?, file.context().at(stored.offset()), object.reader().shape()?)))
    };
    let Some((bytes, context, shape)) = load()? else { return Ok(()) };
    let block = MappingBlockRef::parse(&bytes, context).map_err(crate::Error::from)?;
    let mut names = vec![NameSlot::default(); block.name_slots()];
    block.entries(&mut names).map_err(crate::Error::from)?.try_for_each(|mapping| {
        each(json!({
            "file": text(mapping.file()),
            "dataset": text(mapping.dataset()),
            "source": selection(mapping.source_selection(), None),
            "virtual": selection(mapping.virtual_selection(), Some((&*shape).into())),
        }))
    })
}

/// Whether a dataset names raw files.
pub fn has_external_storage(object: &Object) -> Result<bool> {
    Ok(object.reader().message(MessageKind::EXTERNAL_FILES)?.is_some())
}

/// Shows `each` the parts of a dataset that lie in raw files.
pub fn external_storage<E: From<crate::Error>>(
    object: &Object,
    each: Each<'_, E>,
) -> Result<(), E> {
    let (reader, failed) = (object.reader(), |error| E::from(crate::Error::from(error)));
    let Some(message) = reader.message(MessageKind::EXTERNAL_FILES).map_err(failed)? else {
        return Ok(());
    };
    let mut buf: Vec<u8> = bytes(message.body()).map_err(failed)?;
    reader.external_files(&mut buf).map_err(failed)?.try_for_each(|part| {
        let part = part.map_err(failed)?;
        let name = text(&bytes(part.name()).map_err(failed)?);
        each(json!({ "file": name, "offset": part.offset(), "size": part.size() }))
    })
}

/// An attribute's `name` and `shape`.
pub fn attribute(attribute: &Attribute) -> Value {
    let shape = (!attribute.is_null()).then(|| attribute.shape());
    json!({ "name": text(attribute.name()), "shape": shape })
}

/// A link's `name` and `kind`, and where it leads.
pub fn link(link: &Link) -> Value {
    let target = match link.target() {
        &LinkTarget::Hard(address) => LinkTargetRef::Hard(address),
        LinkTarget::Soft(path) => LinkTargetRef::Soft(path),
        LinkTarget::External { file, path } => LinkTargetRef::External { file, path },
        LinkTarget::User { class, data } => LinkTargetRef::User { class: *class, data },
    };
    joined(json!({ "name": text(link.name()) }), link_target(target))
}

/// `null`, or a reference's `address` with any `file`, `attribute` and `region`.
pub fn reference(pointer: &Pointer<'_, Device>, context: Context) -> Result<Value> {
    if let &Pointer::Object(address) = pointer {
        return Ok(json!({ "address": address }));
    }
    let fields = pointer.with_target(context, |target| {
        let parts = [
            ("address", Some(target.address().into())),
            ("file", target.file().map(text)),
            ("attribute", target.attribute().map(text)),
            ("region", target.region().map(|region| selection(region, None))),
        ];
        super::record(parts.into_iter().filter_map(|(key, part)| Some((key, part?))))
    })?;
    Ok(fields.unwrap_or(Value::Null))
}
