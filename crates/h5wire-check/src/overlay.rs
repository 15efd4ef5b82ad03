//! Cache images and filtered heaps, whose bytes the [`WorkCounter`] serves from elsewhere.

use alloc::vec::Vec;

use h5wire::internal::CHECKSUM_SIZE;
use h5wire::internal::methods::*;
use h5wire::message::FilterPipelineRef;
use h5wire::{Context, Error, Reason, Structure};
use h5wire_file::internal::{Decoders, Overlays};
use h5wire_reader::Source;
use h5wire_reader::internal::{Extent, FilteredBlock, Overlay, Sink};

use crate::checker::Checker;
use crate::ledger::{Ledger, Place};
use crate::meter::{Halt, Step, WorkCounter, zeros};
use crate::text::text;
use crate::{ByteMap, Finding, Region};

type Found = (Vec<Finding>, Option<ByteMap>);

impl Overlay<Halt> for WorkCounter<'_> {
    fn add_cache_image(&self, image: Extent, context: Context) -> Step {
        self.charge(image.len)?;
        self.overlays.add_cache_image(self.read, image, context)
    }

    fn add_block(&self, block: FilteredBlock, context: Context) -> Step<u64> {
        let read = |offset, buf: &mut [u8]| {
            self.spend(buf.len() as u64).and_then(|()| (self.read)(offset, buf))
        };
        let decoders = || {
            let mut pipelines = self.heap_pipelines.take();
            if pipelines.last() != Some(&block.pipeline) {
                pipelines.push(block.pipeline);
            }
            self.heap_pipelines.set(pipelines);
            Decoders::new(self.make_codec.map(|make| make()))
        };
        self.overlays.add_block(&read, decoders, block, context)
    }

    fn stored_block(&self, offset: u64) -> Option<Extent> {
        self.overlays.stored_block(offset)
    }
}

impl Checker<'_, '_> {
    /// libhdf5 loads a plugin for a heap's filter as for a dataset's.
    pub(crate) fn heap_filters(&mut self) -> Step {
        for Extent { offset, len } in self.meter.heap_pipelines.take() {
            let structure = Structure::FilterPipeline;
            let mut message = zeros(len, structure, offset)?;
            self.meter.read_at(offset, &mut message).map_err(h5wire_reader::Error::Device)?;
            let pipeline = FilterPipelineRef::parse(&message, self.file.context().at(offset))?;
            for filter in pipeline.filters().filter(|filter| !filter.id().is_built_in()) {
                let at = (Place { structure, offset, size: len }, None);
                self.plugin(|all| &mut all.plugin_filters, at, filter.id().0, text(filter.name()))?;
            }
        }
        Ok(())
    }
}

/// Claims the cache image, once all else is claimed, and holds its entries against the rest.
///
/// libhdf5 takes an entry only in place of a whole structure that starts at its address. One that
/// covers anything else would show this check other bytes than libhdf5 reads.
pub(crate) fn judge_cache_image(overlays: &Overlays, ledger: &mut Ledger) {
    let Some((image, entries)) = overlays.cache_image() else { return };
    ledger.claim(Structure::CacheImage, image.offset, image.len);
    // It covers those of the entries, so it comes behind them.
    let covered = image.len.saturating_sub(CHECKSUM_SIZE.into());
    ledger.checksum(image.offset.saturating_add(covered), image.offset, covered);
    overlays.cache_image_damage().into_iter().for_each(|damage| ledger.fault(damage));
    for entry in entries {
        let end = entry.offset.saturating_add(entry.len);
        let misfit = ledger.regions_in(entry.offset..end).find(|region| !stands_for(entry, region));
        if let Some(&Region { offset, .. }) = misfit {
            ledger.fault(
                Error::new(Structure::CacheImage, Reason::Overlap, entry.offset).with(offset),
            );
        }
    }
}

fn stands_for(entry: Extent, region: &Region) -> bool {
    match region.structure {
        Structure::Superblock
        | Structure::CacheImage
        | Structure::ContiguousData
        | Structure::DataChunk
        | Structure::HeapHugeObject => false,
        // The superblock's extension is read before the image.
        Structure::ObjectHeader if region.object_address.is_none() => false,
        // An array's pages are entries of their own, and a local heap can be one with its data.
        Structure::FixedArrayBlock | Structure::ExtensibleArrayBlock => true,
        Structure::LocalHeapData => entry.offset <= region.offset,
        _ => entry.offset == region.offset,
    }
}

/// Points what was found in an overlay at the bytes that the file has for it.
pub(crate) fn relocated(overlays: &Overlays, (mut findings, mut map): Found) -> Found {
    let in_image = |offset| overlays.place_in_image(offset).unwrap_or(offset);
    for finding in &mut findings {
        if let Some(Extent { offset, len }) = overlays.stored_block(finding.offset) {
            (finding.offset, finding.size) = (offset, len);
        }
        finding.offset = in_image(finding.offset);
    }
    for checksum in map.iter_mut().flat_map(|map| &mut map.checksums) {
        checksum.offset = in_image(checksum.offset);
        checksum.covered_offset = in_image(checksum.covered_offset);
    }
    (findings, map)
}
