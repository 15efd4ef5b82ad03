//! Reading a box of an open `f32` dataset of rank 2.

use std::cell::RefCell;

use anyhow::Result;
use h5wire::selection::{Axis, SelectionRef};
use h5wire_reader::{Decoder, File, Inflater};
use hdf5_reader::{SliceInfo, SliceInfoElem};
use zerocopy::IntoBytes;

use super::crc32;
use crate::race::{HDF5_PURE, HDF5_READER, Outcome, RUST_HDF5, Race, Track, Who};

/// Its start and its size.
pub const SLAB: ([u64; 2], [u64; 2]) = ([500, 400], [64, 64]);

/// The output buffer that all contenders share.
pub struct Buffer(RefCell<Vec<f32>>);

impl Buffer {
    pub fn new(count: [u64; 2]) -> Self {
        Self(RefCell::new(vec![f32::NAN; (count[0] * count[1]) as usize]))
    }

    pub fn enter<'a>(
        &'a self,
        race: &mut Race<'a>,
        who: Who,
        mut read: impl FnMut(&mut [f32]) -> Result<()> + 'a,
    ) -> Result<()> {
        self.0.borrow_mut().fill(f32::NAN);
        let work = move || read(&mut self.0.borrow_mut());
        race.enter_with(who, work, |()| Ok(crc32(self.0.borrow().as_bytes())))
    }
}

/// Enters the contenders that can read any box into the caller's buffer.
fn box_readers<'a>(
    track: &'a Track,
    buffer: &'a Buffer,
    start: [u64; 2],
    count: [u64; 2],
) -> Result<Race<'a>> {
    let mut race = track.race();
    let dataset = File::open(&track.image[..])?.dataset("data")?;
    let (mut scratch, mut inflater) = (vec![0; dataset.scratch_size()?], Inflater::new());
    buffer.enter(&mut race, Who::H5wire, move |out| {
        let axes = [0, 1].map(|axis| Axis::range(start[axis]..start[axis] + count[axis]));
        let mut decoder = Decoder::new(&mut scratch).with_inflater(&mut inflater);
        dataset.read_numbers(SelectionRef::regular(&axes)?, &mut decoder, out)?;
        Ok(())
    })?;
    let file = rust_hdf5::H5File::open(&track.path)?;
    let dataset = file.dataset("data")?;
    buffer.enter(&mut race, RUST_HDF5, move |out| {
        let _open = &file;
        Ok(dataset.read_slice_into(out, &start, &count)?)
    })?;
    if let Some(libhdf5) = track.libhdf5 {
        let dataset = libhdf5.open(&track.path)?.dataset("data")?;
        buffer.enter(&mut race, Who::Libhdf5, move |out| dataset.read(start, count, out))?;
    }
    Ok(race)
}

pub fn hdf5_reader_slab(dataset: &hdf5_reader::Dataset) -> Result<Vec<f32>> {
    let side = |axis: usize| (SLAB.0[axis], SLAB.0[axis] + SLAB.1[axis]);
    let sides = [0, 1].map(side).map(|(start, end)| SliceInfoElem::Slice { start, end, step: 1 });
    let array = dataset.read_slice(&SliceInfo { selections: sides.to_vec() })?;
    Ok(array.into_raw_vec_and_offset().0)
}

pub fn whole_shape(track: &Track) -> Result<[u64; 2]> {
    Ok(File::open(&track.image[..])?.object("data")?.shape()?[..].try_into()?)
}

pub fn slab(track: &Track) -> Result<Vec<Outcome>> {
    let buffer = Buffer::new(SLAB.1);
    let mut race = box_readers(track, &buffer, SLAB.0, SLAB.1)?;
    // With its cache of decoded chunks on, a repeated read would not touch the file.
    let dataset = hdf5_reader::Hdf5File::from_bytes(&track.image)?.dataset("data")?;
    let work = move || hdf5_reader_slab(&dataset);
    race.enter_with(HDF5_READER, work, |values| Ok(crc32(values.as_bytes())))?;
    race.run()
}

pub fn whole(track: &Track) -> Result<Vec<Outcome>> {
    let count = whole_shape(track)?;
    let buffer = Buffer::new(count);
    let mut race = box_readers(track, &buffer, [0, 0], count)?;

    let in_memory = hdf5_pure::File::from_bytes(track.image.clone())?;
    let work = move || Ok(in_memory.dataset("data")?.read_raw()?);
    race.enter_with(HDF5_PURE, work, |bytes| Ok(crc32(&bytes)))?;
    race.run()
}
