//! Tells a source that fetches by ranges what a read will need, so that it is fetched together.

use alloc::vec::Vec;

use h5wire::selection::SelectionRef;
use h5wire_reader::Piece;
use h5wire_reader::internal::{Extent, Prefetch};

use super::job::Job;
use super::plan;
use crate::elements::Origin;
use crate::{Dataset, Elements, Error, ErrorKind, Result, SparseError};

impl Elements {
    /// Before a read in tiles. A job that started over at each would decode the first many times.
    pub(crate) fn prefetch_all_tiles(&self) -> Result<()> {
        let source = self.owner().file().device().prefetch();
        if source.is_some_and(Prefetch::starts_over) { self.prefetch() } else { Ok(()) }
    }

    /// Fails if the read is not worth trying until the source has fetched more.
    pub(crate) fn prefetch(&self) -> Result<()> {
        let Some(source) = self.owner().file().device().prefetch() else { return Ok(()) };
        let outcome = match &self.origin {
            Origin::Slice(dataset, sides) if !sides.is_empty() => {
                let axes: Vec<_> = sides.iter().map(|side| side.axis()).collect();
                let outcome = want(source, dataset, SelectionRef::regular(&axes)?);
                // A plan ends at the first node that is missing, and this goes on to the others.
                if outcome.is_err() && source.has_missed() {
                    self.for_each_range(|range| only_io(range.map(drop)))?;
                }
                outcome
            }
            Origin::Selection(dataset, selection, _) => want(source, dataset, selection.as_view()?),
            _ => return Ok(()),
        };
        if source.has_missed() {
            return Err(Error::device(SparseError::Missing.into()));
        }
        only_io(outcome)
    }
}

/// A fault of the file is left for the read itself to find.
fn only_io(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::Io { Err(error) } else { Ok(()) })
}

fn want(source: &dyn Prefetch, dataset: &Dataset, selection: SelectionRef<'_>) -> Result<()> {
    plan::jobs(&dataset.stored()?, selection, &mut |Job { piece, copies }| {
        let want = |offset, len| _ = source.want(Extent { offset, len });
        match piece {
            Piece::Filtered(chunk) => want(chunk.span().offset(), chunk.span().len()),
            Piece::Plain(span) => {
                copies
                    .transfers()
                    .for_each(|it| want(span.offset().saturating_add(it.from), it.len));
            }
            _ => {}
        }
        Ok(())
    })
}
