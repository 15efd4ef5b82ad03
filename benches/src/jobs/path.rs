//! Reading data, where each run opens the file by its path.

use std::path::Path;

use anyhow::{Result, ensure};
use h5wire_check::{Options, Validator};
use h5wire_file::{FromElements, PackedStrings};
use h5wire_reader::FileSource;
use zerocopy::IntoBytes;

use super::crc32;
use super::data::{Buffer, SLAB, hdf5_reader_slab, whole_shape};
use crate::race::{HDF5_PURE, HDF5_READER, ONE_THREAD, Outcome, RUST_HDF5, Race, Track, Who};

fn read(path: &Path, threads: usize, slice: &str, out: &mut [f32]) -> Result<()> {
    let file = h5wire_file::Options::new().threads(threads).open(path)?;
    Ok(file.dataset("data")?.slice(slice)?.read_into(out)?)
}

/// Enters the contenders that can read any box into the caller's buffer.
fn box_readers<'a>(
    track: &'a Track,
    buffer: &'a Buffer,
    (start, count): ([u64; 2], [u64; 2]),
) -> Result<Race<'a>> {
    let (path, mut race) = (&track.path, track.race());
    let slice =
        [0, 1].map(|axis| format!("{}:{}", start[axis], start[axis] + count[axis])).join(",");
    buffer.enter(&mut race, Who::H5wire, move |out| read(path, 0, &slice, out))?;
    buffer.enter(&mut race, RUST_HDF5, move |out| {
        Ok(rust_hdf5::H5File::open(path)?.dataset("data")?.read_slice_into(out, &start, &count)?)
    })?;
    if let Some(libhdf5) = track.libhdf5 {
        let work = move |out: &mut _| libhdf5.open(path)?.dataset("data")?.read(start, count, out);
        buffer.enter(&mut race, Who::Libhdf5, work)?;
    }
    Ok(race)
}

pub fn slab(track: &Track) -> Result<Vec<Outcome>> {
    let buffer = Buffer::new(SLAB.1);
    let mut race = box_readers(track, &buffer, SLAB)?;
    let work = || hdf5_reader_slab(&hdf5_reader::Hdf5File::open(&track.path)?.dataset("data")?);
    race.enter_with(HDF5_READER, work, |values| Ok(crc32(values.as_bytes())))?;
    race.run()
}

pub fn whole(track: &Track) -> Result<Vec<Outcome>> {
    let count = whole_shape(track)?;
    let buffer = Buffer::new(count);
    let mut race = box_readers(track, &buffer, ([0, 0], count))?;
    buffer.enter(&mut race, ONE_THREAD, |out| read(&track.path, 1, "", out))?;
    let work = || Ok(hdf5_pure::File::open_streaming(&track.path)?.dataset("data")?.read_raw()?);
    race.enter_with(HDF5_PURE, work, |bytes| Ok(crc32(&bytes)))?;
    let work = || {
        Ok(hdf5_reader::Hdf5File::open(&track.path)?
            .dataset("data")?
            .read_array_parallel::<f32>()?)
    };
    race.enter_with(HDF5_READER, work, |array| {
        Ok(crc32(array.into_raw_vec_and_offset().0.as_bytes()))
    })?;
    race.run()
}

/// The other libraries have no such check, so it is held against h5wire's own read.
pub fn deep_check(track: &Track) -> Result<Vec<Outcome>> {
    let check = |threads| {
        let mut options = Options::default();
        options.deep = true;
        let source = FileSource::open(&track.path)?;
        let report = Validator::new(options).threads(threads).check(&source)?;
        ensure!(report.valid && report.coverage.verified.datasets == 1);
        Ok(report.inventory.declared_bytes)
    };
    let mut out = vec![0f32; whole_shape(track)?.iter().product::<u64>() as usize];
    let mut race = track.race();
    race.enter(Who::H5wire, move || check(0))?;
    race.enter(ONE_THREAD, move || check(1))?;
    race.enter(Who::Peer("h5wire's read"), || {
        read(&track.path, 0, "", &mut out).map(|()| out.as_bytes().len() as u64)
    })?;
    race.run()
}

/// As the other readers give them: each string is an allocation.
pub fn owned_strings(track: &Track) -> Result<Vec<Outcome>> {
    strings(track, |strings: Vec<String>| strings.concat())
}

pub fn packed_strings(track: &Track) -> Result<Vec<Outcome>> {
    strings(track, |strings: PackedStrings| strings.iter().collect())
}

/// The strings are freed within the run.
fn strings<T: FromElements + 'static>(
    track: &Track,
    join: fn(T) -> String,
) -> Result<Vec<Outcome>> {
    let digest = |strings: Vec<String>| Ok(crc32(strings.concat().as_bytes()));
    let (path, mut race) = (&track.path, track.race());
    let work = || Ok(h5wire_file::open(path)?.dataset("data")?.read()?);
    race.enter_with(Who::H5wire, work, move |strings| Ok(crc32(join(strings).as_bytes())))?;
    let work = || Ok(rust_hdf5::H5File::open(path)?.dataset("data")?.read_vlen_strings()?);
    race.enter_with(RUST_HDF5, work, digest)?;
    let work = || Ok(hdf5_pure::File::open(path)?.dataset("data")?.read_string()?);
    race.enter_with(HDF5_PURE, work, digest)?;
    let work = || Ok(hdf5_reader::Hdf5File::open(path)?.dataset("data")?.read_strings()?);
    race.enter_with(HDF5_READER, work, digest)?;
    if let Some(libhdf5) = track.libhdf5 {
        let work = || libhdf5.open(path)?.dataset("data")?.read_strings();
        race.enter_with(Who::Libhdf5, work, |strings| Ok(crc32(&strings.concat())))?;
    }
    race.run()
}
