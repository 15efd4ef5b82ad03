//! The filter pipeline message.

use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::internal::codes::filter::IS_OPTIONAL;
use h5wire::message::{FilterId, FilterPipelineRef, FilterRef};

use super::{MessageBody, validated};
use crate::writer::{Writer, known_version};
use crate::{FormatError, FormatResult};

/// From this id on, version 2 stores a name.
const FIRST_NAMED_ID: FilterId = FilterId(256);

/// The filters of a dataset's chunks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FilterPipeline {
    /// 1 or 2. Version 2 has no names for ids below 256, so they must be the usual ones or empty.
    pub version: u8,
    /// The filters, in the order that a writer applies them.
    pub filters: Vec<Filter>,
}

/// One filter of a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// The filter's number.
    pub id: FilterId,
    /// Bit 0 lets a writer skip the filter for a data chunk where it fails.
    pub flags: u16,
    /// The name, which can be empty.
    pub name: Vec<u8>,
    /// The filter's parameters.
    pub parameters: Vec<u32>,
}

impl FilterPipeline {
    /// A pipeline of up to 32 filters.
    pub fn new(filters: Vec<Filter>) -> FormatResult<Self> {
        validated(Self { version: 1, filters }, MessageBody::FilterPipeline)
    }

    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        let is_padded = known_version(self.version, 1, 2)? == 1;
        out.put(&[self.version]);
        out.uint(self.filters.len(), 1, "the number of filters")?;
        if is_padded {
            out.align8(0);
        }
        self.filters.iter().try_for_each(|filter| filter.write(out, is_padded))
    }
}

impl Filter {
    /// A filter with the name that libhdf5 gives it, if any. All but the checksum are optional.
    pub fn new(id: FilterId, parameters: &[u32]) -> Self {
        let flags = if id == FilterId::FLETCHER32 { 0 } else { IS_OPTIONAL };
        Self {
            id,
            flags,
            name: id.name().unwrap_or_default().into(),
            parameters: parameters.into(),
        }
    }

    fn write(&self, out: &mut Writer, is_padded: bool) -> FormatResult<()> {
        let has_name_field = is_padded || self.id >= FIRST_NAMED_ID;
        let has_name = !self.name.is_empty();
        out.put(&self.id.0.to_le_bytes());
        if has_name_field {
            let size = checked(self.name.len()) + u8::from(has_name);
            out.uint(if is_padded { size.align8() } else { size }, 2, "the size of a name")?;
        } else if has_name && self.id.name().map(str::as_bytes) != Some(&self.name) {
            let why = format_args!("version 2 cannot hold a name for filter {}", self.id.0);
            return Err(FormatError::unsupported(why));
        }
        out.put(&self.flags.to_le_bytes());
        out.uint(self.parameters.len(), 2, "the number of a filter's parameters")?;
        let pad = |out: &mut Writer| is_padded.then(|| out.align8(0));
        if has_name_field && has_name {
            out.c_string(&self.name)?;
            pad(out);
        }
        self.parameters.iter().for_each(|value| out.put(&value.to_le_bytes()));
        pad(out);
        Ok(())
    }
}

impl From<FilterPipelineRef<'_>> for FilterPipeline {
    fn from(view: FilterPipelineRef<'_>) -> Self {
        Self { version: view.version(), filters: view.filters().map(Into::into).collect() }
    }
}

impl From<FilterRef<'_>> for Filter {
    fn from(view: FilterRef<'_>) -> Self {
        let parameters = view.parameters().iter().flat_map(u32::try_from).collect();
        Self { id: view.id(), flags: view.flags(), name: view.name().into(), parameters }
    }
}
