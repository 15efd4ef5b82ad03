//! Repair of the Fletcher-32 checksums that data chunks end with.

use std::collections::BTreeSet;
use std::ops::Range;

use h5wire::internal::{Checked, checked};
use h5wire::message::FilterId;
use h5wire::{Context, Structure};
use h5wire_check::{ByteMap, Region};
use h5wire_reader::internal::fletcher32;
use h5wire_reader::{DataChunk, File};

use crate::filters;

pub(super) fn repair(image: &mut [u8], map: &ByteMap) -> usize {
    let changes = summed_chunks(image, map).into_iter().filter_map(|chunk| {
        let (data, stored) = image.get_mut(chunk)?.split_last_chunk_mut()?;
        (!filters::is_fletcher32_of(data, *stored))
            .then(|| *stored = fletcher32(data).to_le_bytes())
    });
    changes.count()
}

/// The data chunks whose last filter was Fletcher-32, and that overlap no other structure.
fn summed_chunks(image: &[u8], map: &ByteMap) -> Vec<Range<usize>> {
    let Ok(file) = File::open_with(image, Context::default().with_checksums(false)) else {
        return Vec::new();
    };
    let holds_chunks = |region: &&Region| region.structure == Structure::DataChunk;
    let owners = map.regions.iter().filter(holds_chunks).filter_map(|region| region.object_address);
    // Disjoint chunks fit the file, so this only ends the work on those that overlap.
    let mut bytes_left = checked(image.len());
    let mut ranges = Vec::new();
    for owner in owners.collect::<BTreeSet<_>>() {
        let Ok(dataset) = file.object_at(owner).and_then(|object| object.dataset()) else {
            continue;
        };
        let ids: Vec<_> = dataset.filters().flatten().map(|filter| filter.id()).collect();
        let chunks = ids.contains(&FilterId::FLETCHER32).then(|| dataset.chunks());
        for chunk in chunks.into_iter().flatten().flatten().flatten() {
            let (start, end) = (checked(chunk.span().offset()), end_of(chunk));
            bytes_left = bytes_left - chunk.span().len();
            if bytes_left.get().is_none() {
                return ranges;
            }
            let last = filters::applied(&ids, chunk.skipped_filters()).pop();
            if last == Some(&FilterId::FLETCHER32) && owns(map, owner, chunk) {
                ranges.extend(start.to().zip(end.to()).map(|(start, end)| start..end));
            }
        }
    }
    ranges
}

fn end_of(chunk: DataChunk<'_>) -> Checked {
    checked(chunk.span().offset()) + chunk.span().len()
}

fn owns(map: &ByteMap, owner: u64, chunk: DataChunk<'_>) -> bool {
    let count = map.regions.partition_point(|region| region.offset <= chunk.span().offset());
    map.regions.get(..count).and_then(<[Region]>::last).is_some_and(|region| {
        (region.structure, region.object_address) == (Structure::DataChunk, Some(owner))
            && (checked(region.offset) + region.size - end_of(chunk)).get().is_some()
    })
}
