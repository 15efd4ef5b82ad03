//! Parsing and encoding one dataset's object header.

use std::hint::black_box;

use anyhow::{Context as _, Result, ensure};
use h5wire::Context;
use h5wire::header::ObjectHeaderRef;
use h5wire::message::MessageKind;
use h5wire_alloc::{FormatContext, ObjectFormat, ObjectHeader};
use rust_hdf5::format as peer;
use rust_hdf5::format::object_header::ObjectHeader as PeerHeader;

use super::crc32;
use crate::race::{Outcome, RUST_HDF5, RUSTYHDF5, Track, Who};

/// Small enough that the header needs a continuation.
const FIRST_CHUNK_CAPACITY: usize = 110;
const CONTINUATION_ADDRESS: usize = 4096;

fn header_bytes<'a>(track: &'a Track) -> Result<&'a [u8]> {
    let dataset = h5wire_reader::File::open(&track.image[..])?.object("data")?;
    ensure!(dataset.header_chunks().count() == 1, "rust-hdf5 decodes only the first header chunk");
    Ok(&track.image[dataset.address() as usize..][..dataset.header_size() as usize])
}

/// Leaves out the messages that only shape the header, which some contenders drop.
fn digest(kind: u16, body: &[u8]) -> u64 {
    let is_filler = [MessageKind::NIL, MessageKind::CONTINUATION].contains(&MessageKind(kind));
    if is_filler { 0 } else { u64::from(kind) << 16 | body.len() as u64 }
}

pub fn parse(track: &Track) -> Result<Vec<Outcome>> {
    let bytes = header_bytes(track)?;
    let ours = || {
        let header = ObjectHeaderRef::parse(black_box(bytes), Context::default())?;
        Ok(header.first_chunk().messages().map(|m| digest(m.kind().0, m.body())).sum())
    };
    let mut race = track.race();
    race.enter(Who::H5wire, ours)?;
    race.enter(RUSTYHDF5, || {
        let header =
            rustyhdf5_format::object_header::ObjectHeader::parse(black_box(bytes), 0, 8, 8)?;
        Ok(header.messages.iter().map(|m| digest(m.msg_type.to_u16(), &m.data)).sum())
    })?;
    race.enter(RUST_HDF5, || {
        let (header, _) = PeerHeader::decode_any(black_box(bytes))?;
        Ok(header.messages.iter().map(|m| digest(m.msg_type, &m.data)).sum())
    })?;
    if let Some((covered, stored)) = bytes.split_last_chunk().filter(|_| bytes.starts_with(b"OHDR"))
    {
        let hash = move || Ok(h5wire::lookup3(black_box(covered)));
        race.enter_with(Who::Aside("lookup3 alone"), hash, |computed| {
            ensure!(computed == u32::from_le_bytes(*stored));
            ours()
        })?;
    }
    race.run()
}

/// The header in both owned forms, without the padding that the two treat differently.
fn owned(track: &Track) -> Result<(ObjectHeader, PeerHeader)> {
    let bytes = header_bytes(track)?;
    let (mut ours, mut theirs) = (ObjectHeader::decode(bytes)?.0, PeerHeader::decode(bytes)?.0);
    ours.messages.retain(|message| message.msg_type != MessageKind::NIL.0);
    theirs.messages.retain(|message| message.msg_type != MessageKind::NIL.0);
    Ok((ours, theirs))
}

pub fn encode(track: &Track) -> Result<Vec<Outcome>> {
    let (ours, theirs) = owned(track)?;
    let mut race = track.race();
    race.enter_with(Who::H5wire, || Ok(black_box(&ours).encode()?), |bytes| Ok(crc32(&bytes)))?;
    race.enter_with(RUST_HDF5, || Ok(black_box(&theirs).encode()?), |bytes| Ok(crc32(&bytes)))?;
    race.run()
}

/// Lays the two header chunks out as a file, and reads the messages back.
fn digest_chunks((mut image, continuation): (Vec<u8>, Option<Vec<u8>>)) -> Result<u64> {
    image.resize(CONTINUATION_ADDRESS, 0);
    image.extend(continuation.context("the header was not split")?);
    let header = ObjectHeaderRef::parse(&image, Context::default())?;
    let chunks = header.chunks(image.len() as u64, |_| image.get(CONTINUATION_ADDRESS..));
    let whole = ObjectHeader::from_chunks(header.prefix(), chunks)?;
    Ok(whole.messages.iter().map(|m| digest(m.msg_type, &m.data)).sum())
}

pub fn split(track: &Track) -> Result<Vec<Outcome>> {
    let (ours, theirs) = owned(track)?;
    let (capacity, address) = (FIRST_CHUNK_CAPACITY, CONTINUATION_ADDRESS as u64);
    let mut race = track.race();
    let work = || {
        let (format, context) = (ObjectFormat::Modern, FormatContext::default_v3());
        let plan = black_box(&ours).plan_chunks(format, capacity, &context)?;
        Ok(ours.encode_chunked(&plan, format, &context, address, 1)?)
    };
    race.enter_with(Who::H5wire, work, digest_chunks)?;
    let work = || {
        let (format, context) = (peer::ObjectFormat::Modern, peer::FormatContext::default_v3());
        let plan = black_box(&theirs).plan_chunks(format, capacity, &context)?;
        Ok(theirs.encode_chunked(&plan, format, &context, address, 1)?)
    };
    race.enter_with(RUST_HDF5, work, digest_chunks)?;
    race.run()
}
