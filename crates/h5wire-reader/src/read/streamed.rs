//! Picks a cell's selected bytes out of a chunk that streams by.

use core::ops::ControlFlow;

use h5wire::internal::Bounded;
use h5wire::internal::methods::*;

use super::data::{Bytes, Data};
use super::{Put, Reader};
use crate::filters::Lane;
use crate::plan::{CellWalk, Copies, StridedCopy};
use crate::{DataChunk, Result, Source};

/// Matches the runs of a cell with the lanes of its chunk.
///
/// The runs of one hyperslab ascend, as the lanes of one plane do. So the picker keeps its place
/// from lane to lane, and each plane takes one pass over the runs. The runs of a list are in no
/// order, and each lane takes a pass.
pub(crate) struct Picker<'a, S: ?Sized> {
    walk: &'a CellWalk<'a, S>,
    element_size: u32,
    copies: Copies<'a, S>,
    /// What is left of the current copy.
    runs: StridedCopy,
    /// Where the last lane would go on.
    lane_end: Bounded,
}

impl<'a, S: Source + ?Sized> Picker<'a, S> {
    pub(crate) fn new(walk: &'a CellWalk<'a, S>, element_size: u32) -> Self {
        let (runs, lane_end) = (StridedCopy::default(), Bounded::ZERO);
        Self { walk, element_size, copies: Copies::new(walk), runs, lane_end }
    }

    /// Shows `put` each run that the lane may have bytes of.
    pub(crate) fn pick(&mut self, lane: &Lane<'_>, put: &mut dyn FnMut(StridedCopy)) {
        let ascends = !self.walk.request.is_list();
        if !ascends || lane.start != self.lane_end {
            self.copies.restart();
            self.runs.count = 0;
        }
        self.lane_end = lane.end();
        let size = u64::from(self.element_size);
        loop {
            if self.runs.count == 0 {
                let Some(next) = self.copies.next() else { return };
                self.runs = next;
            }
            put(self.runs.first_run());
            if (self.runs.from + self.runs.len) * size <= self.lane_end {
                self.runs.next();
            } else if ascends {
                return;
            } else {
                // The copy's other runs lie behind the lane.
                self.runs.count = 0;
            }
        }
    }
}

impl<S: Source + ?Sized> Reader<'_, S> {
    /// Streams the current cell's chunk. Gives `false` if its filters cannot be streamed.
    #[inline(never)]
    pub(super) fn stream_cell(
        &mut self,
        chunk: &DataChunk<'_, S>,
        window_start: Bounded,
        put: Put<'_, S>,
    ) -> Result<bool, S> {
        let (dataset, span) = (self.pieces.dataset, chunk.span());
        let Some(mut stream) = self.decoder.start_stream(dataset, chunk)? else { return Ok(false) };
        let mut picker = Picker::new(&self.walk, dataset.datatype().size());
        Bytes::from(span).pieces(&mut |piece| {
            stream.push(piece, &mut |lane| {
                picker.pick(lane, &mut |mut run| {
                    run.to -= window_start;
                    // A lane is in memory, so no device can fail.
                    _ = put(&Data::Lane(lane), run);
                });
            });
            ControlFlow::Continue(())
        })?;
        let verdict = stream.finish(dataset.file.context().verifies_checksums());
        verdict.map_err(|(reason, found)| span.error(reason).with(found))?;
        Ok(true)
    }
}
