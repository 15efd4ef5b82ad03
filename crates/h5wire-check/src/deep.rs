//! Decodes a dataset's elements, and follows what they point to.

use h5wire::internal::checked;
use h5wire::message::FilterId;
use h5wire::{Reason, Structure};
use h5wire_file::Datatype;
use h5wire_file::internal::methods::*;
use h5wire_file::internal::{Items, Size};
use h5wire_reader::{DataChunk, Dataset, Error, Storage};

use crate::checker::Checker;
use crate::decode::Workspace;
use crate::ledger::Place;
use crate::meter::{Meter, Object, Step};
use crate::opening::is_applied;
use crate::rule::Rule;
use crate::{DataCheck, Severity, rule};

/// What undoing a data chunk's filters takes, and what it can show.
#[derive(Default)]
pub(crate) struct Route {
    /// The first filter on the way that cannot be undone.
    pub(crate) missing: Option<FilterId>,
    /// Whether a checksum comes before that.
    has_checksum: bool,
    /// How many filters are undone.
    pub(crate) steps: u64,
}

impl<'a> Checker<'_, 'a> {
    /// `can_hide` says that a chunk which is not decoded leaves the check incomplete.
    pub(crate) fn elements(
        &mut self,
        object: &Object<'a>,
        datatype: &Datatype,
        can_hide: bool,
    ) -> Step<DataCheck> {
        // The survey reads with verification off, which would pass over Fletcher-32.
        let verifying = self.file.verifying().object_at(object.address())?;
        let dataset = &verifying.with_stride(datatype.stride())?;
        match dataset.storage() {
            Storage::Compact(data) if object.header_prefix()?.version() > 1 => {
                self.values_in(datatype, data).map(|()| DataCheck::Verified)
            }
            Storage::Compact(data) | Storage::Contiguous(Some(data)) => {
                self.values_in(datatype, data).map(|()| DataCheck::NoChecksum)
            }
            Storage::Chunked if datatype.has_pointers() || dataset.filters().next().is_some() => {
                self.chunks(dataset, datatype, can_hide)
            }
            _ => Ok(DataCheck::NoChecksum),
        }
    }

    fn chunks(
        &mut self,
        dataset: &Dataset<'a, Meter<'a>>,
        datatype: &Datatype,
        can_hide: bool,
    ) -> Step<DataCheck> {
        let size = dataset.chunk_size().unwrap_or(0);
        let limit = self.options.policy.max_data_chunk_bytes.filter(|&most| size > most);
        let mut workspace = Workspace::new(dataset, datatype)?;
        #[cfg(feature = "std")]
        if workspace.is_shareable && limit.is_none() {
            workspace.sound_ahead = self.count_sound_chunks(dataset, &workspace)?;
        }
        let (mut outcome, mut reported) = (DataCheck::NothingStored, None);
        let mut chunks = dataset.chunks()?;
        while let Some(chunk) = chunks.try_next()? {
            let place = Place::of(chunk.span(), Structure::DataChunk);
            let is_read = |index| is_in_extent(dataset, chunks.start(), index);
            if workspace.filters.is_empty() {
                self.values_where(datatype, chunk.span(), &is_read)?;
                outcome = DataCheck::NoChecksum;
                continue;
            }
            let route = self.route(&workspace.filters, chunk);
            let fault = |reason| h5wire::Error::new(Structure::DataChunk, reason, place.offset);
            let decoded = match (route.missing, limit) {
                (Some(id), _) if !route.has_checksum || limit.is_some() => {
                    Err(fault(Reason::MissingFilter).with(id.0).into())
                }
                // The scratch is under three such chunks and a margin, whatever the filters.
                (_, Some(most)) => {
                    let (most, size) = (Size(most), Size(size));
                    let message =
                        format_args!("expected data chunks of at most {most}, and found {size:#}");
                    self.add(rule::DATA_CHUNK_LIMIT, place, message);
                    return Ok(outcome.max(DataCheck::NotRead));
                }
                _ => self.decode_once(
                    dataset,
                    datatype,
                    (chunk, chunks.start()),
                    route.steps,
                    &mut workspace,
                ),
            };
            if core::mem::take(&mut workspace.was_short) {
                let rule = Rule { code: Reason::DataChunkSize.code(), severity: Severity::Warning };
                let message = "expected a whole data chunk, as libhdf5 2.2 does, and found only its rows in the extent";
                self.ledger.add(rule, place, &message);
            }
            outcome = outcome.max(match decoded {
                Ok(bytes) => {
                    let context = self.file.context().at(place.offset);
                    self.values(Items::decoded(datatype, &bytes, context), &is_read)?;
                    if route.has_checksum { DataCheck::Verified } else { DataCheck::NoChecksum }
                }
                Err(Error::Format(error)) => match (error.reason(), route.missing) {
                    (Reason::TooLarge, _) => return Err(error.into()),
                    // What an unknown filter makes of a chunk can have any size.
                    (Reason::MissingFilter | Reason::FilterParameters, _)
                    | (Reason::DataChunkSize, Some(_)) => {
                        let id = route.missing.map(|id| id.0.into()).or(error.found()).unwrap_or(0);
                        let hides = can_hide && self.is_undone_unasked(id);
                        if reported < Some(hides) {
                            reported = Some(hides);
                            let severity =
                                if hides { Severity::Unsupported } else { Severity::Warning };
                            let error = fault(Reason::MissingFilter).with(id);
                            self.ledger.add_error(error, place, severity);
                        }
                        DataCheck::NotDecoded
                    }
                    _ => {
                        self.ledger.add_error(error, place, Severity::Error);
                        DataCheck::Damaged
                    }
                },
                Err(halt) => return Err(halt),
            });
        }
        Ok(outcome)
    }

    /// A policy can refuse a plugin, but not one of libhdf5's own filters or one that was allowed.
    fn is_undone_unasked(&self, id: u64) -> bool {
        u16::try_from(id).is_ok_and(|id| self.needs_no_leave(FilterId(id)))
    }

    pub(crate) fn route(&self, filters: &[FilterId], chunk: DataChunk<'a, Meter<'a>>) -> Route {
        let mut route = Route::default();
        for (place, &id) in filters.iter().enumerate().rev() {
            if !is_applied(chunk.skipped_filters(), place) {
                continue;
            }
            let is_known =
                matches!(id, FilterId::DEFLATE | FilterId::SHUFFLE | FilterId::FLETCHER32)
                    || self.extras.codec.as_ref().is_some_and(|codec| codec.supports(id));
            if !is_known {
                return Route { missing: Some(id), ..route };
            }
            route.has_checksum |=
                matches!(id, FilterId::DEFLATE | FilterId::FLETCHER32 | FilterId::BZIP2);
            route.steps = route.steps.saturating_add(1);
        }
        route
    }
}

/// Whether a read can reach the element at `index` of the chunk at `start`. A writer may leave
/// anything in the rest.
fn is_in_extent<'a>(dataset: &Dataset<'a, Meter<'a>>, start: &[u64], mut index: u64) -> bool {
    let axes = start.iter().zip(dataset.shape()).zip(dataset.chunk_shape().unwrap_or_default());
    axes.rev().all(|((&start, &size), &chunk)| {
        let step = index.checked_rem(chunk).unwrap_or(0);
        index = index.checked_div(chunk).unwrap_or(0);
        (checked(start) + step).get().is_some_and(|coordinate| coordinate < size)
    })
}
