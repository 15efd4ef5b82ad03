//! Listing the stored data chunks of a dataset of rank 2.

use anyhow::{Context, Result, bail};
use h5wire::message::{ChunkIndex, StorageRef};
use h5wire_reader::{File, FileSource, Source};
use hdf5_reader::fixed_array::collect_fixed_array_chunk_entries;
use rustyhdf5_format::chunked_read::collect_chunk_info;

use super::walk::mapped;
use crate::race::{HDF5_PURE, HDF5_READER, Outcome, RUSTYHDF5, Track, Who};

const CHUNK_SHAPE: [u32; 2] = [2, 2];

fn digest(start: &[u64], address: u64) -> u64 {
    (start[0] * 1000 + start[1]) ^ address
}

fn h5wire_list<S>(source: &S) -> Result<u64>
where
    S: Source<Error: std::error::Error + Send + Sync + 'static> + ?Sized,
{
    let (dataset, mut sum) = (File::open(source)?.dataset("data")?, 0);
    let mut chunks = dataset.chunks()?;
    while let Some(chunk) = chunks.try_next()? {
        sum += digest(chunks.start(), chunk.span().offset());
    }
    Ok(sum)
}

fn hdf5_pure_list(file: &hdf5_pure::File) -> Result<u64> {
    let chunks = file.dataset("data")?.chunks()?;
    Ok(chunks.iter().map(|chunk| digest(&chunk.offset, chunk.address)).sum())
}

type ReadIndex = Box<dyn Fn(&[u8]) -> Result<u64>>;

/// The peer that reads this kind of index from memory. It is told where the index is.
fn index_reader(track: &Track) -> Result<(Who, ReadIndex)> {
    let dataset = File::open(&track.image[..])?.object("data")?;
    let StorageRef::Chunked(chunked) = dataset.layout(&mut [])?.storage() else {
        bail!("not chunked")
    };
    let (index, shape) = (chunked.address().context("no index")?, dataset.shape()?);
    let who = if chunked.index() == ChunkIndex::BTree1 { RUSTYHDF5 } else { HDF5_READER };
    let read = move |image: &[u8]| {
        Ok(if who == RUSTYHDF5 {
            let chunks = collect_chunk_info(image, index, shape.len() + 1, 8, 8)?;
            chunks.iter().map(|chunk| digest(&chunk.offsets, chunk.address)).sum()
        } else {
            let chunks =
                collect_fixed_array_chunk_entries(image, index, 8, 8, &shape, &CHUNK_SHAPE, None)?;
            chunks.iter().map(|chunk| digest(&chunk.offsets, chunk.address)).sum()
        })
    };
    Ok((who, Box::new(read)))
}

pub fn list(track: &Track) -> Result<Vec<Outcome>> {
    let (mut race, (who, read)) = (track.race(), index_reader(track)?);
    race.enter(Who::H5wire, || h5wire_list(&track.image[..]))?;
    race.enter(who, move || read(&track.image))?;
    let in_memory = hdf5_pure::File::from_bytes(track.image.clone())?;
    race.enter(HDF5_PURE, move || hdf5_pure_list(&in_memory))?;
    race.run()
}

pub fn list_path(track: &Track) -> Result<Vec<Outcome>> {
    let (mut race, (who, read)) = (track.race(), index_reader(track)?);
    race.enter(Who::H5wire, || h5wire_list(&FileSource::open(&track.path)?))?;
    race.enter(who, move || read(&mapped(track)?))?;
    race.enter(HDF5_PURE, || hdf5_pure_list(&hdf5_pure::File::open(&track.path)?))?;
    if let Some(libhdf5) = track.libhdf5 {
        race.enter(Who::Libhdf5, || {
            let (dataset, mut sum) = (libhdf5.open(&track.path)?.dataset("data")?, 0);
            dataset.each_chunk(|start, address, _size| sum += digest(&start, address))?;
            Ok(sum)
        })?;
    }
    race.run()
}
