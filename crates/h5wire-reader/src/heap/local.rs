//! Local heaps, which hold names: section III.D of the specification.

use h5wire::{Reason, Structure};

use crate::span::handle;
use crate::{File, Result, Source, Span};

pub(crate) struct LocalHeap<'a, S: ?Sized> {
    pub(crate) header: Span<'a, S>,
    pub(crate) data: Span<'a, S>,
    pub(crate) first_free: u64,
}

handle!(LocalHeap { header });

impl<'a, S: Source + ?Sized> LocalHeap<'a, S> {
    pub(crate) fn open(file: &File<'a, S>, address: u64) -> Result<Self, S> {
        let mut buf = [0; 32];
        let mut fields = file.fields(address, Structure::LocalHeap, &mut buf)?;
        fields.start(*b"HEAP", 0)?;
        let (_reserved, size, first_free) = (fields.take(3)?, fields.length()?, fields.length()?);
        let data = file.span(fields.defined_address()?, size, Structure::LocalHeapData)?;
        let header = file.span(address, fields.position(), Structure::LocalHeap)?;
        Ok(Self { header, data, first_free })
    }

    /// The name at `offset`, which the field `holder` gave.
    #[inline]
    pub(crate) fn name(&self, offset: u64, holder: Span<'a, S>) -> Result<Span<'a, S>, S> {
        holder.ensure(offset < self.data.len(), Reason::HeapId, offset)?;
        self.data.skip(offset).c_string()
    }
}
