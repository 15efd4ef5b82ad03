//! Listing the stored data chunks of a dataset of rank 2.

use anyhow::{Context, Result, bail};
use h5wire::message::{ChunkIndex, StorageRef};
use h5wire_reader::File;
use hdf5_reader::fixed_array::collect_fixed_array_chunk_entries;
use rustyhdf5_format::chunked_read::collect_chunk_info;

use crate::race::{HDF5_PURE, HDF5_READER, Outcome, RUSTYHDF5, Track, Who};

const CHUNK_SHAPE: [u32; 2] = [2, 2];

fn digest(start: &[u64], address: u64) -> u64 {
    (start[0] * 1000 + start[1]) ^ address
}

pub fn list(track: &Track) -> Result<Vec<Outcome>> {
    let image = &track.image[..];
    let dataset = File::open(image)?.object("data")?;
    let StorageRef::Chunked(chunked) = dataset.layout(&mut [])?.storage() else {
        bail!("not chunked")
    };
    let (index, shape) = (chunked.address().context("no index")?, dataset.shape()?);

    let mut race = track.race();
    race.enter(Who::H5wire, || {
        let (dataset, mut sum) = (dataset.dataset()?, 0);
        let mut chunks = dataset.chunks()?;
        while let Some(chunk) = chunks.try_next()? {
            sum += digest(chunks.start(), chunk.span().offset());
        }
        Ok(sum)
    })?;
    if chunked.index() == ChunkIndex::BTree1 {
        race.enter(RUSTYHDF5, || {
            let chunks = collect_chunk_info(image, index, shape.len() + 1, 8, 8)?;
            Ok(chunks.iter().map(|chunk| digest(&chunk.offsets, chunk.address)).sum())
        })?;
    } else {
        race.enter(HDF5_READER, || {
            let chunks =
                collect_fixed_array_chunk_entries(image, index, 8, 8, &shape, &CHUNK_SHAPE, None)?;
            Ok(chunks.iter().map(|chunk| digest(&chunk.offsets, chunk.address)).sum())
        })?;
    }
    let in_memory = hdf5_pure::File::from_bytes(track.image.clone())?;
    race.enter(HDF5_PURE, move || {
        let chunks = in_memory.dataset("data")?.chunks()?;
        Ok(chunks.iter().map(|chunk| digest(&chunk.offset, chunk.address)).sum())
    })?;
    if let Some(libhdf5) = track.libhdf5 {
        let dataset = libhdf5.open(&track.path)?.dataset("data")?;
        race.enter(Who::Libhdf5, move || {
            let mut sum = 0;
            dataset.each_chunk(|start, address, _size| sum += digest(&start, address))?;
            Ok(sum)
        })?;
    }
    race.run()
}
