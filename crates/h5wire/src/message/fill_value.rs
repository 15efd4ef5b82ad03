//! The two fill value messages.

use core::ops::Range;

use nom::Parser;

use crate::internal::codes::fill_value::{FILL_TIME_SHIFT, HAS_VALUE, IS_UNDEFINED, TIME_MASK};
use crate::wire::{self, Parsed, byte, ensure, le_u32};
use crate::{Context, Reason, Result, Structure};

const KNOWN_FLAGS: u8 = 0x3f;

/// When a dataset's storage is allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AllocationTime(pub u8);

impl AllocationTime {
    /// All of it, when the dataset is created.
    pub const EARLY: Self = Self(1);
    /// All of it, at the first write.
    pub const LATE: Self = Self(2);
    /// Each data chunk at its first write.
    pub const INCREMENTAL: Self = Self(3);
}

/// When the fill value is written to new storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FillTime(pub u8);

impl FillTime {
    /// Whenever storage is allocated.
    pub const ON_ALLOCATION: Self = Self(0);
    /// Never.
    pub const NEVER: Self = Self(1);
    /// On allocation, if the user set a value.
    pub const IF_SET: Self = Self(2);
}

/// A fill value message, of version 1 to 3: section IV.A.2.f of the specification.
#[derive(Clone, Copy, Debug)]
pub struct FillValueRef<'a> {
    version: u8,
    allocation_time: AllocationTime,
    fill_time: FillTime,
    value: Option<&'a [u8]>,
}

impl<'a> FillValueRef<'a> {
    /// Parses a message's body.
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        let FillHead { version, allocation_time, fill_time, value } =
            FillHead::parse(body, body.len(), context)?;
        let value = value.and_then(|range| body.get(range));
        Ok(Self { version, allocation_time, fill_time, value })
    }

    /// The version.
    pub fn version(self) -> u8 {
        self.version
    }

    /// When storage is allocated.
    pub fn allocation_time(self) -> AllocationTime {
        self.allocation_time
    }

    /// When the value is written.
    pub fn fill_time(self) -> FillTime {
        self.fill_time
    }

    /// One element. It is empty for the default of zeros, and `None` if it is undefined.
    pub fn value(self) -> Option<&'a [u8]> {
        self.value
    }
}

pub(super) fn old_fill_value(body: &[u8], context: Context) -> Result<&[u8]> {
    let range = FillHead::parse_old(body, body.len(), context)?;
    Ok(body.get(range).unwrap_or_default())
}

/// A fill value message up to its value.
#[derive(Clone, Debug)]
pub struct FillHead {
    version: u8,
    allocation_time: AllocationTime,
    /// When the value is written.
    pub fill_time: FillTime,
    /// Where the value lies in the body.
    pub value: Option<Range<usize>>,
}

impl FillHead {
    /// No head is longer.
    pub const MAX_SIZE: usize = 8;

    /// Parses the first bytes of a body of `size` bytes.
    pub fn parse(head: &[u8], size: usize, context: Context) -> Result<Self> {
        wire::parse(head, context, Structure::FillValue, |input| {
            let (input, version) = wire::version(input, 1, 3)?;
            let (input, (allocation, fill, is_defined, has_size)) = if version < 3 {
                let (input, (allocation, fill, defined)) = (byte, byte, byte).parse(input)?;
                // Whatever that byte says, libhdf5 takes a size of -1 for an undefined value.
                let is_defined = defined != 0 && input.first_chunk() != Some(&[0xff; 4]);
                (input, (allocation, fill, is_defined, is_defined))
            } else {
                let (rest, flags) = wire::flags(input, KNOWN_FLAGS)?;
                let (is_defined, has_size) = (flags & IS_UNDEFINED == 0, flags & HAS_VALUE != 0);
                ensure(is_defined || !has_size, input, Reason::Flags, flags)?;
                let fill = flags >> FILL_TIME_SHIFT & TIME_MASK;
                (rest, (flags & TIME_MASK, fill, is_defined, has_size))
            };
            let (rest, value) = if has_size { value(input, head, size)? } else { (input, 0..0) };
            let (allocation_time, fill_time) = (AllocationTime(allocation), FillTime(fill));
            let value = is_defined.then_some(value);
            Ok((rest, Self { version, allocation_time, fill_time, value }))
        })
    }

    /// Where the value lies in an old fill value message of `size` bytes.
    pub fn parse_old(head: &[u8], size: usize, context: Context) -> Result<Range<usize>> {
        wire::parse(head, context, Structure::FillValue, |input| value(input, head, size))
    }
}

fn value<'a>(input: &'a [u8], head: &[u8], size: usize) -> Parsed<'a, Range<usize>> {
    let (rest, len) = le_u32(input)?;
    Ok((rest, wire::range(rest, head, size, len)?))
}
