//! The shared-message table, with its indexes and heaps: section III.I of the specification.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;
use alloc::vec::Vec;

use h5wire::Lookup3;
use h5wire::internal::methods::*;
use h5wire::internal::{CHECKSUM_SIZE, checked};
use h5wire::message::{MessageKind, SharedMessage};

use super::{BTree2, RecordKind};
use crate::heap::{FractalHeap, FractalHeapParameters};
use crate::message::MessageBody;
use crate::writer::{Writer, fit};
use crate::{FormatContext, FormatError, FormatResult, ObjectHeaderMessage, Segment};

/// A location, a hash, a count of uses and a heap ID.
const RECORD_SIZE: usize = 17;
const IN_HEAP: u8 = 0;
const MAX_INDEXES: usize = 8;

/// One index of a shared-message table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedIndex {
    /// The kinds that it takes, of the [`SHAREABLE`](SharedMessages::SHAREABLE) ones.
    pub kinds: Vec<MessageKind>,
    /// A smaller message stays in its header.
    pub min_message_size: u32,
    /// The heap of the messages. Its IDs have 8 bytes.
    pub heap: FractalHeapParameters,
    /// The B-tree that it is if the messages are too many for a list.
    pub tree: BTree2,
}

/// The messages that a file stores once, however many objects have them.
///
/// ```
/// use h5wire_alloc::heap::FractalHeapParameters;
/// use h5wire_alloc::index::{SharedIndex, SharedMessages};
/// use h5wire_alloc::message::{Dataspace, MessageBody};
/// use h5wire_alloc::{ObjectHeader, Segment};
///
/// let (ctx, kinds) = (Default::default(), SharedMessages::SHAREABLE.to_vec());
/// let heap = FractalHeapParameters::MESSAGES;
/// let index = SharedIndex { kinds, min_message_size: 0, heap, tree: Default::default() };
/// let (mut table, mut segment) = (SharedMessages::new(vec![index], 50, &ctx)?, Segment::new(2048, &ctx)?);
///
/// let mut header = ObjectHeader::new();
/// header.push(&MessageBody::Dataspace(Dataspace::simple(&[480, 640])?), &ctx)?;
/// assert!(table.share(&mut header.messages[0], &mut segment)?);
///
/// let mut superblock_extension = ObjectHeader::new();
/// superblock_extension.push(&table.encode(&mut segment)?, &ctx)?;
/// # Ok::<(), h5wire_alloc::FormatError>(())
/// ```
#[derive(Clone, Debug)]
pub struct SharedMessages {
    indexes: Vec<Index>,
    list_capacity: u16,
}

#[derive(Clone, Debug)]
struct Index {
    settings: SharedIndex,
    heap: FractalHeap,
    /// The ID and the uses of each message, by its hash and its bytes, which is a B-tree's order.
    messages: BTreeMap<(u32, Vec<u8>), ([u8; 8], u32)>,
}

impl SharedMessages {
    /// The kinds of message that libhdf5 shares.
    pub const SHAREABLE: [MessageKind; 5] = [
        MessageKind::DATASPACE,
        MessageKind::DATATYPE,
        MessageKind::FILL_VALUE,
        MessageKind::FILTER_PIPELINE,
        MessageKind::ATTRIBUTE,
    ];

    /// An empty table of 1 to 8 `indexes`, no two of which take one kind. An index is a list up to
    /// `list_capacity` messages, which is 50 in libhdf5.
    pub fn new(
        indexes: Vec<SharedIndex>,
        list_capacity: u16,
        ctx: &FormatContext,
    ) -> FormatResult<Self> {
        let mut left = Self::SHAREABLE.to_vec();
        let mut take =
            |kind| left.iter().position(|&other| other == kind).map(|at| left.remove(at));
        let are_distinct =
            indexes.iter().flat_map(|index| &index.kinds).all(|&kind| take(kind).is_some());
        if !are_distinct || !(1..=MAX_INDEXES).contains(&indexes.len()) {
            return Err(FormatError::invalid(
                "a table has 1 to 8 indexes, of different shareable kinds",
            ));
        }
        let index = |settings: SharedIndex| {
            Ok(Index {
                heap: FractalHeap::new(settings.heap, ctx)?,
                settings,
                messages: BTreeMap::new(),
            })
        };
        Ok(Self {
            indexes: indexes.into_iter().map(index).collect::<FormatResult<_>>()?,
            list_capacity,
        })
    }

