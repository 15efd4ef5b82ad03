//! The source of an open [`File`](crate::File), with its overlays.

use alloc::boxed::Box;

use h5wire::Context;
use h5wire_reader::Source;
use h5wire_reader::internal::{Extent, FilteredBlock, Overlay};

use super::{Outcome, Overlays};
use crate::Options;

pub(crate) struct Overlaid<S: ?Sized> {
    source: Box<S>,
    overlays: Overlays,
    options: Options,
}

impl<S: Source + ?Sized> Overlaid<S> {
    pub(crate) fn new(source: Box<S>, options: Options) -> Self {
        Self { overlays: Overlays::new(source.size(), options.memory_limit), source, options }
    }

    fn read(&self) -> impl Fn(u64, &mut [u8]) -> Result<(), S::Error> {
        |offset, buf| self.source.read_at(offset, buf)
    }
}

impl<S: Source + ?Sized> Source for Overlaid<S> {
    type Error = S::Error;

    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> Result<(), S::Error> {
        match self.overlays.is_clear(offset) {
            true => self.source.read_at(offset, buf),
            false => self.overlays.read_at(&self.read(), offset, buf),
        }
    }

    fn lend(&self, offset: u64, len: usize) -> Option<&[u8]> {
        match self.overlays.is_clear(offset) {
            true => self.source.lend(offset, len),
            false => self.overlays.lend(offset, len),
        }
    }

    fn prefetch(&self) -> Option<&dyn h5wire_reader::internal::Prefetch> {
        self.source.prefetch()
    }

    fn overlay(&self) -> Option<&dyn Overlay<S::Error>> {
        Some(self)
    }
}

impl<S: Source + ?Sized> Overlay<S::Error> for Overlaid<S> {
    fn add_cache_image(&self, image: Extent, context: Context) -> Outcome<(), S::Error> {
        self.overlays.add_cache_image(&self.read(), image, context)?;
        self.overlays.cache_image_damage().map_or(Ok(()), |damage| Err(damage.into()))
    }

    fn add_block(&self, block: FilteredBlock, context: Context) -> Outcome<u64, S::Error> {
        self.overlays.add_block(&self.read(), || self.options.decoders(), block, context)
    }

    fn stored_block(&self, offset: u64) -> Option<Extent> {
        self.overlays.stored_block(offset)
    }
}
