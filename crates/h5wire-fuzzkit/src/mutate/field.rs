//! Changes of one integer in a structure, and of the entries of a node.

use std::ops::Range;

use h5wire::internal::{all_ones, checked, le_uint};
use h5wire::message::MessageKind;
use h5wire::{Structure, Superblock};

use super::edit::{Done, Edit, done};
use crate::dice::Dice;
use crate::draft::Header;
use crate::map::{Field, Part, Table, range, range_of};

/// Versions, flags and counts lie within this many bytes of a structure's start.
const HEAD_SIZE: usize = 24;
/// How far past the last byte that is not zero a field may start.
const WIDEST_FIELD: usize = 8;
/// The most bytes that are copied, or left to the fuzzer's own mutator.
const WINDOW_SIZE: usize = 24;

/// Changes a field that the map knows.
pub(super) fn of_structure(edit: &mut Edit<'_>) -> Option<Done> {
    let part = if edit.one_in(3) { edit.part_of(Structure::ObjectHeader) } else { edit.any_part() };
    let part = part?;
    let (table, row) = edit.any_row(part, |_| true)?;
    let field = table.field_in(row, *edit.one_of(&table.fields)?)?;
    let old = edit.map.value(field)?;
    let new = match edit.range(0..=11) {
        // Fields are compared with their neighbours, and with those of other entries.
        0 => edit.map.value(table.field_in(row, *edit.one_of(&table.fields)?)?)?,
        1 | 2 if edit.byte_mutator.is_some() => {
            let mut bytes = edit.map.bytes.get(field.range()?)?.to_vec();
            edit.leave_to_engine(&mut bytes).map(|()| le_uint(&bytes))?
        }
        _ => edit.other_value(old, field.width),
    } & all_ones(field.width);
    edit.draft.set(field, new)?;
    done(part.owner, field.at, format!("{}, {old} -> {new}", edit.name_of(part, field)))
}

/// Changes any bytes of a structure.
pub(super) fn anywhere(edit: &mut Edit<'_>) -> Option<Done> {
    let part = edit.any_part()?;
    edit.change_within(part.owner, part.range.clone(), part.structure.name())
}

/// Changes any bytes of a message's body, and now and then of its envelope.
pub(super) fn of_message(edit: &mut Edit<'_>) -> Option<Done> {
    let owner = edit.any_object()?;
    // These can lie in a heap.
    if edit.one_in(5) {
        let attributes = edit.map.object(owner)?.attributes().ok()?;
        let bodies: Vec<_> = attributes.flatten().map(|attribute| attribute.body()).collect();
        let body = range_of(*edit.one_of(&bodies)?)?;
        return edit.change_within(owner, body, "attribute message");
    }
    let Header { first, stored, .. } = Header::of(edit.map, owner)?;
    let message = edit.one_of(&stored)?;
    let envelope = if edit.one_in(8) { envelope_size(first.prefix()) } else { 0 };
    let bytes =
        range(checked(message.offset()) - envelope, checked(message.body().len()) + envelope);
    edit.change_within(owner, bytes?, &format!("{} message", message.kind()))
}

fn envelope_size(prefix: h5wire::header::HeaderPrefix) -> u8 {
    use h5wire::internal::methods::*;
    prefix.framing().envelope_size()
}

/// Repeats, swaps or clears entries of a node.
pub(super) fn entries(edit: &mut Edit<'_>) -> Option<Done> {
    let part = edit.any_part()?;
    let (table, row) = edit.any_row(part, |table| table.rows > 1)?;
    let other = edit.index_below(table.rows);
    let (one, two) = (table.row(row)?, table.row(other)?);
    let (first, second) = (edit.map.bytes.get(one.clone())?, edit.map.bytes.get(two.clone())?);
    let what = match edit.range(0..=3) {
        0 | 1 => {
            edit.draft.put(two.start, first)?;
            edit.draft.put(one.start, second).map(|()| format!("swapped with entry {other}"))
        }
        2 => edit.draft.put(one.start, second).map(|()| format!("made a copy of entry {other}")),
        _ => {
            let byte = edit.pick([0, u8::MAX]);
            edit.draft
                .put(one.start, &vec![byte; one.len()])
                .map(|()| format!("filled with {byte}"))
        }
    }?;
    done(part.owner, one.start, format!("entry {row} of the {}, {what}", part.structure))
}

impl<'e> Edit<'e> {
    /// A row of a table in `part`. Most rows of a block are often unused, and those are avoided.
    pub(super) fn any_row(
        &mut self,
        part: &Part,
        wanted: impl Fn(&Table) -> bool,
    ) -> Option<(&'e Table, usize)> {
        let all = self.map.tables(part.owner).iter();
        let tables: Vec<_> = all
            .filter(|table| part.range.contains(&table.first_row.start) && wanted(table))
            .collect();
        // Of two tables, the one with more fields.
        let (one, other) = (*self.one_of(&tables)?, *self.one_of(&tables)?);
        let table = if one.fields.len() >= other.fields.len() { one } else { other };
        let rows = [(); 3].map(|()| self.index_below(table.rows));
        let is_used = |&row: &usize| {
            let first = table.fields.first().and_then(|&field| table.field_in(row, field));
            first.is_some_and(|field| self.map.value(field) != Some(all_ones(field.width)))
        };
        Some((table, rows.into_iter().find(is_used).unwrap_or(rows[0])))
    }

