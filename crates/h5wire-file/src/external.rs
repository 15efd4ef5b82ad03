//! Elements that lie as they are in other places than the reader can reach: in raw files, or in
//! a range that the end of the file cuts.

use alloc::boxed::Box;
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::message::MessageKind;
use h5wire::selection::SelectionRef;
use h5wire::{Reason, Structure};
use h5wire_reader::internal::methods::*;

use crate::device::Device;
use crate::memory::bytes;
use crate::read::copies::part_mut;
use crate::{Dataset, Error, ErrorKind, Result, Text};

/// A part of a dataset's bytes, in a raw file.
struct Segment {
    name: Text,
    offset: u64,
    /// Where the part starts and ends among the dataset's bytes.
    start: u64,
    end: u64,
}

/// Shows `each` the position of each run of selected bytes, and its place in `out`.
pub(crate) fn each_run(
    dataset: &Dataset,
    selection: SelectionRef<'_>,
    mut out: &mut [u8],
    mut each: impl FnMut(u64, &mut [u8]) -> Result<()>,
) -> Result<()> {
    let bytes = |count: u64| checked(count) * dataset.datatype().size();
    for run in selection.runs(dataset.shape())? {
        let target = bytes(run.len).to().and_then(|len: usize| out.split_off_mut(..len));
        let too_far = || Error::new(ErrorKind::LimitExceeded, "a position does not fit in 64 bits");
        each(bytes(run.start).get().ok_or_else(too_far)?, target.ok_or_else(too_far)?)?;
    }
    Ok(())
}

/// A segment can end inside an element, and a raw file that ends early reads as zeros.
pub(crate) fn read_into(
    dataset: &Dataset,
    selection: SelectionRef<'_>,
    out: &mut [u8],
) -> Result<()> {
    let (segments, too_few) = segments(dataset)?;
    let mut open: Option<(&Text, Box<Device>)> = None;
    each_run(dataset, selection, out, |mut position, mut target| {
        while !target.is_empty() {
            let segment = segments.get(segments.partition_point(|it| it.end <= position));
            let Segment { name, offset, start, end } = segment.ok_or(too_few)?;
            let (_, raw) = match open.take().filter(|(open_name, _)| *open_name == name) {
                Some(same) => open.insert(same),
                None => open.insert((name, raw_file(dataset, name)?)),
            };
            let len = checked(end.abs_diff(position)).to().unwrap_or(usize::MAX).min(target.len());
            let piece = target.split_off_mut(..len).unwrap_or_default();
            let at = offset.saturating_add(position.abs_diff(*start));
            piece.fill(0);
            let present = part_mut(piece, 0, raw.size().saturating_sub(at).min(len as u64));
            if !present.is_empty() {
                raw.read_at(at, present).map_err(|error| Error::device(error).about(name))?;
            }
            position = position.saturating_add(len as u64);
        }
        Ok(())
    })
}

fn raw_file(dataset: &Dataset, name: &Text) -> Result<Box<Device>> {
    let absent = || Error::new(ErrorKind::Io, format_args!("the raw file {name:?} is absent"));
    dataset.file().resolve(name)?.map(|(_, device)| device).ok_or_else(absent)
}

/// With the error of a position that none of them holds.
fn segments(dataset: &Dataset) -> Result<(Vec<Segment>, h5wire::Error)> {
    let (object, mut segments, mut end) = (dataset.reader(), Vec::new(), 0u64);
    let body = object.message(MessageKind::EXTERNAL_FILES)?.map(|message| message.body());
    let (mut buf, mut memory) =
        (body.map(bytes).transpose()?.unwrap_or_default(), dataset.file().memory());
    for part in object.external_files(&mut buf)? {
        let (part, start) = (part?, end);
        memory.take(part.name().len().into())?;
        end = start.saturating_add(part.size().unwrap_or(u64::MAX));
        segments.push(Segment {
            name: bytes(part.name())?.into(),
            offset: part.offset(),
            start,
            end,
        });
    }
    let offset = body.map_or(0, |body| body.offset());
    Ok((
        segments,
        h5wire::Error::new(Structure::ExternalFiles, Reason::StorageSize, offset).with(end),
    ))
}
