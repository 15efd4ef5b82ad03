//! Reading what survives in a file that is cut short, damaged or not closed.

mod chunks;
#[cfg(feature = "std")]
mod links;
#[cfg(feature = "std")]
mod unlinked;

use alloc::vec::Vec;

pub(crate) use chunks::SurvivingChunks;
use h5wire::internal::checked;
use h5wire::selection::SelectionRef;
use h5wire::{Error as Fault, Reason, Structure, Superblock};
use h5wire_reader::internal::methods::*;
use h5wire_reader::internal::{Sink, Survey};
#[cfg(feature = "std")]
use links::Salvaged;
#[cfg(feature = "std")]
pub(crate) use {links::SurvivingLinks, unlinked::report_unlinked};

use crate::device::Device;
use crate::external::each_run;
use crate::graph::Graph;
use crate::read::copies::{Copies, fill, part_mut};
use crate::{Dataset, Error, ErrorKind, File, Link, Object, Result};

/// Opens a file whatever its superblock says of its end, and whatever its checksum is. A wrong
/// address or size in it shows in the structures that it leads to.
pub(crate) fn open(
    device: &Device,
) -> h5wire_reader::Result<(h5wire_reader::File<'_, Device>, Superblock), Device> {
    let (file, superblock) = Survey::open(device, &mut Heedless)?;
    Ok((file.verifying().to_end_of_source(), superblock))
}

/// Lets a survey pass over all that it finds.
pub(crate) struct Heedless;

impl Sink for Heedless {
    fn claim(&mut self, _: Structure, _: u64, _: u64) -> bool {
        true
    }

    fn checksum(&mut self, _: u64, _: u64, _: u64) {}

    fn fault(&mut self, _: Fault) {}

    fn oddity(&mut self, _: Fault) {}
}

impl File {
    /// How many bytes a file that is cut short lacks. Only [salvage](crate::Options::salvage)
    /// opens such a file.
    pub fn missing_bytes(&self) -> u64 {
        self.superblock().data_size().saturating_sub(self.reader().data_size())
    }

    pub(crate) fn is_salvaging(&self) -> bool {
        self.options().on_loss.is_some()
    }

    /// Damage is a loss to report if the file is being salvaged, and else stays an error.
    pub(crate) fn report(&self, error: Error) -> Result<()> {
        let report = self.options().on_loss.as_ref().filter(|_| error.kind() == ErrorKind::Corrupt);
        let Some(report) = report else { return Err(error) };
        report(&match self.options().is_resolved {
            true => error.about(format_args!("file {:?}", self.name())),
            false => error,
        });
        Ok(())
    }

    /// The same, with `what` in front of a loss.
    pub(crate) fn report_loss(&self, error: Error, what: impl core::fmt::Display) -> Result<()> {
        let is_loss = self.is_salvaging() && error.kind() == ErrorKind::Corrupt;
        self.report(if is_loss { error.about(what) } else { error })
    }
}

impl Object {
    /// A group's links, and with salvage those behind any damage too. Errors go to `failed`.
    pub(crate) fn list(&self, graph: &mut Graph, failed: &mut dyn FnMut(Error)) -> Vec<Link> {
        let mut is_damaged = false;
        let mut fail = |error: Error| {
            is_damaged |= error.kind() == ErrorKind::Corrupt;
            failed(error);
        };
        let listed = graph.list(&self.reader(), &mut |fault| fail(fault.into()));
        let links = listed.map_err(|error| fail(error.into())).unwrap_or_default();
        #[cfg(feature = "std")]
        if is_damaged && self.file().is_salvaging() {
            match self.salvaged_links() {
                Ok(more) if more.links.len() > links.len() => return more.links.clone(),
                Err(device @ h5wire_reader::Error::Device(_)) => failed(device.into()),
                _ => {}
            }
        }
        links
    }

    /// The link of this name, and with salvage also one that the index does not lead to.
    pub(crate) fn look_up(&self, name: &[u8]) -> h5wire_reader::Result<Link, Device> {
        let found = self.reader().link(name).and_then(Link::read);
        #[cfg(feature = "std")]
        if matches!(found, Err(h5wire_reader::Error::Format(_))) && self.file().is_salvaging() {
            let Salvaged { links, damage } = self.salvaged_links()?;
            let place = links.binary_search_by(|link| link.name().as_bytes().cmp(name));
            return match place.ok().and_then(|place| links.get(place)) {
                Some(link) => Ok(link.clone()),
                // A link may be lost, and not absent, where the group is damaged.
                None => damage.map_or(found, |fault| Err(fault.into())),
            };
        }
        found
    }
}

/// Whether a dataset failed to open because the end of the file cuts its contiguous data.
pub(crate) fn is_cut_data(fault: Fault) -> bool {
    (fault.structure(), fault.reason()) == (Structure::ContiguousData, Reason::OutOfBounds)
}

/// Reads contiguous data of which `cut` says that it runs past the end of the file.
pub(crate) fn read_cut_data(
    dataset: &Dataset,
    cut: Fault,
    selection: SelectionRef<'_>,
    out: &mut [u8],
) -> Result<()> {
    let (file, fill_value, mut is_any_lost) = (dataset.file(), dataset.stored_fill_value()?, false);
    each_run(dataset, selection, out, |position, target| {
        fill(&fill_value, target);
        read_survivors(dataset, cut, position, target).map(|is_whole| is_any_lost |= !is_whole)
    })?;
    let first = surviving_elements(dataset, cut);
    match is_any_lost {
        true => file.report_loss(
            cut.into(),
            format_args!("{}: the elements from {first} on are lost", dataset.path()),
        ),
        false => Ok(()),
    }
}

/// If `error` says that the end of the file cuts an unfiltered data chunk, reads what is left of it.
pub(crate) fn read_cut_chunk(
    dataset: &Dataset,
    error: &Error,
    copies: &Copies,
    out: &mut [u8],
) -> Result<bool> {
    let (file, stored) = (dataset.file(), dataset.stored()?);
    // A damaged address could lead there too, but not to a chunk that fits in the whole file.
    let is_cut = |fault: &Fault| {
        let end = fault.offset().saturating_add(stored.chunk_size().unwrap_or(u64::MAX));
        (fault.structure(), fault.reason()) == (Structure::DataChunk, Reason::OutOfBounds)
            && fault.offset() < file.size()
            && end <= file.size().saturating_add(file.missing_bytes())
            && stored.filters().next().is_none()
    };
    let Some(cut) = error.fault().filter(is_cut) else { return Ok(false) };
    for transfer in copies.transfers() {
        read_survivors(dataset, cut, transfer.from, part_mut(out, transfer.to, transfer.len))?;
    }
    Ok(true)
}

fn surviving_elements(dataset: &Dataset, cut: Fault) -> u64 {
    let bytes = dataset.file().size().saturating_sub(cut.offset());
    (checked(bytes) / dataset.datatype().size()).get().unwrap_or(0)
}

/// Reads the whole elements that are left from `position` on. Says whether they fill `target`.
fn read_survivors(dataset: &Dataset, cut: Fault, position: u64, target: &mut [u8]) -> Result<bool> {
    let end = surviving_elements(dataset, cut).saturating_mul(dataset.datatype().size() as u64);
    let len = end.saturating_sub(position).min(target.len() as u64);
    if len > 0 {
        let (device, offset) = (dataset.file().device(), cut.offset().saturating_add(position));
        device.read_at(offset, part_mut(target, 0, len)).map_err(Error::device)?;
    }
    Ok(len == target.len() as u64)
}
