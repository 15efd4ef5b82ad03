//! Searches a file for the headers of objects to which no surviving link leads.
//!
//! Nothing tells such a header from that of a deleted object, whose data may be overwritten. So its
//! address is only reported, and no listing has it.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use h5wire::{Error as Fault, Structure};
use h5wire_reader::internal::{Sink, Survey};

use crate::graph::Graph;
use crate::group::kind_name;
use crate::heap::allowance;
use crate::read::copies::part_mut;
use crate::{Error, ErrorKind, File, LinkTarget, Object, ObjectKind, Result, Text};

/// The file is searched this many bytes at a time.
const WINDOW: usize = 1 << 20;
/// A version 1 header's prefix, and the head of its first message.
const START_SIZE: usize = 16 + 8;

/// Reports each object that `reached` lacks, unless it lies behind another that is reported.
pub(crate) fn report_unlinked(file: &File, reached: &Graph) -> Result<()> {
    let mut budget = Graph::new(file.reader().data_size());
    // Each with the addresses that it links to.
    let mut objects = BTreeMap::<u64, (ObjectKind, Vec<u64>)>::new();
    let mut work = Work(allowance(file.size()));
    each_likely_header(file, &mut |address| {
        if reached.find(address).is_some() {
            return Ok(());
        }
        match Survey::new(file.reader(), &mut work).header(address) {
            Ok(Some(found)) if found.kind() != ObjectKind::Other => {
                let object = Object::open(file, address, Text::default())?;
                let links = object.list(&mut budget, &mut drop);
                let targets = links.iter().filter_map(|link| match *link.target() {
                    LinkTarget::Hard(address) => Some(address),
                    _ => None,
                });
                objects.insert(address, (found.kind(), targets.collect()));
            }
            Err(device @ h5wire_reader::Error::Device(_)) => return Err(device.into()),
            _ => {}
        }
        Ok(())
    })?;

    // Those that none links to come first. What is left then are groups that link to each other.
    let linked: BTreeSet<u64> = objects.values().flat_map(|(_, it)| it).copied().collect();
    let mut order: Vec<_> = objects.iter().map(|(&address, it)| (address, it.0)).collect();
    order.sort_by_key(|&(address, kind)| match kind {
        _ if !linked.contains(&address) => 0,
        ObjectKind::Group => 1,
        _ => 2,
    });
    for (address, _) in order {
        let Some((kind, mut behind)) = objects.remove(&address) else { continue };
        while let Some(next) = behind.pop() {
            behind.extend(objects.remove(&next).into_iter().flat_map(|(_, targets)| targets));
        }
        let kind = kind_name(kind);
        let message = format_args!(
            "no surviving link leads to the {kind} @{address}, which may be a deleted one"
        );
        file.report(Error::new(ErrorKind::Corrupt, message))?;
    }
    Ok(())
}

fn each_likely_header(file: &File, each: &mut dyn FnMut(u64) -> Result<()>) -> Result<()> {
    let (base, size) = (file.superblock().offset(), file.reader().data_size());
    let mut buf = alloc::vec![0; WINDOW + START_SIZE - 1];
    for start in (0..size).step_by(WINDOW) {
        let len = size.abs_diff(start).min(buf.len() as u64);
        let bytes = part_mut(&mut buf, 0, len);
        file.device().read_at(base.saturating_add(start), bytes).map_err(Error::device)?;
        for (address, bytes) in (start..).zip(bytes.array_windows()) {
            if may_start_header(bytes) {
                each(address)?;
            }
        }
    }
    Ok(())
}

/// Version 1 has no signature, but many bytes that are reserved or are the upper ones of a number.
fn may_start_header(bytes: &[u8; START_SIZE]) -> bool {
    match *bytes {
        [b'O', b'H', b'D', b'R', 2, ..] => true,
        [1, 0, _, _, _, _, _, 0, chunk_size, _, _, _, 0, 0, 0, 0, _, 0, low, high, _, 0, 0, 0] => {
            (chunk_size | low).is_multiple_of(8) && [low, high] != [0, 0]
        }
        _ => false,
    }
}

/// The bytes that false headers may still cost.
struct Work(u64);

impl Sink for Work {
    fn claim(&mut self, _: Structure, _: u64, length: u64) -> bool {
        self.0.checked_sub(length).map(|left| self.0 = left).is_some()
    }

    fn checksum(&mut self, _: u64, _: u64, _: u64) {}

    fn fault(&mut self, _: Fault) {}

    fn oddity(&mut self, _: Fault) {}
}
