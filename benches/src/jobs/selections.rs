//! Decoding, visiting and encoding selections that `H5Sencode2` wrote.

use std::hint::black_box;

use anyhow::{Result, bail};
use h5wire::Context;
use h5wire::message::DataspaceRef;
use h5wire::selection::{Form, SelectionRef};
use rust_hdf5::format::selection::{Hyperslab as PeerHyperslab, Selection as PeerSelection};

use super::crc32;
use crate::race::{Outcome, RUST_HDF5, Track, Who};

/// The extent and the selection in an encoded dataspace.
pub fn unwrap_envelope(image: &[u8]) -> Result<(Vec<u64>, &[u8])> {
    let [_kind, _version, _length_size, a, b, c, d, rest @ ..] = image else { bail!("truncated") };
    let (extent, selection) = rest.split_at(u32::from_le_bytes([*a, *b, *c, *d]) as usize);
    Ok((DataspaceRef::parse(extent, Context::default())?.dims().iter().collect(), selection))
}

fn parse(bytes: &[u8]) -> Result<SelectionRef<'_>> {
    Ok(SelectionRef::parse(black_box(bytes), Context::default())?)
}

pub fn decode(track: &Track) -> Result<Vec<Outcome>> {
    let (_, bytes) = unwrap_envelope(&track.image)?;
    let mut race = track.race();
    race.enter(Who::H5wire, || match black_box(parse(bytes)?).form() {
        Form::Blocks(blocks) => Ok(blocks.len() as u64),
        _ => bail!("not a block list"),
    })?;
    race.enter(RUST_HDF5, || match PeerSelection::decode(black_box(bytes))?.0 {
        PeerSelection::Hyperslab { form: PeerHyperslab::Blocks(list), .. } => Ok(list.len() as u64),
        _ => bail!("not a block list"),
    })?;
    if let Some(libhdf5) = track.libhdf5 {
        race.enter(Who::Libhdf5, || libhdf5.decode_space(&track.image)?.block_count())?;
    }
    race.run()
}

/// Adds up the offset of every element in a run. `black_box` keeps the sum from a closed form.
fn visit_run(start: u64, len: u64) -> u64 {
    (start..start + len).map(black_box).sum()
}

fn peer_visit(selection: &PeerSelection, dims: &[u64]) -> Result<u64> {
    let offset = |x, y, z| (x * dims[1] + y) * dims[2] + z;
    if let PeerSelection::Points(list) = selection {
        return Ok(list.points.iter().map(|p| visit_run(offset(p[0], p[1], p[2]), 1)).sum());
    }
    let mut sum = 0;
    for (start, count) in selection.to_boxes(dims)? {
        for x in start[0]..start[0] + count[0] {
            for y in start[1]..start[1] + count[1] {
                sum += visit_run(offset(x, y, start[2]), count[2]);
            }
        }
    }
    Ok(sum)
}

/// Decodes a selection of rank 3 and visits each of its elements.
pub fn visit(track: &Track) -> Result<Vec<Outcome>> {
    let (dims, bytes) = unwrap_envelope(&track.image)?;
    let mut race = track.race();
    race.enter(Who::H5wire, || {
        Ok(parse(bytes)?.runs(&dims[..])?.map(|run| visit_run(run.start, run.len)).sum())
    })?;
    race.enter(RUST_HDF5, || peer_visit(&PeerSelection::decode(black_box(bytes))?.0, &dims))?;
    if let Some(libhdf5) = track.libhdf5 {
        race.enter(Who::Libhdf5, || {
            let mut sum = 0;
            libhdf5.decode_space(&track.image)?.each_run(|at, len| sum += visit_run(at, len))?;
            Ok(sum)
        })?;
    }
    race.run()
}

pub fn digest(start: u64, len: u64) -> u64 {
    black_box(start * 3 + len)
}

pub fn boxes(track: &Track) -> Result<Vec<Outcome>> {
    let (dims, bytes) = unwrap_envelope(&track.image)?;
    let (ours, theirs) = (parse(bytes)?, PeerSelection::decode(bytes)?.0);
    let mut race = track.race();
    race.enter(Who::H5wire, || {
        let sides = black_box(ours).boxes(&dims[..])?.flat_map(|each| each.sides());
        Ok(sides.map(|side| digest(side.start, side.len)).sum())
    })?;
    race.enter(RUST_HDF5, || {
        let boxes = black_box(&theirs).to_boxes(&dims)?;
        let sides = boxes.iter().flat_map(|(starts, counts)| starts.iter().zip(counts));
        Ok(sides.map(|(&start, &len)| digest(start, len)).sum())
    })?;
    race.run()
}

pub fn runs(track: &Track) -> Result<Vec<Outcome>> {
    let (dims, bytes) = unwrap_envelope(&track.image)?;
    let ours = parse(bytes)?;
    let mut race = track.race();
    race.enter(Who::H5wire, || {
        Ok(black_box(ours).runs(&dims[..])?.map(|run| digest(run.start, run.len)).sum())
    })?;
    if let Some(libhdf5) = track.libhdf5 {
        let space = libhdf5.decode_space(&track.image)?;
        race.enter(Who::Libhdf5, move || {
            let mut sum = 0;
            space.each_run(|start, len| sum += digest(start, len))?;
            Ok(sum)
        })?;
    }
    race.run()
}

/// Encodes a regular hyperslab as version 1, which lists every block.
pub fn encode(track: &Track) -> Result<Vec<Outcome>> {
    let (_, bytes) = unwrap_envelope(&track.image)?;
    let ours = h5wire_alloc::Selection::decode(bytes)?.0;
    let theirs = PeerSelection::decode(bytes)?.0;
    let mut race = track.race();
    race.enter_with(Who::H5wire, || Ok(black_box(&ours).encode()?), |bytes| Ok(crc32(&bytes)))?;
    race.enter_with(RUST_HDF5, || Ok(black_box(&theirs).encode()?), |bytes| Ok(crc32(&bytes)))?;
    if let Some(libhdf5) = track.libhdf5 {
        let space = libhdf5.decode_space(&track.image)?;
        let work = move || space.encode_space();
        race.enter_with(Who::Libhdf5, work, |image| Ok(crc32(unwrap_envelope(&image)?.1)))?;
    }
    race.run()
}
