//! The findings so far, and the ranges that are claimed.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use h5wire::{Error, ErrorKind, Reason, Structure};
use h5wire_file::internal::{Cut, Graph};
use h5wire_reader::internal::Sink;

use crate::limits::MAX_FINDINGS;
use crate::rule::Rule;
use crate::{ByteMap, Checksum, Finding, Region, Severity};

const SEVERITIES: [Severity; 4] =
    [Severity::Error, Severity::Refusal, Severity::Unsupported, Severity::Warning];

/// The bytes that a finding is about.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) structure: Structure,
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

impl Place {
    pub(crate) fn of(span: crate::meter::Span<'_>, structure: Structure) -> Self {
        Self { structure, offset: span.offset(), size: span.len().max(1) }
    }

    fn of_error(error: Error) -> Self {
        let size = match error.reason() {
            Reason::Checksum | Reason::Signature => 4,
            Reason::OutOfBounds => error.needed().unwrap_or(1),
            _ => 1,
        };
        Self { structure: error.structure(), offset: error.offset(), size }
    }

    pub(crate) fn at(offset: u64, structure: Structure) -> Self {
        Self { structure, offset, size: 1 }
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) objects: Graph,
    /// The object that findings and claims belong to.
    pub(crate) current: Option<usize>,
    /// What an error counts as, once only references lead to the objects that are left.
    pub(crate) unlinked_errors: Option<Severity>,
    pub(crate) overlaps: u64,
    pub(crate) omitted: u64,
    /// Whether a fault may have hidden a part of the file.
    pub(crate) is_partial: bool,
    file_size: u64,
    /// In the order of `SEVERITIES`.
    findings: [Vec<Finding>; 4],
    regions: Vec<Region>,
    regions_by_offset: BTreeMap<u64, usize>,
    /// The regions of nodes, which are still as large as their used bytes, each with its room.
    rooms: Vec<(usize, u64)>,
    checksums: Option<Vec<Checksum>>,
}

impl Ledger {
    pub(crate) fn new(file_size: u64, keeps_byte_map: bool) -> Self {
        Self { file_size, checksums: keeps_byte_map.then(Vec::new), ..Self::default() }
    }

    pub(crate) fn add(&mut self, rule: Rule, place: Place, message: &dyn core::fmt::Display) {
        let lesser = self.unlinked_errors.filter(|_| rule.severity == Severity::Error);
        let (code, severity) = (rule.code, lesser.unwrap_or(rule.severity));
        let mut lists = SEVERITIES.iter().zip(&mut self.findings);
        let Some((_, list)) = lists.find(|(of, _)| **of == severity) else { return };
        let Place { structure, offset, size } = place;
        if list.len() >= MAX_FINDINGS {
            self.omitted = self.omitted.saturating_add(1);
        } else if !list.iter().any(|known| known.offset == offset && known.code == code) {
            let path = self.current.map(|index| crate::text::path(&self.objects, index, None));
            let mut message = message.to_string();
            if lesser.is_some() {
                message.push_str(", in an object that only a reference leads to");
            }
            let option = rule.option();
            list.push(Finding { code, severity, structure, offset, size, path, message, option });
        }
    }

    pub(crate) fn add_error(&mut self, error: Error, place: Place, severity: Severity) {
        let rule = Rule { code: error.reason().code(), severity };
        self.add(rule, place, &format_args!("{error:#}"));
    }

    /// The claimed regions that have a byte in `range`.
    #[cfg(feature = "codecs")]
    pub(crate) fn regions_in(&self, range: core::ops::Range<u64>) -> impl Iterator<Item = &Region> {
        let before_end = self.regions_by_offset.range(..range.end).rev();
        let regions = before_end.filter_map(|(_, &index)| self.regions.get(index));
        regions.take_while(move |region| region.offset.saturating_add(region.size) > range.start)
    }

    /// The findings, the gravest first, and the byte map if it was asked for.
    pub(crate) fn finish(mut self) -> (Vec<Finding>, Option<ByteMap>) {
        self.give_nodes_room();
        // A fault that was put at a structure's first byte is one of the structure as a whole.
        for finding in self.findings.iter_mut().flatten() {
            let index = self.regions_by_offset.get(&finding.offset);
            if let Some(region) = index.and_then(|&index| self.regions.get(index))
                && (region.structure, 1) == (finding.structure, finding.size)
                && region.structure != Structure::DataChunk
                && finding.code != Reason::Version.code()
            {
                finding.size = region.size;
            }
        }
        let in_order = self.regions_by_offset.values().filter_map(|&index| self.regions.get(index));
        let map = self
            .checksums
            .map(|checksums| ByteMap { regions: in_order.copied().collect(), checksums });
        (self.findings.into_iter().flatten().collect(), map)
    }

