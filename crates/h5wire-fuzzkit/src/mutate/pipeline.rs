//! Changes of a dataset's filters.

use h5wire::Structure;
use h5wire::message::FilterId;
use h5wire_alloc::message::{Filter, FilterPipeline, MessageBody};

use super::edit::{Done, Edit, done};
use crate::dice::Dice;
use crate::filters;

/// A dataset with more data chunks is not encoded anew.
const MAX_CHUNKS: usize = 48;
/// To start a deflater takes longer than all else in a mutant. Further data chunks skip it.
const MAX_DEFLATED: usize = 3;
/// Szip, N-bit and scale-offset, and the registered filters that plugins commonly bring.
const OTHER_FILTERS: [u16; 12] =
    [4, 5, 6, 307, 32000, 32001, 32003, 32004, 32008, 32013, 32015, 32026];

pub(super) fn change(edit: &mut Edit<'_>) -> Option<Done> {
    let owner = edit.part_of(Structure::DataChunk)?.owner;
    let mut pipeline = edit.pipeline(owner);
    let is_known = pipeline.iter().all(|filter| filters::KNOWN.contains(&filter.id));
    let what = if pipeline.is_empty() || is_known && !edit.one_in(3) {
        edit.encode_anew(owner, &mut pipeline)?
    } else {
        let index = edit.choices.below(pipeline.len());
        edit.change_filter(pipeline.get_mut(index)?)?
    };
    let mut message = FilterPipeline::new(pipeline).ok()?;
    message.version = edit.range(1..=2);
    let mut header = edit.draft.header(owner)?;
    header.set(&MessageBody::FilterPipeline(message))?;
    edit.draft.rewrite(&header)?;
    done(owner, edit.header_offset(owner)?, what)
}

impl Edit<'_> {
    /// Leaves the data chunks as they are, so that they meet a filter that did not write them.
    fn change_filter(&mut self, filter: &mut Filter) -> Option<String> {
        let (id, count) = (filter.id.0, filter.parameters.len());
        let index = self.choices.below(count);
        let what = match (self.range(0..=7), filter.parameters.get_mut(index)) {
            (0..=4, Some(parameter)) => {
                let old = *parameter;
                let width = self.pick([1, 4]);
                *parameter = u32::try_from(self.other_value(old.into(), width)).ok()?;
                format!("parameter {index}, {old} -> {parameter}")
            }
            (5, Some(_)) => {
                filter.parameters.truncate(index);
                format!("{index} parameters left of {count}")
            }
            (..=6, _) => {
                let added = self.pick([1, 2, 8, 40]);
                filter.parameters.extend((0..added).map(|_| self.range(0..=8u32)));
                format!("{added} parameters added")
            }
            _ => {
                *filter = Filter::new(FilterId(self.pick(OTHER_FILTERS)), &filter.parameters);
                format!("replaced by filter {}", filter.id.0)
            }
        };
        Some(format!("filter {id}, {what}"))
    }

    /// Gives the dataset other filters, and the same elements.
    fn encode_anew(&mut self, owner: usize, pipeline: &mut Vec<Filter>) -> Option<String> {
        let dataset = self.dataset(owner)?;
        let chunks: Vec<_> = dataset.chunks().ok()?.flatten().take(MAX_CHUNKS + 1).collect();
        if chunks.len() > MAX_CHUNKS {
            return None;
        }
        let old = std::mem::replace(pipeline, self.any_pipeline(dataset.datatype().size()));
        // A chunk on the edge that is left unfiltered stays so.
        let filtered = chunks.into_iter().filter(|it| it.skipped_filters() == it.filter_mask());
        for (index, chunk) in filtered.enumerate() {
            let entry = self.entry(owner, chunk)?;
            let mut applied = filters::applied(&old, chunk.filter_mask()).into_iter().rev();
            let stored = chunk.span().bytes().to_vec();
            let data = applied.try_fold(stored, |data, filter| filters::undo(filter, &data))?;
            let (data, mask) = self.encode(pipeline, data, index < MAX_DEFLATED);
            self.draft.set(entry.mask?, mask.into())?;
            self.store(&entry, &data)?;
        }
        let ids: Vec<_> = pipeline.iter().map(|filter| filter.id.0).collect();
        Some(format!("the same elements behind the filters {ids:?}"))
    }

    /// Gives the stored bytes, and the mask of the filters that were skipped, as writers may.
    pub(super) fn encode(
        &mut self,
        pipeline: &[Filter],
        mut data: Vec<u8>,
        deflates: bool,
    ) -> (Vec<u8>, u32) {
        let mut mask = 0;
        for (place, filter) in pipeline.iter().enumerate() {
            let is_applied = !self.one_in(12) && (deflates || filter.id != FilterId::DEFLATE);
            match is_applied.then(|| filters::apply(filter, &data)).flatten() {
                Some(filtered) => data = filtered,
                None => mask |= 1 << place,
            }
        }
        (data, mask)
    }

    pub(super) fn any_pipeline(&mut self, element_size: u32) -> Vec<Filter> {
        (0..self.pick([1, 2, 2, 3, 3, 4, 6])).map(|_| self.any_filter(element_size)).collect()
    }

    fn any_filter(&mut self, element_size: u32) -> Filter {
        match self.range(0..=12) {
            0..=3 => Filter::new(FilterId::DEFLATE, &[self.pick([0, 1, 1, 6])]),
            4..=6 => Filter::new(FilterId::SHUFFLE, &[element_size]),
            7 | 8 => Filter::new(FilterId::SHUFFLE, &[self.range(1..=17)]),
            9..=11 => Filter::new(FilterId::FLETCHER32, &[]),
            _ => Filter::new(FilterId(self.range(32000..=32030)), &[]),
        }
    }
}
