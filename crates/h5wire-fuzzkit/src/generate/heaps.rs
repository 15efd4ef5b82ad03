//! The shapes of fractal heaps and of their B-trees, and the shared-message table.

use h5wire::internal::checked;
use h5wire::message::{MaybeShared, SharedMessage};
use h5wire_alloc::heap::FractalHeapParameters;
use h5wire_alloc::index::{BTree2, DenseIndex, SharedIndex, SharedMessages};
use h5wire_alloc::message::MessageBody;
use h5wire_alloc::{FormatResult, ObjectHeaderMessage};

use super::{Feature, Generator, fit};
use crate::dice::Dice;

/// The longest record of a link, an attribute or a shared message.
const LONGEST_RECORD: u32 = 17;

impl Generator<'_, '_> {
    /// A small node holds just two of these records, with their pointers of up to 13 bytes.
    pub(super) fn btree2(&mut self, record_size: u32, is_small: bool) -> FormatResult<BTree2> {
        let small = fit((checked(record_size) + 13) * 2 + 13 + 10 + self.range(0..=9u8))?;
        Ok(if is_small {
            BTree2 { node_size: small, ..BTree2::default() }
        } else {
            BTree2::default()
        })
    }

    /// In the small heap, 100 bytes are huge, and 500 reach an indirect block within another.
    fn heap(&mut self, usual: FractalHeapParameters) -> FractalHeapParameters {
        let mut heap = FractalHeapParameters { checksums_direct_blocks: !self.one_in(4), ..usual };
        if self.ctx.sizeof_size == 2 {
            (heap.max_direct_size, heap.offset_bits) = (8192, 16);
        }
        if self.chooses(Feature::HugeHeapObjects, 2) {
            (heap.width, heap.start_block_size, heap.max_direct_size, heap.max_managed_size) =
                (2, 64, 128, 99);
        }
        heap
    }

    pub(super) fn dense_index(
        &mut self,
        usual: DenseIndex,
        is_order_indexed: bool,
    ) -> FormatResult<DenseIndex> {
        let is_small = self.flip();
        Ok(DenseIndex {
            heap: self.heap(usual.heap),
            trees: self.btree2(LONGEST_RECORD, is_small)?,
            is_order_indexed,
        })
    }

    /// One to three indexes, which between them take most kinds of message.
    pub(super) fn shared_table(&mut self) -> FormatResult<SharedMessages> {
        let mut kinds = SharedMessages::SHAREABLE.to_vec();
        kinds.rotate_left(self.range(0..=4));
        kinds.truncate(self.range(3..=5));
        let mut indexes = Vec::new();
        for kinds in kinds.chunks(self.pick([5, 3, 2])) {
            let DenseIndex { heap, trees: tree, .. } =
                self.dense_index(DenseIndex::for_attributes(), false)?;
            indexes.push(SharedIndex {
                kinds: kinds.into(),
                min_message_size: self.pick([0, 0, 16]),
                heap,
                tree,
            });
        }
        SharedMessages::new(indexes, self.pick([50, 4, 0]), &self.ctx)
    }

    /// Moves a message to the shared-message table, if there is one that takes it.
    pub(super) fn share(&mut self, message: &mut ObjectHeaderMessage) -> FormatResult<bool> {
        let (Some(table), size) = (&mut self.shared, message.data.len()) else { return Ok(false) };
        let is_shared = table.share(message, &mut self.image.segment)?;
        if is_shared && self.pointers.insert((message.msg_type, message.data.clone())) {
            self.deferred = fit(checked(size) + LONGEST_RECORD + self.deferred)?;
        }
        Ok(is_shared)
    }

    /// The same for an attribute's datatype or dataspace.
    pub(super) fn share_part<T: Clone>(
        &mut self,
        part: &mut MaybeShared<T>,
        body: fn(T) -> MessageBody,
    ) -> FormatResult<bool> {
        let MaybeShared::Inline(inline) = part else { return Ok(true) };
        let body = body(inline.clone());
        let mut message = ObjectHeaderMessage {
            msg_type: body.kind().0,
            data: body.encode(&self.ctx)?,
            ..Default::default()
        };
        let is_shared = self.share(&mut message)?;
        if is_shared {
            *part = MaybeShared::Shared(SharedMessage::parse(&message.data, self.ctx.try_into()?)?);
        }
        Ok(is_shared)
    }
}
