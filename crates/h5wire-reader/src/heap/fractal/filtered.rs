//! What filters change in a fractal heap.
//!
//! Direct blocks and huge objects go through them. Wherever the address of one is stored, its
//! stored size and its filter mask follow.

use h5wire::internal::{Checked, checked};
use h5wire::{Reason, Structure};

use super::{FractalHeap, HEADER};
use crate::fields::FieldSizes;
use crate::overlay::FilteredBlock;
use crate::{File, Result, Source, Span};

/// A stored size and a filter mask.
pub(super) const FILTERED: FieldSizes = FieldSizes::new(4, 0, 1);

impl FractalHeap {
    /// Without an overlay this is a constant, and firmware links nothing that depends on it.
    #[inline(always)]
    pub(super) fn is_filtered<S: Source + ?Sized>(&self, file: &File<'_, S>) -> bool {
        file.has_overlay() && self.filters_size != 0
    }

    /// Where entry `index` of an indirect block starts, counted from the first.
    #[inline]
    pub(super) fn entry_position<S: Source + ?Sized>(
        &self,
        file: &File<'_, S>,
        index: Checked,
    ) -> Checked {
        let addresses = index * file.address_size();
        if !self.is_filtered(file) {
            return addresses;
        }
        let direct = (checked(self.max_direct_log2) - self.start_log2 + 2) << self.width_log2;
        let direct =
            if direct.get().is_some_and(|it| Some(it) < index.get()) { direct } else { index };
        addresses + direct * FILTERED.in_file(file)
    }

    /// The header from the root block's stored size and mask on. The pipeline follows them.
    pub(super) fn root_fields<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        Ok(file.tail(self.address, Structure::FractalHeap)?.skip(HEADER.in_file(file).into()))
    }

    /// The `size` decoded bytes of the block at `address`. `fields` has its stored size and mask.
    pub(super) fn decoded<'a, S: Source + ?Sized>(
        &self,
        file: &File<'a, S>,
        (address, size): (u64, u64),
        structure: Structure,
        fields: Span<'a, S>,
    ) -> Result<Span<'a, S>, S> {
        let pipeline = self.root_fields(file)?.part(FILTERED.in_file(file), self.filters_size)?;
        let mut buf = [0; FILTERED.max()];
        let mut fields = file.fields_in(fields.part(0, FILTERED.in_file(file))?, &mut buf)?;
        let (stored, skipped) = (file.span(address, fields.length(), structure)?, fields.u32());
        let overlay = stored.overlay().ok_or(stored.error(Reason::FilteredHeap))?;
        let (pipeline, extent) = (pipeline.extent(), stored.extent());
        let block = FilteredBlock { structure, pipeline, stored: extent, skipped, size };
        let offset = overlay.add_block(block, file.context())?;
        Ok(stored.moved_to(crate::overlay::Extent { offset, len: size }))
    }
}
