//! The filter pipeline message.

mod nbit;
mod parameters;
mod table;

use core::ops::Range;

pub use nbit::{NbitFields, NbitParameters};
use nom::Parser;
use nom::combinator::cond;
pub use parameters::{BitshuffleParameters, ScaleOffsetParameters, SzipParameters};
pub use table::FilterId;

use crate::internal::codes::filter::IS_OPTIONAL;
use crate::internal::{Checked, Parameter, checked};
use crate::limits::MAX_FILTERS;
use crate::wire::{self, byte, ensure, le_u16};
use crate::{Context, Coords, Reason, Result, Structure};

/// From this id on, version 2 stores a name.
const FIRST_NAMED_ID: u16 = 256;
const VALUE_WIDTH: u8 = 4;

/// A filter pipeline message, of version 1 or 2: section IV.A.2.l of the specification.
///
/// ```
/// use h5wire::message::{FilterId, FilterPipelineRef};
///
/// let body = [2, 1, 1, 0, 1, 0, 1, 0, 6, 0, 0, 0];
/// let filter = FilterPipelineRef::parse(&body, Default::default())?.filters().next().unwrap();
/// assert_eq!((filter.id(), filter.parameters().get(0)), (FilterId::DEFLATE, Some(6)));
/// # Ok::<(), h5wire::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FilterPipelineRef<'a> {
    head: PipelineHead,
    filters: &'a [u8],
}

impl<'a> FilterPipelineRef<'a> {
    /// Parses a message's body.
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        let head = PipelineHead::parse(body, context)?;
        let filters = body.get(head.size..).unwrap_or_default();
        let mut rest = filters;
        for _ in 0..head.count {
            (rest, _) = filter(rest, head.version, context.within(body, rest))?;
        }
        Ok(Self { head, filters })
    }

    /// The version.
    pub fn version(self) -> u8 {
        self.head.version
    }

    /// The filters, in the order that a writer applies them.
    pub fn filters(self) -> Filters<'a> {
        Filters { version: self.head.version, left: self.head.count, rest: self.filters }
    }
}

/// One filter of a pipeline.
#[derive(Clone, Copy, Debug)]
pub struct FilterRef<'a> {
    id: FilterId,
    flags: u16,
    name: &'a [u8],
    parameters: Coords<'a>,
}

impl<'a> FilterRef<'a> {
    /// The filter's number.
    pub fn id(self) -> FilterId {
        self.id
    }

    /// The flags, as stored.
    pub fn flags(self) -> u16 {
        self.flags
    }

    /// Whether a writer may skip the filter for a data chunk where it fails.
    pub fn is_optional(self) -> bool {
        self.flags & IS_OPTIONAL != 0
    }

    /// The stored name, which can be empty.
    pub fn name(self) -> &'a [u8] {
        self.name
    }

    /// The filter's parameters, each of 32 bits.
    pub fn parameters(self) -> Coords<'a> {
        self.parameters
    }
}

fn filter(input: &[u8], version: u8, context: Context) -> Result<(&[u8], FilterRef<'_>)> {
    let head = FilterHead::parse(input, input.len(), version, context)?;
    let part = |range| input.get(range).unwrap_or_default();
    let (padded_name, parameters) = (part(head.name), part(head.parameters));
    let parameters = Coords::from_wire(parameters, VALUE_WIDTH).unwrap_or_default();
    let name = wire::until_nul(padded_name);
    Ok((
        part(head.size..input.len()),
        FilterRef { id: head.id, flags: head.flags, name, parameters },
    ))
}

/// The filters of a [`FilterPipelineRef`].
#[derive(Clone, Debug)]
pub struct Filters<'a> {
    version: u8,
    left: u8,
    rest: &'a [u8],
}

impl<'a> Iterator for Filters<'a> {
    type Item = FilterRef<'a>;

    fn next(&mut self) -> Option<FilterRef<'a>> {
        self.left = self.left.checked_sub(1)?;
        let (rest, filter) = filter(self.rest, self.version, Context::default()).ok()?;
        self.rest = rest;
        Some(filter)
    }
}

/// A pipeline message up to its first filter.
#[derive(Clone, Copy, Debug, Default)]
pub struct PipelineHead {
    /// The message's version.
    pub version: u8,
    /// The number of filters.
    pub count: u8,
    /// The size of this head.
    pub size: usize,
}

impl PipelineHead {
    /// No head is longer.
    pub const MAX_SIZE: usize = 8;

    /// Parses the first bytes of a body.
    pub fn parse(head: &[u8], context: Context) -> Result<Self> {
        wire::parse(head, context, Structure::FilterPipeline, |input| {
            let (at_count, version) = wire::version(input, 1, 2)?;
            let (rest, (count, _reserved)) =
                (byte, cond(version == 1, wire::array::<6>)).parse(at_count)?;
            ensure(usize::from(count) <= MAX_FILTERS, at_count, Parameter::FilterCount, count)?;
            Ok((rest, Self { version, count, size: wire::consumed(head, rest).len() }))
        })
    }
}

/// One filter up to its name. Its ranges count from the filter's start.
#[derive(Clone, Debug)]
pub struct FilterHead {
    /// The filter's number.
    pub id: FilterId,
    /// Its flags.
    pub flags: u16,
    /// Its name, with any NUL and padding.
    pub name: Range<usize>,
    /// Its parameters.
    pub parameters: Range<usize>,
    /// The size of the whole filter.
    pub size: usize,
}

impl FilterHead {
    /// No head is longer.
    pub const MAX_SIZE: usize = 8;

    /// Parses the first of the `room` bytes that the message has left.
    pub fn parse(head: &[u8], room: usize, version: u8, context: Context) -> Result<Self> {
        wire::parse(head, context, Structure::FilterPipeline, |input| {
            let (at_name_len, id) = le_u16(input)?;
            let has_name = version == 1 || id >= FIRST_NAMED_ID;
            let (rest, (name_len, flags, count)) =
                (cond(has_name, le_u16), le_u16, le_u16).parse(at_name_len)?;
            let name_len = name_len.unwrap_or(0);
            ensure(version > 1 || name_len % 8 == 0, at_name_len, Reason::Name, name_len)?;
            let values_len = checked(count) * VALUE_WIDTH;
            let padded_len = if version == 1 { values_len.align8() } else { values_len };
            let up_to = |len: Checked| {
                wire::range(rest, head, room, (len + name_len).get().unwrap_or(u64::MAX))
            };
            let name = wire::range(rest, head, room, name_len)?;
            let (parameters, size) = (name.end..up_to(values_len)?.end, up_to(padded_len)?.end);
            Ok((rest, Self { id: FilterId(id), flags, name, parameters, size }))
        })
    }
}
