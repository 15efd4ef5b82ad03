//! The elements that an object stores in the clear, and the addresses in them.

use std::collections::BTreeSet;
use std::ops::Range;

use h5wire::Structure;
use h5wire::internal::le_uint;
use h5wire::message::{DatatypeEvent, DatatypeKind};
use h5wire_reader::internal::Survey;
use h5wire_reader::{Datatype, Object, Span, Storage};

use super::table::{Field, Role};
use super::{Claims, Map, range, range_of};

/// An object's attribute values, its fill value, and its data unless that is filtered.
pub(crate) fn stored(object: Object<'_>) -> Vec<(Datatype<'_>, Span<'_>)> {
    let attributes = object.attributes().into_iter().flatten().flatten();
    let mut all: Vec<_> =
        attributes.filter_map(|it| it.datatype().ok().zip(it.data().ok())).collect();
    let Ok(dataset) = object.dataset() else { return all };
    let typed = |data| (dataset.datatype(), data);
    all.extend(dataset.fill_value().map(typed));
    match dataset.storage() {
        Storage::Compact(data) | Storage::Contiguous(Some(data)) => all.push(typed(data)),
        Storage::Chunked if dataset.filters().next().is_none() => {
            let chunks = dataset.chunks().into_iter().flatten().flatten();
            all.extend(chunks.map(|chunk| typed(chunk.span())));
        }
        _ => {}
    }
    all
}

/// Whether elements of this type hold variable-length values or references.
fn hold_addresses(datatype: Datatype<'_>) -> bool {
    use DatatypeKind::{Reference, Sequence, VariableString};
    let points = |event| {
        matches!(event, DatatypeEvent::Enter(inner)
            if matches!(inner.kind(), Sequence(_) | VariableString(..) | Reference(_)))
    };
    datatype.view().is_ok_and(|view| view.walk().any(points))
}

/// Whether the owner's elements hold addresses behind filters.
pub(crate) fn are_hidden(map: &Map, owner: usize) -> bool {
    let dataset = map.object(owner).and_then(|object| object.dataset().ok());
    dataset.is_some_and(|it| it.filters().next().is_some() && hold_addresses(it.datatype()))
}

/// The addresses in the owner's stored elements.
pub(crate) fn addresses_of(map: &Map, owner: usize) -> Vec<Field> {
    let all = map.object(owner).map(stored).unwrap_or_default();
    let holders = all.into_iter().filter(|&(datatype, _)| hold_addresses(datatype));
    holders
        .filter_map(|(_, data)| range_of(data))
        .flat_map(|data| addresses_in(map, data))
        .collect()
}

/// The objects of the global heap collection at `offset`.
pub(crate) fn heap_objects(map: &Map, offset: usize) -> Vec<Range<usize>> {
    let mut objects = Vec::new();
    if let Some(address) = map.address_of(offset) {
        let each = |_, object| objects.extend(range_of(object));
        Survey::new(map.file(), &mut Claims::default()).collection(address, each).ok();
    }
    objects
}

/// The addresses in nested values and in references to regions.
pub(crate) fn addresses_in_heap(map: &Map, offset: usize) -> Vec<Field> {
    // A mapping block has none, and is told from other objects by its checksum.
    let sums: BTreeSet<_> = map.claims.sums.iter().map(|sum| sum.covered.start).collect();
    let objects = heap_objects(map, offset).into_iter().filter(|it| !sums.contains(&it.start));
    objects.flat_map(|object| addresses_in(map, object)).collect()
}

/// Whatever equals the address of a global heap or of an object is taken for one.
fn addresses_in(map: &Map, mut rest: Range<usize>) -> Vec<Field> {
    let is_target = |field: Range<usize>| {
        let start = map.offset_of(le_uint(map.bytes.get(field)?))?;
        let part = map.claims.part_at(start).filter(|part| part.range.start == start)?;
        matches!(part.structure, Structure::GlobalHeap | Structure::ObjectHeader).then_some(())
    };
    let (width, mut fields) = (map.context().address_size(), Vec::new());
    while let Some(field) = rest.next().and_then(|at| range(at, width)) {
        if field.end <= rest.end && is_target(field.clone()).is_some() {
            fields.push(Field { name: "address", at: field.start, width, role: Role::Address });
            rest.start = field.end;
        }
    }
    fields
}