    fn give_nodes_room(&mut self) {
        for (index, room) in core::mem::take(&mut self.rooms) {
            let Some(node) = self.regions.get_mut(index) else { continue };
            let next = self.regions_by_offset.range(node.offset.wrapping_add(1)..).next();
            let intruder = next.map(|(&at, _)| at).filter(|at| at.abs_diff(node.offset) < room);
            node.size = intruder.map_or(room, |offset| offset.abs_diff(node.offset));
            if let (Some(offset), Region { structure, object_address, .. }) = (intruder, *node) {
                self.current = object_address.and_then(|address| self.objects.find(address));
                let rule = Rule { code: Reason::Overlap.code(), severity: Severity::Warning };
                let message = "expected the node's spare room to be free, as a writer does";
                self.add(rule, Place::at(offset, structure), &message);
            }
        }
    }

    pub(crate) fn path(&self, link: Option<&[u8]>) -> String {
        self.current.map_or_else(String::new, |index| crate::text::path(&self.objects, index, link))
    }
}

impl Sink for Ledger {
    fn claim(&mut self, structure: Structure, offset: u64, size: u64) -> bool {
        // The reader only claims ranges inside the file, so their ends do not overflow.
        let end = offset.wrapping_add(size);
        let object =
            self.current.and_then(|index| self.objects.nodes().get(index)).map(|node| node.address);
        let nearest = self.regions_by_offset.range(..end).next_back();
        if let Some(other) = nearest.and_then(|(_, &index)| self.regions.get_mut(index)) {
            let other_end = other.offset.wrapping_add(other.size);
            if other_end > offset {
                let Region { structure: what, offset: start, .. } = *other;
                let shared = offset.max(start);
                let place =
                    Place { structure, offset: shared, size: end.min(other_end).abs_diff(shared) };
                let rule = Rule { code: Reason::Overlap.code(), severity: Severity::Error };
                self.add(
                    rule,
                    place,
                    &format_args!(
                        "expected bytes of its own, and found those of the {what} at byte {start}"
                    ),
                );
                (self.overlaps, self.is_partial) = (self.overlaps.wrapping_add(1), true);
                return false;
            }
            if other_end == offset
                && (other.structure, structure, other.object_address)
                    == (Structure::DataChunk, Structure::DataChunk, object)
            {
                other.size = other.size.wrapping_add(size);
                return true;
            }
        }
        self.regions_by_offset.insert(offset, self.regions.len());
        self.regions.push(Region { offset, size, structure, object_address: object });
        true
    }

    fn claim_node(&mut self, structure: Structure, offset: u64, size: u64, room: u64) -> bool {
        let (index, is_new) = (self.regions.len(), self.claim(structure, offset, size));
        if is_new {
            self.rooms.push((index, room));
        }
        is_new
    }

    fn checksum(&mut self, offset: u64, start: u64, size: u64) {
        if let Some(checksums) = &mut self.checksums {
            checksums.push(Checksum { offset, covered_offset: start, covered_size: size });
        }
    }

    fn fault(&mut self, error: Error) {
        if let Some(cut) = Cut::of(error, self.file_size) {
            let rule = Rule { code: error.reason().code(), severity: Severity::Error };
            let (offset, size) = (cut.offset, cut.missing);
            return self.add(rule, Place { structure: error.structure(), offset, size }, &cut);
        }
        // The survey goes on behind these.
        self.is_partial |= !matches!(error.reason(), Reason::Checksum | Reason::NotClosed);
        let severity = match error.kind() {
            ErrorKind::Unsupported => Severity::Unsupported,
            ErrorKind::LimitExceeded | ErrorKind::BufferTooSmall => Severity::Refusal,
            _ => Severity::Error,
        };
        self.add_error(error, Place::of_error(error), severity);
    }

    fn oddity(&mut self, error: Error) {
        self.add_error(error, Place::of_error(error), Severity::Warning);
    }
}
