//! Free-space managers, which only a writer needs: section III.H of the specification.

use h5wire::internal::methods::*;
use h5wire::internal::{Bounded, CHECKSUM_SIZE, Parameter, checked, width_for};
use h5wire::{Reason, Structure};

use super::Survey;
use crate::fields::FieldSizes;
use crate::{Error, Result, Source, Span};

/// A signature, the version, the client, four counts, the number of classes, two percentages, the
/// size of the address space, the largest section, and the list's address and two sizes.
const HEADER: FieldSizes = FieldSizes::new(4 + 1 + 1 + 2 + 2 + 2 + 2, 1, 7);
/// A signature, the version, and the address of the header.
const LIST_HEAD: FieldSizes = FieldSizes::new(4 + 1, 1, 0);
const HEAP_CLIENT: u8 = 0;
const FILE_CLIENT: u8 = 1;
/// The class of a heap's section that stands for unallocated rows. Only it has data: a heap
/// offset, and a row, a column and a count.
const FIRST_ROW: u8 = 1;
const FIRST_ROW_FIELDS: u8 = 6;

impl<'a, S: Source + ?Sized> Survey<'_, 'a, S> {
    /// Surveys a manager of the file's free space, and claims what it calls free.
    pub fn file_free_space(&mut self, address: u64) -> Result<(), S> {
        self.free_space(address, None)
    }

    /// A fractal heap's manager comes with the width of that heap's offsets.
    pub(super) fn free_space(
        &mut self,
        address: u64,
        heap_offset_width: Option<u8>,
    ) -> Result<(), S> {
        let file = self.file;
        let mut buf = [0; HEADER.max()];
        let mut fields = file.fields(address, HEADER, Structure::FreeSpaceHeader, &mut buf)?;
        fields.start(*b"FSHD", 0)?;
        let size = HEADER.in_file(&file);
        if !self.claim_summed(file.summed(address, size, Structure::FreeSpaceHeader)?)? {
            return Ok(());
        }
        let (client, known_classes) =
            if heap_offset_width.is_some() { (HEAP_CLIENT, 4) } else { (FILE_CLIENT, 3) };
        fields.exactly(client, Reason::Class)?;
        let (_free_bytes, sections) = (fields.length(), fields.length());
        let (stored, ghosts) = (fields.length(), fields.length());
        fields.ensure(
            (checked(stored) + ghosts).get() == Some(sections),
            Reason::IndexCount,
            sections,
        )?;
        let classes = fields.u16();
        fields.ensure(classes <= known_classes, Parameter::SectionClasses, classes)?;
        let (_shrink_and_expand_percent, space_bits) = (fields.u32(), fields.u16());
        fields.ensure(space_bits <= 64, Parameter::AddressSpaceSize, space_bits)?;
        let (largest, list) = (fields.length(), fields.address());
        let (used, room) = (fields.length(), fields.length());
        let Some(list) = list else {
            return Ok(fields.ensure(stored == 0, Reason::UndefinedAddress, 0u8)?);
        };

        let room = file.span(list, room.max(used), Structure::FreeSpaceList)?;
        let mut buf = [0; LIST_HEAD.max()];
        let mut fields = file.fields_in(room.part(0, LIST_HEAD.in_file(&file))?, &mut buf)?;
        fields.start(*b"FSSE", 0)?;
        if !self.claim(room) {
            return Ok(());
        }
        self.checksum(room.up_to(used))?;
        fields.owner(address)?;
        let sets =
            room.part(0, checked(used) - CHECKSUM_SIZE)?.skip(LIST_HEAD.in_file(&file).into());
        let offset_width = u8::try_from(space_bits.div_ceil(8)).unwrap_or_default();
        let size_width = width_for(largest);
        let list =
            SectionList { count: stored, classes, offset_width, size_width, heap_offset_width };
        match self.sections(sets, list) {
            // Early releases of HDF5 1.8 gave a heap's section sizes one byte less.
            Err(Error::Format(fault)) if heap_offset_width.is_some() => self.sink.oddity(fault),
            outcome => outcome?,
        }
        Ok(())
    }

    /// The sections come in sets of one size.
    fn sections(&mut self, mut rest: Span<'a, S>, list: SectionList) -> Result<(), S> {
        let mut next = |width: u8| -> Result<_, S> {
            let field = rest.part(0, width)?;
            rest = rest.skip(width.into());
            Ok((field, field.uint(0, width.min(8))?))
        };
        let mut left = list.count;
        while left > 0 {
            let ((set, count), (_, size)) = (next(width_for(list.count))?, next(list.size_width)?);
            let fits = left.checked_sub(count).filter(|_| count > 0);
            left = fits.ok_or(set.error(Reason::IndexCount).with(count))?;
            for _ in 0..count {
                let ((section, offset), (_, class)) = (next(list.offset_width)?, next(1)?);
                section.ensure(class < list.classes.into(), Reason::Class, class)?;
                match list.heap_offset_width {
                    Some(width) if class == FIRST_ROW.into() => {
                        next((Bounded(width) + FIRST_ROW_FIELDS).0)?;
                    }
                    Some(_) => {}
                    None => {
                        let free = self.file.span(offset, size, Structure::FreeSpace);
                        self.claim(free.or(Err(section.error(Reason::FreeList).with(offset)))?);
                    }
                }
            }
        }
        Ok(())
    }
}

/// How a manager's header says that its sections are stored.
#[derive(Clone, Copy)]
struct SectionList {
    count: u64,
    classes: u16,
    offset_width: u8,
    size_width: u8,
    heap_offset_width: Option<u8>,
}
