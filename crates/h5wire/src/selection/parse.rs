//! The wire forms.

use super::axis::AXIS_FIELDS;
use super::{Axes, Blocks, Broken, Encoding, Form, Points, SelectionRef, valid_rank};
use crate::internal::checked;
use crate::internal::codes::selection::{ALL, HYPERSLAB, NONE, POINTS, REGULAR_FLAG};
use crate::wire::{self, Failure, Parsed, ensure, fault};
use crate::{Context, Reason};

/// The reserved and length fields of version 1. libhdf5 ignores both.
const IGNORED_V1: usize = 8;
/// The length field of a version 2 hyperslab.
const IGNORED_V2: usize = 4;

pub(crate) fn selection(start: &[u8], context: Context) -> Parsed<'_, SelectionRef<'_>> {
    let (at_version, class) = wire::le_u32(start)?;
    ensure(class <= ALL, start, Reason::Class, class)?;
    let (input, version) = wire::le_u32(at_version)?;
    let (input, (version, flags, width)) = match (class, version) {
        (_, 1) => (wire::take(input, IGNORED_V1)?.0, (1, 0, 4)),
        (POINTS, 2) => width(input).map(|(input, width)| (input, (2, 0, width)))?,
        (HYPERSLAB, 2) => {
            let (input, flags) = wire::flags(input, REGULAR_FLAG)?;
            (wire::take(input, IGNORED_V2)?.0, (2, flags, 8))
        }
        (HYPERSLAB, 3) => {
            let (input, flags) = wire::flags(input, REGULAR_FLAG)?;
            width(input).map(|(input, width)| (input, (3, flags, width)))?
        }
        _ => return Err(fault(at_version, Reason::Version, version)),
    };
    let (rest, form) = match class {
        NONE => (input, Form::None),
        ALL => (input, Form::All),
        POINTS => points(input, width)?,
        _ if flags == REGULAR_FLAG => regular(input, width)?,
        _ => blocks(input, width)?,
    };
    let encoding = Some(Encoding { version, width, size: wire::consumed(start, rest).len() });
    Ok((rest, SelectionRef { form, offset: context.offset(), encoding }))
}

fn at(input: &[u8]) -> impl FnOnce(Broken) -> Failure {
    move |(reason, detail)| fault(input, reason, detail)
}

fn width(input: &[u8]) -> Parsed<'_, u8> {
    let (rest, width) = wire::byte(input)?;
    ensure(matches!(width, 2 | 4 | 8), input, Reason::FieldWidth, width)?;
    Ok((rest, width))
}

fn rank(input: &[u8]) -> Parsed<'_, usize> {
    let (rest, rank) = wire::le_u32(input)?;
    Ok((rest, valid_rank(usize::try_from(rank).unwrap_or(usize::MAX)).map_err(at(input))?))
}

fn points(input: &[u8], width: u8) -> Parsed<'_, Form<'_>> {
    let (input, rank) = rank(input)?;
    let (input, count) = wire::uint(input, width)?;
    let (rest, coords) = wire::coords(input, checked(count) * rank, width)?;
    Ok((rest, Form::Points(Points::new(rank, coords).map_err(at(input))?)))
}

fn regular(input: &[u8], width: u8) -> Parsed<'_, Form<'_>> {
    let (input, rank) = rank(input)?;
    let (rest, fields) = wire::coords(input, checked(rank) * AXIS_FIELDS, width)?;
    Ok((rest, Axes::wire(fields).into_form().map_err(at(input))?))
}

fn blocks(input: &[u8], width: u8) -> Parsed<'_, Form<'_>> {
    let (at_count, rank) = rank(input)?;
    let (input, count) = wire::uint(at_count, width)?;
    ensure(count != 0, at_count, Reason::EmptyBlockList, 0u8)?;
    let (rest, corners) = wire::coords(input, checked(count) * rank * 2, width)?;
    Ok((rest, Form::Blocks(Blocks::new(rank, corners).map_err(at(input))?)))
}
