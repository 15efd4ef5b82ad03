//! Changes of one integer in a structure.
//!
//! The byte map knows structures and not their fields. But most fields are little-endian integers
//! far below their limit, so a byte that is not zero and follows a zero is likely to start one.

use std::ops::Range;

use h5wire::Superblock;
use h5wire::internal::{all_ones, checked, le_uint};

use super::Mutator;
use crate::dice::Dice;

/// Versions, flags and counts lie within this many bytes of a structure's start.
const HEAD_SIZE: usize = 24;
/// How far past the last byte that is not zero a field may start.
const WIDEST_FIELD: usize = 8;
/// The most bytes that are copied, or left to the fuzzer's own mutator.
const WINDOW_SIZE: usize = 24;

impl Mutator<'_, '_> {
    pub(super) fn change_field(&mut self, structure: Range<usize>) -> Option<()> {
        let bytes = self.original.get(structure.clone())?;
        let position = self.position_in(bytes)?;
        let (at, rest) = (structure.start.checked_add(position)?, bytes.get(position..)?);
        let window = rest.get(..self.range(1..=WINDOW_SIZE)).unwrap_or(rest);

        if self.one_in(4)
            && let Some(byte_mutator) = &mut self.byte_mutator
        {
            let mut changed = window.to_vec();
            byte_mutator(&mut changed, window.len(), window.len());
            return self.put(at, &changed);
        }
        // This repeats or reorders the entries of a node.
        if self.one_in(12) {
            let other = bytes.get(self.position_in(bytes)?..)?;
            return self.put(at, other.get(..window.len()).unwrap_or(other));
        }
        let context = self.superblock.context();
        let width = self.pick([1, 1, 1, 2, 4, context.address_size(), context.length_size()]);
        let width = if usize::from(width) <= rest.len() { width } else { 1 };
        let value = self.other_value(le_uint(rest.get(..width.into())?), width);
        self.put_uint(at, width, value)
    }

    /// Nodes and heaps end in room for more, where a change would have no effect.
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

    fn other_value(&mut self, value: u64, width: u8) -> u64 {
        let (most, step) = (all_ones(width), self.pick([1, 1, 1, 2, 4, 8, 16]));
        let bit = 1u64.unbounded_shl(self.range(0..=most.ilog2()));
        match self.range(0..=11) {
            0 | 1 => value.wrapping_add(step),
            2 | 3 => value.wrapping_sub(step),
            4 | 5 => value ^ bit,
            6 => self.range(0..=33),
            7 => self.pick([0, 1, most, most ^ 1, most >> 1, (most >> 1) ^ most]),
            8 => self.pick([value << 1, value >> 1]),
            9 => self.pick([bit, bit.wrapping_sub(1)]),
            10 => self.superblock.data_size().wrapping_sub(self.range(0..=16)),
            _ => self.range(0..=most),
        }
    }
}

fn signature_size(bytes: &[u8]) -> usize {
    match bytes.first_chunk::<4>() {
        Some(letters) if letters.iter().all(u8::is_ascii_uppercase) => letters.len(),
        _ if bytes.starts_with(&Superblock::SIGNATURE) => Superblock::SIGNATURE.len(),
        _ => 0,
    }
}
