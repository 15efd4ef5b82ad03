//! The filters that were applied to a data chunk, and the sizes between them.

use h5wire::internal::{after, checked};
use h5wire::limits::MAX_FILTERS;
use h5wire::message::FilterId;

/// A compressor is expected to add at most a quarter of a chunk, and this many bytes.
pub(super) const MARGIN: u64 = 1024;

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) id: FilterId,
    /// Its place in the pipeline.
    pub(super) place: u8,
    /// For shuffle, the size of an element. libhdf5 stores none for variable-length data, and then
    /// skips the filter in every chunk.
    pub(super) element_size: u32,
}

/// The applied filters, in the writer's order.
pub(super) struct Steps {
    pub(super) list: heapless::Vec<Step, MAX_FILTERS>,
    pub(super) chunk_size: u64,
}

impl Steps {
    /// No steps yet, on data of `chunk_size` bytes.
    #[inline]
    pub(super) fn new(chunk_size: u64) -> Self {
        Self { list: heapless::Vec::new(), chunk_size }
    }

    /// Adds a step, unless `skipped` has its bit.
    #[inline]
    pub(super) fn add(&mut self, step: Step, skipped: u32) {
        if skipped.unbounded_shr(step.place.into()) & 1 == 0 {
            // A pipeline is no longer than the list.
            _ = self.list.push(step);
        }
    }

    /// The scratch that a decoder needs, if it has an inflater where the build has one.
    pub(super) fn scratch_size(&self) -> Option<usize> {
        let (size, count) = self.buffers(cfg!(feature = "inflate"));
        (checked(size) * count).to()
    }

    /// The most bytes that the first `count` steps make of a chunk, and whether that is exact.
    pub(super) fn size_after(&self, count: usize) -> (u64, bool) {
        let steps = self.list.iter().take(count);
        steps.fold((self.chunk_size, true), |(size, is_exact), step| match step.id.added_size() {
            Some(added) => (size.saturating_add(added), is_exact),
            _ if is_exact => (size.saturating_add(size / 4).saturating_add(MARGIN), false),
            // Only the first gets the quarter, or a long pipeline would ask for thousands of chunks.
            _ => (size.saturating_add(size / 256).saturating_add(MARGIN), false),
        })
    }

    /// The size of a buffer that holds what any step needs to have held, and how many there must
    /// be. Fletcher-32 needs none, an inflater reads its input in pieces, and a shuffle that is
    /// undone last leaves its output to the caller's buffer.
    pub(super) fn buffers(&self, inflates: bool) -> (u64, u64) {
        let (mut size, mut count) = (0, 0u64);
        for (index, step) in self.list.iter().enumerate().rev() {
            let (held, needed) = match step.id {
                FilterId::FLETCHER32 => continue,
                FilterId::SHUFFLE if index == 0 => (index, 1),
                FilterId::DEFLATE if inflates => (index, after(count).min(2)),
                _ => (after(index), 2),
            };
            (size, count) = (self.size_after(held).0.max(size), needed.max(count));
        }
        (size, count)
    }
}
