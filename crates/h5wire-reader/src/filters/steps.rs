//! The filters that were applied to a data chunk, and the sizes between them.

use h5wire::limits::MAX_FILTERS;
use h5wire::message::FilterId;

use super::fletcher32;
use crate::{Dataset, Result, Source};

/// A compressor is expected to add at most a quarter of a chunk, and this many bytes.
const MARGIN: u64 = 1024;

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
    chunk_size: u64,
}

impl Steps {
    #[inline]
    pub(super) fn of<S: Source + ?Sized>(
        dataset: &Dataset<'_, S>,
        skipped: u32,
    ) -> Result<Self, S> {
        let mut steps = Self { list: heapless::Vec::new(), chunk_size: dataset.grid.chunk_size };
        let mut filters = dataset.filters();
        for place in 0..dataset.filter_count() {
            let Some(filter) = filters.try_next()? else { break };
            if skipped.unbounded_shr(place.into()) & 1 == 1 {
                continue;
            }
            let mut step = Step { id: filter.id(), place, element_size: 0 };
            if step.id == FilterId::SHUFFLE {
                step.element_size = filter.parameter(0)?.unwrap_or(0);
            }
            // A pipeline is no longer than the list.
            _ = steps.list.push(step);
        }
        Ok(steps)
    }

    /// The most bytes that the first `count` steps make of a chunk, and whether that is exact.
    pub(super) fn size_after(&self, count: usize) -> (u64, bool) {
        let steps = self.list.iter().take(count);
        steps.fold((self.chunk_size, true), |(size, is_exact), step| match step.id {
            FilterId::SHUFFLE => (size, is_exact),
            FilterId::FLETCHER32 => (size.saturating_add(fletcher32::SIZE), is_exact),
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
                FilterId::DEFLATE if inflates => (index, count.wrapping_add(1).min(2)),
                _ => (index.wrapping_add(1), 2),
            };
            (size, count) = (self.size_after(held).0.max(size), needed.max(count));
        }
        (size, count)
    }
}
