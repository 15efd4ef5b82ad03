//! A selection, measured in closed form.

use alloc::vec::Vec;

use h5wire::message::DataspaceRef;
use h5wire::selection::{Axis, Form, SelectionRef};
use h5wire::{Context, Coords};
use h5wire_alloc::Selection;
use serde_json::{Value, json};

use super::{extent, joined, list};

/// `extent` is what "all" stands for, where that is known.
pub(super) fn selection(selection: SelectionRef<'_>, extent: Option<Coords<'_>>) -> Value {
    let (kind, parts) = match selection.form() {
        Form::None => ("none", Value::Null),
        Form::All => ("all", Value::Null),
        Form::Points(points) => {
            let points = (0..points.len()).filter_map(|index| points.get(index)).map(list);
            ("points", json!({ "points": list(points) }))
        }
        Form::Blocks(blocks) => {
            let blocks = (0..blocks.len()).filter_map(|index| blocks.get(index));
            let corners = blocks.map(|(first, last)| json!([list(first), list(last)]));
            ("hyperslab", json!({ "blocks": list(corners) }))
        }
        Form::Regular(axes) => {
            let regular = json!({
                "start": list(axes.into_iter().map(Axis::start)),
                "stride": list(axes.into_iter().map(Axis::stride)),
                "count": list(axes.into_iter().map(Axis::count)),
                "block": list(axes.into_iter().map(Axis::block)),
            });
            ("hyperslab", regular)
        }
        _ => ("hyperslab", Value::Null),
    };
    let bounds = selection.bounds().map(|bounds| {
        let (low, high): (Vec<u64>, Vec<u64>) = bounds.map(|side| side.into_inner()).unzip();
        [low, high]
    });
    let measures = json!({
        "kind": kind,
        "rank": selection.rank(),
        "elements": element_count(selection, extent),
        "bounds": bounds,
    });
    joined(measures, parts)
}

/// A selection as references and mappings store it, or all that `H5Sencode` writes.
pub fn encoded_selection(bytes: &[u8]) -> h5wire::Result<Value> {
    let (space, rest) = unwrap_dataspace(bytes)?;
    let context = Context::default().at(bytes.len().abs_diff(rest.len()) as u64);
    let parsed = SelectionRef::parse(rest, context)?;
    let dims = space.filter(|space| space.element_count() != Some(0)).map(DataspaceRef::dims);
    let encoding = parsed.encoding().map(|encoding| {
        json!({ "version": encoding.version, "width": encoding.width, "size": encoding.size })
    });
    let wire_form = json!({
        "unlimited_dimension": parsed.unlimited_dimension(),
        "encoding": encoding,
        "trailing_bytes": rest.len().abs_diff(parsed.encoded_size()),
    });
    Ok(joined(joined(selection(parsed, dims), space.map(extent).unwrap_or_default()), wire_form))
}

/// Splits off the dataspace that `H5Sencode` puts first. No selection starts as that does.
fn unwrap_dataspace(bytes: &[u8]) -> h5wire::Result<(Option<DataspaceRef<'_>>, &[u8])> {
    if let [1, 0, length_size @ (2 | 4 | 8), rest @ ..] = bytes
        && let Some((size, rest)) = rest.split_first_chunk()
        && let Some((space, selection)) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)
    {
        let offset = bytes.len().abs_diff(rest.len()) as u64;
        let context = Context::default().with_sizes(8, *length_size)?.at(offset);
        return Ok((Some(DataspaceRef::parse(space, context)?), selection));
    }
    Ok((None, bytes))
}

fn element_count(selection: SelectionRef<'_>, extent: Option<Coords<'_>>) -> Option<u64> {
    let dims = extent.unwrap_or_default();
    match selection.form() {
        Form::All if extent.is_none() => None,
        // Blocks in any other order than libhdf5's can overlap, and are united first.
        Form::Blocks(blocks) if !blocks.is_sorted() => {
            let owned = Selection::try_from(selection).ok()?;
            owned.canonical().ok()?.as_view().ok()?.element_count(dims).ok()
        }
        _ => selection.element_count(dims).ok(),
    }
}
