//! Links and attributes in a fractal heap, with B-trees by name and by creation order.

use alloc::vec::Vec;

use h5wire::lookup3;
use h5wire::message::{DenseStorage, MessageBodyRef, MessageKind, SharedMessage};

use super::{BTree2, RecordKind, sort_distinct};
use crate::heap::{FractalHeap, FractalHeapParameters};
use crate::message::{Link, MessageBody};
use crate::{FormatError, FormatResult, ObjectHeaderMessage, Segment};

/// The shape of dense storage.
///
/// ```
/// use h5wire_alloc::message::{Link, LinkTarget};
/// use h5wire_alloc::{Segment, index::DenseIndex};
///
/// let mut segment = Segment::new(2048, &Default::default())?;
/// let links = [Link::new("latest", LinkTarget::Soft(b"/run/7".to_vec()))?];
/// let mut info = h5wire::message::StorageInfo::default();
/// info.dense = Some(DenseIndex::for_links().encode_links(&links, &mut segment)?);
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseIndex {
    /// The heap. Its IDs have 7 bytes for links, and 8 for attributes.
    pub heap: FractalHeapParameters,
    /// The B-trees.
    pub trees: BTree2,
    /// Whether there is a B-tree by creation order.
    pub is_order_indexed: bool,
}

/// A link or an attribute, with its records in the two trees.
struct Entry<'a> {
    name: &'a [u8],
    creation_index: u64,
    records: [Vec<u8>; 2],
}

impl DenseIndex {
    /// What libhdf5 uses for links.
    pub fn for_links() -> Self {
        Self {
            heap: FractalHeapParameters::LINKS,
            trees: BTree2::default(),
            is_order_indexed: false,
        }
    }

    /// What libhdf5 uses for attributes.
    pub fn for_attributes() -> Self {
        Self { heap: FractalHeapParameters::MESSAGES, ..Self::for_links() }
    }

    /// Appends `links`, and gives what the link info message needs.
    pub fn encode_links(
        &self,
        links: &[Link],
        segment: &mut Segment,
    ) -> FormatResult<DenseStorage> {
        let mut heap = FractalHeap::new(self.heap, &segment.widths())?;
        let mut entries = Vec::new();
        for link in links {
            let id =
                heap.insert(&MessageBody::Link(link.clone()).encode(&segment.widths())?, segment)?;
            let (name, creation_index) = (link.name.as_slice(), link.creation_index.unwrap_or(0));
            let records = [&lookup3(name).to_le_bytes()[..], &creation_index.to_le_bytes()]
                .map(|key| [key, &id].concat());
            entries.push(Entry { name, creation_index, records });
        }
        self.encode(
            &heap,
            entries,
            [(RecordKind::LINK_NAME, 11), (RecordKind::LINK_ORDER, 15)],
            segment,
        )
    }

    /// Appends attribute messages, and gives what the attribute info message needs. Each comes with
    /// its name, since a [shared](super::SharedMessages) one does not hold it.
    pub fn encode_attributes(
        &self,
        attributes: &[(impl AsRef<[u8]>, ObjectHeaderMessage)],
        segment: &mut Segment,
    ) -> FormatResult<DenseStorage> {
        let mut heap = FractalHeap::new(self.heap, &segment.widths())?;
        let mut entries = Vec::new();
        for (name, message) in attributes {
            let name = name.as_ref();
            let id = match (message.kind(), message.parse(segment.widths().try_into()?)?) {
                (MessageKind::ATTRIBUTE, MessageBodyRef::Shared(SharedMessage::Heap(id))) => {
                    id.into()
                }
                (_, MessageBodyRef::Attribute(view)) if view.name() == name => {
                    heap.insert(&message.data, segment)?
                }
                _ => {
                    let why = format_args!("expected the attribute \"{}\"", name.escape_ascii());
                    return Err(FormatError::invalid(why));
                }
            };
            let by_order =
                [&id[..], &[message.flags], &u32::from(message.creation_index).to_le_bytes()]
                    .concat();
            let by_name = [&by_order[..], &lookup3(name).to_le_bytes()].concat();
            entries.push(Entry {
                name,
                creation_index: message.creation_index.into(),
                records: [by_name, by_order],
            });
        }
        self.encode(
            &heap,
            entries,
            [(RecordKind::ATTRIBUTE_NAME, 17), (RecordKind::ATTRIBUTE_ORDER, 13)],
            segment,
        )
    }

    /// The last argument but one has the kind and the size of each tree's records.
    fn encode(
        &self,
        heap: &FractalHeap,
        mut entries: Vec<Entry<'_>>,
        [(name_kind, name_size), (order_kind, order_size)]: [(RecordKind, usize); 2],
        segment: &mut Segment,
    ) -> FormatResult<DenseStorage> {
        sort_distinct(&mut entries, |entry| (lookup3(entry.name), entry.name), "name")?;
        let records: Vec<_> =
            entries.iter().map(|Entry { records: [by_name, _], .. }| by_name).collect();
        let name_index = self.trees.encode(name_kind, name_size, &records, segment)?;
        let mut order_index = None;
        if self.is_order_indexed {
            sort_distinct(&mut entries, |entry| entry.creation_index, "creation index")?;
            let records: Vec<_> =
                entries.iter().map(|Entry { records: [_, by_order], .. }| by_order).collect();
            order_index = Some(self.trees.encode(order_kind, order_size, &records, segment)?);
        }
        Ok(DenseStorage { heap: heap.encode(segment)?, name_index, order_index })
    }
}
