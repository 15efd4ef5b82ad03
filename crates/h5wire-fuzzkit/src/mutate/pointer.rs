//! Changes of where an address leads.

use h5wire::internal::all_ones;

use super::edit::{Done, Edit, done};
use crate::dice::Dice;
use crate::map::{Field, Part, range};

/// The most bytes of a structure that are left in front of a cut, other than by chance.
const HEAD_SIZE: usize = 32;

pub(super) fn redirect(edit: &mut Edit<'_>) -> Option<Done> {
    let (holder, field, target) = edit.any_pointer()?;
    let to = |edit: &Edit<'_>, part: &Part| {
        Some((
            edit.map.address_of(part.range.start)?,
            format!("the {} at byte {}", part.structure, part.range.start),
        ))
    };
    let (address, what) = match (edit.range(0..=7), target) {
        // Most checks pass, and two owners share what was one's.
        (0..=2, Some(target)) => edit.part_of(target.structure).and_then(|it| to(edit, it))?,
        (3, _) => (to(edit, holder)?.0, "its own holder".into()),
        (4, _) => (edit.pick([all_ones(field.width), all_ones(field.width), 0]), "nowhere".into()),
        (5, _) => {
            let address = edit.map.superblock.data_size().checked_sub(edit.range(0..=32))?;
            (address, "the file's end".into())
        }
        _ => edit.any_part().and_then(|any| to(edit, any))?,
    };
    edit.draft.set(field, address)?;
    done(holder.owner, field.at, format!("{}, led to {what}", edit.name_of(holder, field)))
}

/// Moves a structure to the end of the file, and ends the file inside it. A reader that trusts a
/// size then leaves its buffer.
pub(super) fn cut(edit: &mut Edit<'_>) -> Option<Done> {
    let (holder, field, target) = edit.any_pointer()?;
    let (target, start) = (target?, edit.map.offset_of(edit.map.value(field)?)?);
    let size = target.range.end.checked_sub(start)?;
    let most = edit.pick([size, size.min(HEAD_SIZE)]);
    let kept = edit.index_below(most).max(1);
    let address = edit.draft.append(edit.map.bytes.get(range(start, kept)?)?)?;
    edit.draft.set(field, address)?;
    let what =
        format!("the {} moved to the file's end, which leaves {kept} bytes", target.structure);
    done(holder.owner, field.at, what)
}

impl<'e> Edit<'e> {
    /// An address, with the structure that holds it and the one that it leads to.
    fn any_pointer(&mut self) -> Option<(&'e Part, Field, Option<&'e Part>)> {
        let (map, holder) = (self.map, self.any_part()?);
        let (table, row) =
            self.any_row(holder, |table| table.fields.iter().any(|field| field.is_address()))?;
        let addresses: Vec<_> = table.fields.iter().filter(|field| field.is_address()).collect();
        let field = table.field_in(row, **self.one_of(&addresses)?)?;
        let target = map.offset_of(map.value(field)?).and_then(|at| map.claims.part_at(at));
        Some((holder, field, target))
    }
}