    /// Moves a message to the table and leaves a pointer in its place, if an index takes it. Says
    /// whether one did. A message that is huge for its heap goes to `segment` at once.
    pub fn share(
        &mut self,
        message: &mut ObjectHeaderMessage,
        segment: &mut Segment,
    ) -> FormatResult<bool> {
        let (kind, size) = (message.kind(), message.data.len() as u64);
        let takes = |SharedIndex { kinds, min_message_size, .. }: &SharedIndex| {
            kinds.contains(&kind)
                && size >= u64::from(*min_message_size)
                && message.may_become_shared()
        };
        let Some(index) = self.indexes.iter_mut().find(|index| takes(&index.settings)) else {
            return Ok(false);
        };
        let mut hash = Lookup3::seeded(size, kind.0.into());
        hash.update(&message.data);
        let (id, uses) = match index.messages.entry((hash.finish(), message.data.clone())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let id = index.heap.insert(&message.data, segment)?.try_into();
                new.insert((
                    id.map_err(|_| FormatError::invalid("the ID of a shared message has 8 bytes"))?,
                    0,
                ))
            }
        };
        *uses = fit(checked(*uses) + 1)?;
        let pointer =
            ObjectHeaderMessage::shared(kind, SharedMessage::Heap(*id), &segment.widths())?;
        (message.flags, message.data) = (message.flags | pointer.flags, pointer.data);
        Ok(true)
    }

    /// Appends the table, and gives its message for the superblock extension.
    pub fn encode(&self, segment: &mut Segment) -> FormatResult<MessageBody> {
        let mut table = segment.signed(b"SMTB", &[]);
        self.indexes
            .iter()
            .try_for_each(|index| index.encode(self.list_capacity, &mut table, segment))?;
        let index_count = fit(checked(self.indexes.len()))?;
        Ok(MessageBody::SharedTable { address: segment.append_summed(table), index_count })
    }
}

impl Index {
    /// Appends the index and its heap to `segment`, and its entry to `table`.
    fn encode(
        &self,
        list_capacity: u16,
        table: &mut Writer,
        segment: &mut Segment,
    ) -> FormatResult<()> {
        let records: Vec<_> = (self.messages.iter())
            .map(|((hash, _), (id, uses))| {
                [&[IN_HEAP][..], &hash.to_le_bytes(), &uses.to_le_bytes(), id].concat()
            })
            .collect();
        let is_btree = records.len() > list_capacity.into();
        let index = if records.is_empty() {
            None
        } else if is_btree {
            Some(self.settings.tree.encode(
                RecordKind::SHARED_MESSAGE,
                RECORD_SIZE,
                &records,
                segment,
            )?)
        } else {
            let mut list = segment.signed(b"SMLI", &[]);
            let size = checked(list_capacity) * RECORD_SIZE + list.bytes.len() + CHECKSUM_SIZE;
            list.put(&records.concat());
            list.checksum();
            Some(segment.append_padded(&list.bytes, size)?)
        };
        let kinds =
            self.settings.kinds.iter().fold(checked(0), |bits, kind| bits + (checked(1) << kind.0));
        table.put(&[0, is_btree.into()]);
        table.uint(kinds, 2, "the kinds of an index")?;
        table.put(&self.settings.min_message_size.to_le_bytes());
        // A B-tree becomes a list again below the second count: libhdf5's 40 for its 50.
        table.put(&list_capacity.to_le_bytes());
        table.uint(checked(list_capacity) * 4 / 5, 2, "the least size of a B-tree")?;
        table.uint(records.len(), 2, "the messages in an index")?;
        table.address(index)?;
        table.address(index.map(|_| self.heap.encode(segment)).transpose()?)
    }
}
