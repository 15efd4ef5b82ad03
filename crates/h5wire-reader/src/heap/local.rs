//! Local heaps, which hold names: section III.D of the specification.

use h5wire::{Reason, Structure};

use crate::fields::FieldSizes;
use crate::span::handle;
use crate::{File, Result, Source, Span};
/// A signature, the version, three reserved bytes, and the data's size, first free block and address.
const HEADER: FieldSizes = FieldSizes::new(4 + 1 + 3, 1, 2);

pub(crate) struct LocalHeap<'a, S: ?Sized> {
    pub(crate) header: Span<'a, S>,
    pub(crate) data: Span<'a, S>,
    pub(crate) first_free: u64,
}

handle!(LocalHeap { header });

impl<'a, S: Source + ?Sized> LocalHeap<'a, S> {
    pub(crate) fn open(file: &File<'a, S>, address: u64) -> Result<Self, S> {
        Self::open_with(file, address, |_, size| size)
    }

    /// The same, with what the end of the file leaves of the data.
    pub(crate) fn open_cut(file: &File<'a, S>, address: u64) -> Result<Self, S> {
        Self::open_with(file, address, |data, size| size.min(file.data_size().saturating_sub(data)))
    }

    /// `size_at` gives the size of the data from its address and its stated size.
    #[inline(always)]
    fn open_with(
        file: &File<'a, S>,
        address: u64,
        size_at: impl FnOnce(u64, u64) -> u64,
    ) -> Result<Self, S> {
        let mut buf = [0; HEADER.max()];
        let mut fields = file.fields(address, HEADER, Structure::LocalHeap, &mut buf)?;
        fields.start(*b"HEAP", 0)?;
        let (_reserved, size, first_free) = (fields.take(3), fields.length(), fields.length());
        let data = fields.defined_address()?;
        let data = file.span(data, size_at(data, size), Structure::LocalHeapData)?;
        let header = file.span(address, HEADER.in_file(file), Structure::LocalHeap)?;
        Ok(Self { header, data, first_free })
    }

    /// The name at `offset`, which the field `holder` gave.
    #[inline]
    pub(crate) fn name(&self, offset: u64, holder: Span<'a, S>) -> Result<Span<'a, S>, S> {
        holder.ensure(offset < self.data.len(), Reason::HeapId, offset)?;
        self.data.skip(offset).c_string()
    }
}
