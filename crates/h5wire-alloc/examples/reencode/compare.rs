//! The ways in which a stored structure may differ from its encoding.

use std::ops::Range;

use h5wire::Context;
use h5wire::internal::AttributeHead;
use h5wire::message::{DatatypeKind, DatatypeRef};

/// A version 2 hyperslab up to its length field.
const HYPERSLAB_V2: [u8; 9] = [2, 0, 0, 0, 2, 0, 0, 0, 1];

/// Whether the two differ only in padding, or in bytes that no reader looks at.
pub(crate) type Excuse = fn(stored: &[u8], encoded: &[u8]) -> bool;

pub(crate) fn none(_: &[u8], _: &[u8]) -> bool {
    false
}

/// Some writers count padding into the sizes of an attribute's parts.
pub(crate) fn padded_parts(stored: &[u8], encoded: &[u8]) -> bool {
    fn parts(body: &[u8]) -> Option<[&[u8]; 6]> {
        let head = AttributeHead::parse(body, body.len(), Context::default()).ok()?;
        // The three sizes take bytes 2 to 7.
        let (front, charset) = (0..2, 8..head.name.start);
        let data = head.data_start..body.len();
        let parts = [front, charset, head.name, head.datatype, head.dataspace, data];
        Some(parts.map(|range| body.get(range).unwrap_or_default()))
    }
    parts(stored).zip(parts(encoded)).is_some_and(|(stored, encoded)| {
        stored.iter().zip(encoded).all(|(stored, encoded)| stored.starts_with(encoded))
    })
}

/// The members of a version 1 compound reserve room for a permutation of their dimensions.
pub(crate) fn permutations(stored: &[u8], encoded: &[u8]) -> bool {
    let view = DatatypeRef::parse(stored, Context::default()).ok().filter(|v| v.version() == 1);
    let Some(DatatypeKind::Compound(members)) = view.map(DatatypeRef::kind) else { return false };
    // The field ends 20 bytes before the member's type.
    let fields = members.filter_map(|member| {
        let end = stored.element_offset(member.datatype().bytes().first()?)?.checked_sub(20)?;
        Some(end.checked_sub(4)?..end)
    });
    equal_outside(stored, encoded, &fields.collect::<Vec<_>>())
}

/// Early releases of libhdf5 wrote 4 as the length of a version 2 hyperslab, which none reads.
pub(crate) fn hyperslab_lengths(stored: &[u8], encoded: &[u8]) -> bool {
    let wrong = [&HYPERSLAB_V2[..], &4u32.to_le_bytes()].concat();
    let places = stored.windows(wrong.len()).zip(wrong.len()..).filter(|(at, _)| *at == wrong);
    let fields: Vec<_> = places.filter_map(|(_, end)| Some(end.checked_sub(4)?..end)).collect();
    let checksum = stored.len().saturating_sub(4)..stored.len();
    !fields.is_empty() && equal_outside(stored, encoded, &[fields, vec![checksum]].concat())
}

fn equal_outside(stored: &[u8], encoded: &[u8], fields: &[Range<usize>]) -> bool {
    let mut pairs = stored.iter().zip(encoded).enumerate();
    stored.len() >= encoded.len()
        && pairs.all(|(at, (a, b))| a == b || fields.iter().any(|field| field.contains(&at)))
}
