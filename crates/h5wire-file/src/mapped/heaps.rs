//! Variable-length values that a virtual dataset takes from other files.
//!
//! Such an element is the ID of an object in its own file's heap. An ID has 32 bits for an index
//! that is below 2^16, so a read puts a number for that file in the upper half:
//!
//! ```text
//! stored   [length][address of the collection][index  0     ]
//! read     [length][address of the collection][index  number]     0 is the virtual dataset's file.
//! ```
//!
//! IDs inside heap objects get no number, so sequences of pointers are not supported. Nor are
//! references: libhdf5 copies their addresses, which mean nothing in the other file.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use h5wire::internal::checked;
use h5wire::internal::methods::*;
use h5wire::{Context, Error as Fault, GlobalHeapId, Reason, Structure};
use spin::mutex::SpinMutex;

use crate::datatype::DatatypeMethods;
use crate::device::{Device, Span};
use crate::growing_map::GrowingMap;
use crate::heap::{Heap, LimitedHeap};
use crate::read::copies::part_mut;
use crate::{Dataset, Datatype, Error, ErrorKind, File, Kind, Result, Text};

/// No file has this number. It marks an ID whose upper half was not 0.
const DAMAGED: u16 = u16::MAX;

/// The other files that a virtual dataset's values point into. They stay open with it.
#[derive(Default)]
pub(crate) struct HeapFiles {
    /// Sorted by name.
    numbers: SpinMutex<Vec<(Text, u16)>>,
    by_number: GrowingMap<File>,
}

impl HeapFiles {
    /// The number of the file that has this one's name, and its first opening. Elements must be read
    /// from that, since the file may have been replaced.
    pub(super) fn keep(&self, file: &File) -> Result<(u16, &File)> {
        let mut numbers = self.numbers.lock();
        let place = numbers.partition_point(|(name, _)| name < file.name());
        let number = match numbers.get(place) {
            Some((name, number)) if name == file.name() => *number,
            _ => {
                let next = checked(numbers.len()) + 1;
                let number = next.to().filter(|&it| it != DAMAGED).ok_or_else(|| {
                    let message = format_args!("values lie in {DAMAGED} files or more");
                    Error::new(ErrorKind::LimitExceeded, message)
                })?;
                numbers.insert(place, (file.name().clone(), number));
                number
            }
        };
        Ok((number, self.by_number.get_or_insert(number.into(), file.clone())))
    }

    /// Finds the objects of IDs that have a file's number.
    pub(crate) fn heap(&self) -> impl Heap<'_, Device> {
        Heaps { files: self, open: BTreeMap::new() }
    }
}

/// Fails if a number cannot say where the pointers lead that `dataset` takes from `source`.
pub(super) fn check_mappable(dataset: &Dataset, source: &Dataset) -> Result<()> {
    let (datatype, files) = (dataset.datatype(), [dataset.file(), source.file()]);
    let [width, source_width] = files.map(|file| file.reader().context().address_size());
    let what = match () {
        () if !datatype.has_pointers() || source.file().is(dataset.file()) => return Ok(()),
        () if datatype.contains(&|kind| matches!(kind, Kind::Reference(_))) => "references",
        () if datatype.contains(&is_nested) => "variable-length values inside sequences",
        () if width != source_width => "variable-length values with addresses of another size",
        () => return Ok(()),
    };
    let message = format_args!("{what} cannot be mapped from another file");
    Err(Error::new(ErrorKind::Unsupported, message))
}

fn is_nested(kind: &Kind) -> bool {
    matches!(kind, Kind::Sequence(item) if item.has_pointers())
}

/// Puts `number` into each ID. This recurses, as deep as the parser lets types nest.
pub(super) fn number_ids(datatype: &Datatype, elements: &mut [u8], number: u16) {
    if !datatype.has_pointers() {
        return;
    }
    for element in elements.chunks_exact_mut(datatype.size()) {
        match datatype.kind() {
            Kind::VariableString(_) | Kind::Sequence(_) => {
                if let Some(upper) = element.last_chunk_mut() {
                    *upper = if *upper == [0, 0] { number } else { DAMAGED }.to_le_bytes();
                }
            }
            Kind::Array { item, .. } => number_ids(item, element, number),
            Kind::Compound(members) => members.iter().for_each(|member| {
                let (offset, size) = (member.offset as u64, member.datatype.size() as u64);
                number_ids(&member.datatype, part_mut(element, offset, size), number);
            }),
            _ => {}
        }
    }
}

struct Heaps<'a> {
    files: &'a HeapFiles,
    open: BTreeMap<u32, LimitedHeap<'a, Device>>,
}

impl<'a> Heap<'a, Device> for Heaps<'a> {
    fn object(
        &mut self,
        id: GlobalHeapId,
        holder: Context,
    ) -> h5wire_reader::Result<Span<'a>, Device> {
        let (number, index) = (id.index >> u16::BITS, id.index & u32::from(u16::MAX));
        let missing = Fault::new(Structure::GlobalHeap, Reason::HeapId, holder.offset());
        let file = self.files.by_number.get(number.into()).ok_or(missing.with(id.index))?;
        let heap = self.open.entry(number).or_insert_with(|| LimitedHeap::of(file));
        // The heap that asks here has the limit.
        heap.renew();
        heap.object(GlobalHeapId { index, ..id }, holder)
    }
}
