//! A selection, measured in closed form.

use h5wire::Coords;
use h5wire::selection::{Axis, Form, SelectionRef};
use h5wire_alloc::Selection;
use serde_json::{Value, json};

use super::{joined, list};

/// `extent` is what "all" stands for, where that is known.
pub fn selection(selection: SelectionRef<'_>, extent: Option<Coords<'_>>) -> Value {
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
