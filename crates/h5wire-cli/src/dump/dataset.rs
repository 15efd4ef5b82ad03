//! A dataset's shape, type and storage.

use anyhow::Result;
use h5wire::mapping::{MappingBlockRef, NameSlot};
use h5wire::message::{DataspaceRef, MessageBodyRef, MessageKind, StorageRef};
use h5wire::{Coords, GlobalHeapId};
use serde_json::json;

use crate::describe;
use crate::document::Document;
use crate::input::{File, Object, room};
use crate::values::{Printer, Type};

pub fn print<'a>(
    document: &mut Document<'_>,
    printer: &mut Printer<'a>,
    object: &Object<'a>,
) -> Result<()> {
    let (mut space_buf, mut buf) = ([0; DataspaceRef::MAX_SIZE], Vec::new());
    let space = object.dataspace()?.load(&mut space_buf)?;
    document.fields(describe::extent(space))?;
    document.fields(super::datatype(object)?)?;
    if let Some(message) = object.message(MessageKind::LAYOUT)? {
        let storage = object.layout(room(&mut buf, message.body())?)?.storage();
        document.fields(json!({ "layout": describe::layout_name(storage) }))?;
        match storage {
            StorageRef::Chunked(chunked) => {
                let (shape, index) = (describe::list(chunked.dims()), chunked.index());
                document.fields(
                    json!({ "chunk_shape": shape, "index": describe::index_name(index) }),
                )?;
                filters(document, object)?;
            }
            StorageRef::Virtual(block) => document.list("mappings", |document| {
                block.map_or(Ok(()), |id| mappings(document, object.file(), id, space.dims()))
            })?,
            _ => external_files(document, object)?,
        }
    }
    let dataset = object.dataset()?;
    if let Some(value) = dataset.fill_value() {
        let of = Type::of(&dataset)?;
        printer.print(document.key("fill_value")?, &of, &value.to_vec()?, value.offset())?;
    }
    Ok(())
}

fn filters(document: &mut Document<'_>, object: &Object<'_>) -> Result<()> {
    let mut filters = json!([]);
    if let Some(message) = object.message(MessageKind::FILTER_PIPELINE)?
        && let MessageBodyRef::FilterPipeline(pipeline) =
            message.load(room(&mut Vec::new(), message.body())?)?
    {
        filters = describe::filters(pipeline);
    }
    Ok(document.fields(json!({ "filters": filters }))?)
}

fn mappings(
    document: &mut Document<'_>,
    file: File<'_>,
    id: GlobalHeapId,
    extent: Coords<'_>,
) -> Result<()> {
    let stored = file.heap_object(id)?;
    let bytes = stored.to_vec()?;
    let block = MappingBlockRef::parse(&bytes, file.context().at(stored.offset()))?;
    let mut names = vec![NameSlot::default(); block.name_slots()];
    block.entries(&mut names)?.try_for_each(|mapping| {
        document.record(Some(format_args!("mapping")), json!({}), |document| {
            Ok(document.fields(json!({
                "file": describe::text(mapping.file()),
                "dataset": describe::text(mapping.dataset()),
                "source": describe::selection(mapping.source_selection(), None),
                "virtual": describe::selection(mapping.virtual_selection(), Some(extent)),
            }))?)
        })
    })
}

fn external_files(document: &mut Document<'_>, object: &Object<'_>) -> Result<()> {
    let Some(message) = object.message(MessageKind::EXTERNAL_FILES)? else { return Ok(()) };
    let mut buf = Vec::new();
    let mut parts = object.external_files(room(&mut buf, message.body())?)?;
    document.list("external_storage", |document| {
        parts.try_for_each(|part| {
            let part = part?;
            let name = describe::text(&part.name().to_vec()?);
            document.record(Some(format_args!("external storage")), json!({}), |document| {
                Ok(document.fields(
                    json!({ "file": name, "offset": part.offset(), "size": part.size() }),
                )?)
            })
        })
    })
}
