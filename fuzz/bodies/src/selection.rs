//! Input: a serialized selection, a byte that says where to clip it, and maybe a second selection.

use std::collections::BTreeSet;

use h5wire::Context;
use h5wire::selection::{Form, SelectionRef};
use h5wire_alloc::{ElementSet, LibverBound, Selection, UNLIMITED};

/// Past this many elements or boxes, only what has a closed form is checked.
const SMALL: u64 = 512;

pub fn run(input: &[u8]) {
    let parsed = SelectionRef::parse(input, Context::default());
    assert_eq!(parsed.is_ok(), Selection::decode(input).is_ok());
    let Ok(view) = parsed else { return };
    let (bytes, rest) = input.split_at(view.encoded_size());
    assert!(SelectionRef::parse(&bytes[..bytes.len() - 1], Context::default()).is_err());

    let clipped = view.clip(rest.first().map_or(u64::MAX, |&size| size.into()));
    let elements = small_elements(clipped);
    if let Some(Ok(other)) = rest.get(1..).map(|rest| SelectionRef::parse(rest, Context::default()))
    {
        algebra(clipped, other);
    }
    let is_listed = matches!(view.form(), Form::Blocks(_) | Form::Points(_));
    let has_few_boxes = clipped.box_count(&[]).is_ok_and(|count| count <= SMALL);
    if is_listed || has_few_boxes {
        let owned = Selection::try_from(clipped);
        assert_eq!(owned.is_err(), has_endless_side(clipped), "{owned:?}");
        owned.iter().for_each(|owned| round_trips(owned, elements.as_deref()));
    }
    if let Ok(bytes) = Selection::try_from(view).unwrap().encode_at(LibverBound::V112) {
        let back = SelectionRef::parse(&bytes, Context::default()).unwrap();
        assert_eq!(back.unlimited_dimension(), view.unlimited_dimension());
    }
}

/// Unless an operation meets its limit, counts add up and two routes give the same intersection.
fn algebra(a: SelectionRef<'_>, b: SelectionRef<'_>) -> Option<()> {
    let dims = vec![u64::MAX; a.rank()?];
    let (a, b) = (ElementSet::new(a, &dims).ok()?, ElementSet::new(b, &dims).ok()?);
    let (both, either) = (a.intersection(&b).ok()?, a.union(&b).ok()?);
    let count = |set: &ElementSet| set.element_count().ok();
    assert_eq!(count(&either)? - count(&a)?, count(&b)? - count(&both)?);
    let projected = a.project_intersection(&b, &a).ok()?;
    assert!(projected.symmetric_difference(&both).ok()?.is_empty());
    Some(())
}

/// Whether a clip left a box so long that it would read as unlimited. No list holds one.
fn has_endless_side(view: SelectionRef<'_>) -> bool {
    let Form::Clipped(axes, _) = view.form() else { return false };
    let dims = vec![0; axes.into_iter().count()];
    view.boxes(&dims).unwrap().any(|one| one.sides().any(|side| side.len == UNLIMITED))
}

/// The smallest extent that holds a bounded selection.
fn extent(view: SelectionRef<'_>) -> Option<Vec<u64>> {
    view.bounds()?.map(|reach| reach.end().checked_add(1)).collect()
}

/// The row-major indexes of a small selection, on which counts, boxes and runs must agree.
fn small_elements(view: SelectionRef<'_>) -> Option<Vec<u64>> {
    let dims = extent(view)?;
    let boxes: Vec<_> = view.boxes(&dims).ok()?.take(SMALL as usize).collect();
    let runs: Vec<_> = view.runs(&dims).ok()?.take(SMALL as usize).collect();
    let count = view.element_count(&dims).ok().filter(|&count| count <= SMALL)?;
    assert_eq!(view.box_count(&dims), Ok(boxes.len() as u64));

    let by_runs: Vec<_> = runs.iter().flat_map(|run| run.start..run.start + run.len).collect();
    let mut by_boxes = Vec::new();
    for one in boxes {
        by_boxes.extend(one.sides().zip(&dims).fold(vec![0], |indexes, (side, dim)| {
            let row = |index: u64| (0..side.len).map(move |at| index * dim + side.start + at);
            indexes.into_iter().flat_map(row).collect()
        }));
    }
    if !matches!(view.form(), Form::Points(_)) {
        by_boxes.sort_unstable();
        assert_eq!(by_boxes.iter().collect::<BTreeSet<_>>().len(), by_boxes.len());
    }
    assert_eq!((by_runs.len() as u64, &by_runs), (count, &by_boxes));
    Some(by_runs)
}

/// Every encoding decodes to the same elements, and encodes to the same bytes again.
fn round_trips(selection: &Selection, elements: Option<&[u64]>) {
    for bound in [LibverBound::Earliest, LibverBound::V110, LibverBound::V112] {
        let Ok(bytes) = selection.encode_at(bound) else { continue };
        let (back, size) = Selection::decode(&bytes).unwrap();
        assert_eq!((size, back.bounds()), (bytes.len(), selection.bounds()));
        assert_eq!(back.encode_at(bound).unwrap(), bytes);
        let found = small_elements(back.as_view().unwrap());
        assert!(elements.is_none() || found.as_deref() == elements);
    }
}
