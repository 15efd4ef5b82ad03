//! A dataset's filters, read one at a time.

use h5wire::internal::{FilterHead, PipelineHead, checked};
use h5wire::message::{FilterId, MessageKind};
use h5wire::{Context, Structure};

use crate::listing::{Progress, listing};
use crate::span::handle;
use crate::{Object, Result, Source, Span};

const VALUE_SIZE: u8 = 4;

/// One filter of a dataset's pipeline.
pub struct Filter<'a, S: ?Sized = [u8]> {
    id: FilterId,
    name: Span<'a, S>,
    parameters: Span<'a, S>,
}

handle!(Filter { id });

impl<'a, S: Source + ?Sized> Filter<'a, S> {
    /// The filter's number.
    pub fn id(&self) -> FilterId {
        self.id
    }

    /// The name that the file gives it, which can be empty. See also [`FilterId::name`].
    pub fn name(&self) -> Result<Span<'a, S>, S> {
        self.name.text()
    }

    /// The filter's parameter at `index`, if it has that many.
    pub fn parameter(&self, index: usize) -> Result<Option<u32>, S> {
        let Some(field) = self.parameters.get(checked(index) * VALUE_SIZE, VALUE_SIZE) else {
            return Ok(None);
        };
        Ok(u32::try_from(field.uint(0, VALUE_SIZE)?).ok())
    }

    /// Where the filter is described, for errors.
    pub(crate) fn place(&self) -> Span<'a, S> {
        self.name
    }
}

/// The filters that are left of a pipeline message.
pub(crate) struct StoredPipeline<'a, S: ?Sized> {
    head: PipelineHead,
    filters: Option<Span<'a, S>>,
}

handle!(StoredPipeline { head });

impl<'a, S: Source + ?Sized> StoredPipeline<'a, S> {
    pub(super) fn of(object: &Object<'a, S>) -> Result<Self, S> {
        let Some(body) = object.body(MessageKind::FILTER_PIPELINE)? else {
            return Ok(Self { head: PipelineHead::default(), filters: None });
        };
        let mut buf = [0; PipelineHead::MAX_SIZE];
        let head = PipelineHead::parse(body.head(&mut buf)?, object.file.context_of(body))?;
        Ok(Self {
            head,
            filters: Some(body.named(Structure::FilterPipeline).skip(head.size as u64)),
        })
    }

    pub(super) fn count(&self) -> u8 {
        self.head.count
    }

    pub(super) fn list(self, context: Context) -> Filters<'a, S> {
        Filters { left: self, context, progress: Progress::START }
    }

    pub(crate) fn next(&mut self, context: Context) -> Result<Option<Filter<'a, S>>, S> {
        let Some((rest, count)) = self.filters.zip(self.head.count.checked_sub(1)) else {
            return Ok(None);
        };
        let mut buf = [0; FilterHead::MAX_SIZE];
        let context = context.at(rest.offset());
        let head =
            FilterHead::parse(rest.head(&mut buf)?, rest.size(), self.head.version, context)?;
        (self.filters, self.head.count) = (Some(rest.skip(head.size as u64)), count);
        Ok(Some(Filter {
            id: head.id,
            name: rest.slice(head.name),
            parameters: rest.slice(head.parameters),
        }))
    }
}

/// The filters of a dataset. See [`Dataset::filters`](crate::Dataset::filters).
pub struct Filters<'a, S: ?Sized = [u8]> {
    left: StoredPipeline<'a, S>,
    context: Context,
    progress: Progress<Filter<'a, S>>,
}

listing!(Filters -> Filter<'a, S>);

impl<'a, S: Source + ?Sized> Filters<'a, S> {
    /// The next filter. After a device error, the call can be repeated.
    pub fn try_next(&mut self) -> Result<Option<Filter<'a, S>>, S> {
        self.progress.step(&mut self.left, |left| left.next(self.context), |_, filter| Ok(filter))
    }
}