    /// Such as "rank of the dataspace message".
    pub(super) fn name_of(&self, part: &Part, field: Field) -> String {
        let is_header = matches!(part.structure, Structure::ObjectHeader | Structure::HeaderChunk);
        let kind = || -> Option<MessageKind> {
            let mut messages = self.map.object(part.owner)?.messages().flatten();
            let has_field = |body| range_of(body).is_some_and(|body| body.contains(&field.at));
            messages.find(|message| has_field(message.body())).map(|message| message.kind())
        };
        match is_header.then(kind).flatten() {
            Some(kind) => format!("{} of the {kind} message", field.name),
            None => format!("{} of the {}", field.name, part.structure),
        }
    }

    fn change_within(&mut self, owner: usize, place: Range<usize>, name: &str) -> Option<Done> {
        let mut bytes = self.map.bytes.get(place.clone())?.to_vec();
        let (changed, what) = self.change_bytes(&mut bytes)?;
        let at = place.start.checked_add(changed.start)?;
        self.draft.put(at, bytes.get(changed.clone())?)?;
        done(owner, at, format!("byte {} of the {name}, {what}", changed.start))
    }

    /// Changes a few bytes whose fields are not known, and says which and how.
    pub(super) fn change_bytes(&mut self, bytes: &mut [u8]) -> Option<(Range<usize>, String)> {
        let position = self.position_in(bytes)?;
        let rest = bytes.len().checked_sub(position)?;
        let window = range(position, self.range(1..=WINDOW_SIZE).min(rest))?;
        if self.one_in(4) && self.leave_to_engine(bytes.get_mut(window.clone())?).is_some() {
            return Some((window, "changed by the engine".into()));
        }
        if self.one_in(12) {
            let from = self.position_in(bytes)?.min(bytes.len().checked_sub(window.len())?);
            bytes.copy_within(range(from, window.len())?, position);
            return Some((window.clone(), format!("{} bytes copied from {from}", window.len())));
        }
        let context = self.map.context();
        let width = self.pick([1, 1, 1, 2, 4, context.address_size(), context.length_size()]);
        let width = if usize::from(width) <= rest { width } else { 1 };
        let place = range(position, width)?;
        let field = bytes.get_mut(place.clone())?;
        let old = le_uint(field);
        let new = self.other_value(old, width);
        field.copy_from_slice(new.to_le_bytes().get(..width.into())?);
        Some((place, format!("{old} -> {new}")))
    }

    fn leave_to_engine(&mut self, bytes: &mut [u8]) -> Option<()> {
        self.byte_mutator.as_mut()?(bytes, bytes.len(), bytes.len());
        Some(())
    }

    /// Most fields are little-endian integers far below their limit, so a byte that is not zero
    /// and follows a zero is likely to start one. Nodes and heaps end in room for more, where a
    /// change would have no effect.
    fn position_in(&mut self, bytes: &[u8]) -> Option<usize> {
        let last_used = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
        let last = last_used.saturating_add(WIDEST_FIELD).min(bytes.len().checked_sub(1)?);
        let last = if self.one_in(3) { last.min(HEAD_SIZE) } else { last };
        let first = if self.one_in(32) { 0 } else { signature_size(bytes).min(last) };
        let position = self.range(first..=last);
        if self.flip() {
            return Some(position);
        }
        let starts_field = |pair: &[u8]| matches!(pair, [0, 1..=u8::MAX]);
        let distance = bytes.get(position..)?.windows(2).position(starts_field);
        distance.and_then(|distance| (checked(position) + distance + 1).to()).or(Some(position))
    }

    /// A value near this one, or near a limit.
    pub(super) fn other_value(&mut self, value: u64, width: u8) -> u64 {
        let (most, step) = (all_ones(width), self.pick([1, 1, 1, 2, 4, 8, 16]));
        let bit = 1u64.unbounded_shl(self.range(0..=most.ilog2()));
        let other = match self.range(0..=11) {
            0 | 1 => value.wrapping_add(step),
            2 | 3 => value.wrapping_sub(step),
            4 | 5 => value ^ bit,
            6 => self.range(0..=33),
            7 => self.pick([0, 0, 1, most, most, most ^ 1, most >> 1, (most >> 1) ^ most]),
            8 => self.pick([value << 1, value >> 1]),
            9 => self.pick([bit, bit.wrapping_sub(1)]),
            10 => self.map.superblock.data_size().wrapping_sub(self.range(0..=16)),
            _ => self.range(0..=most),
        };
        other & most
    }
}

fn signature_size(bytes: &[u8]) -> usize {
    match bytes.first_chunk::<4>() {
        Some(letters) if letters.iter().all(u8::is_ascii_uppercase) => letters.len(),
        _ if bytes.starts_with(&Superblock::SIGNATURE) => Superblock::SIGNATURE.len(),
        _ => 0,
    }
}
