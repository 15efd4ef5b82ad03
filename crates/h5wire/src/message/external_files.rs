//! The external files message.

use nom::Parser;

use super::extension::nonzero;
use crate::internal::{Parameter, all_ones, checked};
use crate::wire::{self, ensure, le_u16};
use crate::{Context, Coords, CoordsIter, Result, Structure};

const FIELDS_PER_SLOT: u8 = 3;

/// An external files message: the other files that hold a contiguous dataset's elements.
#[derive(Clone, Copy, Debug)]
pub struct ExternalFilesRef<'a> {
    heap: u64,
    slots: Coords<'a>,
    unlimited: u64,
}

impl<'a> ExternalFilesRef<'a> {
    /// Parses a message's body.
    pub fn parse(body: &'a [u8], context: Context) -> Result<Self> {
        wire::parse(body, context, Structure::ExternalFiles, |input| {
            let (input, _) = wire::version(input, 1, 1)?;
            let (at_used, (_reserved, allocated)) =
                (wire::array::<3>, nonzero(Parameter::AllocatedSlots)).parse(input)?;
            let (input, used) = le_u16(at_used)?;
            ensure(used <= allocated, at_used, Parameter::UsedSlots, used)?;
            let (input, heap) = wire::defined_address(input, context)?;
            let width = context.length_size();
            let (rest, slots) = wire::coords(input, checked(used) * FIELDS_PER_SLOT, width)?;
            Ok((rest, Self { heap, slots, unlimited: all_ones(width) }))
        })
    }

    /// The address of the local heap that holds the files' names.
    pub fn heap(self) -> u64 {
        self.heap
    }

    /// The files, in the order of the dataset's bytes.
    pub fn files(self) -> ExternalFiles<'a> {
        ExternalFiles { fields: self.slots.iter(), unlimited: self.unlimited }
    }
}

/// A part of a dataset that lies in another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExternalFile {
    /// Where the file's name is in the local heap.
    pub name_offset: u64,
    /// Where the part starts in that file.
    pub offset: u64,
    /// The size of the part; `None` if it is unlimited.
    pub size: Option<u64>,
}

/// The files of an [`ExternalFilesRef`].
#[derive(Clone, Debug)]
pub struct ExternalFiles<'a> {
    fields: CoordsIter<'a>,
    unlimited: u64,
}

impl Iterator for ExternalFiles<'_> {
    type Item = ExternalFile;

    fn next(&mut self) -> Option<ExternalFile> {
        let (name_offset, offset) = (self.fields.next()?, self.fields.next()?);
        let size = Some(self.fields.next()?).filter(|&size| size != self.unlimited);
        Some(ExternalFile { name_offset, offset, size })
    }
}
