//! The fill value messages.

use alloc::vec::Vec;

use h5wire::internal::codes::fill_value::{FILL_TIME_SHIFT, HAS_VALUE, IS_UNDEFINED, TIME_MASK};
use h5wire::message::{AllocationTime, FillTime, FillValueRef};

use crate::writer::{Writer, flag, known_version};
use crate::{FormatError, FormatResult};

/// What the unwritten elements of a dataset hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FillValue {
    /// 1 to 3.
    pub version: u8,
    /// When storage is allocated.
    pub allocation_time: AllocationTime,
    /// When the value is written.
    pub fill_time: FillTime,
    /// One element. It is empty for the default of zeros, and `None` if it is undefined.
    pub value: Option<Vec<u8>>,
}

impl FillValue {
    /// `value`, or zeros if it is empty, for storage that is allocated at `allocation_time`.
    pub fn new(value: impl Into<Vec<u8>>, allocation_time: AllocationTime) -> Self {
        Self { version: 2, allocation_time, fill_time: FillTime::IF_SET, value: Some(value.into()) }
    }

    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        let version = known_version(self.version, 1, 3)?;
        let (allocation, fill) = (self.allocation_time.0, self.fill_time.0);
        let value = self.value.as_deref();
        let stored = if version < 3 {
            out.put(&[version, allocation, fill, value.is_some().into()]);
            value
        } else if (allocation | fill) & !TIME_MASK == 0 {
            let stored = value.filter(|value| !value.is_empty());
            let presence = flag(value.is_none(), IS_UNDEFINED) | flag(stored.is_some(), HAS_VALUE);
            out.put(&[version, allocation | fill << FILL_TIME_SHIFT | presence]);
            stored
        } else {
            return Err(FormatError::unsupported("a fill value's times have 2 bits in version 3"));
        };
        stored.map_or(Ok(()), |value| write_value(out, value))
    }
}

pub(super) fn write_value(out: &mut Writer, value: &[u8]) -> FormatResult<()> {
    out.uint(value.len(), 4, "the size of a fill value")?;
    out.put(value);
    Ok(())
}

impl From<FillValueRef<'_>> for FillValue {
    fn from(view: FillValueRef<'_>) -> Self {
        Self {
            version: view.version(),
            allocation_time: view.allocation_time(),
            fill_time: view.fill_time(),
            value: view.value().map(Into::into),
        }
    }
}
